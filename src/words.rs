//! Small pieces of English.

use std::fmt::Display;

/// `1 symbol`, `2 symbols`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `a`, `a and b`, or the first `most` and how many more there are.
pub fn listing(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    join(items, most, "and")
}

/// `a`, `a or b`, or the first `most` and how many more there are.
pub fn alternatives(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    join(items, most, "or")
}

fn join(items: impl IntoIterator<Item = impl Display>, most: usize, last_word: &str) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::new();
    for item in items.by_ref().take(most) {
        shown.push(item.to_string());
    }
    let rest = items.count();
    if rest > 0 {
        shown.push(format!("{rest} more"));
    }
    match shown.split_last() {
        Some((last, first)) if !first.is_empty() => {
            format!("{} {last_word} {last}", first.join(", "))
        }
        _ => shown.concat(),
    }
}

pub fn bytes(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// `a -> b -> c`.
pub fn arrows(steps: impl IntoIterator<Item = impl Display>) -> String {
    let steps: Vec<_> = steps.into_iter().map(|step| step.to_string()).collect();
    steps.join(" -> ")
}

/// A word as a shell would take it.
pub fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=/:.,@+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
