//! Joins the pieces of lines that a terminal, a mail program or an editor wrapped.

use foldhash::HashMap;

use super::pattern;
use crate::file_kind::LINKABLE_PATTERN;

/// A width is judged from this many lines at a time.
const WINDOW: usize = 512;
const MAX_PIECES: usize = 200;
const WIDTHS: std::ops::RangeInclusive<usize> = 30..=400;
/// A line has at most one of these.
const COMPLAINTS: [&str; 7] = [
    "undefined reference",
    "undefined symbol",
    "error LNK",
    "multiple definition of",
    "duplicate symbol",
    "referenced from:",
    "backward reference",
];
/// Where one of these runs across the end of a line, the line goes on.
const PHRASES: [&str; 40] = [
    "Linking of rule '",
    "compilation of rule '",
    ": fatal error: ",
    ": No such file or directory",
    "' file not found",
    "In file included from ",
    ": error executing CppCompile command (from target ",
    ": error: undefined reference",
    "undefined reference to ",
    "undefined symbol: ",
    ": error: undefined reference to '",
    ": undefined reference to `",
    "undefined reference to symbol '",
    "error: undefined symbol: ",
    "error: duplicate symbol: ",
    ": multiple definition of `",
    ": multiple definition of '",
    ": previous definition here",
    ": error while loading shared libraries: ",
    ": cannot open shared object file",
    ": symbol lookup error: ",
    "' not found (required by ",
    "Library not loaded: ",
    "Error loading shared library ",
    " (needed by ",
    "Error relocating ",
    "cannot locate symbol \"",
    "\" referenced by \"",
    ": symbol not found",
    "symbol not found in flat namespace ",
    ": in function `",
    ": first defined here",
    ">>> referenced by ",
    ") in archive ",
    "unresolved external symbol ",
    " referenced in function ",
    " failed: (Exit ",
    ": error executing command (from target ",
    ": error executing CppLink command (from target ",
    "DSO missing from command line",
];

/// No line goes on after one of these.
const ENDS: [&str; 6] = [
    "exit status",
    ".params",
    " \\",
    "referenced from:",
    "total action",
    "total actions",
];

/// A line, or a part of a wrapped one.
pub struct LinePiece {
    text: String,
    /// In characters, with the stamp.
    length: usize,
    stamp: String,
}

impl LinePiece {
    pub fn new(stamp: &str, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            length: stamp.chars().count() + text.chars().count(),
            stamp: stamp.to_owned(),
        }
    }

    /// A stamp starts a line, unless it is a quotation's `> ` and may close a template that `line` leaves open.
    fn may_follow(&self, line: &str, fills_width: bool) -> bool {
        let line = line.trim_start_matches(">>>");
        self.stamp.is_empty()
            || (fills_width
                && self.stamp == "> "
                && line.matches('<').count() > line.matches('>').count())
    }
}

/// Holds a few lines back, since only its neighbours show whether a line was wrapped.
#[derive(Default)]
pub struct Unwrapper {
    pieces: Vec<LinePiece>,
}

impl Unwrapper {
    pub fn add(&mut self, piece: LinePiece, each: &mut dyn FnMut(&str)) {
        let held = self.pieces.len();
        if held >= WINDOW && (starts_line(&piece.text) || held >= 2 * WINDOW) {
            self.flush(each);
        }
        self.pieces.push(piece);
    }

    pub fn flush(&mut self, each: &mut dyn FnMut(&str)) {
        let has_stamps = self.pieces.iter().any(|piece| !piece.stamp.is_empty());
        let mut lines = joined(without_inner_gaps(std::mem::take(&mut self.pieces)));
        // A log may have been wrapped before it got its stamps, as well as after.
        if has_stamps {
            lines = joined(lines.iter().map(|line| LinePiece::new("", line)).collect());
        }
        for line in lines {
            each(line.trim_end());
        }
    }
}

/// Markdown takes an empty line for a break, so people put one where a long line is to be broken.
fn without_inner_gaps(pieces: Vec<LinePiece>) -> Vec<LinePiece> {
    let mut kept: Vec<LinePiece> = Vec::with_capacity(pieces.len());
    for piece in pieces {
        if let [.., line, gap] = &kept[..]
            && gap.text.trim().is_empty()
            && !is_boundary(&line.text, &piece.text)
            && glue_in_phrase(&line.text, &piece.text).is_some()
        {
            kept.pop();
        }
        kept.push(piece);
    }
    kept
}

fn joined(pieces: Vec<LinePiece>) -> Vec<String> {
    let width = wrap_width(&pieces);
    let mut pieces = pieces.into_iter().peekable();
    let mut lines = Vec::new();
    while let Some(first) = pieces.next() {
        let (mut line, mut length) = (first.text, first.length);
        for _ in 1..MAX_PIECES {
            let Some(next) = pieces
                .peek()
                .filter(|next| next.may_follow(&line, width == Some(length)))
            else {
                break;
            };
            let Some(glue) = glue(&line, &next.text, width.map(|width| (width, length))) else {
                break;
            };
            length = next.length;
            line = line + glue + &next.stamp + &next.text;
            pieces.next();
        }
        lines.push(line);
    }
    lines
}

/// The length at which several lines break off, one of them beyond doubt, and that few exceed.
fn wrap_width(pieces: &[LinePiece]) -> Option<usize> {
    let pairs = || pieces.windows(2).filter(|pair| pair[1].stamp.is_empty());
    let mut breaks = HashMap::<usize, usize>::default();
    for pair in pairs() {
        if WIDTHS.contains(&pair[0].length) && !is_boundary(&pair[0].text, &pair[1].text) {
            *breaks.entry(pair[0].length).or_default() += 1;
        }
    }
    let (width, count) = breaks
        .into_iter()
        .max_by_key(|(width, count)| (*count, *width))?;
    let longer = pieces.iter().filter(|piece| piece.length > width).count();
    let is_wrapped = count >= 2
        && longer * 4 < count
        && pairs()
            .any(|pair| pair[0].length == width && is_surely_broken(&pair[0].text, &pair[1].text));
    is_wrapped.then_some(width)
}

fn is_surely_broken(piece: &str, next: &str) -> bool {
    let ends_in_path = pattern!(r"bazel-out/[^\s:]*$").is_match(piece);
    let is_end_of_heading =
        pattern!(r"(?:\.params| skipped\))$").is_match(next) && !next.contains("ERROR: ");
    glue(piece, next, None).is_some()
        || (((ends_in_path && !ends_whole_path(piece)) || is_end_of_heading)
            && !is_boundary(piece, next))
}

fn ends_whole_path(line: &str) -> bool {
    pattern!(format!(r"(?:\.(?:{LINKABLE_PATTERN}|params|exp)|\))$")).is_match(line)
}

/// What stood between a line and its next piece. `None` if the line is whole.
fn glue(line: &str, next: &str, width_and_length: Option<(usize, usize)>) -> Option<&'static str> {
    if is_boundary(line, next) {
        return None;
    }
    if let Some(glue) = glue_in_phrase(line, next) {
        return Some(glue);
    }
    if is_inside_name(line) && next.starts_with("const") && line.ends_with(char::is_alphanumeric) {
        return Some(" ");
    }
    match width_and_length {
        Some((width, length)) if length == width => return Some(""),
        // A paste loses the space at the end of a line.
        Some((width, length)) if length + 1 == width => return Some(" "),
        _ => {}
    }
    if is_inside_name(line) {
        return Some(if ends_word(line, next) { " " } else { "" });
    }
    (is_inside_heading(line) || is_inside_place(line, next)).then_some("")
}

fn is_boundary(line: &str, next: &str) -> bool {
    starts_line(next)
        || (is_finished(line) && !goes_on_after_quote(next))
        || (has_complaint(line) && has_complaint(next))
}

fn goes_on_after_quote(piece: &str) -> bool {
    pattern!(r"^(?:[:;]| ?(?:file )?not found)").is_match(piece)
}

fn has_complaint(line: &str) -> bool {
    COMPLAINTS.iter().any(|words| line.contains(words))
}

fn starts_line(piece: &str) -> bool {
    let first_word = piece.split_inclusive(' ').next().unwrap_or_default();
    pattern!(r#"^(?:>>>|   |  "|\t|(?:ERROR|INFO|WARNING|FAILED): |Target [/@]|Use --|\[[0-9,]+ / |duplicate symbol )"#)
        .is_match(piece)
        || names_tool(first_word)
}

fn names_tool(text: &str) -> bool {
    pattern!(r"(?:\bld|lld|\bld\.\w+|lld-link|mold|collect2|clang|clang\+\+)(?:-[0-9]+|\.exe)?: ")
        .is_match(text)
}

fn is_finished(line: &str) -> bool {
    let line = line.trim_end();
    let closes_name = line.ends_with("':") || (line.ends_with('\'') && !line.ends_with(" '"));
    // link.exe's notice of the import library that it makes.
    let is_notice = line.ends_with(".exp") && line.contains(".lib ");
    closes_name || is_notice || ENDS.iter().any(|end| line.ends_with(end))
}

fn glue_in_phrase(line: &str, next: &str) -> Option<&'static str> {
    let mut glues = ["", " "].into_iter();
    glues.find(|glue| splits_phrase(line, glue, next))
}

fn splits_phrase(line: &str, glue: &str, next: &str) -> bool {
    const REACH: usize = 48;
    let tail = &line[line.floor_char_boundary(line.len().saturating_sub(REACH))..];
    let seam = [tail, glue, &next[..next.floor_char_boundary(REACH)]].concat();
    PHRASES.iter().any(|phrase| {
        // What follows a phrase with a space at its end is part of the line too.
        let after = tail.len() + glue.len() + usize::from(!phrase.ends_with(' '));
        seam.match_indices(phrase)
            .any(|(start, _)| start < tail.len() && start + phrase.len() >= after)
    })
}

fn is_inside_name(line: &str) -> bool {
    for opening in ["reference to `", "reference to '", "n function `"] {
        if let Some((_, rest)) = line.rsplit_once(opening) {
            return !rest.contains('\'');
        }
    }
    if let Some((_, library)) = line.split_once("loading shared libraries: ") {
        return !library.contains(':');
    }
    if line.contains(".o:") && line.contains(":function") {
        return !line.contains("error: ") && !line.contains("warning: ");
    }
    match line
        .rsplit_once("undefined symbol: ")
        .or(line.split_once(".o:"))
    {
        Some((_, rest)) => is_open(rest),
        None => false,
    }
}

fn is_open(text: &str) -> bool {
    text.matches('(').count() > text.matches(')').count()
}

/// A wrap between words drops the space, which matters only between two words of one type.
fn ends_word(line: &str, next: &str) -> bool {
    pattern!(r"\b(?:unsigned|signed|long|const|for|to|operator|anonymous)$").is_match(line)
        && next.starts_with(char::is_alphabetic)
}

fn is_inside_heading(line: &str) -> bool {
    (line.contains("Linking ") || line.contains("Compiling "))
        && line.contains(" failed")
        && (is_open(line) || pattern!(r"@bazel-out/\S*$").is_match(line))
}

/// The line stops in or after an object's path, and the complaint about that object follows.
fn is_inside_place(line: &str, next: &str) -> bool {
    // No message ends with the colon after an object.
    if line.strip_suffix(": ").is_some_and(ends_whole_path) {
        return true;
    }
    let stops_in_path = pattern!(r"(?:^|\s)bazel-out/\S*$").is_match(line) && !has_complaint(line);
    if !stops_in_path || next.contains("bazel-out/") || next.starts_with(' ') {
        return false;
    }
    // After a whole path, only the punctuation of a place goes on. Anything else is a message of its own.
    let may_go_on = !ends_whole_path(line) || pattern!(r"^(?:[.(]\S*)?:").is_match(next);
    (may_go_on && has_complaint(next))
        || pattern!(r"^\S*(?::\(|: in function|:function )").is_match(next)
}
