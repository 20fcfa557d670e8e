//! A library, a file or a script on the line is missing or cannot be read.

use super::archive_index::propose_unindexed;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{BadInput, Remark, Stage};
use crate::link::{InputRole, Trouble};
use crate::providers::Provider;
use crate::words::listing;

pub fn propose(facts: &Facts<'_>) -> Vec<Proposal> {
    let (mut uncached, mut proposals) = (Vec::new(), Vec::new());
    for input in facts
        .failure
        .bad_inputs
        .iter()
        .filter(|input| !input.is_denied)
    {
        if input.said.is_none() && facts.is_absent_output(&input.problem) {
            uncached.push(input);
        } else {
            proposals.push(bad_input(facts, input));
        }
    }
    if !uncached.is_empty() {
        proposals.insert(0, absent_outputs(&uncached));
    }
    proposals
}

fn absent_outputs(inputs: &[&BadInput]) -> Proposal {
    let names = listing(inputs.iter().map(|input| &input.problem.name), 2);
    let verb = if inputs.len() == 1 { "is" } else { "are" };
    let topics = inputs
        .iter()
        .map(|input| Topic::Input(input.problem.name.clone()))
        .collect();
    let headline = format!(
        "{} of the link's inputs {verb} not on disk: {names}",
        inputs.len()
    );
    let mut proposal = Proposal::new(Cause::MissingInput, topics, headline);
    proposal.cite(&inputs[0].assumptions);
    proposal.note(
        NoteKind::Why,
        "a cache served them without a download, or they were deleted since".to_owned(),
    );
    let flag = "--remote_download_outputs=all".to_owned();
    proposal.remedies.push(Remedy::flags(
        vec![flag],
        "brings them back on the next build",
    ));
    proposal
}

/// A target has the library that the loader cannot find.
fn not_in_runfiles(facts: &Facts<'_>, input: &BadInput) -> Option<Proposal> {
    let soname = &input.problem.name;
    let program = facts.failure.program.as_ref();
    let shipped = facts.shipped_as(soname).into_iter().max_by_key(|shipped| {
        program.is_some_and(|program| facts.link_path(program, &shipped.owner).is_some())
    })?;
    let (owner, file) = (
        &shipped.owner,
        shipped.place.path.file_name()?.to_string_lossy(),
    );
    let mut proposal = Proposal::new(
        Cause::MissingInput,
        vec![Topic::Input(soname.clone())],
        String::new(),
    );
    proposal.cite(&input.assumptions);
    proposal.user = program.cloned();
    if file == *soname {
        proposal.headline = format!("the loader cannot find {soname}, which {owner} has");
        let needer = program.map_or("the program".to_owned(), ToString::to_string);
        let attribute = if facts.is_shared_binary(owner) {
            "srcs"
        } else {
            "deps"
        };
        proposal.note(NoteKind::Why, "only a library on the program's own link line gets a run path, and a place in its runfiles".to_owned());
        proposal.advise(format!("list {owner} in the {attribute} of {needer}"));
        proposal.advise(format!("if it is a plugin for dlopen, list {owner} in data, and open it by its path in the runfiles"));
    } else {
        proposal.headline =
            format!("the loader looks for {soname}, and {owner} has that library as {file}");
        proposal.note(NoteKind::Why, "a program asks for a library by its soname, and Bazel puts it in the runfiles by its file name".to_owned());
        proposal.site = facts.site(owner, "shared_library");
        proposal.advise(format!("give {owner} the library in a file named {soname}; a genrule can copy {file} to that name"));
    }
    proposal.providers.push(Provider::built(
        shipped.owner.clone(),
        shipped.place.clone(),
    ));
    Some(proposal)
}

/// For a symbol of a shared object whose own libraries the linker did not find.
pub fn propose_unfound(_: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let Some(Remark::Unfound(sonames)) = &question.undefined.remark else {
        return None;
    };
    let (names, subject) = (listing(sonames, 3), question.subject());
    let topics = question.topics(sonames.iter().cloned().map(Topic::Input));
    let headline =
        format!("the shared object of {subject} needs {names}, which the link does not have");
    let mut proposal = Proposal::new(Cause::MissingInput, topics, headline);
    proposal.claim(Claim::NotOnLine);
    proposal.cite_resemblance();
    proposal.advise(format!(
        "make a cc_import of {names}, and add that to the deps of {subject}; or give its folder to the link with -Wl,-rpath-link"
    ));
    Some(proposal)
}

fn bad_input(facts: &Facts<'_>, input: &BadInput) -> Proposal {
    let problem = &input.problem;
    let name = &problem.name;
    let mut headline = format!("{name} {}", problem.trouble);
    let advice = match &problem.trouble {
        Trouble::NoIndex => return propose_unindexed(facts, input),
        Trouble::NotFound if facts.failure.stage == Stage::Load => {
            if let Some(proposal) = not_in_runfiles(facts, input) {
                return proposal;
            }
            headline = format!("the loader cannot find {name}");
            "list the library in the srcs or deps of what needs it, so that it gets a run path; or install it".to_owned()
        }
        Trouble::NotFound => format!(
            "install its development package, add -L for its folder, make it a cc_import, or remove {name}"
        ),
        Trouble::OnlyShared(_) => format!(
            "install or build its static archive, or take away the -static or -Bstatic that covers {name}"
        ),
        // A sandbox holds only the files that the action declares.
        Trouble::Absent if input.said.is_some() && facts.is_in_checkout(name) => {
            headline = format!("{name} is in the workspace, but the link was not given it");
            "list it in the additional_linker_inputs of the target that names it".to_owned()
        }
        Trouble::Absent => {
            if problem.role != InputRole::Code {
                headline = format!("the script {headline}");
            }
            "correct the path; a file named in linkopts must also be in additional_linker_inputs"
                .to_owned()
        }
        Trouble::Unreadable(_) => "delete or replace the file, and build again".to_owned(),
        Trouble::OtherMachine { wanted, .. } => format!(
            "use a copy that is built for {wanted}; a select() on @platforms//cpu can choose it"
        ),
    };
    let mut proposal = Proposal::new(
        Cause::MissingInput,
        vec![Topic::Input(name.clone())],
        headline,
    );
    let origin = facts.origin_of(name);
    proposal.cite(&input.assumptions);
    proposal.user = origin.target.or_else(|| facts.owner_of_input(problem));
    proposal.site = proposal
        .user
        .as_ref()
        .and_then(|user| facts.site(user, "linkopts"));
    proposal.note(NoteKind::NamedBy, origin.description);
    // For these the headline says all that the linker did.
    if !matches!(problem.trouble, Trouble::NotFound | Trouble::Absent) {
        proposal.note(NoteKind::Log, input.said.clone());
    }
    proposal.advise(advice);
    proposal
}
