//! Whether a source that a target is to gain would find its headers there.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use super::system_headers::is_everywhere;
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Target, normalised};
use crate::label::{Label, SourcePath};
use crate::providers::{
    FileTree, HeaderFinder, HeaderQuery, HeaderSearch, IncludePath, IncluderPlace, SearchedFolder,
};
use crate::source::{IncludeLine, joined_tests, truth};

/// The builds in which a dep, an option or a header has to be there.
#[derive(Clone, Copy)]
enum Builds {
    All,
    Any,
}

impl Builds {
    fn take(self, guard: Option<&Arc<Guard>>) -> bool {
        guard.is_none() || matches!(self, Self::Any)
    }
}

/// Where a target's compiles look for headers.
struct Sight {
    targets: BTreeSet<Label>,
    include_path: IncludePath,
}

impl Facts<'_> {
    /// A header that the file needs, and that neither the owner, its deps nor the system is seen to have, with the file that includes it.
    pub fn unoffered_include(
        &self,
        file: &SourcePath,
        owner: &Label,
    ) -> Option<(SourcePath, String)> {
        let rule = self.targets.get(owner)?;
        let [all, any] = [Builds::All, Builds::Any].map(|builds| {
            let rule = &rule;
            LazyCell::new(move || self.sight(rule, builds))
        });
        let known = self.spellings_in(&rule);
        for includer in [file].into_iter().chain(self.headers_new_to(&rule, file)) {
            for line in self.include_lines(includer).unwrap_or_default() {
                let tests = joined_tests(&line.conditions);
                if (line.is_angled && is_everywhere(&line.spelling))
                    || (known.contains(&line.spelling) && !self.is_beside(includer, &line))
                    || truth(&tests, &mut |_| None) == Some(false)
                    || is_asked_for(&line, &tests)
                {
                    continue;
                }
                let is_had = self.is_in_sight(includer, &line, &all)
                    || (self.is_false_here(&line.conditions)
                        && !self.is_another_targets(includer, &line, &any));
                if !is_had {
                    return Some((includer.clone(), line.spelling));
                }
            }
        }
        None
    }

    fn is_beside(&self, includer: &SourcePath, line: &IncludeLine) -> bool {
        let path = normalised(&includer.path.with_file_name(&line.spelling));
        self.finder.index.sources.has(&SourcePath {
            path,
            ..includer.clone()
        })
    }

    fn sight(&self, rule: &Target, builds: Builds) -> Sight {
        let targets = self.targets.closure(&rule.label, |edge: &Edge| {
            edge.shows_headers_to(&rule.label) && builds.take(edge.guard.as_ref())
        });
        let options = rule.attribute("copts").items.iter();
        let options = options.filter(|item| builds.take(item.guard.as_ref()));
        let mut folders = self.folders_in_options(options.map(|item| &*item.text));
        for dep in targets.iter().filter_map(|label| self.targets.get(label)) {
            let own = dep.guarded_include_folders();
            let own = own.filter(|(_, guard)| builds.take(*guard));
            folders.extend(own.map(|(path, _)| SearchedFolder::in_includes(path)));
        }
        // A folder that is not seen must not count for the source.
        let include_path = IncludePath {
            folders,
            is_whole: true,
        };
        Sight {
            targets,
            include_path,
        }
    }

    fn search_in(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> HeaderSearch {
        let query = HeaderQuery {
            spelling: line.spelling.clone().into(),
            is_angled: line.is_angled,
            includer: Some(includer.clone()),
            includer_place: FileTree::of(includer, self.targets)
                .map_or(IncluderPlace::Unknown, IncluderPlace::In),
            include_path: sight.include_path.clone(),
            found: None,
        };
        let (targets, sources) = (self.targets, self.finder.index.sources);
        HeaderFinder { targets, sources }.search(&query, false)
    }

    /// In every build.
    fn is_in_sight(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> bool {
        let search = self.search_in(includer, line, sight);
        let holders = Vec::from_iter(search.offers.iter().chain(&search.private));
        let is_in_checkout = search.has_file();
        holders
            .iter()
            .any(|offer| sight.targets.contains(&offer.target) && offer.guard.is_none())
            || (!is_in_checkout && is_everywhere(&line.spelling))
    }

    /// Whether the checkout has the header, and no target in sight lists it. One that it lacks may be another platform's own.
    fn is_another_targets(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> bool {
        let search = self.search_in(includer, line, sight);
        let holders = Vec::from_iter(search.offers.iter().chain(&search.private));
        search.has_file()
            && holders
                .iter()
                .all(|offer| !sight.targets.contains(&offer.target))
    }

    /// A target's own headers that the file includes, and that none of its sources does today.
    pub(super) fn headers_new_to(&self, target: &Target, file: &SourcePath) -> Vec<&SourcePath> {
        let (sources, listed) = (self.finder.index.sources, self.listed_files(target));
        let mut headers = sources.included_by(file);
        headers.retain(|header| *header != file && listed.contains(header));
        for source in self.targets.sources(target) {
            headers.retain(|header| !sources.includes(&source, header));
        }
        headers
    }

    /// What a target's compiles include today in every build, from anywhere but beside the includer.
    fn spellings_in(&self, target: &Target) -> BTreeSet<String> {
        let (sources, listed) = (self.finder.index.sources, self.listed_files(target));
        let mut compiled = self.targets.sources(target);
        compiled.retain(|file| self.always_lists(target, file));
        let files = BTreeSet::from_iter(compiled.iter().flat_map(|file| sources.included_by(file)));
        let own = files
            .into_iter()
            .filter(|file| listed.contains(file) || compiled.contains(file));
        let lines = own.flat_map(|file| {
            let lines = self.include_lines(file).into_iter().flatten();
            lines.filter(|line| line.is_angled || !self.is_beside(file, line))
        });
        let plain = lines.filter(|line| line.conditions.is_empty());
        plain.map(|line| line.spelling).collect()
    }

    pub(super) fn listed_files(&self, target: &Target) -> BTreeSet<SourcePath> {
        BTreeSet::from_iter(self.targets.files_in(target, &HEADER_ATTRIBUTES))
    }
}

/// Whether the line's own `#if` makes sure that the header is there.
fn is_asked_for(line: &IncludeLine, tests: &str) -> bool {
    let is_probed = tests.starts_with("__has_include")
        && tests.contains(&line.spelling)
        && !tests.contains("||");
    is_probed || (line.spelling == "omp.h" && tests == "defined(_OPENMP)")
}
