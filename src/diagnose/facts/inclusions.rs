//! The `#include` lines behind a failed compile: where each is, whose it is, and what it needs.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use super::offers::RankedOffers;
use super::provisos::proviso_of_file;
use super::system_headers::{is_system_header, is_toolchain_file};
use crate::bazel::edit::Proviso;
use crate::bazel::{Target, normalised};
use crate::diagnose::WantedHeader;
use crate::evidence::{Assumption, Assumptions};
use crate::failure::log::{Inclusion, InclusionFault, LoggedLine};
use crate::label::{Label, SourcePath};
use crate::providers::{
    FileTree, HeaderFinder, HeaderQuery, HeaderSearch, IncludePath, IncluderPlace,
};
use crate::source::{IncludeLine, include_lines};

/// One header, as one file includes it.
pub struct Want {
    pub header: WantedHeader,
    pub fault: InclusionFault,
    /// The compiler stopped before it came to this one.
    pub is_foreseen: bool,
    /// The target that the including file belongs to.
    pub owner: Option<Label>,
    /// The owner's dependents include that file, so they need the header too.
    pub is_public: bool,
    /// The `#if`s around the line, and around those by which the compile comes to it.
    pub conditions: Vec<String>,
    /// One of those files is listed under a condition, and the line's own file is not.
    pub has_conditional_includer: bool,
    /// The condition in the BUILD file under which the line is compiled.
    pub proviso: Option<Proviso>,
    pub query: HeaderQuery,
    pub search: HeaderSearch,
    pub ranked: RankedOffers,
    pub assumptions: Assumptions,
}

impl<'a> Facts<'a> {
    pub fn checks_layering(&self, label: &Label) -> bool {
        let mut typed = self.failure.flags.iter();
        let target = self.targets.get(label);
        typed.any(|flag| flag == "--features=layering_check")
            || target.is_some_and(|target| self.targets.may_have_feature(&target, "layering_check"))
    }

    /// Those that the log reports, and then those that would stop the same compile next.
    pub fn wants(&self) -> Vec<Want> {
        let inclusions = &self.failure.inclusions;
        if inclusions.is_empty() {
            return Vec::new();
        }
        let include_path = self.include_path();
        let mut wants: Vec<Want> = Vec::new();
        let is_new = |wants: &[Want], file: Option<&SourcePath>, spelling: &str| {
            wants.iter().all(|want| {
                want.header.spelling != spelling || want.query.includer.as_ref() != file
            })
        };
        for inclusion in inclusions {
            if inclusion.fault == InclusionFault::Undeclared {
                if let Some(mut want) = self.undeclared(inclusion, &include_path) {
                    let source = inclusion.compiled().map(|path| (path.to_owned(), 0));
                    self.add_includers(&mut want, source.as_slice());
                    wants.push(want);
                }
                continue;
            }
            let file = inclusion
                .chain
                .first()
                .and_then(|(path, _)| self.file_in_compile(path));
            if is_new(&wants, file.as_ref(), &inclusion.spelling) {
                let mut want = self.reported(inclusion, file, &include_path);
                self.add_includers(&mut want, inclusion.chain.get(1..).unwrap_or_default());
                wants.push(want);
            }
        }
        let stopped = inclusions
            .iter()
            .filter(|inclusion| inclusion.fault == InclusionFault::NotFound);
        let chains = stopped.flat_map(|inclusion| {
            let chain = &inclusion.chain;
            (0..chain.len()).filter_map(|start| chain[start..].split_first())
        });
        for ((path, number), includers) in chains.filter(|_| self.sees_all_deps()) {
            let Some(file) = self.file_in_compile(path) else {
                continue;
            };
            for line in self.include_lines(&file).unwrap_or_default() {
                // A condition may keep the compiler from it, and the system may have it.
                let is_due = line.line > *number
                    && line.conditions.is_empty()
                    && !is_system_header(&line.spelling);
                if is_due
                    && is_new(&wants, Some(&file), &line.spelling)
                    && let Some(mut want) = self.foreseen(path, &file, line, &include_path)
                {
                    self.add_includers(&mut want, includers);
                    wants.push(want);
                }
            }
        }
        wants
    }

    /// A header may be listed for all builds, and included in only some.
    fn add_includers(&self, want: &mut Want, includers: &[LoggedLine]) {
        let Some(owner) = want.owner.as_ref().and_then(|owner| self.rule(owner)) else {
            return;
        };
        // Under an `#if`, the line may be for a macro that only the conditional source defines.
        let is_plain = want.conditions.is_empty();
        let header = want.query.includer.clone();
        let is_always_compiled = LazyCell::new(|| self.always_includes(&owner, header.as_ref()));
        for (path, number) in includers {
            let Some(file) = self.file_in_compile(path) else {
                continue;
            };
            let Some(lister) = self
                .owner_of_includer(&file)
                .and_then(|lister| self.rule(&lister))
            else {
                continue;
            };
            if lister.label != owner.label && *is_always_compiled {
                continue;
            }
            want.has_conditional_includer |= want.proviso.is_none()
                && !self.always_lists(&lister, &file)
                && !(is_plain && *is_always_compiled);
            let lines = self.include_lines(&file).into_iter().flatten();
            let logged = lines.filter(|line| line.line == *number);
            want.conditions
                .extend(logged.flat_map(|line| line.conditions));
        }
    }

    /// Whether one of the sources that a target has in every build comes to this header under no `#if`.
    fn always_includes(&self, target: &Target, header: Option<&SourcePath>) -> bool {
        let sources = self.finder.index.sources;
        self.targets.sources(target).iter().any(|source| {
            header.is_some_and(|header| sources.always_includes(source, header))
                && self.always_lists(target, source)
        })
    }

    pub(super) fn include_lines(&self, file: &SourcePath) -> Option<Vec<IncludeLine>> {
        Some(include_lines(&self.finder.index.sources.text(file)?))
    }

    /// A header under `_virtual_includes` stands for one of its target's.
    pub(super) fn file_in_compile(&self, path: &Path) -> Option<SourcePath> {
        let path = normalised(path);
        let renamer = self
            .targets
            .owner_of_virtual_header(&path)
            .and_then(|owner| self.targets.get(&owner));
        let mut renamed = renamer
            .iter()
            .flat_map(|target| self.targets.renamed_headers(target));
        match renamed.find(|(name, _)| path.ends_with(name)) {
            Some((_, file)) => Some(file),
            None => self.file_named(&path),
        }
    }

    /// `logged` is the compiler's path for `file`.
    fn place_of(&self, logged: &Path, file: &SourcePath) -> IncluderPlace {
        if let Some(owner) = self.targets.owner_of_virtual_header(logged) {
            return IncluderPlace::Virtual(owner);
        }
        // By `#line`, a generated file goes by the name of its grammar or template.
        let is_template = || {
            self.targets.is_generator_input(file)
                && self.targets.owners(file, &HEADER_ATTRIBUTES).is_empty()
        };
        if self.workspace().generated_at(logged).is_some() || is_template() {
            return IncluderPlace::In(FileTree::Outputs);
        }
        FileTree::of(file, self.targets).map_or(IncluderPlace::Unknown, IncluderPlace::In)
    }

    fn reported(
        &self,
        inclusion: &Inclusion,
        file: Option<SourcePath>,
        include_path: &IncludePath,
    ) -> Want {
        let text = file
            .as_ref()
            .and_then(|file| self.finder.index.sources.text(file));
        let mut lines = text.as_deref().map(include_lines).unwrap_or_default();
        let logged = inclusion.chain.first();
        lines.retain(|line| line.spelling == inclusion.spelling);
        let line = lines
            .into_iter()
            .min_by_key(|line| logged.map(|(_, number)| number.abs_diff(line.line)));
        let is_in_toolchain = logged.is_some_and(|(path, _)| {
            path.is_absolute() && is_toolchain_file(&path.to_string_lossy())
        });
        let query = HeaderQuery {
            spelling: inclusion.spelling.clone().into(),
            is_angled: line.as_ref().map_or(is_in_toolchain, |line| line.is_angled),
            includer_place: logged
                .zip(file.as_ref())
                .map_or(IncluderPlace::Unknown, |((path, _), file)| {
                    self.place_of(path, file)
                }),
            includer: file,
            include_path: include_path.clone(),
            found: None,
        };
        let is_seen = line.is_some();
        let mut want = self.want(query, inclusion.fault, logged.cloned(), line);
        if !is_seen {
            // A macro may hold the name.
            let is_gone = text.is_some_and(|text| {
                !text.contains(&inclusion.spelling)
                    && include_lines(&text).len() == text.matches("#include").count()
            });
            want.assumptions.add(if is_gone {
                Assumption::ChangedFiles
            } else {
                Assumption::LogWording
            });
        }
        want
    }

    /// Bazel lists what the undeclared headers include as well, which is their owners' affair.
    fn undeclared(&self, inclusion: &Inclusion, include_path: &IncludePath) -> Option<Want> {
        let header = self.file_in_compile(Path::new(&inclusion.spelling));
        let source = inclusion
            .compiled()
            .and_then(|path| self.file_in_compile(path));
        let others = self
            .failure
            .inclusions
            .iter()
            .filter(|other| other.source == inclusion.source);
        let listed: Vec<_> = others
            .filter_map(|other| self.file_in_compile(Path::new(&other.spelling)))
            .collect();
        let mut files = source.as_ref().map_or_else(Vec::new, |source| {
            self.finder.index.sources.included_by(source)
        });
        files.sort_by_key(|file| listed.contains(file));
        let mut includers = files.into_iter().filter_map(|file| {
            let is_it = |line: &IncludeLine| {
                let header = &header.as_ref()?.path;
                let is_beside = normalised(&file.path.with_file_name(&line.spelling)) == *header;
                (is_beside || header.ends_with(&line.spelling)).then_some(())
            };
            Some((
                file,
                self.include_lines(file)?
                    .into_iter()
                    .find(|line| is_it(line).is_some())?,
            ))
        });
        let (includer, line) = includers.next().unzip();
        if includer.is_some_and(|file| listed.contains(file)) {
            return None;
        }
        let query = HeaderQuery {
            spelling: inclusion.spelling.clone().into(),
            is_angled: false,
            includer: includer.cloned().or(source),
            includer_place: IncluderPlace::Unknown,
            include_path: include_path.clone(),
            found: header,
        };
        let is_seen = line.is_some();
        let logged = query
            .includer
            .as_ref()
            .map(|file| (file.path.clone(), line.as_ref().map_or(0, |line| line.line)));
        let mut want = self.want(query, inclusion.fault, logged, line);
        if !is_seen {
            want.assumptions.add(Assumption::LogWording);
        }
        Some(want)
    }

    fn foreseen(
        &self,
        path: &Path,
        file: &SourcePath,
        line: IncludeLine,
        include_path: &IncludePath,
    ) -> Option<Want> {
        let query = HeaderQuery {
            spelling: line.spelling.clone().into(),
            is_angled: line.is_angled,
            includer: Some(file.clone()),
            includer_place: self.place_of(path, file),
            include_path: include_path.clone(),
            found: None,
        };
        if self.has_plainly(&query) {
            return None;
        }
        let mut want = self.want(
            query,
            InclusionFault::NotFound,
            Some((path.to_owned(), line.line)),
            Some(line),
        );
        let mut holders = want.search.offers.iter().chain(&want.search.private);
        if want.ranked.providers.is_empty()
            || holders.any(|offer| self.may_get_headers_of(&offer.target))
        {
            return None;
        }
        want.is_foreseen = true;
        want.assumptions.add(Assumption::SourceText(None));
        Some(want)
    }

    /// Nearly every line names a dep's header by its path, which takes no search.
    fn has_plainly(&self, query: &HeaderQuery) -> bool {
        let Some(includer) = &query.includer else {
            return false;
        };
        let file = SourcePath {
            path: query.spelling.clone(),
            ..includer.clone()
        };
        self.targets
            .owners(&file, &HEADER_ATTRIBUTES)
            .iter()
            .any(|(owner, _)| self.may_get_headers_of(&owner.label))
    }

    fn want(
        &self,
        query: HeaderQuery,
        fault: InclusionFault,
        logged: Option<LoggedLine>,
        line: Option<IncludeLine>,
    ) -> Want {
        let finder = HeaderFinder {
            targets: self.targets,
            sources: self.finder.index.sources,
        };
        let search = finder.search(&query, false);
        let mut assumptions = Assumptions::default();
        let renamer = logged
            .as_ref()
            .and_then(|(path, _)| self.targets.owner_of_virtual_header(path));
        let owner = renamer.or_else(|| self.owner_of_includer(query.includer.as_ref()?));
        if owner.is_none()
            && let Some((path, _)) = &logged
            && self.has_checkout()
        {
            assumptions.add(Assumption::FileName(path.clone()));
        }
        let owner = owner.or(self.failure.target.clone());
        let rule = owner.as_ref().and_then(|owner| self.rule(owner));
        let label = query
            .includer
            .as_ref()
            .and_then(|file| self.targets.file_label(file));
        let listing = rule.as_ref().zip(label.as_ref());
        let conditions = line
            .as_ref()
            .map(|line| line.conditions.clone())
            .unwrap_or_default();
        let items = listing
            .map(|(rule, file)| self.targets.holdings(rule, &HEADER_ATTRIBUTES, file))
            .unwrap_or_default();
        let proviso = proviso_of_file(&items);
        Want {
            header: WantedHeader {
                spelling: query.spelling.to_string_lossy().into_owned(),
                includer: logged
                    .as_ref()
                    .map(|(path, _)| self.shown_includer(path, &query)),
                line: line
                    .map(|line| line.line)
                    .or(logged.map(|(_, number)| number))
                    .filter(|number| *number > 0),
            },
            fault,
            is_foreseen: false,
            has_conditional_includer: false,
            is_public: owner != self.failure.target
                || listing.is_some_and(|(rule, file)| {
                    self.targets
                        .holding(rule, &["hdrs", "textual_hdrs"], file)
                        .is_some()
                }),
            proviso: proviso.or_else(|| self.proviso_by_macro(rule.as_deref()?, &conditions)),
            conditions,
            ranked: self.rank_offers(&query, &search, owner.as_ref()),
            owner,
            query,
            search,
            assumptions,
        }
    }

    fn shown_includer(&self, logged: &Path, query: &HeaderQuery) -> PathBuf {
        let own = query
            .includer
            .as_ref()
            .filter(|file| file.repository.is_main() && self.has_checkout());
        own.map_or(logged, |file| &file.path).to_owned()
    }

    /// Of the targets that list a file, the one through which this compile has it.
    fn owner_of_includer(&self, file: &SourcePath) -> Option<Label> {
        let failed = self.failure.target.as_ref()?;
        if file.is_compiled()
            && self
                .failure
                .inclusions
                .iter()
                .filter_map(Inclusion::compiled)
                .any(|path| path.ends_with(&file.path))
        {
            return Some(failed.clone());
        }
        let owners = self.targets.owners(file, &HEADER_ATTRIBUTES).into_iter();
        let reached = owners.filter_map(|(owner, _)| {
            let path = self.targets.path(failed, &owner.label, |edge| {
                self.brings_headers(edge) && !self.is_edge_off(edge)
            })?;
            Some((path.len(), owner.label.clone()))
        });
        Some(reached.min()?.1)
    }
}
