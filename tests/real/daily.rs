//! Missing headers under real compilers, and `linkdoc bazel` around real Bazel.

use crate::bazel::{MISSING_EDGE, Workspace, releases};
use crate::support::{LINKDOC, project};

const HEADERS: [(&str, &str); 3] = [
    (
        "BUILD",
        "cc_library(name = \"base\", srcs = [\"base.cc\"])\n\n\
               cc_library(name = \"user\", srcs = [\"user.cc\"], hdrs = [\"user.h\"])\n\n\
               cc_binary(name = \"app\", srcs = [\"main.cc\"])\n",
    ),
    ("user.h", "int User();\n"),
    (
        "main.cc",
        "#include \"user.h\"\nint main() { return User(); }\n",
    ),
];

#[test]
fn the_wrapper_names_the_command_that_goes_from_a_header_to_a_binary() {
    for release in releases() {
        let workspace = Workspace::new(release).with(&MISSING_EDGE).with(&HEADERS);
        for flags in ["--spawn_strategy=local", "--keep_going"] {
            let run = workspace
                .run(&format!("linkdoc bazel build {flags} //:app"))
                .exits(1);
            assert_eq!(
                (&*run.stdout, run.stderr.matches("error[").count()),
                ("", 1),
                "{}",
                run.stderr
            );
            run.says("add deps //:user").says(&format!(
                "`linkdoc fix -- build {flags} //:app` makes 1 edit"
            ));
            // As on Bazel 9, which keeps no log.
            workspace.run("bazel info release").exits(0);
            assert_eq!(
                workspace
                    .run("linkdoc explain --format json //:app")
                    .exits(1)
                    .edges(),
                ["//:app -> //:user"]
            );
        }
        workspace
            .run("linkdoc fix -- build //:app")
            .exits(0)
            .says("Made 2 edits");
        let run = workspace
            .run("linkdoc bazel run //:app")
            .exits(0)
            .says("0 targets configured");
        assert!(!run.stderr.contains("linkdoc:"));
    }
}

#[test]
fn a_symbol_that_a_test_lacks_at_run_time_counts_and_a_terminal_stays_one() {
    let test = "cc_test(name = \"app\", linkopts = [\"-Wl,--allow-shlib-undefined\"]";
    let workspace = Workspace::new(8).with(&MISSING_EDGE);
    workspace.replace("BUILD", "cc_binary(name = \"app\"", test);
    let folder = std::path::Path::new(LINKDOC).parent().unwrap().display();
    let line = format!(
        "PATH={folder}:$PATH TERM=xterm BAZEL_REAL=bazel {} test --build_event_json_file=own.json //:app",
        project("tools/bazel").display()
    );
    // `script` gives it a terminal, in which Bazel redraws its progress and linkdoc uses colour.
    let shown = workspace
        .run(&format!(
            "script --quiet --return --command '{line}' /dev/null"
        ))
        .exits(3)
        .stdout;
    for text in ["\x1b[1A\x1b[K", "add deps //:base", "\x1b[1mlinkdoc:"] {
        assert!(shown.contains(text), "no {text:?} in {shown}");
    }
    assert!(workspace.read("own.json").contains("testResult"));
    workspace
        .run("linkdoc bazel run //:app")
        .exits(127)
        .says("add deps //:base");
    workspace
        .run("linkdoc fix -- test //:app")
        .exits(0)
        .says("Made 1 edit");
}
