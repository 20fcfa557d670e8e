//! Edited BUILD files: in memory, as a patch, and on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use similar::TextDiff;

use super::batch::{Placed, Sheet, make_all};
use super::writing::{Staged, take_turn};
use crate::bazel::Workspace;
use crate::binary::read_file;
use crate::diagnose::{Edit, Fix};
use crate::label::Repository;
use crate::words::listing;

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
    /// They are only to be shown, so a read-only file will do.
    is_preview: bool,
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
    pub fn preview() -> Self {
        Self {
            is_preview: true,
            ..Self::default()
        }
    }

    /// Makes each fix in memory, whole or not at all. Returns for each whether any text changed.
    pub fn apply(&mut self, fixes: &[&Fix], workspace: &Workspace) -> Vec<Result<bool>> {
        let _phase = tracing::debug_span!("edits", fixes = fixes.len()).entered();
        let (mut sheets, mut placed, mut refusals) = (BTreeMap::new(), Vec::new(), Vec::new());
        for fix in fixes {
            match self.place(fix, workspace, &mut sheets) {
                Ok(edits) => {
                    placed.push(edits);
                    refusals.push(Ok(()));
                }
                Err(error) => {
                    placed.push(Vec::new());
                    refusals.push(Err(error));
                }
            }
        }
        let batch = make_all(workspace, &sheets, &placed);
        for (path, content) in batch.contents {
            if let Some(file) = self.files.get_mut(&path) {
                file.wanted = content;
            }
        }
        refusals
            .into_iter()
            .zip(batch.results)
            .map(|(refusal, result)| refusal.and(result))
            .collect()
    }

    fn place<'f>(
        &mut self,
        fix: &'f Fix,
        workspace: &Workspace,
        sheets: &mut BTreeMap<PathBuf, Sheet>,
    ) -> Result<Placed<'f>> {
        let mut placed = Vec::new();
        for edit in &fix.edits {
            let (path, file) = self.open(edit, workspace)?;
            sheets.entry(path.clone()).or_insert_with(|| {
                Sheet::new(
                    workspace,
                    file.name.clone(),
                    &edit.subject.package,
                    &file.wanted,
                )
            });
            placed.push((path, edit));
        }
        Ok(placed)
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
            ensure!(
                self.is_preview || !path.metadata()?.permissions().readonly(),
                "{} is read-only",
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

    /// Brings the workspace's own files up to date. If one has changed under us, or cannot be written, none is.
    pub fn write(&mut self, workspace: &Workspace) -> Result<()> {
        let _turn = take_turn(workspace.require_root()?)?;
        let mut staged = Vec::new();
        for (path, file) in self
            .files
            .iter_mut()
            .filter(|(_, file)| file.needs_writing())
        {
            let name = file.name.display();
            ensure!(
                read_file(path).is_ok_and(|bytes| bytes == file.on_disk),
                "{name} has changed since it was read, so no file is written"
            );
            let new = Staged::new(path, &file.wanted)
                .with_context(|| format!("cannot write {name}, so no file is written"))?;
            staged.push((new, file));
        }
        let mut written = Vec::new();
        for (new, file) in staged {
            new.commit().with_context(|| match written.len() {
                0 => format!(
                    "cannot write {}, so no file is written",
                    file.name.display()
                ),
                count => format!(
                    "cannot write {}, after writing {}",
                    file.name.display(),
                    listing(&written, count)
                ),
            })?;
            file.on_disk = file.wanted.clone();
            written.push(file.name.display().to_string());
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
