//! Replaces files on disk: all of them, or none.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// A file's new content, written beside it, so that an interruption or a full disk leaves the old content whole.
pub struct Staged {
    new: TempPath,
    path: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut new = tempfile::Builder::new()
            .prefix(".linkdoc")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.with_file_name(""))?;
        new.write_all(bytes)?;
        if let Ok(old) = path.metadata() {
            // Only root can give a file away, and only root would otherwise take it from its owner.
            let _ = std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        Ok(Self {
            new: new.into_temp_path(),
            path,
        })
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.new.persist(self.path)?)
    }
}

pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    Staged::new(path, bytes)?.commit()
}

/// Keeps other runs from writing in a workspace until it is dropped. It locks the folder itself, and so leaves no file.
pub fn take_turn(root: &Path) -> Result<File> {
    let folder = File::open(root)?;
    folder
        .lock()
        .context("cannot lock the workspace against other runs")?;
    Ok(folder)
}
