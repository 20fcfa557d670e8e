//! The targets and folders in which a compile looks for headers.

use std::collections::BTreeSet;
use std::path::Path;

use super::Facts;
use crate::bazel::{Edge, normalised};
use crate::label::{Label, Repository, SourcePath};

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

    /// The folders that the failed compile searches, beside each repository's root.
    pub(super) fn searched_folders(&self) -> Vec<SourcePath> {
        let deps = self
            .header_closure()
            .iter()
            .filter_map(|label| self.targets.get(label));
        let mut folders = Vec::new();
        for target in deps {
            for (folder, guard) in target.guarded_include_folders() {
                if !self.is_off(&target.label, guard) {
                    folders.push(folder);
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
        folders
    }

    /// Those that come after one of `flags`.
    pub(super) fn folders_in_options<'o>(
        &self,
        options: impl Iterator<Item = &'o str>,
        flags: &[&str],
    ) -> Vec<SourcePath> {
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
            let folder = folder
                .trim_start_matches("$(GENDIR)")
                .trim_start_matches("$(BINDIR)");
            let folder = if word.contains("DIR)") {
                folder.trim_start_matches('/')
            } else {
                folder
            };
            let path = normalised(Path::new(folder));
            folders.push(self.workspace().source_at(&path).unwrap_or(SourcePath {
                repository: Repository::default(),
                path,
            }));
        }
        folders
    }
}
