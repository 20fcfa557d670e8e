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

/// The canonical name that `--override_repository` brings into being. Under Bzlmod a repository
/// needs an owner to take its view of other repositories from, so the name places it under an
/// extension that every workspace has.
pub fn name(separator: char) -> String {
    format!("bazel_tools{separator}xcode_configure_extension{separator}linkdoc_check")
}

/// Fills a folder with what `bazel/tools.BUILD` lists. The binary is a copy, since a sandbox may
/// hide the original.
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
    let cache = cache_home()?.join("linkdoc");
    let directory = cache.join(fingerprint(&binary, toolchain));
    if !directory.is_dir() {
        create(&cache, &directory, toolchain)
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

fn fingerprint(binary: &Path, toolchain: &Toolchain) -> String {
    let mut state = vec![(binary, modified(binary))];
    // Installing a library changes the time of its folder.
    for folder in &toolchain.search.libraries {
        state.push((folder, modified(folder)));
    }
    let hash = foldhash::quality::FixedState::default().hash_one(state);
    format!("{hash:016x}")
}

fn create(cache: &Path, directory: &Path, toolchain: &Toolchain) -> Result<()> {
    std::fs::create_dir_all(cache)?;
    for entry in cache.read_dir()?.flatten() {
        let path = entry.path();
        if is_old_repository(&path) {
            std::fs::remove_dir_all(path)?;
        }
    }
    let new = tempfile::tempdir_in(cache)?;
    write_tools(toolchain, &new.path().join("tools"))?;
    let folder_line = format!("FOLDER = \"{OUTPUT_FOLDER}\"");
    for (name, text) in FILES {
        let text = text
            .replace("@linkdoc_tools//:", "//tools:")
            .replace("FOLDER = \"_linkdoc\"", &folder_line);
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
