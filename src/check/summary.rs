//! The names that some objects define and need, as a file that Bazel can cache.
//!
//! It holds no code and no address, so an edit that changes no symbol leaves it the same and stops the rebuild there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use rayon::prelude::*;

use crate::binary::{self, Contents, Selection, read_text};
use crate::evidence::Gaps;
use crate::link::{Toolchain, script_inputs};

const HEADER: &str = "linkdoc summary 1";

#[derive(Debug, Default)]
pub struct NameSummary {
    pub defined: BTreeSet<String>,
    /// Each object's strong references.
    pub needed: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl NameSummary {
    /// `libraries` are prebuilt, so only their definitions count.
    pub fn of(objects: &[PathBuf], libraries: &[PathBuf]) -> Result<Self> {
        let mut summary = Self::default();
        for path in objects {
            let needed = summary.add(path)?;
            summary.needed.insert(path.clone(), needed);
        }
        for path in libraries {
            summary.add(path)?;
        }
        Ok(summary)
    }

    /// Takes in a file's definitions, and returns what it needs.
    fn add(&mut self, path: &Path) -> Result<BTreeSet<String>> {
        let tables =
            tables(path, true).with_context(|| format!("cannot read {}", path.display()))?;
        let mut needed = BTreeSet::new();
        for table in tables {
            self.defined.extend(table.defined);
            needed.extend(table.needed);
        }
        Ok(needed)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut text = format!("{HEADER}\n");
        text.extend(self.defined.iter().map(|name| format!("D {name}\n")));
        for (object, names) in &self.needed {
            text += &format!("O {}\n", object.display());
            text.extend(
                names
                    .difference(&self.defined)
                    .map(|name| format!("U {name}\n")),
            );
        }
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn read(path: &Path, mut each: impl FnMut(SummaryLine<'_>)) -> Result<()> {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        let body = text
            .strip_prefix(HEADER)
            .with_context(|| format!("{} is from another version of linkdoc", path.display()))?;
        for line in body.lines() {
            match line.split_once(' ') {
                Some(("D", name)) => each(SummaryLine::Defined(name)),
                Some(("O", object)) => each(SummaryLine::Object(Path::new(object))),
                Some(("U", name)) => each(SummaryLine::Needed(name)),
                None if line.is_empty() => {}
                _ => bail!("{} is damaged", path.display()),
            }
        }
        Ok(())
    }
}

pub enum SummaryLine<'a> {
    Defined(&'a str),
    Object(&'a Path),
    /// By the object before it.
    Needed(&'a str),
}

#[derive(Default)]
struct NameTable {
    defined: Vec<String>,
    needed: Vec<String>,
}

fn name_table(table: binary::Summary) -> NameTable {
    let mut names = NameTable::default();
    for symbol in table.symbols() {
        let list = if symbol.is_global_definition() && !symbol.needs_version {
            &mut names.defined
        } else if symbol.is_strong_reference() {
            &mut names.needed
        } else {
            continue;
        };
        list.push(symbol.name.to_str_lossy().replace(['\n', '\r'], " "));
    }
    names
}

fn tables(path: &Path, follows_script: bool) -> Result<Vec<NameTable>> {
    match binary::read(path, Selection::default(), name_table)? {
        Contents::Object(table) => Ok(vec![table]),
        Contents::Archive { members, .. } => members.into_iter().map(|(_, table)| table).collect(),
        Contents::Text(text) if follows_script => {
            let mut all = Vec::new();
            for input in script_inputs(path, &text) {
                all.extend(tables(&input, false)?);
            }
            Ok(all)
        }
        Contents::Text(_) => bail!("it is not an object or a library"),
    }
}

/// Writes `toolchain.summary`, and `system/NAME.summary` for each `-lNAME` on the search path.
pub fn summarize_system(toolchain: &Toolchain, directory: &Path) -> Result<()> {
    std::fs::create_dir_all(directory.join("system"))?;
    NameSummary::of(&[], &toolchain.implicit_files())?
        .write(&directory.join("toolchain.summary"))?;
    // A library that cannot be listed or read gets no summary, and the target that names it reports that.
    let libraries = toolchain.search.all(&[], &Gaps::default());
    libraries.par_iter().try_for_each(|library| {
        let Some(name) = library.flag.strip_prefix("-l") else {
            return Ok(());
        };
        let Ok(summary) = NameSummary::of(&[], std::slice::from_ref(&library.path)) else {
            return Ok(());
        };
        summary.write(&directory.join(format!("system/{name}.summary")))
    })
}
