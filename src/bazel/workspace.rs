//! The sources and outputs at hand. Either may be missing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::repositories::Repositories;
use super::starlark::BuildFile;
use super::walk::{Listing, walk};
use super::{OutputPath, OutputTree, Place};
use crate::binary::{ObjectFile, read_text};
use crate::label::{Label, Package, Repository, SourcePath};

const MARKERS: [&str; 4] = ["MODULE.bazel", "REPO.bazel", "WORKSPACE", "WORKSPACE.bazel"];

#[derive(Debug, Default)]
pub struct Workspace {
    pub root: Option<PathBuf>,
    pub outputs: Option<OutputTree>,
    pub repositories: Repositories,
}

fn enclosing_root(directory: &Path) -> Option<PathBuf> {
    directory
        .ancestors()
        .find(|directory| {
            MARKERS
                .iter()
                .any(|marker| directory.join(marker).is_file())
        })?
        .canonicalize()
        .ok()
}

impl Workspace {
    /// Finds the workspace from `--workspace`, else from an input that lies in `bazel-out`, else from the working directory.
    pub fn find(given: Option<&Path>, input: Option<&Path>) -> Result<Self> {
        let given = given
            .map(|path| {
                path.canonicalize()
                    .with_context(|| format!("cannot open the workspace {}", path.display()))
            })
            .transpose()?;
        ensure!(
            given.as_ref().is_none_or(|path| path.is_dir()),
            "the workspace is not a directory"
        );
        let here = std::env::current_dir()
            .ok()
            .and_then(|directory| enclosing_root(&directory));
        let real = input.and_then(|input| input.canonicalize().ok());
        let named = real
            .as_deref()
            .and_then(|real| {
                real.ancestors()
                    .find(|directory| directory.ends_with("bazel-out"))
            })
            .and_then(OutputTree::at);
        let owner = named.as_ref().and_then(|outputs| {
            // The path as it was typed leads through the workspace's own link, which a copied workspace shares with its original.
            let typed = std::path::absolute(input?).ok()?;
            let through = typed.ancestors().filter_map(enclosing_root).find(|root| {
                outputs
                    .base
                    .as_ref()
                    .is_none_or(|base| !root.starts_with(base))
            });
            let holds_outputs =
                |root: &PathBuf| Self::outputs_of(root).is_some_and(|own| own.root == outputs.root);
            through
                .filter(holds_outputs)
                .or_else(|| outputs.recorded_workspace().filter(|root| root.is_dir()))
        });
        let root = given.or(owner).or(here);
        let outputs = named.or_else(|| Self::outputs_of(root.as_deref().unwrap_or(Path::new("."))));
        Ok(Self::new(root, outputs))
    }

    /// The same workspace after a build, which may have made the first outputs or fetched a repository.
    pub fn refreshed(&self) -> Self {
        Self::new(
            self.root.clone(),
            self.root
                .as_deref()
                .and_then(Self::outputs_of)
                .or(self.outputs.clone()),
        )
    }

    fn new(root: Option<PathBuf>, outputs: Option<OutputTree>) -> Self {
        let repositories = Repositories::read(
            root.as_deref(),
            outputs.as_ref().and_then(|outputs| outputs.base.as_deref()),
        );
        Self {
            root,
            outputs,
            repositories,
        }
    }

    fn outputs_of(root: &Path) -> Option<OutputTree> {
        // `--symlink_prefix` gives the link another name.
        let renamed = || {
            let entries = root.read_dir().ok()?.flatten().map(|entry| entry.path());
            entries
                .filter(|path| {
                    path.read_link()
                        .is_ok_and(|target| target.ends_with("bazel-out"))
                })
                .min()
        };
        OutputTree::at(&root.join("bazel-out")).or_else(|| OutputTree::at(&renamed()?))
    }

    /// The other workspace that `bazel-out` belongs to, if this one is a copy that was never built.
    pub fn original(&self) -> Option<PathBuf> {
        let recorded = self
            .outputs
            .as_ref()?
            .recorded_workspace()?
            .canonicalize()
            .ok()?;
        (Some(&recorded) != self.root.as_ref()).then_some(recorded)
    }

    pub fn output_base(&self) -> Option<&Path> {
        self.outputs.as_ref()?.base.as_deref()
    }

    /// Finds on this disk a path from an action's command line. Bazel replants the execroot's
    /// source links on every build, so those come last.
    pub fn locate(&self, path: &Path) -> PathBuf {
        if let Some(outputs) = &self.outputs
            && let Ok(below) = path
                .strip_prefix("bazel-out")
                .or_else(|_| path.strip_prefix(&outputs.root))
        {
            return outputs.locate(below);
        }
        if path.is_absolute() {
            return path.to_owned();
        }
        let external = self.output_base().filter(|_| path.starts_with("external"));
        let execroot = self
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.root.parent());
        let mut candidates = external
            .into_iter()
            .chain(self.root.as_deref())
            .chain(execroot)
            .map(|directory| directory.join(path));
        candidates
            .find(|path| path.exists())
            .unwrap_or_else(|| path.to_owned())
    }

    /// Where a package's outputs lie in one configuration.
    pub fn output_directory(&self, configuration: &str, package: &Package) -> Option<PathBuf> {
        let bin = self.outputs.as_ref()?.root.join(configuration).join("bin");
        let repository = &package.repository;
        let root = if repository.is_main() {
            bin
        } else {
            bin.join("external").join(
                self.repositories
                    .directory(repository)
                    .unwrap_or(repository.name()),
            )
        };
        Some(root.join(&*package.path))
    }

    pub fn place(&self, file: &ObjectFile) -> Place {
        let in_outputs = self
            .outputs
            .as_ref()
            .and_then(|outputs| file.path.strip_prefix(&outputs.root).ok())
            .map(|below| Path::new("bazel-out").join(below));
        let in_sources = || {
            [self.output_base(), self.root.as_deref()]
                .into_iter()
                .flatten()
                .find_map(|root| file.path.strip_prefix(root).ok())
        };
        let path = in_outputs.unwrap_or_else(|| in_sources().unwrap_or(&file.path).to_owned());
        Place {
            path,
            member: file
                .member
                .as_ref()
                .map(|member| member.name.to_string_lossy().into_owned()),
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
        let Ok(external) = path
            .strip_prefix("external")
            .or_else(|_| path.strip_prefix(".."))
        else {
            return OutputPath::parse(path).is_none().then(|| SourcePath {
                repository: Repository::default(),
                path: path.to_owned(),
            });
        };
        let mut steps = external.iter();
        Some(SourcePath {
            repository: self.repositories.of_directory(steps.next()?.to_str()?),
            path: steps.as_path().to_owned(),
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
        self.root
            .as_ref()
            .and_then(|root| path.strip_prefix(root).ok())
            .unwrap_or(path)
            .to_owned()
    }

    /// Whether a file is the user's to edit: in the workspace's own tree, and not a link out of it.
    pub fn owns(&self, path: &Path) -> bool {
        let is_fetched = |real: &Path| {
            self.output_base()
                .is_some_and(|base| real.starts_with(base))
        };
        self.root
            .as_ref()
            .zip(path.canonicalize().ok())
            .is_some_and(|(root, real)| real.starts_with(root) && !is_fetched(&real))
    }

    pub fn build_file(&self, package: &Package) -> Option<PathBuf> {
        let directory = self
            .repositories
            .root(&package.repository)?
            .join(&*package.path);
        BuildFile::NAMES
            .iter()
            .map(|name| directory.join(name))
            .find(|path| path.is_file())
    }

    /// Reads a label as a file in `base` writes it, with the repository under the workspace's own name for it.
    pub fn label(&self, text: &str, base: &Package) -> Option<Label> {
        let mut label = Label::parse(text, base)?;
        label.package.repository = self
            .repositories
            .resolve(&label.package.repository, &base.repository);
        Some(label)
    }

    /// A repository's files with accepted names, without ignored folders and nested repositories.
    pub fn files(
        &self,
        repository: &Repository,
        accepts: &(impl Fn(&OsStr) -> bool + Sync),
    ) -> Vec<SourcePath> {
        let Some(root) = self.repositories.root(repository) else {
            return Vec::new();
        };
        let listed = read_text(&root.join(".bazelignore")).unwrap_or_default();
        let mut ignored: Vec<_> = listed
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(|line| root.join(line))
            .collect();
        ignored.extend(
            [root.join(".git"), root.join("bazel-out")]
                .into_iter()
                .chain(self.output_base().map(Path::to_owned)),
        );
        let paths = walk(root, &|directory: &Path, listing: &mut Listing| {
            if directory != root
                && listing
                    .files
                    .iter()
                    .any(|name| MARKERS.iter().any(|marker| name == *marker))
            {
                return *listing = Listing::default();
            }
            // A repository rule plants links to the folders of a local repository.
            let (folders, files): (Vec<_>, Vec<_>) = listing
                .links
                .drain(..)
                .partition(|name| directory.join(name).is_dir());
            listing
                .directories
                .extend(folders.into_iter().filter(|name| {
                    directory == root
                        && !repository.is_main()
                        && !name.to_string_lossy().starts_with("bazel-")
                }));
            listing.files.extend(files);
            listing.files.retain(|name| accepts(name));
            listing
                .directories
                .retain(|name| !ignored.contains(&directory.join(name)));
        });
        paths
            .iter()
            .filter_map(|path| {
                Some(SourcePath {
                    repository: repository.clone(),
                    path: path.strip_prefix(root).ok()?.to_owned(),
                })
            })
            .collect()
    }

    /// The compiler driver that Bazel detected on this machine.
    pub fn detected_driver(&self) -> Option<PathBuf> {
        let (_, root) = self
            .repositories
            .all()
            .find(|(repository, _)| repository.name().ends_with("local_config_cc"))?;
        let build = read_text(&root.join("BUILD")).ok()?;
        Some(build.split_once("\"gcc\": \"")?.1.split_once('"')?.0.into())
    }
}
