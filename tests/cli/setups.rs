//! Outputs and toolchains that are not where a plain build has them.

use crate::support::output_base::OutputBase;
use crate::support::{BIN, Folder};

const BUILD: &str =
    "cc_library(name = 'lib', srcs = ['lib.cc'])\ncc_binary(name = 'app', srcs = ['main.cc'])\n";
const EDGE: &str = "//:app -> //:lib";

/// Returns the params file of a link that lacks `//:lib`, and has these further arguments.
fn broken_link(workspace: &Folder, arguments: &str) -> String {
    workspace.write("MODULE.bazel", "").write("BUILD", BUILD);
    workspace.compile("c++", "lib", "lib.cc", "int f() { return 0; }");
    let main = workspace.compile(
        "c++",
        "app",
        "main.cc",
        "int f();\nint main() { return f(); }",
    );
    workspace.params(format!("{main} {arguments}").trim())
}

#[test]
fn the_outputs_are_found_under_any_prefix_and_with_no_link() {
    let parent = Folder::new();
    let tree = OutputBase::new(&parent.root, "_main");
    let workspace = &tree.workspace;
    broken_link(workspace, "");
    workspace.run("rm bazel-out").exits(0);
    let explain = || workspace.run("linkdoc explain --no-bazel --format json");
    explain().exits(2);

    workspace.write(".bazelrc", "build --symlink_prefix=dist/");
    workspace.symlink("dist/bin", tree.execroot.root.join(BIN));
    assert_eq!(explain().exits(1).edges(), [EDGE]);

    workspace.run("rm dist/bin").exits(0);
    workspace.write(
        ".bazelrc",
        format!("startup --output_base={}", tree.base.root.display()),
    );
    assert_eq!(explain().exits(1).edges(), [EDGE]);
}

#[test]
fn mapped_paths_lead_to_the_real_configuration() {
    let workspace = Folder::new();
    let params = broken_link(&workspace, "");
    workspace.write(&params, workspace.read(&params).replace("k8-opt", "cfg"));
    let run = workspace
        .run(&format!("linkdoc explain --format json {params}"))
        .exits(1);
    assert_eq!(run.edges(), [EDGE]);
    assert_eq!(run.findings()[0]["providers"][0]["certainty"], "proven");
}

#[test]
fn libcxx_is_found_in_the_fetched_llvm() {
    let parent = Folder::new();
    let tree = OutputBase::new(&parent.root, "_main");
    let params = broken_link(&tree.workspace, "-l:libc++.a");
    let explain = || {
        tree.workspace
            .run(&format!(
                "linkdoc explain --no-bazel --format json {params}"
            ))
            .exits(1)
    };
    explain().says("libc++.a");
    tree.base
        .write("external/llvm_toolchain_llvm/bin/clang", "");
    tree.base
        .write("external/llvm_toolchain_llvm/lib/libc++.a", "!<arch>\n");
    assert_eq!(explain().edges(), [EDGE]);
}

#[test]
fn under_zig_the_hosts_libraries_prove_nothing() {
    let workspace = Folder::new();
    let params = broken_link(&workspace, "");
    let source = "asm(\".ident \\\"clang version 19 (ziglang)\\\"\");\nint g() asm(\"_ZNSt3__14nextEv\");\n\
                  int f();\nint main() { return f() + g(); }";
    workspace.compile("c++", "app", "main.cc", source);
    let run = workspace
        .run(&format!("linkdoc explain --format json {params}"))
        .exits(1);
    assert_eq!(run.edges(), [EDGE]);
}

#[test]
fn annotations_start_at_the_git_root_and_every_result_has_a_place() {
    let repository = Folder::new();
    repository.write(".git/HEAD", "");
    let workspace = Folder::at(repository.root.join("cpp"));
    let params = broken_link(&workspace, "");
    workspace
        .run(&format!("linkdoc explain --format github {params}"))
        .says("::error file=cpp/BUILD,line=2,");
    let compile_error = "ERROR: /w/BUILD:1:10: Compiling main.cc failed: (Exit 1): gcc failed";
    workspace.write("compile.log", compile_error);
    for (input, uri) in [
        (params.as_str(), "cpp/BUILD"),
        ("compile.log", "cpp/MODULE.bazel"),
    ] {
        let sarif = workspace
            .run(&format!("linkdoc explain --format sarif {input}"))
            .exits(1)
            .json();
        let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], uri);
    }
}
