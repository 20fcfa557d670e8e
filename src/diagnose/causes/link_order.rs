//! The provider is in the link, but ahead of its user.

use super::edges::{Planner, describe_path};
use crate::bazel::Place;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::link::Linker;

/// For want of an edge.
pub fn propose(planner: &Planner<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (linker, object) = misplaced(planner.facts, question)?;
    let mut proposal = planner.propose(
        question,
        Cause::LinkOrder,
        &question.ranking.providers,
        question.ranking.equals,
    );
    proposal.note(NoteKind::Why, why(linker, object));
    proposal.remedies.push(use_lld(
        "works round it, since lld and mold do not depend on order; the edge is still missing",
    ));
    Some(proposal)
}

/// Although the edge is there, or both are one target's files.
pub fn propose_reordering(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (linker, object) = misplaced(facts, question)?;
    let (user, best) = facts.dependent(question).zip(question.best())?;
    let provider = &best.target;
    let topics = vec![
        user.into(),
        provider.into(),
        Topic::Object(Place {
            member: None,
            ..object.clone()
        }),
    ];
    let mut proposal = match facts.standing(user, provider) {
        Standing::SameTarget => {
            let mut proposal = Proposal::new(
                Cause::LinkOrder,
                topics,
                format!("the files of {user} are linked in the wrong order"),
            );
            proposal.site = facts.site(user, "srcs");
            proposal.advise(format!(
                "in the srcs of {user}, list {} after the file that uses it",
                file_name(object)
            ));
            proposal
        }
        Standing::Certain(path) => {
            let headline = format!("{provider} is linked ahead of {user}, which depends on it");
            let mut proposal = Proposal::new(Cause::LinkOrder, topics, headline);
            proposal.note(NoteKind::Path, describe_path(&path));
            proposal.claim(Claim::Path(path));
            proposal.advise(format!("find what puts {} on the line early, such as a linkopt or a second target with the same file", file_name(object)));
            proposal
        }
        _ => return None,
    };
    proposal.providers.push(best.clone());
    proposal.note(NoteKind::Why, why(linker, object));
    proposal.remedies.push(use_lld(
        "works round it, since lld and mold do not depend on order",
    ));
    Some(proposal)
}

/// The linker, and the file on its line that defines the symbol.
fn misplaced<'q>(facts: &Facts<'_>, question: &'q Question<'_>) -> Option<(Linker, &'q Place)> {
    let linker = facts.failure.replay()?.linker();
    let best = question.best()?;
    let object = best.object.as_ref()?;
    // No order brings out what a shared object hides.
    if !linker.is_one_pass()
        || !best.is_in_link
        || !question.undefined.is_on_line
        || (best.is_hidden && object.is_shared())
    {
        return None;
    }
    Some((linker, object))
}

fn file_name(object: &Place) -> std::borrow::Cow<'_, str> {
    object
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
}

fn why(linker: Linker, object: &Place) -> String {
    let habit = if object.is_shared() {
        "with --as-needed drops a library that nothing before it uses"
    } else {
        "reads each archive once"
    };
    format!(
        "{} is on the link line, but ahead of its user, and {linker} {habit}",
        file_name(object)
    )
}

fn use_lld(effect: &str) -> Remedy {
    Remedy::flags(vec!["--linkopt=-fuse-ld=lld".into()], effect)
}
