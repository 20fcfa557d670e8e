//! `extern "C"` on one side only.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::Provider;
use crate::source::Entity;
use crate::symbol::Difference;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let near = facts
        .near(question)
        .first()
        .filter(|near| near.difference == Difference::Linkage)?;
    let declared = facts.declaration(question).map(Entity::location);
    let (subject, owner) = (question.subject(), near.owner());
    let topics = question.topics([near.owner_topic()]);
    let (wanted, found) = (question.symbol.short(), near.found.short());
    let mut proposal;
    if question.symbol.name.parameters.is_some() {
        proposal = Proposal::new(
            Cause::CLinkage,
            topics,
            format!("{subject} calls C code in {owner} through a C++ declaration"),
        );
        proposal.comparison = Some((format!("{wanted} (C++)"), format!("{found} (C)")));
        let place = declared.as_ref().map_or("its declaration".into(), |place| {
            format!("the declaration at {place}")
        });
        proposal.advise(format!("put {place} in extern \"C\" {{ }}; in a header that C also reads, guard that with #ifdef __cplusplus"));
    } else {
        proposal = Proposal::new(
            Cause::CLinkage,
            topics,
            format!("{subject} calls a C name, and {owner} defines it as C++"),
        );
        proposal.comparison = Some((format!("{wanted} (C)"), format!("{found} (C++)")));
        if near
            .provider
            .as_ref()
            .is_some_and(|provider| facts.is_prebuilt(provider))
        {
            proposal.advise(format!(
                "{} is prebuilt, so call it from C++ without extern \"C\", or through an extern \"C\" wrapper of your own",
                near.location
            ));
        } else {
            proposal.advise(format!(
                "declare it extern \"C\" before the definition at {}, best by including the header that does so",
                near.location
            ));
        }
    }
    // A C name has no scope and no parameters to compare, so only the header ties the two together.
    let is_own_header = near
        .provider
        .as_ref()
        .and_then(|provider| facts.declares(&provider.target, question));
    let has_scope = !question.symbol.name.scope.is_empty() || !near.found.name.scope.is_empty();
    if !is_own_header.unwrap_or(!has_scope) {
        proposal.cite_resemblance();
    }
    proposal.cite(&near.assumptions);
    proposal.claim(Claim::NoObjectDefines);
    proposal.providers.extend(near.provider.clone());
    proposal.note(
        NoteKind::Declared,
        declared.map(|place| format!("at {place}")),
    );
    proposal.note(NoteKind::Defined, format!("at {}", near.location));
    Some(proposal)
}

/// A plugin's own entry point is meant before any namesake in another target.
pub fn propose_entry_point(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (best, function) = (question.best()?, facts.mangled_entry_point(question)?);
    if facts.is_linked(question, &best.target) {
        return None;
    }
    let (name, place) = (question.symbol.short(), function.location());
    let headline = format!(
        "{} lacks the C name {name}, and defines it as C++",
        question.subject()
    );
    let topics = question.topics([question.name_topic()]);
    let mut proposal = Proposal::new(Cause::CLinkage, topics, headline);
    proposal.cite_source(&function);
    proposal.cite_resemblance();
    let owner = facts.owners_of(&function.file).into_iter().next();
    proposal
        .providers
        .extend(owner.map(|owner| Provider::written(owner, &function)));
    proposal.note(NoteKind::Defined, format!("at {place}"));
    proposal.advise(format!(
        "declare it extern \"C\" before the definition at {place}"
    ));
    Some(proposal)
}

/// The C side is a system library, whose name for it no near miss shows.
pub fn propose_system(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if !question.candidates.is_empty() {
        return None;
    }
    let flag = &facts.linked_c_library(question)?.flag;
    let headline = format!(
        "{} calls C code in {flag} through a C++ declaration",
        question.subject()
    );
    let topics = question.topics([Topic::Input(flag.clone())]);
    let mut proposal = Proposal::new(Cause::CLinkage, topics, headline);
    proposal.cite_resemblance();
    proposal.claim(Claim::NoObjectDefines);
    let declared = facts.declaration(question).map(Entity::location);
    proposal.note(
        NoteKind::Declared,
        declared.map(|place| format!("at {place}")),
    );
    proposal.advise(
        "put the declaration, or the #include of the library's header, in extern \"C\" { }",
    );
    Some(proposal)
}
