//! The targets that a source or a header belongs to.

use std::sync::Arc;

use super::Finder;
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Kind};
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::source::{Entity, Outline, truth, truth_if_undefined};

/// The attributes whose files a target compiles.
pub const SOURCE_LISTS: [&str; 3] = ["srcs", "non_arc_srcs", "linkstamp"];

/// Each with the condition that the file is under.
pub type Owners = Vec<(Label, Option<Arc<Guard>>)>;

impl<'a> Finder<'a> {
    /// The targets that compile a file, or that offer it for inclusion.
    pub fn owners_of(&self, file: &SourcePath) -> Owners {
        let mut known = self.index.owners.borrow_mut();
        known
            .entry(file.clone())
            .or_insert_with(|| self.find_owners(file))
            .clone()
    }

    fn find_owners(&self, file: &SourcePath) -> Owners {
        let mut owners = self.targets.owners(file, &SOURCE_LISTS);
        if owners.is_empty() {
            let attributes: &[&str] = if file.is_compiled() {
                &["textual_hdrs"]
            } else {
                &["hdrs", "textual_hdrs"]
            };
            owners = self.targets.owners(file, attributes);
        }
        if owners.is_empty()
            && file.is_compiled()
            && let Some(label) = self.targets.file_label(file)
        {
            return self
                .targets
                .compilers_of_outputs(&label)
                .into_iter()
                .map(|owner| (owner.clone(), self.targets.guard_on_outputs(&owner)))
                .collect();
        }
        owners
            .into_iter()
            .map(|(target, item)| (target.label.clone(), item.guard))
            .collect()
    }

    /// A header's plain body lands in the object of the source that includes it, as in fmt's `-inl.h`.
    pub(super) fn sole_compiler(
        &self,
        entity: &Entity,
        outline: &Outline,
    ) -> Option<&'a SourcePath> {
        let (sources, header) = (self.index.sources, &outline.file);
        if header.kind() != FileKind::Header
            || entity.function().is_none()
            || entity
                .conditions
                .iter()
                .any(|test| truth(test, &mut truth_if_undefined) != Some(true))
        {
            return None;
        }
        let mut known = self.index.sole_compilers.borrow_mut();
        let only = known.entry(header.clone()).or_insert_with(|| {
            let is_library =
                |(owner, _): &(Label, _)| self.targets.kind(owner) == Some(Kind::Library);
            let mut files = sources.sources_including(header);
            // A library's own tests include it too.
            files.retain(|file| self.owners_of(file).iter().any(is_library));
            let [only] = files[..] else { return None };
            Some(only.clone())
        });
        sources.listed(only.as_ref()?)
    }

    /// By a name that `includes` or a prefix attribute gives the header, for the dependents of its target.
    pub fn includes_renamed(&self, file: &SourcePath, header: &SourcePath) -> bool {
        let sources = self.index.sources;
        let owners = self.targets.owners(header, &["hdrs", "textual_hdrs"]);
        owners.iter().any(|(owner, _)| {
            let mut names = owner.other_names(header).into_iter();
            let reaches =
                |(own, _): &(Label, _)| self.targets.path(own, &owner.label, Edge::can_link);
            names.any(|name| sources.includes_spelling(file, &name))
                && self.owners_of(file).iter().find_map(reaches).is_some()
        })
    }
}
