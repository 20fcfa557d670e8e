//! What linkdoc's evaluator makes of BUILD files, against what Bazel does.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::bazel::{Workspace, releases};
use crate::support::fixture::{self, Fixture};
use crate::support::sections::Sections;
use crate::support::{Folder, list, project};

type Listing = BTreeMap<String, Value>;

fn strings(value: &Value) -> BTreeSet<&str> {
    list(value)
        .iter()
        .map(|item| item.as_str().unwrap())
        .collect()
}

/// Without what adds nothing: being private, and being visible to one's own package.
fn described(
    label: &str,
    kind: &Value,
    [srcs, deps, visibility]: [&Value; 3],
    testonly: &Value,
) -> Value {
    let own = format!("{}:__pkg__", label.split_once(':').unwrap().0);
    let mut visibility = strings(visibility);
    visibility.retain(|entry| *entry != "//visibility:private" && *entry != own);
    if visibility.contains("//visibility:public") {
        visibility = BTreeSet::from(["//visibility:public"]);
    }
    let mut deps = strings(deps);
    // The real rules_cc adds this to every program.
    deps.remove("@@rules_cc+//:link_extra_lib");
    json!({"kind": kind, "srcs": strings(srcs), "deps": deps, "visibility": visibility, "testonly": testonly})
}

fn evaluated(folder: &Folder) -> Listing {
    let mut listing = Listing::new();
    for (name, package) in folder
        .run("linkdoc targets")
        .exits(0)
        .json()
        .as_object()
        .unwrap()
    {
        assert_eq!(package["errors"], json!([]), "{name}");
        for (label, target) in package["targets"].as_object().unwrap() {
            if target["kind"] != "package_group" {
                listing.insert(
                    label.clone(),
                    described(
                        label,
                        &target["kind"],
                        ["srcs", "deps", "visibility"].map(|name| &target[name]),
                        &target["testonly"],
                    ),
                );
            }
        }
    }
    listing
}

fn queried(folder: &Folder) -> Listing {
    let mut listing = Listing::new();
    for line in folder
        .run("bazel query --output=streamed_jsonproto //...")
        .exits(0)
        .stdout
        .lines()
    {
        let rule = &serde_json::from_str::<Value>(line).unwrap()["rule"];
        let attributes: BTreeMap<_, _> = list(&rule["attribute"])
            .iter()
            .map(|attribute| (attribute["name"].as_str().unwrap(), attribute))
            .collect();
        let lists = ["srcs", "deps", "visibility"].map(|name| {
            attributes
                .get(name)
                .map_or(&Value::Null, |attribute| &attribute["stringListValue"])
        });
        let label = rule["name"].as_str().unwrap();
        listing.insert(
            label.to_owned(),
            described(
                label,
                &rule["ruleClass"],
                lists,
                &attributes["testonly"]["booleanValue"],
            ),
        );
    }
    listing
}

/// Returns how many targets there are.
fn compare(workspace: &Workspace, name: &str, files: &[(String, String)]) -> usize {
    workspace.run("find . -mindepth 1 -delete").exits(0);
    workspace
        .write("WORKSPACE", "")
        .write("MODULE.bazel", "")
        .write_all(files);
    let (own, truth) = (evaluated(workspace), queried(workspace));
    for label in own.keys().chain(truth.keys()) {
        assert_eq!(own.get(label), truth.get(label), "{label} in {name}");
    }
    truth.len()
}

#[test]
fn every_fixture_has_the_targets_that_bazel_query_gives() {
    for release in releases() {
        let workspace = Workspace::new(release);
        for (group, name) in fixture::all() {
            let fixture = Fixture::read(group, name);
            assert!(
                compare(
                    &workspace,
                    &format!("{} on Bazel {release}", fixture.name),
                    &fixture.sources()
                ) > 0
            );
        }
    }
}

#[test]
fn the_loading_phases_functions_give_what_they_give_in_bazel() {
    for (file, releases) in [("legacy", releases()), ("symbolic", vec![8])] {
        let text =
            std::fs::read_to_string(project(&format!("fixtures/evaluation/{file}.txt"))).unwrap();
        for release in releases {
            assert!(
                compare(
                    &Workspace::new(release),
                    &format!("{file} on Bazel {release}"),
                    &Sections::parse(&text).files
                ) > 5
            );
        }
    }
}
