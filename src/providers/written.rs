//! Providers that only their source text vouches for.

use super::index::looser_words;
use super::{Candidates, Finder, Provider, SourceLine, Written};
use crate::bazel::{Edge, OutputTree, modified};
use crate::label::{Label, SourcePath};
use crate::source::{Entity, Fit, Linkage, Outline, Shape, joined_tests};
use crate::symbol::{Difference, Symbol, difference};

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NamespaceFit {
    Known,
    Likely,
    Unknown,
    Other,
}

/// An entity that would produce a symbol.
struct SourceDefinition<'a> {
    entity: &'a Entity,
    outline: &'a Outline,
    doubts: usize,
}

fn entities<'a>(outlines: &[&'a Outline]) -> impl Iterator<Item = (&'a Entity, &'a Outline)> {
    outlines.iter().flat_map(|outline| {
        outline
            .entities
            .iter()
            .map(move |entity| (entity, *outline))
    })
}

/// Whether a macro call expands to a definition of the name that no other file can reach.
///
/// Nothing less rules a call out: a declaration may be an alias, C emits some inline functions,
/// and a pasted name may be misread.
fn makes_local(call: &Entity, outline: &Outline, symbol: &Symbol) -> bool {
    matches!(call.shape, Shape::MacroCall { .. })
        && outline.entities.iter().any(|entity| {
            (entity.line, &entity.file) == (call.line, &call.file)
                && entity.is_definition
                && matches!(entity.linkage, Linkage::Static | Linkage::UnnamedNamespace)
                && entity.fits_exactly(symbol)
        })
}

impl<'a> Finder<'a> {
    fn definitions(&self, symbol: &Symbol, outlines: &[&'a Outline]) -> Vec<SourceDefinition<'a>> {
        let name = &symbol.name;
        let key = name
            .is_class_data()
            .then(|| self.key_function(outlines, &name.owner()));
        let keys = key
            .flatten()
            .map(|key| [vec![key.declared], key.successors].concat())
            .unwrap_or_default();
        let mut found = Vec::new();
        for (entity, outline) in entities(outlines) {
            if let Some(doubts) = self.doubts(symbol, entity, outline, outlines, &keys) {
                found.push(SourceDefinition {
                    entity,
                    outline,
                    doubts: doubts + usize::from(entity.needs_narrow_long(name)),
                });
            }
        }
        // Of the functions that may be the key, one that is linked has given no vtable.
        let is_unlinked = |definition: &SourceDefinition<'_>| {
            let owners = self.owners_of(&definition.outline.file);
            !owners.iter().any(|(owner, _)| self.is_a_dep(owner))
        };
        if keys.len() > 1 && found.iter().any(is_unlinked) {
            found.retain(is_unlinked);
        }
        if !found.is_empty() || name.is_class_data() {
            return found;
        }
        // A macro that is given the name, or the stem of it, may define it.
        let mut stems = looser_words(name);
        stems.retain(|stem| {
            name.leaf.word.contains(stem)
                && name.scope.last().is_none_or(|class| class.word != *stem)
        });
        stems.push(&name.leaf.word);
        for (entity, outline) in entities(outlines) {
            if outline.file.is_compiled()
                && (self.may_paste(entity, outline, symbol, &stems)
                    || outline.instantiates_by_macro(entity, symbol))
            {
                found.push(SourceDefinition {
                    entity,
                    outline,
                    doubts: 1,
                });
            }
        }
        found
    }

    /// How doubtful it is that an entity produces the symbol, or `None` if it does not.
    fn doubts(
        &self,
        symbol: &Symbol,
        entity: &Entity,
        outline: &Outline,
        outlines: &[&Outline],
        keys: &[&Entity],
    ) -> Option<usize> {
        let name = &symbol.name;
        let sources = self.index.sources;
        if let Some(doubts) = sources.instantiation_doubts(entity, &outline.file, name) {
            let makes_it = !entity.differs_in_being_instance(name)
                && !sources.has_other_result(entity, &outline.file, symbol)
                && self.may_see_body(outline, symbol, outlines);
            return makes_it.then_some(1 + doubts);
        }
        if !entity.is_emitted() && !self.is_emitted_by_c(entity, symbol, outlines) {
            return None;
        }
        let doubts = match sources.outer_fit(entity, &outline.file, symbol) {
            // A macro that is not at hand may stand for `template <>`.
            Some(Fit::Exact { .. })
                if entity.differs_in_being_instance(name)
                    && !(name.is_template() && sources.follows_macro(entity)) =>
            {
                return None;
            }
            Some(Fit::Exact { .. })
                if sources.is_of_other_version(entity, &outline.file, &name.owner()) =>
            {
                return None;
            }
            Some(Fit::Exact { .. })
                if sources.differs_within_types(entity, &outline.file, name)
                    && !self.is_misread(symbol) =>
            {
                return None;
            }
            None if entity.has_shape_of(name)
                && sources.is_member_by_using(entity, &outline.file, &name.owner()) =>
            {
                1
            }
            Some(Fit::Exact { doubts }) if !self.is_private_constant(entity, symbol, outlines) => {
                doubts
            }
            Some(Fit::OtherLinkage) | None
                if self.gets_c_linkage(entity, &outline.file, symbol, outlines) =>
            {
                0
            }
            None if name.is_class_data()
                && entity.function().is_some()
                && (entity.is_in(&name.owner())
                    || sources.is_member_by_using(entity, &outline.file, &name.owner())) =>
            {
                let is_its_body = |key: &&Entity| {
                    key.name.leaf == entity.name.leaf
                        && !self.is_for_overload(entity, key, outlines, &name.owner())
                };
                if !keys.is_empty() && !keys.iter().any(is_its_body) {
                    return None;
                }
                usize::from(keys.is_empty())
            }
            _ => return None,
        };
        // A fragment's entities stand again in the outline of the file that includes it.
        let is_included = !outline.file.is_compiled()
            && entities(outlines)
                .any(|(other, includer)| includer.file.is_compiled() && other.file == entity.file);
        if is_included { None } else { Some(doubts) }
    }

    /// The caller saw some declaration. If each seems to have other types, it is their reading that is wrong.
    fn is_misread(&self, symbol: &Symbol) -> bool {
        let outlines = self.index.written(symbol);
        let alike = Vec::from_iter(entities(&outlines).filter(|(own, _)| own.fits_exactly(symbol)));
        let sources = self.index.sources;
        alike.iter().any(|(own, _)| !own.is_definition)
            && alike.iter().all(|(own, outline)| {
                sources.differs_within_types(own, &outline.file, &symbol.name)
            })
    }

    /// C makes a symbol of an `inline` function in each file that also sees it declared without that word, or as `extern`.
    fn is_emitted_by_c(&self, entity: &Entity, symbol: &Symbol, outlines: &[&Outline]) -> bool {
        let is_body = |entity: &Entity| entity.is_definition && entity.linkage == Linkage::Inline;
        let is_plain =
            |entity: &Entity| !entity.is_definition && entity.linkage == Linkage::External;
        entity.file.extension() == "c"
            && entities(outlines).any(|(other, _)| {
                ((is_body(entity) && is_plain(other)) || (is_plain(entity) && is_body(other)))
                    && other.fits_in_either_language(symbol)
                    && self.index.sources.includes(&entity.file, &other.file)
            })
    }

    /// An explicit instantiation makes only the members whose bodies it sees.
    fn may_see_body(
        &self,
        instantiating: &Outline,
        symbol: &Symbol,
        outlines: &[&Outline],
    ) -> bool {
        let own = &instantiating.file;
        let namesakes: Vec<_> = entities(outlines)
            .filter(|(entity, _)| {
                matches!(entity.shape, Shape::Function(_) | Shape::Variable { .. })
            })
            .filter(|(entity, outline)| {
                let (name, sources) = (&symbol.name, self.index.sources);
                entity.is_named(&name.words())
                    || (entity.name.leaf.word == name.leaf.word
                        && sources.is_member_by_using(entity, &outline.file, &name.owner()))
            })
            .collect();
        namesakes.is_empty()
            || namesakes.iter().any(|(entity, outline)| {
                let is_seen = outline.file == *own
                    || entity.file.repository != own.repository
                    || self.index.sources.includes(own, &entity.file);
                entity.is_definition && is_seen && !self.is_outranked(entity, symbol, outlines)
            })
    }

    /// Whether the macros that name a definition's namespaces have the symbol's values.
    fn namespace_fit(&self, entity: &Entity, owner: &Label, symbol: &Symbol) -> NamespaceFit {
        let mut fit = NamespaceFit::Known;
        let scope = symbol.name.owner();
        for (name, default) in entity.namespace_macros() {
            let values = self.targets.macro_values(owner, name);
            let mut values: Vec<_> = values.iter().map(String::as_str).collect();
            if values.is_empty() {
                values.extend(default);
            }
            let fits = |value: &&str| entity.with_namespace(name, value).is_in(&scope);
            if entity.has_c_linkage() || scope.contains(&name) || values.iter().any(fits) {
                continue;
            }
            // A header that spells the namespace out, and that the file does not include, declares another function.
            let is_anothers = |other: &Entity| {
                !other.file.is_compiled()
                    && other.fits_exactly(symbol)
                    && other.namespace_macros().is_empty()
                    && !self.index.sources.includes(&entity.file, &other.file)
            };
            if !values.is_empty()
                || entities(&self.index.written_in_workspace(symbol))
                    .any(|(other, _)| is_anothers(other))
            {
                return NamespaceFit::Other;
            }
            // The value stands somewhere, such as in the command that generates a header.
            let is_at_hand = |word: &&str| {
                name.to_lowercase().contains(&word.to_lowercase())
                    || self.package_mentions(owner, word)
            };
            if scope.iter().filter(|word| fits(word)).any(is_at_hand) {
                fit = fit.max(NamespaceFit::Likely);
            } else if name.contains("NAMESPACE") {
                fit = NamespaceFit::Unknown;
            } else {
                return NamespaceFit::Other;
            }
        }
        fit
    }

    fn package_mentions(&self, owner: &Label, word: &str) -> bool {
        self.targets
            .in_package(&owner.package)
            .iter()
            .any(|target| {
                let mut texts = target
                    .declaration
                    .attributes
                    .values()
                    .flat_map(|values| values.texts());
                texts.any(|text| {
                    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                        .any(|own| own == word)
                })
            })
    }

    /// Whether a header that the file includes gives a function C linkage.
    fn gets_c_linkage(
        &self,
        entity: &Entity,
        file: &SourcePath,
        symbol: &Symbol,
        outlines: &[&Outline],
    ) -> bool {
        let sources = self.index.sources;
        let is_renamed = |(declared, _): (&Entity, _)| {
            sources.declares_as_c(declared, entity, file)
                && self.includes_renamed(file, &declared.file)
        };
        symbol.is_plain_c()
            && entity.function().is_some()
            && entity.name.leaf.word == symbol.name.leaf.word
            && (sources.is_declared_as_c(entity, file) || entities(outlines).any(is_renamed))
    }

    fn may_paste(
        &self,
        entity: &Entity,
        outline: &Outline,
        symbol: &Symbol,
        stems: &[&str],
    ) -> bool {
        let name = &symbol.name;
        let word = entity.name.leaf.word.as_str();
        match &entity.shape {
            Shape::MacroCall {
                arguments,
                constancy,
            } => {
                let mut owner = name.owner();
                if name.leaf.word.starts_with("FLAGS_") {
                    // A flag's definition has a default and a help text, which its declaration lacks.
                    if arguments.len() < 3 {
                        return false;
                    }
                    // gflags puts it in a namespace for its type, such as `fLB`.
                    owner.pop_if(|last| last.starts_with("fL"));
                }
                entity.linkage == Linkage::External
                    && arguments
                        .iter()
                        .any(|argument| stems.contains(&argument.as_str()))
                    && (entity.is_in(&owner)
                        || arguments
                            .iter()
                            .any(|argument| owner.last() == Some(&argument.as_str())))
                    && !(makes_local(entity, outline, symbol)
                        && constancy.holds(|guard| self.is_defined_for(&outline.file, guard)))
            }
            Shape::Function(_) => {
                entity.is_emitted()
                    && name.parameters.is_none()
                    && word != name.leaf.word
                    && stems.contains(&word)
                    && self
                        .index
                        .sources
                        .text(&entity.file)
                        .is_some_and(|text| text.contains(&format!("({word})")))
            }
            _ => false,
        }
    }

    fn is_defined_for(&self, file: &SourcePath, name: &str) -> bool {
        let owners = self.owners_of(file);
        owners
            .iter()
            .any(|(owner, _)| !self.targets.macro_values(owner, name).is_empty())
    }

    /// In C++ a `const` variable stays in its file unless something declares it `extern` first.
    pub fn is_private_constant(
        &self,
        entity: &Entity,
        symbol: &Symbol,
        outlines: &[&Outline],
    ) -> bool {
        matches!(entity.shape, Shape::Variable { is_constant: true })
            && entity.name.scope.is_empty()
            && entity.file.extension() != "c"
            && !entity.context.is_in_class
            && !entities(outlines).any(|(other, _)| {
                !other.is_definition
                    && other.fits_exactly(symbol)
                    && self.index.sources.includes(&entity.file, &other.file)
            })
    }

    pub(super) fn add_written(
        &self,
        symbol: &Symbol,
        outlines: &[&'a Outline],
        found: &mut Candidates<'a>,
    ) {
        let mut definitions = self.definitions(symbol, outlines);
        definitions
            .sort_by_key(|definition| (definition.doubts, definition.entity.conditions.len()));
        for SourceDefinition {
            entity,
            outline,
            doubts,
        } in definitions
        {
            let compiled = self.sole_compiler(entity, outline).unwrap_or(&outline.file);
            let owners = self.owners_of(compiled);
            if owners.is_empty() && compiled.kind().is_translated() {
                let list = if compiled.repository.is_main() {
                    &mut found.uncompiled
                } else {
                    &mut found.unlisted
                };
                list.push(Written {
                    entity,
                    compiled,
                    owner: None,
                    guard: None,
                });
            }
            for (owner, guard) in owners {
                let namespace = self.namespace_fit(entity, &owner, symbol);
                if namespace == NamespaceFit::Other {
                    continue;
                }
                let doubts = doubts + usize::from(namespace != NamespaceFit::Known);
                if let Some(known) = found
                    .providers
                    .iter_mut()
                    .find(|known| self.is_same_target(&known.target, &owner))
                {
                    if known
                        .source
                        .as_ref()
                        .is_none_or(|source| source.line.is_none())
                    {
                        known.source = Some(SourceLine::of(entity));
                        known.doubts = doubts;
                    } else if known.doubts == doubts && known.file() != Some(&entity.file) {
                        found.twins.push((owner, SourceLine::of(entity)));
                        // Each of a target's platforms may have its own file.
                        known.guard = None;
                        known.conditions.clear();
                        known.has_twins = true;
                    } else if !known.conditions.is_empty()
                        && !entity.conditions.is_empty()
                        && known.doubts == doubts
                        && known.conditions != entity.conditions
                    {
                        // Another branch has it for other builds.
                        let [first, second] = [&known.conditions, &entity.conditions]
                            .map(|tests| joined_tests(tests));
                        known.conditions = vec![format!("{first} || {second}")];
                    }
                    continue;
                }
                let is_linked = !self.presence.inputs_of(&owner, self.targets).is_empty();
                let written = Written {
                    entity,
                    compiled,
                    owner: Some(owner.clone()),
                    guard,
                };
                if entity.is_switched_off()
                    || !compiled.kind().is_translated()
                    || self.was_compiled_without(symbol, &written, &owner)
                {
                    found.contradicted.push(written);
                } else if written.guard.is_some() && (is_linked || self.is_a_dep(&owner)) {
                    found.uncompiled.push(written);
                } else {
                    let conditions = entity.conditions.clone();
                    found.providers.push(Provider {
                        doubts,
                        conditions,
                        guard: written.guard,
                        has_unknown_namespace: namespace == NamespaceFit::Unknown,
                        may_be_local: makes_local(entity, outline, symbol),
                        needs_narrow_long: entity.needs_narrow_long(&symbol.name),
                        ..Provider::written(owner, entity)
                    });
                }
            }
        }
    }

    fn is_a_dep(&self, label: &Label) -> bool {
        let Some(failed) = self.failed else {
            return false;
        };
        self.targets
            .path(failed, label, |edge| self.is_plain(edge))
            .is_some()
    }

    fn is_plain(&self, edge: &Edge) -> bool {
        edge.always_links()
            && self
                .targets
                .get(&edge.to)
                .is_some_and(|target| !target.is_guess())
    }

    /// Whether a current object of the file exists. The caller knows that no object of its target has the symbol.
    fn was_compiled_without(&self, symbol: &Symbol, written: &Written<'_>, owner: &Label) -> bool {
        let workspace = self.targets.workspace;
        let stem = written
            .compiled
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if let Some(summaries) = self.index.summaries()
            && let Some(has_object) = super::listed::has_object(workspace, summaries, owner, &stem)
        {
            return has_object && !self.differs_in_abi(symbol);
        }
        let folder = self
            .configuration
            .and_then(|configuration| workspace.objects_directory(configuration, owner));
        let mut objects: Vec<_> = folder
            .iter()
            .flat_map(|folder| OutputTree::objects_named(folder, &stem))
            .collect();
        // One that could not be read does not show what it lacks.
        objects.retain(|object| !workspace.gaps.is_unread(object));
        let made = objects.iter().filter_map(|object| modified(object)).max();
        let inputs = self.presence.inputs_of(owner, self.targets);
        if !inputs.is_empty() {
            return inputs.iter().any(|input| {
                if input.is_shared {
                    made.is_some() || written.guard.is_none()
                } else {
                    workspace.place(&input.file).stem() == Some(&stem)
                }
            });
        }
        made.is_some()
            && made >= self.modified(&written.entity.file)
            && !self.differs_in_abi(symbol)
    }

    /// `--copt` does not change the output folder, so an unused object may have been built with other flags.
    fn differs_in_abi(&self, symbol: &Symbol) -> bool {
        let scopes = self.index.scopes(symbol);
        self.index.near(symbol).iter().any(|near| {
            matches!(
                difference(symbol, &near.symbol, &scopes),
                Some(Difference::Abi(_))
            )
        })
    }
}
