//! The gate's result, beyond its findings.

use serde_json::json;

use super::json::{JsonFinding, SCHEMA};
use super::text::{self, BOLD};
use super::{printable, to_json};
use crate::check::Verdict;
use crate::diagnose::Finding;
use crate::words::{count, listing};

pub fn problems(verdict: &Verdict) -> Vec<String> {
    verdict
        .unchecked
        .iter()
        .map(|(target, reason)| format!("{target} was not checked: {reason}"))
        .collect()
}

pub fn outdated(verdict: &Verdict) -> impl Iterator<Item = String> {
    verdict.outdated.iter().map(|entry| {
        format!(
            "this baseline entry no longer applies: {} -> {}",
            entry.target,
            entry
                .provider
                .clone()
                .unwrap_or_else(|| listing(&entry.symbols, 2))
        )
    })
}

pub fn text(findings: &[&Finding], verdict: &Verdict, warnings: &[String], all: bool) -> String {
    let mut out = text::findings(findings, all);
    out.extend(warnings.iter().map(|warning| text::warning(warning)));
    out.extend(
        problems(verdict)
            .iter()
            .map(|problem| format!("{BOLD}error{BOLD:#}: {}\n", printable(problem))),
    );
    let mut counts = vec![if findings.is_empty() {
        "no findings".into()
    } else {
        count(findings.len(), "finding")
    }];
    counts.extend((verdict.known > 0).then(|| format!("{} in the baseline", verdict.known)));
    counts.extend(
        (!verdict.unchecked.is_empty()).then(|| format!("{} not checked", verdict.unchecked.len())),
    );
    out + &format!(
        "Checked {}: {}.{}\n",
        count(verdict.checked.len(), "target"),
        counts.join(", "),
        text::Outlook::of(findings).sentence("linkdoc check --fix")
    )
}

pub fn json(findings: &[&Finding], verdict: &Verdict, warnings: &[String]) -> String {
    let outdated = verdict
        .outdated
        .iter()
        .map(|entry| json!({"target": entry.target, "provider": entry.provider, "symbols": entry.symbols}));
    to_json(&json!({
        "schema": SCHEMA,
        "findings": findings.iter().copied().map(JsonFinding::from).collect::<Vec<_>>(),
        "checked": verdict.checked.len(),
        "unchecked": verdict.unchecked.iter().map(|(target, reason)| json!({"target": target, "reason": reason})).collect::<Vec<_>>(),
        "in_baseline": verdict.known,
        "outdated_baseline_entries": outdated.collect::<Vec<_>>(),
        "warnings": warnings,
    }))
}
