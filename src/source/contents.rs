//! The bytes of source files. Several searches go through all of them, and opening a file costs more than searching it.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::bazel::Workspace;
use crate::binary::{decode, read_file};
use crate::label::SourcePath;

/// Of one repository. The files past it are read each time.
const MAX_KEPT_BYTES: usize = 64 << 20;

pub struct KeptFiles {
    kept: Vec<OnceLock<Vec<u8>>>,
    bytes: AtomicUsize,
}

impl KeptFiles {
    pub fn new(files: usize) -> Self {
        Self {
            kept: (0..files).map(|_| OnceLock::new()).collect(),
            bytes: AtomicUsize::new(0),
        }
    }

    /// `files` are in the order that this was made for.
    pub fn all<'a>(&'a self, files: &'a [SourcePath]) -> impl Iterator<Item = SourceFile<'a>> {
        (0..files.len()).map(|position| self.one(files, position))
    }

    pub fn one<'a>(&'a self, files: &'a [SourcePath], position: usize) -> SourceFile<'a> {
        SourceFile {
            path: &files[position],
            kept: &self.kept[position],
            total: &self.bytes,
        }
    }
}

#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub path: &'a SourcePath,
    kept: &'a OnceLock<Vec<u8>>,
    total: &'a AtomicUsize,
}

impl<'a> SourceFile<'a> {
    /// Reads it now, if there is room to keep it. A failure is left for the search that needs the file to meet and report.
    pub fn keep(self, workspace: &Workspace) {
        if self.kept.get().is_none()
            && self.total.load(Relaxed) < MAX_KEPT_BYTES
            && let Some(path) = workspace.disk_path(self.path)
            && let Ok(bytes) = read_file(&path)
        {
            self.store(bytes);
        }
    }

    /// As `read`.
    pub fn text(self, workspace: &Workspace) -> Option<Cow<'a, str>> {
        Some(match self.read(workspace)? {
            Cow::Borrowed(bytes) => decode(bytes),
            Cow::Owned(bytes) => decode(&bytes).into_owned().into(),
        })
    }

    /// `None`, with the reason recorded, if it cannot be read.
    pub fn read(self, workspace: &Workspace) -> Option<Cow<'a, [u8]>> {
        if let Some(bytes) = self.kept.get() {
            return Some(bytes.into());
        }
        let path = workspace.disk_path(self.path)?;
        let bytes = read_file(&path)
            .inspect_err(|error| workspace.gaps.record_unread(&path, error))
            .ok()?;
        Some(self.store(bytes))
    }

    fn store(self, bytes: Vec<u8>) -> Cow<'a, [u8]> {
        if self.total.fetch_add(bytes.len(), Relaxed) > MAX_KEPT_BYTES {
            return bytes.into();
        }
        self.kept.get_or_init(|| bytes).into()
    }
}
