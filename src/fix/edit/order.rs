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
    let position = |list: &[&str]| list.iter().position(|known| *known == name);
    (
        position(&FIRST).unwrap_or(FIRST.len()),
        position(&LAST),
        name,
    )
}

/// Files, then `:local`, `//absolute` and `@external` labels, each compared piece by piece.
pub fn string(text: &str) -> impl Ord {
    (
        [":", "//", "@"]
            .iter()
            .position(|prefix| text.starts_with(prefix)),
        text.split([':', '.']).collect::<Vec<_>>(),
        text,
    )
}
