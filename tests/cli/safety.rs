//! What keeps an edit from being safe, and that nothing else does.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};

fn with_library(library: &str, file: &str) -> Checkout {
    Checkout::new(&[
        ("lib.cc", ""),
        (file, LIB),
        (
            "BUILD",
            &format!("load('@kit//:x.bzl', 'unread', 'FRIENDS')\n{library}\n{APP}"),
        ),
    ])
}

#[test]
fn a_lone_provider_is_vetted_too() {
    for (library, file, expected) in [
        (
            "cc_library(name = 'fake_auth', srcs = ['a.cc'])",
            "a.cc",
            "test double",
        ),
        (
            "cc_library(name = 'FakeAuth', srcs = ['a.cc'])",
            "a.cc",
            "test double",
        ),
        (
            "cc_library(name = 'a', srcs = ['a.cc', 'gen.h'])\ngenrule(name = 'gen', outs = ['gen.h'], tools = select({'@kit//:on': [':app'], ':off': []}))",
            "a.cc",
            "cycle",
        ),
        (
            "cc_library(name = 'a', srcs = ['a.cc'], data = [':b'])\ncc_binary(name = 'b', target_compatible_with = ['@kit//:gpu'])",
            "a.cc",
            "//:b may be incompatible",
        ),
        (
            "cc_library(name = 'auth', srcs = ['auth_mock.cc'])",
            "auth_mock.cc",
            "test double",
        ),
        (
            "cc_library(name = 'clock', srcs = ['clock_win.cc'])",
            "clock_win.cc",
            "another platform",
        ),
        (
            "cc_library(name = 'a', srcs = ['a.cc'], target_compatible_with = ['@platforms//cpu:arm64'])",
            "a.cc",
            "incompatible",
        ),
        (
            "cc_library(name = 'a', srcs = ['a.cc'], deps = [':b'])\ncc_library(name = 'b', target_compatible_with = ['@kit//:gpu'])",
            "a.cc",
            "//:b may be incompatible",
        ),
        (
            "cc_library(name = 'a', srcs = select({'@platforms//cpu:arm64': ['a.cc'], '//conditions:default': []}))",
            "a.cc",
            "only under a condition",
        ),
        (
            "cc_library(name = 'a', srcs = ['a.cc'], data = select({'@kit//:on': [':app'], ':off': []}))",
            "a.cc",
            "cycle",
        ),
        (
            "unread(name = 'a', srcs = ['a.cc'])",
            "a.cc",
            "rule behind //:a is not known",
        ),
    ] {
        let reason = with_library(library, file).reason();
        assert!(reason.contains(expected), "{library}: {reason}");
    }
    let hidden = "load('@kit//:x.bzl', 'FRIENDS')\ncc_library(name = 'a', srcs = ['a.cc'], visibility = FRIENDS)";
    assert!(
        Checkout::new(&[
            ("lib.cc", ""),
            ("BUILD", APP),
            ("a/a.cc", LIB),
            ("a/BUILD", hidden)
        ])
        .reason()
        .contains("visible")
    );
    let for_linux = "cc_library(name = 'a', srcs = ['a_linux.cc'], target_compatible_with = ['@platforms//os:linux'])";
    assert_eq!(
        with_library(for_linux, "a_linux.cc").first_fix(),
        "add-dep safe //:app //:a"
    );
}

#[test]
fn a_visible_provider_ranks_before_a_hidden_one() {
    let build = "cc_library(name = 'a', srcs = ['a.cc'])\ncc_library(name = 'b', srcs = ['b.cc'], visibility = ['//visibility:public'])";
    let checkout = Checkout::new(&[
        ("lib.cc", ""),
        ("BUILD", APP),
        ("x/BUILD", build),
        ("x/a.cc", LIB),
        ("x/b.cc", LIB),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //x:b");
}

#[test]
fn a_source_that_is_left_out_on_purpose_stays_out() {
    for (srcs, file, expected) in [
        (
            "glob(['*.cc'], exclude = ['old*'])",
            "old.cc",
            "a glob excludes",
        ),
        (
            "[f for f in glob(['*.cc']) if f != 'old.cc']",
            "old.cc",
            "a glob excludes",
        ),
        ("['main.cc']", "lib_win.cc", "another platform"),
        ("['main.cc']", "lib_fake.cc", "test double"),
    ] {
        let build = format!("cc_binary(name = 'app', srcs = {srcs})\n");
        assert!(
            Checkout::new(&[("lib.cc", ""), (file, LIB), ("BUILD", &build)])
                .reason()
                .contains(expected),
            "{file}"
        );
    }
}

/// `//:user` needs `Lib()`, and `//:other` builds today.
fn with_other_program(more: &str, files: &[(&str, &str)]) -> Checkout {
    let build = format!(
        "cc_library(name = 'user', srcs = ['user.cc'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':user'])\n{more}\n"
    );
    Checkout::new(
        &[
            &[
                ("BUILD", build.as_str()),
                ("user.cc", "int Lib();\nint User() { return Lib(); }"),
            ],
            files,
        ]
        .concat(),
    )
    .failing("user/user.o", "Lib()")
}

#[test]
fn no_safe_edge_crosses_a_seam() {
    let weak = "__attribute__((weak)) int Lib() { return 1; }";
    for (other, source) in [
        (
            "cc_library(name = 'rival', srcs = ['b.cc'], testonly = True)\ncc_test(name = 'other', deps = [':user', ':rival'])",
            LIB,
        ),
        (
            "cc_library(name = 'rival', srcs = ['b.cc'])\ncc_library(name = 'mid', deps = [':rival'])\ncc_binary(name = 'other', deps = [':user', ':mid'])",
            weak,
        ),
        (
            "cc_binary(name = 'other', srcs = ['b.cc'], deps = [':user'])",
            LIB,
        ),
    ] {
        let checkout = with_other_program(&format!("{LIBRARY}{other}"), &[("b.cc", source)]);
        assert!(
            checkout.reason().contains("link seam: //:other gets Lib()"),
            "{other}"
        );
        checkout.explain("").says("linkdoc-allow-undefined");
        assert_eq!(checkout.fixes("")[0]["target"], "//:app");
    }
}

#[test]
fn a_seam_in_what_the_provider_brings_counts() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':db'])\ncc_library(name = 'db', srcs = ['db.cc'])\n\
                cc_library(name = 'rival', srcs = ['b.cc'])\ncc_binary(name = 'other', deps = [':rival', 'USER'])";
    let files = [
        ("db.cc", "namespace db { int Query(int id) { return 0; } }"),
        ("b.cc", "int db::Query(int) { return 1; }"),
    ];
    assert!(
        with_other_program(&more.replace("USER", ":user"), &files)
            .reason()
            .contains("gets db::Query(int) from //:rival")
    );
    assert_eq!(
        with_other_program(&more.replace("USER", ":db"), &files).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn another_program_gains_no_initialiser_and_no_define() {
    let other = "cc_binary(name = 'other', srcs = ['b.cc'], deps = [':user'])";
    let always = format!("cc_library(name = 'lib', srcs = ['lib.cc'], alwayslink = True)\n{other}");
    assert_eq!(
        with_other_program(&always, &[]).first_fix(),
        "add-dep safe //:user //:lib"
    );
    let registers = format!("{LIB}static int is_registered = Lib();");
    assert!(
        with_other_program(&always, &[("lib.cc", &registers)])
            .reason()
            .contains("start-up")
    );
    let defines =
        format!("cc_library(name = 'lib', srcs = ['lib.cc'], defines = ['HAS_LIB=1'])\n{other}");
    assert!(
        with_other_program(&defines, &[("b.cc", "#ifdef HAS_LIB\nint x;\n#endif")])
            .reason()
            .contains("HAS_LIB")
    );
}

#[test]
fn two_edges_that_form_a_cycle_together_are_choices() {
    let checkout = with_other_program(LIBRARY, &[]);
    let log = checkout.folder.read("build.log");
    let back = log
        .lines()
        .last()
        .unwrap()
        .replace("user/user.o", "lib/lib.o")
        .replace("Lib()", "User()");
    checkout.folder.write("build.log", format!("{log}{back}\n"));
    assert!(checkout.reason().contains("cycle"));
}

#[test]
fn a_test_gets_only_its_own_frameworks_main() {
    for (name, deps, safety) in [
        ("runner_main", "[':runner']", "safe"),
        ("bench_main", "[':runner']", "choice"),
        ("runner_main", "[]", "choice"),
    ] {
        let build = format!(
            "cc_library(name = 'runner')\ncc_library(name = '{name}', srcs = ['lib.cc'], deps = {deps})\ncc_test(name = 'app', srcs = ['main.cc'], deps = [':runner'])"
        );
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("main.cc", ""),
            ("lib.cc", "int main() { return 0; }"),
        ])
        .failing("app/main.o", "main");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //:{name}")
        );
    }
}

#[test]
fn the_hosts_library_does_not_stand_in_for_a_declared_module() {
    let checkout = Checkout::new(&[("BUILD", APP)]).failing("app/main.o", "crypt");
    assert_eq!(checkout.first_fix(), "add-linkopt safe //:app");
    checkout
        .folder
        .write("MODULE.bazel", "bazel_dep(name = 'libcrypt')");
    assert!(checkout.reason().contains("@libcrypt"));
}

#[test]
fn a_rival_is_found_however_its_head_is_written_and_an_overload_is_none() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc', 'db.cc'])\ncc_library(name = 'rival', srcs = ['b.cc'])\ncc_binary(name = 'other', deps = [':rival', ':user'])";
    for definition in [
        "int Open(int id) // why\n{ return 0; }",
        "auto Open() -> int { return 0; }",
        "Db::Db(int id) : id_(id) {}",
        "bool operator==(Db a, Db b) { return true; }",
        "int CRC32(int) { return 0; }",
    ] {
        assert!(
            with_other_program(more, &[("db.cc", definition), ("b.cc", definition)])
                .reason()
                .contains("seam"),
            "{definition}"
        );
    }
    let overloads = [
        ("db.cc", "void Show(const A&) {}"),
        ("b.cc", "void Show(const B&) {}"),
    ];
    assert_eq!(
        with_other_program(more, &overloads).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn a_default_that_the_provider_itself_depends_on_is_a_rival() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':rival'])\ncc_library(name = 'rival', srcs = ['b.cc'], testonly = False)\ncc_binary(name = 'other', deps = [':rival', ':user'])";
    let files = [
        (
            "lib.cc",
            "int Lib() { return 0; }\nint Hook() { return 1; }",
        ),
        ("b.cc", "__attribute__((weak)) int Hook() { return 0; }"),
    ];
    assert!(
        with_other_program(more, &files)
            .reason()
            .contains("gets Hook() from //:rival")
    );
}

#[test]
fn another_program_gains_no_link_option() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'], linkopts = ['OPTION'])\ncc_binary(name = 'other', deps = [':user'])";
    assert!(
        with_other_program(&more.replace("OPTION", "-Wl,--wrap=puts"), &[])
            .reason()
            .contains("--wrap")
    );
    assert_eq!(
        with_other_program(&more.replace("OPTION", "-pthread"), &[]).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn a_test_that_fails_keeps_its_fake_and_gets_no_main_of_the_code_under_test() {
    let build = "cc_library(name = 'lib', srcs = ['lib.cc', 'db.cc'])\ncc_library(name = 'fake', srcs = ['b.cc'])\ncc_test(name = 'app', srcs = ['main.cc'], deps = [':fake'])";
    assert!(
        Checkout::new(&[
            ("BUILD", build),
            ("db.cc", "int Query() {}"),
            ("b.cc", "int Query() {}")
        ])
        .reason()
        .contains("seam")
    );
    let build = "cc_library(name = 'ap')\ncc_library(name = 'ap_main', srcs = ['lib.cc'], deps = [':ap'])\ncc_test(name = 'app', srcs = ['main.cc'], deps = [':ap'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("main.cc", ""),
        ("lib.cc", "int main() {}"),
    ])
    .failing("app/main.o", "main");
    assert!(checkout.reason().contains("own framework"));
}

#[test]
fn a_name_that_a_system_library_has_too_may_be_a_seam() {
    let more = "cc_library(name = 'lib', srcs = ['own.c'])\ncc_binary(name = 'other', deps = [':user'], linkopts = ['-lcrypt'])";
    let checkout = with_other_program(more, &[("own.c", "int crypt(void) { return 0; }")])
        .failing("user/user.o", "crypt");
    assert!(
        checkout
            .reason()
            .contains("//:other may get crypt from a system library")
    );
}

#[test]
fn a_provider_that_only_a_flag_keeps_compatible_is_a_choice() {
    let library = "config_setting(name = 'gpu', define_values = {'gpu': '1'})\ncc_library(name = 'a', srcs = ['a.cc'], \
                   target_compatible_with = select({':gpu': [], '//conditions:default': ['@platforms//:incompatible']}))";
    let fix = &with_library(library, "a.cc").fixes("--define=gpu=1")[0];
    assert!(
        fix["reason"].as_str().unwrap().contains("incompatible"),
        "{fix}"
    );
}

#[test]
fn another_program_gains_no_initialiser_from_a_new_source() {
    let other = "cc_binary(name = 'other', deps = [':user'])";
    assert_eq!(
        with_other_program(other, &[]).first_fix(),
        "add-source safe //:user"
    );
    let registers = format!("{LIB}static int is_registered = Lib();");
    assert!(
        with_other_program(other, &[("lib.cc", &registers)])
            .reason()
            .contains("start-up")
    );
}

const OTHER: &str = "cc_binary(name = 'other', srcs = ['b.cc'], deps = [':user'])\n";
const ALWAYS: &str = "cc_library(name = 'lib', srcs = ['lib.cc'], alwayslink = True)\n";

#[test]
fn another_program_gains_no_code_with_a_loose_end() {
    let more = format!("{ALWAYS}{OTHER}");
    let weak = "__attribute__((weak)) int Lib();\nint main() { return Lib ? 1 : 0; }";
    let with_hook = |header, main, code: &str| {
        let source = format!("#include \"hook.h\"\nint Lib() {{ {code} }}");
        vec![
            ("lib.cc", &*source.leak()),
            ("hook.h", header),
            ("main.cc", main),
        ]
    };
    for (files, expected) in [
        (
            vec![("lib.cc", "int Hook();\nint Lib() { return Hook(); }")],
            "needs Hook",
        ),
        (
            vec![
                (
                    "lib.cc",
                    "#include \"hook.h\"\nint Lib() { return Hook(); }",
                ),
                ("hook.h", "int Hook();"),
                ("main.cc", "int Hook() { return 0; }"),
            ],
            "needs Hook",
        ),
        (vec![("b.cc", weak)], "weak reference"),
        (
            with_hook(
                "DECLARE_bool(hook);",
                "DEFINE_bool(hook, false, \"\");",
                "return FLAGS_hook;",
            ),
            "needs FLAGS_hook",
        ),
        (
            with_hook(
                "struct Host { int Hook(); };",
                "int Host::Hook() {}",
                "return own->Hook();",
            ),
            "needs Hook",
        ),
        (
            with_hook(
                "struct Host { virtual int Hook(); };",
                "int Host::Hook() {}",
                "Host own;",
            ),
            "needs Hook",
        ),
        (
            with_hook("extern int Hook;", "int Hook = 1;", "if (Hook & 1) {}"),
            "needs Hook",
        ),
        (
            with_hook("struct Hook { ~Hook(); };", "Hook::~Hook() {}", "Hook own;"),
            "needs Hook",
        ),
        (
            with_hook(
                "struct A { static int Hook; };",
                "int A::Hook;",
                "return A::Hook;",
            ),
            "needs Hook",
        ),
        (
            with_hook(
                "extern int Hook;",
                "int Hook = 1;",
                "return Size() > 1 && Hook;",
            ),
            "needs Hook",
        ),
        (
            with_hook("int Hook();", "int Hook() {}", "Run(&Hook);"),
            "needs Hook",
        ),
        (
            with_hook("struct Hook { Hook(); };", "Hook::Hook() {}", "Hook own;"),
            "needs Hook",
        ),
    ] {
        assert!(
            with_other_program(&more, &files)
                .reason()
                .contains(expected),
            "{files:?}"
        );
    }
    let helper = [
        (
            "lib.cc",
            "extern char** environ;\nint Help();\nint Lib() { return Help(); }\nint Help() { return 0; }\nint Call(Ref<void()> hook) { hook(); }",
        ),
        ("main.cc", "void hook() {}\nint Run(Ref<void()> call) {}"),
    ];
    assert_eq!(
        with_other_program(&more, &helper).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn a_test_that_loads_the_owner_gains_no_source_with_a_loose_end() {
    let hook = [("lib.cc", "int Hook();\nint Lib() { return Hook(); }")];
    let test = "cc_test(name = 'other', deps = [':user'])";
    assert!(
        with_other_program(test, &hook)
            .reason()
            .contains("needs Hook")
    );
    assert_eq!(
        with_other_program(OTHER, &hook).first_fix(),
        "add-source safe //:user"
    );
}

#[test]
fn a_test_loads_no_new_initialiser_for_a_headers_sake() {
    let build = "cc_library(name = 'user', hdrs = ['user.h'])\ncc_library(name = 'lib', srcs = ['lib.cc'])\n\
                 cc_binary(name = 'app', srcs = ['main.cc'], deps = [':user'])\ncc_test(name = 'other', deps = [':user'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("user.h", "int Lib();\ninline int Use() { return Lib(); }"),
        (
            "main.cc",
            "#include \"user.h\"\nint main() { return Use(); }",
        ),
        ("lib.cc", &format!("{LIB}static int is_connected = Lib();")),
    ]);
    let fix = &checkout.fixes("")[0];
    assert_eq!(fix["target"], "//:user");
    assert!(
        fix["reason"].as_str().unwrap().contains("start-up"),
        "{fix}"
    );
}

#[test]
fn two_edges_that_bring_one_symbol_twice_are_choices() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'])\ncc_library(name = 'lib2', srcs = ['lib2.cc'])\n\
                cc_library(name = 'user2', srcs = ['user2.cc'])\ncc_binary(name = 'other', deps = [':user', ':user2'])";
    let checkout = with_other_program(
        more,
        &[
            (
                "lib.cc",
                "int Lib() { return 0; }\nint Help() { return 1; }",
            ),
            (
                "lib2.cc",
                "int Lib2() { return 0; }\nint Help() { return 2; }",
            ),
        ],
    );
    let log = checkout.folder.read("build.log");
    let second = log
        .lines()
        .last()
        .unwrap()
        .replace("user", "user2")
        .replace("Lib()", "Lib2()");
    checkout
        .folder
        .write("build.log", format!("{log}{second}\n"));
    assert!(checkout.reason().contains("another edit brings in"));
}

#[test]
fn no_include_of_another_program_changes_its_meaning() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['a/NAME'], includes = ['a'])\n\
                cc_library(name = 'own', hdrs = ['b/config.h'], strip_include_prefix = 'b')\n\
                cc_binary(name = 'other', deps = [':user', ':own'])";
    for name in ["config.h", "time.h"] {
        assert!(
            with_other_program(&more.replace("NAME", name), &[])
                .reason()
                .contains(name)
        );
    }
    assert_eq!(
        with_other_program(&more.replace("NAME", "lib.h"), &[]).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn a_second_function_that_a_prebuilt_library_or_the_runtime_has_is_a_seam() {
    let more = format!(
        "{LIBRARY}cc_import(name = 'vendor', static_library = 'libvendor.a')\ncc_binary(name = 'other', deps = [':user', ':vendor'])"
    );
    for (second, expected) in [
        (
            "int Backend() { return 1; }",
            "gets Backend() from //:vendor",
        ),
        (
            "int rand() { return 4; }",
            "may get rand from a system library",
        ),
        (
            "void* operator new(unsigned long) { return 0; }",
            "may get operator new",
        ),
    ] {
        let files = [
            ("lib.cc", &*format!("{LIB}{second}")),
            ("v.txt", "int Backend() { return 2; }"),
        ];
        let checkout = with_other_program(&more, &files);
        checkout
            .folder
            .run("c++ -xc++ -c v.txt -o v.obj.tmp")
            .exits(0);
        checkout.folder.run("ar rcs libvendor.a v.obj.tmp").exits(0);
        assert!(checkout.reason().contains(expected), "{second}");
    }
}

#[test]
fn no_shared_library_gains_what_its_program_has() {
    let more = format!(
        "{LIBRARY}cc_shared_library(name = 'so', deps = [':user'])\ncc_binary(name = 'other', deps = [':lib'], dynamic_deps = [':so'])"
    );
    assert!(
        with_other_program(&more, &[])
            .reason()
            .contains("second copy")
    );
}

#[test]
fn what_the_user_has_already_or_only_windows_gets_is_no_new_link_option() {
    let windows = "config_setting(name = 'msvc', flag_values = {'@bazel_tools//tools/cpp:compiler': 'msvc-cl'})\n\
                   cc_library(name = 'lib', srcs = ['lib.cc'], linkopts = select({':msvc': ['-ignore:4221'], '//conditions:default': []}))";
    assert_eq!(
        with_other_program(&format!("{windows}\n{OTHER}"), &[]).first_fix(),
        "add-dep safe //:user //:lib"
    );
    let checkout = with_other_program(&format!("{LIBRARY}{OTHER}"), &[]);
    let build = checkout.folder.read("BUILD");
    checkout.folder.write(
        "BUILD",
        build.replace("srcs =", "linkopts = ['-lz'], srcs ="),
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:user //:lib");
}

#[test]
fn two_files_of_one_target_are_no_rivals() {
    let more = "cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':db'])\n\
                cc_library(name = 'db', srcs = select({'@kit//:on': ['db.cc'], '//conditions:default': ['b.cc']}))\n\
                cc_binary(name = 'other', deps = [':db', ':user'])";
    let files = [
        ("db.cc", "int Query() { return 0; }"),
        ("b.cc", "int Query() { return 1; }"),
    ];
    assert_eq!(
        with_other_program(more, &files).first_fix(),
        "add-dep safe //:user //:lib"
    );
}

#[test]
fn a_new_source_needs_its_headers_and_its_variables() {
    let build = "cc_library(name = 'near', hdrs = ['near.h'])\ncc_library(name = 'far', hdrs = ['far.h'])
cc_library(name = 'own', srcs = ['own.cc', 'own.h'], deps = [':near'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':own'])\ncc_test(name = 'test', deps = [':own'])";
    let starting = |start: &str| {
        Checkout::new(&[
            ("BUILD", build),
            (
                "main.cc",
                "#include \"own.h\"\nint main() { return Lib(); }",
            ),
            ("own.h", "int Lib();"),
            ("own.cc", "#include <mpi.h>\nint size;"),
            ("near.h", ""),
            ("far.h", ""),
            ("lib.cc", &format!("#include \"own.h\"\n{start}\n{LIB}")),
        ])
    };
    for start in [
        "#include \"near.h\"",
        "#include <mpi.h>\n#include <vector>",
        "extern int size;",
    ] {
        assert_eq!(
            starting(start).first_fix(),
            "add-source safe //:own",
            "{start}"
        );
    }
    for (start, reason) in [
        ("#include \"far.h\"", "includes far.h"),
        ("#include <zlib.h>", "includes zlib.h"),
        ("extern int depth;", "needs depth"),
    ] {
        assert!(starting(start).reason().contains(reason), "{start}");
    }
}
