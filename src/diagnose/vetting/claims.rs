//! Holds each claim against the facts. One that stands may still take something for granted.

use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::proposal::Claim;
use crate::evidence::{Assumption, Assumptions};
use crate::failure::OptionFault;
use crate::label::Label;

/// Why a claim cannot stand. `--debug` prints these.
#[derive(Debug, PartialEq, Eq)]
pub enum Objection {
    PathExists,
    NoSignOfAnEdit,
    InputDefinesIt,
    ObjectDefinesIt,
    SourceDefinesIt,
    SearchIsIncomplete,
    FlagIsOnLine,
}

pub fn check(
    facts: &Facts<'_>,
    question: &Question<'_>,
    claim: &Claim,
) -> Result<Assumptions, Objection> {
    match claim {
        Claim::NoPath { from, to } => match facts.standing(from, to) {
            Standing::Certain(_) | Standing::SameTarget => Err(Objection::PathExists),
            _ => Ok(facts
                .unread_build_file(from)
                .into_iter()
                .map(Assumption::UnreadFile)
                .collect()),
        },
        // A source that is off explains the failure as well, and no edit has changed that.
        Claim::EditedSince(_)
            if question
                .best()
                .is_some_and(|best| facts.may_leave_source_out(best)) =>
        {
            Err(Objection::NoSignOfAnEdit)
        }
        Claim::EditedSince(labels) if labels.iter().any(|label| facts.was_edited_since(label)) => {
            Ok(Assumptions::default())
        }
        Claim::EditedSince(_) => Err(Objection::NoSignOfAnEdit),
        Claim::Path(edges) => Ok(guessed_rules(facts, edges.iter().map(|edge| &edge.from))),
        Claim::Rule(label) => Ok(guessed_rules(facts, [label])),
        Claim::NotLinked(label) => Ok(unread_inputs_of(facts, label)),
        Claim::NotOnLine => not_on_line(question),
        Claim::NoObjectDefines => {
            no_object_defines(question)?;
            Ok(facts.gaps(question))
        }
        Claim::NoRival => Ok(no_rival(facts, question)),
        Claim::NothingDefines => {
            no_object_defines(question)?;
            if !question.candidates.is_empty() {
                return Err(Objection::SourceDefinesIt);
            }
            if has_unparsed_input(facts)
                || !facts.unsearched(question).assumptions.is_empty()
                || facts.has_misread_source(question)
            {
                return Err(Objection::SearchIsIncomplete);
            }
            Ok(Assumption::SourceText(None).into())
        }
        Claim::FlagAbsent(flag)
            if facts
                .failure
                .line()
                .is_some_and(|line| line.has_argument(flag)) =>
        {
            Err(Objection::FlagIsOnLine)
        }
        Claim::FlagAbsent(_) => Ok(Assumptions::default()),
    }
}

/// gold goes on without a file that it cannot read.
fn has_unparsed_input(facts: &Facts<'_>) -> bool {
    let mut options = facts.failure.bad_options.iter();
    options.any(|option| matches!(option.fault, OptionFault::BadScript(_)))
}

fn not_on_line(question: &Question<'_>) -> Result<Assumptions, Objection> {
    if question.undefined.is_on_line {
        return Err(Objection::InputDefinesIt);
    }
    Ok(Assumptions::default())
}

/// A weak copy outside the link is what any user of an inline function or a template is left with.
fn no_object_defines(question: &Question<'_>) -> Result<(), Objection> {
    not_on_line(question)?;
    let mut built = question
        .ranking
        .providers
        .iter()
        .filter(|provider| provider.is_built());
    if built.any(|provider| provider.is_in_link || !provider.is_weak) {
        return Err(Objection::ObjectDefinesIt);
    }
    Ok(())
}

/// A source that names the symbol, other than the user's own, may define it in a way that was not recognised.
fn no_rival(facts: &Facts<'_>, question: &Question<'_>) -> Assumptions {
    let mut assumptions = facts.unsearched(question).assumptions.clone();
    let mut files = facts
        .outlines(question.symbol)
        .into_iter()
        .map(|outline| &outline.file);
    if files.any(|file| {
        file.is_compiled()
            && facts
                .owners_of(file)
                .iter()
                .any(|owner| Some(owner) != question.user.as_ref())
    }) {
        assumptions.add(Assumption::SourceText(None));
    }
    assumptions
}

fn guessed_rules<'a>(
    facts: &Facts<'_>,
    labels: impl IntoIterator<Item = &'a Label>,
) -> Assumptions {
    let guessed = labels.into_iter().filter(|label| {
        facts
            .targets
            .get(label)
            .is_some_and(|target| !target.is_certain())
    });
    guessed
        .map(|label| Assumption::RuleKind(label.clone()))
        .collect()
}

/// A target may be on the line by a file that is not on disk.
fn unread_inputs_of(facts: &Facts<'_>, label: &Label) -> Assumptions {
    let problems = facts.failure.bad_inputs.iter().map(|input| &input.problem);
    let own = problems.filter(|problem| facts.owner_of_input(problem).as_ref() == Some(label));
    own.take(1)
        .map(|problem| Assumption::UnreadFile(problem.name.clone().into()))
        .collect()
}
