//! Where a new argument or list item goes, and how it is written.

use anyhow::{Result, ensure};
use tree_sitter::Node;

use super::attribute::AttributeEditor;
use super::sequence::{Sequence, Splice, Unfold};
use super::tree::{children, is_sum, lists_in, string_content};
use super::{Proviso, Value, order};
use crate::bazel::starlark::{Branch, Condition};
use crate::label::Label;

/// The comment that tells buildifier to leave a list's order alone.
const KEEP_ORDER: &str = "do not sort";

impl<'a> AttributeEditor<'a> {
    pub(super) fn add(&self, new: &Value) -> Result<Vec<Splice>> {
        let written = new.written_in(&self.intent.target.package);
        let Some(value) = self.value() else {
            return self.add_argument(&format!("[{}]", quote(&written)));
        };
        Ok(self.add_item(value, &written))
    }

    /// One way for each list that is passed by position.
    pub(super) fn add_to_unnamed(&self, new: &Value) -> Vec<Vec<Splice>> {
        let written = new.written_in(&self.intent.target.package);
        let lists = self
            .arguments
            .items
            .iter()
            .filter(|argument| argument.kind() == "list");
        lists
            .map(|list| self.add_to_list(*list, *list, &written))
            .collect()
    }

    /// Each way to write it that may have the effect: in a list that is there, as a new term, or plainly for a macro that adds the condition.
    pub(super) fn add_under(&self, label: &Label, proviso: &Proviso) -> Result<Vec<Vec<Splice>>> {
        let written = label.written_in(&self.intent.target.package);
        let list = format!("[{}]", quote(&written));
        let mut ways = Vec::new();
        if proviso.ways.iter().flatten().any(Condition::has_unread_key) {
            return Ok(ways);
        }
        if let Some(value) = self.value() {
            for inner in lists_in(value) {
                ways.push(self.add_to_list(value, inner, &written));
            }
        }
        let mut terms = vec![list.clone()];
        if let Some(wrapper) = &proviso.wrapper {
            let arguments = arguments_for(&list, proviso).into_iter();
            terms.extend(arguments.map(|arguments| format!("{wrapper}({arguments})")));
        }
        terms.extend(self.select(&list, proviso));
        for term in terms {
            ways.push(self.add_term(&term)?);
        }
        Ok(ways)
    }

    /// `None` unless one `select()` can say it.
    fn select(&self, list: &str, proviso: &Proviso) -> Option<String> {
        let mut branches = Vec::new();
        for way in &proviso.ways {
            let [Condition::Branch(branch)] = &way[..] else {
                return None;
            };
            branches.push(branch);
        }
        let mut arms = Vec::new();
        for branch in branches.iter().filter(|branch| !branch.is_default()) {
            arms.push((branch.condition(), list));
        }
        let default = branches.iter().find(|branch| branch.is_default());
        for other in default.iter().flat_map(|branch| branch.others()) {
            if arms.iter().all(|(condition, _)| *condition != other) {
                arms.push((other, "[]"));
            }
        }
        arms.push((Branch::DEFAULT, if default.is_some() { list } else { "[]" }));
        let (start, end) = self.arguments.inner_line_breaks();
        let mut text = "select({".to_owned();
        for (position, (condition, value)) in arms.into_iter().enumerate() {
            let (label, package) = (self.intent.label(condition)?, &self.intent.target.package);
            // A macro of another module may know a repository that this one has no name for.
            if label.package.repository != package.repository
                && !self
                    .intent
                    .surroundings
                    .has_name_for(&label.package.repository)
            {
                return None;
            }
            let short = if condition.starts_with("@@") {
                label.written_in(package)
            } else {
                condition.to_owned()
            };
            let gap = if start.is_empty() && position > 0 {
                " "
            } else {
                &start
            };
            text += &format!("{gap}{}: {value},", quote(&short));
        }
        if start.is_empty() {
            text.pop();
        }
        Some(format!("{text}{end}}})"))
    }

    fn add_term(&self, term: &str) -> Result<Vec<Splice>> {
        let Some(value) = self.value() else {
            return self.add_argument(term);
        };
        Ok(match value.kind() {
            "list" if self.text_of(value) == "[]" => vec![Splice::replace(value, term)],
            "none" => vec![Splice::replace(value, term)],
            "conditional_expression" | "boolean_operator" => vec![
                Splice::at(value.start_byte(), "(".into()),
                Splice::at(value.end_byte(), format!(") + {term}")),
            ],
            _ => vec![Splice::at(value.end_byte(), format!(" + {term}"))],
        })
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
        if let Some(list) = operands.iter().find(|operand| is_list(**operand)) {
            return self.add_to_list(value, *list, new);
        }
        let list = format!("[{}]", quote(new));
        if matches!(value.kind(), "none" | "tuple") {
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

/// The ways in which a wrapper may take a list, shortest first.
fn arguments_for(list: &str, proviso: &Proviso) -> Vec<String> {
    const MAX_ARGUMENTS: usize = 16;
    let mut conditions = proviso.ways.iter().flatten();
    if !conditions.any(|condition| matches!(condition, Condition::Function { .. })) {
        let keywords = proviso.keywords.iter();
        let named =
            keywords.flat_map(|name| [format!("{name} = {list}"), format!("[], {name} = {list}")]);
        let plain = [
            list.to_owned(),
            format!("{list}, []"),
            format!("[], {list}"),
        ];
        return named.chain(plain).collect();
    }
    // A function that was not read may require each argument that the BUILD file gives it.
    let mut starts = vec![String::new(); proviso.positions];
    starts.extend(proviso.keywords.iter().map(|name| format!("{name} = ")));
    let with_list_at = |place: usize| {
        let each = starts.iter().enumerate();
        let each =
            each.map(|(own, start)| format!("{start}{}", if own == place { list } else { "[]" }));
        Vec::from_iter(each).join(", ")
    };
    (0..starts.len().min(MAX_ARGUMENTS))
        .map(with_list_at)
        .collect()
}

fn quote(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

/// An empty tuple that gained one item would be no tuple.
fn is_list(node: Node<'_>) -> bool {
    node.kind() == "list" || (node.kind() == "tuple" && !children(node).is_empty())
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
