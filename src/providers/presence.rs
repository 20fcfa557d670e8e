//! Which targets have files in a link.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::bazel::{Configuration, Edge, Place, Setup, Targets, Verb, split_at_objects};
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
    failure: Option<&'a Failure>,
    linked: OnceCell<[BTreeSet<Label>; 2]>,
    linked_listers: RefCell<HashMap<PathBuf, Option<Label>>>,
    by_label: RefCell<HashMap<Label, Vec<&'a LinkInput>>>,
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

impl<'a> Presence<'a> {
    pub fn of(failure: &'a Failure, targets: &Targets<'_>) -> Self {
        let mut presence = Self {
            configuration: failure.configuration.as_ref(),
            failure: Some(failure),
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

    /// As `Targets::label_of`, but of several targets that list a prebuilt file, it is one that this link has.
    pub fn label_of(&self, place: &Place, targets: &Targets<'_>) -> Option<Label> {
        let label = targets.label_of(place)?;
        let Some(failure) = self.failure.filter(|_| !place.is_loose_output()) else {
            return Some(label);
        };
        let mut known = self.linked_listers.borrow_mut();
        let lister = known.entry(place.path.clone()).or_insert_with(|| {
            let is_prebuilt = targets.ships(&label, place);
            let linked =
                is_prebuilt.then(|| self.linked.get_or_init(|| linked_by(failure, targets)))?;
            linked.iter().find_map(|all| {
                let lister = all
                    .get(&label)
                    .or_else(|| all.iter().find(|own| targets.ships(own, place)));
                lister.cloned()
            })
        });
        Some(lister.clone().unwrap_or(label))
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
            self.label_of(&workspace.place(&input.file), targets)
                .as_ref()
                == Some(label)
        });
        inputs
    }
}

/// What the failed program links, by the edges that its flags and its platform leave on, and by any edge.
fn linked_by(failure: &Failure, targets: &Targets<'_>) -> [BTreeSet<Label>; 2] {
    let (invocation, configuration) = (failure.invocation.as_ref(), failure.configuration.as_ref());
    let setup = Setup::new(
        targets,
        &failure.flags,
        invocation,
        Verb::Build,
        configuration,
        None,
    );
    let may_be_on = |edge: &Edge| {
        let requirement = edge
            .guard
            .as_ref()
            .map(|guard| targets.requirement(&edge.from.package, guard));
        edge.can_link() && requirement.is_none_or(|own| setup.holds(&own) != Some(false))
    };
    let program = BTreeSet::from_iter(failure.target.clone());
    [
        targets.closure_of_all(program.clone(), may_be_on),
        targets.closure_of_all(program, Edge::can_link),
    ]
}
