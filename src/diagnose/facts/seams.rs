//! What a new edge, or a new source, would do to the programs that build today.

use std::collections::BTreeSet;

use super::Facts;
use crate::bazel::{Edge, Target};
use crate::diagnose::reservation::Seam;
use crate::label::{Label, SourcePath};
use crate::providers::Rival;
use crate::source::{Reach, Shape};

/// The targets that an edge brings with it.
pub struct Newcomers {
    /// In any configuration.
    pub all: BTreeSet<Label>,
    /// Those that this build may take, and that the user did not have.
    pub new: Vec<Label>,
}

impl Facts<'_> {
    pub fn newcomers(&self, user: &Label, dep: &Label) -> Newcomers {
        let targets = self.targets;
        let had = targets.closure(user, |edge| edge.can_link() && self.is_edge_on(edge));
        let taken = targets.closure(dep, |edge| edge.can_link() && !self.is_edge_off(edge));
        Newcomers {
            all: targets.closure(dep, Edge::can_link),
            new: taken.difference(&had).cloned().collect(),
        }
    }

    /// The other targets that define something that the newcomers do, as far as their sources show.
    pub fn rivals_of(&self, newcomers: &Newcomers) -> Vec<Rival> {
        let mut rivals = Vec::new();
        for target in newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label))
        {
            for file in self.targets.sources(&target) {
                rivals.extend(
                    self.finder
                        .rivals_in_source(&file, |owner| !newcomers.all.contains(owner)),
                );
            }
        }
        rivals
    }

    pub fn rivals_of_file(&self, file: &SourcePath) -> Vec<Rival> {
        self.finder.rivals_in_source(file, |_| true)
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
        let mut others = BTreeSet::new();
        for program in self.sound_programs_with(user) {
            if !others.contains(&program) {
                others.extend(self.targets.closure(&program, Edge::can_link));
            }
        }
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
    pub fn new_define(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, SourcePath)> {
        for library in newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label))
        {
            for define in library.attribute("defines").texts() {
                let name = define.split('=').next().unwrap_or(define);
                let outlines = self
                    .finder
                    .index
                    .sources
                    .search(Reach::Workspace, &[vec![name.to_owned()]])
                    .concat();
                let mut files = outlines.iter().map(|outline| &outline.file);
                if let Some(file) = files.find(|file| {
                    self.owners_of(file)
                        .iter()
                        .any(|owner| self.would_gain(owner, user, &library.label))
                }) {
                    return Some((name.to_owned(), file.clone()));
                }
            }
        }
        None
    }

    /// The user's own code is meant to be compiled with what its provider defines.
    fn would_gain(&self, target: &Label, user: &Label, library: &Label) -> bool {
        target != user
            && self.targets.link_path(target, user).is_some()
            && self.targets.link_path(target, library).is_none()
    }
}
