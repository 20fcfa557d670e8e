//! The symbol-provider graph as DOT, Mermaid or JSON.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::json::SCHEMA;
use super::{printable, to_json};
use crate::label::Label;
use crate::symbol::Symbol;

const MAX_NAMES: usize = 3;
const MAX_NAME_CHARACTERS: usize = 48;
const DOT_OPENING: &str = r#"digraph linkdoc {
  rankdir=LR;
  node [shape=box, style=rounded, fontname="Helvetica"];
  edge [fontname="Helvetica", fontsize=10];
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArrowKind {
    /// The BUILD files have a path for it, or nothing shows otherwise.
    Declared,
    /// Symbols cross with no path in the BUILD files, and the link happens to resolve them.
    Undeclared,
    Missing,
    /// The target is in the failed link, by a path that could not be read.
    Linked,
}

pub struct Arrow {
    pub from: Label,
    pub to: Label,
    pub kind: ArrowKind,
    pub symbols: Vec<Symbol>,
}

impl Arrow {
    /// The numbers of its ends among the sorted nodes.
    fn ends(&self, nodes: &[&Label]) -> [usize; 2] {
        [&self.from, &self.to].map(|end| nodes.binary_search(&end).unwrap_or(0))
    }

    fn caption_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.kind == ArrowKind::Missing {
            lines.push("missing:".to_owned());
        }
        let names: BTreeSet<_> = self.symbols.iter().map(caption_name).collect();
        let count = names.len();
        lines.extend(names.into_iter().take(MAX_NAMES));
        if count > MAX_NAMES {
            lines.push(format!("and {} more", count - MAX_NAMES));
        }
        lines
    }

    fn json(&self) -> Value {
        let symbols: Vec<_> = self
            .symbols
            .iter()
            .map(|symbol| json!({"name": symbol.spelled, "demangled": symbol.demangled}))
            .collect();
        json!({
            "from": self.from.to_string(),
            "to": self.to.to_string(),
            "kind": self.kind,
            "missing": self.kind == ArrowKind::Missing,
            "symbols": symbols,
        })
    }
}

/// The name with only its innermost scope.
fn caption_name(symbol: &Symbol) -> String {
    let words = symbol.name.words();
    let name = words[words.len().saturating_sub(2)..].join("::");
    let shortened: String = name.chars().take(MAX_NAME_CHARACTERS).collect();
    printable(&shortened)
}

#[derive(Default)]
pub struct Picture {
    pub failed: Vec<Label>,
    pub edges: Vec<Arrow>,
}

impl Picture {
    fn nodes(&self) -> Vec<&Label> {
        let mut nodes = BTreeSet::from_iter(&self.failed);
        for arrow in &self.edges {
            nodes.extend([&arrow.from, &arrow.to]);
        }
        nodes.into_iter().collect()
    }

    pub fn dot(&self) -> String {
        let nodes = self.nodes();
        let mut out = DOT_OPENING.to_owned();
        for (number, label) in nodes.iter().enumerate() {
            let name = escape_dot(&printable(&label.to_string()));
            let has_failed = self.failed.contains(label);
            let style = if has_failed { ", penwidth=2" } else { "" };
            out += &format!("  n{number} [label=\"{name}\"{style}];\n");
        }
        for arrow in &self.edges {
            let [from, to] = arrow.ends(&nodes);
            let style = match arrow.kind {
                ArrowKind::Declared => "color=gray40, fontcolor=gray30",
                ArrowKind::Linked => "color=gray40, style=dotted",
                ArrowKind::Undeclared => "color=darkorange, fontcolor=darkorange3, style=dashed",
                ArrowKind::Missing => "color=red, fontcolor=red, style=dashed, penwidth=2",
            };
            let mut caption = String::new();
            for line in arrow.caption_lines() {
                caption += &format!("  {}\\l", escape_dot(&line));
            }
            out += &format!("  n{from} -> n{to} [label=\"{caption}\", {style}];\n");
        }
        out + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let nodes = self.nodes();
        let mut out = "flowchart LR\n".to_owned();
        for (number, label) in nodes.iter().enumerate() {
            let name = escape_mermaid(&printable(&label.to_string()));
            out += &format!("  n{number}[\"{name}\"]\n");
        }
        for (number, arrow) in self.edges.iter().enumerate() {
            let [from, to] = arrow.ends(&nodes);
            let (line, style) = match arrow.kind {
                ArrowKind::Declared => ("-->", None),
                ArrowKind::Linked => ("-.->", None),
                ArrowKind::Undeclared => ("-.->", Some("stroke:darkorange")),
                ArrowKind::Missing => ("-.->", Some("stroke:red,stroke-width:2px,color:red")),
            };
            let caption = mermaid_caption(&arrow.caption_lines());
            out += &format!("  n{from} {line}{caption} n{to}\n");
            if let Some(style) = style {
                out += &format!("  linkStyle {number} {style}\n");
            }
        }
        out
    }

    pub fn json(&self) -> String {
        let mut nodes = Vec::new();
        for label in self.nodes() {
            let has_failed = self.failed.contains(label);
            nodes.push(json!({"target": label.to_string(), "failed": has_failed}));
        }
        let edges: Vec<_> = self.edges.iter().map(Arrow::json).collect();
        to_json(&json!({"schema": SCHEMA, "nodes": nodes, "edges": edges}))
    }
}

fn escape_dot(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn escape_mermaid(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if letter.is_alphanumeric() || " /:._-@+".contains(letter) {
            escaped.push(letter);
        } else {
            escaped += &format!("#{};", u32::from(letter));
        }
    }
    escaped
}

fn mermaid_caption(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let escaped: Vec<_> = lines.iter().map(|line| escape_mermaid(line)).collect();
    format!("|\"{}\"|", escaped.join("<br>"))
}
