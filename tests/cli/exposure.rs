//! What an edit gives to the compiles of other targets, and to a macro's other targets.

use crate::checkout::{APP, Checkout, LIB, missing_header};
use crate::refusals::with_other_program;
use crate::support::Folder;

/// `//:third` links `//:top`, which depends on `//:mid`, tests `TOP`, and has a `config.h`.
fn below_top(lib: &str, top: &str, third: &str) -> String {
    let rules = format!(
        "cc_library(name = 'lib', srcs = ['lib.cc'], {lib})
cc_library(name = 'own', hdrs = ['b/config.h'], includes = ['b'])
cc_library(name = 'hiding', implementation_deps = [':lib'])
cc_library(name = 'top', srcs = ['top.cc'], {top})
cc_binary(name = 'third', deps = [':top', {third}])"
    );
    let files = [
        ("top.cc", "#ifdef TOP\n#endif"),
        ("a/config.h", ""),
        ("b/config.h", ""),
    ];
    with_other_program(&rules, &files).first_fix()
}

#[test]
fn macros_and_headers_reach_a_compile_by_its_own_deps() {
    for lib in [
        "defines = ['TOP']",
        "hdrs = ['a/config.h'], includes = ['a']",
    ] {
        for (top, third, safety) in [
            ("deps = [':mid', ':own']", "", "choice"),
            ("deps = [':mid', ':own']", "':lib'", "choice"),
            ("deps = [':mid', ':own', ':hiding']", "", "choice"),
            ("implementation_deps = [':mid', ':own']", "", "choice"),
            ("deps = [':mid', ':own', ':lib']", "", "safe"),
            ("implementation_deps = [':own']", "':mid'", "safe"),
        ] {
            assert_eq!(
                below_top(lib, top, third),
                format!("add-dep {safety} //:mid //:lib"),
                "{lib} {top} {third}"
            );
        }
    }
}

#[test]
fn a_library_that_is_linked_already_may_be_new_to_the_compile() {
    for (attribute, safety) in [("implementation_deps", "choice"), ("deps", "safe")] {
        let rules = "cc_library(name = 'wide', defines = ['WIDE'])
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':wide'])";
        let checkout = with_other_program(rules, &[]);
        let base = format!("['base.h'], {attribute} = [':wide']");
        checkout.folder.replace("BUILD", "['base.h']", &base);
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}

#[test]
fn a_file_may_be_listed_by_its_rule_or_renamed_under_a_condition() {
    let others = "genrule(name = 'header', outs = ['made/time.h'])
filegroup(name = 'group', srcs = ['a/time.h'])
genrule(name = 'source', outs = ['made.cc'])
load(':make.bzl', 'make')
make(name = 'unnamed')
cc_library(name = 'named', srcs = [':source'], alwayslink = True)
cc_library(name = 'custom', srcs = [':unnamed'], alwayslink = True)
make(name = 'start.cc')
make(name = 'time.h')
cc_library(name = 'like_file', srcs = [':start.cc'], alwayslink = True)";
    for (rest, safety) in [
        ("hdrs = [':header', ':group']", "safe"),
        ("hdrs = [':header'], includes = ['made']", "choice"),
        ("hdrs = [':group'], strip_include_prefix = 'a'", "choice"),
        (
            "hdrs = ['a/time.h'], strip_include_prefix = select({'@platforms//os:linux': 'a', '//conditions:default': None})",
            "choice",
        ),
        ("deps = [':named']", "choice"),
        ("deps = [':custom']", "choice"),
        ("deps = [':like_file']", "choice"),
        ("hdrs = [':time.h']", "safe"),
        ("hdrs = [':time.h'], includes = ['.']", "choice"),
    ] {
        let rules = format!("{others}\ncc_library(name = 'lib', srcs = ['lib.cc'], {rest})");
        let files = [
            ("a/time.h", ""),
            ("make.bzl", "make = rule(implementation = len)"),
        ];
        assert_eq!(
            with_other_program(&rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{rest}"
        );
    }
}

#[test]
fn any_failed_action_of_a_provider_keeps_it_from_a_working_program() {
    let rules = "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = [':made'])
filegroup(name = 'made')";
    let checkout = with_other_program(rules, &[]);
    let failure = "ERROR: /w/BUILD:2:5: Making made.h failed: (Exit 1): tool failed: error executing Make command (from target //:made) tool\n";
    let log = checkout.folder.read("build.log");
    assert_eq!(checkout.first_fix(), "add-dep safe //:mid //:lib");
    let reason = checkout.with_log(&format!("{failure}{log}")).reason();
    assert!(reason.contains("//:made"), "{reason}");
}

#[test]
fn no_source_goes_to_a_rule_that_cannot_compile_it() {
    for rules in [
        "load('@rules_rust//rust:defs.bzl', 'rust_binary')\nrust_binary(name = 'app', srcs = ['main.rs'])",
        "load('@rules_foreign_cc//foreign_cc:defs.bzl', 'cmake')\ncmake(name = 'made')\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':made'])\ncc_library(name = 'x')",
    ] {
        let checkout = Checkout::new(&[("BUILD", rules), ("lib.cc", LIB)]);
        for fix in checkout.fixes("") {
            let is_cpp = fix["target"] == "//:app" && rules.contains("cc_binary");
            assert!(fix["kind"] != "add-source" || is_cpp, "{fix:#}");
        }
    }
}

/// `//:app` depends on `//:kit`, which `rules` declare, and lacks a header that no target lists.
fn lacking(rules: &str, header: &str, spelling: &str, files: &[(&str, &str)]) -> Checkout {
    let build = format!("{rules}\n{}", APP.replace("])", "], deps = [':kit'])"));
    let source = format!("#include \"{spelling}\"");
    let own = [("BUILD", &*build), ("main.cc", &source), (header, "")];
    Checkout::new(&[&own, files].concat()).with_log(&missing_header("main.cc", 1, spelling))
}

#[test]
fn a_cuda_library_has_no_textual_hdrs() {
    let rules = "load('@rules_cuda//cuda:defs.bzl', 'cuda_library')
cuda_library(name = 'kit', srcs = ['kit.cu'])";
    lacking(rules, "kit.cuh", "kit.cuh", &[])
        .explain("")
        .says("add kit.cuh to the hdrs");
    lacking(rules, "kit.def", "kit.def", &[])
        .explain("")
        .says("textual_hdrs of a new cc_library");
}

#[test]
fn a_macros_other_target_may_refuse_a_header() {
    for (header, second, is_safe) in [
        ("kit.h", "cc_test(name = 'two', srcs = hdrs)", true),
        ("kit.tpp", "cc_test(name = 'two', srcs = hdrs)", false),
        (
            "kit.h",
            "cc_library(name = 'two', hdrs = hdrs, strip_include_prefix = 'inc')",
            false,
        ),
    ] {
        let macros = format!(
            "def both(name, hdrs):
    native.cc_library(name = name, srcs = ['kit.cc'], hdrs = hdrs, include_prefix = 'k')
    native.{second}"
        );
        let rules = "load(':m.bzl', 'both')\nboth(name = 'kit', hdrs = ['inc/a.h'])";
        let checkout = lacking(rules, header, &format!("k/{header}"), &[("m.bzl", &macros)]);
        let fix = checkout.first_fix();
        assert_eq!(fix.contains("safe"), is_safe, "{header} {second}: {fix}");
    }
}

#[test]
fn an_edge_passes_on_what_its_user_kept_to_itself() {
    let rules = "cc_library(name = 'top', defines = ['TOP'])
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':top'])
cc_binary(name = 'third', srcs = ['top.cc'], deps = [':mid'])";
    let checkout = with_other_program(rules, &[("top.cc", "#ifdef TOP\n#endif")]);
    let own = "[':base'], implementation_deps = [':top']";
    checkout.folder.replace("BUILD", "[':base']", own);
    assert!(checkout.reason().contains("TOP"));
}

#[test]
fn a_macro_may_be_tested_in_any_file_that_a_compile_reads() {
    let test = "#ifdef TOP\n#endif";
    for (dep, safety) in [
        (":plain", "safe"),
        (":core", "choice"),
        (":made", "choice"),
        (":parser", "choice"),
        (":grouped", "choice"),
        (":aliased", "choice"),
        (":twice", "choice"),
        ("@far", "choice"),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], defines = ['TOP'])
cc_library(name = 'plain', hdrs = ['base.h'])
cc_library(name = 'core', hdrs = ['Core'])
genrule(name = 'make', srcs = ['made.h.in'], outs = ['made.h'])
cc_library(name = 'made', hdrs = ['made.h'])
genrule(name = 'again', srcs = ['made.h'], outs = ['twice.h'])
cc_library(name = 'twice', hdrs = ['twice.h'])
alias(name = 'other_name', actual = 'made.h')
cc_library(name = 'aliased', hdrs = [':other_name'])
filegroup(name = 'group', srcs = [':make'])
cc_library(name = 'grouped', hdrs = [':group'])
genrule(name = 'parse', srcs = ['made.h.in'], outs = ['parse.cc'])
cc_library(name = 'parser', hdrs = [':parse'])
cc_binary(name = 'third', deps = [':mid', '{dep}'])"
        );
        let far = Folder::new();
        far.write("MODULE.bazel", "module(name = 'far')")
            .write("BUILD", "cc_library(name = 'far', hdrs = ['far.h'])")
            .write("far.h", test);
        let module = format!(
            "bazel_dep(name = 'far')\nlocal_path_override(module_name = 'far', path = '{}')",
            far.root.display()
        );
        let files = [
            ("Core", test),
            ("made.h.in", test),
            ("MODULE.bazel", &module),
        ];
        assert_eq!(
            with_other_program(&rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{dep}"
        );
    }
}

#[test]
fn a_header_may_come_first_by_its_own_path_and_before_any_folder() {
    for (third, rc, safety) in [
        ("deps = [':mid', ':own']", "", "safe"),
        ("deps = [':mid', ':wrapper']", "", "choice"),
        ("deps = [':mid', ':own']", "build --copt=-Iown", "choice"),
        ("deps = [':mid']", "build --copt=-Iown", "safe"),
        (
            "srcs = [':make'], copts = ['-I$(GENDIR)/made'], deps = [':mid']",
            "",
            "choice",
        ),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc', 'a/config.h'])
cc_library(name = 'own', hdrs = ['own/a/config.h'])
cc_library(name = 'wrapper', includes = ['own'], deps = [':own'])
genrule(name = 'make', outs = ['made/a/config.h'])
cc_binary(name = 'third', {third})"
        );
        let files = [("a/config.h", ""), ("own/a/config.h", ""), (".bazelrc", rc)];
        assert_eq!(
            with_other_program(&rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{third} {rc}"
        );
    }
}

#[test]
fn a_header_that_is_parsed_alone_is_not_listed_unasked() {
    let on = "package(features = ['parse_headers'])";
    for (package, features, rc, safety) in [
        ("", "", "", "safe"),
        (on, "", "", "choice"),
        (on, "'-parse_headers'", "", "safe"),
        ("", "", "build --features=parse_headers", "choice"),
    ] {
        let rules = format!(
            "{package}\ncc_library(name = 'kit', srcs = ['kit.cc'], features = [{features}])"
        );
        let checkout = lacking(&rules, "kit.h", "kit.h", &[(".bazelrc", rc)]);
        assert_eq!(checkout.first_fix(), format!("add-source {safety} //:kit"));
    }
}

/// `//:app` has these `copts`, and lacks a header. Its `main.cc` has this `#include`.
fn searching(copts: &str, include: &str, rules: &str) -> Checkout {
    let app = format!("cc_binary(name = 'app', srcs = ['main.cc'], copts = {copts})");
    let setting = "config_setting(name = 'hot', define_values = {'hot': '1'})";
    Checkout::new(&[
        ("BUILD", &format!("{setting}\n{app}\n{rules}")),
        ("main.cc", &format!("#include {include}")),
        ("kit/a.h", ""),
    ])
    .with_log(&missing_header("main.cc", 1, "a.h"))
}

#[test]
fn a_folder_counts_only_where_the_compiler_searches_it() {
    for (copts, include, is_found) in [
        ("['-iquote', 'kit']", "\"a.h\"", true),
        ("['-iquote', 'kit']", "<a.h>", false),
        (
            "select({':hot': [], '//conditions:default': ['-Ikit']})",
            "<a.h>",
            true,
        ),
        (
            "select({':hot': ['-Ikit'], '//conditions:default': []})",
            "<a.h>",
            false,
        ),
    ] {
        let fix = searching(
            copts,
            include,
            "cc_library(name = 'kit', hdrs = ['kit/a.h'])",
        )
        .first_fix();
        assert_eq!(
            fix.starts_with("add-dep"),
            is_found,
            "{copts} {include}: {fix}"
        );
    }
}

#[test]
fn a_rule_may_be_named_like_a_header() {
    for rule in [
        "filegroup(name = 'all.h', srcs = ['kit/a.h'])",
        "genrule(name = 'all.h', outs = ['made/a.h'])",
    ] {
        let rules = format!(
            "{rule}\ncc_library(name = 'kit', hdrs = [':all.h'], includes = ['kit', 'made'])"
        );
        assert_eq!(
            searching("[]", "<a.h>", &rules).explain("").edges(),
            ["//:app -> //:kit"]
        );
    }
}

#[test]
fn a_folder_that_is_searched_already_finds_a_new_header() {
    for (copts, safety) in [("", "safe"), ("'-Ia'", "choice")] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['a/time.h'])
cc_binary(name = 'third', copts = [{copts}], deps = [':mid'])"
        );
        assert_eq!(
            with_other_program(&rules, &[("a/time.h", "")]).first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}

#[test]
fn a_new_header_may_capture_its_neighbours_include() {
    for (source, safety) in [("", "safe"), ("#include \"config.h\"", "choice")] {
        let rules = "cc_library(name = 'kit', srcs = ['kit/config.cc'], deps = [':far'])
cc_library(name = 'far', hdrs = ['far/config.h'], includes = ['far'])
cc_binary(name = 'other', deps = [':kit'])";
        let files = [("kit/config.cc", source), ("far/config.h", "")];
        let fix = lacking(rules, "kit/config.h", "kit/config.h", &files).first_fix();
        assert!(fix.starts_with(&format!("add-source {safety}")), "{fix}");
    }
}

#[test]
fn a_header_may_hold_a_whole_librarys_initialiser() {
    for (header, safety) in [
        ("const int kSize = 1;", "safe"),
        ("static Entry entry;", "choice"),
    ] {
        let rules = "cc_library(name = 'lib', srcs = ['lib.cc', 'own.h'], alwayslink = True)";
        let source = format!("#include \"own.h\"\n{LIB}");
        assert_eq!(
            with_other_program(rules, &[("lib.cc", &source), ("own.h", header)]).first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}

#[test]
fn an_arm_with_no_prefix_strips_all_the_same() {
    for arm in ["''", "None"] {
        let rules = format!(
            "cc_library(name = 'kit', hdrs = ['kit/a.h'], strip_include_prefix = 'kit', include_prefix = select({{':hot': 'k', '//conditions:default': {arm}}}))"
        );
        assert_eq!(
            searching("[]", "<a.h>", &rules).explain("").edges(),
            ["//:app -> //:kit"]
        );
    }
}

#[test]
fn an_option_for_c_finds_nothing_for_cpp() {
    let rules = "cc_library(name = 'kit', hdrs = ['kit/a.h'])";
    for (list, edge) in [("cxxopts", "//:app -> //:kit"), ("conlyopts", "none")] {
        let checkout = searching(&format!("[], {list} = ['-Ikit']"), "<a.h>", rules);
        assert_eq!(checkout.explain("").edges(), [edge]);
    }
}

#[test]
fn a_rule_without_linkopts_gets_none() {
    let rules = "load('@rules_go//go:def.bzl', 'go_binary')\ngo_binary(name = 'app', cgo = True)";
    let checkout = Checkout::new(&[("BUILD", rules)]).failing("app/main.o", "cos");
    assert_eq!(checkout.first_fix(), "advice manual");
    checkout.explain("").says("takes no linkopts");
}

#[test]
fn an_option_counts_for_its_own_target_and_a_neighbour_for_its_readers() {
    for (side, safety) in [
        ("srcs = ['a/side.cc'], copts = ['-Ia']", "safe"),
        ("hdrs = ['a/side.h']", "choice"),
        ("hdrs = ['a/dotted.h']", "choice"),
        ("textual_hdrs = ['a/side.cc']", "choice"),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], hdrs = ['a/sub/config.h'])
cc_library(name = 'own', hdrs = ['b/sub/config.h'], includes = ['b'])
cc_library(name = 'side', {side}, deps = [':own'])
cc_binary(name = 'third', deps = [':mid', ':side'])"
        );
        let include = "#include \"sub/config.h\"";
        let files = [
            ("a/sub/config.h", ""),
            ("b/sub/config.h", ""),
            ("a/side.h", include),
            ("a/side.cc", include),
            ("a/dotted.h", "#include \"./sub/config.h\""),
        ];
        assert_eq!(
            with_other_program(&rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}

#[test]
fn an_arm_of_none_is_under_its_own_condition() {
    let rules = "cc_library(name = 'kit', hdrs = ['kit/a.h'], strip_include_prefix = 'kit', include_prefix = select({':hot': None, '//conditions:default': 'k'}))";
    assert!(!searching("[]", "<a.h>", rules).first_fix().contains("safe"));
}

#[test]
fn a_spelling_needs_every_condition_of_one_way_to_it() {
    let choose = |hot, cold, other| {
        format!("select({{':hot': {hot}, ':cold': {cold}, '//conditions:default': {other}}})")
    };
    for (stripped, added, is_found) in [
        (choose("'kit'", "'kit'", "None"), "None".to_owned(), false),
        (choose("'kit'", "None", "'kit'"), "None".to_owned(), true),
        (
            choose("None", "None", "'kit'"),
            choose("None", "None", "'k'"),
            false,
        ),
        (
            choose("None", "None", "'kit'"),
            choose("'k'", "'k'", "None"),
            true,
        ),
    ] {
        let rules = format!(
            "config_setting(name = 'cold', define_values = {{'cold': '1'}})
cc_library(name = 'kit', hdrs = ['kit/a.h'], strip_include_prefix = {stripped}, include_prefix = {added})"
        );
        let fix = searching("[]", "<a.h>", &rules).first_fix();
        assert_eq!(fix.contains("safe"), is_found, "{rules}");
    }
}

#[test]
fn a_header_may_give_whole_code_an_initialiser() {
    for (dep, header, safety) in [
        (
            ":near",
            "struct Plain { int size = 0; static int count; };",
            "safe",
        ),
        (
            ":near",
            "struct Holder { static inline Entry entry; };",
            "choice",
        ),
        (
            ":near",
            "__attribute__((constructor)) static void Start() {}",
            "choice",
        ),
        (
            ":near",
            "[[gnu::__constructor__]] static void Start() {}",
            "choice",
        ),
        (
            ":near",
            "__attribute__((used, destructor)) static void Stop() {}",
            "choice",
        ),
        (
            ":near",
            "struct Plain {}; // (constructor is private)",
            "safe",
        ),
        (
            ":near",
            "static void KIT_ATTR((constructor)) Start() {}",
            "choice",
        ),
        (
            ":near",
            "__attribute__((constructor PRIORITY)) static void Start() {}",
            "choice",
        ),
        (
            ":near",
            "__attribute__((used, // early\n constructor)) static void Start() {}",
            "choice",
        ),
        (
            ":near",
            "__attribute__((constructor\n#if EARLY\n(101)\n#endif\n)) static void Start() {}",
            "choice",
        ),
        (":other_name", "static Entry entry;", "choice"),
        ("@far", "static Entry entry;", "choice"),
        ("@far", "struct Entry {};", "safe"),
    ] {
        let rules = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], alwayslink = True, deps = ['{dep}'])
cc_library(name = 'near', hdrs = ['entry.h'])
alias(name = 'other_name', actual = ':near')"
        );
        let module =
            "bazel_dep(name = 'far')\nlocal_path_override(module_name = 'far', path = 'far')";
        let far =
            "cc_library(name = 'far', hdrs = ['entry.h'], visibility = ['//visibility:public'])";
        let files = [
            ("lib.cc", &*format!("#include \"entry.h\"\n{LIB}")),
            ("entry.h", header),
            ("MODULE.bazel", module),
            ("far/MODULE.bazel", "module(name = 'far')"),
            ("far/BUILD", far),
            ("far/entry.h", header),
        ];
        assert_eq!(
            with_other_program(&rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib"),
            "{dep} {header}"
        );
    }
}

#[test]
fn a_macro_from_any_header_may_mark_a_constructor() {
    let rules = "cc_library(name = 'lib', srcs = ['lib.cc'], alwayslink = True, deps = [':near'])
cc_library(name = 'near', hdrs = ['near.h'], deps = [':far'])
cc_library(name = 'far', hdrs = ['far.h'])";
    for (mark, safety) in [("EARLY", "choice"), ("", "safe")] {
        let source = format!("#include \"near.h\"\nstatic void {mark} Start() {{}}\n{LIB}");
        let files = [
            ("lib.cc", &*source),
            ("near.h", "#include \"far.h\""),
            ("far.h", "#define EARLY __attribute__((constructor))"),
        ];
        assert_eq!(
            with_other_program(rules, &files).first_fix(),
            format!("add-dep {safety} //:mid //:lib")
        );
    }
}

#[test]
fn a_folder_and_a_listing_each_have_their_own_condition() {
    let by_system = "select({'@platforms//os:macos': ['kit'], '@platforms//os:linux': ['kit']})";
    let unless_hot = "select({':hot': [], '//conditions:default': ['kit']})";
    let if_hot = "select({':hot': ['kit/a.h'], '//conditions:default': []})";
    for (includes, hdrs, is_found) in [
        (by_system, "['kit/a.h']", true),
        (by_system, if_hot, false),
        (unless_hot, if_hot, false),
    ] {
        let rules = format!("cc_library(name = 'kit', hdrs = {hdrs}, includes = {includes})");
        let fix = searching("[]", "<a.h>", &rules).first_fix();
        assert_eq!(fix.contains("safe"), is_found, "{rules}");
    }
}

#[test]
fn a_target_is_judged_by_its_best_file_of_a_name() {
    for (first, second) in [
        (":hot", "//conditions:default"),
        ("@platforms//os:macos", "@platforms//os:linux"),
    ] {
        let rules = format!(
            "cc_library(name = 'kit', hdrs = ['darwin/a.h', 'kit/a.h'], includes = select({{'{first}': ['darwin'], '{second}': ['kit']}}))"
        );
        let checkout = searching("[]", "<a.h>", &rules);
        checkout.folder.write("darwin/a.h", "");
        checkout.explain("").says("kit/a.h");
        let fixes = format!("{:?}", checkout.fixes(""));
        assert!(!fixes.contains("another platform"), "{fixes}");
    }
}
