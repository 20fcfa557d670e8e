//! Conditions that keep an edge or a file out of a build, and the flags that turn them.

use std::collections::BTreeSet;

use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Switch};
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::Remedy;
use crate::label::Label;

fn switch(facts: &Facts<'_>, owner: &Label, guard: &Guard) -> Option<Switch> {
    facts
        .targets
        .switch(owner, guard.branch.as_ref()?, &facts.failure.flags)
}

/// `inside if_static() at se/BUILD:8, only when //xla:shared is off`.
pub fn describe_guard(facts: &Facts<'_>, owner: &Label, guard: &Guard) -> String {
    let mut text = format!("inside {}()", guard.wrapper.as_deref().unwrap_or("select"));
    if let Some(site) = facts.site(owner, "name") {
        text += &format!(
            " at {}:{}",
            site.path.display(),
            guard.line.unwrap_or_else(|| site.line())
        );
    }
    if let Some(switch) = switch(facts, owner, guard) {
        text += &format!(
            ", only when {} is {}",
            switch.condition,
            if switch.turn_on { "on" } else { "off" }
        );
    }
    text
}

/// The config and the bare flags that turn all of these guards.
pub fn turn_on(facts: &Facts<'_>, guards: &[(&Label, &Guard)], effect: &str) -> Option<Remedy> {
    let mut switches: Vec<_> = guards
        .iter()
        .filter_map(|(owner, guard)| switch(facts, owner, guard))
        .collect();
    if switches.iter().any(|switch| !switch.seems_taken) {
        switches.retain(|switch| !switch.seems_taken);
    }
    let (mut bare, mut flags) = (BTreeSet::new(), BTreeSet::new());
    for switch in switches {
        bare.extend(switch.flags.clone());
        match switch.config {
            Some(config) => flags.extend([format!("--config={config}")]),
            None => flags.extend(switch.flags),
        }
    }
    if flags.is_empty() {
        return None;
    }
    let mut effect = effect.to_owned();
    if flags != bare {
        effect += &format!(", by setting {}", Vec::from_iter(bare).join(" "));
    }
    Some(Remedy::flags(Vec::from_iter(flags), &effect))
}

pub fn turn_path_on(facts: &Facts<'_>, path: &[Edge]) -> Option<Remedy> {
    let first = path.iter().find(|edge| edge.guard.is_some())?;
    let guards: Vec<_> = path
        .iter()
        .filter_map(|edge| Some((&edge.from, edge.guard.as_deref()?)))
        .collect();
    turn_on(
        facts,
        &guards,
        &format!("turns on {} -> {}", first.from, first.to),
    )
}
