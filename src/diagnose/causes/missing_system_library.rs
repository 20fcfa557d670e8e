//! A library on the link's search path defines the symbol, and no linkopt names it.

use super::edges::add_linkopt;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::link::SystemLibrary;
use crate::providers::Provider;
use crate::words::listing;

const MAX_OPTIONS: usize = 4;

/// The toolchain's own libraries beat an unbuilt namesake in another repository, such as a vendored C library.
pub fn propose_toolchain(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let is_open = question.ranking.providers.iter().all(is_distant)
        && question.candidates.uncompiled.is_empty()
        && question.candidates.contradicted.is_empty();
    if !is_open
        || !facts
            .system_libraries(question.symbol)
            .first()?
            .is_toolchain()
    {
        return None;
    }
    if is_declared_here(facts, question) {
        return None;
    }
    propose(facts, question)
}

/// By one of the workspace's own headers, which may mean a function of its own by that name.
fn is_declared_here(facts: &Facts<'_>, question: &Question<'_>) -> bool {
    facts
        .declaration(question)
        .is_some_and(|declared| !declared.file.is_compiled() && declared.file.repository.is_main())
}

fn is_distant(provider: &Provider) -> bool {
    provider.is_weak || (!provider.is_built() && !provider.target.package.repository.is_main())
}

/// A name that the workspace itself declares is more likely its own, gone wrong, than a system library's namesake.
pub fn propose_undeclared(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if facts
        .declaration(question)
        .is_some_and(|declared| !declared.file.is_compiled())
    {
        return None;
    }
    propose(facts, question)
}

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let mut libraries: Vec<_> = facts
        .system_libraries(question.symbol)
        .iter()
        .filter(|library| could_cure(facts, question, library))
        .collect();
    let best = *libraries.first()?;
    libraries.truncate(if best.is_toolchain() { 1 } else { MAX_OPTIONS });
    let (flag, subject) = (&best.flag, question.subject());
    let topics = question.topics([Topic::Input(flag.clone())]);
    let mut proposal = Proposal::new(
        Cause::MissingSystemLibrary,
        topics,
        format!("{subject} uses {flag} but does not link it"),
    );
    let is_early = question.undefined.is_on_line
        && facts
            .failure
            .linker
            .is_some_and(|linker| linker.is_one_pass())
        && facts
            .failure
            .line()
            .is_some_and(|line| line.has_argument(flag));
    if is_early {
        proposal.headline = format!("{subject} uses {flag}, which is linked too early for it");
        proposal.note(NoteKind::Why, format!("{flag} is on the line, but ahead of this user, where the linker has no need of it yet"));
    } else {
        proposal.claim(Claim::FlagAbsent(flag.clone()));
        proposal.note(NoteKind::Why, why(facts, best));
    }
    // Another library is only one of the things that could have been meant to define it.
    if !best.is_toolchain() {
        proposal.claim(Claim::NoRival);
    }
    if libraries.len() > 1 {
        proposal.note(
            NoteKind::Also,
            format!(
                "in {}",
                listing(libraries[1..].iter().map(|library| &library.flag), 3)
            ),
        );
    }
    let dependent = facts.dependent(question);
    if let Some(dependent) = dependent {
        if let Some(module) = facts.module_for(flag) {
            proposal.advise(format!(
                "add the library of {module} to the deps of {dependent}"
            ));
        }
        proposal.remedies.extend(
            libraries
                .iter()
                .map(|library| add_linkopt(facts, dependent, &library.flag).among(libraries.len())),
        );
    }
    if best.is_toolchain() && is_declared_here(facts, question) {
        proposal.cite_resemblance();
        proposal.note(NoteKind::Caution, "a header of this workspace declares it, so it may be meant to have a definition of its own".to_owned());
        proposal.remedies = proposal
            .remedies
            .iter()
            .map(Remedy::as_suggestion)
            .collect();
    }
    if best.is_cpp_runtime() || dependent.is_none() {
        proposal.remedies.push(Remedy::flags(
            vec![format!("--linkopt={flag}")],
            "links it into every binary",
        ));
    }
    Some(proposal)
}

fn could_cure(facts: &Facts<'_>, question: &Question<'_>, library: &SystemLibrary) -> bool {
    // A second C++ runtime is never the cure.
    if library.is_cpp_runtime() && (facts.links_file("libc++") || facts.links_file("libstdc++")) {
        return facts.links_file(&file_name(library));
    }
    library.is_toolchain() || !facts.is_copy_of_link(question, library)
}

fn file_name(library: &SystemLibrary) -> String {
    library
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn why(facts: &Facts<'_>, library: &SystemLibrary) -> String {
    let (path, name) = (library.path.display(), file_name(library));
    if facts
        .failure
        .replay()
        .is_some_and(|replay| replay.needed.iter().any(|needed| needed.starts_with(&name)))
    {
        format!(
            "{path} defines it. Another library needs that one, but an object may use only \
             what is on the line (\"DSO missing from command line\")"
        )
    } else if library.is_cpp_runtime() {
        format!("{path} defines it, and a C driver does not link the C++ runtime by itself")
    } else {
        format!("{path} defines it")
    }
}
