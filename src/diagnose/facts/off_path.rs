//! Headers that are there, and that the compiler does not find under the spelling.

use super::system_headers::{has_system_name, is_standard_name, on_this_machine};
use super::{Facts, HeaderHome, Want};
use crate::failure::log::InclusionFault;
use crate::label::{Label, SourcePath};
use crate::providers::{FileTree, HeaderQuery};
use crate::source::Reach;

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
                && !self.has_other_line_for(query, file)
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

    /// Whether the includer has a line of its own for a file, so that this one means another.
    fn has_other_line_for(&self, query: &HeaderQuery, file: &SourcePath) -> bool {
        let includer = query.includer.as_ref();
        let lines = includer.and_then(|includer| self.include_lines(includer));
        lines
            .iter()
            .flatten()
            .any(|line| *query.spelling != *line.spelling && file.path.ends_with(&line.spelling))
    }

    /// Only late releases of the C++ rules give a file in `textual_hdrs` its target's prefix.
    pub fn is_textual_under_prefix(&self, want: &Want, target: &Label, file: &SourcePath) -> bool {
        let targets = self.targets;
        let (Some(target), Some(label)) = (targets.get(target), targets.file_label(file)) else {
            return false;
        };
        want.query
            .needs_prefix_of(&target, file, FileTree::of(file, targets))
            && targets.holding(&target, &["hdrs"], &label).is_none()
            && targets
                .holding(&target, &["textual_hdrs"], &label)
                .is_some()
    }
}
