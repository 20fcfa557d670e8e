//! Archives and shared objects as files: their indexes, their sonames, and who ships them.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Facts, Question};
use crate::bazel::{Kind, Place};
use crate::binary::{ObjectFile, Selection, Summary, indexed_names};
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::link::LinkInput;
use crate::providers::Provider;

/// `None` for an index that cannot be read.
type IndexedNames = Option<Rc<HashSet<Vec<u8>>>>;

#[derive(Default)]
pub struct ArchiveIndexes(RefCell<HashMap<PathBuf, IndexedNames>>);

/// A shared object that a target builds or ships.
pub struct Shipped {
    pub place: Place,
    pub owner: Label,
}

/// An archive's member that the linker took, though a shared object later on the line has its code.
pub struct Shadowing {
    pub member: Place,
    pub library: Place,
}

impl<'a> Facts<'a> {
    fn inputs(&self) -> &'a [LinkInput] {
        self.failure.replay().map_or(&[], |replay| &replay.inputs)
    }

    fn table(&self, file: &ObjectFile) -> Option<Summary> {
        let summary = file.summary(Selection::default());
        summary
            .inspect_err(|error| self.workspace().gaps.record_unread(&file.path, error))
            .ok()
    }

    /// Whether the provider is an archive's member, and the archive's index leaves the symbol out.
    pub fn is_left_out_of_index(&self, question: &Question<'_>, provider: &Provider) -> bool {
        let Some(object) = provider
            .object
            .as_ref()
            .filter(|object| object.member.is_some())
        else {
            return false;
        };
        let path = self.workspace().locate(&object.path);
        let sightings = self.finder.index.built(question.symbol);
        let Some(sighting) = sightings
            .iter()
            .find(|sighting| *sighting.file.path == *path)
        else {
            return false;
        };
        let mut known = self.archive_indexes.0.borrow_mut();
        let names = known.entry(path).or_insert_with_key(|path| {
            let names = indexed_names(path);
            let names = names.inspect_err(|error| self.workspace().gaps.record_unread(path, error));
            names.ok().map(Rc::new)
        });
        let name = &sighting.symbol.spelled;
        // Mach-O puts an underscore in front.
        names.as_ref().is_some_and(|names| {
            !names.contains(name.as_bytes()) && !names.contains(format!("_{name}").as_bytes())
        })
    }

    /// Whether the provider's definition is in an object that holds a compiler's intermediate code.
    pub fn is_intermediate(&self, question: &Question<'_>, provider: &Provider) -> bool {
        let mut sightings = self.finder.index.built(question.symbol).iter();
        let own = sightings.find(|sighting| Some(self.place(&sighting.file)) == provider.object);
        own.and_then(|sighting| self.table(&sighting.file))
            .is_some_and(|table| table.format.is_intermediate())
    }

    /// Whether a target's shared object is on disk, and has the symbol.
    pub fn is_exported_by(&self, library: &Label, question: &Question<'_>) -> bool {
        let mut sightings = self.finder.index.built(question.symbol).iter();
        sightings.any(|sighting| {
            sighting.is_shared
                && self.label_of(&self.place(&sighting.file)).as_ref() == Some(library)
        })
    }

    /// Whether the link was offered the provider's object, and had no use for it.
    pub fn was_passed_over(&self, provider: &Provider) -> bool {
        let inputs = self.inputs_of_target(&provider.target);
        let mut own = inputs
            .iter()
            .filter(|input| Some(self.place(&input.file)) == provider.object);
        own.next().is_some_and(|input| !input.is_taken)
    }

    /// Whether a target ships the definition in a file that it does not compile.
    pub fn is_prebuilt(&self, provider: &Provider) -> bool {
        provider.object.as_ref().is_some_and(|object| {
            provider.source.is_none()
                && !object.is_loose_object()
                && (!object.is_output() || self.targets.ships(&provider.target, object))
        })
    }

    /// Whether a target compiles nothing, and imports or lists a library.
    pub fn is_finished_library(&self, label: &Label) -> bool {
        self.targets.get(label).is_some_and(|target| {
            let lists_one = target.named_libraries().iter().any(|own| own.is_file);
            (target.kind == Kind::Import || lists_one) && self.targets.sources(&target).is_empty()
        })
    }

    /// Whether the references are in a file that their target does not compile.
    pub fn user_is_prebuilt(&self, question: &Question<'_>) -> bool {
        let place = question.uses.first().and_then(|used| used.place.as_ref());
        question
            .user
            .as_ref()
            .zip(place)
            .is_some_and(|(user, place)| self.targets.ships(user, place))
    }

    /// Whether its definition is prebuilt, or in a fetched repository.
    pub fn is_beyond_editing(&self, provider: &Provider) -> bool {
        self.is_prebuilt(provider)
            || !self.is_in_checkout_repository(&provider.target.package.repository)
    }

    /// Whether a target is linked into a shared object of its own, with its deps inside.
    pub fn is_shared_binary(&self, label: &Label) -> bool {
        self.targets.get(label).is_some_and(|target| {
            target.kind == Kind::SharedLibrary
                || (target.kind == Kind::Binary && target.is_set("linkshared"))
        })
    }

    /// A library of its package that has its shared object among its files, and that the user may see.
    pub fn wrapper_of(&self, shared: &Label, user: &Label) -> Option<Label> {
        let mut all = self.targets.in_package(&shared.package);
        all.retain(|target| {
            matches!(target.kind, Kind::Library | Kind::Import)
                && self.targets.is_visible(&target.label, &user.package) != Some(false)
        });
        let mut edges = all
            .iter()
            .flat_map(|target| self.targets.edges(&target.label));
        let edge = edges.find(|edge| edge.to == *shared && edge.can_link())?;
        self.is_shared_binary(shared).then_some(edge.from)
    }

    /// The shared objects that have this soname, or failing that this file name.
    pub fn shipped_as(&self, soname: &str) -> Vec<Shipped> {
        let stem = soname.split_once(".so").map_or(soname, |(stem, _)| stem);
        let mut found = Vec::new();
        for path in self.finder.index.files() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if FileKind::of(path) != FileKind::SharedLibrary || !name.starts_with(stem) {
                continue;
            }
            let file = ObjectFile::whole(path);
            let place = self.place(&file);
            if let Some(dynamic) = self.table(&file).and_then(|table| table.dynamic)
                && dynamic.soname.as_deref().unwrap_or(&name) == soname
                && let Some(owner) = self.label_of(&place)
                && self.targets.get(&owner).is_some()
            {
                found.push(Shipped { place, owner });
            }
        }
        found
    }

    /// For a reference that only an archive's member makes.
    pub fn shadowing(&self, question: &Question<'_>) -> Option<Shadowing> {
        let member = question.uses.first()?.place.as_ref()?;
        let is_only_user = question.undefined.uses.iter().all(|used| {
            used.place
                .as_ref()
                .is_some_and(|place| place.path == member.path)
        });
        if member.member.is_none() || !is_only_user {
            return None;
        }
        let path = self.workspace().locate(&member.path);
        let position = self
            .inputs()
            .iter()
            .position(|input| *input.file.path == *path && self.place(&input.file) == *member)?;
        let own = self.table(&self.inputs()[position].file)?;
        let mut names: HashSet<_> = HashSet::default();
        for symbol in own.symbols() {
            if symbol.is_global_definition() && !symbol.hidden && !symbol.is_weak() {
                names.insert(symbol.name);
            }
        }
        let mut later = self.inputs()[position..]
            .iter()
            .filter(|input| input.is_shared);
        let library = later.find(|input| {
            self.table(&input.file).is_some_and(|table| {
                let exports = table
                    .symbols()
                    .filter(|symbol| symbol.is_global_definition());
                let shared: HashSet<_> = exports
                    .map(|symbol| symbol.name)
                    .filter(|name| names.contains(name))
                    .collect();
                !names.is_empty() && shared.len() == names.len()
            })
        })?;
        Some(Shadowing {
            member: member.clone(),
            library: self.place(&library.file),
        })
    }

    /// The word of the line that names a library, as `-lm`, `-l:libm.a` or a path does.
    pub fn word_naming(&self, library: &Path) -> Option<String> {
        let file = library.file_name()?.to_str()?;
        let short = format!("-l{}", file.strip_prefix("lib")?.split('.').next()?);
        let mut words = self
            .failure
            .line()?
            .arguments
            .iter()
            .map(ToString::to_string);
        words.find(|word| word.ends_with(file) || *word == short)
    }
}
