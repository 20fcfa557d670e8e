//! A class has no vtable, because its first virtual function has no body.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::failure::Certainty;
use crate::providers::key_function;
use crate::symbol::Special;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let name = &question.symbol.name;
    let class = name.owner();
    // The function itself, if it is called too, has the same cause as the vtable.
    let data = case
        .failure
        .undefined
        .iter()
        .map(|other| &other.symbol)
        .find(|other| other.name.is_class_data() && other.name.owner() == class)?;
    let key = key_function(&case.outlines(data), &class);
    if !name.is_class_data()
        && key.is_none_or(|key| !key.fits_exactly(question.symbol))
        && name.special != Some(Special::Thunk)
    {
        return None;
    }
    let is_defined = |key: &crate::source::Entity| {
        case.entities(data).any(|other| {
            other.is_definition
                && other.is_in(&class)
                && other.name.leaf == key.name.leaf
                && other.function().map(|f| f.parameters.len())
                    == key.function().map(|f| f.parameters.len())
        })
    };
    // Without the class's source, its other members must show that its library is here.
    let members_are_linked = || {
        case.finder.index.near(data).iter().any(|near| {
            near.symbol.name.owner() == class
                && case.finder.presence.has_file(&near.file)
                && near.binding == crate::binary::Binding::Strong
        })
    };
    if key.map_or_else(|| !members_are_linked(), is_defined) {
        return None;
    }
    let class = class.join("::");
    let function = key.map_or(
        "its first virtual function that is neither inline nor pure".into(),
        |key| key.signature(),
    );
    let finding = Finding::new(
        Cause::KeyFunction,
        Certainty::Likely,
        format!("{class} has no vtable, because {function} has no body"),
    )
    .note(
        "why",
        "the compiler puts a vtable in the file that defines the class's first out-of-line virtual function".to_owned(),
    )
    .note("declared", key.map(|key| format!("at {}", key.location())))
    .advice(format!("define {function}, or make it `= 0`, or for a destructor `= default`"));
    Some(finding)
}
