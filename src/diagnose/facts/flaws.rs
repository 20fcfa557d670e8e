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
        if target.is_certain()
            && package
                .errors
                .iter()
                .any(|error| error.contains(": fail: "))
        {
            return Some(Flaw::Fails);
        }
        if package.has_refused_glob {
            return Some(Flaw::EmptyGlob);
        }
        for folder in self.empty_submodules() {
            let mut files = self.listed_files(target).into_iter();
            if files.any(|file| file.path.starts_with(folder)) {
                return Some(Flaw::EmptySubmodule(folder.clone()));
            }
        }
        let is_unnamed = |edge: &&Edge| {
            edge.always_links()
                && self
                    .workspace()
                    .repositories
                    .surely_lacks(&edge.to.package.repository)
        };
        let edges = self.targets.edges(&target.label);
        let edge = edges.iter().find(is_unnamed)?;
        Some(Flaw::UndeclaredDep(edge.to.package.repository.clone()))
    }
}
