//! Every fixture, built by real Bazel: the proof that it and its recording are true.

#[allow(dead_code, reason = "shared with the `real` tests")]
mod bazel;
#[allow(unused, reason = "shared with the `real` tests")]
mod linkers;
mod record;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::Arguments;
use similar::TextDiff;

use bazel::Workspace;
use support::fixture::{self, Fixture};
use support::judge::{Evidence, judge, judge_sound};
use support::sections::Sections;

const EXPLAIN: &str = "linkdoc explain --format json";

fn main() -> ExitCode {
    let test = if std::env::var_os("LINKDOC_RECORD").is_some() {
        rewrite_recording
    } else {
        prove
    };
    libtest_mimic::run(&Arguments::from_args(), fixture::trials(test)).exit_code()
}

fn rewrite_recording(fixture: &Fixture) {
    let workspace = Workspace::new(fixture.release()).with(&fixture.sources());
    let recording = record::build(fixture, &workspace).recording;
    std::fs::write(fixture.recording_path(), recording.to_string()).unwrap();
}

fn prove(fixture: &Fixture) {
    let workspace = Workspace::new(fixture.release()).with(&fixture.sources());
    let record::Build { log, recording } = record::build(fixture, &workspace);
    // Another release writes other commands.
    if bazel::given_bazel().is_none() {
        compare_recording(fixture, &recording);
    }

    let run = workspace.feed(&format!("{EXPLAIN} -"), &log);
    judge(fixture, run, Evidence::Outputs);
    if let Some(params) = recording.one("params") {
        let run = workspace.run(&format!("{EXPLAIN} {params}"));
        assert_eq!(run.undefined(), recording.all("undefined"));
        judge(fixture, run, Evidence::Outputs);
    }
    if let Some(autofix) = fixture.one("autofix") {
        try_fix(fixture, &workspace, autofix);
    }
    if fixture.one("log-only").is_some() {
        workspace.run("bazel clean").exits(0);
        let run = workspace.feed(&format!("{EXPLAIN} --no-bazel -"), &log);
        judge(fixture, run, Evidence::LogOnly);
    }
    if !fixture.is_sound() {
        repair(fixture, &workspace);
    }
    judge_sound(workspace.run(&format!("{EXPLAIN} {}", fixture.target())));
}

fn compare_recording(fixture: &Fixture, recording: &Sections) {
    let hint = "LINKDOC_RECORD=1 rewrites it";
    let kept = std::fs::read_to_string(fixture.recording_path())
        .unwrap_or_else(|error| panic!("cannot read the recording ({hint}): {error}"));
    let now = recording.to_string();
    assert!(
        kept == now,
        "the recording is not what Bazel does now ({hint}):\n{}",
        TextDiff::from_lines(&kept, &now).unified_diff()
    );
}

/// The fixture's files as they are now, without those that it deletes.
fn read_sources(fixture: &Fixture, workspace: &Workspace) -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for (name, _) in &fixture.files {
        if workspace.root.join(name).exists() {
            sources.push((name.clone(), workspace.read(name)));
        }
    }
    sources
}

/// Lets `linkdoc fix` try, then puts the broken files back.
fn try_fix(fixture: &Fixture, workspace: &Workspace, autofix: &str) {
    let arguments = fixture.one("build").unwrap();
    let before = read_sources(fixture, workspace);
    workspace
        .run(&format!("linkdoc fix -- {arguments}"))
        .exits(i32::from(autofix != "yes"));
    let is_edited = read_sources(fixture, workspace) != before;
    assert_eq!(is_edited, autofix == "yes");
    if autofix == "unsafe" {
        workspace
            .run(&format!("linkdoc fix --unsafe -- {arguments}"))
            .exits(0);
    }
    let builds = workspace.run(&fixture.command()).code == 0;
    assert_eq!(builds, autofix != "no");
    workspace.write_all(&before);
}

fn repair(fixture: &Fixture, workspace: &Workspace) {
    for repair in fixture.all("repair") {
        let (file, change) = repair.split_once(": ").unwrap();
        let (old, new) = change.split_once(" =>").unwrap();
        workspace.replace(file, old, new.strip_prefix(' ').unwrap_or(new));
    }
    let flags = fixture.all("repair-flag").join(" ");
    workspace
        .run(&format!("{} {flags}", fixture.command()))
        .exits(0);
}
