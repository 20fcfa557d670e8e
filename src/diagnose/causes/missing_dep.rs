//! A target defines the symbol, and the user has no path to it.

use crate::bazel::Edge;
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, edges};
use crate::failure::{Certainty, Stage};
use crate::providers::{Provider, has_macro_calls};

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let best = question.best().filter(|best| !best.is_in_link)?;
    // Without the link line, a provider that is already a dep more likely has another fault.
    let is_a_dep = || {
        case.dependent(question).is_some_and(|user| {
            case.targets
                .path(user, &best.target, Edge::always_links)
                .is_some()
        })
    };
    (case.failure.link.is_some() || !is_a_dep()).then(|| {
        finding(
            case,
            question,
            &question.ranking.providers,
            question.ranking.equals,
        )
    })
}

/// For a symbol that a macro defines, the provider of the other members of its class.
pub fn explain_by_association(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    if question
        .best()
        .is_some_and(|best| !best.is_in_link && case.failure.stage != Stage::Check)
    {
        return Some(finding(
            case,
            question,
            &question.ranking.providers,
            question.ranking.equals,
        ));
    }
    let scope = question.symbol.name.owner();
    let sources = case.finder.index.sources;
    let is_class = scope
        .last()
        .is_some_and(|word| word.starts_with(char::is_uppercase));
    let members = case
        .outlines(question.symbol)
        .into_iter()
        .filter(|outline| is_class && outline.file.is_compiled());
    let members = members.filter_map(|outline| {
        Some((
            outline,
            outline.entities.iter().find(|entity| {
                entity.is_definition && entity.function().is_some() && entity.is_in(&scope)
            })?,
        ))
    });
    let written = members.flat_map(|(outline, entity)| {
        case.finder
            .owners_of(&outline.file)
            .into_iter()
            .map(move |(owner, _)| Provider::written(owner, entity))
    });
    let neighbours = case
        .neighbours
        .borrow()
        .get(&scope)
        .filter(|_| !scope.is_empty())
        .cloned()
        .unwrap_or_default();
    let could_define = |provider: &Provider| {
        let is_usable = case
            .dependent(question)
            .is_none_or(|user| !case.targets.breaks_testonly(user, &provider.target))
            && case.inputs_of_target(&provider.target).is_empty();
        provider.object.is_none()
            && is_usable
            && provider.source.as_ref().is_some_and(|(file, _)| {
                has_macro_calls(&sources.outline(file)) || question.symbol.name.special.is_some()
            })
    };
    let provider = neighbours
        .into_iter()
        .chain(written)
        .find(could_define)
        .filter(|_| question.candidates.contradicted.is_empty())?;
    let provider = Provider {
        source: provider.source.map(|(file, _)| (file, None)),
        ..Provider::new(provider.target, Certainty::Likely)
    };
    Some(finding(case, question, &[provider], 1))
}

fn finding(
    case: &Case<'_>,
    question: &Question<'_>,
    providers: &[Provider],
    equals: usize,
) -> Finding {
    let best = &providers[0];
    let why = match (&case.failure.stage, &case.failure.link, best.certainty) {
        (Stage::Check, ..) => {
            "nothing that it depends on defines this, so it links only where a binary happens to bring the provider in"
                .into()
        }
        (_, None, _) => format!(
            "no BUILD edge makes {} follow its user on a link line; the log does not show whether it was on this one",
            best.target
        ),
        (_, Some(_), Certainty::Proven) => format!("{} is built, but nothing puts it in this link", best.target),
        (_, Some(_), Certainty::Likely) => {
            format!("{} is not in this link, and bazel-out has no object of it", best.target)
        }
    };
    let confirm = (best.certainty == Certainty::Likely
        && case.failure.stage != Stage::Check
        && case.workspace().output_base().is_some())
    .then(|| "the definition was read from source; --build compiles it to be sure".to_owned());
    edges::finding(case, question, Cause::MissingDep, providers, equals)
        .note("why", why)
        .note("likely", confirm)
}
