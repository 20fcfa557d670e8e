//! The rules of `check --also`, on links that succeed.

use crate::bazel::Workspace;

const ALL: &str = "--also shadowed-symbol,dropped-initializer,indirect-dep,unused-dep";

/// Each package has one fault, among targets that only look alike.
const FILES: &[(&str, &str)] = &[
    (
        "twice/BUILD",
        r#"
cc_library(name = "a", srcs = ["a.c"])
cc_library(name = "b", srcs = ["b.c"])
cc_test(name = "own_use", srcs = ["both.c"], deps = [":b", ":a"])
cc_binary(name = "app", srcs = ["main.c"], deps = [":a", ":b"])
cc_library(name = "default", srcs = ["default.c"])
cc_test(name = "override", srcs = ["start.c"], deps = [":a", ":default"])
"#,
    ),
    (
        "twice/a.c",
        "int helper(void) { return 1; } int a(void) { return helper(); }",
    ),
    (
        "twice/b.c",
        "int helper(void) { return 2; } int b(void) { return helper(); }",
    ),
    (
        "twice/both.c",
        "int a(void), b(void); int main(void) { return a() * 10 + b(); }",
    ),
    (
        "twice/main.c",
        "int helper(void); int main(void) { return helper(); }",
    ),
    (
        "twice/default.c",
        "__attribute__((weak)) int helper(void) { return 3; } int start(void) { return helper(); }",
    ),
    (
        "twice/start.c",
        "int start(void); int main(void) { return start(); }",
    ),
    (
        "plug/BUILD",
        r#"
cc_library(name = "registry", srcs = ["registry.cc"])
[cc_library(name = name, srcs = [name + ".cc"], deps = [":registry"]) for name in ["png", "gif", "cache"]]
cc_binary(name = "app", srcs = ["main.cc"], deps = [":cache", ":gif", ":png", ":registry"])
"#,
    ),
    (
        "plug/registry.cc",
        "static int count; int Add() { return ++count; } int Count() { return count; }",
    ),
    (
        "plug/png.cc",
        "int Add(), Count(); static int size = Count(); int Size() { return size; } static int added = Add();",
    ),
    (
        "plug/gif.cc",
        "int Add(); static int calls; int Calls() { return calls; } __attribute__((constructor)) static void Start() { calls = 1; Add(); }",
    ),
    (
        "plug/cache.cc",
        "int Count(); static int size = Count(); int Cached() { return size; }",
    ),
    (
        "plug/main.cc",
        "int Count(); int main() { return Count(); }",
    ),
    (
        "deps/BUILD",
        r#"
cc_library(name = "clock", srcs = ["clock.cc"], hdrs = ["clock.h"])
cc_library(name = "timer", srcs = ["timer.cc"], hdrs = ["timer.h"], deps = [":clock"])
cc_library(name = "inline", srcs = ["inline.cc"], deps = [":timer"])
cc_library(name = "leaning", srcs = ["leaning.cc"], deps = [":timer"])
[cc_library(name = name, hdrs = [name + ".h"]) for name in ["dead", "kept", "tested", "passed"]]
cc_library(name = "hook", srcs = ["hook.cc"])
cc_library(
    name = "user",
    srcs = ["user.cc"],
    deps = [
        ":dead",
        ":hook",
        ":kept",  # Keep: for Windows
        ":passed",
        ":tested",
    ],
)
cc_binary(name = "app", srcs = ["main.cc"], deps = [":user"])
"#,
    ),
    ("deps/clock.h", "int Now();"),
    ("deps/clock.cc", "int Now() { return 0; }"),
    (
        "deps/timer.h",
        "#include \"deps/clock.h\"\nint Start(); inline int Elapsed() { return Now() - Start(); }",
    ),
    ("deps/timer.cc", "int Now(); int Start() { return Now(); }"),
    (
        "deps/inline.cc",
        "#include \"deps/timer.h\"\nint Wait() { return Elapsed(); }",
    ),
    (
        "deps/leaning.cc",
        "int Now(), Start(); int Lean() { return Now() + Start(); }",
    ),
    ("deps/dead.h", ""),
    ("deps/kept.h", ""),
    ("deps/tested.h", ""),
    ("deps/passed.h", ""),
    ("deps/hook.cc", "int Hook() { return 0; }"),
    (
        "deps/user.cc",
        "__attribute__((weak)) int Hook();\n#if __has_include(\"deps/tested.h\")\nint Use() { return Hook ? Hook() : 1; }\n#endif",
    ),
    (
        "deps/main.cc",
        "#include \"deps/passed.h\"\nint Use(); int main() { return Use() * 0; }",
    ),
];

#[test]
fn each_rule_finds_its_fault_and_no_lookalike() {
    let workspace = Workspace::new(8).with(FILES);
    workspace.run("linkdoc check").exits(0);
    let run = workspace
        .run(&format!("linkdoc check {ALL} --format json"))
        .exits(1);
    let describe = |finding: &serde_json::Value| {
        let words = [
            &finding["cause"],
            &finding["user"],
            &finding["providers"][0]["target"],
        ];
        words.map(|word| word.as_str().unwrap()).join(" ")
    };
    let mut found = Vec::from_iter(run.findings().iter().map(describe));
    found.sort();
    assert_eq!(
        found,
        [
            "dropped-initializer //plug:app //plug:gif",
            "dropped-initializer //plug:app //plug:png",
            "indirect-dep //deps:leaning //deps:clock",
            "shadowed-symbol //twice:app //twice:a",
            "shadowed-symbol //twice:own_use //twice:b",
            "unused-dep //deps:user //deps:dead",
        ]
    );
    // The programs bear out the winners, and that nothing has registered.
    workspace.run("bazel build //twice:all //plug:app").exits(0);
    for (program, code) in [("twice/app", 1), ("twice/own_use", 22), ("plug/app", 0)] {
        workspace.run(&format!("./bazel-bin/{program}")).exits(code);
    }
    workspace
        .run("linkdoc explain //twice:app")
        .exits(0)
        .says("helper");
    workspace
        .run("linkdoc explain //plug:app")
        .exits(0)
        .says("//plug:png");

    workspace
        .run(&format!("linkdoc check {ALL} --write-baseline"))
        .exits(0);
    workspace
        .run(&format!(
            "linkdoc check {ALL} --baseline linkdoc-baseline.toml"
        ))
        .exits(0);
    workspace.write(
        "linkdoc.toml",
        "[check]\nalso = ['shadowed-symbol', 'indirect-dep', 'unused-dep']\n",
    );
    workspace.run("linkdoc check //twice:app").exits(1);
    let allowed = workspace.read("linkdoc.toml")
        + "[[allow]]\nsymbols = ['helper']\nreason = 'Either will do.'\n";
    workspace.write("linkdoc.toml", allowed);
    workspace
        .run("linkdoc check --fix")
        .exits(1)
        .says("does not need //deps:dead");
    assert!(
        workspace
            .read("deps/BUILD")
            .contains("[\":clock\", \":timer\"]")
    );
    workspace.run("linkdoc check --fix --unsafe").exits(0);
    assert!(!workspace.read("deps/BUILD").contains("\":dead\""));
}
