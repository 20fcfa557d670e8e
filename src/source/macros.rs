//! Macro definitions and their expansion.

use std::cmp::Reverse;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};

use super::guards::{Constancy, guard_macro, tests_absence};
use super::prototypes::static_function_words;
use super::tokens::{
    Class, Token, directives, included_path, is_word_byte, join, split_directive, tokenize,
};

/// So many `#if`s around a definition are looked at for the test that makes it a default.
const MAX_DEFAULT_DEPTH: usize = 4;
/// In tokens, for looking a macro up in every header.
const CALL_COST: usize = 16;
/// Pasting can make one token of any length, so text has a cost too.
const BYTES_PER_TOKEN: usize = 8;

#[derive(Clone, Debug)]
pub struct Macro {
    pub parameters: Option<Vec<String>>,
    body: String,
    /// It is defined only where the build has not defined it.
    is_default: bool,
    pub constancy: Constancy,
}

#[derive(Debug)]
pub struct Include {
    pub path: String,
    /// It stands under an `#if` that is no include guard.
    pub is_conditional: bool,
}

/// What a file gives to those that include it.
#[derive(Debug, Default)]
pub struct Directives {
    pub includes: Vec<Include>,
    pub macros: HashMap<String, Macro>,
    pub inline_namespaces: Vec<String>,
    /// The words that it may declare as such, without a body.
    pub static_functions: Vec<String>,
}

impl Directives {
    pub fn read(text: &str) -> Self {
        let mut found = Self {
            static_functions: static_function_words(text),
            ..Self::default()
        };
        const OPENING: &str = "inline namespace ";
        for start in memchr::memmem::find_iter(text.as_bytes(), OPENING) {
            let (name, _) = split_directive(text[start + OPENING.len()..].trim_start());
            found.inline_namespaces.push(name.to_owned());
        }
        let mut open: Vec<OpenBlock<'_>> = Vec::new();
        for directive in directives(text) {
            match split_directive(directive) {
                ("if" | "ifdef" | "ifndef", _) => open.push(OpenBlock::new(directive)),
                ("else" | "elif" | "elifdef" | "elifndef", _) => {
                    open.pop();
                    open.push(OpenBlock::new(directive));
                }
                ("endif", _) => {
                    open.pop();
                }
                ("define", definition) => {
                    let is_new = found.define(definition, &open);
                    if let [only] = &mut open[..]
                        && is_new
                        && let Some(guard) = guard_macro(only.opening, directive)
                    {
                        only.constancy = Constancy::Unless(vec![guard.into()]);
                    }
                }
                _ => found
                    .includes
                    .extend(included_path(directive).map(|path| Include {
                        path: path.to_owned(),
                        is_conditional: constancy_in(&open).varies(),
                    })),
            }
        }
        found
    }

    /// Returns whether it is the file's first definition of the name.
    fn define(&mut self, definition: &str, open: &[OpenBlock<'_>]) -> bool {
        let (name, _) = split_directive(definition);
        // Untrimmed, since a space before `(` means that the macro has no parameters.
        let mut new = Macro::parse(&definition[name.len()..]);
        let mut nearest = open.iter().rev().take(MAX_DEFAULT_DEPTH);
        new.is_default = nearest.any(|block| tests_absence(block.opening, name));
        new.constancy = constancy_in(open);
        let Some(old) = self.macros.get_mut(name) else {
            self.macros.insert(name.to_owned(), new);
            return true;
        };
        if old.body != new.body {
            (old.constancy, new.constancy) = (Constancy::Varies, Constancy::Varies);
        }
        if new.rank() < old.rank() {
            *old = new;
        }
        false
    }
}

/// A branch of an `#if` whose end is yet to come.
struct OpenBlock<'a> {
    opening: &'a str,
    constancy: Constancy,
}

impl<'a> OpenBlock<'a> {
    fn new(opening: &'a str) -> Self {
        Self {
            opening,
            constancy: Constancy::Varies,
        }
    }
}

fn constancy_in(open: &[OpenBlock<'_>]) -> Constancy {
    open.last()
        .map_or(Constancy::ALWAYS, |innermost| innermost.constancy.clone())
}

/// A file whose macros another sees.
pub struct Visible<'a> {
    pub directives: &'a Directives,
    /// Every way to it has an `#include` under an `#if`.
    pub is_conditional: bool,
}

impl Macro {
    /// The definition in the nearest file that has one.
    pub fn find(name: &str, visible: &[Visible<'_>]) -> Option<Self> {
        let mut all = definitions(name, visible);
        let (file, nearest) = all.next()?;
        let mut nearest = nearest.clone();
        let has_rival = |guard: &str| definitions(guard, visible).nth(1).is_some();
        if file.is_conditional
            || !nearest.constancy.holds(has_rival)
            || all.any(|(_, other)| other.body != nearest.body)
        {
            nearest.constancy = Constancy::Varies;
        }
        Some(nearest)
    }

    /// `text` is all that follows the macro's name.
    fn parse(text: &str) -> Self {
        let (parameters, body) = match text.strip_prefix('(').and_then(|rest| rest.split_once(')'))
        {
            Some((list, body)) => (Some(list.split(',').map(parameter_name).collect()), body),
            None => (None, text),
        };
        Self {
            parameters,
            body: body.trim().to_owned(),
            is_default: false,
            constancy: Constancy::ALWAYS,
        }
    }

    /// Conditions are not evaluated, so of several definitions the lowest rank is taken: one that
    /// opens a scope, else the one with the most instantiations, else the plainest.
    fn rank(&self) -> (bool, Reverse<usize>, usize) {
        let opens_scope = self.body.contains(['{', '}']) || self.body.contains("extern");
        let statements = self.body.split_terminator(';');
        let instantiations = statements.filter(|text| {
            !opens_scope
                && text
                    .trim_start_matches([' ', '\t', '\\', '\r', '\n'])
                    .starts_with("template ")
        });
        (
            !opens_scope,
            Reverse(instantiations.count()),
            self.body.len(),
        )
    }

    /// Whether every build has it, with this value.
    pub fn is_fixed(&self) -> bool {
        !self.is_default && !self.constancy.varies()
    }

    /// Its value, if that is one word and the build may give it another.
    pub fn default_word(&self) -> Option<&str> {
        self.word().filter(|_| self.is_default)
    }

    pub fn word(&self) -> Option<&str> {
        let is_word = !self.body.is_empty() && self.body.bytes().all(is_word_byte);
        (is_word && self.parameters.is_none()).then_some(&self.body)
    }

    /// The body with `arguments` put in, as if it were written where `call` is.
    ///
    /// Its cost comes out of `tokens_left`. `None` if that runs out.
    pub fn expand<'a>(
        &self,
        call: &Token<'_>,
        arguments: &[Vec<Token<'a>>],
        tokens_left: &mut usize,
    ) -> Option<Vec<Token<'a>>> {
        *tokens_left = tokens_left.checked_sub(CALL_COST + self.body.len() / BYTES_PER_TOKEN)?;
        let mut result: Vec<Token<'a>> = Vec::new();
        let mut hashes = 0;
        // The leading `;` keeps a `#` at the start from being read as a directive.
        let body = format!(";{}", self.body.replace('\n', " "));
        for token in tokenize(&body).skip(1) {
            if token.is("#") {
                hashes += 1;
                continue;
            }
            let is_quoted = hashes == 1;
            let is_pasted = hashes == 2;
            hashes = 0;
            if is_quoted {
                result.push(in_place_of(&token, "\"\"", Class::Literal));
                continue;
            }
            let mut tokens = self.substitute(&token, arguments);
            if tokens.is_empty() {
                continue;
            }
            let cost = tokens
                .iter()
                .map(|token| 1 + token.text.len() / BYTES_PER_TOKEN)
                .sum();
            *tokens_left = tokens_left.checked_sub(cost)?;
            if is_pasted
                && let Some(last) = result.last_mut()
                && last.class == Class::Word
            {
                last.text.to_mut().push_str(&join(&[tokens.remove(0)]));
            } else {
                tokens[0].is_spaced = token.is_spaced;
            }
            result.extend(tokens);
        }
        for token in &mut result {
            token.origin = call.origin;
        }
        if let Some(first) = result.first_mut() {
            first.is_spaced = true;
        }
        Some(result)
    }

    /// What one token of the body becomes: an argument if it is a parameter, else itself.
    fn substitute<'a>(&self, token: &Token<'_>, arguments: &[Vec<Token<'a>>]) -> Vec<Token<'a>> {
        for (index, name) in self.parameters.iter().flatten().enumerate() {
            if name == "..." && token.is("__VA_ARGS__") {
                let comma = in_place_of(token, ",", Class::Punctuation);
                return arguments.get(index..).unwrap_or_default().join(&comma);
            }
            if token.is(name) {
                return arguments.get(index).cloned().unwrap_or_default();
            }
        }
        vec![token.clone().into_owned()]
    }
}

fn definitions<'a>(
    name: &'a str,
    visible: &'a [Visible<'a>],
) -> impl Iterator<Item = (&'a Visible<'a>, &'a Macro)> {
    visible
        .iter()
        .filter_map(move |file| Some((file, file.directives.macros.get(name)?)))
}

/// The word that ends the head of each class or alias, and perhaps a few more. Many headers are read for these, so no whole one is tokenized.
pub fn type_names(text: &str) -> HashSet<String> {
    static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(["class ", "struct ", "union ", "enum ", "using ", "typedef "])
            .expect("valid keywords")
    });
    const MAX_HEAD_BYTES: usize = 200;
    let mut names = HashSet::default();
    for keyword in KEYWORDS.find_iter(text) {
        let rest = &text[keyword.end()..];
        let rest = rest[..rest.floor_char_boundary(MAX_HEAD_BYTES)].replace("::", " ");
        let Some((head, _)) = rest.split_once(['{', ':', '=', ';']) else {
            continue;
        };
        // The name of a function's type stands before its parameters, as in `typedef void (*Done)(int)`.
        let is_function = &text[keyword.range()] == "typedef " && head.trim_end().ends_with(')');
        let head = head
            .rsplit_once('(')
            .filter(|_| is_function)
            .map_or(head, |(start, _)| start);
        let mut words = head.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        names.extend(
            words
                .rfind(|word| !word.is_empty() && *word != "final")
                .map(str::to_owned),
        );
    }
    names
}

fn parameter_name(written: &str) -> String {
    let name = written.trim_matches(|c: char| c.is_whitespace() || c == '\\');
    name.to_owned()
}

fn in_place_of(token: &Token<'_>, text: &'static str, class: Class) -> Token<'static> {
    Token {
        text: text.into(),
        class,
        is_spaced: token.is_spaced,
        origin: token.origin,
    }
}
