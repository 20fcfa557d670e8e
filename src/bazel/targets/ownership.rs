//! From a source file to the targets that list it.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::{PackageTargets, Target, Targets, quotes};
use crate::bazel::starlark::{Branch, Guard, Item, Kind};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, SourcePath};

pub(super) const MAX_FILEGROUP_NESTING: usize = 8;
/// Those of a filegroup and an alias.
const GROUP_LISTS: [&str; 2] = ["srcs", "actual"];

/// Which of a package's targets to ask about a file.
#[derive(Debug, Default)]
pub struct Listers {
    by_file_name: HashMap<String, Vec<Arc<Target>>>,
    /// For each attribute, those that list something other than code there, which may be a filegroup or a rule.
    indirect: HashMap<String, Vec<Arc<Target>>>,
}

impl Listers {
    fn of(package: &PackageTargets) -> Self {
        let mut listers = Self::default();
        for target in package.targets.values() {
            for (name, values) in &target.declaration.attributes {
                let mut is_indirect = false;
                for text in values.texts() {
                    if FileKind::of(text).is_code() {
                        let known = listers.by_file_name.entry(file_name(text).to_owned());
                        known.or_default().push(target.clone());
                    }
                    is_indirect |= !FileKind::of(text).is_code() || package.has_rule(text);
                }
                if is_indirect {
                    listers
                        .indirect
                        .entry(name.clone())
                        .or_default()
                        .push(target.clone());
                }
            }
        }
        listers
    }

    /// In the order of their names.
    fn possible(&self, file: &Label, attributes: &[&str]) -> Vec<&Arc<Target>> {
        let direct = self.by_file_name.get(file_name(&file.name)).into_iter();
        let mut targets: Vec<_> = direct
            .chain(
                attributes
                    .iter()
                    .filter_map(|name| self.indirect.get(*name)),
            )
            .flatten()
            .collect();
        targets.sort_by(|a, b| a.label.name.cmp(&b.label.name));
        targets.dedup_by(|a, b| a.label == b.label);
        targets
    }
}

impl PackageTargets {
    /// A rule may be named like a source, as `version.h` is.
    fn has_rule(&self, written: &str) -> bool {
        FileKind::of(written).is_code()
            && self.targets.contains_key(written.trim_start_matches(':'))
    }
}

fn file_name(label: &str) -> &str {
    label.rsplit(['/', ':']).next().unwrap_or(label)
}

impl Targets<'_> {
    /// The nearest package at or above a file.
    pub fn package_of(&self, file: &SourcePath) -> Option<Package> {
        let folders = file
            .path
            .ancestors()
            .skip(1)
            .filter_map(|directory| directory.to_str());
        folders
            .map(|path| Package::new(&file.repository, path))
            .find(|package| self.package(package).is_some_and(|own| !own.is_bindings))
    }

    pub fn file_label(&self, file: &SourcePath) -> Option<Label> {
        let package = self.package_of(file)?;
        Some(package.target(file.path.strip_prefix(&*package.path).ok()?.to_str()?))
    }

    /// Each item by which a target's attributes hold a file: itself, through a filegroup, or as a rule's output.
    pub fn holdings(&self, target: &Target, attributes: &[&str], file: &Label) -> Vec<Item> {
        self.holdings_within(target, attributes, file, MAX_FILEGROUP_NESTING)
    }

    /// One of those, with no condition if there is such a one.
    pub fn holding(&self, target: &Target, attributes: &[&str], file: &Label) -> Option<Item> {
        self.holdings(target, attributes, file)
            .into_iter()
            .min_by_key(|item| item.guard.is_some())
    }

    /// A group's or a dep's condition, for reading in the package of a target that lists it.
    pub fn guard_for(&self, target: &Target, group: &Target, guard: Arc<Guard>) -> Arc<Guard> {
        if group.label.package == target.label.package {
            return guard;
        }
        guard.moved(&|key| match self.label_in(group, key) {
            Some(label) if !key.ends_with(Branch::DEFAULT) => label.to_string(),
            _ => key.clone(),
        })
    }

    fn holdings_within(
        &self,
        target: &Target,
        attributes: &[&str],
        file: &Label,
        depth: usize,
    ) -> Vec<Item> {
        let own = self.package(&target.label.package);
        let is_named_rule = |text: &str| own.as_ref().is_some_and(|own| own.has_rule(text));
        let mut found = Vec::new();
        for item in attributes
            .iter()
            .flat_map(|name| &target.attribute(name).items)
        {
            // Nearly every item is another source file, and is passed over without being parsed.
            if !item.text.ends_with(&*file.name)
                && [".cc", ".h", ".cpp", ".c"]
                    .iter()
                    .any(|extension| item.text.ends_with(extension))
                && !is_named_rule(&item.text)
            {
                continue;
            }
            let Some(label) = self.label_in(target, &item.text) else {
                continue;
            };
            if label == *file {
                found.push(item.clone());
                continue;
            }
            let Some(inner) = self.get(&label) else {
                continue;
            };
            if !inner.is_group() {
                if label.package == file.package
                    && inner.outputs().texts().any(|name| name == &*file.name)
                {
                    found.push(item.clone());
                }
            } else if depth > 0 {
                for member in self.holdings_within(&inner, &GROUP_LISTS, file, depth - 1) {
                    let guard = member
                        .guard
                        .map(|guard| self.guard_for(target, &inner, guard));
                    found.push(Item {
                        text: item.text.clone(),
                        guard: Guard::both(guard.as_ref(), item.guard.as_ref()),
                    });
                }
            }
        }
        found
    }

    /// Every target of some packages that lists a file, each with the item that does.
    pub(super) fn listing(
        &self,
        packages: &[Package],
        file: &Label,
        attributes: &[&str],
    ) -> Vec<(Arc<Target>, Item)> {
        self.loader.preload(packages);
        let mut found = Vec::new();
        for package in packages.iter().filter_map(|package| self.package(package)) {
            let listers = package.listers.get_or_init(|| Listers::of(&package));
            for target in listers.possible(file, attributes) {
                if let Some(item) = self.holding(target, attributes, file) {
                    found.push((target.clone(), item));
                }
            }
        }
        found
    }

    /// The rules that list a file in one of these attributes and may build it, each with the item that does.
    pub fn owners(&self, file: &SourcePath, attributes: &[&str]) -> Vec<(Arc<Target>, Item)> {
        let Some(label) = self.file_label(file) else {
            return Vec::new();
        };
        let mut owners = self.listing(std::slice::from_ref(&label.package), &label, attributes);
        if !owners.iter().any(|(target, _)| is_sure_owner(target, file)) {
            let (packages, is_grouped) = self.packages_reaching(&label);
            // An unread call that has a header in `srcs` only by a tree of groups, or by its rule, more likely packs it.
            let is_private_header = !file.is_compiled() && attributes == ["srcs"];
            let is_credible = |(target, item): &(Arc<Target>, Item)| {
                !(is_private_header && target.is_guess())
                    || self.label_in(target, &item.text).is_some_and(|listed| {
                        listed.package == label.package
                            && self.get(&listed).is_none_or(|listed| listed.is_group())
                    })
            };
            owners.extend(
                self.listing(&packages, &label, attributes)
                    .into_iter()
                    .filter(is_credible),
            );
            // A macro may build its label, where the package offers it.
            if file.is_compiled()
                && !owners.iter().any(|(target, _)| may_own(target, file))
                && (is_grouped || self.is_exported(&label))
            {
                owners = self.listing(&self.all_packages(&file.repository), &label, attributes);
            }
        }
        // A linter or a packager that could not be read lists sources too.
        let has_sure_owner = owners
            .iter()
            .any(|(target, _)| is_sure_owner(target, file) && target.kind != Kind::Test);
        owners.retain(|(target, _)| {
            if has_sure_owner {
                is_sure_owner(target, file)
            } else {
                may_own(target, file)
            }
        });
        owners
    }

    /// Those that name a file, the rule that makes it or a group that holds it, and whether there is such a group.
    fn packages_reaching(&self, file: &Label) -> (Vec<Package>, bool) {
        let mut packages = BTreeSet::from([file.package.clone()]);
        for name in self.generator_of(file).iter().chain([file]) {
            packages.extend(self.packages_naming(name));
        }
        let (mut is_grouped, mut unread) = (false, Vec::from_iter(packages.clone()));
        while !unread.is_empty() {
            let listers = self.listing(&std::mem::take(&mut unread), file, &GROUP_LISTS);
            for (group, _) in listers.iter().filter(|(target, _)| target.is_group()) {
                is_grouped = true;
                let naming = self.packages_naming(&group.label).into_iter();
                unread.extend(naming.filter(|package| packages.insert(package.clone())));
            }
        }
        packages.remove(&file.package);
        (Vec::from_iter(packages), is_grouped)
    }

    fn is_exported(&self, file: &Label) -> bool {
        self.package(&file.package).is_some_and(|package| {
            package
                .exported_files
                .texts()
                .any(|name| name == &*file.name)
        })
    }

    /// Whether its package does something with a file that no `srcs` has: names it, or hands it to a foreign build.
    pub fn is_spoken_for(&self, file: &Label) -> bool {
        let Some(package) = self.package(&file.package) else {
            return false;
        };
        let mut targets = package.targets.values();
        let mut spellings = ["\"", "'", "\":", "':"].iter();
        spellings.any(|start| quotes(&package.file.text, &format!("{start}{}", file.name)))
            || targets.any(|target| self.holding(target, &["lib_source"], file).is_some())
    }

    /// Whether every source that the package compiles can be seen.
    pub fn lists_all_sources(&self, package: &Package) -> bool {
        self.package(package).is_some_and(|package| {
            package.is_complete
                && package
                    .targets
                    .values()
                    .all(|target| !target.attribute("srcs").is_open)
        })
    }

    /// The files that a target compiles, itself or through a filegroup or a rule, under any condition.
    pub fn sources(&self, target: &Target) -> Vec<SourcePath> {
        self.sources_named(target, "")
    }

    /// Those that would give an object with this stem.
    pub fn sources_with_stem(&self, target: &Target, stem: &str) -> Vec<SourcePath> {
        let mut sources = self.sources_named(target, stem);
        sources.retain(|source| source.path.file_stem().is_some_and(|own| own == stem));
        sources
    }

    fn sources_named(&self, target: &Target, word: &str) -> Vec<SourcePath> {
        let is_wanted =
            |name: &str| FileKind::of(name) == FileKind::Compiled && name.contains(word);
        self.files_within(target, &GROUP_LISTS, &is_wanted, MAX_FILEGROUP_NESTING)
    }

    /// All that some attributes hold, with each filegroup's files and each rule's outputs in its place.
    pub fn files_in(&self, target: &Target, attributes: &[&str]) -> Vec<SourcePath> {
        self.files_within(target, attributes, &|_| true, MAX_FILEGROUP_NESTING)
    }

    fn files_within(
        &self,
        target: &Target,
        attributes: &[&str],
        is_wanted: &dyn Fn(&str) -> bool,
        depth: usize,
    ) -> Vec<SourcePath> {
        let own = self.package(&target.label.package);
        let mut files = Vec::new();
        for text in attributes
            .iter()
            .flat_map(|name| target.attribute(name).texts())
        {
            let is_named_rule = own.as_ref().is_some_and(|own| own.has_rule(text));
            let may_be_rule = (FileKind::of(text) == FileKind::Other || is_named_rule) && depth > 0;
            if !may_be_rule && !is_wanted(text) {
                continue;
            }
            let Some(label) = self.label_in(target, text) else {
                continue;
            };
            match may_be_rule.then(|| self.get(&label)).flatten() {
                Some(group) if group.is_group() => {
                    files.extend(self.files_within(&group, &GROUP_LISTS, is_wanted, depth - 1));
                }
                // A rule that names no output, and is named like a source, likely declares that.
                Some(rule) if !is_named_rule || !rule.outputs().items.is_empty() => {
                    let outputs = rule.outputs();
                    let names = outputs.texts().filter(|name| is_wanted(name));
                    files.extend(names.map(|name| label.package.target(name).as_source()));
                }
                _ if is_wanted(text) => files.push(label.as_source()),
                _ => {}
            }
        }
        files
    }
}

fn may_own(target: &Target, file: &SourcePath) -> bool {
    match file.kind() {
        FileKind::Proto => matches!(target.kind, Kind::Proto | Kind::Unknown),
        // A rule that compiles nothing may still offer a header or a prebuilt library.
        kind => {
            target.kind.may_compile()
                || (target.kind == Kind::Custom && (kind == FileKind::Header || kind.is_linkable()))
        }
    }
}

fn is_sure_owner(target: &Target, file: &SourcePath) -> bool {
    may_own(target, file) && !target.is_guess()
}
