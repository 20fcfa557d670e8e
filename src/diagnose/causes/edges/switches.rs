//! Conditions that keep an edge or a file out of a build, and the flags that turn them.

use std::collections::BTreeSet;

use crate::bazel::starlark::{Branch, Condition, Guard};
use crate::bazel::{Edge, Requirement};
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::Remedy;
use crate::label::Label;

/// `inside if_static() at se/BUILD:8, only when //xla:shared is off`.
pub fn describe_guard(facts: &Facts<'_>, owner: &Label, guard: &Guard) -> String {
    let blamed = guard.layers().max_by_key(|layer| {
        blame(
            facts,
            &facts
                .targets
                .layer_requirement(&owner.package, &layer.condition),
        )
    });
    let guard = blamed.unwrap_or(guard);
    if let Condition::Flag { flag, .. } = &guard.condition {
        return format!("there only while the flag {flag} points at it");
    }
    let mut text = format!("inside {}()", guard.wrapper().unwrap_or("select"));
    if let Some(site) = facts.site(owner, "name") {
        text += &format!(
            " at {}:{}",
            site.path.display(),
            guard.line().unwrap_or_else(|| site.line())
        );
    }
    if let Some(branch) = guard.branch()
        && let Some(condition) = deciding_condition(facts, owner, branch)
    {
        text += &format!(
            ", only when {condition} is {}",
            if branch.is_default() { "off" } else { "on" }
        );
    }
    text
}

/// How likely it is that a requirement was not met.
fn blame(facts: &Facts<'_>, requirement: &Requirement) -> u8 {
    match facts.setup().holds(requirement) {
        Some(false) => 3,
        None => 2,
        Some(true) => u8::from(!facts.setup().surely_holds(requirement)),
    }
}

/// Of the conditions that stand in front of a default, the one that is on is to blame.
fn deciding_condition(facts: &Facts<'_>, owner: &Label, branch: &Branch) -> Option<Label> {
    if !branch.is_default() {
        return facts.label_in(owner, branch.condition());
    }
    let others = branch
        .others()
        .filter_map(|text| facts.label_in(owner, text));
    others.min_by_key(|condition| blame(facts, &facts.targets.condition(condition)))
}

/// The config, or else the bare flags, that would surely turn all of these guards.
pub fn turn_on(facts: &Facts<'_>, guards: &[(&Label, &Guard)], effect: &str) -> Option<Remedy> {
    turn_on_with(facts, guards, BTreeSet::new(), effect)
}

/// `on_the_way` are further targets that the build then has.
fn turn_on_with(
    facts: &Facts<'_>,
    guards: &[(&Label, &Guard)],
    mut on_the_way: BTreeSet<Label>,
    effect: &str,
) -> Option<Remedy> {
    let mut all = Vec::new();
    for (owner, guard) in guards {
        let failed = facts.failure.target.as_ref();
        let path = failed.and_then(|failed| facts.link_path(failed, owner));
        on_the_way.extend(path.into_iter().flatten().map(|edge| edge.from));
        on_the_way.insert((*owner).clone());
        all.push(facts.requirement(owner, guard));
        let clashing = facts.targets.clashing(&owner.package, guard).into_iter();
        all.extend(
            clashing
                .filter(|other| facts.setup().holds(other) == Some(true))
                .map(|other| Requirement::Not(Box::new(other))),
        );
    }
    let ambiguities = on_the_way
        .iter()
        .flat_map(|label| facts.targets.ambiguities(label));
    let ambiguities = Vec::from_iter(ambiguities);
    let switch = facts.setup().switch(&Requirement::All(all), &ambiguities)?;
    let bare: Vec<_> = switch
        .settings
        .iter()
        .map(|setting| setting.as_flag())
        .collect();
    Some(match switch.config {
        Some(config) => Remedy::flags(
            vec![format!("--config={config}")],
            &format!("{effect}, by setting {}", bare.join(" ")),
        ),
        None if switch.is_usual => Remedy::flags(
            bare,
            &format!("{effect}; no known flag says otherwise, so look for a flag that changed it"),
        ),
        None => Remedy::flags(bare, effect),
    })
}

/// The first edge of a path that is likeliest to be off, with its guard.
pub fn weakest_edge<'p>(facts: &Facts<'_>, path: &'p [Edge]) -> Option<(&'p Edge, &'p Guard)> {
    let guarded = path
        .iter()
        .rev()
        .filter_map(|edge| Some((edge, edge.guard.as_deref()?)));
    guarded.max_by_key(|(edge, guard)| blame(facts, &facts.requirement(&edge.from, guard)))
}

pub fn turn_path_on(facts: &Facts<'_>, path: &[Edge]) -> Option<Remedy> {
    let (weakest, _) = weakest_edge(facts, path)?;
    let guards: Vec<_> = path
        .iter()
        .filter_map(|edge| Some((&edge.from, edge.guard.as_deref()?)))
        .collect();
    turn_on_with(
        facts,
        &guards,
        path.iter().map(|edge| edge.to.clone()).collect(),
        &format!("turns on {} -> {}", weakest.from, weakest.to),
    )
}
