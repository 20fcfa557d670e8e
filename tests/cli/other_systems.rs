//! From a log alone, the link may have had other system libraries than this machine has.

use crate::checkout::{APP, Checkout, LIBRARY};
use crate::support::BIN;

fn first_fix(log: &str) -> String {
    let checkout = Checkout::new(&[("BUILD", APP)]).with_log(log);
    let fix = &checkout.fixes("")[0];
    let value = fix["value"].as_str().or(fix["flags"][0].as_str());
    format!(
        "{} {} {}",
        checkout.causes().join(" "),
        fix["safety"].as_str().unwrap(),
        value.unwrap_or("none")
    )
}

#[test]
fn a_library_is_named_by_the_linker_or_by_the_symbol() {
    let object = format!("{BIN}/_objs/app/main.o");
    let gold = |name: &str| {
        format!("{object}:main.cc:function main: error: undefined reference to '{name}'\n")
    };
    for (log, expected) in [
        (
            format!(
                "ld: {object}: undefined reference to symbol 'brew@@GLIBC_2.2.5'\n\
                 ld: /lib64/libtea.so.2: error adding symbols: DSO missing from command line"
            ),
            "manual -ltea",
        ),
        (gold("pthread_create"), "manual -lpthread"),
        (gold("std::filesystem::current_path[abi:cxx11]()"), "manual -lstdc++fs"),
        (gold("std::locale::classic()"), "manual -lstdc++"),
        (gold("operator new(unsigned long)") + &gold("std::locale::classic()"), "safe -lstdc++"),
        (
            "Undefined symbols for architecture arm64:\n  \"_CFRelease\", referenced from:\n      _main in main.o".to_owned(),
            "manual -framework CoreFoundation",
        ),
        (
            "main.obj : error LNK2019: unresolved external symbol __imp_WSAStartup referenced in function main".to_owned(),
            "manual -DEFAULTLIB:ws2_32.lib",
        ),
    ] {
        assert_eq!(first_fix(&log), format!("missing-system-library {expected}"), "{log}");
    }
}

#[test]
fn a_definition_that_an_unrelated_target_compiles_out_hides_no_system_library() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!("{APP}cc_library(name = 'vm', srcs = ['vm.c'])"),
        ),
        ("vm.c", "#if 0\ndouble sqrt(double x) { return x; }\n#endif"),
    ]);
    assert_eq!(
        checkout.failing("app/main.o", "sqrt").causes(),
        ["missing-system-library"]
    );
}

#[test]
fn nor_does_one_that_a_header_declares() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!("{APP}cc_library(name = 'vm', srcs = ['vm.c'], hdrs = ['vm.h'])"),
        ),
        ("vm.h", "double sqrt(double x);"),
        (
            "vm.c",
            "#if defined(VM) && 0\ndouble sqrt(double x) { return x; }\n#endif",
        ),
    ]);
    assert_eq!(
        checkout.failing("app/main.o", "sqrt").causes(),
        ["missing-system-library"]
    );
}

#[test]
fn a_cpp_name_is_no_c_librarys() {
    let checkout = Checkout::new(&[("BUILD", APP)]).failing("app/main.o", "pthread_pool::Run()");
    assert_eq!(checkout.causes(), ["unknown"]);
}

#[test]
fn a_target_comes_before_the_library_that_the_linker_names() {
    let checkout = Checkout::new(&[("BUILD", &format!("{APP}{LIBRARY}"))]).with_log(&format!(
        "ld: {BIN}/_objs/app/main.o: undefined reference to symbol '_Z3Libv'\n\
         ld: /lib64/libtea.so.2: error adding symbols: DSO missing from command line"
    ));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn clang_leaves_out_the_cpp_part_of_a_sanitizer() {
    let log = |name: &str| {
        format!(
            "ld.lld: error: undefined symbol: {name}\n>>> referenced by {BIN}/_objs/app/main.o:(main)\n"
        )
    };
    let cpp_part = log("__ubsan_vptr_type_cache");
    assert_eq!(
        first_fix(&cpp_part),
        "missing-runtime manual --linkopt=-fsanitize-link-c++-runtime"
    );
    assert_eq!(
        first_fix(&(cpp_part + &log("__ubsan_handle_add_overflow"))),
        "missing-runtime manual --linkopt=-fsanitize=undefined"
    );
}

#[test]
fn this_machines_libraries_are_no_cure_for_another_systems_link() {
    let lld = |configuration: &str| {
        format!(
            "ld.lld: error: undefined symbol: __atomic_load_16\n>>> referenced by main.cc\n\
                 >>>               bazel-out/{configuration}/bin/_objs/app/main.o:(main)\n"
        )
    };
    for (configuration, safety) in [
        ("k8-fastbuild", "safe"),
        ("darwin_arm64-fastbuild", "manual"),
        ("arm64-v8a-fastbuild-android-ST-1", "manual"),
    ] {
        assert_eq!(
            first_fix(&lld(configuration)),
            format!("missing-system-library {safety} -latomic")
        );
    }
}
