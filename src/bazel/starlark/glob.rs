//! Bazel's `glob()`, which stops at other packages and knows only `*` and `**`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::{BuildFile, Surroundings};
use crate::bazel::walk::{Listing, is_system_folder};
use crate::label::Package;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Files,
    FilesAndFolders,
    Packages,
}

#[derive(Default)]
struct Folder {
    files: Vec<String>,
    folders: Vec<String>,
    /// Those of `folders` that are symbolic links.
    links: Vec<String>,
}

/// The folders that one package's globs have listed.
#[derive(Default)]
pub struct Folders(RefCell<HashMap<PathBuf, Rc<Folder>>>);

pub struct Search<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub folders: &'a Folders,
    pub package: &'a Package,
    pub include: &'a [&'a str],
    pub exclude: &'a [&'a str],
    pub wanted: Wanted,
}

impl Search<'_> {
    /// What it takes, in order, and what it excludes. `None` if the package's files are not at hand, or are a whole system's.
    pub fn run(&self) -> Option<(Vec<String>, Vec<String>)> {
        let top = self
            .surroundings
            .root(&self.package.repository)?
            .join(&*self.package.path);
        let mut found = Vec::new();
        self.walk(&top, "", &*self.list_from_anywhere(&top)?, &mut found)?;
        found.sort();
        Some(
            found
                .into_iter()
                .partition(|path| !self.exclude.iter().any(|pattern| matches(pattern, path))),
        )
    }

    fn walk(
        &self,
        top: &Path,
        prefix: &str,
        folder: &Folder,
        found: &mut Vec<String>,
    ) -> Option<()> {
        let spelled = self.spelled_names(prefix.matches('/').count());
        let may_match = |name: &&String| {
            spelled
                .as_ref()
                .is_none_or(|names| names.contains(&name.as_str()))
        };
        if self.wanted != Wanted::Packages {
            for name in folder.files.iter().filter(may_match) {
                let path = [prefix, name].concat();
                if self.include.iter().any(|own| takes_file(own, &path)) {
                    found.push(path);
                }
            }
        }
        for name in folder.folders.iter().filter(may_match) {
            let path = [prefix, name].concat();
            if !self
                .include
                .iter()
                .any(|pattern| leads_into(pattern, &path))
            {
                continue;
            }
            if self.surroundings.is_ignored(
                &self.package.repository,
                &Path::new(&*self.package.path).join(&path),
            ) {
                continue;
            }
            let inner = if folder.links.contains(name) {
                self.list_from_anywhere(&top.join(&path))?
            } else {
                self.list(&top.join(&path))
            };
            if inner
                .files
                .iter()
                .any(|name| BuildFile::NAMES.contains(&name.as_str()))
            {
                if self.wanted == Wanted::Packages {
                    self.offer_folder(path, found);
                }
                continue;
            }
            self.walk(top, &format!("{path}/"), &inner, found)?;
            if self.wanted == Wanted::FilesAndFolders {
                self.offer_folder(path, found);
            }
        }
        Some(())
    }

    /// The names that the patterns allow at a depth. `None` if a wildcard allows others.
    fn spelled_names(&self, depth: usize) -> Option<Vec<&str>> {
        let mut names = Vec::new();
        for pattern in self.include {
            let mut steps = pattern.split('/');
            if steps.by_ref().take(depth).any(|step| step == "**") {
                return None;
            }
            match steps.next() {
                Some(step) if step.contains('*') => return None,
                step => names.extend(step),
            }
        }
        Some(names)
    }

    fn offer_folder(&self, path: String, found: &mut Vec<String>) {
        if self.include.iter().any(|pattern| matches(pattern, &path)) {
            found.push(path);
        }
    }

    /// For a path that may lead out of the repository. `None` if it leads nowhere, or to a system's folder.
    fn list_from_anywhere(&self, path: &Path) -> Option<Rc<Folder>> {
        if !self.folders.0.borrow().contains_key(path) {
            let real = path.canonicalize().ok()?;
            if is_system_folder(&real) && !self.is_in_workspace(&real) {
                return None;
            }
        }
        Some(self.list(path))
    }

    fn list(&self, path: &Path) -> Rc<Folder> {
        if let Some(known) = self.folders.0.borrow().get(path) {
            return known.clone();
        }
        let mut listing = Listing::of(path, self.surroundings.gaps());
        let mut links = Vec::new();
        for name in std::mem::take(&mut listing.links) {
            // A link that leads nowhere matches nothing.
            let Ok(target) = path.join(&name).canonicalize() else {
                continue;
            };
            if !target.is_dir() {
                listing.files.push(name);
            } else if !name.as_encoded_bytes().starts_with(b"bazel-") && !is_loop(path, &target) {
                links.push(name.clone());
                listing.directories.push(name);
            }
        }
        let folder = Rc::new(Folder {
            files: texts(listing.files),
            folders: texts(listing.directories),
            links: texts(links),
        });
        self.folders
            .0
            .borrow_mut()
            .insert(path.to_owned(), folder.clone());
        folder
    }

    fn is_in_workspace(&self, real: &Path) -> bool {
        self.surroundings
            .root(&Default::default())
            .is_some_and(|root| real.starts_with(root))
    }
}

/// Whether a link in `folder` leads to somewhere that the way to `folder` has been.
fn is_loop(folder: &Path, target: &Path) -> bool {
    folder.ancestors().any(|above| {
        above
            .canonicalize()
            .is_ok_and(|real| real.starts_with(target))
    })
}

fn texts(names: Vec<std::ffi::OsString>) -> Vec<String> {
    names
        .iter()
        .map(|name| name.to_string_lossy().into_owned())
        .collect()
}

fn first_step(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

pub fn matches(pattern: &str, path: &str) -> bool {
    let ((wanted, rest), (step, below)) = (first_step(pattern), first_step(path));
    if wanted == "**" {
        return matches(rest, path) || (!path.is_empty() && matches(pattern, below));
    }
    if pattern.is_empty() || path.is_empty() {
        return pattern == path;
    }
    step_matches(wanted, step) && matches(rest, below)
}

/// What comes before a last `**` has to be a folder. Bazel asks that only of what it includes.
fn takes_file(pattern: &str, path: &str) -> bool {
    if !pattern.ends_with("/**") {
        return matches(pattern, path);
    }
    let (folder, _) = path.rsplit_once('/').unwrap_or_default();
    matches(pattern, folder)
}

/// Whether a pattern matches a folder, or may match something below it.
fn leads_into(pattern: &str, folder: &str) -> bool {
    let ((wanted, rest), (step, below)) = (first_step(pattern), first_step(folder));
    folder.is_empty() || wanted == "**" || (step_matches(wanted, step) && leads_into(rest, below))
}

fn step_matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    // `*` takes a hidden file, and `*.txt` does not.
    if start.is_empty() && !rest.is_empty() && name.starts_with('.') {
        return false;
    }
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut name) = name
        .strip_prefix(start)
        .and_then(|name| name.strip_suffix(end))
    else {
        return false;
    };
    for piece in middle.split('*') {
        let Some((_, after)) = name.split_once(piece) else {
            return false;
        };
        name = after;
    }
    true
}
