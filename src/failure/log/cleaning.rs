//! Bytes to clean lines: without colour codes or markup, split where they were glued and joined where they were wrapped.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use bstr::ByteSlice;

use super::pattern;

const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_WRAPS: usize = 40;
/// After a line with one of these, some lines follow that mean nothing alone.
const KEYWORDS: &str = "\
    ERROR|ndefined|eferenced|n function|efinition|uplicate symbol|cannot find|unable to find|\
    not found|cannot open|LNK|.params|signal|Killed|Build |error|Error|defined |>>>|&gt;|stderr (|\
    exceeds maximum|Elapsed|ibrary not|fatal|FATAL|FAILED|Analysis|Analyzing|Loading:|Invocation ID|\
    main repo mapping|INFO: From|terminated|nterrupt|relocation|ld: |ld.bfd|ld.gold|fault|Abort|exit ";
const TRAILING_LINES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// Most of a build's log is progress, which is not worth cleaning.
    NearKeywords,
    Everything,
}

#[derive(Default)]
pub struct Totals {
    /// Without the white space at the ends of lines.
    pub bytes: usize,
    pub overlong_lines: usize,
}

pub fn for_each(
    input: impl Read,
    interest: Interest,
    each: &mut dyn FnMut(&str),
) -> Result<Totals> {
    static FILTER: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(KEYWORDS.split('|')).expect("valid keywords"));
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let mut input = BufReader::with_capacity(1 << 16, text);
    let mut totals = Totals::default();
    let mut joiner = Joiner::default();
    let mut raw = Vec::new();
    let mut lines_left = 0usize;
    let mut is_in_long_line = false;
    while input
        .by_ref()
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut raw)?
        > 0
    {
        totals.bytes += raw.trim_ascii().len();
        let has_keyword = interest == Interest::Everything || FILTER.is_match(&raw);
        let is_piece = raw.len() as u64 == MAX_LINE_BYTES && !raw.ends_with(b"\n");
        if is_piece && !is_in_long_line {
            totals.overlong_lines += 1;
        }
        is_in_long_line = is_piece;
        lines_left = if has_keyword {
            TRAILING_LINES
        } else {
            lines_left.saturating_sub(1)
        };
        let is_progress = !has_keyword && raw.starts_with(b"[") && raw.contains_str(" / ");
        if lines_left > 0 && !is_progress {
            for piece in raw.split_str("\r") {
                clean(piece)
                    .split('\n')
                    .for_each(|line| joiner.add(line, each));
            }
        }
        raw.clear();
    }
    if !joiner.line.is_empty() {
        each(&joiner.line);
    }
    Ok(totals)
}

/// Joins the pieces of a line that was wrapped inside a symbol.
#[derive(Default)]
struct Joiner {
    line: String,
    pieces: usize,
}

impl Joiner {
    fn add(&mut self, piece: &str, each: &mut dyn FnMut(&str)) {
        if piece.trim().is_empty() {
            return;
        }
        self.line.push_str(piece);
        self.pieces += 1;
        if self.pieces == MAX_WRAPS || !is_unfinished(&self.line) {
            each(self.line.trim_end());
            self.line.clear();
            self.pieces = 0;
        }
    }
}

fn clean(line: &[u8]) -> String {
    let mut line = if line.contains(&0x1b) {
        strip_ansi_escapes::strip(line).to_str_lossy().into_owned()
    } else {
        line.to_str_lossy().into_owned()
    };
    if [
        "<font", "</font>", "<br", "<span", "</span>", "<b>", "&lt;", "&gt;", "&apos;", "&#",
        "&quot;", "&amp;",
    ]
    .iter()
    .any(|markup| line.contains(markup))
    {
        let without_tags =
            pattern!(r"</?(?:font|span|b|pre|code)(?: [^<>]*)?>").replace_all(&line, "");
        line = html_escape::decode_html_entities(
            &pattern!(r"<br ?/?>").replace_all(&without_tags, "\n"),
        )
        .into_owned();
    }
    if line.trim_start().starts_with("**") {
        line = line
            .replacen("**", "", 1)
            .trim_end()
            .trim_end_matches("**")
            .replacen(":**", ":", 1);
    }
    if line.contains(['\u{2018}', '\u{2019}', '\u{a0}']) {
        line = line
            .replace('\u{2018}', "`")
            .replace('\u{2019}', "'")
            .replace('\u{a0}', " ");
    }
    if line.contains(">>> ") {
        line = pattern!(r">>> (referenced|did you|defined|the vtable| )")
            .replace_all(&line, "\n>>> $1")
            .into_owned();
    }
    line
}

/// Whether a line breaks off inside a symbol.
fn is_unfinished(line: &str) -> bool {
    for opening in ["reference to `", "reference to '", "n function `"] {
        if let Some((_, rest)) = line.rsplit_once(opening) {
            return !rest.contains('\'');
        }
    }
    match line.rsplit_once("undefined symbol: ") {
        Some((_, rest)) => rest.matches('(').count() > rest.matches(')').count(),
        None => false,
    }
}
