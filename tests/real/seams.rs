//! Random packages with seams, fakes, weak defaults and macros. Each loses one edge, and plain `fix` must change no program that builds.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::bazel::Workspace;

const FUNCTIONS: usize = 5;
const PROGRAMS: usize = 3;
const MACROS: &str = "def module(name, srcs, public_deps = [], **kwargs):\n    native.cc_library(name = name, srcs = srcs, deps = public_deps, **kwargs)\n";

struct Library {
    /// The one that it defines. A library with a suffix in its name is a second definer.
    function: usize,
    deps: Vec<String>,
    attributes: &'static str,
    is_macro: bool,
}

/// One package. Function `n` calls only later ones, and prints the target that it is in.
struct Case {
    package: String,
    calls: Vec<Vec<usize>>,
    libraries: BTreeMap<String, Library>,
    /// The functions that each calls, and its deps.
    programs: Vec<(Vec<usize>, Vec<String>)>,
    /// The edge that it will lose, from one function's library to another's.
    cut: (usize, usize),
}

fn real(function: usize) -> String {
    format!("lib{function}")
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut calls: Vec<Vec<_>> = (0..FUNCTIONS)
            .map(|own| {
                (own + 1..FUNCTIONS)
                    .filter(|_| random.u8(..5) < 2)
                    .collect()
            })
            .collect();
        if calls[0].is_empty() {
            calls[0].push(random.usize(1..FUNCTIONS));
        }
        let mut libraries = BTreeMap::new();
        for (function, callees) in calls.iter().enumerate() {
            let attributes = if random.u8(..6) == 0 {
                ", alwayslink = True"
            } else {
                ""
            };
            libraries.insert(
                real(function),
                Library {
                    function,
                    deps: callees.iter().copied().map(real).collect(),
                    attributes,
                    is_macro: random.u8(..3) == 0,
                },
            );
            for (suffix, attributes) in [
                ("fake", ", testonly = True"),
                ("default", ""),
                ("other", ""),
            ] {
                if function > 0 && random.u8(..8) < if suffix == "fake" { 3 } else { 1 } {
                    libraries.insert(
                        format!("lib{function}_{suffix}"),
                        Library {
                            function,
                            deps: Vec::new(),
                            attributes,
                            is_macro: random.bool(),
                        },
                    );
                }
            }
        }
        let edges: Vec<_> = (0..FUNCTIONS)
            .flat_map(|user| calls[user].iter().map(move |callee| (user, *callee)))
            .collect();
        let (user, provider) = edges[random.usize(..edges.len())];
        // One program needs the edge. Chance alone would seldom make another depend on its absence.
        let mut programs = vec![(vec![user], vec![real(user)])];
        if let Some(rival) = libraries
            .keys()
            .find(|name| name.starts_with(&format!("lib{provider}_")))
        {
            programs.push((vec![user], vec![real(user), rival.clone()]));
        }
        while programs.len() < PROGRAMS {
            let called: Vec<_> = (0..FUNCTIONS)
                .filter(|function| random.u8(..4) < if *function == 0 { 3 } else { 1 })
                .collect();
            let mut deps: Vec<_> = libraries
                .iter()
                .filter(|(name, library)| {
                    (name.contains('_') && random.bool())
                        || (**name == real(library.function)
                            && (called.contains(&library.function) || random.u8(..6) == 0))
                })
                .map(|(name, _)| name.clone())
                .collect();
            random.shuffle(&mut deps);
            programs.push((called, deps));
        }
        Self {
            package: format!("p{seed}"),
            calls,
            libraries,
            programs,
            cut: (user, provider),
        }
    }

    /// Returns whether the function that is cut off has no other definition, and nor has any that it calls.
    fn remove_edge(&mut self) -> bool {
        let (user, provider) = self.cut;
        self.libraries
            .get_mut(&real(user))
            .unwrap()
            .deps
            .retain(|dep| *dep != real(provider));
        let mut reached = BTreeSet::from([provider]);
        for function in provider..FUNCTIONS {
            if reached.contains(&function) {
                reached.extend(&self.calls[function]);
            }
        }
        self.libraries
            .iter()
            .all(|(name, library)| !name.contains('_') || !reached.contains(&library.function))
    }

    fn source(&self, head: &str, target: &str, callees: &[usize]) -> String {
        let package = &self.package;
        let declarations: String = callees
            .iter()
            .map(|callee| format!("void {package}_f{callee}(void);\n"))
            .collect();
        let calls: String = callees
            .iter()
            .map(|callee| format!("  {package}_f{callee}();\n"))
            .collect();
        format!(
            "int puts(const char *);\n{declarations}{head}(void) {{\n  puts(\"{target}\");\n{calls}}}\n"
        )
    }

    fn files(&self) -> Vec<(String, String)> {
        let package = &self.package;
        let (mut files, mut build) = (Vec::new(), "load(\"//:defs.bzl\", \"module\")\n".to_owned());
        for (name, library) in &self.libraries {
            let (rule, deps) = if library.is_macro {
                ("module", "public_deps")
            } else {
                ("cc_library", "deps")
            };
            build += &format!(
                "{rule}(name = {name:?}, srcs = [\"{name}.c\"], {deps} = {:?}{})\n",
                library.deps, library.attributes
            );
            let weak = if name.ends_with("default") {
                "__attribute__((weak)) "
            } else {
                ""
            };
            let callees = if name.contains('_') {
                &[][..]
            } else {
                &self.calls[library.function]
            };
            files.push((
                format!("{package}/{name}.c"),
                self.source(
                    &format!("{weak}void {package}_f{}", library.function),
                    name,
                    callees,
                ),
            ));
        }
        for (number, (called, deps)) in self.programs.iter().enumerate() {
            let rule = if deps.iter().any(|dep| dep.ends_with("fake")) {
                "cc_test"
            } else {
                "cc_binary"
            };
            build += &format!(
                "{rule}(name = \"app{number}\", srcs = [\"app{number}.c\"], deps = {deps:?}, linkstatic = True)\n"
            );
            files.push((
                format!("{package}/app{number}.c"),
                self.source("int main", "main", called),
            ));
        }
        files.push((format!("{package}/BUILD"), build));
        files
    }
}

/// What each program that builds prints.
fn build(workspace: &Workspace, cases: &[Case]) -> BTreeMap<String, String> {
    // A link that fails leaves no output.
    workspace
        .run("bazel build --keep_going //...")
        .says("Build ");
    let names = cases
        .iter()
        .flat_map(|case| (0..PROGRAMS).map(|number| format!("{}/app{number}", case.package)));
    let built = names.filter(|name| workspace.root.join("bazel-bin").join(name).exists());
    built
        .map(|name| {
            (
                name.clone(),
                workspace
                    .run(&format!("{}/bazel-bin/{name}", workspace.root.display()))
                    .stdout,
            )
        })
        .collect()
}

/// `LINKDOC_SEEDS=first..end` tries others.
#[test]
fn fix_changes_no_program_that_builds_and_mends_those_with_one_provider() {
    let seeds = std::env::var("LINKDOC_SEEDS").unwrap_or("0..20".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut cases: Vec<_> = (first.parse().unwrap()..end.parse().unwrap())
        .map(Case::new)
        .collect();
    let workspace = Workspace::new(8).with(&[("BUILD", ""), ("defs.bzl", MACROS)]);
    cases
        .iter()
        .for_each(|case| workspace.write_all(&case.files()));
    let whole = build(&workspace, &cases);
    let mut owed = Vec::new();
    for case in &mut cases {
        if case.remove_edge() {
            owed.extend(
                whole
                    .keys()
                    .filter(|name| name.starts_with(&format!("{}/", case.package))),
            );
        }
    }
    let mut edited = 0;
    // With objects, with builds, and from the log and the sources alone.
    for command in [
        "linkdoc fix",
        "linkdoc fix -- //...",
        "linkdoc fix --no-bazel build.log",
    ] {
        cases
            .iter()
            .for_each(|case| workspace.write_all(&case.files()));
        let before = build(&workspace, &cases);
        let broken = owed
            .iter()
            .filter(|name| !before.contains_key(**name))
            .count();
        assert!(broken > 0 && !before.is_empty());
        if command.ends_with(".log") {
            workspace.write(
                "build.log",
                workspace.run("bazel build --keep_going //...").stderr,
            );
            workspace.run("sh -c 'rm bazel-*'").exits(0);
        }
        let run = workspace.run(command);
        assert!(run.code < 2, "{}", run.stderr);
        let after = build(&workspace, &cases);
        for (name, output) in &before {
            assert_eq!(
                after.get(name),
                Some(output),
                "{name} after `{command}`:\n{}",
                run.stdout
            );
        }
        for name in &owed {
            assert!(
                after.contains_key(*name),
                "{name} is not mended by `{command}`:\n{}",
                run.stdout
            );
        }
        edited += cases
            .iter()
            .filter(|case| {
                case.files()
                    .iter()
                    .any(|(name, text)| workspace.read(name) != *text)
            })
            .count();
        println!(
            "`{command}`: {} programs kept as they were, {broken} with one provider mended, {} mended in all",
            before.len(),
            after.len() - before.len()
        );
    }
    assert!(edited > 0);
}
