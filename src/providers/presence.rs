//! Which targets have files in a link.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::bazel::{Configuration, Targets, split_at_objects};
use crate::binary::ObjectFile;
use crate::failure::Failure;
use crate::label::Label;
use crate::link::LinkInput;

/// Labels are worked out only for the folders that are asked about, so a large link does not open every BUILD file.
#[derive(Default)]
pub struct Presence<'a> {
    files: HashSet<&'a [u8]>,
    by_folder: HashMap<&'a [u8], Vec<&'a LinkInput>>,
    /// Whatever lies outside `bazel-out`.
    others: Vec<&'a LinkInput>,
    configuration: Option<&'a Configuration>,
    program: Option<&'a Label>,
    by_label: RefCell<HashMap<Label, Vec<&'a LinkInput>>>,
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

impl<'a> Presence<'a> {
    pub fn of(failure: &'a Failure, targets: &Targets<'_>) -> Self {
        let mut presence = Self {
            configuration: failure.configuration.as_ref(),
            program: failure.target.as_ref(),
            ..Self::default()
        };
        let outputs = targets.workspace.outputs.as_ref();
        let inputs = failure.replay().map_or(&[][..], |replay| &replay.inputs);
        presence.files.reserve(inputs.len());
        for input in inputs {
            let path = bytes(&input.file.path);
            let is_new = presence.files.insert(path);
            if outputs.is_some_and(|outputs| outputs.holds(&input.file.path))
                && let Some((folder, _)) =
                    split_at_objects(path).or_else(|| path.rsplit_once_str("/"))
            {
                presence.by_folder.entry(folder).or_default().push(input);
            } else if is_new {
                presence.others.push(input);
            }
        }
        presence
    }

    pub fn has_file(&self, file: &ObjectFile) -> bool {
        self.files.contains(bytes(&file.path))
    }

    pub fn inputs_of(&self, label: &Label, targets: &Targets<'_>) -> Vec<&'a LinkInput> {
        let mut known = self.by_label.borrow_mut();
        known
            .entry(label.clone())
            .or_insert_with(|| self.find_inputs(label, targets))
            .clone()
    }

    fn find_inputs(&self, label: &Label, targets: &Targets<'_>) -> Vec<&'a LinkInput> {
        let workspace = targets.workspace;
        let mut folders = BTreeSet::<PathBuf>::new();
        if let Some(directory) = self
            .configuration
            .and_then(|configuration| workspace.output_directory(configuration, &label.package))
        {
            // A slash in a target's name puts its libraries in a folder of their own.
            folders.insert(
                directory
                    .join(&*label.name)
                    .with_file_name("")
                    .components()
                    .collect(),
            );
            folders.insert(directory.components().collect());
        }
        let leaf =
            memchr::memmem::Finder::new(label.name.rsplit('/').next().unwrap_or(&label.name));
        let nearby = folders
            .iter()
            .filter_map(|folder| self.by_folder.get(bytes(folder)))
            .flatten();
        let mut inputs: Vec<_> = nearby
            .filter(|input| leaf.find(bytes(&input.file.path)).is_some())
            .copied()
            .collect();
        inputs.extend(&self.others);
        inputs.retain(|input| {
            targets
                .label_within(&workspace.place(&input.file), self.program)
                .as_ref()
                == Some(label)
        });
        inputs
    }
}
