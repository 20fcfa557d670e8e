//! What a file's text shows without being run: its calls and its lists, each with its place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use starlark::syntax::AstModule;
use starlark_syntax::syntax::ast::{ArgumentP, AstArgument, AstExpr, AstLiteral, ExprP, StmtP};
use starlark_syntax::syntax::module::AstModuleFields;

use super::limits::on_deep_stack;
use super::statements::{Statement, Syntax, assigned_names, split};
use crate::binary::read_file;
use crate::label::Label;

/// A call in a BUILD file.
#[derive(Clone, Debug)]
pub struct Call {
    /// As it is written, such as `cc_library` or `selects.with_or`.
    pub function: String,
    /// Its `name`, if that is a string literal.
    pub name: Option<String>,
    /// How many arguments it has before the named ones.
    pub positions: usize,
    /// Where the value of each named argument is.
    pub arguments: BTreeMap<String, Range<usize>>,
    /// If its `srcs` has an `if`, the strings that stand outside that and any call.
    pub unbranched_sources: Option<Vec<String>>,
    /// `**kwargs` may give it any other argument.
    pub has_splat: bool,
    /// The same text makes other targets too.
    pub in_loop: bool,
    /// Nothing uses its result, so it is there to declare something.
    pub is_statement: bool,
    /// Its statement has nothing else.
    pub is_whole_statement: bool,
    /// Running it made a target.
    pub declares: bool,
    /// The name that the macro which it calls was defined under, once that has made a target.
    pub macro_name: Option<String>,
    /// Those of the macro that it calls.
    pub parameters: Vec<String>,
    /// Those that a symbolic macro takes as no labels. A label in one counts as the macro's own.
    pub text_parameters: Vec<String>,
    pub span: Range<usize>,
    pub line: usize,
}

/// The text of a BUILD or `.bzl` file.
#[derive(Debug, Default)]
pub struct BuildFile {
    pub path: PathBuf,
    pub text: String,
}

impl BuildFile {
    pub const NAMES: [&str; 2] = ["BUILD.bazel", "BUILD"];

    pub fn read(path: &Path) -> Result<Self> {
        // Not `read_text`: edits go by offset, so a byte order mark has to stay.
        let text = String::from_utf8_lossy(&read_file(path)?).into_owned();
        Ok(Self {
            path: path.to_owned(),
            text,
        })
    }
}

#[derive(Clone, Copy)]
struct Standpoint {
    in_loop: bool,
    is_statement: bool,
}

pub fn calls_in(statement: &Statement, tree: &AstModule) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut pending = vec![(
        Syntax::Stmt(tree.statement()),
        Standpoint {
            in_loop: false,
            is_statement: true,
        },
    )];
    while let Some((node, mut context)) = pending.pop() {
        match node {
            Syntax::Stmt(inner) => {
                context.is_statement =
                    matches!(inner.node, StmtP::Expression(_) | StmtP::Statements(_))
            }
            Syntax::Expr(expression) => match &expression.node {
                ExprP::Call(function, arguments) => {
                    let mut call = Call {
                        function: tree.codemap().source_span(function.span).to_owned(),
                        name: None,
                        positions: 0,
                        arguments: BTreeMap::new(),
                        unbranched_sources: None,
                        has_splat: false,
                        in_loop: context.in_loop,
                        is_statement: context.is_statement,
                        is_whole_statement: statement.range(expression.span) == statement.extent(),
                        declares: false,
                        macro_name: None,
                        parameters: Vec::new(),
                        text_parameters: Vec::new(),
                        span: statement.range(expression.span),
                        line: statement.origin.line
                            + tree.codemap().find_line(expression.span.begin()),
                    };
                    for argument in &arguments.args {
                        call.add_argument(statement, argument);
                    }
                    calls.push(call);
                    context.is_statement = false;
                }
                ExprP::ListComprehension(..) | ExprP::DictComprehension(..) => {
                    context.in_loop = true
                }
                _ => {}
            },
        }
        node.visit_children(|child| pending.push((child, context)));
    }
    calls
}

impl Call {
    fn add_argument(&mut self, statement: &Statement, argument: &AstArgument) {
        match &argument.node {
            ArgumentP::Named(name, value) => {
                if name.node == "name" {
                    self.name = string(value).map(str::to_owned);
                } else if name.node == "srcs" {
                    self.unbranched_sources = strings_outside_if(value);
                }
                self.arguments
                    .insert(name.node.clone(), statement.range(value.span));
            }
            ArgumentP::KwArgs(_) => self.has_splat = true,
            ArgumentP::Positional(_) | ArgumentP::Args(_) => self.positions += 1,
        }
    }
}

/// `None` if it has no `if`.
fn strings_outside_if(value: &AstExpr) -> Option<Vec<String>> {
    let (mut strings, mut has_if, mut pending) = (Vec::new(), false, vec![(value, false)]);
    while let Some((next, is_in_call)) = pending.pop() {
        if matches!(next.node, ExprP::If(_)) {
            has_if = true;
        } else {
            strings.extend(string(next).filter(|_| !is_in_call));
            let is_in_call = is_in_call || matches!(next.node, ExprP::Call(..));
            next.visit_expr(|child| pending.push((child, is_in_call)));
        }
    }
    has_if.then(|| strings.into_iter().map(str::to_owned).collect())
}

fn string(expression: &AstExpr) -> Option<&str> {
    match &expression.node {
        ExprP::Literal(AstLiteral::String(text)) => Some(&text.node),
        _ => None,
    }
}

/// A list that is written out.
#[derive(Clone, Debug)]
pub struct ListLiteral {
    /// The variable or the function whose definition holds it.
    pub holder: String,
    pub strings: Vec<String>,
    pub span: Range<usize>,
}

/// Those in a file's assignments and functions.
pub fn list_literals(file: &Label, text: &str) -> Vec<ListLiteral> {
    on_deep_stack(|| {
        let mut lists = Vec::new();
        // The file's errors were reported when it ran.
        for statement in split(file, text).0 {
            let Ok(tree) = statement.parse() else {
                continue;
            };
            let Some(holder) = assigned_names(&tree).pop_first() else {
                continue;
            };
            let mut pending = vec![Syntax::Stmt(tree.statement())];
            while let Some(node) = pending.pop() {
                if let Syntax::Expr(expression) = node
                    && let ExprP::List(items) = &expression.node
                {
                    lists.push(ListLiteral {
                        holder: holder.clone(),
                        strings: items.iter().filter_map(string).map(str::to_owned).collect(),
                        span: statement.range(expression.span),
                    });
                }
                node.visit_children(|child| pending.push(child));
            }
        }
        lists
    })
}
