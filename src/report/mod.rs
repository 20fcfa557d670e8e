//! One file a format.

pub mod buildozer;
pub mod check;
mod facts;
pub mod github;
pub mod graph;
mod host;
pub mod json;
pub mod markdown;
mod patch;
mod picture;
pub mod sarif;
pub mod size;
mod snippet;
pub mod text;
pub mod who;

pub use host::CodeHost;

use crate::diagnose::Finding;
use crate::evidence::Certainty;
use crate::words::{count, quoted};

/// Text from a symbol, a path or a log, with whatever a terminal would act on written as an escape.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            out.extend(letter.escape_default());
        } else {
            out.push(letter);
        }
    }
    out
}

/// A command that can be pasted into a shell.
pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<_> = words
        .into_iter()
        .map(|word| quoted(&printable(word)))
        .collect();
    words.join(" ")
}

/// `no findings`, `1 finding`.
fn finding_count(findings: &[&Finding]) -> String {
    if findings.is_empty() {
        "no findings".to_owned()
    } else {
        count(findings.len(), "finding")
    }
}

fn certainty(certainty: Certainty) -> &'static str {
    match certainty {
        Certainty::Proven => "proven",
        Certainty::Likely => "likely",
    }
}

/// serde_json escapes only the first 32 control characters.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("every key in our JSON is text");
    let mut out = String::with_capacity(text.len() + 1);
    for letter in text.chars() {
        if matches!(letter, '\u{7f}'..='\u{9f}') {
            out += &format!("\\u{:04x}", u32::from(letter));
        } else {
            out.push(letter);
        }
    }
    out + "\n"
}
