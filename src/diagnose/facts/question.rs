//! One undefined symbol, as one target uses it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::ranking::{Coverage, Ranking};
use super::search::Unsearched;
use super::{Facts, Near};
use crate::diagnose::key::Topic;
use crate::evidence::Assumptions;
use crate::failure::{Remark, Undefined, Use};
use crate::label::Label;
use crate::providers::{Candidates, KeyFunction, Provider, SourceLine};
use crate::source::{Entity, scopes_of};
use crate::symbol::{ScopeKind, Scopes, Symbol};

pub struct Question<'a> {
    pub undefined: &'a Undefined,
    pub symbol: &'a Symbol,
    pub user: Option<Label>,
    pub uses: Vec<&'a Use>,
    /// That the symbol is undefined, and that this is its user.
    pub assumptions: Assumptions,
    pub candidates: Rc<Candidates<'a>>,
    pub ranking: Ranking,
    /// The sole providers of the other undefined symbols in its scope.
    pub neighbours: Rc<Vec<Provider>>,
    pub(super) coverage: Rc<Coverage<'a>>,
    pub(super) near: OnceCell<Vec<Near>>,
    pub(super) unsearched: OnceCell<Unsearched>,
    declaration: OnceCell<Option<Entity>>,
    scopes: OnceCell<Scopes>,
}

impl Question<'_> {
    pub fn best(&self) -> Option<&Provider> {
        self.ranking.providers.first()
    }

    /// The user, for a sentence.
    pub fn subject(&self) -> String {
        match self.topic() {
            Some(Topic::Object(place)) => place.to_string(),
            Some(Topic::Target(user)) => user.to_string(),
            _ => "the link".into(),
        }
    }

    fn topic(&self) -> Option<Topic> {
        match &self.user {
            Some(user) => Some(user.into()),
            None => Some(Topic::Object(self.uses.first()?.place.clone()?)),
        }
    }

    /// The user, followed by whatever else a finding is about.
    pub fn topics(&self, others: impl IntoIterator<Item = Topic>) -> Vec<Topic> {
        self.topic().into_iter().chain(others).collect()
    }

    pub fn name_topic(&self) -> Topic {
        Topic::Name(self.symbol.demangled.clone())
    }
}

impl<'a> Facts<'a> {
    pub fn questions(&self) -> Vec<Question<'a>> {
        let mut questions = Vec::new();
        let mut coverage = Coverage::default();
        let mut by_scope = HashMap::<_, Vec<Provider>>::default();
        for undefined in &self.failure.undefined {
            let candidates = Rc::new(self.candidates(undefined));
            if let [only] = &candidates.providers[..] {
                by_scope
                    .entry(undefined.symbol.name.owner())
                    .or_default()
                    .push(only.clone());
            }
            for (user, (uses, assumptions)) in self.uses_by_user(undefined) {
                for provider in &candidates.providers {
                    if let Some(user) = &user {
                        let covered = coverage
                            .entry((user.clone(), provider.target.clone()))
                            .or_default();
                        covered.symbols += 1;
                        covered.uses.extend(&uses);
                    }
                }
                questions.push(Question {
                    undefined,
                    symbol: &undefined.symbol,
                    user,
                    uses,
                    assumptions,
                    candidates: candidates.clone(),
                    ranking: Ranking::default(),
                    neighbours: Rc::default(),
                    coverage: Rc::default(),
                    near: OnceCell::new(),
                    unsearched: OnceCell::new(),
                    declaration: OnceCell::new(),
                    scopes: OnceCell::new(),
                });
            }
        }
        // The global scope makes no two names neighbours.
        by_scope.remove(&Vec::new());
        let by_scope: HashMap<_, _> = by_scope
            .into_iter()
            .map(|(scope, mut providers)| {
                let mut seen = foldhash::HashSet::default();
                providers.retain(|provider| {
                    seen.insert((provider.target.clone(), provider.file().cloned()))
                });
                (scope, Rc::new(providers))
            })
            .collect();
        let coverage = Rc::new(coverage);
        for question in &mut questions {
            question.coverage = coverage.clone();
            question.ranking = self.rank(question, &coverage);
            if let Some(neighbours) = by_scope.get(&question.symbol.name.owner()) {
                question.neighbours = neighbours.clone();
            }
        }
        questions
    }

    /// Where the linker names the file that has the definition, no other target is in question.
    fn candidates(&self, undefined: &Undefined) -> Candidates<'a> {
        let mut candidates = self.finder.candidates(&undefined.symbol);
        if let Some(remark) = &undefined.remark
            && let Some(place) = remark.definer()
            && let Some(owner) = self.owner_of(place)
        {
            let known = candidates
                .providers
                .iter()
                .find(|known| known.target == owner.label);
            let mut provider = Provider::built(owner.label, place.clone());
            provider.source = known.and_then(|known| known.source.clone());
            provider.is_in_link = true;
            provider.is_hidden = matches!(remark, Remark::Hidden(_));
            candidates.providers = vec![provider];
        }
        if let Some(Remark::Unexported {
            object, is_hidden, ..
        }) = &undefined.remark
            && let Some(owner) = self.owner_of(object)
        {
            let mut provider = Provider::built(owner.label.clone(), object.clone());
            provider.source = self
                .source_of_object(object, &owner.label)
                .map(SourceLine::somewhere_in);
            provider.is_hidden = *is_hidden;
            candidates.providers = vec![provider];
        }
        candidates
    }

    fn uses_by_user(
        &self,
        undefined: &'a Undefined,
    ) -> BTreeMap<Option<Label>, (Vec<&'a Use>, Assumptions)> {
        let all = (
            undefined.uses.iter().collect(),
            undefined.assumptions.clone(),
        );
        // `main` is the binary's to supply, and so is a name that only an option asks for.
        if undefined.symbol.spelled == "main"
            || (undefined.uses.is_empty() && undefined.is_replayed)
        {
            return BTreeMap::from([(self.failure.target.clone(), all)]);
        }
        if undefined.uses.is_empty() {
            return BTreeMap::from([(None, all)]);
        }
        let mut by_user = BTreeMap::new();
        for used in &undefined.uses {
            let owner = self
                .user_of(used)
                .filter(|_| !self.is_in_generic_code(used, &undefined.symbol));
            let user = owner.as_ref().map(|owner| owner.label.clone());
            let (uses, assumptions) = by_user
                .entry(user)
                .or_insert_with(|| (Vec::new(), undefined.assumptions.clone()));
            uses.push(used);
            if let Some(owner) = owner {
                assumptions.add_all(&owner.assumptions);
            }
        }
        // A reference that no target owns adds nothing to those that one does.
        if by_user.len() > 1 {
            by_user.remove(&None);
        }
        by_user
    }

    /// The target that a new edge would start from: the user, or failing that the binary.
    pub fn dependent<'q>(&'q self, question: &'q Question<'_>) -> Option<&'q Label> {
        question.user.as_ref().or(self.failure.target.as_ref())
    }

    pub fn scopes<'q>(&self, question: &'q Question<'_>) -> &'q Scopes {
        question
            .scopes
            .get_or_init(|| self.finder.index.scopes(question.symbol))
    }

    /// Whether one of its namespaces names a release, by the files that define it.
    pub fn is_in_release(&self, symbol: &Symbol) -> bool {
        let scopes = scopes_of(symbol, &self.finder.index.defining(symbol));
        let mut scope = symbol.name.scope.iter();
        scope.any(|part| scopes.kind(&part.word) == ScopeKind::Release)
    }

    /// The declaration that the user compiled against.
    pub fn declaration<'q>(&self, question: &'q Question<'_>) -> Option<&'q Entity> {
        question
            .declaration
            .get_or_init(|| self.find_declaration(question).cloned())
            .as_ref()
    }

    /// That of the class whose vtable or type information this is.
    pub fn key_function(&self, data: &Symbol) -> Option<KeyFunction<'a>> {
        self.finder
            .key_function(&self.outlines(data), &data.name.owner())
    }

    /// For a member of that class.
    pub fn has_body(&self, data: &Symbol, member: &Entity) -> bool {
        self.finder
            .has_body(member, &self.outlines(data), &data.name.owner())
    }

    /// Whether a specialisation or an overload is chosen for the symbol before this template.
    pub fn is_outranked(&self, template: &Entity, symbol: &Symbol) -> bool {
        template.context.is_template
            && self
                .finder
                .is_outranked(template, symbol, &self.outlines(symbol))
    }

    /// An explicit instantiation for the symbol, in a source of the link.
    pub fn linked_instantiation(&self, question: &Question<'_>) -> Option<&'a Entity> {
        self.entities(question.symbol).find(|entity| {
            self.finder.instantiates(entity, question.symbol)
                && entity.file.is_compiled()
                && self
                    .owners_of(&entity.file)
                    .iter()
                    .any(|owner| self.is_linked(question, owner))
        })
    }

    /// A copy of another library's header has no sources beside it in its target.
    pub fn is_declared_beside_code(&self, question: &Question<'_>) -> bool {
        self.declaration(question).is_some_and(|declared| {
            let owners = self.owners_of(&declared.file);
            !self.sources_of(&owners).is_empty()
        })
    }

    fn find_declaration(&self, question: &Question<'_>) -> Option<&'a Entity> {
        let symbol = question.symbol;
        let outlines = if question.candidates.providers.is_empty() {
            self.outlines(symbol)
        } else {
            self.finder.index.written_in_workspace(symbol)
        };
        let entities = outlines.into_iter().flat_map(|outline| &outline.entities);
        let mut declarations: Vec<_> = entities
            .filter(|entity| !entity.is_definition && entity.fits_in_either_language(symbol))
            .collect();
        let mut inputs = match (question.uses.first(), &question.user) {
            (Some(used), Some(user)) if !declarations.is_empty() => self.inputs_of(used, user),
            _ => Vec::new(),
        };
        let mut files = declarations.iter().map(|entity| &entity.file);
        if let Some(source) = inputs.first()
            && !files.clone().any(|file| inputs.contains(file))
        {
            inputs.extend(
                files
                    .find(|file| self.finder.includes_renamed(source, file))
                    .cloned(),
            );
        }
        declarations.retain(|entity| {
            let may_be_included = inputs.is_empty() || !entity.file.repository.is_main();
            inputs.contains(&entity.file) || (!entity.file.is_compiled() && may_be_included)
        });
        declarations.into_iter().min_by_key(|entity| {
            (
                !inputs.contains(&entity.file),
                entity.fit(symbol),
                entity.file.is_compiled(),
            )
        })
    }
}
