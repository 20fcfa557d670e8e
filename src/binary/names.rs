//! An object's global names, in a form that can be stored.
//!
//! It holds no code and no address, so an edit that changes no symbol leaves it the same.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Binding, Layout, ObjectFile, Role, Selection, Startup, read_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Derivation {
    /// From the target's own sources.
    Compiled,
    /// A library that a rule other than `cc_library` offers, with no objects beside it.
    Made,
    Prebuilt,
    /// Another target's code, which this one only passes on.
    Borrowed,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NameTable {
    pub path: PathBuf,
    pub member: Option<String>,
    pub origin: Derivation,
    /// A link takes it whether it needs it or not.
    pub is_forced: bool,
    /// A dynamic link takes a shared object in its place.
    pub is_twinned: bool,
    pub is_shared: bool,
    /// Definitions of which a link refuses a second.
    pub strong: Vec<String>,
    pub weak: Vec<String>,
    /// Those of both kinds that a shared object would keep to itself.
    pub hidden: Vec<String>,
    /// Strong references.
    pub needed: Vec<String>,
    /// Those of them that only inline functions and templates make.
    pub needed_inline: Vec<String>,
    /// Weak references, and strong definitions that it refers to by name. Another object's definition could take either.
    pub interposable: Vec<String>,
    /// `None` where its code cannot be read.
    pub startup: Option<Startup>,
}

impl NameTable {
    pub fn of(file: &ObjectFile, origin: Derivation) -> Result<Self> {
        let summary = file.summary(Selection::default())?;
        let is_shared = summary.dynamic.is_some();
        let has_code = !is_shared && !summary.format.is_intermediate();
        let layout = has_code.then(|| file.layout()).transpose()?;
        let folded: HashSet<_> = layout.iter().flat_map(Layout::folded_names).collect();
        let plain: HashSet<_> = layout.iter().flat_map(Layout::names_used_plainly).collect();
        let startup = match &layout {
            Some(layout) if layout.has_initialiser => Startup::read(&file.open()?)?,
            None if !is_shared => None,
            _ => Some(Startup::default()),
        };
        let [
            mut strong,
            mut weak,
            mut hidden,
            mut needed,
            mut interposable,
        ] = [const { Vec::new() }; 5];
        for symbol in summary.symbols() {
            let name = symbol.name.to_str_lossy().into_owned();
            if symbol.is_strong_reference() {
                needed.push(name);
            } else if symbol.role == Role::Undefined {
                interposable.push(name);
            } else if symbol.is_global_definition() && !symbol.needs_version {
                if symbol.hidden {
                    hidden.push(name.clone());
                }
                let is_strong = symbol.binding == Binding::Strong && symbol.role == Role::Defined;
                if is_strong && !folded.contains(symbol.name) {
                    interposable.extend(
                        (plain.contains(symbol.name) && !symbol.hidden).then(|| name.clone()),
                    );
                    strong.push(name);
                } else {
                    weak.push(name);
                }
            }
        }
        for names in [
            &mut strong,
            &mut weak,
            &mut hidden,
            &mut needed,
            &mut interposable,
        ] {
            names.sort_unstable();
            names.dedup();
        }
        Ok(Self {
            path: file.path.to_path_buf(),
            member: file
                .member
                .as_ref()
                .map(|member| member.name.to_string_lossy().into_owned()),
            origin,
            is_forced: false,
            is_twinned: false,
            is_shared,
            strong,
            weak,
            hidden,
            needed_inline: needed
                .iter()
                .filter(|name| has_code && !plain.contains(name.as_bytes()))
                .cloned()
                .collect(),
            needed,
            interposable,
            startup,
        })
    }

    /// All those of one target.
    pub fn read_all(summary: &Path) -> Result<Vec<Self>> {
        read_json(summary)
    }

    /// As a linker names it.
    pub fn place(&self) -> String {
        match &self.member {
            Some(member) => format!("{}({member})", self.path.display()),
            None => self.path.display().to_string(),
        }
    }
}

/// A file that one of linkdoc's actions wrote.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = read_file(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| {
        format!(
            "{} is damaged, or from another release of linkdoc",
            path.display()
        )
    })
}
