//! Apple's text stubs, which stand in for the dynamic libraries of an SDK.

use super::{Binding, Dynamic, Format, Machine, Role, Summary, TableSymbol};

pub fn is_stub(head: &[u8]) -> bool {
    head.starts_with(b"--- !tapi-tbd") || head.starts_with(b"---\narchs:")
}

/// Takes the names of every list in the file. Later documents describe libraries that the first re-exports.
pub fn summarize(text: &str) -> Summary {
    let mut summary = Summary::new(Format::MachO, Machine::Unknown);
    let mut reexported = Vec::new();
    let mut is_export = true;
    for (before, list) in text.split(']').filter_map(|piece| piece.rsplit_once('[')) {
        is_export = !before.contains("\nundefineds:") && (is_export || before.contains("exports:"));
        let names = list.split(',').map(unquoted);
        let prefixes: &[&str] =
            match before.split_whitespace().next_back() {
                Some(
                    "symbols:" | "weak-symbols:" | "weak-def-symbols:" | "thread-local-symbols:",
                ) if is_export => &[""],
                Some("objc-classes:") if is_export => &["OBJC_CLASS_$_", "OBJC_METACLASS_$_"],
                Some("libraries:" | "re-exports:") => {
                    reexported.extend(names.map(str::to_owned));
                    continue;
                }
                _ => continue,
            };
        for name in names {
            for prefix in prefixes {
                let name = format!("{prefix}{}", name.strip_prefix('_').unwrap_or(name));
                summary.push(TableSymbol::new(
                    name.as_bytes(),
                    Role::Defined,
                    Binding::Strong,
                ));
            }
        }
    }
    for described in text
        .lines()
        .filter_map(|line| line.strip_prefix("install-name:"))
    {
        reexported.retain(|name| name != unquoted(described));
    }
    // A stub needs nothing at link time but the other files that it re-exports.
    summary.dynamic = Some(Dynamic {
        needed: reexported,
        ..Dynamic::default()
    });
    summary
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['\'', '"'])
}
