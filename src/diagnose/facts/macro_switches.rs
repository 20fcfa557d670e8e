//! Which macros of an `#if` may differ from one build to the next.

use std::collections::BTreeSet;

use super::platforms::axis_of;
use super::{Facts, tests_platform};
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::bazel::{Edge, Requirement, Target};
use crate::source::{alternatives_in, macros_in, macros_of};

/// Bazel's flags that pass an option to the compiler.
const FLAGS: [&str; 4] = ["copt", "cxxopt", "conlyopt", "per_file_copt"];
const TOOL_FLAGS: [&str; 4] = [
    "host_copt",
    "host_cxxopt",
    "host_conlyopt",
    "host_per_file_copt",
];

impl Facts<'_> {
    /// For a line under `#if` on a macro that the target itself defines under a `select()`.
    pub(super) fn proviso_by_macro(
        &self,
        target: &Target,
        conditions: &[String],
    ) -> Option<Proviso> {
        // Under `#ifndef` or `#else`, the line is for the builds without the macro.
        let names = BTreeSet::from_iter(macros_in(conditions));
        let name = names.first().filter(|_| names.len() == 1)?;
        if conditions
            .iter()
            .any(|test| test.contains(['!', '<', '>', '=']))
        {
            return None;
        }
        let switches =
            Vec::from_iter(own_options(target).filter(|item| sets_macro(&item.text, name)));
        // With several, the line may be compiled under each.
        let [switch] = switches[..] else { return None };
        let values = self.targets.macro_values(&target.label, name);
        if !values.iter().eq(["1"]) || self.is_set_outside_targets(name) {
            return None;
        }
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
        switches.extend(
            user.into_iter()
                .flat_map(|user| self.lacked_by_tools(user, conditions)),
        );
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
        let has_machine_option = user.is_some_and(|user| {
            own_options(user).any(|item| item.guard.is_none() && item.text.starts_with("-m"))
        });
        let deciding = macros_in(&tests).find(|name| {
            axis_of(name).is_some_and(|axis| {
                !demand.settles(axis) || (is_extension(name) && !has_machine_option)
            }) || (switches.iter().any(|option| sets_macro(option, name)) && !is_covered(name))
        });
        let unexplained = || {
            let user = user.filter(|_| proviso.is_none())?;
            tests
                .iter()
                .find_map(|test| self.unsteady_macro(user, test))
        };
        deciding.or_else(unexplained).map(str::to_owned)
    }

    /// One that nothing shows to be the same in all builds. The caller has judged the platform, and what a `select()` or a config sets.
    fn unsteady_macro<'t>(&self, user: &Target, test: &'t str) -> Option<&'t str> {
        // A config may choose a later standard.
        let is_old_standard = ["> 2014", "2017", "202"]
            .iter()
            .all(|later| !test.contains(later));
        let is_steady = |name: &str| {
            let values = self.targets.macro_values(&user.label, name);
            (name == "__cplusplus" && is_old_standard)
                || axis_of(name).is_some()
                || (!values.is_empty() && !values.iter().any(|value| value.contains('$')))
        };
        macros_of(test).find(|name| !is_steady(name) && !is_include_guard(test, name))
    }

    fn is_set_outside_targets(&self, name: &str) -> bool {
        let (sources, bazelrc) = (self.finder.index.sources, &self.workspace().bazelrc);
        let mut plain = FLAGS.iter().flat_map(|flag| bazelrc.plain_values_of(flag));
        plain.any(|option| sets_macro(option, name))
            || self
                .switches_in_flags()
                .iter()
                .any(|option| sets_macro(option, name))
            || sources
                .files_naming(&[name])
                .concat()
                .iter()
                .any(|file| sources.has_macro(file, name))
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

    /// The compiler's options that were typed, or that only a config or a person's own rc file has.
    fn switches_in_flags(&self) -> Vec<String> {
        let bazelrc = &self.workspace().bazelrc;
        let typed = self.failure.flags.iter();
        let mut texts =
            Vec::from_iter(typed.map(|flag| flag.rsplit("opt=").next().unwrap_or(flag)));
        texts.extend(FLAGS.iter().flat_map(|flag| bazelrc.values_of(flag)));
        let always = Vec::from_iter(FLAGS.iter().flat_map(|flag| bazelrc.shared_values_of(flag)));
        texts.retain(|text| !always.contains(text));
        texts.into_iter().map(str::to_owned).collect()
    }

    /// The options of the rc files that set a macro of these `#if`s, if a tool has the user and is built without them.
    fn lacked_by_tools(&self, user: &Target, conditions: &[String]) -> Vec<String> {
        let bazelrc = &self.workspace().bazelrc;
        let for_tools = Vec::from_iter(
            TOOL_FLAGS
                .iter()
                .flat_map(|flag| bazelrc.shared_values_of(flag)),
        );
        let mut options =
            Vec::from_iter(FLAGS.iter().flat_map(|flag| bazelrc.shared_values_of(flag)));
        options.retain(|option| {
            !for_tools.contains(option)
                && macros_in(conditions).any(|name| sets_macro(option, name))
        });
        if options.is_empty() || !self.targets.is_in_tool(&user.label) {
            return Vec::new();
        }
        options.into_iter().map(str::to_owned).collect()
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
}

/// The compiler sets it only with an option, whatever the processor.
fn is_extension(name: &str) -> bool {
    let starts = ["__ARM_FEATURE", "__AVX", "__SSE3", "__SSE4"];
    starts.iter().any(|start| name.starts_with(start))
}

/// By its spelling, for a guard that has other lines before or after it.
fn is_include_guard(test: &str, name: &str) -> bool {
    let last = name
        .trim_end_matches('_')
        .rsplit('_')
        .next()
        .unwrap_or(name);
    test == format!("!defined({name})")
        && !name.contains("HAVE_")
        && ["H", "HH", "HPP", "HXX", "INCLUDED", "INL"].contains(&last)
}

fn own_options(target: &Target) -> impl Iterator<Item = &Item> {
    ["defines", "local_defines", "copts", "cxxopts", "conlyopts"]
        .into_iter()
        .flat_map(|name| &target.attribute(name).items)
}

fn sets_macro(option: &str, name: &str) -> bool {
    let words = option.split([' ', '@', ',']);
    let mut settings = words.map(|word| {
        word.trim_start_matches("-D")
            .trim_start_matches("/D")
            .trim_start_matches("-U")
    });
    settings.any(|setting| setting.split('=').next() == Some(name))
}
