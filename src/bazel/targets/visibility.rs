//! Whether Bazel would accept an edge.

use std::rc::Rc;

use super::{Kind, Target, Targets};
use crate::label::{Label, Package};

const MAX_NESTING: usize = 32;

/// "Any of these", where `None` is unknown.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => so_far = None,
        }
    }
    so_far
}

impl Targets<'_> {
    /// `None` where syntax cannot tell.
    pub fn is_visible(&self, label: &Label, from: &Package) -> Option<bool> {
        if label.package == *from {
            return Some(true);
        }
        let target = self.get(label)?;
        let is_settled = !target.is_guess && !self.attribute(&target, "visibility").is_open;
        let entries = self
            .labels(&target, "visibility")
            .into_iter()
            .filter(|(_, item)| item.guard.is_none());
        match any(entries.map(|(entry, _)| self.grants(&entry, from, &mut Vec::new()))) {
            Some(false) if !is_settled => None,
            answer => answer,
        }
    }

    fn grants(&self, entry: &Label, from: &Package, seen: &mut Vec<Label>) -> Option<bool> {
        match (&*entry.package.path, &*entry.name) {
            ("visibility", name) => return Some(name == "public"),
            (_, "__pkg__") => return Some(entry.package == *from),
            (_, "__subpackages__") => return Some(entry.package.contains(from)),
            _ if seen.contains(entry) || seen.len() > MAX_NESTING * MAX_NESTING => {
                return Some(false);
            }
            _ => seen.push(entry.clone()),
        }
        let group = self
            .get(entry)
            .filter(|group| group.kind == Kind::PackageGroup)?;
        let packages = self.attribute(&group, "packages");
        let mut is_listed = false;
        let mut is_excluded = false;
        for text in packages.texts() {
            let is_covered = self.covers(&group, text.trim_start_matches('-'), from);
            if text.starts_with('-') {
                is_excluded |= is_covered;
            } else {
                is_listed |= is_covered;
            }
        }
        let own = if is_listed && !is_excluded {
            Some(true)
        } else if packages.is_open {
            None
        } else {
            Some(false)
        };
        let included: Vec<_> = self
            .labels(&group, "includes")
            .iter()
            .map(|(inner, _)| self.grants(inner, from, seen))
            .collect();
        any([own].into_iter().chain(included))
    }

    fn covers(&self, group: &Target, pattern: &str, package: &Package) -> bool {
        if pattern == "public" {
            return true;
        }
        let tree = pattern.strip_suffix("...");
        let path = match tree {
            Some(root) if root.ends_with("//") => root,
            Some(tree) => tree.strip_suffix('/').unwrap_or(tree),
            None => pattern,
        };
        let label = format!("{path}:_");
        let Some(listed) = self.workspace.label(&label, &group.label.package) else {
            return false;
        };
        if tree.is_some() {
            listed.package.contains(package)
        } else {
            listed.package == *package
        }
    }

    fn aliased(&self, target: &Target) -> Option<Rc<Target>> {
        let actual = self.labels(target, "actual");
        match actual.first() {
            Some((label, _)) if target.kind == Kind::Alias => self.get(label),
            _ => None,
        }
    }

    pub fn is_testonly(&self, label: &Label) -> bool {
        std::iter::successors(self.get(label), |target| self.aliased(target))
            .take(MAX_NESTING)
            .any(|target| target.kind == Kind::Test || self.is_set(&target, "testonly"))
    }

    /// Whether an edge would run from a target that is known not to be for tests to one that is.
    pub fn breaks_testonly(&self, from: &Label, to: &Label) -> bool {
        self.is_testonly(to) && self.get(from).is_some() && !self.is_testonly(from)
    }
}
