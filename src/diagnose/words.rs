//! Small pieces of English.

use std::fmt::Display;

/// `1 symbol`, `2 symbols`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, or the first `most` and how many more there are.
pub fn listing(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    shown.extend(
        Some(items.count())
            .filter(|rest| *rest > 0)
            .map(|rest| format!("{rest} more")),
    );
    match shown.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => shown.concat(),
    }
}

pub fn bytes(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn arrows<'a>(labels: impl IntoIterator<Item = &'a crate::label::Label>) -> String {
    labels
        .into_iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" -> ")
}

pub fn path(edges: &[crate::bazel::Edge]) -> String {
    arrows(
        edges
            .first()
            .map(|edge| &edge.from)
            .into_iter()
            .chain(edges.iter().map(|edge| &edge.to)),
    )
}
