//! Edges to a target that Bazel would refuse, or that would break another program's link.

use crate::checkout::{APP, Checkout, LIB, LIBRARY, PUBLIC_LIBRARY, missing_header};

fn with_library(build: &str, files: &[(&str, &str)]) -> Checkout {
    let own = [
        ("BUILD", APP),
        ("lib.cc", ""),
        ("kit/BUILD", build),
        ("kit/lib.cc", LIB),
    ];
    Checkout::new(&[&own, files].concat())
}

#[test]
fn a_provider_with_a_flaw_of_its_own_is_a_choice() {
    let module = ("MODULE.bazel", "bazel_dep(name = 'fmt', version = '1')");
    let with = |text: &str| PUBLIC_LIBRARY.replace("\"lib.cc\"]", text);
    let beside = |text: &str| format!("{PUBLIC_LIBRARY}{text}");
    for (build, file, flaw) in [
        (beside("fail('no SDK')"), module, "calls fail()"),
        (
            beside("glob(['*.cc', '*.x'])"),
            (".bazelversion", "8.1.0"),
            "matches nothing",
        ),
        (
            with("'lib.cc'], deps = ['//up:all']"),
            (".gitmodules", "path = up"),
            "submodule up",
        ),
        (
            beside("glob(['*.x'])"),
            (".bazelversion", "8.1.0"),
            "matches nothing",
        ),
        (
            beside("glob(['*.x'], allow_empty = False)"),
            module,
            "matches nothing",
        ),
        (
            with("'lib.cc', 'up/a.cc']"),
            (".gitmodules", "path = kit/up"),
            "submodule kit/up",
        ),
        (
            with("'lib.cc'], deps = ['@absl//:all']"),
            module,
            "needs @absl",
        ),
    ] {
        let reason = with_library(&build, &[file]).reason();
        assert!(reason.contains(flaw), "{build}: {reason}");
    }
    for (build, file) in [
        (beside("glob(['*.x'])"), (".bazelversion", "7.4.0")),
        (
            beside("glob(['*.x'], allow_empty = True)"),
            (".bazelversion", "8.1.0"),
        ),
        (with("'lib.cc'], deps = ['@fmt']"), module),
        (
            beside("load('@far//:os.bzl', 'OS')\n0 if OS == 'linux' else fail()"),
            module,
        ),
    ] {
        let fix = with_library(&build, &[file]).first_fix();
        assert_eq!(fix, "add-dep safe //:app //kit:lib", "{build}");
    }
}

#[test]
fn a_cycle_is_seen_through_any_generator() {
    let rule = "own = rule(implementation = len, attrs = {'_tool': attr.label(default = '//:app')}, outputs = {'h': '%{name}.h'})";
    let copy = "load('@bazel_skylib//rules:copy_file.bzl', 'copy_file')
genrule(name = 'make', outs = ['first.h'], tools = ['//:app'])
copy_file(name = 'copy', src = 'first.h', out = 'made.h')";
    for generator in ["load(':defs.bzl', 'own')\nown(name = 'made')", copy] {
        let library = PUBLIC_LIBRARY.replace("\"lib.cc\"", "'lib.cc', 'made.h'");
        let checkout = with_library(
            &format!("{generator}\n{library}"),
            &[("kit/defs.bzl", rule)],
        );
        checkout.explain("").says("cycle");
        assert_eq!(checkout.fixed(1), APP);
    }
}

#[test]
fn a_macro_is_given_no_dep_that_it_or_a_sibling_refuses() {
    let symbolic = "def _make(name, visibility, **rest):\n    native.cc_binary(name = name, **rest)
own = macro(implementation = _make, attrs = {'srcs': attr.label_list()}, inherit_attrs = 'common')";
    let sibling = "info = rule(implementation = len, attrs = {'deps': attr.label_list(providers = [provider()])})
def own(name, srcs, deps = []):
    native.cc_binary(name = name, srcs = srcs, deps = deps)
    info(name = name + '_info', deps = deps)";
    let build = "load(':defs.bzl', 'own')\nown(name = 'app', srcs = ['main.cc'])\n";
    let group = "def own(name, **rest):\n    native.cc_binary(name = name, **rest)\n    native.filegroup(name = name + '_all', **rest)";
    for text in [symbolic, sibling, group] {
        let checkout = with_library(PUBLIC_LIBRARY, &[("BUILD", build), ("defs.bzl", text)]);
        assert_eq!(checkout.fixed(1), build, "{text}");
    }
}

#[test]
fn a_build_file_for_another_repository_offers_no_header_where_it_lies() {
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("main.cc", "#include \"z.h\""),
        ("WORKSPACE", "new_local_repository(name = 'z', path = 'tp/src', build_file = '//tp:BUILD')"),
        ("tp/BUILD", "cc_library(name = 'z', hdrs = ['z.h'], includes = ['.'], visibility = ['//visibility:public'])"),
        ("tp/src/z.h", ""),
    ])
    .with_log(&missing_header("main.cc", 1, "z.h"));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app @z//:z");
}

#[test]
fn the_vendor_folder_holds_repositories_and_no_packages() {
    for sign in [
        (".bazelrc", "common --vendor_dir=vendor"),
        ("vendor/VENDOR.bazel", ""),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", APP),
            ("lib.cc", ""),
            sign,
            ("MODULE.bazel", "bazel_dep(name = 'kit', version = '1')"),
            ("vendor/kit+/BUILD", PUBLIC_LIBRARY),
            ("vendor/kit+/lib.cc", LIB),
        ]);
        assert_eq!(checkout.first_fix(), "add-dep safe //:app @kit//:lib");
        checkout.folder.write_all(&[
            (
                "MODULE.bazel",
                "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'own')",
            ),
            ("own/MODULE.bazel", ""),
            ("own/BUILD", &PUBLIC_LIBRARY.replace("\"lib\"", "'core'")),
            ("own/lib.cc", LIB),
        ]);
        assert_eq!(checkout.first_fix(), "add-dep safe //:app @kit//:core");
    }
}

#[test]
fn an_edge_is_a_choice_if_it_upsets_the_order_that_another_program_relies_on() {
    for (order, safety) in [
        ("':lib', ':base', ':user'", "choice"),
        ("':user', ':lib', ':base'", "safe"),
        ("':lib', ':user', ':base'", "safe"),
    ] {
        let build = format!(
            "cc_library(name = 'base', srcs = ['base.cc'])
cc_library(name = 'lib', srcs = ['lib.cc', 'more.cc'])
cc_library(name = 'user', srcs = ['user.cc'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':user'])
cc_binary(name = 'other', deps = [{order}])"
        );
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("base.cc", "int Base() { return 0; }"),
            ("main.cc", "static int Base() { return 1; }"),
            ("more.cc", "int Base();\nint More() { return Base(); }"),
            ("user.cc", "int Lib();\nint User() { return Lib(); }"),
        ])
        .failing("user/user.o", "Lib()");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:user //:lib"),
            "{order}"
        );
    }
}

#[test]
fn a_second_release_of_a_linked_library_is_a_choice() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_library(name = 'old', srcs = ['old.cc'])\ncc_library(name = 'lib', srcs = ['lib.cc'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':old'])",
        ),
        ("old.cc", "int LibRun() { return 0; }"),
        ("lib.cc", &format!("int LibRun() {{ return 0; }}\n{LIB}")),
    ]);
    assert!(
        checkout
            .reason()
            .starts_with("the link has LibRun() from //:old already")
    );
}

#[test]
fn a_cycle_is_seen_through_a_generated_file_in_any_attribute() {
    let build = format!(
        "load(':own.bzl', 'own')
{APP}genrule(name = 'make', outs = ['table.txt'], tools = [':app'])
own(name = 'packed', table = 'table.txt')
cc_library(name = 'lib', srcs = ['lib.cc'], data = [':packed'])"
    );
    let rule = "own = rule(implementation = len, attrs = {'table': attr.label()})";
    let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", rule)]);
    checkout.explain("").says("cycle");
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn only_the_rule_that_feeds_a_library_counts_as_its_copier() {
    for (command, first) in [("cp $< $@", "safe"), ("sed s/Lib/Other/ $< > $@", "choice")] {
        let build = format!(
            "{APP}genrule(name = 'backup', srcs = ['lib.cc'], outs = ['lib.txt'], cmd = 'cp $< $@')
genrule(name = 'make', srcs = ['lib.cc'], outs = ['made.cc'], cmd = '{command}')
cc_library(name = 'lib', srcs = ['made.cc'])"
        );
        let fix = Checkout::new(&[("BUILD", &build)]).first_fix();
        assert_eq!(fix, format!("add-dep {first} //:app //:lib"));
    }
}

#[test]
fn a_cycle_is_seen_through_any_way_to_name_a_tool() {
    for generator in [
        "genrule(name = 'make', outs = ['made.h'], tools = [':app.stripped'])",
        "genrule(name = 'make', outs = ['made.h'], exec_tools = [':app'])",
        "load('@unread//:defs.bzl', 'table')\ntable(name = 'make', generator = ':app')",
    ] {
        let build = format!(
            "{generator}\n{APP}cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = [':make'])"
        );
        let checkout = Checkout::new(&[("BUILD", &build)]);
        checkout.explain("").says("cycle");
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn a_sibling_that_takes_the_list_in_another_attribute_refuses_nothing() {
    let rule = "def own(name, deps = [], **rest):
    native.cc_binary(name = name, deps = deps, **rest)
    native.filegroup(name = name + '_files', srcs = deps)";
    let build = format!("load(':own.bzl', 'own')\n{LIBRARY}own(name = 'app', srcs = ['main.cc'])");
    let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", rule)]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

/// `//:mid` lacks `Lib()`, and `//:other` links `//:mid` and builds.
pub fn with_other_program(rules: &str, files: &[(&str, &str)]) -> Checkout {
    let build = format!(
        "{rules}
cc_library(name = 'mid', srcs = ['main.cc'], deps = [':base'])
cc_library(name = 'base', srcs = ['base.cc'], hdrs = ['base.h'])
cc_binary(name = 'app', deps = [':mid'])
cc_binary(name = 'other', deps = [':mid'])"
    );
    let files = [
        &[
            ("BUILD", &*build),
            ("base.h", "#ifdef WIDE\n#endif"),
            ("base.cc", "#ifdef INNER\n#endif"),
        ],
        files,
    ]
    .concat();
    Checkout::new(&files).failing("mid/main.o", "Lib()")
}

#[test]
fn a_library_may_be_taken_whole_under_a_condition_or_as_a_shared_import() {
    let source = format!("{LIB}static bool registered = Register();");
    for (rest, safety) in [
        ("", "safe"),
        (
            "alwayslink = select({'@platforms//os:windows': False, '//conditions:default': True})",
            "choice",
        ),
        ("deps = [':vendor']", "choice"),
        ("deps = [':by_system']", "choice"),
        ("deps = [':listed']", "choice"),
        ("deps = [':both']", "safe"),
        ("deps = [':by_rule']", "choice"),
        ("deps = [':by_alias']", "choice"),
        ("deps = [':whole']", "choice"),
        ("deps = [':by_shared']", "choice"),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], {rest})
cc_import(name = 'vendor', shared_library = 'libv.so')
cc_import(name = 'by_system', shared_library = 'libv.so', static_library = select({{'@platforms//os:windows': 'v.lib', '//conditions:default': None}}))
cc_library(name = 'listed', srcs = ['libv.so.1'])
genrule(name = 'make', outs = ['libm.so'])
cc_library(name = 'by_rule', srcs = [':make'])
alias(name = 'made', actual = 'libm.so')
cc_library(name = 'by_alias', srcs = [':made'])
cc_library(name = 'whole', srcs = ['libv.lo'])
cc_library(name = 'inner', srcs = ['start.cc'])
cc_shared_library(name = 'shared', deps = [':inner'])
cc_library(name = 'by_shared', srcs = [':shared'])
cc_library(name = 'both', srcs = ['libv.a', 'libv.so'])"
        );
        let checkout = with_other_program(
            &rules,
            &[("lib.cc", &source), ("start.cc", "bool started = Start();")],
        );
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{rest}"
        );
    }
}

#[test]
fn a_define_may_be_tested_by_the_standard_library_or_a_common_dep() {
    for (name, safety) in [
        ("OWN", "safe"),
        ("WIDE", "choice"),
        ("INNER", "safe"),
        ("_GLIBCXX_USE_CXX11_ABI=0", "choice"),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':base'], defines = ['{name}'])"
        );
        assert_eq!(
            with_other_program(&rules, &[]).first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{name}"
        );
    }
}

#[test]
fn a_cycle_is_seen_through_any_generated_input() {
    for (rule, input) in [
        ("cc_import", "static_library = 'libmade.a'"),
        ("cc_import", "pic_objects = ['made.o']"),
        ("cc_library", "win_def_file = ':make'"),
        ("cc_library", "deps = ['made.lds']"),
    ] {
        let build = format!(
        "{APP}genrule(name = 'make', outs = ['libmade.a', 'made.o', 'made.lds'], tools = [':app'])
{rule}(name = 'made', {input})
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':made'])"
    );
        let checkout = Checkout::new(&[("BUILD", &build)]);
        checkout.explain("").says("cycle");
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn any_header_in_a_new_folder_may_come_before_the_systems() {
    let others = "cc_library(name = 'port', hdrs = ['port/time.h'])\nfilegroup(name = 'files', srcs = ['port/time.h'])";
    for (rest, safety) in [
        ("]", "safe"),
        (", 'port/time.h']", "choice"),
        (", ':files']", "choice"),
        ("], deps = [':port']", "choice"),
    ] {
        let rules = format!(
            "{others}\ncc_library(name = 'lib', includes = ['port'], srcs = ['lib.cc'{rest})"
        );
        let fix = with_other_program(&rules, &[("port/time.h", "")]).first_fix();
        assert_eq!(fix, format!("add-dep {safety} //:mid //:lib"), "{rest}");
    }
}

#[test]
fn a_header_may_come_before_one_that_an_option_finds() {
    let rules = "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['a/config.h'], strip_include_prefix = 'a')
cc_binary(name = 'third', srcs = ['b/config.h'], copts = ['-Ib'], deps = [':mid'])";
    let reason = with_other_program(rules, &[("a/config.h", ""), ("b/config.h", "")]).reason();
    assert!(
        reason.contains("in //:third, an #include of config.h"),
        "{reason}"
    );
}

#[test]
fn a_header_that_is_added_may_come_before_the_systems() {
    let build = "cc_library(name = 'kit', hdrs = ['kit/a.h'], includes = ['kit'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':kit'])
cc_binary(name = 'other', deps = [':kit'])";
    let files = [
        ("BUILD", build),
        ("kit/a.h", "#include \"kit/string.h\""),
        ("kit/string.h", ""),
    ];
    let log = missing_header("main.cc", 1, "kit/string.h").replace(
        "\nmain.cc:1:10",
        "\nIn file included from main.cc:1:\nkit/a.h:1:10",
    );
    let reason = Checkout::new(&files).with_log(&log).reason();
    assert!(
        reason.contains("in //:other, an #include of string.h"),
        "{reason}"
    );
}

#[test]
fn a_provider_that_fails_in_the_log_would_break_a_working_program() {
    let checkout = with_other_program(LIBRARY, &[]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:mid //:lib");
    let log = checkout.folder.read("build.log")
        + "ERROR: /w/BUILD:1:1: Compiling lib.cc failed: (Exit 1): gcc failed (from target //:lib) gcc\n";
    let reason = checkout.with_log(&log).reason();
    assert!(reason.contains("//:lib fails in this build"), "{reason}");
}

#[test]
fn a_define_may_meet_another_value_or_a_header_that_a_program_has_itself() {
    let rules =
        "cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':json'], defines = ['LEVEL=3'])
cc_library(name = 'json', hdrs = ['json.h'])";
    let with = |old: &str, new: &str| {
        let checkout = with_other_program(rules, &[("json.h", "#if LEVEL\n#endif")]);
        checkout.folder.replace("BUILD", old, new);
        checkout.first_fix()
    };
    let [safe, choice] = ["safe", "choice"].map(|safety| format!("add-dep {safety} //:mid //:lib"));
    assert_eq!(with("'mid', ", "'mid', defines = ['LEVEL=3'], "), safe);
    assert_eq!(with("'mid', ", "'mid', defines = ['LEVEL=1'], "), choice);
    assert_eq!(
        with("'other', deps = [", "'other', deps = [':json', "),
        choice
    );
    assert_eq!(with("'app', deps = [", "'app', deps = [':json', "), safe);
}

#[test]
fn only_a_first_arm_of_none_refuses_a_list() {
    let rule = "def own(**rest):\n    native.cc_binary(**rest)";
    for (arms, exit_code) in [
        (
            "'@platforms//os:windows': None, '//conditions:default': []",
            1,
        ),
        (
            "'@platforms//os:linux': [], '//conditions:default': None",
            0,
        ),
    ] {
        let build = format!(
            "load(':own.bzl', 'own')\nDEPS = select({{{arms}}})\n{LIBRARY}own(name = 'app', srcs = ['main.cc'], deps = DEPS)"
        );
        let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", rule)]);
        assert!(!checkout.explain("").stdout.contains("inside the macro"));
        assert_eq!(checkout.fixed(exit_code) == build, exit_code == 1);
    }
}

#[test]
fn no_dep_is_handed_to_a_rule_of_skylibs() {
    for rule in ["run_binary", "diff_test"] {
        let own = format!(
            "load('@bazel_skylib//rules:{rule}.bzl', '{rule}')
def own(name, srcs, **rest):
    native.cc_binary(name = name, srcs = srcs, **rest)
    {rule}(name = name + '_more', **rest)"
        );
        let build =
            format!("load(':own.bzl', 'own')\n{LIBRARY}own(name = 'app', srcs = ['main.cc'])");
        let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", &own)]);
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn no_list_is_added_to_none_or_handed_to_a_test_suite() {
    let rule = "def own(name, srcs, **rest):
    native.cc_binary(name = name, srcs = srcs, **rest)
    native.test_suite(name = name + '_all', **rest)";
    for app in [
        "cc_binary(name = 'app', srcs = ['main.cc'], deps = select({'@platforms//os:linux': None, '//conditions:default': []}))",
        "own(name = 'app', srcs = ['main.cc'])",
    ] {
        let build = format!("load(':own.bzl', 'own')\n{LIBRARY}{app}");
        let checkout = Checkout::new(&[("BUILD", &build), ("own.bzl", rule)]);
        assert_eq!(checkout.causes(), ["missing-dep"]);
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn the_users_own_code_may_change_in_a_program_that_has_the_provider() {
    for (rest, safety) in [
        ("", "safe"),
        ("defines = ['WIDE']", "choice"),
        ("hdrs = ['a/time.h'], strip_include_prefix = 'a'", "choice"),
    ] {
        let rules = format!("cc_library(name = 'lib', srcs = ['lib.cc'], {rest})");
        let checkout = with_other_program(&rules, &[("a/time.h", "")]);
        checkout
            .folder
            .replace("BUILD", "'other', deps = [", "'other', deps = [':lib', ");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{rest}"
        );
    }
}
