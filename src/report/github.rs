//! GitHub Actions annotations, on the BUILD line.

use super::{facts, printable};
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

fn annotation(finding: &Finding) -> String {
    let mut properties = String::new();
    if let Some(site) = finding.main_site()
        && site.path.is_relative()
    {
        let file = property(&site.path.to_string_lossy());
        properties = format!("file={file},line={},col={},", site.line(), site.column());
    }
    let title = property(&format!("linkdoc: {}", finding.cause.name()));
    format!(
        "::error {properties}title={title}::{}\n",
        data(&facts::plain(finding))
    )
}

pub fn render(findings: &[&Finding], problems: &[String], warnings: &[String]) -> String {
    let mut out: String = findings.iter().copied().map(annotation).collect();
    for (level, texts) in [("error", problems), ("warning", warnings)] {
        for text in texts {
            out += &format!("::{level} title=linkdoc::{}\n", data(&printable(text)));
        }
    }
    out
}
