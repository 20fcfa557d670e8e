//! What macros make, and what is said where one cannot be read.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};
use crate::support::list;

fn with_macro(definition: &str, build: &str) -> Checkout {
    Checkout::new(&[
        ("defs.bzl", definition),
        (
            "BUILD",
            &format!("load(':defs.bzl', 'py_test_extension')\n{build}"),
        ),
    ])
}

#[test]
fn a_kind_and_a_name_come_from_the_rule_that_is_called() {
    let definition = "def py_test_extension(name, **kwargs):\n    native.cc_library(name = 'the_' + name, **kwargs)\n";
    let checkout = with_macro(
        definition,
        &format!("py_test_extension(name = 'x', srcs = ['lib.cc'])\n{APP}"),
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:the_x");
}

#[test]
fn no_bazel_runs_for_a_macro() {
    let checkout = with_macro(
        "",
        &format!("py_test_extension(name = 'x', srcs = ['lib.cc'])\n{APP}"),
    );
    for command in ["explain build.log", "who Lib", "graph build.log"] {
        checkout
            .folder
            .run(&format!("linkdoc {command} --bazel 'touch ran'"))
            .says("//:x");
    }
    assert!(!checkout.folder.root.join("ran").exists());
}

#[test]
fn a_macro_that_drops_or_rewrites_its_deps_gets_no_edit() {
    for deps in ["[]", "[dep + '_headers' for dep in deps]"] {
        let definition = format!(
            "def py_test_extension(name, deps = []):\n    native.cc_binary(name = name, srcs = ['main.cc'], deps = {deps})\n"
        );
        let checkout = with_macro(
            &definition,
            &format!("{LIBRARY}py_test_extension(name = 'app')\n"),
        );
        assert_eq!(checkout.first_fix(), "add-dep manual //:app //:lib");
        assert!(!checkout.fixed(1).contains("deps"));
    }
}

#[test]
fn a_source_is_sent_to_the_list_that_has_the_others() {
    let definition = "OTHER = ['x.cc']\n\nSRCS = ['src/' + name for name in [\n    'a.cc',\n    'b.cc',\n]]\n\n\
                      def py_test_extension(name):\n    native.cc_library(name = name, srcs = SRCS)\n";
    let checkout = with_macro(
        definition,
        "py_test_extension(name = 'all')\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':all'])\n",
    );
    checkout
        .folder
        .run("linkdoc explain build.log")
        .says("error[missing-source]")
        .says("the list is SRCS at defs.bzl:3");
    assert_eq!(checkout.fixes("")[0]["location"]["file"], "defs.bzl");
}

#[test]
fn a_comparison_with_an_unfetched_value_is_a_guess() {
    for test in [
        "OS == 'linux'",
        "'linux' == OS",
        "not OS != 'linux'",
        "OS in ('linux', 'bsd')",
        "'is_' + OS in ['is_linux']",
    ] {
        let build = format!(
            "load('@config//:os.bzl', 'OS')\n\
             cc_binary(name = 'app', srcs = ['main.cc'] + (['lib.cc'] if {test} else []))\n"
        );
        let checkout = Checkout::new(&[("BUILD", &build)]);
        assert_eq!(checkout.fixed(1), build, "{test}");
    }
}

#[test]
fn a_guess_follows_a_name_out_of_its_file() {
    let build =
        "load(':defs.bzl', 'extra')\ncc_binary(name = 'app', srcs = ['main.cc'] + extra())\n";
    for (definition, is_guess) in [
        (
            "def extra():\n    return _SRCS\n_SRCS = ['lib.cc'] if OS == 'linux' else []",
            true,
        ),
        (
            "load(':far.bzl', 'IS_LINUX')\ndef extra():\n    return ['lib.cc'] if IS_LINUX else []",
            true,
        ),
        (
            "_SRCS = []\n_SRCS.extend(['lib.cc'] if OS == 'linux' else [])\ndef extra():\n    return _SRCS",
            true,
        ),
        ("def extra():\n    return [] if OS else ['lib.cc']", true),
        ("OTHER = OS == 'linux'\ndef extra():\n    return []", false),
    ] {
        let load = "load('@config//:os.bzl', 'OS')";
        let checkout = Checkout::new(&[
            ("BUILD", build),
            (
                "far.bzl",
                &format!("{load}\nIS_LINUX = (OS, 1) in [('linux', 1)]\n"),
            ),
            ("defs.bzl", &format!("{load}\n{definition}\n")),
        ]);
        assert_eq!(
            checkout.first_fix().contains(" safe "),
            !is_guess,
            "{definition}"
        );
    }
}

#[test]
fn a_statement_that_fails_costs_only_itself() {
    let definition = "def py_test_extension(name, **kwargs):\n    fail('no')\n";
    let checkout = with_macro(
        definition,
        &format!("py_test_extension(name = 'x', srcs = ['lib.cc'])\n{APP}"),
    );
    let finding = &checkout.explain("").findings()[0];
    assert_eq!(finding["providers"][0]["target"], "//:x");
    assert!(
        list(&finding["assumptions"])
            .iter()
            .any(|assumption| assumption["kind"] == "guessed-rule-kind")
    );
}

#[test]
fn a_package_past_a_limit_is_named_and_the_rest_is_answered() {
    let endless = "def f():\n    for i in range(1000000):\n        for j in range(1000000):\n            pass\n";
    for (statement, reason) in [
        ("f()".to_owned(), "million steps"),
        ("g(0)".to_owned(), "nest more than"),
        (format!("D = ['x']\n{}", "D = D + D\n".repeat(40)), "MiB"),
        (
            format!("D = {}1{}", "[".repeat(5000), "]".repeat(5000)),
            "nests more than",
        ),
    ] {
        let build = format!("load(':defs.bzl', 'f', 'g')\n{LIBRARY}{APP}{statement}\n");
        let checkout = Checkout::new(&[
            ("defs.bzl", &format!("{endless}def g(n):\n    g(n + 1)\n")),
            ("BUILD", &build),
        ]);
        checkout
            .folder
            .run("linkdoc explain build.log")
            .exits(1)
            .says("BUILD could not be read")
            .says(reason)
            .says("//:lib");
    }
}

#[test]
fn one_step_that_asks_for_all_memory_ends_the_run_and_names_the_file() {
    let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}D = [0] * 2000000000\n"))]);
    checkout
        .folder
        .run("linkdoc explain build.log")
        .exits(2)
        .says("evaluating BUILD asks for over");
}

#[test]
fn a_literal_visibility_counts_behind_an_unread_rule() {
    let build = "load('@kit//:rules.bzl', 'cc_library')\ncc_library(name = 'lib', srcs = ['own.cc'], visibility = ['//visibility:private'])\n";
    let checkout = Checkout::new(&[
        ("lib.cc", ""),
        ("oven/own.cc", LIB),
        ("oven/BUILD", build),
        ("BUILD", APP),
    ]);
    assert_eq!(
        checkout.first_fix(),
        "widen-visibility choice //:app //oven:lib"
    );
}

#[test]
fn what_a_symbolic_macro_keeps_to_itself_is_hidden_even_from_its_caller() {
    let definition = "def _impl(name, visibility, srcs):\n    native.cc_library(name = name + '_impl', srcs = srcs)\n    \
                      native.alias(name = name, actual = name + '_impl', visibility = visibility)\n\
                      library = macro(implementation = _impl, attrs = {'srcs': attr.label_list()})\n";
    let build = format!(
        "load('//tools:defs.bzl', 'library')\nlibrary(name = 'lib', srcs = ['lib.cc'])\n{APP}"
    );
    let checkout = Checkout::new(&[
        ("tools/BUILD", ""),
        ("tools/defs.bzl", definition),
        ("BUILD", &build),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn each_rule_gets_its_own_attribute() {
    let go = "load('@rules_go//go:def.bzl', 'go_binary')\ngo_binary(name = \"app\", srcs = [\"main.cc\"])\n";
    let rust = "load('@rules_rust//rust:defs.bzl', 'rust_binary')\nrust_binary(name = \"app\", srcs = [\"main.rs\"])\n";
    for (user, version, attribute) in [
        (go, "0.1", " cdeps"),
        (rust, "0.73.0", " link_deps"),
        (rust, "0.9.0", " deps"),
    ] {
        let module = format!("bazel_dep(name = 'rules_rust', version = '{version}')");
        let checkout = Checkout::new(&[
            ("MODULE.bazel", &module),
            ("BUILD", &format!("{user}{LIBRARY}")),
        ]);
        assert!(
            checkout
                .fixed(0)
                .contains(&format!("{attribute} = [\":lib\"]")),
            "{attribute}"
        );
    }
}

const PROTO: (&str, &str) = (
    "dish.proto",
    "syntax = \"proto3\";\npackage menu;\nmessage Dish {}\n",
);

fn needing_a_message(build: &str) -> Checkout {
    Checkout::new(&[PROTO, ("BUILD", &format!("{build}\n{APP}"))])
        .failing("app/main.o", "menu::Dish::Dish(google::protobuf::Arena*)")
}

#[test]
fn a_message_is_provided_by_the_target_that_compiles_it() {
    let library = "proto_library(name = 'dish', srcs = ['dish.proto'])";
    let generator =
        "genrule(name = 'gen', srcs = ['dish.proto'], outs = ['dish.pb.cc', 'dish.pb.h'])";
    for build in [
        format!("{library}\ncc_proto_library(name = 'code', deps = [':dish'])"),
        format!(
            "{library}\n{generator}\ncc_library(name = 'headers', hdrs = ['dish.pb.h'])\ncc_library(name = 'code', srcs = ['dish.pb.cc'])"
        ),
        format!("{generator}\ncc_library(name = 'code', srcs = [':gen'])"),
    ] {
        assert_eq!(
            needing_a_message(&build).first_fix(),
            "add-dep safe //:app //:code",
            "{build}"
        );
    }
    for build in [
        library,
        "load('@kit//:wire.bzl', 'wire')\nwire(name = 'dish', srcs = ['dish.proto'])",
    ] {
        assert_eq!(
            needing_a_message(build).first_fix(),
            "advice manual",
            "{build}"
        );
    }
}

#[test]
fn a_proto_library_gets_no_cpp_dep() {
    let build = format!("proto_library(name = 'dish', srcs = ['dish.proto'])\n{LIBRARY}{APP}");
    let checkout = Checkout::new(&[PROTO, ("BUILD", &build)]).failing("dish/dish.pb.o", "Lib()");
    assert_eq!(checkout.first_fix(), "advice manual");
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_copied_source_belongs_to_the_library_that_compiles_the_copy() {
    let build = format!(
        "genrule(name = 'copy', srcs = ['lib.cc'], outs = ['out/lib.cc'], cmd = 'cp $< $@')\ncc_library(name = 'code', srcs = [':copy'])\n{APP}"
    );
    assert_eq!(
        Checkout::new(&[("BUILD", &build)]).first_fix(),
        "add-dep safe //:app //:code"
    );
}

#[test]
fn the_graph_joins_the_failed_target_to_the_user_by_a_path_that_cannot_be_read() {
    let build = format!(
        "load('@kit//:x.bzl', 'DEPS')\n{LIBRARY}cc_library(name = 'user', srcs = ['main.cc'])\ncc_binary(name = 'app', deps = DEPS)\n"
    );
    let checkout = Checkout::new(&[("BUILD", &build)]).failing("user/main.o", "Lib()");
    let graph = checkout
        .folder
        .run("linkdoc graph --format json build.log")
        .json();
    let edges = list(&graph["edges"])
        .iter()
        .map(|edge| format!("{} {} {}", edge["from"], edge["kind"], edge["to"]).replace('"', ""));
    assert_eq!(
        Vec::from_iter(edges),
        ["//:user missing //:lib", "//:app linked //:user"]
    );
}

#[test]
fn the_prelude_loads_for_every_package() {
    let definition =
        "def cc_library(name, **kwargs):\n    native.cc_library(name = name + '_cc', **kwargs)\n";
    let checkout = Checkout::new(&[
        ("defs.bzl", definition),
        (
            "tools/build_rules/prelude_bazel",
            "load('//:defs.bzl', 'cc_library')",
        ),
        ("BUILD", &format!("{LIBRARY}{APP}")),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib_cc");
}

#[test]
fn a_build_file_with_bare_carriage_returns_is_named() {
    let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}").replace('\n', "\r"))]);
    checkout
        .folder
        .run("linkdoc explain build.log")
        .exits(1)
        .says("carriage return");
}

#[test]
fn a_public_alias_is_found_in_either_kind_of_quotes() {
    let library = "cc_library(name = 'impl', srcs = ['a.cc'], visibility = ['//api:__pkg__'])";
    let alias = "alias(name = 'kit', actual = '//kit:impl', visibility = ['//visibility:public'])";
    for alias in [alias.to_owned(), alias.replace('\'', "\"")] {
        let checkout = Checkout::new(&[
            ("BUILD", APP),
            ("lib.cc", ""),
            ("kit/BUILD", library),
            ("kit/a.cc", LIB),
            ("api/BUILD", &alias),
        ]);
        assert_eq!(checkout.first_fix(), "add-dep safe //:app //api:kit");
    }
}
