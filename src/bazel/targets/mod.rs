//! The workspace's targets, read on demand.
//!
//! Answers come from syntax first. Each one that hangs on a macro or a function records a doubt about its
//! package, and `settle` puts all the doubts to Bazel in one query.

mod conditions;
mod generated;
mod graph;
mod ownership;
mod package;
mod query;
mod target;
mod visibility;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

pub use conditions::Switch;
pub use graph::Edge;
pub use target::{Kind, Target};

use self::package::PackageTargets;
use super::bazelrc::Bazelrc;
use super::starlark::{BuildFile, Item, Values};
use super::{Bazel, Workspace};
use crate::label::{Label, Package, Repository};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existence {
    Declared,
    /// A macro may make it, or its repository is not at hand.
    Unknown,
    Absent,
}

type BuildTexts = Rc<Vec<(Package, String)>>;

pub struct Targets<'a> {
    pub workspace: &'a Workspace,
    packages: RefCell<HashMap<Package, Option<Rc<PackageTargets>>>>,
    /// Macro calls that a log or an object has tied to a generated name.
    generated: RefCell<HashMap<Label, Rc<Target>>>,
    doubts: RefCell<BTreeSet<Package>>,
    asked: RefCell<BTreeSet<Package>>,
    graph: RefCell<graph::Graph>,
    output_labels: RefCell<HashMap<std::path::PathBuf, Option<Label>>>,
    build_texts: RefCell<HashMap<Repository, BuildTexts>>,
    bazelrc: OnceCell<Bazelrc>,
}

/// One that cannot be read may hold any target.
fn read_build_file(workspace: &Workspace, path: std::path::PathBuf) -> BuildFile {
    tracing::debug!("reading {}", path.display());
    match BuildFile::read(&path) {
        Ok(file) => {
            if file.is_partial {
                let why = "part of it has a syntax error, or is past the limits";
                workspace.gaps.record_unread(&path, why);
            }
            file
        }
        Err(error) => {
            workspace.gaps.record_unread(&path, error);
            BuildFile {
                path,
                is_partial: true,
                ..BuildFile::default()
            }
        }
    }
}

impl<'a> Targets<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            packages: RefCell::default(),
            generated: RefCell::default(),
            doubts: RefCell::default(),
            asked: RefCell::default(),
            graph: RefCell::default(),
            output_labels: RefCell::default(),
            build_texts: RefCell::default(),
            bazelrc: OnceCell::new(),
        }
    }

    fn package(&self, package: &Package) -> Option<Rc<PackageTargets>> {
        if let Some(known) = self.packages.borrow().get(package) {
            return known.clone();
        }
        let targets = self.workspace.build_file(package).map(|path| {
            let file = read_build_file(self.workspace, path);
            Rc::new(PackageTargets::from_syntax(package, file))
        });
        self.packages
            .borrow_mut()
            .insert(package.clone(), targets.clone());
        targets
    }

    fn doubt(&self, package: &Package) {
        if !self.asked.borrow().contains(package) {
            self.doubts.borrow_mut().insert(package.clone());
        }
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubts.borrow().is_empty()
    }

    /// Asks Bazel about the packages in doubt. Earlier answers may then be out of date.
    pub fn settle(&self, bazel: &Bazel) -> Result<()> {
        let packages = Vec::from_iter(self.doubts.take());
        self.asked.borrow_mut().extend(packages.iter().cloned());
        for (package, answers) in query::ask(bazel, self.workspace, &packages)? {
            let merged = self
                .package(&package)
                .map(|syntax| Rc::new(query::merge(self.workspace, &syntax, answers)));
            self.packages.borrow_mut().insert(package, merged);
        }
        self.graph.take();
        self.output_labels.take();
        Ok(())
    }

    /// The target of exactly this name.
    pub fn declared(&self, label: &Label) -> Option<Rc<Target>> {
        self.package(&label.package)?
            .targets
            .get(&*label.name)
            .cloned()
    }

    /// The target, or for a name that syntax does not show, the macro call that most likely makes it.
    pub fn get(&self, label: &Label) -> Option<Rc<Target>> {
        let package = self.package(&label.package)?;
        if let Some(target) = package.targets.get(&*label.name) {
            return Some(target.clone());
        }
        if package.is_complete {
            return None;
        }
        self.doubt(&label.package);
        self.generated
            .borrow()
            .get(label)
            .or(package.macros_for(&label.name).first().copied())
            .cloned()
    }

    pub fn existence(&self, label: &Label) -> Existence {
        match self.package(&label.package) {
            Some(package) if package.targets.contains_key(&*label.name) => Existence::Declared,
            Some(package) if package.is_complete => Existence::Absent,
            Some(_) => {
                self.doubt(&label.package);
                Existence::Unknown
            }
            None if self
                .workspace
                .repositories
                .root(&label.package.repository)
                .is_some() =>
            {
                Existence::Absent
            }
            None => Existence::Unknown,
        }
    }

    /// Records that Bazel placed a target at this line of its BUILD file.
    pub fn learn_line(&self, label: &Label, line: usize) {
        let Some(package) = self.package(&label.package) else {
            return;
        };
        let at_line = package.targets.values().find(|target| {
            target.is_guess && target.call().is_some_and(|call| call.lines.contains(&line))
        });
        self.generated
            .borrow_mut()
            .extend(at_line.map(|target| (label.clone(), target.clone())));
    }

    /// The name of the call that a person edits to change a target.
    pub fn call_label(&self, label: &Label) -> Label {
        self.get(label)
            .map_or_else(|| label.clone(), |target| target.call_label())
    }

    pub fn kind(&self, label: &Label) -> Option<Kind> {
        Some(self.get(label)?.kind)
    }

    pub fn attribute<'t>(&self, target: &'t Target, name: &str) -> &'t Values {
        static EMPTY: Values = Values {
            items: Vec::new(),
            is_open: false,
        };
        let values = target.attributes.get(name).unwrap_or(&EMPTY);
        if target.is_guess || values.is_open {
            self.doubt(&target.label.package);
        }
        values
    }

    pub fn is_set(&self, target: &Target, name: &str) -> bool {
        self.attribute(target, name).single() == Some("1")
    }

    /// An attribute's labels, each with its item.
    pub fn labels<'t>(&self, target: &'t Target, name: &str) -> Vec<(Label, &'t Item)> {
        let items = self
            .attribute(target, name)
            .items
            .iter()
            .filter(|item| item.glob.is_none());
        items
            .filter_map(|item| Some((self.label_in(target, &item.text)?, item)))
            .collect()
    }

    /// Bazel prints labels as the main repository would write them, wherever they were written.
    fn label_in(&self, target: &Target, text: &str) -> Option<Label> {
        let is_printed = self
            .package(&target.label.package)
            .is_some_and(|package| package.is_evaluated);
        self.workspace.label(
            text,
            &if is_printed {
                Package::default()
            } else {
                target.label.package.clone()
            },
        )
    }

    pub fn in_package(&self, package: &Package) -> Vec<Rc<Target>> {
        self.package(package)
            .map(|package| package.targets.values().cloned().collect())
            .unwrap_or_default()
    }

    fn build_texts(&self, repository: &Repository) -> BuildTexts {
        let workspace = self.workspace;
        let read = || {
            let files = workspace.files(repository, &|name| {
                BuildFile::NAMES.iter().any(|known| name == *known)
            });
            let text = |file: &crate::label::SourcePath| {
                Some((
                    Package::new(repository, file.path.parent()?.to_str()?),
                    workspace.read_text(&workspace.disk_path(file)?)?,
                ))
            };
            Rc::new(files.par_iter().filter_map(text).collect())
        };
        self.build_texts
            .borrow_mut()
            .entry(repository.clone())
            .or_insert_with(read)
            .clone()
    }

    /// The packages of a repository whose BUILD text has `word`.
    pub fn packages_mentioning(&self, repository: &Repository, word: &str) -> Vec<Package> {
        let finder = memchr::memmem::Finder::new(word);
        self.build_texts(repository)
            .iter()
            .filter(|(_, text)| finder.find(text.as_bytes()).is_some())
            .map(|(package, _)| package.clone())
            .collect()
    }

    /// The other packages, in its own repository and the main one, whose BUILD text names a target.
    pub fn packages_naming(&self, label: &Label) -> Vec<Package> {
        let spellings = BTreeSet::from([
            format!("//{}:{}\"", label.package.path, label.name),
            format!(
                "{}\"",
                label.written_in(&Package::new(&label.package.repository, "\0"))
            ),
        ]);
        let repositories =
            BTreeSet::from([label.package.repository.clone(), Repository::default()]);
        let naming = repositories.iter().flat_map(|repository| {
            spellings
                .iter()
                .flat_map(|spelling| self.packages_mentioning(repository, spelling))
        });
        naming
            .filter(|package| *package != label.package)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn bazelrc(&self) -> &Bazelrc {
        self.bazelrc.get_or_init(|| {
            self.workspace
                .root
                .as_deref()
                .map(Bazelrc::read)
                .unwrap_or_default()
        })
    }
}
