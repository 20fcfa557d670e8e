//! Providers that only their source text vouches for.

use std::path::PathBuf;

use super::candidates::Written;
use super::index::looser_words;
use super::{Candidates, Finder, Provider};
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, modified};
use crate::label::{Label, Repository, SourcePath};
use crate::source::{Entity, Fit, Linkage, Outline, Shape};
use crate::symbol::{Difference, Symbol, difference};

impl<'a> Finder<'a> {
    /// The definitions that would produce a symbol, each with its file's outline and the number of doubts.
    fn definitions(
        &self,
        symbol: &Symbol,
        outlines: &[&'a Outline],
    ) -> Vec<(&'a Entity, &'a Outline, usize)> {
        let name = &symbol.name;
        let entities = || {
            outlines.iter().flat_map(|outline| {
                outline
                    .entities
                    .iter()
                    .map(move |entity| (entity, *outline))
            })
        };
        let is_emitted = |entity: &Entity| {
            entity.is_definition
                && entity.linkage == Linkage::External
                && !entity.context.is_template
        };
        let is_included = |entity: &Entity, outline: &Outline| {
            !outline.file.is_compiled()
                && entities().any(|(other, includer)| {
                    includer.file.is_compiled() && other.file == entity.file
                })
        };
        let key_function = name
            .is_class_data()
            .then(|| key_function(outlines, &name.owner()))
            .flatten();
        let doubts = |entity: &Entity, outline: &Outline| match entity.fit(symbol) {
            _ if entity.instantiates(name) => Some(1),
            _ if !is_emitted(entity) || is_included(entity, outline) => None,
            Some(Fit::Exact { doubts }) => {
                (!self.is_private_constant(entity, symbol, outlines)).then_some(doubts)
            }
            // A header that the file includes may have given the function C linkage.
            Some(Fit::OtherLinkage) if !entity.has_c_linkage() => entities()
                .any(|(other, _)| {
                    other.context.is_extern_c
                        && other.fits_exactly(symbol)
                        && self
                            .index
                            .sources
                            .included_by(&outline.file)
                            .contains(&other.file)
                })
                .then_some(0),
            _ if name.is_class_data()
                && entity.function().is_some()
                && entity.is_in(&name.owner()) =>
            {
                key_function.map_or(Some(1), |key| {
                    (key.name.leaf == entity.name.leaf).then_some(0)
                })
            }
            _ => None,
        };
        let found: Vec<_> = entities()
            .filter_map(|(entity, outline)| Some((entity, outline, doubts(entity, outline)?)))
            .collect();
        if !found.is_empty() {
            return found;
        }
        // A macro that is given the name, or the stem of it, may define it.
        let stems: Vec<_> = looser_words(name)
            .into_iter()
            .filter(|stem| {
                name.leaf.word.contains(stem)
                    && name.scope.last().is_none_or(|class| class.word != *stem)
            })
            .chain([name.leaf.word.as_str()])
            .collect();
        let may_make =
            |entity: &Entity| match &entity.shape {
                Shape::MacroCall { arguments } => {
                    arguments
                        .iter()
                        .any(|argument| stems.contains(&argument.as_str()))
                        && (entity.is_in(&name.owner())
                            || arguments
                                .iter()
                                .any(|argument| name.owner().last() == Some(&argument.as_str())))
                }
                Shape::Function(_) => {
                    is_emitted(entity)
                        && name.parameters.is_none()
                        && entity.name.leaf.word != name.leaf.word
                        && stems.contains(&entity.name.leaf.word.as_str())
                        && self.index.sources.text(&entity.file).is_some_and(|text| {
                            text.contains(&format!("({})", entity.name.leaf.word))
                        })
                }
                _ => false,
            };
        entities()
            .filter(|(entity, outline)| {
                outline.file.is_compiled() && !name.is_class_data() && may_make(entity)
            })
            .map(|(entity, outline)| (entity, outline, 1))
            .collect()
    }

    /// In C++ a `const` variable stays in its file unless something declares it `extern` first.
    pub fn is_private_constant(
        &self,
        entity: &Entity,
        symbol: &Symbol,
        outlines: &[&Outline],
    ) -> bool {
        let is_constant = matches!(entity.shape, Shape::Variable { is_constant: true })
            && entity.name.scope.is_empty()
            && entity.file.extension() != "c"
            && !entity.context.is_in_class;
        let declared = || {
            outlines
                .iter()
                .flat_map(|outline| &outline.entities)
                .filter(|other| !other.is_definition && other.fits_exactly(symbol))
        };
        is_constant
            && !declared().any(|other| {
                self.index
                    .sources
                    .included_by(&entity.file)
                    .contains(&other.file)
            })
    }

    /// The targets that compile a file, or that offer it for inclusion.
    pub fn owners_of(&self, file: &SourcePath) -> Vec<(Label, Option<std::sync::Arc<Guard>>)> {
        let owners = Some(self.targets.owners(file, &["srcs", "non_arc_srcs"]))
            .filter(|owners| !owners.is_empty())
            .unwrap_or_else(|| {
                self.targets.owners(
                    file,
                    if file.is_compiled() {
                        &["textual_hdrs"]
                    } else {
                        &["hdrs", "textual_hdrs"]
                    },
                )
            });
        owners
            .into_iter()
            .map(|(target, item)| (target.label.clone(), item.guard))
            .collect()
    }

    pub(super) fn add_written(
        &self,
        symbol: &Symbol,
        outlines: Vec<&'a Outline>,
        found: &mut Candidates<'a>,
    ) {
        let mut definitions = self.definitions(symbol, &outlines);
        definitions.sort_by_key(|(entity, _, doubts)| (*doubts, entity.conditions.len()));
        for (entity, outline, doubts) in definitions {
            let owners = self.owners_of(&outline.file);
            if owners.is_empty()
                && (outline.file.is_compiled() || outline.file.extension() == "rs")
                && outline.file.repository == Repository::default()
            {
                found.uncompiled.push(Written {
                    entity,
                    compiled: &outline.file,
                    owner: None,
                    guard: None,
                });
            }
            for (owner, guard) in owners {
                let is_same = |provider: &&mut Provider| {
                    provider.target == owner
                        || (self.targets.declared(&provider.target).is_none()
                            && self.targets.call_label(&provider.target) == owner)
                };
                if let Some(known) = found.providers.iter_mut().find(is_same) {
                    if known.source.as_ref().is_none_or(|(_, line)| line.is_none()) {
                        (known.source, known.doubts) =
                            (Some((entity.file.clone(), Some(entity.line))), doubts);
                    }
                    continue;
                }
                let written = Written {
                    entity,
                    compiled: &outline.file,
                    owner: Some(owner.clone()),
                    guard,
                };
                let is_linked = !self.presence.inputs_of(&owner, self.targets).is_empty();
                match () {
                    () if entity.conditions.iter().any(|test| test == "0")
                        || !outline.file.is_compiled() && outline.file.extension() != "rs" =>
                    {
                        found.contradicted.push(written)
                    }
                    () if self.was_compiled_without(symbol, &written, &owner, is_linked) => {
                        found.contradicted.push(written)
                    }
                    () if written.guard.is_some() && (is_linked || self.is_a_dep(&owner)) => {
                        found.uncompiled.push(written)
                    }
                    () => found.providers.push(Provider {
                        doubts,
                        conditions: entity.conditions.clone(),
                        ..Provider::written(owner, entity)
                    }),
                }
            }
        }
    }

    fn is_a_dep(&self, label: &Label) -> bool {
        let is_plain = |edge: &Edge| {
            edge.always_links()
                && self
                    .targets
                    .get(&edge.to)
                    .is_some_and(|target| !target.is_guess)
        };
        self.failed
            .is_some_and(|failed| self.targets.path(failed, label, is_plain).is_some())
    }

    /// Whether a current object of the file exists. The caller knows that no object of its target has the symbol.
    fn was_compiled_without(
        &self,
        symbol: &Symbol,
        written: &Written<'_>,
        owner: &Label,
        is_linked: bool,
    ) -> bool {
        let workspace = self.targets.workspace;
        let stem = written
            .compiled
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let folder = self
            .configuration
            .and_then(|configuration| workspace.output_directory(configuration, &owner.package))
            .map(|directory| directory.join("_objs").join(&*owner.name));
        let objects = folder.iter().flat_map(|folder| {
            ["", "0/", "1/"]
                .into_iter()
                .flat_map(|number| {
                    [".pic.o", ".o", ".obj"]
                        .map(|extension| folder.join(format!("{number}{stem}{extension}")))
                })
                .collect::<Vec<PathBuf>>()
        });
        let made = objects.filter_map(|object| modified(&object)).max();
        if is_linked {
            let inputs = self.presence.inputs_of(owner, self.targets);
            return inputs.iter().any(|input| {
                if input.is_shared {
                    made.is_some() || written.guard.is_none()
                } else {
                    workspace.place(&input.file).stem() == Some(&stem)
                }
            });
        }
        // `--copt` does not change the output folder, so an unused object may have been built with other flags.
        let differs_in_abi = || {
            self.index
                .near(symbol)
                .iter()
                .any(|near| matches!(difference(symbol, &near.symbol), Some(Difference::Abi(_))))
        };
        made.is_some()
            && made
                >= workspace
                    .disk_path(&written.entity.file)
                    .and_then(|path| modified(&path))
            && !differs_in_abi()
    }
}

pub fn has_macro_calls(outline: &Outline) -> bool {
    outline
        .entities
        .iter()
        .any(|entity| matches!(entity.shape, Shape::MacroCall { .. }))
}

/// The declaration of a class's first virtual function that has no body in the class. Its file gets the vtable.
pub fn key_function<'a>(outlines: &[&'a Outline], class: &[&str]) -> Option<&'a Entity> {
    let entities = || outlines.iter().flat_map(|outline| &outline.entities);
    let is_inline_elsewhere = |member: &Entity| {
        entities().any(|other| {
            other.linkage == Linkage::Inline
                && other.name.leaf == member.name.leaf
                && other.file == member.file
                && !other.context.is_in_class
                && other.is_in(class)
        })
    };
    entities().find(|member| {
        member.context.is_in_class
            && !member.is_definition
            && member
                .function()
                .is_some_and(|function| function.is_virtual && !function.is_pure)
            && member.is_in(class)
            && !is_inline_elsewhere(member)
    })
}
