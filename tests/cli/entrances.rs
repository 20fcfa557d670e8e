//! Which of the targets that lead to a provider gets the edge.

use crate::checkout::{APP, Checkout, LIB, missing_header};

const FAKE: &str = "int Lib() { return 1; }";

/// The targets of `//lib` are public, unless they say `HIDDEN`.
fn with_library(root: &str, rules: &str) -> Checkout {
    let rules = format!(
        "package(default_visibility = ['//visibility:public'])
config_setting(name = 'sim', define_values = {{'sim': '1'}})
config_setting(name = 'gpu', define_values = {{'gpu': '1'}})
{}",
        rules.replace("HIDDEN", "visibility = ['//visibility:private']")
    );
    Checkout::new(&[
        ("BUILD", root),
        ("lib.cc", ""),
        ("lib/BUILD", &rules),
        ("lib/lib.cc", LIB),
        ("lib/lib.h", ""),
        ("lib/extra.cc", "int Extra() { return 0; }"),
    ])
}

fn including(checkout: Checkout, header: &str) -> Checkout {
    checkout
        .folder
        .write("main.cc", format!("#include \"{header}\""));
    checkout.with_log(&missing_header("main.cc", 1, header))
}

fn with_rival(rules: &str, file: &str) -> Checkout {
    let checkout = with_library(APP, rules);
    checkout.folder.write(format!("lib/{file}"), FAKE);
    checkout
}

#[test]
fn only_a_target_that_picks_one_definition_is_a_facade() {
    let both = "cc_library(name = 'real', srcs = ['lib.cc'])
cc_library(name = 'fake', srcs = ['fake.cc'])";
    for (deps, dep) in [
        ("[':fake', ':real']", "real"),
        (
            "select({':sim': [], '//conditions:default': [':fake', ':real']})",
            "real",
        ),
        (
            "select({':sim': [':fake'], '//conditions:default': [':real']})",
            "sdk_stub",
        ),
    ] {
        let rules = format!("{both}\ncc_library(name = 'sdk_stub', deps = {deps})");
        let fix = with_rival(&rules, "fake.cc").first_fix();
        assert_eq!(fix, format!("add-dep safe //:app //lib:{dep}"), "{deps}");
    }
    let empty_here = "cc_library(name = 'sdk', deps = select({':sim': [':fake'], ':gpu': [':real'], '//conditions:default': []}))";
    let fix = with_rival(&format!("{both}\n{empty_here}"), "fake.cc").first_fix();
    assert_eq!(fix, "add-dep choice //:app //lib:real");
}

#[test]
fn a_facade_is_vetted_by_the_arm_that_this_build_takes() {
    for (deps, reason) in [
        (
            "[':real'] + select({':sim': [':fake'], '//conditions:default': []})",
            "both //lib:real and //lib:fake",
        ),
        (
            "select({':gpu': [':real'], '//conditions:default': [':fake']})",
            "//lib:fake seems to be a test double",
        ),
        (
            "select({':gpu': [':real'], '//conditions:default': []}) + [':fake']",
            "//lib:fake seems to be a test double",
        ),
        (
            "select({':sim': [], '//conditions:default': [':real']}) + [':fake']",
            "both //lib:real and //lib:fake",
        ),
    ] {
        let rules = format!(
            "cc_library(name = 'real', srcs = ['lib.cc'])\ncc_library(name = 'fake', srcs = ['fake.cc'])\ncc_library(name = 'sdk', deps = {deps})"
        );
        let given = with_rival(&rules, "fake.cc").reason();
        assert!(given.contains(reason), "{deps}: {given}");
    }
}

#[test]
fn a_file_in_several_arms_is_judged_by_the_one_that_is_taken() {
    let arms = |file: &str| {
        format!("select({{':sim': ['{file}'], ':gpu': ['{file}'], '//conditions:default': []}})")
    };
    let (source, header, proto) = (arms("lib.cc"), arms("lib.h"), arms("a.proto"));
    let rules = format!(
        "cc_library(name = 'lib', srcs = {source}, hdrs = {header})
proto_library(name = 'p', srcs = {proto})
proto_library(name = 'other', srcs = select({{':sim': ['a.proto'], '//conditions:default': []}}))
cc_proto_library(name = 'a_other', deps = [':other'])
cc_proto_library(name = 'cc', deps = [':p'])"
    );
    let checkout = || {
        let checkout = with_library(APP, &rules);
        checkout
            .folder
            .write(".bazelrc", "build --define=gpu=1")
            .write("lib/a.proto", "package kit; message Note {}");
        checkout
    };
    for (checkout, dep) in [
        (checkout(), "lib"),
        (including(checkout(), "lib/lib.h"), "lib"),
        (checkout().failing("app/main.o", "kit::Note::~Note()"), "cc"),
        (including(checkout(), "lib/a.pb.h"), "cc"),
    ] {
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep safe //:app //lib:{dep}")
        );
    }
}

#[test]
fn a_deprecated_alias_is_never_the_usual_one() {
    let rules = "cc_library(name = 'lib', srcs = ['lib.cc'])\nalias(name = 'old', actual = ':lib', deprecation = 'Use :lib.')";
    let checkout = with_library(APP, rules);
    checkout.folder.write(
        "user/BUILD",
        "cc_library(name = 'user', deps = ['//lib:old'])",
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
}

#[test]
fn a_newer_build_file_does_not_explain_a_source_that_may_be_off() {
    let app = APP.replace("])", "], deps = ['//lib'])");
    let rules =
        "cc_library(name = 'lib', srcs = select({':gpu': ['lib.cc'], '//conditions:default': []}))";
    let log = "bazel-out/k8-opt/bin/_objs/app/main.o:main.cc:function main: error: undefined reference to 'Lib()'";
    let checkout = with_library(&app, rules).with_log(log);
    let file = std::fs::File::options()
        .append(true)
        .open(checkout.folder.root.join("BUILD"));
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    file.unwrap().set_modified(later).unwrap();
    assert_eq!(checkout.fixed(1), app);
}

#[test]
fn a_library_that_merely_uses_a_facade_is_none() {
    let port = "cc_library(name = 'posix', srcs = ['lib.cc'], HIDDEN)
cc_library(name = 'sim_port', srcs = ['sim.cc'], HIDDEN)
cc_library(name = 'port', deps = select({':sim': [':sim_port'], '//conditions:default': [':posix']}), HIDDEN)
cc_library(name = 'base', deps = [':port'], HIDDEN)
cc_library(name = 'way', deps = [':base'])
cc_library(name = 'blas', deps = select({':gpu': [], '//conditions:default': [':port']}))";
    assert_eq!(
        with_rival(port, "sim.cc").first_fix(),
        "add-dep safe //:app //lib:way"
    );
}

#[test]
fn a_facade_may_list_the_header_itself() {
    for arms in [
        "':sim': [':impl'], '//conditions:default': []",
        "':sim': [':impl'], '//conditions:default': [':other']",
    ] {
        let rules = format!(
            "cc_library(name = 'impl', srcs = ['lib.cc'], hdrs = ['lib.h'])
cc_library(name = 'other', srcs = ['extra.cc'], hdrs = ['lib.h'])
cc_library(name = 'way', hdrs = ['lib.h'], deps = select({{{arms}}}))
cc_library(name = 'a_user', hdrs = ['user.h'], deps = [':way'])"
        );
        let checkout = including(with_library(APP, &rules), "lib/lib.h");
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //lib:way",
            "{arms}"
        );
    }
}

#[test]
fn a_folder_named_for_doubles_gives_no_rival_the_edge() {
    let rules = "cc_library(name = 'noop', srcs = ['lib.cc'])\ncc_library(name = 'post', srcs = ['self_test/post.cc'])";
    assert_eq!(
        with_rival(rules, "self_test/post.cc").first_fix(),
        "add-dep choice //:app //lib:noop"
    );
}

#[test]
fn a_provider_that_builds_only_elsewhere_is_a_choice() {
    let rules = "cc_library(name = 'lib', srcs = ['lib.cc', 'io.cc'])";
    let checkout = with_library(APP, rules);
    checkout.folder.write("lib/io.cc", "#include <windows.h>");
    assert!(checkout.reason().contains("for another platform"));

    let rules = "cc_library(name = 'lib', hdrs = ['lib.h'], srcs = select({'@platforms//os:windows': ['lib.cc']}))";
    let checkout = including(with_library(APP, rules), "lib/lib.h");
    assert!(checkout.reason().contains("no arm"));
    let from_msvc = "main.cc(1): fatal error C1083: Cannot open include file: 'lib/lib.h': No such file or directory";
    assert_eq!(
        checkout.with_log(from_msvc).first_fix(),
        "add-dep safe //:app //lib:lib"
    );
}

#[test]
fn messages_are_as_conditional_as_their_proto_file() {
    for (arms, safety) in [
        ("['a.proto'], '//conditions:default': []", "choice"),
        ("['a.proto'], '//conditions:default': ['a.proto']", "safe"),
    ] {
        let rules = format!(
            "proto_library(name = 'p', srcs = select({{':sim': {arms}}}))\ncc_proto_library(name = 'cc', deps = [':p'])"
        );
        let checkout = with_library(APP, &rules).failing("app/main.o", "kit::Note::~Note()");
        checkout
            .folder
            .write("lib/a.proto", "package kit; message Note {}");
        let fix = format!("add-dep {safety} //:app //lib:cc");
        assert_eq!(checkout.first_fix(), fix);
        assert_eq!(including(checkout, "lib/a.pb.h").first_fix(), fix);
    }
}

#[test]
fn the_only_way_in_is_a_choice_if_it_brings_two_definitions() {
    let rules = "cc_library(name = 'epoll', srcs = ['lib.cc'], HIDDEN)
cc_library(name = 'uring', srcs = ['uring.cc'], HIDDEN)
cc_library(name = 'all', deps = [':epoll', ':uring'])";
    let reason = with_rival(rules, "uring.cc").reason();
    assert!(
        reason.contains("both //lib:epoll and //lib:uring"),
        "{reason}"
    );
}

const HIDDEN_CORE: &str = "cc_library(name = 'core', srcs = ['lib.cc'], hdrs = ['lib.h'], HIDDEN)
cc_library(name = 'extra', srcs = ['extra.cc'], HIDDEN)
cc_library(name = 'fake_clock', srcs = ['extra.cc'], HIDDEN)";

#[test]
fn a_hidden_library_is_reached_by_the_target_that_brings_least() {
    let test = APP.replace("cc_binary", "cc_test");
    for (root, worse) in [
        (APP, "name = 'android', deps = [':core']"),
        (APP, "name = 'all', deps = [':core', ':extra']"),
        (
            APP,
            "name = 'asan', deps = [':core'], linkopts = ['-fsanitize=address']",
        ),
        (
            APP,
            "name = 'compat', deps = [':core'], deprecation = 'Use :way.'",
        ),
        (APP, "name = 'fakes', deps = [':core']"),
        (APP, "name = 'stubs', deps = [':core'], includes = ['stub']"),
        (
            APP,
            "name = 'a', deps = [':core'], target_compatible_with = ['@platforms//os:windows']",
        ),
        (&test, "name = 'a', deps = [':core', ':fake_clock']"),
        (
            &test,
            "name = 'a', deps = [':core'], hdrs = ['a.h'], testonly = True",
        ),
    ] {
        let rules = format!(
            "{HIDDEN_CORE}\ncc_library({worse})\ncc_library(name = 'way', deps = [':core'])"
        );
        let checkout = with_library(root, &rules);
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //lib:way",
            "{worse}"
        );
        let checkout = including(checkout, "lib/lib.h");
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //lib:way",
            "{worse}"
        );
    }
}

#[test]
fn what_else_a_way_in_brings_is_vetted() {
    for (ways, reason) in [
        (
            "cc_library(name = 'fakes', deps = [':core'])",
            "//lib:fakes seems to be a test double",
        ),
        (
            "alias(name = 'core_stub', actual = ':core')",
            "//lib:core_stub seems to be a test double",
        ),
        (
            "cc_library(name = 'sdk', deps = [':core', ':fake_clock'])",
            "//lib:fake_clock seems to be a test double",
        ),
        (
            "cc_library(name = 'net_darwin', deps = [':core'])",
            "//lib:net_darwin seems to be for another platform",
        ),
        (
            "cc_library(name = 'a', deps = [':core', ':extra'])\ncc_library(name = 'b', deps = [':core'], linkopts = ['-lm'])",
            "//lib:b may do as well",
        ),
    ] {
        let given = with_library(APP, &format!("{HIDDEN_CORE}\n{ways}")).reason();
        assert!(given.contains(reason), "{given}");
    }
    let plain = format!("{HIDDEN_CORE}\ncc_library(name = 'sdk', deps = [':core', ':extra'])");
    assert_eq!(
        with_library(APP, &plain).first_fix(),
        "add-dep safe //:app //lib:sdk"
    );
}

#[test]
fn a_folder_within_a_package_may_name_a_double() {
    for (file, others, safety) in [
        ("fakes/a.cc", ", 'extra.cc'", "choice"),
        ("stubs/a.cc", "", "choice"),
        ("stubs/a.cc", ", 'extra.cc'", "safe"),
    ] {
        let checkout = with_rival(
            &format!("cc_library(name = 'host', srcs = ['{file}'{others}])"),
            file,
        );
        checkout.folder.write("lib/lib.cc", "");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //lib:host"),
            "{file}"
        );
    }
    for (spelling, includes, safety) in [("a.h", "testing", "choice"), ("testing/a.h", ".", "safe")]
    {
        let rules =
            format!("cc_library(name = 'host', hdrs = ['testing/a.h'], includes = ['{includes}'])");
        let checkout = including(with_rival(&rules, "testing/a.h"), spelling);
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //lib:host"),
            "{spelling}"
        );
    }
}

#[test]
fn a_header_is_as_conditional_as_the_folder_that_finds_it() {
    let when = |arm: &str, otherwise: &str| {
        format!("select({{':sim': [{arm}], '//conditions:default': [{otherwise}]}})")
    };
    let (each_file, each_folder) = (when("'b/a.h'", "'inc/a.h'"), when("'b'", "'inc'"));
    let (own, folder) = ("hdrs = ['inc/a.h']", when("'inc'", ""));
    for (rules, fix) in [
        (
            format!("hdrs = {each_file}, includes = {each_folder}"),
            "safe //:app //lib:x",
        ),
        (
            format!("hdrs = glob(['*/a.h']), includes = {each_folder}"),
            "safe //:app //lib:x",
        ),
        (
            format!("{own}, deps = [':i'])\ncc_library(name = 'i', includes = ['inc']"),
            "safe //:app //lib:x",
        ),
        (
            format!("{own}, deps = [':i'])\ncc_library(name = 'i', includes = {folder}"),
            "choice //:app //lib:x",
        ),
        (
            format!(
                "{own}, deps = [':mid'])\ncc_library(name = 'i', includes = ['inc'])\nalias(name = 'j', actual = ':i')\ncc_library(name = 'mid', deps = {}",
                when("':i'", "':j'")
            ),
            "safe //:app //lib:x",
        ),
        (
            "hdrs = glob(['*/a.h']), includes = select({':sim': ['b'], ':gpu': ['inc']})"
                .to_owned(),
            "choice //:app //lib:x",
        ),
        (
            format!(
                "{own}, deps = {})\ncc_library(name = 'i', includes = ['inc']",
                when("':i'", "")
            ),
            "choice //:app //lib:x",
        ),
        (
            format!("{own})\ncc_library(name = 'w', deps = [':x'], includes = {folder}"),
            "choice //:app //lib:w",
        ),
        (
            format!(
                "{own})\ncc_library(name = 'w', includes = ['inc'], deps = {}",
                when("':x'", "")
            ),
            "choice //:app //lib:w",
        ),
    ] {
        let checkout = with_rival(&format!("cc_library(name = 'x', {rules})"), "inc/a.h");
        checkout.folder.write("lib/b/a.h", "");
        let checkout = including(checkout, "a.h");
        assert_eq!(checkout.first_fix(), format!("add-dep {fix}"), "{rules}");
    }
}

#[test]
fn a_facades_arm_has_to_have_every_symbol() {
    let rules = "cc_library(name = 'cpu', srcs = ['lib.cc'])
cc_library(name = 'cuda', srcs = ['cuda.cc'])
cc_library(name = 'sdk', deps = select({':gpu': [':cuda'], '//conditions:default': [':cpu']}))";
    let checkout = with_library(APP, rules);
    let log = checkout.folder.read("build.log");
    checkout
        .folder
        .write("lib/cuda.cc", format!("{FAKE}\nint Two() {{ return 2; }}"));
    let second = log.lines().last().unwrap().replace("Lib()", "Two()");
    assert!(
        checkout
            .with_log(&format!("{log}{second}\n"))
            .reason()
            .contains("only under a condition")
    );
}

#[test]
fn a_header_is_not_taken_through_a_library_that_may_not_pass_it_on() {
    let twins = "cc_library(name = 'api', hdrs = ['lib.h'])\ncc_library(name = 'lib', hdrs = ['lib.h'], srcs = ['lib.cc'])";
    for other in [
        "hdrs = ['plot.h'], deps = [':api'] + select({':gpu': [':lib'], '//conditions:default': []})",
        "deps = select({'@platforms//os:windows': [':api'], '@platforms//os:macos': [':lib'], '//conditions:default': []})",
    ] {
        let rules = format!("{twins}\ncc_library(name = 'plot', {other})");
        let fix = including(with_library(APP, &rules), "lib/lib.h").first_fix();
        assert_ne!(fix, "add-dep safe //:app //lib:plot", "{other}");
    }
}

#[test]
fn a_definition_that_this_build_may_leave_out_is_a_choice() {
    let copy = "genrule(name = 'g', srcs = ['lib.cc'], outs = ['made.cc'], cmd = 'cp $< $@')";
    for (rules, safety) in [
        (
            "srcs = select({':sim': ['lib.cc'], ':gpu': ['twin.cc'], '//conditions:default': []}))"
                .to_owned(),
            "choice",
        ),
        (
            "srcs = select({':sim': ['lib.cc'], '//conditions:default': ['twin.cc']}))".to_owned(),
            "safe",
        ),
        (
            format!("srcs = select({{':sim': ['made.cc'], '//conditions:default': []}}))\n{copy}"),
            "choice",
        ),
        (
            "srcs = ['lib.cc', 'twin.cc'], restricted_to = ['//env:kernel'])".to_owned(),
            "choice",
        ),
    ] {
        let checkout = with_rival(&format!("cc_library(name = 'lib', {rules}"), "twin.cc");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //lib:lib"),
            "{rules}"
        );
    }
}

#[test]
fn only_a_library_that_surely_has_the_messages_gets_a_safe_edge() {
    for (rules, fix) in [
        (
            "proto_library(name = 'p', srcs = ['a.proto'])\ncc_proto_library(name = 'cc', deps = select({':sim': [':p'], '//conditions:default': []}))",
            "add-dep choice //:app //lib:cc",
        ),
        (
            "genrule(name = 'g', srcs = ['a.proto'], outs = ['a.pb-c.c'], cmd = 'protoc')\ncc_library(name = 'c', srcs = ['a.pb-c.c'])",
            "advice manual",
        ),
    ] {
        let checkout = with_library(APP, rules).failing("app/main.o", "kit::Note::~Note()");
        checkout
            .folder
            .write("lib/a.proto", "package kit; message Note {}");
        assert_eq!(checkout.first_fix(), fix, "{rules}");
    }
}

#[test]
fn a_provider_needs_an_arm_and_a_source_in_this_build() {
    for (attributes, reason) in [
        ("srcs = ['lib.cc'], copts = select({':sim': []})", "no arm"),
        (
            "srcs = select({':sim': ['all.cc'], '//conditions:default': []}), textual_hdrs = ['lib.cc']",
            "is not seen to compile lib/lib.cc",
        ),
    ] {
        let checkout = with_library(APP, &format!("cc_library(name = 'lib', {attributes})"));
        checkout
            .folder
            .write("lib/all.cc", "#include \"lib/lib.cc\"");
        assert!(checkout.reason().contains(reason), "{attributes}");
        assert_eq!(checkout.fixes("--define=sim=1")[0]["safety"], "safe");
    }
}

#[test]
fn a_flag_that_the_rc_file_sets_is_said_to_have_been_changed() {
    let root = "cc_binary(name = 'app', srcs = ['main.cc'], deps = ['//lib:sdk'])";
    let rules = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_library(name = 'sdk', deps = select({':sim': [':lib'], '//conditions:default': []}))";
    let checkout = including(with_library(root, rules), "lib/lib.h");
    let hint = "look for a flag that changed it";
    assert!(!checkout.explain("").stdout.contains(hint));
    checkout.folder.write(".bazelrc", "build --define=sim=1");
    checkout.explain("").says(hint);
}

#[test]
fn a_provider_whose_select_bazel_cannot_settle_is_a_choice() {
    let both = "config_setting(name = 'both', define_values = {'sim': '1', 'gpu': '1'})";
    for (copts, safety) in [
        ("select({':sim': ['-DA'], ':gpu': ['-DB']})", "choice"),
        ("select({':sim': ['-DA'], ':gpu': []})", "choice"),
        ("select({':sim': ['-DA'], ':gpu': ['-DA']})", "safe"),
        (
            "select({':sim': ['-DA'], '@platforms//os:linux': []})",
            "safe",
        ),
        (
            "select({'@platforms//cpu:x86_64': ['-DA'], '@platforms//os:linux': []})",
            "choice",
        ),
        ("select({':sim': ['-DA'], ':gpu': [], ':both': []})", "safe"),
    ] {
        let rules = format!("{both}\ncc_library(name = 'lib', srcs = ['lib.cc'], copts = {copts})");
        let fixes = with_library(APP, &rules).fixes("--define=sim=1 --define=gpu=1");
        assert_eq!(fixes[0]["safety"], safety, "{copts}");
    }
    for rules in [
        "config_setting(name = 'mac', values = {'cpu': 'darwin'})
cc_library(name = 'lib', hdrs = ['lib.h'], copts = select({':mac': []}))",
        "genrule(name = 'code', outs = ['code.cc'], cmd = 'echo ' + select({':sim': 'a'}))
cc_library(name = 'lib', hdrs = ['lib.h'], srcs = ['code.cc'])",
    ] {
        let reason = including(with_library(APP, rules), "lib/lib.h").reason();
        assert!(reason.contains("no arm"), "{rules}");
        let checkout = including(with_library(APP, rules), "lib/lib.h");
        assert_eq!(
            checkout.fixes("--cpu=darwin --define=sim=1")[0]["safety"],
            "safe",
            "{rules}"
        );
    }
}

#[test]
fn a_source_that_is_included_under_an_if_may_not_be_compiled() {
    let rules = "cc_library(name = 'lib', srcs = ['all.cc'], textual_hdrs = ['lib.cc'])";
    let checkout = with_library(APP, rules);
    for opening in ["#ifdef _WIN32", "/* A note. */ #ifdef _WIN32"] {
        checkout.folder.write(
            "lib/all.cc",
            format!("{opening}\n#include \"lib/lib.cc\"\n#endif"),
        );
        assert!(checkout.reason().contains("is not seen to compile"));
    }
}

#[test]
fn a_package_that_git_ignores_gets_no_edge_from_one_that_it_keeps() {
    let checkout = with_library(APP, "cc_library(name = 'lib', srcs = ['lib.cc'])");
    checkout.folder.write(".gitignore", "/lib/");
    checkout.folder.write("lib/.gitignore", "!BUILD");
    assert!(checkout.reason().contains(".gitignore covers lib/BUILD"));
    checkout.folder.write(".gitignore", "BUILD");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
}

#[test]
fn a_copy_of_a_declared_module_is_a_choice() {
    let checkout = with_library(APP, "cc_library(name = 'lib', srcs = ['lib.cc'])");
    checkout
        .folder
        .write("lib/MODULE.bazel", "module(name = 'kit')");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
    checkout
        .folder
        .write("MODULE.bazel", "bazel_dep(name = 'kit', version = '1')");
    assert!(checkout.reason().contains("in a copy of @kit"));
    checkout
        .folder
        .write("MODULE.bazel", "module(name = 'kit')");
    assert!(checkout.reason().contains("in a copy of @kit"));
}

#[test]
fn any_setting_overrides_an_arm_whose_key_is_a_constraint() {
    let root = "cc_binary(name = 'app', srcs = ['main.cc'], deps = select({'//lib:sim': [], '@platforms//os:linux': ['//lib']}))";
    let checkout = with_library(root, "cc_library(name = 'lib', srcs = ['lib.cc'])");
    checkout
        .explain("--define=sim=1")
        .says("only under a condition");
}

#[test]
fn a_select_with_no_default_needs_an_arm_that_is_seen_to_be_taken() {
    let settings = "load('@bazel_skylib//lib:selects.bzl', 'selects')
selects.config_setting_group(name = 'unix', match_any = ['@platforms//os:macos', '@platforms//os:linux'])
selects.config_setting_group(name = 'pc', match_all = ['@platforms//os:linux', '@platforms//cpu:x86_64'])
config_setting(name = 'clang', flag_values = {'@bazel_tools//tools/cpp:compiler': 'clang'})
config_setting(name = 'stamped', values = {'stamp': '1'})";
    for (arms, safety) in [
        ("':clang': []", "choice"),
        ("':stamped': []", "choice"),
        ("'@platforms//os:none': []", "choice"),
        ("'@platforms//cpu:x86_32': []", "choice"),
        ("':unix': ['-DA'], '@platforms//cpu:x86_64': []", "choice"),
        ("':pc': ['-DA'], '@platforms//os:linux': []", "choice"),
        ("':unix': ['-DA'], '@platforms//os:windows': []", "safe"),
        ("'@platforms//cpu:aarch64': []", "choice"),
        (
            "'@platforms//cpu:x86_64': ['-DA'], '@platforms//os:linux': []",
            "choice",
        ),
        (
            "'@platforms//cpu:x86_64': ['-DA'], '@platforms//cpu:aarch64': []",
            "safe",
        ),
    ] {
        let rules = format!(
            "{settings}\ncc_library(name = 'lib', hdrs = ['lib.h'], copts = select({{{arms}}}))"
        );
        let checkout = including(with_library(APP, &rules), "lib/lib.h");
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{arms}");
    }
}

#[test]
fn a_select_with_no_default_may_break_a_program_that_builds_without_it() {
    let root = "cc_library(name = 'app', srcs = ['main.cc'])";
    let mixed = "config_setting(name = 'here', define_values = {'sim': '1'}, constraint_values = ['@platforms//os:linux'])";
    for arms in [
        "':sim': [], ':gpu': []",
        "'@platforms//os:linux': []",
        "':here': [], '@platforms//os:macos': [], '@platforms//os:windows': []",
    ] {
        let rules = format!(
            "{mixed}\ncc_library(name = 'lib', srcs = ['lib.cc'], copts = select({{{arms}}}))"
        );
        for (other, safety) in [
            ("", "safe"),
            ("cc_binary(name = 'tool', deps = [':app'])", "choice"),
        ] {
            let checkout = with_library(&format!("{root}\n{other}"), &rules);
            assert_eq!(
                checkout.fixes("--define=sim=1")[0]["safety"],
                safety,
                "{arms} {other}"
            );
        }
    }
}

#[test]
fn a_macro_that_only_some_builds_get_from_an_rc_file_makes_the_edge_a_choice() {
    const OPTION: &str = "build --copt=-DGPU";
    let tool = "genrule(name = 'run', outs = ['out'], tools = [':app'], cmd = '')";
    for (rc, rule, safety) in [
        (OPTION, "", "safe"),
        ("import %workspace%/other.rc", "", "safe"),
        ("try-import %workspace%/other.rc", "", "choice"),
        (OPTION, tool, "choice"),
        ("build --copt=-DGPU --host_copt=-DGPU", tool, "safe"),
    ] {
        let checkout = with_library(
            &format!("{APP}{rule}"),
            "cc_library(name = 'lib', srcs = ['lib.cc'])",
        );
        checkout
            .folder
            .write(".bazelrc", rc)
            .write("other.rc", OPTION)
            .write(
                "main.cc",
                "int main() {\n#ifdef GPU\nreturn Lib();\n#endif\n}",
            );
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{rc} {rule}");
    }
}

#[test]
fn a_source_under_an_if_gets_no_edge_for_all_machines() {
    for (sources, safety) in [
        ("['main.cc'] if HAS_GPU else []", "choice"),
        (
            "glob(['*.cc'], exclude = ['main.cc']) + (['main.cc'] if HAS_GPU else [])",
            "choice",
        ),
        (
            "glob(['*.cc'], exclude = [] if HAS_GPU else ['main.cc'])",
            "choice",
        ),
        ("['main.cc'] + (['gpu.cc'] if HAS_GPU else [])", "safe"),
    ] {
        let root = format!(
            "load('@local_config_gpu//:defs.bzl', 'HAS_GPU')\ncc_binary(name = 'app', srcs = {sources})"
        );
        let checkout = with_library(
            &root,
            "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['lib.h'])",
        );
        checkout.folder.write("lib.cc", "");
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{sources}");
        assert_eq!(
            including(checkout, "lib/lib.h").fixes("")[0]["safety"],
            safety,
            "{sources}"
        );
    }
}

#[test]
fn under_the_layering_check_no_library_passes_a_header_on() {
    let rules =
        "cc_library(name = 'inner', hdrs = ['lib.h'], visibility = ['//visibility:private'])
cc_library(name = 'lib', deps = [':inner'])";
    let checkout = including(with_library(APP, rules), "lib/lib.h");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
    checkout
        .folder
        .write(".bazelrc", "build --features=layering_check");
    assert!(checkout.first_fix().starts_with("widen-visibility"));

    let aliased = "cc_library(name = 'inner', hdrs = ['lib.h'], visibility = ['//visibility:private'])
cc_library(name = 'middle', deps = [':inner'], visibility = ['//visibility:private'])\nalias(name = 'lib', actual = ':middle')";
    let chosen =
        "cc_library(name = 'plain', hdrs = ['lib.h'])\ncc_library(name = 'other', hdrs = ['lib.h'])
cc_library(name = 'lib', deps = select({':sim': [':other'], '//conditions:default': [':plain']}))";
    for (rules, kind) in [(aliased, "widen-visibility"), (chosen, "add-dep")] {
        let fixes =
            including(with_library(APP, rules), "lib/lib.h").fixes("--features=layering_check");
        assert_eq!(fixes[0]["kind"], kind, "{rules}");
        assert_ne!(fixes[0]["dep"], "//lib:lib", "{rules}");
    }
}

#[test]
fn a_worktree_or_a_copy_of_a_workspace_is_a_choice() {
    for (file, text, reason) in [
        ("lib/.git", "gitdir: /w/.git/worktrees/lib", "in a worktree"),
        (
            "lib/WORKSPACE",
            "workspace(name = 'own')",
            "in a copy of @own",
        ),
        (
            "lib/WORKSPACE",
            "workspace(name = 'kit')",
            "in a copy of @kit",
        ),
    ] {
        let checkout = with_library(APP, "cc_library(name = 'lib', srcs = ['lib.cc'])");
        checkout.folder.write(file, text).write("WORKSPACE", "workspace(name = 'own')
load('@bazel_tools//tools/build_defs/repo:http.bzl', 'http_archive')\nhttp_archive(name = 'kit', urls = [])");
        assert!(checkout.reason().contains(reason), "{text}");
    }
    let submodule = with_library(APP, "cc_library(name = 'lib', srcs = ['lib.cc'])");
    submodule
        .folder
        .write("lib/.git", "gitdir: /w/.git/worktrees/own/modules/lib");
    assert_eq!(submodule.fixes("")[0]["safety"], "safe");
}

#[test]
fn a_gitignore_above_the_workspace_counts_within_its_checkout() {
    let checkout = Checkout::new(&[
        (".gitignore", "lib.cc"),
        ("inner/MODULE.bazel", ""),
        ("inner/BUILD", APP),
        ("inner/lib.cc", "int Lib() { return 0; }"),
        ("inner/main.cc", "int Lib();"),
    ]);
    let is_held_back = || {
        let run = checkout
            .folder
            .run("linkdoc explain --workspace inner build.log")
            .exits(1);
        run.stdout.contains("a .gitignore covers")
    };
    assert!(!is_held_back());
    checkout.folder.write(".git/HEAD", "");
    assert!(is_held_back());
    checkout.folder.write(".gitignore", "*");
    assert!(!is_held_back());
}

#[test]
fn a_repository_that_is_overridden_provides_nothing() {
    let load = "load('@bazel_tools//tools/build_defs/repo:local.bzl', 'local_repository')";
    let extension = format!(
        "{load}\ndef _make(context):\n    local_repository(name = 'kit', path = 'old')\nkits = module_extension(implementation = _make)"
    );
    let module = "bazel_dep(name = 'own')\nlocal_path_override(module_name = 'own', path = 'own')
kits = use_extension('//:kits.bzl', 'kits')\nuse_repo(kits, 'kit')";
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("kits.bzl", &extension),
        ("lib.cc", ""),
        ("MODULE.bazel", module),
        ("own/MODULE.bazel", ""),
        ("old/MODULE.bazel", ""),
        ("old/BUILD", crate::checkout::PUBLIC_LIBRARY),
        ("old/lib.cc", "int Lib() { return 0; }"),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app @kit//:lib");
    checkout.folder.write(
        "MODULE.bazel",
        format!("{module}\noverride_repo(kits, kit = 'own')"),
    );
    assert!(!checkout.first_fix().contains("@kit"));
    let own = "use_repo_rule('@bazel_tools//tools/build_defs/repo:local.bzl', 'local_repository')(name = 'kit', path = 'old')";
    let unused = module.replace("use_repo(kits, 'kit')", own);
    checkout.folder.write(
        "MODULE.bazel",
        format!("{unused}\noverride_repo(kits, kit = 'own')"),
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:app @kit//:lib");
}

#[test]
fn a_platform_that_a_flag_names_is_not_taken_for_the_commonest() {
    let rules =
        "cc_library(name = 'lib', srcs = ['lib.cc'], copts = select({'@platforms//os:linux': []}))";
    for (platform, safety) in [("@platforms//host", "safe"), ("@boards//:pico", "choice")] {
        let fixes = with_library(APP, rules).fixes(&format!("--platforms={platform}"));
        assert_eq!(fixes[0]["safety"], safety, "{platform}");
    }
}

#[test]
fn a_cycle_may_run_through_another_languages_rules() {
    let base = "load('@pybind11_bazel//:build_defs.bzl', 'pybind_extension')
cc_library(name = 'lib', srcs = ['lib.cc'], linkstamp = 'stamp.cc')
genrule(name = 'stamp', outs = ['stamp.cc'], tools = [':tool'], cmd = '')
java_binary(name = 'java', data = ['//:app'])\npybind_extension(name = 'module', deps = ['//:app'])";
    for tool in [
        "java_binary(name = 'tool', runtime_deps = [':java'])",
        "sh_binary(name = 'tool', data = [':java_deploy.jar'])",
        "py_binary(name = 'tool', data = [':module.so'])",
    ] {
        let checkout = with_library("cc_library(name = 'app', srcs = ['main.cc'])", "");
        checkout
            .folder
            .write("lib/BUILD", format!("{base}\n{tool}"));
        assert_eq!(checkout.causes(), ["dependency-cycle"], "{tool}");
    }
}

#[test]
fn a_build_file_may_be_named_through_the_workspaces_own_name() {
    let workspace = "workspace(name = 'own')\nnew_local_repository(name = 'kit', path = 'other/kit', build_file = '@own//other:kit.BUILD')";
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("WORKSPACE", workspace),
        ("other/BUILD", ""),
        ("other/kit.BUILD", crate::checkout::PUBLIC_LIBRARY),
        ("other/kit/lib.cc", "int Lib() { return 0; }"),
    ]);
    checkout.folder.run("rm lib.cc").exits(0);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app @kit//:lib");
}
