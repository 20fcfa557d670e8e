//! Shared objects that a program loads, or that a library wraps.

use crate::checkout::{APP, Checkout, LIBRARY};

const PLUGIN: &str = "cc_binary(name = 'libp.so', srcs = ['p.cc'], linkshared = True)\n";

#[test]
fn a_plugin_is_not_given_its_own_copy_of_what_its_host_has() {
    for (deps, first) in [
        ("':lib'", "advice manual"),
        ("", "add-dep safe //:libp.so //:lib"),
    ] {
        let build = format!(
            "{LIBRARY}{PLUGIN}cc_library(name = 'loader', data = [':libp.so'])\ncc_binary(name = 'host', deps = [':loader', {deps}])"
        );
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("p.cc", "int Lib();\nint Start() { return Lib(); }"),
        ])
        .with_log("./libp.so: undefined symbol: _Z3Libv\n");
        assert_eq!(checkout.first_fix(), first);
        assert_eq!(
            checkout.explain("").stdout.contains("-rdynamic"),
            !deps.is_empty()
        );
    }
}

#[test]
fn a_plugin_is_not_given_another_plugins_entry_point() {
    let build = format!(
        "{PLUGIN}cc_library(name = 'csv', srcs = ['csv.c'], alwayslink = True)
cc_binary(name = 'libcsv.so', deps = [':csv'], linkshared = True)"
    );
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("p.cc", "extern \"C\" int createPlugin() { return 0; }"),
        ("csv.c", "int create_plugin() { return 0; }"),
    ])
    .with_log("./libp.so: undefined symbol: create_plugin\n");
    let run = checkout
        .explain("")
        .says("may be the entry point of //:libcsv.so");
    assert_eq!(run.findings()[0]["certainty"], "likely");
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_shared_objects_wrapper_is_named_as_the_dep() {
    for wrapper in [
        "cc_library(name = 'lib', srcs = [':libl.so'])",
        "cc_import(name = 'lib', shared_library = ':libl.so')",
    ] {
        let build = format!(
            "{APP}cc_binary(name = 'libl.so', srcs = ['lib.cc'], linkshared = True)\n{wrapper}"
        );
        Checkout::new(&[("BUILD", &build)])
            .explain("")
            .says("add //:lib, which passes //:libl.so on");
    }
}
