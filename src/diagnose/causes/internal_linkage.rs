//! The definition is `static`, in an unnamed namespace, or `inline` where the user cannot see it.

use crate::binary::Binding;
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::providers::Provider;
use crate::source::{Entity, Fit, Linkage};
use crate::symbol::Name;

/// An object that uses an inline function keeps a weak copy, but only until the optimiser inlines it.
pub fn explain_inline_copy(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let is_inline = |entity: &Entity| {
        entity.linkage == Linkage::Inline
            && entity.is_definition
            && !entity.context.is_template
            && entity.fits_exactly(question.symbol)
    };
    let is_copy = question.best().is_some()
        && question
            .ranking
            .providers
            .iter()
            .all(|provider| provider.is_weak && !provider.is_in_link);
    (is_copy && case.entities(question.symbol).any(is_inline)).then(|| explain(case, question))?
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let symbol = question.symbol;
    // Beside a definition that others can use, a private one is only an overload or a namesake.
    if question
        .ranking
        .providers
        .iter()
        .any(|provider| !provider.is_weak)
    {
        return None;
    }
    let outlines = case.outlines(symbol);
    let declared = case.declaration(question);
    // Many files have a static `init`. Only one that is linked, or that includes the declaration, is the one that was meant.
    let is_meant = |provider: &Provider| {
        case.is_linked(question, &provider.target)
            || declared
                .zip(provider.source.as_ref())
                .is_some_and(|(declared, (file, _))| {
                    case.finder
                        .index
                        .sources
                        .included_by(file)
                        .contains(&declared.file)
                })
    };
    // Headers are full of inline overloads, so there every type has to match.
    let fits = |entity: &Entity| {
        if entity.file.is_compiled() {
            entity.fits_exactly(symbol)
        } else {
            entity.fit(symbol) == Some(Fit::Exact { doubts: 0 })
        }
    };
    let is_it = |entity: &Entity| {
        entity.is_definition
            && !entity.context.is_template
            && (fits(entity)
                || (entity.linkage != Linkage::Inline
                    && entity.fit(symbol) == Some(Fit::OtherLinkage)
                    && symbol.name.parameters.is_none()))
    };
    let is_private = |entity: &Entity| {
        entity.linkage != Linkage::External
            || case.finder.is_private_constant(entity, symbol, &outlines)
    };
    let written = case
        .entities(symbol)
        .filter(|entity| is_it(entity) && is_private(entity));
    let written = written
        .flat_map(|entity| {
            case.finder
                .owners_of(&entity.file)
                .into_iter()
                .map(move |(owner, _)| (entity, Provider::written(owner, entity)))
        })
        .find(|(_, provider)| is_meant(provider));

    let without_unnamed = |name: &Name| Name {
        scope: name
            .scope
            .iter()
            .filter(|part| part.word != Name::UNNAMED_NAMESPACE)
            .cloned()
            .collect(),
        ..name.clone()
    };
    let locals = case.finder.index.near(symbol).iter().filter(|near| {
        near.binding == Binding::Local
            && !near.is_shared
            && without_unnamed(&near.symbol.name) == symbol.name
    });
    let built = locals
        .filter_map(|near| case.finder.provider_of(near)?.ok())
        .find(|provider| {
            is_meant(provider)
                && written
                    .as_ref()
                    .is_none_or(|(_, own)| own.target == provider.target)
        });

    let entity = written.as_ref().map(|(entity, _)| *entity);
    let provider = built.or(written.map(|(_, provider)| provider))?;
    let place = entity
        .map(Entity::location)
        .or_else(|| provider.location())?;
    let (how, advice) = match entity.map(|entity| (entity.linkage, entity.file.is_compiled())) {
        Some((Linkage::Static, _)) => ("static", format!("remove `static` at {place}")),
        Some((Linkage::UnnamedNamespace, _)) => (
            "in an unnamed namespace",
            format!("move the definition at {place} out of the unnamed namespace"),
        ),
        Some((Linkage::Inline, true)) => (
            "inline in a source file",
            format!("remove `inline` at {place}, or move the definition into the header"),
        ),
        Some((Linkage::Inline, false)) => (
            "inline in a header that the user does not include",
            format!(
                "include {} where it is used",
                place.rsplit_once(':').map_or(&*place, |(file, _)| file)
            ),
        ),
        Some((Linkage::External, _)) => (
            "const, which in C++ keeps it to its file",
            format!(
                "write `extern const` at {place}, or include the header that declares it extern"
            ),
        ),
        None => (
            "local to its object",
            format!("give the definition in {place} external linkage"),
        ),
    };
    let certainty = provider.certainty;
    Some(
        Finding::new(
            Cause::InternalLinkage,
            certainty,
            format!("{} defines {}, but {how}", provider.target, symbol.short()),
        )
        .providers([provider])
        .note("defined", format!("at {place}"))
        .advice(advice),
    )
}
