//! The target behind a reference.

use std::path::Path;

use super::case::Case;
use crate::bazel::{Edge, Place};
use crate::failure::Use;
use crate::label::{Label, Repository, SourcePath};
use crate::source::Reach;

impl Case<'_> {
    pub fn user_of(&self, used: &Use) -> Option<Label> {
        let Some(place) = &used.place else {
            // gold names only the source when there is debug information.
            let file = self.workspace().source_at(used.source.as_ref()?)?;
            let mut owners: Vec<_> = self
                .targets
                .owners(&file, &["srcs", "hdrs", "textual_hdrs"])
                .iter()
                .map(|(owner, _)| owner.label.clone())
                .collect();
            // A header is often listed by the provider too, which is not in the link.
            if let Some(target) = self.failure.target.as_ref().filter(|_| !file.is_compiled()) {
                owners.retain(|owner| self.targets.path(target, owner, Edge::can_link).is_some());
            }
            return self.linked_among(owners);
        };
        self.owner_of(place)
    }

    pub fn owner_of(&self, place: &Place) -> Option<Label> {
        self.targets
            .label_of(place)
            .or_else(|| self.owner_by_base_name(place))
    }

    /// Apple's and Microsoft's linkers print file names without folders, and a loader prints an installed copy's.
    fn owner_by_base_name(&self, place: &Place) -> Option<Label> {
        let name = place.path.file_name()?.to_str()?;
        if place.path != Path::new(name)
            && !(place.is_shared() && self.failure.stage == crate::failure::Stage::Load)
        {
            return None;
        }
        if let Some(stem) = place.stem().filter(|_| place.member.is_none()) {
            let sources = self
                .finder
                .index
                .sources
                .files(Reach::Workspace)
                .into_iter()
                .filter(|file| {
                    file.is_compiled() && file.path.file_stem().is_some_and(|own| own == stem)
                });
            return self.linked_among(
                sources
                    .flat_map(|file| self.finder.owners_of(file))
                    .map(|(owner, _)| owner)
                    .collect(),
            );
        }
        let stem = name.split('.').next()?;
        let names = [name, stem, stem.strip_prefix("lib").unwrap_or(stem)];
        let named = names.into_iter().flat_map(|name| {
            self.targets
                .packages_mentioning(&Repository::default(), &format!("\"{name}\""))
                .into_iter()
                .map(move |package| package.target(name))
        });
        self.linked_among(
            named
                .filter(|label| self.targets.declared(label).is_some())
                .collect(),
        )
    }

    /// The one candidate, or the one that the failed target depends on.
    fn linked_among(&self, mut candidates: Vec<Label>) -> Option<Label> {
        candidates.dedup();
        if let Some(target) = self
            .failure
            .target
            .as_ref()
            .filter(|_| candidates.len() > 1)
        {
            candidates.retain(|candidate| {
                self.targets
                    .path(target, candidate, Edge::can_link)
                    .is_some()
            });
        }
        candidates.pop().filter(|_| candidates.is_empty())
    }

    /// The compiled file that a reference is in.
    pub fn source_of(&self, used: &Use, user: &Label) -> Option<SourcePath> {
        let from_object = used
            .place
            .as_ref()
            .and_then(|place| self.finder.source_of(place, user));
        from_object.or_else(|| {
            self.workspace()
                .source_at(used.source.as_ref()?)
                .filter(|file| {
                    self.workspace()
                        .disk_path(file)
                        .is_some_and(|path| path.is_file())
                })
        })
    }

    /// The files that were compiled into the object of a reference.
    pub fn inputs_of(&self, used: &Use, user: &Label) -> Vec<SourcePath> {
        let recorded = used
            .place
            .as_ref()
            .and_then(|place| self.finder.inputs_of_object(place, user));
        recorded
            .or_else(|| {
                Some(
                    self.finder
                        .index
                        .sources
                        .included_by(&self.source_of(used, user)?),
                )
            })
            .unwrap_or_default()
    }
}
