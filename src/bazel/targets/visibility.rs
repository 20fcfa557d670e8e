//! Whether Bazel would accept an edge.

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
        any(entries.map(|(entry, _)| self.grants(&entry, from, &mut Vec::new())))
            .filter(|is_visible| *is_visible || is_settled)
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
        let lists = |negated: bool| {
            packages
                .texts()
                .filter(|text| text.starts_with('-') == negated)
                .any(|text| self.covers(&group, text.trim_start_matches('-'), from))
        };
        let own =
            Some(lists(false) && !lists(true)).filter(|is_listed| *is_listed || !packages.is_open);
        let included: Vec<_> = self
            .labels(&group, "includes")
            .iter()
            .map(|(inner, _)| self.grants(inner, from, seen))
            .collect();
        any([own].into_iter().chain(included))
    }

    fn covers(&self, group: &Target, pattern: &str, package: &Package) -> bool {
        let tree = pattern.strip_suffix("...").map(|tree| {
            tree.strip_suffix('/')
                .filter(|tree| !tree.ends_with('/'))
                .unwrap_or(tree)
        });
        let listed = self
            .workspace
            .label(
                &format!("{}:_", tree.unwrap_or(pattern)),
                &group.label.package,
            )
            .map(|label| label.package);
        pattern == "public"
            || listed.is_some_and(|listed| {
                if tree.is_some() {
                    listed.contains(package)
                } else {
                    listed == *package
                }
            })
    }

    pub fn is_testonly(&self, label: &Label) -> bool {
        let follow = |target: &std::rc::Rc<Target>| {
            self.get(
                &self
                    .labels(target, "actual")
                    .first()
                    .filter(|_| target.kind == Kind::Alias)?
                    .0,
            )
        };
        std::iter::successors(self.get(label), follow)
            .take(MAX_NESTING)
            .any(|target| target.kind == Kind::Test || self.is_set(&target, "testonly"))
    }

    /// Whether an edge would run from a target that is known not to be for tests to one that is.
    pub fn breaks_testonly(&self, from: &Label, to: &Label) -> bool {
        self.is_testonly(to) && self.get(from).is_some() && !self.is_testonly(from)
    }
}
