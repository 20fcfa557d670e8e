//! What the dynamic loader would find. Files are only read, never loaded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use foldhash::HashSet;

use super::unit::Key;
use super::{InputProblem, InputRole, Toolchain, Trouble};
use crate::binary::{Dynamic, ObjectFile, Selection, Summary};

/// The libraries that some others need, directly or not.
#[derive(Default)]
pub struct Closure {
    loaded: Vec<PathBuf>,
    defined: HashSet<Key>,
    problems: Vec<InputProblem>,
    /// The first that was found among the outputs only by a search, where a sandbox would not have had it.
    pub undeclared: Option<String>,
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
            for entry in &dynamic.runpath {
                let entry = entry.replace("${ORIGIN}", "$ORIGIN");
                inherited.push(PathBuf::from(
                    entry.replace("$ORIGIN", &origin.to_string_lossy()),
                ));
            }
            for name in dynamic.needed {
                if !seen.insert(name.clone()) {
                    continue;
                }
                let on_line = known
                    .iter()
                    .filter(|(soname, _)| *soname == name)
                    .map(|(_, path)| path.clone());
                let searched = inherited
                    .iter()
                    .chain(directories)
                    .map(|directory| directory.join(&name));
                let path = on_line.chain(searched).find(|path| path.is_file());
                let is_output = path.iter().flatten().any(|step| step == "bazel-out");
                if is_output && known.iter().all(|(soname, _)| *soname != name) {
                    closure.undeclared.get_or_insert(name.clone());
                }
                pending.extend(closure.add(name, path));
            }
        }
        closure
    }

    /// Returns what the library needs in its turn.
    fn add(&mut self, name: String, path: Option<PathBuf>) -> Option<(PathBuf, Dynamic)> {
        let trouble = match path
            .as_deref()
            .map(|path| ObjectFile::whole(path).summary(Selection::default()))
        {
            Some(Ok(summary)) => {
                self.define_all(&summary);
                self.loaded.extend(path.clone());
                return path.zip(summary.dynamic);
            }
            Some(Err(error)) => Trouble::of(&error),
            None => Trouble::NotFound,
        };
        self.problems.push(InputProblem {
            name,
            path,
            role: InputRole::Code,
            trouble,
        });
        None
    }

    fn define_all(&mut self, summary: &Summary) {
        for symbol in summary
            .symbols()
            .filter(|symbol| symbol.is_global_definition())
        {
            self.defined
                .insert(Key::versioned(symbol.name, symbol.version));
            if !symbol.needs_version {
                self.defined.insert(Key::of(symbol.name));
            }
        }
    }

    fn lacking(&self, summary: &Summary) -> Vec<(String, Option<String>)> {
        let mut undefined = Vec::new();
        for symbol in summary
            .symbols()
            .filter(|symbol| symbol.is_strong_reference())
        {
            if !self.defines(Key::versioned(symbol.name, symbol.version)) {
                let version = Some(symbol.version.to_str_lossy().into_owned())
                    .filter(|version| !version.is_empty());
                undefined.push((symbol.name.to_str_lossy().into_owned(), version));
            }
        }
        undefined
    }

    pub fn defines(&self, key: Key) -> bool {
        self.defined.contains(&key)
    }
}

pub struct LoadCheck {
    /// Names, each with the version that it asks for.
    pub undefined: Vec<(String, Option<String>)>,
    pub problems: Vec<InputProblem>,
}

/// What loading a shared object or program would leave unresolved.
pub fn check_load(path: &Path) -> Result<LoadCheck> {
    let summary = ObjectFile::whole(path).summary(Selection::default())?;
    let closure = closure_of(path, &summary)?;
    Ok(LoadCheck {
        undefined: closure.lacking(&summary),
        problems: closure.problems,
    })
}

/// The same for each library that a program loads, which may use what the program or any other of them defines.
pub fn check_libraries(program: &Path) -> Result<Vec<(PathBuf, LoadCheck)>> {
    let summary = ObjectFile::whole(program).summary(Selection::default())?;
    let mut closure = closure_of(program, &summary)?;
    closure.define_all(&summary);
    let mut checks = Vec::new();
    for path in closure
        .loaded
        .iter()
        .filter(|_| closure.problems.is_empty())
    {
        let undefined = closure.lacking(&ObjectFile::whole(path).summary(Selection::default())?);
        checks.push((
            path.canonicalize()?,
            LoadCheck {
                undefined,
                problems: Vec::new(),
            },
        ));
    }
    Ok(checks)
}

fn closure_of(path: &Path, summary: &Summary) -> Result<Closure> {
    let mut dynamic = summary
        .dynamic
        .clone()
        .context("it is an object file; give the link's params file or a shared object")?;
    let toolchain = Toolchain::of(&Default::default(), summary.machine, &Path::to_owned);
    let mut directories: Vec<_> = std::env::var_os("LD_LIBRARY_PATH")
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    directories.extend(toolchain.search.libraries.iter().cloned());
    // Every host process has the C library, whether or not this file names it.
    if toolchain.search.file("libc.so.6").is_some() {
        dynamic.needed.push("libc.so.6".to_owned());
    }
    Ok(Closure::of(
        vec![(path.to_owned(), dynamic)],
        &[],
        &directories,
    ))
}
