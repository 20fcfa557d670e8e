//! Resolves a file's directives: marks each token with its `#if`s and pastes in included fragments.

use super::tokens::{Class, Token, included_path, join, split_directive, tokenize};
use crate::label::SourcePath;

const MAX_FRAGMENTS: usize = 64;

#[derive(Debug)]
struct Condition {
    text: String,
    outer: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    /// As `#if` expressions, outermost first.
    pub fn around(&self, innermost: Option<usize>) -> Vec<String> {
        let chain = std::iter::successors(innermost, |index| self.0[*index].outer);
        let mut texts: Vec<_> = chain
            .map(|index| self.0[index].text.clone())
            .filter(|text| !text.is_empty())
            .collect();
        texts.reverse();
        texts
    }
}

struct Open {
    outer: Option<usize>,
    /// The tests of the branches so far.
    tests: Vec<String>,
    first_token: usize,
    is_dropped: bool,
}

/// The path and text of a fragment that a file includes.
pub type ReadFragment<'a> = &'a dyn Fn(&SourcePath, &str) -> Option<(SourcePath, String)>;

pub struct Resolved<'a> {
    pub tokens: Vec<Token<'a>>,
    pub conditions: Conditions,
    pub files: Vec<SourcePath>,
}

/// Keeps every branch of an `#if`, unless the branches are not whole statements and would clash.
pub fn resolve<'a>(file: &SourcePath, text: &'a str, read: ReadFragment<'_>) -> Resolved<'a> {
    let mut resolved = Resolved {
        tokens: Vec::new(),
        conditions: Conditions::default(),
        files: vec![file.clone()],
    };
    resolved.add(&mut tokenize(text), 0, None, read);
    resolved
}

impl<'a> Resolved<'a> {
    fn add(
        &mut self,
        tokens: &mut dyn Iterator<Item = Token<'a>>,
        file: usize,
        mut current: Option<usize>,
        read: ReadFragment<'_>,
    ) {
        let mut open: Vec<Open> = Vec::new();
        for mut token in tokens {
            let is_dropped = open.last().is_some_and(|open| open.is_dropped);
            if token.class != Class::Directive {
                (token.origin.file, token.origin.condition) = (file, current);
                self.tokens.extend((!is_dropped).then_some(token));
                continue;
            }
            let (name, rest) = split_directive(&token.text);
            let expression = || join(&tokenize(rest).collect::<Vec<_>>());
            let test = match name {
                "ifdef" | "elifdef" => format!("defined({})", expression()),
                "ifndef" | "elifndef" => format!("!defined({})", expression()),
                "if" | "elif" => expression(),
                _ => String::new(),
            };
            if name.starts_with("if") {
                open.push(Open {
                    outer: current,
                    tests: Vec::new(),
                    first_token: self.tokens.len(),
                    is_dropped,
                });
            }
            match (name, open.last_mut()) {
                ("endif", _) => current = open.pop().map_or(current, |open| open.outer),
                ("define", Some(open))
                    if open.first_token == self.tokens.len()
                        && open.tests == [format!("!defined({})", split_directive(rest).0)] =>
                {
                    // An include guard.
                    current
                        .into_iter()
                        .for_each(|index| self.conditions.0[index].text.clear());
                }
                (_, Some(open)) if name.starts_with("if") || name.starts_with("el") => {
                    open.is_dropped |= !is_whole(&self.tokens[open.first_token..]);
                    let failed = open.tests.iter().map(|test| {
                        test.strip_prefix('!')
                            .filter(|rest| !rest.contains(['&', '|']))
                            .map_or(format!("!({test})"), str::to_owned)
                    });
                    let text = failed
                        .chain([test.clone()])
                        .filter(|part| !part.is_empty())
                        .collect::<Vec<_>>()
                        .join(" && ");
                    current = Some(self.conditions.0.len());
                    self.conditions.0.push(Condition {
                        text,
                        outer: open.outer,
                    });
                    open.tests.push(test);
                    open.first_token = self.tokens.len();
                }
                _ if !is_dropped && self.files.len() < MAX_FRAGMENTS => {
                    let fragment =
                        included_path(&token.text).and_then(|path| read(&self.files[file], path));
                    if let Some((path, text)) =
                        fragment.filter(|(path, _)| !self.files.contains(path))
                    {
                        self.files.push(path);
                        self.add(
                            &mut tokenize(&text).map(|token| -> Token<'a> { token.into_owned() }),
                            self.files.len() - 1,
                            current,
                            read,
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

fn is_whole(tokens: &[Token<'_>]) -> bool {
    let count = |text| tokens.iter().filter(|token| token.is(text)).count();
    tokens.last().is_none_or(|last| {
        (last.is(";") || last.is("}") || super::skeleton::looks_like_macro(&last.text))
            && count("{") == count("}")
    })
}
