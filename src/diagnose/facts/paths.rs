//! How two targets stand to each other in the BUILD files.

use std::cell::RefCell;
use std::path::PathBuf;

use foldhash::HashSet;

use super::{Facts, Question};
use crate::bazel::{Edge, Kind, modified};
use crate::label::Label;

/// What the BUILD files say of the way from a user to a provider.
#[derive(Clone, Debug)]
pub enum Standing {
    NoPath,
    /// The user is the provider.
    SameTarget,
    /// The user lists the provider, or an alias of it, under a condition.
    ConditionalDep(Vec<Edge>),
    /// A longer path has a condition on it.
    ConditionalPath,
    /// A path leads through an unread rule or a program, which may not pass the provider on.
    Doubtful,
    Certain(Vec<Edge>),
}

/// The targets that are known not to depend on the latest user. Its many providers share most of their deps.
#[derive(Default)]
pub struct Independents(RefCell<(Option<Label>, HashSet<Label>)>);

impl Facts<'_> {
    pub fn standing(&self, user: &Label, provider: &Label) -> Standing {
        if provider == user || self.rule(user).is_some_and(|rule| rule.label == *provider) {
            return Standing::SameTarget;
        }
        let path = self.link_path(user, provider);
        let Some([first, rest @ ..]) = path.as_deref() else {
            return Standing::NoPath;
        };
        let is_direct = rest.iter().all(|edge| edge.attribute == "actual");
        let path = [std::slice::from_ref(first), rest].concat();
        if is_direct && !self.is_edge_on(first) {
            Standing::ConditionalDep(path)
        } else if !path.iter().all(|edge| self.is_edge_on(edge)) {
            Standing::ConditionalPath
        } else if is_direct || path.iter().all(|edge| self.passes_on(&edge.from, user)) {
            Standing::Certain(path)
        } else {
            Standing::Doubtful
        }
    }

    fn passes_on(&self, label: &Label, user: &Label) -> bool {
        self.targets.get(label).is_some_and(|target| {
            !target.is_guess() && (target.kind != Kind::Binary || label == user)
        })
    }

    /// Whether a target's code is meant to be in this link.
    pub fn is_linked(&self, question: &Question<'_>, label: &Label) -> bool {
        let mut starts = question.user.iter().chain(&self.failure.target);
        !self.inputs_of_target(label).is_empty()
            || starts.any(|from| self.targets.path(from, label, Edge::can_link).is_some())
    }

    /// The path by which `provider` already depends on `user`.
    pub fn cycle(&self, user: &Label, provider: &Label) -> Option<Vec<Edge>> {
        if !self.may_depend_on(provider, user) {
            return None;
        }
        self.targets
            .path(provider, user, |edge| edge.guard.is_none())
            .filter(|path| !path.is_empty())
    }

    /// By any edge, in any build.
    pub fn may_depend_on(&self, provider: &Label, user: &Label) -> bool {
        let (latest, independents) = &mut *self.independents.0.borrow_mut();
        if latest.replace(user.clone()).as_ref() != Some(user) {
            independents.clear();
        }
        let is_new = |edge: &Edge| !independents.contains(&edge.to);
        let reached = self.targets.closure(provider, is_new);
        let has_user = reached.contains(user);
        if !has_user {
            independents.extend(reached);
        }
        has_user
    }

    /// Whether a target other than the user may take the edge: it must not form a cycle, nor undo a `select()` of its own.
    pub fn can_add(&self, from: &Label, provider: &Label) -> bool {
        let targets = self.targets;
        targets.path(provider, from, |_| true).is_none()
            && targets.path(from, provider, Edge::can_link).is_none()
            && !targets.breaks_testonly(from, provider)
    }

    /// A target's BUILD file, if that could not be read in full.
    pub fn unread_build_file(&self, label: &Label) -> Option<PathBuf> {
        let workspace = self.workspace();
        let path = workspace.build_file(&label.package)?;
        if workspace.gaps.is_unread(&path) {
            Some(workspace.gaps.shown(&path))
        } else {
            None
        }
    }

    /// Whether a target's BUILD file is seen to have changed after the failure.
    pub fn was_edited_since(&self, label: &Label) -> bool {
        let (Some(failed), Some(target)) = (self.failure.time, self.rule(label)) else {
            return false;
        };
        // Every file of a fresh checkout is newer than a log that was downloaded before it.
        let was_here = self.failure.link.is_some()
            || self
                .workspace()
                .checked_out()
                .is_some_and(|time| time <= failed);
        was_here && modified(&target.file.path) > Some(failed)
    }
}
