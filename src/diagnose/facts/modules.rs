//! Repositories that the checkout declares, and that Bazel may still not give to a build.

use std::path::{Path, PathBuf};

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use crate::bazel::starlark::{Branch, BuildFile, Guard, Surroundings};
use crate::bazel::{Target, has_marker};
use crate::label::{Label, Package};

/// Bazel gives these to a WORKSPACE that does not declare them.
const BUILT_IN: [&str; 4] = ["platforms", "rules_cc", "rules_java", "rules_proto"];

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

    /// Whether it lies in another vendored project than the user, and names something as only that project's root has it.
    pub fn needs_own_root(&self, target: &Target, user: &Label) -> bool {
        let mut known = self.needed_roots.borrow_mut();
        let root = known
            .entry(target.label.clone())
            .or_insert_with(|| self.needed_root(target));
        root.is_some() && self.workspace().nested_root(&user.package) != *root
    }

    fn needed_root(&self, target: &Target) -> Option<PathBuf> {
        let (workspace, package) = (self.workspace(), &target.label.package);
        let root = workspace.nested_root(package)?;
        let is_misread = |label: &Label| {
            let named = &label.package;
            if named.repository != package.repository {
                return self.is_undeclared(label) && !BUILT_IN.contains(&named.repository.name());
            }
            let inner = root.join(&*named.path);
            let inner = Package::new(
                &named.repository,
                inner.to_string_lossy().trim_end_matches('/'),
            );
            self.targets.package(named).is_none()
                || (!Path::new(&*named.path).starts_with(&root)
                    && workspace.build_file(&inner).is_some())
        };
        let mut named = self.labels_needed_by(target);
        named.extend(self.files_and_keys_of(target));
        named.iter().any(is_misread).then_some(root)
    }

    /// The files that it lists, and the keys of its `select()`s.
    fn files_and_keys_of(&self, target: &Target) -> Vec<Label> {
        let mut texts = Vec::from_iter(target.demands().flatten().map(String::as_str));
        for list in HEADER_ATTRIBUTES {
            texts.extend(target.attribute(list).texts());
        }
        for values in target.declaration.attributes.values() {
            let guards = values.items.iter().flat_map(|item| &item.guard);
            let branches = guards
                .flat_map(|guard| guard.layers())
                .filter_map(Guard::branch);
            texts.extend(branches.flat_map(Branch::keys));
        }
        let labels = texts
            .into_iter()
            .map(|text| self.targets.label_in(target, text));
        labels.flatten().collect()
    }

    /// Whether a folder between a file and its package is a repository's root, or has a BUILD file that Bazel is told to pass over.
    pub fn is_in_other_project(&self, file: &Label) -> bool {
        let workspace = self.workspace();
        let Some(path) = workspace.disk_path(&file.as_source()) else {
            return false;
        };
        let mut folders = path
            .ancestors()
            .skip(1)
            .take(file.name.matches('/').count());
        folders.any(|folder| {
            workspace.repositories.is_mounted(folder)
                || has_marker(folder)
                || BuildFile::NAMES
                    .iter()
                    .any(|name| folder.join(name).is_file())
        })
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
