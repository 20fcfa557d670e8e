//! The list in a `.bzl` file that an attribute's values come from.

use std::ops::Range;
use std::sync::Arc;

use super::{Target, Targets, quotes};
use crate::bazel::starlark::{BuildFile, Surroundings, list_literals};
use crate::label::Label;

const MAX_FILES: usize = 50;

#[derive(Debug)]
pub struct SharedList {
    /// The variable or the function whose definition holds it.
    pub holder: String,
    pub file: Arc<BuildFile>,
    pub span: Range<usize>,
}

impl Targets<'_> {
    /// The one that has the most of them, unless the target's own call has some too.
    pub fn list_behind(&self, target: &Target, attribute: &str) -> Option<SharedList> {
        let values: Vec<_> = target.attribute(attribute).texts().collect();
        let call = &target.file.text[target.call.as_ref()?.span.clone()];
        if call.contains("glob(") || values.iter().any(|value| quotes(call, file_name(value))) {
            return None;
        }
        let mut lists = Vec::new();
        for label in self.files_loaded_by(target) {
            let Some(path) = self
                .workspace
                .disk_path(&label.as_source())
                .filter(|path| path.exists())
            else {
                continue;
            };
            // Evaluation has named a file that cannot be read.
            let Ok(file) = BuildFile::read(&path).map(Arc::new) else {
                continue;
            };
            for list in list_literals(&label, &file.text) {
                let shared = list
                    .strings
                    .iter()
                    .filter(|text| values.iter().any(|value| is_made_of(value, text)))
                    .count();
                if shared * 2 > list.strings.len() {
                    lists.push((
                        shared,
                        SharedList {
                            holder: list.holder,
                            file: file.clone(),
                            span: list.span,
                        },
                    ));
                }
            }
        }
        lists
            .into_iter()
            .rev()
            .max_by_key(|(shared, _)| *shared)
            .map(|(_, list)| list)
    }

    /// In the target's own repository, the nearest first.
    pub fn files_loaded_by(&self, target: &Target) -> Vec<Label> {
        let own = &target.label.package;
        let mut files = Vec::new();
        let mut pending = self
            .package(own)
            .map_or_else(Vec::new, |package| package.loads.clone());
        while !pending.is_empty() && files.len() < MAX_FILES {
            for file in std::mem::take(&mut pending) {
                if file.package.repository == own.repository && !files.contains(&file) {
                    pending.extend(self.workspace.modules().loads_of(&file));
                    files.push(file);
                }
            }
        }
        files
    }
}

fn file_name(value: &str) -> &str {
    value.rsplit(['/', ':']).next().unwrap_or(value)
}

/// A macro may put a folder in front of each string.
fn is_made_of(value: &str, text: &str) -> bool {
    !text.is_empty()
        && value
            .strip_suffix(text)
            .is_some_and(|start| start.is_empty() || start.ends_with(['/', ':']))
}
