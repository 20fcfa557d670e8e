//! The targets and folders in which a compile looks for headers.

use std::collections::BTreeSet;
use std::path::Path;

use super::Facts;
use crate::bazel::{Edge, normalised};
use crate::label::{Label, Repository, SourcePath};
use crate::providers::{FileTree, IncludePath, SearchedFolder};

pub(super) const OPTION_LISTS: [&str; 3] = ["copts", "cxxopts", "conlyopts"];
const FOLDER_FLAGS: [&str; 5] = ["-I", "-isystem", "-iquote", "-idirafter", "/I"];

impl Facts<'_> {
    /// Whether the failed compile gets the headers at the end of an edge, if it gets those at the start.
    pub fn brings_headers(&self, edge: &Edge) -> bool {
        match &self.failure.target {
            Some(failed) => edge.shows_headers_to(failed),
            None => edge.passes_headers(),
        }
    }

    pub(super) fn header_closure(&self) -> &BTreeSet<Label> {
        self.header_closure.get_or_init(|| {
            let failed = self.failure.target.iter().cloned().collect();
            self.targets.closure_of_all(failed, |edge| {
                self.brings_headers(edge) && !self.is_edge_off(edge)
            })
        })
    }

    /// Under any condition, since the log does not show how each was decided.
    pub(super) fn may_get_headers_of(&self, label: &Label) -> bool {
        let failed = || self.failure.target.iter().cloned().collect();
        let closure = self.widest_header_closure.get_or_init(|| {
            self.targets
                .closure_of_all(failed(), |edge| self.brings_headers(edge))
        });
        closure.contains(label)
    }

    /// Whether no unread macro or rule of the checkout could bring a header that the BUILD files do not show.
    pub(super) fn sees_all_deps(&self) -> bool {
        let mut own = self
            .header_closure()
            .iter()
            .filter(|label| self.is_in_checkout_repository(&label.package.repository));
        self.failure.target.is_some()
            && own.all(|label| {
                self.targets
                    .get(label)
                    .is_some_and(|target| !target.is_guess())
            })
    }

    /// That of the failed compile.
    pub(super) fn include_path(&self) -> IncludePath {
        let deps = self
            .header_closure()
            .iter()
            .filter_map(|label| self.targets.get(label));
        let (mut folders, mut is_whole) = (Vec::new(), true);
        for target in deps {
            is_whole &= !target.is_guess() && !target.attribute("includes").is_open;
            for (path, guard) in target.guarded_include_folders() {
                if !self.is_off(&target.label, guard) {
                    folders.push(SearchedFolder::in_includes(path));
                }
            }
        }
        let rule = self
            .failure
            .target
            .as_ref()
            .and_then(|failed| self.rule(failed));
        let mut options = self.options_of_all_compiles();
        is_whole &= rule.is_some();
        if let Some(rule) = &rule {
            let names = OPTION_LISTS.iter().filter(|name| self.may_apply(name));
            for list in names.map(|name| rule.attribute(name)) {
                let items = list.items.iter();
                let taken = items.filter(|item| !self.is_off(&rule.label, item.guard.as_ref()));
                options.extend(taken.map(|item| &*item.text));
                is_whole &= !list.is_open;
            }
        }
        folders.extend(self.folders_in_options(options.into_iter()));
        let has_variable =
            |folder: &SearchedFolder| folder.path.path.to_string_lossy().contains('$');
        // A config that is not known to be on may search among the outputs.
        is_whole &= !folders.iter().any(has_variable)
            && self.workspace().bazelrc.line_with("bazel-out").is_none();
        IncludePath { folders, is_whole }
    }

    /// Whether a list of options is for the language of a failed compile.
    fn may_apply(&self, list: &str) -> bool {
        self.failure.inclusions.iter().any(|inclusion| {
            let is_c = inclusion
                .compiled()
                .map(|path| path.extension().is_some_and(|end| end == "c"));
            !matches!(
                (list, is_c),
                ("conlyopts", Some(false)) | ("cxxopts", Some(true))
            )
        })
    }

    /// From the rc files, and the build's known flags.
    pub(super) fn options_of_all_compiles(&self) -> Vec<&str> {
        let in_files =
            ["copt", "cxxopt", "conlyopt"].map(|name| self.workspace().options.values(name));
        let flags = self.failure.flags.iter();
        let given = flags.filter_map(|flag| Some(flag.split_once("opt=")?.1));
        in_files.into_iter().flatten().chain(given).collect()
    }

    pub(super) fn folders_in_options<'o>(
        &self,
        options: impl Iterator<Item = &'o str>,
    ) -> Vec<SearchedFolder> {
        let mut folders = Vec::new();
        let mut words = options.flat_map(str::split_whitespace);
        while let Some(word) = words.next() {
            let attached = FOLDER_FLAGS
                .iter()
                .find_map(|start| word.strip_prefix(start));
            let Some(folder) = attached.and_then(|folder| {
                if folder.is_empty() {
                    words.next()
                } else {
                    Some(folder)
                }
            }) else {
                continue;
            };
            folders.push(self.searched_folder(folder, word.starts_with("-iquote")));
        }
        folders
    }

    fn searched_folder(&self, written: &str, is_for_quotes: bool) -> SearchedFolder {
        let workspace = self.workspace();
        let mut roots = ["$(GENDIR)", "$(BINDIR)"].into_iter();
        let (path, tree) = match roots.find_map(|root| written.strip_prefix(root)) {
            Some(rest) => (rest.trim_start_matches('/'), FileTree::Outputs),
            None => (written, FileTree::Sources),
        };
        let path = normalised(Path::new(path));
        // `bazel-bin` is a link in the checkout, which no compile has.
        let (path, tree) = match workspace
            .generated_at(&path)
            .filter(|_| path.starts_with("bazel-out"))
        {
            Some(generated) => (generated, FileTree::Outputs),
            None => {
                let known = workspace.source_at(&path);
                let repository = Repository::default();
                (known.unwrap_or(SourcePath { repository, path }), tree)
            }
        };
        let tree = Some(tree);
        SearchedFolder {
            path,
            tree,
            is_for_quotes,
        }
    }
}
