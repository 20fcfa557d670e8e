//! However a source comes to be under a condition, its edge is not for all builds.

use crate::checkout::{Checkout, LIB, LIBRARY, missing_header};

const SETTINGS: &str = "config_setting(name = 'gpu', define_values = {'gpu': '1'})
config_setting(name = 'tpu', define_values = {'tpu': '1'})
config_setting(name = 'big_gpu', define_values = {'gpu': '1', 'big': '1'})
";
const IF_GPU: &str = "select({':gpu': ['main.cc'], '//conditions:default': []})";

fn with_sources(srcs: &str, more: &str) -> Checkout {
    let build = format!("{SETTINGS}{LIBRARY}cc_binary(name = 'app', srcs = {srcs})\n{more}");
    Checkout::new(&[("BUILD", &build)])
}

#[test]
fn a_source_in_two_arms_gets_its_edge_in_both() {
    let fixed = with_sources(&IF_GPU.replace("{", "{':tpu': ['main.cc'], "), "").fixed(0);
    let arms = r#"{":tpu": [":lib"], ":gpu": [":lib"], "//conditions:default": []}"#;
    assert!(fixed.contains(arms), "{fixed}");
}

#[test]
fn a_group_of_another_package_passes_its_condition_on() {
    let checkout = with_sources("['//parts']", "").failing("app/part.o", "Lib()");
    let group = "config_setting(name = 'gpu', define_values = {'gpu': '1'})
filegroup(name = 'parts', srcs = select({':gpu': ['part.cc'], '//conditions:default': []}))";
    let part = "int Lib();\nint Use() { return Lib(); }";
    checkout
        .folder
        .write_all(&[("parts/BUILD", group), ("parts/part.cc", part)]);
    assert!(checkout.reason().contains("only some builds"));
    let diff = checkout.fixes("")[0]["diff"].to_string();
    assert!(diff.contains("//parts:gpu"), "{diff}");
}

#[test]
fn a_condition_that_cannot_be_copied_leaves_the_file_alone() {
    let group = format!("filegroup(name = 'parts', srcs = {IF_GPU})");
    let genrule = "genrule(name = 'parts', outs = ['made.cc'], cmd = '')";
    let parts = "select({':tpu': [':parts'], '//conditions:default': []})";
    for checkout in [
        with_sources(parts, &group),
        with_sources(parts, genrule).failing("app/other.o", "Lib()"),
        with_sources(&IF_GPU.replace("{", "{':big_gpu': [], "), ""),
        with_sources(IF_GPU, "").failing("app/unknown.o", "Lib()"),
    ] {
        assert_eq!(checkout.folder.read("BUILD"), checkout.fixed(1));
    }
}

#[test]
fn calls_of_an_unread_function_differ_by_their_other_inputs() {
    for (own, other) in [
        ("linux = True", "windows = True"),
        ("OS.linux", "OS.windows"),
    ] {
        let build = format!(
            "load('@far//:defs.bzl', 'OS', 'pick')\n{LIBRARY}cc_library(name = 'win')
cc_binary(name = 'app', srcs = pick(['main.cc'], {own}), deps = pick([':win'], {other}))"
        );
        assert_eq!(Checkout::new(&[("BUILD", &build)]).fixed(1), build);
    }
}

#[test]
fn a_conditional_sources_own_test_of_the_platform_counts() {
    let checkout = with_sources(&format!("['plain.cc'] + {IF_GPU}"), "");
    let on = |test: &str| format!("void Use() {{\n#if {test}\n  Lib();\n#endif\n}}");
    checkout
        .folder
        .write_all(&[("plain.cc", on("0")), ("main.cc", on("__linux__"))]);
    assert!(
        checkout
            .failing("app/plain.o", "Lib()")
            .reason()
            .contains("#if on __linux__")
    );
}

#[test]
fn a_rival_counts_in_the_builds_that_would_get_the_edge() {
    let beside = |deps: &str| {
        let checkout = with_sources(
            &format!("{IF_GPU}, deps = {deps}"),
            "cc_library(name = 'other', srcs = ['other.cc'])",
        );
        checkout.folder.write("other.cc", LIB);
        checkout
    };
    let on_tpu = beside("select({':tpu': [':other'], '//conditions:default': []})");
    assert!(!on_tpu.first_fix().contains("safe //:app //:lib"));
    let without_gpu = beside("select({':gpu': [], '//conditions:default': [':other']})");
    assert!(
        !without_gpu
            .explain("")
            .stdout
            .contains("other builds may get it")
    );
}

#[test]
fn a_header_that_another_platform_gets_elsewhere_is_a_choice() {
    let build = "cc_library(name = 'one', hdrs = ['one/poll_set.h'], includes = ['one'])
cc_library(name = 'two', hdrs = ['two/poll_set.h'], includes = ['two'], target_compatible_with = ['@platforms//os:macos'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = select({'@platforms//os:macos': [':two'], '//conditions:default': []}))";
    let log = &missing_header("main.cc", 1, "poll_set.h");
    let files = [
        ("BUILD", build),
        ("main.cc", "#include \"poll_set.h\""),
        ("one/poll_set.h", ""),
        ("two/poll_set.h", ""),
    ];
    assert_eq!(Checkout::new(&files).with_log(log).fixed(1), build);
}

#[test]
fn a_pointer_or_a_declaration_is_no_use_for_all_builds() {
    for (symbol, definition, plain, used) in [
        ("Lib()", LIB, "int Lib();", "Lib();"),
        ("Lib::Lib()", "Lib::Lib() {}", "Lib* all;", "new Lib();"),
    ] {
        let checkout = with_sources("['main.cc', 'plain.cc']", "").failing("app/main.o", symbol);
        let main = format!("int main() {{\n#ifdef __linux__\n  {used}\n#endif\n}}");
        checkout.folder.write_all(&[
            ("main.cc", &*main),
            ("plain.cc", plain),
            ("lib.cc", definition),
        ]);
        assert!(checkout.reason().contains("#if on __linux__"), "{symbol}");
    }
}

#[test]
fn a_destructor_that_no_line_names_does_not_speak_for_all_builds() {
    let checkout = with_sources("['main.cc']", "");
    let log = checkout.folder.read("build.log");
    let second = log
        .lines()
        .last()
        .unwrap()
        .replace("Lib()", "Poller::~Poller()");
    checkout.folder.write_all(&[
        ("build.log", &*(log + &second)),
        ("lib.cc", &format!("{LIB}Poller::~Poller() {{}}")),
        (
            "main.cc",
            "int main() {\n#ifdef __linux__\n  auto own = Lib();\n#endif\n}",
        ),
    ]);
    assert!(checkout.reason().contains("#if on __linux__"));
}

#[test]
fn a_header_under_any_test_gets_no_edge_to_one_platforms_library() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'], target_compatible_with = ['@platforms//os:linux'])
platform(name = 'own', constraint_values = ['@platforms//os:linux'])
cc_binary(name = 'app', srcs = ['main.cc'])";
    let log = &missing_header("main.cc", 2, "lib.h");
    let files = [
        ("BUILD", build),
        ("MODULE.bazel", "bazel_dep(name = 'platforms')"),
        (".bazelrc", "build --platforms=//:own"),
        ("lib.h", ""),
        ("main.cc", "#if OS_LINUX\n#include \"lib.h\"\n#endif"),
    ];
    let reason = Checkout::new(&files).with_log(log).reason();
    assert!(reason.contains("#if on OS_LINUX"), "{reason}");
}

#[test]
fn an_alias_passes_its_condition_on() {
    let alias = "alias(name = 'entry', actual = select({':gpu': 'main.cc', '//conditions:default': 'idle.cc'}))";
    let fixed = with_sources("[':entry']", alias).fixed(0);
    assert!(
        fixed.contains(r#"{":gpu": [":lib"], "//conditions:default": []}"#),
        "{fixed}"
    );
}

#[test]
fn a_list_that_may_say_when_is_not_emptied() {
    for srcs in [
        "if_any([CUDA], ['main.cc'])",
        "if_any([':gpu', ':tpu'], ['main.cc', ':made'])",
    ] {
        let build = format!(
            "load('@far//:defs.bzl', 'CUDA', 'if_any')\n{SETTINGS}{LIBRARY}cc_binary(name = 'app', srcs = {srcs})
genrule(name = 'made', outs = ['made.cc'], cmd = '')"
        );
        assert_eq!(Checkout::new(&[("BUILD", &build)]).fixed(1), build);
    }
}

#[test]
fn a_rival_under_a_condition_that_may_hold_too_makes_a_choice() {
    for (srcs, deps) in [
        (
            IF_GPU,
            "select({':big_gpu': [':other'], ':gpu': [], '//conditions:default': []})",
        ),
        ("pick(['main.cc'], 'gpu')", "pick([':other'], 'big')"),
    ] {
        let build = format!(
            "load('@far//:defs.bzl', 'pick')\n{SETTINGS}{LIBRARY}cc_library(name = 'other', srcs = ['other_win.cc'])
cc_binary(name = 'app', srcs = {srcs}, deps = {deps})"
        );
        let checkout = Checkout::new(&[("BUILD", &build), ("other_win.cc", LIB)]);
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn a_select_with_no_default_is_for_its_platforms_only() {
    let build = "cc_library(name = 'lib', srcs = select({'@platforms//os:linux': ['lib.cc']}))
cc_binary(name = 'app', srcs = ['main.cc'])";
    let files = [
        ("BUILD", build),
        ("MODULE.bazel", "bazel_dep(name = 'platforms')"),
        (
            "main.cc",
            "int Lib();\nint main() {\n#if OS_LINUX\n  Lib();\n#endif\n}",
        ),
    ];
    assert!(
        Checkout::new(&files)
            .reason()
            .contains("only for some platforms")
    );
}

#[test]
fn a_headers_stub_lets_other_builds_do_without() {
    let build = format!("{LIBRARY}cc_binary(name = 'app', srcs = ['main.cc', 'lib.h'])");
    let with_other_branch = |other: &str| {
        Checkout::new(&[
            ("BUILD", &build),
            (
                "lib.h",
                &format!("#ifdef __linux__\nint Lib();\n#else\n{other}\n#endif"),
            ),
            ("lib.cc", &format!("#include \"lib.h\"\n{LIB}")),
            (
                "main.cc",
                "#include \"lib.h\"\nint main() { return Lib(); }",
            ),
        ])
    };
    for stub in ["inline int Lib() { return 0; }", "#define Lib() 0"] {
        assert!(
            with_other_branch(stub)
                .reason()
                .contains("#if on __linux__"),
            "{stub}"
        );
    }
    let exported = with_other_branch("__declspec(dllimport) int Lib();");
    assert_eq!(exported.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_header_is_for_all_builds_if_a_plain_source_includes_it() {
    let not_found = missing_header("gpu.cc", 1, "lib.h").replace(
        "gpu.cc:1:10: fatal",
        "In file included from gpu.cc:1:\nown.h:1:10: fatal",
    );
    let undeclared = "ERROR: /w/BUILD:1:10: Compiling gpu.cc failed: undeclared inclusion(s) in rule '//:app':
this rule is missing dependency declarations for the following files included by 'gpu.cc':\n  'lib.h'";
    let build = format!(
        "{SETTINGS}cc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = ['main.cc', 'own.h'] + {})",
        IF_GPU.replace("main", "gpu")
    );
    let include = "#include \"own.h\"\n";
    for log in [&not_found, undeclared] {
        for (main, safety) in [(include, "safe"), ("", "choice")] {
            let files = [
                ("BUILD", &*build),
                ("lib.h", ""),
                ("own.h", "#include \"lib.h\"\n"),
                ("gpu.cc", include),
                ("main.cc", main),
            ];
            let fix = Checkout::new(&files).with_log(log).first_fix();
            assert_eq!(fix, format!("add-dep {safety} //:app //:lib"), "{log}");
        }
    }
}
