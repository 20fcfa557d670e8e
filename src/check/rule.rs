//! The rule: a target's strong undefined symbols must be defined by itself, its deps, its linkopts or the toolchain.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::summary::{NameSummary, SummaryLine};
use crate::binary::read_file;
use crate::file_kind::FileKind;
use crate::link::{
    LineItem, LinkLine, Runtime, SearchPath, Toolchain, is_implicit_library, is_linker_defined,
};

/// What the aspect's action knows of one target. It sees only that target's deps, so it names no provider.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub target: String,
    /// Each symbol, with the objects that refer to it.
    pub unresolved: BTreeMap<String, Vec<PathBuf>>,
    /// Libraries in the linkopts that have no summary, and so may define the rest.
    pub unread: Vec<String>,
    library_dirs: Vec<PathBuf>,
}

impl Report {
    pub fn make(
        target: String,
        own: Option<&Path>,
        summaries: &[PathBuf],
        linkopts: &[String],
    ) -> Result<Self> {
        let words: Vec<_> = linkopts
            .iter()
            .map(|word| BString::from(word.as_str()))
            .collect();
        let line = LinkLine::parse_options(&words, &Path::to_owned);
        let mut report = Self {
            target,
            library_dirs: line.library_dirs.clone(),
            ..Self::default()
        };
        if let Some(own) = own {
            report.add_references(own, &line)?;
        }
        report
            .unresolved
            .retain(|name, _| !comes_with_the_link(name, &line));
        for path in summaries {
            if report.unresolved.is_empty() {
                break;
            }
            NameSummary::read(path, |entry| {
                if let SummaryLine::Defined(name) = entry {
                    report.unresolved.remove(name);
                }
            })?;
        }
        if !report.unresolved.is_empty() {
            report.unread = unread_libraries(&line, summaries);
        }
        Ok(report)
    }

    fn add_references(&mut self, summary: &Path, line: &LinkLine) -> Result<()> {
        let mut object = PathBuf::new();
        NameSummary::read(summary, |entry| match entry {
            SummaryLine::Object(path) => object = path.to_owned(),
            SummaryLine::Needed(name) => {
                let name = line.bind(name.as_bytes()).to_str_lossy().into_owned();
                self.unresolved
                    .entry(name)
                    .or_default()
                    .push(object.clone());
            }
            SummaryLine::Defined(_) => {}
        })
    }

    pub fn lacks(&self, name: &[u8]) -> bool {
        str::from_utf8(name).is_ok_and(|name| self.unresolved.contains_key(name))
    }

    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_slice(&read_file(path)?)
            .with_context(|| format!("{} is damaged", path.display()))
    }

    /// Outside the sandbox, the libraries that the action could not see may be on disk.
    pub fn read_the_rest(&mut self, toolchain: &Toolchain, locate: &dyn Fn(&Path) -> PathBuf) {
        let directories: Vec<_> = self
            .library_dirs
            .iter()
            .map(|directory| locate(directory))
            .chain(toolchain.search.libraries.iter().cloned())
            .collect();
        let mut search = SearchPath::default();
        search.libraries = directories;
        for name in std::mem::take(&mut self.unread) {
            let path = match name.strip_prefix("-l") {
                Some(library) => search.library(library, toolchain.linker, false),
                None => Some(locate(Path::new(&name))),
            };
            if let Some(path) = path
                && let Ok(summary) = NameSummary::of(&[], &[path])
            {
                self.unresolved
                    .retain(|name, _| !summary.defined.contains(name));
            } else {
                self.unread.push(name);
            }
        }
    }
}

/// Whether whoever links the program supplies the name, and no dep has to.
fn comes_with_the_link(name: &str, line: &LinkLine) -> bool {
    if is_linker_defined(name) || line.defined.iter().any(|defined| defined == name) {
        return true;
    }
    // A library that passes --wrap leaves the wrapper to the program.
    if let Some(wrapped) = name.strip_prefix("__wrap_")
        && line.wraps(wrapped.as_bytes())
    {
        return true;
    }
    // Instrumentation is the whole build's choice, and its runtime is linked by whoever makes the binary.
    Runtime::of(name)
        .is_some_and(|runtime| runtime != Runtime::OpenMp || runtime.is_linked_by(line))
}

fn unread_libraries(line: &LinkLine, summaries: &[PathBuf]) -> Vec<String> {
    let mut unread = Vec::new();
    for item in &line.items {
        match item {
            LineItem::Library(name, _) if !is_implicit_library(name) => {
                let summary = format!("system/{name}.summary");
                if !summaries.iter().any(|path| path.ends_with(&summary)) {
                    unread.push(format!("-l{name}"));
                }
            }
            LineItem::File(path, _) if path.is_absolute() || FileKind::of(path).is_linkable() => {
                unread.push(path.display().to_string())
            }
            LineItem::Framework(name) => unread.push(format!("-framework {name}")),
            _ => {}
        }
    }
    unread
}
