//! Rules that make sources, or that take them in some other way than `srcs`.

use crate::checkout::{APP, Checkout};

const PUBLIC: &str = "package(default_visibility = ['//visibility:public'])\n";
const RULES: &str = "
def _run(ctx):
    pass
given = rule(_run, attrs = {'out': attr.output(), 'maker': attr.label(), 'note': attr.string()})
implied = rule(_run, attrs = {'out': attr.output(), '_maker': attr.label(default = '//:app')})
own = rule(_run, attrs = {'sources': attr.label_list()}, fragments = ['cpp'], provides = [CcInfo])
";
const LOADS: &str = "
load('//:rules.bzl', 'given', 'implied', 'own')
load('@bazel_skylib//rules:copy_file.bzl', 'copy_file')
load('@rules_foreign_cc//foreign_cc:defs.bzl', 'cmake')
";

fn checkout(root: &str, other: &str) -> Checkout {
    Checkout::new(&[
        ("rules.bzl", RULES),
        ("BUILD", &format!("{LOADS}{PUBLIC}{APP}{root}")),
        ("other/BUILD", &format!("{LOADS}{PUBLIC}{other}")),
    ])
}

#[test]
fn a_cycle_through_a_generator_is_seen() {
    for attribute in [
        "srcs = ['lib.cc', '//other:made.h']",
        "srcs = ['lib.cc'], additional_linker_inputs = ['//other:made']",
    ] {
        let library = format!("cc_library(name = 'lib', {attribute})");
        for (generator, cause) in [
            (
                "genrule(name = 'made', outs = ['made.h'], tools = ['//:app'])",
                "dependency-cycle",
            ),
            (
                "given(name = 'made', out = 'made.h', maker = '//:app')",
                "dependency-cycle",
            ),
            ("implied(name = 'made', out = 'made.h')", "dependency-cycle"),
            (
                "given(name = 'made', out = 'made.h', note = '//:app')",
                "missing-dep",
            ),
        ] {
            assert_eq!(
                checkout(&library, generator).causes(),
                [cause],
                "{generator}"
            );
        }
    }
}

#[test]
fn a_copy_of_a_source_belongs_to_the_library_that_compiles_it() {
    for copy in [
        "copy_file(name = 'copy', src = 'lib.cc', out = 'twin.cc')",
        "genrule(name = 'copy', srcs = ['lib.cc'], outs = ['twin.cc'], cmd = 'cp $< $@')",
    ] {
        let library = "cc_library(name = 'lib', srcs = [':copy'])";
        let checkout = checkout(&format!("{copy}\n{library}"), "");
        assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
    }
}

#[test]
fn a_library_that_compiles_something_else_than_the_source_is_a_choice() {
    let made = |command| {
        format!(
            "genrule(name = 'make', srcs = ['lib.cc'], outs = ['twin.cc'], cmd = '{command}')\ncc_library(name = 'lib', srcs = [':make'])"
        )
    };
    for rules in [
        made("xxd -i $< > $@"),
        made("cat $< | sed s/Lib/Own/ > $@"),
        "cc_library(name = 'lib', textual_hdrs = ['lib.cc'])".to_owned(),
    ] {
        let reason = checkout(&rules, "").reason();
        assert_eq!(
            reason,
            "//:lib is not seen to compile lib.cc as it is written"
        );
    }
}

#[test]
fn a_source_that_its_package_has_another_use_for_is_not_added_unasked() {
    for rules in [
        "own(name = 'lib', sources = ['lib.cc'])",
        "filegroup(name = 'all', srcs = glob(['*.cc']))\ncmake(name = 'lib', lib_source = ':all')",
        "cc_library(name = 'lib', srcs = ['lib.cc'] if False else [])",
        "sh_test(name = 'lint', data = [':lib.cc'])",
    ] {
        assert!(
            checkout(rules, "").reason().contains("another use"),
            "{rules}"
        );
    }
    let unrelated = checkout(
        "sh_test(name = 'lint', data = ['old_lib.cc', '//other:lib.cc'])",
        "",
    );
    assert_eq!(unrelated.first_fix(), "add-source safe //:app");
}

#[test]
fn an_unbuilt_generator_may_define_it_through_a_filegroup() {
    let made = "genrule(name = 'parser.gen', outs = ['parser.cc'])\nfilegroup(name = 'all', srcs = [':parser.gen'])\n";
    for (srcs, cause) in [
        ("':all'", "unknown"),
        ("':parser.gen'", "unknown"),
        ("", "never-defined"),
    ] {
        let checkout = checkout(
            "",
            &format!("{made}cc_library(name = 'lib', srcs = [{srcs}])"),
        );
        checkout.folder.write("lib.cc", "");
        assert_eq!(checkout.causes(), [cause], "{srcs}");
    }
}

#[test]
fn each_cc_proto_library_of_a_file_is_a_provider() {
    let rules = "proto_library(name = 'menu', srcs = ['menu.proto'])
cc_proto_library(name = 'a', deps = [':menu'], visibility = ['//visibility:private'])
cc_proto_library(name = 'b', deps = [':menu'])";
    let checkout = checkout("", rules).failing("app/main.o", "menu::Dish::~Dish()");
    checkout
        .folder
        .write("other/menu.proto", "package menu;\nmessage Dish {}\n");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //other:b");
}

#[test]
fn the_objects_that_rustc_leaves_are_no_targets() {
    let checkout = checkout("cc_library(name = 'lib', srcs = ['lib.cc'])", "");
    checkout
        .folder
        .replace("build.log", "_objs/app/main.o", "app.app.92a8-cgu.0.rcgu.o");
    assert_eq!(checkout.first_fix(), "add-dep choice //:app //:lib");
}

#[test]
fn a_default_of_another_repositorys_rule_is_not_read_as_the_workspaces_label() {
    let made = "load('@kit//:rules.bzl', make = 'implied')\nmake(name = 'made', out = 'made.h')\n";
    let checkout = checkout(
        "cc_library(name = 'lib', srcs = ['lib.cc', '//other:made.h'])",
        made,
    );
    checkout.folder.write_all(&[
        (
            "MODULE.bazel",
            "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')",
        ),
        ("kit/MODULE.bazel", "module(name = 'kit')"),
        ("kit/BUILD", ""),
        ("kit/rules.bzl", RULES),
    ]);
    assert_eq!(checkout.causes(), ["missing-dep"]);
}
