//! What to do where the file to change is fetched or prebuilt, and so not the user's to edit.

use super::edges::add_dep;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Offer, Remedy};
use crate::diagnose::{Cause, Finding, FixKind};
use crate::failure::Stage;
use crate::label::Repository;

/// The causes whose advice is to change the provider's own source or options.
const IN_PROVIDER: [Cause; 6] = [
    Cause::CompiledOut,
    Cause::InternalLinkage,
    Cause::KeyFunction,
    Cause::NotExported,
    Cause::SignatureMismatch,
    Cause::TemplateNotInstantiated,
];

/// They follow the finding's own remedies.
pub fn ways_round(facts: &Facts<'_>, finding: &Finding) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    let provider = finding
        .providers
        .first()
        .filter(|_| IN_PROVIDER.contains(&finding.cause));
    if let Some(provider) = provider.filter(|provider| facts.is_prebuilt(provider)) {
        if !matches!(finding.cause, Cause::NotExported | Cause::SignatureMismatch) {
            remedies.push(Remedy::advice(format!(
                "{} is prebuilt, so use only what it exports, or get a build of it that has this symbol",
                provider.target
            )));
        }
        return remedies;
    }
    let edit = finding.fixes.first().and_then(|fix| fix.edits.first());
    let subject = edit
        .map(|edit| &edit.subject)
        .or(provider.map(|provider| &provider.target));
    let Some(repository) = subject.map(|subject| &subject.package.repository) else {
        return remedies;
    };
    if facts.is_in_checkout_repository(repository)
        || !facts.has_checkout()
        || is_consumer(repository)
    {
        return remedies;
    }
    let mut firsts = finding.fixes.iter().filter_map(|fix| fix.edits.first());
    let has_own_edit =
        firsts.any(|edit| facts.is_in_checkout_repository(&edit.subject.package.repository));
    if finding.cause == Cause::MissingDep
        && !has_own_edit
        && matches!(
            finding.fixes[0].kind,
            FixKind::AddDep | FixKind::WidenVisibility
        )
        && facts.failure.stage == Stage::Link
        && let (Some(dep), Some(failed)) =
            (edit.and_then(|edit| edit.new_dep()), &facts.failure.target)
        && facts.is_in_checkout_repository(&failed.package.repository)
        && facts.can_add(failed, dep)
    {
        remedies.push(Remedy {
            offer: Offer::OneOfSeveral,
            ..add_dep(facts, failed, dep)
        });
    }
    remedies.push(Remedy::advice(format!(
        "{repository} is not in this checkout, so carry the change in the `patches` of its single_version_override \
         or http_archive, or move to a release that has it"
    )));
    remedies
}

fn is_consumer(repository: &Repository) -> bool {
    *repository == crate::failure::consumer_repository()
}
