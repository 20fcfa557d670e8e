//! The `select()`s for which Bazel would refuse a target, by the flags that are known and the defaults of the rest.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Facts;
use crate::bazel::starlark::{Branch, Item, Values};
use crate::bazel::{Requirement, Target};
use crate::label::Label;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SelectFault {
    NoArm,
    /// With different values, and neither is the more specific.
    TwoArms,
}

impl Facts<'_> {
    pub fn select_fault(&self, target: &Target) -> Option<SelectFault> {
        let mut known = self.select_faults.borrow_mut();
        *known.entry(target.label.clone()).or_insert_with(|| {
            if target
                .demands()
                .any(|keys| self.takes_no_arm(&target.label, keys))
            {
                return Some(SelectFault::NoArm);
            }
            let mut attributes = target.declaration.attributes.values();
            let has_two = attributes.any(|values| self.takes_two_arms(&target.label, values));
            has_two.then_some(SelectFault::TwoArms)
        })
    }

    /// `None` for the default.
    fn key_label(&self, owner: &Label, key: &str) -> Option<Label> {
        self.label_in(owner, key)
            .filter(|_| !key.ends_with(Branch::DEFAULT))
    }

    fn key_requirement(&self, owner: &Label, key: &str) -> Option<Requirement> {
        Some(self.targets.condition(&self.key_label(owner, key)?))
    }

    fn is_met(&self, key: &Label) -> bool {
        self.seems_to_hold(&self.targets.condition(key)) == Some(true)
    }

    /// A group is an alias: of the first member that holds, or of the last where all must.
    fn setting_behind(&self, mut key: Label) -> Label {
        const MAX_ALIASES: usize = 32;
        for _ in 0..MAX_ALIASES {
            let Some(group) = self.targets.get(&key) else {
                break;
            };
            let members = |name| self.targets.labels(&group, name).into_iter();
            let is_taken = |(_, item): &(Label, &Item)| {
                let guard = item.guard.as_ref();
                guard.is_none_or(|guard| {
                    self.seems_to_hold(&self.requirement(&key, guard)) == Some(true)
                })
            };
            let next = members("match_any")
                .find(|(member, _)| self.is_met(member))
                .or_else(|| members("match_all").next_back())
                .or_else(|| members("actual").find(is_taken));
            let Some((member, _)) = next else { break };
            key = member;
        }
        key
    }

    fn takes_no_arm(&self, owner: &Label, keys: &[String]) -> bool {
        let is_on = |key: &String| {
            self.key_label(owner, key)
                .is_none_or(|own| self.is_met(&own))
        };
        !keys.is_empty() && !keys.iter().any(is_on)
    }

    /// Whether it has a `select()` with no default that hangs on a flag, so that other builds may refuse it.
    pub fn demands_flag(&self, target: &Target) -> bool {
        let is_on_flag = |key: &String| {
            self.key_requirement(&target.label, key)
                .is_some_and(|own| own.tests_flag())
        };
        target.demands().any(|keys| keys.iter().any(is_on_flag))
    }

    fn takes_two_arms(&self, owner: &Label, values: &Values) -> bool {
        let mut selects = Vec::from_iter(
            values
                .items
                .iter()
                .filter_map(arm_of)
                .map(|arm| &arm.conditions),
        );
        selects.dedup_by(|later, earlier| Arc::ptr_eq(later, earlier));
        // Most have one key beside the default.
        selects.retain(|keys| {
            keys.iter()
                .filter(|key| !key.ends_with(Branch::DEFAULT))
                .count()
                > 1
        });
        selects.into_iter().any(|keys| {
            let texts_of = |position: usize| {
                let is_in_it =
                    |arm: &Branch| arm.position == position && Arc::ptr_eq(&arm.conditions, keys);
                let own = values
                    .items
                    .iter()
                    .filter(|item| arm_of(item).is_some_and(is_in_it));
                Vec::from_iter(own.map(|item| &item.text))
            };
            BTreeSet::from_iter(self.winning_arms(owner, keys).into_iter().map(texts_of)).len() > 1
        })
    }

    /// The positions of the keys that hold, less those that a more specific one overrides.
    fn winning_arms(&self, owner: &Label, keys: &[String]) -> Vec<usize> {
        let mut held = Vec::new();
        for (position, key) in keys.iter().enumerate() {
            if let Some(own) = self.key_label(owner, key).filter(|own| self.is_met(own)) {
                held.push((position, self.targets.condition(&self.setting_behind(own))));
            }
        }
        let winners = held
            .iter()
            .filter(|(_, own)| held.iter().all(|(_, other)| !other.specialises(own)));
        winners.map(|(position, _)| *position).collect()
    }
}

fn arm_of(item: &Item) -> Option<&Branch> {
    item.guard.as_ref()?.branch()
}
