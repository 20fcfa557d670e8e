//! Whether an edit would make an `#include` of a working program mean another file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::company::Company;
use super::header_code::HEADER_ATTRIBUTES;
use super::{Facts, Newcomers, is_standard_name};
use crate::bazel::Target;
use crate::label::{Label, SourcePath};

impl Facts<'_> {
    /// A name that a newcomer gives to a header, and a program in which it means another file today.
    pub fn shadowed_header(&self, user: &Label, newcomers: &Newcomers) -> Option<(PathBuf, Label)> {
        for library in self.newcomer_targets(newcomers) {
            let listed = self.targets.renamed_headers(&library);
            if listed.is_empty() && library.include_folders().is_empty() {
                continue;
            }
            let programs = self.programs_without(user, Some(&library.label));
            if programs.is_empty() {
                continue;
            }
            let company = self.company(user);
            // A sandbox holds only the files that some target of the program lists.
            let is_there = |file: &SourcePath| {
                let owners = self.targets.owners(file, &HEADER_ATTRIBUTES);
                owners.iter().any(|(owner, _)| {
                    newcomers.with_user.contains(&owner.label)
                        || company.targets.contains(&owner.label)
                })
            };
            for (name, file) in listed.into_iter().chain(self.in_includes_of(&library)) {
                if let Some(program) = self.program_with_other(&name, &file, &company, &programs)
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
        names.into_iter().find_map(|name| {
            let programs = self.programs_without(owner, None);
            let program = self.program_with_other(&name, file, &self.company(owner), &programs)?;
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

    /// One of `programs` in which the name means a system header, or another file than this.
    fn program_with_other(
        &self,
        name: &Path,
        file: &SourcePath,
        company: &Company,
        programs: &BTreeSet<Label>,
    ) -> Option<Label> {
        if is_standard_name(&name.to_string_lossy(), true) {
            return programs.first().cloned();
        }
        let namesakes = self.headers_in(company).get(name).into_iter().flatten();
        let mut owners = Vec::from_iter(
            namesakes
                .filter(|(_, other)| other != file)
                .map(|(owner, _)| owner),
        );
        for (folder, searchers) in self.option_folders_in(company) {
            let other = SourcePath {
                path: folder.path.join(name),
                ..folder.clone()
            };
            if other != *file && self.finder.index.sources.has(&other) {
                owners.extend(searchers);
            }
        }
        owners.into_iter().find_map(|owner| {
            let dependents = self.targets.dependents(owner);
            dependents.intersection(programs).next().cloned()
        })
    }
}
