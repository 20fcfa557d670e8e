//! What one link gets beside the targets' own code.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{LinkGraph, NodeId, NodeRole};
use crate::link::{Key, Linker, Runtime, Supply, is_linker_defined};

/// Each name, with the places that refer to it.
pub type Needs = BTreeMap<String, BTreeSet<String>>;

pub fn key_of(name: &str) -> Key {
    Key::of(name.as_bytes())
}

pub struct Supplies<'a>(pub Vec<&'a Supply>);

impl<'a> Supplies<'a> {
    pub fn of(graph: &'a LinkGraph, id: NodeId, nodes: impl Iterator<Item = NodeId>) -> Self {
        let node = &graph.nodes[id];
        // A library's options do not decide which toolchain libraries its programs get.
        let is_replaced = node.about.role != NodeRole::Library
            && node.supply.as_ref().is_some_and(|own| own.is_whole);
        let mut all = Vec::from_iter((!is_replaced).then(|| graph.plain(id)));
        all.extend(nodes.filter_map(|id| graph.nodes[id].supply.as_ref()));
        Self(all)
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.iter().any(|supply| supply.defined.contains(&key))
    }

    pub fn defines(&self, name: &str) -> bool {
        // Instrumentation is the whole build's choice, and its runtime is linked by whoever makes the binary.
        self.has(key_of(name))
            || is_linker_defined(name)
            || Runtime::of(name).is_some_and(|runtime| runtime != Runtime::OpenMp)
    }

    /// The names that the link starts from.
    pub fn wanted(&self) -> Vec<Key> {
        let mut wanted: Vec<_> = self
            .0
            .iter()
            .flat_map(|supply| &supply.wanted)
            .copied()
            .collect();
        wanted.extend(self.needs_main().then(|| key_of(&self.bind("main"))));
        wanted
    }

    pub fn needs_main(&self) -> bool {
        self.0
            .iter()
            .all(|supply| supply.needs_main || supply.doubt.is_some())
    }

    /// Why it is not known what the link would take.
    pub fn doubt(&self) -> Option<String> {
        let unread = self.0.iter().flat_map(|supply| &supply.unread).next();
        let is_wrapped = self.0.iter().any(|supply| !supply.wrapped.is_empty());
        let doubt = self.0.iter().find_map(|supply| supply.doubt.clone());
        doubt
            .or(unread.map(|name| format!("{name} cannot be read")))
            .or(is_wrapped.then(|| "it is linked with --wrap".into()))
    }

    pub fn wraps(&self, name: &str) -> bool {
        self.0
            .iter()
            .flat_map(|supply| &supply.wrapped)
            .any(|wrapped| wrapped == name)
    }

    /// The name that a reference binds to under `--wrap`.
    pub fn bind(&self, name: &str) -> String {
        match name.strip_prefix("__real_") {
            Some(real) if self.wraps(real) => real.to_owned(),
            _ if self.wraps(name) => format!("__wrap_{name}"),
            _ => name.to_owned(),
        }
    }

    pub fn lacking(&self, needs: Needs) -> Needs {
        let mut left = Needs::new();
        for (name, places) in needs {
            let name = self.bind(&name);
            if !self.defines(&name) {
                left.entry(name).or_default().extend(places);
            }
        }
        left
    }

    /// The last `-fuse-ld` wins, and a target's come after the toolchain's.
    pub fn linker(&self, plain: &Supply) -> Linker {
        let mut linkers = self.0.iter().rev().map(|supply| supply.linker);
        linkers
            .find(|linker| *linker != plain.linker)
            .unwrap_or(plain.linker)
    }
}
