//! Drops advice to do what is already done.

use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::Remedy;
use crate::diagnose::{Change, Edit, Finding, Fix, FixKind, Safety, Value};
use crate::link::Linker;

/// The fix is manual until it is granted more.
pub fn add_remedy(facts: &Facts<'_>, finding: &mut Finding, remedy: Remedy) {
    if is_done(facts, &remedy) {
        return tracing::debug!("dropped advice to do what is already done: {}", remedy.text);
    }
    finding.fixes.push(Fix {
        kind: remedy.kind,
        safety: Safety::Manual,
        offer: remedy.offer,
        reservation: None,
        rivals: Default::default(),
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
