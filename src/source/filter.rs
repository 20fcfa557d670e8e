//! The text filter that picks the few files worth parsing for a name, the likeliest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use super::contents::SourceFile;
use super::skeleton::looks_like_macro;
use super::tokens::is_word_byte;
use super::word_finder::{WordFinder, is_operator_word};
use crate::bazel::Workspace;
use crate::evidence::{Gap, Limit};
use crate::label::SourcePath;

/// A name as common as `init` would otherwise have much of a large repository parsed.
const MAX_FILES_PER_NAME: usize = 500;

/// Words of the macros that stand in function bodies.
const ASSERTIONS: [&str; 6] = ["EXPECT", "ASSERT", "CHECK", "RETURN", "LOG", "TEST"];

/// How a word stands on its line, the least telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stance {
    /// In a comment, after `.` or `->`, or in what a statement returns or assigns.
    Call,
    /// In what looks like an expression, or a statement of its own.
    Use,
    /// After a type, on an indented line, as a member's declaration does.
    Indented,
    /// On a line that starts at the margin, as a definition's does.
    AtMargin,
}

/// All that a file's lines show of one word.
#[derive(Clone, Copy)]
struct Signs {
    /// The most telling one.
    stance: Stance,
    /// It follows `::` other than in a call, as a member's name does where it is defined.
    is_qualified: bool,
    /// It is the name of a class that the file declares, or of a namespace that it opens, which may be spelled alike.
    is_class: bool,
    /// It qualifies a definition, or stands in an instantiation or in a macro or its call.
    is_built_on: bool,
    /// It qualifies an operator or, as a class, a definition. Or it stands in a template's head, a macro or its call.
    may_have_member: bool,
}

/// Why a file is worth parsing.
#[derive(Clone, Copy, Default)]
pub struct Promise {
    /// It may declare or define the name.
    pub has_name: bool,
    /// It may define members of a class with this name, or have a macro make something of the word.
    pub builds_on_word: bool,
    /// It may define a member of a class with this name, or an operator in such a namespace.
    pub may_have_member: bool,
}

/// The positions of the files that hold all of a list's words, each with what it promises.
pub type Holders = BTreeMap<usize, Promise>;

/// A list starts with its most telling word.
pub fn files_with(
    workspace: &Workspace,
    files: &[SourceFile<'_>],
    queries: &[Vec<String>],
) -> Vec<Holders> {
    let distinct: BTreeSet<_> = queries
        .iter()
        .flatten()
        .filter(|word| !word.is_empty())
        .collect();
    let words = Vec::from_iter(distinct);
    let finder = match WordFinder::new(&words) {
        Ok(finder) if !words.is_empty() => finder,
        Ok(_) => return vec![Holders::new(); queries.len()],
        // With no filter, every file is a hit, and the limit on files says so.
        Err(_) => {
            return queries
                .iter()
                .map(|query| {
                    likeliest(workspace, query, (0..files.len()).collect(), |_| Promise {
                        has_name: true,
                        builds_on_word: true,
                        may_have_member: true,
                    })
                })
                .collect();
        }
    };
    let positions = |query: &Vec<String>| {
        Vec::from_iter(query.iter().flat_map(|word| words.binary_search(&word)))
    };
    let lists: Vec<_> = queries.iter().map(positions).collect();
    // The last word is a class if there is one, and the rarer.
    let mut by_last_word = vec![Vec::new(); words.len()];
    for (number, list) in lists.iter().enumerate() {
        if let Some(last) = list.last() {
            by_last_word[*last].push(number);
        }
    }
    let search = TextSearch {
        finder,
        lists: &lists,
        by_last_word,
    };
    let read = |file: &SourceFile<'_>| {
        file.read(workspace)
            .map(|text| search.run(&text))
            .unwrap_or_default()
    };
    let (numbers, found): (Vec<_>, Vec<_>) = files.par_iter().map(read).unzip();
    let mut holders = vec![Vec::new(); queries.len()];
    for (file, numbers) in numbers.into_iter().enumerate() {
        for number in numbers {
            holders[number].push(file);
        }
    }
    let mut answers = Vec::new();
    for ((query, wanted), mut hits) in queries.iter().zip(&lists).zip(holders) {
        if hits.len() > MAX_FILES_PER_NAME {
            hits.sort_by_cached_key(|file| {
                Reverse((
                    is_named_after(files[*file].path, query),
                    found[*file][&wanted[0]].stance,
                ))
            });
        }
        answers.push(likeliest(workspace, query, hits, |file| {
            let signs = |word: &usize| found[file][word];
            let (own, class) = (
                signs(&wanted[0]),
                wanted
                    .get(1)
                    .filter(|_| !is_operator_word(&query[1]))
                    .map(signs),
            );
            let may_be_member = class.is_none_or(|class| {
                (own.is_qualified && class.is_built_on)
                    || class.is_class
                    || !files[file].path.is_compiled()
            });
            Promise {
                has_name: own.stance != Stance::Call && may_be_member,
                builds_on_word: own.is_built_on || own.is_class,
                may_have_member: own.may_have_member || own.is_class,
            }
        }));
    }
    answers
}

fn likeliest(
    workspace: &Workspace,
    query: &[String],
    ranked: Vec<usize>,
    promise: impl Fn(usize) -> Promise,
) -> Holders {
    if ranked.len() > MAX_FILES_PER_NAME {
        let limit = Limit::FilesWithWord {
            word: query[0].clone(),
            parsed: MAX_FILES_PER_NAME,
        };
        workspace.gaps.record(Gap::Limit(limit));
    }
    let kept = ranked.into_iter().take(MAX_FILES_PER_NAME);
    kept.map(|file| (file, promise(file))).collect()
}

/// `executor_cache.cc` for `ExecutorCache`.
fn is_named_after(file: &SourcePath, words: &[String]) -> bool {
    let stem = file
        .path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(['_', '-'], "");
    words
        .iter()
        .any(|word| word.replace('_', "").eq_ignore_ascii_case(&stem))
}

struct TextSearch<'a> {
    finder: WordFinder<'a>,
    /// Each as the positions of its words.
    lists: &'a [Vec<usize>],
    by_last_word: Vec<Vec<usize>>,
}

impl TextSearch<'_> {
    /// The numbers of the lists that a text has whole, and what it shows of their words.
    fn run(&self, text: &[u8]) -> (Vec<usize>, HashMap<usize, Signs>) {
        let mut places = HashMap::<_, Vec<_>>::default();
        self.finder.for_each(text, |word, place| {
            places.entry(word).or_default().push(place)
        });
        let mut numbers: Vec<_> = places
            .keys()
            .flat_map(|word| &self.by_last_word[*word])
            .copied()
            .collect();
        numbers.retain(|number| {
            self.lists[*number]
                .iter()
                .all(|word| places.contains_key(word))
        });
        let mut held = HashMap::default();
        for word in numbers.iter().flat_map(|number| &self.lists[*number]) {
            for place in places.remove(word).unwrap_or_default() {
                let new = signs(text, place);
                let known = held.entry(*word).or_insert(new);
                known.stance = known.stance.max(new.stance);
                known.is_qualified |= new.is_qualified;
                known.is_class |= new.is_class;
                known.is_built_on |= new.is_built_on;
                known.may_have_member |= new.may_have_member;
            }
        }
        (numbers, held)
    }
}

fn signs(text: &[u8], place: Range<usize>) -> Signs {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    // A generated file can be one long line.
    const REACH: usize = 400;
    let near = &before[before.len().saturating_sub(REACH)..];
    let line = &near[memchr::memrchr(b'\n', near).map_or(0, |end| end + 1)..];
    let stance = stance(line);
    if stance == Stance::Call {
        return Signs {
            stance,
            is_qualified: false,
            is_class: false,
            is_built_on: false,
            may_have_member: false,
        };
    }
    let start = line.trim_ascii_start();
    let first = &start[..start.iter().take_while(|byte| is_word_byte(**byte)).count()];
    let is_macro = first.to_str().is_ok_and(looks_like_macro)
        && !ASSERTIONS.iter().any(|word| holds(first, word));
    let qualifies = after.starts_with(b"::") || after.starts_with(b"<");
    let starts_statement = start.is_empty() || start.len() == line.len() || first == b"template";
    let follows_type =
        memchr::memchr_iter(b'(', line).count() == memchr::memchr_iter(b')', line).count();
    let is_class_like = text[place.start].is_ascii_uppercase();
    let is_argument = matches!(after.trim_ascii_start().first(), Some(b',' | b')'));
    Signs {
        stance,
        is_qualified: near.trim_ascii_end().ends_with(b"::"),
        is_class: ["class ", "struct ", "union "]
            .iter()
            .any(|word| holds(line, word))
            || (holds(line, "namespace ") && !holds(line, "using ") && !holds(line, "//")),
        is_built_on: is_macro
            || starts_statement
            || line.find_byteset(b";{#").is_some()
            || (qualifies && follows_type),
        may_have_member: is_macro
            || first == b"template"
            || start.starts_with(b"#define")
            || (start.is_empty() && is_argument)
            || after.starts_with(b"<")
            || after.starts_with(b"::operator")
            || (is_class_like && qualifies),
    }
}

/// On part of a line, a searcher takes longer to set up than to run.
fn holds(line: &[u8], piece: &str) -> bool {
    let piece = piece.as_bytes();
    memchr::memchr_iter(piece[0], line).any(|start| line[start..].starts_with(piece))
}

/// `line` is what stands before the word.
fn stance(line: &[u8]) -> Stance {
    let is_indented = line.starts_with(b" ") || line.starts_with(b"\t");
    let is_value = holds(line, "return ")
        || (holds(line, " = ") && !holds(line, "template") && !line.contains(&b','));
    // Several statements may share a line.
    let is_one_statement = line.find_byteset(b";{}").is_none();
    if line.ends_with(b".")
        || line.ends_with(b"->")
        || line.trim_start().starts_with(b"//")
        || (is_indented && is_value && is_one_statement)
    {
        return Stance::Call;
    }
    let is_expression =
        line.find_byteset(b"{=(.;/").is_some() || holds(line, "->") || holds(line, "return ");
    if is_expression {
        Stance::Use
    } else if !is_indented {
        Stance::AtMargin
    } else if line.trim().is_empty() || !line.trim_start().contains(&b' ') {
        Stance::Use
    } else {
        Stance::Indented
    }
}
