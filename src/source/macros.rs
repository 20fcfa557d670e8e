//! Macro definitions and their expansion.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};

use super::tokens::{
    Class, Token, directives, included_path, is_word_byte, join, split_directive, tokenize,
};

#[derive(Clone, Debug)]
pub struct Macro {
    pub parameters: Option<Vec<String>>,
    body: String,
    /// It is defined only where the build has not defined it.
    is_default: bool,
    /// It stands under a condition, or has another definition.
    pub may_vary: bool,
}

/// What a file gives to those that include it.
#[derive(Debug, Default)]
pub struct Directives {
    pub includes: Vec<String>,
    pub macros: HashMap<String, Macro>,
    pub inline_namespaces: Vec<String>,
    /// The names of its classes and aliases, in whatever scope, and perhaps a few more.
    pub type_names: HashSet<String>,
}

impl Directives {
    pub fn read(text: &str) -> Self {
        let mut found = Self::default();
        for rest in text.split("inline namespace ").skip(1) {
            let (name, _) = split_directive(rest.trim_start());
            found.inline_namespaces.push(name.to_owned());
        }
        let mut previous = "";
        let mut open_conditions: usize = 0;
        let all: Vec<_> = directives(text).collect();
        for &directive in within_include_guard(&all).unwrap_or(&all) {
            match split_directive(directive) {
                ("if" | "ifdef" | "ifndef", _) => open_conditions += 1,
                ("endif", _) => open_conditions = open_conditions.saturating_sub(1),
                ("define", definition) => found.define(definition, previous, open_conditions > 0),
                _ => found
                    .includes
                    .extend(included_path(directive).map(str::to_owned)),
            }
            previous = directive;
        }
        found.type_names = type_names(text);
        found
    }

    fn define(&mut self, definition: &str, previous: &str, is_conditional: bool) {
        let (name, _) = split_directive(definition);
        // Untrimmed, since a space before `(` means that the macro has no parameters.
        let mut new = Macro::parse(&definition[name.len()..]);
        new.is_default = (previous.starts_with("ifndef") || previous.contains("!defined"))
            && previous.contains(name);
        new.may_vary = is_conditional;
        if let Some(old) = self.macros.get_mut(name) {
            old.may_vary |= old.body != new.body;
            new.may_vary |= old.may_vary;
            if old.rank() <= new.rank() {
                return;
            }
        }
        self.macros.insert(name.to_owned(), new);
    }
}

impl Macro {
    /// The definition in the nearest file that has one.
    pub fn find(name: &str, visible: &[&Directives]) -> Option<Self> {
        let mut all = visible.iter().filter_map(|file| file.macros.get(name));
        let mut nearest = all.next()?.clone();
        nearest.may_vary |= all.any(|other| other.body != nearest.body);
        Some(nearest)
    }

    /// `text` is all that follows the macro's name.
    fn parse(text: &str) -> Self {
        if let Some(rest) = text.strip_prefix('(')
            && let Some((list, body)) = rest.split_once(')')
        {
            return Self {
                parameters: Some(list.split(',').map(parameter_name).collect()),
                body: body.trim().to_owned(),
                is_default: false,
                may_vary: false,
            };
        }
        Self {
            parameters: None,
            body: text.trim().to_owned(),
            is_default: false,
            may_vary: false,
        }
    }

    /// Conditions are not evaluated, so of several definitions the lowest rank is taken: one that
    /// opens a scope, else the plainest.
    fn rank(&self) -> (bool, usize) {
        let opens_scope = self.body.contains(['{', '}']) || self.body.contains("extern");
        (!opens_scope, self.body.len())
    }

    /// Its value, if that is one word and the build may give it another.
    pub fn default_word(&self) -> Option<&str> {
        let is_word = !self.body.is_empty() && self.body.bytes().all(is_word_byte);
        (self.is_default && is_word && self.parameters.is_none()).then_some(&self.body)
    }

    /// The body with `arguments` put in, as if it were written where `call` is.
    pub fn expand<'a>(&self, call: &Token<'_>, arguments: &[Vec<Token<'a>>]) -> Vec<Token<'a>> {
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
        result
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

/// The directives between a guard's `#ifndef` and its `#endif`, if those enclose all the others.
fn within_include_guard<'a, 'b>(all: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let start = all
        .iter()
        .position(|directive| !directive.starts_with("pragma"))?;
    let [condition, inner @ .., _] = &all[start..] else {
        return None;
    };
    let ("define", definition) = split_directive(inner.first()?) else {
        return None;
    };
    let (name, value) = split_directive(definition);
    // One that has a real value, or nothing else in it, gives a default.
    if inner.len() == 1 || value.starts_with(|letter| letter != '1' && letter != '/') {
        return None;
    }
    let condition = condition
        .split('/')
        .next()?
        .replace([' ', '\t', '(', ')'], "");
    if condition != format!("ifndef{name}") && condition != format!("if!defined{name}") {
        return None;
    }
    let mut depth: usize = 0;
    for directive in inner {
        match split_directive(directive).0 {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth = depth.checked_sub(1)?,
            "else" | "elif" if depth == 0 => return None,
            _ => {}
        }
    }
    all.last()?.starts_with("endif").then_some(inner)
}

/// The word that ends the head of each class or alias. Every header is read for these, so no whole one is tokenized.
fn type_names(text: &str) -> HashSet<String> {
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
