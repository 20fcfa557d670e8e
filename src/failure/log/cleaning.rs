//! Bytes to clean lines: without colour codes or markup, and split where they were glued.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use bstr::ByteSlice;

use super::pattern;
use super::stamps::Stamps;
use super::wraps::{LinePiece, Unwrapper};
use crate::symbol::Name;

const MAX_LINE_BYTES: u64 = 1 << 20;
/// After a line with one of these, some lines follow that mean nothing alone.
const KEYWORDS: &str = "\
    ERROR|ndefined|eferenced|n function|efinition|uplicate symbol|cannot find|unable to find|\
    not found|required by|cannot open|LNK|.params|signal|Killed|Build |error|Error|defined |>>>|&gt;|stderr (|\
    exceeds maximum|Elapsed|ibrary not|fatal|FATAL|FAILED|Analysis|Analyzing|Loading:|Invocation ID|\
    main repo mapping|INFO: From|terminat|panic| ELF |too short| TLS |Check failed|nterrupt|relocation|ld: |ld.bfd|ld.gold|fault|Abort|exit |\
    symbol|_objs/|No implementation|NotFoundException|ld-elf|Cannot open|included |        from |FAIL: |  '";
const TRAILING_LINES: usize = 64;
/// A wrapped line may have its keyword in a later piece.
const LEADING_LINES: usize = 8;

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
    let mut stamps = Stamps::default();
    let mut unwrapper = Unwrapper::default();
    let mut passed_over = VecDeque::<Vec<u8>>::new();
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
            if has_keyword && !passed_over.is_empty() {
                unwrapper.flush(each);
            }
            for line in passed_over.iter().chain([&raw]) {
                for piece in line.trim_end_with(|end| end == '\n').split_str("\r") {
                    add_lines(&clean(piece), &mut stamps, &mut unwrapper, each);
                }
            }
            passed_over.clear();
        } else if !is_progress {
            passed_over.push_back(std::mem::take(&mut raw));
            if passed_over.len() > LEADING_LINES {
                raw = passed_over.pop_front().unwrap_or_default();
            }
        }
        raw.clear();
    }
    unwrapper.flush(each);
    Ok(totals)
}

fn add_lines(
    text: &str,
    stamps: &mut Stamps,
    unwrapper: &mut Unwrapper,
    each: &mut dyn FnMut(&str),
) {
    for line in text.split('\n') {
        let (mut stamp, rest) = stamps.split(line);
        for piece in split_glued(rest).split('\n') {
            if !piece.trim().is_empty() {
                unwrapper.add(LinePiece::new(std::mem::take(&mut stamp), piece), each);
            }
        }
    }
}

fn clean(line: &[u8]) -> String {
    let mut line = line.to_str_lossy().into_owned();
    // Buildkite's timestamp ends in a bell, where a terminal's code would end otherwise.
    if line.contains("_bk;") {
        line = pattern!(r"\x1b?_bk;t=[0-9]+\x07?")
            .replace_all(&line, "")
            .into_owned();
    }
    if line.contains('\x1b') {
        line = strip_ansi_escapes::strip_str(&line);
    }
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
    // Markdown takes `[abi:cxx11](int)` for a link, and shows only its text.
    if line.contains("abi:") {
        line = pattern!(r"([0-9A-Za-z_])abi:(cxx11|[a-z]{1,2}[0-9]{5,6})\b")
            .replace_all(&line, format!("$1[abi:$2]({})", Name::LOST_PARAMETERS))
            .into_owned();
    }
    line
}

/// A paste may have lost the line ends between lld's lines.
fn split_glued(line: &str) -> Cow<'_, str> {
    if !line.contains(">>> ") {
        return line.into();
    }
    pattern!(r">>> (referenced|did you|defined|the vtable| )").replace_all(line, "\n>>> $1")
}
