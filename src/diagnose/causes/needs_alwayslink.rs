//! A shared object depends on the provider, but nothing in it used the member, so the linker left that out.

use super::edges::set_true;
use crate::diagnose::facts::{Facts, Question};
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
    if target.is_set("alwayslink") {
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

/// Another target's shared object that was linked with the provider.
fn library_around(facts: &Facts<'_>, provider: &Provider) -> Option<Label> {
    let mut libraries = facts
        .shared_objects_around(provider)
        .into_iter()
        .map(|(_, library)| library);
    libraries.find(|library| *library != provider.target)
}
