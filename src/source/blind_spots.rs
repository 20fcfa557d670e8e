//! Signs that a file holds a definition where the search does not see it.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex::Regex;

use super::Sources;
use super::conditions::{self, Extent};
use super::macros::{Directives, Macro};
use super::skeleton::looks_like_macro;
use super::tokens::{Class, count, directives, split_directive, tokenize};
use crate::label::SourcePath;
use crate::symbol::Name;

impl Sources<'_> {
    /// A header's macros whose callers may define a name. One that an `#if` chooses may make something else in this build.
    pub fn macros_declaring(&self, header: &SourcePath, name: &Name) -> Vec<String> {
        let text = self.text(header).unwrap_or_default();
        let known = LazyCell::new(|| Directives::read(&text).macros);
        let is_fixed = |own: &&str| known.get(*own).is_some_and(Macro::is_fixed);
        Vec::from_iter(macros_with(&text, name).filter(is_fixed).map(str::to_owned))
    }

    pub fn may_hide_definition(&self, file: &SourcePath, name: &Name) -> bool {
        let text = self.text(file).unwrap_or_default();
        // A source that calls a header's macro may not hold the word, and is then never parsed.
        let is_unexpanded = |definition: &str| {
            !file.is_compiled()
                || tokenize(definition)
                    .next()
                    .is_some_and(|own| !looks_like_macro(&own.text))
        };
        let mut all = directives(&text).map(split_directive);
        all.any(|(kind, rest)| {
            kind == "define" && is_unexpanded(rest) && has_body_for(rest, name.key_word())
        }) || (file.is_compiled() && !has_paired_braces(file, &text))
            || (name.is_operator() && specialises_operator(&text))
            || (!file.is_compiled()
                && macros_with(&text, name).count() > self.macros_declaring(file, name).len())
    }
}

/// Those in which the name's word follows a type.
fn macros_with<'t>(text: &'t str, name: &Name) -> impl Iterator<Item = &'t str> {
    let word = if name.is_operator() {
        "operator"
    } else {
        name.key_word()
    };
    let all = directives(text).map(split_directive);
    all.filter(move |(kind, rest)| {
        *kind == "define" && rest.contains(word) && follows_type(rest, word)
    })
    .map(|(_, definition)| split_directive(definition).0)
}

fn follows_type(definition: &str, word: &str) -> bool {
    const STATEMENTS: [&str; 6] = ["case", "else", "new", "return", "throw", "using"];
    let tokens = Vec::from_iter(tokenize(definition).skip(1));
    let mut places = (0..tokens.len()).filter(|place| tokens[*place].is(word));
    places.any(|place| {
        let mut before = &tokens[..place];
        while let [rest @ .., _, first, second] = before
            && first.is(":")
            && second.is(":")
        {
            before = rest;
        }
        before.last().is_some_and(|last| match last.class {
            Class::Word => !STATEMENTS.contains(&&*last.text),
            _ => ["*", "&", ">"].contains(&&*last.text),
        })
    })
}

/// A macro that opens or closes a brace hides what follows from the parser.
fn has_paired_braces(file: &SourcePath, text: &str) -> bool {
    let tokens = conditions::resolve(file, text, Extent::All, &|_, _| None).tokens;
    count(&tokens, "{") == count(&tokens, "}")
}

/// The parser cannot read the arguments in `operator== <int>`.
fn specialises_operator(text: &str) -> bool {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)template\s*<\s*>(?u:[^;{]*)operator(?:\(\)|(?u:[^;{(])*)\s*<\w(?u:[^;{(])*>\s*\(").expect("a valid pattern")
    });
    HEAD.is_match(text)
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
