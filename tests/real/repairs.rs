//! `linkdoc fix` with builds: what stays, and what is taken back.

use crate::bazel::{MISSING_EDGE, Workspace, releases};

fn with_targets(release: usize, more: &str) -> Workspace {
    Workspace::new(release)
        .with(&MISSING_EDGE)
        .with(&[("BUILD", format!("{}{more}\n", MISSING_EDGE[0].1))])
}

#[test]
fn a_command_is_taken_as_people_type_it_and_bazel_is_shown_once() {
    let test = r#"config_setting(name = "on", define_values = {"on": "1"})
cc_test(name = "check", srcs = ["main.cc"], deps = select({":on": [":user"]}), linkstatic = True)"#;
    for (release, command) in [
        (6, "test //:check"),
        (7, "bazel run //:app -- --port=1"),
        (8, "bazel --max_idle_secs=300 build //:app"),
    ] {
        let workspace = with_targets(release, test).with(&[(".bazelrc", "test --define=on=1")]);
        let run = workspace
            .run(&format!("linkdoc fix -- {command}"))
            .exits(0)
            .says("Made 1 edit. The build passes.");
        assert_eq!(
            run.stderr.matches("Elapsed time").count(),
            1,
            "{}",
            run.stderr
        );
    }
    let workspace = with_targets(8, test).with(&[("base.cc", "int Base() { return 1; }")]);
    workspace
        .run("linkdoc fix -- test --define=on=1 //:check")
        .exits(1)
        .says("Made 1 edit. The build passes, and a test fails.");
}

#[test]
fn an_edit_whose_link_does_not_run_is_taken_back_beside_an_unrelated_error() {
    for release in releases() {
        let more = "cc_library(name = 'draft', srcs = ['bad.cc'])\ncc_library(name = 'broken', srcs = ['bad.cc'])";
        let workspace = with_targets(release, more).with(&[("bad.cc", "this is not C++")]);
        workspace.replace(
            "BUILD",
            "[\"base.cc\"]",
            "[\"base.cc\"], deps = [\":broken\"]",
        );
        let before = workspace.read("BUILD");
        workspace
            .run("linkdoc fix -- //:app //:draft")
            .exits(1)
            .says("took back");
        assert_eq!(workspace.read("BUILD"), before);

        workspace.replace("BUILD", ", deps = [\":broken\"]", "");
        workspace
            .run("linkdoc fix -- //:app //:draft")
            .exits(1)
            .says("Made 1 edit. The build still fails.");
    }
}

#[test]
fn the_link_of_a_tool_counts_though_it_is_no_target_of_the_command() {
    let workspace = with_targets(
        8,
        "genrule(name = 'run', tools = [':app'], outs = ['out'], cmd = '$(location :app) > $@')",
    );
    workspace
        .run("linkdoc fix -- //:run")
        .exits(0)
        .says("Made 1 edit.");
}

#[test]
fn check_builds_the_programs_that_depend_on_its_edits() {
    // Nothing but a build shows that this address does not fit in a byte.
    let workspace = with_targets(
        8,
        "cc_binary(name = 'other', srcs = ['empty.cc'], deps = [':user'])",
    )
    .with(&[
        ("empty.cc", "int main() {}"),
        (
            "base.cc",
            "int Base() { return 0; }\n[[gnu::retain]] void Table() { asm(\".byte _Z4Basev\"); }",
        ),
    ]);
    workspace.replace("BUILD", "[\"base.cc\"]", "[\"base.cc\"], alwayslink = True");
    let before = workspace.read("BUILD");
    workspace
        .run("linkdoc check --fix //:user //:other")
        .exits(1)
        .says("//:other now fails to build");
    assert_eq!(workspace.read("BUILD"), before);
}

#[test]
fn a_label_is_built_when_its_last_link_is_older_than_its_build_file() {
    let workspace = Workspace::new(7).with(&MISSING_EDGE);
    workspace
        .run("linkdoc fix //:app")
        .exits(0)
        .says("Made 1 edit. The build passes.");
    workspace
        .run("linkdoc fix //:app")
        .exits(0)
        .says("Made 0 edits. The build passes.");
    workspace.write("BUILD", MISSING_EDGE[0].1);
    workspace
        .run("linkdoc fix --no-bazel //:app")
        .exits(2)
        .says("older than its files");
    workspace
        .run("linkdoc fix //:app")
        .exits(0)
        .says("Made 1 edit. The build passes.");
}

#[test]
fn a_generator_is_built_and_a_module_is_fetched_for_a_look() {
    let generator = "genrule(name = 'make', outs = ['made.cc'], cmd = \"echo 'int Base() { return 0; }' > $@\")\n\
                     cc_library(name = 'base', srcs = ['made.cc'])\n";
    let (_, users) = MISSING_EDGE[0].1.split_once("\n\n").unwrap();
    let workspace = Workspace::new(7).with(&MISSING_EDGE[2..]);
    // A repository that an earlier build fetched stays in the output base, and has the function too.
    let stray = "external/_main~_repo_rules~stray";
    let files = [
        ("BUILD", "cc_library(name = 'base', srcs = ['base.cc'])\n"),
        ("base.cc", "int Base() { return 0; }\n"),
    ];
    let base = workspace.run("bazel info output_base").exits(0).stdout;
    let folder = std::path::Path::new(base.trim()).join(stray);
    std::fs::create_dir_all(&folder).unwrap();
    for (name, text) in files {
        std::fs::write(folder.join(name), text).unwrap();
    }
    workspace.write("BUILD", format!("{generator}{users}"));
    workspace
        .run("linkdoc fix -- //:app")
        .exits(0)
        .says("Made 1 edit. The build passes.");
    workspace.run("sh -c 'cd \"$(bazel info output_base)\" && rm -r external/*~stray && rm -rf external/*~kit*'").exits(0);

    // Its folder is made by a rule, so only a fetch shows what it holds.
    let rule = "def _make(ctx):\n\
                \x20   ctx.file('BUILD', 'cc_library(name = \"base\", srcs = [\"base.cc\"], visibility = [\"//visibility:public\"])')\n\
                \x20   ctx.file('base.cc', 'int Base() { return 0; }')\n\
                make = repository_rule(_make)\n";
    let name = format!("kit{}", std::process::id());
    workspace
        .write("BUILD", users)
        .write("make.bzl", rule)
        .write(
            "MODULE.bazel",
            format!("make = use_repo_rule('//:make.bzl', 'make')\nmake(name = '{name}')\n"),
        );
    workspace.run("bazel build //:app").exits(1);
    workspace
        .run("linkdoc explain")
        .exits(1)
        .says(&format!("not fetched: @{name}"));
    let run = workspace
        .run("linkdoc explain --build --format json")
        .exits(1);
    assert_eq!(run.edges(), [format!("//:user -> @{name}//:base")]);
    assert_eq!(run.findings()[0]["certainty"], "proven");
}
