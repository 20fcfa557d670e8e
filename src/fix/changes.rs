//! Edited BUILD files: in memory, as a patch, and on disk.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use similar::TextDiff;

use super::edit;
use crate::bazel::Workspace;
use crate::binary::read_file;
use crate::diagnose::{Edit, Fix};
use crate::label::Repository;

#[derive(Clone, Debug)]
struct EditedFile {
    /// From the root of the workspace, or of the fetched repository that it is in.
    name: PathBuf,
    fetched: Option<Repository>,
    original: Vec<u8>,
    /// What linkdoc last read from the disk or wrote there.
    on_disk: Vec<u8>,
    wanted: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Changes {
    files: BTreeMap<PathBuf, EditedFile>,
}

impl Changes {
    /// Makes all of a fix's edits in memory, or none. Returns whether any text changed.
    pub fn apply(&mut self, fix: &Fix, workspace: &Workspace) -> Result<bool> {
        let mut edited = BTreeMap::new();
        for edit in &fix.edits {
            let (path, file) = self.open(edit, workspace)?;
            let text = edited.remove(&path).unwrap_or_else(|| file.wanted.clone());
            edited.insert(
                path,
                apply_to_bytes(text, edit, workspace)
                    .with_context(|| format!("cannot edit {}", file.name.display()))?,
            );
        }
        let replace = |(path, text): (PathBuf, Vec<u8>)| {
            self.files
                .get_mut(&path)
                .is_some_and(|file| std::mem::replace(&mut file.wanted, text) != file.wanted)
        };
        Ok(edited
            .into_iter()
            .map(replace)
            .fold(false, |any, changed| any | changed))
    }

    fn open(&mut self, edit: &Edit, workspace: &Workspace) -> Result<(PathBuf, &EditedFile)> {
        let site = edit
            .site
            .as_ref()
            .with_context(|| format!("the BUILD file of {} is not here", edit.target))?;
        let path = site.file.path.canonicalize()?;
        if !self.files.contains_key(&path) {
            let bytes = read_file(&path)?;
            ensure!(
                bytes.to_str_lossy() == site.file.text,
                "{} has changed since it was read",
                site.path.display()
            );
            let fetched = (!workspace.owns(&path)).then(|| edit.target.package.repository.clone());
            let name = if fetched.is_some() {
                Path::new(&*edit.target.package.path)
                    .join(site.path.file_name().unwrap_or_default())
            } else {
                workspace.shown(&path)
            };
            self.files.insert(
                path.clone(),
                EditedFile {
                    name,
                    fetched,
                    original: bytes.clone(),
                    on_disk: bytes.clone(),
                    wanted: bytes,
                },
            );
        }
        Ok((path.clone(), &self.files[&path]))
    }

    /// Starts again from the files as they first were.
    pub fn reset(&mut self) {
        self.files
            .values_mut()
            .for_each(|file| file.wanted = file.original.clone());
    }

    /// Brings the workspace's own files up to date. If one has changed under us, none is written.
    pub fn write(&mut self) -> Result<()> {
        let stale: Vec<_> = self
            .files
            .iter_mut()
            .filter(|(_, file)| file.fetched.is_none() && file.wanted != file.on_disk)
            .collect();
        for (path, file) in &stale {
            ensure!(
                read_file(path).is_ok_and(|bytes| bytes == file.on_disk),
                "{} has changed since it was read, so it is left alone",
                file.name.display()
            );
        }
        for (path, file) in stale {
            replace_file(path, &file.wanted)
                .with_context(|| format!("cannot write {}", file.name.display()))?;
            file.on_disk = file.wanted.clone();
        }
        Ok(())
    }

    pub fn fetched_repositories(&self) -> std::collections::BTreeSet<&Repository> {
        self.files
            .values()
            .filter_map(|file| file.fetched.as_ref())
            .collect()
    }

    /// A patch that `git apply` takes: for the workspace, or for one fetched repository.
    pub fn patch(&self, fetched: Option<&Repository>) -> Vec<u8> {
        let mut patch = Vec::new();
        for file in self
            .files
            .values()
            .filter(|file| file.fetched.as_ref() == fetched && file.wanted != file.original)
        {
            let name = file.name.to_string_lossy();
            // git needs a tab after a name with a space in it.
            let [old, new] = ["a", "b"].map(|side| {
                format!(
                    "{side}/{name}{}",
                    if name.contains(' ') { "\t" } else { "" }
                )
            });
            // Writing to a vector cannot fail.
            let _ = TextDiff::from_lines(&file.original, &file.wanted)
                .unified_diff()
                .header(&old, &new)
                .to_writer(&mut patch);
        }
        patch
    }
}

/// Bazel reads BUILD files as Latin-1, so any bytes are valid. Read the same way, they all survive an edit.
fn apply_to_bytes(bytes: Vec<u8>, edit: &Edit, workspace: &Workspace) -> Result<Vec<u8>> {
    let apply = |text: &str| {
        edit::apply(
            text,
            &edit.target,
            edit.attribute,
            &edit.change,
            &|label, package| workspace.label(label, package),
        )
    };
    match std::str::from_utf8(&bytes) {
        Ok(text) => Ok(apply(text)?.into_bytes()),
        Err(_) => {
            let edited = apply(&encoding_rs::mem::decode_latin1(&bytes))?;
            ensure!(
                encoding_rs::mem::is_str_latin1(&edited),
                "the new text does not fit the file's encoding"
            );
            Ok(encoding_rs::mem::encode_latin1_lossy(&edited).into_owned())
        }
    }
}

/// Writes beside the file and renames, so that an interruption or a full disk leaves the old content whole.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut new = tempfile::Builder::new()
        .prefix(".linkdoc")
        .permissions(std::fs::Permissions::from_mode(0o666))
        .tempfile_in(path.with_file_name(""))?;
    new.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        // Only root can give a file away, and only root would otherwise take it from its owner.
        let _ = std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
