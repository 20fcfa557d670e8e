//! A compile that stops over a header, from its log and the checkout.

use crate::support::{Folder, Run};

const HEADING: &str = "ERROR: /w/BUILD:1:10: Compiling main.cc failed: (Exit 1): gcc failed: error executing CppCompile command (from target //:app) gcc";
const APP: &str = "cc_binary(name = 'app', srcs = ['main.cc'])\n";
const PUBLIC: &str = "package(default_visibility = ['//visibility:public'])\n";

/// `//:app`, whose source includes `spelling` first. Each of `packages` is a folder and its targets, and `files` are empty.
fn checkout(spelling: &str, packages: &[(&str, &str)], files: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", APP)
        .write("main.cc", format!("#include \"{spelling}\"\n"));
    for (package, targets) in packages {
        folder.write(
            folder.root.join(package).join("BUILD"),
            format!("{PUBLIC}{targets}"),
        );
    }
    for file in files.split_whitespace() {
        folder.write(file, "");
    }
    folder.write(
        "build.log",
        format!("{HEADING}\nmain.cc:1:10: fatal error: {spelling}: No such file or directory\n"),
    );
    folder
}

#[track_caller]
fn explain(folder: &Folder) -> Run {
    let run = folder
        .run("linkdoc explain --format json build.log")
        .exits(1);
    assert!(
        run.findings()
            .iter()
            .all(|finding| finding["cause"] == "missing-header"),
        "{}",
        run.stdout
    );
    run
}

/// Each finding's first fix, as its kind, its safety and any dep.
#[track_caller]
fn fixes(folder: &Folder) -> Vec<String> {
    let describe = |finding: &serde_json::Value| {
        let words = ["kind", "safety", "dep"].map(|key| finding["fixes"][0][key].as_str());
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    explain(folder).findings().iter().map(describe).collect()
}

const ORDER: (&str, &str) = ("order", "cc_library(name = 'order', hdrs = ['order.h'])");

#[test]
fn each_compilers_words_give_the_edge() {
    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    let undeclared = "ERROR: /w/BUILD:1:10: Compiling main.cc failed: undeclared inclusion(s) in rule '//:app':\n\
        this rule is missing dependency declarations for the following files included by 'main.cc':\n  'order/order.h'";
    for log in [
        format!("{HEADING}\n./main.cc:1:10: fatal error: 'order/order.h' file not found"),
        format!(
            "{HEADING}\nmain.cc(1): fatal error C1083: Cannot open include file: 'order/order.h': No such file or directory"
        ),
        format!(
            "{HEADING}\nmain.cc:1:10: error: module //:app does not depend on a module exporting 'order/order.h'"
        ),
        format!(
            "12:00:01 {HEADING}\r\n12:00:01 \x1b[1mmain.cc:1:10: \x1b[31mfatal error: \x1b[0morder/order.h: No such file or directory\r"
        ),
        format!("{HEADING}\nmain.cc:1:10: fatal error: order/order.h: No such fi\nle or directory"),
        "main.cc:1:10: fatal error: order/order.h: No such file or directory".to_owned(),
        format!("{HEADING}\n<command-line>: fatal error: order/order.h: No such file or directory"),
        undeclared.to_owned(),
    ] {
        assert_eq!(
            fixes(folder.write("build.log", &log)),
            ["add-dep safe //order:order"],
            "{log}"
        );
    }
}

#[test]
fn another_error_or_another_actions_compiler_is_no_missing_header() {
    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    for log in [
        format!("{HEADING}\nmain.cc:1:10: error: 'x' was not declared in this scope"),
        format!("{HEADING}\nmain.cc:1:10: error: 'order/order.h' file not found with <angled> include; use \"quotes\" instead"),
        "ERROR: /w/BUILD:2:8: Executing genrule //:made failed: (Exit 1)\nmain.cc:1:10: fatal error: order/order.h: No such file or directory".to_owned(),
    ] {
        let run = folder.feed("linkdoc explain --format json -", &log).exits(1);
        assert_eq!(run.findings()[0]["cause"], "not-a-link-failure", "{log}");
    }
}

#[test]
fn a_header_is_found_under_each_spelling_that_a_target_gives_it() {
    for (spelling, targets, files) in [
        (
            "kit/a.h",
            "cc_library(name = 'it', hdrs = ['inc/kit/a.h'], includes = ['inc'])",
            "lib/inc/kit/a.h",
        ),
        (
            "kit/a.h",
            "cc_library(name = 'it', hdrs = ['src/a.h'], strip_include_prefix = 'src', include_prefix = 'kit')",
            "lib/src/a.h",
        ),
        (
            "lib/a.inc",
            "filegroup(name = 'all', srcs = ['a.inc'])\ncc_library(name = 'it', textual_hdrs = [':all'])",
            "lib/a.inc",
        ),
        (
            "a.h",
            "cc_library(name = 'bare', hdrs = ['a.h'])\ncc_library(name = 'it', deps = [':bare'], includes = ['.'])",
            "lib/a.h",
        ),
        (
            "a.h",
            "genrule(name = 'make', outs = ['%s.h' % 'a'], cmd = '')\ncc_library(name = 'it', hdrs = [':make'], includes = ['.'])",
            "",
        ),
        (
            "lib/a.pb.h",
            "proto_library(name = 'a', srcs = ['a.proto'])\ncc_proto_library(name = 'it', deps = [':a'])",
            "lib/a.proto",
        ),
    ] {
        let folder = checkout(spelling, &[("lib", targets)], files);
        assert_eq!(fixes(&folder), ["add-dep safe //lib:it"], "{targets}");
        let who = folder
            .run(&format!("linkdoc who --format json {spelling}"))
            .exits(0);
        assert_eq!(who.json()["matches"][0]["target"], "//lib:it");
    }
}

#[test]
fn the_twin_with_the_code_comes_first_unless_the_project_takes_the_other() {
    let twins = "cc_library(name = 'a', hdrs = ['a.h'], srcs = ['a.cc'])\ncc_library(name = 'a_hdrs', hdrs = ['a.h'])\n";
    for (users, wanted) in [(1, "//lib:a"), (2, "//lib:a_hdrs")] {
        let others = format!(
            "[cc_binary(name = 'u%d' % n, deps = ['//lib:a_hdrs']) for n in range({users})]"
        );
        let folder = checkout(
            "lib/a.h",
            &[("lib", twins), ("others", &others)],
            "lib/a.h lib/a.cc",
        );
        assert_eq!(fixes(&folder), [format!("add-dep safe {wanted}")]);
    }
    let rivals =
        "[cc_library(name = n, hdrs = [n + '/a.h'], includes = [n]) for n in ['old', 'new']]";
    assert_eq!(
        fixes(&checkout(
            "a.h",
            &[("lib", rivals)],
            "lib/old/a.h lib/new/a.h"
        )),
        ["add-dep choice //lib:new"]
    );
}

#[test]
fn later_lines_are_mended_too_but_for_those_that_may_not_be_compiled() {
    let all = "[cc_library(name = n, hdrs = [n + '.h'], includes = ['.']) for n in ['a', 'b', 'c', 'time']]";
    let folder = checkout("a.h", &[("lib", all)], "lib/a.h lib/b.h lib/c.h lib/time.h");
    folder.write("main.cc", "#include \"a.h\"\n#include <time.h>\n#include \"lib/b.h\"\n#ifdef _WIN32\n#include \"c.h\"\n#endif\n");
    assert_eq!(
        fixes(&folder),
        ["add-dep safe //lib:a", "add-dep safe //lib:b"]
    );
}

#[test]
fn a_header_that_no_edge_would_bring_gets_none() {
    let library = |targets| [("lib", targets)];
    let listed = "cc_library(name = 'lib', hdrs = ['receipt.h'])";
    for (spelling, targets, words) in [
        ("lib/reciept.h", listed, "there is lib/receipt.h"),
        ("receipt.h", listed, "//lib:lib offers lib/receipt.h"),
        (
            "lib/receipt.h",
            "cc_library(name = 'lib', srcs = ['receipt.h'])",
            "is private to //lib:lib",
        ),
        (
            "lib/receipt.h",
            "cc_library(name = 'lib', hdrs = ['receipt.h'], testonly = True)",
            "only for tests",
        ),
        (
            "lib/receipt.h",
            "cc_library(name = 'lib', hdrs = ['receipt.h'], deps = ['//:app'])",
            "would close a cycle",
        ),
        ("windows.h", listed, "is a system header"),
        (
            "absl/strings/str_cat.h",
            listed,
            "the module abseil-cpp, which this workspace does not declare",
        ),
    ] {
        let folder = checkout(spelling, &library(targets), "lib/receipt.h");
        assert_eq!(fixes(&folder), ["advice manual"], "{spelling}");
        explain(&folder).says(words);
    }
    let folder = checkout("absl/strings/str_cat.h", &[], "");
    folder.write(
        "MODULE.bazel",
        "bazel_dep(name = 'abseil-cpp', repo_name = 'com_google_absl')",
    );
    explain(&folder).says("@com_google_absl, which is not fetched");

    let folder = checkout("boost/mysql/row.hpp", &[], "");
    let modules = "bazel_dep(name = 'boost-ut')\nbazel_dep(name = 'boost.asio')\nbazel_dep(name = 'boost.mysql')";
    folder.write("MODULE.bazel", modules);
    explain(&folder).says("from @boost.mysql, which is not fetched");
    folder.write("MODULE.bazel", "bazel_dep(name = 'boost.asio')");
    explain(&folder).says("or another module of that library");

    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    folder.write("main.cc", "#include <order/order.h>\n");
    explain(&folder).says("to an #include with quotes");
}

#[test]
fn a_header_in_no_target_is_listed_beside_its_source() {
    let both = "cc_library(name = 'a', srcs = ['a.cc'])\ncc_library(name = 'b', srcs = ['b.cc'])\n";
    let folder = checkout("lib/b.h", &[("lib", both)], "lib/a.cc lib/b.cc lib/b.h");
    folder.run("linkdoc fix build.log").exits(0);
    assert!(
        folder
            .read("lib/BUILD")
            .contains("['b.cc'], hdrs = [\"b.h\"]")
    );
    assert!(folder.read("BUILD").contains("//lib:b"));
}

#[test]
fn an_include_that_only_some_builds_compile_keeps_its_condition() {
    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    folder.write(
        "main.cc",
        "#ifdef ORDERS\n#include \"order/order.h\"\n#endif\n",
    );
    folder.write(".bazelrc", "build:orders --copt=-DORDERS");
    assert_eq!(fixes(&folder), ["add-dep choice //order:order"]);

    folder.write(".bazelrc", "build --define=orders=1").write(
        "BUILD",
        "config_setting(name = 'on', define_values = {'orders': '1'})\n\
         cc_binary(name = 'app', srcs = ['main.cc'], local_defines = select({':on': ['ORDERS'], '//conditions:default': []}))\n",
    );
    folder.run("linkdoc fix build.log").exits(0);
    assert!(folder.read("BUILD").contains("deps = select("));
}

#[test]
fn a_public_header_needs_a_public_dep() {
    let cart = "cc_library(name = 'cart', hdrs = ['cart.h'], implementation_deps = ['//order'])";
    let folder = checkout("cart/cart.h", &[ORDER, ("cart", cart)], "order/order.h");
    folder.write(
        "BUILD",
        "cc_binary(name = 'app', srcs = ['main.cc'], deps = ['//cart'])",
    );
    folder.write("cart/cart.h", "#include \"order/order.h\"\n").write(
        "build.log",
        format!("{HEADING}\nIn file included from main.cc:1:\n./cart/cart.h:1:10: fatal error: order/order.h: No such file or directory"),
    );
    assert_eq!(fixes(&folder), ["move-dep unsafe //order:order"]);
}

#[test]
fn a_log_that_the_sources_contradict_gives_no_safe_edit() {
    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    assert_eq!(
        fixes(folder.write("main.cc", "int main() {}")),
        ["add-dep choice //order:order"]
    );
}

#[test]
fn a_strangers_header_does_not_replace_a_nearer_file() {
    let vendor = (
        "vendor",
        "cc_library(name = 'vendor', hdrs = ['config.h'], includes = ['.'])",
    );
    let folder = checkout("config.h", &[vendor], "vendor/config.h");
    assert_eq!(fixes(&folder), ["add-dep safe //vendor:vendor"]);
    folder.write("include/config.h", "").write("BUILD", "cc_binary(name = 'app', srcs = ['main.cc'], deps = [':own'])\ncc_library(name = 'own', hdrs = ['include/config.h'])");
    assert_eq!(fixes(&folder), ["add-dep choice //vendor:vendor"]);
    assert_eq!(fixes(folder.write("config.h", "")), ["add-source safe"]);
}

#[test]
fn a_select_among_the_offers_is_not_bypassed() {
    let targets = "config_setting(name = 'opt', values = {'compilation_mode': 'opt'})\n\
        [cc_library(name = n, hdrs = ['x.h'], srcs = [n + '.cc']) for n in ['fast', 'x']]\n\
        alias(name = 'lib', actual = select({':opt': ':fast', '//conditions:default': ':x'}))";
    assert_eq!(
        fixes(&checkout(
            "lib/x.h",
            &[("lib", targets)],
            "lib/x.h lib/x.cc lib/fast.cc"
        )),
        ["add-dep safe //lib:lib"]
    );
}

#[test]
fn an_unlisted_file_goes_where_bazel_takes_it() {
    for (spelling, rule, words) in [
        (
            "own.h",
            "cc_library(name = 'app', srcs = ['main.cc'], strip_include_prefix = 'include')",
            "add own.h to the srcs of",
        ),
        (
            "table.def",
            "cc_library(name = 'app', srcs = ['main.cc'])",
            "add table.def to the textual_hdrs of",
        ),
        ("table.def", APP, "textual_hdrs of a new cc_library"),
        (
            "public.h",
            "cc_library(name = 'app', srcs = ['main.cc'], strip_include_prefix = 'include')",
            "add include/public.h to the hdrs of",
        ),
        (
            "made.h",
            "cc_library(name = 'app', srcs = ['main.cc'])\ngenrule(name = 'it', outs = ['made.h'])",
            "add made.h to the hdrs of",
        ),
        (
            "stamp.h",
            "load(':r.bzl', 'r')\nr(name = 'stamp')\ncc_library(name = 'it', hdrs = [':stamp'])\ncc_library(name = 'app', srcs = ['main.cc'])",
            "depend on //:it",
        ),
    ] {
        let folder = checkout(spelling, &[], "own.h table.def include/public.h");
        explain(
            folder
                .write("BUILD", rule)
                .write("r.bzl", "r = rule(lambda ctx: [])"),
        )
        .says(words);
    }
}

#[test]
fn a_compilers_own_header_is_not_foreseen() {
    let shim = (
        "shim",
        "cc_library(name = 'shim', hdrs = ['unwind.h'], includes = ['.'])",
    );
    let folder = checkout(
        "order/order.h",
        &[ORDER, shim],
        "order/order.h shim/unwind.h",
    );
    folder.write(
        "main.cc",
        "#include \"order/order.h\"\n#include <unwind.h>\n",
    );
    assert_eq!(fixes(&folder), ["add-dep safe //order:order"]);
}

#[test]
fn a_failed_tests_output_is_no_failed_compile() {
    let log = "main.cc:1:10: fatal error: order/order.h: No such file or directory\nINFO: Build completed, 1 test FAILED, 2 total actions\n";
    let run = checkout("order/order.h", &[ORDER], "order/order.h")
        .feed("linkdoc explain --format json -", log)
        .exits(1);
    assert_eq!(run.findings()[0]["cause"], "not-a-link-failure");
}

#[test]
fn a_header_of_the_users_own_makes_a_namesake_a_choice() {
    let library = [(
        "xz",
        "cc_library(name = 'xz', hdrs = ['config.h'], includes = ['.'])",
    )];
    for (own, safety) in [
        ("", "safe"),
        ("include/config.h", "choice"),
        ("config.h.in", "choice"),
    ] {
        let folder = checkout("config.h", &library, &format!("xz/config.h {own}"));
        assert_eq!(
            fixes(&folder),
            [format!("add-dep {safety} //xz:xz")],
            "{own}"
        );
    }
}

fn refused(heading: &str, opening: &str, paths: &[&str]) -> Folder {
    let folder = checkout("order/order.h", &[ORDER], "order/order.h");
    let list: String = paths.iter().map(|path| format!("  '{path}'\n")).collect();
    let log = format!(
        "ERROR: /w/BUILD:1:10: Compiling main.cc failed: {heading} rule '//:app':\n{opening}:\n{list}"
    );
    folder.write("build.log", log);
    folder
}

#[test]
fn a_header_that_was_read_by_an_absolute_path_is_the_toolchains_affair() {
    for (heading, opening) in [
        (
            "undeclared inclusion(s) in",
            "this rule is missing dependency declarations for the following files included by 'main.cc'",
        ),
        (
            "absolute path inclusion(s) found in",
            "the source file 'main.cc' includes the following non-builtin files with absolute paths (if these are builtin files, make sure these paths are in your toolchain)",
        ),
    ] {
        let own = [
            "/usr/lib/gcc/x86_64-linux-gnu/99/include/stddef.h",
            "/opt/llvm/lib/clang/99/include/float.h",
        ];
        for (paths, advice) in [
            (&own[..], "bazel clean --expunge"),
            (&["/opt/sdk/order/order.h"], "new_local_repository"),
        ] {
            let folder = refused(heading, opening, paths);
            assert_eq!(fixes(&folder), ["advice manual"]);
            explain(&folder).says(advice);
        }
    }
}

#[test]
fn a_header_that_the_compiler_read_is_not_said_to_be_misspelled() {
    let opening = "this rule is missing dependency declarations for the following files included by 'main.cc'";
    let folder = refused("undeclared inclusion(s) in", opening, &["order/orders.h"]);
    explain(&folder).says("the compiler read order/orders.h, and no target is seen to declare it");
}

#[test]
fn a_system_headers_namesake_is_no_safe_edge() {
    let geo = [(
        "geo",
        "cc_library(name = 'geo', hdrs = ['math.h'], includes = ['.'])",
    )];
    let folder = checkout("math.h", &geo, "geo/math.h");
    assert_eq!(fixes(&folder), ["add-dep choice //geo:geo"]);
    folder.write("main.cc", "#include <cmath>\n").write(
        "build.log",
        format!("{HEADING}\nIn file included from main.cc:1:\n/usr/include/c++/99/cmath:45:15: fatal error: math.h: No such file or directory\n"),
    );
    assert_eq!(fixes(&folder), ["advice manual"]);
    explain(&folder).says("#include_next");
}

#[test]
fn a_c_source_may_be_compiled_as_cpp() {
    for (copts, is_c) in [("", true), ("'-xc++'", false), ("'-x', 'c++'", false)] {
        let folder = checkout("", &[], "");
        folder
            .write(
                "BUILD",
                format!("cc_binary(name = 'app', srcs = ['main.c'], copts = [{copts}])"),
            )
            .write("main.c", "#include <format>\n")
            .write(
                "build.log",
                format!(
                    "{}\nmain.c:1:10: fatal error: format: No such file or directory\n",
                    HEADING.replace("main.cc", "main.c")
                ),
            );
        assert_eq!(explain(&folder).stdout.contains("is compiled as C"), is_c);
    }
}

#[test]
fn another_package_may_offer_a_header_by_its_group_or_its_rule() {
    for (maker, files) in [
        ("filegroup(name = 'it', srcs = ['g.h'])", "lib/g.h"),
        (
            "filegroup(name = 'in', srcs = ['g.h'])\nalias(name = 'it', actual = ':in')",
            "lib/g.h",
        ),
        ("genrule(name = 'it', outs = ['g.h'], cmd = 'touch $@')", ""),
    ] {
        let packages = [
            ("lib", maker),
            ("mid", "filegroup(name = 'all', srcs = ['//lib:it'])"),
            ("cfg", "cc_library(name = 'cfg', hdrs = ['//mid:all'])"),
        ];
        assert_eq!(
            fixes(&checkout("lib/g.h", &packages, files)),
            ["add-dep safe //cfg:cfg"],
            "{maker}"
        );
    }
}

#[test]
fn a_header_that_only_some_builds_can_make_is_not_listed_for_all() {
    for (arms, safety) in [
        ("", "choice"),
        ("'//conditions:default': 'touch $@'", "safe"),
    ] {
        let folder = checkout("made.h", &[], "");
        let rule = format!(
            "genrule(name = 'it', outs = ['made.h'], cmd = select({{'@platforms//os:linux': 'touch $@', {arms}}}))"
        );
        folder.write("BUILD", format!("{APP}{rule}"));
        assert_eq!(fixes(&folder), [format!("add-source {safety}")]);
    }
}

#[test]
fn a_listed_header_that_is_not_there_is_said_to_be_gone() {
    let foo = [(
        "foo",
        "cc_library(name = 'foo', hdrs = ['src/foo.h'], includes = ['src'])",
    )];
    for deps in ["", "'//foo'"] {
        let folder = checkout("foo.h", &foo, "");
        folder.write(
            "BUILD",
            format!("cc_binary(name = 'app', srcs = ['main.cc'], deps = [{deps}])"),
        );
        explain(&folder).says("restore foo/src/foo.h");
        folder.write(".gitmodules", "[submodule \"foo\"]\npath = foo/src\n");
        explain(&folder).says("`git submodule update --init` brings foo/src");
    }
}

#[test]
fn an_overlaid_folders_header_is_no_rival_of_itself() {
    let overlay = [(
        "third_party",
        "load('@unread//:defs.bzl', 'lint')\nlint(name = 'lint')\ncc_library(name = 'z', hdrs = ['z.h'], includes = ['.'])",
    )];
    let folder = checkout("z.h", &overlay, "ext/z/z.h");
    folder.write(
        "WORKSPACE",
        "new_local_repository(name = 'z', path = 'ext/z', build_file = '//third_party:BUILD')",
    );
    assert_eq!(fixes(&folder), ["add-dep safe @z//:z"]);
}

#[test]
fn a_textual_header_is_vetted_like_any_other() {
    for (rest, safety) in [
        ("", "safe"),
        (
            "cc_library(name = 'old', textual_hdrs = glob(['*.def'], exclude = ['table.def'], allow_empty = True))",
            "choice",
        ),
    ] {
        let folder = checkout("table.def", &[], "table.def");
        folder.write(
            "BUILD",
            format!("cc_library(name = 'app', srcs = ['main.cc'])\n{rest}"),
        );
        assert_eq!(fixes(&folder), [format!("add-source {safety}")], "{rest}");
    }
}

#[test]
fn a_modules_name_may_have_an_underscore_for_a_hyphen() {
    let folder = checkout("yaml-cpp/yaml.h", &[], "");
    folder.write(
        "MODULE.bazel",
        "bazel_dep(name = 'yaml_cpp', version = '1')",
    );
    explain(&folder).says("from @yaml_cpp, which is not fetched");
}

#[test]
fn a_stand_in_for_a_system_header_is_not_given_to_all_platforms() {
    for (spelling, safety) in [
        ("getopt.h", "choice"),
        ("sys/time.h", "choice"),
        ("span", "choice"),
        ("net/client.h", "safe"),
        ("armadillo", "safe"),
    ] {
        let build = format!("cc_library(name = 'tp', hdrs = ['{spelling}'], includes = ['.'])");
        let folder = checkout(spelling, &[("tp", &build)], &format!("tp/{spelling}"));
        folder.write("main.cc", format!("#include <{spelling}>\n"));
        assert_eq!(
            fixes(&folder),
            [format!("add-dep {safety} //tp:tp")],
            "{spelling}"
        );
    }
}

#[test]
fn an_installed_library_is_not_the_toolchain() {
    let python = [(
        "py",
        "cc_library(name = 'py', hdrs = ['Python.h'], includes = ['.'])",
    )];
    let folder = checkout("", &python, "py/Python.h");
    folder.write("main.cc", "#include <bind/bind.h>\n").write(
        "build.log",
        format!("{HEADING}\nIn file included from main.cc:1:\n/usr/include/bind/bind.h:4:10: fatal error: Python.h: No such file or directory\n"),
    );
    assert_eq!(fixes(&folder), ["add-dep safe //py:py"]);
}

#[test]
fn a_header_in_a_folder_that_is_not_searched_is_found() {
    for (srcs, line) in [
        (", 'include/kit/a.h'", "\"kit/a.h\""),
        (", 'include/kit/a.h'", "<kit/a.h>"),
        ("", "\"kit/a.h\""),
    ] {
        let folder = checkout("kit/a.h", &[], "include/kit/a.h");
        folder
            .write(
                "BUILD",
                APP.replace("'main.cc'", &format!("'main.cc'{srcs}")),
            )
            .write("main.cc", format!("#include {line}\n"));
        let run =
            explain(&folder).says("there is include/kit/a.h, but the compile does not search");
        assert_eq!(run.stdout.contains("or a dep lists it"), srcs.is_empty());
    }
}

#[test]
fn a_generator_is_not_run_for_builds_that_do_not_include_its_header() {
    let rules = "config_setting(name = 'on', define_values = {'a': '1'})\ngenrule(name = 'it', outs = ['made.h'], cmd = 'scan')";
    let under_if = checkout("made.h", &[], "");
    under_if
        .write("BUILD", format!("{APP}{rules}"))
        .write("main.cc", "#ifdef WITH_IT\n#include \"made.h\"\n#endif\n");
    let in_select = checkout("made.h", &[], "");
    let srcs = "select({':on': ['main.cc'], '//conditions:default': []})";
    in_select.write("BUILD", APP.replace("['main.cc']", srcs) + rules);
    let by_fetched_tool = checkout("made.h", &[], "");
    by_fetched_tool.write(
        "BUILD",
        APP.to_owned() + &rules.replace("cmd", "tools = ['@flex'], cmd"),
    );
    for folder in [under_if, in_select, by_fetched_tool] {
        assert_eq!(
            fixes(&folder),
            ["add-source choice"],
            "{}",
            folder.read("BUILD")
        );
    }
}

#[test]
fn a_call_that_packs_a_tree_of_groups_owns_no_header() {
    let packages = [
        ("all", "filegroup(name = 'srcs', srcs = ['//:srcs'])"),
        (
            "dist",
            "load('@unread//:defs.bzl', 'pack')\npack(name = 'tar', srcs = ['//all:srcs'])",
        ),
    ];
    let folder = checkout("own.h", &packages, "own.h");
    folder.write(
        "BUILD",
        format!("{APP}filegroup(name = 'srcs', srcs = glob(['*.h']))"),
    );
    assert_eq!(fixes(&folder), ["add-source safe"]);
}

#[test]
fn a_fetched_overlays_header_is_not_its_build_files_own() {
    let build = "cc_library(name = 'z', hdrs = ['z.h'], includes = ['.'])";
    let folder = checkout(
        "z.h",
        &[("third_party", build)],
        "vendor/VENDOR.bazel vendor/z+/z.h vendor/z+/REPO.bazel",
    );
    folder
        .write("MODULE.bazel", "bazel_dep(name = 'z', version = '1')")
        .write("vendor/z+/BUILD", format!("{PUBLIC}{build}"));
    assert_eq!(fixes(&folder), ["add-dep safe @z//:z"]);
}

#[test]
fn a_generated_header_is_not_beside_its_includer() {
    let rule = "genrule(name = 'it', outs = ['made.h'], cmd = 'touch $@')";
    for (rest, first) in [
        ("]", "advice manual"),
        (", 'made.h']", "advice manual"),
        (", 'made.h'], copts = ['-Iapp']", "advice manual"),
        ("], includes = ['.']", "add-source safe"),
        ("], copts = ['-I$(GENDIR)/app']", "add-source safe"),
    ] {
        let build = format!("{rule}\ncc_binary(name = 'app', srcs = ['main.cc'{rest})");
        let folder = checkout("made.h", &[("app", &build)], "");
        let log = folder
            .read("build.log")
            .replace("main.cc", "app/main.cc")
            .replace("//:app", "//app:app");
        folder
            .write("app/main.cc", "#include \"made.h\"\n")
            .write("build.log", log);
        assert_eq!(fixes(&folder), [first], "{rest}");
        assert_eq!(
            explain(&folder).stdout.contains("lies in bazel-out"),
            first == "advice manual"
        );
    }
}

#[test]
fn the_header_off_the_path_is_this_builds_own_and_no_wrapper() {
    let by_mode = checkout("cfg.h", &[], "a/cfg.h b/cfg.h");
    by_mode.write(
        "BUILD",
        "config_setting(name = 'on', define_values = {'a': '1'})
cc_binary(name = 'app', srcs = ['main.cc'] + select({':on': ['a/cfg.h'], '//conditions:default': ['b/cfg.h']}))",
    );
    explain(&by_mode).says("there is b/cfg.h");
    let in_net = checkout("net/conn.h", &[], "src/net/conn.h");
    explain(&in_net).says("there is src/net/conn.h");
    let wrapper = checkout("", &[], "");
    wrapper
        .write("MODULE.bazel", "bazel_dep(name = 'lz5', version = '1')")
        .write("BUILD", APP.replace("'main.cc'", "'main.cc', 'codec/lz5.h'"))
        .write("main.cc", "#include \"codec/lz5.h\"\n")
        .write("codec/lz5.h", "#include <lz5.h>\n")
        .write("build.log", format!("{HEADING}\nIn file included from main.cc:1:\ncodec/lz5.h:1:10: fatal error: lz5.h: No such file or directory\n"));
    explain(&wrapper).says("@lz5, which is not fetched");
}

#[test]
fn another_repositorys_group_does_not_bring_its_root() {
    let packages = [
        ("dep", "filegroup(name = 'all', srcs = ['l.h'])"),
        ("wrap", "cc_library(name = 'wrap', hdrs = ['@dep//:all'])"),
    ];
    let folder = checkout("l.h", &packages, "dep/l.h dep/WORKSPACE");
    folder.write("WORKSPACE", "local_repository(name = 'dep', path = 'dep')");
    assert_eq!(fixes(&folder), ["advice manual"]);
}

#[test]
fn a_header_is_not_private_to_its_own_includer() {
    for (files, words) in [
        ("own.h", "it is not clear why"),
        ("", "lists own.h, which is not there"),
    ] {
        let folder = checkout("own.h", &[], files);
        folder.write("BUILD", APP.replace("'main.cc'", "'main.cc', 'own.h'"));
        explain(folder.write("build.log", folder.read("build.log"))).says(words);
    }
}

#[test]
fn the_likeliest_unfetched_repository_is_named() {
    for (spelling, right) in [
        ("absl/base/a.h", "com_google_absl"),
        ("google/protobuf/a.h", "com_google_protobuf"),
        ("prometheus/a.h", "com_github_j_prometheus_cpp"),
    ] {
        let folder = checkout(spelling, &[], "");
        let names = [
            "absl_py",
            "com_github_j_prometheus_cpp",
            "com_github_prometheus_prometheus",
            "com_github_google_benchmark",
            "com_google_absl",
            "com_google_protobuf",
        ];
        folder.write(
            "WORKSPACE",
            names
                .map(|name| format!("http_archive(name = '{name}')\n"))
                .concat(),
        );
        explain(&folder).says(&format!("seems to be from @{right},"));
    }
}

#[test]
fn an_installed_librarys_header_is_no_slip_of_a_projects() {
    let folder = checkout("zpiqx.h", &[], "kit/apiqx.h");
    explain(&folder).says("but there is apiqx.h");
    explain(folder.write("main.cc", "#include <zpiqx.h>\n")).says("not installed");
}

#[test]
fn a_header_under_a_prefix_has_generated_ones_beside_it() {
    let build = "genrule(name = 'it', outs = ['inc/made.h'], cmd = 'touch $@')
cc_library(name = 'kit', hdrs = ['inc/kit.h'], include_prefix = 'k', strip_include_prefix = 'inc')";
    let folder = checkout("k/kit.h", &[("kit", build)], "");
    let includer = "bazel-out/k8-fastbuild/bin/kit/_virtual_includes/kit/k/kit.h";
    folder
        .write("BUILD", APP.replace("])", "], deps = ['//kit'])"))
        .write("kit/inc/kit.h", "#include \"made.h\"\n")
        .write("build.log", format!("{HEADING}\nIn file included from main.cc:1:\n{includer}:1:10: fatal error: made.h: No such file or directory\n"));
    assert_eq!(fixes(&folder), ["add-source safe"]);
}

#[test]
fn a_deps_header_in_angle_brackets_may_be_misspelled() {
    let kit = "cc_library(name = 'kit', hdrs = ['widget.h'], includes = ['.'])";
    let folder = checkout("Widget.h", &[("kit", kit)], "kit/widget.h");
    folder
        .write("BUILD", APP.replace("])", "], deps = ['//kit'])"))
        .write("main.cc", "#include <Widget.h>\n");
    explain(&folder).says("but there is widget.h");
    folder
        .write("kit/api.h", "")
        .replace("kit/BUILD", "widget.h", "api.h");
    folder.replace("main.cc", "Widget.h", "qpi.h");
    folder.replace("build.log", "Widget.h", "qpi.h");
    explain(&folder).says("not installed");
}

#[test]
fn a_wrapper_that_has_a_line_of_its_own_is_not_the_library() {
    let folder = checkout("zpiqx.h", &[], "glue/zpiqx.h");
    folder.write("main.cc", "#include <zpiqx.h>\n#include \"glue/zpiqx.h\"\n");
    explain(&folder).says("not installed");
}

#[test]
fn a_stand_in_for_any_standard_header_is_a_choice() {
    let own = "cc_library(name = 'kit', hdrs = ['error.h'], includes = ['.'])";
    let quoted = checkout("error.h", &[("kit", own)], "kit/error.h");
    assert_eq!(fixes(&quoted), ["add-dep safe //kit:kit"]);
    let by_path = "cc_library(name = 'kit', hdrs = ['process.h'])";
    explain(&checkout("process.h", &[("kit", by_path)], "kit/process.h"))
        .says("offers kit/process.h");
    for name in ["libintl.h", "charconv"] {
        let compat = format!("cc_library(name = 'compat', hdrs = ['{name}'], includes = ['.'])");
        let folder = checkout(name, &[("compat", &compat)], &format!("compat/{name}"));
        folder.write("main.cc", format!("#include <{name}>\n"));
        assert_eq!(fixes(&folder), ["add-dep choice //compat:compat"]);
    }
}

#[test]
fn a_toolchains_header_includes_the_systems_and_no_projects() {
    let folder = checkout("features.h", &[], "");
    folder.replace(
        "build.log",
        "main.cc:1:10",
        "/usr/include/x/c++/12/os.h:1:10",
    );
    explain(&folder).says("features.h is a system header");
}
