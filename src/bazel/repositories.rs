//! External repositories: where each lies, and what the workspace calls it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::starlark::BuildFile;
use crate::label::Repository;

/// What one repository's MODULE.bazel and WORKSPACE say about names.
#[derive(Debug, Default)]
struct Names {
    own: Vec<String>,
    /// Module name to apparent name.
    modules: BTreeMap<String, String>,
    /// The name that an extension or a repository rule gives, to the apparent name.
    others: BTreeMap<String, String>,
    /// Apparent name to path.
    local: BTreeMap<String, String>,
}

impl Names {
    fn read(root: &Path) -> Self {
        let mut names = Self::default();
        let mut files: Vec<PathBuf> = [
            "WORKSPACE",
            "WORKSPACE.bazel",
            "WORKSPACE.bzlmod",
            "MODULE.bazel",
        ]
        .map(|name| root.join(name))
        .into();
        let mut overrides = Vec::new();
        let mut next = 0;
        while let Some(path) = files.get(next).cloned() {
            next += 1;
            for call in BuildFile::read(&path)
                .map(|file| file.calls)
                .unwrap_or_default()
            {
                let (name, apparent) = (
                    call.text("name"),
                    call.text("repo_name").or(call.text("name")),
                );
                match (call.function.as_str(), name.zip(apparent)) {
                    ("module" | "workspace", Some((name, apparent))) => {
                        names.own.extend([name, apparent].map(str::to_owned))
                    }
                    ("bazel_dep", Some((name, apparent))) => {
                        drop(names.modules.insert(name.into(), apparent.into()))
                    }
                    ("local_path_override", _) => overrides.extend(
                        call.text("module_name")
                            .zip(call.text("path"))
                            .map(|(name, path)| (name.to_owned(), path.to_owned())),
                    ),
                    ("use_repo", _) => {
                        names.others.extend(
                            call.positional
                                .texts()
                                .map(|name| (name.into(), name.into())),
                        );
                        names
                            .others
                            .extend(call.arguments.keys().filter_map(|apparent| {
                                Some((call.text(apparent)?.into(), apparent.clone()))
                            }));
                    }
                    ("include", _) => {
                        let included = call
                            .positional
                            .texts()
                            .filter_map(crate::label::Label::parse_absolute)
                            .map(|label| root.join(label.as_source().path));
                        files.extend(
                            included
                                .filter(|path| !files.contains(path))
                                .collect::<Vec<_>>(),
                        );
                    }
                    (_, Some((name, _))) => {
                        names.others.insert(name.into(), name.into());
                        names
                            .local
                            .extend(call.text("path").map(|path| (name.into(), path.into())));
                    }
                    _ => {}
                }
            }
        }
        names.local.extend(
            overrides
                .into_iter()
                .filter_map(|(module, path)| Some((names.modules.get(&module)?.clone(), path))),
        );
        names
    }
}

#[derive(Debug)]
struct Checkout {
    root: PathBuf,
    names: OnceLock<Names>,
}

#[derive(Debug, Default)]
pub struct Repositories {
    main: Names,
    entries: BTreeMap<Repository, Checkout>,
    /// The canonical names of those that Bazel has fetched.
    fetched: Vec<String>,
}

impl Repositories {
    pub fn read(root: Option<&Path>, output_base: Option<&Path>) -> Self {
        let mut all = Self {
            main: root.map(Names::read).unwrap_or_default(),
            ..Self::default()
        };
        let mut roots: Vec<_> = root
            .map(|root| (Repository::default(), root.to_owned()))
            .into_iter()
            .collect();
        roots.extend(root.iter().flat_map(|root| {
            all.main
                .local
                .iter()
                .map(move |(name, path)| (Repository::apparent(name), root.join(path)))
        }));
        let mut fetched: Vec<_> = output_base
            .iter()
            .flat_map(|base| base.join("external").read_dir())
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .collect();
        fetched.sort();
        for path in fetched {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            roots.extend(
                Some((all.of_directory(&name), path))
                    .filter(|(repository, _)| !repository.is_main()),
            );
            all.fetched.push(name);
        }
        all.entries = roots
            .into_iter()
            .filter_map(|(name, root)| {
                Some((
                    name,
                    Checkout {
                        root: root.canonicalize().ok()?,
                        names: OnceLock::new(),
                    },
                ))
            })
            .collect();
        all
    }

    pub fn all(&self) -> impl Iterator<Item = (&Repository, &Path)> {
        self.entries
            .iter()
            .map(|(name, entry)| (name, entry.root.as_path()))
    }

    pub fn root(&self, repository: &Repository) -> Option<&Path> {
        Some(&self.entries.get(repository)?.root)
    }

    /// The canonical name of a fetched repository.
    pub fn directory(&self, repository: &Repository) -> Option<&str> {
        self.fetched
            .iter()
            .map(String::as_str)
            .find(|name| self.of_directory(name) == *repository)
    }

    /// The repository with this canonical name: `zip`, `minizip~1.2`, `minizip+` or `rules++extension+zip`.
    pub fn of_directory(&self, name: &str) -> Repository {
        let apparent = match name.split(['~', '+']).collect::<Vec<_>>()[..] {
            ["" | "_main" | "__main__"] => return Repository::default(),
            [own] if self.main.own.iter().any(|name| name == own) => return Repository::default(),
            [plain] => {
                return Repository::apparent(
                    self.main.modules.get(plain).map_or(plain, String::as_str),
                );
            }
            [module, _] => self.main.modules.get(module),
            [.., given] => self.main.others.get(given),
            [] => None,
        };
        apparent.map_or_else(
            || Repository::canonical(name),
            |name| Repository::apparent(name),
        )
    }

    /// The repository that a label means when a file in `from` writes it as `written`.
    pub fn resolve(&self, written: &Repository, from: &Repository) -> Repository {
        let name = written.name();
        if written == from || written.is_main() {
            return written.clone();
        }
        if written.is_canonical() || name.contains(['~', '+']) {
            return self.of_directory(name);
        }
        let names = self
            .entries
            .get(from)
            .filter(|_| !from.is_main())
            .map(|entry| entry.names.get_or_init(|| Names::read(&entry.root)));
        if names.is_some_and(|names| names.own.iter().any(|own| own == name)) {
            return from.clone();
        }
        let module = names
            .and_then(|names| names.modules.iter().find(|(_, apparent)| *apparent == name))
            .map(|(module, _)| module.as_str());
        let is_that_module = |directory: &&String| matches!(directory.split(['~', '+']).collect::<Vec<_>>()[..], [fetched, _] if Some(fetched) == module);
        match self.fetched.iter().find(is_that_module) {
            Some(directory) => self.of_directory(directory),
            None if self.main.own.iter().any(|own| own == name) => Repository::default(),
            None => written.clone(),
        }
    }
}
