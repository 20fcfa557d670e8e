//! The libraries that a target links by an option, or has as finished files.

use super::Target;
use crate::bazel::starlark::Item;
use crate::file_kind::FileKind;

/// The last two are rules_foreign_cc's.
const LISTS: [&str; 6] = [
    "linkopts",
    "srcs",
    "static_library",
    "shared_library",
    "out_static_libs",
    "out_shared_libs",
];

pub struct NamedLibrary<'t> {
    /// `z`, for `-lz` and for `libz.a` alike.
    pub name: &'t str,
    /// The linker is not left to find it.
    pub is_file: bool,
    pub item: &'t Item,
}

impl Target {
    pub fn named_libraries(&self) -> Vec<NamedLibrary<'_>> {
        let mut found = Vec::new();
        for item in LISTS.iter().flat_map(|list| &self.attribute(list).items) {
            let mut words = item.text.split_whitespace();
            while let Some(word) = words.next() {
                let is_file = matches!(
                    FileKind::of(word),
                    FileKind::Archive | FileKind::SharedLibrary
                );
                let name = match word {
                    _ if is_file => Some(stem_of(word)),
                    "-framework" => words.next().or(Some(word)),
                    _ => word.strip_prefix("-l"),
                };
                found.extend(name.map(|name| NamedLibrary {
                    name,
                    is_file,
                    item,
                }));
            }
        }
        found
    }
}

fn stem_of(path: &str) -> &str {
    let file = path.rsplit(['/', ':']).next().unwrap_or(path);
    let stem = file.split('.').next().unwrap_or(file);
    stem.strip_prefix("lib").unwrap_or(stem)
}
