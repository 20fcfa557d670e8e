//! The ways to name a failure, and what reading one may not disturb.

use crate::bazel::{EDGE, MISSING_EDGE, Workspace, releases};
use crate::support::{Folder, project};

#[test]
fn every_form_of_input_gives_the_edge() {
    for release in releases() {
        let workspace = Workspace::new(release).with(&MISSING_EDGE);
        workspace
            .run(&format!(
                "sh -c 'bazel build --build_event_json_file=events.json //:app 2>&1 | {} explain -'",
                crate::support::LINKDOC
            ))
            .exits(1)
            .says("add deps //:base");
        let assert_edge = |input: &str, certainty: &str| {
            let run = workspace
                .run(&format!("linkdoc explain --format json {input}"))
                .exits(1);
            assert_eq!(
                (
                    run.edges(),
                    run.undefined(),
                    &run.findings()[0]["certainty"]
                ),
                (
                    vec![EDGE.to_owned()],
                    vec!["_Z4Basev".to_owned()],
                    &certainty.into()
                ),
                "{input} on {release}"
            );
        };
        ["", "//:app", "events.json"]
            .into_iter()
            .for_each(|input| assert_edge(input, "likely"));
        // Any command overwrites command.log.
        workspace.run("bazel info release").exits(0);
        assert_edge("", "likely");
        // As if the toolchain wrote no params file.
        workspace
            .run("sh -c 'mkdir kept && mv bazel-bin/app-*.params kept'")
            .exits(0);
        ["//:app", "events.json"]
            .into_iter()
            .for_each(|input| assert_edge(input, "likely"));
        workspace.run("sh -c 'mv kept/* bazel-bin/'").exits(0);
        assert_edge("--build //:app", "proven");
    }
}

#[test]
fn asking_bazel_leaves_its_server_its_cache_and_the_failure_alone() {
    let other_release = std::env::home_dir()
        .unwrap()
        .join(".cache/bazel-offline/8/bazel");
    let workspace = Workspace::new(7);
    Folder::at(project("fixtures/xla"))
        .run(&format!(
            "cp -R .bazelrc xla '{}'",
            workspace.root.display()
        ))
        .exits(0);
    workspace.write(
        "ci.bazelrc",
        "startup --host_jvm_args=-Xmx900m\nbuild --build_event_json_file=events.json\n",
    );
    let bazel = "bazel --bazelrc=ci.bazelrc";
    let server = workspace
        .run(&format!("{bazel} info server_pid"))
        .exits(0)
        .stdout;
    let build = format!(
        "{bazel} build -c opt --noincompatible_disallow_empty_glob --copt -DX //xla/tools:show_literal"
    );
    workspace.run(&build).exits(1);
    let events = workspace.read("events.json");
    // As if the toolchain wrote no params file.
    workspace
        .run("sh -c 'rm bazel-bin/xla/tools/show_literal-*.params'")
        .exits(0);
    let explain = "linkdoc explain --debug //xla/tools:show_literal";
    let first = workspace
        .run(explain)
        .exits(1)
        .says("asking Bazel")
        .says("error[link-order]")
        .says("--config=monolithic")
        .stdout;
    assert_eq!(workspace.run(explain).stdout, first);
    assert_eq!(workspace.read("events.json"), events);
    let other = format!("--bazel '{}'", other_release.display());
    for (options, reason) in [
        (other.as_str(), "is not the Bazel that runs the server"),
        (
            "--bazel 'bazel --host_jvm_args=-Xmx1g'",
            "was not started with",
        ),
        ("-- --copt=-DY", "had other flags"),
    ] {
        workspace
            .run(&format!("{explain} {options}"))
            .exits(1)
            .says(reason);
    }
    workspace.replace("ci.bazelrc", "build", "\nbuild");
    workspace
        .run(explain)
        .exits(1)
        .says("ci.bazelrc has changed");
    workspace.run(&build).says("0 targets configured)");
    assert_eq!(
        workspace.run(&format!("{bazel} info server_pid")).stdout,
        server
    );
    workspace.run(&format!("{bazel} shutdown")).exits(0);
}

#[test]
fn the_latest_builds_own_flags_are_not_advised_again() {
    let build = r#"
config_setting(name = "both", define_values = {"a": "1", "b": "1"})
cc_library(name = "base", srcs = ["base.cc"])
cc_binary(name = "app", srcs = ["main.cc", "user.cc"], deps = select({":both": [":base"], "//conditions:default": []}))
"#;
    for release in releases() {
        let workspace = Workspace::new(release)
            .with(&MISSING_EDGE)
            .with(&[("BUILD", build)]);
        workspace.run("bazel build --define a=1 //:app").exits(1);
        workspace
            .run("linkdoc explain")
            .exits(1)
            .says("fix: --define=b=1 turns on");
        workspace
            .run("bazel build --define a=1 --define=b=1 //:app")
            .exits(0);
    }
}

#[test]
fn objects_that_a_cache_left_out_come_with_the_flag_that_brings_them_back() {
    let workspace = Workspace::new(8).with(&MISSING_EDGE);
    let build = || {
        workspace
            .run("bazel build --disk_cache=cache //:app")
            .exits(1)
            .stderr
    };
    let log = build();
    workspace.run("rm bazel-bin/_objs/user/user.pic.o").exits(0);
    assert_eq!(
        workspace
            .feed("linkdoc explain --format json -", log)
            .exits(1)
            .says("--remote_download_outputs=all")
            .edges(),
        [EDGE]
    );
}

#[test]
fn build_links_again_when_nothing_else_explains_the_failure() {
    let workspace = Workspace::new(7).with(&[
        (
            "BUILD",
            r#"cc_binary(name = "app", srcs = ["main.cc"], linkopts = ["-Wl,--fold-twice"])"#,
        ),
        ("main.cc", "int main() {}"),
    ]);
    // What a query of linkdoc's saved from an earlier build says nothing of this one.
    let earlier = "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing command\n\
                   ld.lld: error: undefined symbol: Earlier()\n";
    let base = workspace.run("bazel info output_base").exits(0).stdout;
    workspace.write(format!("{}/linkdoc-last-build.log", base.trim()), earlier);
    workspace.run("bazel build //:app").exits(1);
    // A later command overwrites the log, and a later build clears what the actions printed.
    workspace.run("bazel query //:app").exits(0);
    workspace
        .run("find bazel-out/_tmp/actions -type f -delete")
        .exits(0);
    workspace
        .run("linkdoc explain //:app")
        .exits(1)
        .says("error[unknown]");
    workspace
        .run("linkdoc explain --build //:app")
        .exits(1)
        .says("error[bad-linkopt]");
    workspace.run("test -e bazel-bin/app").exits(1);
}
