//! Advice that fits the case.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};
use crate::support::BIN;

fn descriptions(checkout: &Checkout) -> Vec<String> {
    let fixes = checkout.fixes("");
    fixes
        .iter()
        .map(|fix| fix["description"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn for_two_mains_it_names_the_dep_to_drop() {
    let log = format!(
        "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app)\n\
         ld.lld: error: duplicate symbol: main\n>>> defined at own.cc\n>>>  {BIN}/_objs/own/own.o:(main)\n\
         >>> defined at kit.cc\n>>>  {BIN}/external/kit/_objs/main/kit.o:(main)\n"
    );
    let build = "cc_library(name = 'own', srcs = ['own.cc'])\ncc_test(name = 'app', deps = [':own', '@kit//:main'])";
    let checkout = Checkout::new(&[("BUILD", build)]).with_log(&log);
    assert_eq!(
        descriptions(&checkout),
        [
            "remove @kit//:main from the deps of //:app",
            "remove //:own from the deps of //:app"
        ]
    );
    assert_eq!(checkout.first_fix(), "remove-dep manual //:app @kit//:main");
    assert_eq!(checkout.fixed(1), build);
    checkout
        .folder
        .write("own.cc", "int Help() { return 0; }\nint main() {}");
    checkout
        .explain("")
        .says("if the program needs the rest of //:own");
}

#[test]
fn a_forgotten_source_goes_to_its_neighbours() {
    let mut build =
        "cc_library(name = 'all_headers', srcs = ['src/a.cc'], hdrs = glob(['**/*.h']))\n"
            .to_owned();
    for number in 0..9 {
        build += &format!("cc_library(name = 'misc{number}', srcs = ['misc/m{number}.cc'])\n");
    }
    build += "cc_library(name = 'tool', srcs = ['src/tool/mill.cc'])\n\
              cc_binary(name = 'app', srcs = ['main.cc'], deps = [':all_headers', ':tool'] + [':misc%d' % n for n in range(9)])";
    let with_file = |file| {
        Checkout::new(&[
            ("BUILD", &build),
            ("lib.cc", ""),
            ("src/tool/lib.h", ""),
            (file, LIB),
        ])
    };
    assert_eq!(
        descriptions(&with_file("src/tool/lib.cc")),
        ["add src/tool/lib.cc to the srcs of //:tool"]
    );
    let among_equals = with_file("misc/lib.cc");
    assert_eq!(among_equals.fixes("").len(), 3);
    assert_eq!(among_equals.first_fix(), "add-source choice //:misc0");
}

#[test]
fn an_object_shows_that_the_other_branch_of_its_own_sources_is_off() {
    let build = "config_setting(name = 'lean', define_values = {'lean': '1'})\n\
                 cc_library(name = 'lib', srcs = select({':lean': ['stub.cc'], '//conditions:default': ['lib.cc']}))";
    let log =
        format!("{BIN}/_objs/lib/stub.o:stub.cc:function f: error: undefined reference to 'Lib()'");
    let checkout = Checkout::new(&[("BUILD", build), ("stub.cc", "")]).with_log(&log);
    assert_eq!(checkout.causes(), ["missing-source"]);
}

#[test]
fn a_fetched_repository_is_never_the_only_place_to_edit() {
    let build = format!("{LIBRARY}{}", APP.replace("])", "], deps = ['@kit'])"));
    let in_kit = |symbol: &str| {
        let checkout = Checkout::new(&[("BUILD", &build)]).failing("OBJECT", symbol);
        checkout
            .folder
            .replace("build.log", "_objs/OBJECT", "external/kit/_objs/kit/kit.o");
        descriptions(&checkout)
    };
    assert_eq!(in_kit("nextafter")[0], "add -lm to the linkopts of //:app");
    let advice = in_kit("Lib()").join("\n");
    assert!(
        advice.contains("add //:lib to the deps of //:app") && advice.contains("`patches`"),
        "{advice}"
    );
}

#[test]
fn a_cycle_from_a_headers_owner_is_told_beside_the_direct_edge() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_library(name = 'api', hdrs = ['api.h'])\ncc_library(name = 'lib', srcs = ['lib.cc'], deps = [':api'])\n\
             cc_binary(name = 'app', srcs = ['main.cc'], deps = [':api'])",
        ),
        (
            "api.h",
            "int Lib();\ninline int Twice() { return 2 * Lib(); }",
        ),
        (
            "main.cc",
            "#include \"api.h\"\nint main() { return Twice(); }",
        ),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
    checkout
        .explain("")
        .says("would close a cycle: //:api -> //:lib -> //:api");
}

#[test]
fn a_private_macro_is_blamed_only_if_it_decides_on_the_name() {
    let build = "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['lib.h'], local_defines = ['INSIDE'])\n\
                 cc_binary(name = 'app', srcs = ['main.cc'], deps = [':lib'])";
    for (under_macro, cause) in [
        (
            "using Size = long;\n#else\nusing Size = int;",
            "abi-mismatch",
        ),
        ("void Dump(Size);", "unknown"),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", build),
            (
                "lib.h",
                &format!("#ifdef INSIDE\n{under_macro}\n#endif\nint Lib(Size);"),
            ),
            ("lib.cc", "#include \"lib.h\"\nint Lib(Size) { return 0; }"),
            (
                "main.cc",
                "#include \"lib.h\"\nint main() { return Lib(1); }",
            ),
        ]);
        assert_eq!(checkout.failing("app/main.o", "Lib(int)").causes(), [cause]);
    }
}

#[test]
fn an_entry_point_needs_alwayslink_whoever_looks_it_up() {
    let build = "cc_library(name = 'lib', srcs = ['lib.cc'])\ncc_binary(name = 'libplug.so', linkshared = True, deps = [':lib'])";
    for (log, name) in [
        (
            "java.lang.UnsatisfiedLinkError: 'int my_app.Oven.heat(int)'",
            "Java_my_1app_Oven_heat",
        ),
        (
            "java.lang.UnsatisfiedLinkError: app.Oven.heat(I)I",
            "Java_app_Oven_heat",
        ),
        (
            "ImportError: dynamic module does not define module export function (PyInit_plug)",
            "PyInit_plug",
        ),
        (
            "AttributeError: /opt/x/libplug.so: undefined symbol: plug_main",
            "plug_main",
        ),
    ] {
        let source = format!("extern \"C\" int {name}() {{ return 0; }}");
        let checkout = Checkout::new(&[("BUILD", build), ("lib.cc", &source)]).with_log(log);
        assert_eq!(checkout.causes(), ["needs-alwayslink"], "{log}");
        assert_eq!(checkout.first_fix(), "set-attribute unsafe //:lib");
    }
}

#[test]
fn no_macro_is_advised_for_a_condition_that_cannot_hold() {
    let flags = |test: &str| {
        let source = format!("#if {test}\nint Turbo() {{ return 1; }}\n#endif");
        let build = "cc_binary(name = 'app', srcs = ['main.cc'], deps = [':lib'])\n\
                     cc_library(name = 'lib', srcs = ['lib.cc'])";
        let checkout = Checkout::new(&[("BUILD", build), ("lib.cc", &source)])
            .failing("app/main.o", "Turbo()");
        assert_eq!(checkout.causes(), ["compiled-out"]);
        checkout.advised_flags("")
    };
    assert_eq!(flags("defined(FAST)"), ["--copt=-DFAST"]);
    assert_eq!(flags("defined(FAST) && (0 || 1)"), ["--copt=-DFAST"]);
    assert!(flags("defined(FAST) && 0").is_empty());
}

#[test]
fn a_namespace_picks_its_part_of_a_library_that_comes_in_several_modules() {
    let modules = "bazel_dep(name = 'boost.asio')\nbazel_dep(name = 'boost.json')";
    let first_advice = |symbol: &str| {
        let checkout = Checkout::new(&[("BUILD", APP), ("MODULE.bazel", modules)]);
        descriptions(&checkout.failing("app/main.o", symbol)).remove(0)
    };
    assert!(first_advice("boost::json::parse(int)").contains("bazel fetch @boost.json//"));
    assert!(first_advice("boost::asio::error::get(int)").contains("bazel fetch @boost.asio//"));
}

#[test]
fn two_definitions_in_one_fetched_library_leave_no_other_dep_to_drop() {
    let objects = "bazel-out/k8-fastbuild/bin/external/kit/_objs/kit";
    let checkout = Checkout::new(&[("BUILD", APP)]).with_log(&format!(
        "duplicate symbol _parse in:\n    {objects}/a.o\n    {objects}/b.o\n\
         ld: 1 duplicate symbol for architecture x86_64\n"
    ));
    assert!(
        descriptions(&checkout)[0].ends_with("@kit//:kit, or link a copy of it that has only one")
    );
}

#[test]
fn a_single_header_library_is_compiled_in_one_source() {
    let build = "cc_library(name = 'stb', hdrs = ['stb.h'])\ncc_library(name = 'impl', srcs = ['lib.cc'])\n\
                 cc_binary(name = 'app', srcs = ['main.cc'], deps = [':stb'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        (
            "main.cc",
            "#include \"stb.h\"\nint main() { return Lib(); }",
        ),
        (
            "stb.h",
            "int Lib();\n#ifdef STB_CODE\nint Lib() { return 0; }\n#endif\n",
        ),
        ("lib.cc", "#define STB_CODE\n#include \"stb.h\"\n"),
    ]);
    checkout
        .explain("")
        .says("add //:impl, which defines STB_CODE")
        .says("in just one source file");
    assert_eq!(checkout.advised_flags(""), [""; 0]);
    for unrelated in [
        "// No #define STB_CODE here.\n#include \"stb.h\"\n",
        "#define STB_CODE\n",
    ] {
        checkout.folder.write("lib.cc", unrelated);
        assert_eq!(checkout.fixes("").len(), 1);
    }
}

#[test]
fn a_prebuilt_cpp_function_is_not_to_be_edited_for_a_c_caller() {
    let build = "cc_import(name = 'kit', static_library = 'libkit.a')\n\
                 cc_binary(name = 'app', srcs = ['main.cc'], deps = [':kit'])";
    let checkout = Checkout::new(&[("BUILD", build)]).failing("app/main.o", "Lib");
    checkout.folder.run("c++ -c lib.cc -o kit.obj.tmp").exits(0);
    checkout.folder.run("ar rcs libkit.a kit.obj.tmp").exits(0);
    checkout.folder.write("lib.cc", "");
    assert_eq!(checkout.causes(), ["c-linkage"]);
    checkout
        .explain("")
        .says("is prebuilt, so call it from C++");
}

#[test]
fn a_tool_gets_its_macro_by_the_hosts_option() {
    let build = "cc_library(name = 'lib', srcs = ['lib.cc'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':lib'])";
    let source = "#ifdef GPU\nint Lib() { return 0; }\n#endif";
    let checkout = Checkout::new(&[("BUILD", build), ("lib.cc", source)]);
    checkout
        .folder
        .replace("build.log", "/bin/", "-exec-ST-d57f/bin/");
    assert_eq!(checkout.advised_flags(""), ["--host_copt=-DGPU"]);
}

#[test]
fn static_is_taken_from_the_line_that_has_it() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.cc', 'lib.cc'])",
        ),
        ("lib.cc", "static int Lib();\n\nint Lib() { return 0; }"),
    ]);
    assert_eq!(
        descriptions(&checkout),
        ["remove `static` at lib.cc:1, and at lib.cc:3 if it is repeated there"]
    );
}

#[test]
fn a_single_header_library_in_plain_c_needs_its_macro() {
    let build = "cc_library(name = 'pot', hdrs = ['pot.h'])
cc_binary(name = 'app', srcs = ['main.c'], deps = [':pot'])";
    let header = "int brew(void);\n#ifdef POT_CODE\nint brew(void) { return 0; }\n#endif";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("pot.h", header),
        ("main.c", "#include \"pot.h\"\nint main() { brew(); }"),
    ]);
    let checkout = checkout.failing("app/main.o", "brew");
    assert_eq!(
        descriptions(&checkout),
        ["in just one source file, define POT_CODE and then include the header"]
    );
    let in_cpp = "#define POT_CODE\n#include \"pot.h\"";
    checkout.folder.write("lib.cc", in_cpp);
    assert_eq!(checkout.causes(), ["c-linkage"]);
}

#[test]
fn an_attribute_of_a_projects_own_rule_is_not_said_to_link_nothing() {
    let rule = "attrs = {'srcs': attr.label_list(), 'whole': attr.label_list()}
program = rule(implementation = lambda ctx: [], attrs = attrs, fragments = ['cpp'])";
    let build = format!(
        "load(':own.bzl', 'program')\n{LIBRARY}program(name = 'app', srcs = ['main.cc'], whole = [':lib'])"
    );
    let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", rule)]);
    assert_eq!(checkout.causes(), ["missing-dep"]);
}

#[test]
fn a_prebuilt_library_has_no_copts_to_take_a_flag_from() {
    let build = "cc_import(name = 'kit', static_library = 'libkit.a')\n\
                 cc_binary(name = 'app', srcs = ['main.cc'], deps = [':kit'])";
    let class = "struct Base { virtual void Run(); };\nvoid Base::Run() {}";
    let checkout = Checkout::new(&[("BUILD", build), ("lib.cc", class)])
        .failing("app/main.o", "typeinfo for Base");
    let folder = &checkout.folder;
    folder
        .run("c++ -fno-rtti -c lib.cc -o kit.obj.tmp")
        .exits(0);
    folder.run("ar rcs libkit.a kit.obj.tmp").exits(0);
    folder.write("lib.cc", "");
    assert_eq!(checkout.causes(), ["rtti-mismatch"]);
    checkout
        .explain("")
        .says("get a build of //:kit that was made without -fno-rtti");
}

#[test]
fn each_way_to_a_second_main_is_to_be_dropped() {
    let log = format!(
        "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app)\n\
         ld.lld: error: duplicate symbol: main\n>>> defined at main.cc\n>>>  {BIN}/_objs/app/main.o:(main)\n\
         >>> defined at lib.cc\n>>>  {BIN}/_objs/lib/lib.o:(main)\n"
    );
    let build = format!(
        "{LIBRARY}[cc_library(name = own, deps = [':lib']) for own in ['a', 'b']]
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':a', ':b'])"
    );
    let fixes = descriptions(&Checkout::new(&[("BUILD", &build)]).with_log(&log));
    assert!(
        fixes[0]
            .starts_with("remove //:lib from the deps of //:a and //:lib from the deps of //:b"),
        "{fixes:?}"
    );
}

#[test]
fn a_version_scripts_name_may_only_lack_c_linkage() {
    let log = "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app)
ld.lld: error: version script assignment of 'V1' to symbol 'Lib' failed: symbol not defined";
    for (sources, advice) in [
        ("'lib.cc'", "declare the Lib at lib.cc:1 extern"),
        ("", "remove Lib from"),
    ] {
        let build = format!("cc_binary(name = 'app', srcs = [{sources}], linkshared = True)");
        let fixes = descriptions(&Checkout::new(&[("BUILD", &build)]).with_log(log));
        assert!(fixes[0].starts_with(advice), "{fixes:?}");
    }
}

#[test]
fn a_prebuilt_archive_belongs_to_the_lister_that_is_linked() {
    let log = "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app) gcc @bazel-out/k8-fastbuild/bin/app-0.params
ld.lld: error: undefined symbol: Lib()\n>>> referenced by kit.cc\n>>>               kit.o:(Kit()) in archive libkit.a";
    for (arguments, user) in [
        ("deps = [':full']", "full"),
        ("deps = [':lite']", "lite"),
        ("srcs = ['libkit.a']", "app"),
        (
            "deps = select({'@platforms//os:macos': [':full'], '//conditions:default': [':lite']})",
            "lite",
        ),
    ] {
        let build = format!(
            "{LIBRARY}cc_library(name = 'full', srcs = ['libkit.a'])
cc_library(name = 'lite', srcs = ['libkit.a'])\ncc_binary(name = 'app', {arguments})"
        );
        let checkout = Checkout::new(&[("BUILD", &build), ("libkit.a", "!<arch>\n")]).with_log(log);
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep safe //:{user} //:lib")
        );
    }
}

#[test]
fn a_prebuilt_archive_may_be_linked_from_another_package() {
    let log = "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app)
ld.lld: error: undefined symbol: Lib()\n>>> referenced by kit.cc\n>>>               kit.o:(Kit()) in archive kit/libkit.a";
    let build = format!(
        "{LIBRARY}cc_library(name = 'own', srcs = ['//kit:libkit.a'])\ncc_binary(name = 'app', deps = [':own'])"
    );
    let files = [
        ("BUILD", &*build),
        ("kit/BUILD", "cc_library(name = 'kit', srcs = ['libkit.a'])"),
        ("kit/libkit.a", "!<arch>\n"),
    ];
    assert_eq!(
        Checkout::new(&files).with_log(log).first_fix(),
        "add-dep safe //:own //:lib"
    );
}

#[test]
fn a_name_of_libms_may_be_meant_as_the_programs_own() {
    let build = "cc_binary(name = 'app', srcs = ['main.c', 'util.c'])";
    for (declaration, util, safety) in [
        ("double log(double);", "", "safe"),
        (
            "double log(double);",
            "static double log(double own) { return own; }",
            "manual",
        ),
        ("typedef double scalar; scalar log(scalar);", "", "safe"),
        ("void log(const char*);", "", "manual"),
        ("extern int log;", "", "manual"),
    ] {
        let files = [("BUILD", build), ("main.c", declaration), ("util.c", util)];
        let fixes = Checkout::new(&files).failing("app/main.o", "log").fixes("");
        assert_eq!(fixes[0]["safety"], safety, "{declaration} {util}");
    }
}

#[test]
fn a_name_that_a_plugin_lacks_is_no_namesakes() {
    let build = "cc_binary(name = 'libp.so', srcs = ['p.cc'], linkshared = True)\ncc_library(name = 'db', srcs = ['db.c'])";
    let plugin = |source| {
        Checkout::new(&[
            ("BUILD", build),
            ("p.cc", source),
            ("db.c", "int create(void) { return 1; }"),
        ])
        .with_log("bazel-bin/libp.so: undefined symbol: create")
    };
    let overload = "extern \"C\" int create(void);\nint create(int) { return create(); }";
    assert_eq!(plugin(overload).causes(), ["missing-dep"]);
    assert!(plugin("").reason().contains("looked the name up"));
    assert_eq!(plugin("int create() { return 0; }").causes(), ["c-linkage"]);
}

#[test]
fn a_runtime_that_is_linked_already_is_not_advised() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], linkopts = ['--coverage'])";
    let failing = |name| Checkout::new(&[("BUILD", build)]).failing("app/main.o", name);
    failing("__gcov_flush").explain("").says("lacks this name");
    assert_eq!(failing("__sanitizer_cov_trace_pc").causes(), ["unknown"]);
}
