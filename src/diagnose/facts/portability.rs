//! Whether the code that needs an edge is in every build, or only in some.

use std::collections::BTreeSet;

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use super::platforms::axis_of;
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::bazel::{Axis, Edge, Requirement, Target};
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::source::{alternatives_in, macros_in};
use crate::symbol::Symbol;

/// Bazel's flags that pass an option to the compiler.
const FLAGS: [&str; 4] = ["copt", "cxxopt", "conlyopt", "per_file_copt"];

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
            let tests = (symbols.len() <= MAX_STUBS).then(|| self.conditions_beside_stub(symbol));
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

    fn conditions_beside_stub(&self, symbol: &Symbol) -> Option<Vec<String>> {
        let index = self.finder.index;
        let mut headers = index.written_in_workspace(symbol);
        headers.retain(|outline| !outline.file.is_compiled());
        let mut each = headers.into_iter();
        each.find_map(|header| index.sources.conditions_beside_stub(header, symbol))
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
        files.iter().all(|file| !self.always_lists(user, file))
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
            let listed = HEADER_ATTRIBUTES
                .iter()
                .flat_map(|name| self.targets.labels(user, name));
            files = Vec::from_iter(listed.map(|(label, _)| label.as_source()));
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

    /// For a line under `#if` on a macro that the target itself defines under a `select()`.
    pub(super) fn proviso_by_macro(
        &self,
        target: &Target,
        conditions: &[String],
    ) -> Option<Proviso> {
        // Under `#ifndef` or `#else`, the line is for the builds without the macro.
        if conditions.iter().any(|test| test.contains('!')) {
            return None;
        }
        let switches: Vec<_> = own_options(target)
            .filter(|item| macros_in(conditions).any(|name| sets_macro(&item.text, name)))
            .collect();
        // With several, the line may be compiled under each.
        let [switch] = switches[..] else { return None };
        let guard = switch
            .guard
            .as_ref()
            .filter(|guard| !self.is_off(&target.label, Some(guard)))?;
        Some(Proviso::of(&[guard]))
    }

    /// A macro in these `#if`s that the platform, a flag or a `select()` decides, and that an edge's `proviso` does not cover.
    pub fn deciding_macro(
        &self,
        user: Option<&Target>,
        conditions: &[String],
        proviso: Option<&Proviso>,
    ) -> Option<String> {
        if conditions.is_empty() {
            return None;
        }
        let demand = user.map_or(Requirement::All(Vec::new()), |user| {
            self.demand(user, proviso)
        });
        let (mut switches, mut covered) = (self.switches_in_flags(), Vec::new());
        let is_set_by_flag = macros_in(conditions)
            .any(|name| switches.iter().any(|option| sets_macro(option, name)));
        for item in self.switches_in_targets(user) {
            match item.guard.as_deref().zip(proviso) {
                Some((guard, proviso)) if proviso.is_just(guard) => covered.push(item.text),
                _ => switches.push(item.text.to_string()),
            }
        }
        let is_covered = |name: &str| covered.iter().any(|option| sets_macro(option, name));
        // A file for any GPU tests `CUDA || ROCM`.
        let is_for_each = !is_set_by_flag && proviso.is_some_and(|proviso| !proviso.is_one_arm());
        let mut tests = conditions.to_vec();
        tests.retain(|test| {
            let ways = Vec::from_iter(alternatives_in(test).into_iter().map(str::to_owned));
            ways.len() == 1
                || test.contains(['!', '&'])
                || !(macros_in(&ways).any(is_covered) || (is_for_each && !tests_platform(&ways)))
        });
        let deciding = macros_in(&tests).find(|name| {
            axis_of(name).is_some_and(|axis| !demand.settles(axis))
                || (switches.iter().any(|option| sets_macro(option, name)) && !is_covered(name))
        });
        deciding.map(str::to_owned)
    }

    /// What is true of every build that has a target, and its edge under `proviso`.
    fn demand(&self, target: &Target, proviso: Option<&Proviso>) -> Requirement {
        let (targets, label) = (self.targets, &target.label);
        let mut all = Vec::from_iter(
            proviso.map(|proviso| targets.requirement_of_ways(&label.package, &proviso.ways)),
        );
        for (constraint, item) in targets.labels(target, "target_compatible_with") {
            match &item.guard {
                None => all.push(targets.condition(&constraint)),
                Some(guard) if &*constraint.name == "incompatible" => {
                    all.push(Requirement::Not(Box::new(self.requirement(label, guard))));
                }
                Some(_) => {}
            }
        }
        Requirement::All(all)
    }

    /// The compiler's options that were typed, or that only a config has.
    fn switches_in_flags(&self) -> Vec<String> {
        let bazelrc = &self.workspace().bazelrc;
        let typed = self.failure.flags.iter();
        let mut texts =
            Vec::from_iter(typed.map(|flag| flag.rsplit("opt=").next().unwrap_or(flag)));
        texts.extend(FLAGS.iter().flat_map(|flag| bazelrc.values_of(flag)));
        let always = Vec::from_iter(FLAGS.iter().flat_map(|flag| bazelrc.plain_values_of(flag)));
        texts.retain(|text| !always.contains(text));
        texts.into_iter().map(str::to_owned).collect()
    }

    /// The options that a `select()` gives the user, or the deps whose `defines` it gets.
    fn switches_in_targets(&self, user: Option<&Target>) -> Vec<Item> {
        let targets = self.targets;
        let is_guarded = |item: &&Item| item.guard.is_some();
        let own = user.into_iter().flat_map(own_options).filter(is_guarded);
        let mut items = Vec::from_iter(own.cloned());
        // A header is compiled with the macros of whoever includes it.
        let users = user.map(|user| &user.label).into_iter();
        let starts = BTreeSet::from_iter(users.chain(&self.failure.target).cloned());
        let always = targets.closure_of_all(starts.clone(), Edge::always_links);
        for label in targets.closure_of_all(starts, Edge::can_link) {
            let Some(dep) = targets.get(&label) else {
                continue;
            };
            let defines = dep.attribute("defines").items.iter();
            let switched = defines.filter(|item| is_guarded(item) || !always.contains(&label));
            items.extend(switched.cloned());
        }
        items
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

    /// The keys of each `select()` that has arms for some platforms, and no default.
    fn platforms_selected(&self, target: &Target) -> BTreeSet<BTreeSet<Label>> {
        let names_platform = |key: &Label| {
            let requirement = self.targets.condition(key);
            requirement.settles(Axis::System) || requirement.settles(Axis::Processor)
        };
        let attributes = target.declaration.attributes.values();
        let selects = attributes.flat_map(|values| &values.demands).map(|keys| {
            BTreeSet::from_iter(
                keys.iter()
                    .filter_map(|key| self.label_in(&target.label, key)),
            )
        });
        selects
            .filter(|keys| !keys.is_empty() && keys.iter().all(names_platform))
            .collect()
    }
}

pub fn tests_platform(conditions: &[String]) -> bool {
    macros_in(conditions).any(|name| axis_of(name).is_some())
}

fn own_options(target: &Target) -> impl Iterator<Item = &Item> {
    ["defines", "local_defines", "copts", "cxxopts", "conlyopts"]
        .into_iter()
        .flat_map(|name| &target.attribute(name).items)
}

fn sets_macro(option: &str, name: &str) -> bool {
    let words = option.split([' ', '@', ',']);
    let mut settings = words.map(|word| word.trim_start_matches("-D").trim_start_matches("/D"));
    settings.any(|setting| setting.split('=').next() == Some(name))
}
