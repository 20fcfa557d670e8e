//! Other targets that define what one target does, whatever the names.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Finder;
use crate::bazel::{Workspace, modified};
use crate::binary::{self, Binding, Contents, Machine, ObjectFile, Selection, Summary};
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::link::Key;
use crate::source::{ALLOCATOR, Entity};
use crate::symbol::{Symbol, identifiers};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rival {
    pub target: Label,
    /// A symbol that both define, for a sentence.
    pub name: String,
}

type Definitions = Rc<Vec<(Key, Binding)>>;

#[derive(Default)]
pub struct DefinitionCache {
    /// For a target, and the folder of its objects.
    built: RefCell<HashMap<(Label, Option<PathBuf>), Definitions>>,
    in_c_library: OnceCell<HashSet<Key>>,
    runtime_functions: RefCell<HashMap<SourcePath, Option<String>>>,
}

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
        let names = self.shared_functions(&pairs);
        let mut rivals = Vec::new();
        for ((file, other), name) in pairs.iter().zip(names) {
            let Some(name) = name else { continue };
            // Two files of one target are those of different configurations.
            let is_own = |owner: &Label| {
                own.contains(owner) && (file == other || owners[file].contains(owner))
            };
            rivals.extend(
                owners[other]
                    .iter()
                    .filter(|owner| !is_own(owner))
                    .map(|target| Rival {
                        target: target.clone(),
                        name: name.clone(),
                    }),
            );
        }
        rivals
    }

    /// For each pair of files, one that both define.
    fn shared_functions(&self, pairs: &[(&SourcePath, &SourcePath)]) -> Vec<Option<String>> {
        let sources = self.index.sources;
        let mut focus = HashMap::<_, BTreeSet<_>>::default();
        let mut whole = Vec::new();
        for (file, other) in pairs {
            // Of a file that two targets compile, any function counts.
            let words = sources
                .bodies()
                .common_words(file, other)
                .filter(|_| file != other);
            for own in [*file, *other] {
                match &words {
                    Some(words) => focus.entry(own).or_default().extend(words),
                    None => whole.push((own, BTreeSet::new())),
                }
            }
        }
        focus.extend(whole);
        let outlines: HashMap<_, _> = focus
            .par_iter()
            .map(|(file, words)| (*file, sources.focused_outline(file, words)))
            .collect();
        pairs
            .par_iter()
            .map(|(file, other)| sources.shared_function(&outlines[file], &outlines[other]))
            .collect()
    }

    pub fn has_objects(&self, label: &Label) -> bool {
        self.objects_folder(label).is_some() || !self.prebuilt_files(label).is_empty()
    }

    /// The objects and libraries that a target lists, and that are on disk.
    pub fn prebuilt_files(&self, label: &Label) -> Vec<PathBuf> {
        const ATTRIBUTES: [&str; 5] = [
            "srcs",
            "static_library",
            "pic_static_library",
            "shared_library",
            "interface_library",
        ];
        let Some(target) = self.targets.get(label) else {
            return Vec::new();
        };
        let mut files = Vec::new();
        for text in ATTRIBUTES
            .iter()
            .flat_map(|name| target.attribute(name).texts())
        {
            if FileKind::of(text).is_linkable()
                && let Some(file) = self.targets.label_in(&target, text)
                && let Some(path) = self.targets.workspace.disk_path(&file.as_source())
                && path.exists()
            {
                files.push(path);
            }
        }
        files
    }

    pub fn prebuilt_machines(&self, label: &Label) -> Vec<Machine> {
        let paths = self.prebuilt_files(label).into_iter();
        let summaries = paths.flat_map(|path| summaries_in(self.targets.workspace, &path));
        summaries.map(|summary| summary.machine).collect()
    }

    /// One of the files, with a function that a target's prebuilt libraries define as well.
    pub fn shared_with_prebuilt<'f>(
        &self,
        files: &'f [SourcePath],
        label: &Label,
    ) -> Option<(&'f SourcePath, String)> {
        let sources = self.index.sources;
        let mut by_word = HashMap::<_, Vec<_>>::default();
        for file in files {
            for word in sources.bodies().words(file) {
                by_word.entry(word.as_bytes()).or_default().push(file);
            }
        }
        let workspace = self.targets.workspace;
        let paths = self.prebuilt_files(label);
        for summary in paths.iter().flat_map(|path| summaries_in(workspace, path)) {
            for found in summary
                .symbols()
                .filter(|found| found.is_global_definition())
            {
                let mut words = identifiers(found.name);
                words.push(found.name);
                for file in words.iter().flat_map(|word| by_word.get(word)).flatten() {
                    let symbol = Symbol::new(&found.name.to_str_lossy());
                    // The library's header may give a global function C linkage.
                    let may_be_it = |entity: &Entity| entity.fits_in_either_language(&symbol);
                    if sources.outline(file).functions().any(may_be_it) {
                        return Some((file, symbol.short()));
                    }
                }
            }
        }
        None
    }

    /// A function of these files that takes the place of the C library's, or of the allocator.
    pub fn runtime_function_in(&self, files: &[SourcePath]) -> Option<String> {
        let mut known = self.index.definitions.runtime_functions.borrow_mut();
        files.iter().find_map(|file| {
            let entry = known.entry(file.clone());
            entry.or_insert_with(|| self.runtime_function(file)).clone()
        })
    }

    fn runtime_function(&self, file: &SourcePath) -> Option<String> {
        let sources = self.index.sources;
        let mut words = sources.bodies().words(file);
        if !words.any(|word| word == ALLOCATOR || self.is_runtime_word(word)) {
            return None;
        }
        let outline = sources.outline(file);
        // A system header gives the name C linkage.
        let global = outline.functions().filter(|entity| entity.is_in(&[]));
        global
            .map(|entity| entity.name.leaf.word.clone())
            .find(|word| self.is_runtime_word(word))
    }

    pub fn is_runtime_word(&self, word: &str) -> bool {
        word.starts_with("operator new")
            || word.starts_with("operator delete")
            || self.c_library().contains(&Key::of(word.as_bytes()))
    }

    fn c_library(&self) -> &HashSet<Key> {
        self.index.definitions.in_c_library.get_or_init(|| {
            let search = self.index.search_path();
            let paths = ["libc.so.6", "libm.so.6"].map(|name| search.file(name));
            let mut keys = HashSet::default();
            for path in paths.iter().flatten() {
                for summary in summaries_in(self.targets.workspace, path) {
                    let defined = summary
                        .symbols()
                        .filter(|found| found.is_global_definition());
                    keys.extend(defined.map(|found| Key::of(found.name)));
                }
            }
            keys
        })
    }

    /// A target's objects, if each of its sources has one that is newer.
    fn all_objects(&self, label: &Label) -> Option<Vec<PathBuf>> {
        let objects = self.current_objects(label);
        let sources = self.targets.sources(&*self.targets.get(label)?);
        let newest = sources.iter().map(|file| self.modified(file)).max()?;
        let are_all =
            objects.len() >= sources.len() && objects.iter().all(|path| modified(path) >= newest);
        are_all.then_some(objects)
    }

    /// The last word of each name that a target's objects leave undefined. `None` if it has no objects to tell by.
    pub fn referenced_words(&self, label: &Label) -> Option<BTreeSet<String>> {
        let mut words = BTreeSet::new();
        for path in self.all_objects(label)? {
            let table = ObjectFile::whole(&path)
                .summary(Selection::default())
                .ok()?;
            for symbol in table
                .symbols()
                .filter(|symbol| symbol.is_strong_reference())
            {
                words.insert(Symbol::new(&symbol.name.to_str_lossy()).name.leaf.word);
            }
        }
        Some(words)
    }

    /// Whether one of a target's objects runs code at start-up. `None` if it has no objects to tell by.
    pub fn has_initialiser(&self, label: &Label) -> Option<bool> {
        for path in self.all_objects(label)? {
            if ObjectFile::whole(&path).layout().ok()?.has_initialiser {
                return Some(true);
            }
        }
        Some(false)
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
    fn current_objects(&self, label: &Label) -> Vec<PathBuf> {
        let workspace = self.targets.workspace;
        let Some(folder) = self.objects_folder(label) else {
            return Vec::new();
        };
        let mut objects = workspace.objects_below(&folder);
        objects.retain(|path| self.is_current(&workspace.place(&ObjectFile::whole(path)), label));
        objects
    }

    fn summaries(&self, label: &Label) -> Vec<Summary> {
        let workspace = self.targets.workspace;
        [self.current_objects(label), self.prebuilt_files(label)]
            .concat()
            .par_iter()
            .flat_map_iter(|path| summaries_in(workspace, path))
            .collect()
    }

    fn definitions_of(&self, label: &Label) -> Definitions {
        let mut known = self.index.definitions.built.borrow_mut();
        known
            .entry((label.clone(), self.objects_folder(label)))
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

/// One for an object or a shared library, and one for each member of an archive.
fn summaries_in(workspace: &Workspace, path: &Path) -> Vec<Summary> {
    let results = match binary::read(path, Selection::default(), |summary, _| summary) {
        Ok(Contents::Object(summary)) => vec![Ok(summary)],
        Ok(Contents::Archive { members, .. }) => {
            members.into_iter().map(|(_, summary)| summary).collect()
        }
        Ok(Contents::Text(_)) => Vec::new(),
        Err(error) => vec![Err(error)],
    };
    let mut summaries = Vec::new();
    for result in results {
        match result {
            Ok(summary) => summaries.push(summary),
            Err(error) => workspace.gaps.record_unread(path, error),
        }
    }
    summaries
}
