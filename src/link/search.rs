//! The search for `-l` libraries and frameworks, both ways: from a flag to its file, and from the files to their flags.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::toolchain::{cpp_runtime_rank, is_implicit_library, toolchain_rank};
use super::{Linker, Runtime};
use crate::evidence::Gaps;

#[derive(Clone, Debug, Default)]
pub struct SearchPath {
    pub libraries: Vec<PathBuf>,
    pub frameworks: Vec<PathBuf>,
    listed: OnceLock<Arc<ListedFolders>>,
}

/// With more, listing each folder once costs less than asking each for every library.
const FEW_FOLDERS: usize = 24;

/// What the first folders of a search path hold. A script may add more later.
#[derive(Debug, Default)]
struct ListedFolders {
    count: usize,
    /// For each name, the position of the first folder that has it.
    first_with: HashMap<OsString, usize>,
}

impl ListedFolders {
    fn of(directories: &[PathBuf]) -> Self {
        let mut listed = Self::default();
        for (position, directory) in directories.iter().enumerate() {
            match directory.read_dir() {
                Ok(entries) => {
                    for entry in entries.flatten() {
                        listed
                            .first_with
                            .entry(entry.file_name())
                            .or_insert(position);
                    }
                }
                // One that cannot be listed may still be entered, so the rest are asked one by one.
                Err(_) if directory.is_dir() => break,
                Err(_) => {}
            }
            listed.count = position + 1;
        }
        listed
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SystemLibrary {
    /// `-lz`, or `-framework Security`.
    pub flag: String,
    pub path: PathBuf,
    bytes: u64,
}

impl SystemLibrary {
    pub fn name(&self) -> &str {
        self.flag.strip_prefix("-l").unwrap_or(&self.flag)
    }

    pub fn is_toolchain(&self) -> bool {
        toolchain_rank(self.name()).is_some()
    }

    pub fn is_cpp_runtime(&self) -> bool {
        cpp_runtime_rank(self.name()).is_some()
    }

    /// The toolchain's come first, and those that are named after another, as `expatw` is, last.
    /// The smallest breaks a tie, since a large library may embed a small one.
    pub fn rank(&self, all: &[Self]) -> (usize, bool, u64) {
        let is_original =
            |other: &Self| other.flag != self.flag && self.name().contains(other.name());
        (
            toolchain_rank(self.name()).unwrap_or(usize::MAX),
            all.iter().any(is_original),
            self.bytes,
        )
    }
}

impl SearchPath {
    /// The file for the text after `-l`.
    pub fn library(&self, name: &str, linker: Linker, static_only: bool) -> Option<PathBuf> {
        if let Some(file) = name.strip_prefix(':') {
            return self.first_library(&[file.to_owned()]);
        }
        let extensions: &[&str] = match linker {
            Linker::Apple => &["tbd", "dylib", "so", "a"],
            _ if static_only => &["a"],
            _ => &["so", "a"],
        };
        let files: Vec<_> = extensions
            .iter()
            .map(|extension| format!("lib{name}.{extension}"))
            .collect();
        self.first_library(&files)
    }

    fn first_library(&self, files: &[String]) -> Option<PathBuf> {
        if self.libraries.len() <= FEW_FOLDERS || files.iter().any(|file| file.contains('/')) {
            return first(&self.libraries, files);
        }
        let listed = self
            .listed
            .get_or_init(|| Arc::new(ListedFolders::of(&self.libraries)));
        let found = files
            .iter()
            .filter_map(|file| Some((listed.first_with.get(OsStr::new(file))?, file)));
        match found.min_by_key(|(position, _)| **position) {
            Some((position, file)) => Some(self.libraries[*position].join(file)),
            None => first(&self.libraries[listed.count..], files),
        }
    }

    /// The same path, with only the library folders that `keeps` accepts.
    pub fn filtered(&self, keeps: impl Fn(&Path) -> bool) -> Self {
        Self {
            libraries: self
                .libraries
                .iter()
                .filter(|folder| keeps(folder))
                .cloned()
                .collect(),
            frameworks: self.frameworks.clone(),
            listed: OnceLock::new(),
        }
    }

    /// A start file or a script, by its whole name.
    pub fn file(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        first(&self.libraries, &[name])
    }

    pub fn framework(&self, name: &str) -> Option<PathBuf> {
        let files = [
            format!("{name}.framework/{name}.tbd"),
            format!("{name}.framework/{name}"),
        ];
        first(&self.frameworks, &files)
    }

    /// One file for each flag, the one that the linker would take. `needed` are sonames that may have no `-l` name.
    pub fn all(&self, needed: &[String], gaps: &Gaps) -> Vec<SystemLibrary> {
        let mut found = BTreeMap::new();
        for directory in &self.libraries {
            for name in entries(directory, gaps) {
                if let Some(flag) = self.flag_for(&name, needed) {
                    found.entry(flag).or_insert_with(|| directory.join(name));
                }
            }
        }
        for directory in &self.frameworks {
            for entry in entries(directory, gaps) {
                if let Some(name) = entry.strip_suffix(".framework")
                    && let Some(path) = self.framework(name)
                {
                    found.insert(format!("-framework {name}"), path);
                }
            }
        }
        let mut libraries = Vec::new();
        for (flag, path) in found {
            // A link whose package was removed leads nowhere, so it offers nothing.
            if let Ok(metadata) = path.metadata() {
                let bytes = metadata.len();
                libraries.push(SystemLibrary { flag, path, bytes });
            }
        }
        libraries
    }

    fn flag_for(&self, file: &str, needed: &[String]) -> Option<String> {
        if Runtime::is_library(file) {
            return None;
        }
        if file.ends_with(".lib") {
            return Some(file.to_owned());
        }
        let rest = file.strip_prefix("lib")?;
        for extension in [".so", ".a", ".tbd", ".dylib"] {
            match rest.strip_suffix(extension) {
                Some(name) if is_implicit_library(name) || is_body_of_glibc(name) => return None,
                Some(name) => return Some(format!("-l{name}")),
                None => {}
            }
        }
        let (stem, _) = file.split_once(".so.")?;
        if needed.iter().any(|soname| soname == file) && self.file(format!("{stem}.so")).is_none() {
            return Some(format!("-l:{file}"));
        }
        None
    }
}

/// `libm-2.36.a` is only the body of `libm.a`, and so is `libpthread-2.17.so` in an old sysroot.
fn is_body_of_glibc(name: &str) -> bool {
    let parts = name.split_once("-2.");
    parts.is_some_and(|(stem, _)| {
        is_implicit_library(stem) || stem == "ld" || toolchain_rank(stem).is_some()
    })
}

fn first(directories: &[PathBuf], files: &[impl AsRef<Path>]) -> Option<PathBuf> {
    for directory in directories {
        for file in files {
            let path = directory.join(file);
            // A link into an output base that is not here still shows which file was meant.
            if path.symlink_metadata().is_ok() {
                return Some(path);
            }
        }
    }
    None
}

/// Shared libraries before archives. A folder that does not exist is normal on a search path.
fn entries(directory: &Path, gaps: &Gaps) -> Vec<String> {
    let mut names = Vec::new();
    match directory.read_dir() {
        Ok(entries) => {
            for entry in entries.flatten() {
                names.extend(entry.file_name().into_string());
            }
        }
        Err(error) if directory.is_dir() => gaps.record_unread(directory, error),
        Err(_) => {}
    }
    names.sort_by_key(|name| name.ends_with(".a"));
    names
}
