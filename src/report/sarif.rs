//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::host::Spot;
use super::{CodeHost, certainty, facts, to_json};
use crate::diagnose::{Cause, Finding};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// `problems` are the reasons why the run is incomplete.
pub fn render(findings: &[&Finding], problems: &[String], host: &CodeHost<'_>) -> String {
    let causes: BTreeSet<_> = findings.iter().map(|finding| finding.cause).collect();
    let rules: Vec<_> = causes.into_iter().map(rule).collect();
    let results: Vec<_> = findings
        .iter()
        .map(|finding| result(finding, host))
        .collect();
    let mut notifications = Vec::new();
    for problem in problems {
        notifications.push(json!({"level": "error", "message": message(problem)}));
    }
    let run = json!({
        "tool": {
            "driver": {"name": "linkdoc", "version": env!("CARGO_PKG_VERSION"), "rules": rules},
        },
        "invocations": [{
            "executionSuccessful": problems.is_empty(),
            "toolExecutionNotifications": notifications,
        }],
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    to_json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }))
}

fn rule(cause: Cause) -> Value {
    let manual = cause.manual();
    let (opening, _) = manual.split_once("\n\n").unwrap_or((manual, ""));
    json!({
        "id": cause.name(),
        "shortDescription": {"text": opening.replace('\n', " ")},
        "help": {"text": manual, "markdown": manual},
    })
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": escaped})
}

fn location(spot: &Spot) -> Value {
    let uri = percent_encode(spot.path.as_os_str().as_encoded_bytes(), IN_PATH).to_string();
    let artifact = json!({"uri": uri, "uriBaseId": "%SRCROOT%"});
    let region = json!({"startLine": spot.line, "startColumn": spot.column});
    json!({"physicalLocation": {"artifactLocation": artifact, "region": region}})
}

/// GitHub refuses a whole file over one result that has no location.
fn result(finding: &Finding, host: &CodeHost<'_>) -> Value {
    json!({
        "ruleId": finding.cause.name(),
        "level": "error",
        "message": message(&facts::plain(finding)),
        "locations": [location(&host.nearest_spot(finding))],
        "partialFingerprints": {"linkdoc/v1": finding.key.to_string()},
        "properties": {"certainty": certainty(finding.certainty())},
    })
}
