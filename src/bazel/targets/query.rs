//! Packages as `bazel query` reports them, with macros expanded and `select()`s kept.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::package::PackageTargets;
use super::target::{Kind, Target};
use crate::bazel::starlark::{Guard, Values};
use crate::bazel::{Bazel, Workspace};
use crate::label::{Label, Package};

const ATTRIBUTES: &str = "actual,alwayslink,cdeps,constraint_values,copts,cxxopts,data,define_values,defines,deps,dynamic_deps,features,flag_values,hdrs,\
    implementation_deps,linkopts,linkshared,linkstatic,local_defines,malloc,pic_static_library,shared_library,srcs,static_library,system_provided,tags,\
    target_compatible_with,testonly,textual_hdrs,values,visibility";

/// One rule or package group.
pub struct Answer {
    label: Label,
    kind: Kind,
    line: Option<usize>,
    attributes: BTreeMap<String, Values>,
}

pub fn ask(
    bazel: &Bazel,
    workspace: &Workspace,
    packages: &[Package],
) -> Result<BTreeMap<Package, Vec<Answer>>> {
    let patterns: Vec<_> = packages
        .iter()
        .map(|package| format!("\"{package}:*\""))
        .collect();
    let expression = format!("kind('rule|package group', set({}))", patterns.join(" "));
    let attributes = format!("--proto:output_rule_attrs={ATTRIBUTES}");
    let output = bazel.ask(
        workspace,
        &[
            "query",
            &expression,
            "--keep_going",
            "--output=streamed_jsonproto",
            "--noproto:flatten_selects",
            "--noproto:rule_inputs_and_outputs",
            &attributes,
        ],
    )?;
    let mut answers = BTreeMap::<_, Vec<_>>::new();
    for answer in output
        .lines()
        .filter_map(|line| answer(workspace, &serde_json::from_str(line).ok()?))
    {
        answers
            .entry(answer.label.package.clone())
            .or_default()
            .push(answer);
    }
    Ok(answers)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn strings(value: &Value) -> Values {
    Values::of(list(value).filter_map(Value::as_str).map(str::to_owned))
}

fn answer(workspace: &Workspace, target: &Value) -> Option<Answer> {
    let label = |of: &Value| workspace.label(of["name"].as_str()?, &Package::default());
    if let Some(group) = target.get("packageGroup") {
        let attributes = [
            ("packages".to_owned(), strings(&group["containedPackage"])),
            (
                "includes".to_owned(),
                strings(&group["includedPackageGroup"]),
            ),
        ];
        return Some(Answer {
            label: label(group)?,
            kind: Kind::PackageGroup,
            line: None,
            attributes: attributes.into(),
        });
    }
    let rule = target.get("rule")?;
    let attribute = |attribute: &Value| {
        let mut values = plain(attribute);
        for selector in list(&attribute["selectorList"]["elements"]) {
            let arms = list(&selector["entries"]).map(|entry| {
                (
                    entry["label"].as_str().unwrap_or_default().to_owned(),
                    plain(entry),
                )
            });
            values.extend(Values::select(arms.collect(), None));
        }
        Some((attribute["name"].as_str()?.to_owned(), values))
    };
    let line = rule["location"].as_str()?.rsplit(':').nth(1)?.parse().ok();
    Some(Answer {
        label: label(rule)?,
        kind: Kind::of(rule["ruleClass"].as_str()?),
        line,
        attributes: list(&rule["attribute"]).filter_map(attribute).collect(),
    })
}

fn plain(value: &Value) -> Values {
    if let Some(flag) = value["booleanValue"].as_bool() {
        return Values::of([u8::from(flag).to_string()]);
    }
    let entries = list(&value["stringDictValue"]).chain(list(&value["labelKeyedStringDictValue"]));
    let mut values = Values::of(entries.filter_map(|entry| {
        Some(format!(
            "{}={}",
            entry["key"].as_str()?,
            entry["value"].as_str()?
        ))
    }));
    values.extend(strings(&value["stringListValue"]));
    values.extend(Values::of(
        value["stringValue"]
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned),
    ));
    values
}

/// Joins Bazel's view of a package to its syntax, which knows the calls, their lines and the wrappers' names.
pub fn merge(
    workspace: &Workspace,
    syntax: &PackageTargets,
    answers: Vec<Answer>,
) -> PackageTargets {
    let file = syntax.file.clone();
    let mut targets = BTreeMap::new();
    for Answer {
        label,
        kind,
        line,
        mut attributes,
    } in answers
    {
        let at_line = |call: &&crate::bazel::starlark::Call| {
            line.is_some_and(|line| call.lines.contains(&line))
        };
        let candidates = file
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| at_line(call));
        let call = candidates.max_by_key(|(_, call)| {
            call.text("name")
                .filter(|name| label.name.contains(name))
                .map(str::len)
        });
        for (name, values) in &mut attributes {
            let written = call
                .and_then(|(_, call)| call.arguments.get(name))
                .map_or(&[][..], |argument| &argument.values.items);
            for item in values.items.iter_mut().filter(|item| item.guard.is_some()) {
                let meant = workspace.label(&item.text, &Package::default());
                let source = written.iter().find(|own| {
                    own.guard.is_some()
                        && (own.glob.is_some()
                            || workspace.label(&own.text, &label.package) == meant)
                });
                if let Some((source, guard)) = source
                    .and_then(|source| source.guard.as_ref())
                    .zip(item.guard.as_ref())
                {
                    item.guard = Some(Arc::new(Guard {
                        branch: guard.branch.clone(),
                        ..Guard::clone(source)
                    }));
                }
            }
        }
        let name = label.name.to_string();
        targets.insert(
            name,
            Rc::new(Target {
                label,
                kind,
                attributes,
                file: file.clone(),
                call: call.map(|(index, _)| index),
                is_guess: false,
            }),
        );
    }
    PackageTargets {
        file,
        targets,
        is_complete: true,
        is_evaluated: true,
    }
}
