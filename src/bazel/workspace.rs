//! The sources and outputs at hand. Either may be missing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::Release;
use super::bazelrc::Bazelrc;
use super::options::Options;
use super::place::OUT;
use super::repositories::{Alone, MARKERS, Repositories, has_marker, run_file};
use super::starlark::{BuildFile, Modules, Surroundings, Values};
use super::walk::{Listing, is_system_folder, walk};
use super::{
    Configuration, DetectedToolchain, OutputBase, OutputPath, OutputTree, Place, discovery,
    modified,
};
use crate::binary::{ObjectFile, read_text};
use crate::evidence::{Gap, Gaps};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, Repository, SourcePath};

#[derive(Debug, Default)]
pub struct Workspace {
    pub root: Option<PathBuf>,
    pub outputs: Option<OutputTree>,
    pub repositories: Repositories,
    /// Whatever reads from this workspace records here what it could not.
    pub gaps: Gaps,
    pub bazelrc: Bazelrc,
    /// What the rc files give every build.
    pub options: Options,
    /// In some build, at least.
    pub checks_visibility: bool,
    modules: Modules,
    detected: OnceLock<Option<DetectedToolchain>>,
    allows_empty_globs: OnceLock<bool>,
    /// By the events of a build that linkdoc ran, which outrank any link.
    pub(super) reported_execroot: OnceLock<PathBuf>,
}

fn enclosing_root(directory: &Path) -> Option<PathBuf> {
    directory
        .ancestors()
        .find(|directory| has_marker(directory))?
        .canonicalize()
        .ok()
}

fn outputs_of(root: &Path) -> Option<OutputTree> {
    // An rc file that cannot be read is recorded when the workspace reads it again.
    discovery::outputs_of(root, &Bazelrc::read(root, &[], &Gaps::default()))
}

/// The workspace that an input in `outputs` belongs to.
fn owner_of(input: &Path, outputs: &OutputTree) -> Option<PathBuf> {
    // The path as it was typed leads through the workspace's own link, which a copied workspace shares with its original.
    let typed = std::path::absolute(input).ok()?;
    let mut roots = typed.ancestors().filter_map(enclosing_root);
    let through = roots.find(|root| {
        outputs
            .base
            .as_ref()
            .is_none_or(|base| !root.starts_with(&base.path))
    });
    if let Some(root) = through
        && outputs_of(&root).is_some_and(|own| own.root == outputs.root)
    {
        return Some(root);
    }
    outputs.base.as_ref()?.recorded_workspace()
}

impl Workspace {
    /// Finds the workspace from `--workspace`, else from an input that lies in `bazel-out`, else from the working directory.
    pub fn find(given: Option<&Path>, input: Option<&Path>) -> Result<Self> {
        let named = input.and_then(OutputTree::around);
        let mut root = None;
        if let Some(given) = given {
            let real = given
                .canonicalize()
                .with_context(|| format!("cannot open the workspace {}", given.display()))?;
            ensure!(real.is_dir(), "the workspace is not a directory");
            root = Some(real);
        } else if let Some((input, outputs)) = input.zip(named.as_ref()) {
            root = owner_of(input, outputs);
        }
        if root.is_none()
            && let Ok(here) = std::env::current_dir()
        {
            root = enclosing_root(&here);
        }
        let outputs = named.or_else(|| match &root {
            Some(root) => outputs_of(root),
            None => OutputTree::at(Path::new(OUT)),
        });
        Ok(Self::new(root, outputs))
    }

    /// The same workspace after a build, which may have made the first outputs or fetched a repository.
    pub fn refreshed(&self) -> Self {
        let reported = self.reported_execroot.get();
        let outputs = match reported {
            Some(execroot) => OutputTree::at(&execroot.join(OUT)),
            None => self
                .root
                .as_deref()
                .and_then(|root| discovery::outputs_of(root, &self.bazelrc)),
        };
        Self {
            reported_execroot: self.reported_execroot.clone(),
            ..Self::new(self.root.clone(), outputs.or(self.outputs.clone()))
        }
    }

    /// The same workspace, with the outputs of whichever output base was built in last.
    pub fn after_latest_build(self) -> Self {
        let newest = self
            .root
            .as_deref()
            .and_then(|root| discovery::newest_of(root, &self.bazelrc));
        if newest.as_ref().map(|tree| &tree.root) == self.outputs.as_ref().map(|tree| &tree.root) {
            return self;
        }
        Self::new(self.root, newest)
    }

    fn new(root: Option<PathBuf>, outputs: Option<OutputTree>) -> Self {
        tracing::debug!(?root, outputs = ?outputs.as_ref().map(|outputs| &outputs.root), "workspace");
        let base = outputs.as_ref().and_then(|outputs| outputs.base.as_ref());
        let mut prefixes = Vec::new();
        prefixes.extend(
            outputs
                .as_ref()
                .map(|outputs| (outputs.root.clone(), OUT.into())),
        );
        prefixes.extend(base.map(|base| (base.path.clone(), PathBuf::new())));
        prefixes.extend(root.clone().map(|root| (root, PathBuf::new())));
        let gaps = Gaps::new(prefixes);
        let bazelrc = root
            .as_ref()
            .map_or_else(Bazelrc::default, |root| Bazelrc::read(root, &[], &gaps));
        let (options, modules) = (bazelrc.defaults(), Modules::default());
        let repositories = Repositories::read(root.as_deref(), base, &options, &modules, &gaps);
        Self {
            root,
            outputs,
            repositories,
            gaps,
            checks_visibility: !bazelrc.is_always_off("check_visibility"),
            bazelrc,
            options,
            modules,
            detected: OnceLock::new(),
            allows_empty_globs: OnceLock::new(),
            reported_execroot: OnceLock::new(),
        }
    }

    pub fn require_root(&self) -> Result<&Path> {
        self.root
            .as_deref()
            .context("this is not a Bazel workspace; run it in one, or name one with --workspace")
    }

    /// The other workspace that `bazel-out` belongs to, if this one is a copy that was never built.
    pub fn original(&self) -> Option<PathBuf> {
        let recorded = self.output_base()?.recorded_workspace()?;
        if self.root.as_ref() == Some(&recorded) {
            None
        } else {
            Some(recorded)
        }
    }

    pub fn output_base(&self) -> Option<&OutputBase> {
        self.outputs.as_ref()?.base.as_ref()
    }

    /// Whether this user's Bazel made the outputs, for this very workspace. Only then may a program that they name be run.
    pub fn has_own_outputs(&self) -> bool {
        self.output_base()
            .zip(self.root.as_ref())
            .is_some_and(|(base, root)| base.belongs_to(root))
    }

    /// The file that makes the root a workspace's.
    pub fn marker(&self) -> Option<PathBuf> {
        let root = self.root.as_ref()?;
        MARKERS
            .iter()
            .map(|marker| root.join(marker))
            .find(|path| path.is_file())
    }

    /// About when the checkout was made: the time of its oldest root marker.
    pub fn checked_out(&self) -> Option<SystemTime> {
        let root = self.root.as_ref()?;
        MARKERS
            .iter()
            .filter_map(|marker| modified(&root.join(marker)))
            .min()
    }

    /// A text file, or `None` with the reason recorded.
    pub fn read_text(&self, path: &Path) -> Option<String> {
        read_text(path)
            .inspect_err(|error| self.gaps.record_unread(path, error))
            .ok()
    }

    /// Finds on this disk a path from an action's command line. Bazel replants the execroot's
    /// source links on every build, so those come last.
    pub fn locate(&self, path: &Path) -> PathBuf {
        if let Some(output) = self
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.locate(path))
        {
            return output;
        }
        if path.is_absolute() {
            return path.to_owned();
        }
        let mut directories = Vec::new();
        if let Some(base) = self.output_base()
            && path.starts_with("external")
        {
            directories.push(base.path.as_path());
        }
        directories.extend(self.root.as_deref());
        directories.extend(self.outputs.as_ref().map(OutputTree::execroot));
        let mut candidates = directories.iter().map(|directory| directory.join(path));
        candidates
            .find(|path| path.exists())
            .unwrap_or_else(|| path.to_owned())
    }

    /// Fills an empty folder with links, so that an action's paths work from it whichever build came last.
    pub fn plant_execroot(&self, folder: &Path) -> Result<()> {
        let outputs = self.outputs.as_ref().context("there is no bazel-out")?;
        let base = self.output_base().context("there is no output base")?;
        std::os::unix::fs::symlink(&outputs.root, folder.join(OUT))?;
        std::os::unix::fs::symlink(base.external(), folder.join("external"))?;
        for entry in self.require_root()?.read_dir()? {
            let entry = entry?;
            let link = folder.join(entry.file_name());
            if !link.is_symlink() {
                std::os::unix::fs::symlink(entry.path(), link)?;
            }
        }
        Ok(())
    }

    /// Where a package's outputs lie in one configuration.
    pub fn output_directory(
        &self,
        configuration: &Configuration,
        package: &Package,
    ) -> Option<PathBuf> {
        let mut directory = self.outputs.as_ref()?.bin(configuration);
        let repository = &package.repository;
        if !repository.is_main() {
            directory.push("external");
            directory.push(
                self.repositories
                    .directory(repository)
                    .unwrap_or(repository.name()),
            );
        }
        Some(directory.join(&*package.path))
    }

    /// Where a target's objects lie in one configuration.
    pub fn objects_directory(
        &self,
        configuration: &Configuration,
        label: &Label,
    ) -> Option<PathBuf> {
        let package = self.output_directory(configuration, &label.package)?;
        Some(OutputTree::objects_in(&package, &label.name))
    }

    pub fn objects_below(&self, folder: &Path) -> Vec<PathBuf> {
        walk(folder, &self.gaps, &|_, listing: &mut Listing| {
            listing
                .files
                .retain(|name| FileKind::of(name) == FileKind::Object)
        })
    }

    pub fn place(&self, file: &ObjectFile) -> Place {
        Place {
            path: self.action_path(&file.path),
            member: file
                .member
                .as_ref()
                .map(|member| member.name.to_string_lossy().into_owned()),
        }
    }

    /// The path that an action would give a file, which is also the one to show.
    pub fn action_path(&self, file: &Path) -> PathBuf {
        if let Some(output) = self
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.action_path(file))
        {
            return output;
        }
        match self.output_base().map(|base| file.strip_prefix(&base.path)) {
            Some(Ok(fetched)) => fetched.to_owned(),
            _ => self.shown(file),
        }
    }

    /// The source file that an action's path stands for. `None` for generated and system files.
    pub fn source_at(&self, path: &Path) -> Option<SourcePath> {
        if path.is_absolute() {
            let inside = self
                .repositories
                .all()
                .filter_map(|(repository, root)| Some((repository, path.strip_prefix(root).ok()?)));
            let (repository, path) = inside.min_by_key(|(_, path)| path.as_os_str().len())?;
            return Some(SourcePath {
                repository: repository.clone(),
                path: path.to_owned(),
            });
        }
        let path = path.strip_prefix(".").unwrap_or(path);
        if let Ok(external) = path
            .strip_prefix("external")
            .or_else(|_| path.strip_prefix(".."))
        {
            let mut steps = external.iter();
            let repository = self.repositories.of_directory(steps.next()?.to_str()?);
            return Some(SourcePath {
                repository,
                path: steps.as_path().to_owned(),
            });
        }
        if OutputPath::parse(path).is_some() {
            return None;
        }
        Some(SourcePath {
            repository: Repository::default(),
            path: path.to_owned(),
        })
    }

    /// A generated file, by the path that its label gives it.
    pub fn generated_at(&self, path: &Path) -> Option<SourcePath> {
        let output = OutputPath::parse(&Place::parse(path.to_str()?).path)?;
        Some(SourcePath {
            repository: self.repositories.of_directory(&output.repository),
            path: output.path.into(),
        })
    }

    pub fn disk_path(&self, source: &SourcePath) -> Option<PathBuf> {
        Some(
            self.repositories
                .root(&source.repository)?
                .join(&source.path),
        )
    }

    /// A path for people: from the workspace's root where it lies inside.
    pub fn shown(&self, path: &Path) -> PathBuf {
        match self.root.as_ref().map(|root| path.strip_prefix(root)) {
            Some(Ok(inside)) => inside.to_owned(),
            _ => path.to_owned(),
        }
    }

    /// Whether a file is the user's to edit: in the workspace's own tree, and not a link out of it.
    pub fn owns(&self, path: &Path) -> bool {
        let (Some(root), Ok(real)) = (&self.root, path.canonicalize()) else {
            return false;
        };
        real.strip_prefix(root)
            .is_ok_and(|inside| !self.repositories.is_vendored(inside))
            && self
                .output_base()
                .is_none_or(|base| !real.starts_with(&base.path))
    }

    /// `None` where Bazel sees no package.
    pub fn build_file(&self, package: &Package) -> Option<PathBuf> {
        let directory = self
            .repositories
            .root(&package.repository)?
            .join(&*package.path);
        if package.path.is_empty()
            && let Some(file) = self.repositories.top_build_file(&package.repository)
        {
            // It may name the workspace by that one's own name.
            return self.disk_path(
                &self
                    .label(&file.to_string(), &Package::default())?
                    .as_source(),
            );
        }
        let path = BuildFile::NAMES
            .iter()
            .map(|name| directory.join(name))
            .find(|path| path.is_file())?;
        if self.is_ignored(&package.repository, Path::new(&*package.path))
            || self.is_deleted(package)
        {
            return None;
        }
        Some(path)
    }

    /// The folder at or above a package that has a workspace file, though it is not its repository's root.
    pub fn nested_root(&self, package: &Package) -> Option<PathBuf> {
        let root = self.repositories.root(&package.repository)?;
        let mut folders = Path::new(&*package.path)
            .ancestors()
            .filter(|folder| !folder.as_os_str().is_empty());
        folders
            .find(|folder| has_marker(&root.join(folder)))
            .map(Path::to_owned)
    }

    /// By default. An unknown release is taken to.
    pub(super) fn allows_empty_globs(&self) -> bool {
        let pinned = || Release::pinned_in(self.root.as_ref()?);
        let release = || self.output_base().and_then(Release::behind).or_else(pinned);
        *self.allows_empty_globs.get_or_init(|| {
            let is_refused = self.options.is_on("incompatible_disallow_empty_glob");
            !is_refused.unwrap_or_else(|| release().is_some_and(Release::refuses_empty_globs))
        })
    }

    fn is_deleted(&self, package: &Package) -> bool {
        let mut deleted = self
            .options
            .values("deleted_packages")
            .flat_map(|list| list.split(','));
        package.repository.is_main()
            && deleted
                .any(|path| !path.is_empty() && path.trim_start_matches("//") == &*package.path)
    }

    /// Reads a label as a file in `base` writes it, with the repository under the workspace's own name for it.
    pub fn label(&self, text: &str, base: &Package) -> Option<Label> {
        self.repositories.label(text, base, &self.gaps)
    }

    /// A repository's files with accepted names, without ignored folders, mounted repositories and system folders.
    pub fn files(
        &self,
        repository: &Repository,
        accepts: &(impl Fn(&OsStr) -> bool + Sync),
    ) -> Vec<SourcePath> {
        let Some(root) = self.repositories.root(repository) else {
            return Vec::new();
        };
        if !repository.is_main() && !self.may_walk(root) {
            return Vec::new();
        }
        let mut skipped = vec![root.join(".git"), root.join(OUT)];
        skipped.extend(self.output_base().map(|base| base.path.clone()));
        let paths = walk(
            root,
            &self.gaps,
            &|directory: &Path, listing: &mut Listing| {
                if directory != root
                    && self.repositories.is_mounted(directory)
                    && has_marker(directory)
                {
                    *listing = Listing::default();
                    return;
                }
                for name in std::mem::take(&mut listing.links) {
                    let path = directory.join(&name);
                    // A repository rule plants links to the folders of a local repository.
                    let is_planted = directory == root
                        && !repository.is_main()
                        && !name.as_encoded_bytes().starts_with(b"bazel-");
                    if path.is_file() {
                        listing.files.push(name);
                    } else if is_planted && path.is_dir() && self.may_walk(&path) {
                        listing.directories.push(name);
                    }
                }
                listing.files.retain(|name| accepts(name));
                let inside = directory.strip_prefix(root).unwrap_or(directory);
                listing.directories.retain(|name| {
                    !skipped.contains(&directory.join(name))
                        && !self.is_ignored(repository, &inside.join(name))
                });
            },
        );
        let inside = paths.iter().flat_map(|path| path.strip_prefix(root));
        inside
            .map(|path| SourcePath {
                repository: repository.clone(),
                path: path.to_owned(),
            })
            .collect()
    }

    fn may_walk(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().unwrap_or(folder.to_owned());
        let is_in_workspace = self
            .root
            .as_ref()
            .is_some_and(|root| real.starts_with(root));
        if is_in_workspace || !is_system_folder(&real) {
            return true;
        }
        // Bazel plants one link for each folder of `/usr`, and one mention is enough.
        let outermost = real
            .ancestors()
            .filter(|above| above.parent().is_some() && is_system_folder(above))
            .last();
        self.gaps
            .record(Gap::SystemFolder(outermost.unwrap_or(&real).to_owned()));
        false
    }

    pub fn detected_toolchain(&self) -> Option<&DetectedToolchain> {
        self.detected
            .get_or_init(|| self.read_detected_toolchain())
            .as_ref()
    }

    fn read_detected_toolchain(&self) -> Option<DetectedToolchain> {
        let mut files = Vec::new();
        for (repository, root) in self.repositories.all() {
            if repository.name().ends_with("local_config_cc") {
                files.push(root.join("BUILD"));
            }
        }
        // A workspace that moved to Bzlmod has one of each kind.
        let path = super::newest(files)?;
        DetectedToolchain::of(&run_file(&Alone::new(&self.gaps), path.parent()?, "BUILD"))
    }
}

impl Surroundings for Workspace {
    fn label(&self, text: &str, base: &Package) -> Option<Label> {
        Self::label(self, text, base)
    }

    fn root(&self, repository: &Repository) -> Option<PathBuf> {
        self.repositories.root(repository).map(Path::to_owned)
    }

    fn module_name(&self, repository: &Repository) -> String {
        self.repositories.module_name(repository).to_owned()
    }

    fn is_ignored(&self, repository: &Repository, folder: &Path) -> bool {
        self.repositories
            .policy(repository, &self.gaps)
            .is_some_and(|policy| policy.ignores(folder))
            || (repository.is_main() && self.repositories.is_vendored(folder))
    }

    fn repository_default(&self, repository: &Repository, name: &str) -> Option<&Values> {
        self.repositories
            .policy(repository, &self.gaps)?
            .defaults
            .get(name)
    }

    fn has_name_for(&self, repository: &Repository) -> bool {
        repository.is_main()
            || repository.name() == "bazel_tools"
            || self.repositories.declares(repository)
    }

    fn modules(&self) -> &Modules {
        &self.modules
    }

    fn gaps(&self) -> &Gaps {
        &self.gaps
    }
}
