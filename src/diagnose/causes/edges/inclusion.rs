//! Finds an edge that Bazel would accept between a file's owner and a header's.

use super::add_dep_under;
use super::placement::{Need, Placement, why_nameless};
use super::{Planner, describe_path};
use crate::bazel::Edge;
use crate::diagnose::facts::{Standing, Want};
use crate::diagnose::proposal::Remedy;
use crate::diagnose::{Change, FixKind, NoteKind, Value};
use crate::failure::log::InclusionFault;
use crate::label::Label;
use crate::providers::Provider;

impl Planner<'_> {
    /// For a header that the BUILD files do not give to the failed compile.
    pub fn place_header(&self, want: &Want, owner: &Label, provider: &Label) -> Placement {
        let (facts, all) = (self.facts, &want.ranked.providers);
        let need = Need {
            user: owner,
            provider,
            all: if self.has_chooser(provider, all) {
                all
            } else {
                &all[..1]
            },
            proviso: want.proviso.clone(),
        };
        let mut placement = Placement::new(facts.standing(owner, provider));
        let compiled = facts
            .failure
            .target
            .as_ref()
            .filter(|failed| *failed != owner);
        let for_compiled = compiled.map(|user| Need {
            user,
            proviso: None,
            ..need
        });
        if let Some(advice) = self.why_no_header_edge(owner, provider) {
            placement.remedies.push(advice);
        } else if let Some(remedy) = self.make_dep_public(want, owner, provider) {
            let why = format!(
                "{provider} is in the implementation_deps of {owner}, which its dependents do not get"
            );
            placement.note(NoteKind::Why, why);
            placement.remedies.push(remedy);
        } else if let Standing::ConditionalDep(path) = placement.standing.clone() {
            self.move_out_of_condition(owner, &path, &mut placement);
        } else if let Some(back) = facts.cycle(owner, provider) {
            placement.note(
                NoteKind::Cycle,
                format!(
                    "an edge from {owner} would close a cycle: {owner} -> {}",
                    describe_path(&back)
                ),
            );
            if let Some(need) =
                for_compiled.filter(|need| facts.cycle(need.user, provider).is_none())
            {
                self.add_header_edge(want, &need, &mut placement);
            }
            let spelling = &want.header.spelling;
            placement.remedies.push(Remedy::advice(format!("move {spelling} into a library of its own, and let {owner} and {provider} depend on that")));
        } else {
            self.add_header_edge(want, &need, &mut placement);
            // An edge in a fetched repository is right but out of reach, so the user's own comes first.
            if let Some(need) = for_compiled
                && !facts.is_in_checkout_repository(&owner.package.repository)
                && facts.is_in_checkout_repository(&need.user.package.repository)
                && why_nameless(need.user, provider).is_none()
            {
                placement
                    .remedies
                    .splice(..0, self.header_edge(want, &need).map(|(remedy, _)| remedy));
            }
            self.offer_switches(&need, &mut placement);
        }
        placement
    }

    /// Whether a `select()` picks among the offers. A library that merely has two twins is no way to either.
    fn has_chooser(&self, provider: &Label, all: &[Provider]) -> bool {
        let targets = self.facts.targets;
        // Whatever reaches one of two that depend on each other reaches both.
        let is_apart = |other: &Provider| {
            [(provider, &other.target), (&other.target, provider)]
                .iter()
                .all(|(from, to)| {
                    // Twins that one call makes are no facade and its arm.
                    let is_one_call = targets.call_label(from) == targets.call_label(to);
                    let joins =
                        |edge: &Edge| edge.always_links() || (is_one_call && edge.can_link());
                    targets.path(from, to, joins).is_none()
                })
        };
        all.iter().any(is_apart)
            && targets
                .forwarders(provider, true)
                .iter()
                .any(|(label, path)| {
                    path.iter().any(|edge| edge.guard.is_some()) && self.facts.is_facade(label, all)
                })
    }

    fn why_no_header_edge(&self, owner: &Label, provider: &Label) -> Option<Remedy> {
        why_nameless(owner, provider)
            .or_else(|| Some(Remedy::advice(self.why_no_edge(owner, provider)?)))
    }

    fn make_dep_public(&self, want: &Want, owner: &Label, provider: &Label) -> Option<Remedy> {
        let targets = self.facts.targets;
        let is_it = |edge: &Edge| {
            edge.keeps_headers()
                && targets
                    .path(&edge.to, provider, |step| step.attribute == "actual")
                    .is_some()
        };
        let edge = targets
            .edges(owner)
            .into_iter()
            .find(is_it)
            .filter(|_| want.is_public)?;
        // The owner's own compile lacks it only for its condition.
        if self.facts.failure.target.as_ref() == Some(owner) && self.facts.is_edge_off(&edge) {
            return None;
        }
        if edge.guard.is_some() {
            let text = format!(
                "move {} from the implementation_deps of {owner} to its deps, and keep its condition only if the #include has it too",
                edge.to
            );
            return Some(Remedy::advice(text));
        }
        let edits = vec![
            self.facts
                .edit(owner, edge.attribute, Change::Remove(edge.to.clone())),
            self.facts
                .edit(owner, "deps", Change::Add(Value::Label(edge.to.clone()))),
        ];
        let text = format!(
            "move {} from the implementation_deps of {} to its deps",
            edge.to, edits[0].target
        );
        Some(Remedy::editing(FixKind::MoveDep, text, edits))
    }

    fn header_edge(&self, want: &Want, need: &Need<'_>) -> Option<(Remedy, Label)> {
        let (facts, targets) = (self.facts, self.facts.targets);
        let (remedy, to) = self.edge_from(need.user, need)?;
        // The layering check takes no library that only passes a header on.
        let is_direct = targets
            .path(&to, need.provider, |edge| edge.attribute == "actual")
            .is_some();
        if is_direct
            || (want.fault != InclusionFault::Layering && !facts.checks_layering(need.user))
        {
            return Some((remedy, to));
        }
        let is_visible = targets.is_visible(need.provider, &need.user.package) != Some(false);
        let direct = || add_dep_under(facts, need.user, need.provider, need.proviso.clone());
        is_visible.then(|| (direct(), need.provider.clone()))
    }

    fn add_header_edge(&self, want: &Want, need: &Need<'_>, placement: &mut Placement) {
        let edge = self.header_edge(want, need);
        self.note_visibility(need, edge.is_none(), edge.as_ref(), placement);
        placement
            .remedies
            .push(edge.map_or_else(|| self.widen_visibility(need), |(remedy, _)| remedy));
    }
}
