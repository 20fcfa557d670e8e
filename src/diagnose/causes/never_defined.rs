//! Declared, with no definition anywhere.

use super::unknown::searched;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::source::{Entity, Shape};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let declared = facts.declaration(question)?;
    let name = question.symbol.short();
    let mut proposal = Proposal::new(
        Cause::NeverDefined,
        vec![question.name_topic()],
        format!("{name} is declared, but never defined"),
    );
    proposal.claim(Claim::NothingDefines);
    proposal.note(NoteKind::Declared, format!("at {}", declared.location()));
    if let Some(alike) = facts
        .entities(question.symbol)
        .find(|entity| is_in_namesake_class(entity, declared, question))
    {
        proposal.note(
            NoteKind::Similar,
            format!(
                "{} at {}, which reads as another scope's",
                alike.signature(),
                alike.location()
            ),
        );
    }
    proposal.note(NoteKind::Searched, searched(facts));
    proposal.advise(
        match (&declared.shape, facts.owners_of(&declared.file).first()) {
            (Shape::Variable { is_constant: true }, _) => format!(
                "its address is taken, so it needs a definition: define {name} in one source file, \
             without its value, or make it `static constexpr` and build with --cxxopt=-std=c++17"
            ),
            (Shape::Variable { .. }, _) if declared.context.is_in_class => {
                format!("define {name} in one source file, or declare it `static inline`")
            }
            (_, Some(owner)) if facts.is_finished_library(owner) => format!(
                "the header may be of another release than the library of {owner}: get a build that has {name}, or the header that fits; if the library leaves it to its users, define it in a source of your own"
            ),
            (_, Some(owner)) => format!("define {name} in a source file of {owner}"),
            (_, None) => format!("define {name} in a source file"),
        },
    );
    if !facts.is_in_checkout_repository(&declared.file.repository) {
        proposal.advise(format!(
            "use a release of {} that defines it, or do without it",
            declared.file.repository
        ));
    }
    Some(proposal)
}

fn is_in_namesake_class(entity: &Entity, declared: &Entity, question: &Question<'_>) -> bool {
    entity.is_definition
        && entity.name.leaf.word == declared.name.leaf.word
        && entity
            .name
            .scope
            .last()
            .is_some_and(|class| declared.context.enclosing.last() == Some(&class.word))
        && !entity.is_in(&question.symbol.name.owner())
}
