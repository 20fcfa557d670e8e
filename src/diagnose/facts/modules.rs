//! Repositories that the checkout declares, and that Bazel may still not give to a build.

use super::Facts;
use crate::bazel::Target;
use crate::bazel::starlark::Surroundings;
use crate::label::Label;

impl Facts<'_> {
    /// Whether another module's target, or a file that its BUILD file loads, names a repository that is only for that module's own builds.
    pub fn needs_dev_dependency(&self, target: &Target) -> bool {
        let (workspace, package) = (self.workspace(), &target.label.package);
        let for_development = workspace
            .repositories
            .dev_dependencies(&package.repository, &workspace.gaps);
        if for_development.is_empty() {
            return false;
        }
        let named = self.labels_needed_by(target);
        let mut repositories = named.iter().map(|label| &label.package.repository);
        repositories.any(|repository| for_development.contains(repository))
    }

    /// Whether it lies in a vendored project with a workspace file, and names what only that project's root has.
    pub fn needs_own_root(&self, target: &Target) -> bool {
        let package = &target.label.package;
        let is_missing = |label: &Label| {
            if label.package.repository == package.repository {
                self.targets.package(&label.package).is_none()
            } else {
                self.is_undeclared(label)
            }
        };
        self.workspace().nested_root(package).is_some()
            && self.labels_needed_by(target).iter().any(is_missing)
    }

    /// Its deps in this build, and the files that its package loads.
    fn labels_needed_by(&self, target: &Target) -> Vec<Label> {
        let (workspace, package) = (self.workspace(), &target.label.package);
        let edges = self.targets.edges(&target.label).into_iter();
        let mut named = Vec::from_iter(
            edges
                .filter(|edge| !self.is_edge_off(edge))
                .map(|edge| edge.to),
        );
        named.extend(
            self.targets
                .package(package)
                .iter()
                .flat_map(|own| own.loads.clone()),
        );
        for file in self.targets.files_loaded_by(target) {
            named.extend(workspace.modules().loads_of(&file));
        }
        named
    }

    /// Whether only a WORKSPACE file declares a dep's repository, and nothing shows that the build reads that file.
    pub fn is_in_unread_workspace(&self, user: &Label, dep: &Label) -> bool {
        let repositories = &self.workspace().repositories;
        let is_behind_flag =
            |label: &Label| repositories.needs_workspace_flag(&label.package.repository);
        if !is_behind_flag(dep) || self.setup().has_option("enable_workspace") {
            return false;
        }
        let built = self.failure.target.iter().chain([user]).cloned().collect();
        let had = self
            .targets
            .closure_of_all(built, |edge| self.is_edge_on(edge));
        !had.iter().any(is_behind_flag)
    }
}
