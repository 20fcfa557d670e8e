//! Where a new argument or list item goes, and how it is written.

use anyhow::{Result, bail, ensure};
use tree_sitter::Node;

use super::sequence::{Sequence, Splice, Unfold};
use super::{AttributeEditor, order};
use crate::bazel::starlark::{children, string_content};
use crate::diagnose::Value;

/// The comment that tells buildifier to leave a list's order alone.
const KEEP_ORDER: &str = "do not sort";

impl<'a> AttributeEditor<'a> {
    pub(super) fn add(&self, new: &Value) -> Result<Vec<Splice>> {
        let written = new.written_in(self.package);
        let Some(value) = self.value() else {
            return self.add_argument(&format!("[{}]", quote(&written)));
        };
        let items = &self.call.arguments[self.attribute].values.items;
        if let Some(item) = items.iter().find(|item| self.means(&item.text, new)) {
            if item.guard.is_none() {
                return Ok(Vec::new());
            }
            // Bazel refuses a label that comes twice, but not an option.
            if self.attribute != "linkopts" {
                bail!("{} is already there under a condition", item.text);
            }
        }
        Ok(self.add_item(value, &written))
    }

    pub(super) fn add_argument(&self, value: &str) -> Result<Vec<Splice>> {
        let attribute = self.attribute;
        ensure!(
            !self.call.has_splat,
            "{attribute} may come from the call's ** argument"
        );
        let existing = &self.arguments.items;
        let last_before = existing.iter().rposition(|other| self.goes_after(*other));
        let position = last_before.map_or(0, |last| last + 1);
        let is_tight = existing.iter().all(|other| self.has_tight_equals(*other));
        let equals = if is_tight { "=" } else { " = " };
        let argument = format!("{attribute}{equals}{value}");
        Ok(self.arguments.insert(position, &argument, Unfold::Allowed))
    }

    fn goes_after(&self, argument: Node<'_>) -> bool {
        match self.name_of(argument) {
            Some(name) => order::attribute(name) < order::attribute(self.attribute),
            None => !argument.kind().ends_with("splat"),
        }
    }

    fn has_tight_equals(&self, argument: Node<'_>) -> bool {
        let Some(name) = self.name_of(argument) else {
            return false;
        };
        self.text_of(argument)[name.len()..].starts_with('=')
    }

    fn add_item(&self, value: Node<'a>, new: &str) -> Vec<Splice> {
        let sum = without_parentheses(value);
        let operands = operands(sum);
        if let Some(list) = operands.iter().find(|operand| operand.kind() == "list") {
            return self.add_to_list(value, *list, new);
        }
        let list = format!("[{}]", quote(new));
        if value.kind() == "none" {
            return vec![Splice::replace(value, &list)];
        }
        // A plain list goes after variables and globs, and before conditions.
        let plain = operands.iter().take_while(|node| self.is_plain(**node));
        if let Some(last) = plain.last() {
            return vec![Splice::at(last.end_byte(), format!(" + {list}"))];
        }
        // These bind less tightly than `+`.
        if matches!(value.kind(), "conditional_expression" | "boolean_operator") {
            return vec![
                Splice::at(value.start_byte(), format!("{list} + (")),
                Splice::at(value.end_byte(), ")".into()),
            ];
        }
        vec![Splice::at(sum.start_byte(), format!("{list} + "))]
    }

    fn is_plain(&self, operand: Node<'_>) -> bool {
        const KINDS: [&str; 4] = ["identifier", "attribute", "subscript", "list_comprehension"];
        KINDS.contains(&operand.kind()) || self.text_of(operand).starts_with("glob(")
    }

    fn add_to_list(&self, value: Node<'a>, node: Node<'a>, new: &str) -> Vec<Splice> {
        let list = Sequence::new(node, self.text);
        for item in &list.items {
            if string_content(*item, self.text).as_deref() == Some("//visibility:private") {
                return vec![Splice::replace(*item, &quote(new))];
            }
        }
        let position = if self.is_kept_sorted(value, node) {
            self.sorted_position(&list.items, new)
        } else {
            list.items.len()
        };
        let quoted = if self.uses_apostrophes(&list.items) && !new.contains(['\'', '"', '\\']) {
            format!("'{new}'")
        } else {
            quote(new)
        };
        let unfold = if self.arguments.is_multiline() {
            Unfold::Allowed
        } else {
            Unfold::Never
        };
        list.insert(position, &quoted, unfold)
    }

    fn is_kept_sorted(&self, value: Node<'_>, list: Node<'_>) -> bool {
        if self.attribute == "linkopts" || self.text_of(list).contains(KEEP_ORDER) {
            return false;
        }
        // The attribute's own line, and the one above it.
        let mut lines = self.text[..value.start_byte()].lines().rev().take(2);
        !lines.any(|line| line.contains(KEEP_ORDER))
    }

    fn sorted_position(&self, items: &[Node<'_>], new: &str) -> usize {
        for (position, item) in items.iter().enumerate() {
            if let Some(content) = string_content(*item, self.text)
                && order::string(&content) > order::string(new)
            {
                return position;
            }
        }
        items.len()
    }

    fn uses_apostrophes(&self, items: &[Node<'_>]) -> bool {
        let mut texts = items.iter().map(|item| self.text_of(*item));
        !items.is_empty() && texts.all(|text| text.starts_with('\''))
    }
}

fn quote(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

fn is_sum(node: Node<'_>) -> bool {
    let operator = node.child_by_field_name("operator");
    operator.is_some_and(|operator| operator.kind() == "+")
}

/// Only parentheses around a sum or a list are looked into.
fn without_parentheses(mut node: Node<'_>) -> Node<'_> {
    while node.kind() == "parenthesized_expression"
        && let Some(&inner) = children(node).first()
        && (is_sum(inner) || inner.kind() == "list")
    {
        node = inner;
    }
    node
}

/// The terms of `a + b + c` from left to right. Anything but a sum is its own only term.
fn operands(sum: Node<'_>) -> Vec<Node<'_>> {
    let mut operands = Vec::new();
    let mut rest = Some(sum);
    while let Some(node) = rest {
        if !is_sum(node) {
            operands.push(node);
            break;
        }
        operands.extend(node.child_by_field_name("right"));
        rest = node.child_by_field_name("left");
    }
    operands.reverse();
    operands
}
