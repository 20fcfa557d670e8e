//! The driver or the linker refuses an option, or a script's entry.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{BadOption, OptionFault};
use crate::file_kind::FileKind;

pub fn propose(facts: &Facts<'_>) -> Vec<Proposal> {
    facts
        .failure
        .bad_options
        .iter()
        .map(|option| proposal(facts, option))
        .collect()
}

/// Only `--wrap` gives a `__real_` name a meaning.
pub fn propose_unwrapped(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let own = &question.symbol.name;
    let name = own.leaf.word.strip_prefix("__real_")?;
    if !question.candidates.is_empty() {
        return None;
    }
    let (subject, flag) = (question.subject(), format!("-Wl,--wrap={name}"));
    let topics = question.topics([question.name_topic()]);
    let mut proposal = Proposal::new(Cause::BadLinkopt, topics, String::new());
    proposal.cite_resemblance();
    if own.parameters.is_some() {
        proposal.cause = Cause::CLinkage;
        proposal.headline = format!(
            "{subject} calls __real_{name} through a C++ declaration, which --wrap does not match"
        );
        proposal.advise(format!(
            "declare __real_{name} and __wrap_{name} extern \"C\"; for a C++ function, use its mangled name in both and in --wrap"
        ));
    } else if facts
        .failure
        .line()
        .is_some_and(|line| line.wraps(name.as_bytes()))
    {
        return None;
    } else if let Some(holder) = facts.holder_of_wrap(name) {
        proposal.cause = Cause::MissingDep;
        proposal.headline = format!(
            "{subject} calls {name} through __real_{name}, and the link seems to lack {name}"
        );
        proposal.note(NoteKind::Note, format!("the linkopts of {holder} wrap it"));
        proposal.advise(format!(
            "add the target that defines {name} to the deps of {subject}; `linkdoc who {name}` names it"
        ));
    } else {
        proposal.headline =
            format!("{subject} calls __real_{name}, which only {flag} turns into {name}");
        proposal.advise(format!(
            "see that {flag} is in the linkopts of the target that defines __wrap_{name}"
        ));
    }
    Some(proposal)
}

fn proposal(facts: &Facts<'_>, option: &BadOption) -> Proposal {
    let mut proposal = Proposal::new(
        Cause::BadLinkopt,
        vec![Topic::Option(option.fault.clone())],
        String::new(),
    );
    proposal.cite(&option.assumptions);
    proposal.note(NoteKind::Log, option.said.clone());
    let Some(word) = describe(facts, &option.fault, &mut proposal) else {
        return proposal;
    };
    let origin = facts.origin_of(&word);
    proposal.site = origin
        .target
        .as_ref()
        .and_then(|target| facts.site(target, "linkopts"));
    proposal.user = origin.target;
    if origin.description.is_none() && facts.has_checkout() {
        proposal.note(NoteKind::Note, format!("{word} is in no linkopts that can be seen, so a macro, a config or the toolchain passes it"));
    }
    proposal.note(NoteKind::NamedBy, origin.description);
    proposal
}

/// Sets the headline and the remedies. Returns the word on the line that someone has to answer for.
fn describe(facts: &Facts<'_>, fault: &OptionFault, proposal: &mut Proposal) -> Option<String> {
    match fault {
        OptionFault::Refused(Some(option)) if option.ends_with("-start-lib") => {
            proposal.headline = format!(
                "GNU ld does not know {option}, which the toolchain writes for lld or gold"
            );
            let flag = "--features=-supports_start_end_lib".to_owned();
            proposal.remedies.push(Remedy::flags(
                vec![flag],
                "makes Bazel link archives instead",
            ));
            proposal.advise("take out the -fuse-ld that chooses GNU ld");
            Some("-fuse-ld=bfd".to_owned())
        }
        OptionFault::Refused(Some(option)) => {
            proposal.headline = format!("the link is given {option}, which its tools refuse");
            proposal.advise(format!(
                "correct or remove {option}; if another toolchain needs it, put it under a select()"
            ));
            Some(option.clone())
        }
        OptionFault::Refused(None) => {
            proposal.headline = format!(
                "the link of {} is given an option that its tools refuse",
                facts.failed_name()
            );
            proposal.advise("correct or remove it, in linkopts or in .bazelrc");
            None
        }
        OptionFault::SharedInStatic(library) => {
            proposal.headline = format!("a static link is given the shared object {library}");
            proposal.advise(format!(
                "link a static archive in place of {library}, or take out -static"
            ));
            Some("-static".to_owned())
        }
        OptionFault::UnknownExport { script, name } => {
            let place = script.as_ref().map_or("a version script".into(), |script| {
                script.display().to_string()
            });
            proposal.headline = format!("{place} exports {name}, which the link does not define");
            if let Some(failed) = &facts.failure.target
                && let Some(function) = facts.linked_cpp_function(failed, name)
            {
                proposal.advise(format!(
                    "declare the {name} at {} extern \"C\", or name it in an extern \"C++\" block of {place}",
                    function.location()
                ));
            }
            proposal.advise(format!(
                "remove {name} from {place}, or link the code that defines it"
            ));
            Some(script.as_ref()?.display().to_string())
        }
        // A linker takes whatever it does not recognise for a script.
        OptionFault::BadScript(file) if FileKind::of(file).is_linkable() => {
            proposal.cause = Cause::MissingInput;
            proposal.headline = format!(
                "{} is no library, object or script that the linker can read",
                file.display()
            );
            proposal.advise("replace the file; if it is a Git LFS pointer, run `git lfs pull`");
            None
        }
        OptionFault::BadScript(script) => {
            proposal.headline = format!("the linker cannot parse {}", script.display());
            proposal.advise("correct the script; if it is meant to be an object or a library, the file is damaged");
            Some(script.display().to_string())
        }
    }
}
