//! Everything that the disk says about a set of wanted symbols.
//!
//! Each kind of search runs once for the whole set, when it is first needed, and skips the symbols that a cheaper one has placed.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::scan::{Matcher, Sighting, scan, word_filter};
use super::system::{self, SystemLibrary};
use crate::bazel::{OutputTree, Workspace};
use crate::binary::{Binding, Role, Selection, TableSymbol};
use crate::failure::{Certainty, Failure, Stage};
use crate::link::{Runtime, Toolchain};
use crate::source::{Outline, Reach, Sources, words_to_find};
use crate::symbol::{Name, Symbol, identifiers, is_misspelling};

/// The costly searches take up this many symbols. Beyond that, their findings would not be read anyway.
const MAX_UNPLACED: usize = 1000;
const MAX_NEAR_PER_SYMBOL: usize = 200;

type PerSymbol<T> = OnceCell<HashMap<usize, Vec<T>>>;

pub struct Index<'a> {
    workspace: &'a Workspace,
    pub sources: &'a Sources<'a>,
    failures: &'a [Failure],
    wanted: Vec<&'a Symbol>,
    numbers: HashMap<&'a str, usize>,
    files: OnceCell<Vec<PathBuf>>,
    built: PerSymbol<Sighting>,
    in_workspace: PerSymbol<Arc<Outline>>,
    farther: PerSymbol<Arc<Outline>>,
    prebuilt: PerSymbol<Sighting>,
    near: PerSymbol<Sighting>,
    system: PerSymbol<SystemLibrary>,
}

fn grouped<T>(found: impl IntoIterator<Item = (usize, T)>) -> HashMap<usize, Vec<T>> {
    let mut groups = HashMap::<_, Vec<_>>::default();
    for (number, item) in found {
        groups.entry(number).or_default().push(item);
    }
    groups
}

impl<'a> Index<'a> {
    pub fn new(
        workspace: &'a Workspace,
        sources: &'a Sources<'a>,
        failures: &'a [Failure],
        symbols: impl Iterator<Item = &'a Symbol>,
    ) -> Self {
        let (mut wanted, mut numbers) = (Vec::new(), HashMap::default());
        for symbol in symbols {
            numbers.entry(symbol.spelled.as_str()).or_insert_with(|| {
                wanted.push(symbol);
                wanted.len() - 1
            });
        }
        let (files, built, in_workspace, farther, prebuilt, near, system) = Default::default();
        Self {
            workspace,
            sources,
            failures,
            wanted,
            numbers,
            files,
            built,
            in_workspace,
            farther,
            prebuilt,
            near,
            system,
        }
    }

    fn get<'s, T>(
        &self,
        cell: &'s PerSymbol<T>,
        symbol: &Symbol,
        search: impl FnOnce() -> HashMap<usize, Vec<T>>,
    ) -> &'s [T] {
        self.numbers
            .get(symbol.spelled.as_str())
            .and_then(|number| cell.get_or_init(search).get(number))
            .map_or(&[], Vec::as_slice)
    }

    fn all(&self) -> impl Iterator<Item = (usize, &'a Symbol)> {
        self.wanted.iter().copied().enumerate()
    }

    /// Those that no object defines for others to use.
    fn unbuilt(&self) -> Vec<(usize, &'a Symbol)> {
        let is_unbuilt = |symbol: &Symbol| {
            Runtime::of(&symbol.spelled).is_none()
                && symbol.spelled != "main"
                && (self.wanted.len() <= 100 || self.built(symbol).is_empty())
        };
        self.all()
            .filter(|(_, symbol)| is_unbuilt(symbol))
            .take(MAX_UNPLACED)
            .collect()
    }

    fn linkable(&self, reach: Reach) -> Vec<PathBuf> {
        let files = self
            .sources
            .files(reach)
            .into_iter()
            .filter(|file| file.path.file_name().is_some_and(OutputTree::is_linkable));
        files
            .filter_map(|file| self.workspace.disk_path(file))
            .collect()
    }

    /// The objects and libraries in `bazel-out` and in the workspace's own tree.
    pub fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let outputs = self
                .workspace
                .outputs
                .iter()
                .flat_map(|outputs| outputs.files(&OutputTree::is_linkable));
            outputs.chain(self.linkable(Reach::Workspace)).collect()
        })
    }

    /// `files`, less those that a replay has read and found none of the wanted names in.
    fn unread_files(&self) -> Vec<PathBuf> {
        let replayed = match self.failures {
            [only]
                if only.stage == Stage::Link
                    && only.undefined.iter().all(|undefined| {
                        undefined.symbol.is_raw() && undefined.certainty == Certainty::Proven
                    }) =>
            {
                only.link.as_ref()
            }
            _ => None,
        };
        let mut is_barren = HashMap::default();
        for input in replayed.iter().flat_map(|link| &link.replay.inputs) {
            *is_barren.entry(input.file.path.as_os_str()).or_insert(true) &=
                !input.has_undefined_name;
        }
        self.files()
            .iter()
            .filter(|path| is_barren.get(path.as_os_str()) != Some(&true))
            .cloned()
            .collect()
    }

    /// Global definitions of exactly this symbol.
    pub fn built(&self, symbol: &Symbol) -> &[Sighting] {
        self.get(&self.built, symbol, || {
            grouped(Matcher::new(self.all()).definitions(&self.unread_files()))
        })
    }

    /// The same, in libraries that external repositories ship.
    pub fn prebuilt(&self, symbol: &Symbol) -> &[Sighting] {
        self.get(&self.prebuilt, symbol, || {
            grouped(
                Matcher::new(self.unbuilt().into_iter())
                    .definitions(&self.linkable(Reach::External)),
            )
        })
    }

    fn search(
        &self,
        reach: Reach,
        queries: Vec<(usize, Vec<String>)>,
    ) -> Vec<(usize, Arc<Outline>)> {
        let (numbers, queries): (Vec<_>, Vec<_>) = queries.into_iter().unzip();
        numbers
            .into_iter()
            .zip(self.sources.search(reach, &queries))
            .flat_map(|(number, outlines)| {
                outlines.into_iter().map(move |outline| (number, outline))
            })
            .collect()
    }

    /// Those to look for in source. An object may be stale or have a rival, so built ones count too, within the limit.
    fn searched(&self) -> impl Iterator<Item = (usize, &'a Symbol)> {
        let is_ordinary =
            |symbol: &Symbol| symbol.spelled != "main" && Runtime::of(&symbol.spelled).is_none();
        self.all().filter(move |(number, symbol)| {
            is_ordinary(symbol) && (*number < MAX_UNPLACED || self.built(symbol).is_empty())
        })
    }

    /// The workspace's files that hold the symbol's words.
    pub fn written_in_workspace(&self, symbol: &Symbol) -> &[Arc<Outline>] {
        self.get(&self.in_workspace, symbol, || {
            grouped(
                self.search(
                    Reach::Workspace,
                    self.searched()
                        .map(|(number, symbol)| (number, words_to_find(&symbol.name)))
                        .collect(),
                ),
            )
        })
    }

    /// External repositories' files that hold its words, and any files that a macro or an instantiation could make it in.
    pub fn written_farther(&self, symbol: &Symbol) -> &[Arc<Outline>] {
        self.get(&self.farther, symbol, || {
            let is_defined = |symbol: &Symbol| {
                self.written_in_workspace(symbol)
                    .iter()
                    .flat_map(|outline| &outline.entities)
                    .any(|entity| {
                        entity.is_definition
                            && entity.fits_exactly(symbol)
                            && !entity.context.is_template
                            && entity.linkage == crate::source::Linkage::External
                    })
            };
            let unplaced: Vec<_> = self
                .searched()
                .filter(|(_, symbol)| !is_defined(symbol))
                .take(MAX_UNPLACED)
                .collect();
            let loose: Vec<_> = unplaced
                .iter()
                .flat_map(|(number, symbol)| {
                    looser_words(&symbol.name)
                        .into_iter()
                        .map(|word| (*number, vec![word.to_owned()]))
                })
                .collect();
            let exact = unplaced
                .iter()
                .map(|(number, symbol)| (*number, words_to_find(&symbol.name)));
            let mut found = self.search(Reach::Workspace, loose.clone());
            found.extend(self.search(Reach::External, exact.chain(loose).collect()));
            grouped(found)
        })
    }

    /// Every outline that may declare or define the symbol, each once.
    pub fn written(&self, symbol: &Symbol) -> Vec<&Outline> {
        let mut seen = BTreeSet::new();
        self.written_in_workspace(symbol)
            .iter()
            .chain(self.written_farther(symbol))
            .map(|outline| &**outline)
            .filter(|outline| seen.insert(&outline.file))
            .collect()
    }

    /// Definitions, local ones too, with the symbol's last word or a slip of it.
    pub fn near(&self, symbol: &Symbol) -> &[Sighting] {
        self.get(&self.near, symbol, || {
            let unbuilt = self.unbuilt();
            let words = grouped_by_word(&unbuilt);
            // One slip leaves one half of a word as it was.
            let halves = words.keys().flat_map(|word| {
                if word.len() >= 6 && word.is_ascii() {
                    vec![&word[..word.len() / 2], &word[word.len() / 2..]]
                } else {
                    vec![*word]
                }
            });
            let capitals: Vec<_> = words
                .keys()
                .flat_map(|word| [word.to_lowercase(), word.to_uppercase()])
                .collect();
            let filter = word_filter(halves.chain(capitals.iter().map(String::as_str)), false);
            let pick = |found: &TableSymbol<'_>| -> BTreeSet<usize> {
                if found.role == Role::Undefined
                    || filter
                        .as_ref()
                        .is_some_and(|filter| !filter.is_match(found.name))
                {
                    return BTreeSet::new();
                }
                let held: Vec<_> = identifiers(found.name)
                    .into_iter()
                    .filter_map(|word| word.to_str().ok())
                    .collect();
                let alike = words.iter().filter(|(word, _)| {
                    held.iter()
                        .any(|own| own == *word || is_misspelling(word, own))
                });
                let in_class = |name: &Name| {
                    words_to_find(name).get(1).is_none_or(|class| {
                        class == "operator" || held.contains(&class.as_str()) || held.len() <= 4
                    })
                };
                alike
                    .flat_map(|(_, wanted)| wanted)
                    .filter(|(_, symbol)| in_class(&symbol.name))
                    .map(|(number, _)| *number)
                    .collect()
            };
            let mut near = grouped(scan(
                &self.near_files(),
                Selection {
                    locals: true,
                    words: filter.as_ref(),
                },
                pick,
            ));
            for (number, sightings) in &mut near {
                let words = self.wanted[*number].name.words();
                sightings.sort_by_key(|sighting| {
                    (
                        sighting.symbol.name.words() != words,
                        sighting.symbol.name.words().last() != words.last(),
                        sighting.binding != Binding::Strong,
                    )
                });
                sightings.truncate(MAX_NEAR_PER_SYMBOL);
            }
            near
        })
    }

    fn near_files(&self) -> Vec<PathBuf> {
        let inputs = self
            .failures
            .iter()
            .flat_map(|failure| &failure.link)
            .flat_map(|link| &link.replay.inputs);
        let is_elsewhere = |path: &&std::path::Path| {
            self.workspace
                .outputs
                .as_ref()
                .is_none_or(|outputs| !path.starts_with(&outputs.root))
        };
        let elsewhere: BTreeSet<_> = inputs
            .map(|input| &*input.file.path)
            .filter(is_elsewhere)
            .collect();
        self.files()
            .iter()
            .cloned()
            .chain(elsewhere.into_iter().map(std::path::Path::to_owned))
            .collect()
    }

    /// The libraries on the search path that export it, best first.
    pub fn system(&self, symbol: &Symbol) -> &[SystemLibrary] {
        self.get(&self.system, symbol, || {
            let libraries = self.system_libraries();
            let paths: Vec<_> = libraries
                .iter()
                .map(|library| library.path.clone())
                .collect();
            let sightings = Matcher::new(self.unbuilt().into_iter())
                .definitions(&paths)
                .into_iter()
                .filter(|(_, sighting)| !sighting.needs_version);
            let mut found = grouped(sightings.filter_map(|(number, sighting)| {
                Some((
                    number,
                    libraries
                        .iter()
                        .find(|library| *library.path == *sighting.file.path)?
                        .clone(),
                ))
            }));
            for libraries in found.values_mut() {
                libraries.sort_by_cached_key(SystemLibrary::rank);
                libraries.dedup();
            }
            found
        })
    }

    fn system_libraries(&self) -> Vec<SystemLibrary> {
        let Some(link) = self
            .failures
            .iter()
            .find_map(|failure| failure.link.as_ref())
        else {
            return system::libraries(
                &Toolchain::host(self.workspace.detected_driver()).library_dirs,
                &[],
                &[],
            );
        };
        let is_ours = |directory: &PathBuf| {
            self.workspace
                .outputs
                .as_ref()
                .is_some_and(|outputs| directory.starts_with(&outputs.root))
        };
        let directories: Vec<_> = link
            .replay
            .library_dirs
            .iter()
            .filter(|directory| !is_ours(directory))
            .cloned()
            .collect();
        let frameworks: Vec<_> = link
            .line
            .framework_dirs
            .iter()
            .map(|directory| self.workspace.locate(directory))
            .chain(link.replay.framework_dirs.iter().cloned())
            .collect();
        system::libraries(&directories, &frameworks, &link.replay.needed)
    }
}

fn grouped_by_word<'s>(
    symbols: &[(usize, &'s Symbol)],
) -> HashMap<&'s str, Vec<(usize, &'s Symbol)>> {
    let mut words = HashMap::<_, Vec<_>>::default();
    for &(number, symbol) in symbols {
        words
            .entry(symbol.name.key_word())
            .or_default()
            .push((number, symbol));
    }
    words
}

/// Words that a file may hold where it makes a name without spelling it out: the class, or what a macro pastes onto.
pub fn looser_words(name: &Name) -> Vec<&str> {
    const MIN_LENGTH: usize = 4;
    if let Some(class) = name.scope.last().filter(|part| {
        part.word.starts_with(char::is_uppercase) || part.arguments.is_some() || name.is_const()
    }) {
        return vec![&class.word];
    }
    let word = name.leaf.word.as_str();
    let without_prefix = word
        .split_once('_')
        .filter(|(prefix, _)| !prefix.contains(char::is_lowercase))
        .map(|(_, rest)| rest);
    let without_suffix = word
        .match_indices('_')
        .map(|(at, _)| word.split_at(at))
        .filter(|(_, suffix)| {
            suffix.matches('_').count() <= 2 && suffix.ends_with(|c: char| c.is_ascii_digit())
        });
    without_prefix
        .into_iter()
        .chain(without_suffix.map(|(stem, _)| stem))
        .filter(|stem| stem.len() >= MIN_LENGTH)
        .collect()
}
