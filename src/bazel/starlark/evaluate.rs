//! Works out what a BUILD file's own expressions say. It opens no `.bzl` file.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use tree_sitter::Node;

use super::values::{Glob, Guard, Item, Values};
use super::{Argument, Call, children, string_content};

const MAX_DEPTH: usize = 200;
/// Loops and `A = A + A` can multiply the work. Past this much, the rest of the file is unknown.
const MAX_STEPS: usize = 3_000_000;

#[derive(Clone, Debug)]
enum Evaluated {
    Text(String),
    Sequence(Vec<Evaluated>),
    Dict(Vec<(Evaluated, Evaluated)>),
    /// A list that is not plain: it has a glob, a condition or an unknown part.
    Mixed(Values),
}

impl Evaluated {
    fn unknown() -> Self {
        Self::Mixed(Values::unknown())
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / 16,
            Self::Sequence(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
            Self::Dict(entries) => {
                1 + entries
                    .iter()
                    .map(|(key, value)| key.size() + value.size())
                    .sum::<usize>()
            }
            Self::Mixed(values) => 1 + values.items.len(),
        }
    }

    fn flatten(self) -> Values {
        match self {
            Self::Text(text) => Values::of([text]),
            Self::Mixed(values) => values,
            Self::Sequence(items) => items.into_iter().fold(Values::default(), |mut all, item| {
                all.extend(item.flatten());
                all
            }),
            Self::Dict(entries) => {
                let entry = |(key, value): &(Self, Self)| {
                    Some(Self::Text(format!("{}={}", key.text()?, value.text()?)))
                };
                Self::Sequence(
                    entries
                        .iter()
                        .map(|pair| {
                            entry(pair).unwrap_or_else(|| {
                                Self::Sequence(vec![pair.1.clone(), Self::unknown()])
                            })
                        })
                        .collect(),
                )
                .flatten()
            }
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => Self::Text(left + &right),
            (Self::Text(_), _) | (_, Self::Text(_)) => Self::unknown(),
            (Self::Sequence(left), Self::Sequence(right)) => {
                Self::Sequence(left.into_iter().chain(right).collect())
            }
            (left, right) => Self::Mixed(Self::Sequence(vec![left, right]).flatten()),
        }
    }

    /// Puts each argument in place of the next `hole`.
    fn fill(&self, hole: &str, arguments: &[Self]) -> Option<Self> {
        let mut pieces = self.text()?.split(hole);
        let first = pieces.next()?.to_owned();
        let filled = arguments.iter().try_fold(first, |done, argument| {
            Some(done + argument.text()? + pieces.next()?)
        })?;
        pieces.next().is_none().then_some(Self::Text(filled))
    }
}

struct Evaluator<'a> {
    text: &'a str,
    variables: HashMap<&'a str, Evaluated>,
    /// A loaded name's own name and its file.
    loads: HashMap<String, (String, String)>,
    calls: Vec<Call>,
    loops: usize,
    depth: usize,
    steps: usize,
}

/// The file's calls, and whether some may have been missed.
pub fn calls(root: Node<'_>, text: &str) -> (Vec<Call>, bool) {
    let mut evaluator = Evaluator {
        text,
        variables: HashMap::default(),
        loads: HashMap::default(),
        calls: Vec::new(),
        loops: 0,
        depth: 0,
        steps: 0,
    };
    evaluator.run(root);
    (
        evaluator.calls,
        root.has_error() || evaluator.steps > MAX_STEPS,
    )
}

impl<'a> Evaluator<'a> {
    fn source(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn field(&mut self, node: Node<'_>, name: &str) -> Evaluated {
        node.child_by_field_name(name)
            .map_or_else(Evaluated::unknown, |child| self.value(child))
    }

    fn within_limits<T>(&mut self, otherwise: T, work: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return otherwise;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs a statement, or an expression that stands as one.
    fn run(&mut self, node: Node<'_>) {
        self.within_limits((), |this| match node.kind() {
            "module"
            | "expression_statement"
            | "list"
            | "tuple"
            | "parenthesized_expression"
            | "conditional_expression"
            | "ERROR" => children(node).into_iter().for_each(|child| this.run(child)),
            "assignment" | "augmented_assignment" => {
                let right = this.field(node, "right");
                let value = if node.kind() == "assignment" {
                    right
                } else {
                    this.field(node, "left").plus(right)
                };
                node.child_by_field_name("left")
                    .into_iter()
                    .for_each(|left| this.bind(left, value.clone()));
            }
            "list_comprehension" => {
                this.comprehend(&children(node), &mut |this, body| this.run(body))
            }
            "call" => this.run_call(node),
            _ => {}
        });
    }

    fn bind(&mut self, pattern: Node<'_>, value: Evaluated) {
        if pattern.kind() == "identifier" {
            self.variables.insert(self.source(pattern), value);
            return;
        }
        let mut parts = if let Evaluated::Sequence(parts) = value {
            parts
        } else {
            Vec::new()
        }
        .into_iter();
        for child in children(pattern) {
            self.within_limits((), |this| {
                this.bind(child, parts.next().unwrap_or_else(Evaluated::unknown))
            });
        }
    }

    /// `parts` is the body, then the clauses. A filter is taken to pass, and an unknown list gives one unknown round.
    fn comprehend(&mut self, parts: &[Node<'_>], each: &mut dyn FnMut(&mut Self, Node<'_>)) {
        let Some(position) = parts.iter().position(|part| part.kind() == "for_in_clause") else {
            return parts.first().into_iter().for_each(|body| each(self, *body));
        };
        let rounds = match self.field(parts[position], "right") {
            Evaluated::Sequence(items) => items,
            Evaluated::Dict(entries) => entries.into_iter().map(|(key, _)| key).collect(),
            _ => vec![Evaluated::unknown()],
        };
        let rest = [&parts[..position], &parts[position + 1..]].concat();
        self.loops += 1;
        for round in rounds {
            parts[position]
                .child_by_field_name("left")
                .into_iter()
                .for_each(|left| self.bind(left, round.clone()));
            self.within_limits((), |this| this.comprehend(&rest, each));
        }
        self.loops -= 1;
    }

    fn run_call(&mut self, node: Node<'_>) {
        let (Some(function), Some(list)) = (
            node.child_by_field_name("function"),
            node.child_by_field_name("arguments"),
        ) else {
            return;
        };
        let (mut arguments, mut positional, mut has_splat) =
            (BTreeMap::new(), Values::default(), false);
        for argument in children(list) {
            match (
                argument.child_by_field_name("name"),
                argument.child_by_field_name("value"),
            ) {
                (Some(name), Some(value)) => drop(arguments.insert(
                    self.source(name).to_owned(),
                    Argument {
                        values: self.value(value).flatten(),
                        span: value.byte_range(),
                    },
                )),
                _ if argument.kind() == "dictionary_splat" => has_splat = true,
                _ => positional.extend(self.value(argument).flatten()),
            }
        }
        let written = self.source(function);
        if written == "load" {
            let file = positional.texts().next().unwrap_or_default();
            let renamed = arguments
                .iter()
                .filter_map(|(alias, argument)| Some((alias.as_str(), argument.values.single()?)));
            let names = positional
                .texts()
                .skip(1)
                .map(|name| (name, name))
                .chain(renamed);
            return self.loads.extend(
                names.map(|(alias, name)| (alias.to_owned(), (name.to_owned(), file.to_owned()))),
            );
        }
        if let Some((variable, "append" | "extend")) = written.split_once('.')
            && let Some(list) = self.variables.get_mut(variable)
        {
            return *list = list.clone().plus(Evaluated::Mixed(positional));
        }
        let (function, loaded_from) = self
            .loads
            .get(written)
            .map_or((written.to_owned(), None), |(name, file)| {
                (name.clone(), Some(file.clone()))
            });
        let lines = node.start_position().row + 1..=node.end_position().row + 1;
        self.calls.push(Call {
            function,
            loaded_from,
            arguments,
            positional,
            has_splat,
            in_loop: self.loops > 0,
            span: node.byte_range(),
            lines,
        });
    }

    fn value(&mut self, node: Node<'_>) -> Evaluated {
        self.within_limits(Evaluated::unknown(), |this| match node.kind() {
            "string" => {
                string_content(node, this.text).map_or_else(Evaluated::unknown, Evaluated::Text)
            }
            "integer" => Evaluated::Text(this.source(node).to_owned()),
            "true" | "false" => Evaluated::Text(u8::from(node.kind() == "true").to_string()),
            "none" => Evaluated::Sequence(Vec::new()),
            "identifier" => {
                let value = this
                    .variables
                    .get(this.source(node))
                    .cloned()
                    .unwrap_or_else(Evaluated::unknown);
                this.steps += value.size();
                value
            }
            "list" | "tuple" => Evaluated::Sequence(
                children(node)
                    .into_iter()
                    .map(|child| this.value(child))
                    .collect(),
            ),
            "parenthesized_expression" => children(node)
                .first()
                .map_or_else(Evaluated::unknown, |inner| this.value(*inner)),
            "dictionary" => Evaluated::Dict(
                children(node)
                    .into_iter()
                    .map(|pair| (this.field(pair, "key"), this.field(pair, "value")))
                    .collect(),
            ),
            "binary_operator" => {
                let (left, right) = (this.field(node, "left"), this.field(node, "right"));
                match (
                    node.child_by_field_name("operator")
                        .map(|operator| operator.kind()),
                    right,
                ) {
                    (Some("+"), right) => left.plus(right),
                    (Some("%"), Evaluated::Sequence(arguments)) => left
                        .fill("%s", &arguments)
                        .unwrap_or_else(Evaluated::unknown),
                    (Some("%"), right) => {
                        left.fill("%s", &[right]).unwrap_or_else(Evaluated::unknown)
                    }
                    _ => Evaluated::unknown(),
                }
            }
            "list_comprehension" => {
                let parts = children(node);
                let mut items = Vec::from_iter(
                    parts
                        .iter()
                        .any(|part| part.kind() == "if_clause")
                        .then(Evaluated::unknown),
                );
                this.comprehend(&parts, &mut |this, body| items.push(this.value(body)));
                Evaluated::Sequence(items)
            }
            "conditional_expression" => {
                let arms = children(node)
                    .into_iter()
                    .step_by(2)
                    .map(|arm| this.value(arm))
                    .collect();
                wrapped("if", node, arms)
            }
            "call" => this.call_value(node).unwrap_or_else(Evaluated::unknown),
            _ => Evaluated::unknown(),
        })
    }

    fn call_value(&mut self, node: Node<'_>) -> Option<Evaluated> {
        let function = node.child_by_field_name("function")?;
        let mut arguments = Vec::new();
        for argument in children(node.child_by_field_name("arguments")?) {
            let name = argument
                .child_by_field_name("name")
                .map(|name| self.source(name));
            arguments.push((
                name,
                if name.is_some() {
                    self.field(argument, "value")
                } else {
                    self.value(argument)
                },
            ));
        }
        let take = |position: usize, name: &str| {
            let named = arguments.iter().find(|(given, _)| *given == Some(name));
            named
                .or(arguments.get(position).filter(|(given, _)| given.is_none()))
                .map(|(_, value)| value.clone())
        };
        let method = function
            .child_by_field_name("attribute")
            .map(|method| self.source(method));
        match (self.source(function), method) {
            ("glob" | "native.glob", _) => {
                let (include, exclude) = (
                    take(0, "include")?.flatten(),
                    take(1, "exclude")
                        .map(Evaluated::flatten)
                        .unwrap_or_default(),
                );
                let item = Item {
                    glob: Some(Arc::new(Glob::new(&include, &exclude))),
                    ..Item::default()
                };
                Some(Evaluated::Mixed(Values {
                    items: vec![item],
                    is_open: include.is_open || exclude.is_open,
                }))
            }
            ("select" | "selects.with_or", _) => {
                let Evaluated::Dict(arms) = take(0, "x")? else {
                    return None;
                };
                let arms = arms.into_iter().map(|(condition, arm)| {
                    (
                        condition
                            .flatten()
                            .texts()
                            .next()
                            .unwrap_or_default()
                            .to_owned(),
                        arm.flatten(),
                    )
                });
                Some(Evaluated::Mixed(Values::select(
                    arms.collect(),
                    Some(node.start_position().row + 1),
                )))
            }
            ("Label" | "str" | "list" | "sorted", _) => take(0, "x"),
            (_, Some("format")) => self.field(function, "object").fill(
                "{}",
                &arguments
                    .into_iter()
                    .map(|(_, value)| value)
                    .collect::<Vec<_>>(),
            ),
            (_, Some("items")) => match self.field(function, "object") {
                Evaluated::Dict(entries) => Some(Evaluated::Sequence(
                    entries
                        .into_iter()
                        .map(|(key, value)| Evaluated::Sequence(vec![key, value]))
                        .collect(),
                )),
                _ => None,
            },
            // A lone string is the function's input, as in `platform_deps("env")`, and not a label that it passes on.
            (name, _) => Some(wrapped(
                name,
                node,
                arguments
                    .into_iter()
                    .map(|(_, value)| value)
                    .filter(|value| value.text().is_none_or(|text| text.contains("//")))
                    .collect(),
            )),
        }
    }
}

/// What an unknown function was given. It may return all of that, none of it, or something else.
fn wrapped(function: &str, node: Node<'_>, arguments: Vec<Evaluated>) -> Evaluated {
    let guard = Guard {
        wrapper: Some(function.to_owned()),
        branch: None,
        line: Some(node.start_position().row + 1),
    };
    Evaluated::Mixed(Values {
        is_open: true,
        ..Evaluated::Sequence(arguments).flatten().guarded(guard)
    })
}

#[cfg(test)]
mod tests {
    use crate::bazel::starlark::BuildFile;

    fn describe(text: &str) -> Vec<String> {
        let file = BuildFile::parse("BUILD".into(), text.into()).unwrap();
        let call = |call: &super::Call| {
            let deps = &call.arguments["deps"].values;
            let item = |item: &super::Item| match item.guard.as_deref() {
                Some(guard) => format!(
                    "{} if {}",
                    item.text,
                    guard
                        .wrapper
                        .clone()
                        .or(guard.branch.clone().map(|branch| branch.condition))
                        .unwrap()
                ),
                None => item.text.clone(),
            };
            format!(
                "{}: {}{}",
                call.text("name").unwrap_or("?"),
                deps.items.iter().map(item).collect::<Vec<_>>().join(", "),
                if deps.is_open { " ..." } else { "" }
            )
        };
        file.calls.iter().map(call).collect()
    }

    #[test]
    fn follows_variables_selects_wrappers_and_loops() {
        let text = r#"
load(":defs.bzl", "MORE", "if_gpu")
BASE = [":a"]  # comment
BASE += [":b"]
lib(name = "x", deps = BASE + select({":on": [":c", ":d"], "//conditions:default": [":d"]}))
lib(name = "y", deps = if_gpu([":g"]) + MORE)
[lib(name = "%s_test" % n, deps = [":" + n]) for n in ["p", "q"]]
"#;
        assert_eq!(
            describe(text),
            [
                "x: :a, :b, :d, :c if :on",
                "y: :g if if_gpu ...",
                "p_test: :p",
                "q_test: :q"
            ]
        );
    }

    #[test]
    fn a_file_that_doubles_forever_ends_as_partial() {
        let file = BuildFile::parse(
            "BUILD".into(),
            format!("B = 'x'\n{}", "B = B + B\n".repeat(80)),
        )
        .unwrap();
        assert!(file.is_partial);
    }
}
