//! How far the search for a definition went.

use std::path::PathBuf;

use super::{Facts, Question};
use crate::bazel::Place;
use crate::binary::Selection;
use crate::evidence::{Assumption, Assumptions, Gap, Limit};
use crate::label::{Label, Repository, SourcePath};
use crate::source::{Entity, Shape};

/// A few say as much as all, and a large workspace has hundreds.
const MAX_ASSUMED: usize = 3;

/// What may define a symbol, and could not be looked into.
#[derive(Debug)]
pub struct Unsearched {
    /// The likeliest first.
    pub repositories: Vec<Repository>,
    /// Targets with a source that is yet to be generated, the likeliest first.
    pub generated: Vec<Label>,
    /// The folders of git submodules that are not checked out.
    pub submodules: Vec<PathBuf>,
    pub assumptions: Assumptions,
}

impl Facts<'_> {
    /// How many objects and libraries were searched.
    pub fn files_searched(&self) -> usize {
        let gaps = &self.workspace().gaps;
        self.finder
            .index
            .files()
            .iter()
            .filter(|path| !gaps.is_unread(path))
            .count()
    }

    pub fn has_external_sources(&self) -> bool {
        self.workspace()
            .repositories
            .with_code()
            .any(|repository| !repository.is_main())
    }

    /// For files at hand that were not read, or not to the end.
    pub fn gaps(&self, question: &Question<'_>) -> Assumptions {
        self.finder.index.gaps(question.symbol)
    }

    /// Whether a file that names the symbol may define it out of the search's sight. The output then names that file.
    pub fn has_misread_source(&self, question: &Question<'_>) -> bool {
        let index = &self.finder.index;
        let mut files = index.files_naming(question.symbol);
        let Some(file) = files.find(|file| {
            index
                .sources
                .may_hide_definition(file, &question.symbol.name)
        }) else {
            return false;
        };
        let limit = Limit::BlindSpot(file.to_string().into());
        self.workspace().gaps.record(Gap::Limit(limit));
        true
    }

    pub fn unsearched<'q>(&self, question: &'q Question<'_>) -> &'q Unsearched {
        question
            .unsearched
            .get_or_init(|| self.find_unsearched(question))
    }

    fn find_unsearched(&self, question: &Question<'_>) -> Unsearched {
        let (mut repositories, mut submodules) = (Vec::new(), Vec::new());
        if !self
            .declaration(question)
            .is_some_and(|declared| self.is_implemented_here(question, declared))
        {
            repositories = self.missed_repositories(question);
            submodules = self.missed_submodules().to_vec();
        }
        // `boost::json::parse` is likelier in `boost.json` than in `boost.asio`.
        let scopes = question.symbol.name.owner();
        let own_part = scopes[..scopes.len().min(2)].join(".");
        let outermost = question.symbol.name.words()[0].to_lowercase();
        repositories.sort_by_cached_key(|repository| {
            (
                self.workspace().repositories.module_name(repository) != own_part,
                !resembles(repository.name(), &outermost),
            )
        });
        let mut generated = self.finder.index.ungenerated(self.targets).to_vec();
        let package = question.user.as_ref().map(|user| &user.package);
        generated.sort_by_cached_key(|target| {
            (
                !resembles(&target.name, &outermost),
                Some(&target.package) != package,
            )
        });
        let mut assumptions = self.gaps(question);
        for repository in repositories.iter().take(MAX_ASSUMED) {
            assumptions.add(Assumption::Unfetched(repository.clone()));
        }
        for target in generated.iter().take(MAX_ASSUMED) {
            assumptions.add(Assumption::Ungenerated(target.clone()));
        }
        submodules.sort_by_cached_key(|folder| !resembles(&folder.to_string_lossy(), &outermost));
        for folder in submodules.iter().take(MAX_ASSUMED) {
            assumptions.add(Assumption::Unsearched(folder.clone()));
        }
        Unsearched {
            submodules,
            repositories,
            generated,
            assumptions,
        }
    }

    pub(super) fn empty_submodules(&self) -> &[PathBuf] {
        self.empty_submodules
            .get_or_init(|| self.workspace().empty_submodules())
    }

    /// A BUILD file names them, as it does not a manual's theme.
    pub(super) fn missed_submodules(&self) -> &[PathBuf] {
        self.missed_submodules.get_or_init(|| {
            let mut folders = self.empty_submodules().to_vec();
            folders.retain(|folder| {
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                !self
                    .targets
                    .packages_mentioning(&Repository::default(), &name)
                    .is_empty()
            });
            folders
        })
    }

    /// Those that the user or the declaration's owner names, and then all that the workspace declares.
    fn missed_repositories(&self, question: &Question<'_>) -> Vec<Repository> {
        let repositories = &self.workspace().repositories;
        let mut nearby = Vec::from_iter(question.user.clone());
        if let Some(declared) = self.declaration(question) {
            nearby.extend(self.owners_of(&declared.file));
        }
        let named = nearby
            .iter()
            .flat_map(|label| self.targets.edges(label))
            .map(|edge| edge.to.package.repository);
        let mut missed = Vec::from_iter(named.filter(|named| repositories.is_missed(named)));
        let mut seen = foldhash::HashSet::default();
        missed.retain(|repository| seen.insert(repository.clone()));
        let declared = self.finder.index.unfetched().iter();
        missed.extend(declared.filter(|own| !seen.contains(own)).cloned());
        missed
    }

    /// Whether the workspace itself is seen to supply what a header declares, so that no other repository is in question.
    fn is_implemented_here(&self, question: &Question<'_>, declared: &Entity) -> bool {
        if !declared.file.repository.is_main() {
            return false;
        }
        if declared.context.is_in_class && matches!(declared.shape, Shape::Variable { .. }) {
            return true;
        }
        let mut sources: Vec<_> = self
            .outlines(question.symbol)
            .iter()
            .map(|outline| outline.file.clone())
            .collect();
        for extension in ["cc", "cpp", "cxx", "c"] {
            sources.push(SourcePath {
                path: declared.file.path.with_extension(extension),
                ..declared.file.clone()
            });
        }
        sources.retain(|file| {
            file.is_compiled() && *file != declared.file && self.includes(file, &declared.file)
        });
        let header = self.outline(&declared.file);
        sources.iter().any(|file| {
            let outline = self.outline(file);
            let mut definitions = outline
                .entities
                .iter()
                .filter(|entity| entity.is_emitted() && entity.function().is_some());
            definitions.any(|entity| {
                header
                    .entities
                    .iter()
                    .any(|other| !other.is_definition && other.name.leaf == entity.name.leaf)
            })
        })
    }

    /// The link's inputs that define the symbol where its user cannot reach it.
    pub fn definers_on_line(&self, question: &Question<'_>) -> Vec<Place> {
        let mut places = Vec::new();
        let inputs = self
            .failure
            .replay()
            .into_iter()
            .flat_map(|replay| &replay.inputs);
        for input in
            inputs.filter(|input| question.undefined.is_on_line && input.has_undefined_name)
        {
            match input.file.summary(Selection::default()) {
                Ok(summary) => {
                    if summary.symbols().any(|symbol| {
                        symbol.is_global_definition()
                            && symbol.name == question.symbol.spelled.as_bytes()
                    }) {
                        places.push(self.place(&input.file));
                    }
                }
                Err(error) => self.workspace().gaps.record_unread(&input.file.path, error),
            }
        }
        places
    }
}

/// Whether a target's or a repository's name shares a word with a symbol's first, in lower case.
fn resembles(name: &str, outermost: &str) -> bool {
    const MIN_LENGTH: usize = 3;
    let mut words = name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    // They are too short for a searcher to pay, and a workspace has hundreds of repositories.
    let has = |text: &[u8], part: &[u8]| {
        part.is_empty() || text.windows(part.len()).any(|own| own == part)
    };
    let outermost = outermost.as_bytes();
    words.any(|word| word.len() >= MIN_LENGTH && (has(outermost, word) || has(word, outermost)))
}
