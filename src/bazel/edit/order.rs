//! The orders that buildifier keeps.

const FIRST: [&str; 11] = [
    "name", "size", "timeout", "testonly", "src", "srcdir", "srcs", "out", "outs", "hdrs",
    "include",
];
const LAST: [&str; 6] = [
    "destdir",
    "exports",
    "runtime_deps",
    "deps",
    "implementation",
    "alwayslink",
];

/// Some attributes lead, some trail, and the rest are alphabetical between them.
pub fn attribute(name: &str) -> impl Ord {
    let leading = FIRST.iter().position(|known| *known == name);
    let trailing = LAST.iter().position(|known| *known == name);
    (leading.unwrap_or(FIRST.len()), trailing, name)
}

/// Files, then `:local`, `//absolute` and `@external` labels, each compared piece by piece.
pub fn string(text: &str) -> impl Ord {
    let group = [":", "//", "@"]
        .iter()
        .position(|prefix| text.starts_with(prefix));
    let pieces: Vec<_> = text.split([':', '.']).collect();
    (group, pieces, text)
}
