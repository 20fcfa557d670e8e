//! Macro definitions and their expansion.

use foldhash::HashMap;

use super::tokens::{Class, Token, included_path, join, split_directive, tokenize};

#[derive(Clone, Debug)]
pub struct Macro {
    pub parameters: Option<Vec<String>>,
    body: String,
}

/// What a file gives to those that include it.
#[derive(Debug, Default)]
pub struct Directives {
    pub includes: Vec<String>,
    pub macros: HashMap<String, Macro>,
    pub inline_namespaces: Vec<String>,
}

impl Directives {
    pub fn read(text: &str) -> Self {
        let mut found = Self::default();
        for rest in text.split("inline namespace ").skip(1) {
            let (name, _) = split_directive(rest.trim_start());
            found.inline_namespaces.push(name.to_owned());
        }
        for token in tokenize(text).filter(|token| token.class == Class::Directive) {
            if let Some(path) = included_path(&token.text) {
                found.includes.push(path.to_owned());
            } else if let ("define", definition) = split_directive(&token.text) {
                found.define(definition);
            }
        }
        found
    }

    fn define(&mut self, definition: &str) {
        let (name, _) = split_directive(definition);
        // Untrimmed, since a space before `(` means that the macro has no parameters.
        let new = Macro::parse(&definition[name.len()..]);
        if let Some(old) = self.macros.get(name)
            && old.rank() <= new.rank()
        {
            return;
        }
        self.macros.insert(name.to_owned(), new);
    }
}

impl Macro {
    /// `text` is all that follows the macro's name.
    fn parse(text: &str) -> Self {
        if let Some(rest) = text.strip_prefix('(')
            && let Some((list, body)) = rest.split_once(')')
        {
            return Self {
                parameters: Some(list.split(',').map(parameter_name).collect()),
                body: body.trim().to_owned(),
            };
        }
        Self {
            parameters: None,
            body: text.trim().to_owned(),
        }
    }

    /// Conditions are not evaluated, so of several definitions the lowest rank is taken: one that
    /// opens a scope, else the plainest.
    fn rank(&self) -> (bool, usize) {
        let opens_scope = self.body.contains(['{', '}']) || self.body.contains("extern");
        (!opens_scope, self.body.len())
    }

    pub fn mentions(&self, word: &str) -> bool {
        tokenize(&self.body).any(|token| token.is(word))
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
