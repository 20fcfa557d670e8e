//! Signs that a file holds a definition where the search does not see it.

use super::Sources;
use super::conditions::{self, Extent};
use super::tokens::{count, directives, split_directive, tokenize};
use crate::label::SourcePath;

impl Sources<'_> {
    pub fn may_hide_definition(&self, file: &SourcePath, word: &str) -> bool {
        let text = self.text(file).unwrap_or_default();
        let mut macros = directives(&text)
            .map(split_directive)
            .filter(|(kind, _)| *kind == "define");
        // A source that calls such a macro may not hold the word, and is then never parsed.
        macros.any(|(_, body)| has_body_for(body, word))
            || (file.is_compiled() && !has_paired_braces(file, &text))
    }
}

/// A macro that opens or closes a brace hides what follows from the parser.
fn has_paired_braces(file: &SourcePath, text: &str) -> bool {
    let tokens = conditions::resolve(file, text, Extent::All, &|_, _| None).tokens;
    count(&tokens, "{") == count(&tokens, "}")
}

/// Whether a brace follows the word and its parentheses, with no `;` between.
fn has_body_for(text: &str, word: &str) -> bool {
    let (mut is_after_word, mut depth) = (false, 0_usize);
    for token in tokenize(text) {
        match &*token.text {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            "{" if is_after_word && depth == 0 => return true,
            ";" => is_after_word = false,
            own => is_after_word |= own == word && depth == 0,
        }
    }
    false
}
