//! The aspect as a repository in the user's cache, for a workspace that has no set-up for it.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::summary::summarize_system;
use crate::bazel::modified;
use crate::link::Toolchain;

pub const OUTPUT_FOLDER: &str = "_linkdoc_check";
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The canonical name that `--override_repository` brings into being. Under Bzlmod a repository needs an owner
/// to take its view of other repositories from, so the name places it under an extension that every workspace has.
pub fn name(separator: char) -> String {
    format!("bazel_tools{separator}xcode_configure_extension{separator}linkdoc_check")
}

/// Fills a folder with what `bazel/tools.BUILD` lists. The binary is a copy, since a sandbox may hide the original.
pub fn write_tools(toolchain: &Toolchain, directory: &Path) -> Result<()> {
    summarize_system(toolchain, directory)?;
    std::fs::copy(std::env::current_exe()?, directory.join("linkdoc"))?;
    Ok(())
}

const FILES: [(&str, &str); 5] = [
    ("WORKSPACE", ""),
    ("REPO.bazel", ""),
    ("BUILD.bazel", include_str!("../../bazel/BUILD.bazel")),
    ("defs.bzl", include_str!("../../bazel/defs.bzl")),
    ("tools/BUILD.bazel", include_str!("../../bazel/tools.BUILD")),
];

/// Makes the repository, unless one for this binary and these system libraries is there already.
pub fn prepare(toolchain: &Toolchain) -> Result<PathBuf> {
    let binary = std::env::current_exe()?;
    let from_home = || Some(std::env::home_dir()?.join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(from_home)
        .context("HOME is not set")?
        .join("linkdoc");
    // Installing a library changes the time of its folder.
    let state: Vec<_> = [&binary]
        .into_iter()
        .chain(&toolchain.library_dirs)
        .map(|path| (path, modified(path)))
        .collect();
    let directory = cache.join(format!(
        "{:016x}",
        foldhash::quality::FixedState::default().hash_one(state)
    ));
    if directory.is_dir() {
        return Ok(directory);
    }
    let make = || -> Result<()> {
        std::fs::create_dir_all(&cache)?;
        let is_old = |path: &PathBuf| {
            modified(path)
                .and_then(|time| time.elapsed().ok())
                .is_some_and(|age| age > MAX_AGE)
                && path.join("defs.bzl").exists()
        };
        cache
            .read_dir()?
            .flatten()
            .map(|entry| entry.path())
            .filter(is_old)
            .try_for_each(std::fs::remove_dir_all)?;
        let new = tempfile::tempdir_in(&cache)?;
        write_tools(toolchain, &new.path().join("tools"))?;
        for (name, text) in FILES {
            std::fs::write(
                new.path().join(name),
                text.replace("@linkdoc_tools//:", "//tools:").replace(
                    "FOLDER = \"_linkdoc\"",
                    &format!("FOLDER = \"{OUTPUT_FOLDER}\""),
                ),
            )?;
        }
        // Another run may have made the same one meanwhile.
        Ok(std::fs::rename(new.path(), &directory).or_else(|error| {
            if directory.is_dir() {
                Ok(())
            } else {
                Err(error)
            }
        })?)
    };
    make().with_context(|| format!("cannot write to {}", cache.display()))?;
    Ok(directory)
}
