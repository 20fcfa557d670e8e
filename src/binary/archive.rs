//! The members of an archive, ordinary or thin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use object::read::archive::ArchiveFile;

use super::Blob;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Member {
    /// Offset and size. A thin archive has none: it only names its members' files.
    range: Option<(u64, u64)>,
    pub name: PathBuf,
}

impl Member {
    pub(super) fn open(&self, archive: &Path, blob: &Blob) -> Result<Blob> {
        match self.range {
            Some((offset, size)) => blob.slice(offset, size),
            None => Blob::open(&archive.with_file_name(&self.name)),
        }
    }
}

pub fn is_archive(head: &[u8]) -> bool {
    head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n")
}

pub fn members(blob: &Blob) -> Result<Vec<Member>> {
    let data = blob.lazy();
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&data)
        .context("the archive is damaged")?
        .members()
    {
        let member = member.context("the archive is damaged")?;
        // An rlib keeps the compiler's metadata beside its objects.
        if !member.name().ends_with(b".rmeta") {
            members.push(Member {
                range: (!member.is_thin()).then(|| member.file_range()),
                name: member.name().to_path_lossy().into_owned(),
            });
        }
    }
    Ok(members)
}
