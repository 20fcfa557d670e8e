//! Everything that the disk says about a set of wanted symbols.
//!
//! Each kind of search runs once for the whole set, when it is first needed, and skips the symbols that a cheaper one has placed.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::owners::Owners;
use super::rivals::DefinitionCache;
use super::scan::{Matcher, Sighting};
use super::{listed, near};
use crate::bazel::{Targets, Workspace};
use crate::evidence::{Assumption, Assumptions, Gap, Limit};
use crate::failure::{Failure, Stage, Summaries};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, Repository, SourcePath};
use crate::link::{Runtime, SearchPath, SystemLibrary, Toolchain};
use crate::source::{Entity, Hit, Outline, Reach, Shape, Sources, scopes_of, words_to_find};
use crate::symbol::{Name, ScopeKind, Scopes, Symbol};

/// The costly searches take up this many symbols. Beyond that, their findings would not be read anyway.
const MAX_UNPLACED: usize = 1000;
/// With this few symbols, those that have an object are searched like the rest.
const FEW_SYMBOLS: usize = 100;

/// A file with more is cut down for each symbol, where those are many.
const FEW_ENTITIES: usize = 500;

/// Up to this many files with a word are all parsed whole.
const FEW_FILES: usize = 16;

type ByNumber<T> = HashMap<usize, Vec<T>>;
type Numbered<'a> = Vec<(usize, &'a Symbol)>;

/// A file that is to be parsed for the sake of a symbol.
struct Reading<'a> {
    number: usize,
    file: &'a SourcePath,
    is_whole: bool,
}

impl<'a> Reading<'a> {
    fn of(number: usize, hit: &'a Hit) -> Self {
        Self {
            number,
            file: &hit.file,
            is_whole: false,
        }
    }

    /// Where nothing defines a name, the other declarations in its scope may be what was meant.
    fn with_neighbours(number: usize, hit: &'a Hit) -> Self {
        Self {
            is_whole: !hit.file.is_compiled() && hit.promise.has_owner,
            ..Self::of(number, hit)
        }
    }
}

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

/// What a global C++ function would be called in C.
fn c_name(name: &Name) -> Option<&str> {
    (is_plain_function(name) && name.scope.is_empty()).then_some(&name.leaf.word)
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

    fn find(&self, reach: Reach, queries: Vec<(usize, Vec<String>)>) -> Vec<(usize, Hit)> {
        let (numbers, queries): (Vec<_>, Vec<_>) = queries.into_iter().unzip();
        let mut found = Vec::new();
        for (number, hits) in numbers.into_iter().zip(self.sources.find(reach, &queries)) {
            found.extend(hits.into_iter().map(|hit| (number, hit)));
        }
        found
    }

    /// The workspace's files that hold the symbol's words.
    fn hits(&self, symbol: &Symbol) -> &[Hit] {
        self.get(&self.found.hits, symbol, || {
            let searched = self.searched().into_iter();
            let queries = searched.map(|(number, symbol)| (number, words_to_find(&symbol.name)));
            grouped(self.find(Reach::Workspace, queries.collect()))
        })
    }

    /// As much of them as it takes to tell whether one defines it.
    pub fn defining(&self, symbol: &Symbol) -> Vec<&Outline> {
        let outlines = self.get(&self.found.defining, symbol, || self.read_defining());
        outlines.iter().map(|outline| &**outline).collect()
    }

    /// A plain function needs no header.
    fn read_defining(&self) -> ByNumber<Arc<Outline>> {
        let mut files = Vec::new();
        for (number, symbol) in self.searched() {
            let needs_headers = !is_plain_function(&symbol.name);
            for hit in self.hits_in_scope(symbol) {
                if hit.promise.has_name && (needs_headers || hit.file.kind() != FileKind::Header) {
                    files.push(Reading::of(number, hit));
                }
            }
        }
        self.parsed(&files, own_words)
    }

    /// As much of a file as may declare or define the symbol.
    pub fn outline_about(&self, file: &SourcePath, symbol: &Symbol) -> Arc<Outline> {
        if symbol.name.is_class_data() {
            return self.sources.outline(file);
        }
        let words = BTreeSet::from_iter(own_words(&symbol.name));
        self.sources.focused_outline(file, &words)
    }

    fn named_in(&self) -> &HashMap<SourcePath, Vec<usize>> {
        self.found.named_in.get_or_init(|| {
            let mut numbers = HashMap::<_, Vec<_>>::default();
            for (number, symbol) in self.searched() {
                for hit in self
                    .hits_in_scope(symbol)
                    .iter()
                    .filter(|hit| hit.promise.has_name)
                {
                    numbers.entry(hit.file.clone()).or_default().push(number);
                }
            }
            numbers
        })
    }

    /// Unless a file is wanted whole, only the statements with a word that `focus` gives for a symbol are parsed.
    fn parsed(
        &self,
        files: &[Reading<'_>],
        focus: fn(&Name) -> Vec<&str>,
    ) -> ByNumber<Arc<Outline>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        let mut whole = HashSet::default();
        for reading in files {
            by_file
                .entry(reading.file)
                .or_default()
                .push(reading.number);
            if reading.is_whole || self.wanted[reading.number].name.is_class_data() {
                whole.insert(reading.file);
            }
        }
        let (sources, wanted, named_in) = (self.sources, &self.wanted, self.named_in());
        let read = |(file, numbers): (&&SourcePath, &Vec<usize>)| {
            let names = numbers.iter().map(|number| &wanted[*number].name);
            // With the words of the symbols that may ask later, one reading serves them all.
            let others = named_in.get(*file).map_or(&[][..], Vec::as_slice);
            if whole.contains(file) || numbers.len().max(others.len()) > FEW_SYMBOLS {
                return sources.outline(file);
            }
            let later = others
                .iter()
                .flat_map(|number| own_words(&wanted[*number].name));
            sources.focused_outline(file, &names.flat_map(focus).chain(later).collect())
        };
        let outlines: HashMap<_, _> = by_file
            .par_iter()
            .map(|entry| (*entry.0, read(entry)))
            .collect();
        grouped(files.iter().map(|reading| {
            let (name, outline) = (&wanted[reading.number].name, &outlines[reading.file]);
            // Each symbol would otherwise go through the entities of all the others.
            let is_crowded = wanted.len() > FEW_SYMBOLS && outline.entities.len() > FEW_ENTITIES;
            if is_crowded && is_plain_function(name) {
                let words = [focus(name), name.owner()].concat();
                (reading.number, Arc::new(outline.narrowed(&words)))
            } else {
                (reading.number, outline.clone())
            }
        }))
    }

    /// A member may be defined after a header's `using namespace`, but a free function's namespace has to be named.
    fn hits_in_scope(&self, symbol: &Symbol) -> &[Hit] {
        self.get(&self.found.hits_in_scope, symbol, || {
            let each = self.searched().into_iter().map(|(number, symbol)| {
                let mut hits = self.hits(symbol).to_vec();
                if is_plain_function(&symbol.name) && looser_words(&symbol.name).is_empty() {
                    self.drop_other_namespaces(symbol, &symbol.name.owner(), &mut hits);
                }
                (number, hits)
            });
            each.collect()
        })
    }

    /// Only where they are many, and the name is no header's of the checkout. A fragment's namespace is opened in another file.
    fn drop_other_namespaces(&self, symbol: &Symbol, scope: &[&str], hits: &mut Vec<Hit>) {
        let is_fragment = |hit: &Hit| hit.file.kind() == FileKind::Fragment;
        if hits.len() <= FEW_FILES || scope.is_empty() || hits.iter().any(is_fragment) {
            return;
        }
        let may_have_it = |hit: &Hit| !self.sources.keeps_to_other_namespaces(&hit.file, scope);
        let headers = self
            .hits(symbol)
            .iter()
            .filter(|hit| hit.promise.has_name && !hit.file.is_compiled() && may_have_it(hit));
        let outlines = self.sources.outlines(
            &Vec::from_iter(headers.map(|hit| &hit.file)),
            &own_words(&symbol.name),
        );
        let words = symbol.name.words();
        if !outlines
            .iter()
            .flat_map(|outline| &outline.entities)
            .any(|entity| entity.is_named(&words))
        {
            hits.retain(may_have_it);
        }
    }

    /// Less the sources in which a free function's word turned out to be only a parameter's or a local variable's.
    fn hits_worth_parsing(&self, symbol: &Symbol) -> Vec<&Hit> {
        let (name, mut hits) = (&symbol.name, Vec::from_iter(self.hits_in_scope(symbol)));
        if self.hits(symbol).len() <= FEW_FILES
            || !is_plain_function(name)
            || !looser_words(name).is_empty()
        {
            return hits;
        }
        let word = name.key_word();
        let is_about_it = |entity: &Entity| match &entity.shape {
            Shape::MacroCall { arguments, .. } => arguments.iter().any(|text| text == word),
            _ => entity.name.leaf.word == word,
        };
        let mut idle = self.defining(symbol);
        idle.retain(|outline| !outline.is_partial && !outline.entities.iter().any(is_about_it));
        let idle = HashSet::from_iter(idle.into_iter().map(|outline| &outline.file));
        hits.retain(|hit| !idle.contains(&hit.file));
        hits
    }

    /// Those that may declare or define it.
    pub fn written_in_workspace(&self, symbol: &Symbol) -> Vec<&Outline> {
        let Some(number) = self.numbers.get(symbol.spelled.as_str()) else {
            return Vec::new();
        };
        let outlines = self.found.in_workspace[*number].get_or_init(|| {
            let hits = self.hits_worth_parsing(symbol).into_iter();
            let telling = hits.filter(|hit| hit.promise.has_name);
            let files = Vec::from_iter(telling.map(|hit| Reading::of(*number, hit)));
            self.parsed(&files, own_words)
                .remove(number)
                .unwrap_or_default()
        });
        outlines.iter().map(|outline| &**outline).collect()
    }

    /// The workspace's headers and fragments that name it, if only to call it.
    pub fn headers_naming(&self, symbol: &Symbol) -> Vec<&SourcePath> {
        let files = self.files_naming(symbol);
        files.filter(|file| !file.is_compiled()).collect()
    }

    /// The same, with its sources.
    pub fn files_naming(&self, symbol: &Symbol) -> impl Iterator<Item = &SourcePath> + use<'_> {
        self.hits(symbol).iter().map(|hit| &hit.file)
    }

    /// External repositories' files that hold its words, and any files that a macro or an instantiation could make it in.
    fn search_farther(&self) -> ByNumber<Arc<Outline>> {
        let mut unplaced = self.searched();
        unplaced.retain(|(_, symbol)| {
            let mut entities = self
                .defining(symbol)
                .into_iter()
                .flat_map(|outline| &outline.entities);
            !entities.any(|entity| entity.is_emitted() && entity.fits_exactly(symbol))
        });
        let (mut files, mut exact, mut loose) = (Vec::new(), Vec::new(), Vec::new());
        for (number, symbol) in self.within_limit(unplaced) {
            let promising = self
                .hits_worth_parsing(symbol)
                .into_iter()
                .filter(|hit| hit.promise.has_name || hit.promise.builds_on_word);
            files.extend(promising.map(|hit| Reading::with_neighbours(number, hit)));
            exact.push((number, words_to_find(&symbol.name)));
            loose.extend(
                looser_words(&symbol.name)
                    .into_iter()
                    .map(|word| (number, vec![word.to_owned()])),
            );
        }
        let mut by_symbol = grouped(self.find(Reach::Workspace, loose.clone()));
        for (&number, hits) in &mut by_symbol {
            hits.retain(|hit| hit.promise.builds_on_word);
            // Half of the checkout may use a class or a namespace.
            let name = &self.wanted[number].name;
            if hits.len() > FEW_FILES && looser_words(name).last() == name.owner().last() {
                hits.retain(|hit| hit.promise.may_have_member);
            }
            let mut namespaces = name.owner();
            namespaces.retain(|word| ScopeKind::by_spelling(word) != ScopeKind::Class);
            self.drop_other_namespaces(self.wanted[number], &namespaces, hits);
            for hit in hits.iter() {
                let mut reading = Reading::with_neighbours(number, hit);
                reading.is_whole &= hit.promise.is_class;
                files.push(reading);
            }
        }
        let external = self.find(Reach::External, [exact, loose].concat());
        files.extend(
            external
                .iter()
                .map(|(number, hit)| Reading::with_neighbours(*number, hit)),
        );
        self.parsed(&files, |name| {
            [own_words(name), looser_words(name)].concat()
        })
    }

    /// Every outline that may declare or define the symbol, each once.
    pub fn written(&self, symbol: &Symbol) -> Vec<&Outline> {
        let farther = self.get(&self.found.farther, symbol, || self.search_farther());
        // The farther search reads more of a file.
        let mut fuller: HashMap<_, _> = farther
            .iter()
            .map(|outline| (&outline.file, &**outline))
            .collect();
        let mut outlines = self.written_in_workspace(symbol);
        for outline in &mut outlines {
            *outline = fuller.remove(&outline.file).unwrap_or(outline);
        }
        outlines.extend(
            farther
                .iter()
                .filter_map(|outline| fuller.remove(&outline.file)),
        );
        outlines
    }

    /// The kinds of the scopes around a symbol, from the files that name it.
    pub fn scopes(&self, symbol: &Symbol) -> Scopes {
        scopes_of(symbol, &self.written(symbol))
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
                .is_none_or(|outputs| !input.file.path.starts_with(&outputs.root))
            {
                elsewhere.insert(&*input.file.path);
            }
        }
        let mut files = self.files().to_vec();
        files.extend(elsewhere.into_iter().map(PathBuf::from));
        files
    }

    /// The libraries on the search path that export it, best first.
    pub fn system(&self, symbol: &Symbol) -> &[SystemLibrary] {
        self.exporters(&symbol.spelled)
    }

    /// The same for the C function that a global C++ one is named after.
    pub fn system_as_c(&self, symbol: &Symbol) -> &[SystemLibrary] {
        c_name(&symbol.name).map_or(&[], |name| self.exporters(name))
    }

    fn exporters(&self, spelled: &str) -> &[SystemLibrary] {
        let found = self.found.system.get_or_init(|| self.search_system());
        found.get(spelled).map_or(&[], Vec::as_slice)
    }

    fn search_system(&self) -> HashMap<String, Vec<SystemLibrary>> {
        let mut wanted = Vec::from_iter(self.unbuilt().into_iter().map(|(_, symbol)| symbol));
        let names = BTreeSet::from_iter(wanted.iter().filter_map(|symbol| c_name(&symbol.name)));
        let plain = Vec::from_iter(names.into_iter().map(Symbol::new));
        wanted.extend(&plain);
        let libraries = self.system_libraries();
        let paths: Vec<_> = libraries
            .iter()
            .map(|library| library.path.clone())
            .collect();
        let matcher = Matcher::new(wanted.iter().copied().enumerate());
        let mut found = HashMap::<_, Vec<_>>::default();
        for (number, sighting) in matcher.definitions(self.workspace, &paths) {
            if !sighting.needs_version {
                let library = libraries
                    .iter()
                    .find(|library| *library.path == *sighting.file.path);
                let own = found.entry(wanted[number].spelled.clone()).or_default();
                own.extend(library.cloned());
            }
        }
        for libraries in found.values_mut() {
            let all = libraries.clone();
            libraries.sort_by_cached_key(|library| library.rank(&all));
            libraries.dedup();
        }
        found
    }

    fn system_libraries(&self) -> Vec<SystemLibrary> {
        let replay = self.failures.iter().find_map(Failure::replay);
        let needed = replay.map_or(&[][..], |replay| &replay.needed);
        self.search_path().all(needed, &self.workspace.gaps)
    }

    /// Without the folders in `bazel-out`.
    pub(super) fn search_path(&self) -> SearchPath {
        let workspace = self.workspace;
        if let Some(summaries) = self.summaries() {
            return summaries.search.clone();
        }
        let Some(replay) = self.failures.iter().find_map(Failure::replay) else {
            let driver = workspace
                .detected_toolchain()
                .map(|toolchain| toolchain.driver.clone());
            return Toolchain::host(driver).search;
        };
        let root = workspace.outputs.as_ref().map(|outputs| &outputs.root);
        replay
            .search
            .filtered(|folder| root.is_none_or(|root| !folder.starts_with(root)))
    }
}

/// A statement that declares or defines a name holds one of these.
fn own_words(name: &Name) -> Vec<&str> {
    let mut words = vec![name.key_word()];
    words.extend(name.is_operator().then_some("operator"));
    words
}

/// Words that a file may hold where it makes a name without spelling it out: the class, or what a macro pastes onto.
pub fn looser_words(name: &Name) -> Vec<&str> {
    const MIN_LENGTH: usize = 4;
    if let Some(class) = Scopes::of(name).class_of(name)
        && !name.is_class_data()
        && !name.leaf.word.starts_with("FLAGS_")
    {
        return vec![class];
    }
    // A class in lower case reads as a namespace, and an operand may go by an alias.
    if name.is_operator() {
        return name.owner().last().copied().into_iter().collect();
    }
    let word = name.leaf.word.as_str();
    let mut stems = Vec::new();
    // `FLAGS_verbose`.
    if let Some((prefix, rest)) = word.split_once('_')
        && !prefix.contains(char::is_lowercase)
    {
        stems.push(rest);
    }
    // `u_strlen_72`.
    for (at, _) in word.match_indices('_') {
        let (stem, suffix) = word.split_at(at);
        if suffix.matches('_').count() <= 2
            && suffix.ends_with(|letter: char| letter.is_ascii_digit())
        {
            stems.push(stem);
        }
    }
    stems.retain(|stem| stem.len() >= MIN_LENGTH);
    stems
}
