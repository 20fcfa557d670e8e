//! An edge moves its end behind its start in every link that has both, which a one-pass linker may not bear.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{Facts, Newcomers};
use crate::bazel::Edge;
use crate::diagnose::reservation::Reordering;
use crate::label::Label;

/// Programs mostly list their deps alike, so a few stand for all.
const MAX_PROGRAMS: usize = 4;
const MAX_MOVED: usize = 16;

impl Facts<'_> {
    pub fn reordering(
        &self,
        user: &Label,
        dep: &Label,
        newcomers: &Newcomers,
    ) -> Option<Reordering> {
        if self
            .failure
            .linker
            .is_some_and(|linker| !linker.is_one_pass())
        {
            return None;
        }
        let mut programs = self.programs_without(user, None);
        programs.retain(|program| {
            program != user && !self.links_dynamically(program) && !self.is_shared_binary(program)
        });
        if programs.is_empty() {
            return None;
        }
        let with_dep = self.targets.dependents(dep);
        let mut with_both = programs.intersection(&with_dep).take(MAX_PROGRAMS);
        with_both.find_map(|program| self.reordering_in(program, (user, dep), newcomers))
    }

    fn reordering_in(
        &self,
        program: &Label,
        edge: (&Label, &Label),
        newcomers: &Newcomers,
    ) -> Option<Reordering> {
        let before = self.link_positions(program, None);
        if before.get(edge.0)? < before.get(edge.1)? {
            return None;
        }
        let after = self.link_positions(program, Some(edge));
        for library in newcomers.new.iter().take(MAX_MOVED) {
            let overtakes = |other: &&Label| {
                before.get(*other) > before.get(library) && after.get(*other) < after.get(library)
            };
            let ahead = BTreeSet::from_iter(before.keys().filter(overtakes));
            if let Some(name) = self.name_taken_from(library, &ahead) {
                let (program, library) = (program.clone(), library.clone());
                return Some(Reordering {
                    program,
                    library,
                    name,
                });
            }
        }
        None
    }

    /// A function that a library calls, and that these targets define and its own deps do not. Without its objects, only a free function shows.
    fn name_taken_from(&self, library: &Label, others: &BTreeSet<&Label>) -> Option<String> {
        if others.is_empty() {
            return None;
        }
        let sources = self.finder.index.sources;
        let words = self.finder.referenced_words(library).unwrap_or_else(|| {
            let files = self.sources_of([library]);
            files
                .iter()
                .flat_map(|file| sources.free_calls(file))
                .collect()
        });
        let declared = self.targets.closure(library, Edge::can_link);
        words.into_iter().find(|word| {
            let definers = sources.bodies().files_defining(word);
            let owners = Vec::from_iter(definers.flat_map(|file| self.owners_of(file)));
            owners.iter().any(|owner| others.contains(owner))
                && owners.iter().all(|owner| !declared.contains(owner))
        })
    }

    /// Bazel puts each library before its deps, and otherwise keeps to the order in which they are listed.
    fn link_positions(
        &self,
        program: &Label,
        new_edge: Option<(&Label, &Label)>,
    ) -> HashMap<Label, usize> {
        let deps_of = |label: &Label| {
            let mut edges = self.targets.edges(label);
            edges.retain(|edge| edge.can_link() && !self.is_edge_off(edge));
            let mut deps = Vec::from_iter(edges.into_iter().map(|edge| edge.to));
            deps.extend(
                new_edge
                    .filter(|(from, _)| *from == label)
                    .map(|(_, to)| to.clone()),
            );
            deps
        };
        let mut seen = HashSet::from_iter([program.clone()]);
        let (mut open, mut last_first) = (vec![(program.clone(), deps_of(program))], Vec::new());
        while let Some((label, mut deps)) = open.pop() {
            let Some(next) = deps.pop() else {
                last_first.push(label);
                continue;
            };
            open.push((label, deps));
            if seen.insert(next.clone()) {
                let deps = deps_of(&next);
                open.push((next, deps));
            }
        }
        last_first.into_iter().rev().zip(0..).collect()
    }
}
