//! Compares a package before and after an edit.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::change::conditions;
use super::{Change, Effect, Proviso, Value};
use crate::bazel::starlark::{
    Branch, Condition, Declaration, Evaluation, Item, Kind, Surroundings,
};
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
        let is_list = declaration
            .attributes
            .get(self.attribute)
            .is_some_and(|values| !values.is_scalar);
        match self.change {
            Change::Remove(_) => mentions.is_empty(),
            Change::AddUnder(_, proviso) => self.are_under(&mentions, proviso),
            Change::Add(_) if !is_list => false,
            // Bazel refuses it beside any other entry.
            Change::Add(_)
                if items(declaration, self.attribute)
                    .iter()
                    .any(|item| is_private(&item.text)) =>
            {
                false
            }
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
                    // A further arm could win over this one, or clash with it.
                    let (own, wanted) = (self.deciding(left), self.deciding(right));
                    left.is_default() == right.is_default()
                        && own == wanted
                        && self.all(left).is_subset(&self.all(right))
                }
                (left, right) => left == right,
            })
    }

    fn all(&self, branch: &Branch) -> BTreeSet<Option<Label>> {
        branch
            .others()
            .map(|text| self.label(text))
            .chain(self.deciding(branch))
            .collect()
    }

    /// The conditions that decide whether a branch is taken.
    fn deciding(&self, branch: &Branch) -> BTreeSet<Option<Label>> {
        if branch.is_default() {
            branch.others().map(|text| self.label(text)).collect()
        } else {
            BTreeSet::from([self.label(branch.condition())])
        }
    }

    /// `None` unless the targets of `call` have at most this change, and no other target has any.
    pub fn effect(
        &self,
        before: &Evaluation,
        after: &Evaluation,
        call: Option<usize>,
    ) -> Option<Effect> {
        let mut effect = Effect {
            has_changed: true,
            ..Effect::default()
        };
        for difference in differences(before, after)? {
            if difference.old.call != call
                || difference.is_refused()
                || self.loses_default(&difference, before)
                || !difference.is_explained_by(std::slice::from_ref(self))
            {
                return None;
            }
            let changed = self.target.package.target(difference.old.text("name")?);
            let (own, derived): (Vec<&str>, Vec<_>) = difference
                .gained
                .iter()
                .partition(|text| self.is_about(text));
            if changed != *self.target && (derived.is_empty() || !own.is_empty()) {
                effect.siblings.push(changed);
            }
            effect
                .derived
                .extend(derived.into_iter().filter_map(|text| self.label(text)));
        }
        effect.siblings.dedup();
        Some(effect)
    }

    /// Whether a target gets a visibility in place of its default one. Further edits write out the default of the one that is meant.
    fn loses_default(&self, difference: &AttributeChange<'_>, before: &Evaluation) -> bool {
        let lacks_own = |own: &Declaration| !own.attributes.contains_key("visibility");
        if difference.attribute != "visibility" || !lacks_own(difference.old) {
            return false;
        }
        let repository = &self.target.package.repository;
        let default = before.default_of("default_visibility", repository, self.surroundings);
        let is_meant = |own: &&Declaration| own.text("name") == Some(&self.target.name);
        difference.old.rule.kind == Kind::ConfigSetting
            || (default.is_some_and(|all| all.is_open || !all.texts().all(is_private))
                && !before.declarations.iter().filter(is_meant).all(lacks_own))
    }

    /// As `//a:b.installed_headers` is from `//a:b`.
    fn is_derived(&self, written: &str) -> bool {
        let (Change::Add(Value::Label(dep)) | Change::AddUnder(dep, _)) = self.change else {
            return false;
        };
        self.label(written).is_some_and(|label| {
            label.package == dep.package && label != *dep && label.name.contains(&*dep.name)
        })
    }

    fn may_add(&self, attribute: &str, text: &str) -> bool {
        match self.change {
            Change::Remove(_) => false,
            Change::SetTrue => attribute == self.attribute && text == "1",
            Change::Add(_) | Change::AddUnder(..) => self.is_about(text),
        }
    }

    fn may_remove(&self, attribute: &str, text: &str) -> bool {
        match self.change {
            Change::Remove(_) => self.is_about(text),
            Change::SetTrue => attribute == self.attribute,
            Change::Add(_) | Change::AddUnder(..) => {
                self.attribute == "visibility" && is_private(text)
            }
        }
    }
}

fn is_private(text: &str) -> bool {
    text.ends_with("//visibility:private")
}

/// How one attribute of one target differs.
pub struct AttributeChange<'e> {
    pub old: &'e Declaration,
    attribute: &'e str,
    lost: Vec<&'e str>,
    gained: Vec<&'e str>,
    kept: Vec<&'e str>,
}

impl AttributeChange<'_> {
    fn is_refused(&self) -> bool {
        let mut gained = self.gained.iter();
        // A value takes the place of the default that a project's own rule has.
        let default = self.old.rule.label_attributes.get(self.attribute);
        let loses_default = !self.old.attributes.contains_key(self.attribute)
            && default.is_some_and(|labels| labels.is_open || !labels.items.is_empty());
        loses_default || gained.any(|text| self.old.rule.refuses_file(self.attribute, text))
    }

    /// Whether it only hands new files to a program that is run, as a lint test does with all of a package's.
    pub fn only_echoes(&self, files: &[&str]) -> bool {
        matches!(self.attribute, "args" | "data")
            && self.lost.is_empty()
            && self
                .gained
                .iter()
                .all(|text| files.iter().any(|file| text.contains(file)))
    }

    pub fn is_explained_by(&self, intents: &[Intent<'_>]) -> bool {
        let may_repeat = self.attribute == "linkopts";
        self.lost.iter().all(|text| {
            intents
                .iter()
                .any(|intent| intent.may_remove(self.attribute, text))
        }) && self.gained.iter().all(|text| {
            let mut adding = intents
                .iter()
                .filter(|intent| intent.may_add(self.attribute, text));
            let links_nothing = matches!(
                self.old.rule.kind,
                Kind::Custom | Kind::Filegroup | Kind::Other
            );
            (links_nothing && intents.iter().any(|intent| intent.is_derived(text)))
                || adding
                    .any(|intent| may_repeat || !self.kept.iter().any(|old| intent.is_about(old)))
        })
    }
}

/// `None` if more differs than attributes, or one has lost a part that could not be read.
pub fn differences<'e>(
    before: &'e Evaluation,
    after: &'e Evaluation,
) -> Option<Vec<AttributeChange<'e>>> {
    if after.gap.is_some()
        || after.errors.len() != before.errors.len()
        || after.declarations.len() != before.declarations.len()
        || hides_files(before, after)
    {
        return None;
    }
    let mut found = Vec::new();
    for (old, new) in before.declarations.iter().zip(&after.declarations) {
        if old.rule.name != new.rule.name || old.basis != new.basis {
            return None;
        }
        for attribute in BTreeSet::from_iter(old.attributes.keys().chain(new.attributes.keys())) {
            if opaque_parts(new, attribute) < opaque_parts(old, attribute) {
                return None;
            }
            let (gained, _) = split_by(items(new, attribute), items(old, attribute));
            let (lost, kept) = split_by(items(old, attribute), items(new, attribute));
            if !gained.is_empty() || !lost.is_empty() {
                found.push(AttributeChange {
                    old,
                    attribute,
                    lost,
                    gained,
                    kept,
                });
            }
        }
    }
    Some(found)
}

fn hides_files(before: &Evaluation, after: &Evaluation) -> bool {
    let (old, new) = (&before.export_visibilities, &after.export_visibilities);
    let mut pairs = old.iter().zip(new);
    pairs.any(|(old, new)| {
        !split_by(&old.items, &new.items)
            .0
            .into_iter()
            .all(is_private)
    })
}

fn items<'d>(declaration: &'d Declaration, attribute: &str) -> &'d [Item] {
    declaration
        .attributes
        .get(attribute)
        .map_or(&[], |values| &values.items)
}

fn opaque_parts(declaration: &Declaration, attribute: &str) -> u16 {
    let values = declaration.attributes.get(attribute);
    values.map_or(0, |values| values.opaque_parts)
}

/// The texts of `own` that `others` lacks under the same conditions, and those that it has. Each of `others` counts once.
fn split_by<'i>(own: &'i [Item], others: &[Item]) -> (Vec<&'i str>, Vec<&'i str>) {
    let mut left = foldhash::HashMap::<_, usize>::default();
    for item in others {
        *left.entry(key(item)).or_default() += 1;
    }
    let (mut lacked, mut shared) = (Vec::new(), Vec::new());
    for item in own {
        match left.get_mut(&key(item)) {
            Some(count @ 1..) => {
                *count -= 1;
                shared.push(&*item.text);
            }
            _ => lacked.push(&*item.text),
        }
    }
    (lacked, shared)
}

fn key(item: &Item) -> (Arc<str>, Option<Vec<Condition>>) {
    (item.text.clone(), item.guard.as_deref().map(conditions))
}
