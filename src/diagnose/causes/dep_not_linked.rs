//! The dep is declared, in a way that puts nothing on the link line.

use super::edges::add_dep;
use crate::bazel::{Edge, Kind};
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, Change, FixKind, NoteKind, Value};
use crate::failure::Stage;
use crate::label::Label;
use crate::providers::Provider;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let user = facts.dependent(question)?;
    if question.best()?.is_in_link {
        return None;
    }
    question.ranking.providers.iter().find_map(|provider| {
        propose_for(facts, question, user, provider).or_else(|| propose_indirect(facts, provider))
    })
}

/// A shared object does not pass on the shared objects that it was linked with.
fn propose_indirect(facts: &Facts<'_>, provider: &Provider) -> Option<Proposal> {
    let (targets, inner) = (facts.targets, &provider.target);
    let failed = facts.failure.target.as_ref()?;
    if facts.failure.stage != Stage::Link
        || targets.kind(inner) != Some(Kind::Binary)
        || !facts.is_shared_binary(inner)
    {
        return None;
    }
    let is_passed_on = |edge: &Edge| edge.from == *failed || !facts.is_shared_binary(&edge.from);
    if targets
        .path(failed, inner, |edge| edge.can_link() && is_passed_on(edge))
        .is_some()
    {
        return None;
    }
    let path = targets.path(failed, inner, Edge::always_links)?;
    let last = path.iter().take_while(|edge| is_passed_on(edge)).last()?;
    let (lister, outer) = (&last.from, &last.to);
    let headline = format!("{outer} is linked with {inner}, and does not pass it on to {failed}");
    let mut proposal = Proposal::new(
        Cause::DepNotLinked,
        vec![lister.into(), inner.into()],
        headline,
    );
    proposal.providers.push(provider.clone());
    proposal.note(
        NoteKind::Why,
        "a shared cc_binary gives its dependents only its own file".to_owned(),
    );
    let edit = facts.edit(lister, "srcs", Change::Add(Value::Label(inner.clone())));
    let text = format!("list {inner} in the srcs of {}", edit.target);
    proposal
        .remedies
        .push(Remedy::editing(FixKind::MoveDep, text, vec![edit]));
    proposal.claim(Claim::Path(path));
    Some(proposal)
}

fn propose_for(
    facts: &Facts<'_>,
    question: &Question<'_>,
    user: &Label,
    provider: &Provider,
) -> Option<Proposal> {
    let targets = facts.targets;
    let path = targets.path(user, &provider.target, |edge| {
        edge.guard.is_none()
            && (edge.can_link() || (edge.from == *user && edge.to == provider.target))
    })?;
    let (edge, (why, remedy)) = path
        .iter()
        .find_map(|edge| Some((edge, dead_end(facts, edge)?)))?;
    // A program that merely shares the library is not what was meant to supply it.
    let is_shared = targets
        .get(&edge.to)
        .is_some_and(|target| target.kind == Kind::SharedLibrary || target.is_set("linkshared"));
    if edge.to != provider.target && !is_shared {
        return None;
    }
    let headline = format!(
        "{} lists {} in {}, which links none of its code",
        edge.from, edge.to, edge.attribute
    );
    let mut proposal = Proposal::new(
        Cause::DepNotLinked,
        vec![(&edge.from).into(), (&edge.to).into()],
        headline,
    );
    proposal.providers.push(provider.clone());
    proposal.providers.extend(
        question
            .ranking
            .providers
            .iter()
            .filter(|other| other.target != provider.target)
            .cloned(),
    );
    proposal.note(NoteKind::Why, why.to_owned());
    proposal.remedies.push(remedy);
    proposal.claim(Claim::Rule(edge.to.clone()));
    proposal.claim(Claim::Path(path));
    Some(proposal)
}

/// Why an edge links nothing, and what would.
fn dead_end(facts: &Facts<'_>, edge: &Edge) -> Option<(&'static str, Remedy)> {
    let target = facts.targets.get(&edge.to)?;
    let is_shared = target.kind == Kind::Binary && target.is_set("linkshared");
    match target.kind {
        Kind::Binary
            if is_shared && edge.attribute != "srcs" && edge.attribute != "shared_library" =>
        {
            Some((
                "a shared cc_binary is linked only from srcs, or through a cc_import",
                move_to(facts, edge, "srcs"),
            ))
        }
        Kind::SharedLibrary if is_dep(edge) || edge.attribute == "data" => Some((
            "a cc_shared_library is linked only from dynamic_deps",
            move_to(facts, edge, "dynamic_deps"),
        )),
        Kind::Binary | Kind::Test if !is_shared && !target.is_guess() => {
            let advice = format!(
                "move the defining file out of {} into a cc_library, and depend on that",
                edge.to
            );
            Some((
                "a program's code is not passed on to its dependents",
                Remedy::advice(advice),
            ))
        }
        kind if kind.is_linkable() && edge.never_links() => Some((
            "that attribute passes on files, not code to link",
            add_dep(facts, &edge.from, &edge.to),
        )),
        _ => None,
    }
}

fn is_dep(edge: &Edge) -> bool {
    matches!(edge.attribute, "deps" | "implementation_deps")
}

/// An entry in `data` still brings the file, so it stays.
fn move_to(facts: &Facts<'_>, edge: &Edge, attribute: &'static str) -> Remedy {
    let mut edits = vec![facts.edit(
        &edge.from,
        attribute,
        Change::Add(Value::Label(edge.to.clone())),
    )];
    if is_dep(edge) {
        edits.push(facts.edit(&edge.from, edge.attribute, Change::Remove(edge.to.clone())));
    }
    Remedy::editing(
        FixKind::MoveDep,
        format!("list {} in the {attribute} of {}", edge.to, edits[0].target),
        edits,
    )
}
