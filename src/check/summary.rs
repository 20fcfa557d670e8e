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
        for (path, is_own) in objects
            .iter()
            .map(|path| (path, true))
            .chain(libraries.iter().map(|path| (path, false)))
        {
            let needed = summary
                .add(path, true)
                .with_context(|| format!("cannot read {}", path.display()))?;
            summary
                .needed
                .extend(is_own.then(|| (path.clone(), needed)));
        }
        Ok(summary)
    }

    fn add(&mut self, path: &Path, follows_script: bool) -> Result<BTreeSet<String>> {
        let names = |table: binary::Summary| {
            let text = |symbol: binary::TableSymbol<'_>| {
                symbol.name.to_str_lossy().replace(['\n', '\r'], " ")
            };
            let defined: Vec<_> = table
                .symbols()
                .filter(|symbol| symbol.is_global_definition() && !symbol.needs_version)
                .map(text)
                .collect();
            (
                defined,
                table
                    .symbols()
                    .filter(binary::TableSymbol::is_strong_reference)
                    .map(text)
                    .collect::<Vec<_>>(),
            )
        };
        let tables = match binary::read(path, Selection::default(), names)? {
            Contents::Object(table) => vec![table],
            Contents::Archive(members) => members
                .into_iter()
                .map(|(_, table)| table)
                .collect::<Result<_>>()?,
            Contents::Text(text) if follows_script => {
                return script_inputs(path, &text)
                    .iter()
                    .try_fold(BTreeSet::new(), |_, input| self.add(input, false));
            }
            Contents::Text(_) => bail!("it is not an object or a library"),
        };
        let (defined, needed): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
        self.defined.extend(defined.into_iter().flatten());
        Ok(needed.into_iter().flatten().collect())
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

    /// Calls `each` with the letter and the text of every line.
    pub fn read(path: &Path, mut each: impl FnMut(&str, &str)) -> Result<()> {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        let body = text
            .strip_prefix(HEADER)
            .with_context(|| format!("{} is from another version of linkdoc", path.display()))?;
        body.lines()
            .filter_map(|line| line.split_once(' '))
            .for_each(|(letter, text)| each(letter, text));
        Ok(())
    }
}

/// Writes `toolchain.summary`, and `system/NAME.summary` for each `-lNAME` on the search path.
pub fn summarize_system(toolchain: &Toolchain, directory: &Path) -> Result<()> {
    std::fs::create_dir_all(directory.join("system"))?;
    NameSummary::of(&[], &toolchain.implicit_files())?
        .write(&directory.join("toolchain.summary"))?;
    // A library in a folder that cannot be listed gets no summary, which its user then reports.
    toolchain
        .search
        .all(&[], &Gaps::default())
        .par_iter()
        .try_for_each(|library| {
            // One that cannot be read is reported by the target that names it.
            let summary = NameSummary::of(&[], std::slice::from_ref(&library.path))
                .ok()
                .zip(library.flag.strip_prefix("-l"));
            summary.map_or(Ok(()), |(summary, name)| {
                summary.write(&directory.join(format!("system/{name}.summary")))
            })
        })
}
