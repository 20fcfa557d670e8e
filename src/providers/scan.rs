//! One parallel pass over many files' symbol tables, keeping only the symbols in question.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::bazel::Workspace;
use crate::binary::{self, Binding, Contents, ObjectFile, Selection, Summary, TableSymbol};
use crate::label::Label;
use crate::link::script_inputs;
use crate::symbol::{Name, Symbol, identifiers, leading_words};

/// Only this much of a name's start is compared, or a long one would cost the square of its length.
const MAX_START_BYTES: usize = 200;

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
    /// The target whose summary has it. The build that wrote that has just ended, and the file may be only remote.
    pub listed_by: Option<Label>,
}

/// Each with the number of a question that it answers.
pub type Sightings = Vec<(usize, Sighting)>;

/// `pick` gives the numbers of the questions that a symbol answers. A file that cannot be read is recorded as a gap.
pub fn scan<Picked: IntoIterator<Item = usize>>(
    workspace: &Workspace,
    files: &[PathBuf],
    selection: Selection<'_>,
    pick: impl Fn(&TableSymbol<'_>) -> Picked + Sync,
) -> Sightings {
    let _phase = tracing::debug_span!("symbol tables", files = files.len()).entered();
    let scanner = Scanner {
        workspace,
        selection,
        pick,
    };
    // Sizes differ by thousands, and large libraries of one name stand side by side.
    const MIN_BATCHES: usize = 512;
    files
        .par_iter()
        .with_max_len(files.len() / MIN_BATCHES + 1)
        .flat_map_iter(|path| scanner.file(path, true))
        .collect()
}

struct Scanner<'a, Pick> {
    workspace: &'a Workspace,
    selection: Selection<'a>,
    pick: Pick,
}

impl<Picked: IntoIterator<Item = usize>, Pick: Fn(&TableSymbol<'_>) -> Picked + Sync>
    Scanner<'_, Pick>
{
    fn file(&self, path: &Path, follows_script: bool) -> Sightings {
        let whole = ObjectFile::whole(path);
        let mut found = Vec::new();
        match binary::read(path, self.selection, |summary, _| {
            self.table(&whole, &summary)
        }) {
            Ok(Contents::Object(sightings)) => found = sightings,
            Ok(Contents::Archive { members, .. }) => {
                for (member, sightings) in members {
                    match sightings {
                        Ok(sightings) => add_as(&member, sightings, &mut found),
                        Err(error) => self.record(path, &error.context("a member")),
                    }
                }
            }
            // What a script such as `libm.so` leads to counts as its own.
            Ok(Contents::Text(text)) if follows_script => {
                for input in script_inputs(path, &text)
                    .iter()
                    .filter(|input| input.exists())
                {
                    add_as(&whole, self.file(input, false), &mut found);
                }
            }
            Ok(Contents::Text(_)) => {}
            Err(error) => self.record(path, &error),
        }
        found
    }

    fn table(&self, file: &ObjectFile, summary: &Summary) -> Sightings {
        let mut found = Vec::new();
        for symbol in summary.symbols() {
            for question in (self.pick)(&symbol) {
                let sighting = Sighting {
                    file: file.clone(),
                    symbol: Symbol::new(&symbol.name.to_str_lossy()),
                    binding: symbol.binding,
                    is_hidden: symbol.hidden,
                    is_shared: summary.dynamic.is_some(),
                    version: symbol.version.to_str_lossy().into_owned(),
                    needs_version: symbol.needs_version,
                    listed_by: None,
                };
                found.push((question, sighting));
            }
        }
        found
    }

    /// Outside `bazel-out`, a file that is only named like an object, such as a model's `.obj`, is no gap.
    fn record(&self, path: &Path, error: &anyhow::Error) {
        let is_output = self
            .workspace
            .outputs
            .as_ref()
            .is_some_and(|outputs| outputs.holds(path));
        if is_output || !matches!(binary::has_known_format(path), Ok(false)) {
            self.workspace.gaps.record_unread(path, error);
        }
    }
}

fn add_as(file: &ObjectFile, sightings: Sightings, found: &mut Sightings) {
    for (question, sighting) in sightings {
        found.push((
            question,
            Sighting {
                file: file.clone(),
                ..sighting
            },
        ));
    }
}

/// A filter for tables that hold any of these words. `None` where it would not pay.
pub fn word_filter<'a>(
    words: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Option<AhoCorasick> {
    // The start of a word filters as well as all of it, and a long one is slow to build a filter for.
    const MAX_WORD_BYTES: usize = 200;
    let starts = words
        .into_iter()
        .map(|word| &word[..word.floor_char_boundary(MAX_WORD_BYTES)]);
    let words: BTreeSet<_> = starts.collect();
    if words.len() > most || words.contains("") {
        return None;
    }
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words)
        .ok()
}

/// Finds the wanted symbols among table entries: raw ones by their bytes, and a log's by their structure.
#[derive(Default)]
pub struct Matcher<'a> {
    raw: HashMap<&'a [u8], usize>,
    demangled: HashMap<&'a Name, usize>,
    key_words: HashSet<&'a [u8]>,
    /// What [`leading_words`] may give for the demangled ones. It spares demangling most of the other names.
    starts: HashSet<Vec<u8>>,
    /// Whether one of the demangled is the standard library's. Its templates have every other name among their arguments.
    has_standard_name: bool,
    /// Whether one is a vtable, a thunk or the like.
    has_special_name: bool,
    filter: Option<AhoCorasick>,
}

impl<'a> Matcher<'a> {
    pub fn new(wanted: impl IntoIterator<Item = (usize, &'a Symbol)>) -> Self {
        /// With more, searching a string table costs more than looking each of its names up.
        const MAX_FILTER_WORDS: usize = 64;
        let mut matcher = Self::default();
        let mut words = Vec::new();
        for (number, symbol) in wanted {
            if symbol.is_raw() {
                matcher.raw.insert(symbol.spelled.as_bytes(), number);
                words.push(telling_part(symbol));
            } else {
                let word = mangled_word(&symbol.name);
                matcher.demangled.insert(&symbol.name, number);
                matcher.key_words.insert(word.as_bytes());
                matcher.add_starts(&symbol.name);
                matcher.has_standard_name |= symbol.name.words().contains(&"std");
                matcher.has_special_name |=
                    symbol.name.special.is_some() || symbol.demangled.contains(" for ");
                words.push(word);
            }
        }
        Self {
            filter: word_filter(words, MAX_FILTER_WORDS),
            ..matcher
        }
    }

    fn add_starts(&mut self, name: &Name) {
        let mut start = Vec::new();
        for word in name.words() {
            start.extend(format!("{}{word}", word.len()).bytes());
            self.starts
                .insert(start[..start.len().min(MAX_START_BYTES)].to_vec());
            if start.len() >= MAX_START_BYTES {
                break;
            }
        }
    }

    fn by_structure(&self, name: &[u8]) -> Option<usize> {
        const MAX_WORDLESS_BYTES: usize = 64;
        let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with_str(start));
        if self.demangled.is_empty()
            || (!self.has_standard_name && starts_with(&["_ZSt", "_ZNSt", "_ZNKSt"]))
            || (!self.has_special_name && starts_with(&["_ZT", "_ZGV"]))
        {
            return None;
        }
        let start = leading_words(name);
        if !start.is_empty()
            && !self
                .starts
                .contains(&start[..start.len().min(MAX_START_BYTES)])
        {
            return None;
        }
        let is_standard_operator =
            name.starts_with(b"_ZSt") && name.get(4).is_some_and(u8::is_ascii_lowercase);
        let may_be_wordless = (name.len() < MAX_WORDLESS_BYTES || is_standard_operator)
            && self.key_words.contains(&b""[..]);
        if !may_be_wordless
            && !identifiers(name)
                .iter()
                .any(|word| self.key_words.contains(word))
        {
            return None;
        }
        let name = Symbol::new(&name.to_str_lossy()).name;
        match self.demangled.get(&name) {
            None if !name.leaf.abi_tags.is_empty() => {
                self.demangled.get(&name.with_lost_parameters())
            }
            exact => exact,
        }
        .copied()
    }

    pub fn number_of(&self, name: &str) -> Option<usize> {
        self.raw.get(name.as_bytes()).copied()
    }

    pub fn definitions(&self, workspace: &Workspace, files: &[PathBuf]) -> Sightings {
        if self.raw.is_empty() && self.demangled.is_empty() {
            return Vec::new();
        }
        let selection = Selection {
            locals: false,
            words: self.filter.as_ref(),
        };
        scan(workspace, files, selection, |symbol| {
            let mut numbers = [None, None];
            if symbol.is_global_definition() {
                numbers = [
                    self.raw.get(symbol.name).copied(),
                    self.by_structure(symbol.name),
                ];
            }
            numbers.into_iter().flatten()
        })
    }
}

/// Most names of a library start alike, and a filter is slow where many places look like a word's start.
fn telling_part(symbol: &Symbol) -> &str {
    const MIN_BYTES: usize = 5;
    let word = symbol.name.key_word();
    if word.len() >= MIN_BYTES && symbol.spelled.contains(word) {
        word
    } else {
        &symbol.spelled
    }
}

/// A word that the mangled name holds, or none: the standard library's are abbreviated, and a global operator has no word.
fn mangled_word(name: &Name) -> &str {
    match name.key_word() {
        "operator" | "basic_string" | "basic_ostream" | "basic_istream" | "allocator" | "std" => "",
        _ if name.is_operator() && name.scope.is_empty() => "",
        word => word,
    }
}
