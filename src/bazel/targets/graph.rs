//! Edges between targets, and paths along them.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use super::{Kind, Target, Targets};
use crate::bazel::starlark::Guard;
use crate::label::{Label, Package};

/// Attributes that order and feed a link.
const LINKING: [&str; 6] = [
    "deps",
    "implementation_deps",
    "actual",
    "cdeps",
    "dynamic_deps",
    "malloc",
];
/// Attributes that mostly hold files, but can name targets.
const OTHERS: [&str; 5] = ["srcs", "hdrs", "textual_hdrs", "data", "shared_library"];

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: Label,
    pub to: Label,
    pub attribute: &'static str,
    pub guard: Option<Arc<Guard>>,
}

impl Edge {
    /// Whether it is of a kind that can put code into a link. A shared library is linked from
    /// `srcs`.
    pub fn can_link(&self) -> bool {
        LINKING.contains(&self.attribute) || matches!(self.attribute, "srcs" | "shared_library")
    }

    pub fn always_links(&self) -> bool {
        self.can_link() && self.guard.is_none()
    }
}

/// The part of the target graph that has been explored. A node's flag says whether its edges are
/// in.
#[derive(Default)]
pub(super) struct Graph {
    nodes: HashMap<Label, NodeIndex>,
    graph: DiGraph<(Label, bool), Edge>,
}

impl Graph {
    fn node(&mut self, label: &Label) -> NodeIndex {
        if let Some(node) = self.nodes.get(label) {
            return *node;
        }
        let node = self.graph.add_node((label.clone(), false));
        self.nodes.insert(label.clone(), node);
        node
    }

    /// The edges by which a search reached `node`, from its start.
    fn path_to(&self, mut node: NodeIndex, reached_by: &[Option<EdgeIndex>]) -> Vec<Edge> {
        let mut path = Vec::new();
        while let Some(&Some(index)) = reached_by.get(node.index()) {
            let edge = &self.graph.raw_edges()[index.index()];
            path.push(edge.weight.clone());
            node = edge.source();
        }
        path.reverse();
        path
    }
}

fn has_sources(target: &Target) -> bool {
    let Some(srcs) = target.attributes.get("srcs") else {
        return false;
    };
    let package = &target.label.package;
    srcs.items
        .iter()
        .any(|item| item.glob.is_some() || package.target(&item.text).as_source().is_compiled())
}

impl Targets<'_> {
    pub fn edges(&self, from: &Label) -> Vec<Edge> {
        let Some(target) = self.get(from) else {
            return Vec::new();
        };
        let mut edges = Vec::new();
        for attribute in LINKING.into_iter().chain(OTHERS) {
            // An unknown list of files is no reason to ask Bazel about edges.
            if !target.attributes.contains_key(attribute) && attribute != "deps"
                || (OTHERS.contains(&attribute) && target.attributes[attribute].items.is_empty())
            {
                continue;
            }
            let labels = self
                .labels(&target, attribute)
                .into_iter()
                .filter(|(to, _)| LINKING.contains(&attribute) || self.declared(to).is_some());
            edges.extend(labels.map(|(to, item)| Edge {
                from: from.clone(),
                to,
                attribute,
                guard: item.guard.clone(),
            }));
        }
        edges
    }

    /// A shortest path over the edges that `follows` accepts. It is empty if both ends are the
    /// same.
    pub fn path(
        &self,
        from: &Label,
        to: &Label,
        follows: impl Fn(&Edge) -> bool,
    ) -> Option<Vec<Edge>> {
        // Until Bazel expands a macro, a name that it generates is reached through the call's own
        // name.
        let call = self.get(to).map(|target| target.label.clone());
        let mut known = self.graph.borrow_mut();
        let mut goals = vec![known.node(to)];
        if let Some(call) = &call {
            goals.push(known.node(call));
        }
        let start = known.node(from);
        let mut reached_by: Vec<Option<EdgeIndex>> = Vec::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            if goals.contains(&node) {
                return Some(known.path_to(node, &reached_by));
            }
            if !std::mem::replace(&mut known.graph[node].1, true) {
                // petgraph lists a node's newest edge first.
                for edge in self.edges(&known.graph[node].0).into_iter().rev() {
                    let to = known.node(&edge.to);
                    known.graph.add_edge(node, to, edge);
                }
            }
            reached_by.resize(known.graph.node_count(), None);
            for edge in known.graph.edges(node) {
                if edge.target() != start
                    && reached_by[edge.target().index()].is_none()
                    && follows(edge.weight())
                {
                    reached_by[edge.target().index()] = Some(edge.id());
                    queue.push_back(edge.target());
                }
            }
        }
        None
    }

    /// A path that puts `to` into a link of `from`, without conditions if there is one.
    pub fn link_path(&self, from: &Label, to: &Label) -> Option<Vec<Edge>> {
        self.path(from, to, Edge::always_links)
            .or_else(|| self.path(from, to, Edge::can_link))
    }

    /// Aliases and libraries with no sources of their own that pass a target on, each with the path
    /// to it. `far` extends the search from the target's own package to every BUILD file that names
    /// it.
    pub fn forwarders(&self, label: &Label, far: bool) -> Vec<(Label, Vec<Edge>)> {
        const MAX_STEPS: usize = 3;
        let mut found = vec![(label.clone(), Vec::new())];
        let mut next = 0;
        while let Some((inner, path)) = found.get(next).cloned()
            && path.len() < MAX_STEPS
        {
            next += 1;
            let call = self.call_label(&inner);
            let mut packages = vec![inner.package.clone()];
            if far {
                packages.extend(self.packages_naming(&call));
                // A facade over per-platform packages sits just above them, and often builds their
                // labels in a function.
                if let Some((parent, _)) = inner.package.path.rsplit_once('/') {
                    packages.push(Package::new(&inner.package.repository, parent));
                }
            }
            for target in packages.iter().flat_map(|package| self.in_package(package)) {
                let only_forwards = target.kind == Kind::Alias
                    || (target.kind == Kind::Library && !has_sources(&target));
                if !only_forwards || found.iter().any(|(known, _)| *known == target.label) {
                    continue;
                }
                if let Some(edge) = self.forwarding_edge(&target, [&inner, &call]) {
                    found.push((target.label.clone(), [vec![edge], path.clone()].concat()));
                }
            }
        }
        found.split_off(1)
    }

    fn forwarding_edge(&self, from: &Target, ends: [&Label; 2]) -> Option<Edge> {
        for attribute in ["actual", "deps"] {
            for (to, item) in self.labels(from, attribute) {
                if ends.contains(&&to) {
                    return Some(Edge {
                        from: from.label.clone(),
                        to,
                        attribute,
                        guard: item.guard.clone(),
                    });
                }
            }
        }
        None
    }
}
