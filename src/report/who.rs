//! The answer to `linkdoc who`.

use serde_json::{Value, json};

use super::facts::clipped;
use super::json::{JsonRejected, SCHEMA};
use super::text::{BOLD, DIM};
use super::{certainty, printable, to_json};
use crate::providers::{Match, Provider, Rejected};

const MAX_PER_TARGET: usize = 12;

pub fn text(matches: &[Match], stale: &[Rejected], all: bool) -> String {
    let mut out = String::new();
    for group in matches.chunk_by(|a, b| a.target == b.target) {
        let name = group[0]
            .target
            .as_ref()
            .map_or("in no target".into(), ToString::to_string);
        let hedge = if group.iter().all(|found| found.object.is_none()) {
            " (likely: read from source)"
        } else {
            ""
        };
        out += &format!("{BOLD}{}{BOLD:#}{hedge}\n", printable(&name));
        let mut lines: Vec<_> = group.iter().map(line).collect();
        lines.dedup();
        let shown = if all {
            lines.len()
        } else {
            lines.len().min(MAX_PER_TARGET)
        };
        for line in &lines[..shown] {
            out += line;
        }
        if shown < lines.len() {
            out += &format!("  ... and {} more (--all)\n", lines.len() - shown);
        }
    }
    for rejected in stale {
        let text = printable(&format!("{}: {}", rejected.target, rejected.reason));
        out += &format!("{DIM}not {text}{DIM:#}\n");
    }
    out
}

fn line(found: &Match) -> String {
    let place = match (&found.object, &found.source) {
        (Some(object), _) => object.to_string(),
        (None, Some(source)) => source.to_string(),
        (None, None) => String::new(),
    };
    let name = printable(&clipped(&found.symbol.short()));
    let binding = if found.is_weak { " (weak)" } else { "" };
    format!("  {name}{binding}  {DIM}{}{DIM:#}\n", printable(&place))
}

pub fn json(query: &str, matches: &[Match], stale: &[Rejected]) -> String {
    let matches: Vec<_> = matches.iter().map(entry).collect();
    let rejected: Vec<_> = stale.iter().map(JsonRejected::from).collect();
    to_json(&json!({"schema": SCHEMA, "query": query, "matches": matches, "rejected": rejected}))
}

fn entry(found: &Match) -> Value {
    json!({
        "target": found.target.as_ref().map(ToString::to_string),
        "name": found.symbol.spelled,
        "demangled": found.symbol.demangled,
        "certainty": certainty(found.assumptions().certainty()),
        "weak": found.is_weak,
        "object": found.object.as_ref().map(ToString::to_string),
        "source": found.source.as_ref().map(|source| source.file.to_string()),
        "line": found.source.as_ref().and_then(|source| source.line),
    })
}

pub fn header_text(offers: &[Provider]) -> String {
    let mut out = String::new();
    for offer in offers {
        let hedge = if offer.assumptions().is_empty() {
            ""
        } else {
            " (likely: its rule is not known)"
        };
        let (name, file) = (
            printable(&offer.target.to_string()),
            printable(&offer.location().unwrap_or_default()),
        );
        out += &format!("{BOLD}{name}{BOLD:#}{hedge}\n  {DIM}{file}{DIM:#}\n");
    }
    out
}

pub fn header_json(spelling: &str, offers: &[Provider]) -> String {
    let entry = |offer: &Provider| {
        json!({
            "target": offer.target.to_string(),
            "name": spelling,
            "demangled": spelling,
            "certainty": certainty(offer.assumptions().certainty()),
            "weak": false,
            "object": null,
            "source": offer.location(),
            "line": null,
        })
    };
    to_json(
        &json!({"schema": SCHEMA, "query": spelling, "matches": Vec::from_iter(offers.iter().map(entry)), "rejected": []}),
    )
}
