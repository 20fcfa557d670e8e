//! Whether an edit would make an `#include` of a working program mean another file.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::company::{Company, ListedHeader, Searcher};
use super::exposure::Audience;
use super::header_code::HEADER_ATTRIBUTES;
use super::{Exposure, Facts, is_standard_name};
use crate::bazel::{Target, normalised};
use crate::label::{Label, SourcePath};
use crate::source::IncludeLine;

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
            let mut renamed = self.targets.renamed_headers(library);
            renamed.extend(self.in_includes_of(library));
            for (name, file) in renamed {
                if let Some(program) =
                    self.program_with_any_other(&name, &file, &company, || &audience)
                    && is_there(&file)
                {
                    return Some((name, program));
                }
            }
            for file in self.targets.headers_of(library) {
                if let Some(found) = self.shadowed_in_place(&file, &company, || &audience) {
                    return Some(found);
                }
            }
        }
        None
    }

    /// The same for a header that a library is to gain.
    pub fn shadowed_by_file(&self, owner: &Label, file: &SourcePath) -> Option<(PathBuf, Label)> {
        let company = self.company(owner);
        let audience = LazyCell::new(|| self.audience(owner, None));
        for name in self.targets.get(owner)?.other_names(file) {
            if let Some(program) = self.program_with_any_other(&name, file, &company, || &audience)
            {
                return Some((name, program));
            }
        }
        self.shadowed_in_place(file, &company, || &audience)
    }

    /// By the names that a file has as soon as it is there: its path, one in a folder that is searched, and one beside an includer.
    fn shadowed_in_place<'a>(
        &self,
        file: &SourcePath,
        company: &Company,
        audience: impl Fn() -> &'a Audience + Copy,
    ) -> Option<(PathBuf, Label)> {
        if let Some(program) = self.program_with_other(&file.path, file, company, audience) {
            return Some((file.path.clone(), program));
        }
        for folder in file.path.ancestors().skip(1) {
            let name = file.path.strip_prefix(folder).ok()?;
            let folder = SourcePath {
                path: folder.to_owned(),
                ..file.clone()
            };
            let is_heard = |searcher: &Searcher| match searcher {
                Searcher::All => true,
                Searcher::Compiles(own) => audience().targets.contains(own),
                Searcher::Viewers(own) => audience().sees.contains(own),
            };
            if let Some(searchers) = self.searched_folders_in(company).get(&folder)
                && let Some(program) = self.program_with_any_other(name, file, company, audience)
                && searchers.iter().any(is_heard)
            {
                return Some((name.to_owned(), program));
            }
            if self
                .program_with_other(name, file, company, audience)
                .is_some()
            {
                let beside = self.including_from(&folder, name, audience());
                if let Some(program) = self.program_with_other(name, file, company, || &beside) {
                    return Some((name.to_owned(), program));
                }
            }
        }
        None
    }

    /// The part of an audience that may read a file which lies in a folder and includes a name.
    fn including_from(&self, folder: &SourcePath, name: &Path, audience: &Audience) -> Audience {
        let is_it =
            |line: &IncludeLine| !line.is_angled && name == normalised(Path::new(&line.spelling));
        let mut targets = BTreeSet::new();
        for file in self.finder.index.sources.files_under(folder) {
            if file.path.parent() != Some(&folder.path)
                || !self.include_lines(file).iter().flatten().any(is_it)
            {
                continue;
            }
            let owners = BTreeSet::from_iter(self.owners_of(file));
            if file.is_compiled()
                && self
                    .targets
                    .owners(file, &["hdrs", "textual_hdrs"])
                    .is_empty()
            {
                targets.extend(&owners & &audience.targets);
            } else if !owners.is_disjoint(&audience.sees) {
                targets.clone_from(&audience.targets);
            }
        }
        let sees = audience.sees.clone();
        Audience { targets, sees }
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

    /// As `program_with_other`, for a name that angle brackets find too, and so before a system header.
    fn program_with_any_other<'a>(
        &self,
        name: &Path,
        file: &SourcePath,
        company: &Company,
        audience: impl Fn() -> &'a Audience,
    ) -> Option<Label> {
        if is_standard_name(&name.to_string_lossy(), true) {
            return self.program_with_any(&audience().targets);
        }
        self.program_with_other(name, file, company, audience)
    }

    /// A program in which the name means another file than this, to a compile that gains the file.
    fn program_with_other<'a>(
        &self,
        name: &Path,
        file: &SourcePath,
        company: &Company,
        audience: impl Fn() -> &'a Audience,
    ) -> Option<Label> {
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
        let mut folders = self.searched_folders_in(company).keys();
        (file.path == name && !file.repository.is_main())
            || header.owner.other_names(file).iter().any(|own| own == name)
            || (file.path.ends_with(name)
                && folders.any(|folder| {
                    folder.repository == file.repository && folder.path.join(name) == file.path
                }))
    }
}
