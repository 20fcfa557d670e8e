//! Which branch of a `select()` was taken, and which flags would take another.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};

const SETTINGS: &str = r#"
load("@bazel_skylib//lib:selects.bzl", "selects")
load("@bazel_skylib//rules:common_settings.bzl", "bool_flag")
load("@kit//:defs.bzl", "if_unread")
load(":defs.bzl", "if_hot")
bool_flag(name = "fast", build_setting_default = True)
config_setting(name = "hot", define_values = {"hot": "1"})
config_setting(name = "whole", values = {"define": "whole=1"})
config_setting(name = "is_fast", flag_values = {":fast": "true"})
config_setting(name = "opt", values = {"compilation_mode": "opt"})
config_setting(name = "arm", values = {"cpu": "aarch64"})
config_setting(name = "hot_mac", constraint_values = ["@platforms//os:macos"], define_values = {"hot": "1"})
config_setting(name = "hot_linux", constraint_values = ["@platforms//os:linux"], define_values = {"hot": "1"})
selects.config_setting_group(name = "both", match_all = [":hot", ":whole"])
selects.config_setting_group(name = "either", match_any = [":arm", ":whole"])
"#;
const DEFINITIONS: &str = "def if_hot(x, otherwise = []):\n    return select({'//:hot': x, '//conditions:default': otherwise})\n";

fn checkout(targets: &str, rc: &str) -> Checkout {
    Checkout::new(&[
        ("defs.bzl", DEFINITIONS),
        ("BUILD", &format!("{SETTINGS}{LIBRARY}{targets}\n")),
        (".bazelrc", rc),
    ])
}

fn with_deps(deps: &str, rc: &str) -> Checkout {
    checkout(
        &format!("cc_binary(name = 'app', srcs = ['main.cc'], deps = {deps})"),
        rc,
    )
}

fn under(condition: &str) -> String {
    format!("select({{'{condition}': [':lib'], '//conditions:default': []}})")
}

fn unless(condition: &str) -> String {
    format!("select({{'{condition}': [], '//conditions:default': [':lib']}})")
}

#[test]
fn only_a_flag_that_flips_the_branch_is_advised() {
    for (deps, flags) in [
        (under(":hot"), "--define=hot=1"),
        (under(":hot_linux"), "--define=hot=1"),
        (under(":both"), "--define=hot=1 --define=whole=1"),
        (under(":either"), "--define=whole=1"),
        (unless(":is_fast"), "--//:fast=false"),
        (unless(":opt"), "--compilation_mode=fastbuild"),
        (under(":hot_mac"), ""),
        (under(":arm"), ""),
        (under("@kit//:unread"), ""),
        ("if_hot(if_unread([':lib']))".to_owned(), ""),
    ] {
        assert_eq!(
            with_deps(&deps, "").advised_flags("").join(" "),
            flags,
            "{deps}"
        );
    }
}

#[test]
fn a_flag_that_the_build_had_is_not_advised_again() {
    assert_eq!(
        with_deps(&under(":both"), "").advised_flags("--define hot=1"),
        ["--define=whole=1"]
    );
    assert_eq!(
        with_deps(&under(":both"), "build:x --define=whole=1").advised_flags("--config=x"),
        ["--define=hot=1"]
    );
}

#[test]
fn the_smallest_config_for_the_same_platform_is_advised() {
    let rc = "common --enable_platform_specific_config\nbuild:linux --define=hot=1\nbuild:macos --define=hot=0\n\
              build:arm --cpu=aarch64 --define=hot=0\nbuild:big --config=cold --copt=-O3 --copt=-g\nbuild:cold --define=hot=0 --copt=-Os\n";
    assert_eq!(
        with_deps(&unless(":hot"), rc).advised_flags(""),
        ["--config=cold"]
    );
}

#[test]
fn the_home_file_comes_after_the_workspaces() {
    let mut checkout = with_deps(&under(":both"), "build --define=hot=0");
    checkout
        .folder
        .write("home/.bazelrc", "build --define=hot=1");
    checkout.folder.environment = vec![(
        "HOME",
        checkout.folder.root.join("home").display().to_string(),
    )];
    assert_eq!(checkout.advised_flags(""), ["--define=whole=1"]);
}

#[test]
fn a_branch_that_holds_the_users_own_source_was_taken() {
    let targets = format!(
        "cc_library(name = 'parts', deps = {})\ncc_binary(name = 'app', srcs = if_hot(['main.cc']), deps = if_hot([':parts']))",
        under(":whole")
    );
    let checkout = checkout(&targets, "");
    assert_eq!(checkout.advised_flags(""), ["--define=whole=1"]);
    checkout.explain("").says("only when //:whole is on");
}

#[test]
fn a_new_edge_goes_under_the_condition_of_the_code_that_needs_it() {
    for (attributes, deps) in [
        (
            r#"srcs = if_hot(["main.cc"]), deps = [":a"] + if_hot([":b"])"#,
            r#"deps = [":a"] + if_hot([":b", ":lib"])"#,
        ),
        (
            r#"srcs = if_hot(["main.cc"]), deps = [":a"]"#,
            r#"deps = [":a"] + if_hot([":lib"])"#,
        ),
        (
            r#"srcs = if_hot([], otherwise = ["main.cc"])"#,
            r#"deps = if_hot([], otherwise = [":lib"])"#,
        ),
        (
            r#"srcs = if_unread(["main.cc"])"#,
            r#"deps = if_unread([":lib"])"#,
        ),
        (
            r#"srcs = select({":opt": ["main.cc"], ":arm": []})"#,
            r#"deps = select({":opt": [":lib"], "//conditions:default": []})"#,
        ),
        (
            r#"srcs = select({":arm": ["stub.cc"], "//conditions:default": ["main.cc"]})"#,
            r#"deps = select({":arm": [], "//conditions:default": [":lib"]})"#,
        ),
        (
            r#"srcs = if_hot(["main.cc"], ["main.cc"])"#,
            r#"deps = [":lib"]"#,
        ),
    ] {
        let checkout = checkout(&format!("cc_binary(name = \"app\", {attributes})"), "");
        assert_eq!(
            checkout.fixes("")[0]["command"].is_null(),
            deps.contains('('),
            "{attributes}"
        );
        let build = checkout.fixed(0);
        assert!(build.ends_with(&format!("{deps})\n")), "{build}");
    }
}

#[test]
fn a_dep_in_the_branch_that_was_taken_is_not_called_conditional() {
    let checkout = with_deps(&under("@platforms//os:linux"), "");
    let finding = &checkout.explain("").findings()[0];
    assert!(
        !finding["message"].as_str().unwrap().contains("condition"),
        "{finding}"
    );
    assert_eq!(checkout.folder.read("BUILD"), checkout.fixed(1));
}

#[test]
fn a_facade_stands_for_the_twins_that_are_kept_behind_it() {
    let facade = "cc_library(name = 'os', visibility = ['//visibility:public'], deps = \
                  select({'@platforms//os:windows': ['//os/windows:lib'], '//conditions:default': ['//os/posix:lib']}))";
    for (attributes, provider) in [
        ("visibility = ['//os:__pkg__']", "//os:os"),
        (
            "visibility = ['//visibility:public'], tags = ['manual']",
            "//os:os",
        ),
        ("visibility = ['//visibility:public']", "//os/posix:lib"),
    ] {
        let twin = format!("cc_library(name = 'lib', srcs = ['lib.cc'], {attributes})");
        let checkout = Checkout::new(&[
            ("lib.cc", ""),
            ("BUILD", APP),
            ("os/BUILD", facade),
            ("os/posix/BUILD", &twin),
            ("os/posix/lib.cc", LIB),
            ("os/windows/BUILD", &twin),
            ("os/windows/lib.cc", LIB),
        ]);
        assert_eq!(
            checkout.explain("").findings()[0]["providers"][0]["target"],
            provider
        );
        assert_eq!(checkout.first_fix(), "add-dep safe //:app //os:os");
    }
}

#[test]
fn an_advised_flag_leaves_one_arm_that_matches() {
    let deps = "select({':hot': [':lib'], ':whole': []})";
    assert_eq!(
        with_deps(deps, "").advised_flags("--define=whole=1"),
        ["--define=hot=1", "--define=whole=0"]
    );
}

#[test]
fn no_advice_leaves_a_select_with_two_arms_or_none() {
    let deps = "select({':hot': [':lib'], ':whole': [], '//conditions:default': []})";
    let rc = "build:all --define=hot=1 --define=whole=1";
    assert_eq!(with_deps(deps, rc).advised_flags(""), ["--define=hot=1"]);
    for other in [
        "select({':hot': [':x'], ':whole': [':y']})",
        "select({':cold': [':x']})",
    ] {
        let targets = format!(
            "config_setting(name = 'cold', define_values = {{'hot': '0'}})
cc_binary(name = 'app', srcs = ['main.cc'], deps = {}, data = {other})",
            under(":hot")
        );
        let flags = checkout(&targets, "").advised_flags("--define=whole=1 --define=hot=0");
        assert_eq!(flags, [""; 0], "{other}");
    }
}

#[test]
fn no_advice_leaves_the_failed_target_with_two_arms() {
    let targets = format!(
        "cc_library(name = 'parts', deps = {})
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':parts'], copts = select({{':hot': ['-DH'], ':whole': ['-DW']}}))",
        under(":hot")
    );
    assert_eq!(
        checkout(&targets, "").advised_flags("--define=whole=1"),
        [""; 0]
    );
}

#[test]
fn no_advice_leaves_the_provider_with_two_arms() {
    let targets = format!(
        "cc_library(name = 'parts', deps = [':lib'], copts = select({{':hot': ['-DH'], ':whole': ['-DW']}}))
cc_binary(name = 'app', srcs = ['main.cc'], deps = {})",
        under(":hot").replace(":lib", ":parts")
    );
    assert_eq!(
        checkout(&targets, "").advised_flags("--define=whole=1"),
        [""; 0]
    );
}

#[test]
fn a_dep_that_a_macro_adds_is_not_one_that_it_drops() {
    let checkout = checkout(
        "load(':m.bzl', 'program')\nprogram(name = 'app', srcs = ['main.cc'])",
        "",
    );
    let macros = format!(
        "def program(name, deps = [], **rest):\n    native.cc_binary(name = name, deps = deps + {}, **rest)",
        under(":hot_mac")
    );
    checkout.folder.write("m.bzl", macros);
    checkout
        .folder
        .run("linkdoc explain build.log")
        .exits(1)
        .says("inside the macro program, which adds it");
}

#[test]
fn a_config_is_said_to_set_what_it_sets() {
    with_deps(
        &unless(":opt"),
        "build -c opt\nbuild:dbg -c dbg --copt=-g\n",
    )
    .explain("")
    .says("by setting --compilation_mode=dbg");
}

#[test]
fn a_new_edge_stays_out_of_a_select_with_other_arms() {
    let targets = r#"cc_binary(name = "app", srcs = select({":hot": ["main.cc"], ":opt": []}), deps = select({":hot": [], ":both": []}))"#;
    assert!(
        checkout(targets, "")
            .fixed(0)
            .contains(r#"":both": []}) + select({":hot": [":lib"], "#)
    );
}

#[test]
fn a_string_flag_is_text_and_a_label_flag_is_an_edge() {
    let text = format!(
        "load('@bazel_skylib//rules:common_settings.bzl', 'string_flag')\nstring_flag(name = 'gpu', build_setting_default = 'no')\n\
        config_setting(name = 'yes', flag_values = {{':gpu': 'yes'}})\ncc_binary(name = 'app', srcs = ['main.cc'], deps = {})",
        under(":yes")
    );
    assert_eq!(
        checkout(&text, "build:gpu --//:gpu=true").advised_flags(""),
        ["--//:gpu=yes"]
    );
    let label = "label_flag(name = 'impl', build_setting_default = ':lib')\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':impl'])";
    assert_eq!(
        checkout(label, "build --//:impl=//:none").advised_flags(""),
        ["--//:impl=//:lib"]
    );
}

#[test]
fn a_test_is_not_taken_to_have_run_under_bazel_test() {
    let checkout = checkout(
        &format!(
            "cc_test(name = 'app', srcs = ['main.cc'], deps = {})",
            under(":hot")
        ),
        "test --define=hot=1\ntest:x --define=hot=1",
    );
    assert_eq!(checkout.advised_flags("--keep_going"), ["--define=hot=1"]);
}

#[test]
fn a_provider_whose_source_is_off_comes_with_its_flag() {
    let checkout = Checkout::new(&[
        ("defs.bzl", DEFINITIONS),
        (
            "BUILD",
            &format!("{SETTINGS}cc_library(name = 'lib', srcs = if_hot(['lib.cc']))\n{APP}"),
        ),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep choice //:app //:lib");
    assert_eq!(checkout.advised_flags(""), ["--define=hot=1"]);
}

fn app_under(condition: &str) -> String {
    format!(
        "cc_binary(name = 'app', srcs = ['main.cc'], deps = select({{'{condition}': [':lib'], '//conditions:default': []}}))"
    )
}

#[test]
fn a_config_that_takes_its_flag_back_is_not_advised() {
    let rc = "build --define=hot=0\nbuild:oven --define=hot=1 -c opt\nbuild:cold --config=oven --define=hot=0\n";
    assert_eq!(
        checkout(&app_under(":hot"), rc).advised_flags(""),
        ["--config=oven"]
    );
}

#[test]
fn a_tool_is_not_advised_a_mode_that_it_would_not_get() {
    let debug = "config_setting(name = 'dbg', values = {'compilation_mode': 'dbg'})\n";
    let checkout = checkout(&format!("{debug}{}", app_under(":dbg")), "");
    assert_eq!(checkout.advised_flags(""), ["--compilation_mode=dbg"]);
    checkout
        .folder
        .replace("build.log", "/bin/", "-exec-ST-d57f/bin/");
    assert_eq!(checkout.advised_flags(""), [""; 0]);
}

#[test]
fn an_object_of_a_source_that_is_off_gives_no_safe_edge() {
    let library = "cc_library(name = 'kit', srcs = if_hot(['kit.cc']))\n";
    let checkout = checkout(&format!("{library}{APP}"), "");
    checkout.folder.write("lib.cc", "");
    checkout.folder.compile("c++", "kit", "kit.cc", LIB);
    assert_eq!(checkout.fixes("--define=hot=1")[0]["safety"], "safe");
    assert_eq!(checkout.fixes("--define=hot=0")[0]["safety"], "choice");
    let arms = "select({':hot': ['kit.cc'], ':whole': ['kit.cc'], '//conditions:default': []})";
    checkout.folder.replace("BUILD", "if_hot(['kit.cc'])", arms);
    assert_eq!(checkout.fixes("--define=whole=1")[0]["safety"], "safe");
}

#[test]
fn a_condition_that_was_not_read_is_copied_exactly_or_not_at_all() {
    let with_sources = |srcs: &str| {
        let build = format!(
            "load('@far//:defs.bzl', 'LINUX', 'if_cuda', 'key')\n{LIBRARY}cc_binary(name = 'app', srcs = {srcs})\n"
        );
        (Checkout::new(&[("BUILD", &build), ("other.cc", "")]), build)
    };
    for srcs in [
        "select({LINUX: ['main.cc'], '//conditions:default': []})",
        "select({key('//:linux'): ['main.cc'], '//conditions:default': []})",
        "if_cuda('12_0', ['main.cc'])",
    ] {
        let (checkout, build) = with_sources(srcs);
        assert_eq!(checkout.fixed(1), build);
    }
    let (checkout, _) = with_sources("select({'linux': ['main.cc'], '//conditions:default': []})");
    assert!(checkout.fixed(0).contains(r#"select({"linux": [":lib"]"#));
    let (checkout, _) = with_sources("if_cuda(['main.cc'], if_false = ['other.cc'])");
    let fixed = checkout.fixed(0);
    assert!(
        fixed.contains("deps = if_cuda([\":lib\"], if_false = [])"),
        "{fixed}"
    );
}
