//! Whether an edit would have Bazel skip or refuse its target, here or on another platform.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::choosers::{bypassed_choice, bypassed_stub, option_elsewhere};
use crate::bazel::edit::Proviso;
use crate::bazel::{Axis, Edge, Target};
use crate::diagnose::facts::{Facts, Had, SelectFault, is_under_if, tests_platform};
use crate::diagnose::reservation::{Flaw, Reservation};
use crate::diagnose::{Cause, Finding};
use crate::label::Label;
use crate::symbol::Symbol;

pub struct NewEdge<'a, 'f> {
    facts: &'a Facts<'f>,
    user: Arc<Target>,
    dep: Label,
    /// Bazel skips a target for any dependency, linked or not.
    needed: Vec<Arc<Target>>,
    had: OnceCell<BTreeSet<Label>>,
    proviso: Option<&'a Proviso>,
    /// All builds that get the edge have one operating system.
    is_for_one_system: bool,
}

impl<'a, 'f> NewEdge<'a, 'f> {
    pub fn new(
        facts: &'a Facts<'f>,
        user: Arc<Target>,
        dep: &Label,
        proviso: Option<&'a Proviso>,
    ) -> Self {
        let targets = facts.targets;
        let needed = targets.closure(dep, |edge| !facts.is_edge_off(edge));
        let is_for_one_system = proviso.is_some_and(|proviso| {
            let requirement = targets.requirement_of_ways(&user.label.package, &proviso.ways);
            requirement.settles(Axis::System)
        });
        Self {
            is_for_one_system,
            facts,
            user,
            dep: dep.clone(),
            needed: needed
                .iter()
                .filter_map(|label| targets.get(label))
                .collect(),
            had: OnceCell::new(),
            proviso,
        }
    }

    pub fn in_this_build(&self) -> Option<Reservation> {
        let facts = self.facts;
        let skipped = self.first_new(|target| {
            facts.may_be_incompatible(target)
                || (self.proviso.is_none() && facts.is_incompatible_under_other_flags(target))
        });
        if let Some(target) = skipped {
            return Some(Reservation::Incompatible(target));
        }
        let with_fault = |fault| self.first_new(|target| facts.select_fault(target) == Some(fault));
        if let Some(target) = with_fault(SelectFault::NoArm) {
            return Some(Reservation::NoMatchingArm(target));
        }
        if let Some(target) = with_fault(SelectFault::TwoArms) {
            return Some(Reservation::TwoMatchingArms(target));
        }
        if let Some(target) =
            self.first_new(|target| facts.needs_own_root(target, &self.user.label))
        {
            return Some(Reservation::OwnRoot(target));
        }
        // The user's own package has been loaded.
        let flaw_of = |target: &Target| {
            let flaw = facts.flaw_of(target)?;
            let is_loaded = || {
                self.had()
                    .iter()
                    .any(|own| own.package == target.label.package)
            };
            let is_of_package = matches!(flaw, Flaw::Fails | Flaw::EmptyGlob);
            let is_had = self.had().contains(&target.label) || (is_of_package && is_loaded());
            (!is_had).then(|| Reservation::Flawed(target.label.clone(), flaw))
        };
        if let Some(flawed) = self.needed.iter().find_map(|target| flaw_of(target)) {
            return Some(flawed);
        }
        let unloadable = self.first_new(|target| facts.needs_dev_dependency(target));
        unloadable.map(Reservation::DevDependency)
    }

    pub fn in_other_builds(&self, finding: &Finding) -> Option<Reservation> {
        let (facts, user) = (self.facts, &*self.user);
        let conditions = facts.conditions_of_uses(user, &symbols_of(finding), self.proviso);
        // Otherwise the user needs the dep on every platform that gets the edge.
        let may_do_without = if self.is_for_one_system {
            tests_platform(&conditions)
        } else {
            !conditions.is_empty()
                || !finding.definers.is_empty()
                || facts.may_be_incompatible(user)
        };
        let is_spared = || {
            self.proviso.is_none()
                && facts
                    .program_without(&user.label, Some(&self.dep))
                    .is_some()
        };
        if let Some(target) = self.first_new(|target| facts.is_for_fewer_platforms(target, user))
            && (may_do_without || is_spared())
        {
            let from = user.label.clone();
            return Some(Reservation::FewerPlatforms { target, from });
        }
        if let Some(target) = self.first_new(|target| facts.demands_flag(target))
            && (may_do_without || is_spared())
        {
            return Some(Reservation::NoDefaultArm(target));
        }
        let switch = facts.deciding_macro(Some(user), &conditions, self.proviso);
        let by_macro = switch.map(Reservation::UnderMacro);
        by_macro
            .or_else(|| self.unfitting_condition(finding))
            .or_else(|| self.rival_in_other_builds(finding))
            .or_else(|| bypassed_stub(facts, &finding.definers, &self.dep))
            .or_else(|| bypassed_choice(facts, &user.label, &self.dep))
            .or_else(|| {
                option_elsewhere(facts, user, &self.dep, &symbols_of(finding))
                    .filter(|_| self.proviso.is_none())
            })
    }

    /// Whether no build has both the new edge and this one.
    fn excludes(&self, edge: &Edge) -> bool {
        let (facts, Some((proviso, guard))) = (self.facts, self.proviso.zip(edge.guard.as_ref()))
        else {
            return false;
        };
        let is_other_system = || {
            let requirement = facts.requirement(&edge.from, guard);
            let systems = requirement
                .value_of(Axis::System)
                .zip(facts.setup().system());
            self.is_for_one_system && systems.is_some_and(|(other, own)| other != own)
        };
        let package = &self.user.label.package;
        (edge.from.package == *package
            && facts.targets.are_exclusive(package, &proviso.ways, guard))
            || is_other_system()
    }

    /// The edge would be in builds that lack the source, or its `select()` may be refused.
    fn unfitting_condition(&self, finding: &Finding) -> Option<Reservation> {
        let (facts, package) = (self.facts, &self.user.label.package);
        let is_unfit = match self.proviso {
            None if finding.headers.is_empty() => {
                facts.uses_only_under_conditions(&self.user, &words_of(finding))
            }
            None => finding.headers.iter().all(|header| {
                header
                    .includer
                    .as_ref()
                    .is_some_and(|file| is_under_if(&self.user, file))
            }),
            Some(proviso) => {
                let mut conditions = proviso.ways.iter().flatten();
                proviso.is_borrowed
                    || conditions
                        .any(|condition| facts.targets.may_be_overridden(package, condition))
            }
        };
        is_unfit.then_some(Reservation::UserIsConditional)
    }

    /// Another definition that the user, or the failed program, gets under a condition.
    fn rival_in_other_builds(&self, finding: &Finding) -> Option<Reservation> {
        let facts = self.facts;
        let mut rivals = Vec::from_iter(finding.definers.iter().map(|rival| &rival.target));
        if finding.cause == Cause::MissingHeader {
            let rejected = finding.rejected.iter().map(|rejected| &rejected.target);
            rivals.extend(
                finding
                    .providers
                    .iter()
                    .map(|offer| &offer.target)
                    .chain(rejected),
            );
        }
        rivals.retain(|rival| **rival != self.dep);
        if rivals.is_empty() {
            return None;
        }
        let brought = facts.targets.closure(&self.dep, Edge::can_link);
        let starts = facts.failure.target.iter().chain([&self.user.label]);
        let had = facts
            .targets
            .closure_of_all(starts.cloned().collect(), |edge| {
                edge.can_link() && !self.excludes(edge)
            });
        let rival = rivals
            .into_iter()
            .find(|rival| had.contains(rival) && !brought.contains(rival))?;
        Some(Reservation::RivalElsewhere(rival.clone()))
    }

    /// Of those with a fault, one that the user does not always have already.
    fn first_new(&self, has_fault: impl Fn(&Target) -> bool) -> Option<Label> {
        let mut faulty = self.needed.iter().filter(|target| has_fault(target));
        let new = faulty.find(|target| !self.had().contains(&target.label))?;
        Some(new.label.clone())
    }

    /// A tool is built for another platform than its user, so what tools bring counts only where a tool needs it again.
    fn had(&self) -> &BTreeSet<Label> {
        self.had.get_or_init(|| {
            let (facts, user) = (self.facts, &self.user.label);
            let targets = facts.targets;
            let needed_here = targets.closure(&self.dep, |edge| {
                !facts.is_edge_off(edge) && !edge.is_to_tool()
            });
            let mut had = &*facts.had_by(user, Had::Always) - &needed_here;
            had.extend(facts.had_by(user, Had::AlwaysHere).iter().cloned());
            had
        })
    }
}

/// Against a source or a link option for all of a target's builds, where only some have the code that needs it.
pub fn of_plain_item(facts: &Facts<'_>, target: &Label, finding: &Finding) -> Option<Reservation> {
    let (symbols, words) = (symbols_of(finding), words_of(finding));
    let by_macro = |label: &Label| {
        let rule = facts.targets.get(label)?;
        let conditions = facts.conditions_of_uses(&rule, &symbols, None);
        facts
            .deciding_macro(Some(&rule), &conditions, None)
            .map(Reservation::UnderMacro)
    };
    let of_user = |user: &Label| {
        let uses = finding.symbols.iter().flat_map(|blamed| &blamed.uses);
        let is_conditional = facts.proviso_of_uses(user, uses).is_some()
            || facts.uses_only_under_conditions(&*facts.targets.get(user)?, &words);
        by_macro(user).or(is_conditional.then_some(Reservation::UserIsConditional))
    };
    // One user that always needs it speaks for all builds.
    let users = finding.user.iter().chain(&finding.other_users);
    by_macro(target).or_else(|| users.map(of_user).collect::<Option<Vec<_>>>()?.pop())
}

fn symbols_of(finding: &Finding) -> Vec<&Symbol> {
    Vec::from_iter(finding.symbols.iter().map(|blamed| &blamed.symbol))
}

fn words_of(finding: &Finding) -> Vec<&str> {
    Vec::from_iter(
        symbols_of(finding)
            .iter()
            .map(|symbol| symbol.name.key_word()),
    )
}
