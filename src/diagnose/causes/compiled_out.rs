//! The definition is under a preprocessor condition that was off.

use std::collections::BTreeSet;

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, Fix, listing};
use crate::failure::Certainty;
use crate::providers::Provider;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let contradicted = question
        .candidates
        .contradicted
        .iter()
        .filter(|written| !written.entity.conditions.is_empty());
    let mut built = contradicted.filter_map(|written| {
        Some((
            Provider::written(written.owner.clone()?, written.entity),
            written.entity.conditions.clone(),
        ))
    });
    // With only a log, a conditional definition in a target that is already a dep.
    let declared = || {
        question
            .best()
            .filter(|best| !best.conditions.is_empty())
            .map(|best| (best.clone(), best.conditions.clone()))
    };
    let (provider, conditions) = built.next().or_else(declared)?;
    // With a definition in the `#else` too, one of them was compiled.
    let in_file = |entity: &&crate::source::Entity| {
        entity.is_definition
            && entity.fits_exactly(question.symbol)
            && provider
                .source
                .as_ref()
                .is_some_and(|(file, _)| *file == entity.file)
    };
    let innermost: Vec<_> = case
        .entities(question.symbol)
        .filter(in_file)
        .filter_map(|entity| entity.conditions.last())
        .collect();
    if innermost.iter().any(|test| {
        innermost
            .iter()
            .any(|other| **other == format!("!({test})") || test.strip_prefix('!') == Some(other))
    }) {
        return None;
    }
    // If the file made a near name under the same condition, the condition was on.
    if case
        .near(question)
        .iter()
        .any(|near| matches!(near.difference, crate::symbol::Difference::Abi(_)) && near.is_in_link)
    {
        return None;
    }
    let (owner, place, test) = (
        provider.target.clone(),
        provider.location()?,
        conditions.join(" && "),
    );
    let is_macro = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || c == '_') && *word != "defined"
    };
    let macros: BTreeSet<_> = test
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(is_macro)
        .collect();
    let single = macros
        .first()
        .filter(|_| macros.len() == 1 && !test.contains(['<', '>', '=']));
    let is_negated = test.matches('!').count() % 2 == 1;
    let (advice, flag) = match single {
        Some(&"NDEBUG") if is_negated => (
            "-c opt defines NDEBUG, so put the use under the same condition, or move the definition out of it"
                .to_owned(),
            None,
        ),
        Some(name) if is_negated => {
            (format!("stop defining {name} for {owner}, or put the use under the same condition"), None)
        }
        Some(name) => (
            format!(
                "add \"{name}\" to the defines of {owner}, which passes it on to dependents; or put the use under the same condition"
            ),
            Some(format!("--copt=-D{name}")),
        ),
        None => (
            format!("make the condition true for {owner} through its defines, or put the use under the same condition"),
            None,
        ),
    };
    let what = if macros.is_empty() {
        "#if 0".into()
    } else {
        listing(&macros, 3)
    };
    let finding = Finding::new(
        Cause::CompiledOut,
        Certainty::Likely,
        format!("{owner} was compiled without the definition, which depends on {what}"),
    )
    .note("defined", format!("at {place}, under #if {test}"))
    .note(
        "set by",
        single
            .filter(|_| is_negated)
            .and_then(|name| case.targets.where_set(&owner, name)),
    )
    .providers([provider])
    .advice(advice)
    .fixes(flag.map(|flag| Fix::flags(vec![flag], "defines it for the whole build")));
    Some(finding)
}
