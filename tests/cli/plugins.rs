//! Shared objects that a program loads, or that a library wraps.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};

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

#[test]
fn a_host_that_defines_the_name_itself_is_told_to_export_it() {
    for (rule, linkopts, advice) in [
        ("cc_test", "", "add -rdynamic"),
        ("cc_binary", "'-rdynamic'", "visibility"),
    ] {
        let build = format!(
            "{LIBRARY}{PLUGIN}{rule}(name = 'host', srcs = ['host.cc'], data = [':libp.so'], linkopts = [{linkopts}])"
        );
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("host.cc", "int Lib() { return 1; }\nint main() {}"),
            ("p.cc", "int Lib();\nint Start() { return Lib(); }"),
        ])
        .with_log("./host: symbol lookup error: ./libp.so: undefined symbol: _Z3Libv\n");
        assert_eq!(checkout.causes(), ["not-exported"]);
        checkout.explain("").says(advice);
        assert_eq!(checkout.fixed(1), build);
    }
}

const KIT: &str = "cc_binary(name = 'libkit.so', deps = [':lib'], linkshared = True)
cc_library(name = 'kit', srcs = [':libkit.so'])
";

#[test]
fn a_program_gets_no_copy_of_what_its_shared_object_holds() {
    for (user, object) in [
        (
            "cc_binary(name = 'app', srcs = ['main.cc', ':libkit.so'])",
            "app/main.o",
        ),
        (
            "cc_binary(name = 'app', srcs = ['main.cc'], deps = [':kit'])",
            "app/main.o",
        ),
        (
            "cc_library(name = 'mid', srcs = ['main.cc'])\ncc_binary(name = 'app', deps = [':mid', ':kit'])",
            "mid/main.o",
        ),
    ] {
        let build = format!("{LIBRARY}{KIT}{user}");
        let checkout = Checkout::new(&[("BUILD", &build)]).failing(object, "Lib()");
        assert!(
            checkout.reason().contains("a second copy of //:lib"),
            "{user}"
        );
    }
    let apart = Checkout::new(&[("BUILD", &format!("{LIBRARY}{KIT}{APP}"))]);
    assert_eq!(apart.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_shared_objects_own_link_options_do_not_spread() {
    let build =
        "cc_binary(name = 'libm1.so', linkshared = True, linkopts = ['-Wl,-soname,libm1.so'])
cc_library(name = 'lib', srcs = ['lib.cc', ':libm1.so'])
cc_library(name = 'mid', srcs = ['main.cc'])
cc_binary(name = 'app', deps = [':mid'])
cc_binary(name = 'other', deps = [':mid'])";
    let checkout = Checkout::new(&[("BUILD", build)]).failing("mid/main.o", "Lib()");
    assert_eq!(checkout.first_fix(), "add-dep safe //:mid //:lib");
    checkout.folder.write("start.cc", "bool started = Start();");
    checkout
        .folder
        .replace("BUILD", "linkshared", "srcs = ['start.cc'], linkshared");
    assert_eq!(checkout.first_fix(), "add-dep choice //:mid //:lib");
}

#[test]
fn pythons_and_javas_entry_points_have_c_linkage() {
    let build = format!("{LIBRARY}cc_binary(name = 'libp.so', deps = [':lib'], linkshared = True)");
    let python = "ImportError: dynamic module does not define module export function (PyInit_p)\n";
    let java = "Exception in thread \"main\" java.lang.UnsatisfiedLinkError: 'int com.x.M.add()'\n";
    let method = "JNIEXPORT jint JNICALL Java_com_x_M_add(JNIEnv*, jclass) { return 0; }";
    for (source, log, cause) in [
        (
            "PyMODINIT_FUNC PyInit_p(void) { return 0; }".to_owned(),
            python,
            "needs-alwayslink",
        ),
        (
            "PyObject* PyInit_p(void) { return 0; }".to_owned(),
            python,
            "c-linkage",
        ),
        (
            format!("#include \"com_x_M.h\"\n{method}"),
            java,
            "needs-alwayslink",
        ),
        (format!("#include <jni.h>\n{method}"), java, "c-linkage"),
    ] {
        let checkout = Checkout::new(&[("BUILD", &build), ("lib.cc", &source)]).with_log(log);
        assert_eq!(checkout.causes(), [cause], "{source}");
    }
}

#[test]
fn a_private_wrapper_is_not_named_as_the_dep() {
    let build = "cc_binary(name = 'libl.so', srcs = ['l.cc'], linkshared = True)
cc_library(name = 'l', srcs = [':libl.so'])";
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("lib.cc", ""),
        ("l/BUILD", build),
        ("l/l.cc", LIB),
    ]);
    checkout.explain("").says("//l:libl.so is not a library");
}

#[test]
fn a_shared_object_with_the_entry_point_in_its_own_source_lacks_no_dep() {
    let checkout = Checkout::new(&[("BUILD", PLUGIN), ("p.cc", "PyMODINIT_FUNC PyInit_p() {}")])
        .with_log(
            "ImportError: dynamic module does not define module export function (PyInit_p)\n",
        );
    assert_eq!(checkout.causes(), ["unknown"]);
    checkout.explain("").says("//:libp.so seems to define it");
}

#[test]
fn a_shared_object_may_come_as_a_copy_or_by_an_option() {
    for app in [
        "genrule(name = 'copy', srcs = [':libkit.so'], outs = ['libkit.so.1'])\ncc_binary(name = 'app', srcs = ['main.cc', 'libkit.so.1'])",
        "cc_binary(name = 'app', srcs = ['main.cc'], additional_linker_inputs = [':libkit.so'])",
    ] {
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{KIT}{app}"))]);
        assert!(
            checkout.reason().contains("a second copy of //:lib"),
            "{app}"
        );
    }
}

#[test]
fn a_program_links_only_what_its_cc_shared_library_exports() {
    for (exported, safety) in [("':api'", "choice"), ("':api', ':lib'", "safe")] {
        let build = format!(
            "{LIBRARY}cc_library(name = 'api', srcs = ['api.cc'], deps = [':lib'])
cc_shared_library(name = 'so', deps = [{exported}])
cc_library(name = 'mid', srcs = ['main.cc'])
cc_binary(name = 'app', deps = [':mid'])
cc_binary(name = 'other', deps = [':mid', ':api'], dynamic_deps = [':so'])"
        );
        let checkout =
            Checkout::new(&[("BUILD", &build), ("api.cc", "")]).failing("mid/main.o", "Lib()");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}
