//! The provider depends on the user, so the edge cannot be added.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, words};

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let (user, best) = question.user.as_ref().zip(question.best())?;
    let provider = &best.target;
    let back = case.cycle(user, provider)?;
    let file = best
        .source
        .as_ref()
        .map_or("the definition".into(), |(file, _)| file.to_string());
    let is_library = case
        .targets
        .kind(provider)
        .is_none_or(|kind| kind.is_linkable());
    let binary = case.failure.target.as_ref().filter(|target| {
        *target != user && is_library && case.inputs_of_target(provider).is_empty()
    });
    let last = back.last()?;
    let finding = Finding::new(Cause::DependencyCycle, best.certainty, format!("{user} uses {provider}, which depends on it"))
        .providers(question.ranking.providers.iter().cloned())
        .note("cycle", format!("{user} -> {}", words::path(&back)))
        .advice(format!("move what {user} needs out of {file} into a new library that both depend on"))
        .advice(format!("drop {} -> {}, if a header-only target would serve it, and then add {user} -> {provider}", last.from, last.to))
        .advice(is_library.then(|| format!("merge {user} and {provider} into one target")))
        .advice(binary.map(|binary| format!("add {provider} to the deps of {binary}; lld and mold link that as it is, and GNU ld if {provider} has alwayslink = True")));
    Some(finding)
}
