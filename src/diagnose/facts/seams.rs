//! Whether a program gets from elsewhere a symbol that a new edge, or a new source, would bring in.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Facts, Had};
use crate::bazel::{Edge, Kind, Target};
use crate::diagnose::reservation::Seam;
use crate::label::{Label, SourcePath};
use crate::providers::{Rival, SOURCE_LISTS};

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
    pub(super) had: Rc<BTreeSet<Label>>,
    /// All that the user would then link.
    pub(super) with_user: BTreeSet<Label>,
}

impl Facts<'_> {
    pub fn newcomers(&self, user: &Label, dep: &Label) -> Newcomers {
        let targets = self.targets;
        // What the user has must be certain, and what it gains need not be.
        let had = self.had_by(user, Had::Code);
        let is_taken = |edge: &Edge| targets.may_link(edge) && !self.is_edge_off(edge);
        let taken = targets.closure(dep, is_taken);
        // Whatever a target brings that the user has, under any condition, the user has too.
        let gained = targets.closure(dep, |edge| !had.contains(&edge.from) && is_taken(edge));
        Newcomers {
            all: targets.closure(dep, |edge| targets.may_link(edge)),
            dep: dep.clone(),
            new: gained.difference(&had).cloned().collect(),
            with_user: taken.union(&had).cloned().collect(),
            had,
        }
    }

    /// The other targets that define something that the newcomers do, as far as their sources show.
    pub fn rivals_of(&self, user: &Label, newcomers: &Newcomers) -> Vec<Rival> {
        let company = if newcomers.new.len() > FEW_NEWCOMERS {
            Some(self.company(user))
        } else {
            None
        };
        let is_wanted = |owner: &Label| {
            company
                .as_ref()
                .is_none_or(|company| company.targets.contains(owner))
        };
        self.finder
            .rivals_in_source(&self.sources_of(&newcomers.new), &newcomers.all, is_wanted)
    }

    /// A `proto_library` that a program with the user has, and a `.proto` file that both it and a newcomer list.
    pub fn second_messages(
        &self,
        user: &Label,
        newcomers: &Newcomers,
    ) -> Option<(Label, SourcePath)> {
        let are_together = |other: &Label| {
            let (dependents, programs) = (
                self.targets.dependents(other),
                self.targets.programs_with(user),
            );
            dependents.contains(user) || !dependents.is_disjoint(&programs)
        };
        let protos = newcomers
            .new
            .iter()
            .filter_map(|label| self.targets.get(label));
        for proto in protos.filter(|target| target.kind == Kind::Proto) {
            for file in self.targets.files_in(&proto, &["srcs"]) {
                let mut listers = self.targets.owners(&file, &["srcs"]).into_iter();
                let is_had = |own: &Target| {
                    own.kind == Kind::Proto && own.label != proto.label && are_together(&own.label)
                };
                if let Some((other, _)) = listers.find(|(own, _)| is_had(own)) {
                    return Some((other.label.clone(), file));
                }
            }
        }
        None
    }

    /// Whether the user or the failed program links a target already, and the newcomers do not bring it.
    pub fn is_linked_apart(&self, library: &Label, newcomers: &Newcomers) -> bool {
        let follows = |edge: &Edge| edge.can_link() && self.is_edge_on(edge);
        let mut failed = self.failure.target.iter();
        !newcomers.all.contains(library)
            && !self.is_shared_binary(library)
            && (newcomers.had.contains(library)
                || failed.any(|failed| self.targets.path(failed, library, follows).is_some()))
    }

    /// With the files that their generated sources are made from.
    pub fn sources_of<'l>(&self, labels: impl IntoIterator<Item = &'l Label>) -> Vec<SourcePath> {
        let mut files = Vec::new();
        for target in labels.into_iter().flat_map(|label| self.targets.get(label)) {
            files.extend(self.targets.sources(&target));
            files.extend(self.targets.originals(&target));
        }
        files
    }

    /// Of a file that a target owns. It may be only in its `textual_hdrs`, or be the input of a generator.
    pub fn is_compiled_as_written(&self, file: &SourcePath, owner: &Label) -> bool {
        let is_listed = || !self.targets.owners(file, &SOURCE_LISTS).is_empty();
        let is_included = || {
            let sources = self.sources_of([owner]);
            sources.iter().any(|own| {
                own != file
                    && (self.surely_includes(own, file) || self.finder.includes_renamed(own, file))
                    && !self.is_off(owner, self.likeliest_guard(owner, own).as_ref())
            })
        };
        !file.is_compiled()
            || is_listed()
            || self.targets.is_copied_for(file, owner)
            || is_included()
    }

    /// Those that define, in a prebuilt library, a function of these files.
    pub fn prebuilt_rivals_of(&self, user: &Label, files: &[SourcePath]) -> Vec<Rival> {
        let mut rivals = Vec::new();
        for target in &self.company(user).prebuilt {
            if let Some((_, name)) = self.finder.shared_with_prebuilt(files, target) {
                let target = target.clone();
                rivals.push(Rival { target, name });
            }
        }
        rivals
    }

    /// Those whose source defines a function of a prebuilt newcomer.
    pub fn rivals_of_prebuilt(&self, user: &Label, newcomers: &Newcomers) -> Vec<Rival> {
        let mut rivals = Vec::new();
        for library in &newcomers.new {
            if self.finder.prebuilt_files(library).is_empty() {
                continue;
            }
            let files = self.sources_of(&self.company(user).targets);
            if let Some((file, name)) = self.finder.shared_with_prebuilt(&files, library) {
                for target in self.owners_of(file) {
                    let name = name.clone();
                    rivals.push(Rival { target, name });
                }
            }
        }
        rivals
    }

    /// A function of these files that the C or C++ runtime has too.
    pub fn overridden_by(&self, files: &[SourcePath]) -> Option<String> {
        self.finder.runtime_function_in(files)
    }

    /// `own` are the targets that are meant to compile them.
    pub fn rivals_of_files(&self, files: &[SourcePath], own: &BTreeSet<Label>) -> Vec<Rival> {
        self.finder.rivals_in_source(files, own, |_| true)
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
        let company = self.company(user);
        let mut others = self.built_in(&company).clone();
        others.retain(|other| !newcomers.new.contains(other));
        self.finder.rivals_in_objects(&built, &others)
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
        let linked_otherwise = OnceCell::new();
        for rival in rivals.iter().filter(|_| !programs.is_empty()) {
            // One that the new dep may bring itself counts only where a program has it by another way.
            let inside = newcomers.filter(|newcomers| newcomers.all.contains(&rival.target));
            if let Some(newcomers) = inside {
                let linked = linked_otherwise.get_or_init(|| {
                    self.targets.closure_of_all(programs.clone(), |edge| {
                        self.links_without(edge, newcomers)
                    })
                });
                if !linked.contains(&rival.target) {
                    continue;
                }
            }
            let dependents = self.targets.dependents(&rival.target);
            let mut sharing = dependents.intersection(&programs).enumerate();
            if let Some((_, program)) = sharing.find(|(tried, program)| {
                *tried >= MAX_PROGRAMS_TRIED
                    || inside.is_none_or(|newcomers| {
                        self.reaches_without(program, &rival.target, newcomers)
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

    fn reaches_without(&self, from: &Label, to: &Label, newcomers: &Newcomers) -> bool {
        self.targets
            .path(from, to, |edge| self.links_without(edge, newcomers))
            .is_some()
    }

    fn links_without(&self, edge: &Edge, newcomers: &Newcomers) -> bool {
        // With the platform unknown, all arms of a facade seem new. The program and the dep still take the same one.
        let is_shared_choice = |guard| {
            newcomers.all.contains(&edge.from)
                && self
                    .setup()
                    .holds(&self.requirement(&edge.from, guard))
                    .is_none()
        };
        self.targets.may_link(edge)
            && edge.to != newcomers.dep
            && !self.is_edge_off(edge)
            && !edge.guard.as_deref().is_some_and(is_shared_choice)
    }
}
