//! Declarations and definitions in sources that were never compiled: a text filter, then a parser on the few hits.

mod blind_spots;
mod bodies;
mod conditions;
mod constructors;
mod contents;
mod entity;
mod expressions;
mod file_outline;
mod filter;
mod guards;
mod heads;
mod identity;
mod include_lines;
mod includes;
mod inclusion;
mod loose_ends;
mod macros;
mod other_languages;
mod outline;
mod parameter;
mod prototypes;
mod renaming;
mod scopes;
mod skeleton;
#[cfg(test)]
mod tests;
mod tokens;
mod types;
mod uses;
mod word_finder;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;

pub use bodies::ALLOCATOR;
#[cfg(any(test, fuzzing))]
pub use bodies::scan_bodies;
pub use entity::{Entity, Fit, Linkage, Shape, is_other_overload};
pub use expressions::{
    alternatives_in, joined_tests, macros_in, macros_of, one_always_holds, truth,
    truth_if_undefined,
};
pub use file_outline::Outline;
#[cfg(any(test, fuzzing))]
pub use heads::may_name;
pub use include_lines::{IncludeLine, include_lines};
pub use includes::recorded_inputs;
pub use parameter::{is_built_in, with_plain_integers, without_parameter_names};
pub use scopes::scopes_of;
pub use tokens::{directives, identifiers_in, included_path, unconditional_words};

use self::bodies::Bodies;
use self::conditions::Extent;
use self::contents::SourceFile;
use self::filter::{Holders, Promise};
use self::includes::Tree;
use self::macros::{Directives, Macro, Visible};
use self::other_languages::Proto;
use crate::bazel::Workspace;
use crate::evidence::{Gap, Limit};
use crate::file_kind::FileKind;
use crate::label::{Repository, SourcePath};
use crate::symbol::{Name, Scopes};

const MAX_PARSED_BYTES: usize = 16 << 20;

/// A file that holds the words of a name.
#[derive(Clone)]
pub struct Hit {
    pub file: SourcePath,
    pub promise: Promise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Workspace,
    External,
}

/// An outline that was made for some words.
struct Focused {
    words: BTreeSet<String>,
    outline: Arc<Outline>,
    /// Of its file, for any words.
    readings: usize,
}

pub struct Sources<'a> {
    workspace: &'a Workspace,
    trees: BTreeMap<Repository, OnceLock<Tree>>,
    outlines: Mutex<HashMap<SourcePath, Arc<Outline>>>,
    /// The latest of each file.
    focused: Mutex<HashMap<SourcePath, Focused>>,
    /// The lines on which a file has a word.
    mentions: Mutex<HashMap<(SourcePath, String), Vec<usize>>>,
    protos: OnceLock<Vec<Proto>>,
    bodies: OnceLock<Bodies>,
}

fn is_searched(name: &OsStr) -> bool {
    let kind = FileKind::of(name);
    kind.is_code() || kind.is_linkable() || kind == FileKind::Proto
}

impl<'a> Sources<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let repositories = workspace.repositories.with_code();
        Self {
            workspace,
            trees: repositories
                .map(|repository| (repository.clone(), OnceLock::new()))
                .collect(),
            outlines: Mutex::default(),
            focused: Mutex::default(),
            mentions: Mutex::default(),
            protos: OnceLock::new(),
            bodies: OnceLock::new(),
        }
    }

    /// The walk is parallel, so the first call for a repository must not come from inside a parallel loop.
    fn tree(&self, repository: &Repository) -> Option<&Tree> {
        let tree = self.trees.get(repository)?;
        Some(tree.get_or_init(|| Tree::new(self.workspace.files(repository, &is_searched))))
    }

    /// Source files, `.proto` files and prebuilt libraries.
    pub fn files(&self, reach: Reach) -> Vec<&SourcePath> {
        self.trees_in(reach).flat_map(|tree| &tree.files).collect()
    }

    /// Those with this file name.
    pub fn files_called(&self, reach: Reach, name: &OsStr) -> Vec<&SourcePath> {
        self.trees_in(reach)
            .flat_map(|tree| tree.called(name))
            .collect()
    }

    /// At any depth.
    pub fn files_under<'s>(
        &'s self,
        folder: &'s SourcePath,
    ) -> impl Iterator<Item = &'s SourcePath> {
        let files = self
            .tree(&folder.repository)
            .into_iter()
            .flat_map(|tree| &tree.files);
        let start = folder.path.as_os_str().as_encoded_bytes();
        files.filter(move |file| {
            file.path.as_os_str().as_encoded_bytes().starts_with(start)
                && file.path.starts_with(&folder.path)
        })
    }

    pub fn has(&self, file: &SourcePath) -> bool {
        self.listed(file).is_some()
    }

    pub fn listed(&self, file: &SourcePath) -> Option<&SourcePath> {
        let tree = self.tree(&file.repository)?;
        tree.called(file.path.file_name()?).find(|own| *own == file)
    }

    /// Reads the checkout's sources for the searches to come, on the threads that `work` leaves idle.
    pub fn read_during<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let files = self.code(Reach::Workspace);
                files.par_iter().for_each(|file| file.keep(self.workspace));
            });
            work()
        })
    }

    /// The same on this thread alone, for as long as other work lasts.
    pub fn read_until(&self, is_over: &AtomicBool) {
        for file in self
            .each_code(Reach::Workspace)
            .take_while(|_| !is_over.load(Relaxed))
        {
            file.keep(self.workspace);
        }
    }

    fn trees_in(&self, reach: Reach) -> impl Iterator<Item = &Tree> {
        let repositories = &self.workspace.repositories;
        let wanted = self.trees.keys().filter(move |repository| {
            repositories.is_in_checkout(repository) == (reach == Reach::Workspace)
        });
        wanted.filter_map(|repository| self.tree(repository))
    }

    fn code(&self, reach: Reach) -> Vec<SourceFile<'_>> {
        self.each_code(reach).collect()
    }

    fn each_code(&self, reach: Reach) -> impl Iterator<Item = SourceFile<'_>> {
        let all = self
            .trees_in(reach)
            .flat_map(|tree| tree.contents.all(&tree.files));
        all.filter(|file| file.path.kind().is_code())
    }

    /// For each word, the checkout's files that hold it. None is parsed.
    pub fn files_naming(&self, words: &[&str]) -> Vec<Vec<&SourcePath>> {
        self.files_naming_in(Reach::Workspace, words)
    }

    pub fn files_naming_in(&self, reach: Reach, words: &[&str]) -> Vec<Vec<&SourcePath>> {
        if words.is_empty() {
            return Vec::new();
        }
        let files = self.code(reach);
        let queries: Vec<_> = words.iter().map(|word| vec![(*word).to_owned()]).collect();
        let hits = filter::files_with(self.workspace, &files, &queries);
        hits.iter()
            .map(|hits| hits.keys().map(|index| files[*index].path).collect())
            .collect()
    }

    /// Of the checkout's compiled files.
    pub fn bodies(&self) -> &Bodies {
        self.bodies.get_or_init(|| {
            let mut files = self.code(Reach::Workspace);
            files.retain(|file| file.path.is_compiled());
            Bodies::read(self.workspace, &files, &|includer, written| {
                self.fragment(includer, written)
            })
        })
    }

    /// For each list of words, the files that hold them all. None is parsed.
    pub fn find(&self, reach: Reach, queries: &[Vec<String>]) -> Vec<Vec<Hit>> {
        if queries.is_empty() {
            return Vec::new();
        }
        let _phase = tracing::debug_span!("sources", ?reach, names = queries.len()).entered();
        let files = self.code(reach);
        let mut holders = filter::files_with(self.workspace, &files, queries);
        self.add_includers(&files, &mut holders);
        let hit = |(index, promise): (usize, Promise)| Hit {
            file: files[index].path.clone(),
            promise,
        };
        holders
            .into_iter()
            .map(|holders| holders.into_iter().map(hit).collect())
            .collect()
    }

    /// Parses them side by side, for these words or else whole.
    pub fn outlines(&self, files: &[&SourcePath], focus: &[&str]) -> Vec<Arc<Outline>> {
        let distinct: BTreeSet<_> = files.iter().collect();
        let words = BTreeSet::from_iter(focus.iter().copied());
        let outlines: HashMap<_, _> = distinct
            .into_par_iter()
            .map(|file| (file, self.focused_outline(file, &words)))
            .collect();
        files.iter().map(|file| outlines[file].clone()).collect()
    }

    /// A fragment's scope and owner are those of the file that includes it, which may be a fragment too.
    fn add_includers(&self, files: &[SourceFile<'_>], hits: &mut [Holders]) {
        let mut done = BTreeSet::new();
        loop {
            let mut fragments: Vec<_> = hits.iter().flat_map(Holders::keys).copied().collect();
            fragments.retain(|index| {
                files[*index].path.kind() == FileKind::Fragment && done.insert(*index)
            });
            if fragments.is_empty() {
                return;
            }
            let names = fragments
                .iter()
                .flat_map(|index| files[*index].path.path.file_name());
            let queries: Vec<_> = names
                .map(|name| vec![name.to_string_lossy().into_owned()])
                .collect();
            for (fragment, includers) in
                fragments
                    .iter()
                    .zip(filter::files_with(self.workspace, files, &queries))
            {
                for hits in hits.iter_mut() {
                    let Some(&promise) = hits.get(fragment) else {
                        continue;
                    };
                    for includer in includers.keys() {
                        let known = hits.entry(*includer).or_default();
                        known.has_name |= promise.has_name;
                        known.builds_on_word |= promise.builds_on_word;
                        known.may_have_member |= promise.may_have_member;
                    }
                }
            }
        }
    }

    fn known_outline(&self, file: &SourcePath) -> Option<Arc<Outline>> {
        let known = self.outlines.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(file).cloned()
    }

    pub fn outline(&self, file: &SourcePath) -> Arc<Outline> {
        if let Some(known) = self.known_outline(file) {
            return known;
        }
        let outline = Arc::new(self.read_outline(file, &[]));
        self.outlines
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(file.clone(), outline.clone());
        outline
    }

    /// It may have little more than the types, and the entities that one of the words names or qualifies, and then costs much less.
    pub fn focused_outline(&self, file: &SourcePath, words: &BTreeSet<&str>) -> Arc<Outline> {
        /// Each of thousands of symbols may ask for other words of one file.
        const MAX_READINGS: usize = 3;
        if words.is_empty() || self.known_outline(file).is_some() {
            return self.outline(file);
        }
        let focused = || self.focused.lock().unwrap_or_else(PoisonError::into_inner);
        let readings = match focused().get(file) {
            Some(known) if words.iter().all(|word| known.words.contains(*word)) => {
                return known.outline.clone();
            }
            known => known.map_or(0, |known| known.readings),
        };
        if readings == MAX_READINGS {
            return self.outline(file);
        }
        let outline = Arc::new(self.read_outline(file, &Vec::from_iter(words.iter().copied())));
        let latest = Focused {
            words: words.iter().map(|word| (*word).to_owned()).collect(),
            outline: outline.clone(),
            readings: readings + 1,
        };
        focused().insert(file.clone(), latest);
        outline
    }

    /// The same for a search. It is empty for a C or C++ source that has the words only inside its functions, as most have.
    pub fn outline_if_named(&self, file: &SourcePath, words: &BTreeSet<&str>) -> Arc<Outline> {
        let visible = LazyCell::new(|| {
            let tree = self.tree(&file.repository);
            tree.map_or_else(Vec::new, |tree| tree.visible(self.workspace, file))
        });
        let is_macro = |name: &str| visible.is_empty() || Macro::find(name, &visible).is_some();
        let only_uses = |text: Cow<'_, str>| {
            text.len() <= MAX_PARSED_BYTES && !heads::may_name(&text, words, &is_macro)
        };
        if matches!(file.extension(), "c" | "cc" | "cpp" | "cxx")
            && self.text(file).is_some_and(only_uses)
        {
            return Arc::new(Outline::new(file, Vec::new(), false));
        }
        self.focused_outline(file, words)
    }

    /// One with all of a file's classes, aliases and macro calls, which any focus keeps.
    pub fn any_outline(&self, file: &SourcePath) -> Arc<Outline> {
        let latest = || {
            let focused = self.focused.lock().unwrap_or_else(PoisonError::into_inner);
            focused.get(file).map(|known| known.outline.clone())
        };
        latest().unwrap_or_else(|| self.focused_outline(file, &BTreeSet::from(["typedef"])))
    }

    fn read_outline(&self, file: &SourcePath, focus: &[&str]) -> Outline {
        let unread = Outline::new(file, Vec::new(), true);
        let (Some(path), Some(text)) = (self.workspace.disk_path(file), self.text(file)) else {
            return unread;
        };
        if text.len() > MAX_PARSED_BYTES {
            self.workspace
                .gaps
                .record_unread(&path, "it is over the limit of 16 MiB for a source file");
            return unread;
        }
        tracing::debug!("parsing {file}");
        let outline = match other_languages::plain_names(file, &text) {
            Some(entities) => Outline::new(file, entities, false),
            None => self.parse(file, &text, focus),
        };
        if outline.is_partial {
            self.workspace
                .gaps
                .record(Gap::Limit(Limit::SourceStructure(file.to_string().into())));
        }
        outline
    }

    /// `None` also for a file that a rule is yet to generate, which is no gap.
    pub fn text(&self, file: &SourcePath) -> Option<Cow<'_, str>> {
        let tree = self.trees.get(&file.repository).and_then(OnceLock::get);
        if let Some(listed) = tree.and_then(|tree| tree.content(file)) {
            return listed.text(self.workspace);
        }
        let path = self
            .workspace
            .disk_path(file)
            .filter(|path| path.exists())?;
        self.workspace.read_text(&path).map(Cow::from)
    }

    /// The file that an `#include` means, and its text, if that is no header.
    fn fragment(&self, includer: &SourcePath, written: &str) -> Option<(SourcePath, String)> {
        if FileKind::of(written) == FileKind::Header {
            return None;
        }
        let fragment =
            self.tree(&includer.repository)?
                .resolve(self.workspace, includer, written)?;
        Some((fragment.clone(), self.text(fragment)?.into_owned()))
    }

    pub fn parse(&self, file: &SourcePath, text: &str, focus: &[&str]) -> Outline {
        let tree = self.tree(&file.repository);
        let mut resolved = conditions::resolve(file, text, Extent::Heads, &|includer, written| {
            self.fragment(includer, written)
        });
        let mut visible = tree.map_or_else(Vec::new, |tree| tree.visible(self.workspace, file));
        // A file in the tree is the first of its own closure.
        let own;
        if visible.is_empty() {
            own = Directives::read(text);
            visible.push(Visible {
                directives: &own,
                is_conditional: false,
            });
        }
        let skeleton = skeleton::reduce(
            std::mem::take(&mut resolved.tokens),
            &|name| Macro::find(name, &visible),
            focus,
        );
        let inline_namespaces = visible
            .iter()
            .flat_map(|file| file.directives.inline_namespaces.clone());
        let mut outlined = outline::entities(&skeleton, &resolved, inline_namespaces.collect());
        if file.is_compiled() {
            self.inherit_static_from_headers(file, &visible, &mut outlined.entities);
        }
        Outline::new(file, outlined.entities, outlined.is_cut_short)
    }

    /// Whether `word` occurs in a file as a whole identifier, outside comments and strings, within these lines.
    pub fn mentions(
        &self,
        file: &SourcePath,
        word: &str,
        lines: impl std::ops::RangeBounds<usize>,
    ) -> Option<bool> {
        let own = self.lines_with(file, word)?;
        Some(own.iter().any(|line| lines.contains(line)))
    }

    /// The lines on which it does.
    pub fn lines_with(&self, file: &SourcePath, word: &str) -> Option<Vec<usize>> {
        let key = (file.clone(), word.to_owned());
        let mut known = self.mentions.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(&key) {
            let text = self.text(file)?;
            let tokens = tokens::tokenize(if text.contains(word) { &text } else { "" });
            let own = tokens
                .filter(|token| token.is(word))
                .map(|token| token.origin.line);
            known.insert(key.clone(), own.collect());
        }
        Some(known[&key].clone())
    }

    /// The `.proto` files whose generated code defines a name.
    pub fn protos_generating(&self, name: &Name) -> Vec<&SourcePath> {
        let protos = self.protos.get_or_init(|| self.read_protos()).iter();
        protos
            .filter(|proto| proto.generates(name))
            .map(|proto| &proto.file)
            .collect()
    }

    fn read_protos(&self) -> Vec<Proto> {
        let mut files = [self.files(Reach::Workspace), self.files(Reach::External)].concat();
        files.retain(|file| file.kind() == FileKind::Proto);
        files
            .into_par_iter()
            .filter_map(|file| Some(Proto::read(file.clone(), &self.text(file)?)))
            .collect()
    }
}

/// The words that a file must hold to define or declare a name. A macro may open its namespaces.
///
/// Nothing has been parsed at this point, so only the name itself shows whether it is a class's member.
pub fn words_to_find(name: &Name) -> Vec<String> {
    let class = Scopes::of(name)
        .class_of(name)
        .filter(|_| !name.is_class_data());
    let mut words = Vec::new();
    if !name.is_operator() {
        words.push(name.key_word().to_owned());
    } else {
        // A macro may open a free operator's namespace, so an operand's type is the surer word.
        if class.is_none() {
            words.extend(name.operand_class().map(str::to_owned));
        }
        words.push(word_finder::operator_word(&name.leaf.word));
    }
    words.extend(class.map(str::to_owned));
    words
}
