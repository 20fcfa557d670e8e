//! A class has no vtable, because its first virtual function has no body.

use crate::binary::Binding;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::KeyFunction;
use crate::source::{Entity, joined_tests};
use crate::symbol::{Special, Symbol};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let name = &question.symbol.name;
    let class = name.owner();
    // The function itself, if it is called too, has the same cause as the vtable.
    let data = facts.missing_class_data(&class)?;
    let key = match facts.key_function(data) {
        Some(key) => Some(without_body(facts, question, data, &key)?),
        None => None,
    };
    let is_key = key.is_some_and(|key| key.fits_exactly(question.symbol));
    if !name.is_class_data() && !is_key && name.special != Some(Special::Thunk) {
        return None;
    }
    // Without the class's source, its other members must show that its library is here.
    if key.is_none() && !members_are_linked(facts, data) {
        return None;
    }
    let class = class.join("::");
    let function = key.map_or(
        "its first virtual function that is neither inline nor pure".into(),
        Entity::signature,
    );
    let headline = format!("{class} has no vtable, because {function} has no body");
    let mut proposal = Proposal::new(Cause::KeyFunction, vec![Topic::Name(class)], headline);
    proposal.claim(Claim::NoObjectDefines);
    proposal.note(NoteKind::Why, "the compiler puts a vtable in the file that defines the class's first out-of-line virtual function".to_owned());
    match key {
        Some(key) => {
            proposal.cite_source(key);
            proposal.note(NoteKind::Declared, format!("at {}", key.location()));
            if !key.conditions.is_empty() {
                let test = joined_tests(&key.conditions);
                proposal.note(
                    NoteKind::Note,
                    format!("that is under `#if {test}`, which is taken to hold in this build"),
                );
            }
        }
        None => proposal.cite_resemblance(),
    }
    proposal.advise(format!(
        "define {function}, or make it `= 0`, or for a destructor `= default`"
    ));
    Some(proposal)
}

/// If the key function's body is linked and gave no vtable, an `#if` before it must hold after all.
fn without_body<'a>(
    facts: &Facts<'_>,
    question: &Question<'_>,
    data: &Symbol,
    key: &KeyFunction<'a>,
) -> Option<&'a Entity> {
    let is_culprit = |member: &&Entity| {
        !facts.has_body(data, member) && !facts.is_false_here(&member.conditions)
    };
    if is_culprit(&key.declared) {
        return Some(key.declared);
    }
    if question.symbol.name.is_class_data()
        && question
            .best()
            .is_some_and(|best| !facts.is_linked(question, &best.target))
    {
        return None;
    }
    key.passed_over.iter().copied().find(is_culprit)
}

fn members_are_linked(facts: &Facts<'_>, data: &Symbol) -> bool {
    let class = data.name.owner();
    let mut near = facts.sightings_near(data).iter();
    near.any(|near| {
        near.symbol.name.owner() == class
            && facts.is_in_link(&near.file)
            && near.binding == Binding::Strong
    })
}
