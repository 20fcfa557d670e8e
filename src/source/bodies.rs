//! Which files seem to define a function of some name. One quick pass over all sources, with no parser.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;
use regex::bytes::{NoExpand, Regex};

use super::contents::SourceFile;
use super::skeleton::looks_like_macro;
use super::tokens::is_word_byte;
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

/// The last word of a function's name, and the class before it if one is written.
type BodyName = (String, Option<String>);

pub struct Bodies {
    names: HashMap<SourcePath, Vec<BodyName>>,
    /// By a name's last word, each with the class.
    files: HashMap<String, Vec<(Option<String>, SourcePath)>>,
}

impl Bodies {
    pub fn read(workspace: &Workspace, files: &[SourceFile<'_>]) -> Self {
        let _phase = tracing::debug_span!("bodies", files = files.len()).entered();
        let all: Vec<_> = files
            .par_iter()
            .map(|file| (file.path.clone(), names_in(workspace, *file)))
            .collect();
        let mut files = HashMap::<_, Vec<_>>::default();
        for (file, names) in &all {
            for (word, class) in names {
                files
                    .entry(word.clone())
                    .or_default()
                    .push((class.clone(), file.clone()));
            }
        }
        Self {
            names: all.into_iter().collect(),
            files,
        }
    }

    /// The last words of the functions that a file seems to define.
    pub fn words(&self, file: &SourcePath) -> impl Iterator<Item = &str> + use<'_> {
        let names = self.names.get(file).into_iter().flatten();
        names.map(|(word, _)| word.as_str())
    }

    pub fn files_defining(&self, word: &str) -> impl Iterator<Item = &SourcePath> + use<'_> {
        self.files
            .get(word)
            .into_iter()
            .flatten()
            .map(|(_, file)| file)
    }

    /// The other files that may define one of the functions that this one does.
    pub fn namesakes(&self, file: &SourcePath) -> Vec<&SourcePath> {
        let mut others = Vec::new();
        for (word, class) in self.names.get(file).into_iter().flatten() {
            for (other_class, other) in &self.files[word] {
                if other_class == class && other != file {
                    others.push(other);
                }
            }
        }
        others.sort();
        others.dedup();
        others
    }
}

fn names_in(workspace: &Workspace, file: SourceFile<'_>) -> Vec<BodyName> {
    let Some(text) = file.read(workspace) else {
        return Vec::new();
    };
    let text = without_comments(&text);
    let (mut names, mut start) = (Vec::new(), 0);
    for end in memchr::memchr3_iter(b'{', b'}', b';', &text) {
        if text[end] == b'{' && end - start < MAX_HEAD_BYTES {
            names.extend(name_in(&text[start..end]));
        }
        start = end + 1;
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// Directives go too. A string that looks like a comment costs at most the next function.
fn without_comments(text: &[u8]) -> Cow<'_, [u8]> {
    static NO_CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)//[^\n]*|/\*(?s:.*?)\*/|^#[^\n]*").expect("a valid pattern")
    });
    NO_CODE.replace_all(text, NoExpand(b" "))
}

/// Of the function that the text before a `{` would define.
fn name_in(head: &[u8]) -> Option<BodyName> {
    if memchr::memchr_iter(b'(', head).count() != memchr::memchr_iter(b')', head).count() {
        return None;
    }
    for open in memchr::memchr_iter(b'(', head) {
        let before = head[..open].trim_ascii();
        // Nearly every file has some operator, so its parameters' last type tells them apart.
        if before.contains_str("operator") {
            return Some(("operator".to_owned(), last_type(&head[open..])));
        }
        let (rest, word) = last_word(before);
        // A name has a type or a class before it, and a macro such as `TEST` has neither.
        if word.is_empty() || word.starts_with("__") || (rest.is_empty() && looks_like_macro(word))
        {
            continue;
        }
        if NO_FUNCTIONS.contains(&word) {
            return None;
        }
        let scope = rest.strip_suffix(b"::").map(|rest| last_word(rest).1);
        let class = scope.filter(|scope| ScopeKind::by_spelling(scope) == ScopeKind::Class);
        return Some((word.to_owned(), class.map(str::to_owned)));
    }
    None
}

fn last_type(parameters: &[u8]) -> Option<String> {
    let words = parameters
        .split(|byte| !is_word_byte(*byte))
        .map(|word| word.to_str().unwrap_or(""));
    words
        .rev()
        .find(|word| word.starts_with(char::is_uppercase))
        .map(str::to_owned)
}

fn last_word(text: &[u8]) -> (&[u8], &str) {
    let start = text
        .iter()
        .rposition(|byte| !is_word_byte(*byte))
        .map_or(0, |last| last + 1);
    (&text[..start], text[start..].to_str().unwrap_or(""))
}
