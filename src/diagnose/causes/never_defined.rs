//! Declared, with no definition anywhere.

use super::unknown::searched;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::source::{Entity, Shape};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let declared = chosen_declaration(facts, question, facts.declaration(question)?);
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
    if let Some(stray) = facts.stray_definition(question) {
        let (place, scope) = (stray.location(), question.symbol.name.owner().join("::"));
        proposal.note(
            NoteKind::Similar,
            format!("{} at {place}, which is outside {scope}", stray.signature()),
        );
        proposal.advise(format!(
            "if the definition at {place} is meant, write `{scope}::` before its name"
        ));
    }
    let is_namesake = |entity: &&Entity| {
        entity.is_definition
            && entity.file.is_compiled()
            && facts.fits_but_for_linkage(entity, question.symbol)
    };
    if let Some(other) = facts.entities(question.symbol).find(is_namesake) {
        proposal.note(
            NoteKind::Similar,
            format!(
                "{} at {}, which does not give other files this symbol",
                other.signature(),
                other.location()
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
            _ if is_plain_friend_of_template(declared, question) => format!(
                "the friend at {} is a plain function for each instance of the class, which no template defines: give it its body there, or befriend a function template",
                declared.location()
            ),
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

/// That of the specialisation or the overload, where the first is only the primary template's.
fn chosen_declaration<'e, 'a: 'e>(
    facts: &Facts<'a>,
    question: &Question<'_>,
    first: &'e Entity,
) -> &'e Entity {
    let symbol = question.symbol;
    if !facts.is_outranked(first, symbol) {
        return first;
    }
    let mut declarations = facts
        .entities(symbol)
        .filter(|entity| !entity.is_definition && entity.fits_exactly(symbol));
    declarations
        .find(|entity| !facts.is_outranked(entity, symbol))
        .unwrap_or(first)
}

fn is_plain_friend_of_template(declared: &Entity, question: &Question<'_>) -> bool {
    declared.context.is_in_class
        && declared.context.is_template
        && !question.symbol.name.is_template()
        && !question.symbol.name.leaf.word.starts_with("operator ")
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
