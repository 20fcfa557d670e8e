//! Edited BUILD files: in memory, as a patch, and on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use similar::TextDiff;

use crate::bazel::{Workspace, edit};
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

impl EditedFile {
    fn needs_writing(&self) -> bool {
        self.fetched.is_none() && self.wanted != self.on_disk
    }

    fn append_diff(&self, patch: &mut Vec<u8>) {
        let name = self.name.to_string_lossy();
        // git needs a tab after a name with a space in it.
        let tab = if name.contains(' ') { "\t" } else { "" };
        // Writing to a vector cannot fail.
        let _ = TextDiff::from_lines(&self.original, &self.wanted)
            .unified_diff()
            .header(&format!("a/{name}{tab}"), &format!("b/{name}{tab}"))
            .to_writer(patch);
    }
}

impl Changes {
    /// Makes all of a fix's edits in memory, or none. Returns whether any text changed.
    pub fn apply(&mut self, fix: &Fix, workspace: &Workspace) -> Result<bool> {
        let mut edited = BTreeMap::new();
        for edit in &fix.edits {
            let (path, file) = self.open(edit, workspace)?;
            let old = edited.remove(&path).unwrap_or_else(|| file.wanted.clone());
            let new = apply_to_bytes(&old, edit, workspace)
                .with_context(|| format!("cannot edit {}", file.name.display()))?;
            edited.insert(path, new);
        }
        let mut has_changed = false;
        for (path, text) in edited {
            if let Some(file) = self.files.get_mut(&path) {
                has_changed |= file.wanted != text;
                file.wanted = text;
            }
        }
        Ok(has_changed)
    }

    fn open(&mut self, edit: &Edit, workspace: &Workspace) -> Result<(PathBuf, &EditedFile)> {
        let Some(site) = &edit.site else {
            bail!("the BUILD file of {} is not here", edit.target);
        };
        let path = site.file.path.canonicalize()?;
        if !self.files.contains_key(&path) {
            let bytes = read_file(&path)?;
            ensure!(
                bytes.to_str_lossy() == site.file.text,
                "{} has changed since it was read",
                site.path.display()
            );
            let (name, fetched) = if workspace.owns(&path) {
                (workspace.shown(&path), None)
            } else {
                let package = &edit.target.package;
                let file_name = site.path.file_name().unwrap_or_default();
                let name = Path::new(&*package.path).join(file_name);
                (name, Some(package.repository.clone()))
            };
            let file = EditedFile {
                name,
                fetched,
                original: bytes.clone(),
                on_disk: bytes.clone(),
                wanted: bytes,
            };
            self.files.insert(path.clone(), file);
        }
        let file = &self.files[&path];
        Ok((path, file))
    }

    /// Starts again from the files as they first were.
    pub fn reset(&mut self) {
        for file in self.files.values_mut() {
            file.wanted = file.original.clone();
        }
    }

    /// Brings the workspace's own files up to date. If one has changed under us, none is written.
    pub fn write(&mut self) -> Result<()> {
        for (path, file) in &self.files {
            if file.needs_writing() {
                ensure!(
                    read_file(path).is_ok_and(|bytes| bytes == file.on_disk),
                    "{} has changed since it was read, so it is left alone",
                    file.name.display()
                );
            }
        }
        for (path, file) in &mut self.files {
            if file.needs_writing() {
                replace_file(path, &file.wanted)
                    .with_context(|| format!("cannot write {}", file.name.display()))?;
                file.on_disk = file.wanted.clone();
            }
        }
        Ok(())
    }

    pub fn fetched_repositories(&self) -> BTreeSet<&Repository> {
        self.files
            .values()
            .filter_map(|file| file.fetched.as_ref())
            .collect()
    }

    /// A patch that `git apply` takes: for the workspace, or for one fetched repository.
    pub fn patch(&self, fetched: Option<&Repository>) -> Vec<u8> {
        let mut patch = Vec::new();
        for file in self.files.values() {
            if file.fetched.as_ref() == fetched && file.wanted != file.original {
                file.append_diff(&mut patch);
            }
        }
        patch
    }
}

/// Bazel reads BUILD files as Latin-1, so any bytes are valid. Read the same way, they all survive
/// an edit.
fn apply_to_bytes(bytes: &[u8], edit: &Edit, workspace: &Workspace) -> Result<Vec<u8>> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Ok(apply_to_text(text, edit, workspace)?.into_bytes());
    }
    let edited = apply_to_text(&encoding_rs::mem::decode_latin1(bytes), edit, workspace)?;
    ensure!(
        encoding_rs::mem::is_str_latin1(&edited),
        "the new text does not fit the file's encoding"
    );
    Ok(encoding_rs::mem::encode_latin1_lossy(&edited).into_owned())
}

fn apply_to_text(text: &str, edit: &Edit, workspace: &Workspace) -> Result<String> {
    Ok(edit::apply(
        workspace,
        text,
        &edit.subject,
        edit.attribute,
        &edit.change,
    )?)
}

/// Writes beside the file and renames, so that an interruption or a full disk leaves the old
/// content whole.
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
