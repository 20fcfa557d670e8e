//! BUILD files as syntax. What syntax cannot tell stays marked as unknown.

mod evaluate;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser, Tree};

pub use values::{Branch, Guard, Item, Values};

use crate::binary::read_file;

#[derive(Clone, Debug)]
pub struct Argument {
    pub values: Values,
    pub span: Range<usize>,
}

/// A call of a rule or macro.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: String,
    /// The label of the file that `function` was loaded from.
    pub loaded_from: Option<String>,
    pub arguments: BTreeMap<String, Argument>,
    pub positional: Values,
    /// `**kwargs` may give it any other argument.
    pub has_splat: bool,
    /// The same text makes other targets too.
    pub in_loop: bool,
    pub span: Range<usize>,
    pub lines: std::ops::RangeInclusive<usize>,
}

impl Call {
    pub fn text(&self, argument: &str) -> Option<&str> {
        self.arguments.get(argument)?.values.single()
    }
}

#[derive(Debug, Default)]
pub struct BuildFile {
    pub path: PathBuf,
    pub text: String,
    pub calls: Vec<Call>,
    /// Part of it could not be read, so it may hold more calls.
    pub is_partial: bool,
}

impl BuildFile {
    pub const NAMES: [&str; 2] = ["BUILD.bazel", "BUILD"];

    pub fn read(path: &Path) -> Result<Self> {
        // Not `read_text`: edits go by offset, so a byte order mark has to stay.
        Self::parse(
            path.to_owned(),
            String::from_utf8_lossy(&read_file(path)?).into_owned(),
        )
    }

    pub fn parse(path: PathBuf, text: String) -> Result<Self> {
        let tree = parse(&text)?;
        let (calls, is_partial) = evaluate::calls(tree.root_node(), &text);
        Ok(Self {
            path,
            text,
            calls,
            is_partial,
        })
    }
}

pub fn parse(text: &str) -> Result<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_starlark::LANGUAGE.into())?;
    parser
        .parse(text, None)
        .context("the Starlark parser gave up")
}

/// A node's named children, without comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra())
        .collect()
}

/// What a string literal holds.
pub fn string_content(node: Node<'_>, text: &str) -> Option<String> {
    let parts = (node.kind() == "string").then(|| children(node))?;
    let content = text.get(parts.first()?.end_byte()..parts.last()?.start_byte())?;
    Some(
        content
            .replace("\\\"", "\"")
            .replace("\\'", "'")
            .replace("\\\\", "\\"),
    )
}

/// Whether a `.bzl` file's macro takes an attribute and makes use of it. `None` if the file does not define it.
pub fn macro_passes_on(text: &str, function: &str, attribute: &str) -> Option<bool> {
    let tree = parse(text).ok()?;
    let source = |node: Node<'_>| &text[node.byte_range()];
    let definition = children(tree.root_node()).into_iter().find(|node| {
        node.kind() == "function_definition"
            && node.child_by_field_name("name").map(source) == Some(function)
    })?;
    let parameters: Vec<_> = children(definition.child_by_field_name("parameters")?)
        .into_iter()
        .map(source)
        .collect();
    let named = parameters
        .iter()
        .map(|parameter| parameter.split(['=', ':', ' ']).next().unwrap_or(parameter))
        .find(|name| *name == attribute);
    let Some(carrier) = named.or_else(|| {
        parameters
            .iter()
            .find_map(|parameter| parameter.strip_prefix("**"))
    }) else {
        return Some(false);
    };
    let mut pending = vec![definition.child_by_field_name("body")?];
    while let Some(node) = pending.pop() {
        if node.kind() == "identifier" && source(node) == carrier {
            return Some(true);
        }
        // The name in `deps = [...]` is no use of the parameter.
        pending.extend(
            children(node)
                .into_iter()
                .skip(usize::from(node.kind() == "keyword_argument")),
        );
    }
    Some(false)
}
