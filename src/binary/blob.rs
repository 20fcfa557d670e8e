//! All file reading. It uses `pread` and never maps a file, because a running build can shorten
//! one.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use object::ReadCache;

/// The most that is read in one piece. A damaged header can ask for any amount.
const MAX_READ_BYTES: u64 = 2 << 30;
const MAX_TEXT_BYTES: u64 = 256 << 20;
/// Enough for the header of each format.
const HEAD_BYTES: u64 = 64;

/// Up to this size, reading all of an object costs less than asking for its parts one by one.
const SMALL_BYTES: u64 = 24 << 10;
/// Up to this size, an object may stay in memory for a whole run.
const TINY_BYTES: usize = 4 << 10;

#[derive(Clone)]
enum Backing {
    File(Arc<File>),
    Memory(Arc<Vec<u8>>),
}

/// A range of an open file.
#[derive(Clone)]
pub struct Blob {
    backing: Backing,
    start: u64,
    size: u64,
}

impl Blob {
    pub fn open(path: &Path) -> Result<Self> {
        // Without O_NONBLOCK, opening a FIFO waits for a writer.
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a directory");
        ensure!(metadata.is_file(), "it is not a regular file");
        Ok(Self {
            backing: Backing::File(Arc::new(file)),
            start: 0,
            size: metadata.len(),
        })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn slice(&self, offset: u64, size: u64) -> Result<Self> {
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            "the file is cut short"
        );
        Ok(Self {
            backing: self.backing.clone(),
            start: self.start + offset,
            size,
        })
    }

    pub fn read(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        let range = self.slice(offset, size)?;
        ensure!(
            size <= MAX_READ_BYTES,
            "it is over the limit of 2 GiB for one object"
        );
        match &self.backing {
            Backing::Memory(bytes) => Ok(bytes[range.start as usize..][..size as usize].to_vec()),
            Backing::File(file) => {
                let mut bytes = vec![0; size as usize];
                file.read_exact_at(&mut bytes, range.start)
                    .map_err(|error| anyhow!("it changed while it was read: {error}"))?;
                Ok(bytes)
            }
        }
    }

    /// The same bytes, in memory if they are few.
    pub(super) fn loaded_if_small(self) -> Result<Self> {
        if self.size > SMALL_BYTES || matches!(self.backing, Backing::Memory(_)) {
            return Ok(self);
        }
        Ok(Self {
            backing: Backing::Memory(Arc::new(self.all()?)),
            start: 0,
            size: self.size,
        })
    }

    /// A copy that holds no file open, and next to no memory.
    pub fn if_tiny(&self) -> Option<Self> {
        matches!(&self.backing, Backing::Memory(bytes) if bytes.len() <= TINY_BYTES)
            .then(|| self.clone())
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        self.read(0, self.size.min(HEAD_BYTES))
    }

    pub fn all(&self) -> Result<Vec<u8>> {
        self.read(0, self.size)
    }

    /// For the `object` crate's readers, which then fetch only the ranges that they need.
    pub(super) fn lazy(&self) -> ReadCache<Cursor> {
        ReadCache::new(Cursor {
            blob: self.clone(),
            position: 0,
        })
    }
}

pub(super) struct Cursor {
    blob: Blob,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.blob.size.saturating_sub(self.position);
        let wanted = left.min(buffer.len() as u64) as usize;
        let offset = self.blob.start.saturating_add(self.position);
        let count = match &self.blob.backing {
            Backing::File(file) => file.read_at(&mut buffer[..wanted], offset)?,
            Backing::Memory(bytes) => bytes
                .get(offset as usize..)
                .unwrap_or_default()
                .read(&mut buffer[..wanted])?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.blob.size.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

/// A whole file that people or tools wrote as text: params, BUILD, source, settings.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let blob = Blob::open(path)?;
    ensure!(
        blob.size <= MAX_TEXT_BYTES,
        "it is over the limit of 256 MiB for a text file"
    );
    blob.all()
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_file(path)?).into_owned())
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}
