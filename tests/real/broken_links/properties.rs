//! What linkdoc must never say, given what the real linker did.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Outcome;
use crate::support::{Folder, Run, list};

static SAYS_IT_LINKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^.*(\b(links|linked)\.$|this links.*)").unwrap());

/// `explain` on one input, in both formats.
pub struct Answer {
    text: Run,
    json: Run,
    /// Empty if the JSON cannot be read.
    links: Vec<Value>,
}

impl Answer {
    pub fn ask(workspace: &Folder, input: &str, stdin: &str) -> Self {
        let command = format!("linkdoc explain --no-bazel {input}");
        let text = workspace.feed(&command, stdin);
        let json = workspace.feed(&format!("{command} --format json"), stdin);
        let mut links = Vec::new();
        if let Ok(value) = serde_json::from_str::<Value>(&json.stdout) {
            links = list(&value["links"]).to_vec();
        }
        Self { text, json, links }
    }

    pub fn exits(&self, code: i32) -> bool {
        self.text.code == code || self.json.code == code
    }

    pub fn findings(&self) -> impl Iterator<Item = &Value> {
        self.links.iter().flat_map(|link| list(&link["findings"]))
    }

    fn trouble(&self) -> Option<String> {
        for run in [&self.text, &self.json] {
            if !matches!(run.code, 0 | 1) || run.stderr.contains("panicked") {
                return Some(format!("exits {}: {}", run.code, run.stderr.trim()));
            }
        }
        let error = serde_json::from_str::<Value>(&self.json.stdout).err()?;
        Some(format!("prints no JSON: {error}"))
    }

    fn claim_that_it_links(&self) -> Option<String> {
        if self.links.iter().any(|link| link["outcome"] == "linked") {
            return Some("gives the outcome `linked`".to_owned());
        }
        let text = format!("{}\n{}", self.text.stdout, self.text.stderr);
        let line = SAYS_IT_LINKS.find(&text)?;
        Some(format!("says `{}`", line.as_str()))
    }

    fn proven_finding(&self) -> Option<String> {
        let finding = self
            .findings()
            .find(|finding| finding["certainty"] == "proven")?;
        Some(format!("has a proven {}", finding["cause"]))
    }
}

pub fn violations(outcome: &Outcome) -> Vec<String> {
    let mut violations = Vec::new();
    for (input, answer) in [("params", &outcome.from_params), ("log", &outcome.from_log)] {
        let contradiction = if outcome.has_linked {
            answer.proven_finding()
        } else {
            answer.claim_that_it_links()
        };
        for violation in [answer.trouble(), contradiction].into_iter().flatten() {
            violations.push(format!("from the {input}, linkdoc {violation}"));
        }
    }
    if !outcome.has_linked && outcome.from_log.exits(0) {
        violations.push("from the log, linkdoc exits 0".to_owned());
    }
    violations
}
