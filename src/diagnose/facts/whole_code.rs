//! Code that a program takes whether or not it uses any: an `alwayslink` library, or a shared one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{Facts, Newcomers};
use crate::bazel::starlark::Item;
use crate::bazel::{Edge, Kind, Target};
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::source::Shape;

/// What such code does to a program that never asked for it.
pub enum Intrusion {
    Initialiser,
    /// It refers to this, and does not bring it along.
    Needs(String),
    /// Other code tests whether this is defined.
    MeetsWeakReference(String),
}

impl Facts<'_> {
    /// A newcomer that would intrude, and the program that would gain it.
    ///
    /// A program that loads the user as a shared library fails already if the user's own objects lack a symbol.
    pub fn intruder(
        &self,
        user: &Label,
        newcomers: &Newcomers,
        user_is_sound: bool,
    ) -> Option<(Label, Label, Intrusion)> {
        let held = self.held_whole(newcomers);
        for library in self.newcomer_targets(newcomers) {
            let finished = self.finished_files(&library);
            let is_always_linked = library.may_be_set("alwayslink")
                || self.is_shared_binary(&library.label)
                || is_shared_import(&library)
                || held.contains(&library.label)
                || finished.iter().any(|file| file.text.ends_with(".lo"))
                || has_lone_shared_file(&finished);
            if !is_always_linked && (!user_is_sound || library.is_set("linkstatic")) {
                continue;
            }
            let sources = self.targets.sources(&library);
            let is_unreadable = library.kind == Kind::Import
                || (is_always_linked
                    && (!finished.is_empty() || self.targets.has_unnamed_sources(&library)))
                || finished.iter().any(is_shared);
            if sources.is_empty() && !is_unreadable {
                continue;
            }
            let mut programs = self
                .programs_without(user, Some(&library.label))
                .into_iter();
            let Some(program) =
                programs.find(|program| is_always_linked || self.links_dynamically(program))
            else {
                continue;
            };
            let intrusion = if is_unreadable {
                Some(Intrusion::Initialiser)
            } else {
                self.intrusion(&library.label, &sources, &newcomers.with_user)
            };
            if let Some(intrusion) = intrusion {
                return Some((library.label.clone(), program, intrusion));
            }
        }
        None
    }

    /// The same for a file that its owner is to gain.
    pub fn intrusion_of_file(
        &self,
        owner: &Label,
        file: &SourcePath,
    ) -> Option<(Label, Intrusion)> {
        let programs = self.programs_without(owner, None);
        if self.may_run_at_start(file) {
            return Some((programs.into_iter().next()?, Intrusion::Initialiser));
        }
        let target = self.targets.get(owner)?;
        let program = programs.into_iter().find(|program| {
            target.may_be_set("alwayslink")
                || program == owner
                || (!target.is_set("linkstatic") && self.links_dynamically(program))
        })?;
        let around = self.targets.closure(owner, |edge| edge.can_link());
        let intrusion = self.loose_end(std::slice::from_ref(file), &around, None)?;
        Some((program, intrusion))
    }

    /// The objects and libraries that it lists, stands for or makes, and whose sources are not at hand.
    fn finished_files(&self, target: &Target) -> Vec<Item> {
        let mut files = target.outputs().items;
        for attribute in ["srcs", "actual"]
            .into_iter()
            .filter(|_| target.kind != Kind::Other)
        {
            let items = target.attribute(attribute).items.iter();
            files.extend(
                items
                    .filter(|item| FileKind::of(&*item.text).is_linkable())
                    .cloned(),
            );
        }
        files.retain(|item| {
            let label = || self.targets.label_in(target, &item.text);
            FileKind::of(&*item.text).is_linkable()
                && !label().is_some_and(|label| self.is_shared_binary(&label))
        });
        files
    }

    /// A `cc_shared_library` takes all of its direct deps.
    fn held_whole(&self, newcomers: &Newcomers) -> BTreeSet<Label> {
        let shared = self
            .newcomer_targets(newcomers)
            .filter(|target| target.kind == Kind::SharedLibrary);
        let is_direct = |from: &Label, edge: &Edge| {
            edge.attribute == "actual" || (edge.attribute == "deps" && edge.from == *from)
        };
        shared
            .flat_map(|target| {
                self.targets
                    .closure(&target.label, |edge| is_direct(&target.label, edge))
            })
            .collect()
    }

    pub(super) fn newcomer_targets<'n>(
        &'n self,
        newcomers: &'n Newcomers,
    ) -> impl Iterator<Item = Arc<Target>> + 'n {
        let labels = newcomers.new.iter();
        labels.filter_map(|label| self.targets.get(label))
    }

    pub(super) fn links_dynamically(&self, program: &Label) -> bool {
        self.targets.get(program).is_none_or(|target| {
            match target.attribute("linkstatic").single() {
                Some(value) => value != "1",
                None => target.kind != Kind::Binary,
            }
        })
    }

    fn intrusion(
        &self,
        library: &Label,
        sources: &[SourcePath],
        around: &BTreeSet<Label>,
    ) -> Option<Intrusion> {
        let has_initialiser = match self.finder.has_initialiser(library) {
            Some(false) => false,
            // `<iostream>` alone gives an object one.
            _ => {
                sources.iter().any(|file| self.may_run_at_start(file))
                    || self.includes_own_variable(library, sources)
            }
        };
        if has_initialiser {
            return Some(Intrusion::Initialiser);
        }
        self.loose_end(
            sources,
            around,
            self.finder.referenced_words(library).as_ref(),
        )
    }

    /// `around` are the targets that come with the files.
    fn loose_end(
        &self,
        files: &[SourcePath],
        around: &BTreeSet<Label>,
        referenced: Option<&BTreeSet<String>>,
    ) -> Option<Intrusion> {
        let sources = self.finder.index.sources;
        let is_around = |other: &SourcePath| {
            files.contains(other)
                || self
                    .owners_of(other)
                    .iter()
                    .any(|owner| around.contains(owner))
        };
        let hook = files
            .iter()
            .find_map(|file| sources.hook_in(file, &is_around, referenced));
        if let Some(name) = hook {
            return Some(Intrusion::Needs(name));
        }
        sources
            .weakly_referenced(files)
            .map(Intrusion::MeetsWeakReference)
    }

    /// Whether one of a library's sources includes a header of its own, or of a direct dep, that defines a variable, as a registrar's does.
    fn includes_own_variable(&self, library: &Label, sources: &[SourcePath]) -> bool {
        let has_variable = |header: &SourcePath| {
            self.outline(header).entities.iter().any(|entity| {
                entity.is_definition
                    && matches!(entity.shape, Shape::Variable { is_constant: false })
            }) || self.finder.index.sources.may_mark_constructor(header)
        };
        let index = self.finder.index.sources;
        let included = BTreeSet::from_iter(sources.iter().flat_map(|file| index.included_by(file)));
        // Includes are followed only within a repository.
        let lines = sources.iter().flat_map(|file| self.include_lines(file));
        let spellings = Vec::from_iter(lines.flatten().map(|line| line.spelling));
        let is_included = |header: &SourcePath| {
            let is_it = |spelling| Path::new(spelling).file_name() == header.path.file_name();
            included.contains(header)
                || (header.repository != library.package.repository && spellings.iter().any(is_it))
        };
        let near = self.targets.closure(library, |edge| {
            (edge.from == *library && edge.can_link()) || edge.attribute == "actual"
        });
        let owners = near.iter().filter_map(|label| self.targets.get(label));
        let mut headers = owners.flat_map(|target| self.targets.headers_of(&target));
        headers.any(|header| is_included(&header) && has_variable(&header))
    }

    fn may_run_at_start(&self, file: &SourcePath) -> bool {
        let outline = self.outline(file);
        outline.has_macro_calls()
            || outline.entities.iter().any(|entity| {
                entity.is_definition && matches!(entity.shape, Shape::Variable { .. })
            })
            || self.finder.index.sources.may_mark_constructor(file)
    }
}

/// It has no archive to take a part of, in some build, so even a static program loads it.
fn is_shared_import(library: &Target) -> bool {
    let has = |name| !library.attribute(name).items.is_empty();
    let always_has = |name| library.attribute(name).single().is_some();
    library.kind == Kind::Import
        && (has("shared_library") || has("interface_library"))
        && !always_has("static_library")
        && !always_has("pic_static_library")
}

fn is_shared(file: &Item) -> bool {
    FileKind::of(&*file.text) == FileKind::SharedLibrary
}

/// As `is_shared_import`. Bazel pairs an archive and a shared library by their stem.
fn has_lone_shared_file(files: &[Item]) -> bool {
    let stem = |file: &Item| Path::new(&*file.text).with_extension("");
    let has_archive = |shared: &Item| {
        let mut others = files
            .iter()
            .filter(|file| !is_shared(file) && file.guard.is_none());
        others.any(|file| stem(file) == stem(shared))
    };
    files
        .iter()
        .any(|file| is_shared(file) && !has_archive(file))
}
