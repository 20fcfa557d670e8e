//! Evaluates each package once, when it is first asked for.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::package::PackageTargets;
use crate::bazel::Workspace;
use crate::bazel::starlark::{BuildFile, in_parallel};
use crate::label::{Package, Repository, SourcePath};

type Loaded = Arc<OnceLock<Option<Arc<PackageTargets>>>>;
pub type BuildTexts = Arc<[(Package, String)]>;

pub struct PackageLoader<'a> {
    workspace: &'a Workspace,
    packages: Mutex<HashMap<Package, Loaded>>,
    texts: Mutex<HashMap<Repository, BuildTexts>>,
}

impl<'a> PackageLoader<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            packages: Mutex::default(),
            texts: Mutex::default(),
        }
    }

    fn cell(&self, package: &Package) -> Loaded {
        let mut packages = self.packages.lock().unwrap_or_else(PoisonError::into_inner);
        match packages.get(package) {
            Some(cell) => cell.clone(),
            None => packages.entry(package.clone()).or_default().clone(),
        }
    }

    pub fn get(&self, package: &Package) -> Option<Arc<PackageTargets>> {
        self.cell(package)
            .get_or_init(|| PackageTargets::load(self.workspace, package).map(Arc::new))
            .clone()
    }

    /// Evaluates side by side what is about to be asked for one by one.
    pub fn preload<'p>(&self, packages: impl IntoIterator<Item = &'p Package>) {
        let distinct: HashSet<_> = packages.into_iter().collect();
        let mut new = Vec::from_iter(distinct);
        new.retain(|package| self.cell(package).get().is_none());
        new.sort();
        if new.len() > 1 {
            in_parallel(&new, |package| self.get(package));
        }
    }

    /// Of every package of a repository. Searching these is much cheaper than evaluating them.
    pub fn texts(&self, repository: &Repository) -> BuildTexts {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        texts
            .entry(repository.clone())
            .or_insert_with(|| read_texts(self.workspace, repository))
            .clone()
    }
}

fn read_texts(workspace: &Workspace, repository: &Repository) -> BuildTexts {
    let files = workspace.files(repository, &|name| {
        BuildFile::NAMES.iter().any(|known| name == *known)
    });
    let mut packages: BTreeSet<_> = files.iter().filter_map(package_at).collect();
    packages.insert(Package::new(repository, ""));
    let texts = packages.into_par_iter().filter_map(|package| {
        let text = workspace.read_text(&workspace.build_file(&package)?)?;
        Some((package, text))
    });
    texts.collect::<Vec<_>>().into()
}

fn package_at(build_file: &SourcePath) -> Option<Package> {
    Some(Package::new(
        &build_file.repository,
        build_file.path.parent()?.to_str()?,
    ))
}
