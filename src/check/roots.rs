//! What a build's events say of the targets that the aspect was applied to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashMap;

use crate::bazel::Workspace;
use crate::bazel::events::{AbortReason, BuildEvent, FileSetId};
use crate::label::{Label, Package};

pub const NODE_GROUP: &str = "linkdoc_node";

#[derive(Default)]
pub struct CheckedRoots {
    /// Of the targets whose summaries, and whose deps' summaries, are all up to date.
    pub nodes: BTreeSet<PathBuf>,
    /// All that the patterns match.
    pub matched: BTreeSet<Label>,
    /// Targets and patterns, each with the reason.
    pub unchecked: BTreeMap<String, String>,
    /// Those of which the aspect has told, for good or ill.
    visited: BTreeSet<Label>,
    /// The mnemonics of the actions that have failed so far.
    failed_actions: BTreeSet<String>,
    file_sets: HashMap<FileSetId, Vec<PathBuf>>,
}

impl CheckedRoots {
    /// After a build that failed. An aspect that fails in analysis leaves no event of its own.
    pub fn note_unvisited(&mut self) {
        for label in self.matched.difference(&self.visited) {
            self.unchecked
                .entry(label.to_string())
                .or_insert("Bazel could not apply the aspect to it".into());
        }
    }

    pub fn read(&mut self, event: &BuildEvent, workspace: &Workspace) {
        if let Some((id, set)) = event
            .id
            .named_set
            .as_ref()
            .zip(event.named_set_of_files.as_ref())
        {
            let nodes = set.files.iter().filter(|file| file.name.ends_with(".node"));
            self.file_sets
                .insert(id.clone(), nodes.map(|file| file.action_path()).collect());
        }
        if let Some((target, completed)) = event
            .id
            .target_completed
            .as_ref()
            .zip(event.completed.as_ref())
        {
            let label = workspace.label(&target.label, &Package::default());
            if target
                .aspect
                .as_ref()
                .is_some_and(|aspect| aspect.contains("linkdoc_check"))
            {
                self.visited.extend(label.clone());
            }
            self.matched.extend(label);
            let groups = completed
                .output_groups
                .iter()
                .filter(|group| completed.success && group.name == NODE_GROUP);
            for id in groups.flat_map(|group| &group.file_sets) {
                self.nodes
                    .extend(self.file_sets.get(id).into_iter().flatten().cloned());
            }
        }
        if let Some(action) = &event.action
            && !action.success
        {
            self.failed_actions.insert(action.mnemonic.clone());
        }
        if let Some(reason) = why_unchecked(event, &self.failed_actions)
            && let Some(name) = subject(event, workspace)
        {
            self.unchecked
                .entry(name)
                .or_insert_with(|| reason.to_owned());
        }
    }
}

fn why_unchecked(event: &BuildEvent, failed_actions: &BTreeSet<String>) -> Option<&'static str> {
    let aspect = event
        .id
        .target_completed
        .as_ref()
        .and_then(|id| id.aspect.as_deref());
    if let Some(completed) = &event.completed
        && !completed.success
        && aspect.is_none_or(|aspect| aspect.contains("linkdoc_check"))
    {
        if failed_actions
            .iter()
            .any(|mnemonic| mnemonic.starts_with("Linkdoc"))
        {
            return Some(
                "an action failed for it or one of its deps, perhaps one of linkdoc's own",
            );
        }
        return Some("it, or one of its deps, did not compile");
    }
    match event.aborted.as_ref()?.reason {
        // Bazel skips a target that is incompatible with the platform, and so does the gate.
        AbortReason::Skipped => None,
        AbortReason::Other => Some("Bazel could not load or analyse it"),
    }
}

/// The target or the pattern that an event is about.
fn subject(event: &BuildEvent, workspace: &Workspace) -> Option<String> {
    let id = &event.id;
    if let Some(target) = id
        .target_completed
        .as_ref()
        .or(id.target_configured.as_ref())
    {
        let label = workspace.label(&target.label, &Package::default());
        return Some(label.map_or(target.label.clone(), |label| label.to_string()));
    }
    let patterns = id.pattern_skipped.as_ref().or(id.pattern.as_ref())?;
    patterns.pattern.first().cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason_after_failure_of(mnemonic: &str) -> String {
        let events = [
            serde_json::json!({"id": {}, "action": {"type": mnemonic}}),
            serde_json::json!({"id": {"targetCompleted": {"label": "//:a"}}, "completed": {}}),
        ];
        let mut roots = CheckedRoots::default();
        for event in events {
            roots.read(
                &serde_json::from_value(event).unwrap(),
                &Workspace::default(),
            );
        }
        roots.unchecked.remove("//:a").unwrap()
    }

    #[test]
    fn a_failed_summary_is_no_failed_compile() {
        assert!(reason_after_failure_of("CppCompile").contains("did not compile"));
        assert!(reason_after_failure_of("LinkdocSummary").contains("linkdoc's own"));
    }
}
