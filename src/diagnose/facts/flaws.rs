//! What would stop Bazel from loading or building a target that nothing may have built yet.

use super::Facts;
use crate::bazel::{Edge, Target};
use crate::diagnose::reservation::Flaw;

impl Facts<'_> {
    /// Only the workspace's own targets are judged.
    pub fn flaw_of(&self, target: &Target) -> Option<Flaw> {
        if !target.label.package.repository.is_main() {
            return None;
        }
        let package = self.targets.package(&target.label.package)?;
        if package.has_failed {
            return Some(Flaw::Fails);
        }
        if package.has_refused_glob {
            return Some(Flaw::EmptyGlob);
        }
        let mut edges = self.targets.edges(&target.label);
        edges.retain(Edge::always_links);
        if !self.empty_submodules().is_empty() {
            let deps = edges.iter().map(|edge| edge.to.as_source());
            let mut needed = self.listed_files(target).into_iter().chain(deps);
            if let Some(folder) = needed.find_map(|file| self.empty_submodule_with(&file)) {
                return Some(Flaw::EmptySubmodule(folder.clone()));
            }
        }
        let repositories = &self.workspace().repositories;
        let edge = edges
            .iter()
            .find(|edge| repositories.surely_lacks(&edge.to.package.repository))?;
        Some(Flaw::UndeclaredDep(edge.to.package.repository.clone()))
    }
}
