//! Signs that a user means another definition than the one that an edge would give it.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::reservation::Reservation;
use crate::failure::Remark;
use crate::label::SourcePath;
use crate::providers::{Provider, SourceLine};
use crate::words::listing;

pub fn doubt(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<Reservation> {
    if question.symbol.is_plain_c()
        && let Some(declared) = facts.unmet_kind(question, provider)
    {
        let target = provider.target.clone();
        return Some(Reservation::OtherKind {
            name: question.symbol.short(),
            declared,
            target,
        });
    }
    if let Some((wanted, found)) = facts.other_release(question.symbol, provider) {
        return Some(Reservation::OtherRelease { wanted, found });
    }
    if let Some(declared) = facts.altering_declaration(question.symbol, provider) {
        return Some(Reservation::AlteredByHeader(SourceLine::of(&declared)));
    }
    if facts.may_leave_twins_out(question, provider) {
        return Some(Reservation::SourceIsOff(provider.target.clone()));
    }
    if facts.is_instantiated_by_macro(question, provider) {
        return Some(Reservation::UnknownInstances(provider.target.clone()));
    }
    let other = unfound_library(question, provider)
        .or_else(|| unlisted_source(facts, question, provider))
        .or_else(|| linked_definition(facts, question, provider))
        .or_else(|| generated_definition(facts, question, provider))
        .or_else(|| own_library(facts, question, provider))
        .or_else(|| c_function(facts, question, provider))
        .or_else(|| system_library(facts, question, provider))
        .or_else(|| runtime(facts, question));
    if let Some(other) = other {
        let name = question.symbol.short();
        return Some(Reservation::MayMeanOther { name, other });
    }
    let slip = facts.slipped_definition(question, provider)?;
    Some(Reservation::MayMeanOther {
        name: slip.signature(),
        other: slip.file.to_string(),
    })
}

/// The user is a shared object, and the linker could not read what that was linked with.
fn unfound_library(question: &Question<'_>, provider: &Provider) -> Option<String> {
    let Some(Remark::Unfound(sonames)) = &question.undefined.remark else {
        return None;
    };
    let own = provider.object.as_ref().filter(|object| object.is_shared());
    let own = own.and_then(|object| object.path.file_name()?.to_str());
    let is_provider = own.is_some_and(|own| sonames.iter().any(|soname| soname == own));
    (!is_provider).then(|| listing(sonames, 3))
}

/// It lies beside the user, or includes the user's header, and the provider's source does not.
fn unlisted_source(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    let is_likelier = |file: &&SourcePath| {
        let is_beside = question.user.as_ref().is_some_and(|user| {
            user.package != provider.target.package
                && facts.targets.package_of(file).as_ref() == Some(&user.package)
        });
        is_beside
            || facts.declaration(question).is_some_and(|declared| {
                let includes = |file| facts.includes(file, &declared.file);
                includes(file) && provider.file().is_some_and(|own| !includes(own))
            })
    };
    let uncompiled = question.candidates.uncompiled.iter();
    let unlisted = uncompiled.filter(|written| written.owner.is_none());
    let file = unlisted.map(|written| written.compiled).find(is_likelier)?;
    Some(file.to_string())
}

/// The link has a definition that is private, compiled out or in another scope, and no header speaks for the provider.
fn linked_definition(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    let is_tied = |file: &SourcePath| {
        if facts.declaration(question).is_some() {
            return facts.is_tied_to(question, provider, file);
        }
        // Generated headers and other repositories' are not read.
        let owners = facts.owners_of(file);
        let is_users_own = question.user.iter().any(|user| owners.contains(user));
        !question.symbol.name.scope.is_empty()
            || (!provider.target.package.repository.is_main() && !is_users_own)
    };
    let mut files = facts.linked_namesakes(question, provider).into_iter();
    Some(files.find(|file| !is_tied(file))?.to_string())
}

/// A source declares a C name itself, as people do for a generated file, which has no header.
fn generated_definition(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    if !question.symbol.is_plain_c() || question.user.as_ref()?.package == provider.target.package {
        return None;
    }
    facts
        .declaration(question)
        .filter(|declared| declared.file.is_compiled())?;
    Some(facts.ungenerated_neighbour(question)?.to_string())
}

/// The user's header is that of another library with code of its own, and the provider could include it and does not.
///
/// A name with a scope is seldom a namesake by chance, and asking costs a parse of its headers.
fn own_library(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> Option<String> {
    if !question.symbol.name.scope.is_empty() || !facts.is_named_by_user(question) {
        return None;
    }
    let header = &facts.declaration(question)?.file;
    let is_anothers = header.repository.is_main()
        && facts.declares(&provider.target, question) == Some(false)
        && facts.is_declared_beside_code(question)
        && provider.file().is_some_and(|file| {
            !matches!(file.extension(), "S" | "s" | "asm" | "rs") && !facts.includes(file, header)
        });
    is_anothers.then(|| header.to_string())
}

/// A C name has no types in it, so any function of that name would link.
fn c_function(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> Option<String> {
    if !question.symbol.is_plain_c() {
        return None;
    }
    Some(facts.other_c_function(question, provider)?.to_string())
}

/// The user names a C function that nothing it includes from the workspace declares, so a system header does.
fn system_library(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
) -> Option<String> {
    if !question.symbol.is_plain_c()
        || !provider.target.package.repository.is_main()
        || !facts.is_named_by_user(question)
        || facts.declaration(question).is_some()
        || facts.may_be_declared_by_macro(question)
    {
        return None;
    }
    let library = facts.system_libraries(question.symbol).first()?;
    Some(library.path.display().to_string())
}

/// Nothing of the workspace declares it, and the link may lack only a part of the runtime.
fn runtime(facts: &Facts<'_>, question: &Question<'_>) -> Option<String> {
    let is_runtimes =
        facts.is_runtime_function(question.symbol) && facts.declaration(question).is_none();
    is_runtimes.then(|| "the C or C++ runtime".to_owned())
}
