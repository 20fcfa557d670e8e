//! The folder around `bazel-out`, where Bazel keeps repositories, logs and its server's state.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::starlark::Declaration;
use crate::binary::read_text;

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
