//! Runs the real link, and leaves the params file and the log as Bazel would.

use std::path::PathBuf;

use super::build::Build;
use super::program::Output;
use crate::support::find_program;

pub struct Link {
    pub has_linked: bool,
    pub params: String,
    pub log: String,
    /// For a person who wants to try it.
    pub line: String,
}

/// A missing tool must fail the test, not the link.
fn require(tool: &str) -> PathBuf {
    find_program(tool).unwrap_or_else(|| panic!("{tool} is not installed"))
}

pub fn run(build: &mut Build) -> Link {
    let output = build.output_path(build.program_name());
    let params = format!("{output}-0.params");
    let driver = require(build.program.driver).display().to_string();
    let mut words = vec!["-o".to_owned(), output.clone(), choose_linker(build)];
    words.extend(arguments(build));

    let execroot = &build.site.execroot;
    execroot.write(&params, words.join("\n") + "\n");
    let command = format!("{driver} @{params}");
    let run = execroot.run(&command);
    let said = run.stdout + &run.stderr;
    let has_linked = run.code == 0;
    let log = if has_linked {
        good_log(build, &said)
    } else {
        // Bazel keeps no output of a failed action.
        let output = execroot.root.join(output);
        if output.exists() {
            std::fs::remove_file(output).unwrap();
        }
        failing_log(build, &command, &said)
    };
    build.site.end_build(&log);
    Link {
        has_linked,
        params,
        log,
        line: format!("({}) {driver} {}", build.site.describe(), words.join(" ")),
    }
}

fn choose_linker(build: &mut Build) -> String {
    let linker = build.program.linker;
    let path = require(&format!("ld.{linker}"));
    if build.program.random.u8(..4) != 0 {
        return format!("-fuse-ld={linker}");
    }
    let folder = build.site.top.root.join(format!("with-{linker}"));
    build.site.top.symlink(folder.join("ld"), path);
    format!("-B{}", folder.display())
}

fn arguments(build: &Build) -> Vec<String> {
    let program = &build.program;
    let mut words = program.flags.clone();
    match program.output {
        Output::Pie => words.push("-pie".to_owned()),
        Output::Fixed => words.push("-no-pie".to_owned()),
        Output::Shared => words.push("-shared".to_owned()),
    }
    for input in &build.inputs {
        words.extend_from_slice(&input.words);
    }
    words.extend_from_slice(&program.linkopts);
    if program.is_cpp && program.driver != "g++" {
        words.push("-lstdc++".to_owned());
    }
    words
}

fn label(build: &Build) -> String {
    let package = build.package.trim_end_matches('/');
    format!("//{package}:{}", build.program_name())
}

fn good_log(build: &Build, said: &str) -> String {
    let output = format!("{}{}", build.package, build.program_name());
    let mut log = String::new();
    if !said.is_empty() {
        log = format!("INFO: From Linking {output}:\n{said}");
    }
    log + &format!(
        "INFO: Found 1 target...\n\
         Target {} up-to-date:\n  bazel-bin/{output}\n\
         INFO: Elapsed time: 0.412s, Critical Path: 0.20s\n\
         INFO: 9 processes: 4 internal, 5 linux-sandbox.\n\
         INFO: Build completed successfully, 9 total actions\n",
        label(build)
    )
}

fn failing_log(build: &Build, command: &str, said: &str) -> String {
    let root = build.site.workspace.root.display();
    let (package, name) = (build.package, build.program_name());
    let (driver, label) = (build.program.driver, label(build));
    format!(
        "ERROR: {root}/{package}BUILD:1:10: Linking {package}{name} failed: (Exit 1): \
         {driver} failed: error executing CppLink command (from target {label}) {command}\n\
         {said}\
         Target {label} failed to build\n\
         Use --verbose_failures to see the command lines of failed build steps.\n\
         INFO: Elapsed time: 0.412s, Critical Path: 0.20s\n\
         INFO: 9 processes: 5 internal, 4 linux-sandbox.\n\
         ERROR: Build did NOT complete successfully\n"
    )
}
