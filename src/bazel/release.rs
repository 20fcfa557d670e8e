//! What differs between Bazel's releases. Nothing else looks at a release's number.

use std::path::Path;

use super::OutputBase;
use super::options::Options;
use crate::binary::read_text;

/// A link's params file is named after its output, with `-2` up to Bazel 7 and `-0` from 8.
pub const PARAMS_SUFFIXES: [&str; 4] = ["-2.params", "-0.params", "-1.params", "-3.params"];
/// The latest command's output. From Bazel 9 it is written only on request.
pub const COMMAND_LOG: &str = "command.log";
const NEWEST_KNOWN: u32 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    major: u32,
}

impl Release {
    /// From `8.1.0` or `release 8.1.0`. A build from source has no number, and counts as the newest.
    pub fn named(text: &str) -> Self {
        let number = text.trim().trim_start_matches("release ");
        let major = number.split('.').next().and_then(|word| word.parse().ok());
        Self {
            major: major.unwrap_or(NEWEST_KNOWN),
        }
    }

    /// The one that last used an output base.
    pub(super) fn behind(base: &OutputBase) -> Option<Self> {
        let label = read_text(&base.path.join("install/build-label.txt")).ok()?;
        Some(Self::named(&label))
    }

    /// The one that a workspace's .bazelversion names by number.
    pub(super) fn pinned_in(root: &Path) -> Option<Self> {
        let text = read_text(&root.join(".bazelversion")).ok()?;
        let major = text.trim().split('.').next()?.parse().ok()?;
        Some(Self { major })
    }

    /// Unless it is given `--enable_workspace`.
    pub(super) fn ignores_workspace(self) -> bool {
        self.major >= 8
    }

    /// Unless a flag or the call says otherwise.
    pub(super) fn refuses_empty_globs(self) -> bool {
        self.major >= 8
    }

    /// Bazel 9 analyses everything again after a command with `--nofetch`.
    pub(super) fn offline_option(self) -> &'static str {
        if self.major < 9 {
            "--nofetch"
        } else {
            "--repository_disable_download"
        }
    }

    /// The character between the parts of a canonical repository name.
    pub fn name_separator(self, options: &Options) -> char {
        let opts_in = options.is_on("incompatible_use_plus_in_repo_names") == Some(true);
        if self.major < 8 && !opts_in { '~' } else { '+' }
    }

    /// Otherwise `CcInfo` and `cc_common` have to be loaded from rules_cc.
    pub fn has_cpp_built_in(self) -> bool {
        self.major < 9
    }

    /// The target that gives the C++ toolchain, where a flag can still keep that from being resolved like any other.
    pub fn toolchain_alias(self) -> Option<&'static str> {
        (self.major < 8).then_some("@bazel_tools//tools/cpp:optional_current_cc_toolchain")
    }

    /// The type of the toolchain that adds libraries to every C++ target.
    pub fn runtimes_toolchain_type(self) -> Option<&'static str> {
        (self.major >= 9).then_some("@bazel_tools//tools/cpp:cc_runtimes_toolchain_type")
    }

    /// The option that downloads the outputs whose whole path matches a pattern.
    pub fn download_option(self) -> &'static str {
        if self.major < 7 {
            "--experimental_remote_download_regex"
        } else {
            "--remote_download_regex"
        }
    }

    pub(super) fn downloads_all_by_default(self) -> bool {
        self.major < 7
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_a_label() {
        let majors = [
            "release 6.6.0\n",
            "9.0.0- (@non-git)",
            "10.0.0-pre.1",
            "development version",
        ]
        .map(|text| Release::named(text).major);
        assert_eq!(majors, [6, 9, 10, NEWEST_KNOWN]);
    }
}
