//! Whether Bazel would accept an edge.

use std::sync::Arc;

use super::{Target, Targets};
use crate::bazel::starlark::Kind;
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

/// An unread macro may make a test.
fn is_for_production(target: &Target) -> bool {
    let testonly = target.attribute("testonly");
    testonly.is_plain() && (!target.is_unread() || !testonly.items.is_empty())
}

impl Targets<'_> {
    /// `None` where it hangs on something that could not be read.
    pub fn is_visible(&self, label: &Label, from: &Package) -> Option<bool> {
        if !self.workspace.checks_visibility {
            return Some(true);
        }
        let target = self.get(label);
        // What a symbolic macro makes belongs to the package that defines the macro.
        let home = target
            .as_ref()
            .and_then(|target| target.declaration.symbolic_macro.as_ref())
            .unwrap_or(label);
        if home.package == *from {
            return Some(true);
        }
        let target = target?;
        // An unread macro passes a visibility on, and may have a default of its own.
        let is_settled = target.attribute("visibility").is_plain()
            && (target.has_own_visibility || !target.is_unread());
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
        let packages = group.attribute("packages");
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

    fn aliased(&self, target: &Target) -> Option<Arc<Target>> {
        let actual = self.labels(target, "actual");
        match actual.first() {
            Some((label, _)) if target.kind == Kind::Alias => self.get(label),
            _ => None,
        }
    }

    pub fn is_testonly(&self, label: &Label) -> bool {
        std::iter::successors(self.get(label), |target| self.aliased(target))
            .take(MAX_NESTING)
            .any(|target| target.is_set("testonly"))
    }

    /// Whether an edge would run from a target that is known not to be for tests to one that is.
    pub fn breaks_testonly(&self, from: &Label, to: &Label) -> bool {
        self.is_testonly(to)
            && self.get(from).is_some_and(|user| is_for_production(&user))
            && !self.is_testonly(from)
    }
}
