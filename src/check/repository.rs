//! The aspect as a repository in the user's cache, for a workspace that has no set-up for it.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::bazel::{ASPECT_FOLDER, Release, modified};
use crate::link::Toolchain;

const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const FILES: [(&str, &str); 9] = [
    ("WORKSPACE", ""),
    ("REPO.bazel", ""),
    ("BUILD.bazel", include_str!("../../bazel/BUILD.bazel")),
    ("actions.bzl", include_str!("../../bazel/actions.bzl")),
    ("contents.bzl", include_str!("../../bazel/contents.bzl")),
    ("defs.bzl", include_str!("../../bazel/defs.bzl")),
    ("launcher.bzl", include_str!("../../bazel/launcher.bzl")),
    ("toolchain.bzl", include_str!("../../bazel/toolchain.bzl")),
    ("tools/BUILD.bazel", include_str!("../../bazel/tools.BUILD")),
];

/// Both can run on one target, so each writes to a folder of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AspectCopy {
    Module,
    Check,
}

impl AspectCopy {
    pub fn folder(self) -> String {
        match self {
            Self::Module => ASPECT_FOLDER.to_owned(),
            Self::Check => format!("{ASPECT_FOLDER}_check"),
        }
    }

    /// The text of `setup.bzl`.
    fn setup(self, release: Release) -> String {
        let loads = if release.has_cpp_built_in() {
            ""
        } else {
            "load(\"@rules_cc//cc/common:cc_common.bzl\", \"cc_common\")\n\
             load(\"@rules_cc//cc/common:cc_info.bzl\", \"CcInfo\")\n"
        };
        let (tools, enforces) = match self {
            Self::Module => ("//", "True"),
            Self::Check => ("//tools", "False"),
        };
        let optional =
            |label: Option<&str>| label.map_or("None".to_owned(), |label| format!("{label:?}"));
        format!(
            include_str!("setup.bzl.template"),
            loads = loads,
            folder = self.folder(),
            enforces = enforces,
            tools = tools,
            toolchain_alias = optional(release.toolchain_alias()),
            runtimes_type = optional(release.runtimes_toolchain_type()),
        )
    }
}

/// The canonical name that `--override_repository` brings into being. Under Bzlmod a repository
/// needs an owner to take its view of other repositories from, so the name places it under an
/// extension that every workspace has.
pub fn name(separator: char) -> String {
    format!("bazel_tools{separator}xcode_configure_extension{separator}linkdoc_check")
}

/// Fills the module's `@linkdoc_tools`.
pub fn write_tools(release: Release, directory: &Path) -> Result<()> {
    copy_tools(directory)?;
    Ok(std::fs::write(
        directory.join("setup.bzl"),
        AspectCopy::Module.setup(release),
    )?)
}

/// What `bazel/tools.BUILD` lists. The binary is a copy, since a sandbox may hide the original.
fn copy_tools(directory: &Path) -> Result<()> {
    std::fs::create_dir_all(directory)?;
    std::fs::write(directory.join("host.stamp"), host_stamp())?;
    std::fs::copy(std::env::current_exe()?, directory.join("linkdoc"))?;
    Ok(())
}

/// Installing a library changes the time of its folder.
fn host_stamp() -> String {
    let folders = Toolchain::from_environment().search.libraries;
    digest_of(Vec::from_iter(
        folders.iter().map(|folder| (folder, modified(folder))),
    ))
}

fn digest_of(state: impl std::hash::Hash) -> String {
    format!(
        "{:016x}",
        foldhash::quality::FixedState::default().hash_one(state)
    )
}

/// Makes the repository, unless one for this binary, this Bazel and these system libraries is there already.
pub fn prepare(release: Release) -> Result<PathBuf> {
    let binary = std::env::current_exe()?;
    let setup = AspectCopy::Check.setup(release);
    let cache = cache_home()?.join("linkdoc");
    let directory = cache.join(digest_of((
        &binary,
        modified(&binary),
        &setup,
        host_stamp(),
    )));
    if !directory.is_dir() {
        create(&cache, &directory, &setup)
            .with_context(|| format!("cannot write to {}", cache.display()))?;
    }
    Ok(directory)
}

fn cache_home() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("XDG_CACHE_HOME")
        && Path::new(&path).is_absolute()
    {
        return Ok(path.into());
    }
    let home = std::env::home_dir().context("HOME is not set")?;
    Ok(home.join(".cache"))
}

fn create(cache: &Path, directory: &Path, setup: &str) -> Result<()> {
    std::fs::create_dir_all(cache)?;
    for entry in cache.read_dir()?.flatten() {
        let path = entry.path();
        if is_old_repository(&path) {
            std::fs::remove_dir_all(path)?;
        }
    }
    let new = tempfile::tempdir_in(cache)?;
    copy_tools(&new.path().join("tools"))?;
    for (name, text) in FILES.into_iter().chain([("setup.bzl", setup)]) {
        std::fs::write(new.path().join(name), text)?;
    }
    match std::fs::rename(new.path(), directory) {
        // Another run may have made the same one meanwhile.
        Err(error) if !directory.is_dir() => Err(error.into()),
        _ => Ok(()),
    }
}

fn is_old_repository(path: &Path) -> bool {
    let Some(time) = modified(path) else {
        return false;
    };
    time.elapsed().is_ok_and(|age| age > MAX_AGE) && path.join("defs.bzl").exists()
}
