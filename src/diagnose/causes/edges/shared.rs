//! Where several users miss one provider through the same header-only target, one edge from that target serves all.

use std::collections::BTreeMap;

use super::{Planner, add_dep};
use crate::bazel::Edge;
use crate::diagnose::proposal::Remedy;
use crate::diagnose::{Cause, Finding};
use crate::label::Label;

const MAX_USERS: usize = 50;

impl Planner<'_> {
    /// Each with the position of a finding that it suits.
    pub fn shared_edges(&self, findings: &[Finding]) -> Vec<(usize, Remedy)> {
        let mut by_provider = BTreeMap::<_, Vec<_>>::new();
        for (position, finding) in findings.iter().enumerate() {
            if let (Cause::MissingDep | Cause::LinkOrder, Some(user), Some(best)) =
                (finding.cause, &finding.user, finding.providers.first())
            {
                by_provider
                    .entry(&best.target)
                    .or_default()
                    .push((position, user));
            }
        }
        let mut offers = Vec::new();
        for (provider, users) in by_provider {
            if !(2..=MAX_USERS).contains(&users.len()) {
                continue;
            }
            let symbol = &findings[users[0].0].symbols[0].symbol;
            let Some(owner) = self
                .facts
                .declaring_targets(symbol)
                .into_iter()
                .find(|owner| self.serves_all(owner, provider, &users))
            else {
                continue;
            };
            let mut remedy = add_dep(self.facts, &owner, provider).as_suggestion();
            remedy.text = format!("one edge serves all {} users: {}", users.len(), remedy.text);
            for (position, _) in users {
                let mut edits = findings[position].fixes.iter().flat_map(|fix| &fix.edits);
                if edits.all(|edit| edit.subject != owner) {
                    offers.push((position, remedy.clone()));
                }
            }
        }
        offers
    }

    fn serves_all(&self, owner: &Label, provider: &Label, users: &[(usize, &Label)]) -> bool {
        let targets = self.facts.targets;
        users.iter().all(|(_, user)| {
            *user != owner && targets.path(user, owner, Edge::always_links).is_some()
        }) && self.facts.deps_attribute(owner).is_some()
            && self.facts.can_add(owner, provider)
            && targets.is_visible(provider, &owner.package) != Some(false)
    }
}
