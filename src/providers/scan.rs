//! One parallel pass over many files' symbol tables, keeping only the symbols in question.

use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use rayon::prelude::*;

use crate::binary::{self, Binding, Contents, ObjectFile, Selection, Summary, TableSymbol};
use crate::link::script_inputs;
use crate::symbol::Symbol;

/// A symbol in one file's table.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub file: ObjectFile,
    pub symbol: Symbol,
    pub binding: Binding,
    pub is_hidden: bool,
    pub is_shared: bool,
    pub version: String,
    pub needs_version: bool,
}

/// `pick` gives the numbers of the questions that a symbol answers. Files that cannot be read are passed over.
pub fn scan<Picked: IntoIterator<Item = usize>>(
    files: &[PathBuf],
    selection: Selection<'_>,
    pick: impl Fn(&TableSymbol<'_>) -> Picked + Sync,
) -> Vec<(usize, Sighting)> {
    files
        .par_iter()
        .flat_map_iter(|path| scan_file(path, selection, &pick, true))
        .collect()
}

fn scan_file<Picked: IntoIterator<Item = usize>>(
    path: &Path,
    selection: Selection<'_>,
    pick: &(impl Fn(&TableSymbol<'_>) -> Picked + Sync),
    follows_script: bool,
) -> Vec<(usize, Sighting)> {
    let whole = ObjectFile::whole(path);
    let digest = |summary: Summary| {
        let sighting = |symbol: &TableSymbol<'_>| Sighting {
            file: whole.clone(),
            symbol: Symbol::new(&symbol.name.to_str_lossy()),
            binding: symbol.binding,
            is_hidden: symbol.hidden,
            is_shared: summary.dynamic.is_some(),
            version: symbol.version.to_str_lossy().into_owned(),
            needs_version: symbol.needs_version,
        };
        let mut found = Vec::new();
        for symbol in summary.symbols() {
            found.extend(
                pick(&symbol)
                    .into_iter()
                    .map(|question| (question, sighting(&symbol))),
            );
        }
        found
    };
    let at = |file: ObjectFile, found: Vec<(usize, Sighting)>| {
        found.into_iter().map(move |(question, sighting)| {
            (
                question,
                Sighting {
                    file: file.clone(),
                    ..sighting
                },
            )
        })
    };
    match binary::read(path, selection, digest) {
        Ok(Contents::Object(found)) => found,
        Ok(Contents::Archive(members)) => members
            .into_iter()
            .flat_map(|(file, found)| at(file, found.unwrap_or_default()))
            .collect(),
        // What a script such as `libm.so` leads to counts as its own.
        Ok(Contents::Text(text)) if follows_script => script_inputs(path, &text)
            .iter()
            .flat_map(|input| at(whole.clone(), scan_file(input, selection, pick, false)))
            .collect(),
        _ => Vec::new(),
    }
}

/// A filter for tables that hold any of these words. `None` where it would not pay.
pub fn word_filter<'a>(
    words: impl IntoIterator<Item = &'a str>,
    ignores_case: bool,
) -> Option<AhoCorasick> {
    const MAX_WORDS: usize = 2000;
    let words = Vec::from_iter(words.into_iter().collect::<std::collections::BTreeSet<_>>());
    if words.len() > MAX_WORDS || words.iter().any(|word| word.is_empty()) {
        return None;
    }
    AhoCorasick::builder()
        .match_kind(aho_corasick::MatchKind::LeftmostFirst)
        .ascii_case_insensitive(ignores_case)
        .build(words)
        .ok()
}

/// Finds the wanted symbols among table entries: raw ones by their bytes, and a log's by their structure.
pub struct Matcher<'a> {
    raw: foldhash::HashMap<&'a [u8], usize>,
    demangled: foldhash::HashMap<&'a crate::symbol::Name, usize>,
    key_words: foldhash::HashSet<&'a [u8]>,
    pub filter: Option<AhoCorasick>,
}

impl<'a> Matcher<'a> {
    pub fn new(wanted: impl Iterator<Item = (usize, &'a Symbol)>) -> Self {
        let (raw, demangled): (Vec<_>, Vec<_>) = wanted.partition(|(_, symbol)| symbol.is_raw());
        // Some of the standard library's names are abbreviated in mangled form, and a global operator has no word.
        let word = |symbol: &'a Symbol| match symbol.name.key_word() {
            "operator" | "basic_string" | "basic_ostream" | "basic_istream" | "allocator"
            | "std" => "",
            _ if symbol.name.is_operator() && symbol.name.scope.is_empty() => "",
            word => word,
        };
        Self {
            filter: word_filter(
                raw.iter()
                    .map(|(_, symbol)| symbol.spelled.as_str())
                    .chain(demangled.iter().map(|(_, symbol)| word(symbol))),
                false,
            )
            .filter(|filter| filter.patterns_len() <= 64),
            key_words: demangled
                .iter()
                .map(|(_, symbol)| word(symbol).as_bytes())
                .collect(),
            raw: raw
                .iter()
                .map(|(number, symbol)| (symbol.spelled.as_bytes(), *number))
                .collect(),
            demangled: demangled
                .iter()
                .map(|(number, symbol)| (&symbol.name, *number))
                .collect(),
        }
    }

    pub fn find(&self, name: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let by_structure = || {
            let is_short = || name.len() < 64 && self.key_words.contains(&b""[..]);
            let may_match = !self.demangled.is_empty()
                && (is_short()
                    || crate::symbol::identifiers(name)
                        .iter()
                        .any(|word| self.key_words.contains(word)));
            may_match.then(|| {
                self.demangled
                    .get(&Symbol::new(&name.to_str_lossy()).name)
                    .copied()
            })?
        };
        self.raw
            .get(name)
            .copied()
            .into_iter()
            .chain(by_structure())
    }

    pub fn definitions(&self, files: &[PathBuf]) -> Vec<(usize, Sighting)> {
        scan(
            files,
            Selection {
                locals: false,
                words: self.filter.as_ref(),
            },
            |symbol| {
                symbol
                    .is_global_definition()
                    .then(|| self.find(symbol.name))
                    .into_iter()
                    .flatten()
            },
        )
    }
}
