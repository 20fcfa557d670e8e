//! C and C++ text as tokens, with comments dropped and each directive whole.

use std::borrow::Cow;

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
    /// White space came before it. Punctuation is one character a token, so this tells `::` from `: :`.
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
    let (mut at, mut line, mut starts_line, mut is_spaced) = (0, 1, true, true);
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(at..).filter(|rest| !rest.is_empty())?;
            let (class, length) = measure(rest, starts_line);
            let (piece, first_line) = (&rest[..length], line);
            let breaks = if class == Some(Class::Word) {
                0
            } else {
                memchr::memchr_iter(b'\n', piece.as_bytes()).count()
            };
            (at, line) = (at + length, line + breaks);
            let Some(class) = class else {
                (starts_line, is_spaced) = (starts_line || breaks > 0, true);
                continue;
            };
            let text = if class == Class::Directive {
                piece[1..].trim()
            } else {
                piece
            };
            let token = Token {
                text: text.into(),
                class,
                is_spaced,
                origin: Origin {
                    line: first_line,
                    ..Origin::default()
                },
            };
            (starts_line, is_spaced) = (false, false);
            return Some(token);
        }
    })
}

/// The class and length of what `text` starts with. Space and comments have no class.
fn measure(text: &str, starts_line: bool) -> (Option<Class>, usize) {
    let bytes = text.as_bytes();
    let through = |from: usize, end: &str| {
        text[from..]
            .find(end)
            .map_or(text.len(), |offset| from + offset + end.len())
    };
    let run = |accepts: fn(u8) -> bool| {
        bytes
            .iter()
            .position(|byte| !accepts(*byte))
            .unwrap_or(bytes.len())
    };
    match bytes {
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (None, through(2, "*/")),
        [b'#', ..] if starts_line => (Some(Class::Directive), directive_length(text)),
        [quote @ (b'"' | b'\''), ..] => {
            let mut end = 1;
            while bytes
                .get(end)
                .is_some_and(|byte| byte != quote && *byte != b'\n')
            {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            (
                Some(Class::Literal),
                (end + usize::from(bytes.get(end) == Some(quote))).min(text.len()),
            )
        }
        [b'0'..=b'9', ..] => (
            Some(Class::Literal),
            run(|byte| is_word_byte(byte) || byte == b'\'' || byte == b'.'),
        ),
        [first, ..] if is_word_byte(*first) => {
            let length = run(is_word_byte);
            let is_raw = ["R", "LR", "uR", "UR", "u8R"].contains(&&text[..length])
                && text[length..].starts_with('"');
            match text[length..]
                .bytes()
                .take(18)
                .position(|byte| byte == b'(')
                .filter(|_| is_raw)
            {
                Some(open) => (
                    Some(Class::Literal),
                    through(
                        length + open,
                        &format!("){}\"", &text[length + 1..length + open]),
                    ),
                ),
                None => (Some(Class::Word), length),
            }
        }
        [b'\\', ..] => (None, 1),
        [first, ..] if first.is_ascii_whitespace() => {
            (None, run(|byte| byte.is_ascii_whitespace()))
        }
        _ => (Some(Class::Punctuation), 1),
    }
}

fn directive_length(text: &str) -> usize {
    let mut at = 0;
    loop {
        let Some(end) = text[at..].find('\n').map(|offset| at + offset) else {
            return text.len();
        };
        let line = text[at..end].split("//").next().unwrap_or_default();
        let open_comment = line
            .rfind("/*")
            .filter(|start| !line[*start..].contains("*/") && !line[..*start].contains('"'));
        match open_comment.and_then(|_| text[end..].find("*/")) {
            Some(close) => at = end + close + 2,
            None if text[at..end].trim_end().ends_with('\\') => at = end + 1,
            None => return end,
        }
    }
}

/// A directive's name and the rest of it.
pub fn split_directive(directive: &str) -> (&str, &str) {
    let (name, rest) = directive.split_at(
        directive
            .bytes()
            .position(|byte| !is_word_byte(byte))
            .unwrap_or(directive.len()),
    );
    (name, rest.trim())
}

pub fn included_path(directive: &str) -> Option<&str> {
    let (_, rest) = Some(split_directive(directive))
        .filter(|(name, _)| ["include", "import"].contains(name))?;
    rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

pub fn join(tokens: &[Token<'_>]) -> String {
    let text: String = tokens
        .iter()
        .flat_map(|token| [if token.is_spaced { " " } else { "" }, &token.text])
        .collect();
    text.trim().to_owned()
}
