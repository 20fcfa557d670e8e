//! Objects, archives and shared libraries, read into symbols, references and source lines. Knows no linker.

mod addressing;
mod archive;
mod bitcode;
mod blob;
mod elf;
mod foreign;
mod layout;
mod lines;
mod names;
mod startup;
mod summary;
mod tbd;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use object::{Object, ObjectSection, ObjectSymbol};
use rayon::prelude::*;

pub use addressing::{Addressing, FixedRelocation, fixed_relocations};
pub use archive::{Member, indexed_names};
pub use blob::{Blob, decode, read_file, read_text};
pub use layout::{Keep, Layout, SectionId};
pub use lines::{LineTable, debug_bytes};
pub use names::{Derivation, NameTable, read_json};
pub use startup::Startup;
pub use summary::{Binding, Dynamic, Format, Machine, Role, Selection, Summary, TableSymbol};

/// An object or shared library on disk, perhaps inside an archive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectFile {
    pub path: Arc<Path>,
    pub member: Option<Member>,
}

impl ObjectFile {
    pub fn whole(path: &Path) -> Self {
        Self {
            path: path.into(),
            member: None,
        }
    }

    /// For a member that is known only by its name. The file need not be on disk.
    pub fn named(path: &Path, member: Option<&str>) -> Self {
        Self {
            path: path.into(),
            member: member.map(Member::by_name),
        }
    }

    pub fn open(&self) -> Result<Blob> {
        let file = Blob::open(&self.path)?;
        match &self.member {
            Some(member) => member.open(&self.path, &file),
            None => Ok(file),
        }
    }

    pub fn summary(&self, selection: Selection<'_>) -> Result<Summary> {
        summarize(&self.open()?, selection)
    }

    pub fn layout(&self) -> Result<Layout> {
        Layout::read(&self.open()?)
    }
}

pub enum Contents<T> {
    Object(T),
    Archive {
        members: Vec<(ObjectFile, Result<T>)>,
        has_index: bool,
    },
    /// Perhaps a linker script.
    Text(String),
}

/// Summarises a file, or each member of it, and keeps only what `digest` makes of each summary.
pub fn read<T: Send>(
    path: &Path,
    selection: Selection<'_>,
    digest: impl Fn(Summary, &Blob) -> T + Sync,
) -> Result<Contents<T>> {
    let blob = Blob::open(path)?.loaded_if_small()?;
    let head = blob.head()?;
    if archive::is_archive(&head) {
        let members = archive::members(path, &blob)?;
        let has_index = archive::has_index(&head);
        let path: Arc<Path> = path.into();
        let digested = members.into_par_iter().map(|member| {
            let digested = member
                .open(&path, &blob)
                .and_then(|bytes| Ok(digest(summarize(&bytes, selection)?, &bytes)));
            let file = ObjectFile {
                path: path.clone(),
                member: Some(member),
            };
            (file, digested)
        });
        return Ok(Contents::Archive {
            members: digested.collect(),
            has_index,
        });
    }
    if is_text(&head) && !tbd::is_stub(&head) {
        return Ok(Contents::Text(read_text(path)?));
    }
    let summary = summarize_after(&head, &blob, selection)?;
    Ok(Contents::Object(digest(summary, &blob)))
}

/// Every object in a file, with no regard to what is in it.
pub fn objects(path: &Path) -> Result<Vec<ObjectFile>> {
    let blob = Blob::open(path)?;
    if !archive::is_archive(&blob.head()?) {
        return Ok(vec![ObjectFile::whole(path)]);
    }
    let mut objects = Vec::new();
    for member in archive::members(path, &blob)? {
        objects.push(ObjectFile {
            path: path.into(),
            member: Some(member),
        });
    }
    Ok(objects)
}

/// The global names in the full symbol table of a file of any kind, a program included.
pub fn defined_names(path: &Path) -> Result<Vec<String>> {
    let blob = Blob::open(path)?;
    let data = blob.lazy();
    let mut names = Vec::new();
    for symbol in object::File::parse(&data)?.symbols() {
        if symbol.is_global() && !symbol.is_undefined() {
            names.push(symbol.name_bytes()?.to_str_lossy().into_owned());
        }
    }
    Ok(names)
}

/// What the compiler wrote of itself into an ELF object.
pub fn producer(file: &ObjectFile) -> Result<String> {
    let blob = file.open()?;
    let data = blob.lazy();
    match object::File::parse(&data)?.section_by_name(".comment") {
        Some(section) => Ok(section.data()?.to_str_lossy().into_owned()),
        None => Ok(String::new()),
    }
}

/// Whether the first bytes are those of an object file, a shared library or a program.
pub fn is_object(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF") || head.starts_with(b"\xcf\xfa\xed\xfe")
}

/// Whether a file starts as something that a linker reads or writes does, sound or not.
pub fn has_known_format(path: &Path) -> Result<bool> {
    let head = Blob::open(path)?.head()?;
    Ok(is_object(&head)
        || archive::is_archive(&head)
        || bitcode::is_bitcode(&head)
        || head.starts_with(b"MZ"))
}

/// Whether a linker would take a file for a script.
pub fn is_script(path: &Path) -> Result<bool> {
    let head = Blob::open(path)?.head()?;
    Ok(is_text(&head) && !archive::is_archive(&head) && !tbd::is_stub(&head))
}

fn is_text(head: &[u8]) -> bool {
    !head.is_empty()
        && head
            .iter()
            .all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

pub fn summarize(blob: &Blob, selection: Selection<'_>) -> Result<Summary> {
    let blob = blob.clone().loaded_if_small()?;
    summarize_after(&blob.head()?, &blob, selection)
}

fn summarize_after(head: &[u8], blob: &Blob, selection: Selection<'_>) -> Result<Summary> {
    match head {
        [] => bail!("the file is empty"),
        [0x7f, b'E', b'L', b'F', ..] => elf::summarize(head, blob, selection),
        _ if bitcode::is_bitcode(head) => bitcode::summarize(blob),
        _ if tbd::is_stub(head) => Ok(tbd::summarize(&String::from_utf8_lossy(&blob.all()?))),
        _ => foreign::summarize(&blob.all()?, selection),
    }
}
