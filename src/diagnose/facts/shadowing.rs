//! Whether an edit would make an `#include` of a working program mean another file.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::company::{Company, ListedHeader};
use super::exposure::Audience;
use super::header_code::HEADER_ATTRIBUTES;
use super::{Exposure, Facts, is_standard_name};
use crate::bazel::Target;
use crate::label::{Label, SourcePath};

impl Facts<'_> {
    /// A name that an edge gives to a header, and a program with a compile in which it means another file today.
    pub fn shadowed_header(&self, exposure: &Exposure) -> Option<(PathBuf, Label)> {
        let user = &exposure.user;
        self.program_without(user, None)?;
        let company = self.company(user);
        // A sandbox holds only the files that some target of the program lists.
        let is_there = |file: &SourcePath| {
            let owners = self.targets.owners(file, &HEADER_ATTRIBUTES);
            owners.iter().any(|(owner, _)| {
                exposure.new.iter().any(|new| new.label == owner.label)
                    || company.targets.contains(&owner.label)
            })
        };
        for library in &exposure.new {
            let audience = LazyCell::new(|| self.audience(user, Some(&library.label)));
            let listed = self.targets.headers_of(library).into_iter();
            let mut names = Vec::from_iter(listed.map(|file| (file.path.clone(), file)));
            names.extend(self.targets.renamed_headers(library));
            names.extend(self.in_includes_of(library));
            for (name, file) in names {
                if let Some(program) = self.program_with_other(&name, &file, &company, || &audience)
                    && is_there(&file)
                {
                    return Some((name, program));
                }
            }
        }
        None
    }

    /// The same for a header that a library is to gain.
    pub fn shadowed_by_file(&self, owner: &Label, file: &SourcePath) -> Option<(PathBuf, Label)> {
        let mut names = self.targets.get(owner)?.other_names(file);
        names.push(file.path.clone());
        let company = self.company(owner);
        let audience = LazyCell::new(|| self.audience(owner, None));
        names.into_iter().find_map(|name| {
            let program = self.program_with_other(&name, file, &company, || &audience)?;
            Some((name, program))
        })
    }

    /// The checkout's headers in a target's `includes`, whoever lists them.
    fn in_includes_of(&self, library: &Target) -> Vec<(PathBuf, SourcePath)> {
        let mut found = Vec::new();
        for folder in library.include_folders() {
            if !self.is_in_checkout_repository(&folder.repository) {
                continue;
            }
            for file in self.finder.index.sources.files_under(&folder) {
                if let Ok(name) = file.path.strip_prefix(&folder.path)
                    && !file.is_compiled()
                {
                    found.push((name.to_owned(), file.clone()));
                }
            }
        }
        found
    }

    /// A program in which the name means another file than this, to a compile that gains the file.
    fn program_with_other<'a>(
        &self,
        name: &Path,
        file: &SourcePath,
        company: &Company,
        audience: impl Fn() -> &'a Audience,
    ) -> Option<Label> {
        // A repository's root is searched only for quotes, which a system header seldom has.
        if name != file.path && is_standard_name(&name.to_string_lossy(), true) {
            return self.program_with_any(&audience().targets);
        }
        let on_disk = |file| self.workspace().disk_path(file);
        let namesakes = self.headers_in(company).get(name.file_name()?)?.iter();
        namesakes
            .filter(|other| other.file != *file && self.may_go_by(other, name, company))
            .filter(|other| on_disk(file).is_none() || on_disk(file) != on_disk(&other.file))
            .find_map(|other| self.program_seeing(audience(), &other.owner.label))
    }

    /// Whether a name finds it today, by a folder that another could come before. None comes before the workspace's root.
    fn may_go_by(&self, header: &ListedHeader, name: &Path, company: &Company) -> bool {
        let file = &header.file;
        let mut folders = self.searched_folders_in(company).iter();
        (file.path == name && !file.repository.is_main())
            || header.owner.other_names(file).iter().any(|own| own == name)
            || (file.path.ends_with(name)
                && folders.any(|folder| {
                    folder.repository == file.repository && folder.path.join(name) == file.path
                }))
    }
}
