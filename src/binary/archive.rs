//! The members of an archive, ordinary or thin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use foldhash::HashSet;
use object::read::archive::ArchiveFile;

use super::Blob;

const THIN_MAGIC: &[u8] = b"!<thin>\n";
const MAGIC_BYTES: u64 = 8;
const HEADER_BYTES: u64 = 60;
const DAMAGED: &str = "the archive is damaged";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Storage {
    /// Offset and size in the archive itself.
    Inside(u64, u64),
    /// A thin archive only names its members' files.
    OwnFile,
    /// A thin archive's member can lie in an ordinary archive: its name, an offset and a size.
    Nested(Box<Path>, u64, u64),
    /// Not looked up yet.
    ByName,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Member {
    storage: Storage,
    pub name: PathBuf,
}

impl Member {
    pub(super) fn by_name(name: &str) -> Self {
        Self {
            storage: Storage::ByName,
            name: name.into(),
        }
    }

    pub(super) fn open(&self, archive: &Path, blob: &Blob) -> Result<Blob> {
        match &self.storage {
            Storage::Inside(offset, size) => blob.slice(*offset, *size),
            Storage::ByName => {
                let mut all = members(archive, blob)?.into_iter();
                let found = all.find(|member| member.name == self.name);
                found.context("it has no such member")?.open(archive, blob)
            }
            Storage::OwnFile => Blob::open(&archive.with_file_name(&self.name)),
            Storage::Nested(inner, offset, size) => {
                Blob::open(&archive.with_file_name(&**inner))?.slice(*offset, *size)
            }
        }
    }
}

pub fn is_archive(head: &[u8]) -> bool {
    head.starts_with(b"!<arch>\n") || head.starts_with(THIN_MAGIC)
}

/// An index is the first member, under one of the names that GNU's and BSD's tools give it.
pub fn has_index(head: &[u8]) -> bool {
    let name = head.get(MAGIC_BYTES as usize..).unwrap_or_default();
    ["/ ", "/SYM64/", "__.SYMDEF", "#1/"]
        .iter()
        .any(|start| name.starts_with_str(start))
}

/// The names that an archive's index lists, which is all that GNU ld and gold know of its members.
pub fn indexed_names(path: &Path) -> Result<HashSet<Vec<u8>>> {
    let blob = Blob::open(path)?;
    let data = blob.lazy();
    let mut names = HashSet::default();
    for symbol in ArchiveFile::parse(&data)?.symbols()?.into_iter().flatten() {
        names.insert(symbol?.name().to_vec());
    }
    Ok(names)
}

pub fn members(path: &Path, blob: &Blob) -> Result<Vec<Member>> {
    check_index(blob)?;
    if blob.head()?.starts_with(THIN_MAGIC) {
        thin_members(path, &blob.all()?)
    } else {
        ordinary_members(blob)
    }
}

fn ordinary_members(blob: &Blob) -> Result<Vec<Member>> {
    let data = blob.lazy();
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&data).context(DAMAGED)?.members() {
        let member = member.context(DAMAGED)?;
        // An rlib keeps the compiler's metadata beside its objects.
        if !member.name().ends_with(b".rmeta") {
            let (offset, size) = member.file_range();
            members.push(Member {
                storage: Storage::Inside(offset, size),
                name: member.name().to_path_lossy().into_owned(),
            });
        }
    }
    Ok(members)
}

/// The `object` crate refuses the `/NAME:OFFSET` that GNU ar writes for a nested member.
fn thin_members(path: &Path, bytes: &[u8]) -> Result<Vec<Member>> {
    let mut rest = &bytes[MAGIC_BYTES as usize..];
    let mut long_names: &[u8] = &[];
    let mut members = Vec::new();
    let mut nested = Nested::default();
    while !rest.is_empty() {
        let (header, after) = rest
            .split_at_checked(HEADER_BYTES as usize)
            .context(DAMAGED)?;
        let (name, size) = (header[..16].trim_ascii(), number(&header[48..58])? as usize);
        rest = after;
        if matches!(name, b"/" | b"//" | b"/SYM64/") {
            long_names = rest.get(..size).context(DAMAGED)?;
            rest = rest.get(size.next_multiple_of(2)..).unwrap_or_default();
            continue;
        }
        let mut fields = name.strip_prefix(b"/").context(DAMAGED)?.split_str(":");
        let start = number(fields.next().context(DAMAGED)?)? as usize;
        let (name, _) = long_names
            .get(start..)
            .and_then(|names| names.split_once_str("/\n"))
            .context(DAMAGED)?;
        let name = name.to_path_lossy().into_owned();
        members.push(match fields.next() {
            Some(offset) => nested.member(path, &name, number(offset)?)?,
            None => Member {
                storage: Storage::OwnFile,
                name,
            },
        });
    }
    Ok(members)
}

/// The ordinary archive that a thin one last pointed into.
#[derive(Default)]
struct Nested {
    name: PathBuf,
    members: Vec<Member>,
}

impl Nested {
    fn member(&mut self, thin: &Path, name: &Path, header: u64) -> Result<Member> {
        if self.name != name {
            let members =
                Blob::open(&thin.with_file_name(name)).and_then(|blob| ordinary_members(&blob));
            self.members = members.with_context(|| format!("its part {}", name.display()))?;
            self.name = name.to_owned();
        }
        for member in &self.members {
            if let Storage::Inside(offset, size) = member.storage
                && offset == header.saturating_add(HEADER_BYTES)
            {
                return Ok(Member {
                    storage: Storage::Nested(name.into(), offset, size),
                    name: member.name.clone(),
                });
            }
        }
        anyhow::bail!("its part {} has changed", name.display())
    }
}

/// GNU ar can leave a slash in the padding after the digits.
fn number(field: &[u8]) -> Result<u64> {
    let digits = field
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    field[..digits].to_str()?.parse().context(DAMAGED)
}

/// An archive that was cut between two members looks whole, except that its index points past the end.
fn check_index(blob: &Blob) -> Result<()> {
    const WORD: u64 = 4;
    let table = MAGIC_BYTES + HEADER_BYTES;
    if blob.size() <= MAGIC_BYTES || !blob.read(MAGIC_BYTES, HEADER_BYTES)?.starts_with(b"/ ") {
        return Ok(());
    }
    let symbols = big_endian_word(blob, table)?;
    if symbols > 0 {
        let last_member = big_endian_word(blob, table + WORD * symbols)?;
        ensure!(
            last_member + HEADER_BYTES <= blob.size(),
            "the file is cut short"
        );
    }
    Ok(())
}

fn big_endian_word(blob: &Blob, offset: u64) -> Result<u64> {
    let bytes = blob.read(offset, 4)?;
    Ok(u32::from_be_bytes(*bytes.first_chunk().context(DAMAGED)?).into())
}
