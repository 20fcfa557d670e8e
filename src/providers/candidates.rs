//! From what the disk says about a symbol to the targets that could supply it.

use std::sync::Arc;

use super::{Index, Presence, Provider, Rejected, SourceLine};
use crate::bazel::starlark::Guard;
use crate::bazel::{Configuration, Targets};
use crate::label::{Label, SourcePath};
use crate::source::Entity;
use crate::symbol::Symbol;

/// A definition in source.
#[derive(Clone, Debug)]
pub struct Written<'a> {
    pub entity: &'a Entity,
    /// The file that the compiler is given, which includes the entity's if that is a fragment.
    pub compiled: &'a SourcePath,
    pub owner: Option<Label>,
    /// The condition in `srcs` that the file is under.
    pub guard: Option<Arc<Guard>>,
}

impl Written<'_> {
    pub fn provider(&self) -> Option<Provider> {
        Some(Provider::written(self.owner.clone()?, self.entity))
    }
}

#[derive(Debug, Default)]
pub struct Candidates<'a> {
    pub providers: Vec<Provider>,
    /// Further files of a provider that define it, as one for each platform does.
    pub twins: Vec<(Label, SourceLine)>,
    pub stale: Vec<Rejected>,
    /// Definitions in files that no target compiles, or that a condition keeps out of a target in the link.
    pub uncompiled: Vec<Written<'a>>,
    /// Definitions in other repositories' files that no target compiles.
    pub unlisted: Vec<Written<'a>>,
    /// Definitions in files that were compiled without producing the symbol.
    pub contradicted: Vec<Written<'a>>,
}

impl Candidates<'_> {
    /// Whether nothing that could be a definition was found.
    pub fn is_empty(&self) -> bool {
        self.providers.is_empty() && self.uncompiled.is_empty() && self.contradicted.is_empty()
    }
}

#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub index: &'a Index<'a>,
    pub targets: &'a Targets<'a>,
    pub presence: &'a Presence<'a>,
    pub configuration: Option<&'a Configuration>,
    /// The target whose link failed.
    pub failed: Option<&'a Label>,
}

impl<'a> Finder<'a> {
    pub fn candidates(&self, symbol: &Symbol) -> Candidates<'a> {
        let mut found = Candidates::default();
        self.add_built(symbol, self.index.built(symbol), &mut found);
        self.add_written(symbol, &self.index.defining(symbol), &mut found);
        if found.is_empty() {
            self.add_written(symbol, &self.index.written(symbol), &mut found);
        }
        if found.providers.is_empty() && found.contradicted.is_empty() {
            self.add_built(symbol, self.index.prebuilt(symbol), &mut found);
            self.add_generated(symbol, &mut found);
        }
        found
    }

    fn add_generated(&self, symbol: &Symbol, found: &mut Candidates<'a>) {
        let protos = self.index.sources.protos_generating(&symbol.name);
        if protos.is_empty() || self.is_declared_by_hand(symbol) {
            return;
        }
        for file in protos {
            for target in self.targets.compilers_of_proto(file) {
                if self.presence.inputs_of(&target, self.targets).is_empty() {
                    found.providers.push(Provider {
                        guard: self.targets.guards_on_proto(file, &target).swap_remove(0),
                        ..Provider::unbuilt(target, Some(SourceLine::somewhere_in(file.clone())))
                    });
                }
            }
        }
    }

    fn is_declared_by_hand(&self, symbol: &Symbol) -> bool {
        let outlines = self.index.written_in_workspace(symbol).into_iter();
        let by_hand = outlines.filter(|outline| {
            !outline.file.is_compiled() && !outline.file.path.to_string_lossy().contains(".pb.")
        });
        by_hand.flat_map(|outline| &outline.entities).any(|entity| {
            entity.fits_exactly(symbol) && !entity.context.is_template && !symbol.name.is_template()
        })
    }

    /// Generated protobuf code carries the `proto_library`'s name, and is linked through a `cc_proto_library`.
    pub(super) fn linkable(&self, label: &Label) -> Label {
        let wrapper = self
            .targets
            .get(label)
            .and_then(|target| self.targets.cc_libraries_of(&target).into_iter().next());
        wrapper.unwrap_or_else(|| label.clone())
    }

    /// An object has the name that an unread macro gave its target, where the BUILD file shows only the call.
    pub(super) fn is_same_target(&self, built: &Label, written: &Label) -> bool {
        built == written
            || (built.package == written.package
                && self.targets.get(built).is_none()
                && self
                    .targets
                    .get(written)
                    .is_some_and(|call| call.is_unread()))
    }
}
