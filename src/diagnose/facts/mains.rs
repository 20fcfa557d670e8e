//! The libraries and files that could give a program its `main`.

use std::collections::BTreeSet;

use super::{Facts, Newcomers, Question};
use crate::bazel::{Edge, Kind, Target};
use crate::label::{Label, Repository, SourcePath};
use crate::providers::Provider;
use crate::source::unconditional_words;
use crate::symbol::Symbol;

/// What a test's source includes, and the name of that framework's target with a `main`.
const FRAMEWORKS: [(&str, &str); 5] = [
    ("gtest", "gtest_main"),
    ("gmock", "gtest_main"),
    ("catch2", "catch2_main"),
    ("benchmark", "benchmark_main"),
    ("doctest", "main"),
];

/// Words in the names of their macros and functions that make a case.
const CASE_WORDS: [&str; 5] = [
    "BENCHMARK",
    "RegisterBenchmark",
    "RegisterTest",
    "SCENARIO",
    "TEST",
];

impl Facts<'_> {
    /// Those of the frameworks that the target uses, if there are any. `sources` are its own.
    pub fn mains(
        &self,
        question: &Question<'_>,
        target: &Target,
        sources: &[SourcePath],
    ) -> Vec<Provider> {
        let targets = self.targets;
        let deps = self.deps_of(&target.label);
        let frameworks = self.frameworks(sources, &deps);
        let mut mains = question.candidates.providers.clone();
        mains.retain(|provider| targets.kind(&provider.target) == Some(Kind::Library));
        let mut unbuilt = self.libraries_with_main(&deps);
        // A framework's repository may not be at hand, but its main target has a well-known name.
        for (word, name) in &frameworks {
            for dep in deps.iter().filter(|dep| dep.name.contains(word)) {
                if self
                    .workspace()
                    .repositories
                    .root(&dep.package.repository)
                    .is_none()
                {
                    unbuilt.push(dep.package.target(name));
                }
            }
        }
        for label in unbuilt {
            if mains.iter().all(|main| main.target != label) {
                mains.push(Provider::unbuilt(label, None));
            }
        }
        mains.retain(|main| {
            targets.kind(&main.target).is_none_or(Kind::is_linkable)
                && targets.is_visible(&main.target, &target.label.package) != Some(false)
                && !targets.breaks_testonly(&target.label, &main.target)
        });
        let best = mains
            .iter()
            .map(|main| self.closeness(&main.target, &frameworks, &deps))
            .max();
        mains.retain(|main| Some(self.closeness(&main.target, &frameworks, &deps)) == best);
        mains
    }

    fn deps_of(&self, label: &Label) -> Vec<Label> {
        self.targets
            .edges(label)
            .into_iter()
            .map(|edge| edge.to)
            .collect()
    }

    /// Those that a test includes, or failing that, those that it depends on.
    fn frameworks(
        &self,
        sources: &[SourcePath],
        deps: &[Label],
    ) -> Vec<(&'static str, &'static str)> {
        let text: String = sources
            .iter()
            .filter_map(|file| self.finder.index.sources.text(file))
            .collect();
        let mut frameworks = FRAMEWORKS.to_vec();
        frameworks.retain(|(word, _)| text.contains(&format!("{word}/")));
        if frameworks.is_empty() {
            frameworks.extend(
                FRAMEWORKS
                    .iter()
                    .filter(|(word, _)| deps.iter().any(|dep| dep.name.contains(word))),
            );
        }
        frameworks
    }

    /// Whether a library is the `main` of the one framework that a test uses: it lies beside one of the
    /// test's deps, and has that framework's name for it or depends on that dep and is named after it.
    pub fn is_own_main(&self, test: &Label, main: &Label) -> bool {
        let Some(target) = self.targets.get(test) else {
            return false;
        };
        let deps = self.deps_of(test);
        let frameworks = self.frameworks(&self.targets.sources(&target), &deps);
        let mut beside = deps.iter().filter(|dep| dep.package == main.package);
        if frameworks.is_empty() {
            // The code under test may have a `main` of its own, and a wrapper may hide the framework.
            let all = Vec::from_iter(self.targets.closure(test, Edge::can_link));
            return self.frameworks(&[], &all).is_empty()
                && beside.any(|dep| {
                    main.name.starts_with(&*dep.name)
                        && self.deps_of(main).contains(dep)
                        && self.serves_only_tests(dep, test)
                });
        }
        frameworks.iter().all(|(_, name)| *name == &*main.name)
            && beside.any(|dep| {
                frameworks
                    .iter()
                    .any(|(word, _)| dep.to_string().contains(word))
            })
    }

    /// Whether a test of a well-known framework is not seen to make a case in this build, under no `#if`.
    pub fn lacks_cases(&self, test: &Label) -> bool {
        let is_case = |word: &str| word.split('_').any(|part| CASE_WORDS.contains(&part));
        let has_case = |label: &Label| {
            let target = self.targets.get(label);
            self.sources_of([label]).iter().any(|file| {
                let listing = target.as_ref().zip(self.targets.file_label(file));
                let item = listing
                    .and_then(|(target, file)| self.targets.holding(target, &["srcs"], &file));
                let text = self.finder.index.sources.text(file).unwrap_or_default();
                item.is_none_or(|item| self.is_on(label, item.guard.as_ref()))
                    && unconditional_words(&text).any(|word| is_case(&word))
            })
        };
        if has_case(test)
            || self
                .frameworks(&self.sources_of([test]), &self.deps_of(test))
                .is_empty()
        {
            return false;
        }
        let mut whole = self.targets.closure(test, Edge::can_link);
        whole.retain(|label| {
            self.targets
                .get(label)
                .is_some_and(|library| library.is_set("alwayslink"))
        });
        !whole.iter().any(has_case)
    }

    /// For a new source. A binary that lacks a `main` wants it, but a test wants its framework's.
    pub fn has_unwanted_main(&self, file: &SourcePath, owner: &Label) -> bool {
        let failed = self
            .failure
            .target
            .as_ref()
            .filter(|failed| *failed == owner);
        let kind = failed.and_then(|failed| self.targets.kind(failed));
        let mut undefined = self.failure.undefined.iter();
        let is_wanted =
            kind == Some(Kind::Binary) && undefined.any(|one| one.symbol.spelled == "main");
        !is_wanted && self.has_main(file)
    }

    /// The file whose `main` an edge would bring in. Any of the target's files may come ahead of a framework's.
    pub fn stray_main_of(&self, provider: &Provider) -> Option<SourcePath> {
        let mut files = Vec::from_iter(provider.file().cloned());
        files.extend(self.sources_of([&provider.target]));
        files.into_iter().find(|file| self.has_main(file))
    }

    /// Whether a library with a `main` defines anything else that a program could use.
    pub fn has_more_than_main(&self, library: &Label) -> bool {
        let sources = self.sources_of([library]);
        sources.len() > 1
            || sources
                .iter()
                .any(|file| self.outline(file).functions().next().is_some())
    }

    /// That of an `alwayslink` newcomer, which a program of the user lacks today.
    pub fn main_taken_whole(&self, user: &Label, newcomers: &Newcomers) -> Option<SourcePath> {
        let mut whole = self
            .newcomer_targets(newcomers)
            .filter(|library| library.may_be_set("alwayslink"));
        whole.find_map(|library| {
            let file = self
                .targets
                .sources(&library)
                .into_iter()
                .find(|file| self.has_main(file))?;
            let holders = self.targets.dependents(&library.label);
            (!self.targets.programs_with(user).is_subset(&holders)).then_some(file)
        })
    }

    /// One that a macro has to turn on is a self-test, which builds leave out.
    fn has_main(&self, file: &SourcePath) -> bool {
        let sources = self.finder.index.sources;
        let main = Symbol::new("main");
        sources.mentions(file, "main", ..) == Some(true)
            && self
                .finder
                .index
                .outline_about(file, &main)
                .entities
                .iter()
                .any(|entity| {
                    entity.is_emitted()
                        && entity.conditions.iter().all(|test| holds_unasked(test))
                        && entity.is_in(&[])
                        && entity.fits_exactly(&main)
                })
    }

    fn serves_only_tests(&self, library: &Label, test: &Label) -> bool {
        !test.name.contains(&*library.name)
            && self
                .targets
                .programs_with(library)
                .iter()
                .all(|program| self.targets.is_testonly(program))
    }

    fn libraries_with_main(&self, deps: &[Label]) -> Vec<Label> {
        let mut packages: BTreeSet<_> = deps.iter().map(|dep| dep.package.clone()).collect();
        packages.extend(
            self.targets
                .packages_mentioning(&Repository::default(), "main"),
        );
        let mut labels = Vec::new();
        for library in self.targets.in_packages(&Vec::from_iter(packages)) {
            if matches!(library.kind, Kind::Library | Kind::Unknown)
                && library.label.name.contains("main")
                && self.defines_main(&library)
            {
                labels.push(library.label.clone());
            }
        }
        labels
    }

    fn defines_main(&self, library: &Target) -> bool {
        self.targets.sources(library).iter().any(|file| {
            // Under `#ifdef`, two heads may share one body, which no parser reads.
            let text = self.finder.index.sources.text(file);
            text.is_some_and(|text| text.contains("int main("))
                || self
                    .outline(file)
                    .entities
                    .iter()
                    .any(|entity| entity.is_definition && entity.is_named(&["main"]))
        })
    }

    /// The main that goes with a framework has its name, depends on it, or lives beside it.
    fn closeness(
        &self,
        main: &Label,
        frameworks: &[(&str, &str)],
        deps: &[Label],
    ) -> (bool, bool, bool) {
        (
            frameworks.iter().any(|(_, name)| *name == &*main.name),
            self.targets
                .edges(main)
                .iter()
                .any(|edge| deps.contains(&edge.to)),
            deps.iter().any(|dep| dep.package == main.package),
        )
    }
}

/// Whether an `#if` holds when no macro is set.
fn holds_unasked(test: &str) -> bool {
    test.split("&&").all(|term| term.trim().starts_with('!'))
}
