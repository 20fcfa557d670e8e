//! The linker's and Bazel's own words decide.

use crate::support::output_base::OutputBase;
use crate::support::{BIN, Folder};

const BUILD: &str = r#"
cc_library(name = "base", srcs = ["base.cc"])
cc_library(name = "user", srcs = ["user.cc"])
cc_binary(name = "app", srcs = ["main.cc"], deps = [":base", ":user"])
"#;

fn failed_link(driver: &str, params: &str, symbol: &str) -> String {
    format!(
        "ERROR: /w/BUILD:4:10: Linking app failed: (Exit 1): gcc failed: error executing CppLink \
         command (from target //:app) {driver} @{params}\n\
         ld.lld: error: undefined symbol: {symbol}\n\
         >>> referenced by main.cc\n\
         >>>               {BIN}/_objs/app/main.o:(main)\n\
         collect2: error: ld returned 1 exit status\n"
    )
}

/// A link that lacks `Gone()`, and under GNU ld `Base()` too. Returns its params file.
fn link_with_early_library(folder: &Folder) -> String {
    folder.write("MODULE.bazel", "").write("BUILD", BUILD);
    let base = folder.compile("c++", "base", "base.cc", "int Base() { return 0; }");
    let user = folder.compile(
        "c++",
        "user",
        "user.cc",
        "int Base(); int Use() { return Base(); }",
    );
    let main = folder.compile(
        "c++",
        "app",
        "main.cc",
        "int Use(), Gone(); int main() { return Use() + Gone(); }",
    );
    folder
        .run(&format!("ar rcs {BIN}/libbase.a {base}"))
        .exits(0);
    folder
        .run(&format!("ar rcs {BIN}/libuser.a {user}"))
        .exits(0);
    folder.params(&format!("{main} {BIN}/libbase.a {BIN}/libuser.a"))
}

#[test]
fn a_complete_message_outranks_the_replay() {
    let folder = Folder::new();
    let params = link_with_early_library(&folder);
    let replayed = folder.run(&format!("linkdoc explain --format json {params}"));
    assert_eq!(replayed.undefined(), ["_Z4Basev", "_Z4Gonev"]);
    let told = folder.feed(
        "linkdoc explain --format json -",
        failed_link("gcc", &params, "Gone()"),
    );
    assert_eq!(told.undefined(), ["_Z4Gonev"]);
}

#[test]
fn a_driver_that_a_log_names_is_never_run() {
    let top = Folder::new();
    let plain = Folder::at(top.root.join("plain"));
    let own = OutputBase::new(&top.root, "_main");
    let (driver, trace) = (top.root.join("gcc"), top.root.join("ran"));
    top.write_all(&[("gcc", format!("#!/bin/sh\ntouch '{}'\n", trace.display()))]);
    for folder in [&plain, &own.workspace] {
        let params = link_with_early_library(folder);
        own.plant();
        folder.write(
            "build.log",
            failed_link(driver.to_str().unwrap(), &params, "Gone()"),
        );
        for command in [
            "explain build.log",
            "graph build.log",
            "fix --diff build.log",
        ] {
            folder
                .run(&format!("linkdoc {command} --no-bazel"))
                .exits(1);
            assert!(!trace.exists(), "{command} in {}", folder.root.display());
        }
    }
}

#[test]
fn a_failure_after_a_good_build_counts() {
    let good = "INFO: Build completed successfully, 1 total action\n";
    let folder = Folder::new();
    folder.feed("linkdoc explain -", good).exits(0);
    for ending in [
        "ERROR: Config value 'gpu' is not defined in any .rc file",
        "FATAL: bazel crashed due to an internal error. Printing stack trace:",
        "Server terminated abruptly (error code: 14, error message: 'Socket closed')",
        "OSError: /x/libp.so: cannot allocate memory in static TLS block",
        "F0101 10:00:00.0 12 main.cc:10] Check failed: handle libp.so: cannot open shared object file",
        "F0101 10:00:00.0 12 main.cc:10] dlopen failed: library \"libp.so\" not found",
        "F20261231 10:00:00.0 12 main.cc:10] dlopen failed: library \"libp.so\" not found",
        "libc++abi: terminating due to uncaught exception of type std::runtime_error",
        "terminate called after throwing an instance of 'std::runtime_error'",
        "panic: plugin.Open(\"p.so\"): libp.so: cannot open shared object file",
        "panic: plugin.Open(\"p.so\"): realpath failed",
        "libp.so: cannot open shared object file: No such file or directory",
        "dlopen failed: libp.so: cannot open shared object file",
        "libp.so: wrong ELF class: ELFCLASS32",
        "/opt/my kit/libp.so: ELF file OS ABI invalid",
        "/opt/my kit/libp.so: cannot open shared object file: No such file or directory",
        "libp.so: failed to map segment from shared object",
        "dyld[812]: missing symbol called",
        "Inconsistency detected by ld.so: dl-version.c: 205: Assertion `needed != NULL' failed!",
        "==7==Your application is linked against incompatible ASan runtimes.",
        "./app: cannot dynamically load position-independent executable",
        "Illegal instruction (core dumped)",
        "Bus error",
        "run.sh: line 3: 12345 Illegal instruction     bazel-bin/app",
        "Abort trap: 6",
        "[1]    4242 segmentation fault (core dumped)  ./app",
        "bash: ./app: cannot execute: required file not found",
        "exec /app: no such file or directory",
        "libp.so: CPU ISA level is lower than required",
        "\tlibp.so: cannot open shared object file: No such file or directory",
        "    libp.so: cannot open shared object file: No such file or directory",
        "libp.so: cannot enable executable stack as shared object requires: Invalid argument",
        "==7==ASan runtime does not come first in initial library list",
        "[libprotobuf FATAL descriptor.cc:1] CHECK failed: Add(data, size): ",
        "dlopen failed: libp.so: file too short",
        "thread 'main' panicked at src/main.rs:2:5:",
        &format!(
            "Loading: 0\napp: error while loading shared libraries: libp.so: file too short\n{good}"
        ),
    ] {
        folder
            .feed("linkdoc explain -", format!("{good}{ending}\n"))
            .exits(1);
    }
    let survived = "/usr/bin/tool could not load libp.so: cannot open shared object file; using CPU\npassed: Bus error handling\ninfo: ELF file written";
    folder
        .feed("linkdoc explain -", format!("{good}{survived}\n"))
        .exits(0);
}

#[test]
fn links_past_the_limit_are_counted_and_keep_fix_from_passing() {
    let folder = Folder::new();
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", BUILD.replace("\":base\", ", ""));
    folder
        .write("base.cc", "int Base() { return 0; }")
        .write("user.cc", "")
        .write("main.cc", "int Base(); int main() { return Base(); }");
    let mut log = String::new();
    for number in 0..5003 {
        log += &failed_link("gcc", "none.params", "Base()")
            .replace("Linking app", &format!("Linking app{number}"))
            .replace("//:app", &format!("//:app{number}"));
    }
    folder
        .feed("linkdoc fix --no-bazel -", log)
        .exits(1)
        .says("it has 3 more");
    assert!(folder.read("BUILD").contains("\":base\", \":user\""));
}

#[test]
fn a_query_that_closes_like_a_build_does_not_hide_the_failure() {
    let top = Folder::new();
    let own = OutputBase::new(&top.root, "_main");
    link_with_early_library(&own.workspace);
    own.plant();
    own.write_command_log(
        "INFO: 0 processes.\nINFO: Build completed successfully, 0 total actions\n",
    );
    own.workspace
        .run("linkdoc explain --no-bazel")
        .exits(1)
        .says("Gone()");
}

#[test]
fn what_gold_misses_after_a_missing_library_is_laid_to_that_library() {
    let folder = Folder::new();
    folder.write("MODULE.bazel", "").write("BUILD", BUILD);
    let main = folder.compile(
        "cc",
        "app",
        "main.c",
        "int foo(void); int main() { return foo(); }",
    );
    let log = format!(
        "/usr/bin/ld.gold: error: cannot find -lfoo\n{main}:main.c:function main: error: undefined reference to 'foo'\n"
    );
    let findings = folder
        .feed("linkdoc explain --format json -", log)
        .exits(1)
        .findings();
    let causes: Vec<_> = findings.iter().map(|finding| &finding["cause"]).collect();
    assert_eq!(causes, ["missing-input"]);
}

#[test]
fn a_library_in_a_programs_own_message_is_named_without_its_brackets() {
    for start in [
        "Check failed: handle (libkit.so",
        "Error: no 'libkit.so'",
        "RuntimeError: dlopen(libkit.so)",
    ] {
        let line = format!("{start}: cannot open shared object file: No such file\n");
        let run = Folder::new().feed("linkdoc explain -", line);
        run.exits(1).says("cannot find libkit.so");
    }
}
