//! Definitions that are almost the wanted symbol.

use super::{Facts, Question};
use crate::binary::Binding;
use crate::diagnose::key::Topic;
use crate::evidence::{Assumption, Assumptions};
use crate::failure::Remark;
use crate::file_kind::FileKind;
use crate::label::SourcePath;
use crate::providers::{Provider, Sighting, SourceLine};
use crate::source::{Entity, Fit, Linkage};
use crate::symbol::{AbiGap, Difference, Scopes, Symbol, difference};

/// Longer names are compared by their start, since the cost is quadratic.
const MAX_COMPARED_CHARACTERS: usize = 300;

#[derive(Clone, Debug)]
pub struct Near {
    pub difference: Difference,
    pub found: Symbol,
    /// `None` for a system library.
    pub provider: Option<Provider>,
    pub location: String,
    pub is_in_link: bool,
    /// That this is the definition that was meant.
    pub assumptions: Assumptions,
}

impl Near {
    /// Who has the definition, for a sentence.
    pub fn owner(&self) -> String {
        self.provider
            .as_ref()
            .map_or(self.location.clone(), |provider| {
                provider.target.to_string()
            })
    }

    pub fn owner_topic(&self) -> Topic {
        match &self.provider {
            Some(provider) => Topic::Target(provider.target.clone()),
            None => Topic::Input(self.location.clone()),
        }
    }
}

impl Facts<'_> {
    /// Best first: those in the link, then by how close they are.
    pub fn near<'q>(&self, question: &'q Question<'_>) -> &'q [Near] {
        question.near.get_or_init(|| self.find_near(question))
    }

    fn find_near(&self, question: &Question<'_>) -> Vec<Near> {
        let mut near = Vec::new();
        for sighting in self.sightings_near(question.symbol) {
            if sighting.binding != Binding::Local {
                near.extend(self.near_object(question, sighting));
            }
        }
        if question.best().is_none() {
            near.extend(
                self.entities(question.symbol)
                    .filter_map(|entity| self.near_source(question, entity)),
            );
            if near.is_empty() {
                near.extend(self.near_slip(question));
            }
        }
        near.retain(|near| {
            let file = near.provider.as_ref().and_then(Provider::file);
            near.difference != Difference::Linkage
                || file.is_none_or(|file| !self.wraps_c_function(question, file))
        });
        let wanted = start_of(question.symbol);
        near.sort_by_cached_key(|near| {
            let distance = strsim::levenshtein(&start_of(&near.found), &wanted);
            (
                !near.is_in_link,
                !near.assumptions.is_empty(),
                near.difference.clone(),
                near.provider.is_none(),
                distance,
            )
        });
        near
    }

    fn near_object(&self, question: &Question<'_>, sighting: &Sighting) -> Option<Near> {
        let mut scopes = self.scopes(question).clone();
        scopes.learn_from(&sighting.symbol.name);
        let mut difference = difference(question.symbol, &sighting.symbol, &scopes)?;
        let place = self.place(&sighting.file);
        let mut provider = match self.finder.provider_of(sighting) {
            Some(Err(_stale)) => return None,
            Some(Ok(provider)) => Some(provider),
            None => None,
        };
        // Both sides then saw one release, and the body is written outside its namespace.
        if let Difference::Abi(AbiGap::Release {
            wanted: Some(release),
            found: None,
        }) = &difference
            && let Some(file) = provider.as_ref().and_then(Provider::file)
            && self
                .finder
                .index
                .sources
                .inline_namespaces(file)
                .contains(release)
        {
            difference = Difference::Scope;
        }
        let is_in_link = match (&self.failure.link, &provider) {
            (None, Some(provider)) => self.is_linked(question, &provider.target),
            _ => self.is_in_link(&sighting.file),
        };
        if !self.is_credible(
            question,
            &sighting.symbol,
            &difference,
            provider.is_some(),
            is_in_link,
        ) || !(is_in_link || self.finder.is_this_configuration(&place))
        {
            return None;
        }
        let mut location = place.to_string();
        if let Some(provider) = &mut provider
            && let Some(entity) = self.entities(question.symbol).find(|entity| {
                entity.defines(&sighting.symbol)
                    && provider.file().is_none_or(|file| *file == entity.file)
            })
        {
            provider.source = Some(SourceLine::of(entity));
            location = entity.location();
        }
        let mut assumptions = conventions(&difference, question.symbol, &sighting.symbol, &scopes);
        let is_foreign_namesake = provider.is_none() && difference == Difference::Linkage;
        if !is_in_link
            || is_foreign_namesake
            || matches!(difference, Difference::Spelling | Difference::Scope)
        {
            assumptions.add(Assumption::Resemblance);
        }
        Some(Near {
            difference,
            found: sighting.symbol.clone(),
            provider,
            location,
            is_in_link,
            assumptions,
        })
    }

    fn is_credible(
        &self,
        question: &Question<'_>,
        found: &Symbol,
        difference: &Difference,
        has_target: bool,
        is_in_link: bool,
    ) -> bool {
        match difference {
            Difference::Abi(_) => true,
            // Any C++ function called `open` or `index` has a namesake in the C library.
            Difference::Linkage if !has_target => {
                question.symbol.name.scope.is_empty()
                    && found.name.scope.is_empty()
                    && self
                        .declaration(question)
                        .is_none_or(|declared| !declared.file.is_compiled())
            }
            Difference::Scope | Difference::Spelling => has_target && is_in_link,
            _ => has_target,
        }
    }

    /// For targets that have no objects here.
    fn near_source(&self, question: &Question<'_>, entity: &Entity) -> Option<Near> {
        // A specialisation for other arguments is meant to be what it is.
        let is_sibling =
            entity.context.is_specialised && question.symbol.name.leaf.arguments.is_some();
        if !entity.is_emitted() || is_sibling {
            return None;
        }
        let difference =
            match self
                .finder
                .index
                .sources
                .fit(entity, &entity.file, question.symbol)?
            {
                Fit::Exact { .. } => return None,
                // A class's member is never a C function.
                Fit::OtherLinkage
                    if self
                        .scopes(question)
                        .class_of(&question.symbol.name)
                        .is_some() =>
                {
                    return None;
                }
                Fit::OtherLinkage => Difference::Linkage,
                Fit::OtherSignature => Difference::Parameters,
            };
        let owner = self
            .owners_of(&entity.file)
            .into_iter()
            .max_by_key(|owner| self.is_linked(question, owner))?;
        let is_in_link = self.is_linked(question, &owner);
        // Outside the link, only a file that includes the declaration is about the same function.
        let is_entry_point = question.undefined.remark == Some(Remark::LookedUp);
        if !is_in_link && !is_entry_point && !self.implements_declaration(question, entity) {
            return None;
        }
        let provider = Provider::written(owner, entity);
        Some(Near {
            difference,
            found: Symbol::new(&entity.written_symbol()),
            assumptions: provider.assumptions().clone(),
            provider: Some(provider),
            location: entity.location(),
            is_in_link,
        })
    }

    /// A body that lacks its class or its namespace.
    fn near_slip(&self, question: &Question<'_>) -> Option<Near> {
        let entity = self.slip_of(question)?;
        let declares_it =
            |other: &Entity| !other.is_definition && other.signature() == entity.signature();
        let owner = question.symbol.name.owner();
        let is_on_the_way = (0..owner.len()).any(|depth| entity.is_in(&owner[..depth]));
        if !is_on_the_way
            || entity.is_in(&owner)
            || entity.has_c_linkage()
            || self.entities(question.symbol).any(declares_it)
        {
            return None;
        }
        let owner = self
            .owners_of(&entity.file)
            .into_iter()
            .find(|owner| self.is_linked(question, owner))?;
        let provider = Provider::written(owner, &entity);
        let mut assumptions = provider.assumptions().clone();
        assumptions.add(Assumption::Resemblance);
        Some(Near {
            difference: Difference::Scope,
            found: Symbol::new(&entity.written_symbol()),
            provider: Some(provider),
            location: entity.location(),
            is_in_link: true,
            assumptions,
        })
    }

    /// A definition that is like the declared one but outside its namespace, and that nothing declares there.
    pub fn stray_definition(&self, question: &Question<'_>) -> Option<&Entity> {
        let (symbol, declared) = (question.symbol, self.declaration(question)?);
        let owner = symbol.name.owner();
        let is_declared = |stray: &Entity| {
            self.entities(symbol)
                .any(|other| !other.is_definition && other.signature() == stray.signature())
        };
        self.entities(symbol).find(|entity| {
            entity.is_emitted()
                && entity.name.scope.is_empty()
                && entity.has_shape_of(&symbol.name)
                && !entity.has_c_linkage()
                && !entity.is_in(&owner)
                && (0..owner.len()).any(|depth| entity.is_in(&owner[..depth]))
                && self.includes(&entity.file, &declared.file)
                && self.finder.index.sources.implements(entity, declared)
                && !is_declared(entity)
        })
    }

    fn implements_declaration(&self, question: &Question<'_>, entity: &Entity) -> bool {
        self.declaration(question).is_some_and(|declared| {
            declared.file.path.file_stem() == entity.file.path.file_stem()
                || self.includes(&entity.file, &declared.file)
        })
    }

    /// Whether the wanted name's own header also declares this one, so that it is a sibling and not a slip.
    pub fn is_sibling(&self, question: &Question<'_>, near: &Near) -> bool {
        let Some(declared) = self.declaration(question) else {
            return false;
        };
        self.outline(&declared.file).entities.iter().any(|entity| {
            let is_other =
                entity.line != declared.line || entity.signature() != declared.signature();
            is_other
                && (!entity.is_definition || entity.linkage == Linkage::Inline)
                && entity.fits_exactly(&near.found)
        }) || self.has_own_header(near, &declared.file)
    }

    /// Whether its source sees the wanted name's header, and another that declares what it defines.
    fn has_own_header(&self, near: &Near, wanted_header: &SourcePath) -> bool {
        let Some(file) = near.provider.as_ref().and_then(Provider::file) else {
            return false;
        };
        let (index, word) = (self.finder.index, near.found.name.key_word());
        let declares_it = |header: &SourcePath| {
            let is_it = |entity: &Entity| entity.fit(&near.found) == Some(Fit::Exact { doubts: 0 });
            index
                .sources
                .text(header)
                .is_some_and(|text| text.contains(word))
                && index
                    .outline_about(header, &near.found)
                    .entities
                    .iter()
                    .any(is_it)
        };
        let headers = index.sources.included_by(file);
        let mut others = headers
            .iter()
            .filter(|own| **own != wanted_header && own.kind() == FileKind::Header);
        near.difference == Difference::Parameters
            && headers.contains(&wanted_header)
            && others.any(|header| declares_it(header))
    }
}

fn start_of(symbol: &Symbol) -> String {
    symbol
        .short()
        .chars()
        .take(MAX_COMPARED_CHARACTERS)
        .collect()
}

/// The scopes that a difference hangs on, and that only their spelling vouches for.
fn conventions(
    difference: &Difference,
    wanted: &Symbol,
    found: &Symbol,
    scopes: &Scopes,
) -> Assumptions {
    let mut words: Vec<&str> = Vec::new();
    match difference {
        Difference::Linkage => {
            words.extend(
                [wanted, found]
                    .iter()
                    .filter_map(|symbol| Some(symbol.name.scope.last()?.word.as_str())),
            );
        }
        Difference::Abi(AbiGap::Release {
            wanted: ours,
            found: theirs,
        }) => {
            words.extend([ours, theirs].into_iter().flatten().map(String::as_str));
            // An ABI tag says what it is, and one declared release shows that its counterpart is one.
            words.retain(|word| {
                [wanted, found]
                    .iter()
                    .any(|symbol| symbol.demangled.contains(&format!("{word}::")))
            });
            if words.iter().any(|word| !scopes.is_guess(word)) {
                words.clear();
            }
        }
        _ => {}
    }
    let guessed = words.into_iter().filter(|word| scopes.is_guess(word));
    guessed
        .map(|word| Assumption::NamingConvention(word.to_owned()))
        .collect()
}
