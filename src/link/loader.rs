//! What the dynamic loader would find. Files are only read, never loaded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use foldhash::HashSet;

use super::unit::Key;
use super::{LinkLine, Toolchain};
use crate::binary::{Dynamic, ObjectFile, Selection};

/// The libraries that some others need, directly or not.
#[derive(Default)]
pub struct Closure {
    defined: HashSet<Key>,
    missing: Vec<String>,
}

impl Closure {
    /// `known` maps a library's name to its file, ahead of any search.
    pub fn of(
        mut pending: Vec<(PathBuf, Dynamic)>,
        known: &[(String, PathBuf)],
        directories: &[PathBuf],
    ) -> Self {
        let mut closure = Self::default();
        let mut seen = HashSet::default();
        let mut inherited = Vec::new();
        while let Some((path, dynamic)) = pending.pop() {
            let origin = path.with_file_name("");
            inherited.extend(dynamic.runpath.iter().map(|entry| {
                PathBuf::from(
                    entry
                        .replace("${ORIGIN}", "$ORIGIN")
                        .replace("$ORIGIN", &origin.to_string_lossy()),
                )
            }));
            for name in dynamic
                .needed
                .iter()
                .filter(|name| seen.insert(name.to_string()))
            {
                let candidates = known
                    .iter()
                    .filter(|(soname, _)| soname == name)
                    .map(|(_, path)| path.clone());
                let mut candidates = candidates.chain(
                    inherited
                        .iter()
                        .chain(directories)
                        .map(|directory| directory.join(name)),
                );
                let Some((path, summary)) = candidates.find_map(|path| {
                    ObjectFile::whole(&path)
                        .summary(Selection::default())
                        .ok()
                        .map(|summary| (path, summary))
                }) else {
                    closure.missing.push(name.clone());
                    continue;
                };
                for symbol in summary
                    .symbols()
                    .filter(|symbol| symbol.is_global_definition())
                {
                    closure
                        .defined
                        .insert(Key::versioned(symbol.name, symbol.version));
                    closure
                        .defined
                        .extend((!symbol.needs_version).then(|| Key::of(symbol.name)));
                }

                pending.push((path, summary.dynamic.unwrap_or_default()));
            }
        }
        closure
    }

    pub fn defines(&self, key: Key) -> bool {
        self.defined.contains(&key)
    }
}

pub struct LoadCheck {
    /// Names, each with the version that it asks for.
    pub undefined: Vec<(String, Option<String>)>,
    pub missing_libraries: Vec<String>,
}

/// What loading a shared object or program would leave unresolved.
pub fn check_load(path: &Path) -> Result<LoadCheck> {
    let summary = ObjectFile::whole(path).summary(Selection::default())?;
    let dynamic = summary
        .dynamic
        .clone()
        .context("it is an object file; give the link's params file or a shared object")?;
    let toolchain = Toolchain::find(&LinkLine::default(), summary.machine, &Path::to_owned);
    let from_environment = std::env::var_os("LD_LIBRARY_PATH")
        .map(|list| std::env::split_paths(&list).collect::<Vec<_>>())
        .unwrap_or_default();
    let mut needed = dynamic.clone();
    // Every host process has the C library, whether or not this file names it.
    needed
        .needed
        .extend(toolchain.file("libc.so.6").map(|_| "libc.so.6".to_owned()));
    let closure = Closure::of(
        vec![(path.to_owned(), needed)],
        &[],
        &[from_environment, toolchain.library_dirs.clone()].concat(),
    );
    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
    let undefined = summary.symbols().filter(|symbol| {
        symbol.is_strong_reference()
            && !closure.defines(Key::versioned(symbol.name, symbol.version))
    });
    let undefined = undefined
        .map(|symbol| {
            (
                text(symbol.name),
                (!symbol.version.is_empty()).then(|| text(symbol.version)),
            )
        })
        .collect();
    Ok(LoadCheck {
        undefined,
        missing_libraries: closure.missing,
    })
}
