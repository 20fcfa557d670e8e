//! Toolchains that Bazel fetches, whose libraries are not where their driver's path suggests.

use std::path::{Path, PathBuf};

use super::model::{children, for_machine};
use crate::binary::{self, Machine, ObjectFile};
use crate::file_kind::FileKind;
use crate::link::Locate;
use crate::link::line::{LineItem, LinkLine};

/// Its driver goes by the name `c++`, and no flag gives it away.
pub fn is_zig(line: &LinkLine, locate: Locate<'_>) -> bool {
    let driver = line
        .driver
        .path()
        .unwrap_or(Path::new(""))
        .to_string_lossy();
    if driver
        .split(|letter: char| !letter.is_alphanumeric())
        .any(|word| word == "zig")
    {
        return true;
    }
    let first = line.items.iter().find_map(|item| match item {
        LineItem::File(path, _) if FileKind::of(path) == FileKind::Object => Some(locate(path)),
        _ => None,
    });
    // An object that cannot be read is reported when it is loaded.
    first.is_some_and(|path| {
        binary::producer(&ObjectFile::whole(&path)).is_ok_and(|text| text.contains("ziglang"))
    })
}

/// toolchains_llvm keeps its wrapper in one repository, and LLVM with libc++ in another.
pub fn llvm_directories(line: &LinkLine, machine: Machine, locate: Locate<'_>) -> Vec<PathBuf> {
    let repository = match line.driver.path() {
        Some(driver) => driver
            .strip_prefix("external")
            .ok()
            .and_then(|inside| inside.iter().next()),
        None => None,
    };
    let libcxx = memchr::memmem::Finder::new("libc++");
    let names_libcxx = line
        .arguments
        .iter()
        .any(|word| libcxx.find(word).is_some());
    if repository.is_none() && (line.driver.path().is_some() || !names_libcxx) {
        return Vec::new();
    }
    let mut installations = children(&locate(Path::new("external")));
    installations.retain(|folder| folder.join("bin/clang").exists());
    if let Some(repository) = repository {
        let own = |folder: &PathBuf| {
            folder.file_name().is_some_and(|name| {
                name.as_encoded_bytes()
                    .starts_with(repository.as_encoded_bytes())
            })
        };
        installations.retain(own);
    }
    let mut directories = Vec::new();
    for installation in installations {
        let libraries = installation.join("lib");
        directories.extend(for_machine(&libraries, machine));
        directories.push(libraries);
    }
    directories
}
