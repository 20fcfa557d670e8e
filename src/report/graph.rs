//! The symbol-provider graph as DOT, Mermaid or JSON.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use super::json::SCHEMA;
use super::{printable, to_json};
use crate::label::Label;
use crate::symbol::Symbol;

const MAX_NAMES: usize = 3;
const MAX_NAME_CHARACTERS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    /// The BUILD files have a path for it, or nothing shows otherwise.
    Declared,
    /// Symbols cross with no path in the BUILD files, and the link happens to resolve them.
    Undeclared,
    Missing,
}

pub struct Edge {
    pub from: Label,
    pub to: Label,
    pub kind: EdgeKind,
    pub symbols: Vec<Symbol>,
}

#[derive(Default)]
pub struct Graph {
    pub failed: Vec<Label>,
    pub edges: Vec<Edge>,
}

impl Graph {
    fn nodes(&self) -> Vec<&Label> {
        self.edges
            .iter()
            .flat_map(|edge| [&edge.from, &edge.to])
            .chain(&self.failed)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Each edge with the numbers of its ends and the lines of its caption.
    fn captioned(&self) -> impl Iterator<Item = (&Edge, [usize; 2], Vec<String>)> {
        let nodes = self.nodes();
        self.edges.iter().map(move |edge| {
            let name = |symbol: &Symbol| {
                let words = symbol.name.words();
                printable(
                    &words[words.len().saturating_sub(2)..]
                        .join("::")
                        .chars()
                        .take(MAX_NAME_CHARACTERS)
                        .collect::<String>(),
                )
            };
            let names: BTreeSet<_> = edge.symbols.iter().map(name).collect();
            let more = names
                .len()
                .checked_sub(MAX_NAMES)
                .filter(|more| *more > 0)
                .map(|more| format!("and {more} more"));
            let lines = (edge.kind == EdgeKind::Missing)
                .then(|| "missing:".to_owned())
                .into_iter()
                .chain(names.into_iter().take(MAX_NAMES))
                .chain(more)
                .collect();
            (
                edge,
                [&edge.from, &edge.to].map(|end| nodes.binary_search(&end).unwrap_or(0)),
                lines,
            )
        })
    }

    pub fn dot(&self) -> String {
        let escape = |text: &str| {
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
        };
        let mut out = "digraph linkdoc {\n  rankdir=LR;\n  node [shape=box, style=rounded, fontname=\"Helvetica\"];\n  edge [fontname=\"Helvetica\", fontsize=10];\n".to_owned();
        for (number, label) in self.nodes().into_iter().enumerate() {
            out += &format!(
                "  n{number} [label=\"{}\"{}];\n",
                escape(&printable(&label.to_string())),
                if self.failed.contains(label) {
                    ", penwidth=2"
                } else {
                    ""
                }
            );
        }
        for (edge, [from, to], lines) in self.captioned() {
            let style = match edge.kind {
                EdgeKind::Declared => "color=gray40, fontcolor=gray30",
                EdgeKind::Undeclared => "color=darkorange, fontcolor=darkorange3, style=dashed",
                EdgeKind::Missing => "color=red, fontcolor=red, style=dashed, penwidth=2",
            };
            out += &format!(
                "  n{from} -> n{to} [label=\"{}\", {style}];\n",
                lines
                    .iter()
                    .map(|line| format!("  {}\\l", escape(line)))
                    .collect::<String>()
            );
        }
        out + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let escape = |text: &str| {
            text.chars()
                .map(|letter| {
                    if letter.is_alphanumeric() || " /:._-@+".contains(letter) {
                        letter.to_string()
                    } else {
                        format!("#{};", u32::from(letter))
                    }
                })
                .collect::<String>()
        };
        let mut out = "flowchart LR\n".to_owned();
        for (number, label) in self.nodes().into_iter().enumerate() {
            out += &format!(
                "  n{number}[\"{}\"]\n",
                escape(&printable(&label.to_string()))
            );
        }
        for (number, (edge, [from, to], lines)) in self.captioned().enumerate() {
            let caption = if lines.is_empty() {
                String::new()
            } else {
                format!(
                    "|\"{}\"|",
                    lines
                        .iter()
                        .map(|line| escape(line))
                        .collect::<Vec<_>>()
                        .join("<br>")
                )
            };
            out += &format!(
                "  n{from} {}{caption} n{to}\n",
                if edge.kind == EdgeKind::Declared {
                    "-->"
                } else {
                    "-.->"
                }
            );
            out += &match edge.kind {
                EdgeKind::Declared => String::new(),
                EdgeKind::Undeclared => format!("  linkStyle {number} stroke:darkorange\n"),
                EdgeKind::Missing => {
                    format!("  linkStyle {number} stroke:red,stroke-width:2px,color:red\n")
                }
            };
        }
        out
    }

    pub fn json(&self) -> String {
        let node = |label: &Label| json!({"target": label.to_string(), "failed": self.failed.contains(label)});
        let edge = |edge: &Edge| {
            let symbols: Vec<_> = edge
                .symbols
                .iter()
                .map(|symbol| json!({"name": symbol.spelled, "demangled": symbol.demangled}))
                .collect();
            json!({"from": edge.from.to_string(), "to": edge.to.to_string(), "kind": edge.kind, "missing": edge.kind == EdgeKind::Missing, "symbols": symbols})
        };
        to_json(
            &json!({"schema": SCHEMA, "nodes": self.nodes().into_iter().map(node).collect::<Vec<_>>(), "edges": self.edges.iter().map(edge).collect::<Vec<_>>()}),
        )
    }
}
