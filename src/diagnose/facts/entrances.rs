//! The labels under which a target can depend on a provider: its own, an alias, or a library that passes it on.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fitness::names_test_code;
use super::{Facts, Had};
use crate::bazel::starlark::{Condition, Guard};
use crate::bazel::{Edge, Kind};
use crate::label::Label;
use crate::providers::Provider;

/// The attributes by which a library with no sources changes its dependents' builds.
const SPREADING: [&str; 3] = ["defines", "includes", "linkopts"];

pub struct Entrance {
    pub label: Label,
    shortcomings: Shortcomings,
    /// What it brings beside the providers and their deps, and the user lacks: code, or options.
    extras: BTreeSet<Label>,
    /// Itself or an extra, if that seems to be for another platform.
    pub foreign: Option<Label>,
    /// An extra that seems to be for tests, or else itself, unless the user is for tests too.
    pub double: Option<Label>,
}

/// What counts against an entrance, the gravest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Shortcomings {
    is_not_intended: bool,
    may_be_hidden: bool,
    is_foreign: bool,
    has_double: bool,
    /// It is for tests and has headers of its own, so it merely uses the provider.
    is_helper: bool,
    is_deprecated: bool,
    has_extras: bool,
    /// Edges between it and the provider.
    steps: usize,
    is_unused: bool,
}

struct Candidate {
    label: Label,
    steps: usize,
    /// The project means it to be named in the provider's place.
    is_intended: bool,
}

impl Entrance {
    pub fn has_extras(&self) -> bool {
        self.shortcomings.has_extras
    }

    /// Whether it is as good as another, and does without something that the other brings.
    pub fn rivals(&self, other: &Self) -> bool {
        self.shortcomings == other.shortcomings && !other.extras.is_subset(&self.extras)
    }
}

impl Facts<'_> {
    /// Those that `from` may depend on, the best first. `all` are the providers of what it needs.
    pub fn entrances(&self, from: &Label, provider: &Label, all: &[Provider]) -> Vec<Entrance> {
        let targets = self.targets;
        let mut candidates = self.possible_entrances(from, provider, all);
        candidates.retain(|Candidate { label, .. }| {
            targets.is_visible(label, &from.package) != Some(false)
                && !targets.breaks_testonly(from, label)
                && (label == provider
                    || (targets.path(label, from, |_| true).is_none()
                        && targets.path(from, label, Edge::always_links).is_none()))
        });
        // Nothing else could come before the provider, and judging takes a walk through the graph.
        if candidates.iter().any(|own| own.label == *provider) {
            candidates.retain(|own| own.is_intended || own.label == *provider);
        }
        let judge = |candidate| self.judge_entrance(from, candidate, provider, all);
        let mut entrances = Vec::from_iter(candidates.into_iter().map(judge));
        entrances.sort_by_key(|own| (own.shortcomings, own.extras.len(), own.label.clone()));
        entrances
    }

    fn possible_entrances(
        &self,
        from: &Label,
        provider: &Label,
        all: &[Provider],
    ) -> Vec<Candidate> {
        let targets = self.targets;
        let call = targets.call_label(provider);
        let mut candidates = vec![Candidate {
            label: provider.clone(),
            steps: 0,
            is_intended: false,
        }];
        // A macro keeps messages whose target starts with `_` for the library that has the call's name.
        if provider.name.starts_with('_')
            && targets.kind(provider) == Some(Kind::CcProto)
            && targets.kind(&call) == Some(Kind::Library)
            && let Some(path) = targets.path(&call, provider, |edge| {
                edge.always_links() && edge.passes_headers()
            })
        {
            candidates.push(Candidate {
                label: call.clone(),
                steps: path.len(),
                is_intended: true,
            });
        } else if all.len() == 1
            && targets.is_visible(provider, &from.package) == Some(true)
            && targets
                .forwarders(provider, false)
                .iter()
                .all(|(label, _)| targets.kind(label) != Some(Kind::Alias))
        {
            return candidates;
        }
        // Then any library that uses it would pass for a facade too.
        let picks_by_itself = self.is_facade(provider, all);
        for (label, path) in targets.forwarders(provider, true) {
            let is_facade = !picks_by_itself && self.is_facade(&label, all);
            let is_usual_alias = path.iter().all(|edge| edge.attribute == "actual")
                && !self.is_deprecated(&label)
                && (label == call
                    || targets.is_short_form(&label, provider)
                    || (self.is_used(&label) && !self.is_used(provider)));
            // Any other counts only if it always passes the provider on.
            let is_sure = path.iter().all(|edge| edge.guard.is_none());
            // A macro gives its own name to the alias that stands for its targets on each machine.
            let is_macros_own = is_usual_alias && label == call && path.iter().all(is_by_machine);
            if is_facade || is_sure || is_macros_own {
                candidates.push(Candidate {
                    label,
                    steps: path.len(),
                    is_intended: is_facade || is_usual_alias,
                });
            }
        }
        candidates
    }

    fn judge_entrance(
        &self,
        from: &Label,
        candidate: Candidate,
        provider: &Label,
        all: &[Provider],
    ) -> Entrance {
        let Candidate { label, steps, .. } = candidate;
        let mut entrance = Entrance {
            label: label.clone(),
            shortcomings: Shortcomings {
                is_not_intended: !candidate.is_intended,
                ..Shortcomings::default()
            },
            extras: BTreeSet::new(),
            foreign: None,
            double: None,
        };
        if label == *provider {
            return entrance;
        }
        let targets = self.targets;
        let mut meant = BTreeSet::from([provider.clone()]);
        if candidate.is_intended {
            meant.extend(all.iter().map(|own| own.target.clone()));
        }
        let extras = self.extras_of(from, &label, meant);
        let is_foreign = |own: &&Label| {
            (self.names_other_platform(&own.to_string()) || self.has_foreign_source(own))
                && !self.names_other_platform(&from.to_string())
        };
        entrance.foreign = [&label]
            .into_iter()
            .chain(&extras)
            .find(is_foreign)
            .cloned();
        // One that is named a stub may be a client's, so it loses no place.
        let is_for_tests = names_test_code(&label.to_string()) && !self.is_for_tests(from);
        let double = extras.iter().find(|own| self.is_for_tests(own));
        entrance.double = double.or(is_for_tests.then_some(&label)).cloned();
        let target = targets.get(&label);
        entrance.shortcomings = Shortcomings {
            may_be_hidden: targets.is_visible(&label, &from.package).is_none(),
            is_foreign: entrance.foreign.is_some()
                || target.iter().any(|own| self.may_be_incompatible(own)),
            has_double: entrance.double.is_some(),
            is_helper: targets.is_testonly(&label) && target.iter().any(|own| own.has("hdrs")),
            is_deprecated: self.is_deprecated(&label),
            has_extras: !extras.is_empty(),
            steps,
            is_unused: !self.is_used(&label),
            ..entrance.shortcomings
        };
        Entrance { extras, ..entrance }
    }

    fn extras_of(&self, from: &Label, label: &Label, meant: BTreeSet<Label>) -> BTreeSet<Label> {
        let targets = self.targets;
        let needed = targets.closure_of_all(meant, Edge::can_link);
        let had = self.had_by(from, Had::Code);
        let mut extras = targets.closure(label, |edge| {
            self.may_link_here(edge) && !needed.contains(&edge.to) && !had.contains(&edge.to)
        });
        extras.retain(|own| {
            targets.get(own).is_none_or(|target| {
                !target.only_forwards() || SPREADING.iter().any(|name| target.has(name))
            })
        });
        extras
    }

    /// Whether a target picks among several of a symbol's providers, and gives this build one. A library that merely has two is no way to either.
    pub fn is_facade(&self, label: &Label, all: &[Provider]) -> bool {
        if all.len() < 2 {
            return false;
        }
        let behind = |follows: &dyn Fn(&Edge) -> bool| self.providers_behind(label, all, follows);
        let reached = behind(&Edge::can_link);
        reached.len() > 1
            && reached
                .iter()
                .any(|own| self.is_picked(label, own, &reached))
            && !behind(&|edge| self.may_link_here(edge)).is_empty()
    }

    /// Whether the first condition on the way to a provider sets it apart from another. One that is over all alike picks none.
    fn is_picked(&self, label: &Label, provider: &Provider, all: &[&Provider]) -> bool {
        let path = self
            .targets
            .link_path(label, &provider.target)
            .unwrap_or_default();
        let Some(first) = path.iter().find(|edge| edge.guard.is_some()) else {
            return !is_in_all_builds(provider);
        };
        let condition_of = |edge: &Edge| edge.guard.as_ref().map(|guard| guard.condition.clone());
        let mut behind = self.targets.closure(&first.from, |edge| {
            edge.can_link()
                && (edge.from != first.from || condition_of(edge) == condition_of(first))
        });
        // A facade may list the header itself.
        behind.remove(&first.from);
        all.iter().any(|other| !behind.contains(&other.target))
    }

    /// Two providers with different files that a target gives a build at once. This build has the first.
    pub fn two_definitions<'p>(
        &self,
        label: &Label,
        all: &'p [Provider],
    ) -> Option<[&'p Provider; 2]> {
        if all.len() < 2 {
            return None;
        }
        let behind = |follows: &dyn Fn(&Edge) -> bool| {
            let mut own = self.providers_behind(label, all, follows);
            own.retain(|provider| is_in_all_builds(provider));
            own
        };
        let pair = |firsts: &[&'p Provider], seconds: &[&'p Provider]| {
            let first = *firsts.first()?;
            let second = seconds.iter().find(|other| {
                other.target != first.target
                    && (other.file().is_none() || other.file() != first.file())
            })?;
            Some([first, *second])
        };
        let taken =
            behind(&|edge| edge.can_link() && self.is_taken(&edge.from, edge.guard.as_ref()));
        pair(&taken, &taken)
            .or_else(|| pair(&behind(&Edge::always_links), &behind(&Edge::can_link)))
    }

    pub fn providers_behind<'p>(
        &self,
        label: &Label,
        all: &'p [Provider],
        follows: &dyn Fn(&Edge) -> bool,
    ) -> Vec<&'p Provider> {
        let reached = self.targets.closure(label, follows);
        Vec::from_iter(all.iter().filter(|own| reached.contains(&own.target)))
    }

    pub fn may_link_here(&self, edge: &Edge) -> bool {
        let is_foreign =
            |guard: &Arc<Guard>| self.seems_for_other_system(&self.requirement(&edge.from, guard));
        edge.can_link() && !self.is_edge_off(edge) && !edge.guard.as_ref().is_some_and(is_foreign)
    }

    fn is_deprecated(&self, label: &Label) -> bool {
        self.targets
            .get(label)
            .is_some_and(|target| target.has("deprecation"))
    }

    fn is_used(&self, label: &Label) -> bool {
        !self.targets.packages_naming(label).is_empty()
    }
}

/// Whether whoever links its target has this very definition.
fn is_in_all_builds(provider: &Provider) -> bool {
    provider.guard.is_none() && provider.conditions.is_empty() && !provider.is_weak
}

/// No `select()` decides it, though a function that was not run may.
fn is_by_machine(edge: &Edge) -> bool {
    let mut layers = edge.guard.iter().flat_map(|guard| guard.layers());
    layers.all(|layer| matches!(layer.condition, Condition::Function { .. }))
}
