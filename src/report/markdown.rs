//! Markdown, for a job summary or a comment. Whatever comes from the build stands in code blocks, where nothing is markup.

use super::{facts, printable};
use crate::diagnose::Finding;
use crate::words::count;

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
    let mut out = format!(
        "## linkdoc: {}\n\n",
        if findings.is_empty() {
            "no findings".into()
        } else {
            count(findings.len(), "finding")
        }
    );
    for (heading, texts) in [("Not checked", problems), ("Warnings", warnings)]
        .into_iter()
        .filter(|(_, texts)| !texts.is_empty())
    {
        out += &format!(
            "### {heading}\n\n{}",
            block(
                &texts
                    .iter()
                    .map(|text| printable(text))
                    .collect::<Vec<_>>()
                    .join("\n")
            )
        );
    }
    for finding in findings.iter().take(MAX_FINDINGS) {
        let place = finding.main_site().map(|site| {
            format!(
                "\nat: {}:{}",
                printable(&site.path.to_string_lossy()),
                site.line()
            )
        });
        out += &format!(
            "### `{}` ({})\n\n{}",
            finding.cause.name(),
            super::certainty(finding.certainty()),
            block(&(facts::plain(finding) + &place.unwrap_or_default()))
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
