//! The target behind a reference.

use std::path::Path;

use super::Facts;
use crate::bazel::{Edge, Place};
use crate::evidence::{Assumption, Assumptions};
use crate::failure::{Stage, Use};
use crate::label::{Label, Repository, SourcePath};
use crate::source::Reach;

/// The target that a file belongs to.
pub struct Owner {
    pub label: Label,
    pub assumptions: Assumptions,
}

impl Facts<'_> {
    pub(super) fn user_of(&self, used: &Use) -> Option<Owner> {
        if let Some(place) = &used.place {
            return self.owner_of(place);
        }
        // gold names only the source when there is debug information.
        let source = used.source.as_ref()?;
        let file = self
            .workspace()
            .source_at(source)
            .or_else(|| self.workspace().generated_at(source))?;
        let owners = self
            .targets
            .owners(&file, &["srcs", "hdrs", "textual_hdrs"]);
        let mut owners: Vec<_> = owners
            .iter()
            .map(|(owner, _)| owner.label.clone())
            .collect();
        // A header is often listed by the provider too, which is not in the link.
        if !file.is_compiled() {
            owners.retain(|owner| self.may_be_linked(owner));
        }
        let assumptions = Assumption::FileName(source.clone()).into();
        Some(Owner {
            label: self.linked_among(owners)?,
            assumptions,
        })
    }

    pub fn owner_of(&self, place: &Place) -> Option<Owner> {
        if let Some(label) = self.targets.label_of(place) {
            return Some(Owner {
                label,
                assumptions: Assumptions::default(),
            });
        }
        let assumptions = Assumption::FileName(place.path.clone()).into();
        Some(Owner {
            label: self.owner_by_base_name(place)?,
            assumptions,
        })
    }

    /// Apple's and Microsoft's linkers print file names without folders, and a loader prints an installed copy's.
    fn owner_by_base_name(&self, place: &Place) -> Option<Label> {
        let name = place.path.file_name()?.to_str()?;
        if place.path != Path::new(name)
            && !(place.is_shared() && self.failure.stage == Stage::Load)
        {
            return None;
        }
        let mut owners = Vec::new();
        if let (Some(stem), None) = (place.stem(), &place.member) {
            for file in self.finder.index.sources.files(Reach::Workspace) {
                if file.is_compiled() && file.path.file_stem().is_some_and(|own| own == stem) {
                    owners.extend(self.owners_of(file));
                }
            }
            return self.linked_among(owners);
        }
        let stem = name.split('.').next()?;
        for name in [name, stem, stem.strip_prefix("lib").unwrap_or(stem)] {
            let packages = self
                .targets
                .packages_mentioning(&Repository::default(), &format!("\"{name}\""));
            owners.extend(packages.iter().map(|package| package.target(name)));
        }
        owners.retain(|label| self.targets.get(label).is_some());
        self.linked_among(owners)
    }

    fn may_be_linked(&self, label: &Label) -> bool {
        let failed = self.failure.target.as_ref();
        failed.is_none_or(|failed| self.targets.path(failed, label, Edge::can_link).is_some())
    }

    /// The one candidate, or the one that the failed target depends on.
    fn linked_among(&self, mut candidates: Vec<Label>) -> Option<Label> {
        candidates.dedup();
        if candidates.len() > 1 {
            candidates.retain(|candidate| self.may_be_linked(candidate));
        }
        let [only] = &candidates[..] else { return None };
        Some(only.clone())
    }

    pub fn source_of_object(&self, place: &Place, owner: &Label) -> Option<SourcePath> {
        self.finder.source_of(
            place,
            &self
                .rule(owner)
                .map_or(owner.clone(), |rule| rule.label.clone()),
        )
    }

    /// The compiled file that a reference is in.
    pub(super) fn source_of(&self, used: &Use, user: &Label) -> Option<SourcePath> {
        if let Some(file) = used
            .place
            .as_ref()
            .and_then(|place| self.source_of_object(place, user))
        {
            return Some(file);
        }
        let workspace = self.workspace();
        let file = workspace.source_at(used.source.as_ref()?)?;
        if workspace.disk_path(&file)?.is_file() {
            Some(file)
        } else {
            None
        }
    }

    /// The files that were compiled into the object of a reference. Empty if that is not known.
    pub(super) fn inputs_of(&self, used: &Use, user: &Label) -> Vec<SourcePath> {
        if let Some(recorded) = used
            .place
            .as_ref()
            .and_then(|place| self.finder.inputs_of_object(place, user))
        {
            return recorded;
        }
        match self.source_of(used, user) {
            Some(file) => self
                .finder
                .index
                .sources
                .included_by(&file)
                .into_iter()
                .cloned()
                .collect(),
            None => Vec::new(),
        }
    }
}
