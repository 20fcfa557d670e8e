//! Joins the findings that have one key, within a link and between links.

use foldhash::{HashMap, HashSet};

use super::key::FindingKey;
use super::reservation::Reservation;
use super::{Blamed, Edit, Finding, Fix, LinkReport};
use crate::bazel::edit::Proviso;
use crate::failure::{Stage, Use};

#[derive(Default)]
pub struct Merged {
    findings: Vec<Finding>,
    positions: HashMap<FindingKey, usize>,
    /// A finding's position and a symbol's name, to that symbol's position in it.
    symbols: HashMap<(usize, String), usize>,
}

impl Merged {
    /// Returns whether it was new.
    pub fn add(&mut self, mut finding: Finding) -> bool {
        let position = *self
            .positions
            .entry(finding.key.clone())
            .or_insert(self.findings.len());
        let symbols = std::mem::take(&mut finding.symbols);
        let is_new = position == self.findings.len();
        if is_new {
            self.findings.push(finding);
        } else {
            absorb(&mut self.findings[position], finding);
        }
        for blamed in symbols {
            self.add_symbol(position, blamed);
        }
        is_new
    }

    fn add_symbol(&mut self, position: usize, blamed: Blamed) {
        let known = &mut self.findings[position].symbols;
        let place = *self
            .symbols
            .entry((position, blamed.name.clone()))
            .or_insert(known.len());
        let Some(same) = known.get_mut(place) else {
            return known.push(blamed);
        };
        let had: HashSet<&Use> = same.uses.iter().collect();
        let new: Vec<_> = blamed
            .uses
            .into_iter()
            .filter(|used| !had.contains(used))
            .collect();
        same.uses.extend(new);
    }

    /// For one that was only foreseen, which takes no certainty from a finding that was seen.
    pub fn add_foreseen(&mut self, mut finding: Finding) {
        if self.positions.contains_key(&finding.key) {
            finding.assumptions = Default::default();
        }
        self.add(finding);
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }
}

fn absorb(known: &mut Finding, other: Finding) {
    let is_for_all = is_for_all_builds(known) || is_for_all_builds(&other);
    known.assumptions.add_all(&other.assumptions);
    known.definers.extend(other.definers);
    known.switch = known.switch.take().or(other.switch).filter(|_| !is_for_all);
    known.doubt = known.doubt.take().or(other.doubt);
    for header in other.headers {
        if !known.headers.contains(&header) {
            known.headers.push(header);
        }
    }
    for fix in other.fixes {
        if let Some(own) = known.fixes.iter_mut().find(|own| is_same_edit(own, &fix)) {
            absorb_fix(own, fix);
        }
    }
    for user in other.user.into_iter().chain(other.other_users) {
        if known.user.as_ref() != Some(&user) && !known.other_users.contains(&user) {
            known.other_users.push(user);
        }
    }
    for link in other.links {
        if !known.links.contains(&link) {
            known.links.push(link);
        }
    }
    for provider in other.providers {
        if known
            .providers
            .iter()
            .all(|own| own.target != provider.target)
        {
            known.providers.push(provider);
        }
    }
}

fn is_for_all_builds(finding: &Finding) -> bool {
    finding.switch.is_none() && finding.fixes.iter().all(|fix| proviso(fix).is_none())
}

/// Whatever the condition that an edge is put under.
fn is_same_edit(own: &Fix, other: &Fix) -> bool {
    let is_same_edge = |(own, other): (&Edit, &Edit)| {
        (&own.subject, own.attribute, own.new_dep())
            == (&other.subject, other.attribute, other.new_dep())
    };
    own.key() == other.key()
        || (own.kind == other.kind
            && (proviso(own).is_some() || proviso(other).is_some())
            && own.edits.len() == other.edits.len()
            && own.edits.iter().zip(&other.edits).all(is_same_edge))
}

fn proviso(fix: &Fix) -> Option<&Proviso> {
    fix.edits.iter().find_map(Edit::proviso)
}

/// The edge has to serve the code of both. Another link's symbols may also cross a seam that this one's do not.
fn absorb_fix(own: &mut Fix, mut other: Fix) {
    match (proviso(own), proviso(&other)) {
        (Some(_), None) => std::mem::swap(own, &mut other),
        (Some(first), Some(second)) if first != second => {
            own.hold_back(Reservation::SeveralConditions)
        }
        _ => {}
    }
    if let Some(reservation) = other.reservation
        && (reservation != Reservation::SeveralConditions || proviso(own).is_some())
    {
        own.reserve(reservation);
    }
}

/// Leaves each finding under the first link that has it. The gate reports each target by itself.
pub fn share_findings(links: &mut [LinkReport]) {
    if links.len() < 2 || links.iter().any(|link| link.stage == Stage::Check) {
        return;
    }
    let mut merged = Merged::default();
    let mut first_link = Vec::new();
    for (position, link) in links.iter_mut().enumerate() {
        for finding in link.findings.drain(..) {
            if merged.add(finding) {
                first_link.push(position);
            }
        }
    }
    for (finding, position) in merged.findings.into_iter().zip(first_link) {
        links[position].findings.push(finding);
    }
}
