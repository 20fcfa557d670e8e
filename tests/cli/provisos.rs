//! An edit is for the builds that have the code which needs it.

use crate::checkout::{APP, Checkout, LIB, LIBRARY, missing_header};
use crate::support::BIN;

const HOT: &str = "config_setting(name = 'hot', define_values = {'hot': '1'})\n";
const CALLER: &str = "int Lib();\nint main() { return Lib(); }";
const WINDOWS: &str = "@platforms//os:windows";

fn only_if(condition: &str, items: &str) -> String {
    format!("select({{'{condition}': [{items}], '//conditions:default': []}})")
}

fn app_with(attributes: &str) -> Checkout {
    let build = format!("{HOT}{LIBRARY}cc_binary(name = 'app', {attributes})\n");
    let module = "bazel_dep(name = 'platforms')";
    Checkout::new(&[("BUILD", &build), ("MODULE.bazel", module)])
}

#[test]
fn of_two_sources_with_one_name_the_edge_follows_the_one_that_was_compiled() {
    for (condition, one, other, logged, is_in_arm) in [
        (":hot", CALLER, "", "x.cc", true),
        (":hot", "", CALLER, "x.cc", false),
        (":hot", CALLER, CALLER, "x.cc", false),
        (":hot", "", CALLER, "one/main.cc:2", true),
        (":hot", CALLER, "#include \"lib.h\"", "x.cc", true),
        (":hot", CALLER, "#include \"calls.h\"", "x.cc", false),
        (WINDOWS, CALLER, "", "x.cc", false),
    ] {
        let checkout = app_with(&format!(
            "srcs = select({{'{condition}': ['one/main.cc'], '//conditions:default': ['other/main.cc']}})"
        ));
        let folder = &checkout.folder;
        folder.write_all(&[
            ("one/main.cc", one),
            ("other/main.cc", other),
            ("calls.h", CALLER),
            ("lib.h", "int Lib();"),
        ]);
        folder.replace("build.log", "x.cc", logged);
        let arm = if is_in_arm { r#"[":lib"]"# } else { "[]" };
        let fixed = checkout.fixed(0);
        let deps = format!("deps = select({{\"{condition}\": {arm}, ");
        assert!(fixed.contains(&deps), "{logged}: {fixed}");
    }
}

#[test]
fn a_function_that_was_written_for_this_machine_stays_a_condition() {
    let checkout = app_with("srcs = if_cuda_is_configured(['main.cc'])");
    let load = "load('@local_config_cuda//:defs.bzl', 'if_cuda_is_configured')\n";
    checkout.folder.write_all(&[
        (
            "BUILD",
            &*(load.to_owned() + &checkout.folder.read("BUILD")),
        ),
        (
            "WORKSPACE",
            "local_repository(name = 'local_config_cuda', path = 'cuda')",
        ),
        (
            "cuda/defs.bzl",
            "def if_cuda_is_configured(x):\n    return x\n",
        ),
    ]);
    let fixed = checkout.fixed(0);
    assert!(
        fixed.contains(r#"deps = if_cuda_is_configured([":lib"])"#),
        "{fixed}"
    );
}

#[test]
fn a_dep_in_a_branch_that_evaluation_leaves_out_is_not_written_twice() {
    let checkout = app_with("srcs = ['main.cc'], deps = [':lib'] if False else []");
    assert_eq!(checkout.folder.read("BUILD"), checkout.fixed(1));
}

#[test]
fn one_edge_serves_the_sources_of_all_errors_in_either_order() {
    let hot = only_if(":hot", "'hot.cc'");
    for order in [["hot.cc", "main.cc"], ["main.cc", "hot.cc"]] {
        let with_main = |main: &str| {
            let checkout = app_with(&format!("srcs = {main} + {hot}"));
            let include = "#include \"lib.h\"\n";
            let files = [("main.cc", include), ("hot.cc", include), ("lib.h", "")];
            checkout.folder.write_all(&files);
            checkout
                .folder
                .replace("BUILD", "\"lib.cc\"]", "\"lib.cc\"], hdrs = ['lib.h']");
            checkout.with_log(
                &order
                    .map(|source| missing_header(source, 1, "lib.h"))
                    .concat(),
            )
        };
        let fixed = with_main("['main.cc']").fixed(0);
        assert!(fixed.contains(r#"deps = [":lib"])"#), "{fixed}");
        let reason = with_main(&only_if(":cold", "'main.cc'")).reason();
        assert!(reason.contains("another condition"), "{reason}");
    }
}

#[test]
fn a_macro_may_be_set_in_fewer_builds_than_have_the_source() {
    let calling = |test: &str, condition: &str| {
        let (srcs, defines) = (only_if(":hot", "'main.cc'"), only_if(condition, "'GPU'"));
        let checkout = app_with(&format!("srcs = {srcs}, local_defines = {defines}"));
        let main = format!("int main() {{\n#if {test}\n  Lib();\n#endif\n}}");
        checkout.folder.write("main.cc", main);
        checkout
    };
    for test in ["GPU", "GPU || TPU"] {
        assert!(calling(test, ":gpu").reason().contains("#if on GPU"));
    }
    for checkout in [calling("GPU", ":hot"), calling("TPU || GPU", ":hot")] {
        assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
    }
}

#[test]
fn a_source_or_an_option_for_conditional_code_is_a_choice() {
    let build = format!(
        "{HOT}cc_binary(name = 'app', srcs = {})",
        only_if(":hot", "'main.cc'")
    );
    for symbol in ["Lib()", "cbrt"] {
        let checkout = Checkout::new(&[("BUILD", &build)]).failing("app/main.o", symbol);
        assert!(checkout.reason().contains("only some builds"), "{symbol}");
    }
}

#[test]
fn a_provider_is_judged_by_its_file_for_this_platform() {
    let srcs =
        "select({'@platforms//os:macos': ['darwin.cc'], '@platforms//os:linux': ['linux.cc']})";
    let build = format!("cc_library(name = 'lib', srcs = {srcs})\n{APP}");
    let files = [
        ("BUILD", &*build),
        ("lib.cc", ""),
        ("darwin.cc", LIB),
        ("linux.cc", LIB),
    ];
    let checkout = Checkout::new(&files);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
    checkout.explain("").says("linux.cc");
}

#[test]
fn the_provider_for_the_builds_own_processor_or_system_wins() {
    let windows = "build --platforms=//:target";
    for (folder, rc, own, other) in [
        ("k8", "", "x86", "aarch64"),
        ("k8", "", "linux_x86", "linux_arm64"),
        ("darwin_arm64", "", "aarch64", "x86"),
        ("aarch64", "", "arm64", "x86_64"),
        ("arm", "", "armv7", "aarch64"),
        ("armv8", "", "aarch64", "armv7"),
        ("armeabi-v7a", "", "armv7", "aarch64"),
        ("k8", windows, "windows", "linux"),
        ("arm64-v8a", "", "android", "macos"),
    ] {
        let mut build =
            format!("{APP}platform(name = 'target', constraint_values = ['{WINDOWS}'])\n");
        for name in [own, other] {
            build += &format!("cc_library(name = 'lib_{name}', srcs = ['{name}.cc'])\n");
        }
        let checkout = Checkout::new(&[("BUILD", &build), (".bazelrc", rc), ("lib.cc", "")]);
        for name in [own, other] {
            checkout.folder.write(format!("{name}.cc"), LIB);
        }
        checkout
            .folder
            .replace("build.log", BIN, &BIN.replace("k8", folder));
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep safe //:app //:lib_{own}")
        );
    }
}

#[test]
fn sources_under_two_conditions_get_no_edge_for_all_builds() {
    let (hot, posix) = (
        only_if(":hot", "'main.cc'"),
        only_if(":posix", "'other.cc'"),
    );
    let checkout = app_with(&format!("srcs = {hot} + {posix}"));
    let log = checkout.folder.read("build.log");
    let second = log.lines().last().unwrap().replace("main.o", "other.o");
    checkout
        .folder
        .write_all(&[("build.log", &*(log + &second)), ("other.cc", CALLER)]);
    assert_eq!(checkout.folder.read("BUILD"), checkout.fixed(1));
}

#[test]
fn a_conditional_source_may_test_the_platform_further() {
    let with_sources = |srcs: &str| {
        let checkout = app_with(&format!("srcs = {srcs}"));
        let main = "int main() {\n#ifdef __linux__\n  Lib();\n#endif\n}";
        checkout.folder.write("main.cc", main);
        checkout
    };
    let not_windows = format!("select({{'{WINDOWS}': [], '//conditions:default': ['main.cc']}})");
    assert!(
        with_sources(&not_windows)
            .reason()
            .contains("#if on __linux__")
    );
    let linux = with_sources(&only_if("@platforms//os:linux", "'main.cc'"));
    assert_eq!(linux.first_fix(), "add-dep safe //:app //:lib");
    let unlisted = with_sources("['main.cc']");
    unlisted.folder.replace("BUILD", LIBRARY, "");
    assert!(unlisted.reason().contains("#if on __linux__"));
}

#[test]
fn an_edge_for_all_builds_may_not_stand_beside_another_platforms_own() {
    let checkout = app_with(&format!(
        "srcs = ['main.cc'], deps = {}",
        only_if(WINDOWS, "':win'")
    ));
    let build = checkout.folder.read("BUILD") + "cc_library(name = 'win', srcs = ['win.cc'])";
    checkout
        .folder
        .write_all(&[("BUILD", &*build), ("win.cc", LIB)]);
    assert!(checkout.reason().contains("may get it from //:win"));
}

#[test]
fn an_include_for_builds_without_a_macro_does_not_get_that_macros_condition() {
    for (start, is_under_it) in [
        ("#if GPU", true),
        ("#ifndef GPU", false),
        ("#if GPU\n#else", false),
    ] {
        let build = "load('@far//:defs.bzl', 'if_gpu')\ncc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = ['main.cc'], local_defines = if_gpu(['GPU']))";
        let main = format!("{start}\n#include \"lib.h\"\n#endif\n");
        let checkout = Checkout::new(&[("BUILD", build), ("main.cc", &main), ("lib.h", "")]);
        let fixed = checkout
            .with_log(&missing_header("main.cc", 1, "lib.h"))
            .fixed(i32::from(!is_under_it));
        assert_eq!(fixed.contains("deps = if_gpu("), is_under_it, "{start}");
    }
}

#[test]
fn a_macros_alias_for_this_machine_stands_for_its_target() {
    let gpu_library = "load('@local_config_cuda//:defs.bzl', 'if_cuda_is_configured')
def gpu_library(name, **rest):
    native.cc_library(name = name + '_gpu', **rest)
    native.cc_library(name = name + '_none')
    native.alias(name = name, actual = if_cuda_is_configured(':%s_gpu' % name, ':%s_none' % name))";
    let build = format!(
        "load(':gpu.bzl', 'gpu_library')\ngpu_library(name = 'lib', srcs = ['lib.cc'])\n{APP}"
    );
    let checkout = Checkout::new(&[("BUILD", &build), ("gpu.bzl", gpu_library)]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn the_arms_of_a_dep_that_the_user_has_already_are_no_seam() {
    let build = format!(
        "cc_library(name = 'posix', srcs = ['a.cc'])\ncc_library(name = 'other', srcs = ['b.cc'])
cc_library(name = 'os', deps = select({{'{WINDOWS}': [':other'], '//conditions:default': [':posix']}}))
cc_library(name = 'lib', hdrs = ['lib.h'], deps = [':os'])
cc_library(name = 'app', srcs = ['main.cc'], deps = [':os'])\ncc_test(name = 'test', deps = [':app'])"
    );
    let files = [
        ("BUILD", &*build),
        ("main.cc", "#include \"lib.h\""),
        ("lib.h", ""),
        ("a.cc", LIB),
        ("b.cc", LIB),
    ];
    let checkout = Checkout::new(&files).with_log(&missing_header("main.cc", 1, "lib.h"));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_condition_settles_only_the_platforms_macros_that_it_asks_about() {
    let linux = "'@platforms//os:linux'";
    let on_linux = format!("srcs = select({{{linux}: ['main.cc'], '//conditions:default': []}})");
    let on_two = on_linux.replace(
        "'//conditions:default': []",
        "'@platforms//os:macos': ['main.cc']",
    );
    let on_two = on_two.replace("})", ", '//conditions:default': []})");
    let only_linux = format!("srcs = ['main.cc'], target_compatible_with = [{linux}]");
    let refusing =
        |arms: &str| format!("srcs = ['main.cc'], target_compatible_with = select({{{arms}}})");
    let never = "['@platforms//:incompatible']";
    let no_windows = refusing(&format!("'{WINDOWS}': {never}, '//conditions:default': []"));
    let no_other = refusing(&format!("{linux}: [], '//conditions:default': {never}"));
    let hot = format!("srcs = {}", only_if(":hot", "'main.cc'"));
    for (attributes, test, is_safe) in [
        (&on_linux, "__linux__ || __APPLE__", true),
        (&on_linux, "__x86_64__", false),
        (&on_two, "__linux__", false),
        (&only_linux, "__linux__", true),
        (&only_linux, "__x86_64__", false),
        (&no_windows, "__linux__", false),
        (&no_other, "__linux__", true),
        (&hot, "__linux__ || __APPLE__", false),
    ] {
        let checkout = app_with(attributes);
        let main = format!("int main() {{\n#if {test}\n  Lib();\n#endif\n}}");
        checkout.folder.write("main.cc", main);
        assert_eq!(
            checkout.first_fix().contains(" safe "),
            is_safe,
            "{attributes} {test}"
        );
    }
}

/// `//:app` lacks `//:lib`, which has `lib.h`.
fn with_header(attributes: &str, files: &[(&str, &str)]) -> Checkout {
    let checkout = app_with(attributes);
    let folder = &checkout.folder;
    folder.replace("BUILD", "\"lib.cc\"]", "\"lib.cc\"], hdrs = ['lib.h']");
    folder.write("lib.h", "").write_all(files);
    checkout
}

#[test]
fn a_conditional_source_and_a_conditional_line_make_no_need_of_all_builds() {
    let attributes = format!("srcs = ['main.cc'] + {}", only_if(":hot", "'hot.cc'"));
    let uses = "#include \"lib.h\"\nint Use() { return Lib(); }\n";
    let main = format!("#ifdef __linux__\n{uses}#endif\n");
    let checkout = || with_header(&attributes, &[("main.cc", &main), ("hot.cc", uses)]);
    for order in [["hot.cc", "main.cc"], ["main.cc", "hot.cc"]] {
        let compile = checkout().with_log(
            &order
                .map(|source| missing_header(source, 1, "lib.h"))
                .concat(),
        );
        assert!(compile.reason().contains("#if on __linux__"), "{order:?}");
    }
    assert!(checkout().reason().contains("#if on __linux__"));
}

#[test]
fn a_header_may_be_listed_for_all_builds_and_included_in_some() {
    let include = "#include \"own.h\"\n";
    let log = |line: usize| {
        let chain = format!("In file included from main.cc:{line}:\nown.h:1:10: fatal");
        missing_header("main.cc", 1, "lib.h").replace("main.cc:1:10: fatal", &chain)
    };
    let own = ("own.h", "#include \"lib.h\"\n");
    let plain = "srcs = ['main.cc', 'own.h']";
    let always = with_header(plain, &[("main.cc", include), own]).with_log(&log(1));
    assert_eq!(always.first_fix(), "add-dep safe //:app //:lib");
    let main = format!("#ifdef __linux__\n{include}#endif\n");
    let by_line = with_header(plain, &[("main.cc", &main), own]).with_log(&log(2));
    assert!(by_line.reason().contains("#if on __linux__"));
    let hot = format!("srcs = ['own.h'] + {}", only_if(":hot", "'main.cc'"));
    let by_source = with_header(&hot, &[("main.cc", include), own]).with_log(&log(1));
    assert!(by_source.reason().contains("only some builds"));
}

#[test]
fn an_unread_function_is_not_copied_without_its_other_inputs() {
    for (arguments, is_copied) in [
        ("['main.cc'], ['other.cc']", true),
        ("['main.cc'], 'gpu'", false),
        ("['main.cc'], repository = '@kit'", false),
        ("':hot', ['main.cc']", false),
        ("['gpu', 'tpu'], ['main.cc']", false),
        ("['12.0'], ['main.cc']", false),
        ("[':hot'], ['main.cc']", false),
        ("{':hot': ['main.cc']}", false),
    ] {
        let app = APP.replace("[\"main.cc\"]", &format!("pick({arguments})"));
        let build = format!("load('@far//:defs.bzl', 'pick')\n{LIBRARY}{app}");
        let fixed = Checkout::new(&[("BUILD", &build)]).fixed(i32::from(!is_copied));
        assert_eq!(
            fixed.contains("deps = pick([\":lib\"], [])"),
            is_copied,
            "{arguments}"
        );
    }
}

#[test]
fn a_definition_is_another_platforms_only_if_no_branch_or_alternative_is_for_this_one() {
    let (mac, windows) = ("defined(__APPLE__)", "defined(_WIN32)");
    for (text, is_safe) in [
        (
            format!("#if __linux__ || ({mac} && __aarch64__)\n{LIB}"),
            true,
        ),
        (
            format!("#if ({windows} || {mac}) && __x86_64__\n{LIB}"),
            false,
        ),
        (format!("#if {windows}\n{LIB}#elif {mac}\n{LIB}"), false),
        (
            format!("#if {windows}\n{LIB}#elif __linux__\n{LIB}#elif {mac}\n{LIB}"),
            true,
        ),
        (
            format!("#if HAVE_THREADS\n{LIB}#elif {windows}\n{LIB}"),
            true,
        ),
        (format!("#if __arm__ || __aarch64__\n{LIB}"), false),
        (format!("#if (({windows} || _M_X64))\n{LIB}"), false),
        (format!("#if defined(__FreeBSD__)\n{LIB}"), false),
        (format!("#if {windows}\n{LIB}#else\n{LIB}"), true),
    ] {
        let checkout = app_with("srcs = ['main.cc']");
        checkout.folder.write("lib.cc", format!("{text}#endif\n"));
        assert_eq!(
            checkout.first_fix().contains("add-dep safe"),
            is_safe,
            "{text}"
        );
    }
}
