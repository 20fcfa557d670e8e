//! The folder around `bazel-out`, where Bazel keeps repositories, logs and its server's state.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::starlark::Declaration;
use super::{OutputTree, modified};
use crate::binary::read_text;

const COMMAND_LOG: &str = "command.log";
const SAVED_LOG: &str = "linkdoc-last-build.log";
const WORKSPACE_RECORD: &str = "DO_NOT_BUILD_HERE";

#[derive(Clone, Debug)]
pub struct OutputBase {
    pub path: PathBuf,
}

impl OutputBase {
    /// From `<base>/execroot/<workspace>/bazel-out`.
    pub(super) fn around(outputs: &Path) -> Option<Self> {
        let execroots = outputs.ancestors().nth(2)?;
        if !execroots.ends_with("execroot") {
            return None;
        }
        let path = execroots.parent()?.to_owned();
        Some(Self { path })
    }

    pub fn external(&self) -> PathBuf {
        self.path.join("external")
    }

    /// The workspace that Bazel last built into it. A copy may lack the record.
    pub(super) fn recorded_workspace(&self) -> Option<PathBuf> {
        let text = read_text(&self.path.join(WORKSPACE_RECORD)).ok()?;
        Path::new(text.trim_end()).canonicalize().ok()
    }

    /// Whether this user's Bazel made it for the workspace at `root`.
    pub(super) fn belongs_to(&self, root: &Path) -> bool {
        // SAFETY: it takes no argument and cannot fail.
        let user = unsafe { libc::geteuid() };
        let record = self.path.join(WORKSPACE_RECORD).metadata();
        // A folder inside the checkout could have come with it.
        !self.path.starts_with(root)
            && record.is_ok_and(|record| record.uid() == user)
            && self
                .recorded_workspace()
                .is_some_and(|recorded| recorded == root)
    }

    /// The file with the output of the latest build, unless a later command overwrote it.
    pub fn last_build_log(&self, outputs: &OutputTree) -> Option<PathBuf> {
        let last_build = modified(&outputs.actions_folder());
        let logs = [COMMAND_LOG, SAVED_LOG].map(|name| self.path.join(name));
        logs.into_iter()
            .find(|log| modified(log) >= last_build && is_build_log(log))
    }

    /// Any command overwrites `command.log`, and a later `linkdoc explain` has to see the same failure.
    pub(super) fn keep_last_build_log(&self, outputs: &OutputTree) {
        let Some(log) = self.last_build_log(outputs) else {
            return;
        };
        // Without the copy, the failure is still found from its params file.
        if log.ends_with(COMMAND_LOG)
            && let Err(error) = std::fs::copy(&log, self.path.join(SAVED_LOG))
        {
            tracing::debug!("cannot keep {}: {error}", log.display());
        }
    }

    /// After a build of linkdoc's own, the kept log is still the latest that tells of a link.
    pub(super) fn restore_last_build_log(&self) -> Result<()> {
        let Ok(saved) = std::fs::File::options()
            .append(true)
            .open(self.path.join(SAVED_LOG))
        else {
            return Ok(());
        };
        // Bazel 9 writes none.
        let _ = std::fs::remove_file(self.path.join(COMMAND_LOG));
        Ok(saved.set_modified(SystemTime::now())?)
    }
}

/// Most commands are no builds, and Bazel 9 writes no log at all.
fn is_build_log(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| {
        // `cquery`, `aquery` and `--nobuild` close like a build, having run nothing.
        text.contains("Build did NOT complete")
            || (text.contains("Build completed") && !text.contains(" 0 processes."))
    })
}

/// The C++ toolchain that Bazel found on the machine.
#[derive(Clone, Debug)]
pub struct DetectedToolchain {
    pub driver: PathBuf,
    /// It puts these on every link line.
    pub link_flags: Vec<String>,
}

impl DetectedToolchain {
    /// From the BUILD file of `local_config_cc`.
    pub(super) fn of(calls: &[Declaration]) -> Option<Self> {
        let call = calls
            .iter()
            .find(|call| call.attributes.contains_key("tool_paths"))?;
        let driver = call.attributes["tool_paths"]
            .texts()
            .find_map(|entry| entry.strip_prefix("gcc="))?;
        let flags = call
            .attributes
            .get("link_flags")
            .into_iter()
            .flat_map(|flags| flags.texts());
        Some(Self {
            driver: driver.into(),
            link_flags: flags.map(str::to_owned).collect(),
        })
    }
}
