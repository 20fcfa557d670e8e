//! The text filter that picks the few files worth parsing for a name, the likeliest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;
use rayon::prelude::*;

use super::tokens::is_word_byte;
use crate::bazel::Workspace;
use crate::binary::read_file;
use crate::evidence::{Gap, Limit};
use crate::label::SourcePath;

/// A name as common as `init` would otherwise have much of a large repository parsed.
const MAX_FILES_PER_NAME: usize = 500;

/// How a word stands on its line, the least telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stance {
    /// In an expression, or as a statement of its own.
    Use,
    /// After a type, on an indented line, as a member's declaration does.
    Indented,
    /// On a line that starts at the margin, as a definition's does.
    AtMargin,
}

/// For each list of words, the positions of the files that hold them all. A list starts with its most telling word.
pub fn files_with(
    workspace: &Workspace,
    files: &[&SourcePath],
    queries: &[Vec<String>],
) -> Vec<BTreeSet<usize>> {
    let distinct: BTreeSet<_> = queries
        .iter()
        .flatten()
        .filter(|word| !word.is_empty())
        .collect();
    let words = Vec::from_iter(distinct);
    let finder = match AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(&words)
    {
        Ok(finder) if !words.is_empty() => finder,
        Ok(_) => return vec![BTreeSet::new(); queries.len()],
        // With no filter, every file is a hit, and the limit on files says so.
        Err(_) => {
            return queries
                .iter()
                .map(|query| likeliest(workspace, query, (0..files.len()).collect()))
                .collect();
        }
    };
    let found: Vec<_> = files
        .par_iter()
        .map(|file| words_in(workspace, file, &finder))
        .collect();
    let mut holders = vec![Vec::new(); words.len()];
    for (file, held) in found.iter().enumerate() {
        for word in held.keys() {
            holders[*word].push(file);
        }
    }
    let mut answers = Vec::new();
    for query in queries {
        let wanted: Vec<_> = query
            .iter()
            .flat_map(|word| words.binary_search(&word))
            .collect();
        let rarest = wanted
            .iter()
            .map(|word| &holders[*word])
            .min_by_key(|files| files.len());
        let mut hits: Vec<_> = rarest.into_iter().flatten().copied().collect();
        hits.retain(|file| wanted.iter().all(|word| found[*file].contains_key(word)));
        if hits.len() > MAX_FILES_PER_NAME {
            hits.sort_by_cached_key(|file| {
                Reverse((
                    is_named_after(files[*file], query),
                    found[*file][&wanted[0]],
                ))
            });
        }
        answers.push(likeliest(workspace, query, hits));
    }
    answers
}

fn likeliest(workspace: &Workspace, query: &[String], ranked: Vec<usize>) -> BTreeSet<usize> {
    if ranked.len() > MAX_FILES_PER_NAME {
        let limit = Limit::FilesWithWord {
            word: query[0].clone(),
            parsed: MAX_FILES_PER_NAME,
        };
        workspace.gaps.record(Gap::Limit(limit));
    }
    ranked.into_iter().take(MAX_FILES_PER_NAME).collect()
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

/// Each word that a file holds, with its most telling stance.
fn words_in(
    workspace: &Workspace,
    file: &SourcePath,
    finder: &AhoCorasick,
) -> BTreeMap<usize, Stance> {
    let mut held = BTreeMap::new();
    let Some(path) = workspace.disk_path(file) else {
        return held;
    };
    let text = match read_file(&path) {
        Ok(text) => text,
        Err(error) => {
            workspace.gaps.record_unread(&path, error);
            return held;
        }
    };
    for found in finder.find_iter(&text) {
        let neighbours = [text[..found.start()].last(), text.get(found.end())];
        if neighbours
            .into_iter()
            .flatten()
            .any(|byte| is_word_byte(*byte))
        {
            continue;
        }
        let best = held
            .entry(found.pattern().as_usize())
            .or_insert(Stance::Use);
        if *best != Stance::AtMargin {
            *best = (*best).max(stance(&text[..found.start()]));
        }
    }
    held
}

fn stance(before: &[u8]) -> Stance {
    // A generated file can be one long line.
    const REACH: usize = 400;
    let near = &before[before.len().saturating_sub(REACH)..];
    let line = near.rsplit_once_str("\n").map_or(near, |(_, line)| line);
    let is_expression = line.find_byteset(b"{=(.;/").is_some()
        || line.contains_str("->")
        || line.contains_str("return ");
    if is_expression {
        Stance::Use
    } else if !line.starts_with(b" ") && !line.starts_with(b"\t") {
        Stance::AtMargin
    } else if line.trim().is_empty() || !line.trim_start().contains(&b' ') {
        Stance::Use
    } else {
        Stance::Indented
    }
}
