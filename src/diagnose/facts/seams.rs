//! What a new edge, or a new source, would do to the programs that build today.

use std::collections::{BTreeMap, BTreeSet};

use super::Facts;
use crate::bazel::{Edge, Kind};
use crate::diagnose::reservation::Seam;
use crate::label::{Label, SourcePath};
use crate::providers::Rival;
use crate::source::Shape;

/// With more newcomers than this, reading the whole graph costs less than parsing their namesakes.
const FEW_NEWCOMERS: usize = 16;

/// Of the programs that have both the user and a rival, this many are searched. A further one is taken to be at a seam.
const MAX_PROGRAMS_TRIED: usize = 200;

/// The targets that an edge brings with it.
pub struct Newcomers {
    /// In any configuration.
    pub all: BTreeSet<Label>,
    dep: Label,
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
            dep: dep.clone(),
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
        let is_wanted = |owner: &Label| mates.as_ref().is_none_or(|mates| mates.contains(owner));
        let new = newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label));
        self.finder.rivals_in_source(
            &Vec::from_iter(new.flat_map(|target| self.targets.sources(&target))),
            &newcomers.all,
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
            .rivals_in_source(std::slice::from_ref(file), &BTreeSet::new(), |_| true)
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
        others.retain(|other| !newcomers.new.contains(other));
        self.finder.rivals_in_objects(&built, &others)
    }

    /// The programs that link a target, without those that are seen to fail. A test's fakes matter even then.
    fn sound_programs_with(&self, label: &Label) -> BTreeSet<Label> {
        let mut programs = self.targets.programs_with(label);
        programs.retain(|program| {
            !self.finder.index.has_failed(program) || self.targets.kind(program) == Some(Kind::Test)
        });
        programs
    }

    /// One that links the user, builds as far as is known, and does not link `library` yet.
    pub fn program_without(&self, user: &Label, library: Option<&Label>) -> Option<Label> {
        let had_it = library.map(|library| self.targets.dependents(library));
        let mut programs = self.targets.programs_with(user).into_iter();
        programs.find(|program| {
            !self.finder.index.has_failed(program)
                && had_it
                    .as_ref()
                    .is_none_or(|had_it| !had_it.contains(program))
        })
    }

    pub fn seam(
        &self,
        user: &Label,
        rivals: &[Rival],
        newcomers: Option<&Newcomers>,
    ) -> Option<Seam> {
        if rivals.is_empty() {
            return None;
        }
        let programs = self.sound_programs_with(user);
        for rival in rivals.iter().filter(|_| !programs.is_empty()) {
            // One that the new dep may bring itself counts only where a program has it by another way.
            let inside = newcomers.filter(|newcomers| newcomers.all.contains(&rival.target));
            let dependents = self.targets.dependents(&rival.target);
            let mut sharing = dependents.intersection(&programs).enumerate();
            if let Some((_, program)) = sharing.find(|(tried, program)| {
                *tried >= MAX_PROGRAMS_TRIED
                    || inside.is_none_or(|newcomers| {
                        self.reaches_without(program, &rival.target, &newcomers.dep)
                    })
            }) {
                return Some(Seam {
                    program: program.clone(),
                    rival: rival.target.clone(),
                    name: rival.name.clone(),
                });
            }
        }
        None
    }

    fn reaches_without(&self, from: &Label, to: &Label, avoided: &Label) -> bool {
        self.targets
            .path(from, to, |edge| {
                edge.can_link() && edge.to != *avoided && !self.is_edge_off(edge)
            })
            .is_some()
    }

    /// A library that may run code by being linked, and a program that would newly link it.
    pub fn new_initialiser(&self, user: &Label, newcomers: &Newcomers) -> Option<(Label, Label)> {
        for library in newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label))
        {
            if library.is_set("alwayslink")
                && (library.kind == Kind::Import
                    || self
                        .targets
                        .sources(&library)
                        .iter()
                        .any(|file| self.may_run_at_start(file)))
                && let Some(program) = self.program_without(user, Some(&library.label))
            {
                return Some((library.label.clone(), program));
            }
        }
        None
    }

    /// A link option that is more than one of the C library's parts, and a program that would newly get it.
    pub fn new_link_option(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, Label)> {
        const HARMLESS: [&str; 6] = ["-latomic", "-ldl", "-lm", "-lpthread", "-lrt", "-pthread"];
        for library in newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label))
        {
            let mut options = library.attribute("linkopts").items.iter();
            if let Some(option) = options.find(|item| {
                !HARMLESS.contains(&&*item.text)
                    && !self.is_off(&library.label, item.guard.as_ref())
            }) && let Some(program) = self.program_without(user, Some(&library.label))
            {
                return Some((option.text.to_string(), program));
            }
        }
        None
    }

    pub fn may_run_at_start(&self, file: &SourcePath) -> bool {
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
                .is_none_or(|text| text.contains("(constructor") || text.contains("::constructor"))
    }

    /// A macro in the newcomers' `defines` that other code tests, and a program that would newly get it.
    pub fn new_define(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, Label)> {
        let mut definers = self.definers_of_macros(&newcomers.new);
        for known in self.definers_of_macros(&newcomers.had).keys() {
            definers.remove(known);
        }
        let names: Vec<_> = definers.keys().map(String::as_str).collect();
        for (name, files) in names
            .iter()
            .zip(self.finder.index.sources.files_naming(&names))
        {
            // `assert` tests it without naming it.
            let is_tested = *name == "NDEBUG"
                || files.iter().any(|file| {
                    self.owners_of(file)
                        .iter()
                        .any(|owner| !newcomers.all.contains(owner))
                });
            if is_tested && let Some(program) = self.program_without(user, Some(&definers[*name])) {
                return Some(((*name).to_owned(), program));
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
