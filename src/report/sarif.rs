//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{certainty, facts, to_json};
use crate::diagnose::{Cause, Finding};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// `problems` are the reasons why the run is incomplete.
pub fn render(findings: &[&Finding], problems: &[String]) -> String {
    let causes: Vec<_> = findings
        .iter()
        .map(|finding| finding.cause)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let rule = |cause: &Cause| {
        let opening = cause
            .manual()
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .replace('\n', " ");
        json!({"id": cause.name(), "shortDescription": {"text": opening}, "help": {"text": cause.manual(), "markdown": cause.manual()}})
    };
    let notification = |text: &String| json!({"level": "error", "message": message(text)});
    let run = json!({
        "tool": {"driver": {"name": "linkdoc", "version": env!("CARGO_PKG_VERSION"), "rules": causes.iter().map(rule).collect::<Vec<_>>()}},
        "invocations": [{"executionSuccessful": problems.is_empty(), "toolExecutionNotifications": problems.iter().map(notification).collect::<Vec<_>>()}],
        "columnKind": "unicodeCodePoints",
        "results": findings.iter().map(|finding| result(finding)).collect::<Vec<_>>(),
    });
    to_json(
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    )
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn result(finding: &Finding) -> Value {
    let location = finding.main_site().map(|site| {
        let uri = percent_encode(site.path.as_os_str().as_encoded_bytes(), IN_PATH).to_string();
        let artifact = if site.path.is_absolute() { json!({"uri": format!("file://{uri}")}) } else { json!({"uri": uri, "uriBaseId": "%SRCROOT%"}) };
        json!({"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": site.line(), "startColumn": site.column()}}})
    });
    json!({
        "ruleId": finding.cause.name(),
        "level": "error",
        "message": message(&facts::plain(finding)),
        "locations": Vec::from_iter(location),
        "partialFingerprints": {"linkdoc/v1": finding.key.to_string()},
        "properties": {"certainty": certainty(finding.certainty())},
    })
}
