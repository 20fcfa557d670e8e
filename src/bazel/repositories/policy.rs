//! What a repository says of its own packages, in REPO.bazel and `.bazelignore`.

use std::path::{Path, PathBuf};

use super::files::{Alone, run_file};
use crate::bazel::starlark::{Attributes, glob_matches};
use crate::binary::read_text;
use crate::evidence::Gaps;

#[derive(Debug, Default)]
pub struct PackagePolicy {
    /// The arguments of `repo()`.
    pub defaults: Attributes,
    ignored_folders: Vec<PathBuf>,
    ignored_patterns: Vec<String>,
}

impl PackagePolicy {
    pub fn read(root: &Path, gaps: &Gaps) -> Self {
        let mut policy = Self::default();
        for call in run_file(&Alone::new(gaps), root, "REPO.bazel") {
            match &*call.rule.name {
                "repo" => policy.defaults = call.attributes,
                "ignore_directories" => policy
                    .ignored_patterns
                    .extend(call.positional.texts().map(str::to_owned)),
                _ => {}
            }
        }
        // Bazel reads its labels in the root package.
        let visibility = policy.defaults.get_mut("default_visibility");
        for item in visibility.into_iter().flat_map(|values| &mut values.items) {
            if !item.text.contains("//") && !item.text.starts_with('@') {
                item.text = format!("//:{}", item.text.trim_start_matches(':')).into();
            }
        }
        let list = root.join(".bazelignore");
        if list.exists() {
            match read_text(&list) {
                Ok(text) => {
                    let names = text
                        .lines()
                        .map(str::trim)
                        .filter(|line| !line.is_empty() && !line.starts_with('#'));
                    policy
                        .ignored_folders
                        .extend(names.map(|name| PathBuf::from(name.trim_start_matches("./"))));
                }
                Err(error) => gaps.record_unread(&list, error),
            }
        }
        policy
    }

    /// `folder` is from the repository's root.
    pub fn ignores(&self, folder: &Path) -> bool {
        let mut above = folder
            .ancestors()
            .filter_map(Path::to_str)
            .filter(|path| !path.is_empty());
        self.ignored_folders
            .iter()
            .any(|ignored| folder.starts_with(ignored))
            || above.any(|path| {
                self.ignored_patterns
                    .iter()
                    .any(|pattern| glob_matches(pattern, path))
            })
    }
}
