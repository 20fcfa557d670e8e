//! A BUILD file as a tree that keeps every comma and comment, which the evaluator's does not.

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser, Tree};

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
    if node.kind() != "string" {
        return None;
    }
    let parts = children(node);
    let content = text.get(parts.first()?.end_byte()..parts.last()?.start_byte())?;
    Some(
        content
            .replace("\\\"", "\"")
            .replace("\\'", "'")
            .replace("\\\\", "\\"),
    )
}

/// The lists in an expression, from left to right.
pub fn lists_in(expression: Node<'_>) -> Vec<Node<'_>> {
    let mut lists = Vec::new();
    let mut pending = vec![expression];
    while let Some(node) = pending.pop() {
        if node.kind() == "list" {
            lists.push(node);
        }
        pending.extend(children(node).into_iter().rev());
    }
    lists
}

pub fn is_sum(node: Node<'_>) -> bool {
    let operator = node.child_by_field_name("operator");
    operator.is_some_and(|operator| operator.kind() == "+")
}
