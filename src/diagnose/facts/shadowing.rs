//! Whether an edit would make an `#include` of a working program mean another file.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::company::Company;
use super::header_code::HEADER_ATTRIBUTES;
use super::{Exposure, Facts, is_standard_name};
use crate::bazel::Target;
use crate::label::{Label, SourcePath};

impl Facts<'_> {
    /// A name that an edge gives to a header, and a program with a compile in which it means another file today.
    pub fn shadowed_header(&self, exposure: &Exposure) -> Option<(PathBuf, Label)> {
        let user = &exposure.user;
        for library in &exposure.new {
            let listed = self.targets.renamed_headers(library);
            if listed.is_empty() && library.include_folders().is_empty() {
                continue;
            }
            self.program_without(user, None)?;
            let gaining = LazyCell::new(|| self.new_viewers(user, &library.label));
            let company = self.company(user);
            // A sandbox holds only the files that some target of the program lists.
            let is_there = |file: &SourcePath| {
                let owners = self.targets.owners(file, &HEADER_ATTRIBUTES);
                owners.iter().any(|(owner, _)| {
                    exposure.new.iter().any(|new| new.label == owner.label)
                        || company.targets.contains(&owner.label)
                })
            };
            for (name, file) in listed.into_iter().chain(self.in_includes_of(library)) {
                if let Some(program) = self.program_with_other(&name, &file, &company, || &gaining)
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
        let names = self.targets.get(owner)?.other_names(file);
        let gaining = LazyCell::new(|| self.viewers_of(owner));
        names.into_iter().find_map(|name| {
            let program =
                self.program_with_other(&name, file, &self.company(owner), || &gaining)?;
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

    /// A program in which the name means another file than this, to one of the targets that gain the file.
    fn program_with_other<'g>(
        &self,
        name: &Path,
        file: &SourcePath,
        company: &Company,
        gaining: impl Fn() -> &'g BTreeSet<Label>,
    ) -> Option<Label> {
        if is_standard_name(&name.to_string_lossy(), true) {
            return self.program_with_any(gaining());
        }
        let mut seeing = BTreeSet::new();
        for (owner, other) in self.headers_in(company).get(name).into_iter().flatten() {
            if other != file {
                seeing.extend(self.viewers_of(owner));
            }
        }
        for (folder, searchers) in self.option_folders_in(company) {
            let other = SourcePath {
                path: folder.path.join(name),
                ..folder.clone()
            };
            if other != *file && self.finder.index.sources.has(&other) {
                seeing.extend(searchers.iter().cloned());
            }
        }
        self.program_with_any(seeing.iter().filter(|label| gaining().contains(label)))
    }
}
