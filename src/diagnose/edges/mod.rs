//! Which edge to add: which provider, from which target, and under which label.

mod header_code;
mod placement;
mod ranking;
mod switches;

use std::collections::BTreeMap;

pub use placement::Placement;
pub use ranking::{Ranking, rank};
pub use switches::{describe_guard, switch_fixes};

use super::case::{Case, Question};
use super::words::{self, count};
use super::{Cause, Change, Finding, Fix, FixKind, Safety, Value};
use crate::bazel::Edge;
use crate::label::Label;
use crate::providers::Provider;

/// The finding for a missing edge to the best providers, short of the cause's own explanation.
pub fn finding(
    case: &Case<'_>,
    question: &Question<'_>,
    cause: Cause,
    providers: &[Provider],
    equals: usize,
) -> Finding {
    let best = &providers[0];
    let names = || {
        providers[..equals]
            .iter()
            .map(|provider| provider.target.to_string())
    };
    let headline = match equals {
        1 => format!(
            "{} uses {} but does not depend on it",
            question.subject(),
            best.target
        ),
        _ => format!(
            "{} needs one of {}, and depends on none",
            question.subject(),
            words::listing(names(), 4).replace(" and //", " or //")
        ),
    };
    let finding =
        Finding::new(cause, best.certainty, headline).providers(providers.iter().cloned());
    let Some(user) = case.dependent(question) else {
        return finding;
    };
    let placements: Vec<_> = providers[..equals]
        .iter()
        .map(|provider| case.place_edge(question, user, provider, providers))
        .collect();
    let first_edge = |placement: &Placement| {
        placement
            .fixes
            .first()
            .and_then(|fix| fix.edits.first())
            .map(|edit| (edit.target.clone(), edit.change.clone()))
    };
    // Twins behind one facade are no choice.
    let is_choice = placements
        .iter()
        .any(|placement| first_edge(placement) != first_edge(&placements[0]));
    let mut finding = if is_choice {
        let options = placements
            .iter()
            .filter_map(|placement| placement.fixes.first())
            .map(|fix| Fix {
                safety: Safety::Choice,
                ..fix.clone()
            });
        finding.fixes(options).note(
            "choice",
            format!(
                "{} define it. If binaries differ in which they want, put the dep on each binary",
                count(equals, "target")
            ),
        )
    } else {
        Finding {
            notes: placements[0].notes.clone(),
            ..finding
        }
        .fixes(placements[0].fixes.iter().cloned())
    };
    // One edge from a header's owner cures all who include it.
    if let Some(owner) = placements[0].header_owner.as_ref().filter(|_| !is_choice) {
        finding.headline = format!(
            "a header of {owner} uses {}, which it does not depend on",
            best.target
        );
        finding.group = finding.headline.clone();
    }
    finding
}

pub fn add_dep(case: &Case<'_>, from: &Label, to: &Label, safety: Safety) -> Fix {
    let edit = case.edit(from, "deps", Change::Add(Value::Label(to.clone())));
    Fix::editing(
        FixKind::AddDep,
        safety,
        format!("add {to} to the deps of {}", edit.target),
        vec![edit],
    )
}

/// Where several users miss one provider through the same header-only target, one edge from that target serves all.
pub fn offer_shared_edges(case: &Case<'_>, findings: &mut [Finding]) {
    const MAX_USERS: usize = 50;
    let mut by_provider = BTreeMap::<Label, Vec<usize>>::new();
    for (position, finding) in findings.iter().enumerate().filter(|(_, finding)| {
        matches!(finding.cause, Cause::MissingDep | Cause::LinkOrder) && finding.user.is_some()
    }) {
        by_provider
            .entry(finding.providers[0].target.clone())
            .or_default()
            .push(position);
    }
    for (provider, positions) in by_provider
        .into_iter()
        .filter(|(_, positions)| (2..=MAX_USERS).contains(&positions.len()))
    {
        let users: Vec<_> = positions
            .iter()
            .filter_map(|position| findings[*position].user.clone())
            .collect();
        let symbol = &findings[positions[0]].symbols[0].symbol;
        let headers = case
            .finder
            .index
            .written_in_workspace(symbol)
            .iter()
            .filter(|outline| {
                !outline.file.is_compiled()
                    && outline
                        .entities
                        .iter()
                        .any(|entity| entity.fits_exactly(symbol))
            });
        let owners = headers
            .flat_map(|outline| case.targets.owners(&outline.file, &["hdrs"]))
            .map(|(owner, _)| owner.label.clone());
        let serves_all = |owner: &Label| {
            users.iter().all(|user| {
                user != owner && case.targets.path(user, owner, Edge::always_links).is_some()
            })
        };
        let Some(owner) = owners.into_iter().find(|owner| {
            serves_all(owner)
                && case.can_add(owner, &provider)
                && case.targets.is_visible(&provider, &owner.package) != Some(false)
        }) else {
            continue;
        };
        let mut fix = add_dep(case, &owner, &provider, Safety::Manual);
        fix.text = format!("one edge serves all {} users: {}", users.len(), fix.text);
        for position in positions {
            let fixes = &mut findings[position].fixes;
            if fixes
                .iter()
                .flat_map(|own| &own.edits)
                .all(|edit| edit.target != fix.edits[0].target)
            {
                fixes.push(fix.clone());
            }
        }
    }
}
