//! Which argument of which call an edit goes to, and how it reaches the disk.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use crate::checkout::{APP, Checkout, LIB, LIBRARY, PUBLIC_LIBRARY};

const BINARY: &str = "native.cc_binary(name = 'app', srcs = ['main.cc'], deps = DEPS)";

/// `DEPS` is what the macro gives `//:app`.
fn with_macro(parameters: &str, deps: &str, more: &str, call: &str) -> Checkout {
    let definition = format!(
        "def tool({parameters}):\n    {}\n    {more}\n",
        BINARY.replace("DEPS", deps)
    );
    Checkout::new(&[
        ("defs.bzl", &definition),
        (
            "BUILD",
            &format!("load(':defs.bzl', 'tool')\n{LIBRARY}{call}\n"),
        ),
    ])
}

#[test]
fn the_argument_that_reaches_deps_is_found() {
    let sibling = "native.cc_library(name = 'core', deps = deps)";
    for (parameters, deps, more, call, edited) in [
        (
            "name, tags = [], public_deps = []",
            "public_deps",
            "",
            r#"tool(name = "x", tags = [])"#,
            r#"tool(name = "x", public_deps = [":lib"], tags = [])"#,
        ),
        (
            "size, deps = []",
            "deps",
            "",
            "tool(size = 1, deps = [])",
            r#"tool(size = 1, deps = [":lib"])"#,
        ),
        (
            "name, deps",
            "deps",
            "",
            r#"tool("x", [])"#,
            r#"tool("x", [":lib"])"#,
        ),
        (
            "name, deps = [], own = []",
            "deps + own",
            sibling,
            r#"tool(name = "x", deps = [])"#,
            r#"tool(name = "x", own = [":lib"], deps = [])"#,
        ),
    ] {
        let build = with_macro(parameters, deps, more, call).fixed(0);
        assert!(build.ends_with(&format!("{edited}\n")), "{build}");
    }
}

#[test]
fn the_other_targets_of_a_macro_are_vetted_too() {
    for sibling in [
        "native.cc_library(name = 'core', deps = deps + [':lib'])",
        "native.cc_library(name = 'core', deps = [dep + '_impl' for dep in deps])",
        "native.filegroup(name = 'headers', srcs = [dep + '.absent' for dep in deps])",
    ] {
        let checkout = with_macro("name, deps = []", "deps", sibling, "tool(name = 'x')");
        assert!(
            checkout.fixed(1).ends_with("tool(name = 'x')\n"),
            "{sibling}"
        );
    }
    let checkout = with_macro(
        "name, deps = []",
        "deps",
        "native.cc_library(name = 'core', deps = deps)",
        "tool(name = 'x')",
    );
    checkout.folder.replace(
        "BUILD",
        "srcs = [\"lib.cc\"]",
        "srcs = [\"lib.cc\"], deps = [':core']",
    );
    assert_eq!(checkout.first_fix(), "add-dep choice //:x //:lib");
}

#[test]
fn a_macro_may_derive_a_label_that_exists_for_a_target_that_links_nothing() {
    let sibling = "native.filegroup(name = 'headers', srcs = [dep + '.headers' for dep in deps])";
    let checkout = with_macro(
        "name, deps = []",
        "deps",
        sibling,
        "filegroup(name = 'lib.headers')\ntool(name = 'x')",
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:x //:lib");
}

#[test]
fn an_edit_that_changes_a_later_target_is_refused() {
    let call =
        "SHARED = []\ntool(name = 'x', deps = SHARED)\ncc_library(name = 'later', deps = SHARED)";
    let checkout = with_macro("name, deps", "deps", "deps.append('//base')", call);
    assert!(checkout.fixed(1).contains("deps = SHARED)\ncc_library"));
}

#[test]
fn a_fix_has_a_command_or_else_a_diff() {
    for (deps, has_command) in [
        ("[]", true),
        ("NONE + []", true),
        ("None", false),
        ("(':a',)", false),
        ("[] if NONE else []", false),
    ] {
        let build = format!(
            "NONE = []\n{LIBRARY}cc_binary(name = 'app', srcs = ['main.cc'], deps = {deps})\n"
        );
        let checkout = Checkout::new(&[("BUILD", &build)]);
        let fix = &checkout.fixes("")[0];
        assert_eq!(
            (fix["command"].is_string(), fix["diff"].is_null()),
            (has_command, has_command),
            "{deps}"
        );
        let commands = checkout
            .folder
            .run("linkdoc fix --format buildozer build.log")
            .exits(1);
        assert_eq!(
            (
                commands.stdout.is_empty(),
                commands.stderr.contains("+cc_binary(")
            ),
            (!has_command, !has_command)
        );
        if !has_command {
            checkout
                .folder
                .run("linkdoc explain build.log")
                .says("diff: + cc_binary(");
            assert_eq!(
                fix["diff"],
                checkout.folder.run("linkdoc fix --diff build.log").stdout
            );
        }
    }
}

#[test]
fn wider_visibility_keeps_those_who_had_access() {
    for (visibility, edited) in [
        ("None", Some(r#"["//:__pkg__", "//old:__pkg__"]"#)),
        ("PRIVATE", None),
    ] {
        let build = format!(
            "package(default_visibility = [\"//old:__pkg__\"])\nPRIVATE = [\"//visibility:private\"]\ncc_library(name = \"lib\", srcs = [\"lib.cc\"], visibility = {visibility})\n"
        );
        let folder = Checkout::new(&[
            ("lib.cc", ""),
            ("BUILD", APP),
            ("lib/lib.cc", LIB),
            ("lib/BUILD", &build),
        ])
        .folder;
        folder
            .run("linkdoc fix --unsafe build.log")
            .exits(i32::from(edited.is_none()));
        assert_eq!(
            folder.read("lib/BUILD"),
            build.replace("= None", &format!("= {}", edited.unwrap_or("")))
        );
    }
}

#[test]
fn a_read_only_file_is_refused_by_name() {
    let folder = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}"))]).folder;
    std::fs::set_permissions(folder.root.join("BUILD"), Permissions::from_mode(0o444)).unwrap();
    folder
        .run("linkdoc fix build.log")
        .exits(1)
        .says("BUILD is read-only");
    assert!(!folder.read("BUILD").contains("deps"));
    folder
        .run("linkdoc fix --diff build.log")
        .exits(1)
        .says("+cc_binary(");
}

#[test]
fn of_runs_at_once_each_that_succeeds_has_its_edit_in_the_file() {
    let folder = Checkout::new(&[]).folder;
    for number in 0..6 {
        folder
            .write(format!("lib{number}/BUILD"), PUBLIC_LIBRARY)
            .write(
                format!("lib{number}/lib.cc"),
                format!("int F{number}() {{}}"),
            );
        folder.write(
            format!("{number}.log"),
            folder
                .read("build.log")
                .replace("Lib()", &format!("F{number}()")),
        );
    }
    for _ in 0..5 {
        folder.write("BUILD", APP);
        let runs: Vec<_> = (0..6)
            .map(|number| {
                folder
                    .command(&format!("linkdoc fix {number}.log"))
                    .stdout(std::process::Stdio::null())
                    .stderr(std::process::Stdio::null())
                    .spawn()
                    .unwrap()
            })
            .collect();
        let successes: Vec<_> = runs
            .into_iter()
            .map(|mut run| run.wait().unwrap().success())
            .collect();
        let edits: Vec<_> = (0..6)
            .map(|number| folder.read("BUILD").contains(&format!("//lib{number}")))
            .collect();
        assert_eq!(successes, edits);
        assert!(edits.contains(&true));
    }
}

#[test]
fn a_signal_is_passed_on_to_bazel() {
    let folder = Checkout::new(&[("BUILD", APP), ("bazel.sh", "trap 'echo TERM > caught; exit 8' TERM\nkill -TERM $PPID\nfor i in $(seq 300); do sleep 0.1; done\n")]).folder;
    folder
        .run("linkdoc fix --bazel 'sh bazel.sh' -- //:app")
        .exits(2)
        .says("interrupted");
    assert_eq!(folder.read("caught"), "TERM\n");
}
