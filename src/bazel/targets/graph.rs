//! Paths along the edges between targets.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use foldhash::{HashMap, HashSet};

use super::{Edge, PackageTargets, Target, Targets};
use crate::bazel::starlark::Kind;
use crate::label::{Label, Package, Repository};

pub struct PathTree {
    root: Label,
    /// For each label, the target that led to it and the position of that edge.
    reached_by: HashMap<Label, (Arc<Target>, usize)>,
}

impl PathTree {
    pub fn has(&self, label: &Label) -> bool {
        *label == self.root || self.reached_by.contains_key(label)
    }
}

impl Targets<'_> {
    /// A shortest path over the edges that `follows` accepts. It is empty if both ends are the
    /// same.
    pub fn path(
        &self,
        from: &Label,
        to: &Label,
        follows: impl Fn(&Edge) -> bool,
    ) -> Option<Vec<Edge>> {
        self.path_in(&self.search(from, Some(to), follows), to)
    }

    /// The shortest paths from one target to all others, for when many are wanted.
    pub fn path_tree(&self, from: &Label, follows: impl Fn(&Edge) -> bool) -> PathTree {
        self.search(from, None, follows)
    }

    fn search(
        &self,
        from: &Label,
        goal: Option<&Label>,
        follows: impl Fn(&Edge) -> bool,
    ) -> PathTree {
        let mut tree = PathTree {
            root: from.clone(),
            reached_by: HashMap::default(),
        };
        let mut level = vec![from.clone()];
        while !level.is_empty() && !goal.is_some_and(|goal| tree.has(goal)) {
            self.loader
                .preload(level.iter().map(|label| &label.package));
            for target in std::mem::take(&mut level)
                .iter()
                .filter_map(|label| self.get(label))
            {
                for (position, edge) in self.edges_of(&target).iter().enumerate() {
                    if !tree.has(&edge.to) && follows(edge) {
                        tree.reached_by
                            .insert(edge.to.clone(), (target.clone(), position));
                        level.push(edge.to.clone());
                    }
                }
            }
        }
        tree
    }

    pub fn path_in(&self, tree: &PathTree, to: &Label) -> Option<Vec<Edge>> {
        if !tree.has(to) {
            return None;
        }
        let mut path = Vec::new();
        let mut end = to;
        while let Some((target, position)) = tree.reached_by.get(end) {
            path.push(self.edges_of(target)[*position].clone());
            end = &target.label;
        }
        path.reverse();
        Some(path)
    }

    /// Evaluates the packages of a target and of what it lists.
    pub fn preload_deps(&self, label: &Label) {
        let Some(target) = self.get(label) else {
            return;
        };
        let linked = self.edges_of(&target).iter().filter(|edge| edge.can_link());
        self.loader.preload(linked.map(|edge| &edge.to.package));
    }

    /// A target, and all that the edges that `follows` accepts lead to from it.
    pub fn closure(&self, from: &Label, follows: impl Fn(&Edge) -> bool) -> BTreeSet<Label> {
        self.closure_of_all(BTreeSet::from([from.clone()]), follows)
    }

    pub fn closure_of_all(
        &self,
        starts: BTreeSet<Label>,
        follows: impl Fn(&Edge) -> bool,
    ) -> BTreeSet<Label> {
        let mut level = Vec::from_iter(starts);
        let mut reached: HashSet<_> = level.iter().cloned().collect();
        while !level.is_empty() {
            self.loader
                .preload(level.iter().map(|label| &label.package));
            for target in std::mem::take(&mut level)
                .iter()
                .filter_map(|label| self.get(label))
            {
                for edge in self.edges_of(&target) {
                    if !reached.contains(&edge.to) && follows(edge) {
                        reached.insert(edge.to.clone());
                        level.push(edge.to.clone());
                    }
                }
            }
        }
        reached.into_iter().collect()
    }

    /// A target, and all in the checkout that may link it. The first call evaluates every package.
    pub fn dependents(&self, label: &Label) -> BTreeSet<Label> {
        self.reach_back(label).into_iter().cloned().collect()
    }

    fn reach_back<'l>(&'l self, label: &'l Label) -> HashSet<&'l Label> {
        let users = self.users.get_or_init(|| self.read_users());
        let mut reached = HashSet::from_iter([label]);
        let mut pending = vec![label];
        while let Some(next) = pending.pop() {
            let direct = users.get(next).into_iter().flatten();
            pending.extend(direct.filter(|user| reached.insert(*user)));
        }
        reached
    }

    /// A library, and all in the checkout that get its headers: along edges that `passes` accepts, and one step more along `implementation_deps`.
    pub fn reached_by_headers(
        &self,
        library: &Label,
        passes: impl Fn(&Edge) -> bool,
        is_taken: impl Fn(&Edge) -> bool,
    ) -> BTreeSet<Label> {
        let mut passing = BTreeSet::from([library.clone()]);
        let (mut keeping, mut pending) = (BTreeSet::new(), vec![library.clone()]);
        while let Some(next) = pending.pop() {
            let users = self.direct_dependents(&next).iter();
            for user in users.filter_map(|label| self.get(label)) {
                let edges = self.edges_of(&user).iter();
                for edge in edges.filter(|edge| edge.to == next && is_taken(edge)) {
                    if edge.keeps_headers() {
                        keeping.insert(user.label.clone());
                    } else if passes(edge) && passing.insert(user.label.clone()) {
                        pending.push(user.label.clone());
                    }
                }
            }
        }
        passing.append(&mut keeping);
        passing
    }

    /// The checkout's targets that list it. The first call evaluates every package.
    pub fn direct_dependents(&self, label: &Label) -> &[Label] {
        self.users
            .get_or_init(|| self.read_users())
            .get(label)
            .map_or(&[], Vec::as_slice)
    }

    /// Those of the dependents that are linked into a file of their own, or may be.
    pub fn programs_with(&self, label: &Label) -> BTreeSet<Label> {
        let is_program = |dependent: &&Label| {
            matches!(
                self.kind(dependent),
                Some(Kind::Binary | Kind::Test | Kind::SharedLibrary | Kind::Unknown)
            )
        };
        let mut known = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let programs = known.entry(label.clone());
        programs
            .or_insert_with(|| {
                self.reach_back(label)
                    .into_iter()
                    .filter(is_program)
                    .cloned()
                    .collect()
            })
            .clone()
    }

    /// Whether a rule of the workspace may run a program that links it.
    pub fn is_in_tool(&self, label: &Label) -> bool {
        let programs = self.programs_with(label);
        let all = self.in_packages(&self.all_packages(&Repository::default()));
        let mut edges = all.iter().flat_map(|target| self.edges_of(target));
        edges.any(|edge| edge.is_to_tool() && programs.contains(&edge.to))
    }

    fn read_users(&self) -> HashMap<Label, Vec<Label>> {
        let _phase = tracing::debug_span!("all packages").entered();
        let repositories = &self.workspace.repositories;
        let own = repositories
            .with_code()
            .filter(|repository| repositories.is_in_checkout(repository));
        let packages: Vec<_> = own
            .flat_map(|repository| self.all_packages(repository))
            .collect();
        let mut users = HashMap::<_, Vec<_>>::default();
        for target in self
            .in_packages(&packages)
            .iter()
            .filter(|target| target.kind != Kind::Other)
        {
            for edge in self
                .edges_of(target)
                .iter()
                .filter(|edge| self.may_link(edge))
            {
                users
                    .entry(edge.to.clone())
                    .or_default()
                    .push(edge.from.clone());
            }
        }
        users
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
            let mut packages = vec![inner.package.clone()];
            if far {
                packages.extend(self.packages_naming(&inner));
                // A facade over per-platform packages sits just above them, and often builds their
                // labels in a function.
                if !inner.package.path.is_empty() {
                    let parent = inner
                        .package
                        .path
                        .rsplit_once('/')
                        .map_or("", |(parent, _)| parent);
                    packages.push(Package::new(&inner.package.repository, parent));
                }
            }
            self.loader.preload(&packages);
            for package in packages.iter().filter_map(|package| self.package(package)) {
                for edge in self
                    .forwarding_edges(&package)
                    .get(&inner)
                    .into_iter()
                    .flatten()
                {
                    if found.iter().all(|(known, _)| *known != edge.from) {
                        found.push((
                            edge.from.clone(),
                            [vec![edge.clone()], path.clone()].concat(),
                        ));
                    }
                }
            }
        }
        found.split_off(1)
    }

    /// By the target that each leads to.
    fn forwarding_edges<'p>(&self, package: &'p PackageTargets) -> &'p HashMap<Label, Vec<Edge>> {
        package.forwarding_edges.get_or_init(|| {
            let mut edges = HashMap::<_, Vec<_>>::default();
            for target in package
                .targets
                .values()
                .filter(|target| target.only_forwards())
            {
                for edge in self.edges_of(target) {
                    if matches!(edge.attribute, "actual" | "deps") {
                        edges.entry(edge.to.clone()).or_default().push(edge.clone());
                    }
                }
            }
            edges
        })
    }
}
