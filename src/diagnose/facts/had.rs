//! What a user has for certain before an edit.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::Facts;
use crate::bazel::Edge;
use crate::label::Label;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Had {
    /// In this build.
    Code,
    /// In this build, to pass on.
    Headers,
    /// In every build, for any platform.
    Always,
    /// In every build, and not only through a tool.
    AlwaysHere,
}

type Labels = Rc<BTreeSet<Label>>;

/// Those of the latest user. A user's edges are judged one after another, and all users' sets would not fit in memory.
#[derive(Default)]
pub struct LatestHad(RefCell<HashMap<Had, (Label, Labels)>>);

impl Facts<'_> {
    pub fn had_by(&self, user: &Label, how: Had) -> Labels {
        if let Some((latest, labels)) = self.latest_had.0.borrow().get(&how)
            && latest == user
        {
            return labels.clone();
        }
        let follows = |edge: &Edge| match how {
            Had::Code => edge.can_link() && self.is_edge_on(edge),
            Had::Headers => edge.passes_headers() && self.is_edge_on(edge),
            Had::Always => edge.guard.is_none(),
            Had::AlwaysHere => edge.guard.is_none() && !edge.is_to_tool(),
        };
        let labels = Rc::new(self.targets.closure(user, follows));
        let mut latest = self.latest_had.0.borrow_mut();
        latest.insert(how, (user.clone(), labels.clone()));
        labels
    }
}
