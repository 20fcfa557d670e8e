//! A shared object's symbol table does not say who made a reference. The objects that it was linked from do.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Reader, Undefined, Use};
use crate::bazel::{OutputTree, Place, Workspace};
use crate::binary::ObjectFile;
use crate::link::{LinkLine, Reference, references_in, replay};

/// What a library was made from.
struct Makings {
    library: Place,
    line: Option<LinkLine>,
    objects: Vec<ObjectFile>,
}

impl Reader<'_> {
    pub(super) fn look_into_shared_objects(&self, undefined: &mut [Undefined]) {
        let workspace = self.workspace();
        let places = undefined
            .iter()
            .flat_map(|undefined| &undefined.uses)
            .flat_map(|used| &used.place);
        let libraries: BTreeSet<_> = places
            .filter(|place| place.is_shared() && place.is_output())
            .collect();
        let mut makings = Vec::new();
        for library in libraries {
            makings.push(Makings {
                library: library.clone(),
                line: self.own_link(library),
                objects: self.own_objects(library),
            });
        }
        let inside: BTreeMap<_, _> = makings
            .into_par_iter()
            .map(|makings| (makings.library.clone(), references(makings, workspace)))
            .collect();
        for undefined in undefined {
            for used in std::mem::take(&mut undefined.uses) {
                let library = used.place.as_ref().and_then(|place| inside.get(place));
                match library.and_then(|references| references.get(&undefined.symbol.spelled)) {
                    Some(within) => undefined.uses.extend(
                        within
                            .iter()
                            .map(|reference| Use::of(workspace, reference.clone())),
                    ),
                    None => undefined.uses.push(used),
                }
            }
        }
    }

    /// The line that linked a library in `bazel-out`, if it has a params file.
    pub(super) fn own_link(&self, library: &Place) -> Option<LinkLine> {
        let workspace = self.workspace();
        let params = OutputTree::params_of(&workspace.locate(&library.path))?;
        self.params_line(&params, None)
            .inspect_err(|error| workspace.gaps.record_unread(&params, error))
            .ok()
    }

    fn own_objects(&self, library: &Place) -> Vec<ObjectFile> {
        let workspace = self.workspace();
        let (Some(label), Some(configuration)) =
            (self.targets.label_of(library), library.configuration())
        else {
            return Vec::new();
        };
        // A prebuilt library has no such folder.
        let Some(Ok(entries)) = workspace
            .objects_directory(&configuration, &label)
            .map(|folder| folder.read_dir())
        else {
            return Vec::new();
        };
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.to_string_lossy().ends_with(".pic.o"));
        paths.sort();
        paths.iter().map(|path| ObjectFile::whole(path)).collect()
    }
}

/// By the name that each refers to.
fn references(makings: Makings, workspace: &Workspace) -> HashMap<String, Vec<Reference>> {
    let mut found = HashMap::<_, Vec<_>>::default();
    if let Some(line) = makings.line {
        let strict = LinkLine {
            allows_undefined: Some(false),
            ..line
        };
        for unresolved in replay(&strict, &|path| workspace.locate(path)).undefined {
            found
                .entry(unresolved.name)
                .or_default()
                .extend(unresolved.references);
        }
    }
    if !found.is_empty() {
        return found;
    }
    for object in &makings.objects {
        match references_in(object, |_| true) {
            Ok(references) => {
                for (name, references) in references {
                    found.entry(name).or_default().extend(references);
                }
            }
            Err(error) => workspace.gaps.record_unread(&object.path, error),
        }
    }
    found
}
