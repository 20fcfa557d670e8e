//! An `#include` line, and the files that the compiler would take for it.

use std::path::PathBuf;
use std::sync::Arc;

use crate::bazel::starlark::Guard;
use crate::bazel::{Target, Targets, normalised};
use crate::label::{Label, SourcePath};

/// A source and a generated file of one package lie in different folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileTree {
    Sources,
    Outputs,
}

impl FileTree {
    /// `None` for a file that is not at hand, and that no rule is seen to make.
    pub fn of(file: &SourcePath, targets: &Targets<'_>) -> Option<Self> {
        if targets.is_generated(file) {
            return Some(Self::Outputs);
        }
        let path = targets.workspace.disk_path(file)?;
        path.is_file().then_some(Self::Sources)
    }
}

#[derive(Clone, Debug)]
pub struct SearchedFolder {
    pub path: SourcePath,
    /// `None` where it is searched in both, as one in `includes` is.
    pub tree: Option<FileTree>,
    /// It is not searched for a name in angle brackets.
    pub is_for_quotes: bool,
}

impl SearchedFolder {
    pub fn in_includes(path: SourcePath) -> Self {
        Self {
            path,
            tree: None,
            is_for_quotes: false,
        }
    }
}

/// What a compile searches besides each repository's root, by its own options or its deps' `includes`.
#[derive(Clone, Debug, Default)]
pub struct IncludePath {
    pub folders: Vec<SearchedFolder>,
    /// No option or rule that could not be read may add to them.
    pub is_whole: bool,
}

/// Where the compiler reads the including file from.
#[derive(Clone, Debug, Default)]
pub enum IncluderPlace {
    #[default]
    Unknown,
    In(FileTree),
    /// The `_virtual_includes` of this target, which hold its `hdrs` alone.
    Virtual(Label),
}

#[derive(Clone, Debug, Default)]
pub struct HeaderQuery {
    pub spelling: PathBuf,
    pub is_angled: bool,
    pub includer: Option<SourcePath>,
    pub includer_place: IncluderPlace,
    pub include_path: IncludePath,
    /// The very file, where the compiler has found it.
    pub found: Option<SourcePath>,
}

impl HeaderQuery {
    pub fn is_beside_includer(&self, file: &SourcePath) -> bool {
        self.includer.as_ref().is_some_and(|includer| {
            includer.repository == file.repository
                && normalised(&includer.path.with_file_name(&self.spelling)) == file.path
        })
    }

    fn is_in(&self, folder: &SourcePath, file: &SourcePath) -> bool {
        folder.repository == file.repository
            && normalised(&folder.path.join(&self.spelling)) == file.path
    }

    /// Whether the spelling means a file, in whichever tree that lies.
    pub fn leads_to(&self, file: &SourcePath) -> bool {
        self.finds(file, None)
    }

    /// Whether the compiler would find a file of that tree if only it were there, whoever brought it.
    pub(super) fn finds(&self, file: &SourcePath, tree: Option<FileTree>) -> bool {
        if let Some(found) = &self.found {
            return found == file;
        }
        let tree = tree.filter(|_| self.include_path.is_whole);
        let is_with_includer = match &self.includer_place {
            IncluderPlace::Unknown => true,
            IncluderPlace::In(own) => tree.is_none_or(|tree| tree == *own),
            IncluderPlace::Virtual(_) => tree.is_none(),
        };
        let is_quoted_way = file.path == normalised(&self.spelling)
            || (is_with_includer && self.is_beside_includer(file));
        let has_it = |folder: &SearchedFolder| {
            (tree.is_none() || folder.tree.is_none() || folder.tree == tree)
                && !(folder.is_for_quotes && self.is_angled)
                && self.is_in(&folder.path, file)
        };
        (is_quoted_way && !self.is_angled) || self.include_path.folders.iter().any(has_it)
    }

    /// Whether the compiler would find a file if this target listed it in `hdrs`.
    pub fn would_find(&self, target: &Target, file: &SourcePath, tree: Option<FileTree>) -> bool {
        self.finds(file, tree) || self.is_spelled_by(target, file)
    }

    /// Whether a target's own prefix attributes or `includes` give a file this spelling.
    pub(super) fn is_spelled_by(&self, target: &Target, file: &SourcePath) -> bool {
        self.is_prefixed_by(target, file) || self.is_in_includes_of(target, file)
    }

    /// Whether the spelling leads to a file's place in a target's `_virtual_includes`.
    fn is_prefixed_by(&self, target: &Target, file: &SourcePath) -> bool {
        !self.prefix_guards(target, file).is_empty()
    }

    /// The condition on each prefix by which it does.
    pub(super) fn prefix_guards(
        &self,
        target: &Target,
        file: &SourcePath,
    ) -> Vec<Option<Arc<Guard>>> {
        let is_with_includer =
            matches!(&self.includer_place, IncluderPlace::Virtual(own) if *own == target.label);
        let is_beside = is_with_includer && !self.is_angled && self.is_beside_includer(file);
        let names = target.prefixed_names(&file.path).into_iter();
        names
            .filter(|(name, _)| is_beside || *name == normalised(&self.spelling))
            .map(|(_, guard)| guard)
            .collect()
    }

    /// Whether nothing but a target's prefix attributes leads to a file.
    pub fn needs_prefix_of(
        &self,
        target: &Target,
        file: &SourcePath,
        tree: Option<FileTree>,
    ) -> bool {
        self.is_prefixed_by(target, file)
            && !self.finds(file, tree)
            && !self.is_in_includes_of(target, file)
    }

    pub(super) fn is_in_includes_of(&self, target: &Target, file: &SourcePath) -> bool {
        !self.folder_guards(target, file).is_empty()
    }

    /// The condition on each of a target's `includes` that gives a file this spelling.
    pub(super) fn folder_guards(
        &self,
        target: &Target,
        file: &SourcePath,
    ) -> Vec<Option<Arc<Guard>>> {
        target
            .guarded_include_folders()
            .filter(|(folder, _)| self.is_in(folder, file))
            .map(|(_, guard)| guard.cloned())
            .collect()
    }
}
