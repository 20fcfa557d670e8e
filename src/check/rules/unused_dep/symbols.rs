//! Which definitions a link would miss, or take from elsewhere, without an edge.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashMap;

use super::{Nodes, Passing, Usage};
use crate::check::graph::{NodeId, NodeRole};
use crate::check::program::ProgramLink;
use crate::check::supplies::Supplies;
use crate::link::{Key, is_replaceable};
use crate::symbol::Symbol;

impl Usage<'_> {
    /// What a node's own objects refer to, and for a program, what its link starts from.
    pub(super) fn wanted_by(&self, id: NodeId) -> Result<Vec<Key>> {
        let graph = self.scene.graph;
        let mut wanted: Vec<_> = graph
            .code(id)?
            .pieces
            .iter()
            .flat_map(|piece| &piece.keys.needed)
            .copied()
            .collect();
        if self.about(id).role == NodeRole::Program {
            wanted.extend(Supplies::of(graph, id, graph.closure(id)).wanted());
        }
        let own = graph.code(id)?;
        wanted.retain(|key| !own.defines(*key));
        Ok(wanted)
    }

    /// Without the edge the link has another order, even if it has the same libraries.
    pub(super) fn may_change_winner(&self, dep: NodeId, dependents: &Nodes) -> Result<bool> {
        let graph = self.scene.graph;
        let suspects = graph.suspects()?;
        let moved = Vec::from_iter(
            graph
                .closure(dep)
                .filter(|node| suspects.is_contested(*node)),
        );
        for &user in dependents
            .iter()
            .filter(|user| !moved.is_empty() && self.about(**user).role != NodeRole::Library)
        {
            for key in ProgramLink::of(graph, user).contested()? {
                for &node in &moved {
                    if graph.code(node)?.defines(key) && !graph.code(user)?.defines(key) {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// The toolchain's libraries call it, which no summary shows.
    pub(super) fn replaces_allocator(&self, id: NodeId) -> Result<bool> {
        let tables = self.scene.graph.tables(id)?;
        Ok(tables
            .iter()
            .flat_map(|table| &table.strong)
            .any(|name| name != "main" && is_replaceable(name)))
    }

    pub(super) fn words_of(&self, id: NodeId) -> Result<BTreeSet<String>> {
        let names = self
            .scene
            .graph
            .tables(id)?
            .into_iter()
            .flat_map(|table| table.strong);
        Ok(names
            .map(|name| Symbol::new(&name).name.key_word().to_owned())
            .collect())
    }

    pub(super) fn misses_symbol(&self, dependents: &Nodes, lost: &Nodes) -> Result<bool> {
        let graph = self.scene.graph;
        let mut needs = HashMap::<NodeId, Vec<(Key, NodeId)>>::default();
        for &node in lost {
            for key in graph
                .code(node)?
                .pieces
                .iter()
                .flat_map(|piece| piece.keys.defined())
            {
                for &needer in self.scene.needers(key)? {
                    needs.entry(needer).or_default().push((key, node));
                }
            }
            for &key in graph
                .code(node)?
                .pieces
                .iter()
                .flat_map(|piece| &piece.keys.strong)
            {
                for &yielder in self.scene.yielders(key)? {
                    needs.entry(yielder).or_default().push((key, node));
                }
            }
        }
        for &user in dependents {
            let linked = self.reach(user, Passing::Code);
            let mut wanted = Vec::from_iter(
                linked
                    .iter()
                    .flat_map(|node| needs.get(node))
                    .flatten()
                    .copied(),
            );
            for key in self.wanted_by(user)? {
                wanted.extend(lost.iter().map(|node| (key, *node)));
            }
            // Another definer is no help, since the program would then get another definition.
            for (key, node) in wanted
                .into_iter()
                .filter(|(_, node)| !linked.contains(node))
            {
                if graph.code(node)?.defines(key) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
