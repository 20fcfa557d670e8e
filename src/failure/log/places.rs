//! Objects, sources and names, as they stand in a linker's line.

use std::path::PathBuf;

use super::pattern;
use crate::bazel::Place;
use crate::failure::Use;
use crate::file_kind::{LINKABLE_PATTERN, SOURCE_PATTERN};

/// A path to an object or library, with its member if it has one.
pub fn object_in(text: &str) -> Option<Place> {
    const PATH: &str = r#"(?:[A-Za-z]:[/\\])?[^\s:`'">|\]]+?"#;
    const MEMBER: &str = r"(?:\[[0-9]+\])?(?:\([^()]+\.o(?:bj)?\))?";
    let found = pattern!(format!(
        r#"({PATH}\.{LINKABLE_PATTERN}{MEMBER})(?:$|[\s:(),;])"#
    ))
    .captures(text)?
    .get(1)?;
    // A name may have spaces, and then only the folder in front shows where its path starts.
    let mut path = found.as_str();
    if !path.contains("bazel-out")
        && let Some(start) = text[..found.start()].rfind("bazel-out/")
        && !pattern!(r"[:`'(]|\.params|  ").is_match(&text[start..found.start()])
    {
        path = &text[start..found.end()];
    }
    Some(Place::parse(&pattern!(r"\[[0-9]+\]").replace(path, "")))
}

/// lld writes `member.o:(f) in archive lib.a`.
pub fn within_archive(object: Place, line: &str) -> Place {
    match line
        .split_once(" in archive ")
        .and_then(|(_, archive)| object_in(archive))
    {
        Some(archive) => Place {
            member: Some(object.path.to_string_lossy().into_owned()),
            ..archive
        },
        None => object,
    }
}

/// The object, source file and line that stand in front of a complaint.
pub fn location(text: &str) -> Use {
    let mut used = Use {
        place: object_in(text),
        ..Use::default()
    };
    let source = pattern!(format!(
        r"([^\s:()>|\]]+\.{SOURCE_PATTERN})(?::([0-9]+))?(?:$|[\s:)])"
    ));
    if let Some(found) = source.captures_iter(text).last() {
        used.source = Some(PathBuf::from(
            found[1].trim_start_matches("/proc/self/cwd/"),
        ));
        used.line = found.get(2).and_then(|line| line.as_str().parse().ok());
    }
    used
}

/// What stands in the quotes that `text` starts with.
pub fn quoted(text: &str) -> Option<&str> {
    let rest = text
        .trim_start()
        .trim_start_matches("symbol ")
        .strip_prefix(['`', '\''])?;
    Some(rest.split_once('\'')?.0)
}

/// Apple's tools print C names, and names that they do not demangle, with the format's underscore.
pub fn without_underscore(name: &str) -> &str {
    match name.strip_prefix('_') {
        Some(plain) if !name.contains(['(', ':']) => plain,
        _ => name,
    }
}
