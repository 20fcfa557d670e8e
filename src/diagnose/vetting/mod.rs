//! Makes findings of proposals. It drops what contradicts a fact in hand, and is the only place that sets certainty and safety.

mod builds;
mod choosers;
mod claims;
mod files;
mod inputs;
mod namesakes;
mod remedies;
mod safety;
mod together;

use std::collections::BTreeSet;

pub use self::claims::Objection;
pub use self::inputs::{accept_inputs, hangs_on_unread_input};
pub use self::remedies::add_remedy;
pub use self::safety::grant;
pub use self::together::judge_together;
use super::facts::{Facts, Question};
use super::key::FindingKey;
use super::proposal::Proposal;
use super::{Blamed, Cause, Finding};
use crate::evidence::Assumption;
use crate::failure::{Ending, Stage};
use crate::providers::{Provider, Rival};

/// For a proposal about one symbol.
pub fn vet(
    facts: &Facts<'_>,
    question: &Question<'_>,
    mut proposal: Proposal,
) -> Result<Finding, Objection> {
    for claim in std::mem::take(&mut proposal.claims) {
        let assumptions = claims::check(facts, question, &claim)?;
        proposal.cite(&assumptions);
    }
    Ok(accept_about_symbol(facts, question, proposal))
}

/// For the proposal that no cause fits a symbol, which claims nothing but how far the search went.
pub fn accept_unknown(
    facts: &Facts<'_>,
    question: &Question<'_>,
    mut proposal: Proposal,
) -> Finding {
    if question.candidates.is_empty() {
        proposal.cite(&facts.unsearched(question).assumptions);
    }
    proposal.cite(&Assumption::SourceText(None).into());
    accept_about_symbol(facts, question, proposal)
}

fn accept_about_symbol(
    facts: &Facts<'_>,
    question: &Question<'_>,
    mut proposal: Proposal,
) -> Finding {
    proposal.cite(&question.assumptions);
    let best = proposal.providers.first();
    let has_stray_provider =
        best.is_some_and(|best| !best.is_in_link && facts.is_undeclared(&best.target));
    if has_stray_provider {
        proposal.cite(&facts.unsearched(question).assumptions);
    }
    proposal.user = question.user.clone();
    proposal.symbols = vec![Blamed {
        symbol: question.symbol.clone(),
        name: facts.failure.spell(question.symbol),
        uses: question.uses.iter().copied().cloned().collect(),
        defined_in: proposal.providers.first().and_then(Provider::location),
    }];
    let mut finding = accept(facts, proposal);
    finding.has_stray_provider = has_stray_provider;
    if finding.cause == Cause::MissingDep
        && finding.doubt.is_none()
        && let Some(best) = finding.providers.first()
    {
        finding.doubt = namesakes::doubt(facts, question, best);
    }
    finding.rejected.extend(
        question
            .candidates
            .stale
            .iter()
            .chain(&question.ranking.rejected)
            .cloned(),
    );
    let candidates = &question.candidates;
    let owners = candidates
        .uncompiled
        .iter()
        .flat_map(|written| &written.owner);
    let definers: Vec<_> = candidates
        .providers
        .iter()
        .map(|provider| &provider.target)
        .chain(owners)
        .collect();
    if definers.len() > 1 || finding.providers.is_empty() {
        finding
            .definers
            .extend(definers.into_iter().map(|target| Rival {
                target: target.clone(),
                name: question.symbol.short(),
            }));
    }
    finding
}

/// For a proposal that only words what the linker, or the replay, holds against the link.
pub fn accept(facts: &Facts<'_>, proposal: Proposal) -> Finding {
    let failure = facts.failure;
    let mut assumptions = proposal.grounds().clone();
    assumptions.add_all(&failure.assumptions);
    if let Some(best) = proposal.providers.first() {
        assumptions.add_all(best.assumptions());
    }
    match proposal.cause {
        // Nothing says why a process was killed.
        Cause::LinkerKilled => assumptions.add(Assumption::LogWording),
        Cause::Unknown if proposal.symbols.is_empty() => assumptions.add(match failure.ending {
            _ if !failure.unknown_lines.is_empty() || failure.link.is_none() => {
                Assumption::LogWording
            }
            Ending::NoOutput => Assumption::NoOutput,
            _ => Assumption::ChangedFiles,
        }),
        _ => {}
    }
    let mut finding = Finding {
        cause: proposal.cause,
        key: FindingKey::new(proposal.cause, proposal.topics),
        assumptions,
        headline: proposal.headline,
        user: proposal.user,
        other_users: Vec::new(),
        symbols: proposal.symbols,
        headers: proposal.headers,
        switch: proposal.switch,
        doubt: proposal.doubt,
        providers: proposal.providers,
        has_stray_provider: false,
        rejected: Vec::new(),
        definers: BTreeSet::new(),
        comparison: proposal.comparison,
        notes: proposal.notes,
        path: Vec::new(),
        fixes: Vec::new(),
        site: proposal.site,
        links: Vec::new(),
        can_build: failure.stage == Stage::Link
            && (failure.link.is_some() || failure.invocation.is_some())
            && facts.has_output_base(),
    };
    for remedy in proposal.remedies {
        add_remedy(facts, &mut finding, remedy);
    }
    finding
}
