//! Which files a source includes, and which sources include a header.

use std::path::Path;

use super::Sources;
use super::filter::{self, Holders};
use super::macros::Macro;
use crate::label::SourcePath;

impl Sources<'_> {
    /// The file and those that it includes from its own repository, directly or not.
    pub fn included_by(&self, file: &SourcePath) -> Vec<&SourcePath> {
        match self.tree(&file.repository) {
            Some(tree) => tree
                .closure(self.workspace, file)
                .into_iter()
                .map(|(file, _)| file)
                .collect(),
            None => Vec::new(),
        }
    }

    /// Whether `header` is among those.
    pub fn includes(&self, file: &SourcePath, header: &SourcePath) -> bool {
        self.tree(&file.repository)
            .is_some_and(|tree| tree.includes(self.workspace, file, header))
    }

    /// The same, by lines that are under no `#if`.
    pub fn always_includes(&self, file: &SourcePath, header: &SourcePath) -> bool {
        self.tree(&file.repository)
            .is_some_and(|tree| tree.always_includes(self.workspace, file, header))
    }

    /// The compiled files of its repository that name a header themselves, and always include it.
    pub fn sources_including(&self, header: &SourcePath) -> Vec<&SourcePath> {
        let (Some(tree), Some(name)) = (self.tree(&header.repository), header.path.file_name())
        else {
            return Vec::new();
        };
        let files = Vec::from_iter(
            tree.contents
                .all(&tree.files)
                .filter(|file| file.path.is_compiled()),
        );
        let hits = filter::files_with(
            self.workspace,
            &files,
            &[vec![name.to_string_lossy().into_owned()]],
        );
        let naming = hits
            .iter()
            .flat_map(Holders::keys)
            .map(|index| files[*index].path);
        naming
            .filter(|file| self.always_includes(file, header))
            .collect()
    }

    /// Those that a file and its headers open, also in a macro or by a macro's name.
    pub fn inline_namespaces(&self, file: &SourcePath) -> Vec<String> {
        let tree = self.tree(&file.repository);
        let visible = tree.map_or_else(Vec::new, |tree| tree.visible(self.workspace, file));
        let written = visible
            .iter()
            .flat_map(|file| &file.directives.inline_namespaces);
        let value = |name: &String| Some(Macro::find(name, &visible)?.word()?.to_owned());
        written
            .map(|name| value(name).unwrap_or(name.clone()))
            .collect()
    }

    /// A header that a file always includes, and that defines a macro whatever the build says.
    pub fn header_fixing_macro(&self, file: &SourcePath, name: &str) -> Option<&SourcePath> {
        let mut headers = self
            .tree(&file.repository)?
            .closure(self.workspace, file)
            .into_iter()
            .skip(1);
        let (header, _) = headers.find(|(header, directives)| {
            directives.macros.get(name).is_some_and(Macro::is_fixed)
                && self.always_includes(file, header)
        })?;
        Some(header)
    }

    /// Whether one of those has an `#include` with just this spelling, and no such file beside it.
    pub fn includes_spelling(&self, file: &SourcePath, spelling: &Path) -> bool {
        self.tree(&file.repository).is_some_and(|tree| {
            let mut closure = tree.closure(self.workspace, file).into_iter();
            closure.any(|(includer, directives)| {
                let mut includes = directives.includes.iter();
                includes.any(|include| spelling == Path::new(&include.path))
                    && !self.has(&SourcePath {
                        path: includer.path.with_file_name(spelling),
                        ..includer.clone()
                    })
            })
        })
    }
}
