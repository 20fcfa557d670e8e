//! Whether the code that needs an edge is in every build, or only in some.

use std::collections::BTreeSet;
use std::path::Path;

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use super::platforms::axis_of;
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::bazel::{Axis, Target};
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::source::macros_in;
use crate::symbol::Symbol;

/// Past this many symbols, a header's stubs are not looked for.
const MAX_STUBS: usize = 64;

impl Facts<'_> {
    /// The `#if`s under which a target needs these symbols. None if all builds that get an edge under `proviso` have a use.
    pub fn conditions_of_uses(
        &self,
        user: &Target,
        symbols: &[&Symbol],
        proviso: Option<&Proviso>,
    ) -> Vec<String> {
        let (mut by_stubs, mut words) = (Vec::new(), Vec::new());
        for symbol in symbols {
            let tests =
                (symbols.len() <= MAX_STUBS).then(|| self.conditions_beside_stub(user, symbol));
            match tests.flatten() {
                Some(tests) => by_stubs.extend(tests),
                None => words.push(symbol.name.key_word()),
            }
        }
        let has_other_symbols = !words.is_empty();
        if !has_other_symbols {
            words.extend(symbols.iter().map(|symbol| symbol.name.key_word()));
        }
        let is_sure = |file: &SourcePath| proviso.is_some() || self.always_lists(user, file);
        let sources = self.finder.index.sources;
        let by_uses = sources.conditions_of_uses(&self.files_using(user, &words), &words, is_sure);
        if has_other_symbols && by_uses.is_empty() {
            return by_uses;
        }
        [by_uses, by_stubs].concat()
    }

    fn conditions_beside_stub(&self, user: &Target, symbol: &Symbol) -> Option<Vec<String>> {
        let index = self.finder.index;
        let mut headers = index.written_in_workspace(symbol);
        headers.retain(|outline| !outline.file.is_compiled());
        let mut each = headers.into_iter();
        each.find_map(|header| {
            let tests = index.sources.conditions_beside_stub(header, symbol)?;
            let mut own = self.targets.sources(user).into_iter();
            own.any(|source| self.includes(&source, &header.file))
                .then_some(tests)
        })
    }

    /// Whether the words are only in files that a target lists under a condition, or may be in one that it generates or imports so.
    pub fn uses_only_under_conditions(&self, user: &Target, words: &[&str]) -> bool {
        let files = self.files_using(user, words);
        let lists = ["srcs", "static_library", "shared_library"].into_iter();
        let mut items = lists.flat_map(|name| &user.attribute(name).items);
        let may_be_unseen = |item: &Item| {
            item.guard.is_some()
                && (!item.text.contains('.') || FileKind::of(&*item.text).is_linkable())
        };
        files
            .iter()
            .all(|file| !self.always_lists(user, file) || is_under_if(user, &file.path))
            && (!files.is_empty() || (!words.is_empty() && items.any(may_be_unseen)))
    }

    /// A target's headers count where its sources have none of the words.
    fn files_using(&self, user: &Target, words: &[&str]) -> Vec<SourcePath> {
        let sources = self.finder.index.sources;
        let has_word = |file: &SourcePath| {
            let mut all = words.iter();
            all.any(|word| sources.mentions(file, word, ..) == Some(true))
        };
        let mut files = self.targets.sources(user);
        files.retain(has_word);
        if files.is_empty() {
            files = Vec::from_iter(self.listed_files(user));
            files.retain(|file| file.kind().is_code() && !file.is_compiled() && has_word(file));
        }
        files
    }

    /// Whether a file is among a target's own under no condition.
    pub(super) fn always_lists(&self, target: &Target, file: &SourcePath) -> bool {
        let label = self.targets.file_label(file);
        let item = label.and_then(|label| self.targets.holding(target, &HEADER_ATTRIBUTES, &label));
        item.is_none_or(|item| item.guard.is_none())
    }

    /// Whether a target has a link option in all builds.
    pub fn always_passes(&self, label: &Label, flag: &str) -> bool {
        self.targets.get(label).is_some_and(|target| {
            let mut options = target.attribute("linkopts").items.iter();
            options.any(|option| *option.text == *flag && option.guard.is_none())
        })
    }

    pub fn has_options_by_system(&self, label: &Label) -> bool {
        self.targets.get(label).is_some_and(|target| {
            let mut guards = target
                .attribute("linkopts")
                .items
                .iter()
                .flat_map(|item| &item.guard);
            guards.any(|guard| self.requirement(label, guard).tests_system())
        })
    }

    /// Whether a target asks something of the platform that its user does not.
    pub fn is_for_fewer_platforms(&self, target: &Target, user: &Target) -> bool {
        let asked = |target| self.targets.labels(target, "target_compatible_with");
        let own = asked(user);
        let mut constraints = asked(target).into_iter();
        constraints.any(|(constraint, _)| own.iter().all(|(same, _)| *same != constraint))
            || !self
                .platforms_selected(target)
                .is_subset(&self.platforms_selected(user))
    }

    /// The keys of each `select()` that has arms for some platforms, short of the three usual systems, and no default.
    fn platforms_selected(&self, target: &Target) -> BTreeSet<BTreeSet<Label>> {
        let names_platform = |key: &Label| {
            let requirement = self.targets.condition(key);
            requirement.settles(Axis::System) || requirement.settles(Axis::Processor)
        };
        let selects = target.demands().map(|keys| {
            BTreeSet::from_iter(
                keys.iter()
                    .filter_map(|key| self.label_in(&target.label, key)),
            )
        });
        let has_usual_systems = |keys: &BTreeSet<Label>| {
            let is_for =
                |key, system| self.targets.condition(key).value_of(Axis::System) == Some(system);
            ["linux", "macos", "windows"]
                .into_iter()
                .all(|system| keys.iter().any(|key| is_for(key, system)))
        };
        selects
            .filter(|keys| {
                !keys.is_empty() && keys.iter().all(names_platform) && !has_usual_systems(keys)
            })
            .collect()
    }
}

pub fn tests_platform(conditions: &[String]) -> bool {
    macros_in(conditions).any(|name| axis_of(name).is_some())
}

/// An `if` in a call's `srcs` may test what a repository rule found on this machine.
pub fn is_under_if(target: &Target, source: &Path) -> bool {
    let call = target.call.as_ref();
    let plain = call.and_then(|call| call.unbranched_sources.as_ref());
    let names_it = |text: &String| source.ends_with(text.trim_start_matches(':'));
    FileKind::of(source) == FileKind::Compiled
        && plain.is_some_and(|texts| !texts.iter().any(names_it))
}
