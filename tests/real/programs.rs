//! The gate beside the real linker: on programs, on other rules, and under other toolchains.

use std::collections::BTreeSet;

use crate::bazel::{MISSING_EDGE, Workspace};
use crate::support::{Run, list};

const RULES: &str = r#"
TYPE = "@bazel_tools//tools/cpp:toolchain_type"

def _own_library(ctx):
    toolchain = ctx.toolchains[TYPE].cc
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    common = dict(name = ctx.label.name, actions = ctx.actions, cc_toolchain = toolchain, feature_configuration = features)
    _, objects = cc_common.compile(srcs = ctx.files.srcs, **common)
    linking, _ = cc_common.create_linking_context_from_compilation_outputs(compilation_outputs = objects, **common)
    return [CcInfo(linking_context = linking)]

own_library = rule(_own_library, attrs = {"srcs": attr.label_list(allow_files = True)}, fragments = ["cpp"], toolchains = [TYPE])

def _headers(ctx):
    return [CcInfo(compilation_context = ctx.attr.deps[0][CcInfo].compilation_context)]

headers = rule(_headers, attrs = {"deps": attr.label_list()})
"#;

/// A program's name says what the linker makes of it.
const PROGRAMS: &str = r#"
load(":rules.bzl", "headers", "own_library")

cc_library(name = "value", srcs = ["value.c"])
cc_library(name = "twin", srcs = ["twin.c"])
cc_library(name = "forced", srcs = ["twin.c"], alwayslink = True)
cc_library(name = "hidden", srcs = ["value.c"], copts = ["-fvisibility=hidden"])
cc_library(name = "starter", srcs = ["empty_main.c"])
cc_library(name = "stamp", linkstamp = "stamp.cc")
cc_shared_library(name = "shared", deps = [":value"])
cc_shared_library(name = "hiding", deps = [":hidden"])
own_library(name = "custom", srcs = ["value.c"])
headers(name = "headers", deps = [":value"])
genrule(name = "made", srcs = ["twin.c"], outs = ["made.o", "both.a", "both.so"], cmd = "set -- $(OUTS); cc -fPIC -c $< -o $$1; ar rcs $$2 $$1; cc -shared $$1 -o $$3")
cc_import(name = "both", static_library = "both.a", shared_library = "both.so", alwayslink = True)
alias(name = "script", actual = "value.ld")
cc_library(name = "wrapper", srcs = ["wrapper.c"])
cc_library(name = "caller", srcs = ["main.c"], tags = ["linkdoc-allow-undefined"])

cc_binary(name = "good_stamp", srcs = ["main.c"], deps = [":stamp"])
cc_binary(name = "good_extra", srcs = ["main.c"], link_extra_lib = ":value")
cc_binary(name = "good_script", srcs = ["main.c"], additional_linker_inputs = ["value.ld"], linkopts = ["$(location :value.ld)"])
cc_binary(name = "good_custom", srcs = ["main.c"], deps = [":custom"])
cc_binary(name = "good_spare", srcs = ["main.c"], deps = [":value", ":twin"])
cc_binary(name = "good_muldefs", srcs = ["main.c", "value.c"], deps = [":forced"], linkopts = ["-Wl,-z,muldefs"])
cc_binary(name = "good_starter", srcs = ["value.c"], deps = [":starter"])
cc_binary(name = "good_plugin.so", srcs = ["value.c"], linkshared = True)
cc_binary(name = "good_static", srcs = ["main.c"], deps = [":hidden"])
cc_binary(name = "good_dynamic", srcs = ["main.c"], deps = [":value"], dynamic_deps = [":shared"])
cc_test(name = "good_shadowed", srcs = ["main.c", "value.c"], deps = [":forced"])
cc_binary(name = "good_object", srcs = ["main.c", "made.o"])
cc_test(name = "good_import", srcs = ["main.c", "value.c"], deps = [":both"])
cc_test(name = "good_feature", srcs = ["main.c"], deps = [":hidden"], features = ["-supports_dynamic_linker"])
cc_binary(name = "good_alias", srcs = ["main.c"], additional_linker_inputs = [":script"], linkopts = ["$(location :script)"])
cc_binary(name = "good_wrap", srcs = ["main.c", "value.c"], deps = [":wrapper"], linkopts = ["-Wl,--wrap=value"])

cc_binary(name = "bad_wrap", srcs = ["value.c"], deps = [":caller"], linkopts = ["-Wl,--wrap=value"])
cc_binary(name = "bad_hook", deps = [":caller"])
cc_binary(name = "bad_mainless", srcs = ["value.c"])
cc_binary(name = "bad_forced", srcs = ["main.c", "value.c"], deps = [":forced"])
cc_binary(name = "bad_order", srcs = ["both.c"], deps = [":value", ":twin"])
cc_binary(name = "bad_headers", srcs = ["main.c"], deps = [":headers"])
cc_binary(name = "bad_dynamic", srcs = ["main.c"], deps = [":hidden"], dynamic_deps = [":hiding"])
cc_test(name = "bad_test", srcs = ["main.c"], deps = [":hidden"])
"#;

/// Each failed target with its cause.
fn causes(run: &Run) -> BTreeSet<(String, String)> {
    let mut found = BTreeSet::new();
    for finding in run.findings() {
        for link in list(&finding["links"]) {
            found.insert((
                link.as_str().unwrap().into(),
                finding["cause"].as_str().unwrap().into(),
            ));
        }
    }
    found
}

#[test]
fn a_program_is_a_finding_just_where_its_link_fails() {
    let workspace = Workspace::new(8).with(&[
        (".bazelrc", "startup --nowrite_command_log"),
        ("rules.bzl", RULES),
        ("BUILD", PROGRAMS),
        ("value.c", "int value(void) { return 0; }"),
        (
            "twin.c",
            "int value(void) { return 1; }\nint other(void) { return 0; }",
        ),
        (
            "stamp.cc",
            "extern \"C\" int value() { return BUILD_TIMESTAMP + sizeof BUILD_USER; }",
        ),
        (
            "wrapper.c",
            "int __real_value(void);\nint __wrap_value(void) { return __real_value(); }",
        ),
        ("value.ld", "value = main;"),
        (
            "main.c",
            "int value(void);\nint main(void) { return value(); }",
        ),
        (
            "both.c",
            "int value(void), other(void);\nint main(void) { return value() + other(); }",
        ),
        ("empty_main.c", "int main(void) { return 0; }"),
    ]);
    let expected = [
        ("//:bad_dynamic", "not-exported"),
        ("//:bad_forced", "duplicate-symbol"),
        ("//:bad_mainless", "missing-main"),
        ("//:bad_order", "duplicate-symbol"),
        ("//:bad_test", "not-exported"),
    ];
    let mut found = causes(&workspace.run("linkdoc check --format json").exits(1));
    workspace.run("bazel build --keep_going //...").exits(1);
    // With no log, as on Bazel 9, each message has to find its own link.
    let mut failed = causes(&workspace.run("linkdoc explain --format json").exits(1));
    for causes in [&mut found, &mut failed] {
        let undefined = ["//:bad_headers", "//:bad_hook", "//:bad_wrap"];
        assert_eq!(
            causes
                .extract_if(.., |(target, _)| undefined.contains(&&**target))
                .count(),
            3
        );
        assert_eq!(
            *causes,
            expected
                .map(|(target, cause)| (target.into(), cause.into()))
                .into()
        );
    }
}

#[test]
fn the_toolchains_own_libraries_decide_and_an_unknown_toolchain_gives_no_finding() {
    let rule = "own_library(name = \"user\"";
    let build = format!(
        "load(\":rules.bzl\", \"own_library\")\n{}",
        MISSING_EDGE[0]
            .1
            .replace("cc_library(name = \"user\"", rule)
    );
    let workspace = Workspace::new(8).with(&MISSING_EDGE).with(&[
        ("rules.bzl", RULES),
        ("BUILD", &build),
        (
            "math/BUILD",
            "cc_library(name = \"math\", srcs = [\"math.c\"])",
        ),
        (
            "math/math.c",
            "double cbrt(double);\ndouble root(double x) { return cbrt(x); }",
        ),
        ("old/empty.c", ""),
    ]);
    let findings = workspace
        .run("linkdoc check --format json")
        .exits(1)
        .findings();
    let edges = Vec::from_iter(
        findings
            .iter()
            .map(|finding| [&finding["user"], &finding["providers"][0]["target"]]),
    );
    assert_eq!(edges, [["//:user", "//:base"]]);

    workspace
        .run("cc -shared old/empty.c -o old/libm.so")
        .exits(0);
    let old = format!("--linkopt=-L{}/old", workspace.root.display());
    workspace
        .run(&format!("linkdoc check //math -- {old}"))
        .exits(1)
        .says("cbrt");

    let run = workspace
        .run("linkdoc check --format json //:user -- --linkopt=--no-such-driver-flag")
        .exits(2);
    assert!(run.findings().is_empty());
    run.says("the toolchain may supply Base()");
}
