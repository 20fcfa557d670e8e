//! Orders a symbol's providers, and says how many share first place.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Facts, Question};
use crate::bazel::{Configuration, Edge, Place};
use crate::failure::Use;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::providers::{Provider, Rejected, Rejection};

const DOUBLES: [&str; 6] = ["fake", "mock", "stub", "dummy", "testing", "testutil"];
const WINDOWS: [&str; 5] = ["windows", "win", "win32", "win64", "msvc"];
const APPLE: [&str; 6] = ["darwin", "macos", "osx", "mac", "ios", "apple"];
const LINUX: [&str; 2] = ["linux", "android"];

/// For a user and a provider, what of the user's needs that one meets.
pub type Coverage<'a> = HashMap<(Label, Label), Covered<'a>>;

#[derive(Default)]
pub struct Covered<'a> {
    pub symbols: usize,
    pub uses: Vec<&'a Use>,
}

#[derive(Debug, Default)]
pub struct Ranking {
    pub providers: Vec<Provider>,
    /// How many of the first are equally good.
    pub equals: usize,
    pub rejected: Vec<Rejected>,
}

/// What counts against a provider, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    is_outside_link: bool,
    is_not_linkable: bool,
    is_for_other_platform: bool,
    forms_cycle: bool,
    is_test_double: bool,
    is_weak: bool,
    may_not_exist: bool,
    /// No `select()` leads from the user to it.
    is_unrelated: bool,
    lacks_the_header: bool,
    coverage: Reverse<usize>,
    doubts: usize,
}

impl Facts<'_> {
    pub(super) fn rank(&self, question: &Question<'_>, coverage: &Coverage<'_>) -> Ranking {
        let user = self.dependent(question);
        let mut ranking = Ranking::default();
        for provider in &question.candidates.providers {
            match user {
                Some(user) if self.targets.breaks_testonly(user, &provider.target) => {
                    let reason = Rejection::TestOnly { user: user.clone() };
                    ranking.rejected.push(Rejected {
                        target: provider.target.clone(),
                        reason,
                    });
                }
                _ => ranking.providers.push(provider.clone()),
            }
        }
        if ranking.providers.len() > 1 {
            self.set_copies_aside(&mut ranking, user);
        }
        if ranking.providers.len() < 2 {
            return Ranking {
                equals: ranking.providers.len(),
                ..ranking
            };
        }
        let header = self
            .declaration(question)
            .map(|declared| &declared.file)
            .filter(|file| !file.is_compiled());
        let mut ranked: Vec<_> = ranking
            .providers
            .drain(..)
            .map(|provider| (self.faults(&provider, user, header, coverage), provider))
            .collect();
        ranked.sort_by_cached_key(|(faults, provider)| {
            let popularity = self.targets.packages_naming(&provider.target).len();
            (
                *faults,
                Reverse(popularity),
                !provider.is_built(),
                provider.target.clone(),
            )
        });
        // A binary that holds a library's code is no second provider of it.
        if ranked.iter().any(|(faults, _)| !faults.is_not_linkable) {
            ranked.retain(|(faults, provider)| {
                !faults.is_not_linkable
                    || provider.is_in_link
                    || !provider.object.as_ref().is_some_and(Place::is_shared)
            });
        }
        ranking.equals = ranked
            .iter()
            .take_while(|(faults, _)| *faults == ranked[0].0)
            .count();
        ranking.providers = ranked.into_iter().map(|(_, provider)| provider).collect();
        ranking
    }

    /// To Bazel a vendored project's packages are the workspace's own, but they are seldom meant as that.
    fn set_copies_aside(&self, ranking: &mut Ranking, user: Option<&Label>) {
        let home = user.and_then(|user| self.workspace().nested_root(&user.package));
        let (mut own, mut copies) = (Vec::new(), Vec::new());
        for provider in &ranking.providers {
            match self.workspace().nested_root(&provider.target.package) {
                Some(folder) if !provider.is_built() && Some(&folder) != home.as_ref() => copies
                    .push(Rejected {
                        target: provider.target.clone(),
                        reason: Rejection::NestedCopy(folder),
                    }),
                _ => own.push(provider.clone()),
            }
        }
        if !own.is_empty() {
            ranking.providers = own;
            ranking.rejected.extend(copies);
        }
    }

    fn faults(
        &self,
        provider: &Provider,
        user: Option<&Label>,
        header: Option<&SourcePath>,
        coverage: &Coverage<'_>,
    ) -> Faults {
        let (targets, label) = (self.targets, &provider.target);
        let lacks_the_header = header.zip(provider.file()).is_some_and(|(header, source)| {
            source.repository == header.repository && !self.includes(source, header)
        });
        let covered = user.and_then(|user| coverage.get(&(user.clone(), label.clone())));
        Faults {
            is_outside_link: !provider.is_in_link,
            is_not_linkable: targets.kind(label).is_some_and(|kind| !kind.is_linkable()),
            is_for_other_platform: self.is_for_other_platform(provider),
            forms_cycle: user.is_some_and(|user| self.cycle(user, label).is_some()),
            is_test_double: targets.is_testonly(label) || has_word(&label.to_string(), &DOUBLES),
            is_weak: provider.is_weak,
            may_not_exist: targets.get(label).is_none(),
            is_unrelated: user
                .is_none_or(|user| targets.path(user, label, Edge::can_link).is_none()),
            lacks_the_header,
            coverage: Reverse(covered.map_or(0, |covered| covered.symbols)),
            doubts: provider.doubts,
        }
    }

    /// By the words in its label, its file's path, its constraints and the `#if`s around the definition.
    fn is_for_other_platform(&self, provider: &Provider) -> bool {
        let mut texts = vec![provider.target.to_string()];
        texts.extend(provider.file().map(SourcePath::to_string));
        if let Some(target) = self.targets.get(&provider.target) {
            let constraints = &target.attribute("target_compatible_with").items;
            texts.extend(
                constraints
                    .iter()
                    .filter(|item| item.guard.is_none())
                    .map(|item| item.text.to_string()),
            );
        }
        texts.extend(
            provider
                .conditions
                .iter()
                .filter(|test| !test.contains('!'))
                .cloned(),
        );
        let text = texts.join(" ");
        !has_word(&text, self.platform_words())
            && [&WINDOWS[..], &APPLE, &LINUX]
                .iter()
                .any(|words| has_word(&text, words))
    }

    fn platform_words(&self) -> &'static [&'static str] {
        let linker = self.failure.linker;
        let configuration = self
            .failure
            .configuration
            .as_ref()
            .map_or("", Configuration::name);
        if linker == Some(Linker::Msvc) || has_word(configuration, &WINDOWS) {
            &WINDOWS
        } else if linker == Some(Linker::Apple) || has_word(configuration, &APPLE) {
            &APPLE
        } else {
            &LINUX
        }
    }
}

fn has_word(text: &str, words: &[&str]) -> bool {
    let mut own = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    own.any(|word| words.iter().any(|known| word.eq_ignore_ascii_case(known)))
}
