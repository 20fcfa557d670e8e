//! No cause can be shown. Sets the facts side by side, says what was searched, and what would tell more.

use super::edges::describe_path;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{Ending, Stage};
use crate::words::{count, listing, quoted};

pub fn searched(facts: &Facts<'_>) -> String {
    let mut places = Vec::new();
    if facts.has_outputs() {
        places.push(count(facts.files_searched(), "built file"));
    }
    if facts.has_checkout() {
        places.push("the workspace's sources".to_owned());
    }
    if facts.has_external_sources() {
        places.push("the fetched repositories".to_owned());
    }
    places.push("the system libraries".to_owned());
    listing(places, 4)
}

pub fn about_symbol(facts: &Facts<'_>, question: &Question<'_>) -> Proposal {
    let subject = question.subject();
    let conflicts = conflicts(facts, question);
    if conflicts.is_empty() {
        return not_found(facts, question);
    }
    let headline = format!(
        "it is not clear why {subject} cannot reach {}",
        question.symbol.short()
    );
    let mut proposal = Proposal::new(
        Cause::Unknown,
        question.topics([question.name_topic()]),
        headline,
    );
    proposal.providers.extend(question.best().cloned());
    for conflict in conflicts {
        proposal.note(NoteKind::Note, conflict);
    }
    proposal.advise(match question.best() {
        Some(best) if !best.is_built() => {
            format!("build {}, and run this again; its objects show the names that it really defines", best.target)
        }
        _ => "build again; if it still fails, compare the options that the two sides are compiled with".to_owned(),
    });
    proposal
}

/// What says that the symbol should have been found.
fn conflicts(facts: &Facts<'_>, question: &Question<'_>) -> Vec<String> {
    let mut found = Vec::new();
    if let Some(written) = question
        .candidates
        .contradicted
        .iter()
        .find(|written| written.owner.is_some())
        && let Some(owner) = &written.owner
    {
        let place = written.entity.location();
        found.push(format!("{place} in {owner} looks like the definition, but compiled to another name; compare the types behind its aliases"));
    }
    let on_line = facts.definers_on_line(question);
    if !on_line.is_empty() {
        found.push(format!(
            "{} defines it and is on the link line",
            listing(&on_line, 3)
        ));
    } else if let Some(best) = question.best() {
        let verb = if best.is_built() {
            "defines it"
        } else {
            "seems to define it"
        };
        found.push(format!(
            "{} {verb}, at {}",
            best.target,
            best.location().unwrap_or("an unknown place".into())
        ));
    } else if let Some(library) = facts.system_libraries(question.symbol).first()
        && facts
            .failure
            .line()
            .is_some_and(|line| line.has_argument(&library.flag))
    {
        found.push(format!(
            "{} defines it, and {} is on the link line",
            library.path.display(),
            library.flag
        ));
    }
    if let Some((user, best)) = facts.dependent(question).zip(question.best()) {
        match facts.standing(user, &best.target) {
            Standing::Certain(path) => found.push(format!(
                "the BUILD files have the edge: {}",
                describe_path(&path)
            )),
            Standing::SameTarget => found.push(format!("that file is one of {user}'s own")),
            _ => {}
        }
    }
    found
}

fn not_found(facts: &Facts<'_>, question: &Question<'_>) -> Proposal {
    let subject = question.subject();
    let headline = if !question.ranking.rejected.is_empty() {
        format!("only a target that {subject} cannot depend on defines what it uses")
    } else if facts.has_checkout() {
        format!("no provider was found for what {subject} uses")
    } else {
        format!("{subject} uses symbols whose provider cannot be found from the log alone")
    };
    let mut proposal = Proposal::new(Cause::Unknown, question.topics([]), headline);
    proposal.note(NoteKind::Searched, searched(facts));
    if !facts.has_checkout() {
        proposal.advise("run this in a checkout of the sources, or name one with --workspace");
        return proposal;
    }
    let unsearched = facts.unsearched(question);
    if let Some(first) = unsearched.generated.first() {
        proposal.note(
            NoteKind::NotSearched,
            format!(
                "the sources that are yet to be generated for {}",
                listing(&unsearched.generated, 3)
            ),
        );
        proposal.advise(format!(
            "`bazel build {}` generates and compiles them; then run this again",
            quoted(&first.to_string())
        ));
    }
    if let Some(first) = unsearched.repositories.first() {
        proposal.note(
            NoteKind::NotSearched,
            format!(
                "what is not fetched: {}",
                listing(&unsearched.repositories, 3)
            ),
        );
        proposal.advise(format!(
            "`bazel fetch {}` brings its sources; then run this again",
            quoted(&format!("{first}//..."))
        ));
    }
    if !unsearched.submodules.is_empty() {
        let folders = listing(
            unsearched.submodules.iter().map(|folder| folder.display()),
            3,
        );
        proposal.note(
            NoteKind::NotSearched,
            format!("the submodules that are not checked out: {folders}"),
        );
        proposal.advise("`git submodule update --init` brings their sources; then run this again");
    }
    if proposal.remedies.is_empty() {
        proposal
            .advise("if you know the library that should define it, build that and run this again");
    }
    proposal
}

/// A link that failed, or left no sign of success, with nothing understood to show why.
pub fn about_link(facts: &Facts<'_>) -> Option<Proposal> {
    let failure = facts.failure;
    let name = facts.failed_name();
    let mut proposal = Proposal::new(
        Cause::Unknown,
        failure.target.iter().map(Topic::from).collect(),
        format!("the link of {name} failed for a reason that cannot be shown"),
    );
    proposal.site = failure
        .target
        .as_ref()
        .and_then(|target| facts.site(target, "name"));
    let run_again = "`linkdoc explain --build`, in the workspace that built it, runs the link again for the linker's own words";
    match failure.ending {
        Ending::Succeeded | Ending::Unseen => return None,
        _ if !failure.unknown_lines.is_empty() => {
            let step = if failure.stage == Stage::Load {
                "loading"
            } else {
                "link"
            };
            proposal.headline =
                format!("the {step} of {name} failed with an error that linkdoc does not know");
            for line in &failure.unknown_lines {
                proposal.note(NoteKind::Log, line.clone());
            }
        }
        Ending::FailedOnce => {
            proposal.note(
                NoteKind::Why,
                "the log says that it failed, but outside Bazel's sandbox it now succeeds"
                    .to_owned(),
            );
            proposal.advise("build again; if it fails again, look for a file that the link uses and does not declare");
        }
        Ending::NoOutput => {
            proposal.headline =
                format!("the link of {name} left no output, for a reason that cannot be shown");
            proposal.note(
                NoteKind::Why,
                "it has no undefined or duplicate symbol, and the linker's message is not on disk"
                    .to_owned(),
            );
            proposal.advise(run_again);
        }
        Ending::Failed if failure.link.is_some() => {
            let why = "the log has none of the linker's output, and the files on disk have no undefined or duplicate symbol";
            proposal.note(NoteKind::Why, why.to_owned());
            proposal.advise(run_again);
        }
        Ending::Failed => {
            proposal.note(
                NoteKind::Why,
                "the log has none of the linker's output, and the params file is not here"
                    .to_owned(),
            );
            let params = failure
                .params
                .as_ref()
                .map_or("PARAMS_FILE".into(), |params| {
                    quoted(&params.to_string_lossy())
                });
            proposal.advise(format!(
                "where it was built, run `linkdoc explain {params}`"
            ));
        }
    }
    Some(proposal)
}
