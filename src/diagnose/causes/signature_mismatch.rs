//! A near definition differs in parameters, qualifiers, scope or spelling.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::symbol::Difference;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let what = |difference: &Difference| match difference {
        Difference::Parameters => Some("with other parameters"),
        Difference::Qualifiers => Some("with other qualifiers"),
        Difference::Scope => Some("in another scope"),
        Difference::Spelling => Some("under another spelling"),
        _ => None,
    };
    let mut misses = case
        .near(question)
        .iter()
        .filter(|near| !case.is_sibling(question, near))
        .filter_map(|near| Some((near, what(&near.difference)?)));
    let (near, what) = misses.next()?;
    let rival = misses.find(|(other, _)| {
        other.difference == near.difference
            && other.found.name != near.found.name
            && other.certainty == near.certainty
    });
    let declared = case
        .declaration(question)
        .map(|declared| declared.location());
    let headline = format!(
        "{} defines {} {what}",
        near.owner(),
        question.symbol.name.words().join("::")
    );
    let finding = Finding::new(Cause::SignatureMismatch, near.certainty, headline)
        .grouped_by(question.symbol.demangled.clone())
        .compare(question.symbol.short(), near.found.short())
        .providers(near.provider.clone())
        .note(
            "declared",
            declared.as_ref().map(|place| format!("at {place}")),
        )
        .note("defined", format!("at {}", near.location))
        .note(
            "also near",
            rival.map(|(other, _)| format!("{} at {}", other.found.short(), other.location)),
        )
        .note(
            "note",
            (!near.is_in_link).then(|| {
                format!(
                    "{} is not in this link, so a dep on it is needed too",
                    near.owner()
                )
            }),
        )
        .advice(format!(
            "make the definition at {} agree with {}",
            near.location,
            declared.map_or("the declaration".into(), |place| format!(
                "the declaration at {place}"
            ))
        ));
    Some(finding)
}
