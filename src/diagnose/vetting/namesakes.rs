//! Signs that a user means another definition than the one that an edge would give it.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::reservation::Reservation;
use crate::failure::Remark;
use crate::providers::Provider;
use crate::words::listing;

pub fn doubt(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<Reservation> {
    let other = unfound_library(question)
        .or_else(|| unlisted_source(facts, question, provider))
        .or_else(|| own_library(facts, question, provider))
        .or_else(|| system_library(facts, question, provider))?;
    Some(Reservation::MayMeanOther {
        name: question.symbol.short(),
        other,
    })
}

/// The user is a shared object, and the linker could not read what that was linked with.
fn unfound_library(question: &Question<'_>) -> Option<String> {
    let Some(Remark::Unfound(sonames)) = &question.undefined.remark else {
        return None;
    };
    Some(listing(sonames, 3))
}

/// It includes the header that the user does, and the provider's source does not.
fn unlisted_source(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    let uncompiled = &question.candidates.uncompiled;
    if uncompiled.is_empty() {
        return None;
    }
    let header = &facts.declaration(question)?.file;
    if facts.includes(provider.file()?, header) {
        return None;
    }
    let mut files = uncompiled.iter().map(|written| written.compiled);
    let file = files.find(|file| facts.includes(file, header))?;
    Some(file.to_string())
}

/// The user's header is that of another library with code of its own, and the provider does not include it.
///
/// A name with a scope is seldom a namesake by chance, and asking costs a parse of its headers.
fn own_library(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> Option<String> {
    if !question.symbol.name.scope.is_empty() || !facts.user_mentions(question) {
        return None;
    }
    let header = &facts.declaration(question)?.file;
    let is_anothers = header.repository.is_main()
        && facts.declares(&provider.target, question) == Some(false)
        && facts.is_declared_beside_code(question)
        && !facts.includes(provider.file()?, header);
    is_anothers.then(|| header.to_string())
}

/// The user names a C function that nothing it includes from the workspace declares, so a system header does.
fn system_library(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    if !question.symbol.is_plain_c()
        || !provider.target.package.repository.is_main()
        || !facts.user_mentions(question)
        || facts.declaration(question).is_some()
    {
        return None;
    }
    let library = facts.system_libraries(question.symbol).first()?;
    Some(library.path.display().to_string())
}
