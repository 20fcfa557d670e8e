//! The targets that offer a header under the spelling that an `#include` has.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::header_ways::{Ways, both, ways_to_pass_on, ways_to_spell};
use super::{FileTree, HeaderQuery, Provider};
use crate::bazel::starlark::{BuildFile, Guard};
use crate::bazel::{Kind, Target, Targets, normalised};
use crate::label::{Label, Package, Repository, SourcePath};
use crate::source::{Reach, Sources};

const PUBLIC: [&str; 2] = ["hdrs", "textual_hdrs"];

#[derive(Clone, Debug)]
pub struct HeaderOffer {
    pub target: Label,
    pub file: SourcePath,
    /// The condition under which the target has it with that spelling.
    pub guard: Option<Arc<Guard>>,
}

impl HeaderOffer {
    /// One for each of these further conditions.
    fn by_ways(&self, target: &Label, ways: Ways) -> Vec<Self> {
        let under = |way: Option<_>| Self {
            target: target.clone(),
            file: self.file.clone(),
            guard: Guard::both(self.guard.as_ref(), way.as_ref()),
        };
        ways.into_iter().map(under).collect()
    }

    pub fn provider(&self, targets: &Targets<'_>) -> Provider {
        let is_certain = targets
            .get(&self.target)
            .is_some_and(|target| !target.is_guess());
        Provider {
            guard: self.guard.clone(),
            ..Provider::offering(self.target.clone(), self.file.clone(), is_certain)
        }
    }
}

#[derive(Debug, Default)]
pub struct HeaderSearch {
    pub offers: Vec<HeaderOffer>,
    /// Those that keep it in `srcs`.
    pub private: Vec<HeaderOffer>,
    /// Files that the spelling leads to, and that no target lists.
    pub unlisted: Vec<SourcePath>,
    /// Files that it would lead to if sources and generated files lay in one tree.
    pub astray: Vec<SourcePath>,
    /// Targets with a header of that file name, each with the spelling that would find it.
    pub namesakes: Vec<(HeaderOffer, PathBuf)>,
}

impl HeaderSearch {
    /// Whether the spelling means any file.
    pub fn has_file(&self) -> bool {
        !(self.offers.is_empty()
            && self.private.is_empty()
            && self.unlisted.is_empty()
            && self.astray.is_empty())
    }
}

pub struct HeaderFinder<'a> {
    pub targets: &'a Targets<'a>,
    pub sources: &'a Sources<'a>,
}

impl HeaderFinder<'_> {
    /// Each wider search runs only if the one before found no offer, unless `is_exhaustive`.
    pub fn search(&self, query: &HeaderQuery, is_exhaustive: bool) -> HeaderSearch {
        let _phase = tracing::debug_span!("header", spelling = %query.spelling.display()).entered();
        let (mut search, mut seen) = (HeaderSearch::default(), BTreeSet::new());
        let mut add = |files: Vec<SourcePath>, search: &mut HeaderSearch| {
            for file in files.into_iter().filter(|file| seen.insert(file.clone())) {
                self.add_file(query, file, search);
            }
        };
        if let Some(found) = &query.found {
            add(vec![found.clone()], &mut search);
            self.add_generated_by_protoc(query, Reach::Workspace, &mut search);
            return search;
        }
        let is_absent = |offer: &HeaderOffer| self.targets.is_absent(&offer.file);
        for reach in [Reach::Workspace, Reach::External] {
            if search.offers.iter().all(is_absent) || is_exhaustive {
                add(self.candidates(query, reach), &mut search);
                self.add_generated_by_protoc(query, reach, &mut search);
            }
        }
        // A BUILD file that is laid over another repository lists that one's files.
        let text_of = |offer: &HeaderOffer| Some(self.targets.get(&offer.target)?.file.clone());
        let elsewhere = search
            .offers
            .iter()
            .filter(|offer| !offer.file.repository.is_main());
        let overlays = Vec::from_iter(elsewhere.filter_map(text_of));
        search.offers.retain(|offer| {
            let is_laid_over =
                |own: Arc<BuildFile>| overlays.iter().any(|other| other.text == own.text);
            !(text_of(offer).is_some_and(is_laid_over) && is_absent(offer))
        });
        // A macro may make up a generated header's name.
        if !search.has_file() {
            let packages = self.targets.all_packages(&Repository::default());
            add(self.listed_in(&packages, query), &mut search);
        }
        // Without a sandbox, the compiler would take the file beside the includer before any other.
        let mut unoffered = search
            .unlisted
            .iter()
            .chain(search.private.iter().map(|offer| &offer.file));
        if let Some(meant) = unoffered
            .find(|file| !query.is_angled && query.is_beside_includer(file))
            .cloned()
        {
            search.offers.clear();
            search.private.retain(|offer| offer.file == meant);
            search.unlisted.retain(|file| *file == meant);
        } else if let Some(meant) = search
            .astray
            .iter()
            .find(|file| !query.is_angled && query.is_beside_includer(file))
        {
            search.offers.retain(|offer| offer.file == *meant);
        }
        search
    }

    /// The files that have the right name, on disk or yet to be generated.
    fn candidates(&self, query: &HeaderQuery, reach: Reach) -> Vec<SourcePath> {
        let name = query.spelling.file_name().unwrap_or_default();
        let mut files: Vec<_> = self
            .sources
            .files_called(reach, name)
            .into_iter()
            .cloned()
            .collect();
        let repositories = &self.targets.workspace.repositories;
        let folders = query.include_path.folders.iter();
        let mut places = Vec::from_iter(folders.map(|folder| folder.path.clone()));
        places.extend(query.includer.iter().map(|file| SourcePath {
            path: file.path.with_file_name(""),
            ..file.clone()
        }));
        let mut packages = Vec::new();
        for repository in repositories.with_code() {
            if repositories.is_in_checkout(repository) == (reach == Reach::Workspace) {
                places.push(SourcePath {
                    repository: repository.clone(),
                    path: PathBuf::new(),
                });
                packages.extend(
                    self.targets
                        .packages_mentioning(repository, &name.to_string_lossy()),
                );
                packages.extend((!repository.is_main()).then(|| Package::new(repository, "")));
            }
        }
        for folder in places {
            let file = SourcePath {
                path: normalised(&folder.path.join(&query.spelling)),
                ..folder
            };
            if file.path.is_relative() && !file.path.starts_with("..") {
                files.push(file);
            }
        }
        files.extend(self.listed_in(&packages, query));
        files
    }

    fn listed_in(&self, packages: &[Package], query: &HeaderQuery) -> Vec<SourcePath> {
        let name = query
            .spelling
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut files = Vec::new();
        for target in self.targets.in_packages(packages) {
            let outputs = target.outputs();
            let listed = PUBLIC
                .iter()
                .flat_map(|attribute| target.attribute(attribute).texts());
            for text in listed
                .chain(outputs.texts())
                .filter(|text| text.ends_with(&*name))
            {
                files.extend(
                    self.targets
                        .label_in(&target, text)
                        .map(|label| label.as_source()),
                );
            }
        }
        files.retain(|file| file.path.file_name() == query.spelling.file_name());
        files
    }

    fn add_file(&self, query: &HeaderQuery, file: SourcePath, search: &mut HeaderSearch) {
        let tree = FileTree::of(&file, self.targets);
        let is_found = query.finds(&file, tree);
        if !is_found && query.leads_to(&file) {
            search.astray.push(file.clone());
        }
        let mut public = Vec::new();
        for (target, item) in self.targets.owners(&file, &PUBLIC) {
            // A target may list it in several arms.
            let label = item
                .guard
                .as_ref()
                .and_then(|_| self.targets.file_label(&file));
            let items = label.map(|label| self.targets.holdings(&target, &PUBLIC, &label));
            public.extend(
                items
                    .unwrap_or(vec![item])
                    .into_iter()
                    .map(|item| (target.clone(), item)),
            );
        }
        for (target, item) in &public {
            // Only a repository's own libraries put its root on the include path.
            let is_rootless = query.found.is_none()
                && !file.repository.is_main()
                && target.label.package.repository != file.repository
                && query
                    .includer
                    .as_ref()
                    .is_some_and(|includer| includer.repository != file.repository)
                && file.path == normalised(&query.spelling);
            let ways = if is_found && !is_rootless {
                vec![None]
            } else {
                ways_to_spell(self.targets, target, &file, query)
            };
            let listed = HeaderOffer {
                target: target.label.clone(),
                file: file.clone(),
                guard: item.guard.clone(),
            };
            let mut offers = listed.by_ways(&target.label, ways);
            if offers.is_empty() && !is_rootless {
                offers = self.wrappers(target, &listed, query);
                if offers.is_empty() {
                    search
                        .namesakes
                        .push((listed, usual_spelling(target, &file)));
                }
            }
            search.offers.extend(offers);
        }
        if !public.is_empty() {
            return;
        }
        let private = self.targets.owners(&file, &["srcs"]);
        if private.is_empty() && self.is_unlisted(query, &file, tree) {
            search.unlisted.push(file.clone());
        }
        for (target, item) in private {
            if is_found || query.is_in_includes_of(&target, &file) {
                search.private.push(HeaderOffer {
                    target: target.label.clone(),
                    file: file.clone(),
                    guard: item.guard,
                });
            }
        }
    }

    fn is_unlisted(&self, query: &HeaderQuery, file: &SourcePath, tree: Option<FileTree>) -> bool {
        let neighbours = || {
            self.targets
                .package_of(file)
                .map_or_else(Vec::new, |package| self.targets.in_package(&package))
        };
        tree.is_some()
            && (query.finds(file, tree)
                || (query.found.is_none()
                    && neighbours()
                        .iter()
                        .any(|target| query.would_find(target, file, tree))))
    }

    /// Those of libraries beside a header's owner that pass it on, and that have the `includes` which it lacks.
    fn wrappers(
        &self,
        owner: &Target,
        listed: &HeaderOffer,
        query: &HeaderQuery,
    ) -> Vec<HeaderOffer> {
        let mut offers = Vec::new();
        for target in self.targets.in_package(&owner.label.package) {
            let folders = query.folder_guards(&target, &listed.file);
            if target.kind == Kind::Library && !folders.is_empty() {
                let paths = ways_to_pass_on(self.targets, &target, &owner.label);
                offers.extend(listed.by_ways(&target.label, both(&folders, &paths)));
            }
        }
        offers
    }
}

/// How a target means its header to be included.
fn usual_spelling(target: &Target, file: &SourcePath) -> PathBuf {
    let renamed = target.other_names(file).into_iter().next();
    renamed.unwrap_or(file.path.clone())
}
