//! A library of this machine's, beside something else that may be meant.

use crate::checkout::{APP, Checkout, LIBRARY};

const USE: (&str, &str) = (
    "main.cc",
    "#include <zlib.h>\nint main() { return crc32(0, 0, 0); }",
);

fn lacking_crc32(files: &[(&str, &str)]) -> Checkout {
    Checkout::new(&[&[USE], files].concat()).failing("app/main.o", "crc32")
}

#[test]
fn the_hosts_library_is_a_choice_beside_the_workspaces_own_copy() {
    for (path, copy, label) in [
        (
            "tp/BUILD",
            "cc_library(name = 'zlib', srcs = ['old.c'])",
            "//tp:zlib",
        ),
        (
            "tp/BUILD",
            "cc_import(name = 'ready', static_library = 'lib/libz.a')",
            "//tp:ready",
        ),
        (
            "tp/zlib/BUILD",
            "cc_library(name = 'core', srcs = ['old.c'])",
            "//tp/zlib:core",
        ),
        (
            "tp/BUILD",
            "cc_library(name = 'zlib', srcs = glob(['none/*.c']))",
            "//tp:zlib",
        ),
        (
            "tp/BUILD",
            "load('@rules_foreign_cc//foreign_cc:defs.bzl', 'cmake')\ncmake(name = 'zlib', lib_source = '@src//:all')",
            "//tp:zlib",
        ),
    ] {
        let reason = lacking_crc32(&[("BUILD", APP), (path, copy)]).reason();
        assert!(
            reason.starts_with(&format!("{label} may have another copy")),
            "{copy}: {reason}"
        );
    }
    for linked in ["linkopts = ['-lz2']", "srcs = ['libz.a']"] {
        let build = format!(
            "cc_library(name = 'old', {linked})\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':old'])"
        );
        assert!(
            lacking_crc32(&[("BUILD", &build)])
                .reason()
                .starts_with("//:old may have")
        );
    }
}

#[test]
fn a_wrapper_or_an_unused_namesake_does_not_hold_the_hosts_library_back() {
    for other in [
        (
            "tp/BUILD",
            "cc_library(name = 'zlib', srcs = ['wrap.c'], linkopts = ['-lz'])",
        ),
        ("tp/BUILD", "cc_library(name = 'zlib', hdrs = ['zlib.h'])"),
        (
            "tp/BUILD",
            "cc_library(name = 'zlib', srcs = ['stream.cc'])",
        ),
        (
            "main.cc",
            "#include <zlib.h>\nlong crc32(Text text) { return crc32(0, 0, 0); }",
        ),
        (
            "tp/sum.h",
            "static inline int crc32(int bytes) { return 0; }",
        ),
    ] {
        let checkout = lacking_crc32(&[("BUILD", APP), other]);
        assert_eq!(checkout.first_fix(), "add-linkopt safe //:app", "{other:?}");
    }
}

#[test]
fn an_option_is_a_choice_where_the_target_picks_its_own_by_the_system() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], linkopts = select({'@platforms//os:windows': [], '//conditions:default': ['-pthread']}))";
    assert!(
        lacking_crc32(&[("BUILD", build)])
            .reason()
            .contains("by the system")
    );
}

#[test]
fn this_machines_libraries_are_no_safe_cure_for_a_cross_linker() {
    for (linker, safety) in [
        ("/usr/bin/ld", "safe"),
        ("/home/elf/cross-platform/tools/bin/ld", "safe"),
        ("/usr/bin/x86_64-linux-gnu-ld", "safe"),
        ("/x/arm-none-eabi/bin/ld", "manual"),
        ("x86_64-w64-mingw32-ld", "manual"),
        ("/x/s390x-none-linux-gnu/bin/ld", "manual"),
    ] {
        let log = format!(
            "{linker}: bazel-out/k8-opt/bin/_objs/app/main.o: in function `main':\nmain.cc:(.text+0x1): undefined reference to `crc32'\n"
        );
        let checkout = lacking_crc32(&[("BUILD", APP)]).with_log(&log);
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{linker}");
    }
}

#[test]
fn code_for_libcxx_is_not_given_libstdcxx() {
    let files = [
        ("BUILD", APP),
        (".bazelrc", "build --cxxopt=-stdlib=libc++"),
    ];
    let checkout = Checkout::new(&files).failing("app/main.o", "operator new(unsigned long)");
    assert_eq!(checkout.advised_flags(""), ["--linkopt=-lc++"]);
    assert_eq!(checkout.fixed(1), APP);
    let mixed = checkout.failing("app/main.o", "std::cout");
    assert_eq!(mixed.advised_flags(""), ["--linkopt=-lstdc++"]);
}

#[test]
fn the_users_own_static_function_comes_before_a_librarys_namesake() {
    let checkout = lacking_crc32(&[
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.c', 'sum.c'])",
        ),
        ("main.c", "int crc32(int);\nint main() { return crc32(0); }"),
        ("sum.c", "static int crc32(int x) { return x; }"),
    ]);
    assert_eq!(checkout.causes(), ["internal-linkage"]);
}

#[test]
fn a_replacement_of_a_runtimes_function_is_a_choice() {
    for (symbol, body) in [
        (
            "operator new(unsigned long)",
            "void* operator new(unsigned long) { return 0; }",
        ),
        (
            "__cxa_pure_virtual",
            "extern \"C\" void __cxa_pure_virtual() {}",
        ),
        (
            "malloc",
            "extern \"C\" void* malloc(unsigned long) { return 0; }",
        ),
    ] {
        let files = [("BUILD", &*format!("{LIBRARY}{APP}")), ("lib.cc", body)];
        let reason = Checkout::new(&files).failing("app/main.o", symbol).reason();
        assert!(reason.contains("of the C or C++ runtime"), "{reason}");
    }
}

#[test]
fn a_conditional_sanitizer_is_not_linked_into_every_build() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], copts = select({':dbg': ['-fsanitize=address'], '//conditions:default': []}))";
    let checkout = Checkout::new(&[("BUILD", build)]).failing("app/main.o", "__asan_init");
    checkout
        .explain("")
        .says("under the condition that it has in copts");
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn finds_an_operator_of_the_standard_library_by_a_logs_name_for_it() {
    let traits = "char, std::char_traits<char>";
    let name = format!(
        "std::basic_ostream<{traits} >& std::operator<< <{traits}, std::allocator<char> >(std::basic_ostream<{traits} >&, std::__cxx11::basic_string<{traits}, std::allocator<char> > const&)"
    );
    let checkout = Checkout::new(&[("BUILD", APP)]).failing("app/main.o", &name);
    assert_eq!(checkout.causes(), ["missing-system-library"]);
}

#[test]
fn an_option_that_the_build_files_have_is_not_added_again() {
    let build = "cc_library(name = 'old', linkopts = ['-Lsdk', '-lz'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':old'])";
    for (build, rc) in [(build, ""), (APP, "build --linkopt=-lz")] {
        let checkout = lacking_crc32(&[("BUILD", build), (".bazelrc", rc)]);
        checkout.explain("").says("has -lz already");
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn a_shared_objects_option_is_not_its_users() {
    let build = "cc_binary(name = 'libp.so', linkshared = True, linkopts = ['-lz'])\ncc_binary(name = 'app', srcs = ['main.cc', ':libp.so'])";
    lacking_crc32(&[("BUILD", build)])
        .explain("")
        .says("uses -lz but does not link it");
}

#[test]
fn a_dynamic_dep_keeps_the_options_of_what_it_holds() {
    let build = "cc_library(name = 'old', linkopts = ['-lz'])\ncc_shared_library(name = 'so', deps = [':old'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':old'], dynamic_deps = [':so'])";
    lacking_crc32(&[("BUILD", build)])
        .explain("")
        .says("uses -lz but does not link it");
}

#[test]
fn a_plain_word_that_the_workspace_declares_may_be_its_own() {
    for (name, safety) in [("compress", "manual"), ("compressBound", "safe")] {
        let source = format!("extern \"C\" int {name}(int);\nint main() {{ return {name}(0); }}");
        let checkout =
            Checkout::new(&[("BUILD", APP), ("main.cc", &source)]).failing("app/main.o", name);
        assert_eq!(checkout.fixes("")[0]["safety"], safety, "{name}");
    }
}

#[test]
fn the_hosts_library_is_a_choice_beside_an_empty_submodule_of_its_name() {
    let modules = (".gitmodules", "[submodule \"z\"]\n\tpath = deps/zlib\n");
    let reason = lacking_crc32(&[("BUILD", APP), modules]).reason();
    assert!(reason.starts_with("the submodule deps/zlib"), "{reason}");
}

#[test]
fn this_machines_libraries_are_no_safe_cure_for_emscripten() {
    let log = "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): emcc failed: error executing command (from target //:app) emcc
error: undefined symbol: crc32 (referenced by top-level compiled C/C++ code)\n";
    let checkout = lacking_crc32(&[("BUILD", APP)]).with_log(log);
    checkout.explain("").says("the link was for another system");
}

#[test]
fn a_rule_is_given_no_attribute_that_it_lacks() {
    let build = "load(':defs.bzl', 'own')\nown(name = 'app', srcs = ['main.cc'])";
    for (further, safety) in [("", "choice"), ("'linkopts': attr.string_list()", "safe")] {
        let rule = format!(
            "own = rule(implementation = len, executable = True, fragments = ['cpp'], attrs = {{'srcs': attr.label_list(), {further}}})"
        );
        let checkout = lacking_crc32(&[("BUILD", build), ("defs.bzl", &rule)]);
        assert_eq!(checkout.first_fix(), format!("add-linkopt {safety} //:app"));
    }
}
