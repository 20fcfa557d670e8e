//! What an `#if` around a use or a definition says of an edit.

use crate::checkout::{APP, Checkout, LIB, LIBRARY, missing_header};

const SAFE: &str = "add-dep safe //:app //:lib";

fn using_under(test: &str, attributes: &str, config: &str) -> Checkout {
    let build = format!("{LIBRARY}cc_binary(name = 'app', srcs = ['main.cc'], {attributes})");
    let main = format!(
        "#include \"config.h\"\nint Lib();\nint main() {{\n#if {test}\n  Lib();\n#endif\n}}"
    );
    Checkout::new(&[("BUILD", &build), ("main.cc", &main), ("config.h", config)])
}

#[test]
fn a_macro_that_no_build_file_explains_may_be_off_in_other_builds() {
    for (test, config) in [
        ("OS_LINUX", "#ifdef __linux__\n#define OS_LINUX 1\n#endif"),
        ("!defined(LITE)", "#ifdef _WIN32\n#define LITE\n#endif"),
        ("HAVE_GENERATED", ""),
        ("!defined(GENERATED)", ""),
        ("__cplusplus > 201402L", ""),
        ("!defined(NDEBUG)", ""),
        ("defined(__SANITIZE_ADDRESS__)", ""),
    ] {
        assert!(
            using_under(test, "", config)
                .reason()
                .contains("only under an #if"),
            "{test}"
        );
    }
    for (test, attributes) in [
        ("FAST", "defines = ['FAST']"),
        ("!defined(KIT_MAIN_H_)", ""),
        ("__cplusplus >= 201103L", ""),
    ] {
        assert_eq!(
            using_under(test, attributes, "").first_fix(),
            SAFE,
            "{test}"
        );
    }
}

#[test]
fn a_definition_that_this_platform_leaves_out_gets_no_safe_edit() {
    for (test, is_safe) in [
        ("!defined(__linux__)", false),
        ("defined(_WIN32) || defined(__HAIKU__)", false),
        ("defined(__powerpc64__)", false),
        ("0", false),
        ("!defined(_WIN32)", true),
        ("not defined(_WIN32)", true),
        ("_MSC_VER < 1900", true),
    ] {
        for build in [APP.to_owned(), format!("{LIBRARY}{APP}")] {
            let source = format!("#if {test}\n{LIB}#endif");
            let fix = Checkout::new(&[("BUILD", &build), ("lib.cc", &source)]).first_fix();
            assert_eq!(fix.contains("safe"), is_safe, "{test} {build}");
        }
    }
}

#[test]
fn advice_follows_the_sense_of_a_test_and_sets_no_macro_of_the_compilers() {
    let build = LIBRARY.to_owned() + &APP.replace("])", "], deps = [':lib'])");
    for (opening, advice) in [
        ("#if 0\n#elif defined(FAST)", "to the defines of //:lib"),
        ("#ifdef _OPENMP", "the compiler sets that"),
        ("#ifdef __KIT_ALSA__", "to the defines of //:lib"),
    ] {
        let source = format!("{opening}\n{LIB}#endif");
        Checkout::new(&[("BUILD", &build), ("lib.cc", &source)])
            .explain("")
            .says(advice);
    }
}

#[test]
fn a_stub_is_the_symbols_own() {
    let build = format!(
        "{LIBRARY}cc_binary(name = 'app', srcs = ['main.cc', 'lib.h'], defines = select({{':on': ['TRACE'], '//conditions:default': []}}))"
    );
    for (header, body, symbol, has_stub) in [
        (
            "int Lib(Text);\n#ifdef _WIN32\ninline int Lib(Wide) {}\n#endif",
            "int Lib(Text) {}",
            "Lib(Text)",
            false,
        ),
        (
            "int Lib();\n#ifndef TRACE\ninline int Lib() {}\n#endif",
            LIB,
            "Lib()",
            true,
        ),
        (
            "struct Lib {\n#ifdef TRACE\n~Lib();\n#endif\n};",
            "Lib::~Lib() {}",
            "Lib::~Lib()",
            true,
        ),
        (
            "#ifdef TRACE\nstruct Lib { virtual void Run(); };\n#else\nstruct Lib {};\n#endif",
            "void Lib::Run() {}",
            "vtable for Lib",
            true,
        ),
        (
            "#ifdef TRACE\nint Lib();\n#else\nint Lib();\ninline int Lib(int) {}\n#endif",
            LIB,
            "Lib()",
            false,
        ),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("lib.h", header),
            ("unused.h", "#ifdef _WIN32\ninline int Lib() {}\n#endif"),
            ("lib.cc", &format!("#include \"lib.h\"\n{body}")),
            ("main.cc", "#include \"lib.h\"\nint main() { Lib(); }"),
        ]);
        let fix = checkout.failing("app/main.o", symbol).first_fix();
        assert_eq!(
            fix,
            if has_stub {
                SAFE.replace("safe", "choice")
            } else {
                SAFE.to_owned()
            },
            "{header}"
        );
    }
}

#[test]
fn a_conditional_source_may_turn_a_shared_headers_include_on() {
    let log = missing_header("gpu.cc", 2, "lib.h").replace(
        "gpu.cc:2:10: fatal",
        "In file included from gpu.cc:2:\nown.h:2:10: fatal",
    );
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = ['main.cc', 'own.h'] + select({':gpu': ['gpu.cc'], '//conditions:default': []}))";
    let files = [
        ("BUILD", build),
        ("lib.h", ""),
        ("own.h", "#ifdef USE_GPU\n#include \"lib.h\"\n#endif"),
        ("gpu.cc", "#define USE_GPU\n#include \"own.h\""),
        ("main.cc", "#include \"own.h\""),
    ];
    assert_eq!(Checkout::new(&files).with_log(&log).fixed(1), build);
}

#[test]
fn an_arm_that_sets_a_macro_to_zero_does_not_get_the_edge() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = ['main.cc'], defines = select({':gpu': [], '//conditions:default': ['GPU=0']}))";
    let files = [
        ("BUILD", build),
        ("lib.h", ""),
        ("main.cc", "#if GPU\n#include \"lib.h\"\n#endif"),
    ];
    let checkout = Checkout::new(&files).with_log(&missing_header("main.cc", 2, "lib.h"));
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_macro_that_is_set_to_zero_is_not_to_be_added() {
    let build = LIBRARY.replace("])", "], copts = ['-DFAST=0'])")
        + &APP.replace("])", "], deps = [':lib'])");
    let source = format!("#if FAST\n{LIB}#endif");
    Checkout::new(&[("BUILD", &build), ("lib.cc", &source)])
        .explain("")
        .says("FAST is on, and not 0");
}

#[test]
fn a_definition_under_its_targets_own_define_is_not_compiled_out() {
    let build =
        LIBRARY.replace("])", "], defines = ['FAST'])") + &APP.replace("])", "], deps = [':lib'])");
    let source = format!("#if FAST\n{LIB}#endif");
    assert_eq!(
        Checkout::new(&[("BUILD", &build), ("lib.cc", &source)]).causes(),
        ["unknown"]
    );
}

#[test]
fn one_processor_does_not_settle_its_extensions() {
    let constraint = "target_compatible_with = ['@platforms//cpu:x86_64']";
    assert!(
        using_under("defined(__AVX2__)", constraint, "")
            .reason()
            .contains("#if on __AVX2__")
    );
}
