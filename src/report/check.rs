//! The gate's result, beyond its findings.

use serde_json::json;

use super::json::{JsonFinding, SCHEMA};
use super::text::{self, BOLD, Outlook};
use super::{finding_count, printable, to_json};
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
        let needed = match &entry.provider {
            Some(provider) => provider.clone(),
            None => listing(entry.names(), 2),
        };
        format!(
            "this baseline entry no longer applies: {} -> {needed}",
            entry.target
        )
    })
}

pub fn text(
    findings: &[&Finding],
    verdict: &Verdict,
    warnings: &[String],
    outlook: Outlook,
    all: bool,
) -> String {
    let mut out = text::findings(findings, all);
    out += &text::warnings(warnings, true);
    for problem in problems(verdict) {
        out += &format!("{BOLD}error{BOLD:#}: {}\n", printable(&problem));
    }
    let mut counts = vec![finding_count(findings)];
    if verdict.known > 0 {
        counts.push(format!("{} in the baseline", verdict.known));
    }
    if !verdict.unchecked.is_empty() {
        counts.push(format!("{} not checked", verdict.unchecked.len()));
    }
    out + &format!(
        "Checked {}: {}.{}\n",
        count(verdict.checked.len(), "target"),
        counts.join(", "),
        outlook.sentence("linkdoc check --fix")
    )
}

pub fn json(findings: &[&Finding], verdict: &Verdict, warnings: &[String]) -> String {
    let mut outdated = Vec::new();
    for entry in &verdict.outdated {
        outdated.push(json!({
            "target": entry.target,
            "provider": entry.provider,
            "symbols": Vec::from_iter(entry.names()),
        }));
    }
    let mut unchecked = Vec::new();
    for (target, reason) in &verdict.unchecked {
        unchecked.push(json!({"target": target, "reason": reason}));
    }
    let findings: Vec<_> = findings.iter().copied().map(JsonFinding::from).collect();
    to_json(&json!({
        "schema": SCHEMA,
        "findings": findings,
        "checked": verdict.checked.len(),
        "unchecked": unchecked,
        "in_baseline": verdict.known,
        "outdated_baseline_entries": outdated,
        "warnings": warnings,
    }))
}
