//! A shared object holds the definition and keeps it to itself.

use std::path::PathBuf;

use super::edges::set_true;
use crate::bazel::{Kind, Place};
use crate::binary::Binding;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{Remark, Stage};
use crate::label::Label;
use crate::link::{Runtime, SystemLibrary};
use crate::providers::Provider;

const MAKE_VISIBLE: &str = "mark it __attribute__((visibility(\"default\")))";
const DYNAMIC_TESTS: &str =
    "a cc_test links each library as a shared object, so the same code links in a cc_binary";

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if let Some(Remark::Unexported {
        library, is_hidden, ..
    }) = &question.undefined.remark
    {
        let provider = question.best()?;
        if *is_hidden {
            return Some(hidden_by_library(facts, question, provider, library, None));
        }
        return Some(left_out_of_library(question, provider, library));
    }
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
    hidden_reference(facts, question)
        .or_else(|| hidden_entry_point(facts, question))
        .or_else(|| hidden_from_library(facts, question))
        .or_else(|| kept_by_host(facts, question))
        .or_else(|| hidden_by_prebuilt(facts, question))
}

/// A program exports nothing to the plugins that it loads, unless it is told to.
fn kept_by_host(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let provider = facts.defining_host(question)?;
    let host = &provider.target;
    let headline = format!(
        "{host} loads {}, and does not export what that needs",
        question.subject()
    );
    let mut proposal = Proposal::new(Cause::NotExported, question.topics([host.into()]), headline);
    proposal.providers.push(provider.clone());
    proposal.cite_resemblance();
    let mut options = ["-rdynamic", "export-dynamic"].into_iter();
    if options.any(|option| facts.targets.where_set(host, option).is_some()) {
        proposal.advise(format!(
            "{MAKE_VISIBLE}, and list it in any version script of {host}"
        ));
    } else {
        proposal.advise(format!(
            "add -rdynamic to the linkopts of {host}, and keep hidden visibility off the definition"
        ));
    }
    Some(proposal)
}

/// The library exports it, but a declaration promises a definition in the program itself.
fn hidden_reference(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    // With another definition, the declaration may be hidden on purpose.
    let mut providers = question.ranking.providers.iter();
    if !question.undefined.is_hidden || providers.any(|provider| !provider.is_in_link) {
        return None;
    }
    let definers = facts.definers_on_line(question);
    let library = definers
        .first()
        .filter(|_| definers.iter().all(Place::is_shared))?;
    // A name that the workspace declares itself is not meant to be the system's.
    if facts.owner_of(library).is_none() && facts.declaration(question).is_some() {
        return None;
    }
    let headline = format!(
        "code in this link declares {} as hidden, so it cannot come from {library}",
        question.symbol.short()
    );
    let topics = vec![question.name_topic()];
    let mut proposal = Proposal::new(Cause::NotExported, topics, headline);
    proposal.advise("take its declaration, or the #include of that, out of the visibility pragma or attribute that hides it");
    Some(proposal)
}

fn kept_by(library: &Label, question: &Question<'_>, provider: &Provider) -> Proposal {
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
    proposal
}

fn hidden_by_library(
    facts: &Facts<'_>,
    question: &Question<'_>,
    provider: &Provider,
    library: &Label,
    script: Option<PathBuf>,
) -> Proposal {
    let target = &provider.target;
    let mut proposal = kept_by(library, question, provider);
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
        proposal.note(NoteKind::Note, DYNAMIC_TESTS.to_owned());
        for label in facts.failure.target.iter().chain([target]) {
            proposal.remedies.push(set_true(facts, label, "linkstatic"));
        }
    }
    proposal.advise(advice);
    proposal
}

/// The gate sees what a shared object exports, and not the line that linked it.
fn left_out_of_library(question: &Question<'_>, provider: &Provider, library: &Label) -> Proposal {
    let mut proposal = kept_by(library, question, provider);
    let target = &provider.target;
    proposal.note(
        NoteKind::Why,
        format!("{target} is linked only through {library}, whose link either left this object out or made the symbol local"),
    );
    proposal.advise(format!(
        "name {target} in the deps of {library}, and list the symbol in any version script of that"
    ));
    proposal
}

/// The library has what a program looks up in it, and does not offer it.
fn hidden_entry_point(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let provider = question.best()?;
    if question.undefined.remark != Some(Remark::LookedUp) || !provider.is_built() {
        return None;
    }
    let library = facts.failure.target.as_ref().unwrap_or(&provider.target);
    let scripts = facts
        .failure
        .replay()
        .into_iter()
        .flat_map(|replay| &replay.version_scripts);
    let mut hiding =
        scripts.filter(|(_, script)| script.exports(&question.symbol.spelled) == Some(false));
    let script = hiding.next().map(|(path, _)| path.clone());
    let is_linked = provider.is_in_link || facts.failure.link.is_none();
    if !is_linked || (script.is_none() && !provider.is_hidden) {
        return None;
    }
    let mut proposal = hidden_by_library(facts, question, provider, library, script);
    proposal.headline = format!("{library} does not export what a program looks up in it");
    Some(proposal)
}

/// The other way round: a shared library needs what the program keeps hidden.
fn hidden_from_library(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let provider = question.best()?;
    let mut places = question.uses.iter().map(|used| used.place.as_ref());
    let is_refused = matches!(question.undefined.remark, Some(Remark::Hidden(_)))
        || (provider.is_in_link && places.all(|place| place.is_some_and(Place::is_shared)));
    // A library's own shared object leaves its deps to the program.
    let library = question
        .user
        .as_ref()
        .filter(|user| facts.targets.kind(user) == Some(Kind::Library));
    let fails_to_load = facts.failure.stage == Stage::Load
        && library.is_some_and(|user| {
            matches!(facts.standing(user, &provider.target), Standing::Certain(_))
        });
    if !provider.is_hidden || !question.undefined.is_logged || !(is_refused || fails_to_load) {
        return None;
    }
    let headline = format!(
        "{} hides what the shared object of {} needs",
        provider.target,
        question
            .user
            .as_ref()
            .map_or("another target".into(), Label::to_string)
    );
    let mut proposal = Proposal::new(
        Cause::NotExported,
        question.topics([(&provider.target).into()]),
        headline,
    );
    proposal.providers.push(provider.clone());
    proposal.note(
        NoteKind::Why,
        "it has hidden visibility, so the program that takes it in does not pass it on".to_owned(),
    );
    let mut programs = facts.failure.program.iter().chain(&facts.failure.target);
    let test = programs.find(|label| facts.targets.kind(label) == Some(Kind::Test));
    if test.is_some() {
        proposal.note(NoteKind::Note, DYNAMIC_TESTS.to_owned());
    }
    // A finished shared object stays one.
    let library = library.filter(|_| !facts.user_is_prebuilt(question));
    for label in test.into_iter().chain(library) {
        proposal.remedies.push(set_true(facts, label, "linkstatic"));
    }
    if facts.is_prebuilt(provider) {
        proposal.advise(format!(
            "link everything that uses {} statically, or get a build of it that exports the symbol",
            provider.target
        ));
    } else {
        proposal.advise(MAKE_VISIBLE);
    }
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
