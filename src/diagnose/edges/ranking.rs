//! Orders a symbol's providers, and says how many share first place.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::bazel::{Edge, Existence};
use crate::diagnose::case::{Case, Question};
use crate::label::Label;
use crate::link::Linker;
use crate::providers::{Provider, Rejected};

const DOUBLES: [&str; 6] = ["fake", "mock", "stub", "dummy", "testing", "testutil"];
const WINDOWS: [&str; 5] = ["windows", "win", "win32", "win64", "msvc"];
const APPLE: [&str; 6] = ["darwin", "macos", "osx", "mac", "ios", "apple"];
const LINUX: [&str; 2] = ["linux", "android"];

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
    /// How many of the user's undefined symbols it defines.
    coverage: Reverse<usize>,
    doubts: usize,
}

/// `coverage` counts the symbols that each user could get from each provider.
pub fn rank(
    case: &Case<'_>,
    question: &Question<'_>,
    coverage: &HashMap<(Label, Label), usize>,
) -> Ranking {
    let (targets, user) = (case.targets, case.dependent(question));
    let (rejected, providers): (Vec<_>, Vec<_>) = question
        .candidates
        .providers
        .iter()
        .cloned()
        .partition(|provider| {
            user.is_some_and(|user| targets.breaks_testonly(user, &provider.target))
        });
    let rejected = rejected
        .into_iter()
        .map(|provider| Rejected {
            reason: format!("it is testonly, and {} is not", question.subject()),
            target: provider.target,
        })
        .collect();
    if providers.len() < 2 {
        return Ranking {
            equals: providers.len(),
            providers,
            rejected,
        };
    }
    let header = case
        .declaration(question)
        .map(|declared| &declared.file)
        .filter(|file| !file.is_compiled());
    let faults = |provider: &Provider| {
        let label = &provider.target;
        let is_related =
            user.is_some_and(|user| targets.path(user, label, Edge::can_link).is_some());
        let includes = |header: &crate::label::SourcePath| {
            provider.source.as_ref().is_none_or(|(source, _)| {
                source.repository != header.repository
                    || case
                        .finder
                        .index
                        .sources
                        .included_by(source)
                        .contains(header)
            })
        };
        Faults {
            is_outside_link: !provider.is_in_link,
            is_not_linkable: targets.kind(label).is_some_and(|kind| !kind.is_linkable()),
            is_for_other_platform: is_for_other_platform(case, provider),
            forms_cycle: user.is_some_and(|user| case.cycle(user, label).is_some()),
            is_test_double: targets.is_testonly(label) || has_word(&label.to_string(), &DOUBLES),
            is_weak: provider.is_weak,
            may_not_exist: targets.existence(label) != Existence::Declared
                && targets.get(label).is_none(),
            is_unrelated: !is_related,
            lacks_the_header: header.is_some_and(|header| !includes(header)),
            coverage: Reverse(
                user.and_then(|user| coverage.get(&(user.clone(), label.clone())))
                    .copied()
                    .unwrap_or(0),
            ),
            doubts: provider.doubts,
        }
    };
    let mut ranked: Vec<_> = providers
        .into_iter()
        .map(|provider| (faults(&provider), provider))
        .collect();
    ranked.sort_by_cached_key(|(faults, provider)| {
        (
            *faults,
            Reverse(targets.packages_naming(&provider.target).len()),
            Reverse(provider.certainty),
            provider.target.clone(),
        )
    });
    // A binary that holds a library's code is no second provider of it.
    let has_library = ranked.iter().any(|(faults, _)| !faults.is_not_linkable);
    ranked.retain(|(faults, provider)| {
        !has_library
            || !faults.is_not_linkable
            || provider.is_in_link
            || provider
                .object
                .as_ref()
                .is_none_or(|object| !object.is_shared())
    });
    let equals = ranked
        .iter()
        .take_while(|(faults, _)| *faults == ranked[0].0)
        .count();
    Ranking {
        providers: ranked.into_iter().map(|(_, provider)| provider).collect(),
        equals,
        rejected,
    }
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
        .any(|word| words.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// By the words in its label, its file's path, its constraints and the `#if`s around the definition.
fn is_for_other_platform(case: &Case<'_>, provider: &Provider) -> bool {
    let linker = case.failure.link.as_ref().map(|link| link.replay.linker);
    let configuration = case.failure.configuration.as_deref().unwrap_or_default();
    let own: &[&str] = match () {
        () if linker == Some(Linker::Msvc) || has_word(configuration, &WINDOWS) => &WINDOWS,
        () if linker == Some(Linker::Apple) || has_word(configuration, &APPLE) => &APPLE,
        () => &LINUX,
    };
    let target = case.targets.get(&provider.target);
    let constraints = target
        .iter()
        .flat_map(|target| {
            &case
                .targets
                .attribute(target, "target_compatible_with")
                .items
        })
        .filter(|item| item.guard.is_none())
        .map(|item| item.text.clone());
    let conditions = provider
        .conditions
        .iter()
        .filter(|test| !test.contains('!'))
        .cloned();
    let text = [provider.target.to_string()]
        .into_iter()
        .chain(provider.source.iter().map(|(file, _)| file.to_string()))
        .chain(constraints)
        .chain(conditions)
        .collect::<Vec<_>>()
        .join(" ");
    !has_word(&text, own)
        && [&WINDOWS[..], &APPLE, &LINUX]
            .iter()
            .any(|words| has_word(&text, words))
}
