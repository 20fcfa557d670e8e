//! Declarations and definitions in sources that were never compiled: a text filter, then a parser on the few hits.

mod bodies;
mod conditions;
mod entity;
mod filter;
mod includes;
mod loose_ends;
mod macros;
mod other_languages;
mod outline;
mod parameter;
mod scopes;
mod skeleton;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;

pub use entity::{Entity, Fit, Linkage, Shape};
pub use includes::recorded_inputs;
pub use scopes::scopes_of;

use self::bodies::Bodies;
use self::includes::Tree;
use self::macros::Directives;
use self::other_languages::Proto;
use crate::bazel::Workspace;
use crate::evidence::{Gap, Limit};
use crate::file_kind::FileKind;
use crate::label::{Repository, SourcePath};
use crate::symbol::{Name, Scopes};

const MAX_PARSED_BYTES: usize = 16 << 20;

/// One file's entities, with those of the fragments that it includes.
#[derive(Debug)]
pub struct Outline {
    pub file: SourcePath,
    pub entities: Vec<Entity>,
    /// A limit was hit, so it may define more.
    pub is_partial: bool,
}

impl Outline {
    pub fn has_macro_calls(&self) -> bool {
        self.entities
            .iter()
            .any(|entity| matches!(entity.shape, Shape::MacroCall { .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Workspace,
    External,
}

pub struct Sources<'a> {
    workspace: &'a Workspace,
    trees: BTreeMap<Repository, OnceLock<Tree>>,
    outlines: Mutex<HashMap<SourcePath, Arc<Outline>>>,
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
        let mut files = Vec::new();
        for repository in self.trees.keys() {
            if self.workspace.repositories.is_in_checkout(repository) == (reach == Reach::Workspace)
                && let Some(tree) = self.tree(repository)
            {
                files.extend(&tree.files);
            }
        }
        files
    }

    /// For each word, the checkout's files that hold it. None is parsed.
    pub fn files_naming(&self, words: &[&str]) -> Vec<Vec<&SourcePath>> {
        if words.is_empty() {
            return Vec::new();
        }
        let mut files = self.files(Reach::Workspace);
        files.retain(|file| file.kind().is_code());
        let queries: Vec<_> = words.iter().map(|word| vec![(*word).to_owned()]).collect();
        let hits = filter::files_with(self.workspace, &files, &queries);
        hits.iter()
            .map(|hits| hits.iter().map(|index| files[*index]).collect())
            .collect()
    }

    /// Of the checkout's compiled files.
    pub fn bodies(&self) -> &Bodies {
        self.bodies.get_or_init(|| {
            let mut files = self.files(Reach::Workspace);
            files.retain(|file| file.is_compiled());
            Bodies::read(self.workspace, &files)
        })
    }

    /// For each list of words, the outlines of the files that hold them all.
    pub fn search(&self, reach: Reach, queries: &[Vec<String>]) -> Vec<Vec<Arc<Outline>>> {
        if queries.is_empty() {
            return Vec::new();
        }
        let _phase = tracing::debug_span!("sources", ?reach, names = queries.len()).entered();
        let mut files = self.files(reach);
        files.retain(|file| file.kind().is_code());
        let mut hits = filter::files_with(self.workspace, &files, queries);
        self.add_includers(&files, &mut hits);
        let distinct: BTreeSet<_> = hits.iter().flatten().collect();
        tracing::debug!(searched = files.len(), parsed = distinct.len());
        let outlines: HashMap<_, _> = distinct
            .into_par_iter()
            .map(|index| (index, self.outline(files[*index])))
            .collect();
        hits.iter()
            .map(|hits| hits.iter().map(|index| outlines[index].clone()).collect())
            .collect()
    }

    /// A fragment's scope and owner are those of the file that includes it, which may be a fragment too.
    fn add_includers(&self, files: &[&SourcePath], hits: &mut [BTreeSet<usize>]) {
        let mut done = BTreeSet::new();
        loop {
            let mut fragments: Vec<_> = hits.iter().flatten().copied().collect();
            fragments
                .retain(|index| files[*index].kind() == FileKind::Fragment && done.insert(*index));
            if fragments.is_empty() {
                return;
            }
            let names = fragments
                .iter()
                .flat_map(|index| files[*index].path.file_name());
            let queries: Vec<_> = names
                .map(|name| vec![name.to_string_lossy().into_owned()])
                .collect();
            for (fragment, includers) in
                fragments
                    .iter()
                    .zip(filter::files_with(self.workspace, files, &queries))
            {
                for hits in hits.iter_mut().filter(|hits| hits.contains(fragment)) {
                    hits.extend(&includers);
                }
            }
        }
    }

    pub fn outline(&self, file: &SourcePath) -> Arc<Outline> {
        if let Some(known) = self
            .outlines
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(file)
        {
            return known.clone();
        }
        let outline = Arc::new(self.read_outline(file));
        self.outlines
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(file.clone(), outline.clone());
        outline
    }

    fn read_outline(&self, file: &SourcePath) -> Outline {
        let unread = Outline {
            file: file.clone(),
            entities: Vec::new(),
            is_partial: true,
        };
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
            Some(entities) => Outline {
                entities,
                is_partial: false,
                ..unread
            },
            None => self.parse(file, &text),
        };
        if outline.is_partial {
            self.workspace
                .gaps
                .record(Gap::Limit(Limit::SourceStructure(file.to_string().into())));
        }
        outline
    }

    /// `None` also for a file that a rule is yet to generate, which is no gap.
    pub fn text(&self, file: &SourcePath) -> Option<String> {
        let path = self
            .workspace
            .disk_path(file)
            .filter(|path| path.exists())?;
        self.workspace.read_text(&path)
    }

    pub fn parse(&self, file: &SourcePath, text: &str) -> Outline {
        let tree = self.tree(&file.repository);
        let mut resolved = conditions::resolve(file, text, &|includer, written| {
            let fragment = tree?
                .resolve(includer, written)
                .filter(|fragment| fragment.kind() != FileKind::Header)?;
            Some((fragment.clone(), self.text(fragment)?))
        });
        let own = Directives::read(text);
        let mut visible = vec![&own];
        if let Some(tree) = tree {
            visible.extend(
                tree.closure(self.workspace, file)
                    .into_iter()
                    .map(|(_, directives)| directives),
            );
        }
        let skeleton = skeleton::reduce(std::mem::take(&mut resolved.tokens), &|name| {
            visible
                .iter()
                .find_map(|directives| directives.macros.get(name))
                .cloned()
        });
        let inline_namespaces = visible
            .iter()
            .flat_map(|directives| directives.inline_namespaces.clone());
        let outlined = outline::entities(&skeleton, &resolved, inline_namespaces.collect());
        Outline {
            file: file.clone(),
            entities: outlined.entities,
            is_partial: outlined.is_cut_short,
        }
    }

    /// The file and those that it includes from its own repository, directly or not.
    pub fn included_by(&self, file: &SourcePath) -> Vec<&SourcePath> {
        match self.tree(&file.repository) {
            Some(tree) => tree
                .closure(self.workspace, file)
                .into_iter()
                .map(|(file, _)| file)
                .collect(),
            None => Vec::new(),
        }
    }

    /// Whether `header` is among those.
    pub fn includes(&self, file: &SourcePath, header: &SourcePath) -> bool {
        self.tree(&file.repository)
            .is_some_and(|tree| tree.includes(self.workspace, file, header))
    }

    /// Whether `word` occurs in a file as a whole identifier, outside comments and strings, within these lines.
    pub fn mentions(
        &self,
        file: &SourcePath,
        word: &str,
        lines: impl std::ops::RangeBounds<usize>,
    ) -> Option<bool> {
        let text = self.text(file)?;
        Some(
            tokens::tokenize(&text)
                .any(|token| token.is(word) && lines.contains(&token.origin.line)),
        )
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
    let mut words = vec![name.key_word().to_owned()];
    if let Some(class) = Scopes::of(name).class_of(name)
        && !name.is_class_data()
    {
        words.push(class.to_owned());
    }
    if name.is_operator() {
        words.push("operator".to_owned());
    }
    words
}
