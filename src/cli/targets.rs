//! `linkdoc targets`, which is hidden: it shows what evaluation made, so that tests can compare that with `bazel query`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::Exit;
use super::options::Common;
use super::terminal::emit;
use crate::bazel::{Target, Targets};
use crate::label::Repository;

#[derive(Serialize)]
struct ListedPackage {
    errors: Vec<String>,
    is_complete: bool,
    targets: BTreeMap<String, ListedTarget>,
}

/// Each list has the labels of all branches.
#[derive(Serialize)]
struct ListedTarget {
    /// `None` for a call that could not be read.
    kind: Option<String>,
    srcs: BTreeSet<String>,
    deps: BTreeSet<String>,
    visibility: BTreeSet<String>,
    testonly: bool,
}

pub fn run(common: &Common) -> Result<Exit> {
    let workspace = common.workspace(&[])?;
    workspace.require_root()?;
    let targets = Targets::new(&workspace);
    let packages = targets.all_packages(&Repository::default());
    targets.in_packages(&packages);
    let mut listing = BTreeMap::new();
    for package in packages {
        let Some(loaded) = targets.package(&package) else {
            continue;
        };
        let all = loaded
            .targets
            .values()
            .map(|target| (target.label.to_string(), describe(&targets, target)));
        listing.insert(
            package.to_string(),
            ListedPackage {
                errors: loaded.errors.clone(),
                is_complete: loaded.is_complete,
                targets: all.collect(),
            },
        );
    }
    emit(serde_json::to_string_pretty(&listing)? + "\n")?;
    Ok(Exit::Clean)
}

fn describe(targets: &Targets<'_>, target: &Target) -> ListedTarget {
    let [srcs, deps, visibility] = ["srcs", "deps", "visibility"].map(|name| {
        targets
            .labels(target, name)
            .iter()
            .map(|(label, _)| label.to_string())
            .collect()
    });
    let kind = if target.is_unread() {
        None
    } else {
        Some(target.declaration.rule.name.to_string())
    };
    ListedTarget {
        kind,
        srcs,
        deps,
        visibility,
        testonly: target.is_set("testonly"),
    }
}
