//! The searches of source files: which hold a symbol's words, and how much of each to parse.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{ByNumber, FEW_SYMBOLS, Index, grouped, is_plain_function};
use crate::file_kind::FileKind;
use crate::label::SourcePath;
use crate::source::{Entity, Hit, Outline, Reach, Shape, scopes_of, words_to_find};
use crate::symbol::{Name, ScopeKind, Scopes, Symbol};

/// A file with more is cut down for each symbol, where those are many.
const FEW_ENTITIES: usize = 500;

/// Up to this many files with a word are all parsed whole.
const FEW_FILES: usize = 16;

/// A symbol's number, and words that a file must hold.
type Query = (usize, Vec<String>);

/// A file that is to be parsed for the sake of a symbol.
struct Reading<'a> {
    number: usize,
    file: &'a SourcePath,
}

impl<'a> Reading<'a> {
    fn of(number: usize, hit: &'a Hit) -> Self {
        Self {
            number,
            file: &hit.file,
        }
    }
}

impl Index<'_> {
    /// The hits for each list of queries, from one pass over the files.
    fn find<const N: usize>(&self, reach: Reach, lists: [&[Query]; N]) -> [Vec<(usize, Hit)>; N] {
        let queries = lists.iter().copied().flatten();
        let words = Vec::from_iter(queries.map(|(_, words)| words.clone()));
        let mut answers = self.sources.find(reach, &words).into_iter();
        lists.map(|list| {
            let mut found = Vec::new();
            for ((number, _), hits) in list.iter().zip(&mut answers) {
                found.extend(hits.into_iter().map(|hit| (*number, hit)));
            }
            found
        })
    }

    /// The workspace's files that hold the symbol's words.
    fn hits(&self, symbol: &Symbol) -> &[Hit] {
        self.get(&self.found.hits, symbol, || {
            let searched = self.searched().into_iter();
            let queries = searched.map(|(number, symbol)| (number, words_to_find(&symbol.name)));
            let [hits] = self.find(Reach::Workspace, [&Vec::from_iter(queries)]);
            grouped(hits)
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

    /// Except for a class's data, only the statements with a word that `focus` gives for a symbol are parsed.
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
            if self.wanted[reading.number].name.is_class_data() {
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
            sources.outline_if_named(file, &names.flat_map(focus).chain(later).collect())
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
        let mut calls = Vec::new();
        for (number, symbol) in self.within_limit(unplaced) {
            let promising = self
                .hits_worth_parsing(symbol)
                .into_iter()
                .filter(|hit| hit.promise.has_name || hit.promise.builds_on_word);
            files.extend(promising.map(|hit| Reading::of(number, hit)));
            exact.push((number, words_to_find(&symbol.name)));
            // A macro's caller may hold none of the name's words.
            let macros = self.macros_declaring(symbol).into_iter();
            calls.extend(macros.map(|name| (number, vec![name])));
            loose.extend(
                looser_words(&symbol.name)
                    .into_iter()
                    .map(|word| (number, vec![word.to_owned()])),
            );
        }
        let [by_loose_word, callers] = self.find(Reach::Workspace, [&loose, &calls]);
        let mut by_symbol = grouped(by_loose_word);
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
            files.extend(hits.iter().map(|hit| Reading::of(number, hit)));
        }
        let external = self.find(Reach::External, [&exact, &loose]).concat();
        files.extend(
            external
                .iter()
                .map(|(number, hit)| Reading::of(*number, hit)),
        );
        let mut found = self.parsed(&files, all_words);
        for (number, outlines) in self.defining_by_macro(&callers) {
            found.entry(number).or_default().extend(outlines);
        }
        found
    }

    fn macros_declaring(&self, symbol: &Symbol) -> Vec<String> {
        let headers = self.headers_naming(symbol).into_iter();
        Vec::from_iter(
            headers.flat_map(|header| self.sources.macros_declaring(header, &symbol.name)),
        )
    }

    /// The other callers make the function for other types, which is no near miss.
    fn defining_by_macro(&self, callers: &[(usize, Hit)]) -> ByNumber<Arc<Outline>> {
        let sources = callers
            .iter()
            .filter(|(_, hit)| hit.file.is_compiled() && hit.promise.builds_on_word);
        let files = Vec::from_iter(sources.map(|(number, hit)| Reading::of(*number, hit)));
        let mut found = self.parsed(&files, all_words);
        for (number, outlines) in &mut found {
            outlines.retain(|outline| {
                let mut definitions = outline
                    .entities
                    .iter()
                    .filter(|entity| entity.is_definition);
                definitions.any(|entity| {
                    self.sources
                        .fits_but_for_linkage(entity, &outline.file, self.wanted[*number])
                })
            });
        }
        found
    }

    /// Whether a source has the name from a header's macro, and gives that no part of it.
    pub fn has_only_by_macro(&self, file: &SourcePath, symbol: &Symbol) -> bool {
        let words = all_words(&symbol.name);
        let is_spelled_out = |entity: &Entity| {
            let has = |word: &&str| {
                self.sources
                    .mentions(&entity.file, word, entity.line..=entity.line)
                    == Some(true)
            };
            entity.is_definition && entity.fits_in_either_language(symbol) && words.iter().any(has)
        };
        file.is_compiled()
            && !self.macros_declaring(symbol).is_empty()
            && !self
                .outline_about(file, symbol)
                .entities
                .iter()
                .any(is_spelled_out)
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
}

/// A statement that declares or defines a name holds one of these.
fn own_words(name: &Name) -> Vec<&str> {
    let mut words = vec![name.key_word()];
    words.extend(name.is_operator().then_some("operator"));
    words
}

fn all_words(name: &Name) -> Vec<&str> {
    [own_words(name), looser_words(name)].concat()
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
