//! The libraries that could give a program its `main`.

use std::collections::BTreeSet;

use super::{Facts, Question};
use crate::bazel::{Kind, Target};
use crate::label::{Label, Repository, SourcePath};
use crate::providers::Provider;

/// What a test's source includes, and the name of that framework's target with a `main`.
const FRAMEWORKS: [(&str, &str); 5] = [
    ("gtest", "gtest_main"),
    ("gmock", "gtest_main"),
    ("catch2", "catch2_main"),
    ("benchmark", "benchmark_main"),
    ("doctest", "main"),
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
        let deps: Vec<_> = targets
            .edges(&target.label)
            .into_iter()
            .map(|edge| edge.to)
            .collect();
        let text: String = sources
            .iter()
            .filter_map(|file| self.finder.index.sources.text(file))
            .collect();
        let mut frameworks = FRAMEWORKS.to_vec();
        frameworks.retain(|(word, _)| {
            text.contains(&format!("{word}/")) || deps.iter().any(|dep| dep.name.contains(word))
        });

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
        let files = self
            .targets
            .labels(library, "srcs")
            .into_iter()
            .map(|(file, _)| file.as_source());
        files.filter(SourcePath::is_compiled).any(|file| {
            self.outline(&file)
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
