//! Other targets that define what one target does, whatever the names.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use super::Finder;
use crate::bazel::Workspace;
use crate::binary::{Binding, ObjectFile, Selection, Summary};
use crate::label::{Label, SourcePath};
use crate::link::Key;
use crate::source::{Entity, Fit, Outline};
use crate::symbol::Symbol;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rival {
    pub target: Label,
    /// A symbol that both define, for a sentence.
    pub name: String,
}

type Definitions = Rc<Vec<(Key, Binding)>>;

/// What the objects in each folder define.
#[derive(Default)]
pub struct DefinitionCache(RefCell<HashMap<PathBuf, Definitions>>);

impl Finder<'_> {
    /// The targets that compile another file with one of these files' functions, and those outside `own` that compile one of these.
    pub fn rivals_in_source(
        &self,
        files: &[SourcePath],
        own: &BTreeSet<Label>,
        is_wanted: impl Fn(&Label) -> bool,
    ) -> Vec<Rival> {
        let sources = self.index.sources;
        let (mut owners, mut pairs) = (HashMap::default(), Vec::new());
        for file in files {
            for other in sources.bodies().namesakes(file).into_iter().chain([file]) {
                let wanted: &Vec<_> = owners.entry(other).or_insert_with(|| {
                    self.owners_of(other)
                        .into_iter()
                        .map(|(owner, _)| owner)
                        .filter(&is_wanted)
                        .collect()
                });
                if wanted
                    .iter()
                    .any(|owner| file != other || !own.contains(owner))
                {
                    pairs.push((file, other));
                }
            }
        }
        let names: Vec<_> = pairs
            .par_iter()
            .map(|(file, other)| shared_function(&sources.outline(file), &sources.outline(other)))
            .collect();
        let mut rivals = Vec::new();
        for ((file, other), name) in pairs.iter().zip(names) {
            let Some(name) = name else { continue };
            rivals.extend(
                owners[other]
                    .iter()
                    .filter(|owner| file != other || !own.contains(owner))
                    .map(|target| Rival {
                        target: target.clone(),
                        name: name.clone(),
                    }),
            );
        }
        rivals
    }

    pub fn has_objects(&self, label: &Label) -> bool {
        self.objects_folder(label).is_some()
    }

    /// Those of `others` with an object that defines what an object of `own` does. Objects show what macros define too.
    pub fn rivals_in_objects(&self, own: &[&Label], others: &BTreeSet<Label>) -> Vec<Rival> {
        let mut defined = HashMap::default();
        for label in own {
            for (key, binding) in self.definitions_of(label).iter() {
                let known = defined.entry(*key).or_insert((*binding, *label));
                if *binding == Binding::Strong {
                    *known = (*binding, *label);
                }
            }
        }
        defined.remove(&Key::of(b"main"));
        let mut rivals = Vec::new();
        for other in others {
            let definitions = self.definitions_of(other);
            // Two weak copies are those of an inline function or a template.
            let shared = definitions.iter().find(|(key, binding)| {
                defined
                    .get(key)
                    .is_some_and(|(own, _)| [*own, *binding].contains(&Binding::Strong))
            });
            if let Some((key, _)) = shared
                && let Some(name) = self.name_of(other, *key)
            {
                rivals.push(Rival {
                    target: other.clone(),
                    name,
                });
            }
        }
        rivals
    }

    fn objects_folder(&self, label: &Label) -> Option<PathBuf> {
        self.targets
            .workspace
            .objects_directory(self.configuration?, label)
            .filter(|folder| folder.is_dir())
    }

    /// Without the objects of sources that the target has lost.
    fn summaries(&self, label: &Label) -> Vec<Summary> {
        let workspace = self.targets.workspace;
        let Some(folder) = self.objects_folder(label) else {
            return Vec::new();
        };
        let mut objects = workspace.objects_below(&folder);
        objects.retain(|path| self.is_current(&workspace.place(&ObjectFile::whole(path)), label));
        objects
            .par_iter()
            .filter_map(|path| summary(workspace, path))
            .collect()
    }

    fn definitions_of(&self, label: &Label) -> Definitions {
        let Some(folder) = self.objects_folder(label) else {
            return Rc::default();
        };
        let mut known = self.index.definitions.0.borrow_mut();
        known
            .entry(folder)
            .or_insert_with(|| {
                let summaries = self.summaries(label);
                let symbols = summaries
                    .iter()
                    .flat_map(Summary::symbols)
                    .filter(|symbol| symbol.is_global_definition());
                Rc::new(
                    symbols
                        .map(|symbol| (Key::of(symbol.name), symbol.binding))
                        .collect(),
                )
            })
            .clone()
    }

    fn name_of(&self, label: &Label, key: Key) -> Option<String> {
        let summaries = self.summaries(label);
        let symbol = summaries
            .iter()
            .flat_map(Summary::symbols)
            .find(|symbol| Key::of(symbol.name) == key)?;
        Some(Symbol::new(&symbol.name.to_str_lossy()).short())
    }
}

fn summary(workspace: &Workspace, path: &std::path::Path) -> Option<Summary> {
    ObjectFile::whole(path)
        .summary(Selection::default())
        .inspect_err(|error| workspace.gaps.record_unread(path, error))
        .ok()
}

fn shared_function(own: &Outline, other: &Outline) -> Option<String> {
    for entity in functions(own) {
        let mut namesakes = functions(other)
            .filter(|rival| rival.name.leaf.word == entity.name.leaf.word)
            .peekable();
        if namesakes.peek().is_none() {
            continue;
        }
        let name = if entity.has_c_linkage() {
            entity.name.leaf.word.clone()
        } else {
            entity.signature()
        };
        let symbol = Symbol::new(&name);
        if namesakes.any(|rival| rival.fit(&symbol) == Some(Fit::Exact { doubts: 0 })) {
            return Some(name);
        }
    }
    None
}

fn functions(outline: &Outline) -> impl Iterator<Item = &Entity> {
    outline.entities.iter().filter(|entity| {
        entity.is_emitted() && entity.function().is_some() && entity.name.leaf.word != "main"
    })
}
