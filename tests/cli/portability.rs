//! An edit that mends this build may not break another platform's.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};

const SAFE_EDGE: &str = "add-dep safe //:app //:lib";
const LINUX_LIBRARY: &str = "cc_library(name = 'lib', srcs = ['lib.cc'], target_compatible_with = ['@platforms//os:linux'])\n";

fn calling_under(test: &str, build: &str) -> Checkout {
    let main = format!("int Lib();\nint main() {{\n#if {test}\n  Lib();\n#endif\n}}\n");
    Checkout::new(&[("BUILD", build), ("main.cc", &main)])
}

#[test]
fn a_call_that_only_some_builds_compile_gets_no_edge_for_all() {
    let build = format!("{LIBRARY}{APP}");
    let by_platform = calling_under("defined(__linux__)", &build);
    assert!(by_platform.reason().contains("#if on __linux__"));
    let switched = "cc_binary(name = 'app', srcs = ['main.cc'], local_defines = select({':gpu': ['GPU'], '//conditions:default': []}))";
    let by_select = calling_under("GPU", &format!("{LIBRARY}{switched}"));
    assert!(by_select.reason().contains("#if on GPU"));
    assert_eq!(calling_under("__cplusplus", &build).first_fix(), SAFE_EDGE);

    let linux_app = APP.replace(
        "])",
        "], target_compatible_with = ['@platforms//os:linux'])",
    );
    let linux_only = calling_under("defined(__linux__)", &format!("{LIBRARY}{linux_app}"));
    assert_eq!(linux_only.first_fix(), SAFE_EDGE);
    let either_way = calling_under("defined(_WIN32)\n  Lib();\n#else", &build);
    assert_eq!(either_way.first_fix(), SAFE_EDGE);

    let both = by_platform.folder.read("main.cc") + "int always = Lib();\n";
    by_platform.folder.write("main.cc", both);
    assert_eq!(by_platform.first_fix(), SAFE_EDGE);
}

#[test]
fn a_library_for_one_platform_is_safe_only_for_a_user_that_always_needs_it() {
    let build = format!("{LINUX_LIBRARY}{APP}");
    assert_eq!(Checkout::new(&[("BUILD", &build)]).first_fix(), SAFE_EDGE);
    let twin = LINUX_LIBRARY
        .replace("'lib", "'other")
        .replace("linux", "windows");
    let with_twin = Checkout::new(&[("BUILD", &format!("{twin}{build}")), ("other.cc", LIB)]);
    let srcs = "select({':windows': [], '//conditions:default': ['main.cc']})";
    let not_on_windows = calling_under("__linux__", &build.replace("[\"main.cc\"]", srcs));
    for checkout in [
        calling_under("LEVEL > 1", &build),
        with_twin,
        not_on_windows,
    ] {
        assert!(checkout.reason().contains("only for some platforms"));
    }
}

#[test]
fn a_select_with_no_arm_for_this_build_makes_an_edge_a_choice() {
    let with_arm = |condition: &str| {
        let copts = format!("select({{'@platforms//os:windows': ['/W4'], '{condition}': []}})");
        let library = format!("cc_library(name = 'lib', srcs = ['lib.cc'], copts = {copts})\n");
        Checkout::new(&[("BUILD", &format!("{library}{APP}"))])
    };
    assert!(with_arm("@platforms//os:macos").reason().contains("no arm"));
    assert_eq!(with_arm("@platforms//os:linux").first_fix(), SAFE_EDGE);
    let by_flag = with_arm(":gpu");
    let setting = "config_setting(name = 'gpu', define_values = {'gpu': '1'})\n";
    let build = by_flag.folder.read("BUILD") + setting;
    by_flag.folder.write("BUILD", build);
    assert!(by_flag.reason().contains("no arm"));
    assert_eq!(by_flag.fixes("--define=gpu=1")[0]["safety"], "safe");
    assert_eq!(with_arm("//conditions:default").first_fix(), SAFE_EDGE);
    for attributes in [
        "srcs = select({'@platforms//os:windows': ['lib.cc']})",
        "srcs = ['lib.cc'], copts = ['-O2'] + select({'@platforms//os:macos': []})",
    ] {
        let build = format!("cc_library(name = 'lib', {attributes})\n{APP}");
        let reason = Checkout::new(&[("BUILD", &build)]).reason();
        assert!(reason.contains("no arm"), "{attributes}");
    }
}

#[test]
fn a_source_for_one_platform_or_in_another_language_is_a_choice() {
    for (file, start, expected) in [
        ("lib_linux.cc", "", "for one platform"),
        ("dot.cc", "#include <arm_neon.h>\n", "another platform"),
        ("iocp.cc", "#include <windows.h>\n", "another platform"),
        ("socket.cc", "#include <WinSock2.h>\n", "another platform"),
        ("lib_android.cc", "", "another platform"),
        ("kernel.cu", "", "in the language of"),
    ] {
        let source = format!("{start}{LIB}");
        let checkout = Checkout::new(&[("lib.cc", ""), (file, &source), ("BUILD", APP)]);
        assert!(checkout.reason().contains(expected), "{file}");
    }
    let guarded = format!(
        "#ifdef _WIN32\n#include <windows.h>\n#endif\n#include <ios>\n#include <sys/time.h>\n{LIB}"
    );
    let checkout = Checkout::new(&[("lib.cc", &guarded), ("BUILD", APP)]);
    assert_eq!(checkout.first_fix(), "add-source safe //:app");
}

#[test]
fn a_prebuilt_library_for_another_processor_is_a_choice() {
    let build = format!("cc_import(name = 'lib', static_library = 'libkit.a')\n{APP}");
    let checkout = Checkout::new(&[("BUILD", &build)]);
    let folder = &checkout.folder;
    folder.run("c++ -c lib.cc -o kit.o").exits(0);
    folder.write("lib.cc", "");
    folder.run("ar rcs libkit.a kit.o").exits(0);
    std::fs::remove_file(folder.root.join("kit.o")).unwrap();
    assert_eq!(checkout.first_fix(), SAFE_EDGE);
    folder.replace("build.log", "/k8-", "/aarch64-");
    assert!(checkout.reason().contains("another platform"));
}

#[test]
fn a_link_option_for_one_platforms_call_is_a_choice() {
    let checkout = Checkout::new(&[("BUILD", APP)]).failing("app/main.o", "cbrt");
    checkout.folder.write("main.cc", "double root = cbrt(8);\n");
    assert_eq!(checkout.fixes("")[0]["safety"], "safe");
    let guarded = "#ifdef __linux__\ndouble root = cbrt(8);\n#endif\n";
    checkout.folder.write("main.cc", guarded);
    assert!(checkout.reason().contains("#if on __linux__"));
}

#[test]
fn a_seam_keeps_its_ways_round_when_the_call_is_under_an_if() {
    let build = format!(
        "{LIBRARY}cc_library(name = 'fake', srcs = ['fake.cc'])\ncc_library(name = 'user', srcs = ['main.cc'])\n\
         cc_binary(name = 'app', deps = [':user'])\ncc_test(name = 'other', deps = [':user', ':fake'])"
    );
    let checkout = calling_under("defined(__linux__)", &build).failing("user/main.o", "Lib()");
    checkout.folder.write("fake.cc", LIB);
    assert_eq!(checkout.first_fix(), "add-dep choice //:app //:lib");
}

#[test]
fn a_dep_that_only_a_tool_has_is_still_new() {
    let library = LINUX_LIBRARY.replace("linux", "windows");
    let build = format!(
        "{library}cc_binary(name = 'tool', deps = [':lib'])\ngenrule(name = 'gen', outs = ['gen.h'], tools = [':tool'])\n\
         cc_binary(name = 'app', srcs = ['main.cc', 'gen.h'])"
    );
    assert!(
        Checkout::new(&[("BUILD", &build)])
            .reason()
            .contains("incompatible")
    );
}

#[test]
fn a_tool_that_the_user_has_already_is_not_new() {
    let build = "cc_binary(name = 'tool', target_compatible_with = ['@platforms//os:windows'])
genrule(name = 'gen', outs = ['gen.h'], tools = [':tool'])
cc_library(name = 'base', hdrs = ['gen.h'])
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':base'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':base'])";
    assert_eq!(Checkout::new(&[("BUILD", build)]).first_fix(), SAFE_EDGE);
}

#[test]
fn a_call_in_the_users_header_may_be_for_one_platform_too() {
    let build = format!("{LIBRARY}{}", APP.replace("\"]", "\", \"wait.h\"]"));
    let header = "int Lib();\ninline void Wait() {\n#ifdef __linux__\n  Lib();\n#endif\n}";
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("main.cc", "#include \"wait.h\"\nint main() { Wait(); }"),
        ("wait.h", header),
    ]);
    assert!(checkout.reason().contains("#if on __linux__"));
    let through_dep = format!(
        "{LIBRARY}cc_library(name = 'wait', hdrs = ['wait.h'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':wait'])"
    );
    checkout.folder.write("BUILD", through_dep);
    assert!(checkout.reason().contains("#if on __linux__"));
}

#[test]
fn a_definition_for_this_platform_among_others_is_safe() {
    let under = |test: &str| {
        let source = format!("#if {test}\n{LIB}#endif");
        Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", &source)])
    };
    assert_eq!(under("PLATFORM_POSIX || __APPLE__").first_fix(), SAFE_EDGE);
    let either_way = under(&format!("__aarch64__\n{LIB}#else"));
    assert_eq!(either_way.first_fix(), SAFE_EDGE);
    for test in [
        "_WIN32 || __CYGWIN__",
        "_POSIX_VERSION && (__APPLE__ || __FreeBSD__)",
    ] {
        assert!(under(test).reason().contains("another platform"), "{test}");
    }
}

#[test]
fn an_include_for_one_platform_gets_no_edge_for_all() {
    let build = format!("cc_library(name = 'lib', hdrs = ['poll_set.h'])\n{APP}");
    let main = "#ifdef __linux__\n#include \"poll_set.h\"\n#endif\n";
    let log = "ERROR: /w/BUILD:2:10: Compiling main.cc failed: (Exit 1): gcc failed: error executing CppCompile command (from target //:app) gcc\n\
               main.cc:2:10: fatal error: poll_set.h: No such file or directory\n";
    let files = [("BUILD", &*build), ("main.cc", main), ("poll_set.h", "")];
    let reason = Checkout::new(&files).with_log(log).reason();
    assert!(reason.contains("#if on __linux__"), "{reason}");
    let either_way = main.replace("#endif", "#else\n#include \"poll_set.h\"\n#endif");
    let checkout = Checkout::new(&files).with_log(log);
    checkout.folder.write("main.cc", either_way);
    assert_eq!(checkout.first_fix(), SAFE_EDGE);
}

#[test]
fn a_macro_may_be_switched_by_a_dep_an_option_or_a_platforms_config() {
    let app = |more: &str| {
        let on = "cc_library(name = 'on', defines = ['GPU'])";
        format!("{LIBRARY}{on}\ncc_binary(name = 'app', srcs = ['main.cc'], {more})")
    };
    for more in [
        "deps = select({':gpu': [':on'], '//conditions:default': []})",
        "cxxopts = select({':gpu': ['-O2 -DGPU'], '//conditions:default': []})",
        "copts = select({':gpu': ['/DGPU'], '//conditions:default': []})",
    ] {
        let reason = calling_under("GPU", &app(more)).reason();
        assert!(reason.contains("#if on GPU"), "{more}");
    }
    let checkout = calling_under("GPU", &app("deps = [':on']"));
    assert_eq!(checkout.first_fix(), SAFE_EDGE);
    let checkout = calling_under("GPU", &app(""));
    checkout.folder.write(".bazelrc", "build --cxxopt=-DGPU=1");
    assert_eq!(checkout.first_fix(), SAFE_EDGE);
    for rc in [
        "build --enable_platform_specific_config\nbuild:linux --copt=-DGPU=1",
        "build --config=gpu\nbuild:gpu --per_file_copt=main.*@-DGPU",
    ] {
        checkout.folder.write(".bazelrc", rc);
        assert!(checkout.reason().contains("#if on GPU"), "{rc}");
    }
}

#[test]
fn a_file_with_another_systems_header_is_a_choice() {
    let source = format!("#include <sys/event.h>\n{LIB}");
    for build in [APP.to_owned(), format!("{LIBRARY}{APP}")] {
        let reason = Checkout::new(&[("BUILD", &build), ("lib.cc", &source)]).reason();
        assert!(reason.contains("another platform"), "{build}");
    }
}

#[test]
fn advice_on_a_condition_tells_a_platform_from_a_switch() {
    let overloads = "int Lib(int32_t n) {}\nint Lib(int_fast32_t n) {}\n";
    for (test, advice) in [
        ("defined(__APPLE__)", "add a definition for this one"),
        (
            "defined(__x86_64__) && defined(__AVX2__)",
            "with an option in copts",
        ),
        ("!defined(NDEBUG)", "-c opt defines NDEBUG"),
    ] {
        let build = LIBRARY.to_owned() + &APP.replace("])", "], deps = [':lib'])");
        let source = format!("#if {test}\n{overloads}#endif");
        let checkout = Checkout::new(&[("BUILD", &build), ("lib.cc", &source)]);
        checkout
            .failing("app/main.o", "Lib(int)")
            .explain("")
            .says(advice);
    }
}

#[test]
fn a_definition_is_compiled_out_only_if_some_build_lacks_it() {
    let build = LIBRARY.to_owned() + &APP.replace("])", "], deps = [':lib'])");
    let with_branches = |text: &str| {
        Checkout::new(&[
            ("BUILD", &build),
            ("lib.cc", &text.replace(';', &format!("\n{LIB}"))),
        ])
    };
    assert_eq!(
        with_branches("#if A;#elif B;#else;#endif").causes(),
        ["unknown"]
    );
    for (text, said) in [
        ("#if 0;#endif\n#ifdef FAST;#endif", "depends on FAST"),
        (
            "#ifdef FAST\n#if A;#else;#endif\n#endif",
            "depends on A and FAST",
        ),
    ] {
        with_branches(text).explain("").says(said);
    }
}
