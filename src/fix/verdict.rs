//! What a build shows of the edits that were made for it.

use std::collections::BTreeSet;

use crate::bazel::{Outcomes, TargetEnd};
use crate::diagnose::{Blamed, Cause, Finding, WantedHeader};
use crate::failure::log::Inclusion;
use crate::failure::{Failure, Stage, Undefined};
use crate::label::Label;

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
    undefined: BTreeSet<(Option<Label>, String)>,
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

    fn undefined(&self) -> impl Iterator<Item = (Option<Label>, String)> {
        self.failures.iter().flat_map(|failure| {
            failure
                .undefined
                .iter()
                .map(|each| (failure.target.clone(), each.symbol.short()))
        })
    }

    pub fn as_standard(&self) -> Standard {
        let has_load_failures = self
            .failures
            .iter()
            .any(|failure| failure.stage == Stage::Load);
        Standard {
            outcomes: self.outcomes.clone(),
            duplicates: self.duplicates().cloned().collect(),
            undefined: self.undefined().collect(),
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
        let (compiles, mended): (Vec<_>, Vec<_>) =
            mended.partition(|finding| finding.cause == Cause::MissingHeader);
        // A new edge may uncover the next undefined symbol, but a removal makes one.
        if mended
            .iter()
            .any(|finding| finding.cause == Cause::UnusedDep)
            && let Some((_, name)) = self.undefined().find(|now| !before.undefined.contains(now))
        {
            return Some(format!("{name} is now undefined"));
        }
        let mut links = mended
            .into_iter()
            .flat_map(|finding| &finding.links)
            .filter(|link| !before.has_load_failures || before.outcomes.has_linked(link));
        let failed: BTreeSet<_> = self
            .failures
            .iter()
            .flat_map(|failure| &failure.target)
            .collect();
        let all_built = self
            .outcomes
            .ends
            .values()
            .all(|end| *end <= TargetEnd::TestFailed);
        let mut compiled = compiles.iter().flat_map(|finding| &finding.links);
        if let Some(target) = compiled.find(|target| {
            !all_built && !self.outcomes.compiled.contains(target) && !failed.contains(target)
        }) {
            return Some(format!(
                "{target} no longer gets as far as its compile{error}"
            ));
        }
        let unlinked =
            links.find(|link| !self.outcomes.has_linked(link) && !failed.contains(link))?;
        Some(format!(
            "{unlinked} no longer gets as far as its link{error}"
        ))
    }

    /// Whether one of a finding's links still lacks one of its symbols or headers, in the same place.
    pub fn still_has(&self, finding: &Finding) -> bool {
        let own = self.failures.iter().filter(|failure| {
            failure
                .target
                .as_ref()
                .is_none_or(|target| finding.links.contains(target))
        });
        let mut observations = own.clone().flat_map(|failure| &failure.observations);
        let subject = finding.providers.first().map(|provider| &provider.target);
        if observations.any(|now| Cause::of(now) == finding.cause && Some(now.subject()) == subject)
        {
            return true;
        }
        let mut inclusions = own.clone().flat_map(|failure| &failure.inclusions);
        if inclusions.any(|now| {
            finding
                .headers
                .iter()
                .any(|header| is_same_inclusion(header, now))
        }) {
            return true;
        }
        own.flat_map(|failure| &failure.undefined).any(|now| {
            finding
                .symbols
                .iter()
                .any(|blamed| is_same_reference(blamed, now))
        })
    }
}

fn is_same_inclusion(before: &WantedHeader, now: &Inclusion) -> bool {
    let files = before.includer.as_ref().zip(now.chain.first());
    before.spelling == now.spelling
        && files.is_none_or(|(earlier, (file, _))| earlier.file_name() == file.file_name())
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
