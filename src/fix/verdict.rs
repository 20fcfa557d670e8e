//! What a build shows of the edits that were made for it.

use std::collections::BTreeSet;

use crate::bazel::Outcomes;
use crate::diagnose::{Blamed, Finding};
use crate::failure::{Failure, Stage, Undefined};

#[derive(Default)]
pub struct Round {
    pub failures: Vec<Failure>,
    pub outcomes: Outcomes,
    /// Of those that are no link's.
    pub first_error: Option<String>,
}

/// What later rounds are compared with.
#[derive(Default)]
pub struct Standard {
    pub outcomes: Outcomes,
    duplicates: BTreeSet<String>,
    /// The failures that were no link's, but a loader's.
    has_load_failures: bool,
}

impl Round {
    fn duplicates(&self) -> impl Iterator<Item = &String> {
        self.failures
            .iter()
            .flat_map(|failure| &failure.duplicates)
            .map(|duplicate| &duplicate.symbol.spelled)
    }

    pub fn as_standard(&self) -> Standard {
        let has_load_failures = self
            .failures
            .iter()
            .any(|failure| failure.stage == Stage::Load);
        Standard {
            outcomes: self.outcomes.clone(),
            duplicates: self.duplicates().cloned().collect(),
            has_load_failures,
        }
    }

    /// What is worse than before. Any of the edits may be to blame.
    pub fn harm<'f>(
        &self,
        before: &Standard,
        mended: impl Iterator<Item = &'f Finding>,
    ) -> Option<String> {
        let error = self
            .first_error
            .as_ref()
            .map_or(String::new(), |error| format!(": {error}"));
        if let Some((label, end)) = self.outcomes.setback_since(&before.outcomes) {
            return Some(format!("{label} now {end}{error}"));
        }
        if self
            .duplicates()
            .any(|name| !before.duplicates.contains(name))
        {
            return Some("it brings in duplicate symbols".to_owned());
        }
        // The library that a loader names may need no new link.
        let mut links = mended
            .flat_map(|finding| &finding.links)
            .filter(|link| !before.has_load_failures || before.outcomes.has_linked(link));
        let failed: BTreeSet<_> = self
            .failures
            .iter()
            .flat_map(|failure| &failure.target)
            .collect();
        let unlinked =
            links.find(|link| !self.outcomes.has_linked(link) && !failed.contains(link))?;
        Some(format!(
            "{unlinked} no longer gets as far as its link{error}"
        ))
    }

    /// Whether one of a finding's links still lacks one of its symbols, for the same object.
    pub fn still_has(&self, finding: &Finding) -> bool {
        let own = self.failures.iter().filter(|failure| {
            failure
                .target
                .as_ref()
                .is_none_or(|target| finding.links.contains(target))
        });
        own.flat_map(|failure| &failure.undefined).any(|now| {
            finding
                .symbols
                .iter()
                .any(|blamed| is_same_reference(blamed, now))
        })
    }
}

fn is_same_reference(before: &Blamed, now: &Undefined) -> bool {
    now.symbol.is_same(&before.symbol)
        && (before.uses.is_empty()
            || now.uses.iter().any(|used| {
                before
                    .uses
                    .iter()
                    .any(|earlier| earlier.place == used.place)
            }))
}
