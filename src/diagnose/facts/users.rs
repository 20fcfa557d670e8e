//! The target behind a reference.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Facts, Question};
use crate::bazel::{Edge, Place};
use crate::evidence::{Assumption, Assumptions};
use crate::failure::{Stage, Use};
use crate::file_kind::FileKind;
use crate::label::{Label, Repository, SourcePath};
use crate::source::{Entity, Reach};
use crate::symbol::Symbol;

/// The target that a file belongs to.
pub struct Owner {
    pub label: Label,
    pub assumptions: Assumptions,
}

#[derive(Default)]
pub struct OwnersByName {
    objects: RefCell<HashMap<Place, Option<Label>>>,
    sources: RefCell<HashMap<PathBuf, Option<SourcePath>>>,
}

/// What people put for the folders that they leave out.
fn is_ellipsis(step: &OsStr) -> bool {
    let step = step.to_string_lossy();
    step.contains("...") || step.contains('\u{2026}')
}

impl Facts<'_> {
    pub(super) fn user_of(&self, used: &Use) -> Option<Owner> {
        if let Some(place) = &used.place {
            return self.owner_of(place);
        }
        // gold names only the source when there is debug information.
        let source = used.source.as_ref()?;
        if let Some(label) = self.targets.owner_of_virtual_header(source) {
            return Some(Owner {
                label,
                assumptions: Assumptions::default(),
            });
        }
        let mut known = self.owners_by_name.sources.borrow_mut();
        let file = known
            .entry(source.clone())
            .or_insert_with(|| self.file_named(source))
            .clone()?;
        let owners = self
            .targets
            .owners(&file, &["srcs", "hdrs", "textual_hdrs"]);
        let mut owners: Vec<_> = owners
            .iter()
            .map(|(owner, _)| owner.label.clone())
            .collect();
        // A header is often listed by the provider too, which is not in the link.
        if !file.is_compiled() {
            owners.retain(|owner| self.may_be_linked(owner));
        }
        let assumptions = Assumption::FileName(source.clone()).into();
        Some(Owner {
            label: self.linked_among(owners)?,
            assumptions,
        })
    }

    /// Whether a use is known only by its line, in a header's template that gets the symbol from its arguments.
    pub(super) fn is_in_generic_code(&self, used: &Use, symbol: &Symbol) -> bool {
        let (None, Some(source), Some(line)) = (&used.place, &used.source, used.line) else {
            return false;
        };
        let Some(header) = self
            .file_in_compile(source)
            .filter(|file| !file.is_compiled())
        else {
            return false;
        };
        let is_around = |entity: &Entity| {
            entity.context.is_template && (entity.line..=entity.last_line).contains(&line)
        };
        if !self.outline(&header).entities.iter().any(is_around) {
            return false;
        }
        let outlines = self.finder.index.written_in_workspace(symbol).into_iter();
        let mut declarations = Vec::from_iter(outlines.flat_map(|outline| &outline.entities));
        declarations
            .retain(|entity| !entity.is_definition && entity.fits_in_either_language(symbol));
        if declarations.is_empty() {
            let sources = self.finder.index.sources;
            return sources.mentions(&header, symbol.name.key_word(), ..) == Some(false);
        }
        // An `-inl.h` sees what the header that includes it does.
        let mut viewpoints = vec![header.clone()];
        for owner in self
            .owners_of(&header)
            .iter()
            .flat_map(|label| self.targets.get(label))
        {
            let listed = self.listed_files(&owner).into_iter();
            viewpoints.extend(listed.filter(|file| {
                let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
                !file.is_compiled()
                    && header
                        .path
                        .file_name()
                        .is_some_and(|own| own.to_string_lossy().starts_with(&*stem))
            }));
        }
        let is_seen = |declared: &&Entity| {
            viewpoints
                .iter()
                .any(|file| self.includes(file, &declared.file))
        };
        !declarations.iter().any(is_seen)
    }

    /// A log may give a source by its path on another machine, or by the end of its path.
    pub(super) fn file_named(&self, path: &Path) -> Option<SourcePath> {
        let workspace = self.workspace();
        if let Some(generated) = workspace.generated_at(path) {
            return Some(generated);
        }
        let exact = workspace.source_at(path);
        let is_there =
            |file: &SourcePath| workspace.disk_path(file).is_none_or(|path| path.exists());
        if exact.as_ref().is_some_and(is_there) || path.starts_with("/usr") {
            return exact;
        }
        let tail: PathBuf = path.iter().filter(|step| !is_ellipsis(step)).collect();
        let mut files = self.finder.index.sources.files(Reach::Workspace);
        files.retain(|file| {
            file.repository.is_main() && (tail.ends_with(&file.path) || file.path.ends_with(&tail))
        });
        let longest = files
            .iter()
            .map(|file| file.path.iter().count().min(tail.iter().count()))
            .max();
        files.retain(|file| Some(file.path.iter().count().min(tail.iter().count())) == longest);
        match files[..] {
            [only]
                if !tail.iter().any(|step| step == "external")
                    && self.makes_a_reference(only, path) =>
            {
                Some(only.clone())
            }
            _ => exact,
        }
    }

    /// Whether a file names a symbol or a header that the log says `logged` refers to. A prebuilt library's sources have paths too.
    fn makes_a_reference(&self, file: &SourcePath, logged: &Path) -> bool {
        let sources = self.finder.index.sources;
        let mut inclusions = self.failure.inclusions.iter();
        let includes = inclusions.any(|inclusion| {
            sources
                .text(file)
                .is_some_and(|text| text.contains(&inclusion.spelling))
        });
        includes
            || self.failure.undefined.iter().any(|undefined| {
                undefined
                    .uses
                    .iter()
                    .any(|used| used.source.as_deref() == Some(logged))
                    && self.finder.index.sources.mentions(
                        file,
                        undefined.symbol.name.key_word(),
                        ..,
                    ) == Some(true)
            })
    }

    pub fn owner_of(&self, place: &Place) -> Option<Owner> {
        let is_whole = !place.path.iter().any(is_ellipsis);
        if is_whole && let Some(label) = self.label_of(place) {
            return Some(Owner {
                label,
                assumptions: Assumptions::default(),
            });
        }
        let mut known = self.owners_by_name.objects.borrow_mut();
        let label = known
            .entry(place.clone())
            .or_insert_with(|| self.owner_by_name(place));
        Some(Owner {
            label: label.clone()?,
            assumptions: Assumption::FileName(place.path.clone()).into(),
        })
    }

    /// People shorten paths, Apple's and Microsoft's linkers print none, and a loader prints an installed copy's.
    fn owner_by_name(&self, place: &Place) -> Option<Label> {
        let path = place.path.to_str()?;
        let file = place.path.file_name()?.to_str()?;
        let (folder, names) = match path.rsplit_once("_objs/") {
            Some((folder, rest)) => (folder, vec![rest.split('/').next()?]),
            None if place.member.is_none() && place.stem().is_some() => {
                (&path[..path.len() - file.len()], Vec::new())
            }
            None => {
                let stem = file.split('.').next()?;
                (
                    &path[..path.len() - file.len()],
                    vec![file, stem, stem.strip_prefix("lib").unwrap_or(stem)],
                )
            }
        };
        let is_installed = place.is_shared() && self.failure.stage == Stage::Load;
        let steps = Path::new(folder).iter().rev();
        let tail: Vec<_> = steps
            .take_while(|step| !is_ellipsis(step) && *step != "/" && *step != "bin")
            .collect();
        if tail.iter().any(|step| *step == "external") && !is_installed {
            return None;
        }

        let mut owners = Vec::new();
        if let Some(stem) = place.stem() {
            for source in self.finder.index.sources.files(Reach::Workspace) {
                if source.is_compiled() && source.path.file_stem().is_some_and(|own| own == stem) {
                    owners.extend(self.owners_of(source));
                }
            }
            owners.retain(|owner| names.is_empty() || names.contains(&&*owner.name));
        }
        if owners.is_empty() && !path.contains("_objs/") && (tail.is_empty() || is_installed) {
            for name in &names {
                let packages = self.targets.packages_quoting(&Repository::default(), name);
                owners.extend(packages.iter().map(|package| package.target(name)));
            }
            owners.retain(|label| self.targets.get(label).is_some());
        }
        // What is left of the path has to agree with the end of the package's.
        owners.retain(|owner| {
            let steps = Path::new(&*owner.package.path).iter().rev();
            is_installed
                || (steps.zip(&tail).all(|(own, given)| own == *given)
                    && (!owner.package.path.is_empty() || tail.is_empty()))
        });
        owners.sort();
        self.linked_among(owners)
    }

    /// Whether a source of the user names the symbol.
    pub fn user_mentions(&self, question: &Question<'_>) -> bool {
        let user = question.user.as_ref();
        user.is_some_and(|user| self.target_mentions(user, question.symbol))
    }

    fn target_mentions(&self, target: &Label, symbol: &Symbol) -> bool {
        let word = symbol.name.key_word();
        let mut sources = self.sources_of([target]).into_iter();
        sources.any(|file| self.finder.index.sources.mentions(&file, word, ..) == Some(true))
    }

    /// Whether a library outside the build has nothing but its name to tie it to `user`.
    pub fn is_mere_namesake<'s>(
        &self,
        file: &Path,
        user: &Label,
        mut symbols: impl Iterator<Item = &'s Symbol>,
    ) -> bool {
        let is_library = matches!(
            FileKind::of(file),
            FileKind::Archive | FileKind::SharedLibrary
        );
        // Apple's linker gives a file's name alone, even for the build's own.
        let is_outside =
            file.iter().count() > 1 && !Place::parse(&file.to_string_lossy()).is_output();
        is_library && is_outside && !symbols.any(|symbol| self.target_mentions(user, symbol))
    }

    fn may_be_linked(&self, label: &Label) -> bool {
        let failed = self.failure.target.as_ref();
        failed.is_none_or(|failed| self.targets.path(failed, label, Edge::can_link).is_some())
    }

    /// The one candidate, or the one that the failed target depends on.
    fn linked_among(&self, mut candidates: Vec<Label>) -> Option<Label> {
        candidates.dedup();
        if candidates.len() > 1 {
            candidates.retain(|candidate| self.may_be_linked(candidate));
        }
        let [only] = &candidates[..] else { return None };
        Some(only.clone())
    }

    pub fn source_of_object(&self, place: &Place, owner: &Label) -> Option<SourcePath> {
        self.finder.source_of(
            place,
            &self
                .rule(owner)
                .map_or(owner.clone(), |rule| rule.label.clone()),
        )
    }

    /// The compiled file that a reference is in.
    pub(super) fn source_of(&self, used: &Use, user: &Label) -> Option<SourcePath> {
        if let Some(file) = used
            .place
            .as_ref()
            .and_then(|place| self.source_of_object(place, user))
        {
            return Some(file);
        }
        let workspace = self.workspace();
        let file = workspace.source_at(used.source.as_ref()?)?;
        if workspace.disk_path(&file)?.is_file() {
            Some(file)
        } else {
            None
        }
    }

    /// The files that were compiled into the object of a reference. Empty if that is not known.
    pub(super) fn inputs_of(&self, used: &Use, user: &Label) -> Vec<SourcePath> {
        if let Some(recorded) = used
            .place
            .as_ref()
            .and_then(|place| self.finder.inputs_of_object(place, user))
        {
            return recorded;
        }
        match self.source_of(used, user) {
            Some(file) => self
                .finder
                .index
                .sources
                .included_by(&file)
                .into_iter()
                .cloned()
                .collect(),
            None => Vec::new(),
        }
    }
}
