//! The targets and folders in which a compile looks for headers.

use std::collections::BTreeSet;
use std::path::Path;

use super::Facts;
use crate::bazel::{Edge, normalised};
use crate::label::{Label, Repository, SourcePath};
use crate::providers::{FileTree, IncludePath, SearchedFolder};

impl Facts<'_> {
    /// Whether the failed compile gets the headers at the end of an edge, if it gets those at the start.
    pub fn brings_headers(&self, edge: &Edge) -> bool {
        edge.passes_headers()
            || (edge.attribute == "implementation_deps"
                && Some(&edge.from) == self.failure.target.as_ref())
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
                    folders.push(SearchedFolder { path, tree: None });
                }
            }
        }
        let rule = self
            .failure
            .target
            .as_ref()
            .and_then(|failed| self.rule(failed));
        let mut options = Vec::new();
        for (attribute, option) in [
            ("copts", "copt"),
            ("cxxopts", "cxxopt"),
            ("conlyopts", "conlyopt"),
        ] {
            options.extend(
                rule.iter()
                    .flat_map(|rule| rule.attribute(attribute).texts()),
            );
            is_whole &= rule
                .as_ref()
                .is_some_and(|rule| !rule.attribute(attribute).is_open);
            options.extend(self.workspace().options.values(option));
        }
        options.extend(
            self.failure
                .flags
                .iter()
                .filter_map(|flag| Some(flag.split_once("opt=")?.1)),
        );
        let flags = ["-I", "-isystem", "-iquote", "-idirafter", "/I"];
        folders.extend(self.folders_in_options(options.into_iter(), &flags));
        let has_variable =
            |folder: &SearchedFolder| folder.path.path.to_string_lossy().contains('$');
        // A config that is not known to be on may search among the outputs.
        is_whole &= !folders.iter().any(has_variable)
            && self.workspace().bazelrc.line_with("bazel-out").is_none();
        IncludePath { folders, is_whole }
    }

    /// Those that come after one of `flags`.
    pub(super) fn folders_in_options<'o>(
        &self,
        options: impl Iterator<Item = &'o str>,
        flags: &[&str],
    ) -> Vec<SearchedFolder> {
        let mut folders = Vec::new();
        let mut words = options.flat_map(str::split_whitespace);
        while let Some(word) = words.next() {
            let attached = flags.iter().find_map(|start| word.strip_prefix(start));
            let Some(folder) = attached.and_then(|folder| {
                if folder.is_empty() {
                    words.next()
                } else {
                    Some(folder)
                }
            }) else {
                continue;
            };
            folders.push(self.searched_folder(folder));
        }
        folders
    }

    fn searched_folder(&self, written: &str) -> SearchedFolder {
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
        SearchedFolder { path, tree }
    }
}
