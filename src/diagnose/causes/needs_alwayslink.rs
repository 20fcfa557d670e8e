//! A shared object depends on the provider, but nothing in it used the member, so the linker left that out.

use super::not_exported::shared_objects_around;
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety};

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let providers = question.ranking.providers.iter().filter(|provider| {
        provider.object.is_some() && question.best().is_some_and(|best| !best.is_in_link)
    });
    let (provider, library) = providers.into_iter().find_map(|provider| {
        Some((
            provider,
            shared_objects_around(case, provider)
                .into_iter()
                .find(|(_, owner)| *owner != provider.target)?
                .1,
        ))
    })?;
    let target = case
        .targets
        .get(&provider.target)
        .filter(|target| !case.targets.is_set(target, "alwayslink"))?;
    let edit = case.edit(&target.label, "alwayslink", Change::SetTrue);
    let object = provider.location()?;
    let finding = Finding::new(
        Cause::NeedsAlwayslink,
        provider.certainty,
        format!(
            "{library} depends on {}, but left out the part that {} needs",
            provider.target,
            question.subject()
        ),
    )
    .providers([provider.clone()])
    .note(
        "why",
        format!(
            "nothing in {library} refers to {object}, and a linker takes only what is referred to"
        ),
    )
    .fixes([Fix::editing(
        FixKind::SetAttribute,
        Safety::Policy,
        format!("set alwayslink = True on {}", edit.target),
        vec![edit],
    )]);
    Some(finding)
}
