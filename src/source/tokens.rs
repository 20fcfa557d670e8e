//! C and C++ text as tokens, with comments dropped and each directive whole.

use std::borrow::Cow;
use std::ops::Range;

/// A raw string's quote, its delimiter of up to 16 characters, and its parenthesis.
const MAX_RAW_OPENING_BYTES: usize = 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Literal,
    Punctuation,
    /// Without its `#`.
    Directive,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: Cow<'a, str>,
    pub class: Class,
    /// White space came before it. Punctuation is one character a token, so this tells `::` from
    /// `: :`.
    pub is_spaced: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// An index among the file and those that it includes.
    pub file: usize,
    pub line: usize,
    /// An index among the file's preprocessor conditions.
    pub condition: Option<usize>,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn into_owned(self) -> Token<'static> {
        Token {
            text: self.text.into_owned().into(),
            ..self
        }
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

pub fn tokenize(text: &str) -> impl Iterator<Item = Token<'_>> {
    Tokenizer::new(text)
}

/// The directives that `tokenize` would give, found without looking at most of the text.
pub fn directives(text: &str) -> impl Iterator<Item = &str> {
    non_code(text).filter_map(|place| Some(text[place].strip_prefix('#')?.trim()))
}

/// The places of the comments, the strings and the directives.
pub fn non_code(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Before `blank_end`, its line has only comments.
    let (mut at, mut blank_end) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            at += memchr::memchr3(b'#', b'/', b'"', &text.as_bytes()[at..])?;
            let (before, rest) = text.split_at(at);
            let start = if rest.starts_with('"') {
                literal_start(text, at)
            } else {
                at
            };
            let indent = before.trim_end_matches([' ', '\t', '\r', '\x0c']);
            let starts_line = indent.len() == blank_end || indent.ends_with('\n');
            let (class, length) = measure(&text[start..], starts_line);
            at = (start + length).max(at + 1);
            if class.is_none() && starts_line {
                blank_end = at;
            }
            if !matches!(class, Some(Class::Word | Class::Punctuation)) {
                return Some(start..at);
            }
        }
    })
}

/// A quote may follow a raw string's prefix, or be a character.
fn literal_start(text: &str, quote: usize) -> usize {
    let before = &text[..quote];
    if text[quote..].starts_with("\"'")
        && let Some(start) = before.strip_suffix("'\\").or(before.strip_suffix('\''))
    {
        return start.len();
    }
    let word = before
        .bytes()
        .rev()
        .take_while(|byte| is_word_byte(*byte))
        .count();
    let is_raw = raw_string_length(&text[quote - word..], word).is_some();
    if is_raw { quote - word } else { quote }
}

pub struct Tokenizer<'a> {
    rest: &'a str,
    line: usize,
    is_at_start: bool,
    /// While more than this is left, a directive is known to lie ahead in the open block.
    left_at_directive: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
            is_at_start: true,
            left_at_directive: usize::MAX,
        }
    }

    /// Goes on to the `}` for the `{` that was just given, unless a directive comes first or there is none.
    pub fn skip_block(&mut self) {
        if self.rest.len() > self.left_at_directive {
            return;
        }
        let end = end_of_block(self.rest);
        let (block, rest) = self.rest.split_at(end);
        if rest.starts_with('}') {
            self.line += memchr::memchr_iter(b'\n', block.as_bytes()).count();
            self.rest = rest;
        } else {
            self.left_at_directive = rest.len();
        }
    }
}

/// The place of the first `#`, or of the first `}` that closes nothing in the text.
fn end_of_block(text: &str) -> usize {
    const IS_MARK: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = matches!(byte as u8, b'{' | b'}' | b'#' | b'"' | b'\'' | b'/');
            byte += 1;
        }
        table
    };
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0_usize);
    while let Some(distance) = bytes[at..]
        .iter()
        .position(|byte| IS_MARK[usize::from(*byte)])
    {
        at += distance;
        let mut start = at;
        match bytes[at] {
            b'#' => return at,
            b'}' if depth == 0 => return at,
            b'}' => depth -= 1,
            b'{' => depth += 1,
            b'/' => {}
            // It may be a digit separator, or follow a raw string's prefix.
            _ => {
                start -= bytes[..at]
                    .iter()
                    .rev()
                    .take_while(|byte| is_word_byte(**byte))
                    .count()
            }
        }
        let end = start + measure(&text[start..], false).1;
        at = if end > at {
            end
        } else {
            at + measure(&text[at..], false).1
        };
    }
    text.len()
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut starts_line = self.is_at_start;
        let mut is_spaced = self.is_at_start;
        self.is_at_start = false;
        while !self.rest.is_empty() {
            let (class, length) = measure(self.rest, starts_line);
            let (mut piece, rest) = self.rest.split_at(length);
            self.rest = rest;
            let line = self.line;
            if !matches!(class, Some(Class::Word | Class::Punctuation)) {
                self.line += piece.bytes().filter(|byte| *byte == b'\n').count();
            }
            let Some(class) = class else {
                starts_line |= self.line > line;
                is_spaced = true;
                continue;
            };
            if class == Class::Directive {
                piece = piece[1..].trim();
            }
            return Some(Token {
                text: piece.into(),
                class,
                is_spaced,
                origin: Origin {
                    line,
                    ..Origin::default()
                },
            });
        }
        None
    }
}

/// The class and length of what `text` starts with. Space and comments have no class.
fn measure(text: &str, starts_line: bool) -> (Option<Class>, usize) {
    match text.as_bytes() {
        [b'/', b'/', ..] => (
            None,
            memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len()),
        ),
        [b'/', b'*', ..] => (None, length_through(text, "/*".len(), "*/")),
        [b'#', ..] if starts_line => (Some(Class::Directive), directive_length(text)),
        [b'"' | b'\'', ..] => (Some(Class::Literal), quoted_length(text.as_bytes())),
        [b'0'..=b'9', ..] => (Some(Class::Literal), run_length(text, is_number_byte)),
        [first, ..] if is_word_byte(*first) => {
            let length = run_length(text, is_word_byte);
            match raw_string_length(text, length) {
                Some(length) => (Some(Class::Literal), length),
                None => (Some(Class::Word), length),
            }
        }
        [b'\\', ..] => (None, 1),
        [first, ..] if first.is_ascii_whitespace() => {
            (None, run_length(text, |byte| byte.is_ascii_whitespace()))
        }
        _ => (Some(Class::Punctuation), 1),
    }
}

fn is_number_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'\'' || byte == b'.'
}

fn run_length(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    text.bytes()
        .position(|byte| !accepts(byte))
        .unwrap_or(text.len())
}

/// The length through the first `end` after `from`, or all of it if there is none.
fn length_through(text: &str, from: usize, end: &str) -> usize {
    match memchr::memmem::find(&text.as_bytes()[from..], end.as_bytes()) {
        Some(offset) => from + offset + end.len(),
        None => text.len(),
    }
}

/// A quote that is never closed ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let quote = text[0];
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += 2,
            _ if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

/// `None` unless the word that `text` starts with is the prefix of a raw string.
fn raw_string_length(text: &str, word_length: usize) -> Option<usize> {
    let (word, rest) = text.split_at(word_length);
    if !rest.starts_with('"') || !matches!(word, "R" | "LR" | "uR" | "UR" | "u8R") {
        return None;
    }
    let mut opening = rest.bytes().take(MAX_RAW_OPENING_BYTES);
    let open = opening.position(|byte| byte == b'(')?;
    let closing = format!("){}\"", &rest[1..open]);
    Some(length_through(text, word_length + open, &closing))
}

fn directive_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(length) = text[at..].find('\n') {
        let end = at + length;
        let line = &text[at..end];
        if leaves_comment_open(line)
            && let Some(close) = text[end..].find("*/")
        {
            at = end + close + "*/".len();
        } else if line.trim_end().ends_with('\\') {
            at = end + 1;
        } else {
            return end;
        }
    }
    text.len()
}

fn leaves_comment_open(line: &str) -> bool {
    // Nearly every line ends here, and a search for one letter costs the least.
    if !line.contains('*') {
        return false;
    }
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    let Some(start) = code.rfind("/*") else {
        return false;
    };
    !code[start..].contains("*/") && !code[..start].contains('"')
}

/// A directive's name and the rest of it.
pub fn split_directive(directive: &str) -> (&str, &str) {
    let (name, rest) = directive.split_at(run_length(directive, is_word_byte));
    let is_blank = |letter: char| letter.is_whitespace() || letter == '\\';
    (name, rest.trim_start_matches(is_blank).trim_end())
}

pub fn included_path(directive: &str) -> Option<&str> {
    let ("include" | "import", rest) = split_directive(directive) else {
        return None;
    };
    rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

/// Those outside comments and strings, in macros' bodies too.
pub fn identifiers_in(text: &str) -> foldhash::HashSet<String> {
    let mut words = foldhash::HashSet::default();
    for token in tokenize(text) {
        if token.class == Class::Word && !words.contains(&*token.text) {
            words.insert(token.text.into_owned());
        } else if token.class == Class::Directive && token.text.starts_with("define") {
            words.extend(
                tokenize(&token.text)
                    .filter(|inner| inner.class == Class::Word)
                    .map(|inner| inner.text.into_owned()),
            );
        }
    }
    words
}

/// Those under no `#if`.
pub fn unconditional_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut depth = 0_usize;
    tokenize(text).filter_map(move |token| {
        if token.class == Class::Directive {
            depth += usize::from(token.text.starts_with("if"));
            depth = depth.saturating_sub(usize::from(token.text.starts_with("endif")));
        }
        (token.class == Class::Word && depth == 0).then_some(token.text)
    })
}

pub fn count(tokens: &[Token<'_>], text: &str) -> usize {
    tokens.iter().filter(|token| token.is(text)).count()
}

pub fn join(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.is_spaced {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text.trim().to_owned()
}
