//! Code was compiled to call a runtime that the link leaves out.

use super::edges::add_linkopt;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::link::{LinkLine, Runtime};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let runtime = runtime_of(facts, question)?;
    let headline = format!("code is compiled for {runtime}, but its runtime is not linked");
    let mut proposal = Proposal::new(
        Cause::MissingRuntime,
        vec![Topic::Runtime(runtime)],
        headline,
    );
    proposal.claim(Claim::NotOnLine);
    let Some(flag) = runtime.flag() else {
        let why = "rustc adds the allocator only when it makes the final output, and a rust_library is not one";
        proposal.note(NoteKind::Why, why.to_owned());
        proposal.advise(
            "depend on a rust_static_library, or give the Rust toolchain an allocator_library",
        );
        return Some(proposal);
    };
    match facts.failure.line() {
        Some(line) if runtime.is_linked_by(line) => {
            proposal.headline = format!(
                "the link asks for {runtime}, but the driver's runtime for it lacks this name"
            );
            proposal.note(
                NoteKind::Why,
                "clang links no sanitizer into a shared object, and the C++ part of one only as clang++; \
                 or the code comes from another compiler"
                    .to_owned(),
            );
            if Runtime::is_cpp_part(&question.symbol.spelled) {
                proposal.remedies.push(cpp_part());
            }
            proposal.advise("compile and link with one compiler");
        }
        Some(line) if line.has_flag(flag) => {
            let undoer = undoer(line);
            proposal.note(
                NoteKind::Why,
                format!("{flag} is on the link line, but {undoer} takes its runtime away"),
            );
            proposal.note(NoteKind::NamedBy, facts.origin_of(&undoer).description);
            proposal.advise(format!("take out {undoer}, or compile without {flag} too"));
        }
        None if only_cpp_part_is_missing(facts) => {
            proposal.headline = format!("the link has {runtime}, but not its C++ part");
            proposal.note(
                NoteKind::Why,
                "only clang++ links that part, and Bazel links with clang".to_owned(),
            );
            proposal.remedies.push(cpp_part());
        }
        // clang links no sanitizer into a shared object, although its runtime has the name.
        None if !runtime.is_sanitizer()
            && question
                .user
                .as_ref()
                .is_some_and(|user| facts.always_passes(user, flag)) =>
        {
            proposal.headline = format!(
                "the link asks for {runtime}, but the driver's runtime for it lacks this name"
            );
            proposal.cite_resemblance();
            proposal.advise("build again if the option is newer than the log; otherwise use a name that this compiler's runtime has, and compile and link with one compiler");
        }
        _ => ask_for(facts, question, flag, &mut proposal),
    }
    Some(proposal)
}

fn cpp_part() -> Remedy {
    let flag = "--linkopt=-fsanitize-link-c++-runtime".to_owned();
    Remedy::flags(vec![flag], "makes clang link the C++ part")
}

/// Without the runtime as a whole, other names would be missing too.
fn only_cpp_part_is_missing(facts: &Facts<'_>) -> bool {
    let mut names = facts
        .failure
        .undefined
        .iter()
        .map(|undefined| &undefined.symbol.spelled);
    names.all(|name| Runtime::of(name).is_none() || Runtime::is_cpp_part(name))
}

fn runtime_of(facts: &Facts<'_>, question: &Question<'_>) -> Option<Runtime> {
    // The program itself is to define this hook.
    let own = Runtime::of(&question.symbol.spelled)
        .filter(|_| question.symbol.spelled != "__sanitizer_cov_trace_pc")?;
    // A workspace may build its own OpenMP, and then the edge to it is what is missing.
    if question.best().is_some_and(|best| !best.is_weak) {
        return None;
    }
    if own != Runtime::AnySanitizer {
        return Some(own);
    }
    // What all sanitizers share is put down to the one that the other symbols show.
    let mut others = facts
        .failure
        .undefined
        .iter()
        .filter_map(|other| Runtime::of(&other.symbol.spelled));
    Some(others.find(|other| other.is_sanitizer()).unwrap_or(own))
}

fn undoer(line: &LinkLine) -> String {
    let mut flags = line.driver_arguments.iter().map(ToString::to_string);
    let found = flags.rfind(|flag| {
        flag.starts_with("-fno-sanitize=")
            || ["-nostdlib", "-nodefaultlibs", "-r"].contains(&flag.as_str())
    });
    found.unwrap_or("another option".to_owned())
}

fn ask_for(facts: &Facts<'_>, question: &Question<'_>, flag: &str, proposal: &mut Proposal) {
    proposal.note(
        NoteKind::Why,
        format!("{flag} has to be given to the link as well as to the compiler"),
    );
    if let Some(user) = &question.user {
        proposal.note(NoteKind::CompiledWith, facts.targets.where_set(user, flag));
        let target = facts.targets.get(user);
        let copts = target
            .iter()
            .flat_map(|target| &target.attribute("copts").items);
        let own = Vec::from_iter(copts.filter(|copt| *copt.text == *flag));
        if own.iter().any(|copt| copt.guard.is_none()) {
            proposal.remedies.push(add_linkopt(facts, user, flag));
        } else if !own.is_empty() {
            proposal.advise(format!(
                "add {flag} to the linkopts of {user}, under the condition that it has in copts"
            ));
        }
    }
    proposal.remedies.push(Remedy::flags(
        vec![format!("--linkopt={flag}")],
        "links it; put it in .bazelrc beside the --copt",
    ));
}
