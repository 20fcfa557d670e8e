//! The workspace's targets, as a graph that reading does not change.
//!
//! `loader` evaluates packages and `decoder` reads output paths. Each remembers its answers, and none
//! depends on what was asked before.

mod conditions;
mod decoder;
mod edges;
mod generated;
mod graph;
mod headers;
mod libraries;
mod lists;
mod loader;
mod ownership;
mod package;
mod setup;
mod target;
mod visibility;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use memchr::memmem::Finder;

pub use self::package::PackageTargets;
pub use conditions::{Axis, Requirement};
pub use edges::Edge;
pub use graph::PathTree;
pub use headers::normalised;
pub use setup::Setup;
pub use target::Target;

use self::decoder::OutputDecoder;
use self::loader::PackageLoader;
use super::starlark::{Item, Kind};
use super::{Place, Workspace, modified};
use crate::label::{Label, Package, Repository};

const OPTION_ATTRIBUTES: [&str; 6] = [
    "copts",
    "cxxopts",
    "local_defines",
    "defines",
    "linkopts",
    "features",
];
/// From this release, rules_rust wants C and C++ deps in `link_deps`.
const RUST_WITH_LINK_DEPS: [u32; 2] = [0, 73];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existence {
    Declared,
    /// A macro that could not be read may make it, or its repository is not at hand.
    Unknown,
    Absent,
}

pub struct Targets<'a> {
    pub workspace: &'a Workspace,
    loader: PackageLoader<'a>,
    decoder: OutputDecoder,
    /// For each target, those that list it.
    users: OnceLock<foldhash::HashMap<Label, Vec<Label>>>,
    programs: Mutex<foldhash::HashMap<Label, BTreeSet<Label>>>,
}

impl<'a> Targets<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            loader: PackageLoader::new(workspace),
            decoder: OutputDecoder::default(),
            users: OnceLock::new(),
            programs: Mutex::default(),
        }
    }

    pub fn package(&self, package: &Package) -> Option<Arc<PackageTargets>> {
        self.loader.get(package)
    }

    pub fn get(&self, label: &Label) -> Option<Arc<Target>> {
        self.package(&label.package)?
            .targets
            .get(&*label.name)
            .cloned()
    }

    /// The target that an object, archive or shared library belongs to.
    pub fn label_of(&self, place: &Place) -> Option<Label> {
        self.decoder.label_of(self, place)
    }

    pub fn existence(&self, label: &Label) -> Existence {
        match self.package(&label.package) {
            Some(package) if package.targets.contains_key(&*label.name) => Existence::Declared,
            Some(package) if package.is_complete => Existence::Absent,
            None if self
                .workspace
                .repositories
                .root(&label.package.repository)
                .is_some() =>
            {
                Existence::Absent
            }
            _ => Existence::Unknown,
        }
    }

    /// The name of the call that a person edits to change a target.
    pub fn call_label(&self, label: &Label) -> Label {
        self.get(label)
            .map_or_else(|| label.clone(), |target| target.call_label())
    }

    /// As `a_proto_cc` is of `a_proto_cc_impl`, where one call makes both.
    pub fn is_short_form(&self, short: &Label, long: &Label) -> bool {
        long.name.starts_with(&*short.name) && self.call_label(short) == self.call_label(long)
    }

    pub fn kind(&self, label: &Label) -> Option<Kind> {
        Some(self.get(label)?.kind)
    }

    /// An attribute's labels, each with its item.
    pub fn labels<'t>(&self, target: &'t Target, name: &str) -> Vec<(Label, &'t Item)> {
        let items = target.attribute(name).items.iter();
        items
            .filter_map(|item| Some((self.label_in(target, &item.text)?, item)))
            .collect()
    }

    pub fn label_in(&self, target: &Target, text: &str) -> Option<Label> {
        self.workspace.label(text, &target.label.package)
    }

    /// The attribute that takes a target's C and C++ deps. `None` for a rule that has none.
    pub fn deps_attribute(&self, target: &Target) -> Option<&'static str> {
        let rule = &target.declaration.rule;
        if rule.is_rust
            && (!target.attribute("link_deps").items.is_empty() || self.rust_has_link_deps())
        {
            return Some("link_deps");
        }
        rule.deps_attribute
    }

    fn rust_has_link_deps(&self) -> bool {
        let (repository, version) = self.workspace.repositories.module("rules_rust");
        if let Some(root) = self.workspace.repositories.root(&repository)
            && let rules = root.join("rust/private/rust.bzl")
            && rules.exists()
        {
            return self
                .workspace
                .read_text(&rules)
                .is_some_and(|text| text.contains("\"link_deps\""));
        }
        let numbers = version
            .iter()
            .flat_map(|version| version.split('.'))
            .map_while(|part| part.parse::<u32>().ok());
        numbers.ge(RUST_WITH_LINK_DEPS)
    }

    /// Where a target gets a compiler or linker option that holds `word`: its own attribute, or a
    /// `.bazelrc` line.
    pub fn where_set(&self, label: &Label, word: &str) -> Option<String> {
        if let Some(target) = self.get(label) {
            for attribute in OPTION_ATTRIBUTES {
                if let Some(text) = target
                    .attribute(attribute)
                    .texts()
                    .find(|text| text.contains(word))
                {
                    return Some(format!("{text} in the {attribute} of {label}"));
                }
            }
        }
        self.workspace.bazelrc.line_with(word)
    }

    /// The values that a target's sources may be compiled with for a macro, by its own attributes, its deps' or an rc file.
    pub fn macro_values(&self, label: &Label, name: &str) -> Vec<String> {
        let own = self
            .get(label)
            .map(|target| target.macros(&["local_defines", "copts", "cxxopts"]));
        let mut all = own.unwrap_or_default();
        for target in self
            .closure(label, Edge::can_link)
            .iter()
            .filter_map(|dep| self.get(dep))
        {
            all.extend(target.macros(&["defines"]));
        }
        let options = ["copt", "cxxopt"]
            .into_iter()
            .flat_map(|option| self.workspace.options.values(option));
        let definitions = all
            .iter()
            .map(|(_, text)| text.as_str())
            .chain(options.filter_map(|text| text.strip_prefix("-D")));
        definitions
            .map(|text| text.split_once('=').unwrap_or((text, "1")))
            .filter(|(own, _)| *own == name)
            .map(|(_, value)| value.to_owned())
            .collect()
    }

    /// When a BUILD file, a `.bzl` file or a source of the checkout that goes into a target was last written.
    pub fn last_change(&self, label: &Label) -> Option<SystemTime> {
        let mut files = BTreeSet::new();
        for member in self.closure(label, Edge::can_link) {
            if self
                .workspace
                .repositories
                .is_in_checkout(&member.package.repository)
                && let Some(target) = self.get(&member)
            {
                let macros = target
                    .declaration
                    .stack
                    .iter()
                    .map(|frame| frame.file.as_source());
                let loaded = self
                    .package(&member.package)
                    .into_iter()
                    .flat_map(|package| package.loads.clone());
                let sources = macros
                    .chain(loaded.map(|file| file.as_source()))
                    .chain(self.sources(&target));
                files.extend(sources.filter_map(|file| self.workspace.disk_path(&file)));
                files.insert(target.file.path.clone());
            }
        }
        files
            .iter()
            .filter(|path| self.workspace.owns(path))
            .filter_map(|path| modified(path))
            .max()
    }

    pub fn in_package(&self, package: &Package) -> Vec<Arc<Target>> {
        self.package(package)
            .iter()
            .flat_map(|package| package.targets.values())
            .cloned()
            .collect()
    }

    pub fn in_packages(&self, packages: &[Package]) -> Vec<Arc<Target>> {
        self.loader.preload(packages);
        packages
            .iter()
            .flat_map(|package| self.in_package(package))
            .collect()
    }

    pub fn all_packages(&self, repository: &Repository) -> Vec<Package> {
        self.loader
            .texts(repository)
            .iter()
            .map(|(package, _)| package.clone())
            .collect()
    }

    /// The packages of a repository whose BUILD text has `word`.
    pub fn packages_mentioning(&self, repository: &Repository, word: &str) -> Vec<Package> {
        let finder = Finder::new(word);
        self.loader
            .texts(repository)
            .iter()
            .filter(|(_, text)| finder.find(text.as_bytes()).is_some())
            .map(|(package, _)| package.clone())
            .collect()
    }

    /// Those whose BUILD text has a string with this end.
    pub fn packages_quoting(&self, repository: &Repository, end: &str) -> BTreeSet<Package> {
        let finder = Finder::new(end);
        let texts = self.loader.texts(repository);
        let quoting = texts
            .iter()
            .filter(|(_, text)| has_string_ending(text, &finder));
        quoting.map(|(package, _)| package.clone()).collect()
    }

    /// The other packages, in its own repository and the main one, whose BUILD text names a target.
    pub fn packages_naming(&self, label: &Label) -> Vec<Package> {
        let spellings = BTreeSet::from([
            format!("//{}:{}", label.package.path, label.name),
            label.written_in(&Package::new(&label.package.repository, "\0")),
            label.written_in(&Package::new(&Repository::default(), "\0")),
        ]);
        let mut naming = BTreeSet::new();
        for repository in BTreeSet::from([&label.package.repository, &Repository::default()]) {
            for spelling in &spellings {
                naming.extend(self.packages_quoting(repository, spelling));
            }
        }
        naming.remove(&label.package);
        naming.into_iter().collect()
    }
}

fn has_string_ending(text: &str, end: &Finder<'_>) -> bool {
    let bytes = text.as_bytes();
    let mut places = end.find_iter(bytes);
    places.any(|at| matches!(bytes.get(at + end.needle().len()), Some(b'"' | b'\'')))
}

/// Whether BUILD text has a string with this end.
pub fn quotes(text: &str, end: &str) -> bool {
    has_string_ending(text, &Finder::new(end))
}
