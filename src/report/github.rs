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

pub fn render(findings: &[&Finding], problems: &[String], warnings: &[String]) -> String {
    let annotation = |finding: &&Finding| {
        let site = finding.main_site().filter(|site| site.path.is_relative());
        let place = site.map(|site| {
            format!(
                "file={},line={},col={},",
                property(&site.path.to_string_lossy()),
                site.line(),
                site.column()
            )
        });
        format!(
            "::error {}title={}::{}\n",
            place.unwrap_or_default(),
            property(&format!("linkdoc: {}", finding.cause.name())),
            data(&facts::plain(finding))
        )
    };
    let others = [("error", problems), ("warning", warnings)]
        .into_iter()
        .flat_map(|(level, texts)| {
            texts
                .iter()
                .map(move |text| format!("::{level} title=linkdoc::{}\n", data(&printable(text))))
        });
    findings.iter().map(annotation).chain(others).collect()
}
