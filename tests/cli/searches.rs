//! A search says what it left out, and a resemblance is no proof.

use serde_json::Value;

use crate::support::{BIN, Folder, Run};

const APP: &str = "cc_binary(name = \"app\", srcs = [\"main.cc\"])\n";

/// A workspace in which `main.cc` is compiled, and the params file of its link.
fn workspace(build: &str, main: &str) -> (Folder, String) {
    let folder = Folder::new();
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", format!("{APP}{build}"));
    let object = folder.compile("c++", "app", "main.cc", main);
    let params = folder.params(&object);
    (folder, params)
}

fn explain(folder: &Folder, params: &str) -> Run {
    folder
        .run(&format!(
            "linkdoc explain --no-bazel --format json {params}"
        ))
        .exits(1)
}

fn causes(run: &Run) -> Vec<Value> {
    run.findings()
        .iter()
        .map(|finding| finding["cause"].clone())
        .collect()
}

#[test]
fn namespaces_that_end_in_a_digit_are_not_releases() {
    let (folder, params) = workspace(
        "cc_library(name = \"two\", srcs = [\"two.cc\"])\ncc_library(name = \"three\", srcs = [\"three.cc\"])\n",
        "namespace http2 { int Open(); } namespace http3 { int Open(); } int main() { return http2::Open() + http3::Open(); }",
    );
    let two = folder.compile(
        "c++",
        "two",
        "two.cc",
        "namespace http2 { int Open() { return 0; } }",
    );
    folder.write("three.cc", "namespace http3 { int Open() { return 0; } }");
    folder.replace(&params, "main.o\n", &format!("main.o\n{two}\n"));
    assert_eq!(explain(&folder, &params).edges(), ["//:app -> //:three"]);
}

#[test]
fn never_defined_needs_a_complete_search() {
    let (folder, params) = workspace(
        "",
        "namespace fmt { int Pad(); } int main() { return fmt::Pad(); }",
    );
    assert_eq!(causes(&explain(&folder, &params)), ["never-defined"]);

    folder.write(
        "MODULE.bazel",
        "bazel_dep(name = \"fmt\", version = \"11.0.2\")\n",
    );
    assert_eq!(causes(&explain(&folder, &params).says("@fmt")), ["unknown"]);

    let generated = "genrule(name = \"gen\", outs = [\"pad.cc\"], cmd = \"true\")\n\
                     cc_library(name = \"pad\", srcs = [\":gen\"])\n";
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", format!("{APP}{generated}"));
    assert_eq!(
        causes(&explain(&folder, &params).says("//:pad")),
        ["unknown"]
    );
}

#[test]
fn every_command_names_a_file_that_it_could_not_read() {
    let (folder, params) = workspace("", "int Lookup(); int main() { return Lookup(); }");
    let object = folder.compile("c++", "tables", "tables.cc", "int Lookup() { return 0; }");
    let bytes = std::fs::read(folder.root.join(&object)).unwrap();
    folder.write(&object, &bytes[..300]).write("tables.cc", "");
    for command in [
        format!("explain {params}"),
        format!("graph {params}"),
        "who Lookup".to_owned(),
    ] {
        folder
            .run(&format!("linkdoc {command} --no-bazel"))
            .exits(1)
            .says("tables.o could not be read");
    }
}

#[test]
fn a_search_that_stops_short_says_so() {
    let (folder, params) = workspace("", "void Trace(); int main() { Trace(); }");
    for number in 0..510 {
        folder.write(
            format!("step{number}.cc"),
            format!("void Step{number}() {{ Trace(); }}"),
        );
    }
    assert_eq!(
        causes(&explain(&folder, &params).says("likeliest 500")),
        ["unknown"]
    );
    folder
        .run("linkdoc who --no-bazel Trace")
        .exits(1)
        .says("likeliest 500");
}

#[test]
fn a_system_library_that_repeats_the_links_own_code_is_not_offered() {
    const CORE: &str = "int Open() { return 0; } int Read() { return 0; } int Shut() { return 0; }";
    let (folder, _) = workspace(
        "cc_library(name = \"core\", srcs = [\"core.cc\"])\n",
        "int Open(), Plugin(); int main() { return Open() + Plugin(); }",
    );
    let core = folder.compile("c++", "core", "core.cc", CORE);
    let host = Folder::new();
    let params = folder.params(&format!(
        "{BIN}/_objs/app/main.o {core} -L{}",
        host.root.display()
    ));
    for (more, cause) in [("", "missing-system-library"), (CORE, "never-defined")] {
        host.write("all.cc", format!("int Plugin() {{ return 0; }} {more}"))
            .run("c++ -shared -fPIC all.cc -o libinstalled.so")
            .exits(0);
        assert_eq!(causes(&explain(&folder, &params)), [cause]);
    }
}
