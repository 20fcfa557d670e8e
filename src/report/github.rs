//! GitHub Actions annotations, on the BUILD line.

use super::{CodeHost, facts, printable};
use crate::diagnose::Finding;

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

fn annotation(finding: &Finding, host: &CodeHost<'_>) -> String {
    let mut properties = String::new();
    if let Some(spot) = host.spot(finding) {
        let file = property(&spot.path.to_string_lossy());
        properties = format!("file={file},line={},col={},", spot.line, spot.column);
    }
    let title = property(&format!("linkdoc: {}", finding.cause.name()));
    format!(
        "::error {properties}title={title}::{}\n",
        data(&facts::plain(finding))
    )
}

pub fn render(
    findings: &[&Finding],
    problems: &[String],
    warnings: &[String],
    host: &CodeHost<'_>,
) -> String {
    let mut out: String = findings
        .iter()
        .map(|finding| annotation(finding, host))
        .collect();
    for (level, texts) in [("error", problems), ("warning", warnings)] {
        for text in texts {
            out += &format!("::{level} title=linkdoc::{}\n", data(&printable(text)));
        }
    }
    out
}
