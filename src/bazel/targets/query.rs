//! Packages as `bazel query` reports them, with macros expanded and `select()`s kept.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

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
    for line in output.lines() {
        let queried: QueriedTarget = serde_json::from_str(line)?;
        if let Some(answer) = queried.into_answer(workspace) {
            answers
                .entry(answer.label.package.clone())
                .or_default()
                .push(answer);
        }
    }
    Ok(answers)
}

/// One line of `--output=streamed_jsonproto`. Whatever has its default value is left out.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueriedTarget {
    rule: Option<QueriedRule>,
    package_group: Option<QueriedGroup>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueriedRule {
    name: String,
    rule_class: String,
    /// `path:line:column`.
    location: String,
    attribute: Vec<QueriedValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueriedGroup {
    name: String,
    contained_package: Vec<String>,
    included_package_group: Vec<String>,
}

/// An attribute, which has a `name`, or one arm of a `select()`, which has a `label`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueriedValue {
    name: String,
    label: String,
    boolean_value: Option<bool>,
    string_value: String,
    string_list_value: Vec<String>,
    string_dict_value: Vec<DictEntry>,
    label_keyed_string_dict_value: Vec<DictEntry>,
    selector_list: SelectorList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DictEntry {
    key: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SelectorList {
    elements: Vec<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Selector {
    entries: Vec<QueriedValue>,
}

impl QueriedTarget {
    fn into_answer(self, workspace: &Workspace) -> Option<Answer> {
        if let Some(group) = self.package_group {
            return Some(Answer {
                label: workspace.label(&group.name, &Package::default())?,
                kind: Kind::PackageGroup,
                line: None,
                attributes: BTreeMap::from([
                    ("packages".to_owned(), Values::of(group.contained_package)),
                    (
                        "includes".to_owned(),
                        Values::of(group.included_package_group),
                    ),
                ]),
            });
        }
        let rule = self.rule?;
        let attributes = rule.attribute.into_iter();
        Some(Answer {
            label: workspace.label(&rule.name, &Package::default())?,
            kind: Kind::of(&rule.rule_class),
            line: rule.location.rsplit(':').nth(1)?.parse().ok(),
            attributes: attributes
                .map(|value| (value.name.clone(), value.into_values()))
                .collect(),
        })
    }
}

impl QueriedValue {
    fn into_values(self) -> Values {
        if let Some(flag) = self.boolean_value {
            return Values::of([u8::from(flag).to_string()]);
        }
        let mut texts = Vec::new();
        for entry in self
            .string_dict_value
            .iter()
            .chain(&self.label_keyed_string_dict_value)
        {
            texts.push(format!("{}={}", entry.key, entry.value));
        }
        texts.extend(self.string_list_value);
        if !self.string_value.is_empty() {
            texts.push(self.string_value);
        }
        let mut values = Values::of(texts);
        for selector in self.selector_list.elements {
            let arms = selector
                .entries
                .into_iter()
                .map(|arm| (arm.label.clone(), arm.into_values()));
            values.extend(Values::select(arms.collect(), None));
        }
        values
    }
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
