//! Cuts a file into its top-level statements, which are parsed and run one by one, so that one that fails costs only itself.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use starlark::codemap::{CodeMap, FileSpan, Span};
use starlark::syntax::{AstModule, Dialect};
use starlark_syntax::lexer::{Lexer, Token};
use starlark_syntax::syntax::ast::{AssignTarget, AstParameter, ClauseP, ExprP, ForClause, StmtP};
use starlark_syntax::syntax::top_level_stmts::top_level_stmts;
use starlark_syntax::syntax::uniplate::Visit;

use super::limits::MAX_NESTING;
use crate::label::Label;

pub type Syntax<'a> = Visit<'a, starlark_syntax::syntax::ast::AstNoPayload>;

const DIALECT: Dialect = Dialect {
    enable_keyword_only_arguments: true,
    ..Dialect::Standard
};

/// Where a statement starts. It travels through the evaluator as the statement's file name.
#[derive(Clone, Debug)]
pub struct FilePoint {
    pub file: Label,
    /// From 1.
    pub line: usize,
    pub offset: usize,
}

impl FilePoint {
    fn as_file_name(&self) -> String {
        format!("{} {} {}", self.line, self.offset, self.file)
    }

    /// Of a place in a running statement. `None` for one in linkdoc's own Starlark.
    pub fn of(place: &FileSpan) -> Option<Self> {
        let (line, rest) = place.filename().split_once(' ')?;
        let (offset, file) = rest.split_once(' ')?;
        let start = place.span.begin();
        Some(Self {
            file: Label::parse_absolute(file)?,
            line: line.parse::<usize>().ok()? + place.file.find_line(start),
            offset: offset.parse::<usize>().ok()? + start.get() as usize,
        })
    }
}

pub struct Statement {
    pub origin: FilePoint,
    /// Apart from the tree, since running uses that up.
    text: String,
}

impl Statement {
    pub fn parse(&self) -> Result<AstModule, String> {
        AstModule::parse(&self.origin.as_file_name(), self.text.clone(), &DIALECT)
            .map_err(|error| self.describe(&error))
    }

    pub fn describe(&self, error: &starlark::Error) -> String {
        let place = error
            .span()
            .and_then(FilePoint::of)
            .unwrap_or(self.origin.clone());
        let reason = error.without_diagnostic().to_string();
        let reason = reason.lines().next().unwrap_or("it fails");
        if place.file == self.origin.file {
            format!("line {}: {reason}", place.line)
        } else {
            format!(
                "line {}: {}:{}: {reason}",
                self.origin.line,
                place.file.as_source(),
                place.line
            )
        }
    }

    pub fn extent(&self) -> Range<usize> {
        self.origin.offset..self.origin.offset + self.text.len()
    }

    /// A span of its tree, as a range of the whole file.
    pub fn range(&self, span: Span) -> Range<usize> {
        let offset = self.origin.offset;
        offset + span.begin().get() as usize..offset + span.end().get() as usize
    }
}

/// The statements up to the first thing that cannot be read, and what that is.
pub fn split(file: &Label, text: &str) -> (Vec<Statement>, Option<String>) {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let skipped = text.len() - body.len();
    // Bazel takes a tab between tokens, and the lexer does not.
    let body = without_default_keywords(body.replace('\t', " "));
    if body.trim_end().contains('\r') && !body.contains('\n') {
        return (
            Vec::new(),
            Some("its lines end in a carriage return alone".to_owned()),
        );
    }
    let lines = CodeMap::new(String::new(), body.clone());
    let (ranges, error) = ranges(&body, &lines);
    let mut statements = Vec::new();
    for range in ranges {
        let line = 1 + lines.find_line(starlark::codemap::Pos::new(range.start as u32));
        let origin = FilePoint {
            file: file.clone(),
            line,
            offset: skipped + range.start,
        };
        statements.push(Statement {
            origin,
            text: body[range].to_owned(),
        });
    }
    (statements, error)
}

/// Bazel takes `d.get(key, default = x)`, and the evaluator wants `x` by position. Every offset stays.
fn without_default_keywords(text: String) -> String {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\.(?:get|pop|setdefault)\([^,()]*,\s*)(default *=)([^=])")
            .expect("a valid pattern")
    });
    if !text.contains("default") {
        return text;
    }
    CALL.replace_all(&text, |found: &Captures<'_>| {
        format!("{}{}{}", &found[1], " ".repeat(found[2].len()), &found[3])
    })
    .into_owned()
}

fn ranges(text: &str, lines: &CodeMap) -> (Vec<Range<usize>>, Option<String>) {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut nesting = Nesting::default();
    let (mut indents, mut is_at_start) = (0, true);
    for lexeme in Lexer::new(text, &DIALECT, lines.clone()) {
        let (start, token, end) = match lexeme {
            Ok(lexeme) => lexeme,
            Err(error) => {
                let error = error.into_error();
                let line = error
                    .span()
                    .map_or(0, |place| place.file.find_line(place.span.begin()));
                if !is_at_start || indents > 0 {
                    ranges.pop();
                }
                return (
                    ranges,
                    Some(format!("line {}: {}", line + 1, error.without_diagnostic())),
                );
            }
        };
        match token {
            Token::Comment(_) => {}
            Token::Indent => indents += 1,
            Token::Dedent => indents -= 1,
            Token::Newline => is_at_start = true,
            // Only a function can go on after one.
            Token::Semicolon
                if ranges
                    .last()
                    .is_some_and(|last| !text[last.start..].starts_with("def ")) =>
            {
                is_at_start = true
            }
            _ if is_at_start && indents == 0 => {
                ranges.push(start..end);
                (nesting, is_at_start) = (Nesting::default(), false);
            }
            _ => {
                is_at_start = false;
                if let Some(last) = ranges.last_mut() {
                    last.end = end;
                }
            }
        }
        if nesting.after(&token) + indents > MAX_NESTING {
            ranges.pop();
            return (
                ranges,
                Some(format!("a statement nests more than {MAX_NESTING} deep")),
            );
        }
    }
    (ranges, None)
}

/// An upper bound on the depth of a statement's tree, which the parser and the compiler recurse over.
#[derive(Default)]
struct Nesting {
    /// The depth at each open bracket.
    open: Vec<usize>,
    depth: usize,
    branches: usize,
}

impl Nesting {
    fn after(&mut self, token: &Token) -> usize {
        match token {
            Token::OpeningRound | Token::OpeningSquare | Token::OpeningCurly => {
                self.depth += 1;
                self.open.push(self.depth);
            }
            Token::ClosingRound | Token::ClosingSquare | Token::ClosingCurly => {
                self.depth = self.open.pop().unwrap_or(0)
            }
            Token::Comma | Token::Newline => self.depth = self.open.last().copied().unwrap_or(0),
            Token::Elif | Token::Lambda => self.branches += 1,
            Token::Identifier(_) | Token::String(_) | Token::Int(_) | Token::Comment(_) => {}
            _ => self.depth += 1,
        }
        self.depth + self.branches
    }
}

/// The names that a statement gives a value at the top of its file.
pub fn assigned_names(tree: &AstModule) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for statement in top_level_stmts(tree.statement()) {
        match &statement.node {
            StmtP::Assign(assignment) => bind(&assignment.lhs, &mut names),
            StmtP::AssignModify(target, ..) => bind(target, &mut names),
            StmtP::Def(function) => {
                names.insert(function.name.ident.clone());
            }
            _ => {}
        }
    }
    names
}

/// The names that a statement reads and binds nowhere.
pub fn free_names(tree: &AstModule) -> BTreeSet<&str> {
    let (mut read, mut bound) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![Syntax::Stmt(tree.statement())];
    while let Some(node) = pending.pop() {
        match node {
            Syntax::Stmt(statement) => match &statement.node {
                StmtP::Assign(assignment) => bind(&assignment.lhs, &mut bound),
                StmtP::For(each) => bind(&each.var, &mut bound),
                StmtP::Def(function) => {
                    bound.insert(function.name.ident.clone());
                    bind_parameters(&function.params, &mut bound);
                }
                _ => {}
            },
            Syntax::Expr(expression) => match &expression.node {
                ExprP::Identifier(name) => {
                    read.insert(name.ident.as_str());
                }
                ExprP::Lambda(function) => bind_parameters(&function.params, &mut bound),
                ExprP::ListComprehension(_, first, rest)
                | ExprP::DictComprehension(_, first, rest) => {
                    bind_clause(first, &mut bound);
                    for clause in rest {
                        if let ClauseP::For(clause) = clause {
                            bind_clause(clause, &mut bound);
                        }
                    }
                }
                _ => {}
            },
        }
        node.visit_children(|child| pending.push(child));
    }
    read.retain(|name| !bound.contains(*name));
    read
}

fn bind(target: &AssignTarget, names: &mut BTreeSet<String>) {
    target.visit_lvalue(|name| {
        names.insert(name.ident.clone());
    });
}

fn bind_clause(clause: &ForClause, names: &mut BTreeSet<String>) {
    bind(&clause.var, names);
}

fn bind_parameters(parameters: &[AstParameter], names: &mut BTreeSet<String>) {
    let own = parameters.iter().filter_map(|parameter| parameter.ident());
    names.extend(own.map(|name| name.ident.clone()));
}

pub fn length(place: &FileSpan) -> usize {
    (place.span.end().get() - place.span.begin().get()) as usize
}
