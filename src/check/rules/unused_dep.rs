//! Nothing needs a dep: no symbol, header or link effect, for the target or for any of its dependents.

mod headers;
mod outsiders;
mod symbols;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::written_deps::written_deps;
use super::{Ruling, Scene};
use crate::bazel::Edge;
use crate::binary::Startup;
use crate::check::graph::{Description, NodeId};
use crate::failure::Observation;
use crate::label::Label;

type Nodes = BTreeSet<NodeId>;

/// Which edges a walk takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Code,
    /// What the first node's own compiles see.
    Headers,
    /// What its dependents' do.
    PublicHeaders,
}

pub struct Usage<'a> {
    scene: &'a Scene<'a>,
    /// Those found so far, and the one in question. Two deps may each be needless only while the other stays.
    cut: HashSet<(NodeId, NodeId)>,
    users: Vec<Vec<NodeId>>,
    by_name: HashMap<&'a OsStr, Vec<(NodeId, &'a Path)>>,
    /// For a node, the spellings of all that its files include, however deep.
    included: HashMap<NodeId, Rc<BTreeSet<PathBuf>>>,
}

impl<'a> Usage<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let nodes = &scene.graph.nodes;
        let (mut users, mut by_name) = (
            vec![Vec::new(); nodes.len()],
            HashMap::<_, Vec<_>>::default(),
        );
        for (id, node) in nodes.iter().enumerate() {
            node.deps
                .iter()
                .chain(&node.dynamic_deps)
                .for_each(|dep| users[*dep].push(id));
            for path in node.about.files() {
                by_name
                    .entry(path.file_name().unwrap_or_default())
                    .or_default()
                    .push((id, &**path));
            }
        }
        Self {
            scene,
            cut: HashSet::default(),
            users,
            by_name,
            included: HashMap::default(),
        }
    }

    fn about(&self, id: NodeId) -> &'a Description {
        &self.scene.graph.nodes[id].about
    }

    pub fn judge(&mut self, id: NodeId) -> Result<Ruling> {
        let mut found = Vec::new();
        // A target with no files is there to pass its deps on.
        let edges = self.about(id).files().next().map_or_else(Vec::new, |_| {
            written_deps(self.scene.targets, &self.scene.labels[id])
        });
        for edge in edges {
            let Some(dep) = self.node_behind(id, &edge) else {
                continue;
            };
            if self.is_used_directly(id, dep, &edge.to)? {
                continue;
            }
            self.cut.insert((id, dep));
            let kept = self.reach(id, Passing::PublicHeaders);
            let lost: Nodes = self
                .reach(dep, Passing::Code)
                .difference(&kept)
                .copied()
                .collect();
            let outsiders = if lost.is_empty() {
                Vec::new()
            } else {
                self.outsiders(id)
            };
            if self.is_needed(id, dep, &lost)? || self.may_be_needed_by(&outsiders, &lost)? {
                self.cut.remove(&(id, dep));
                continue;
            }
            if let Some(doubt) = self.doubt(id, &lost, &outsiders) {
                self.cut.retain(|(from, _)| *from != id);
                return Ok(Ruling::Unchecked(doubt));
            }
            found.push(Observation::Unused {
                dep: edge.to,
                attribute: edge.attribute,
                unseen: outsiders.first().cloned(),
            });
        }
        Ok(Ruling::Found(found))
    }

    /// The aspect sees through an alias. One that can lead to several targets is left alone.
    fn node_behind(&self, id: NodeId, edge: &Edge) -> Option<NodeId> {
        let targets = self.scene.targets;
        let names = targets.closure(&edge.to, |step| step.attribute == "actual");
        let is_fixed = names
            .iter()
            .flat_map(|name| targets.edges(name))
            .all(|step| step.attribute != "actual" || step.guard.is_none());
        let mut deps = self.scene.graph.nodes[id].deps.iter().copied();
        deps.find(|dep| is_fixed && names.contains(&self.scene.labels[*dep]))
    }

    fn reach(&self, start: NodeId, passing: Passing) -> Nodes {
        let (mut reached, mut open) = (Nodes::from([start]), vec![start]);
        while let Some(id) = open.pop() {
            let node = &self.scene.graph.nodes[id];
            let sees_private =
                passing == Passing::Code || (passing == Passing::Headers && id == start);
            for &dep in node.deps.iter().chain(&node.dynamic_deps) {
                if !self.cut.contains(&(id, dep))
                    && (sees_private || !node.private_deps.contains(&dep))
                    && reached.insert(dep)
                {
                    open.push(dep);
                }
            }
        }
        reached
    }

    fn dependents(&self, id: NodeId) -> Nodes {
        let (mut reached, mut open) = (Nodes::from([id]), vec![id]);
        while let Some(next) = open.pop() {
            open.extend(
                self.users[next]
                    .iter()
                    .filter(|user| reached.insert(**user)),
            );
        }
        reached
    }

    fn has_effects(&self, id: NodeId) -> Result<bool> {
        let mut pieces = self.scene.graph.code(id)?.pieces.iter();
        Ok(self.about(id).has_effects || pieces.any(|piece| piece.is_forced || piece.is_shared))
    }

    /// A dep that the target itself uses stays, even if another would bring it.
    fn is_used_directly(&self, id: NodeId, dep: NodeId, label: &Label) -> Result<bool> {
        let scene = self.scene;
        let offered = scene.forwarded(vec![dep], |node| self.about(node).files().next().is_none());
        let texts: Vec<_> = self
            .about(id)
            .files()
            .filter_map(|path| scene.texts.of(path))
            .collect();
        let mut spellings = texts.iter().flat_map(|text| &text.includes);
        if spellings.any(|spelling| {
            self.listers(spelling)
                .any(|(lister, _)| offered.contains(&lister))
        }) {
            return Ok(true);
        }
        let wanted = self.wanted_by(id)?;
        for &node in &offered {
            let code = scene.graph.code(node)?;
            if self.has_effects(node)?
                || wanted.iter().any(|key| code.defines(*key))
                || self.is_in_options(id, node, label)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether anything in the graph would miss what is `lost` with the edge.
    fn is_needed(&mut self, id: NodeId, dep: NodeId, lost: &Nodes) -> Result<bool> {
        let dependents = self.dependents(id);
        if self.may_change_winner(dep, &dependents)? {
            return Ok(true);
        }
        if lost.is_empty() {
            return Ok(false);
        }
        for &node in lost {
            let mut pieces = self.scene.graph.code(node)?.pieces.iter();
            // A test loads a library whole, and runs its initialisers.
            if self.has_effects(node)?
                || pieces.any(|piece| piece.startup != Some(Startup::default()))
                || self.replaces_allocator(node)?
            {
                return Ok(true);
            }
        }
        // The target's own header may declare what the dep implements.
        let declared = self
            .scene
            .forwarded(vec![dep], |node| self.about(node).headers.is_empty());
        for &node in declared.iter().filter(|node| lost.contains(node)) {
            if self
                .words_of(node)?
                .iter()
                .any(|word| self.scene.texts.mention(&self.about(id).headers, word))
            {
                return Ok(true);
            }
        }
        Ok(self.misses_symbol(&dependents, lost)?
            || dependents
                .iter()
                .any(|user| self.misses_header(*user, lost)))
    }

    fn doubt(&self, id: NodeId, lost: &Nodes, outsiders: &[Label]) -> Option<String> {
        let texts = &self.scene.texts;
        let users = if lost.is_empty() {
            Nodes::from([id])
        } else {
            self.dependents(id)
        };
        if let Some(reason) =
            texts.why_unread(users.iter().flat_map(|user| self.about(*user).files()))
        {
            return Some(reason);
        }
        if let Some(path) = self
            .about(id)
            .files()
            .find(|path| texts.of(path).is_some_and(|text| text.has_computed_include))
        {
            return Some(format!(
                "a macro names a header that {} includes",
                path.display()
            ));
        }
        let failed = outsiders
            .iter()
            .find(|label| self.scene.failed.contains(label))?;
        Some(format!("its dependent {failed} did not build"))
    }
}
