//! Holds linkdoc's JSON to a fixture's header.

use std::collections::BTreeSet;

use serde_json::Value;

use super::fixture::Fixture;
use super::{Run, list};

/// What linkdoc had to go on, besides the sources.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    Outputs,
    LogOnly,
}

/// One cause and no other, so each cause stays silent on every other cause's fixture.
pub fn judge(fixture: &Fixture, run: Run, evidence: Evidence) {
    if fixture.is_sound() {
        return judge_sound(run);
    }
    let findings = run.findings();
    let json = &run.stdout;

    let mut cause = fixture.one("cause").unwrap();
    if evidence == Evidence::LogOnly {
        assert_eq!(values(&findings, "certainty"), ["likely"].into(), "{json}");
        // A log does not show that the provider is on the line.
        if cause == "link-order" {
            cause = "missing-dep";
        }
    }
    assert_eq!(values(&findings, "cause"), [cause].into(), "{json}");

    let users = BTreeSet::from_iter(fixture.all("user"));
    if !users.is_empty() {
        assert_eq!(values(&findings, "user"), users, "{json}");
    }
    judge_providers(fixture, &findings, json);
    judge_edge(fixture, &run);
    for text in fixture.all("mentions") {
        assert!(json.contains(text), "no `{text}` in {json}");
    }
    for text in fixture.all("omits") {
        assert!(!json.contains(text), "`{text}` in {json}");
    }
    run.exits(1);
}

pub fn judge_sound(run: Run) {
    let run = run.exits(0);
    assert!(run.findings().is_empty(), "{}", run.stdout);
}

fn values<'a>(findings: &'a [Value], key: &str) -> BTreeSet<&'a str> {
    findings
        .iter()
        .map(|finding| finding[key].as_str().unwrap_or("null"))
        .collect()
}

fn judge_providers(fixture: &Fixture, findings: &[Value], json: &str) {
    let providers: Vec<_> = findings
        .iter()
        .flat_map(|finding| list(&finding["providers"]))
        .map(|provider| provider["target"].as_str().unwrap())
        .collect();
    let expected = fixture.all("provider");
    for label in &expected {
        assert!(providers.contains(label), "no provider {label} in {json}");
    }
    if !expected.is_empty() {
        let best = providers[0];
        assert!(expected.contains(&best), "{best} comes first in {json}");
    }
    for label in fixture.all("omits-provider") {
        assert!(!providers.contains(&label), "provider {label} in {json}");
    }
}

fn judge_edge(fixture: &Fixture, run: &Run) {
    let accepted = accepted_edges(fixture);
    if accepted.is_empty() {
        return;
    }
    let edges = run.edges();
    assert!(
        edges.len() == 1 && accepted.contains(&edges[0]),
        "{edges:?} is not one of {accepted:?} in {}",
        run.stdout
    );
}

fn accepted_edges(fixture: &Fixture) -> Vec<String> {
    let written = fixture.all("edge");
    if written.is_empty()
        && let Some("missing-dep" | "link-order") = fixture.one("cause")
        && let Some(user) = fixture.one("user")
        && let [provider] = fixture.all("provider")[..]
    {
        return vec![format!("{user} -> {provider}")];
    }
    written.into_iter().map(str::to_owned).collect()
}
