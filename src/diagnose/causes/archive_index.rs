//! An archive holds the definition, and its index does not list it.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::BadInput;
use crate::link::Linker;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let provider = question.best()?;
    let archive = provider.object.as_ref()?.path.display().to_string();
    let is_offered = match facts.failure.link {
        Some(_) => provider.is_in_link,
        None => facts.is_linked(question, &provider.target),
    };
    // The others read every member.
    let reads_index = facts.failure.linker.is_some_and(Linker::is_one_pass);
    if !is_offered || !reads_index || !facts.is_left_out_of_index(question, provider) {
        return None;
    }
    let headline = format!(
        "the archive of {} has what {} needs, but its index does not list it",
        provider.target,
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::ArchiveIndex,
        vec![Topic::Input(archive.clone())],
        headline,
    );
    proposal.providers.push(provider.clone());
    let is_prebuilt = facts.is_prebuilt(provider);
    if !facts.is_intermediate(question, provider) {
        proposal.note(
            NoteKind::Why,
            "the linker knows an archive only by its index".to_owned(),
        );
        proposal.advise(reindex(&archive, is_prebuilt));
        return Some(proposal);
    }
    proposal.note(
        NoteKind::Why,
        "its objects were compiled with -flto, and an ar without that compiler's plug-in cannot read their symbols".to_owned(),
    );
    proposal.note(
        NoteKind::CompiledWith,
        facts.targets.where_set(&provider.target, "-flto"),
    );
    proposal.advise(if is_prebuilt {
        format!("run gcc-ranlib or llvm-ranlib, whichever goes with its compiler, on {archive}; or set alwayslink = True on {}", provider.target)
    } else {
        "give the toolchain the archiver of its compiler, gcc-ar or llvm-ar; for the detected one that is \
         --repo_env=AR=PATH, and then `bazel clean --expunge`"
            .to_owned()
    });
    if !is_prebuilt {
        proposal.advise("compile with -ffat-lto-objects, whose symbols any ar can read");
    }
    Some(proposal)
}

/// For an archive that the linker refuses as a whole.
pub fn propose_unindexed(facts: &Facts<'_>, input: &BadInput) -> Proposal {
    let name = &input.problem.name;
    let mut proposal = Proposal::new(
        Cause::ArchiveIndex,
        vec![Topic::Input(name.clone())],
        format!("{name} has no index, which GNU ld and gold need"),
    );
    proposal.cite(&input.assumptions);
    proposal.user = facts.owner_of_input(&input.problem);
    proposal.note(NoteKind::Log, input.said.clone());
    proposal.advise(reindex(name, !name.starts_with("bazel-out")));
    proposal
}

fn reindex(archive: &str, is_prebuilt: bool) -> String {
    if is_prebuilt {
        format!(
            "run ranlib on {archive}, or on a copy that a genrule makes; lld 15 and mold need no index"
        )
    } else {
        format!("have the rule that makes {archive} write an index, with `ar rcs` or ranlib")
    }
}
