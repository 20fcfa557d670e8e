//! A class has no vtable, because its first virtual function has no body.

use crate::binary::Binding;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::key_function;
use crate::source::Entity;
use crate::symbol::{Special, Symbol};

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let name = &question.symbol.name;
    let class = name.owner();
    // The function itself, if it is called too, has the same cause as the vtable.
    let data = facts.missing_class_data(&class)?;
    let key = key_function(&facts.outlines(data), &class);
    let is_key = key.is_some_and(|key| key.fits_exactly(question.symbol));
    if !name.is_class_data() && !is_key && name.special != Some(Special::Thunk) {
        return None;
    }
    let has_no_body = match key {
        Some(key) => !is_defined(facts, data, key),
        // Without the class's source, its other members must show that its library is here.
        None => members_are_linked(facts, data),
    };
    if !has_no_body {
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
        }
        None => proposal.cite_resemblance(),
    }
    proposal.advise(format!(
        "define {function}, or make it `= 0`, or for a destructor `= default`"
    ));
    Some(proposal)
}

fn is_defined(facts: &Facts<'_>, data: &Symbol, key: &Entity) -> bool {
    let class = data.name.owner();
    facts.entities(data).any(|other| {
        other.is_definition
            && other.is_in(&class)
            && other.name.leaf == key.name.leaf
            && arity(other) == arity(key)
    })
}

fn arity(entity: &Entity) -> Option<usize> {
    Some(entity.function()?.parameters.len())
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
