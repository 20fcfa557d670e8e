//! The definition is `static`, in an unnamed namespace, or `inline` where the user cannot see it.

use crate::binary::Binding;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::Provider;
use crate::source::{Entity, Fit, Linkage};
use crate::symbol::{Name, Symbol};

/// A definition that other files cannot refer to.
struct Private<'a> {
    provider: Provider,
    /// `None` if only an object shows it.
    entity: Option<&'a Entity>,
}

/// An object that uses an inline function keeps a weak copy, but only until the optimiser inlines it.
pub fn propose_inline_copy(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    question.best()?;
    let are_copies = question
        .ranking
        .providers
        .iter()
        .all(|provider| provider.is_weak && !provider.is_in_link);
    if !are_copies
        || !facts
            .entities(question.symbol)
            .any(|entity| is_inline_definition(entity, question.symbol))
    {
        return None;
    }
    propose(facts, question)
}

fn is_inline_definition(entity: &Entity, symbol: &Symbol) -> bool {
    entity.linkage == Linkage::Inline && !entity.context.is_template && entity.defines(symbol)
}

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if let Some(proposal) = declared_inline(facts, question) {
        return Some(proposal);
    }
    // Beside a definition that others can use, a private one is only an overload or a namesake.
    if question
        .ranking
        .providers
        .iter()
        .any(|provider| !provider.is_weak)
    {
        return None;
    }
    let private = private_definition(facts, question)?;
    let place = private
        .entity
        .map(Entity::location)
        .or(private.provider.location())?;
    let (how, mut advice) = match private.entity {
        Some(entity) if is_inline_in_c(facts, question, entity) => (
            "inline in a header, which in C makes no symbol",
            format!(
                "make it `static inline` at {place}, or declare it `extern` in one source that includes the header"
            ),
        ),
        _ => private.wording(&place),
    };
    if let Some(prototype) = static_prototype(facts, question, &private) {
        advice = format!(
            "remove `static` at {}, and at {place} if it is repeated there",
            prototype.location()
        );
    }
    let owner = &private.provider.target;
    let headline = format!("{owner} defines {}, but {how}", question.symbol.short());
    let mut proposal = Proposal::new(
        Cause::InternalLinkage,
        vec![owner.into(), question.name_topic()],
        headline,
    );
    proposal.claim(Claim::NoObjectDefines);
    // Another target's header promises the symbol, so this may be a mere namesake.
    if facts.declares(owner, question) == Some(false) {
        proposal.cite_resemblance();
        proposal.claim(Claim::NoRival);
    }
    proposal.providers.push(private.provider);
    proposal.note(NoteKind::Defined, format!("at {place}"));
    proposal.advise(advice);
    Some(proposal)
}

/// A declaration's `inline` holds for the body too, whatever that says.
fn declared_inline(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (symbol, declared) = (question.symbol, facts.declaration(question)?);
    if declared.linkage != Linkage::Inline
        || declared.context.is_template
        || !declared.conditions.is_empty()
        || symbol.is_plain_c()
        || !facts.spells_inline(declared)
    {
        return None;
    }
    let body = facts.entities(symbol).find(|entity| {
        entity.is_emitted()
            && entity.file.is_compiled()
            && entity.defines(symbol)
            && facts.fits_but_for_linkage(entity, symbol)
            && facts.includes(&entity.file, &declared.file)
    })?;
    let owner = facts.owners_of(&body.file).into_iter().next()?;
    let headline = format!(
        "{owner} defines {}, but it is declared inline",
        symbol.short()
    );
    let topics = vec![(&owner).into(), question.name_topic()];
    let mut proposal = Proposal::new(Cause::InternalLinkage, topics, headline);
    proposal.claim(Claim::NoObjectDefines);
    proposal.providers.push(Provider::written(owner, body));
    proposal.note(NoteKind::Defined, format!("at {}", body.location()));
    proposal.advise(format!(
        "remove `inline` at {}, or move the definition into the header",
        declared.location()
    ));
    Some(proposal)
}

/// It makes the definition static, whatever that says.
fn static_prototype<'a>(
    facts: &Facts<'a>,
    question: &Question<'_>,
    private: &Private<'_>,
) -> Option<&'a Entity> {
    let defined = private.entity?;
    facts.entities(question.symbol).find(|entity| {
        !entity.is_definition
            && entity.linkage == Linkage::Static
            && if entity.file == defined.file {
                entity.line < defined.line
            } else {
                facts.includes(&defined.file, &entity.file)
            }
            && entity.signature() == defined.signature()
    })
}

fn private_definition<'a>(facts: &Facts<'a>, question: &Question<'_>) -> Option<Private<'a>> {
    let written = written_definition(facts, question);
    for sighting in facts.sightings_near(question.symbol) {
        if sighting.binding == Binding::Local
            && !sighting.is_shared
            && without_unnamed(&sighting.symbol.name) == question.symbol.name
            && let Some(provider) = facts.provider_of(sighting)
            && is_meant(facts, question, &provider)
            && written
                .as_ref()
                .is_none_or(|written| written.provider.target == provider.target)
        {
            return Some(Private {
                provider,
                entity: written.and_then(|written| written.entity),
            });
        }
    }
    written
}

fn written_definition<'a>(facts: &Facts<'a>, question: &Question<'_>) -> Option<Private<'a>> {
    let symbol = question.symbol;
    for entity in facts
        .entities(symbol)
        .filter(|entity| would_define(entity, symbol) || is_inline_in_c(facts, question, entity))
    {
        if entity.linkage == Linkage::External && !facts.is_private_constant(entity, symbol) {
            continue;
        }
        if !facts.fits_but_for_linkage(entity, symbol) {
            continue;
        }
        for owner in facts.owners_of(&entity.file) {
            let provider = Provider::written(owner, entity);
            if is_meant(facts, question, &provider) {
                return Some(Private {
                    provider,
                    entity: Some(entity),
                });
            }
        }
    }
    None
}

/// Whether a C source of the user sees this body in a header. One source may give a macro for `inline` another value.
fn is_inline_in_c(facts: &Facts<'_>, question: &Question<'_>, entity: &Entity) -> bool {
    entity.is_definition
        && entity.linkage == Linkage::Inline
        && entity.conditions.is_empty()
        && !entity.file.is_compiled()
        && question.symbol.is_plain_c()
        && entity.fits_in_either_language(question.symbol)
        && facts.spells_inline(entity)
        && facts
            .user_sources_with(question, &entity.file)
            .any(|source| source.extension() == "c")
}

/// Whether it would be the symbol, if it had external linkage.
fn would_define(entity: &Entity, symbol: &Symbol) -> bool {
    if !entity.is_definition || entity.context.is_template {
        return false;
    }
    match entity.fit(symbol) {
        // Headers are full of inline overloads, so there every type has to match.
        Some(Fit::Exact { doubts }) => doubts == 0 || entity.file.is_compiled(),
        Some(Fit::OtherLinkage) => {
            entity.linkage != Linkage::Inline && symbol.name.parameters.is_none()
        }
        _ => false,
    }
}

/// Many files have a static `init`. Only one that is linked, or that includes the declaration, is the one that was meant.
fn is_meant(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> bool {
    facts.is_linked(question, &provider.target)
        || facts
            .declaration(question)
            .zip(provider.file())
            .is_some_and(|(declared, file)| facts.includes(file, &declared.file))
}

fn without_unnamed(name: &Name) -> Name {
    let mut name = name.clone();
    name.scope
        .retain(|part| part.word != Name::UNNAMED_NAMESPACE);
    name
}

impl Private<'_> {
    /// How it is private, and what to do.
    fn wording(&self, place: &str) -> (&'static str, String) {
        let Some(entity) = self.entity else {
            return (
                "local to its object",
                format!("give the definition in {place} external linkage"),
            );
        };
        match entity.linkage {
            Linkage::Static => ("static", format!("remove `static` at {place}")),
            Linkage::UnnamedNamespace => (
                "in an unnamed namespace",
                format!("move the definition at {place} out of the unnamed namespace"),
            ),
            Linkage::Inline if entity.file.is_compiled() && entity.context.is_in_class => (
                "inside its class in a source file, which makes it inline",
                format!(
                    "declare the class in one header that both sides include, and move the definition at {place} out of the class"
                ),
            ),
            Linkage::Inline if entity.file.is_compiled() => (
                "inline in a source file",
                format!("remove `inline` at {place}, or move the definition into the header"),
            ),
            Linkage::Inline if !entity.conditions.is_empty() => (
                "inline in a header, under an #if",
                format!(
                    "include {} with that #if on, or define it in a source file",
                    entity.file
                ),
            ),
            Linkage::Inline => (
                "inline in a header that the user does not include",
                format!("include {} where it is used", entity.file),
            ),
            Linkage::External => (
                "const, which in C++ keeps it to its file",
                format!(
                    "write `extern const` at {place}, or include the header that declares it extern"
                ),
            ),
        }
    }
}
