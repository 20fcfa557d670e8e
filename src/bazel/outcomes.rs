//! What became of each target of a build, by its events.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::Workspace;
use super::events::{AbortReason, BuildEvent};
use crate::label::{Label, Package};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetEnd {
    Built,
    TestFailed,
    Failed,
    /// It did not load, or analysis refused it.
    Refused,
    Skipped,
}

impl fmt::Display for TargetEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Built => "builds",
            Self::TestFailed => "fails its test",
            Self::Failed => "fails to build",
            Self::Refused => "is refused by Bazel",
            Self::Skipped => "is skipped as incompatible",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Outcomes {
    /// Of the targets that were asked for.
    pub ends: BTreeMap<Label, TargetEnd>,
    /// The targets whose link ran, however it ended. Bazel tells of one that succeeds only on request.
    pub linked: BTreeSet<Label>,
    /// The same for a compile.
    pub compiled: BTreeSet<Label>,
}

impl Outcomes {
    pub fn read(&mut self, event: &BuildEvent, workspace: &Workspace) {
        let id = &event.id;
        if let Some((action, result)) = id.action_completed.as_ref().zip(event.action.as_ref())
            && let Some(label) = action
                .label
                .as_ref()
                .and_then(|text| workspace.label(text, &Package::default()))
        {
            if result.is_link() {
                self.linked.insert(label);
            } else if result.mnemonic.ends_with("Compile") {
                self.compiled.insert(label);
            }
        }
        let target = [
            &id.target_completed,
            &id.target_configured,
            &id.test_summary,
        ]
        .into_iter()
        .flatten()
        .next();
        if let Some(target) = target
            && target.aspect.is_none()
            && let Some(end) = end_in(event)
            && let Some(label) = workspace.label(&target.label, &Package::default())
        {
            self.record(label, end);
        }
    }

    /// A target may be built in several configurations, and the worst counts.
    pub fn record(&mut self, label: Label, end: TargetEnd) {
        let known = self.ends.entry(label).or_insert(end);
        *known = end.max(*known);
    }

    pub fn has_linked(&self, label: &Label) -> bool {
        self.linked.contains(label)
            || self
                .ends
                .get(label)
                .is_some_and(|end| *end <= TargetEnd::TestFailed)
    }

    /// A target that fared better in an earlier build, with how it fares now.
    pub fn setback_since<'e>(&self, earlier: &'e Self) -> Option<(&'e Label, TargetEnd)> {
        earlier.ends.iter().find_map(|(label, was)| {
            let now = self
                .ends
                .get(label)
                .copied()
                .unwrap_or(TargetEnd::Refused.max(*was));
            if now > *was { Some((label, now)) } else { None }
        })
    }
}

fn end_in(event: &BuildEvent) -> Option<TargetEnd> {
    if let Some(summary) = &event.test_summary {
        return Some(
            if matches!(summary.overall_status.as_str(), "PASSED" | "FLAKY") {
                TargetEnd::Built
            } else {
                TargetEnd::TestFailed
            },
        );
    }
    if let Some(completed) = &event.completed {
        return Some(if completed.success {
            TargetEnd::Built
        } else {
            TargetEnd::Failed
        });
    }
    match event.aborted.as_ref()?.reason {
        // Its target's own event tells why it did not run.
        _ if event.id.test_summary.is_some() => None,
        AbortReason::Skipped => Some(TargetEnd::Skipped),
        AbortReason::Other => Some(TargetEnd::Refused),
    }
}
