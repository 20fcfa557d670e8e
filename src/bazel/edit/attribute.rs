//! One argument of one call, which is edited by byte range so that everything else in the file stays as it is.

use anyhow::{Context, Result, ensure};
use tree_sitter::{Node, Tree};

use super::Change;
use super::effect::Intent;
use super::sequence::{Sequence, Splice};
use super::tree::{children, is_sum, lists_in, string_content};
use crate::bazel::starlark::Call;

/// The call may not have the argument yet.
pub struct AttributeEditor<'a> {
    pub(super) intent: &'a Intent<'a>,
    pub(super) text: &'a str,
    pub(super) call: &'a Call,
    pub(super) arguments: Sequence<'a>,
    pub(super) attribute: &'a str,
}

impl<'a> AttributeEditor<'a> {
    pub fn new(
        intent: &'a Intent<'a>,
        text: &'a str,
        tree: &'a Tree,
        call: &'a Call,
        attribute: &'a str,
    ) -> Result<Self> {
        let bracket = tree
            .root_node()
            .descendant_for_byte_range(call.span.end - 1, call.span.end);
        let list = bracket
            .and_then(|bracket| bracket.parent())
            .context("the call has no arguments")?;
        Ok(Self {
            intent,
            text,
            call,
            arguments: Sequence::new(list, text),
            attribute,
        })
    }

    pub(super) fn text_of(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    pub(super) fn name_of(&self, argument: Node<'_>) -> Option<&'a str> {
        Some(self.text_of(argument.child_by_field_name("name")?))
    }

    /// The whole of `attribute = value`.
    fn argument(&self) -> Option<Node<'a>> {
        let mut arguments = self.arguments.items.iter().copied();
        arguments.find(|argument| self.name_of(*argument) == Some(self.attribute))
    }

    pub(super) fn value(&self) -> Option<Node<'a>> {
        self.argument()?.child_by_field_name("value")
    }

    /// buildozer appends ` + [...]` to whatever is no list, and it sorts and merges options.
    pub fn suits_buildozer(&self) -> bool {
        let value = self.value();
        match self.intent.change {
            Change::AddUnder(..) => false,
            Change::Remove(_) | Change::SetTrue => true,
            Change::Add(_) if self.intent.attribute == "linkopts" => {
                value.is_none_or(|value| self.text_of(value) == "[]")
            }
            Change::Add(_) => value.is_none_or(|value| {
                matches!(value.kind(), "list" | "identifier" | "call") || is_sum(value)
            }),
        }
    }

    pub fn set_true(&self) -> Result<Vec<Splice>> {
        let Some(value) = self.value() else {
            return self.add_argument("True");
        };
        ensure!(
            matches!(value.kind(), "true" | "false" | "integer" | "none"),
            "{} is computed, so it has to be set by hand",
            self.attribute
        );
        if matches!(self.text_of(value), "True" | "1") {
            return Ok(Vec::new());
        }
        Ok(vec![Splice::replace(value, "True")])
    }

    /// Removes one mention of the label. `None` if there is none.
    pub fn remove_once(&self) -> Option<Vec<Splice>> {
        let (argument, value) = (self.argument()?, self.value()?);
        let (list, string) = self.find_in_lists(value)?;
        let items = Sequence::new(list, self.text);
        let has_comment = self.text_of(value).contains('#');
        if list == value && items.items.len() == 1 && !has_comment {
            return Some(self.arguments.remove(argument));
        }
        Some(items.remove(string))
    }

    pub(super) fn has_written_mention(&self) -> bool {
        self.value()
            .is_some_and(|value| self.find_in_lists(value).is_some())
    }

    /// A list inside `value`, and the string in it that the edit is about.
    fn find_in_lists(&self, value: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
        for list in lists_in(value) {
            for item in children(list) {
                if string_content(item, self.text)
                    .is_some_and(|content| self.intent.is_about(&content))
                {
                    return Some((list, item));
                }
            }
        }
        None
    }
}
