//! The defining file is in no target's `srcs`.

use std::collections::BTreeSet;

use super::edges::{describe_guard, turn_on};
use crate::bazel::starlark::Guard;
use crate::bazel::{Kind, Target};
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, Change, FixKind, NoteKind, Value};
use crate::label::{Label, SourcePath};
use crate::providers::Written;
use crate::words::listing;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    // A compiled definition that went wrong explains more than a stray copy does.
    if !question.candidates.contradicted.is_empty() || question.candidates.uncompiled.is_empty() {
        return None;
    }
    let header = facts
        .declaration(question)
        .map(|declared| &declared.file)
        .filter(|file| !file.is_compiled());
    let written = question
        .candidates
        .uncompiled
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
        (Some(owner), Some(guard)) => conditional(facts, written, owner, guard),
        _ => unowned(facts, question, written, header),
    };
    proposal.cite_source(written.entity);
    proposal.claim(Claim::NoObjectDefines);
    Some(proposal)
}

fn conditional(facts: &Facts<'_>, written: &Written<'_>, owner: &Label, guard: &Guard) -> Proposal {
    let file = written.compiled;
    let headline = format!("{file} is in the srcs of {owner} only under a condition that is off");
    let mut proposal = Proposal::new(
        Cause::MissingSource,
        vec![Topic::Source(file.clone()), owner.into()],
        headline,
    );
    proposal.providers.extend(written.provider());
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
    proposal
}

fn unowned(
    facts: &Facts<'_>,
    question: &Question<'_>,
    written: &Written<'_>,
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
    let mut others: BTreeSet<_> = question
        .candidates
        .uncompiled
        .iter()
        .map(|other| other.compiled)
        .collect();
    others.remove(file);
    if !others.is_empty() {
        proposal.note(
            NoteKind::Also,
            format!("{} would define it too", listing(&others, 3)),
        );
    }
    let owners = likely_owners(facts, question, file, header);
    if let Some(label) = facts.targets.file_label(file) {
        if !facts.targets.lists_all_sources(&label.package) {
            let caution = "a macro or a list in its package could not be read, and may compile it";
            proposal.note(NoteKind::Caution, caution.to_owned());
        }
        for owner in &owners {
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
                .push(remedy.among(owners.len() + others.len()));
        }
    }
    if owners.is_empty() {
        proposal.advise(format!(
            "put {file} in a cc_library, and add that to the deps of {}",
            question.subject()
        ));
    }
    proposal
}

/// How well a target would suit a file, the most telling sign first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suitability {
    has_header: bool,
    is_linked: bool,
    is_library: bool,
}

/// The targets of the file's package that have its header, else those that are linked.
fn likely_owners(
    facts: &Facts<'_>,
    question: &Question<'_>,
    file: &SourcePath,
    header: Option<&SourcePath>,
) -> Vec<Label> {
    let Some(package) = facts.targets.package_of(file) else {
        return Vec::new();
    };
    let siblings = ["h", "hpp", "hh"].map(|extension| SourcePath {
        path: file.path.with_extension(extension),
        ..file.clone()
    });
    let headers: Vec<_> = header
        .into_iter()
        .chain(&siblings)
        .chain([file])
        .filter_map(|header| facts.targets.file_label(header))
        .collect();
    let mut scored = Vec::new();
    for target in facts.targets.in_package(&package) {
        let score = suitability(facts, question, &target, &headers);
        if target.kind.may_compile()
            && target.kind != Kind::Import
            && (score.has_header || score.is_linked)
        {
            scored.push((score, target.label.clone()));
        }
    }
    let best = scored.iter().map(|(score, _)| *score).max();
    scored
        .into_iter()
        .filter(|(score, _)| Some(*score) == best)
        .map(|(_, label)| label)
        .collect()
}

fn suitability(
    facts: &Facts<'_>,
    question: &Question<'_>,
    target: &Target,
    headers: &[Label],
) -> Suitability {
    Suitability {
        has_header: headers.iter().any(|header| {
            facts
                .targets
                .holding(target, &["hdrs", "srcs"], header)
                .is_some()
        }),
        is_linked: facts.is_linked(question, &target.label),
        is_library: target.kind == Kind::Library,
    }
}
