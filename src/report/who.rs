//! The answer to `linkdoc who`.

use serde_json::json;

use super::facts::clipped;
use super::json::{self, SCHEMA};
use super::text::{BOLD, DIM};
use super::{certainty, printable, to_json};
use crate::providers::{Match, Rejected};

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
        let line = |found: &Match| {
            let source = found.source.as_ref().map(ToString::to_string);
            let place = found
                .object
                .as_ref()
                .map(ToString::to_string)
                .or(source)
                .unwrap_or_default();
            format!(
                "  {}{}  {DIM}{}{DIM:#}\n",
                printable(&clipped(&found.symbol.short())),
                if found.is_weak { " (weak)" } else { "" },
                printable(&place)
            )
        };
        let mut lines: Vec<_> = group.iter().map(line).collect();
        lines.dedup();
        let shown = if all {
            lines.len()
        } else {
            lines.len().min(MAX_PER_TARGET)
        };
        out.extend(
            lines[..shown].iter().cloned().chain(
                (shown < lines.len())
                    .then(|| format!("  ... and {} more (--all)\n", lines.len() - shown)),
            ),
        );
    }
    out + &stale
        .iter()
        .map(|stale| {
            format!(
                "{DIM}not {}{DIM:#}\n",
                printable(&format!("{}: {}", stale.target, stale.reason))
            )
        })
        .collect::<String>()
}

pub fn json(query: &str, matches: &[Match], stale: &[Rejected]) -> String {
    let entry = |found: &Match| {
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
    };
    to_json(
        &json!({"schema": SCHEMA, "query": query, "matches": matches.iter().map(entry).collect::<Vec<_>>(), "rejected": stale.iter().map(json::JsonRejected::from).collect::<Vec<_>>()}),
    )
}
