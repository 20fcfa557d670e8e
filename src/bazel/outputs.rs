//! `bazel-out` on disk.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;

use super::place::{MAPPED, OBJECTS, OUT, SOLIB};
use super::release::PARAMS_SUFFIXES;
use super::walk::{Listing, walk};
use super::{Configuration, OutputBase, Place};
use crate::binary::read_text;
use crate::evidence::Gaps;

/// How the folders start that hold the outputs of linkdoc's own aspect.
pub const ASPECT_FOLDER: &str = "_linkdoc";

/// `None` for a file that is not there.
pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
}

pub fn newest(paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let dated = paths
        .into_iter()
        .filter_map(|path| Some((modified(&path)?, path)));
    dated.max().map(|(_, path)| path)
}

#[derive(Clone, Debug)]
pub struct OutputTree {
    /// The real path of `bazel-out`.
    pub root: PathBuf,
    /// `None` for a tree that was copied out of its output base.
    pub base: Option<OutputBase>,
}

impl OutputTree {
    /// For a real path. A link asks this of every input, and comparing steps costs far more than comparing bytes.
    pub fn holds(&self, path: &Path) -> bool {
        let [path, root] = [path, &self.root].map(|own| own.as_os_str().as_encoded_bytes());
        path.strip_prefix(root)
            .is_some_and(|rest| rest.starts_with(b"/"))
    }

    pub(super) fn at(path: &Path) -> Option<Self> {
        let root = path.canonicalize().ok()?;
        if !root.is_dir() {
            return None;
        }
        let base = OutputBase::around(&root);
        Some(Self { root, base })
    }

    /// The tree that a file lies in.
    pub(super) fn around(file: &Path) -> Option<Self> {
        let real = file.canonicalize().ok()?;
        Self::at(
            real.ancestors()
                .find(|directory| directory.ends_with(OUT))?,
        )
    }

    pub fn execroot(&self) -> &Path {
        self.root.parent().unwrap_or(&self.root)
    }

    /// The file for an action's path, if that is an output's.
    pub(super) fn locate(&self, path: &Path) -> Option<PathBuf> {
        let below = path
            .strip_prefix(OUT)
            .or_else(|_| path.strip_prefix(&self.root))
            .ok()?;
        let path = self.root.join(below);
        if !below.as_os_str().as_encoded_bytes().contains_str(SOLIB) {
            return Some(path);
        }
        let Ok(target) = path.read_link() else {
            return Some(path);
        };
        // A `_solib` link is absolute, so in a copy it points at the original.
        match Place::parse(&target.to_string_lossy())
            .path
            .strip_prefix(OUT)
        {
            Ok(below) => Some(self.root.join(below)),
            Err(_) => Some(path.canonicalize().unwrap_or(path)),
        }
    }

    /// The path that an action would give a file of this tree.
    pub(super) fn action_path(&self, file: &Path) -> Option<PathBuf> {
        Some(Path::new(OUT).join(file.strip_prefix(&self.root).ok()?))
    }

    pub fn bin(&self, configuration: &Configuration) -> PathBuf {
        self.root.join(configuration.name()).join("bin")
    }

    pub fn configurations(&self, gaps: &Gaps) -> Vec<Configuration> {
        let names = Listing::of(&self.root, gaps).directories;
        let mut found: Vec<_> = names
            .iter()
            .map(|name| Configuration(name.to_string_lossy().into_owned()))
            .collect();
        found.retain(|configuration| self.bin(configuration).is_dir());
        found.sort();
        found
    }

    /// The real path behind one that path mapping wrote. `own` is the configuration of the action, whose inputs may be of others.
    pub fn unmapped(
        &self,
        path: &Path,
        own: Option<&Configuration>,
        gaps: &Gaps,
    ) -> Option<PathBuf> {
        let below = path.strip_prefix(MAPPED).ok()?;
        let file_in =
            |configuration: &Configuration| self.root.join(configuration.name()).join(below);
        let own = own.map(file_in);
        let found = match own.clone().filter(|path| path.exists()) {
            Some(path) => Some(path),
            None => newest(self.configurations(gaps).iter().map(file_in)),
        };
        self.action_path(&found.or(own)?)
    }

    /// Where a target's objects lie, given the folder of its package's outputs.
    pub fn objects_in(package: &Path, name: &str) -> PathBuf {
        package.join(OBJECTS).join(name)
    }

    /// Each path that the object of a source with this stem can have.
    pub fn objects_named(folder: &Path, stem: &str) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for number in ["", "0/", "1/"] {
            for extension in [".pic.o", ".o", ".obj"] {
                paths.push(folder.join(format!("{number}{stem}{extension}")));
            }
        }
        paths
    }

    /// The params file of the action that makes an output.
    pub fn params_of(output: &Path) -> Option<PathBuf> {
        newest(PARAMS_SUFFIXES.map(|suffix| {
            let mut name = output.as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        }))
    }

    /// The params files whose output is missing, as a failed link leaves them. Newest first.
    pub fn params_without_output(&self, gaps: &Gaps) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for params in self.files(&|name| name.as_encoded_bytes().ends_with(b".params"), gaps) {
            let path = params.to_string_lossy();
            let output = PARAMS_SUFFIXES
                .iter()
                .find_map(|suffix| path.strip_suffix(suffix));
            if output.is_some_and(|output| !Path::new(output).exists()) {
                found.push(params);
            }
        }
        found.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
        found
    }

    /// Each build makes this folder anew.
    pub(super) fn actions_folder(&self) -> PathBuf {
        self.root.join("_tmp/actions")
    }

    /// When the latest build started. A download may touch its folder even after the build has closed its log.
    pub fn last_build_start(&self) -> Option<SystemTime> {
        let folder = self.actions_folder().metadata().ok()?;
        [folder.created(), folder.modified()]
            .into_iter()
            .flatten()
            .min()
    }

    /// The logs of the tests that failed in the latest build. A test's report tells how it ended.
    pub fn failed_test_logs(&self, gaps: &Gaps) -> Vec<PathBuf> {
        let (started, mut logs) = (self.last_build_start(), Vec::new());
        for configuration in self.configurations(gaps) {
            let folder = self.root.join(configuration.name()).join("testlogs");
            if folder.is_dir() {
                logs.extend(walk(&folder, gaps, &|_, listing: &mut Listing| {
                    listing.files.retain(|name| name == "test.log")
                }));
            }
        }
        let has_passed =
            |report: String| !report.contains("<error") && !report.contains("<failure");
        logs.retain(|log| {
            modified(log) >= started && !read_text(&log.with_extension("xml")).is_ok_and(has_passed)
        });
        logs
    }

    /// What the latest build's failed actions wrote to standard error. `None` where Bazel left no such folder.
    pub fn action_errors(&self, gaps: &Gaps) -> Option<Vec<PathBuf>> {
        let folder = self.actions_folder();
        if !folder.is_dir() {
            return None;
        }
        let mut names = Listing::of(&folder, gaps).files;
        names.retain(|name| name.as_encoded_bytes().starts_with(b"stderr-"));
        names.sort();
        Some(names.iter().map(|name| folder.join(name)).collect())
    }

    /// The files with accepted names, without the second copies that runfiles and `_solib` hold.
    pub fn files(&self, accepts: &(impl Fn(&OsStr) -> bool + Sync), gaps: &Gaps) -> Vec<PathBuf> {
        walk(&self.root, gaps, &|_, listing: &mut Listing| {
            listing
                .directories
                .retain(|name| !holds_copies(&name.to_string_lossy()));
            listing.files.retain(|name| accepts(name));
        })
    }
}

fn holds_copies(folder: &str) -> bool {
    folder.ends_with(".runfiles")
        || folder.starts_with(SOLIB)
        || folder.starts_with(ASPECT_FOLDER)
        || folder.ends_with(".lto")
        || ["_tmp", "testlogs", "_virtual_includes"].contains(&folder)
}
