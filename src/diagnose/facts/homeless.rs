//! Where a header that no target offers may come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::header_code::HEADER_ATTRIBUTES;
use super::system_headers::{
    MODULES, is_compilers_file, is_everyday_name, is_standard_cpp, is_standard_name,
    is_system_header, is_toolchain_file, on_this_machine,
};
use super::{Facts, Want};
use crate::bazel::{Kind, Target};
use crate::evidence::{Assumption, Assumptions};
use crate::failure::log::{Inclusion, InclusionFault};
use crate::file_kind::FileKind;
use crate::label::{Label, Repository, SourcePath};
use crate::providers::FileTree;
use crate::source::Reach;

const MAX_SLIPS: usize = 2;
const MAX_ASSUMED: usize = 3;

pub enum HeaderHome {
    /// A header of the checkout whose name is a slip away, spelled as the line would have to.
    Near(PathBuf),
    /// A rule whose outputs cannot be read is named after it, with the libraries that list that rule as a header.
    Generator(Label, Vec<Label>),
    Unfetched(Repository),
    /// Its library comes in several modules, and none is named after it. With one of them.
    UnfetchedPart(Repository),
    /// The workspace has no repository for this module.
    Undeclared(&'static str),
    /// The folders of the git submodules that are not checked out.
    Submodule(Vec<PathBuf>),
    /// The C++ library's, in the compile of this C source.
    OutOfC(PathBuf),
    /// With the path, if this machine has it.
    System(Option<PathBuf>),
    /// The compiler read a header of its own, from a folder that Bazel's toolchain does not list.
    UnlistedFolder,
    /// The compiler read it by an absolute path.
    Outside,
    /// This header of the toolchain's includes it.
    BehindToolchain(PathBuf),
    /// The compiler read it, so the `#include` is right.
    Read,
    /// This file has that spelling from a folder that the compile does not search. The includer's target may list it.
    OffPath {
        file: SourcePath,
        is_listed: bool,
    },
    /// The spelling leads to its place in another tree than the one that it lies in.
    OtherTree(SourcePath),
    /// With the declared repositories that could not be searched, and the rules near it whose outputs cannot be read.
    Nowhere(Vec<Repository>, Vec<Label>),
}

impl HeaderHome {
    /// Whether the includer's own target lists the file.
    pub fn is_own(&self) -> bool {
        matches!(self, Self::OffPath { is_listed, .. } if *is_listed)
    }

    pub fn assumptions(&self, spelling: &str) -> Assumptions {
        match self {
            Self::Near(_) | Self::OffPath { .. } | Self::OtherTree(_) => {
                Assumption::Resemblance.into()
            }
            Self::Unfetched(repository) | Self::UnfetchedPart(repository) => {
                Assumption::Unfetched(repository.clone()).into()
            }
            Self::Submodule(folders) => {
                let first = folders.iter().take(MAX_ASSUMED);
                first.cloned().map(Assumption::Unsearched).collect()
            }
            Self::Generator(..)
            | Self::Undeclared(_)
            | Self::OutOfC(_)
            | Self::System(_)
            | Self::UnlistedFolder
            | Self::BehindToolchain(_) => Assumption::NamingConvention(spelling.to_owned()).into(),
            Self::Outside | Self::Read => Assumption::LogWording.into(),
            Self::Nowhere(missed, rules) => missed
                .iter()
                .take(MAX_ASSUMED)
                .cloned()
                .map(Assumption::Unfetched)
                .chain(rules.first().cloned().map(Assumption::RuleKind))
                .collect(),
        }
    }
}

/// Short names such as `mpi.h` and `api.h` are a letter apart by chance.
fn is_telling_slip(spelling: &str, near: &Path) -> bool {
    const MIN_LETTERS: usize = 6;
    near.as_os_str().eq_ignore_ascii_case(spelling)
        || near
            .file_stem()
            .is_some_and(|stem| stem.len() >= MIN_LETTERS)
}

impl Facts<'_> {
    /// For a header that no edge can supply, whichever target has one of its name.
    pub fn home_outside(&self, want: &Want) -> Option<HeaderHome> {
        let spelling = &want.header.spelling;
        let is_absolute = spelling.starts_with('/') || spelling.get(1..3) == Some(":/");
        if want.fault == InclusionFault::Undeclared && is_absolute {
            return Some(if is_toolchain_file(spelling) {
                HeaderHome::UnlistedFolder
            } else {
                HeaderHome::Outside
            });
        }
        let includer = want.header.includer.as_ref()?;
        let is_listed = |file| !self.targets.owners(file, &HEADER_ATTRIBUTES).is_empty();
        (want.fault == InclusionFault::NotFound
            && is_standard_name(spelling, true)
            && !is_standard_cpp(spelling)
            && is_compilers_file(&includer.to_string_lossy())
            && !want.query.includer.as_ref().is_some_and(is_listed))
        .then(|| HeaderHome::BehindToolchain(includer.clone()))
    }

    /// The submodule, not checked out, that a file would lie in.
    pub fn empty_submodule_with(&self, file: &SourcePath) -> Option<&PathBuf> {
        let mut folders = self.empty_submodules().iter();
        folders.find(|folder| file.repository.is_main() && file.path.starts_with(folder))
    }

    fn asks_for_cpp(&self) -> bool {
        let target = self.failure.target.as_ref();
        target
            .and_then(|label| self.rule(label))
            .is_some_and(|rule| {
                let options = ["copts", "conlyopts"].map(|name| rule.attribute(name));
                let options: String = options.iter().flat_map(|list| list.texts()).collect();
                options.replace(' ', "").contains("-xc++")
            })
    }

    pub fn home_of(&self, want: &Want) -> HeaderHome {
        let spelling = &want.header.spelling;
        let inclusions = self.failure.inclusions.iter();
        let mut compiled = inclusions
            .filter(|own| own.spelling == *spelling)
            .filter_map(Inclusion::compiled);
        if is_standard_cpp(spelling)
            && !self.asks_for_cpp()
            && let Some(source) =
                compiled.find(|path| path.extension().is_some_and(|end| end == "c"))
        {
            return HeaderHome::OutOfC(source.to_owned());
        }
        let mut off_path = self.off_path(want);
        // In angle brackets, an unfetched library's header comes first.
        if let Some(own) = off_path.take_if(|home| !want.query.is_angled && home.is_own()) {
            return own;
        }
        let repositories = &self.workspace().repositories;
        let known = MODULES
            .iter()
            .find(|(start, _)| Path::new(spelling).starts_with(start));
        let first = spelling
            .split(['/', '.'])
            .next()
            .unwrap_or(spelling)
            .to_lowercase();
        // `@kit_tools` says nothing of `kit/a.h` in a workspace that is named `kit` or has that folder.
        let is_own_word = repositories.own_names().contains(&first)
            || repositories
                .root(&Repository::default())
                .is_some_and(|root| root.join(&first).is_dir());
        let names = |repository: &Repository| {
            [repository.name(), repositories.module_name(repository)].map(str::to_owned)
        };
        let shares_word = |repository: &Repository| {
            let has_it = |name: &String| name.split(['_', '-', '.']).any(|word| word == first);
            names(repository).iter().any(has_it)
        };
        let is_named_for_it = |repository: &Repository| {
            names(repository).iter().any(|name| {
                known.is_some_and(|(_, module)| {
                    name.replace('_', "-").contains(&module.replace('_', "-"))
                }) || **name == first
            })
        };
        let is_its = |repository: &Repository| {
            is_named_for_it(repository) || (!is_own_word && shares_word(repository))
        };
        let mut missed = repositories.unfetched();
        // `boost.asio` has `boost/asio.hpp` and `boost/asio/`.
        let own_part = Vec::from_iter(spelling.split(['/', '.']).take(2)).join(".");
        let is_other_part = |repository: &Repository| {
            let module = repositories.module_name(repository);
            module != own_part && module.starts_with(&format!("{first}."))
        };
        let likely = missed.iter().filter(|repository| is_its(repository));
        // `com_google_absl` is likelier than `absl_py`, and `prometheus_cpp` than `prometheus`.
        let for_cpp = ["cpp", "cc", "cxx"].map(|language| format!("{first}_{language}"));
        let unlikeness = |repository: &&Repository| {
            (
                repositories.module_name(repository) != own_part,
                !for_cpp
                    .iter()
                    .any(|end| repository.name().replace('-', "_").ends_with(end)),
                !is_named_for_it(repository),
                !repository.name().ends_with(&first),
            )
        };
        match likely.min_by_key(unlikeness) {
            Some(other) if is_other_part(other) => return HeaderHome::UnfetchedPart(other.clone()),
            Some(own) => return HeaderHome::Unfetched(own.clone()),
            None => {}
        }
        let rules = self.unread_generators(want);
        if let Some(rule) = rules.iter().find(|rule| {
            want.query
                .spelling
                .file_stem()
                .is_some_and(|stem| *stem == *rule.name)
        }) {
            return HeaderHome::Generator(rule.clone(), self.listers_of(rule));
        }
        if want.fault == InclusionFault::Undeclared {
            return HeaderHome::Read;
        }
        let is_system =
            is_system_header(spelling) && (want.query.is_angled || !is_everyday_name(spelling));
        if let Some(home) = off_path.take_if(|home| home.is_own() || known.is_none()) {
            return home;
        }
        // Yet it may have that header, so a near one here is no slip.
        missed.sort_by_key(|repository| !shares_word(repository));
        // A bare name in angle brackets is an installed library's, unless a dep gives the near one that way.
        let is_bare = want.query.is_angled && !spelling.contains('/');
        if !is_system
            && !missed.first().is_some_and(shares_word)
            && let Some(near) = self.near_header(want)
            && (!is_bare || (is_telling_slip(spelling, &near) && self.gets_renamed(&near)))
        {
            return HeaderHome::Near(near);
        }
        match known {
            Some((_, module))
                if self.has_checkout() && !repositories.declared().iter().any(is_its) =>
            {
                HeaderHome::Undeclared(module)
            }
            _ if is_system => HeaderHome::System(on_this_machine(spelling)),
            _ => match self.missed_submodules() {
                [] => HeaderHome::Nowhere(missed, rules),
                folders => HeaderHome::Submodule(folders.to_vec()),
            },
        }
    }

    /// Those in the package that the spelling leads to, or in the includer's, which may declare any file.
    fn unread_generators(&self, want: &Want) -> Vec<Label> {
        let Some(includer) = &want.query.includer else {
            return Vec::new();
        };
        let by_path = SourcePath {
            path: want.query.spelling.clone(),
            ..includer.clone()
        };
        let packages = Vec::from_iter(
            [&by_path, includer]
                .into_iter()
                .filter_map(|file| self.targets.package_of(file)),
        );
        let mut rules = self.targets.in_packages(&packages);
        rules.retain(|rule| {
            matches!(rule.kind, Kind::Custom | Kind::Unknown)
                || (rule.kind == Kind::Library
                    && rule.declaration.rule.name.as_ref() != "cc_library")
        });
        rules.iter().map(|rule| rule.label.clone()).collect()
    }

    fn listers_of(&self, rule: &Label) -> Vec<Label> {
        let mut all = self.targets.in_package(&rule.package);
        all.retain(|target| {
            self.targets
                .labels(target, "hdrs")
                .iter()
                .any(|(listed, _)| listed == rule)
        });
        all.iter().map(|target| target.label.clone()).collect()
    }

    /// For files at hand that were not read.
    pub fn header_gaps(&self) -> Assumptions {
        self.workspace().gaps.assumptions(&[]).into_iter().collect()
    }

    /// Whether `includes` or a prefix gives the failed compile a header of this name.
    fn gets_renamed(&self, name: &Path) -> bool {
        let deps = self.header_closure().iter();
        deps.filter_map(|label| self.targets.get(label))
            .flat_map(|target| self.targets.renamed_headers(&target))
            .any(|(own, _)| own == name)
    }

    fn near_header(&self, want: &Want) -> Option<PathBuf> {
        let spelling = &want.header.spelling;
        let steps = want.query.spelling.iter().count();
        let mut near = Vec::new();
        for file in [Reach::Workspace, Reach::External]
            .into_iter()
            .flat_map(|reach| self.finder.index.sources.files(reach))
        {
            let start = file.path.iter().count().saturating_sub(steps);
            let tail: PathBuf = file.path.iter().skip(start).collect();
            let text = tail.to_string_lossy();
            if file.kind() != FileKind::Compiled
                && text.len().abs_diff(spelling.len()) <= MAX_SLIPS
                && text != *spelling
            {
                let slips = strsim::osa_distance(&text.to_lowercase(), &spelling.to_lowercase());
                near.extend(
                    (slips <= MAX_SLIPS.min(tail.file_stem()?.len() / 3)).then_some((
                        slips,
                        start,
                        tail.clone(),
                    )),
                );
            }
        }
        Some(near.into_iter().min()?.2)
    }

    /// The targets that an unlisted header would belong with. Several are equally likely.
    pub fn likely_owners(&self, file: &SourcePath, want: &Want) -> Vec<Label> {
        let user = want.owner.as_ref();
        let Some(package) = self.targets.package_of(file) else {
            return Vec::new();
        };
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
        let fitness = |target: &Arc<Target>| {
            let own = ["hdrs", "srcs"]
                .iter()
                .flat_map(|name| self.targets.labels(target, name));
            let has_neighbour = own
                .into_iter()
                .any(|(other, _)| other.as_source().path.parent() == file.path.parent());
            (
                !self.targets.sources_with_stem(target, &stem).is_empty(),
                Some(&target.label) == user,
                has_neighbour,
                user.is_some_and(|user| {
                    self.targets
                        .edges(user)
                        .iter()
                        .any(|edge| edge.to == target.label)
                }),
            )
        };
        let tree = FileTree::of(file, self.targets);
        let mut all = self.targets.in_package(&package);
        all.retain(|target| target.kind == Kind::Library || Some(&target.label) == user);
        all.retain(|target| {
            ["hdrs", "srcs"]
                .iter()
                .any(|name| !target.declaration.rule.refuses(name))
        });
        all.retain(|target| want.query.would_find(target, file, tree));
        let best = all.iter().map(fitness).max();
        all.retain(|target| Some(fitness(target)) == best);
        all.iter().map(|target| target.label.clone()).collect()
    }
}
