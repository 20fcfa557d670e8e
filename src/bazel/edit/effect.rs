//! Compares a package before and after an edit.

use std::collections::BTreeSet;

use super::change::conditions;
use super::{Change, Proviso, Value};
use crate::bazel::starlark::{Branch, Condition, Declaration, Evaluation, Item, Surroundings};
use crate::label::Label;

/// What an edit is meant to do.
pub struct Intent<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub target: &'a Label,
    pub attribute: &'a str,
    pub change: &'a Change,
}

impl Intent<'_> {
    pub fn label(&self, written: &str) -> Option<Label> {
        self.surroundings.label(written, &self.target.package)
    }

    /// Whether a text is the value that is added or removed.
    pub fn is_about(&self, written: &str) -> bool {
        match self.change {
            Change::Add(Value::Label(label))
            | Change::AddUnder(label, _)
            | Change::Remove(label) => self.label(written).as_ref() == Some(label),
            Change::Add(Value::Text(text)) => {
                written == text
                    || (self.attribute == "srcs" && self.label(written) == self.label(text))
            }
            Change::SetTrue => written == "1",
        }
    }

    fn mentions<'d>(&self, declaration: &'d Declaration) -> Vec<&'d Item> {
        items(declaration, self.attribute)
            .iter()
            .filter(|item| self.is_about(&item.text))
            .collect()
    }

    pub fn is_met_by(&self, declaration: &Declaration) -> bool {
        let mentions = self.mentions(declaration);
        match self.change {
            Change::Remove(_) => mentions.is_empty(),
            Change::AddUnder(_, proviso) => self.are_under(&mentions, proviso),
            Change::Add(_) | Change::SetTrue => mentions.iter().any(|item| item.guard.is_none()),
        }
    }

    /// Bazel refuses a label that comes twice, but not an option.
    pub fn clash_in<'d>(&self, declaration: &'d Declaration) -> Option<&'d str> {
        if self.attribute == "linkopts"
            || !matches!(self.change, Change::Add(_) | Change::AddUnder(..))
        {
            return None;
        }
        Some(&self.mentions(declaration).first()?.text)
    }

    fn are_under(&self, mentions: &[&Item], proviso: &Proviso) -> bool {
        let own: Vec<_> = mentions
            .iter()
            .map(|item| item.guard.as_deref().map_or_else(Vec::new, conditions))
            .collect();
        own.len() == proviso.ways.len()
            && proviso
                .ways
                .iter()
                .all(|wanted| own.iter().any(|way| self.is_same_way(way, wanted)))
    }

    fn is_same_way(&self, left: &[Condition], right: &[Condition]) -> bool {
        left.len() == right.len()
            && left.iter().zip(right).all(|pair| match pair {
                (Condition::Branch(left), Condition::Branch(right)) => {
                    left.is_default() == right.is_default()
                        && self.deciding(left) == self.deciding(right)
                }
                (left, right) => left == right,
            })
    }

    /// The conditions that decide whether a branch is taken.
    fn deciding(&self, branch: &Branch) -> BTreeSet<Option<Label>> {
        if branch.is_default() {
            branch.others().map(|text| self.label(text)).collect()
        } else {
            BTreeSet::from([self.label(branch.condition())])
        }
    }

    /// Whether the target has the change, the other targets of its `call` at most the same, and no other target any.
    pub fn is_all_that_differs(
        &self,
        before: &Evaluation,
        after: &Evaluation,
        call: Option<usize>,
    ) -> bool {
        if after.gap.is_some()
            || after.errors.len() != before.errors.len()
            || after.declarations.len() != before.declarations.len()
        {
            return false;
        }
        before
            .declarations
            .iter()
            .zip(&after.declarations)
            .all(|(old, new)| {
                let names: BTreeSet<_> =
                    old.attributes.keys().chain(new.attributes.keys()).collect();
                old.rule.name == new.rule.name
                    && (old.text("name") != Some(&self.target.name) || self.is_met_by(new))
                    && names.into_iter().all(|name| {
                        self.allows(name, items(old, name), items(new, name), old.call == call)
                    })
            })
    }

    fn allows(&self, attribute: &str, old: &[Item], new: &[Item], may_change: bool) -> bool {
        let (lost, gained) = (difference(old, new), difference(new, old));
        match self.change {
            _ if lost.is_empty() && gained.is_empty() => true,
            _ if !may_change => false,
            Change::Remove(_) => gained.is_empty() && lost.iter().all(|text| self.is_about(text)),
            Change::SetTrue => attribute == self.attribute && gained == ["1"],
            Change::Add(_) | Change::AddUnder(..) => {
                gained.iter().all(|text| self.is_about(text))
                    && lost
                        .iter()
                        .all(|text| text.ends_with("//visibility:private"))
            }
        }
    }
}

fn items<'d>(declaration: &'d Declaration, attribute: &str) -> &'d [Item] {
    declaration
        .attributes
        .get(attribute)
        .map_or(&[], |values| &values.items)
}

/// The texts of the items that `left` has and `right` lacks, under the same conditions.
fn difference<'i>(left: &'i [Item], right: &[Item]) -> Vec<&'i str> {
    let others: foldhash::HashSet<_> = right.iter().map(key).collect();
    left.iter()
        .filter(|item| !others.contains(&key(item)))
        .map(|item| &*item.text)
        .collect()
}

fn key(item: &Item) -> (&str, Option<Vec<Condition>>) {
    (&item.text, item.guard.as_deref().map(conditions))
}
