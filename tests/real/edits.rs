//! Edits against buildifier and buildozer, and the loop against an interruption.

use crate::bazel::{MISSING_EDGE, Workspace};
use crate::support::{BIN, Folder};

fn broken(call: &str) -> (Folder, String) {
    let folder = Folder::new();
    let text = format!(
        "load(\":defs.bzl\", \"if_x\")\n\nV = [\":v\"]\n\ncc_library(\n    name = \"base\",\n    srcs = [\"base.cc\"],\n)\n\n{call}\n"
    );
    folder
        .write("WORKSPACE", "")
        .write("base.cc", MISSING_EDGE[1].1)
        .write("BUILD.bazel", text)
        .run("buildifier BUILD.bazel")
        .exits(0);
    folder.write(
        "log",
        format!("{BIN}/_objs/user/user.o: error: undefined reference to 'Base()'"),
    );
    let before = folder.read("BUILD.bazel");
    (folder, before)
}

#[test]
fn a_clean_file_stays_clean() {
    for arguments in [
        "",
        "srcs = ['u.cc'], visibility = ['//visibility:public'], alwayslink = True",
        "deps = []",
        "deps = ['//z']",
        "deps = [':a', ':base.x', ':base_x', '//z', '@r']",
        "deps = [\n# why \u{e9}\n':c',  # and\n]",
        "deps = V",
        "deps = V + [':c'] + select({':on': [':x'], '//conditions:default': []})",
        "deps = select({':on': [':x'], '//conditions:default': []})",
        "deps = select({':on': [':x'], '//conditions:default': []}) + [':a']",
        "deps = if_x([':x', ':y'])",
        "deps = V +\n[':a']",
    ] {
        let (folder, before) = broken(&format!("cc_library(name = 'user', {arguments})"));
        folder.run("linkdoc fix log").exits(0).says("Made 1 edit");
        let edited = folder.read("BUILD.bazel");
        assert_ne!(edited, before);
        assert_eq!(
            folder
                .feed("buildifier -type=build", &edited)
                .exits(0)
                .stdout,
            edited
        );
    }
}

#[test]
fn buildozer_makes_the_same_edit() {
    let (folder, before) = broken("cc_library(name = 'user', deps = [':a'])");
    folder
        .feed(
            "buildozer -f -",
            folder
                .run("linkdoc fix --format buildozer log")
                .exits(1)
                .stdout,
        )
        .exits(0);
    let by_buildozer = folder.read("BUILD.bazel");
    folder
        .write("BUILD.bazel", before)
        .run("linkdoc fix log")
        .exits(0);
    assert_eq!(folder.read("BUILD.bazel"), by_buildozer);
}

/// A stand-in for Bazel that runs `action` instead of the build that would prove the edit.
fn with_last_build(action: &str) -> Workspace {
    let script = format!(
        "#!/bin/sh\nif grep -q 'deps = \\[\":base' BUILD; then {action}; fi\nexec bazel \"$@\"\n"
    );
    Workspace::new(7)
        .with(&MISSING_EDGE)
        .with(&[("wrapper", script)])
}

#[test]
fn an_interruption_takes_back_what_is_not_proved() {
    let workspace = with_last_build("kill -INT $PPID; sleep 1; exit 8");
    // A shell's background job ignores the signal, and would pass that on.
    let linkdoc = crate::support::LINKDOC;
    workspace
        .run(&format!(
            "env --default-signal=INT '{linkdoc}' fix --bazel ./wrapper -- //:app"
        ))
        .exits(2)
        .says("interrupted");
    assert_eq!(workspace.read("BUILD"), MISSING_EDGE[0].1);
}

#[test]
fn a_file_that_changed_meanwhile_is_left_alone() {
    let workspace = with_last_build("echo '# mine' >> BUILD; exit 8");
    workspace
        .run("linkdoc fix --bazel ./wrapper -- //:app")
        .exits(2)
        .says("has changed since it was read");
    assert!(workspace.read("BUILD").ends_with("# mine\n"));
}
