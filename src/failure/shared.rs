//! A shared object's symbol table does not say who made a reference. The objects that it was linked from do.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Failure, Reader, Remark, Undefined, Use};
use crate::bazel::{OutputTree, Place, Workspace};
use crate::binary::{ObjectFile, Selection, TableSymbol};
use crate::link::{LinkLine, Reference, references_in, replay};
use crate::symbol::Symbol;

/// What a library was made from.
struct Makings {
    library: Place,
    line: Option<LinkLine>,
    objects: Vec<ObjectFile>,
}

impl Reader<'_> {
    /// GNU ld says that a shared object refers to a hidden symbol, and not which.
    pub(super) fn name_referring_libraries(&self, failure: &mut Failure) {
        let mut hidden: Vec<_> = failure.undefined.iter_mut().collect();
        hidden.retain(|undefined| {
            matches!(undefined.remark, Some(Remark::Hidden(_))) && undefined.uses.is_empty()
        });
        let Some(link) = failure.link.as_ref().filter(|_| !hidden.is_empty()) else {
            return;
        };
        for input in link.replay.inputs.iter().filter(|input| input.is_shared) {
            // The replay has read it, and has said so if it could not.
            let Ok(table) = input.file.summary(Selection::default()) else {
                continue;
            };
            for symbol in table.symbols().filter(TableSymbol::is_strong_reference) {
                let symbol = Symbol::new(&symbol.name.to_str_lossy());
                for undefined in hidden
                    .iter_mut()
                    .filter(|undefined| undefined.symbol.is_same(&symbol))
                {
                    undefined.symbol = symbol.clone();
                    undefined
                        .uses
                        .push(Use::somewhere_in(self.workspace().place(&input.file)));
                }
            }
        }
    }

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
        for unresolved in replay(&strict, &|path| workspace.locate(path), || {}).undefined {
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
