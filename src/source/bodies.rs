//! Which files seem to define a function of some name. One quick pass over all sources, with no parser.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;
use memchr::memmem::Finder;
use rayon::prelude::*;

use super::conditions::{MAX_FRAGMENTS, ReadFragment};
use super::contents::SourceFile;
use super::parameter::is_built_in;
use super::skeleton::looks_like_macro;
use super::tokens::{included_path, is_word_byte, non_code};
use crate::bazel::Workspace;
use crate::label::SourcePath;
use crate::symbol::ScopeKind;

const NO_FUNCTIONS: [&str; 9] = [
    "catch",
    "constexpr",
    "for",
    "if",
    "main",
    "return",
    "sizeof",
    "switch",
    "while",
];
const MAX_HEAD_BYTES: usize = 4000;
const MAX_NAMESPACES: usize = 16;
const MAX_OLD_STYLE_PARAMETERS: usize = 16;
/// The word for `operator new` and `operator delete`.
pub const ALLOCATOR: &str = "operator-new";

/// The last word of a function's name, and the class before it if one is written.
type BodyName<'t> = (&'t str, Option<&'t str>);
/// The hashes of those two. A large checkout has millions of names, and a collision only adds a file to look at.
type NameKey = (u64, u64);

#[derive(Default)]
struct FileBodies {
    /// With a space after each.
    words: String,
    keys: Vec<NameKey>,
}

pub struct Bodies {
    files: Vec<(SourcePath, FileBodies)>,
    positions: HashMap<SourcePath, usize>,
    /// Sorted, each with its file's position.
    definitions: Vec<(NameKey, usize)>,
}

fn hash(text: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

impl Bodies {
    pub fn read(
        workspace: &Workspace,
        files: &[SourceFile<'_>],
        read_fragment: ReadFragment<'_>,
    ) -> Self {
        let _phase = tracing::debug_span!("bodies", files = files.len()).entered();
        let read = |file: &SourceFile<'_>| {
            let text = file.read(workspace).unwrap_or_default();
            FileBodies::read(file.path, &text.to_str_lossy(), read_fragment)
        };
        let files: Vec<_> = files
            .par_iter()
            .map(|file| (file.path.clone(), read(file)))
            .collect();
        let mut definitions = Vec::new();
        for (position, (_, bodies)) in files.iter().enumerate() {
            definitions.extend(bodies.keys.iter().map(|key| (*key, position)));
        }
        definitions.par_sort_unstable();
        let paths = files.iter().map(|(path, _)| path.clone());
        Self {
            positions: paths.zip(0..).collect(),
            files,
            definitions,
        }
    }

    fn of(&self, file: &SourcePath) -> Option<&FileBodies> {
        Some(&self.files[*self.positions.get(file)?].1)
    }

    /// The positions of the files with a name in this range.
    fn definers(&self, first: NameKey, last: NameKey) -> impl Iterator<Item = usize> {
        let start = self.definitions.partition_point(|(key, _)| *key < first);
        let within = self.definitions[start..]
            .iter()
            .take_while(move |(key, _)| *key <= last);
        within.map(|(_, position)| *position)
    }

    /// The last words of the functions that a file seems to define.
    pub fn words(&self, file: &SourcePath) -> impl Iterator<Item = &str> + use<'_> {
        self.of(file)
            .into_iter()
            .flat_map(|bodies| bodies.words.split_terminator(' '))
    }

    /// Those that two files share, as a focus takes them. `None` if one may be a macro, which makes another name.
    pub fn common_words(&self, own: &SourcePath, other: &SourcePath) -> Option<Vec<&str>> {
        let others = BTreeSet::from_iter(self.words(other));
        let common = self.words(own).filter(|word| others.contains(word));
        common
            .map(|word| match word {
                ALLOCATOR => Some("operator"),
                _ => (!looks_like_macro(word)).then_some(word),
            })
            .collect()
    }

    pub fn files_defining(&self, word: &str) -> impl Iterator<Item = &SourcePath> + use<'_> {
        let word = hash(word);
        self.definers((word, 0), (word, u64::MAX))
            .map(|position| &self.files[position].0)
    }

    /// Those that write this class before the name, or none.
    pub fn files_defining_in(&self, class: Option<&str>, word: &str) -> Vec<&SourcePath> {
        let class = class.filter(|class| ScopeKind::by_spelling(class) == ScopeKind::Class);
        let key = (hash(word), hash(class));
        self.definers(key, key)
            .map(|position| &self.files[position].0)
            .collect()
    }

    /// The other files that may define one of the functions that this one does.
    pub fn namesakes(&self, file: &SourcePath) -> Vec<&SourcePath> {
        let keys = self.of(file).into_iter().flat_map(|bodies| &bodies.keys);
        let positions: BTreeSet<_> = keys.flat_map(|key| self.definers(*key, *key)).collect();
        let all = positions
            .into_iter()
            .map(|position| &self.files[position].0);
        all.filter(|other| *other != file).collect()
    }
}

#[cfg(any(test, fuzzing))]
pub fn scan_bodies(file: &SourcePath, text: &str) {
    FileBodies::read(file, text, &|_, _| None);
}

impl FileBodies {
    /// With those of the fragments that the file includes, directly or not.
    fn read(file: &SourcePath, text: &str, read_fragment: ReadFragment<'_>) -> Self {
        let (mut bodies, mut seen) = (Self::default(), BTreeSet::from([file.clone()]));
        let mut unread = vec![(file.clone(), Cow::from(text))];
        while let Some((includer, text)) = unread.pop() {
            let (code, includes) = code_and_includes(&text);
            bodies.add(&code);
            let with_ending = includes.into_iter().filter(|written| written.contains('.'));
            for (fragment, text) in
                with_ending.filter_map(|written| read_fragment(&includer, written))
            {
                if seen.len() < MAX_FRAGMENTS && seen.insert(fragment.clone()) {
                    unread.push((fragment, text.into()));
                }
            }
        }
        bodies
    }

    fn add(&mut self, text: &[u8]) {
        let (mut names, mut namespaces) = (Vec::new(), BTreeSet::new());
        let (mut start, mut last_open, mut value_end) = (0, 0, 0);
        for end in memchr::memchr3_iter(b'{', b'}', b';', text) {
            if text[end] == b'{'
                && end >= value_end
                && end - start < MAX_HEAD_BYTES
                && let Some(length) = value_length(&text[end..])
                && balance(&text[start..end]).is_gt()
            {
                value_end = end + length;
            }
            if end < value_end {
                continue;
            }
            let has_body = text[end] == b'{' || text[..end].ends_with(b"default");
            if has_body && end - start < MAX_HEAD_BYTES {
                let head = text[start..end].trim_ascii();
                namespaces.extend(class_like_namespace(head));
                add_names(head, &mut names);
                if head.is_empty() && start > last_open {
                    add_names(old_style_head(&text[last_open..start]), &mut names);
                }
            }
            start = end + 1;
            if text[end] != b';' {
                last_open = start;
            }
        }
        names.sort_unstable();
        names.dedup();
        for (word, class) in names {
            self.words.extend([word, " "]);
            self.keys.push((hash(word), hash(class)));
            // Another file may write such a namespace in front of the name.
            for namespace in namespaces
                .iter()
                .take(MAX_NAMESPACES)
                .filter(|_| class.is_none())
            {
                self.keys.push((hash(word), hash(Some(*namespace))));
            }
        }
    }
}

/// The namespace that a head opens, if it is spelled as a class would be.
fn class_like_namespace(head: &[u8]) -> Option<&str> {
    let (before, word) = last_word(head);
    (ScopeKind::by_spelling(word) == ScopeKind::Class && before.contains_str("namespace"))
        .then_some(word)
}

/// `int add(a, b) int a, b` among the statements before a body, as C was written before prototypes.
fn old_style_head(statements: &[u8]) -> &[u8] {
    let has_word_after_list = |statement: &&[u8]| {
        let rest = statement
            .split_once_str(")")
            .map(|(_, rest)| rest.trim_ascii());
        rest.is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_alphabetic))
    };
    let mut latest = statements.rsplit_str(";").take(MAX_OLD_STYLE_PARAMETERS);
    let head = latest.find(has_word_after_list);
    head.filter(|head| head.len() < MAX_HEAD_BYTES)
        .unwrap_or_default()
}

/// The text without its comments, strings and directives, and the spellings of what it includes.
fn code_and_includes(text: &str) -> (Vec<u8>, Vec<&str>) {
    let (mut code, mut includes, mut done) = (Vec::with_capacity(text.len()), Vec::new(), 0);
    for place in non_code(text) {
        code.extend(&text.as_bytes()[done..place.start.max(done)]);
        code.push(b' ');
        done = place.end;
        let directive = text[place].strip_prefix('#');
        includes.extend(directive.and_then(|directive| included_path(directive.trim())));
    }
    code.extend(&text.as_bytes()[done..]);
    (code, includes)
}

/// The length of the braces that a text starts with, if they are an argument's value, as in `(Options all = {})`.
fn value_length(text: &[u8]) -> Option<usize> {
    const MAX_BYTES: usize = 200;
    let mut depth = 0;
    for (position, byte) in text.iter().take(MAX_BYTES).enumerate() {
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        if depth <= 0 {
            let next = text[position + 1..].trim_ascii_start().first();
            return matches!(next, Some(b',' | b')')).then_some(position + 1);
        }
    }
    None
}

/// How the `(`s in a text compare in number with its `)`s.
fn balance(text: &[u8]) -> Ordering {
    let count = |sign| memchr::memchr_iter(sign, text).count();
    count(b'(').cmp(&count(b')'))
}

/// Adds those that the text before a `{` may define. A word that may be a macro does not end the search.
fn add_names<'t>(head: &'t [u8], names: &mut Vec<BodyName<'t>>) {
    // Braces within parentheses are a lambda's or a value's, as in a call or a constructor's initialisers.
    let is_whole = balance(head).is_eq();
    for open in memchr::memchr_iter(b'(', head) {
        let before = head[..open].trim_ascii();
        if is_in_attribute(before) || is_in_template_arguments(before) {
            continue;
        }
        if let Some(start) = operator_in(before) {
            let is_allocator = ["new", "delete"].map(|word| before[start..].contains_str(word));
            // Nearly every file has some operator, so its parameters' last type tells them apart.
            let word = if is_allocator.contains(&true) {
                ALLOCATOR
            } else {
                "operator"
            };
            return names.extend(is_whole.then(|| (word, last_type(&head[open..]))));
        }
        // The name may stand in parentheses, or in a macro's.
        let name = before.strip_suffix(b")").unwrap_or(before);
        let (rest, word) = last_word(without_arguments(name.trim_ascii_end()));
        // A name has a type or a class before it, and a macro such as `TEST` has neither.
        let is_keyword = word.ends_with("__") || ["__declspec", "_Pragma"].contains(&word);
        if word.is_empty()
            || is_keyword
            || is_built_in(word)
            || (rest.is_empty() && looks_like_macro(word))
        {
            continue;
        }
        if NO_FUNCTIONS.contains(&word) {
            return;
        }
        let scope = rest
            .trim_ascii_end()
            .strip_suffix(b"::")
            .map(|rest| last_word(rest).1);
        let class = scope.filter(|scope| ScopeKind::by_spelling(scope) == ScopeKind::Class);
        if !is_whole {
            return names.extend((scope == Some(word)).then_some((word, class)));
        }
        names.push((word, class));
        if scope.is_some() || !(rest.is_empty() || looks_like_macro(word) || word.starts_with("__"))
        {
            return;
        }
    }
}

/// Whether a text ends within one, as at the `visibility` of `__attribute__((visibility("default")))`.
fn is_in_attribute(text: &[u8]) -> bool {
    [("__attribute", b'(', b')'), ("[[", b'[', b']')]
        .iter()
        .filter(|(start, ..)| text.windows(2).any(|pair| pair == &start.as_bytes()[..2]))
        .any(|(start, open, close)| {
            let rest = text.rfind(start).map_or(&[][..], |start| &text[start..]);
            memchr::memchr_iter(*open, rest).count() > memchr::memchr_iter(*close, rest).count()
        })
}

/// As at the `Status` of `std::function<Status()>`.
fn is_in_template_arguments(text: &[u8]) -> bool {
    let count = |sign: &str| text.find_iter(sign).count();
    text.contains(&b'<')
        && count("<") > count(">") + 2 * count("<<") + count("<=")
        && operator_in(text).is_none()
}

/// Where the keyword starts.
fn operator_in(text: &[u8]) -> Option<usize> {
    static OPERATOR: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("operator"));
    OPERATOR.find_iter(text).find(|start| {
        let neighbours = [
            text[..*start].last(),
            text.get(start + OPERATOR.needle().len()),
        ];
        !neighbours
            .into_iter()
            .flatten()
            .any(|byte| is_word_byte(*byte))
    })
}

/// `Parse` of a specialisation's `template <> int Parse<int>`.
fn without_arguments(text: &[u8]) -> &[u8] {
    let start = text.find("<>").filter(|_| text.ends_with(b">"));
    let own = start.and_then(|_| memchr::memrchr(b'<', text));
    &text[..own.unwrap_or(text.len())]
}

fn last_type(parameters: &[u8]) -> Option<&str> {
    let words = parameters
        .split(|byte| !is_word_byte(*byte))
        .map(|word| word.to_str().unwrap_or(""));
    words
        .rev()
        .find(|word| word.starts_with(char::is_uppercase))
}

fn last_word(text: &[u8]) -> (&[u8], &str) {
    let start = text
        .iter()
        .rposition(|byte| !is_word_byte(*byte))
        .map_or(0, |last| last + 1);
    (&text[..start], text[start..].to_str().unwrap_or(""))
}
