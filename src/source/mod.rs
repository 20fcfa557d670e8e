//! Declarations and definitions in sources that were never compiled: a text filter, then a parser on the few hits.

mod conditions;
mod entity;
mod includes;
mod macros;
mod other_languages;
mod outline;
mod parameter;
mod skeleton;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashMap;
use rayon::prelude::*;

pub use entity::{Entity, Fit, Linkage, Shape};
pub use includes::recorded_inputs;

use self::includes::Tree;
use self::other_languages::Proto;
use self::tokens::is_word_byte;
use crate::bazel::{OutputTree, Workspace};
use crate::binary::{read_file, read_text};
use crate::label::{Repository, SourcePath};
use crate::symbol::Name;

const HEADERS: [&str; 6] = ["h", "hh", "hpp", "hxx", "h++", "cuh"];
const FRAGMENTS: [&str; 6] = ["inc", "inl", "ipp", "tcc", "tpp", "def"];
const OTHER_SOURCES: [&str; 13] = [
    "c", "cc", "cpp", "cxx", "c++", "C", "cu", "m", "mm", "S", "s", "asm", "rs",
];
/// A name as common as `init` would otherwise have much of a large repository parsed.
const MAX_FILES_PER_NAME: usize = 500;
const MAX_PARSED_BYTES: usize = 16 << 20;
const MAX_FRAGMENT_NESTING: usize = 3;
/// Repositories that hold tools and not code to depend on.
const TOOL_REPOSITORIES: [&str; 5] = [
    "bazel_tools",
    "local_config_",
    "remotejdk",
    "remote_java_tools",
    "toolchain",
];

/// One file's entities, with those of the fragments that it includes.
#[derive(Debug)]
pub struct Outline {
    pub file: SourcePath,
    pub entities: Vec<Entity>,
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
}

fn is_code(extension: &str) -> bool {
    [&HEADERS[..], &FRAGMENTS, &OTHER_SOURCES]
        .iter()
        .any(|known| known.contains(&extension))
}

impl<'a> Sources<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let searched = workspace.repositories.all().filter(|(repository, _)| {
            !TOOL_REPOSITORIES
                .iter()
                .any(|tool| repository.name().contains(tool))
        });
        Self {
            workspace,
            trees: searched
                .map(|(repository, _)| (repository.clone(), OnceLock::new()))
                .collect(),
            outlines: Mutex::default(),
            protos: OnceLock::new(),
        }
    }

    /// The walk is parallel, so the first call for a repository must not come from inside a parallel loop.
    fn tree(&self, repository: &Repository) -> Option<&Tree> {
        let accepts = |name: &OsStr| {
            OutputTree::is_linkable(name)
                || Path::new(name)
                    .extension()
                    .and_then(OsStr::to_str)
                    .is_some_and(|extension| extension == "proto" || is_code(extension))
        };
        Some(
            self.trees
                .get(repository)?
                .get_or_init(|| Tree::new(self.workspace.files(repository, &accepts))),
        )
    }

    /// Source files, `.proto` files and prebuilt libraries.
    pub fn files(&self, reach: Reach) -> Vec<&SourcePath> {
        let repositories = self
            .trees
            .keys()
            .filter(|repository| repository.is_main() == (reach == Reach::Workspace));
        repositories
            .filter_map(|repository| self.tree(repository))
            .flat_map(|tree| &tree.files)
            .collect()
    }

    /// For each list of words, the outlines of the files that hold them all.
    pub fn search(&self, reach: Reach, queries: &[Vec<String>]) -> Vec<Vec<Arc<Outline>>> {
        if queries.is_empty() {
            return Vec::new();
        }
        let files: Vec<_> = self
            .files(reach)
            .into_iter()
            .filter(|file| is_code(file.extension()))
            .collect();
        let mut hits = self.filter(&files, queries);
        // A fragment's scope and owner are those of the file that includes it.
        let is_fragment = |index: &&usize| FRAGMENTS.contains(&files[**index].extension());
        let mut done = BTreeSet::new();
        for _ in 0..MAX_FRAGMENT_NESTING {
            let fragments: Vec<_> = hits
                .iter()
                .flatten()
                .filter(is_fragment)
                .copied()
                .filter(|index| done.insert(*index))
                .collect();
            let names: Vec<_> = fragments
                .iter()
                .map(|index| {
                    vec![
                        files[*index]
                            .path
                            .file_name()
                            .unwrap_or_default()
                            .to_string_lossy()
                            .into_owned(),
                    ]
                })
                .collect();
            for (fragment, includers) in fragments.iter().zip(self.filter(&files, &names)) {
                hits.iter_mut()
                    .filter(|hits| hits.contains(fragment))
                    .for_each(|hits| hits.extend(&includers));
            }
        }
        let distinct: BTreeSet<_> = hits.iter().flatten().collect();
        let outlines: HashMap<_, _> = distinct
            .into_par_iter()
            .map(|index| (index, self.outline(files[*index])))
            .collect();
        hits.iter()
            .map(|hits| hits.iter().map(|index| outlines[index].clone()).collect())
            .collect()
    }

    fn filter(&self, files: &[&SourcePath], queries: &[Vec<String>]) -> Vec<BTreeSet<usize>> {
        let words = Vec::from_iter(
            queries
                .iter()
                .flatten()
                .filter(|word| !word.is_empty())
                .collect::<BTreeSet<_>>(),
        );
        let Some(finder) = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&words)
            .ok()
            .filter(|_| !words.is_empty())
        else {
            return vec![BTreeSet::new(); queries.len()];
        };
        let words_in = |file: &&SourcePath| -> BTreeSet<usize> {
            let text = self
                .workspace
                .disk_path(file)
                .and_then(|path| read_file(&path).ok())
                .unwrap_or_default();
            let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| !is_word_byte(*byte));
            finder
                .find_iter(&text)
                .filter(|found| {
                    is_edge(text[..found.start()].last()) && is_edge(text.get(found.end()))
                })
                .map(|found| found.pattern().as_usize())
                .collect()
        };
        let found: Vec<_> = files.par_iter().map(words_in).collect();
        let mut holders = vec![Vec::new(); words.len()];
        for (file, words) in found.iter().enumerate() {
            words.iter().for_each(|word| holders[*word].push(file));
        }
        let answer = |query: &Vec<String>| {
            let wanted: Vec<_> = query
                .iter()
                .filter_map(|word| words.binary_search(&word).ok())
                .collect();
            let rarest = wanted
                .iter()
                .map(|word| &holders[*word])
                .min_by_key(|files| files.len());
            rarest
                .into_iter()
                .flatten()
                .copied()
                .filter(|file| wanted.iter().all(|word| found[*file].contains(word)))
                .take(MAX_FILES_PER_NAME)
                .collect()
        };
        queries.iter().map(answer).collect()
    }

    pub fn outline(&self, file: &SourcePath) -> Arc<Outline> {
        let cache = || self.outlines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(file) {
            return known.clone();
        }
        let text = self
            .text(file)
            .filter(|text| text.len() <= MAX_PARSED_BYTES)
            .unwrap_or_default();
        let entities =
            other_languages::plain_names(file, &text).unwrap_or_else(|| self.parse(file, &text));
        let outline = Arc::new(Outline {
            file: file.clone(),
            entities,
        });
        cache().insert(file.clone(), outline.clone());
        outline
    }

    pub fn text(&self, file: &SourcePath) -> Option<String> {
        read_text(&self.workspace.disk_path(file)?).ok()
    }

    pub fn parse(&self, file: &SourcePath, text: &str) -> Vec<Entity> {
        let tree = self.tree(&file.repository);
        let read_fragment = |includer: &SourcePath, written: &str| {
            let fragment = tree?
                .resolve(includer, written)
                .filter(|fragment| !HEADERS.contains(&fragment.extension()))?;
            Some((fragment.clone(), self.text(fragment)?))
        };
        let mut resolved = conditions::resolve(file, text, &read_fragment);
        let headers = tree
            .map(|tree| tree.closure(self.workspace, file))
            .unwrap_or_default();
        let own = macros::Directives::read(text);
        let find_macro = |name: &str| {
            own.macros
                .get(name)
                .or_else(|| {
                    headers
                        .iter()
                        .find_map(|(_, directives)| directives.macros.get(name))
                })
                .cloned()
        };
        let skeleton = skeleton::reduce(std::mem::take(&mut resolved.tokens), &find_macro);
        let inline_namespaces = headers
            .iter()
            .map(|(_, directives)| *directives)
            .chain([&own])
            .flat_map(|directives| directives.inline_namespaces.clone());
        outline::entities(&skeleton, &resolved, inline_namespaces.collect()).entities
    }

    /// The file and those that it includes from its own repository, directly or not.
    pub fn included_by(&self, file: &SourcePath) -> Vec<SourcePath> {
        self.tree(&file.repository)
            .into_iter()
            .flat_map(|tree| tree.closure(self.workspace, file))
            .map(|(file, _)| file.clone())
            .collect()
    }

    /// The `.proto` files whose generated code defines a name.
    pub fn protos_generating(&self, name: &Name) -> Vec<&SourcePath> {
        let read = || {
            let files: Vec<_> = [Reach::Workspace, Reach::External]
                .into_iter()
                .flat_map(|reach| self.files(reach))
                .filter(|file| file.extension() == "proto")
                .collect();
            files
                .into_par_iter()
                .filter_map(|file| Some(Proto::read(file.clone(), &self.text(file)?)))
                .collect()
        };
        self.protos
            .get_or_init(read)
            .iter()
            .filter(|proto| proto.generates(name))
            .map(|proto| &proto.file)
            .collect()
    }
}

/// The words that a file must hold to define or declare a name. A macro may open its namespaces.
pub fn words_to_find(name: &Name) -> Vec<String> {
    let class = name
        .scope
        .last()
        .filter(|part| name.is_const() || part.word.starts_with(char::is_uppercase));
    let operator = name.is_operator().then_some("operator");
    [
        Some(name.key_word()),
        class.map(|part| part.word.as_str()),
        operator,
    ]
    .into_iter()
    .flatten()
    .map(str::to_owned)
    .collect()
}

/// Whether `word` occurs in `text` as a whole identifier, outside comments and strings, within these lines.
pub fn mentions(text: &str, word: &str, lines: impl std::ops::RangeBounds<usize>) -> bool {
    tokens::tokenize(text).any(|token| token.is(word) && lines.contains(&token.origin.line))
}
