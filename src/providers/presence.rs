//! Which targets have files in a link.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::bazel::Targets;
use crate::binary::ObjectFile;
use crate::failure::Failure;
use crate::label::Label;
use crate::link::Input;

/// Labels are worked out only for the folders that are asked about, so a large link does not open every BUILD file.
#[derive(Default)]
pub struct Presence<'a> {
    files: HashSet<&'a [u8]>,
    by_folder: HashMap<&'a [u8], Vec<&'a Input>>,
    /// Whatever lies outside `bazel-out`.
    others: Vec<&'a Input>,
    configuration: Option<&'a str>,
    by_label: RefCell<HashMap<Label, Vec<&'a Input>>>,
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

impl<'a> Presence<'a> {
    pub fn of(failure: &'a Failure, targets: &Targets<'_>) -> Self {
        let mut presence = Self {
            configuration: failure.configuration.as_deref(),
            ..Self::default()
        };
        let root = targets
            .workspace
            .outputs
            .as_ref()
            .map(|outputs| bytes(&outputs.root));
        for input in failure.link.iter().flat_map(|link| &link.replay.inputs) {
            let path = bytes(&input.file.path);
            let is_new = presence.files.insert(path);
            match path
                .split_once_str("/_objs/")
                .or(path.rsplit_once_str("/"))
                .filter(|_| root.is_some_and(|root| path.starts_with(root)))
            {
                Some((folder, _)) => presence.by_folder.entry(folder).or_default().push(input),
                None => presence.others.extend(is_new.then_some(input)),
            }
        }
        presence
    }

    pub fn has_file(&self, file: &ObjectFile) -> bool {
        self.files.contains(bytes(&file.path))
    }

    pub fn inputs_of(&self, label: &Label, targets: &Targets<'_>) -> Vec<&'a Input> {
        self.by_label
            .borrow_mut()
            .entry(label.clone())
            .or_insert_with(|| self.find_inputs(label, targets))
            .clone()
    }

    fn find_inputs(&self, label: &Label, targets: &Targets<'_>) -> Vec<&'a Input> {
        let workspace = targets.workspace;
        let directory = self
            .configuration
            .and_then(|configuration| workspace.output_directory(configuration, &label.package));
        let folders: BTreeSet<_> = directory
            .iter()
            .flat_map(|directory| {
                [
                    directory.components().collect(),
                    directory
                        .join(&*label.name)
                        .with_file_name("")
                        .components()
                        .collect::<std::path::PathBuf>(),
                ]
            })
            .collect();
        let leaf = label.name.rsplit('/').next().unwrap_or_default();
        let leaf = memchr::memmem::Finder::new(leaf);
        let nearby = folders
            .iter()
            .filter_map(|folder| self.by_folder.get(bytes(folder)))
            .flatten()
            .filter(|input| leaf.find(bytes(&input.file.path)).is_some());
        let is_its = |input: &&&Input| {
            targets
                .label_of(&workspace.place(&input.file))
                .is_some_and(|owner| {
                    owner == *label
                        || targets.call_label(&owner) == *label
                            && targets.declared(&owner).is_none()
                })
        };
        nearby.chain(&self.others).filter(is_its).copied().collect()
    }
}
