//! Takes out of Bazel's log what differs from run to run.

use regex::Regex;

/// The starts of lines that depend on timing, or on what the server did before.
const PASSING: [&str; 13] = [
    "Extracting Bazel installation",
    "Starting local Bazel server",
    r"\.\.\. still trying to connect",
    "Computing main repo mapping:",
    "(Loading|Analyzing):",
    r"\s+(checking cached actions|currently loading:|Fetching )",
    r"\[[\d,]+ / [\d,]+\]",
    "(INFO|WARNING): Build options? .* changed",
    "WARNING: Option .* is deprecated",
    "INFO: Analyzed ",
    r"INFO: \d+ process",
    r"FAILED:\s*$",
    r"\s*$",
];

const FIGURES: &str = r"Elapsed time: .*|\d+ total";

pub fn normalise(log: &str) -> String {
    let passing = Regex::new(&format!("^({})", PASSING.join("|"))).unwrap();
    let message_start = Regex::new("^(ERROR:|INFO:|WARNING:|FAILED:|Target |Use --verb)").unwrap();
    let mut messages: Vec<String> = Vec::new();
    for line in log.lines() {
        if passing.is_match(line) {
            continue;
        }
        match messages.last_mut() {
            Some(message) if !message_start.is_match(line) => *message += &format!("{line}\n"),
            _ => messages.push(format!("{line}\n")),
        }
    }
    sort_action_output(&mut messages);
    zero_figures(&messages.concat())
}

/// Actions run side by side, so either of two may end first.
fn sort_action_output(messages: &mut [String]) {
    let from_action = Regex::new("^(INFO: From |ERROR: .* Linking .* failed: )").unwrap();
    let mut slots: Vec<_> = messages
        .iter_mut()
        .filter(|message| from_action.is_match(message))
        .collect();
    let mut sorted: Vec<_> = slots.iter().map(|message| message.to_string()).collect();
    sorted.sort();
    for (slot, message) in slots.iter_mut().zip(sorted) {
        **slot = message;
    }
}

fn zero_figures(log: &str) -> String {
    let number = Regex::new(r"\d+").unwrap();
    let mut result = log.to_owned();
    for found in Regex::new(FIGURES).unwrap().find_iter(log) {
        let zeroed = number.replace_all(found.as_str(), "0");
        result = result.replacen(found.as_str(), &zeroed, 1);
    }
    result
}
