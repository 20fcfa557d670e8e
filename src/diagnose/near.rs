//! Definitions that are almost the wanted symbol.

use super::case::{Case, Question};
use crate::binary::Binding;
use crate::failure::Certainty;
use crate::providers::{Provider, Sighting};
use crate::source::{Entity, Fit, Linkage};
use crate::symbol::{Difference, Symbol, difference};

#[derive(Clone, Debug)]
pub struct Near {
    pub difference: Difference,
    pub found: Symbol,
    /// `None` for a system library.
    pub provider: Option<Provider>,
    pub location: String,
    pub is_in_link: bool,
    pub certainty: Certainty,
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
}

impl Case<'_> {
    /// Best first: those in the link, then by how close they are.
    pub fn near<'q>(&self, question: &'q Question<'_>) -> &'q [Near] {
        question.near.get_or_init(|| {
            let sightings = self
                .finder
                .index
                .near(question.symbol)
                .iter()
                .filter(|sighting| sighting.binding != Binding::Local);
            let mut near: Vec<_> = sightings
                .filter_map(|sighting| self.near_object(question, sighting))
                .collect();
            near.extend(
                self.entities(question.symbol)
                    .filter(|_| question.best().is_none())
                    .filter_map(|entity| self.near_source(question, entity)),
            );
            let distance = |near: &Near| {
                strsim::levenshtein(
                    &near.found.short().chars().take(300).collect::<String>(),
                    &question
                        .symbol
                        .short()
                        .chars()
                        .take(300)
                        .collect::<String>(),
                )
            };
            near.sort_by_cached_key(|near| {
                (
                    !near.is_in_link,
                    near.certainty == Certainty::Likely,
                    near.difference.clone(),
                    near.provider.is_none(),
                    distance(near),
                )
            });
            near
        })
    }

    fn near_object(&self, question: &Question<'_>, sighting: &Sighting) -> Option<Near> {
        let difference = difference(question.symbol, &sighting.symbol)?;
        let place = self.workspace().place(&sighting.file);
        let mut provider = self.finder.provider_of(sighting).transpose().ok()?;
        let is_in_link = self.finder.presence.has_file(&sighting.file)
            || (self.failure.link.is_none()
                && provider
                    .as_ref()
                    .is_some_and(|provider| self.is_linked(question, &provider.target)));
        let is_credible = match &difference {
            Difference::Abi(_) => true,
            // Any C++ function called `open` or `index` has a namesake in the C library.
            Difference::Linkage if provider.is_none() => {
                question.symbol.name.scope.is_empty()
                    && self
                        .declaration(question)
                        .is_none_or(|declared| !declared.file.is_compiled())
            }
            _ if provider.is_none() => false,
            Difference::Scope | Difference::Spelling => is_in_link,
            _ => true,
        };
        if !is_credible || !(is_in_link || self.finder.is_this_configuration(&place)) {
            return None;
        }
        let written = self.entities(question.symbol).find(|entity| {
            entity.is_definition
                && entity.fits_exactly(&sighting.symbol)
                && provider.as_ref().is_some_and(|provider| {
                    provider
                        .source
                        .as_ref()
                        .is_none_or(|(file, _)| *file == entity.file)
                })
        });
        if let Some((provider, entity)) = provider.as_mut().zip(written) {
            provider.source = Some((entity.file.clone(), Some(entity.line)));
        }
        let is_guess = provider.is_none() && difference == Difference::Linkage
            || matches!(difference, Difference::Spelling | Difference::Scope)
            || !is_in_link;
        let location = written.map_or(place.to_string(), Entity::location);
        Some(Near {
            difference,
            found: sighting.symbol.clone(),
            provider,
            location,
            is_in_link,
            certainty: if is_guess {
                Certainty::Likely
            } else {
                Certainty::Proven
            },
        })
    }

    /// For targets that have no objects here.
    fn near_source(&self, question: &Question<'_>, entity: &Entity) -> Option<Near> {
        let difference = match entity.fit(question.symbol).filter(|_| {
            entity.is_definition
                && entity.linkage == Linkage::External
                && !entity.context.is_template
        })? {
            Fit::Exact { .. } => return None,
            Fit::OtherLinkage => Difference::Linkage,
            Fit::OtherSignature => Difference::Parameters,
        };
        let (owner, _) = self
            .finder
            .owners_of(&entity.file)
            .into_iter()
            .max_by_key(|(owner, _)| self.is_linked(question, owner))?;
        let is_in_link = self.is_linked(question, &owner);
        // Outside the link, only a file that includes the declaration is about the same function.
        let implements = || {
            self.declaration(question).is_some_and(|declared| {
                declared.file.path.file_stem() == entity.file.path.file_stem()
                    || self
                        .finder
                        .index
                        .sources
                        .included_by(&entity.file)
                        .contains(&declared.file)
            })
        };
        let found = Symbol::new(&if entity.has_c_linkage() {
            entity.name.leaf.word.clone()
        } else {
            entity.signature()
        });
        (is_in_link || implements()).then(|| Near {
            difference,
            found,
            provider: Some(Provider::written(owner, entity)),
            location: entity.location(),
            is_in_link,
            certainty: Certainty::Likely,
        })
    }

    /// Whether the wanted name's own header also declares this one, so that it is a sibling and not a slip.
    pub fn is_sibling(&self, question: &Question<'_>, near: &Near) -> bool {
        self.declaration(question).is_some_and(|declared| {
            let outline = self.finder.index.sources.outline(&declared.file);
            let is_other = |entity: &&Entity| {
                entity.line != declared.line || entity.signature() != declared.signature()
            };
            outline.entities.iter().filter(is_other).any(|entity| {
                (!entity.is_definition || entity.linkage == Linkage::Inline)
                    && entity.fits_exactly(&near.found)
            })
        })
    }
}
