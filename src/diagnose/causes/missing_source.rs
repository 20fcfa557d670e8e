//! The defining file is in no target's `srcs`.

use std::collections::BTreeSet;

use super::edges::{describe_guard, turn_on};
use crate::bazel::starlark::Guard;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Cause, Change, FixKind, NoteKind, Value};
use crate::label::SourcePath;
use crate::providers::{Provider, Written};
use crate::words::listing;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    // A compiled definition that went wrong explains more than a stray copy does.
    let candidates = &question.candidates;
    if !candidates.contradicted.is_empty()
        || (candidates.uncompiled.is_empty() && candidates.unlisted.is_empty())
    {
        return None;
    }
    let header = facts
        .declaration(question)
        .map(|declared| &declared.file)
        .filter(|file| !file.is_compiled());
    let mut files: Vec<_> = candidates.uncompiled.iter().collect();
    // Another repository holds much that its BUILD files leave out on purpose.
    files.extend(candidates.unlisted.iter().filter(|written| {
        header.is_some_and(|header| {
            facts.includes(written.compiled, header)
                && facts
                    .owners_of(header)
                    .iter()
                    .any(|owner| facts.is_linked(question, owner))
        })
    }));
    let is_foreign = |written: &Written<'_>| {
        facts.names_other_platform(&written.compiled.path.to_string_lossy())
    };
    if !files.iter().all(|written| is_foreign(written)) {
        files.retain(|written| !is_foreign(written));
    }
    let written = files
        .iter()
        .filter(|written| {
            written
                .owner
                .as_ref()
                .is_none_or(|owner| !facts.is_on(owner, written.guard.as_ref()))
        })
        .min_by_key(|written| {
            let is_twin = header.is_some_and(|header| {
                header.path.with_extension("") == written.compiled.path.with_extension("")
            });
            (written.owner.is_none(), !is_twin)
        })?;
    let mut proposal = match (&written.owner, &written.guard) {
        (Some(_), Some(guard)) => conditional(facts, written.provider()?, written.compiled, guard),
        _ => unowned(facts, question, written, &files, header),
    };
    proposal.cite_source(written.entity);
    proposal.claim(Claim::NoObjectDefines);
    Some(proposal)
}

/// The user's own object shows that it is in the link, and which branch of its `srcs` was taken.
pub fn propose_own(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let best = question
        .best()
        .filter(|best| Some(&best.target) == question.user.as_ref())?;
    let guard = best
        .guard
        .as_ref()
        .filter(|guard| facts.is_off(&best.target, Some(guard)))?;
    let mut proposal = conditional(facts, best.clone(), best.file()?, guard);
    proposal.claim(Claim::NoObjectDefines);
    Some(proposal)
}

fn conditional(
    facts: &Facts<'_>,
    provider: Provider,
    file: &SourcePath,
    guard: &Guard,
) -> Proposal {
    let owner = &provider.target;
    let headline = format!("{file} is in the srcs of {owner} only under a condition that is off");
    let mut proposal = Proposal::new(
        Cause::MissingSource,
        vec![Topic::Source(file.clone()), owner.into()],
        headline,
    );
    proposal.note(
        NoteKind::Condition,
        format!("the file is {}", describe_guard(facts, owner, guard)),
    );
    proposal.remedies.extend(turn_on(
        facts,
        &[(owner, guard)],
        &format!("compiles {file}"),
    ));
    proposal.advise(format!("list {file} in srcs without the condition"));
    proposal.advise("define it in a file of the branch that is taken, too");
    proposal.providers.push(provider);
    proposal
}

fn unowned(
    facts: &Facts<'_>,
    question: &Question<'_>,
    written: &Written<'_>,
    all: &[&Written<'_>],
    header: Option<&SourcePath>,
) -> Proposal {
    let file = written.compiled;
    let mut proposal = Proposal::new(
        Cause::MissingSource,
        vec![Topic::Source(file.clone())],
        format!("{file} is in no target's srcs"),
    );
    proposal.note(
        NoteKind::Defined,
        format!("at {}", written.entity.location()),
    );
    let mut others: BTreeSet<_> = all.iter().map(|other| other.compiled).collect();
    others.remove(file);
    if !others.is_empty() {
        proposal.note(
            NoteKind::Also,
            format!("{} would define it too", listing(&others, 3)),
        );
    }
    let prebuilt = header.and_then(|header| facts.prebuilt_behind(header));
    proposal.doubt = prebuilt.map(Reservation::BesidePrebuilt);
    let homes = facts.homes_for(question, file, header);
    if let Some(label) = facts.targets.file_label(file) {
        if !facts.targets.lists_all_sources(&label.package) {
            let caution = "a macro or a list in its package could not be read, and may compile it";
            proposal.note(NoteKind::Caution, caution.to_owned());
        }
        for owner in &homes.targets {
            let edit = facts.edit(
                owner,
                "srcs",
                Change::Add(Value::Text(label.name.to_string())),
            );
            let remedy = Remedy::editing(
                FixKind::AddSource,
                format!("add {file} to the srcs of {}", edit.target),
                vec![edit],
            );
            proposal
                .remedies
                .push(remedy.among(homes.equals + others.len()));
        }
    }
    if homes.targets.is_empty() {
        proposal.advise(format!(
            "put {file} in a cc_library, and add that to the deps of {}",
            question.subject()
        ));
    }
    proposal
}
