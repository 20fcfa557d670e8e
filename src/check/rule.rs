//! The rule: a target's strong undefined symbols must be defined by itself, its deps, its linkopts or the toolchain.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::NameSummary;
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
        let mut object = PathBuf::new();
        own.map_or(Ok(()), |own| {
            NameSummary::read(own, |letter, text| match letter {
                "O" => object = text.into(),
                "U" => report
                    .unresolved
                    .entry(line.bind(text.as_bytes()).to_str_lossy().into_owned())
                    .or_default()
                    .push(object.clone()),
                _ => {}
            })
        })?;
        // Instrumentation is the whole build's choice, and its runtime is linked by whoever makes the binary.
        let is_supplied = |name: &str| {
            Runtime::of(name)
                .is_some_and(|runtime| runtime != Runtime::OpenMp || runtime.is_linked_by(&line))
        };
        report.unresolved.retain(|name, _| {
            !is_linker_defined(name)
                && !is_supplied(name)
                && !line.defined.contains(name)
                && !name.starts_with("__wrap_")
        });
        for path in summaries {
            if !report.unresolved.is_empty() {
                NameSummary::read(path, |letter, name| {
                    drop((letter == "D").then(|| report.unresolved.remove(name)))
                })?;
            }
        }
        let has_summary = |name: &str| {
            is_implicit_library(name)
                || summaries
                    .iter()
                    .any(|path| path.ends_with(format!("system/{name}.summary")))
        };
        let unread = line.items.iter().filter_map(|item| match item {
            LineItem::Library(name, _) => (!has_summary(name)).then(|| format!("-l{name}")),
            LineItem::File(path, _) => (path.is_absolute() || FileKind::of(path).is_linkable())
                .then(|| path.display().to_string()),
            LineItem::Framework(name) => Some(format!("-framework {name}")),
            _ => None,
        });
        report.unread = unread.filter(|_| !report.unresolved.is_empty()).collect();
        Ok(report)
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
        let search = SearchPath {
            libraries: directories,
            ..SearchPath::default()
        };
        let find = |name: &str| match name.strip_prefix("-l") {
            Some(library) => search.library(library, toolchain.linker, false),
            None => Some(locate(Path::new(name))),
        };
        self.unread.retain(|name| {
            let summary = find(name).and_then(|path| NameSummary::of(&[], &[path]).ok());
            summary
                .map(|summary| {
                    self.unresolved
                        .retain(|name, _| !summary.defined.contains(name))
                })
                .is_none()
        });
    }
}
