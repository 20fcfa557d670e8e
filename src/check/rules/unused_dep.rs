//! Nothing needs a dep: no symbol, header or link effect, for the target or for any of its dependents.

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
use crate::check::graph::{Description, NodeId, NodeRole};
use crate::check::program::ProgramLink;
use crate::check::supplies::Supplies;
use crate::failure::Observation;
use crate::label::Label;
use crate::link::{Key, is_replaceable};
use crate::symbol::Symbol;

const OPTIONS: [&str; 5] = ["copts", "cxxopts", "conlyopts", "linkopts", "local_defines"];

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
            for path in files(&node.about) {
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
        let edges = files(self.about(id)).next().map_or_else(Vec::new, |_| {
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

    /// The nodes that list a file which a spelling could mean, each with that file.
    fn listers(&self, spelling: &Path) -> impl Iterator<Item = (NodeId, &'a Path)> {
        let namesakes = self
            .by_name
            .get(spelling.file_name().unwrap_or_default())
            .into_iter()
            .flatten();
        namesakes
            .filter(move |(_, path)| path.ends_with(spelling))
            .copied()
    }

    fn has_effects(&self, id: NodeId) -> Result<bool> {
        let mut pieces = self.scene.graph.code(id)?.pieces.iter();
        Ok(self.about(id).has_effects || pieces.any(|piece| piece.is_forced || piece.is_shared))
    }

    /// A dep that the target itself uses stays, even if another would bring it.
    fn is_used_directly(&self, id: NodeId, dep: NodeId, label: &Label) -> Result<bool> {
        let scene = self.scene;
        let offered = scene.forwarded(vec![dep], |node| files(self.about(node)).next().is_none());
        let texts: Vec<_> = files(self.about(id))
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

    /// What a node's own objects refer to, and for a program, what its link starts from.
    fn wanted_by(&self, id: NodeId) -> Result<Vec<Key>> {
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

    /// `-include` and a macro take a header, and `$(location)` a label.
    fn is_in_options(&self, id: NodeId, dep: NodeId, label: &Label) -> bool {
        let Some(target) = self.scene.targets.get(&self.scene.labels[id]) else {
            return false;
        };
        let names = self
            .about(dep)
            .headers
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        let mut options = Vec::from_iter(
            OPTIONS
                .iter()
                .flat_map(|name| target.attribute(name).texts()),
        );
        let below = self
            .scene
            .graph
            .closure(id)
            .filter(|node| self.about(*node).has_effects);
        let below = Vec::from_iter(
            below.filter_map(|node| self.scene.targets.get(&self.scene.labels[node])),
        );
        options.extend(
            below
                .iter()
                .flat_map(|other| other.attribute("defines").texts()),
        );
        options.iter().any(|option| {
            (option.contains("$(") && option.contains(&*label.name))
                || names.clone().any(|name| option.contains(name))
        })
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

    /// Without the edge the link has another order, even if it has the same libraries.
    fn may_change_winner(&self, dep: NodeId, dependents: &Nodes) -> Result<bool> {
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
    fn replaces_allocator(&self, id: NodeId) -> Result<bool> {
        let tables = self.scene.graph.tables(id)?;
        Ok(tables
            .iter()
            .flat_map(|table| &table.strong)
            .any(|name| name != "main" && is_replaceable(name)))
    }

    fn words_of(&self, id: NodeId) -> Result<BTreeSet<String>> {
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

    fn misses_symbol(&self, dependents: &Nodes, lost: &Nodes) -> Result<bool> {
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

    fn misses_header(&mut self, user: NodeId, lost: &Nodes) -> bool {
        let included = self.included_by(user);
        let seen = std::cell::LazyCell::new(|| self.reach(user, Passing::Headers));
        let targets = lost
            .iter()
            .filter_map(|node| Some((*node, self.scene.targets.get(&self.scene.labels[*node])?)));
        let folders = Vec::from_iter(targets.flat_map(|(node, target)| {
            target
                .include_folders()
                .into_iter()
                .map(move |folder| (node, folder.path))
        }));
        included.iter().any(|spelling| {
            // Its `includes` may be the way to another target's header.
            let is_way = |(node, folder): &(NodeId, PathBuf)| {
                !seen.contains(node)
                    && self
                        .listers(spelling)
                        .any(|(_, file)| file.ends_with(folder.join(spelling)))
            };
            let mut gone = self
                .listers(spelling)
                .filter(|(lister, _)| lost.contains(lister));
            folders.iter().any(is_way)
                || gone.any(|(_, file)| {
                    !self
                        .listers(spelling)
                        .any(|(lister, other)| other == file && seen.contains(&lister))
                })
        })
    }

    fn included_by(&mut self, id: NodeId) -> Rc<BTreeSet<PathBuf>> {
        if let Some(known) = self.included.get(&id) {
            return known.clone();
        }
        let (mut spellings, mut open) = (
            BTreeSet::new(),
            Vec::from_iter(files(self.about(id)).map(PathBuf::as_path)),
        );
        while let Some(path) = open.pop() {
            for spelling in self
                .scene
                .texts
                .of(path)
                .iter()
                .flat_map(|text| &text.includes)
            {
                if !spellings.contains(spelling) {
                    spellings.insert(spelling.clone());
                    open.extend(self.listers(spelling).map(|(_, file)| file));
                }
            }
        }
        self.included
            .entry(id)
            .or_insert(Rc::new(spellings))
            .clone()
    }

    /// The dependents that the BUILD files have, and the graph lacks.
    fn outsiders(&self, id: NodeId) -> Vec<Label> {
        let mut all = self.scene.targets.dependents(&self.scene.labels[id]);
        for user in self.dependents(id) {
            all.remove(&self.scene.labels[user]);
        }
        all.into_iter()
            .filter(|label| !self.files_of(label).is_empty())
            .collect()
    }

    fn files_of(&self, label: &Label) -> Vec<PathBuf> {
        let targets = self.scene.targets;
        let Some(target) = targets.get(label) else {
            return Vec::new();
        };
        let listed = ["srcs", "hdrs", "textual_hdrs"]
            .iter()
            .flat_map(|name| targets.labels(&target, name));
        let mut files: Vec<_> = listed.map(|(file, _)| file.as_source()).collect();
        files.extend(targets.sources(&target));
        files
            .iter()
            .filter(|file| file.kind().is_code())
            .filter_map(|file| targets.workspace.disk_path(file))
            .collect()
    }

    /// By their sources alone.
    fn may_be_needed_by(&self, outsiders: &[Label], lost: &Nodes) -> Result<bool> {
        let paths: Vec<_> = outsiders
            .iter()
            .flat_map(|label| self.files_of(label))
            .collect();
        let texts: Vec<_> = paths
            .iter()
            .filter_map(|path| self.scene.texts.of(path))
            .collect();
        let mut spellings = texts.iter().flat_map(|text| &text.includes);
        if spellings.any(|spelling| {
            self.listers(spelling)
                .any(|(lister, _)| lost.contains(&lister))
        }) {
            return Ok(true);
        }
        for &node in lost.iter().filter(|_| !outsiders.is_empty()) {
            if self
                .words_of(node)?
                .iter()
                .any(|word| word == "main" || texts.iter().any(|text| text.has_word(word)))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn doubt(&self, id: NodeId, lost: &Nodes, outsiders: &[Label]) -> Option<String> {
        let texts = &self.scene.texts;
        let users = if lost.is_empty() {
            Nodes::from([id])
        } else {
            self.dependents(id)
        };
        if let Some(reason) =
            texts.why_unread(users.iter().flat_map(|user| files(self.about(*user))))
        {
            return Some(reason);
        }
        if let Some(path) = files(self.about(id))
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

fn files(about: &Description) -> impl Iterator<Item = &PathBuf> {
    about.sources.iter().chain(&about.headers)
}
