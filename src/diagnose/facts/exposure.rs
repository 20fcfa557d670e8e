//! The compiles that a new edge changes. Headers and `defines` spread along other edges than code does.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Facts;
use crate::bazel::{Edge, Target};
use crate::label::Label;

/// The libraries whose headers and `defines` an edge gives to its user.
pub struct Exposure {
    pub user: Label,
    /// Those that the user's compiles are not sure to get today.
    pub new: Vec<Arc<Target>>,
    pub had: BTreeSet<Label>,
}

impl Facts<'_> {
    pub fn exposure(&self, user: &Label, dep: &Label) -> Exposure {
        let had = self.targets.closure(user, |edge| {
            let is_own = edge.attribute == "implementation_deps" && edge.from == *user;
            (edge.passes_headers() || is_own) && self.is_edge_on(edge)
        });
        let gained = self.targets.closure(dep, |edge| {
            !had.contains(&edge.from) && self.may_pass_headers(edge) && !self.is_edge_off(edge)
        });
        let new = gained.difference(&had);
        Exposure {
            user: user.clone(),
            new: new.filter_map(|label| self.targets.get(label)).collect(),
            had,
        }
    }

    fn may_pass_headers(&self, edge: &Edge) -> bool {
        edge.passes_headers() || (!edge.can_link() && self.targets.may_link(edge))
    }

    /// A library, and the targets whose compiles may get its headers.
    pub(super) fn viewers_of(&self, library: &Label) -> BTreeSet<Label> {
        self.targets
            .reached_by_headers(library, |edge| self.may_pass_headers(edge), |_| true)
    }

    /// Those that get the headers of `library` through the user, and are not sure to today.
    pub(super) fn new_viewers(&self, user: &Label, library: &Label) -> BTreeSet<Label> {
        let old = self
            .targets
            .reached_by_headers(library, Edge::passes_headers, |edge| self.is_edge_on(edge));
        &self.viewers_of(user) - &old
    }

    /// One that builds today, and links any of these targets.
    pub(super) fn program_with_any<'l>(
        &self,
        labels: impl IntoIterator<Item = &'l Label>,
    ) -> Option<Label> {
        let mut labels = labels.into_iter();
        labels.find_map(|label| self.program_without(label, None))
    }
}
