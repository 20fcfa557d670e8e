//! The tokens since the last `;`, `{` or `}`.

use crate::source::tokens::{Class, Token};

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

    /// It may be a type that ends in a word, and no more.
    pub(super) fn is_bare_type(&self) -> bool {
        self.opened == 0
            && self
                .tokens
                .last()
                .is_some_and(|last| last.class == Class::Word)
            && !self.has_any(&["typedef", "using", "=", "<", ","])
    }

    /// It has parentheses, and none is open.
    pub(super) fn has_whole_list(&self) -> bool {
        self.closed > 0 && self.closed == self.opened
    }
}
