//! Markdown, for a job summary or a comment. Whatever comes from the build stands in code blocks, where nothing is markup.

use super::{certainty, facts, finding_count, printable};
use crate::diagnose::Finding;

/// A job summary may be 1 MiB at most.
const MAX_FINDINGS: usize = 200;

fn block(text: &str) -> String {
    let longest_run = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}\n\n")
}

pub fn render(findings: &[&Finding], problems: &[String], warnings: &[String]) -> String {
    let mut out = format!("## linkdoc: {}\n\n", finding_count(findings));
    for (heading, texts) in [("Not checked", problems), ("Warnings", warnings)] {
        if !texts.is_empty() {
            let lines: Vec<_> = texts.iter().map(|text| printable(text)).collect();
            out += &format!("### {heading}\n\n{}", block(&lines.join("\n")));
        }
    }
    for finding in findings.iter().take(MAX_FINDINGS) {
        let mut text = facts::plain(finding);
        if let Some(site) = finding.main_site() {
            text += &format!(
                "\nat: {}:{}",
                printable(&site.path.to_string_lossy()),
                site.line()
            );
        }
        out += &format!(
            "### `{}` ({})\n\n{}",
            finding.cause.name(),
            certainty(finding.certainty()),
            block(&text)
        );
    }
    if findings.len() > MAX_FINDINGS {
        out += &format!(
            "{} more are in `--format json`.\n",
            findings.len() - MAX_FINDINGS
        );
    }
    out
}
