//! A library on the link's search path defines the symbol, and no linkopt names it.

use std::path::Path;

use super::edges::add_linkopt;
use crate::diagnose::facts::{Facts, LIBCXX, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{Remark, Stage};
use crate::label::Label;
use crate::link::{Linker, SystemLibrary, library_elsewhere};
use crate::providers::Provider;
use crate::words::listing;

const MAX_OPTIONS: usize = 4;

/// GNU ld names the library, which need not be on this machine.
pub fn propose_indirect(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let Some(Remark::Indirect(library)) = &question.undefined.remark else {
        return None;
    };
    let is_a_targets = !question.ranking.providers.iter().all(is_distant);
    if is_a_targets || library.is_output() {
        return None;
    }
    let file = library.path.file_name()?.to_str()?;
    let flag = format!("-l{}", file.strip_prefix("lib")?.split_once(".so")?.0);
    let headline = format!("{} uses {flag} but does not link it", question.subject());
    let mut proposal = Proposal::new(
        Cause::MissingSystemLibrary,
        question.topics([Topic::Input(flag.clone())]),
        headline,
    );
    proposal.claim(Claim::FlagAbsent(flag.clone()));
    proposal.note(NoteKind::Why, only_needed(&library.path));
    if let Some(dependent) = facts.dependent(question) {
        proposal.remedies.extend(link_it(facts, dependent, &flag));
    }
    // A soname need not be a name that `-l` finds.
    if facts
        .system_libraries(question.symbol)
        .iter()
        .all(|library| library.flag != flag)
    {
        proposal.cite_spelling(file);
        proposal.note(
            NoteKind::Caution,
            format!("no {flag} was found here; -l:{file} names that very file"),
        );
        proposal.remedies = proposal
            .remedies
            .iter()
            .map(Remedy::as_suggestion)
            .collect();
    }
    if facts.dependent(question).is_none() {
        proposal.remedies.push(everywhere(&flag));
    }
    Some(proposal)
}

/// On the user, unless that is in a fetched repository. Then the program can do it.
fn link_it(facts: &Facts<'_>, user: &Label, flag: &str) -> Vec<Remedy> {
    let mut remedies = vec![add_linkopt(facts, user, flag)];
    if !facts.is_in_checkout_repository(&user.package.repository) {
        match &facts.failure.target {
            Some(failed) if facts.is_in_checkout_repository(&failed.package.repository) => {
                remedies.insert(0, add_linkopt(facts, failed, flag));
            }
            _ => remedies.insert(0, everywhere(flag)),
        }
    }
    remedies
}

fn everywhere(flag: &str) -> Remedy {
    Remedy::flags(
        vec![format!("--linkopt={flag}")],
        "links it into every binary",
    )
}

fn only_needed(library: &Path) -> String {
    format!(
        "{} defines it. Another library needs that one, but an object may use only \
         what is on the line (\"DSO missing from command line\")",
        library.display()
    )
}

/// The toolchain's own libraries beat an unbuilt namesake in another repository, such as a vendored C library.
pub fn propose_toolchain(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if !is_open(facts, question)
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

/// With only a log, the link may have run on a system whose libraries are not this one's.
pub fn propose_elsewhere(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if facts.failure.link.is_some() || facts.failure.stage != Stage::Link {
        return None;
    }
    let flag = library_elsewhere(&question.symbol.demangled, facts.failure.linker)
        .or_else(|| is_of_absent_libcxx(facts, question).then_some("-lc++"))?;
    if !is_open(facts, question)
        || is_declared_here(facts, question)
        || facts.option_in_place(question, flag).is_some()
        || (flag == "-lstdc++fs" && facts.lacks_cpp_runtime())
    {
        return None;
    }
    let headline = format!("{} uses {flag} but does not link it", question.subject());
    let topics = question.topics([Topic::Input(flag.to_owned())]);
    let mut proposal = Proposal::new(Cause::MissingSystemLibrary, topics, headline);
    proposal.cite_spelling(question.symbol.name.words()[0]);
    let why = match facts.failure.linker {
        Some(Linker::Apple | Linker::Msvc) => {
            "it is a name of that system's, whose libraries are not here"
        }
        _ => "not every toolchain has it among the libraries that it links unasked",
    };
    proposal.note(NoteKind::Why, why.to_owned());
    // Other systems refuse the flag, so it may belong in a `select()`.
    if let Some(dependent) = facts.dependent(question) {
        proposal.remedies.extend(
            link_it(facts, dependent, flag)
                .iter()
                .map(Remedy::as_suggestion),
        );
    }
    if proposal
        .remedies
        .iter()
        .all(|remedy| remedy.flags.is_empty())
    {
        proposal.remedies.push(everywhere(flag));
    }
    Some(proposal)
}

/// This machine may have only libstdc++, which has some of the same names.
fn is_of_absent_libcxx(facts: &Facts<'_>, question: &Question<'_>) -> bool {
    let symbol = question.symbol;
    let is_runtimes = || {
        symbol.demangled.starts_with(LIBCXX)
            || facts
                .system_libraries(symbol)
                .iter()
                .any(SystemLibrary::is_cpp_runtime)
    };
    facts.is_compiled_for_libcxx() && facts.lacks_cpp_runtime() && is_runtimes()
}

/// Whether no target in reach was meant to define it.
fn is_open(facts: &Facts<'_>, question: &Question<'_>) -> bool {
    let candidates = &question.candidates;
    let mut owners = candidates
        .contradicted
        .iter()
        .flat_map(|written| &written.owner);
    question.ranking.providers.iter().all(is_distant)
        && candidates.uncompiled.is_empty()
        && !owners.any(|owner| facts.is_linked(question, owner))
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
        .is_some_and(|declared| !declared.file.is_compiled() || facts.has_own_body(question))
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
    if let Some(origin) = facts.option_in_place(question, flag) {
        proposal.headline = format!(
            "{subject} has {flag} already, so that may come too early, or name an older release"
        );
        proposal.cite_resemblance();
        proposal.note(NoteKind::NamedBy, origin);
        proposal.note(
            NoteKind::Why,
            format!("this machine's {} defines it", best.path.display()),
        );
        proposal.advise("build again if the option is newer than the log; otherwise put it after the libraries that need it, or link the release that the headers are from");
        return Some(proposal);
    }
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
        for library in &libraries {
            let remedies = link_it(facts, dependent, &library.flag).into_iter();
            proposal
                .remedies
                .extend(remedies.map(|remedy| remedy.among(libraries.len())));
        }
    }
    if let Some(caution) = caution(facts, question, best) {
        proposal.cite_resemblance();
        proposal.note(NoteKind::Caution, caution.to_owned());
        proposal.remedies = proposal
            .remedies
            .iter()
            .map(Remedy::as_suggestion)
            .collect();
    }
    let has_flag = proposal
        .remedies
        .iter()
        .any(|remedy| !remedy.flags.is_empty());
    if (best.is_cpp_runtime() || dependent.is_none()) && !has_flag {
        proposal.remedies.push(everywhere(flag));
    }
    Some(proposal)
}

/// Why a library that has the name may still not be the cure.
fn caution(
    facts: &Facts<'_>,
    question: &Question<'_>,
    library: &SystemLibrary,
) -> Option<&'static str> {
    if !library.is_toolchain() && facts.has_own_body(question) {
        Some(
            "the user's own code has a body for it; a `static` one serves only its file, and in C an `inline` one needs `static`, or an `extern` declaration in one source",
        )
    } else if facts.asked_plugin(question).is_some() && !library.is_toolchain() {
        Some(
            "a program may have looked the name up in this shared object, which is then meant to have its own",
        )
    } else if facts.has_private_namesake(question) {
        Some(
            "a source of this program has a `static` function of that name, which may be the one that is meant",
        )
    } else if library.flag == "-lm" && facts.is_declared_as_no_math(question) {
        Some(
            "this workspace declares it with other types than that library has, so it may mean one of its own",
        )
    } else if is_declared_here(facts, question)
        && (library.is_toolchain() || facts.is_declared_beside_code(question))
    {
        Some(
            "a header of this workspace declares it, so it may be meant to have a definition of its own",
        )
    } else if !library.is_toolchain() && facts.may_be_own_word(question, library) {
        Some(
            "this workspace declares it without that library's header, so it may mean a function of its own",
        )
    } else if library.is_cpp_runtime() && facts.failure.link.is_none() && !facts.lacks_cpp_runtime()
    {
        Some(
            "the log lacks none of the runtime's commonest names, so the link may have had one that is older than the code's headers",
        )
    } else if facts.is_for_other_system() {
        Some("that library is this machine's, and the link was for another system")
    } else if library.flag.starts_with("-lpython") {
        Some(
            "an extension takes this from the Python that loads it, and the build's Python may be another version than this machine's",
        )
    } else {
        None
    }
}

fn could_cure(facts: &Facts<'_>, question: &Question<'_>, library: &SystemLibrary) -> bool {
    // A second C++ runtime is never the cure.
    if library.is_cpp_runtime() && (facts.links_file("libc++") || facts.links_file("libstdc++")) {
        return facts.links_file(&file_name(library));
    }
    if library.name() == "stdc++" {
        return !facts.is_compiled_for_libcxx();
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
        only_needed(&library.path)
    } else if library.is_cpp_runtime() {
        format!("{path} defines it, and a C driver does not link the C++ runtime by itself")
    } else {
        format!("{path} defines it")
    }
}
