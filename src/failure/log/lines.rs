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
const KEYWORDS: [&str; 26] = [
    "ERROR",
    "ndefined",
    "eferenced",
    "n function",
    "efinition",
    "uplicate symbol",
    "cannot find",
    "unable to find",
    "not found",
    "cannot open",
    "LNK",
    ".params",
    "signal",
    "Killed",
    "Build ",
    "error",
    "defined ",
    ">>>",
    "&gt;",
    "stderr (",
    "exceeds maximum",
    "Elapsed",
    "Error relocating",
    "ibrary not",
    "fatal",
    "Analysis",
];
const TRAILING_LINES: usize = 64;

/// Returns the number of bytes that are not white space at the ends of lines.
pub fn for_each(input: impl Read, each: &mut dyn FnMut(&str)) -> Result<usize> {
    static FILTER: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(KEYWORDS).expect("valid keywords"));
    let mut input = BufReader::with_capacity(
        1 << 16,
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input),
    );
    let (mut raw, mut total, mut interest) = (Vec::new(), 0, 0usize);
    let (mut wrapped, mut wraps) = (String::new(), 0);
    while input
        .by_ref()
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut raw)?
        > 0
    {
        total += raw.trim_ascii().len();
        let is_progress =
            raw.first() == Some(&b'[') && raw.contains_str(" / ") && !FILTER.is_match(&raw);
        interest = if FILTER.is_match(&raw) {
            TRAILING_LINES
        } else {
            interest.saturating_sub(1)
        };
        for piece in raw.split_str("\r").filter(|_| interest > 0 && !is_progress) {
            for line in clean(piece)
                .split('\n')
                .filter(|line| !line.trim().is_empty())
            {
                wrapped.push_str(line);
                wraps += 1;
                if wraps == MAX_WRAPS || !is_unfinished(&wrapped) {
                    each(wrapped.trim_end());
                    (wrapped, wraps) = (String::new(), 0);
                }
            }
        }
        raw.clear();
    }
    each(&wrapped);
    Ok(total)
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
    let after = |opening: &str| line.rsplit_once(opening).map(|(_, rest)| rest);
    let quoted = ["reference to `", "reference to '", "n function `"]
        .into_iter()
        .find_map(after)
        .is_some_and(|rest| !rest.contains('\''));
    quoted
        || after("undefined symbol: ")
            .is_some_and(|rest| rest.matches('(').count() > rest.matches(')').count())
}
