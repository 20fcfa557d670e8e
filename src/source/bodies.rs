//! Which files seem to define a function of some name. One quick pass over all sources, with no parser.

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use super::skeleton::looks_like_macro;
use super::tokens::is_word_byte;
use crate::bazel::Workspace;
use crate::binary::read_file;
use crate::label::SourcePath;
use crate::symbol::ScopeKind;

const NO_FUNCTIONS: [&str; 7] = ["catch", "constexpr", "for", "if", "main", "switch", "while"];
const AFTER_PARAMETERS: [&str; 3] = ["noexcept", "const", "&"];
const MAX_PARAMETER_BYTES: usize = 4000;

/// The last word of a function's name, and the class before it if one is written.
type BodyName = (String, Option<String>);

pub struct Bodies {
    names: HashMap<SourcePath, Vec<BodyName>>,
    files: HashMap<BodyName, Vec<SourcePath>>,
}

impl Bodies {
    pub fn read(workspace: &Workspace, files: &[&SourcePath]) -> Self {
        let _phase = tracing::debug_span!("bodies", files = files.len()).entered();
        let all: Vec<_> = files
            .par_iter()
            .map(|file| ((*file).clone(), names_in(workspace, file)))
            .collect();
        let mut files = HashMap::<_, Vec<_>>::default();
        for (file, names) in &all {
            for name in names {
                files.entry(name.clone()).or_default().push(file.clone());
            }
        }
        Self {
            names: all.into_iter().collect(),
            files,
        }
    }

    /// The other files that may define one of the functions that this one does.
    pub fn namesakes(&self, file: &SourcePath) -> Vec<&SourcePath> {
        let names = self.names.get(file).into_iter().flatten();
        let mut others: Vec<_> = names
            .flat_map(|name| &self.files[name])
            .filter(|other| *other != file)
            .collect();
        others.sort();
        others.dedup();
        others
    }
}

fn names_in(workspace: &Workspace, file: &SourcePath) -> Vec<BodyName> {
    let Some(path) = workspace.disk_path(file) else {
        return Vec::new();
    };
    let text = match read_file(&path) {
        Ok(text) => text,
        Err(error) => {
            workspace.gaps.record_unread(&path, error);
            return Vec::new();
        }
    };
    let mut names: Vec<_> = memchr::memchr_iter(b'{', &text)
        .filter_map(|brace| name_before(&text[..brace]))
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Of the function whose body would start after `text`.
fn name_before(text: &[u8]) -> Option<BodyName> {
    let mut text = text.trim_ascii_end();
    for word in AFTER_PARAMETERS {
        text = text
            .strip_suffix(word.as_bytes())
            .unwrap_or(text)
            .trim_ascii_end();
    }
    let inside = text.strip_suffix(b")")?;
    let mut depth = 1;
    let length = inside
        .iter()
        .rev()
        .take(MAX_PARAMETER_BYTES)
        .position(|byte| {
            depth += i32::from(*byte == b')') - i32::from(*byte == b'(');
            depth == 0
        })?;
    let (rest, word) = last_word(inside[..inside.len() - length - 1].trim_ascii_end());
    if word.is_empty() || NO_FUNCTIONS.contains(&word) || looks_like_macro(word) {
        return None;
    }
    let scope = rest.strip_suffix(b"::").map(|rest| last_word(rest).1);
    let class = scope.filter(|scope| ScopeKind::by_spelling(scope) == ScopeKind::Class);
    Some((word.to_owned(), class.map(str::to_owned)))
}

fn last_word(text: &[u8]) -> (&[u8], &str) {
    let start = text
        .iter()
        .rposition(|byte| !is_word_byte(*byte))
        .map_or(0, |last| last + 1);
    (&text[..start], text[start..].to_str().unwrap_or(""))
}
