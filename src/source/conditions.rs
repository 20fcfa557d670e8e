//! Resolves a file's directives: marks each token with its `#if`s and pastes in included fragments.

use super::expressions::negated;
use super::guards::guard_macro;
use super::heads::without_bodies;
use super::skeleton::looks_like_macro;
use super::tokens::{Class, Token, count, included_path, join, split_directive, tokenize};
use crate::label::SourcePath;

pub const MAX_FRAGMENTS: usize = 64;
/// A guess that sizes the list of tokens.
const BYTES_PER_TOKEN: usize = 16;

#[derive(Debug)]
struct OpenCondition {
    /// Empty for an include guard.
    text: String,
    outer: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Conditions(Vec<OpenCondition>);

impl Conditions {
    /// As `#if` expressions, outermost first.
    pub fn around(&self, innermost: Option<usize>) -> Vec<String> {
        let mut texts = Vec::new();
        let mut next = innermost;
        while let Some(index) = next {
            let condition = &self.0[index];
            if !condition.text.is_empty() {
                texts.push(condition.text.clone());
            }
            next = condition.outer;
        }
        texts.reverse();
        texts
    }
}

/// An `#if` whose `#endif` is yet to come.
struct OpenIf {
    opening: String,
    outer: Option<usize>,
    /// The tests of the branches so far.
    tests: Vec<String>,
    /// Where the current branch starts.
    first_token: usize,
    is_dropped: bool,
}

/// The path and text of a fragment that a file includes.
pub type ReadFragment<'a> = &'a (dyn Fn(&SourcePath, &str) -> Option<(SourcePath, String)> + Sync);

/// Which of a file's tokens are wanted.
#[derive(Clone, Copy)]
pub enum Extent {
    All,
    /// Those inside functions may be left out.
    Heads,
}

impl Extent {
    fn tokens(self, text: &str) -> Box<dyn Iterator<Item = Token<'_>> + '_> {
        match self {
            Self::All => Box::new(tokenize(text)),
            Self::Heads => Box::new(without_bodies(text)),
        }
    }
}

pub struct Resolved<'a> {
    pub tokens: Vec<Token<'a>>,
    pub conditions: Conditions,
    pub files: Vec<SourcePath>,
    /// The limit on fragments left one out.
    pub is_cut_short: bool,
    extent: Extent,
}

/// Keeps every branch of an `#if`, unless the branches are not whole statements and would clash.
pub fn resolve<'a>(
    file: &SourcePath,
    text: &'a str,
    extent: Extent,
    read: ReadFragment<'_>,
) -> Resolved<'a> {
    let mut resolved = Resolved {
        tokens: Vec::with_capacity(text.len() / BYTES_PER_TOKEN),
        conditions: Conditions::default(),
        files: vec![file.clone()],
        is_cut_short: false,
        extent,
    };
    resolved.add(&mut extent.tokens(text), 0, None, read);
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
        let mut open: Vec<OpenIf> = Vec::new();
        for mut token in tokens {
            let is_dropped = open.last().is_some_and(|innermost| innermost.is_dropped);
            if token.class != Class::Directive {
                if !is_dropped {
                    token.origin.file = file;
                    token.origin.condition = current;
                    self.tokens.push(token);
                }
                continue;
            }
            let (name, rest) = split_directive(&token.text);
            if name.starts_with("if") {
                let mut new = OpenIf {
                    opening: token.text.to_string(),
                    outer: current,
                    tests: Vec::new(),
                    first_token: self.tokens.len(),
                    is_dropped,
                };
                current = Some(self.start_branch(&mut new, branch_test(name, rest)));
                open.push(new);
            } else if name.starts_with("el") {
                if let Some(innermost) = open.last_mut() {
                    current = Some(self.start_branch(innermost, branch_test(name, rest)));
                }
            } else if name == "endif" {
                if let Some(closed) = open.pop() {
                    self.drop_prose(&closed);
                    current = closed.outer;
                }
            } else if name == "define" {
                if let (Some(innermost), Some(index)) = (open.last(), current)
                    && self.is_before_code(innermost)
                    && guard_macro(&innermost.opening, &token.text).is_some()
                {
                    self.conditions.0[index].text.clear();
                }
            } else if !is_dropped && let Some(written) = included_path(&token.text) {
                self.include(written, file, current, read);
            }
        }
    }

    /// Returns the index of the condition under which the new branch is taken.
    fn start_branch(&mut self, open: &mut OpenIf, test: String) -> usize {
        self.drop_prose(open);
        open.is_dropped |= !is_whole(&self.tokens[open.first_token..]);
        let mut parts: Vec<_> = open.tests.iter().map(|failed| negated(failed)).collect();
        let needs_brackets = !parts.is_empty() && test.contains("||");
        parts.push(if needs_brackets {
            format!("({test})")
        } else {
            test.clone()
        });
        parts.retain(|part| !part.is_empty());
        self.conditions.0.push(OpenCondition {
            text: parts.join(" && "),
            outer: open.outer,
        });
        open.tests.push(test);
        open.first_token = self.tokens.len();
        self.conditions.0.len() - 1
    }

    /// People keep notes and scraps under `#if 0`, which would spoil the statement after them.
    fn drop_prose(&mut self, open: &OpenIf) {
        if matches!(open.tests.last().map(String::as_str), Some("0" | "false")) {
            let length = length_of_code(&self.tokens[open.first_token..]);
            self.tokens.truncate(open.first_token + length);
        }
    }

    /// Whether its first branch has had only directives so far.
    fn is_before_code(&self, open: &OpenIf) -> bool {
        open.first_token == self.tokens.len() && open.tests.len() == 1
    }

    fn include(
        &mut self,
        written: &str,
        includer: usize,
        condition: Option<usize>,
        read: ReadFragment<'_>,
    ) {
        if self.is_cut_short {
            return;
        }
        let Some((path, text)) = read(&self.files[includer], written) else {
            return;
        };
        if self.files.contains(&path) {
            return;
        }
        if self.files.len() >= MAX_FRAGMENTS {
            self.is_cut_short = true;
            return;
        }
        self.files.push(path);
        let mut tokens = self
            .extent
            .tokens(&text)
            .map(|token| -> Token<'a> { token.into_owned() });
        self.add(&mut tokens, self.files.len() - 1, condition, read);
    }
}

/// A directive's test as an `#if` expression. Empty for `#else`.
pub fn branch_test(directive: &str, rest: &str) -> String {
    let tokens: Vec<_> = tokenize(rest).collect();
    let expression = join(&tokens);
    match directive {
        "ifdef" | "elifdef" => format!("defined({expression})"),
        "ifndef" | "elifndef" => format!("!defined({expression})"),
        "if" | "elif" => expression,
        _ => String::new(),
    }
}

/// Through the last whole statement, or a macro's call after that.
fn length_of_code(tokens: &[Token<'_>]) -> usize {
    let (mut depth, mut length) = (0, 0);
    for (position, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is("{")) - i32::from(token.is("}"));
        if depth < 0 {
            break;
        }
        if depth == 0 && (token.is(";") || token.is("}")) {
            length = position + 1;
        }
    }
    match &tokens[length..] {
        [name, open, .., last] if looks_like_macro(&name.text) && open.is("(") && last.is(")") => {
            tokens.len()
        }
        _ => length,
    }
}

fn is_whole(tokens: &[Token<'_>]) -> bool {
    let Some(last) = tokens.last() else {
        return true;
    };
    let ends_statement = last.is(";") || last.is("}") || looks_like_macro(&last.text);
    ends_statement && count(tokens, "{") == count(tokens, "}")
}
