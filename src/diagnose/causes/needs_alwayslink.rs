//! A shared object depends on the provider, but nothing in it used the member, so the linker left that out.

use super::edges::set_true;
use crate::bazel::Kind;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::label::Label;
use crate::providers::Provider;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if question.best()?.is_in_link {
        return None;
    }
    let mut built = question
        .ranking
        .providers
        .iter()
        .filter(|provider| provider.is_built());
    let (provider, library) =
        built.find_map(|provider| Some((provider, library_around(facts, provider)?)))?;
    let target = facts.targets.get(&provider.target)?;
    if target.is_set("alwayslink") || facts.is_shared_binary(&target.label) {
        return None;
    }
    let headline = format!(
        "{library} depends on {}, but left out the part that {} needs",
        provider.target,
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::NeedsAlwayslink,
        question.topics([(&library).into(), (&provider.target).into()]),
        headline,
    );
    proposal.claim(Claim::Rule(library.clone()));
    proposal.claim(Claim::Rule(provider.target.clone()));
    proposal.providers.push(provider.clone());
    let object = provider.location()?;
    proposal.note(
        NoteKind::Why,
        format!(
            "nothing in {library} refers to {object}, and a linker takes only what is referred to"
        ),
    );
    proposal
        .remedies
        .push(set_true(facts, &target.label, "alwayslink"));
    Some(proposal)
}

/// A program looks the symbol up by name, so no code refers to it.
pub fn propose_entry_point(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if !facts.may_be_looked_up(question) {
        return None;
    }
    let (provider, library) = question.ranking.providers.iter().find_map(|provider| {
        let target = facts.targets.get(&provider.target)?;
        let is_dropped = facts.failure.link.is_none() || facts.was_passed_over(provider);
        if !is_dropped
            || target.is_set("alwayslink")
            || !matches!(target.kind, Kind::Library | Kind::Import)
        {
            return None;
        }
        Some((
            provider,
            library_for_entry_point(facts, question, &provider.target)?,
        ))
    })?;
    let headline = format!(
        "{library} left out the entry point that {} defines",
        provider.target
    );
    let topics = vec![(&library).into(), (&provider.target).into()];
    let mut proposal = Proposal::new(Cause::NeedsAlwayslink, topics, headline);
    proposal.claim(Claim::Rule(library.clone()));
    proposal.claim(Claim::Rule(provider.target.clone()));
    proposal.providers.push(provider.clone());
    proposal.note(
        NoteKind::Why,
        format!("a program looks it up by name, nothing in {library} refers to it, and a linker takes only what is referred to"),
    );
    proposal
        .remedies
        .push(set_true(facts, &provider.target, "alwayslink"));
    Some(proposal)
}

/// The one that the loader names, or else the first that is linked with the provider.
fn library_for_entry_point(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Label,
) -> Option<Label> {
    let libraries = match &question.user {
        Some(user) => [user.clone()].into(),
        None => facts.targets.programs_with(provider),
    };
    libraries.into_iter().find(|library| {
        facts.is_shared_binary(library)
            && !facts.is_exported_by(library, question)
            && matches!(facts.standing(library, provider), Standing::Certain(_))
    })
}

/// Bazel 6 offers the objects of a generated folder of sources to their library's own shared object as if they were an archive.
pub fn propose_own_library(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let provider = question.best().filter(|best| !best.is_in_link)?;
    let (target, object) = (&provider.target, provider.object.as_ref()?);
    let mut libraries = facts.shared_objects_around(provider).into_iter();
    libraries.find(|(file, library)| library == target && facts.was_only_offered(object, file))?;
    let headline = format!(
        "the shared object of {target} left out the part that {} needs",
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::NeedsAlwayslink,
        question.topics([target.into()]),
        headline,
    );
    proposal.providers.push(provider.clone());
    proposal.note(
        NoteKind::Why,
        format!("its link has {object} inside --start-lib, where a linker takes only what is referred to"),
    );
    for label in facts.failure.target.iter().chain([target]) {
        proposal.remedies.push(set_true(facts, label, "linkstatic"));
    }
    Some(proposal)
}

/// Another target's shared object that was linked with the provider.
fn library_around(facts: &Facts<'_>, provider: &Provider) -> Option<Label> {
    let mut libraries = facts
        .shared_objects_around(provider)
        .into_iter()
        .map(|(_, library)| library);
    libraries.find(|library| *library != provider.target)
}
