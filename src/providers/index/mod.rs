//! Everything that the disk says about a set of wanted symbols.
//!
//! Each kind of search runs once for the whole set, when it is first needed, and skips the symbols that a cheaper one has placed.

mod in_source;
mod on_system;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use self::in_source::looser_words;
use super::owners::Owners;
use super::rivals::DefinitionCache;
use super::scan::{Matcher, Sighting};
use super::{listed, near};
use crate::bazel::{Targets, Workspace};
use crate::evidence::{Assumption, Assumptions, Gap, Limit};
use crate::failure::{Failure, Stage, Summaries};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, Repository, SourcePath};
use crate::link::{Runtime, SystemLibrary};
use crate::source::{Hit, Outline, Reach, Sources, words_to_find};
use crate::symbol::{Name, Symbol};

/// The costly searches take up this many symbols. Beyond that, their findings would not be read anyway.
const MAX_UNPLACED: usize = 1000;
/// With this few symbols, those that have an object are searched like the rest.
const FEW_SYMBOLS: usize = 100;

type ByNumber<T> = HashMap<usize, Vec<T>>;
type Numbered<'a> = Vec<(usize, &'a Symbol)>;

pub struct Index<'a> {
    workspace: &'a Workspace,
    pub sources: &'a Sources<'a>,
    failures: &'a [Failure],
    wanted: Vec<&'a Symbol>,
    numbers: HashMap<&'a str, usize>,
    found: Searches,
    pub(super) definitions: DefinitionCache,
    pub(super) owners: RefCell<HashMap<SourcePath, Owners>>,
    /// For a header, the one source of a library that includes it.
    pub(super) sole_compilers: RefCell<HashMap<SourcePath, Option<SourcePath>>>,
    failed: HashSet<Label>,
}

#[derive(Default)]
struct Searches {
    files: OnceCell<Vec<PathBuf>>,
    built: OnceCell<ByNumber<Sighting>>,
    hits: OnceCell<ByNumber<Hit>>,
    hits_in_scope: OnceCell<ByNumber<Hit>>,
    /// The symbols that each file may declare or define.
    named_in: OnceCell<HashMap<SourcePath, Vec<usize>>>,
    defining: OnceCell<ByNumber<Arc<Outline>>>,
    /// For each symbol. Few need their headers parsed.
    in_workspace: Vec<OnceCell<Vec<Arc<Outline>>>>,
    farther: OnceCell<ByNumber<Arc<Outline>>>,
    prebuilt: OnceCell<ByNumber<Sighting>>,
    near: OnceCell<ByNumber<Sighting>>,
    /// Apart, since a symbol that has an object is seldom asked about, and its words slow the search.
    near_to_built: OnceCell<ByNumber<Sighting>>,
    /// By a symbol's spelling.
    system: OnceCell<HashMap<String, Vec<SystemLibrary>>>,
    unfetched: OnceCell<Vec<Repository>>,
    ungenerated: OnceCell<Vec<Label>>,
    /// The symbols that a search left out, for being past its limit.
    left_out: RefCell<HashSet<usize>>,
}

fn grouped<T>(found: impl IntoIterator<Item = (usize, T)>) -> ByNumber<T> {
    let mut groups = ByNumber::default();
    for (number, item) in found {
        groups.entry(number).or_default().push(item);
    }
    groups
}

/// `main` is in every program, and a runtime's names are in no target.
fn is_ordinary(symbol: &Symbol) -> bool {
    symbol.spelled != "main" && Runtime::of(&symbol.spelled).is_none()
}

fn is_plain_function(name: &Name) -> bool {
    name.parameters.is_some()
        && name.special.is_none()
        && !name.is_template()
        && !name.is_operator()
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
        Self {
            workspace,
            sources,
            failures,
            found: Searches {
                in_workspace: wanted.iter().map(|_| OnceCell::new()).collect(),
                ..Searches::default()
            },
            wanted,
            numbers,
            definitions: DefinitionCache::default(),
            owners: RefCell::default(),
            sole_compilers: RefCell::default(),
            failed: failures
                .iter()
                .filter(|failure| failure.stage == Stage::Link && failure.has_complaints())
                .flat_map(|failure| failure.target.clone())
                .collect(),
        }
    }

    /// A program that needs a target which does not compile fails too.
    pub fn note_failed_compiles(&mut self, targets: &Targets<'_>) {
        let compiles = self
            .failures
            .iter()
            .filter(|failure| failure.stage == Stage::Compile);
        for target in compiles.flat_map(|failure| &failure.target) {
            self.failed.extend(targets.programs_with(target));
        }
    }

    /// The targets of which a compile or a generator has failed.
    pub fn unbuildable(&self) -> impl Iterator<Item = &Label> {
        self.failures
            .iter()
            .flat_map(|failure| &failure.failed_beside)
    }

    pub fn needs_sources(&self) -> bool {
        self.wanted.iter().any(|symbol| is_ordinary(symbol))
    }

    /// Whether a target's link is among the failures.
    pub fn has_failed(&self, label: &Label) -> bool {
        self.failed.contains(label)
    }

    fn get<'s, T>(
        &self,
        cell: &'s OnceCell<ByNumber<T>>,
        symbol: &Symbol,
        search: impl FnOnce() -> ByNumber<T>,
    ) -> &'s [T] {
        let Some(number) = self.numbers.get(symbol.spelled.as_str()) else {
            return &[];
        };
        cell.get_or_init(search)
            .get(number)
            .map_or(&[], Vec::as_slice)
    }

    fn those(&self, is_wanted: impl Fn(usize, &Symbol) -> bool) -> Numbered<'a> {
        let numbered = self.wanted.iter().copied().enumerate();
        numbered
            .filter(|(number, symbol)| is_wanted(*number, symbol))
            .collect()
    }

    fn within_limit(&self, mut symbols: Numbered<'a>) -> Numbered<'a> {
        if symbols.len() > MAX_UNPLACED {
            self.workspace.gaps.record(Gap::Limit(Limit::Symbols {
                searched: MAX_UNPLACED,
            }));
            self.found
                .left_out
                .borrow_mut()
                .extend(symbols.drain(MAX_UNPLACED..).map(|(number, _)| number));
        }
        symbols
    }

    /// Those that no object defines for others to use.
    fn unbuilt(&self) -> Numbered<'a> {
        let are_few = self.wanted.len() <= FEW_SYMBOLS;
        self.within_limit(
            self.those(|_, symbol| {
                is_ordinary(symbol) && (are_few || self.built(symbol).is_empty())
            }),
        )
    }

    /// Those to look for in source. An object may be stale or have a rival, so built ones count too, within the limit.
    fn searched(&self) -> Numbered<'a> {
        self.those(|number, symbol| {
            is_ordinary(symbol) && (number < MAX_UNPLACED || self.built(symbol).is_empty())
        })
    }

    /// What a claim that nothing else defines the symbol has to assume, given the searches so far.
    pub fn gaps(&self, symbol: &Symbol) -> Assumptions {
        let searched = words_to_find(&symbol.name);
        let mut words = symbol.name.words();
        words.extend(searched.iter().map(String::as_str));
        words.extend(looser_words(&symbol.name));
        words.push(symbol.name.key_word());
        let mut assumptions: Assumptions = self
            .workspace
            .gaps
            .assumptions(&words)
            .into_iter()
            .collect();
        for outline in self
            .written(symbol)
            .iter()
            .filter(|outline| outline.is_partial)
        {
            assumptions.add(Assumption::UnreadFile(outline.file.to_string().into()));
        }
        if self
            .numbers
            .get(symbol.spelled.as_str())
            .is_some_and(|number| self.found.left_out.borrow().contains(number))
        {
            assumptions.add(Assumption::CappedSearch("symbols".into()));
        }
        assumptions
    }

    /// The targets whose generated sources no search can see.
    pub fn ungenerated(&self, targets: &Targets<'_>) -> &[Label] {
        self.found.ungenerated.get_or_init(|| {
            let mut packages: Vec<_> = ["srcs", "load("]
                .iter()
                .flat_map(|word| targets.packages_mentioning(&Repository::default(), word))
                .collect();
            packages.sort();
            packages.dedup();
            self.ungenerated_in(targets, &packages)
        })
    }

    pub fn ungenerated_in(&self, targets: &Targets<'_>, packages: &[Package]) -> Vec<Label> {
        targets.awaiting_generation(packages, &|file| self.sources.has(file))
    }

    fn linkable(&self, reach: Reach) -> Vec<PathBuf> {
        let files = self
            .sources
            .files(reach)
            .into_iter()
            .filter(|file| file.kind().is_linkable());
        files
            .filter_map(|file| self.workspace.disk_path(file))
            .collect()
    }

    /// The objects and libraries in `bazel-out` and in the workspace's own tree.
    pub fn files(&self) -> &[PathBuf] {
        self.found.files.get_or_init(|| {
            let mut files = Vec::new();
            if let Some(outputs) = &self.workspace.outputs {
                files = outputs.files(
                    &|name| FileKind::of(name).is_linkable(),
                    &self.workspace.gaps,
                );
            }
            files.extend(self.linkable(Reach::Workspace));
            files
        })
    }

    /// `files`, less those that a replay has read and found none of the wanted names in.
    fn files_left_to_read(&self) -> Vec<PathBuf> {
        let mut is_barren = HashMap::default();
        if let [only] = self.failures
            && let Some(replay) = only.replay()
            && only.stage == Stage::Link
            && replay.problems.is_empty()
            && only.undefined.iter().all(|undefined| undefined.is_replayed)
        {
            is_barren.reserve(replay.inputs.len());
            for input in &replay.inputs {
                *is_barren.entry(input.file.path.as_os_str()).or_insert(true) &=
                    !input.has_undefined_name;
            }
        }
        self.files()
            .iter()
            .filter(|path| is_barren.get(path.as_os_str()) != Some(&true))
            .cloned()
            .collect()
    }

    pub fn unfetched(&self) -> &[Repository] {
        let repositories = &self.workspace.repositories;
        self.found
            .unfetched
            .get_or_init(|| repositories.unfetched())
    }

    pub(super) fn summaries(&self) -> Option<&'a Summaries> {
        self.failures.first()?.summaries.as_deref()
    }

    /// Global definitions of exactly this symbol.
    pub fn built(&self, symbol: &Symbol) -> &[Sighting] {
        self.get(&self.found.built, symbol, || {
            let matcher = Matcher::new(self.those(|_, _| true));
            let mut found = Vec::new();
            if let Some(summaries) = self.summaries() {
                found = listed::definitions(self.workspace, summaries, &matcher);
            }
            found.extend(matcher.definitions(self.workspace, &self.files_left_to_read()));
            grouped(found)
        })
    }

    /// The same, in libraries that external repositories ship.
    pub fn prebuilt(&self, symbol: &Symbol) -> &[Sighting] {
        self.get(&self.found.prebuilt, symbol, || {
            grouped(
                Matcher::new(self.unbuilt())
                    .definitions(self.workspace, &self.linkable(Reach::External)),
            )
        })
    }

    /// Definitions, local ones too, with the symbol's last word or a slip of it.
    pub fn near(&self, symbol: &Symbol) -> &[Sighting] {
        let is_built = !self.built(symbol).is_empty();
        let cell = if is_built {
            &self.found.near_to_built
        } else {
            &self.found.near
        };
        self.get(cell, symbol, || {
            let mut wanted = self.unbuilt();
            wanted.retain(|(_, other)| self.built(other).is_empty() != is_built);
            if wanted.is_empty() {
                return ByNumber::default();
            }
            let mut near = grouped(near::sightings(self.workspace, &self.near_files(), &wanted));
            for (number, sightings) in &mut near {
                near::keep_closest(self.workspace, self.wanted[*number], sightings);
            }
            near
        })
    }

    /// With the links' inputs from outside `bazel-out`, such as the system's libraries.
    fn near_files(&self) -> Vec<PathBuf> {
        let mut elsewhere = BTreeSet::new();
        for input in self
            .failures
            .iter()
            .filter_map(Failure::replay)
            .flat_map(|replay| &replay.inputs)
        {
            if self
                .workspace
                .outputs
                .as_ref()
                .is_none_or(|outputs| !outputs.holds(&input.file.path))
            {
                elsewhere.insert(&*input.file.path);
            }
        }
        let mut files = self.files().to_vec();
        files.extend(elsewhere.into_iter().map(PathBuf::from));
        files
    }
}
