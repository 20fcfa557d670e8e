//! The tokens since the last `;`, `{` or `}`.

use super::looks_like_macro;
use crate::source::parameter::is_built_in;
use crate::source::tokens::{Class, Token};

const SPECIFIERS: [&str; 7] = [
    "const",
    "extern",
    "inline",
    "__inline",
    "__inline__",
    "static",
    "\"C\"",
];

/// Macros can make one very long, so its parentheses are counted as they come.
#[derive(Default)]
pub(super) struct OpenStatement<'a> {
    tokens: Vec<Token<'a>>,
    opened: usize,
    closed: usize,
}

impl<'a> OpenStatement<'a> {
    pub(super) fn push(&mut self, token: Token<'a>) {
        self.opened += usize::from(token.is("("));
        self.closed += usize::from(token.is(")"));
        self.tokens.push(token);
    }

    pub(super) fn clear(&mut self) {
        self.tokens.clear();
        (self.opened, self.closed) = (0, 0);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub(super) fn starts_with(&self, text: &str) -> bool {
        self.tokens.first().is_some_and(|first| first.is(text))
    }

    pub(super) fn ends_with_any(&self, texts: &[&str]) -> bool {
        self.tokens
            .last()
            .is_some_and(|last| texts.contains(&&*last.text))
    }

    pub(super) fn has_any(&self, texts: &[&str]) -> bool {
        self.tokens
            .iter()
            .any(|token| texts.contains(&&*token.text))
    }

    /// Whether one of the words stands where the name that it declares, or that name's class, could.
    pub(super) fn may_declare(&self, words: &[&str]) -> bool {
        let text_at = |position: usize| self.tokens.get(position).map_or("", |token| &token.text);
        let mut depth = 0_usize;
        for (position, token) in self.tokens.iter().enumerate() {
            depth = (depth + usize::from(token.is("("))).saturating_sub(usize::from(token.is(")")));
            if !words.contains(&&*token.text) {
                continue;
            }
            let is_in_place = match text_at(position + 1) {
                _ if token.is("operator") => true,
                "(" | "[" => true,
                // As in `int (*hook)(int)`, or `int (count)`.
                ")" => {
                    matches!(text_at(position + 2), "(" | "[" | ")")
                        || (position > 0 && text_at(position - 1) == "(")
                }
                _ if depth > 0 => false,
                "&" | "&&" | "*" | ">" | ">>" => false,
                next => !is_plain_name(next),
            };
            if is_in_place {
                return true;
            }
        }
        false
    }

    pub(super) fn may_name_scope_or_type(&self) -> bool {
        self.has_any(&["using", "namespace", "typedef"])
            || self.starts_with("enum")
            || (self.opened == 0 && self.has_any(&["class", "struct", "union", "enum"]))
    }

    /// It may be a type that ends in a word, and no more.
    pub(super) fn is_bare_type(&self) -> bool {
        self.opened == 0
            && self
                .tokens
                .last()
                .is_some_and(|last| last.class == Class::Word)
            && !self.has_any(&["typedef", "using", "=", "<", ","])
    }

    /// It is a type with no name after it, as far as that shows without knowing the types.
    pub(super) fn lacks_name(&self) -> bool {
        let ends_type = |last: &Token<'_>| last.is("*") || is_built_in(&last.text);
        let mut words = self
            .tokens
            .iter()
            .filter(|token| !SPECIFIERS.contains(&&*token.text));
        self.opened == 0
            && !self.has_any(&["class", "struct", "union", "enum", "namespace", "="])
            && match (words.next_back(), words.next()) {
                (Some(only), None) => only.class == Class::Word,
                (last, _) => last.is_some_and(ends_type),
            }
    }

    /// The names in `int add(a, b)`, if the statement is no more than such a head.
    pub(super) fn bare_parameters(&self) -> Option<Vec<&str>> {
        if (self.opened, self.closed) != (1, 1) || !self.ends_with_any(&[")"]) {
            return None;
        }
        let list = self
            .tokens
            .iter()
            .rev()
            .skip(1)
            .take_while(|token| !token.is("("));
        let list = Vec::from_iter(list);
        let names = list.split(|token| token.is(",")).map(|name| match name {
            [only] if only.class == Class::Word => Some(&*only.text),
            _ => None,
        });
        names.collect()
    }

    /// It has parentheses, and none is open.
    pub(super) fn has_whole_list(&self) -> bool {
        self.closed > 0 && self.closed == self.opened
    }
}

/// Whether a word makes the one before it a type. An attribute or a macro may follow a name.
fn is_plain_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && !looks_like_macro(word)
        && !matches!(word, "final" | "sealed" | "abstract")
}
