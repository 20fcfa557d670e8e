//! External repositories: where each lies, and what the workspace calls it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::OutputBase;
use super::starlark::{BuildFile, Call};
use super::walk::Listing;
use crate::evidence::Gaps;
use crate::label::{Label, Repository};

/// Parts of the names of repositories that hold tools, and no code to depend on.
const TOOL_WORDS: [&str; 5] = [
    "bazel_tools",
    "local_config_",
    "remotejdk",
    "remote_java_tools",
    "toolchain",
];
/// How the names of rule sets and the like start. They are searched if they are there, and not missed if they are not.
const RULE_SETS: &str = "\
    apple_support aspect_ bazel_ buildifier buildozer gazelle hedron_ io_bazel_ linkdoc maven npm \
    pip platforms pypi python_ rules_ stardoc";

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
    /// Module name to path.
    overrides: BTreeMap<String, String>,
}

impl Names {
    fn read(root: &Path, gaps: &Gaps) -> Self {
        let mut names = Self::default();
        let mut files: Vec<PathBuf> = [
            "WORKSPACE",
            "WORKSPACE.bazel",
            "WORKSPACE.bzlmod",
            "MODULE.bazel",
        ]
        .map(|name| root.join(name))
        .into();
        files.retain(|path| path.is_file());
        let mut next = 0;
        while let Some(path) = files.get(next).cloned() {
            next += 1;
            match BuildFile::read(&path) {
                Ok(file) => file
                    .calls
                    .iter()
                    .for_each(|call| names.learn(call, root, &mut files)),
                Err(error) => gaps.record_unread(&path, error),
            }
        }
        for (module, path) in &names.overrides {
            if let Some(apparent) = names.modules.get(module) {
                names.local.insert(apparent.clone(), path.clone());
            }
        }
        names
    }

    /// `files` are those that are read, to which an `include()` adds.
    fn learn(&mut self, call: &Call, root: &Path, files: &mut Vec<PathBuf>) {
        let name = call.text("name");
        match (
            call.function.as_str(),
            name.zip(call.text("repo_name").or(name)),
        ) {
            ("module" | "workspace", Some((name, apparent))) => {
                self.own.extend([name.into(), apparent.into()])
            }
            ("bazel_dep", Some((name, apparent))) => {
                self.modules.insert(name.into(), apparent.into());
            }
            ("local_path_override", _) => {
                if let Some((module, path)) = call.text("module_name").zip(call.text("path")) {
                    self.overrides.insert(module.into(), path.into());
                }
            }
            ("use_repo", _) => {
                for name in call.positional.texts() {
                    self.others.insert(name.into(), name.into());
                }
                for apparent in call.arguments.keys() {
                    if let Some(name) = call.text(apparent) {
                        self.others.insert(name.into(), apparent.clone());
                    }
                }
            }
            ("include", _) => {
                for label in call.positional.texts().filter_map(Label::parse_absolute) {
                    let path = root.join(label.as_source().path);
                    if !files.contains(&path) {
                        files.push(path);
                    }
                }
            }
            ("bind", _) | (_, None) => {}
            (_, Some((name, _))) => {
                self.others.insert(name.into(), name.into());
                if let Some(path) = call.text("path") {
                    self.local.insert(name.into(), path.into());
                }
            }
        }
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
    checkouts: BTreeMap<Repository, Checkout>,
    /// The canonical names of those that Bazel has fetched.
    fetched: Vec<String>,
}

fn is_tool(repository: &Repository) -> bool {
    TOOL_WORDS
        .iter()
        .any(|word| repository.name().contains(word))
}

impl Repositories {
    pub fn read(root: Option<&Path>, base: Option<&OutputBase>, gaps: &Gaps) -> Self {
        let mut all = Self::default();
        if let Some(root) = root {
            all.main = Names::read(root, gaps);
            all.add(Repository::default(), root);
            for (name, path) in all.main.local.clone() {
                all.add(Repository::apparent(&name), &root.join(path));
            }
        }
        let Some(external) = base
            .map(OutputBase::external)
            .filter(|folder| folder.is_dir())
        else {
            return all;
        };
        let listing = Listing::of(&external, gaps);
        let mut names = [listing.directories, listing.links].concat();
        names.sort();
        for name in names {
            let (path, name) = (external.join(&name), name.to_string_lossy().into_owned());
            if !path.is_dir() {
                continue;
            }
            let repository = all.of_directory(&name);
            if !repository.is_main() {
                all.add(repository, &path);
            }
            all.fetched.push(name);
        }
        all
    }

    /// One whose folder does not exist stays unfetched.
    fn add(&mut self, repository: Repository, root: &Path) {
        if let Ok(root) = root.canonicalize() {
            self.checkouts.insert(
                repository,
                Checkout {
                    root,
                    names: OnceLock::new(),
                },
            );
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&Repository, &Path)> {
        self.checkouts
            .iter()
            .map(|(name, checkout)| (name, checkout.root.as_path()))
    }

    /// Those at hand that may hold code to depend on.
    pub fn with_code(&self) -> impl Iterator<Item = &Repository> {
        self.checkouts
            .keys()
            .filter(|repository| !is_tool(repository))
    }

    /// Those that the workspace declares, and that are missed.
    pub fn unfetched(&self) -> Vec<Repository> {
        let names = self.main.modules.values().chain(self.main.others.values());
        names
            .map(|name| Repository::apparent(name))
            .filter(|repository| self.is_missed(repository))
            .collect()
    }

    /// Whether a repository is not at hand, and may hold C or C++ code.
    pub fn is_missed(&self, repository: &Repository) -> bool {
        let is_rule_set = RULE_SETS
            .split_whitespace()
            .any(|prefix| repository.name().starts_with(prefix));
        !repository.is_main()
            && !self.checkouts.contains_key(repository)
            && !is_tool(repository)
            && !is_rule_set
    }

    pub fn root(&self, repository: &Repository) -> Option<&Path> {
        Some(&self.checkouts.get(repository)?.root)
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
        match apparent {
            Some(apparent) => Repository::apparent(apparent),
            None => Repository::canonical(name),
        }
    }

    /// The repository that a label means when a file in `from` writes it as `written`.
    pub fn resolve(&self, written: &Repository, from: &Repository, gaps: &Gaps) -> Repository {
        let name = written.name();
        if written == from || written.is_main() {
            return written.clone();
        }
        if written.is_canonical() || name.contains(['~', '+']) {
            return self.of_directory(name);
        }
        if !from.is_main()
            && let Some(checkout) = self.checkouts.get(from)
        {
            let names = checkout
                .names
                .get_or_init(|| Names::read(&checkout.root, gaps));
            if names.own.iter().any(|own| own == name) {
                return from.clone();
            }
            if let Some((module, _)) = names.modules.iter().find(|(_, apparent)| *apparent == name)
                && let Some(directory) = self
                    .fetched
                    .iter()
                    .find(|directory| is_of_module(directory, module))
            {
                return self.of_directory(directory);
            }
        }
        if self.main.own.iter().any(|own| own == name) {
            Repository::default()
        } else {
            written.clone()
        }
    }
}

fn is_of_module(directory: &str, module: &str) -> bool {
    matches!(directory.split(['~', '+']).collect::<Vec<_>>()[..], [name, _] if name == module)
}
