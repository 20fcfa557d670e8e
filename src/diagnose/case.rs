//! One failure with all that is known around it, and the question that each cause is asked.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::edges::{Placement, Ranking, rank};
use super::near::Near;
use super::{Blamed, Change, Edit, Finding, Obstacle, Site};
use crate::bazel::starlark::macro_passes_on;
use crate::bazel::{Edge, Target, Targets, Workspace};
use crate::binary::{ObjectFile, read_text};
use crate::failure::{Failure, Undefined, Use};
use crate::label::Label;
use crate::link::{Input, Key};
use crate::providers::{Candidates, Finder, Index, Presence, Provider};
use crate::source::{Entity, Outline};
use crate::symbol::Symbol;

/// The user, the provider, and the owner of the header code between them.
type EdgeEnds = (Label, Label, Option<Label>);

pub struct Case<'a> {
    pub failure: &'a Failure,
    pub targets: &'a Targets<'a>,
    pub finder: Finder<'a>,
    /// Thousands of symbols can miss the same edge, which is worked out once.
    pub placements: RefCell<HashMap<EdgeEnds, Rc<Placement>>>,
    /// The link's shared libraries that belong to a target.
    pub shared_objects: OnceCell<Vec<(&'a ObjectFile, Label)>>,
    /// The strong definitions of the system libraries that have been looked into.
    pub library_names: RefCell<HashMap<PathBuf, HashSet<Key>>>,
    /// The providers of the other undefined symbols, by the scope that those are in.
    pub neighbours: RefCell<HashMap<Vec<&'a str>, Vec<Provider>>>,
}

/// One undefined symbol, as one target uses it.
pub struct Question<'a> {
    pub undefined: &'a Undefined,
    pub symbol: &'a Symbol,
    pub user: Option<Label>,
    pub uses: Vec<&'a Use>,
    pub candidates: Rc<Candidates<'a>>,
    pub ranking: Ranking,
    pub near: OnceCell<Vec<Near>>,
}

impl Question<'_> {
    pub fn best(&self) -> Option<&Provider> {
        self.ranking.providers.first()
    }

    /// The user, for a sentence.
    pub fn subject(&self) -> String {
        let place = || Some(self.uses.first()?.place.as_ref()?.to_string());
        self.user
            .as_ref()
            .map(Label::to_string)
            .or_else(place)
            .unwrap_or_else(|| "the link".into())
    }
}

impl<'a> Case<'a> {
    pub fn new(
        failure: &'a Failure,
        index: &'a Index<'a>,
        targets: &'a Targets<'a>,
        presence: &'a Presence<'a>,
    ) -> Self {
        let finder = Finder {
            index,
            targets,
            presence,
            configuration: failure.configuration.as_deref(),
            failed: failure.target.as_ref(),
        };
        Self {
            failure,
            targets,
            finder,
            placements: RefCell::default(),
            shared_objects: OnceCell::new(),
            library_names: RefCell::default(),
            neighbours: RefCell::default(),
        }
    }

    pub fn workspace(&self) -> &'a Workspace {
        self.targets.workspace
    }

    pub fn questions(&self) -> Vec<Question<'a>> {
        let mut questions = Vec::new();
        let mut coverage = HashMap::<(Label, Label), usize>::default();
        for undefined in &self.failure.undefined {
            let symbol = &undefined.symbol;
            let candidates = Rc::new(self.finder.candidates(symbol));
            if candidates.providers.len() == 1 {
                self.neighbours
                    .borrow_mut()
                    .entry(symbol.name.owner())
                    .or_default()
                    .extend(candidates.providers.iter().cloned());
            }
            let mut by_user = BTreeMap::<_, Vec<_>>::new();
            for used in &undefined.uses {
                by_user.entry(self.user_of(used)).or_default().push(used);
            }
            // A reference that no target owns adds nothing to those that one does, and `main` is the binary's to supply.
            if by_user.len() > 1 {
                by_user.remove(&None);
            }
            if by_user.is_empty() || symbol.spelled == "main" {
                by_user = [(
                    self.failure
                        .target
                        .clone()
                        .filter(|_| symbol.spelled == "main"),
                    undefined.uses.iter().collect(),
                )]
                .into();
            }
            for (user, uses) in by_user {
                for (user, provider) in user.iter().flat_map(|user| {
                    candidates
                        .providers
                        .iter()
                        .map(move |provider| (user, provider))
                }) {
                    *coverage
                        .entry((user.clone(), provider.target.clone()))
                        .or_default() += 1;
                }
                questions.push(Question {
                    undefined,
                    symbol,
                    user,
                    uses,
                    candidates: candidates.clone(),
                    ranking: Ranking::default(),
                    near: OnceCell::new(),
                });
            }
        }
        for question in &mut questions {
            question.ranking = rank(self, question, &coverage);
        }
        questions
    }

    /// The target that a new edge would start from: the user, or failing that the binary.
    pub fn dependent<'q>(&'q self, question: &'q Question<'_>) -> Option<&'q Label> {
        question.user.as_ref().or(self.failure.target.as_ref())
    }

    /// Adds what every finding about a symbol has.
    pub fn complete(&self, mut finding: Finding, question: &Question<'_>) -> Finding {
        finding.user = question.user.clone();
        finding.certainty = finding.certainty.min(question.undefined.certainty);
        finding.rejected = question
            .candidates
            .stale
            .iter()
            .chain(&question.ranking.rejected)
            .cloned()
            .collect();
        let defined_in = finding.providers.first().and_then(Provider::location);
        finding.symbols.push(Blamed {
            symbol: question.symbol.clone(),
            name: self.failure.spell(question.symbol),
            uses: question.uses.iter().copied().cloned().collect(),
            defined_in,
        });
        finding
    }

    /// Adds where in the build a finished finding is.
    pub fn locate(&self, finding: &mut Finding) {
        let Some(user) = &finding.user else { return };
        finding.site = finding.site.take().or_else(|| self.site(user, "name"));
        if let Some(path) = self
            .failure
            .target
            .as_ref()
            .and_then(|target| self.targets.link_path(target, user))
            .filter(|path| !path.is_empty())
        {
            finding.path = path
                .iter()
                .map(|edge| edge.from.clone())
                .chain([user.clone()])
                .collect();
        }
    }

    pub fn inputs_of_target(&self, label: &Label) -> Vec<&'a Input> {
        self.finder.presence.inputs_of(label, self.targets)
    }

    /// Whether a target's code is meant to be in this link.
    pub fn is_linked(&self, question: &Question<'_>, label: &Label) -> bool {
        let reaches = |from: &Label| self.targets.path(from, label, Edge::can_link).is_some();
        !self.inputs_of_target(label).is_empty()
            || question
                .user
                .iter()
                .chain(&self.failure.target)
                .any(reaches)
    }

    pub fn outlines(&self, symbol: &Symbol) -> Vec<&'a Outline> {
        self.finder.index.written(symbol)
    }

    pub fn entities(&self, symbol: &Symbol) -> impl Iterator<Item = &'a Entity> + use<'a> {
        self.outlines(symbol)
            .into_iter()
            .flat_map(|outline| &outline.entities)
    }

    /// The declaration that the user compiled against.
    pub fn declaration(&self, question: &Question<'_>) -> Option<&'a Entity> {
        let outlines = if question.candidates.providers.is_empty() {
            self.outlines(question.symbol)
        } else {
            self.finder
                .index
                .written_in_workspace(question.symbol)
                .iter()
                .map(|outline| &**outline)
                .collect()
        };
        // A header without `extern "C"` declares a C name to a C file.
        let declares = |entity: &&Entity| {
            !entity.is_definition
                && (entity.fits_exactly(question.symbol)
                    || (question.symbol.name.parameters.is_none()
                        && entity.fit(question.symbol) == Some(crate::source::Fit::OtherLinkage)))
        };
        let declarations: Vec<_> = outlines
            .into_iter()
            .flat_map(|outline| &outline.entities)
            .filter(declares)
            .collect();
        let inputs = question
            .uses
            .first()
            .zip(question.user.as_ref())
            .filter(|_| !declarations.is_empty())
            .map(|(used, user)| self.inputs_of(used, user))
            .unwrap_or_default();
        let is_seen = |entity: &&Entity| {
            inputs.contains(&entity.file)
                || (!entity.file.is_compiled()
                    && (inputs.is_empty() || !entity.file.repository.is_main()))
        };
        declarations
            .into_iter()
            .filter(is_seen)
            .min_by_key(|entity| {
                (
                    !inputs.contains(&entity.file),
                    entity.fit(question.symbol),
                    entity.file.is_compiled(),
                )
            })
    }

    pub fn site(&self, label: &Label, attribute: &str) -> Option<Site> {
        let target = self.targets.get(label)?;
        let call = target.call()?;
        let span = call
            .arguments
            .get(attribute)
            .or(call.arguments.get("name"))
            .map_or(call.span.clone(), |argument| argument.span.clone());
        Some(Site {
            file: target.file.clone(),
            path: self.workspace().shown(&target.file.path),
            span,
        })
    }

    pub fn edit(&self, label: &Label, attribute: &'static str, change: Change) -> Edit {
        let obstacle = self
            .targets
            .get(label)
            .map_or(Some(Obstacle::NoCall), |target| {
                self.obstacle(&target, attribute)
            });
        Edit {
            target: self.targets.call_label(label),
            attribute,
            change,
            site: self.site(label, attribute),
            obstacle,
        }
    }

    fn obstacle(&self, target: &Target, attribute: &str) -> Option<Obstacle> {
        let Some(call) = target
            .call()
            .filter(|call| call.in_loop || call.text("name").is_some())
        else {
            return Some(Obstacle::NoCall);
        };
        let passes_on = || {
            let file = self
                .workspace()
                .label(call.loaded_from.as_ref()?, &target.label.package)?
                .as_source();
            macro_passes_on(
                &read_text(&self.workspace().disk_path(&file)?).ok()?,
                &call.function,
                attribute,
            )
        };
        match () {
            () if call.in_loop => Some(Obstacle::Loop),
            () if target.is_from_macro() && passes_on() == Some(false) => {
                Some(Obstacle::Macro(call.function.clone()))
            }
            () if !self.workspace().owns(&target.file.path) => Some(Obstacle::Fetched),
            () => None,
        }
    }
}
