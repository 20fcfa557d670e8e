//! Runs MODULE.bazel and WORKSPACE, to learn which repositories there are.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Repositories;
use super::names::Names;
use crate::bazel::Release;
use crate::bazel::options::Options;
use crate::bazel::starlark::{BuildFile, Declaration, Modules, Purpose, Surroundings, evaluate};
use crate::evidence::Gaps;
use crate::label::{Label, Package, Repository};

const MODULE_FILE: &str = "MODULE.bazel";
const WORKSPACE_FILES: [&str; 3] = ["WORKSPACE.bzlmod", "WORKSPACE.bazel", "WORKSPACE"];

/// For a file that is read by itself. Whatever it loads is opaque.
pub struct Alone<'a> {
    modules: Modules,
    gaps: &'a Gaps,
}

impl<'a> Alone<'a> {
    pub fn new(gaps: &'a Gaps) -> Self {
        Self {
            modules: Modules::default(),
            gaps,
        }
    }
}

impl Surroundings for Alone<'_> {
    fn label(&self, text: &str, base: &Package) -> Option<Label> {
        Label::parse(text, base)
    }
    fn root(&self, _: &Repository) -> Option<PathBuf> {
        None
    }
    fn module_name(&self, repository: &Repository) -> String {
        repository.name().to_owned()
    }
    fn is_ignored(&self, _: &Repository, _: &Path) -> bool {
        false
    }
    fn modules(&self) -> &Modules {
        &self.modules
    }
    fn gaps(&self) -> &Gaps {
        self.gaps
    }
}

/// The calls that a file at a repository's root makes. It has none if it is not there.
pub fn run_file(surroundings: &dyn Surroundings, root: &Path, name: &str) -> Vec<Declaration> {
    let path = root.join(name);
    if !path.is_file() {
        return Vec::new();
    }
    match BuildFile::read(&path) {
        Ok(file) => {
            let evaluation = evaluate(
                surroundings,
                &Package::default().target(name),
                &file.text,
                Purpose::Repository,
            );
            if let Some(reason) = evaluation.gap {
                surroundings.gaps().record_unread(&path, reason);
            }
            evaluation.declarations
        }
        Err(error) => {
            surroundings.gaps().record_unread(&path, error);
            Vec::new()
        }
    }
}

pub fn has_workspace_file(root: &Path) -> bool {
    WORKSPACE_FILES.iter().any(|file| root.join(file).is_file())
}

/// Those of MODULE.bazel and of the files that it includes.
pub fn module_calls(root: &Path, gaps: &Gaps) -> Vec<Declaration> {
    let mut files = vec![PathBuf::from(MODULE_FILE)];
    let mut calls = Vec::new();
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        for call in run_file(&Alone::new(gaps), root, &file.to_string_lossy()) {
            if &*call.rule.name == "include" {
                let included = call.positional.texts().filter_map(Label::parse_absolute);
                let new: Vec<_> = included
                    .map(|label| label.as_source().path)
                    .filter(|path| !files.contains(path))
                    .collect();
                files.extend(new);
            }
            calls.push(call);
        }
    }
    calls
}

/// Of a repository other than the main one, whose WORKSPACE Bazel does not run.
pub fn names_in(root: &Path, gaps: &Gaps) -> Names {
    let mut names = Names::default();
    for call in module_calls(root, gaps) {
        names.learn(&call, root);
    }
    for file in WORKSPACE_FILES {
        let calls = run_file(&Alone::new(gaps), root, file);
        for call in calls.iter().filter(|call| &*call.rule.name == "workspace") {
            names.learn(call, root);
        }
    }
    names
}

/// The repositories so far. A WORKSPACE file loads from those that it has declared.
struct Growing<'a> {
    repositories: Mutex<Repositories>,
    root: &'a Path,
    /// A repository that an extension makes has a name only through `use_repo`.
    is_in_extension: bool,
    modules: &'a Modules,
    gaps: &'a Gaps,
}

impl Growing<'_> {
    fn so_far(&self) -> MutexGuard<'_, Repositories> {
        self.repositories
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Surroundings for Growing<'_> {
    fn label(&self, text: &str, base: &Package) -> Option<Label> {
        self.so_far().label(text, base, self.gaps)
    }
    fn root(&self, repository: &Repository) -> Option<PathBuf> {
        self.so_far().root(repository).map(Path::to_owned)
    }
    fn module_name(&self, repository: &Repository) -> String {
        self.so_far().module_name(repository).to_owned()
    }
    fn is_ignored(&self, _: &Repository, _: &Path) -> bool {
        false
    }
    fn modules(&self) -> &Modules {
        self.modules
    }
    fn gaps(&self) -> &Gaps {
        self.gaps
    }

    fn learn(&self, call: &Declaration) {
        let Some(name) = call.text("name") else {
            return;
        };
        let mut repositories = self.so_far();
        if self.is_in_extension {
            repositories.main.learn_mount(name, call, self.root);
        } else {
            repositories.main.learn(call, self.root);
        }
        repositories.mount(name);
    }
}

/// Runs the main repository's WORKSPACE, and those of its module's extensions that it defines itself.
pub fn run_workspace(
    repositories: Repositories,
    module_calls: &[Declaration],
    root: &Path,
    options: &Options,
    modules: &Modules,
    gaps: &Gaps,
) -> Repositories {
    let mut growing = Growing {
        repositories: Mutex::new(repositories),
        root,
        is_in_extension: false,
        modules,
        gaps,
    };
    // Bazel runs only the first that is there, and the first is for builds with modules.
    let mut files =
        WORKSPACE_FILES[usize::from(options.is_on("enable_bzlmod") == Some(false))..].iter();
    if options.is_on("enable_workspace") != Some(false)
        && let Some(file) = files.find(|file| root.join(file).is_file())
    {
        let by_modules = growing.so_far().declared();
        run_file(&growing, root, file);
        if root.join(MODULE_FILE).is_file()
            && Release::pinned_in(root).is_some_and(Release::ignores_workspace)
        {
            let mut repositories = growing.so_far();
            let all = repositories.declared().into_iter();
            repositories.behind_flag = all.filter(|own| !by_modules.contains(own)).collect();
        }
    }
    growing.is_in_extension = true;
    let module = Package::default().target(MODULE_FILE);
    for call in module_calls
        .iter()
        .filter(|call| &*call.rule.name == "use_extension")
    {
        if let [file, name] = Vec::from_iter(call.positional.texts())[..]
            && growing
                .label(file, &module.package)
                .is_some_and(|file| file.package.repository.is_main())
        {
            let text = format!("load({file:?}, extension = {name:?})\nextension(context)\n");
            evaluate(&growing, &module, &text, Purpose::Repository);
        }
    }
    growing
        .repositories
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
}
