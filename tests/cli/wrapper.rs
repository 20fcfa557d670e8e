//! `linkdoc bazel` and `tools/bazel`, around a stand-in for Bazel.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use crate::support::{Folder, LINKDOC, project};

fn around(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write_all(&[
        ("MODULE.bazel", ""),
        ("real", &format!("#!/bin/sh\n{script}\n")),
    ]);
    folder
}

#[test]
fn every_word_and_stream_and_the_exit_code_are_bazels() {
    let folder = around("printf '[%s]' \"$@\"; cat; echo own >&2; exit 1");
    for first in ["build", "query", "--help", "--color"] {
        let run = folder.feed(
            &format!("linkdoc --bazel ./real bazel {first} --debug '' -- --workspace"),
            "typed",
        );
        assert_eq!((run.code, &*run.stderr), (1, "own\n"));
        assert_eq!(
            run.stdout,
            format!("[{first}][--debug][][--][--workspace]typed")
        );
    }
}

#[test]
fn a_signal_reaches_bazel_and_one_that_ends_it_ends_the_wrapper() {
    for name in ["TERM", "USR1"] {
        let folder = around(&format!(
            "trap 'exit 8' {name}\nkill -{name} $PPID\nfor i in $(seq 300); do sleep 0.1; done"
        ));
        folder
            .run("linkdoc --bazel ./real bazel run //:app")
            .exits(8);
    }
    let status = around("kill -KILL $$")
        .command("linkdoc --bazel ./real bazel build")
        .status();
    assert_eq!(status.unwrap().signal(), Some(9));
}

#[test]
fn the_teams_script_wraps_once_and_does_without_linkdoc() {
    let mut folder = around("echo \"$* ${LINKDOC_RUNS_BAZEL:-plain}\"; exit 3");
    let script = project("tools/bazel");
    let with_linkdoc = format!(
        "{}:/usr/bin:/bin",
        Path::new(LINKDOC).parent().unwrap().display()
    );
    for (path, line, printed) in [
        (
            &*with_linkdoc,
            format!("'{}' test //x", script.display()),
            "test //x 1\n",
        ),
        (
            &with_linkdoc,
            format!("linkdoc --bazel '{}' bazel test //x", script.display()),
            "test //x 1\n",
        ),
        (
            "/nowhere",
            format!("'{}' test //x", script.display()),
            "test //x plain\n",
        ),
    ] {
        folder.environment = vec![
            ("PATH", path.to_owned()),
            ("BAZEL_REAL", folder.root.join("real").display().to_string()),
        ];
        assert_eq!(folder.run(&line).exits(3).stdout, printed);
    }
}
