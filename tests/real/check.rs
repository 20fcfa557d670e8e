//! The gate, and the aspect as a module.

use crate::bazel::{EDGE, MISSING_EDGE, Workspace, releases};
use crate::support::{Folder, project};

const SOUND: [(&str, &str); 8] = [
    (
        "ok/BUILD",
        r#"
genrule(name = "archive", srcs = ["old.c"], outs = ["libold.a"], cmd = "cc -fPIC -c $< -o $@.o && ar rcs $@ $@.o")
cc_import(name = "old", static_library = "libold.a")
cc_library(name = "shape", srcs = ["shape.cc"], hdrs = ["shape.h"], linkopts = ["-lz"])
alias(name = "any_shape", actual = ":shape")
cc_library(name = "draw", srcs = ["draw.cc"], implementation_deps = [":any_shape", ":old"])
cc_library(name = "plugin", srcs = ["plugin.c"], tags = ["linkdoc-allow-undefined"])
cc_library(name = "module", srcs = ["module.c"])
cc_library(name = "elsewhere", srcs = ["plugin.c"], target_compatible_with = [":never"])
constraint_setting(name = "when")
constraint_value(name = "never", constraint_setting = ":when")
"#,
    ),
    ("ok/old.c", "int old(void) { return 0; }"),
    ("ok/shape.h", "struct Shape { virtual ~Shape(); };"),
    ("ok/shape.cc", "#include \"ok/shape.h\"\nShape::~Shape() {}"),
    (
        "ok/draw.cc",
        "#include <cmath>\n#include <string>\n#include <zlib.h>\n#include \"ok/shape.h\"\nextern \"C\" int old();\nstruct Dot : Shape {};\nint Draw(double x) { static Dot dot; return std::to_string(sin(x)).size() + old() + compressBound(1); }",
    ),
    (
        "ok/plugin.c",
        "int host(void);\nint plugin(void) { return host(); }",
    ),
    (
        "ok/module.c",
        "int PyInit(void);\nint module(void) { return PyInit(); }",
    ),
    (
        "linkdoc.toml",
        include_str!("../../fixtures/settings-v1.toml"),
    ),
];

#[test]
fn finds_the_library_at_fault_and_nothing_else() {
    for release in releases() {
        let workspace = Workspace::new(release)
            .with(&MISSING_EDGE)
            .with(&SOUND)
            .with(&[(".bazelrc", "build --experimental_cc_implementation_deps\n")]);
        // A sibling rescues it in the only binary.
        workspace.replace("BUILD", "[\":user\"]", "[\":user\", \":base\"]");
        for flags in ["", "--copt=-fsanitize=address,undefined --copt=--coverage"] {
            assert_eq!(
                workspace
                    .run(&format!("linkdoc check --format json //... -- {flags}"))
                    .exits(1)
                    .edges(),
                [EDGE],
                "{release}: {flags}"
            );
        }
    }
}

#[test]
fn a_wrapper_is_left_to_the_program_only_under_wrap() {
    let build = r#"
cc_library(name = "wraps", srcs = ["wraps.c"], linkopts = ["-Wl,--wrap=probe"])
cc_library(name = "calls", srcs = ["calls.c"])
"#;
    let workspace = Workspace::new(7).with(&[
        ("BUILD", build),
        (
            "wraps.c",
            "int probe(void);\nint f(void) { return probe(); }",
        ),
        (
            "calls.c",
            "int __wrap_other(void);\nint g(void) { return __wrap_other(); }",
        ),
    ]);
    let findings = workspace
        .run("linkdoc check --format json")
        .exits(1)
        .findings();
    let users: Vec<_> = findings.iter().map(|finding| &finding["user"]).collect();
    assert_eq!(users, ["//:calls"]);
}

#[test]
fn a_baseline_hides_old_findings_only() {
    let old = "namespace sha1 { int Digest(); }\nint Base();\nint User() { return Base() + sha1::Digest(); }\n";
    let workspace = Workspace::new(7)
        .with(&MISSING_EDGE)
        .with(&[("user.cc", old)]);
    let samples = Folder::at(project("fixtures"));
    // The provider is not built the first time, and is the second.
    for pattern in ["//:user", "//..."] {
        workspace
            .run(&format!("linkdoc check --write-baseline {pattern}"))
            .exits(0);
        assert_eq!(
            workspace.read("linkdoc-baseline.toml"),
            samples.read("baseline-v2.toml")
        );
    }
    let new = format!(
        "{old}namespace sha256 {{ int Digest(); }}\nint New() {{ return sha256::Digest(); }}"
    );
    let run = workspace
        .write("user.cc", new)
        .run("linkdoc check --baseline linkdoc-baseline.toml --format json")
        .exits(1);
    assert_eq!(
        run.findings()[0]["symbols"][0]["demangled"],
        "sha256::Digest()"
    );
    assert_eq!(run.json()["in_baseline"], 2);

    // An entry of version 1 outlives the rewriting of other targets' entries.
    workspace.write("linkdoc-baseline.toml", samples.read("baseline-v1.toml"));
    workspace
        .run("linkdoc check --write-baseline //:base")
        .exits(0);
    let check = || workspace.run("linkdoc check --baseline linkdoc-baseline.toml --format json");
    // Another line, another mangled name.
    workspace
        .write("BUILD", format!("# moved\n{}", MISSING_EDGE[0].1))
        .write("base.cc", "int Base(long) { return 0; }")
        .write("user.cc", "int Base(long);\nint User() { return Base(0); }");
    assert_eq!(check().exits(0).json()["in_baseline"], 1);
    workspace.write(
        "base.cc",
        "int User();\nint Base(long) { return 0; }\nint Lost();\nint Extra() { return Lost(); }",
    );
    assert_eq!(check().exits(1).findings()[0]["user"], "//:base");
    workspace
        .write("base.cc", "int Base(long) { return 0; }")
        .run("linkdoc check --fix")
        .exits(0)
        .says("deps = [\":base\"]");
    assert_eq!(
        check().exits(0).json()["outdated_baseline_entries"][0]["target"],
        "//:user"
    );
    workspace
        .run("linkdoc check --write-baseline BUILD")
        .exits(2)
        .says("the baseline BUILD");
}

#[test]
fn what_could_not_be_checked_is_no_pass() {
    let workspace = Workspace::new(8)
        .with(&MISSING_EDGE)
        .with(&[("base.cc", "int Base() { return undeclared; }")]);
    let run = workspace.run("linkdoc check --format json").exits(2);
    assert_eq!(
        (&run.json()["unchecked"][0]["target"], run.edges()),
        (&"//:base".into(), vec![EDGE.to_owned()])
    );
    workspace.replace(
        "BUILD",
        "[\"user.cc\"]",
        "[\"user.cc\"], linkopts = [\"-lnosuchdb\"]",
    );
    workspace
        .run("linkdoc check //:user")
        .exits(2)
        .says("-lnosuchdb, which is not on this machine");
    workspace
        .run("linkdoc check //:app //nothing/...")
        .exits(2)
        .says("//nothing/...");
}

/// The first block in docs/check.md that has `word`, so that the manual's set-up is the one under test.
fn from_manual(word: &str) -> String {
    let manual = Folder::at(project("docs")).read("check.md");
    manual
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|block| block.contains(word))
        .unwrap()
        .split_once('\n')
        .unwrap()
        .1
        .to_owned()
}

#[test]
fn the_aspect_gates_every_build_and_is_cached() {
    for release in releases() {
        let set_up = |word| {
            from_manual(word).replace(
                "third_party/linkdoc/bazel",
                project("bazel").to_str().unwrap(),
            )
        };
        let files = [
            ("MODULE.bazel", set_up("local_path_override")),
            ("WORKSPACE", set_up("local_repository")),
            (
                ".bazelrc",
                from_manual("--aspects") + "build --disk_cache=cache --spawn_strategy=sandboxed\n",
            ),
        ];
        let workspace = Workspace::new(release).with(&MISSING_EDGE).with(&files);
        // Only the library is at fault, and only the program is asked for.
        workspace.replace("BUILD", "[\":user\"]", "[\":user\", \":base\"]");
        workspace
            .run("bazel build //:app")
            .exits(1)
            .says("//:user uses Base(), which nothing that it depends on defines");
        assert_eq!(
            workspace
                .run("linkdoc explain --format json")
                .exits(1)
                .edges(),
            [EDGE]
        );
        assert_eq!(
            workspace
                .run("linkdoc check --format json //:user")
                .exits(1)
                .edges(),
            [EDGE]
        );
        workspace
            .write(
                "known.toml",
                Folder::at(project("fixtures")).read("baseline-v1.toml"),
            )
            .write(
                "BUILD",
                format!("exports_files([\"known.toml\"])\n{}", MISSING_EDGE[0].1),
            );
        workspace
            .run("bazel build --@linkdoc//:baseline=//:known.toml //:user")
            .exits(0);

        workspace
            .run("linkdoc fix -- //:user")
            .exits(0)
            .says("deps = [\":base\"]");
        workspace.write(
            "base.cc",
            "int Base() { return 2; }\nint Other() { return 0; }",
        );
        let actions = || {
            let log = workspace
                .run("bazel build --subcommands //...")
                .exits(0)
                .stderr;
            let ours = log
                .lines()
                .filter(|line| line.starts_with("SUBCOMMAND"))
                .filter_map(|line| line.split_once("action 'Linkdoc")?.1.split_once('\''));
            (
                ours.map(|(action, _)| action.to_owned())
                    .collect::<Vec<_>>(),
                log,
            )
        };
        assert!(actions().0.contains(&"Check //:user".to_owned()));
        workspace.run("bazel clean").exits(0);
        let (_, log) = actions();
        let summary = log
            .lines()
            .find(|line| line.contains(" processes: "))
            .unwrap();
        assert!(
            summary.contains("cache hit") && !summary.contains("sandbox"),
            "{release}: {summary}"
        );
        workspace.write(
            "base.cc",
            "int Base() { return 1; }\nint Other() { return 0; }",
        );
        assert_eq!(actions().0, ["Summary //:base"], "{release}");
    }
}

#[test]
fn the_manuals_workflow_and_the_published_schema_hold() {
    let workspace = Workspace::new(7).with(&MISSING_EDGE);
    workspace
        .write("workflow.yml", from_manual("runs-on"))
        .run("actionlint workflow.yml")
        .exits(0);
    workspace.run("bazel build //:app").exits(1);
    for command in ["explain", "check"] {
        workspace.write(
            "out.json",
            workspace
                .run(&format!("linkdoc {command} --format json"))
                .exits(1)
                .stdout,
        );
        workspace
            .run(&format!(
                "/usr/bin/python3 -m jsonschema -i out.json '{}'",
                project("docs/schema.json").display()
            ))
            .exits(0);
    }
}
