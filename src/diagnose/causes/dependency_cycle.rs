//! The provider depends on the user, so the edge cannot be added.

use super::edges::describe_path;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (user, best) = question.user.as_ref().zip(question.best())?;
    let provider = &best.target;
    let back = facts.cycle(user, provider)?;
    let last = back.last()?;
    let headline = format!("{user} uses {provider}, which depends on it");
    let mut proposal = Proposal::new(
        Cause::DependencyCycle,
        vec![user.into(), provider.into()],
        headline,
    );
    proposal.providers.clone_from(&question.ranking.providers);
    proposal.note(
        NoteKind::Cycle,
        format!("{user} -> {}", describe_path(&back)),
    );
    let file = best
        .file()
        .map_or("the definition".into(), ToString::to_string);
    proposal.advise(format!(
        "move what {user} needs out of {file} into a new library that both depend on"
    ));
    proposal.advise(format!(
        "drop {} -> {}, if a header-only target would serve it, and then add {user} -> {provider}",
        last.from, last.to
    ));
    if facts
        .targets
        .kind(provider)
        .is_none_or(|kind| kind.is_linkable())
    {
        proposal.advise(format!("merge {user} and {provider} into one target"));
        if let Some(binary) = &facts.failure.target
            && binary != user
            && facts.inputs_of_target(provider).is_empty()
        {
            proposal.advise(format!(
                "add {provider} to the deps of {binary}; lld and mold link that as it is, \
                 and GNU ld if {provider} has alwayslink = True"
            ));
        }
    }
    proposal.claim(Claim::Path(back));
    Some(proposal)
}
