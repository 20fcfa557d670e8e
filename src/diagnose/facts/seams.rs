//! What a new edge, or a new source, would do to the programs that build today.

use std::collections::{BTreeMap, BTreeSet};

use super::Facts;
use crate::bazel::{Edge, Target};
use crate::diagnose::reservation::Seam;
use crate::label::{Label, SourcePath};
use crate::providers::Rival;
use crate::source::Shape;

/// With more newcomers than this, reading the whole graph costs less than parsing their namesakes.
const FEW_NEWCOMERS: usize = 16;

/// The targets that an edge brings with it.
pub struct Newcomers {
    /// In any configuration.
    pub all: BTreeSet<Label>,
    /// Those that this build may take, and that the user did not have.
    pub new: Vec<Label>,
    had: BTreeSet<Label>,
}

impl Facts<'_> {
    pub fn newcomers(&self, user: &Label, dep: &Label) -> Newcomers {
        let targets = self.targets;
        let had = targets.closure(user, |edge| edge.can_link() && self.is_edge_on(edge));
        let taken = targets.closure(dep, |edge| edge.can_link() && !self.is_edge_off(edge));
        Newcomers {
            all: targets.closure(dep, Edge::can_link),
            new: taken.difference(&had).cloned().collect(),
            had,
        }
    }

    /// The other targets that define something that the newcomers do, as far as their sources show.
    pub fn rivals_of(&self, user: &Label, newcomers: &Newcomers) -> Vec<Rival> {
        let mates = if newcomers.new.len() > FEW_NEWCOMERS {
            Some(self.mates(user))
        } else {
            None
        };
        let is_wanted = |owner: &Label| {
            !newcomers.all.contains(owner)
                && mates.as_ref().is_none_or(|mates| mates.contains(owner))
        };
        let new = newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label));
        self.finder.rivals_in_source(
            &Vec::from_iter(new.flat_map(|target| self.targets.sources(&target))),
            is_wanted,
        )
    }

    /// The targets that share a program with the user.
    fn mates(&self, user: &Label) -> BTreeSet<Label> {
        self.targets
            .closure_of_all(self.sound_programs_with(user), Edge::can_link)
    }

    pub fn rivals_of_file(&self, file: &SourcePath) -> Vec<Rival> {
        self.finder
            .rivals_in_source(std::slice::from_ref(file), |_| true)
    }

    /// The same by their objects, among the targets that share a program with the user.
    pub fn built_rivals_of(&self, user: &Label, newcomers: &Newcomers) -> Vec<Rival> {
        let built: Vec<_> = newcomers
            .new
            .iter()
            .filter(|label| self.finder.has_objects(label))
            .collect();
        if built.is_empty() {
            return Vec::new();
        }
        let mut others = self.mates(user);
        others.retain(|other| !newcomers.all.contains(other));
        self.finder.rivals_in_objects(&built, &others)
    }

    /// The programs that link a target, without those that are seen to fail.
    fn sound_programs_with(&self, label: &Label) -> BTreeSet<Label> {
        let mut programs = self.targets.programs_with(label);
        programs.retain(|program| !self.finder.index.has_failed(program));
        programs
    }

    pub fn seam(&self, user: &Label, rivals: &[Rival]) -> Option<Seam> {
        if rivals.is_empty() {
            return None;
        }
        let programs = self.sound_programs_with(user);
        for rival in rivals.iter().filter(|_| !programs.is_empty()) {
            if let Some(program) = self
                .targets
                .dependents(&rival.target)
                .intersection(&programs)
                .next()
            {
                return Some(Seam {
                    program: program.clone(),
                    rival: rival.target.clone(),
                    name: rival.name.clone(),
                });
            }
        }
        None
    }

    /// A library that may run code by being linked, and a program that would newly link it.
    pub fn new_initialiser(&self, user: &Label, newcomers: &Newcomers) -> Option<(Label, Label)> {
        for library in newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label))
        {
            if library.is_set("alwayslink") && self.may_run_at_start(&library) {
                let had_it = self.targets.dependents(&library.label);
                if let Some(program) = self.sound_programs_with(user).difference(&had_it).next() {
                    return Some((library.label.clone(), program.clone()));
                }
            }
        }
        None
    }

    fn may_run_at_start(&self, library: &Target) -> bool {
        self.targets.sources(library).iter().any(|file| {
            let outline = self.outline(file);
            outline.has_macro_calls()
                || outline.entities.iter().any(|entity| {
                    entity.is_definition && matches!(entity.shape, Shape::Variable { .. })
                })
                || self
                    .finder
                    .index
                    .sources
                    .text(file)
                    .is_none_or(|text| text.contains("constructor"))
        })
    }

    /// A macro in the newcomers' `defines`, and a file that tests it and is compiled without it today.
    /// The user's own code is meant to be compiled with what its provider defines.
    pub fn new_define(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, SourcePath)> {
        let mut definers = self.definers_of_macros(&newcomers.new);
        for known in self.definers_of_macros(&newcomers.had).keys() {
            definers.remove(known);
        }
        let names: Vec<_> = definers.keys().map(String::as_str).collect();
        for (name, files) in names
            .iter()
            .zip(self.finder.index.sources.files_naming(&names))
        {
            let mut owners: Vec<_> = files
                .iter()
                .flat_map(|file| {
                    self.owners_of(file)
                        .into_iter()
                        .map(move |owner| (owner, *file))
                })
                .collect();
            owners.retain(|(owner, _)| owner != user && !newcomers.all.contains(owner));
            if owners.is_empty() {
                continue;
            }
            let (reached, had_it) = (
                self.targets.dependents(user),
                self.targets.dependents(&definers[*name]),
            );
            if let Some((_, file)) = owners
                .iter()
                .find(|(owner, _)| reached.contains(owner) && !had_it.contains(owner))
            {
                return Some(((*name).to_owned(), (*file).clone()));
            }
        }
        None
    }

    /// For each name in the `defines` of some targets, one of those that has it.
    fn definers_of_macros<'l>(
        &self,
        labels: impl IntoIterator<Item = &'l Label>,
    ) -> BTreeMap<String, Label> {
        let mut definers = BTreeMap::new();
        for target in labels
            .into_iter()
            .filter_map(|label| self.targets.get(label))
        {
            for item in &target.attribute("defines").items {
                if !self.is_off(&target.label, item.guard.as_ref()) {
                    definers.insert(
                        item.text.split('=').next().unwrap_or(&item.text).to_owned(),
                        target.label.clone(),
                    );
                }
            }
        }
        definers
    }
}
