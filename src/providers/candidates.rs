//! From what the disk says about a symbol to the targets that could supply it.

use std::path::PathBuf;

use super::index::looser_words;
use super::{Index, Presence, Sighting};
use crate::bazel::starlark::Guard;
use crate::bazel::{Existence, Kind, Label, OutputPath, Place, Repository, SourcePath, Targets, modified};
use crate::binary::Binding;
use crate::failure::Certainty;
use crate::source::{Entity, Fit, Linkage, Outline, Shape, recorded_inputs};
use crate::symbol::{Difference, Symbol, difference};

#[derive(Clone, Debug)]
pub struct Provider {
    pub target: Label,
    pub certainty: Certainty,
    pub object: Option<Place>,
    /// The file with the definition, and its line if that is known.
    pub source: Option<(SourcePath, Option<usize>)>,
    /// One of the link's inputs defines it.
    pub is_in_link: bool,
    pub is_weak: bool,
    pub is_hidden: bool,
    /// Parameter types that match only if they are aliases.
    pub doubts: usize,
    /// The `#if` expressions around a definition that was not seen compiled.
    pub conditions: Vec<String>,
}

impl Provider {
    pub fn new(target: Label, certainty: Certainty) -> Self {
        Self {
            target,
            certainty,
            object: None,
            source: None,
            is_in_link: false,
            is_weak: false,
            is_hidden: false,
            doubts: 0,
            conditions: Vec::new(),
        }
    }

    pub fn written(target: Label, entity: &Entity) -> Self {
        Self { source: Some((entity.file.clone(), Some(entity.line))), ..Self::new(target, Certainty::Likely) }
    }

    /// The object, or for a target that was not built, the source.
    pub fn location(&self) -> Option<String> {
        let source =
            || self.source.as_ref().map(|(file, line)| line.map_or(file.to_string(), |line| format!("{file}:{line}")));
        self.object.as_ref().map(Place::to_string).or_else(source)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    pub target: Label,
    pub reason: String,
}

/// A definition in source.
#[derive(Clone, Debug)]
pub struct Written<'a> {
    pub entity: &'a Entity,
    /// The file that the compiler is given, which includes the entity's if that is a fragment.
    pub compiled: &'a SourcePath,
    pub owner: Option<Label>,
    /// The condition in `srcs` that the file is under.
    pub guard: Option<std::sync::Arc<Guard>>,
}

#[derive(Debug, Default)]
pub struct Candidates<'a> {
    pub providers: Vec<Provider>,
    pub stale: Vec<Rejected>,
    /// Definitions in files that no target compiles, or that a condition keeps out of a target in the link.
    pub uncompiled: Vec<Written<'a>>,
    /// Definitions in files that were compiled without producing the symbol.
    pub contradicted: Vec<Written<'a>>,
}

#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub index: &'a Index<'a>,
    pub targets: &'a Targets<'a>,
    pub presence: &'a Presence<'a>,
    pub configuration: Option<&'a str>,
}

impl<'a> Finder<'a> {
    pub fn candidates(&self, symbol: &Symbol) -> Candidates<'a> {
        let mut found = Candidates::default();
        self.add_built(symbol, self.index.built(symbol), &mut found);
        self.add_written(
            symbol,
            self.index.written_in_workspace(symbol).iter().map(|outline| &**outline).collect(),
            &mut found,
        );
        if found.providers.is_empty() && found.uncompiled.is_empty() && found.contradicted.is_empty() {
            self.add_written(symbol, self.index.written(symbol), &mut found);
        }
        if found.providers.is_empty() && found.contradicted.is_empty() {
            self.add_built(symbol, self.index.prebuilt(symbol), &mut found);
            let protos = self.index.sources.protos_generating(&symbol.name).into_iter();
            let generated = protos.flat_map(|file| {
                self.targets.owners(file, &["srcs"]).into_iter().map(move |(target, _)| (file, target))
            });
            let providers = generated.map(|(file, target)| Provider {
                source: Some((file.clone(), None)),
                ..Provider::new(self.linkable(&target.label), Certainty::Likely)
            });
            found.providers.extend(
                providers.filter(|provider| self.presence.inputs_of(&provider.target, self.targets).is_empty()),
            );
        }
        found
    }

    /// Generated protobuf code carries the `proto_library`'s name, and is linked through a `cc_proto_library`.
    fn linkable(&self, label: &Label) -> Label {
        let Some(proto) = self.targets.get(label) else { return label.clone() };
        let wrapper = || {
            let packages = [label.package.clone()].into_iter().chain(self.targets.packages_naming(label));
            let mut wrappers = packages
                .flat_map(|package| self.targets.in_package(&package))
                .filter(|target| target.kind == Kind::CcProto);
            wrappers.find(|target| self.targets.labels(target, "deps").iter().any(|(dep, _)| dep == label))
        };
        (proto.kind == Kind::Proto)
            .then(wrapper)
            .flatten()
            .map_or_else(|| label.clone(), |wrapper| wrapper.label.clone())
    }

    pub fn is_this_configuration(&self, place: &Place) -> bool {
        OutputPath::parse(&place.path)
            .is_none_or(|output| self.configuration.is_none_or(|own| own == output.configuration))
    }

    /// The target that a sighting belongs to, if it still does.
    pub fn provider_of(&self, sighting: &Sighting) -> Option<Result<Provider, Rejected>> {
        let place = self.targets.workspace.place(&sighting.file);
        let label = self.targets.label_of(&place)?;
        let is_in_link = self.presence.has_file(&sighting.file);
        let source = self.source_of(&place, &label);
        if let Some(reason) = (!is_in_link).then(|| self.staleness(&place, &label, source.as_ref())).flatten() {
            return Some(Err(Rejected { reason: format!("{place} is stale: {reason}"), target: label }));
        }
        Some(Ok(Provider {
            source: source.map(|file| (file, None)),
            object: Some(place),
            is_in_link,
            is_weak: sighting.binding == Binding::Weak,
            is_hidden: sighting.is_hidden,
            ..Provider::new(self.linkable(&label), Certainty::Proven)
        }))
    }

    fn add_built(&self, symbol: &Symbol, sightings: &[Sighting], found: &mut Candidates<'a>) {
        let mut providers = Vec::new();
        for sighting in sightings.iter().filter(|sighting| !sighting.needs_version) {
            match self.provider_of(sighting) {
                Some(Ok(provider)) => providers.push((sighting, provider)),
                Some(Err(rejected)) => found.stale.push(rejected),
                None => {}
            }
        }
        // The `.o`, `.pic.o`, `.a` and `.so` of one target are one provider, shown by the most telling file.
        let is_here =
            |provider: &Provider| provider.object.as_ref().is_some_and(|place| self.is_this_configuration(place));
        providers.sort_by_key(|(sighting, provider)| {
            (!provider.is_in_link, !is_here(provider), sighting.is_shared, sighting.file.member.is_some())
        });
        for (sighting, provider) in providers {
            let is_known = found.providers.iter().any(|known| known.target == provider.target)
                || found.stale.iter().any(|stale| {
                    stale.target == provider.target && (sighting.is_shared || sighting.file.member.is_some())
                });
            if is_known || self.targets.kind(&provider.target) == Some(Kind::Other) {
                continue;
            }
            // The link's own copy of the target lacks the symbol, so this file is from another build.
            let is_outdated = !provider.is_in_link
                && self.presence.inputs_of(&provider.target, self.targets).iter().any(|input| !input.is_shared);
            if self.has_moved(symbol, sighting, &provider) {
                found.stale.push(Rejected {
                    reason: format!(
                        "{} is stale: its source no longer defines this",
                        provider.location().unwrap_or_default()
                    ),
                    target: provider.target,
                });
            } else if !is_outdated {
                found.providers.push(provider);
            }
        }
        found.stale.retain(|stale| found.providers.iter().all(|provider| provider.target != stale.target));
        found.stale.dedup_by_key(|stale| stale.target.clone());
    }

    /// The source file of an object: from its `.d` file, else by its name.
    pub fn source_of(&self, place: &Place, label: &Label) -> Option<SourcePath> {
        let stem = place.stem()?;
        let by_name = self.targets.get(label).and_then(|target| self.targets.source_with_stem(&target, stem));
        let is_numbered =
            place.path.parent().and_then(|folder| folder.file_name()?.to_str()?.parse::<u32>().ok()).is_some();
        let recorded = || {
            self.inputs_of_object(place, label)?
                .into_iter()
                .next()
                .filter(|file| file.path.file_stem().is_some_and(|own| own == stem))
        };
        by_name.clone().filter(|_| !is_numbered).or_else(recorded).or(by_name)
    }

    /// What the compiler read to make an object, even one that is now an archive's member.
    pub fn inputs_of_object(&self, place: &Place, label: &Label) -> Option<Vec<SourcePath>> {
        let workspace = self.targets.workspace;
        let object = match &place.member {
            Some(member) => workspace
                .output_directory(&OutputPath::parse(&place.path)?.configuration, &label.package)?
                .join("_objs")
                .join(&*label.name)
                .join(member),
            None => workspace.locate(&place.path),
        };
        recorded_inputs(workspace, &object)
    }

    fn staleness(&self, place: &Place, label: &Label, source: Option<&SourcePath>) -> Option<String> {
        if self.targets.existence(label) == Existence::Absent {
            return Some(format!("{label} no longer exists"));
        }
        let target = self
            .targets
            .declared(label)
            .filter(|target| matches!(target.kind, Kind::Library | Kind::Binary | Kind::Test) && !target.is_guess)?;
        let srcs = self.targets.attribute(&target, "srcs");
        let Some(source) = source else {
            let lists_files = !srcs.is_open
                && srcs.items.iter().all(|item| {
                    item.glob.is_none() && item.text.rsplit('/').next().is_some_and(|name| name.contains('.'))
                });
            let is_compiled_here = place.path.to_string_lossy().contains("/_objs/");
            return place
                .stem()
                .filter(|_| lists_files && is_compiled_here)
                .map(|stem| format!("{label} no longer has a source named {stem}"));
        };
        let file = self.targets.file_label(source)?;
        let is_gone = self.targets.workspace.disk_path(source).is_some_and(|path| !path.exists())
            && self.targets.holding(&target, &["srcs"], &file).is_some_and(|item| item.glob.is_some());
        (is_gone || (!srcs.is_open && self.targets.holding(&target, &["srcs"], &file).is_none()))
            .then(|| format!("{label} no longer compiles {source}"))
    }

    /// Whether the source was edited after the object was made, and the definition is out of it.
    fn has_moved(&self, symbol: &Symbol, sighting: &Sighting, provider: &Provider) -> bool {
        let Some((source, _)) = provider.source.as_ref().filter(|_| !provider.is_in_link && !provider.is_weak) else {
            return false;
        };
        if self.targets.workspace.disk_path(source).and_then(|path| modified(&path)) <= modified(&sighting.file.path) {
            return false;
        }
        let defines = |outline: &Outline| {
            outline.entities.iter().any(|entity| entity.is_definition && entity.fits_exactly(symbol))
        };
        let own = self.index.sources.outline(source);
        let is_readable = !own.entities.is_empty() && !has_macro_calls(&own) && symbol.name.special.is_none();
        !defines(&own)
            && (is_readable || self.index.written_in_workspace(symbol).iter().any(|outline| defines(outline)))
    }

    /// The definitions that would produce a symbol, each with its file's outline and the number of doubts.
    fn definitions(&self, symbol: &Symbol, outlines: &[&'a Outline]) -> Vec<(&'a Entity, &'a Outline, usize)> {
        let name = &symbol.name;
        let entities =
            || outlines.iter().flat_map(|outline| outline.entities.iter().map(move |entity| (entity, *outline)));
        let is_emitted = |entity: &Entity| {
            entity.is_definition && entity.linkage == Linkage::External && !entity.context.is_template
        };
        let is_included = |entity: &Entity, outline: &Outline| {
            !outline.file.is_compiled()
                && entities().any(|(other, includer)| includer.file.is_compiled() && other.file == entity.file)
        };
        let key_function = name.is_class_data().then(|| key_function(outlines, &name.owner())).flatten();
        let doubts = |entity: &Entity, outline: &Outline| match entity.fit(symbol) {
            _ if entity.instantiates(name) => Some(1),
            _ if !is_emitted(entity) || is_included(entity, outline) => None,
            Some(Fit::Exact { doubts }) => (!self.is_private_constant(entity, symbol, outlines)).then_some(doubts),
            // A header that the file includes may have given the function C linkage.
            Some(Fit::OtherLinkage) if !entity.has_c_linkage() => entities()
                .any(|(other, _)| {
                    other.context.is_extern_c
                        && other.fits_exactly(symbol)
                        && self.index.sources.included_by(&outline.file).contains(&other.file)
                })
                .then_some(0),
            _ if name.is_class_data() && entity.function().is_some() && entity.is_in(&name.owner()) => {
                key_function.map_or(Some(1), |key| (key.name.leaf == entity.name.leaf).then_some(0))
            }
            _ => None,
        };
        let found: Vec<_> =
            entities().filter_map(|(entity, outline)| Some((entity, outline, doubts(entity, outline)?))).collect();
        if !found.is_empty() {
            return found;
        }
        // A macro that is given the name, or the stem of it, may define it.
        let stems: Vec<_> = looser_words(name)
            .into_iter()
            .filter(|stem| name.leaf.word.contains(stem) && name.scope.last().is_none_or(|class| class.word != *stem))
            .chain([name.leaf.word.as_str()])
            .collect();
        let may_make = |entity: &Entity| match &entity.shape {
            Shape::MacroCall { arguments } => {
                arguments.iter().any(|argument| stems.contains(&argument.as_str()))
                    && (entity.is_in(&name.owner())
                        || arguments.iter().any(|argument| name.owner().last() == Some(&argument.as_str())))
            }
            Shape::Function(_) => {
                is_emitted(entity)
                    && name.parameters.is_none()
                    && entity.name.leaf.word != name.leaf.word
                    && stems.contains(&entity.name.leaf.word.as_str())
                    && self
                        .index
                        .sources
                        .text(&entity.file)
                        .is_some_and(|text| text.contains(&format!("({})", entity.name.leaf.word)))
            }
            _ => false,
        };
        entities()
            .filter(|(entity, outline)| outline.file.is_compiled() && !name.is_class_data() && may_make(entity))
            .map(|(entity, outline)| (entity, outline, 1))
            .collect()
    }

    /// In C++ a `const` variable stays in its file unless something declares it `extern` first.
    pub fn is_private_constant(&self, entity: &Entity, symbol: &Symbol, outlines: &[&Outline]) -> bool {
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
        is_constant && !declared().any(|other| self.index.sources.included_by(&entity.file).contains(&other.file))
    }

    /// The targets that compile a file, or that offer it for inclusion.
    pub fn owners_of(&self, file: &SourcePath) -> Vec<(Label, Option<std::sync::Arc<Guard>>)> {
        let owners = Some(self.targets.owners(file, &["srcs", "non_arc_srcs"]))
            .filter(|owners| !owners.is_empty())
            .unwrap_or_else(|| {
                self.targets
                    .owners(file, if file.is_compiled() { &["textual_hdrs"] } else { &["hdrs", "textual_hdrs"] })
            });
        owners.into_iter().map(|(target, item)| (target.label.clone(), item.guard)).collect()
    }

    fn add_written(&self, symbol: &Symbol, outlines: Vec<&'a Outline>, found: &mut Candidates<'a>) {
        let mut definitions = self.definitions(symbol, &outlines);
        definitions.sort_by_key(|(entity, _, doubts)| (*doubts, entity.conditions.len()));
        for (entity, outline, doubts) in definitions {
            let owners = self.owners_of(&outline.file);
            if owners.is_empty()
                && (outline.file.is_compiled() || outline.file.extension() == "rs")
                && outline.file.repository == Repository::default()
            {
                found.uncompiled.push(Written { entity, compiled: &outline.file, owner: None, guard: None });
            }
            for (owner, guard) in owners {
                let is_same = |provider: &&mut Provider| {
                    provider.target == owner
                        || (self.targets.declared(&provider.target).is_none()
                            && self.targets.call_label(&provider.target) == owner)
                };
                if let Some(known) = found.providers.iter_mut().find(is_same) {
                    if known.source.as_ref().is_none_or(|(_, line)| line.is_none()) {
                        (known.source, known.doubts) = (Some((entity.file.clone(), Some(entity.line))), doubts);
                    }
                    continue;
                }
                let written = Written { entity, compiled: &outline.file, owner: Some(owner.clone()), guard };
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
                    () if is_linked && written.guard.is_some() => found.uncompiled.push(written),
                    () => found.providers.push(Provider {
                        doubts,
                        conditions: entity.conditions.clone(),
                        ..Provider::written(owner, entity)
                    }),
                }
            }
        }
    }

    /// Whether a current object of the file exists. The caller knows that no object of its target has the symbol.
    fn was_compiled_without(&self, symbol: &Symbol, written: &Written<'_>, owner: &Label, is_linked: bool) -> bool {
        let workspace = self.targets.workspace;
        let stem = written.compiled.path.file_stem().unwrap_or_default().to_string_lossy();
        let folder = self
            .configuration
            .and_then(|configuration| workspace.output_directory(configuration, &owner.package))
            .map(|directory| directory.join("_objs").join(&*owner.name));
        let objects = folder.iter().flat_map(|folder| {
            ["", "0/", "1/"]
                .into_iter()
                .flat_map(|number| {
                    [".pic.o", ".o", ".obj"].map(|extension| folder.join(format!("{number}{stem}{extension}")))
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
            && made >= workspace.disk_path(&written.entity.file).and_then(|path| modified(&path))
            && !differs_in_abi()
    }
}

pub fn has_macro_calls(outline: &Outline) -> bool {
    outline.entities.iter().any(|entity| matches!(entity.shape, Shape::MacroCall { .. }))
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
            && member.function().is_some_and(|function| function.is_virtual && !function.is_pure)
            && member.is_in(class)
            && !is_inline_elsewhere(member)
    })
}
