//! External repositories: where each lies, and what the workspace calls it.

mod files;
mod names;
mod policy;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use self::files::{Alone, run_file};
use self::names::{Mount, Names};
pub use self::policy::PackagePolicy;
use super::OutputBase;
use super::bazelrc::in_workspace;
use super::options::Options;
use super::starlark::{Declaration, Modules};
use super::walk::Listing;
use crate::evidence::Gaps;
use crate::label::{Label, Package, Repository};

pub const MARKERS: [&str; 4] = ["MODULE.bazel", "REPO.bazel", "WORKSPACE", "WORKSPACE.bazel"];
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

/// What `bazel vendor` puts beside the repositories.
const VENDOR_EXTRAS: [&str; 2] = ["_registries", "bazel-external"];

pub fn has_marker(directory: &Path) -> bool {
    MARKERS
        .iter()
        .any(|marker| directory.join(marker).is_file())
}

#[derive(Debug)]
struct Checkout {
    root: PathBuf,
    /// What stands in for the BUILD file at its top.
    build_file: Option<Label>,
    names: OnceLock<Names>,
    policy: OnceLock<PackagePolicy>,
}

#[derive(Debug, Default)]
pub struct Repositories {
    main: Names,
    checkouts: BTreeMap<Repository, Checkout>,
    /// The canonical names of those that Bazel has fetched.
    fetched: Vec<String>,
    /// The real folders that a rule or a flag makes a repository of.
    mounted: Vec<PathBuf>,
    /// Those that only a WORKSPACE file declares, where Bazel needs a flag to read one.
    behind_flag: Vec<Repository>,
    /// The folder of `--vendor_dir`, from the workspace's root.
    vendor: Option<PathBuf>,
    /// A MODULE.bazel has all that the workspace declares.
    is_closed: bool,
}

fn is_tool(repository: &Repository) -> bool {
    TOOL_WORDS
        .iter()
        .any(|word| repository.name().contains(word))
}

/// The flag may stand on the command line or in a config, so Bazel's own mark in a folder at the top counts too.
fn vendor_folder(root: &Path, options: &Options, gaps: &Gaps) -> Option<PathBuf> {
    if let Some(path) = options.last("vendor_dir").filter(|path| !path.is_empty()) {
        return Some(in_workspace(root, path));
    }
    let mut folders = Listing::of(root, gaps)
        .directories
        .into_iter()
        .map(|name| root.join(name));
    folders.find(|folder| folder.join("VENDOR.bazel").is_file())
}

impl Repositories {
    pub fn read(
        root: Option<&Path>,
        base: Option<&OutputBase>,
        options: &Options,
        modules: &Modules,
        gaps: &Gaps,
    ) -> Self {
        let _phase = tracing::debug_span!("repositories").entered();
        let mut all = Self::default();
        let Some(root) = root else {
            all.add_fetched(base.map(OutputBase::external), gaps);
            return all;
        };
        all.add(Repository::default(), root, None);
        // A flag wins over the files, and the last flag over the others.
        for setting in options.all().iter().rev() {
            if matches!(
                setting.name.as_str(),
                "override_module" | "override_repository"
            ) && let Some((name, path)) = setting.value.split_once('=')
            {
                all.main.mounts.entry(name.into()).or_insert(Mount {
                    folder: in_workspace(root, path),
                    build_file: None,
                });
            }
        }
        let has_modules = options.is_on("enable_bzlmod") != Some(false);
        let module_calls = if has_modules {
            files::module_calls(root, gaps)
        } else {
            Vec::new()
        };
        for call in &module_calls {
            all.main.learn(call, root);
        }
        all.is_closed = !all.main.modules.is_empty() && !files::has_workspace_file(root);
        all.add_fetched(base.map(OutputBase::external), gaps);
        for name in Vec::from_iter(all.main.mounts.keys().cloned()) {
            all.mount(&name);
        }
        if has_modules && let Some(folder) = vendor_folder(root, options, gaps) {
            all.vendor = folder.strip_prefix(root).ok().map(Path::to_owned);
            all.add_fetched(Some(folder), gaps);
        }
        let mut all = files::run_workspace(all, &module_calls, root, options, modules, gaps);
        // Bazel links `external/<workspace's name>` to the workspace, which was not known by that name until now.
        all.checkouts.retain(|repository, _| {
            !all.main
                .own
                .iter()
                .any(|own| !own.is_empty() && own == repository.name())
        });
        all
    }

    /// `folder` has them under their canonical names. One that has a place already keeps it.
    fn add_fetched(&mut self, folder: Option<PathBuf>, gaps: &Gaps) {
        let Some(external) = folder.filter(|folder| folder.is_dir()) else {
            return;
        };
        let listing = Listing::of(&external, gaps);
        let mut names = [listing.directories, listing.links].concat();
        names.sort();
        let known = Vec::from_iter(self.checkouts.keys().cloned());
        for name in names {
            let (path, name) = (external.join(&name), name.to_string_lossy().into_owned());
            if !path.is_dir() || VENDOR_EXTRAS.contains(&&*name) || self.fetched.contains(&name) {
                continue;
            }
            let repository = self.of_directory(&name);
            if !repository.is_main() && !known.contains(&repository) {
                self.add(repository, &path, None);
            }
            self.fetched.push(name);
        }
    }

    /// Adds the folder for a given name, unless Bazel has set that repository up itself.
    fn mount(&mut self, given: &str) {
        let (Some(mount), Some(apparent)) = (
            self.main.mounts.get(given).cloned(),
            self.main.apparent(given),
        ) else {
            return;
        };
        if self.main.overridden(apparent) != apparent {
            return;
        }
        let repository = Repository::apparent(apparent);
        let Ok(folder) = mount.folder.canonicalize() else {
            return;
        };
        // A repository that holds only a generated BUILD file may name the workspace itself as its folder.
        if self.root(&Repository::default()) == Some(&folder) {
            return;
        }
        self.mounted.push(folder);
        if !self.checkouts.contains_key(&repository) {
            self.add(repository, &mount.folder, mount.build_file);
        }
    }

    /// One whose folder does not exist stays unfetched.
    fn add(&mut self, repository: Repository, root: &Path, build_file: Option<Label>) {
        if let Ok(root) = root.canonicalize() {
            self.checkouts.insert(
                repository,
                Checkout {
                    root,
                    build_file,
                    names: OnceLock::new(),
                    policy: OnceLock::new(),
                },
            );
        }
    }

    /// Whether a real folder is the root of another repository than the main one.
    pub fn is_mounted(&self, folder: &Path) -> bool {
        self.mounted.iter().any(|own| own == folder)
    }

    /// Whether a path from the workspace's root lies among Bazel's own copies of other repositories.
    pub fn is_vendored(&self, path: &Path) -> bool {
        self.vendor
            .as_ref()
            .is_some_and(|folder| path.starts_with(folder))
    }

    /// Whether it is not declared, and nothing that linkdoc does not see can declare it.
    pub fn surely_lacks(&self, repository: &Repository) -> bool {
        self.is_closed
            && self.is_missed(repository)
            && !repository.is_canonical()
            && !self.declares(repository)
    }

    /// The main repository, and those that lie inside it.
    pub fn is_in_checkout(&self, repository: &Repository) -> bool {
        let (Some(root), Some(main)) = (self.root(repository), self.root(&Repository::default()))
        else {
            return false;
        };
        repository.is_main() || (root.starts_with(main) && self.is_mounted(root))
    }

    /// The file that a `build_file` attribute puts at a repository's top.
    pub fn top_build_file(&self, repository: &Repository) -> Option<&Label> {
        self.checkouts.get(repository)?.build_file.as_ref()
    }

    pub fn policy(&self, repository: &Repository, gaps: &Gaps) -> Option<&PackagePolicy> {
        let checkout = self.checkouts.get(repository)?;
        Some(
            checkout
                .policy
                .get_or_init(|| PackagePolicy::read(&checkout.root, gaps)),
        )
    }

    /// What the main repository calls itself.
    pub fn own_names(&self) -> &[String] {
        &self.main.own
    }

    /// The aliases that `bind()` puts in a package. Only `//external` has any.
    pub fn bindings_in(&self, package: &Package) -> &[Declaration] {
        if package.repository.is_main() && &*package.path == "external" {
            &self.main.bindings
        } else {
            &[]
        }
    }

    /// Whether the workspace has it from a `bazel_dep`.
    pub fn is_module(&self, repository: &Repository) -> bool {
        let mut names = self.main.modules.values();
        names.any(|name| name == repository.name())
    }

    /// The name that a repository goes by in public.
    pub fn module_name<'a>(&'a self, repository: &'a Repository) -> &'a str {
        let name = repository.name();
        match self
            .main
            .modules
            .iter()
            .find(|(_, apparent)| *apparent == name)
        {
            Some((module, _)) => module,
            None => match name.split_once(['~', '+']) {
                Some((module, version)) if !version.contains(['~', '+']) => module,
                _ => name,
            },
        }
    }

    /// The repository of a module that the workspace asks for, and the version that it asks for.
    pub fn module(&self, name: &str) -> (Repository, Option<&str>) {
        (
            self.of_directory(name),
            self.main.versions.get(name).map(String::as_str),
        )
    }

    /// The module that the workspace asks for, and of which a folder of its own holds another copy.
    pub fn module_copied_in(&self, folder: &Path, gaps: &Gaps) -> Option<Repository> {
        let mut calls = MARKERS
            .iter()
            .flat_map(|file| run_file(&Alone::new(gaps), folder, file));
        let module = calls.find(|call| matches!(&*call.rule.name, "module" | "workspace"))?;
        let name = module.text("name")?;
        let own = self.main.own.iter().find(|own| *own == name);
        let apparent = self
            .main
            .modules
            .get(name)
            .or(own)
            .or(self.main.others.get(name))?;
        (!self.is_mounted(folder)).then(|| Repository::apparent(apparent))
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

    pub fn declared(&self) -> Vec<Repository> {
        self.main
            .modules
            .values()
            .chain(self.main.others.values())
            .map(|name| Repository::apparent(name))
            .collect()
    }

    pub fn declares(&self, repository: &Repository) -> bool {
        let mut names = self.main.modules.values().chain(self.main.others.values());
        !repository.is_main()
            && !repository.is_canonical()
            && names.any(|name| name == repository.name())
    }

    /// Those that the workspace declares, and that are missed.
    pub fn unfetched(&self) -> Vec<Repository> {
        self.declared()
            .into_iter()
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

    /// Reads a label as a file in `base` writes it, with the repository under the workspace's own name for it.
    pub fn label(&self, text: &str, base: &Package, gaps: &Gaps) -> Option<Label> {
        let mut label = Label::parse(text, base)?;
        label.package.repository = self.resolve(&label.package.repository, &base.repository, gaps);
        Some(label)
    }

    /// The repository that a label means when a file in `from` writes it as `written`.
    fn resolve(&self, written: &Repository, from: &Repository, gaps: &Gaps) -> Repository {
        let mut name = written.name();
        if written == from || written.is_main() {
            return written.clone();
        }
        if written.is_canonical() || name.contains(['~', '+']) {
            return self.of_directory(name);
        }
        if let Some(renamed) = self
            .main
            .mappings
            .get(from.name())
            .and_then(|renames| renames.get(name))
        {
            name = renamed;
        } else if !from.is_main()
            && let Some(repository) = self.named_by(from, name, gaps)
        {
            return repository;
        }
        if self.main.own.iter().any(|own| own == name) {
            Repository::default()
        } else {
            Repository::apparent(self.main.overridden(name))
        }
    }

    /// Those that a module asks for only when it is the root, and that its labels then cannot name.
    pub fn dev_dependencies(&self, module: &Repository, gaps: &Gaps) -> Vec<Repository> {
        if !self.is_module(module) {
            return Vec::new();
        }
        let names = self.names_in(module, gaps).into_iter();
        let written = names.flat_map(|names| &names.for_development);
        written
            .map(|name| self.resolve(&Repository::apparent(name), module, gaps))
            .collect()
    }

    /// Whether the BUILD files of `from` can call `other` what the workspace calls it.
    pub fn shares_name(&self, from: &Repository, other: &Repository, gaps: &Gaps) -> bool {
        if from == other || !self.is_module(from) || other.name() == "bazel_tools" {
            return true;
        }
        let name = other.name().to_owned();
        self.names_in(from, gaps).is_some_and(|names| {
            let mut all = names.modules.values().chain(names.others.values());
            all.any(|own| *own == name) && !names.for_development.contains(&name)
        }) && self.resolve(other, from, gaps) == *other
    }

    pub fn needs_workspace_flag(&self, repository: &Repository) -> bool {
        self.behind_flag.contains(repository)
    }

    fn names_in(&self, repository: &Repository, gaps: &Gaps) -> Option<&Names> {
        let Checkout { root, names, .. } = self.checkouts.get(repository)?;
        Some(names.get_or_init(|| files::names_in(root, gaps)))
    }

    /// By the MODULE.bazel of `from`.
    fn named_by(&self, from: &Repository, name: &str, gaps: &Gaps) -> Option<Repository> {
        let names = self.names_in(from, gaps)?;
        if names.own.iter().any(|own| own == name) {
            return Some(from.clone());
        }
        if let Some((module, _)) = names.modules.iter().find(|(_, apparent)| *apparent == name) {
            if self.main.modules.contains_key(module) || self.main.own.contains(module) {
                return Some(self.of_directory(module));
            }
            let directory = self
                .fetched
                .iter()
                .find(|directory| is_of_module(directory, module))?;
            return Some(self.of_directory(directory));
        }
        let (given, _) = names
            .others
            .iter()
            .find(|(_, apparent)| *apparent == name)?;
        let directory = self
            .fetched
            .iter()
            .find(|directory| is_of_extension(directory, given))?;
        Some(self.of_directory(directory))
    }
}

fn is_of_module(directory: &str, module: &str) -> bool {
    matches!(directory.split(['~', '+']).collect::<Vec<_>>()[..], [name, _] if name == module)
}

fn is_of_extension(directory: &str, given: &str) -> bool {
    matches!(directory.split(['~', '+']).collect::<Vec<_>>()[..], [_, _, .., name] if name == given)
}
