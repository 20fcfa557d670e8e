//! Joins the findings that have one key, within a link and between links.

use foldhash::{HashMap, HashSet};

use super::key::FindingKey;
use super::{Blamed, Finding, LinkReport};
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
    known.assumptions.add_all(&other.assumptions);
    known.definers.extend(other.definers);
    known.switch = known.switch.take().filter(|_| other.switch.is_some());
    known.doubt = known.doubt.take().or(other.doubt);
    for header in other.headers {
        if !known.headers.contains(&header) {
            known.headers.push(header);
        }
    }
    // Another link's symbols may cross a seam that this one's do not.
    for fix in other.fixes {
        if let Some(reservation) = &fix.reservation
            && let Some(own) = known.fixes.iter_mut().find(|own| own.key() == fix.key())
        {
            own.reserve(reservation.clone());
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
