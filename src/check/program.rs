//! A program's link, as Bazel would lay it out: which deps come as objects, and which as shared objects.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::code::Piece;
use super::graph::{LinkGraph, NodeId, NodeRole, once};
use super::supplies::Supplies;
use crate::failure::FaultKind;
use crate::link::{Key, Sketch, SketchOutcome};

/// For each node, the few names that could make a link fail. Most programs have none, and need no more work.
pub struct Suspects {
    /// Another object has a strong definition too.
    contested: Vec<Vec<Key>>,
    /// Whether its shared object withholds a name that another target needs.
    withholds: Vec<bool>,
    /// Whether it has references that the rule does not hold against the node itself.
    is_unjudged: Vec<bool>,
}

impl LinkGraph {
    pub(super) fn suspects(&self) -> Result<&Suspects> {
        once(&self.suspects, || Suspects::of(self))
    }
}

impl Suspects {
    /// Whether another object has a strong definition of one of a node's names.
    pub fn is_contested(&self, id: NodeId) -> bool {
        !self.contested[id].is_empty()
    }

    fn of(graph: &LinkGraph) -> Result<Self> {
        let codes = (0..graph.nodes.len())
            .map(|id| graph.code(id))
            .collect::<Result<Vec<_>>>()?;
        let (mut definers, mut needed) = (HashMap::<Key, u32>::default(), HashSet::default());
        for code in &codes {
            for piece in &code.pieces {
                for key in &piece.keys.strong {
                    *definers.entry(*key).or_default() += 1;
                }
                needed.extend(
                    piece
                        .keys
                        .needed
                        .iter()
                        .copied()
                        .filter(|key| !code.defines(*key)),
                );
            }
        }
        let mut suspects = Self {
            contested: Vec::new(),
            withholds: Vec::new(),
            is_unjudged: Vec::new(),
        };
        for (id, code) in codes.into_iter().enumerate() {
            suspects.is_unjudged.push(
                code.pieces
                    .iter()
                    .any(|piece| !piece.is_shared && !graph.judges(id, piece)),
            );
            let strong = code
                .pieces
                .iter()
                .flat_map(|piece| &piece.keys.strong)
                .copied();
            suspects
                .contested
                .push(strong.filter(|key| definers[key] > 1).collect());
            suspects
                .withholds
                .push(!code.withheld().is_disjoint(&needed));
        }
        Ok(suspects)
    }
}

pub struct ProgramLink<'a> {
    graph: &'a LinkGraph,
    /// The program itself, its deps, and then its `cc_shared_library`s.
    pub linked: Vec<NodeId>,
    /// The targets whose code is in one of those, each with that one.
    inside: BTreeMap<NodeId, NodeId>,
}

#[derive(Clone, Copy)]
pub struct Offered<'a> {
    pub node: NodeId,
    pub piece: &'a Piece,
    /// It comes as a shared object, or in one.
    pub is_shared: bool,
    pub is_taken: bool,
}

/// What would come of the link.
pub struct Trial<'a> {
    outcome: SketchOutcome,
    /// Each name with a node that has it, and the places that define it.
    pub duplicates: BTreeMap<Key, (NodeId, BTreeSet<&'a str>)>,
    pub inputs: Vec<Offered<'a>>,
}

impl<'a> Trial<'a> {
    /// The input that the link's references to a name get, if there are any.
    pub fn supplier(&self, key: Key) -> Option<Offered<'a>> {
        self.winner(key).filter(|_| self.outcome.is_wanted(key))
    }

    pub fn winner(&self, key: Key) -> Option<Offered<'a>> {
        Some(self.inputs[self.outcome.winner(key)?])
    }

    /// The objects that go into the program itself.
    pub fn taken(&self) -> impl Iterator<Item = &Offered<'a>> {
        self.inputs
            .iter()
            .filter(|input| input.is_taken && !input.is_shared)
    }

    pub fn defines(&self, key: Key) -> bool {
        self.outcome.defines(key)
    }
}

impl<'a> ProgramLink<'a> {
    pub fn of(graph: &'a LinkGraph, id: NodeId) -> Self {
        let mut shared = graph.nodes[id].dynamic_deps.clone();
        let mut next = 0;
        while let Some(library) = shared.get(next) {
            for dep in &graph.nodes[*library].dynamic_deps {
                if !shared.contains(dep) {
                    shared.push(*dep);
                }
            }
            next += 1;
        }
        let (mut inside, mut exported) = (BTreeMap::new(), HashSet::default());
        for &library in &shared {
            exported.extend(graph.nodes[library].deps.iter().copied());
            // A later one lies deeper, and takes its targets away from its users.
            inside.extend(graph.closure(library).skip(1).map(|dep| (dep, library)));
        }
        let mut linked = graph.link_order(id, |dep| {
            let node = &graph.nodes[dep];
            exported.contains(&dep)
                || (inside.contains_key(&dep)
                    && !node.about.is_repeatable
                    && node.summary.is_some())
        });
        linked.extend(shared);
        Self {
            graph,
            linked,
            inside,
        }
    }

    /// Whether each dep that has a shared object of its own comes as that, as in a `cc_test`.
    fn is_dynamic(&self) -> bool {
        self.graph.nodes[self.linked[0]].about.links_dynamically
    }

    pub fn defines(&self, key: Key) -> Result<bool> {
        for &id in &self.linked {
            let code = self.graph.code(id)?;
            if code.defines(key) && !(self.is_dynamic() && code.withheld().contains(&key)) {
                return Ok(true);
            }
        }
        // A prebuilt shared library cannot go into another, so the program links it as well.
        for &id in self.inside.keys() {
            if self
                .graph
                .code(id)?
                .definer(key)
                .is_some_and(|piece| piece.is_shared)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For a name that the link does not get.
    pub fn why_undefined(&self, key: Key) -> Result<FaultKind> {
        let dynamic = self
            .linked
            .iter()
            .filter(|_| self.is_dynamic())
            .map(|id| (id, id));
        for (&id, &library) in dynamic.chain(&self.inside) {
            if let Some(piece) = self.graph.code(id)?.definer(key) {
                return Ok(FaultKind::Unexported {
                    object: piece.place.clone(),
                    library: self.graph.nodes[library].about.label.clone(),
                    is_hidden: piece.keys.hidden.contains(&key),
                });
            }
        }
        Ok(FaultKind::Undefined)
    }

    /// The names that are in its shared objects, and that those may not export.
    pub fn enclosed(&self) -> Result<HashSet<Key>> {
        let mut keys = HashSet::default();
        for &id in self.linked.iter().filter(|_| self.is_dynamic()) {
            keys.extend(self.graph.code(id)?.withheld());
        }
        for &id in self.inside.keys() {
            keys.extend(
                self.graph
                    .code(id)?
                    .pieces
                    .iter()
                    .flat_map(|piece| piece.keys.defined()),
            );
        }
        Ok(keys)
    }

    pub fn supplies(&self) -> Supplies<'a> {
        Supplies::of(self.graph, self.linked[0], self.linked.iter().copied())
    }

    /// The names that two of its objects or shared libraries define strongly.
    pub fn contested(&self) -> Result<BTreeSet<Key>> {
        let suspects = self.graph.suspects()?;
        let mut seen = HashSet::default();
        let all = self
            .linked
            .iter()
            .flat_map(|id| &suspects.contested[*id])
            .copied();
        Ok(all.filter(|key| !seen.insert(*key)).collect())
    }

    pub fn needs_trial(&self) -> Result<bool> {
        let suspects = self.graph.suspects()?;
        Ok(!self.inside.is_empty()
            || !self.contested()?.is_empty()
            || self.linked.iter().any(|&id| {
                (self.is_dynamic() && suspects.withholds[id]) || suspects.is_unjudged[id]
            }))
    }

    /// No member is taken for a name that the supplies have, since those may come first.
    pub fn trial(&self, supplies: &Supplies<'_>) -> Result<Trial<'a>> {
        let (mut sketch, mut inputs, mut seen) =
            (Sketch::default(), Vec::new(), HashSet::default());
        for &id in &self.linked {
            let pieces = &self.graph.code(id)?.pieces;
            // Two targets may pass on one file, which Bazel links once.
            let new: Vec<_> = pieces
                .iter()
                .filter(|piece| !seen.contains(&piece.place))
                .collect();
            seen.extend(pieces.iter().map(|piece| &piece.place));
            for piece in new {
                let is_shared = piece.is_shared || (self.is_dynamic() && piece.is_twinned);
                if is_shared {
                    sketch.add_shared(&piece.keys);
                } else if piece.is_forced {
                    sketch.add_object(&piece.keys);
                } else {
                    sketch.add_member(&piece.keys, piece.starts_archive);
                }
                inputs.push(Offered {
                    node: id,
                    piece,
                    is_shared,
                    is_taken: false,
                });
            }
        }
        let mut wanted = supplies.wanted();
        if self.graph.nodes[self.linked[0]].about.role == NodeRole::Plugin {
            wanted.retain(|key| *key != Key::of(b"main"));
        }
        let outcome = sketch.link(
            supplies.linker(self.graph.plain(self.linked[0])),
            &wanted,
            |key| supplies.has(key),
        );
        let mut duplicates = BTreeMap::new();
        for &(key, first, later) in outcome.clashes() {
            let (_, places) = duplicates
                .entry(key)
                .or_insert((inputs[first].node, BTreeSet::new()));
            places.extend([first, later].map(|input| inputs[input].piece.place.as_str()));
        }
        for (position, input) in inputs.iter_mut().enumerate() {
            input.is_taken = outcome.takes(position);
        }
        Ok(Trial {
            outcome,
            duplicates,
            inputs,
        })
    }
}
