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
        let names = text
            .split("inline namespace ")
            .skip(1)
            .map(|rest| split_directive(rest.trim_start()).0.to_owned());
        found.inline_namespaces.extend(names);
        for token in tokenize(text).filter(|token| token.class == Class::Directive) {
            found
                .includes
                .extend(included_path(&token.text).map(str::to_owned));
            let ("define", definition) = split_directive(&token.text) else {
                continue;
            };
            let length = split_directive(definition).0.len();
            let (name, rest) = definition.split_at(length);
            let (parameters, body) =
                match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
                    Some((list, body)) => (
                        Some(
                            list.split(',')
                                .map(|name| {
                                    name.trim_matches(|c: char| c.is_whitespace() || c == '\\')
                                        .to_owned()
                                })
                                .collect(),
                        ),
                        body,
                    ),
                    None => (None, rest),
                };
            // Conditions are not evaluated. Of several definitions, take one that opens a scope, else the plainest.
            let new = Macro {
                parameters,
                body: body.trim().to_owned(),
            };
            if found
                .macros
                .get(name)
                .is_none_or(|old| new.rank() < old.rank())
            {
                found.macros.insert(name.to_owned(), new);
            }
        }
        found
    }
}

impl Macro {
    fn rank(&self) -> (bool, usize) {
        (
            !self.body.contains(['{', '}']) && !self.body.contains("extern"),
            self.body.len(),
        )
    }

    /// The body with `arguments` put in, as if it were written where `call` is.
    pub fn expand<'a>(&self, call: &Token<'_>, arguments: &[Vec<Token<'a>>]) -> Vec<Token<'a>> {
        let parameters = self.parameters.as_deref().unwrap_or_default();
        let mut result: Vec<Token<'a>> = Vec::new();
        let mut hashes = 0;
        // The leading `;` keeps a `#` at the start from being read as a directive.
        let body = format!(";{}", self.body.replace('\n', " "));
        for token in tokenize(&body).skip(1) {
            if token.is("#") {
                hashes += 1;
                continue;
            }
            let position = parameters
                .iter()
                .position(|name| token.is(name) || (name == "..." && token.is("__VA_ARGS__")));
            let mut tokens = match position {
                Some(first) if parameters[first] == "..." => {
                    arguments.get(first..).unwrap_or_default().join(&Token {
                        text: ",".into(),
                        class: Class::Punctuation,
                        ..token.clone().into_owned()
                    })
                }
                Some(index) => arguments.get(index).cloned().unwrap_or_default(),
                None => vec![token.clone().into_owned()],
            };
            match (std::mem::take(&mut hashes), result.last_mut()) {
                (1, _) => {
                    tokens = vec![Token {
                        text: "\"\"".into(),
                        class: Class::Literal,
                        ..token.clone().into_owned()
                    }]
                }
                (2, Some(last)) if !tokens.is_empty() && last.class == Class::Word => {
                    last.text.to_mut().push_str(&join(&[tokens.remove(0)]))
                }
                _ => tokens
                    .iter_mut()
                    .take(1)
                    .for_each(|first| first.is_spaced = token.is_spaced),
            }
            result.extend(tokens);
        }
        result
            .iter_mut()
            .for_each(|token| token.origin = call.origin);
        result
            .iter_mut()
            .take(1)
            .for_each(|first| first.is_spaced = true);
        result
    }
}
