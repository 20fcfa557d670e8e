//! Drops advice to do what is already done, and grants each fix its safety.

use crate::bazel::Kind;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Offer, Remedy};
use crate::diagnose::{Cause, Change, Edit, Finding, Fix, FixKind, Safety, Value};
use crate::evidence::Assumption;
use crate::link::Linker;

pub fn add_remedy(facts: &Facts<'_>, finding: &mut Finding, remedy: Remedy) {
    if is_done(facts, &remedy) {
        return tracing::debug!("dropped advice to do what is already done: {}", remedy.text);
    }
    finding.fixes.push(Fix {
        kind: remedy.kind,
        safety: safety(facts, finding, &remedy),
        text: remedy.text,
        edits: remedy.edits,
        caveat: remedy.caveat,
        flags: remedy.flags,
    });
}

fn is_done(facts: &Facts<'_>, remedy: &Remedy) -> bool {
    match remedy.kind {
        FixKind::Flag => remedy.flags.iter().all(|flag| is_in_effect(facts, flag)),
        FixKind::AddDep | FixKind::AddSource | FixKind::AddLinkopt | FixKind::SetAttribute => {
            remedy.edits.iter().all(|edit| is_written(facts, edit))
        }
        _ => false,
    }
}

fn is_in_effect(facts: &Facts<'_>, flag: &str) -> bool {
    let failure = facts.failure;
    let Some(option) = flag.strip_prefix("--linkopt=") else {
        return failure.flags.iter().any(|given| given == flag);
    };
    match option.strip_prefix("-fuse-ld=") {
        // A later option may have overridden one that is on the line.
        Some(name) => failure.linker == Linker::from_name(name),
        None => {
            failure.line().is_some_and(|line| line.has_argument(option))
                || failure.flags.iter().any(|given| given == flag)
        }
    }
}

fn is_written(facts: &Facts<'_>, edit: &Edit) -> bool {
    let targets = facts.targets;
    let Some(target) = targets.get(&edit.subject) else {
        return false;
    };
    // What a macro drops has to be added inside it, whatever its call says.
    if edit.obstacle.is_some() {
        return false;
    }
    match &edit.change {
        Change::Add(Value::Label(label)) => targets
            .labels(&target, edit.attribute)
            .iter()
            .any(|(own, item)| own == label && item.guard.is_none()),
        Change::Add(Value::Text(text)) => target
            .attribute(edit.attribute)
            .items
            .iter()
            .any(|item| *item.text == **text && item.guard.is_none()),
        Change::SetTrue => target.is_set(edit.attribute),
        Change::AddUnder(..) | Change::Remove(_) => false,
    }
}

fn safety(facts: &Facts<'_>, finding: &Finding, remedy: &Remedy) -> Safety {
    let changes_policy = matches!(
        remedy.kind,
        FixKind::MoveDep | FixKind::WidenVisibility | FixKind::SetAttribute
    );
    if remedy.edits.is_empty()
        || remedy.offer == Offer::Suggestion
        || gives_main_to_nothing(facts, finding)
    {
        Safety::Manual
    } else if remedy.offer == Offer::OneOfSeveral
        || finding.assumptions.iter().any(Assumption::is_conflict)
    {
        Safety::Choice
    } else if changes_policy {
        Safety::Policy
    } else {
        Safety::Safe
    }
}

/// A framework's `main` suits only a test, and in one with no sources it would pass without running anything.
fn gives_main_to_nothing(facts: &Facts<'_>, finding: &Finding) -> bool {
    if finding.cause != Cause::MissingMain {
        return false;
    }
    match finding
        .user
        .as_ref()
        .and_then(|user| facts.targets.get(user))
    {
        Some(target) => target.kind != Kind::Test || target.attribute("srcs").items.is_empty(),
        None => true,
    }
}
