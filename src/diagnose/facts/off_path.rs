//! Headers that are there, and that the compiler does not find under the spelling.

use super::system_headers::{has_system_name, is_standard_name, on_this_machine};
use super::{Facts, HeaderHome, Want};
use crate::bazel::normalised;
use crate::failure::log::InclusionFault;
use crate::label::SourcePath;
use crate::source::Reach;

/// Signs of an option that searches a folder of `bazel-out`.
const OUTPUT_FOLDER_SIGNS: [&str; 2] = ["$(", "bazel-out"];

impl Facts<'_> {
    /// A file whose path ends in the spelling: one that the includer's target lists for this build, or else that no library offers.
    pub(super) fn off_path(&self, want: &Want) -> Option<HeaderHome> {
        let (Want { query, search, .. }, spelling) = (want, &want.header.spelling);
        if want.fault != InclusionFault::NotFound
            || is_standard_name(spelling, query.is_angled)
            || (query.is_angled && has_system_name(spelling))
        {
            return None;
        }
        let owner = self.rule(want.owner.as_ref()?)?;
        // A wrapper often has the name of the header that it includes.
        let may_be_it = |file: &SourcePath| {
            file.repository == owner.label.package.repository
                && file.path.ends_with(&query.spelling)
                && query.includer.as_ref() != Some(file)
                && search
                    .namesakes
                    .iter()
                    .all(|(offer, _)| offer.file != *file)
        };
        let sources = self.finder.index.sources;
        let mut files = Vec::from_iter(
            sources
                .files_called(Reach::Workspace, query.spelling.file_name()?)
                .into_iter()
                .cloned(),
        );
        let listed = self.targets.labels(&owner, "srcs").into_iter();
        files.extend(
            listed
                .map(|(file, _)| file.as_source())
                .filter(|file| may_be_it(file) && self.targets.is_generated(file)),
        );
        files.retain(may_be_it);
        let guard_of = |file: &SourcePath| {
            let item = self
                .targets
                .holding(&owner, &["srcs"], &self.targets.file_label(file)?)?;
            Some(item.guard)
        };
        let is_listed = |file: &&SourcePath| {
            guard_of(file).is_some_and(|guard| self.is_on(&owner.label, guard.as_ref()))
        };
        if let [file] = Vec::from_iter(files.iter().filter(is_listed))[..] {
            let file = file.clone();
            return Some(HeaderHome::OffPath {
                file,
                is_listed: true,
            });
        }
        if on_this_machine(spelling).is_some() {
            return None;
        }
        let is_near = |file: &&SourcePath| {
            files.len() == 1 || self.targets.package_of(file).as_ref() == Some(&owner.label.package)
        };
        let file = files.iter().filter(is_near).min_by_key(|file| {
            guard_of(file).map_or(1, |guard| {
                if self.is_off(&owner.label, guard.as_ref()) {
                    2
                } else {
                    0
                }
            })
        })?;
        Some(HeaderHome::OffPath {
            file: file.clone(),
            is_listed: false,
        })
    }

    /// A header under a prefix is read from `_virtual_includes`, beside its target's others.
    fn lies_among_outputs(&self, includer: &SourcePath, want: &Want) -> bool {
        let owner = want.owner.as_ref().and_then(|owner| self.rule(owner));
        self.targets.is_generated(includer)
            || (!includer.is_compiled()
                && owner.is_some_and(|owner| owner.prefixed_name(&includer.path).is_some()))
    }

    /// A generated header that the spelling would lead to only if it lay among the sources.
    pub(super) fn generated_off_path(&self, want: &Want) -> Option<SourcePath> {
        let (Want { query, search, .. }, targets) = (want, self.targets);
        let failed = self.failure.target.as_ref()?;
        let listed = search.offers.iter().chain(&search.private);
        let files = Vec::from_iter(
            listed
                .clone()
                .map(|offer| &offer.file)
                .chain(&search.unlisted),
        );
        let is_missed = |file: &&SourcePath| {
            let near = targets
                .package_of(file)
                .filter(|_| search.unlisted.contains(file));
            let mut spellers =
                Vec::from_iter(near.iter().flat_map(|package| targets.in_package(package)));
            let labels = self
                .header_closure()
                .iter()
                .chain(listed.clone().map(|offer| &offer.target));
            spellers.extend(labels.filter_map(|label| targets.get(label)));
            query.leads_to(file)
                && file.path != normalised(&query.spelling)
                && spellers
                    .iter()
                    .all(|target| !target.is_guess() && !query.is_spelled_by(target, file))
        };
        let first = *files.first()?;
        (want.fault == InclusionFault::NotFound
            && files.iter().all(|file| targets.is_generated(file))
            && !self.lies_among_outputs(query.includer.as_ref()?, want)
            && OUTPUT_FOLDER_SIGNS
                .iter()
                .all(|sign| targets.where_set(failed, sign).is_none())
            && files.iter().all(is_missed))
        .then(|| first.clone())
    }
}
