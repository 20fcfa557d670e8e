//! A target gains a source only if all its builds could compile it.

use crate::checkout::{APP, Checkout, LIB, missing_header};

const HOT: &str = "config_setting(name = 'hot', define_values = {'hot': '1'})\n";

fn if_hot(item: &str) -> String {
    format!("select({{':hot': ['{item}'], '//conditions:default': []}})")
}

#[test]
fn a_new_source_needs_its_headers_in_every_build() {
    let hot_dep = format!("deps = {}", if_hot("//net"));
    let hot_folder = format!("deps = ['//net'], copts = {}", if_hot("-Inet/inc"));
    let socket = "#include \"net/socket.h\"\n";
    let on_linux = format!("#ifdef __linux__\n{socket}#endif\n");
    let [on_switch, elsewhere] = ["HOT", "_WIN32"].map(|name| on_linux.replace("__linux__", name));
    let epoll = "#include <sys/epoll.h>\n";
    for (attributes, main, include, is_safe) in [
        ("", "", &*on_switch, false),
        (&*hot_dep, "", &on_switch, false),
        (
            "",
            "",
            "#if __has_include(<far.h>)\n#include <far.h>\n#endif\n",
            true,
        ),
        ("", "", "/* A note. */ #include \"far/away.h\"\n", false),
        ("", "", "#ifndef _WIN32\n#error no\n#endif\n", false),
        ("", "", &elsewhere, false),
        ("", "", "#ifdef _WIN32\n#include <direct.h>\n#endif\n", true),
        (
            "defines = ['HOT']",
            "",
            "#ifdef HOT\n#include \"far/away.h\"\n#endif\n",
            false,
        ),
        (
            "",
            "",
            "#ifdef PATH_MAX\n#include \"far/away.h\"\n#endif\n",
            false,
        ),
        ("", "", "#include <nmmintrin.h>\n", false),
        (
            "defines = ['LITE=0']",
            "",
            "#if !LITE\n#include \"far/away.h\"\n#endif\n",
            false,
        ),
        (
            "",
            "",
            "#ifdef __AVX2__\n#else\n#include \"far/away.h\"\n#endif\n",
            false,
        ),
        (
            "",
            "",
            "#define OWN\n#ifdef OWN\n#include \"far/away.h\"\n#endif\n",
            false,
        ),
        (
            &hot_dep,
            "",
            "#ifndef LITE\n#include \"net/socket.h\"\n#endif\n",
            false,
        ),
        ("", "int count = 1;\n", "int count = 2;\n", false),
        ("", "const int kMax = 1;\n", "const int kMax = 2;\n", true),
        (
            "",
            "#define STB_IMPLEMENTATION\n",
            "#define STB_IMPLEMENTATION\n",
            false,
        ),
        ("", "", epoll, false),
        (
            "deps = select({':hot': [], '//conditions:default': ['//net']})",
            "",
            &on_switch,
            false,
        ),
        ("", epoll, epoll, true),
        ("deps = ['//net']", "", socket, true),
        ("", "", socket, false),
        (&hot_dep, "", socket, false),
        ("", "", &on_linux, false),
        (&hot_folder, "", "#include \"short.h\"\n", false),
        (&hot_dep, &on_linux, socket, false),
        ("", "", "#include \"stdio.h\"\n", true),
        ("deps = ['//net']", "", "#include \"short.h\"\n", false),
        (
            "deps = ['//net'], copts = ['-Inet/inc']",
            "",
            "#include \"short.h\"\n",
            true,
        ),
    ] {
        let checkout = Checkout::new(&[
            (
                "BUILD",
                &format!("{HOT}cc_binary(name = 'app', srcs = ['main.cc'], {attributes})"),
            ),
            (
                "main.cc",
                &format!("{main}int Lib();\nint main() {{ return Lib(); }}"),
            ),
            ("lib.cc", &format!("{include}{LIB}")),
            (
                "net/BUILD",
                "cc_library(name = 'net', hdrs = glob(['**/*.h']), visibility = ['//:__pkg__'])",
            ),
            ("net/socket.h", ""),
            ("net/inc/short.h", ""),
        ]);
        let is_added = checkout.first_fix() == "add-source safe //:app";
        assert_eq!(is_added, is_safe, "{attributes} {main} {include}");
    }
}

#[test]
fn a_source_for_another_targets_conditional_code_is_a_choice() {
    let with_sources = |srcs: &str| {
        let build = format!(
            "{HOT}cc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = {srcs}, deps = [':lib'])"
        );
        Checkout::new(&[
            ("BUILD", &build),
            ("lib.h", "int Lib();"),
            ("lib.cc", &format!("#include \"lib.h\"\n{LIB}")),
            (
                "main.cc",
                "#include \"lib.h\"\nint main() { return Lib(); }",
            ),
        ])
    };
    assert_eq!(
        with_sources("['main.cc']").first_fix(),
        "add-source safe //:lib"
    );
    assert!(
        with_sources(&if_hot("main.cc"))
            .reason()
            .contains("only some builds")
    );
    let for_linux = with_sources("['main.cc']");
    for_linux
        .folder
        .write("lib.h", "#ifdef __linux__\nint Lib();\n#endif");
    assert!(for_linux.reason().contains("#if on __linux__"));
}

#[test]
fn an_owner_that_is_named_for_a_processor_is_still_for_every_system() {
    let build = "cc_binary(name = 'app_x86', srcs = ['main.cc'])";
    let files = [("BUILD", build), ("lib.cc", ""), ("lib_linux.cc", LIB)];
    let checkout = Checkout::new(&files).failing("app_x86/main.o", "Lib()");
    assert!(checkout.reason().contains("for one platform"));
}

#[test]
fn a_source_for_all_builds_may_not_stand_beside_another_builds_definition() {
    let arms = "select({'@platforms//os:windows': ['win.cc'], '//conditions:default': []})";
    let build = format!("cc_binary(name = 'app', srcs = ['main.cc'] + {arms})");
    let checkout = Checkout::new(&[("BUILD", &build), ("win.cc", LIB)]);
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_new_source_needs_what_its_targets_own_header_includes() {
    for (deps, header, safety) in [
        ("['//net']", "net/socket.h", "safe"),
        ("[]", "net/socket.h", "choice"),
        ("[]", "absl/base/macros.h", "choice"),
    ] {
        let checkout = Checkout::new(&[
            (
                "BUILD",
                &format!("cc_binary(name = 'app', srcs = ['main.cc', 'own.h'], deps = {deps})"),
            ),
            ("own.h", &format!("#include \"{header}\"")),
            ("lib.cc", &format!("#include \"own.h\"\n{LIB}")),
            (
                "net/BUILD",
                "cc_library(name = 'net', hdrs = ['socket.h'], visibility = ['//:__pkg__'])",
            ),
            ("net/socket.h", ""),
        ]);
        assert_eq!(checkout.first_fix(), format!("add-source {safety} //:app"));
    }
}

#[test]
fn a_library_gains_no_source_that_its_program_has_a_rival_of_elsewhere() {
    let build = "cc_library(name = 'lib', hdrs = ['lib.h'])
cc_binary(name = 'app', srcs = ['main.cc'] + select({'@platforms//os:windows': ['win.cc'], '//conditions:default': []}), deps = [':lib'])";
    let source = format!("#include \"lib.h\"\n{LIB}");
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("MODULE.bazel", "bazel_dep(name = 'platforms')"),
        ("lib.h", "int Lib();"),
        ("lib.cc", &source),
        ("win.cc", &source),
    ]);
    assert!(checkout.reason().contains("other builds may get it"));
}

#[test]
fn a_source_that_is_named_for_unix_or_an_extension_is_a_choice() {
    for name in ["clock_posix.cc", "unix/clock.cc", "crc_sse42.cc"] {
        let build = "cc_binary(name = 'app', srcs = ['main.cc'])";
        let checkout = Checkout::new(&[("BUILD", build), ("lib.cc", ""), (name, LIB)]);
        assert!(checkout.reason().contains("for one platform"), "{name}");
    }
}

#[test]
fn a_targets_first_source_in_another_language_is_a_choice() {
    for (name, text) in [
        ("now.rs", "#[no_mangle]\npub extern \"C\" fn now() {}"),
        ("now.S", ".globl now\nnow:\n"),
        ("now.cu.cc", "extern \"C\" void now() {}"),
    ] {
        let build = "cc_binary(name = 'app', srcs = ['main.cc'])";
        let checkout =
            Checkout::new(&[("BUILD", build), (name, text)]).failing("app/main.o", "now");
        assert!(checkout.reason().contains("in the language of"), "{name}");
    }
}

#[test]
fn a_first_c_file_is_a_choice_where_copts_name_a_standard_of_cpp() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.cc'], copts = ['-std=c++17'])",
        ),
        ("sum.c", "int add_up(void) { return 0; }"),
    ]);
    assert!(
        checkout
            .failing("app/main.o", "add_up")
            .reason()
            .contains("no other source in the language")
    );
}

#[test]
fn a_lint_test_that_copies_the_sources_does_not_stop_the_edit() {
    let lint = "def lint():
    for rule in native.existing_rules().values():
        files = list(rule['srcs'])
        native.sh_test(name = rule['name'] + '_lint', data = files, args = ['$(location %s)' % file for file in files])";
    let build = "load(':lint.bzl', 'lint')\ncc_binary(name = 'app', srcs = ['main.cc'])\nlint()\n";
    let fixed = Checkout::new(&[("BUILD", build), ("lint.bzl", lint)]).fixed(0);
    assert!(fixed.contains("lib.cc"), "{fixed}");
}

#[test]
fn a_main_that_comes_whole_behind_the_dep_makes_the_edge_a_choice() {
    let build = "cc_library(name = 'start', srcs = ['start.cc'], alwayslink = True)
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':start'])
cc_binary(name = 'app', srcs = ['main.cc'])";
    let reason = Checkout::new(&[("BUILD", build), ("start.cc", "int main() {}")]).reason();
    assert!(reason.contains("start.cc has a main too"), "{reason}");
}

#[test]
fn a_source_that_is_apart_from_the_targets_code_is_a_choice() {
    for (path, beside, reason) in [
        ("examples/lib.cc", "README", "seems to be an example"),
        ("lib_old.cc", "README", "seems to be an example"),
        (
            "kit/lib.cc",
            "kit/MODULE.bazel",
            "lies in another repository",
        ),
    ] {
        let files = [("BUILD", APP), ("lib.cc", ""), (path, LIB), (beside, "")];
        assert!(Checkout::new(&files).reason().contains(reason), "{path}");
    }
}

#[test]
fn a_source_is_a_choice_beside_the_finished_library_of_its_header() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_library(name = 'sdk', srcs = ['libsdk.a'], hdrs = ['lib.h'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':sdk'])",
        ),
        ("lib.h", "int Lib();"),
        ("main.cc", "#include \"lib.h\""),
    ]);
    assert!(
        checkout
            .reason()
            .starts_with("//:sdk has a finished library")
    );
}

#[test]
fn a_source_beside_the_targets_own_files_is_no_sideline() {
    for (path, listed) in [
        ("examples/lib.cc", "examples/more.cc"),
        ("db_backup.cc", "db_backup.h"),
    ] {
        let build = format!("cc_binary(name = 'app', srcs = ['main.cc', '{listed}'])");
        let files = [
            ("BUILD", &*build),
            ("lib.cc", ""),
            (path, LIB),
            (listed, ""),
        ];
        assert_eq!(
            Checkout::new(&files).first_fix(),
            "add-source safe //:app",
            "{path}"
        );
    }
}

#[test]
fn a_system_librarys_option_is_no_finished_library() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_library(name = 'api', linkopts = ['-lpthread'], hdrs = ['lib.h'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':api'])",
        ),
        ("lib.h", "int Lib();"),
        ("main.cc", "#include \"lib.h\""),
    ]);
    assert_eq!(checkout.first_fix(), "add-source safe //:api");
}

#[test]
fn a_new_source_may_lack_one_platforms_header_or_a_neighbours() {
    for (header, safety) in [
        ("<sys/types.h>", "safe"),
        ("<conio.h>", "choice"),
        ("<sys/zpiqx.h>", "choice"),
        ("\"util.h\"", "choice"),
    ] {
        let build = "cc_binary(name = 'app', srcs = ['main.cc', 'x/a.cc', 'x/util.h'])";
        let source = format!("#include {header}\nint Lib() {{ return 0; }}");
        let files = [
            ("BUILD", build),
            ("lib.cc", &source),
            ("x/a.cc", "#include \"util.h\""),
            ("x/util.h", ""),
        ];
        let fix = Checkout::new(&files).first_fix();
        assert_eq!(fix, format!("add-source {safety} //:app"), "{header}");
    }
}

#[test]
fn a_file_that_is_not_meant_to_be_kept_is_not_added() {
    let conflicted = format!("<<<<<<< HEAD\n{LIB}=======\n>>>>>>> topic\n");
    for (name, text, ignored, reason) in [
        ("out/lib.cc", LIB, "out/", ".gitignore covers out/lib.cc"),
        ("lib.cc", &conflicted, "", "conflict markers"),
        ("lib_unittest.cc", LIB, "", "an old copy"),
        ("lib copy.cc", LIB, "", "an old copy"),
    ] {
        let files = [
            ("BUILD", APP),
            ("lib.cc", ""),
            (name, text),
            (".gitignore", ignored),
        ];
        let given = Checkout::new(&files).reason();
        assert!(given.contains(reason), "{given}");
    }
    let kept = Checkout::new(&[("BUILD", APP), (".gitignore", "*.cc\n!lib.cc")]);
    assert_eq!(kept.first_fix(), "add-source safe //:app");
}

#[test]
fn a_header_that_git_ignores_is_not_added() {
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("main.cc", "#include \"version.h\""),
        ("version.h", ""),
        (".gitignore", "version.h"),
    ])
    .with_log(&missing_header("main.cc", 1, "version.h"));
    assert!(checkout.reason().contains(".gitignore covers version.h"));
}
