//! The compiles that an edit changes. Headers and `defines` spread along other edges than code does.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::{Facts, Had};
use crate::bazel::{Edge, Target};
use crate::label::Label;

/// The libraries whose headers and `defines` an edge gives to its user, and so to that one's dependents.
pub struct Exposure {
    pub user: Label,
    /// Those that the user is not sure to pass on today.
    pub new: Vec<Arc<Target>>,
    pub had: Rc<BTreeSet<Label>>,
}

/// The targets whose compiles would gain something.
pub(super) struct Audience {
    pub targets: BTreeSet<Label>,
    /// Those, and the libraries whose headers any of them may get today.
    pub sees: BTreeSet<Label>,
}

impl Facts<'_> {
    pub fn exposure(&self, user: &Label, dep: &Label) -> Exposure {
        let had = self.had_by(user, Had::Headers);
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

    /// Whether its end's headers may reach a compile of one of `viewers`, if its start's do.
    fn may_show(&self, edge: &Edge, viewers: &BTreeSet<Label>) -> bool {
        self.may_pass_headers(edge) || (edge.keeps_headers() && viewers.contains(&edge.from))
    }

    /// Those that get the user's headers, less those that are sure to get `library`'s today.
    pub(super) fn audience(&self, user: &Label, library: Option<&Label>) -> Audience {
        let graph = self.targets;
        let mut targets =
            graph.reached_by_headers(user, |edge| self.may_pass_headers(edge), |_| true);
        if let Some(library) = library {
            let is_on = |edge: &Edge| self.is_edge_on(edge);
            targets = &targets - &graph.reached_by_headers(library, Edge::passes_headers, is_on);
        }
        let mut sees = graph.closure_of_all(targets.clone(), |edge| self.may_show(edge, &targets));
        // Whoever gets the library's own files gets all that comes with them.
        sees.retain(|label| Some(label) != library);
        Audience { targets, sees }
    }

    /// One that builds today, and links any of these targets.
    pub(super) fn program_with_any<'l>(
        &self,
        labels: impl IntoIterator<Item = &'l Label>,
    ) -> Option<Label> {
        let mut labels = labels.into_iter();
        labels.find_map(|label| self.program_without(label, None))
    }

    /// One that builds today, and has a compile of the audience that may get a library's headers.
    pub(super) fn program_seeing(&self, audience: &Audience, library: &Label) -> Option<Label> {
        if !audience.sees.contains(library) {
            return None;
        }
        self.program_with_any(audience.targets.iter().filter(|viewer| {
            let own = BTreeSet::from([(*viewer).clone()]);
            let follows = |edge: &Edge| self.may_show(edge, &own);
            self.targets.path(viewer, library, follows).is_some()
        }))
    }
}
