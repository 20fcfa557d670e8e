//! The targets as the aspect describes them. A summary is read when it is first needed.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::code::{Code, Piece};
use super::program::Suspects;
use crate::binary::{Derivation, NameTable, read_json};
use crate::link::{Locate, Supply};

pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeRole {
    Library,
    Program,
    /// A `cc_binary` with `linkshared`.
    Plugin,
    /// A `cc_shared_library`.
    Shared,
}

/// As bazel/defs.bzl writes it.
#[derive(Deserialize)]
pub struct Description {
    pub label: String,
    pub role: NodeRole,
    /// Otherwise it is exempt or has no code, and its deps need not have been built.
    pub is_judged: bool,
    summary: Option<PathBuf>,
    supply: Option<PathBuf>,
    plain: PathBuf,
    deps: Vec<PathBuf>,
    dynamic_deps: Vec<PathBuf>,
    private_deps: Vec<PathBuf>,
    loads: Vec<PathBuf>,
    /// The aspect of the module leaves out this and the next two, which only the optional rules read.
    #[serde(default)]
    pub sources: Vec<PathBuf>,
    #[serde(default)]
    pub headers: Vec<PathBuf>,
    /// It gives its dependents macros, link options or data.
    #[serde(default)]
    pub has_effects: bool,
    pub links_dynamically: bool,
    /// Bazel may link it both into a shared object and into that one's user.
    pub is_repeatable: bool,
}

impl Description {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().chain(&self.headers)
    }
}

pub struct GraphNode {
    pub about: Description,
    pub deps: Vec<NodeId>,
    pub dynamic_deps: Vec<NodeId>,
    /// Those of `deps` that are `implementation_deps`.
    pub private_deps: Vec<NodeId>,
    /// The plugins that it links as shared objects.
    pub loads: Vec<NodeId>,
    /// What its own linkopts and features add to a link.
    pub supply: Option<Supply>,
    pub summary: Option<PathBuf>,
    code: OnceLock<Result<Code, String>>,
}

#[derive(Default)]
pub struct LinkGraph {
    pub nodes: Vec<GraphNode>,
    pub roots: Vec<NodeId>,
    ids: HashMap<PathBuf, NodeId>,
    /// One for each configuration.
    plain: BTreeMap<PathBuf, Supply>,
    pub(super) suspects: OnceLock<Result<Suspects, String>>,
}

/// An error is kept as its text, since each caller gets it again.
pub fn once<T>(cell: &OnceLock<Result<T, String>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    let made = cell.get_or_init(|| make().map_err(|error| format!("{error:#}")));
    made.as_ref().map_err(|text| anyhow!("{text}"))
}

impl LinkGraph {
    /// `roots` are the nodes' files, as an action names them. `is_whole` says that the deps of every one were built.
    pub fn read(roots: &[PathBuf], is_whole: bool, locate: Locate<'_>) -> Result<Self> {
        let mut graph = Self::default();
        for path in roots {
            let id = graph.add(path, locate)?;
            graph.roots.push(id);
        }
        let mut open = graph.roots.clone();
        open.retain(|id| is_whole || graph.nodes[*id].about.is_judged);
        let mut seen: HashSet<_> = open.iter().copied().collect();
        while let Some(id) = open.pop() {
            let about = &mut graph.nodes[id].about;
            let paths = [
                &mut about.deps,
                &mut about.dynamic_deps,
                &mut about.private_deps,
                &mut about.loads,
            ]
            .map(std::mem::take);
            let [deps, dynamic_deps, private_deps, loads] = paths.map(|paths| {
                paths
                    .iter()
                    .map(|path| graph.add(path, locate))
                    .collect::<Result<Vec<_>>>()
            });
            let node = &mut graph.nodes[id];
            (node.deps, node.dynamic_deps, node.private_deps, node.loads) =
                (deps?, dynamic_deps?, private_deps?, loads?);
            let all = node
                .deps
                .iter()
                .chain(&node.dynamic_deps)
                .chain(&node.loads);
            open.extend(all.filter(|dep| seen.insert(**dep)));
        }
        Ok(graph)
    }

    fn add(&mut self, path: &Path, locate: Locate<'_>) -> Result<NodeId> {
        if let Some(id) = self.ids.get(path) {
            return Ok(*id);
        }
        let about: Description = read_json(&locate(path))?;
        if !self.plain.contains_key(&about.plain) {
            self.plain
                .insert(about.plain.clone(), read_json(&locate(&about.plain))?);
        }
        self.ids.insert(path.to_owned(), self.nodes.len());
        self.nodes.push(GraphNode {
            deps: Vec::new(),
            dynamic_deps: Vec::new(),
            private_deps: Vec::new(),
            loads: Vec::new(),
            supply: about
                .supply
                .as_deref()
                .map(|path| read_json(&locate(path)))
                .transpose()?,
            summary: about.summary.as_deref().map(locate),
            code: OnceLock::new(),
            about,
        });
        Ok(self.nodes.len() - 1)
    }

    /// What any link in a node's configuration gets.
    pub fn plain(&self, id: NodeId) -> &Supply {
        &self.plain[&self.nodes[id].about.plain]
    }

    /// Whether what a piece lacks is a finding of its own target's.
    pub fn judges(&self, id: NodeId, piece: &Piece) -> bool {
        self.nodes[id].about.is_judged && piece.origin == Derivation::Compiled
    }

    pub fn tables(&self, id: NodeId) -> Result<Vec<NameTable>> {
        match &self.nodes[id].summary {
            Some(path) => NameTable::read_all(path),
            None => Ok(Vec::new()),
        }
    }

    pub fn code(&self, id: NodeId) -> Result<&Code> {
        once(&self.nodes[id].code, || Ok(Code::of(&self.tables(id)?)))
    }

    /// A node and its transitive deps, the nearest first.
    pub fn closure(&self, start: NodeId) -> impl Iterator<Item = NodeId> {
        let mut open = VecDeque::from([start]);
        let mut seen = HashSet::default();
        std::iter::from_fn(move || {
            let id = open.pop_front()?;
            open.extend(self.nodes[id].deps.iter().filter(|dep| seen.insert(**dep)));
            Some(id)
        })
    }

    /// A shortest one along `deps`, with both ends. Empty if there is none.
    pub fn path(&self, from: NodeId, to: NodeId) -> Vec<NodeId> {
        let mut reached_by = HashMap::default();
        for id in self.closure(from).take_while(|id| *id != to) {
            for dep in &self.nodes[id].deps {
                reached_by.entry(*dep).or_insert(id);
            }
        }
        let mut path: Vec<_> =
            std::iter::successors(Some(to), |id| reached_by.get(id).copied()).collect();
        path.reverse();
        if path[0] == from { path } else { Vec::new() }
    }

    /// The same as Bazel puts them on a link line: users before their deps, and otherwise as written.
    pub fn link_order(&self, start: NodeId, is_left_out: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let (mut order, mut seen) = (Vec::new(), HashSet::default());
        let mut path = vec![(start, self.nodes[start].deps.iter())];
        while let Some((id, rest)) = path.last_mut() {
            match rest.next_back() {
                Some(&dep) if !is_left_out(dep) && seen.insert(dep) => {
                    path.push((dep, self.nodes[dep].deps.iter()))
                }
                Some(_) => {}
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
