//! What all the optional rules look at.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashMap;

use super::texts::Texts;
use crate::bazel::{Kind, Place, Targets};
use crate::check::code::Piece;
use crate::check::graph::{LinkGraph, NodeId};
use crate::failure::Holder;
use crate::label::Label;
use crate::link::{Key, KeyTable};

pub struct Scene<'a> {
    pub graph: &'a LinkGraph,
    pub targets: &'a Targets<'a>,
    /// For each node.
    pub labels: Vec<Label>,
    /// Those that the patterns match, and that did not build.
    pub failed: BTreeSet<Label>,
    pub(super) texts: Texts<'a>,
    needers: OnceCell<NodesByKey>,
    yielders: OnceCell<NodesByKey>,
}

type NodesByKey = HashMap<Key, Vec<NodeId>>;

impl<'a> Scene<'a> {
    pub fn new(
        graph: &'a LinkGraph,
        targets: &'a Targets<'a>,
        labels: Vec<Label>,
        failed: BTreeSet<Label>,
    ) -> Self {
        Self {
            graph,
            targets,
            labels,
            failed,
            texts: Texts::new(targets.workspace),
            needers: OnceCell::new(),
            yielders: OnceCell::new(),
        }
    }

    /// The nodes with a reference to a name.
    pub(super) fn needers(&self, key: Key) -> Result<&[NodeId]> {
        self.look_up(&self.needers, key, |keys| [&keys.needed, &[]])
    }

    /// The nodes that can do without a strong definition of a name, and would take one.
    pub(super) fn yielders(&self, key: Key) -> Result<&[NodeId]> {
        self.look_up(&self.yielders, key, |keys| [&keys.weak, &keys.interposable])
    }

    fn look_up<'s>(
        &self,
        index: &'s OnceCell<NodesByKey>,
        key: Key,
        lists: fn(&KeyTable) -> [&[Key]; 2],
    ) -> Result<&'s [NodeId]> {
        let nodes = match index.get() {
            Some(nodes) => nodes,
            None => {
                let nodes = self.nodes_by_key(lists)?;
                index.get_or_init(|| nodes)
            }
        };
        Ok(nodes.get(&key).map_or(&[], Vec::as_slice))
    }

    fn nodes_by_key(&self, lists: fn(&KeyTable) -> [&[Key]; 2]) -> Result<NodesByKey> {
        let mut nodes = NodesByKey::default();
        for id in 0..self.graph.nodes.len() {
            for piece in &self.graph.code(id)?.pieces {
                for key in lists(&piece.keys).into_iter().flatten() {
                    let known = nodes.entry(*key).or_default();
                    if known.last() != Some(&id) {
                        known.push(id);
                    }
                }
            }
        }
        Ok(nodes)
    }

    /// A shared object goes by the target that links it, and not by the one that lists it.
    pub(super) fn holder(&self, from: NodeId, node: NodeId, piece: &Piece) -> Holder {
        let object = Place::parse(&piece.place);
        let mut path: Vec<_> = self
            .graph
            .path(from, node)
            .iter()
            .map(|id| self.labels[*id].clone())
            .collect();
        let is_linked = |label: &Label| {
            matches!(
                self.targets.kind(label),
                Some(Kind::Binary | Kind::SharedLibrary)
            )
        };
        let maker = piece
            .is_shared
            .then(|| self.targets.label_of(&object))
            .flatten()
            .filter(is_linked);
        let target = maker.unwrap_or(self.labels[node].clone());
        if path.is_empty() {
            path.push(self.labels[from].clone());
        }
        if path.last() != Some(&target) {
            path.push(target.clone());
        }
        Holder {
            target,
            object,
            path,
        }
    }

    /// Some nodes, and all that those which `forwards` accepts pass on.
    pub(super) fn forwarded(
        &self,
        mut found: Vec<NodeId>,
        forwards: impl Fn(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut seen: BTreeSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            if forwards(id) {
                found.extend(
                    self.graph.nodes[id]
                        .deps
                        .iter()
                        .filter(|dep| seen.insert(**dep)),
                );
            }
            next += 1;
        }
        found
    }
}
