//! One file a format.

pub mod buildozer;
pub mod check;
mod facts;
pub mod github;
pub mod graph;
pub mod json;
pub mod markdown;
pub mod sarif;
pub mod size;
pub mod text;
pub mod who;

use crate::evidence::Certainty;
use crate::words::quoted;

/// Text from a symbol, a path or a log, with whatever a terminal would act on written as an escape.
pub fn printable(text: &str) -> String {
    let is_active = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|letter| {
            if is_active(letter) {
                letter.escape_default().to_string()
            } else {
                letter.to_string()
            }
        })
        .collect()
}

/// A command that can be pasted into a shell.
pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| quoted(&printable(word));
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn certainty(certainty: Certainty) -> &'static str {
    match certainty {
        Certainty::Proven => "proven",
        Certainty::Likely => "likely",
    }
}

/// serde_json escapes only the first 32 control characters.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let is_active = |letter: char| matches!(letter, '\u{7f}'..='\u{9f}');
    if !text.contains(is_active) {
        return text + "\n";
    }
    text.chars()
        .map(|letter| {
            if is_active(letter) {
                format!("\\u{:04x}", u32::from(letter))
            } else {
                letter.to_string()
            }
        })
        .chain(["\n".into()])
        .collect()
}
