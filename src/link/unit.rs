//! An object or shared library, reduced to what resolution needs.

use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use super::{InputProblem, InputRole, LinkLine, Trouble};
use crate::binary::{
    Binding, Blob, Dynamic, Format, Layout, Machine, ObjectFile, Role, Summary, TableSymbol,
};

/// A name's hash, which stands in for it so that a link's names need not all be in memory.
/// Among ten million names, the chance that any two collide is 3 in a million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    pub fn of(name: &[u8]) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(name))
    }

    pub fn versioned(name: &[u8], version: &[u8]) -> Self {
        if version.is_empty() {
            Self::of(name)
        } else {
            Self::of(&[name, version].join(&b'@'))
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct UnitSymbol {
    pub key: Key,
    /// The key's index in the resolver's table, which the resolver fills in.
    pub slot: u32,
    pub role: Role,
    pub weak: bool,
    pub hidden: bool,
}

impl UnitSymbol {
    fn new(key: Key, symbol: &TableSymbol<'_>) -> Self {
        Self {
            key,
            slot: 0,
            role: symbol.role,
            weak: symbol.binding == Binding::Weak,
            hidden: symbol.hidden,
        }
    }
}

/// One object or shared library.
pub struct Unit {
    pub file: ObjectFile,
    pub entries: Vec<UnitSymbol>,
    pub dynamic: Option<Dynamic>,
    pub format: Format,
    /// All of a tiny object, whose relocations may be needed. Opening it again would cost more than reading them.
    pub bytes: Option<Blob>,
}

impl Unit {
    pub fn layout(&self) -> anyhow::Result<Layout> {
        match &self.bytes {
            Some(bytes) => Layout::read(bytes),
            None => self.file.layout(),
        }
    }

    pub fn has_relocations(&self) -> bool {
        !self.format.is_intermediate()
    }

    /// For a shared library, the name by which others ask for it.
    pub fn soname(&self) -> Option<String> {
        match &self.dynamic.as_ref()?.soname {
            Some(soname) => Some(soname.clone()),
            None => Some(self.file.path.file_name()?.to_string_lossy().into_owned()),
        }
    }

    /// For a file that was sound when the link was loaded, and no longer is.
    pub fn problem(&self, error: &anyhow::Error) -> InputProblem {
        InputProblem {
            name: self.file.path.display().to_string(),
            path: Some(self.file.path.to_path_buf()),
            role: InputRole::Code,
            trouble: Trouble::of(error),
        }
    }
}

pub type UnitId = usize;

/// A unit before it has a place in the link.
pub struct Digest {
    pub entries: Vec<UnitSymbol>,
    pub dynamic: Option<Dynamic>,
    pub format: Format,
    pub machine: Machine,
    pub directives: String,
    pub bytes: Option<Blob>,
}

pub fn digest(summary: Summary, blob: &Blob, line: &LinkLine) -> Digest {
    let mut entries = Vec::with_capacity(summary.symbols().len());
    for symbol in summary
        .symbols()
        .filter(|symbol| symbol.binding != Binding::Local)
    {
        if symbol.role == Role::Undefined {
            let name = if summary.dynamic.is_none() {
                line.bind(symbol.name)
            } else {
                symbol.name.into()
            };
            entries.push(UnitSymbol::new(
                Key::versioned(&name, symbol.version),
                &symbol,
            ));
            continue;
        }
        if !symbol.needs_version {
            entries.push(UnitSymbol::new(Key::of(symbol.name), &symbol));
        }
        if !symbol.version.is_empty() {
            entries.push(UnitSymbol::new(
                Key::versioned(symbol.name, symbol.version),
                &symbol,
            ));
        }
    }
    Digest {
        entries,
        format: summary.format,
        machine: summary.machine,
        dynamic: summary.dynamic,
        directives: summary.directives,
        bytes: blob.if_tiny().filter(|_| line.collects_garbage),
    }
}
