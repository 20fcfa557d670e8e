//! A shared object holds the definition and keeps it to itself.

use std::path::PathBuf;

use super::edges::set_true;
use crate::bazel::{Kind, Place};
use crate::binary::Binding;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Stage;
use crate::label::Label;
use crate::link::{Runtime, SystemLibrary};
use crate::providers::Provider;

const MAKE_VISIBLE: &str = "mark it __attribute__((visibility(\"default\")))";

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    for provider in question
        .ranking
        .providers
        .iter()
        .filter(|provider| provider.is_built() && !provider.is_in_link)
    {
        for (file, library) in facts.shared_objects_around(provider) {
            let script = facts.hiding_script(file, &question.symbol.spelled);
            if provider.is_hidden || script.is_some() {
                return Some(hidden_by_library(
                    facts, question, provider, &library, script,
                ));
            }
        }
    }
    hidden_from_library(question).or_else(|| hidden_by_prebuilt(facts, question))
}

fn hidden_by_library(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
    library: &Label,
    script: Option<PathBuf>,
) -> Proposal {
    let target = &provider.target;
    let headline = format!(
        "the shared object of {library} does not export what {} needs",
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::NotExported,
        question.topics([library.into()]),
        headline,
    );
    proposal.providers.push(provider.clone());
    let advice = match script {
        Some(script) => {
            proposal.note(
                NoteKind::Why,
                format!("the version script {} makes it local", script.display()),
            );
            format!("list it under global: in {}", script.display())
        }
        None => {
            proposal.note(NoteKind::Why, "it has hidden visibility".to_owned());
            proposal.note(
                NoteKind::SetBy,
                facts.targets.where_set(target, "-fvisibility"),
            );
            format!("{MAKE_VISIBLE}, or take -fvisibility=hidden out of the copts of {target}")
        }
    };
    if library == target && facts.targets.kind(target) == Some(Kind::Library) {
        proposal.note(NoteKind::Note, "a cc_test links each library as a shared object, so the same code links in a cc_binary".to_owned());
        for label in facts.failure.target.iter().chain([target]) {
            proposal.remedies.push(set_true(facts, label, "linkstatic"));
        }
    }
    proposal.advise(advice);
    proposal
}

/// The other way round: a shared library needs what the program keeps hidden.
fn hidden_from_library(question: &Question<'_>) -> Option<Proposal> {
    let provider = question.best()?;
    let is_used_by_libraries = question
        .uses
        .iter()
        .all(|used| used.place.as_ref().is_some_and(Place::is_shared));
    if !provider.is_hidden
        || !provider.is_in_link
        || !question.undefined.is_logged
        || !is_used_by_libraries
    {
        return None;
    }
    let headline = format!(
        "{} hides what the shared object of {} needs",
        provider.target,
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::NotExported,
        question.topics([(&provider.target).into()]),
        headline,
    );
    proposal.providers.push(provider.clone());
    proposal.advise(MAKE_VISIBLE);
    Some(proposal)
}

/// A library with no objects here still lists its private symbols, unless it was stripped.
fn hidden_by_prebuilt(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let name = &question.symbol.spelled;
    if !question.candidates.providers.is_empty()
        || !question.candidates.contradicted.is_empty()
        || facts.failure.stage == Stage::Check
        || Runtime::of(name).is_some()
    {
        return None;
    }
    let namesakes: Vec<_> = facts
        .sightings_near(question.symbol)
        .iter()
        .filter(|near| near.symbol.spelled == *name)
        .collect();
    // If an object has it as a local too, it was never global.
    if namesakes.iter().any(|near| !near.is_shared) {
        return None;
    }
    let local = namesakes
        .iter()
        .find(|near| near.binding == Binding::Local && facts.is_in_link(&near.file))?;
    // A library may keep a private copy of what the toolchain offers to all.
    if facts
        .system_libraries(question.symbol)
        .iter()
        .any(SystemLibrary::is_toolchain)
    {
        return None;
    }
    let place = facts.place(&local.file);
    let headline = format!("{place} does not export what {} needs", question.subject());
    let mut proposal = Proposal::new(
        Cause::NotExported,
        question.topics([Topic::Object(place)]),
        headline,
    );
    if question.symbol.name.parameters.is_none() && question.symbol.name.scope.is_empty() {
        proposal.cite_resemblance();
    }
    proposal.providers.extend(facts.provider_of(local));
    proposal.note(
        NoteKind::Why,
        "the library has it as a local symbol, through hidden visibility or a version script"
            .to_owned(),
    );
    proposal.advise("use what the library does export, link its static archive, or rebuild it with this symbol exported");
    Some(proposal)
}
