//! Edits one attribute of one call, by byte range, so that everything else in the file stays as it is.

mod order;
mod sequence;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail, ensure};
use tree_sitter::Node;

use self::sequence::{Sequence, Splice};
use crate::bazel::starlark::{self, BuildFile, children, string_content};
use crate::diagnose::{Change, Value};
use crate::label::{Label, Package};

/// Reads a label as the file's package writes it.
pub type ReadLabel<'a> = &'a dyn Fn(&str, &Package) -> Option<Label>;

/// The text with the change made to the call named `target`. A change that is already there changes nothing.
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
    let arguments = Sequence::new(list, text);
    let keyword = arguments
        .items
        .iter()
        .copied()
        .find(|item| name_of(*item, text) == Some(attribute));
    let value = keyword.and_then(|keyword| keyword.child_by_field_name("value"));
    ensure!(
        value.is_some() || !call.has_splat || matches!(change, Change::Remove(_)),
        "{attribute} may come from the call's ** argument"
    );

    let package = &target.package;
    let means = |written: &str, wanted: &Value| match wanted {
        Value::Label(label) => read_label(written, package).as_ref() == Some(label),
        Value::Text(wanted) => {
            written == wanted || (attribute == "srcs" && written.strip_prefix(':') == Some(wanted))
        }
    };
    let splices = match (change, value) {
        (Change::SetTrue, Some(value)) => {
            ensure!(
                matches!(value.kind(), "true" | "false" | "integer" | "none"),
                "{attribute} is computed, so it has to be set by hand"
            );
            Vec::from_iter(
                (!["True", "1"].contains(&&text[value.byte_range()]))
                    .then(|| Splice::replace(value, "True")),
            )
        }
        (Change::SetTrue, None) => add_argument(&arguments, text, attribute, "True"),
        (Change::Add(new), None) => add_argument(
            &arguments,
            text,
            attribute,
            &format!("[{}]", quote(&new.written_in(package))),
        ),
        (Change::Add(new), Some(value)) => {
            match call.arguments[attribute]
                .values
                .items
                .iter()
                .find(|item| means(&item.text, new))
            {
                Some(item) if item.guard.is_none() => Vec::new(),
                Some(item) if attribute != "linkopts" => {
                    bail!("{} is already there under a condition", item.text)
                }
                _ => add_item(
                    value,
                    text,
                    attribute,
                    &new.written_in(package),
                    arguments.is_multiline(),
                ),
            }
        }
        (Change::Remove(_), None) => Vec::new(),
        (Change::Remove(label), Some(value)) => {
            let Some(string) = find_string(value, text, &|written| {
                means(written, &Value::Label(label.clone()))
            }) else {
                ensure!(
                    !call.arguments[attribute]
                        .values
                        .texts()
                        .any(|written| means(written, &Value::Label(label.clone()))),
                    "{label} comes from a variable"
                );
                return Ok(text.to_owned());
            };
            let list = Sequence::new(
                string
                    .parent()
                    .filter(|parent| parent.kind() == "list")
                    .context("the label is not in a list")?,
                text,
            );
            let is_all = list.items.len() == 1
                && string.parent() == Some(value)
                && !text[value.byte_range()].contains('#');
            let removed = keyword
                .filter(|_| is_all)
                .map_or_else(|| list.remove(string), |keyword| arguments.remove(keyword));
            // It may stand in several branches.
            return apply(
                &sequence::splice(text, removed),
                target,
                attribute,
                change,
                read_label,
            );
        }
    };
    let edited = sequence::splice(text, splices);
    ensure!(
        !starlark::parse(&edited)?.root_node().has_error(),
        "the edit would leave it unparsable"
    );
    Ok(edited)
}

fn name_of<'t>(argument: Node<'_>, text: &'t str) -> Option<&'t str> {
    Some(&text[argument.child_by_field_name("name")?.byte_range()])
}

fn quote(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

fn find_string<'t>(
    value: Node<'t>,
    text: &str,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Node<'t>> {
    let mut pending = vec![value];
    while let Some(node) = pending.pop() {
        if node.parent().is_some_and(|parent| parent.kind() == "list")
            && string_content(node, text).is_some_and(|content| is_wanted(&content))
        {
            return Some(node);
        }
        pending.extend(children(node));
    }
    None
}

fn add_argument(arguments: &Sequence<'_>, text: &str, attribute: &str, value: &str) -> Vec<Splice> {
    let comes_before = |item: &Node<'_>| {
        name_of(*item, text).map_or(!item.kind().ends_with("splat"), |name| {
            order::attribute(name) < order::attribute(attribute)
        })
    };
    let position = arguments
        .items
        .iter()
        .rposition(comes_before)
        .map_or(0, |last| last + 1);
    let equals = if arguments.items.iter().all(|item| {
        name_of(*item, text)
            .is_some_and(|name| text[item.byte_range()][name.len()..].starts_with('='))
    }) {
        "="
    } else {
        " = "
    };
    arguments.insert(position, &format!("{attribute}{equals}{value}"), true)
}

fn add_item(
    value: Node<'_>,
    text: &str,
    attribute: &str,
    new: &str,
    call_is_multiline: bool,
) -> Vec<Splice> {
    let is_sum = |node: &Node<'_>| {
        node.child_by_field_name("operator")
            .is_some_and(|operator| operator.kind() == "+")
    };
    let mut sum = value;
    while sum.kind() == "parenthesized_expression"
        && let Some(inner) = children(sum)
            .first()
            .filter(|inner| is_sum(inner) || inner.kind() == "list")
    {
        sum = *inner;
    }
    let spine: Vec<_> = std::iter::successors(Some(sum), |node| {
        node.child_by_field_name("left").filter(|_| is_sum(node))
    })
    .collect();
    let operands: Vec<_> = spine
        .iter()
        .rev()
        .filter_map(|node| {
            if is_sum(node) {
                node.child_by_field_name("right")
            } else {
                Some(*node)
            }
        })
        .collect();
    let quoted = quote(new);
    if let Some(node) = operands.iter().find(|operand| operand.kind() == "list") {
        let list = Sequence::new(*node, text);
        if let Some(private) = list
            .items
            .iter()
            .find(|item| string_content(**item, text).as_deref() == Some("//visibility:private"))
        {
            return vec![Splice::replace(*private, &quoted)];
        }
        let above = text[..value.start_byte()]
            .lines()
            .rev()
            .take(2)
            .any(|line| line.contains("do not sort"));
        let is_sorted =
            attribute != "linkopts" && !above && !text[node.byte_range()].contains("do not sort");
        let is_later = |item: &Node<'_>| {
            is_sorted
                && string_content(*item, text)
                    .is_some_and(|content| order::string(&content) > order::string(new))
        };
        let uses_apostrophes = !list.items.is_empty()
            && list
                .items
                .iter()
                .all(|item| text[item.byte_range()].starts_with('\''))
            && !new.contains(['\'', '"', '\\']);
        let quoted = if uses_apostrophes {
            format!("'{new}'")
        } else {
            quoted
        };
        return list.insert(
            list.items
                .iter()
                .position(is_later)
                .unwrap_or(list.items.len()),
            &quoted,
            call_is_multiline,
        );
    }
    // A plain list goes after variables and globs, and before conditions.
    let is_plain = |operand: &&Node<'_>| {
        matches!(
            operand.kind(),
            "identifier" | "attribute" | "subscript" | "list_comprehension"
        ) || text[operand.byte_range()].starts_with("glob(")
    };
    match (operands.iter().take_while(is_plain).last(), value.kind()) {
        (_, "none") => vec![Splice::replace(value, &format!("[{quoted}]"))],
        (Some(last), _) => vec![Splice::at(last.end_byte(), format!(" + [{quoted}]"))],
        (None, "conditional_expression" | "boolean_operator") => {
            vec![
                Splice::at(value.start_byte(), format!("[{quoted}] + (")),
                Splice::at(value.end_byte(), ")".into()),
            ]
        }
        (None, _) => vec![Splice::at(sum.start_byte(), format!("[{quoted}] + "))],
    }
}
