//! From what the disk says about a symbol to the targets that could supply it.

use super::{Index, Presence};
use crate::bazel::starlark::Guard;
use crate::bazel::{Kind, Place, Targets};
use crate::failure::Certainty;
use crate::label::{Label, SourcePath};
use crate::source::Entity;
use crate::symbol::Symbol;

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
        Self {
            source: Some((entity.file.clone(), Some(entity.line))),
            ..Self::new(target, Certainty::Likely)
        }
    }

    /// The object, or for a target that was not built, the source.
    pub fn location(&self) -> Option<String> {
        let source = || {
            self.source
                .as_ref()
                .map(|(file, line)| line.map_or(file.to_string(), |line| format!("{file}:{line}")))
        };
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
    /// The target whose link failed.
    pub failed: Option<&'a Label>,
}

impl<'a> Finder<'a> {
    pub fn candidates(&self, symbol: &Symbol) -> Candidates<'a> {
        let mut found = Candidates::default();
        self.add_built(symbol, self.index.built(symbol), &mut found);
        self.add_written(
            symbol,
            self.index
                .written_in_workspace(symbol)
                .iter()
                .map(|outline| &**outline)
                .collect(),
            &mut found,
        );
        if found.providers.is_empty()
            && found.uncompiled.is_empty()
            && found.contradicted.is_empty()
        {
            self.add_written(symbol, self.index.written(symbol), &mut found);
        }
        if found.providers.is_empty() && found.contradicted.is_empty() {
            self.add_built(symbol, self.index.prebuilt(symbol), &mut found);
            let protos = self
                .index
                .sources
                .protos_generating(&symbol.name)
                .into_iter();
            let generated = protos.flat_map(|file| {
                self.targets
                    .owners(file, &["srcs"])
                    .into_iter()
                    .map(move |(target, _)| (file, target))
            });
            let providers = generated.map(|(file, target)| Provider {
                source: Some((file.clone(), None)),
                ..Provider::new(self.linkable(&target.label), Certainty::Likely)
            });
            found.providers.extend(providers.filter(|provider| {
                self.presence
                    .inputs_of(&provider.target, self.targets)
                    .is_empty()
            }));
        }
        found
    }

    /// Generated protobuf code carries the `proto_library`'s name, and is linked through a `cc_proto_library`.
    pub(super) fn linkable(&self, label: &Label) -> Label {
        let Some(proto) = self.targets.get(label) else {
            return label.clone();
        };
        let wrapper = || {
            let packages = [label.package.clone()]
                .into_iter()
                .chain(self.targets.packages_naming(label));
            let mut wrappers = packages
                .flat_map(|package| self.targets.in_package(&package))
                .filter(|target| target.kind == Kind::CcProto);
            wrappers.find(|target| {
                self.targets
                    .labels(target, "deps")
                    .iter()
                    .any(|(dep, _)| dep == label)
            })
        };
        (proto.kind == Kind::Proto)
            .then(wrapper)
            .flatten()
            .map_or_else(|| label.clone(), |wrapper| wrapper.label.clone())
    }
}
