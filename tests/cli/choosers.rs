//! Targets that pick one of several others by a `select()` or a flag.

use crate::checkout::{APP, Checkout, LIB, LIBRARY, PUBLIC_LIBRARY, missing_header};

#[test]
fn no_safe_edge_goes_round_a_choice_of_the_systems_copy() {
    let arms = "select({':lite': ':system', '//conditions:default': ':lib'})";
    for chooser in [
        "alias(name = 'any', actual = select({':lite': ':system', '//conditions:default': ':own'}))\nalias(name = 'own', actual = ':lib')".to_owned(),
        "cc_library(name = 'any', deps = select({':lite': [], '//conditions:default': [':lib']}), linkopts = select({':lite': ['-lz'], '//conditions:default': []}))".to_owned(),
        "cc_library(name = 'any', deps = select({':lite': ['@far//:z'], '//conditions:default': [':lib']}))".to_owned(),
        format!("alias(name = 'any', actual = {arms})"),
        "label_flag(name = 'any', build_setting_default = ':lib')".to_owned(),
        "cc_library(name = 'any', deps = select({':lite': [':system'], '//conditions:default': [':lib']}))".to_owned(),
    ] {
        let build = format!("{LIBRARY}{APP}cc_library(name = 'system', linkopts = ['-lz'])\n{chooser}");
        let reason = Checkout::new(&[("BUILD", &build)]).reason();
        assert!(reason.contains("//:any gives other builds"), "{chooser}");
    }
}

#[test]
fn no_safe_edge_takes_the_place_of_another_builds_link_option() {
    let build = format!(
        "{LIBRARY}cc_binary(name = 'app', srcs = ['main.cc'], linkopts = select({{':lite': ['-lm'], '//conditions:default': []}}))"
    );
    let files = [
        ("BUILD", &*build),
        ("cube.h", "extern \"C\" double cbrt(double);"),
        (
            "main.cc",
            "#include \"cube.h\"\nint main() { return cbrt(1); }",
        ),
        ("lib.cc", "#include \"cube.h\"\ndouble cbrt(double) {}"),
    ];
    let reason = Checkout::new(&files).failing("app/main.o", "cbrt").reason();
    assert!(reason.contains("may get it from -lm"), "{reason}");
}

#[test]
fn the_arms_of_one_facade_are_no_seam_where_the_platform_is_unknown() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'], deps = [':base'])
cc_library(name = 'app', srcs = ['main.cc'])
cc_test(name = 'test', deps = [':app', ':base'])
cc_library(name = 'base', deps = select({'@platforms//os:windows': [':one'], '//conditions:default': [':two']}))
cc_library(name = 'one', srcs = ['one.cc'])
cc_library(name = 'two', srcs = ['two.cc'])
cc_test(name = 'other', deps = [':base'])";
    let files = [
        ("BUILD", build),
        ("MODULE.bazel", "bazel_dep(name = 'platforms')"),
        ("lib.h", ""),
        ("main.cc", "#include \"lib.h\""),
        ("one.cc", "int Now() {}"),
        ("two.cc", "int Now() {}"),
    ];
    let checkout = Checkout::new(&files).with_log(&missing_header("main.cc", 1, "lib.h"));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_public_header_cannot_do_with_a_conditional_implementation_dep() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_library(name = 'core', hdrs = ['core.h'], implementation_deps = select({':gpu': [':lib'], '//conditions:default': []}))
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':core'])";
    let log = missing_header("main.cc", 1, "lib.h").replace(
        "main.cc:1:10: fatal",
        "In file included from main.cc:1:\ncore.h:1:10: fatal",
    );
    let files = [
        ("BUILD", build),
        ("lib.h", ""),
        ("core.h", "#include \"lib.h\""),
        ("main.cc", "#include \"core.h\""),
    ];
    Checkout::new(&files)
        .with_log(&log)
        .explain("")
        .says("to its deps, and keep its condition only if");
}

#[test]
fn a_library_that_merely_uses_a_dep_is_no_choice_of_it() {
    let build = format!(
        "{LIBRARY}{APP}cc_library(name = 'gpu', hdrs = ['gpu.h'], deps = [':lib'])
alias(name = 'any', actual = select({{':on': ':gpu', '//conditions:default': '@far//:z'}}))"
    );
    assert_eq!(
        Checkout::new(&[("BUILD", &build)]).first_fix(),
        "add-dep safe //:app //:lib"
    );
}

#[test]
fn a_select_above_a_library_and_its_headers_twin_is_no_facade() {
    let build = format!(
        "{APP}cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['lib.h'], deps = [':lib_headers'])
cc_library(name = 'lib_headers', hdrs = ['lib.h'])
cc_library(name = 'plugins', hdrs = ['plugins.h'], deps = select({{':on': [':lib'], '//conditions:default': []}}))"
    );
    let files = [
        ("BUILD", &*build),
        ("lib.h", "int Lib();"),
        ("main.cc", "#include \"lib.h\""),
    ];
    let fix = Checkout::new(&files)
        .with_log(&missing_header("main.cc", 1, "lib.h"))
        .first_fix();
    assert!(fix.contains("//:app //:lib"), "{fix}");
}

#[test]
fn a_chooser_is_found_whatever_else_it_has_and_wherever_it_is_written() {
    let deps = "deps = select({':lite': [], '//conditions:default': ['//:lib']})";
    let option = "linkopts = select({':lite': ['-lz'], '//conditions:default': []})";
    for chooser in [
        format!("cc_library(name = 'zlib', hdrs = ['shim.h'], {deps}, {option})"),
        format!(
            "cc_library(name = 'zlib', {}, {option})",
            deps.replace("'//:lib'", "'//:lib', ':more'")
        ),
        format!(
            "cc_library(name = 'zlib', {deps}, {})",
            option.replace("-lz", "/usr/lib/libz.so")
        ),
        format!(
            "cc_library(name = 'zlib', {deps}, srcs = select({{':lite': ['libz.a'], '//conditions:default': []}}))"
        ),
        format!(
            "cc_library(name = 'zlib', {deps}, srcs = select({{':lite': ['stub.cc'], '//conditions:default': []}}))"
        ),
        "load(':defs.bzl', 'choose')\nchoose()".to_owned(),
    ] {
        let reason = Checkout::new(&[
            ("BUILD", &format!("{PUBLIC_LIBRARY}{APP}")),
            (
                "far/BUILD",
                &format!(
                    "config_setting(name = 'lite', define_values = {{'lite': '1'}})\n{chooser}"
                ),
            ),
            ("far/stub.cc", LIB),
            (
                "far/defs.bzl",
                &format!("def choose():\n    native.cc_library(name = 'zlib', {deps}, {option})"),
            ),
        ])
        .reason();
        assert!(
            reason.contains("//far:zlib gives other builds"),
            "{chooser}: {reason}"
        );
    }
}

#[test]
fn a_chooser_may_name_a_repositorys_main_target_by_the_repository_alone() {
    let reason = Checkout::new(&[
        (
            "MODULE.bazel",
            "bazel_dep(name = 'lib')\nlocal_path_override(module_name = 'lib', path = 'kit')",
        ),
        (
            "BUILD",
            &format!("{APP}label_flag(name = 'any', build_setting_default = '@lib')"),
        ),
        ("lib.cc", ""),
        ("kit/MODULE.bazel", "module(name = 'lib')"),
        ("kit/BUILD", PUBLIC_LIBRARY),
        ("kit/lib.cc", LIB),
    ])
    .reason();
    assert!(reason.contains("//:any gives other builds"), "{reason}");
}

#[test]
fn a_header_that_another_target_includes_in_only_some_builds_gets_no_safe_edge() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_library(name = 'core', srcs = ['core.cc'], hdrs = ['gpu.h'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':core'])";
    let log = missing_header("main.cc", 1, "lib.h").replace(
        "main.cc:1:10: fatal",
        "In file included from main.cc:2:\ngpu.h:1:10: fatal",
    );
    for (core, safety) in [("", "choice"), ("#include \"gpu.h\"", "safe")] {
        let files = [
            ("BUILD", build),
            ("lib.h", ""),
            ("gpu.h", "#include \"lib.h\""),
            ("core.cc", core),
            ("main.cc", "#ifdef GPU\n#include \"gpu.h\"\n#endif"),
        ];
        assert_eq!(
            Checkout::new(&files).with_log(&log).first_fix(),
            format!("add-dep {safety} //:core //:lib")
        );
    }
}
