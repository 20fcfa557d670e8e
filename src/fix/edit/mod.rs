//! Edits one attribute of one call, by byte range, so that everything else in the file stays as it
//! is.

mod add;
mod order;
mod sequence;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail, ensure};
use tree_sitter::Node;

use self::sequence::{Sequence, Splice};
use crate::bazel::starlark::{self, BuildFile, Call, children, string_content};
use crate::diagnose::{Change, Value};
use crate::label::{Label, Package};

/// Reads a label as the file's package writes it.
pub type ReadLabel<'a> = &'a dyn Fn(&str, &Package) -> Option<Label>;

/// The text with the change made to the call named `target`. A change that is already there changes
/// nothing.
pub fn apply(
    text: &str,
    target: &Label,
    attribute: &str,
    change: &Change,
    read_label: ReadLabel<'_>,
) -> Result<String> {
    let file = BuildFile::parse(Default::default(), text.to_owned())?;
    ensure!(
        !file.is_partial,
        "it has a syntax error, or syntax that linkdoc cannot read"
    );
    let call = file
        .calls
        .iter()
        .find(|call| call.text("name") == Some(&target.name) && !call.in_loop)
        .with_context(|| format!("it has no call named {}", target.name))?;
    let tree = starlark::parse(text)?;
    let list = tree
        .root_node()
        .descendant_for_byte_range(call.span.end - 1, call.span.end)
        .and_then(|bracket| bracket.parent())
        .context("the call has no arguments")?;
    let editor = AttributeEditor {
        text,
        call,
        arguments: Sequence::new(list, text),
        attribute,
        package: &target.package,
        read_label,
    };
    let splices = match change {
        Change::SetTrue => editor.set_true()?,
        Change::Add(new) => editor.add(new)?,
        Change::Remove(label) => {
            let Some(splices) = editor.remove_once(label)? else {
                return Ok(text.to_owned());
            };
            // It may stand in several branches.
            let edited = sequence::splice(text, splices);
            return apply(&edited, target, attribute, change, read_label);
        }
    };
    let edited = sequence::splice(text, splices);
    ensure!(
        !starlark::parse(&edited)?.root_node().has_error(),
        "the edit would leave it unparsable"
    );
    Ok(edited)
}

/// One attribute of one call, which the call may not have yet.
struct AttributeEditor<'a> {
    text: &'a str,
    call: &'a Call,
    arguments: Sequence<'a>,
    attribute: &'a str,
    package: &'a Package,
    read_label: ReadLabel<'a>,
}

impl<'a> AttributeEditor<'a> {
    fn text_of(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn name_of(&self, argument: Node<'_>) -> Option<&'a str> {
        Some(self.text_of(argument.child_by_field_name("name")?))
    }

    /// The whole of `attribute = value`.
    fn argument(&self) -> Option<Node<'a>> {
        let mut arguments = self.arguments.items.iter().copied();
        arguments.find(|argument| self.name_of(*argument) == Some(self.attribute))
    }

    fn value(&self) -> Option<Node<'a>> {
        self.argument()?.child_by_field_name("value")
    }

    fn means(&self, written: &str, wanted: &Value) -> bool {
        match wanted {
            Value::Label(label) => (self.read_label)(written, self.package).as_ref() == Some(label),
            Value::Text(wanted) => {
                written == wanted
                    || (self.attribute == "srcs" && written.strip_prefix(':') == Some(wanted))
            }
        }
    }

    fn set_true(&self) -> Result<Vec<Splice>> {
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
    fn remove_once(&self, label: &Label) -> Result<Option<Vec<Splice>>> {
        let (Some(argument), Some(value)) = (self.argument(), self.value()) else {
            return Ok(None);
        };
        let unwanted = Value::Label(label.clone());
        let Some((list, string)) = self.find_in_lists(value, &unwanted) else {
            let mut evaluated = self.call.arguments[self.attribute].values.texts();
            if evaluated.any(|written| self.means(written, &unwanted)) {
                bail!("{label} comes from a variable");
            }
            return Ok(None);
        };
        let items = Sequence::new(list, self.text);
        let has_comment = self.text_of(value).contains('#');
        if list == value && items.items.len() == 1 && !has_comment {
            return Ok(Some(self.arguments.remove(argument)));
        }
        Ok(Some(items.remove(string)))
    }

    /// A list inside `value`, and the string in it that means `wanted`.
    fn find_in_lists(&self, value: Node<'a>, wanted: &Value) -> Option<(Node<'a>, Node<'a>)> {
        let mut pending = vec![value];
        while let Some(node) = pending.pop() {
            if let Some(list) = node.parent()
                && list.kind() == "list"
                && let Some(content) = string_content(node, self.text)
                && self.means(&content, wanted)
            {
                return Some((list, node));
            }
            pending.extend(children(node));
        }
        None
    }
}
