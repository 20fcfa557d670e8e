//! All that is known around one failure. A cause asks, and whatever has to be read for the answer is read here, once.

mod arms;
mod company;
mod conditions;
mod copies;
mod cpp_runtime;
mod entrances;
mod exposure;
mod fitness;
mod flaws;
mod had;
mod header_code;
mod homeless;
mod homes;
mod host_copies;
mod include_path;
mod inclusions;
mod leftovers;
mod libraries;
mod macro_signs;
mod macro_switches;
mod mains;
mod meaning;
mod modules;
mod near;
mod new_definitions;
mod new_sources;
mod off_path;
mod offers;
mod options;
mod paths;
mod platforms;
mod plugins;
mod portability;
mod private_macros;
mod provisos;
mod question;
mod quiet;
mod ranking;
mod reordering;
mod seams;
mod search;
mod shadowing;
mod shared_objects;
mod sites;
mod spread;
mod system;
mod system_headers;
mod users;
mod whole_code;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

pub use self::arms::SelectFault;
use self::company::Companies;
use self::conditions::Routes;
pub use self::cpp_runtime::LIBCXX;
use self::cpp_runtime::RuntimeSigns;
pub use self::exposure::Exposure;
pub use self::fitness::names_double;
pub use self::had::Had;
use self::had::LatestHad;
pub use self::homeless::HeaderHome;
pub use self::host_copies::is_named_after;
pub use self::inclusions::Want;
use self::libraries::ArchiveIndexes;
pub use self::macro_signs::MacroSign;
pub use self::near::Near;
pub use self::paths::Standing;
pub use self::platforms::is_compilers_macro;
pub use self::portability::is_under_if;
pub use self::portability::tests_platform;
pub use self::question::Question;
pub use self::seams::Newcomers;
use self::shared_objects::SharedObjects;
use self::system::LibraryCopies;
pub use self::system_headers::is_standard_name;
use self::users::OwnersByName;
pub use self::whole_code::Intrusion;
use crate::bazel::starlark::{Guard, Surroundings};
use crate::bazel::{Kind, Place, Setup, Targets, Workspace};
use crate::binary::ObjectFile;
use crate::failure::{Failure, Weight};
use crate::label::{Label, Repository, SourcePath};
use crate::link::LinkInput;
use crate::providers::{Finder, Index, Presence, Provider, Sighting};
use crate::source::{Entity, Outline};
use crate::symbol::Symbol;

pub struct Facts<'a> {
    pub failure: &'a Failure,
    pub targets: &'a Targets<'a>,
    finder: Finder<'a>,
    setup: OnceCell<Setup<'a>>,
    shared_objects: SharedObjects<'a>,
    library_copies: LibraryCopies,
    archive_indexes: ArchiveIndexes,
    owners_by_name: OwnersByName,
    companies: Companies,
    routes: Routes,
    latest_had: LatestHad,
    independents: paths::Independents,
    runtime_signs: RuntimeSigns,
    select_faults: RefCell<HashMap<Label, Option<SelectFault>>>,
    needed_roots: RefCell<HashMap<Label, Option<PathBuf>>>,
    /// By the library's name.
    library_modules: RefCell<HashMap<String, Option<Repository>>>,
    empty_submodules: OnceCell<Vec<PathBuf>>,
    missed_submodules: OnceCell<Vec<PathBuf>>,
    /// The targets whose headers a failed compile may have had.
    header_closure: OnceCell<BTreeSet<Label>>,
    widest_header_closure: OnceCell<BTreeSet<Label>>,
    /// Those that the failed target links.
    shared_binaries: OnceCell<Vec<Label>>,
    /// By the words of the class.
    class_data: HashMap<Vec<&'a str>, &'a Symbol>,
}

impl<'a> Facts<'a> {
    pub fn new(
        failure: &'a Failure,
        index: &'a Index<'a>,
        targets: &'a Targets<'a>,
        presence: &'a Presence<'a>,
    ) -> Self {
        let finder = Finder {
            index,
            targets,
            presence,
            configuration: failure.configuration.as_ref(),
            failed: failure.target.as_ref(),
        };
        let symbols = failure
            .undefined
            .iter()
            .rev()
            .map(|undefined| &undefined.symbol);
        let class_data = symbols.filter(|symbol| symbol.name.is_class_data());
        Self {
            failure,
            targets,
            finder,
            setup: OnceCell::new(),
            shared_objects: SharedObjects::default(),
            library_copies: LibraryCopies::default(),
            archive_indexes: ArchiveIndexes::default(),
            owners_by_name: OwnersByName::default(),
            companies: Companies::default(),
            routes: Routes::default(),
            runtime_signs: RuntimeSigns::default(),
            select_faults: RefCell::default(),
            needed_roots: RefCell::default(),
            latest_had: LatestHad::default(),
            independents: paths::Independents::default(),
            library_modules: RefCell::default(),
            empty_submodules: OnceCell::new(),
            missed_submodules: OnceCell::new(),
            header_closure: OnceCell::new(),
            widest_header_closure: OnceCell::new(),
            shared_binaries: OnceCell::new(),
            class_data: class_data
                .map(|symbol| (symbol.name.owner(), symbol))
                .collect(),
        }
    }

    fn workspace(&self) -> &'a Workspace {
        self.targets.workspace
    }

    pub fn has_checkout(&self) -> bool {
        self.workspace().root.is_some()
    }

    pub fn has_repository(&self, label: &Label) -> bool {
        self.workspace()
            .repositories
            .root(&label.package.repository)
            .is_some()
    }

    /// Whether the checkout has no name for its repository. The output base keeps one that is no longer declared.
    pub fn is_undeclared(&self, label: &Label) -> bool {
        self.has_checkout() && !self.workspace().has_name_for(&label.package.repository)
    }

    /// Whether its BUILD file and sources are the user's to edit.
    pub fn is_in_checkout_repository(&self, repository: &Repository) -> bool {
        repository.is_main() || self.workspace().repositories.is_in_checkout(repository)
    }

    pub fn has_outputs(&self) -> bool {
        self.workspace().outputs.is_some()
    }

    pub fn has_output_base(&self) -> bool {
        self.workspace().output_base().is_some()
    }

    /// The failed target, for a sentence.
    pub fn failed_name(&self) -> String {
        self.failure
            .target
            .as_ref()
            .map_or("a target".into(), Label::to_string)
    }

    pub fn place(&self, file: &ObjectFile) -> Place {
        self.workspace().place(file)
    }

    fn label_of(&self, place: &Place) -> Option<Label> {
        self.finder.presence.label_of(place, self.targets)
    }

    pub fn is_in_link(&self, file: &ObjectFile) -> bool {
        self.finder.presence.has_file(file)
    }

    pub fn inputs_of_target(&self, label: &Label) -> Vec<&'a LinkInput> {
        self.finder.presence.inputs_of(label, self.targets)
    }

    /// A class's vtable or type information, if that is undefined.
    pub fn missing_class_data(&self, class: &[&str]) -> Option<&'a Symbol> {
        let known: &HashMap<Vec<&str>, &'a Symbol> = &self.class_data;
        known.get(class).copied()
    }

    pub fn weight(&self) -> Option<Weight> {
        Some(Weight::of(self.failure.link.as_ref()?, self.targets))
    }

    /// Definitions in objects, local ones too, whose names are like the symbol's.
    pub fn sightings_near(&self, symbol: &Symbol) -> &'a [Sighting] {
        self.finder.index.near(symbol)
    }

    /// `None` if no target owns the file, or the file is stale.
    pub fn provider_of(&self, sighting: &Sighting) -> Option<Provider> {
        self.finder.current_provider_of(sighting)
    }

    /// The files that name the symbol.
    pub fn outlines(&self, symbol: &Symbol) -> Vec<&'a Outline> {
        self.finder.index.written(symbol)
    }

    pub fn entities(&self, symbol: &Symbol) -> impl Iterator<Item = &'a Entity> + use<'a> {
        self.outlines(symbol)
            .into_iter()
            .flat_map(|outline| &outline.entities)
    }

    pub fn outline(&self, file: &SourcePath) -> Arc<Outline> {
        self.finder.index.sources.outline(file)
    }

    /// Under no `#if`.
    pub fn surely_includes(&self, file: &SourcePath, header: &SourcePath) -> bool {
        self.finder.index.sources.always_includes(file, header)
    }

    pub fn includes(&self, file: &SourcePath, header: &SourcePath) -> bool {
        self.finder.index.sources.includes(file, header)
            || self.finder.includes_renamed(file, header)
    }

    /// The sources that define a macro and include a header.
    pub fn files_defining_macro(&self, name: &str, header: &SourcePath) -> Vec<&'a SourcePath> {
        let sources = self.finder.index.sources;

        let mut files = sources.files_naming(&[name]).concat();
        files.retain(|file| {
            file.is_compiled() && sources.has_macro(file, name) && self.includes(file, header)
        });
        files
    }

    /// One of the file's that gives a macro a value which the build cannot change.
    pub fn header_fixing_macro(&self, name: &str, file: &SourcePath) -> Option<&'a SourcePath> {
        self.finder.index.sources.header_fixing_macro(file, name)
    }

    /// The libraries among their owners.
    pub fn targets_defining_macro(&self, name: &str, header: &SourcePath) -> BTreeSet<Label> {
        let files = self.files_defining_macro(name, header);
        let owners = files.into_iter().flat_map(|file| self.owners_of(file));
        owners
            .filter(|owner| self.targets.kind(owner) == Some(Kind::Library))
            .collect()
    }

    /// Whether another file includes this one, as a unity build does.
    pub fn is_included(&self, file: &SourcePath) -> bool {
        let Some(name) = file.path.file_name() else {
            return false;
        };
        let naming = self
            .finder
            .index
            .sources
            .files_naming(&[&name.to_string_lossy()])
            .concat();
        naming
            .iter()
            .any(|other| *other != file && self.includes(other, file))
    }

    /// The definition that a file gets from one of its headers.
    pub fn definition_in_headers(&self, file: &SourcePath, symbol: &Symbol) -> Option<Entity> {
        for header in self.finder.index.sources.included_by(file) {
            if !header.is_compiled()
                && let Some(entity) = self
                    .outline(header)
                    .entities
                    .iter()
                    .find(|entity| entity.defines(symbol))
            {
                return Some(entity.clone());
            }
        }
        None
    }

    pub fn fits_but_for_linkage(&self, entity: &Entity, symbol: &Symbol) -> bool {
        self.finder
            .index
            .sources
            .fits_but_for_linkage(entity, &entity.file, symbol)
    }

    pub fn is_private_constant(&self, entity: &Entity, symbol: &Symbol) -> bool {
        self.finder
            .is_private_constant(entity, symbol, &self.outlines(symbol))
    }

    /// The targets that compile a file, or that offer it for inclusion.
    pub fn owners_of(&self, file: &SourcePath) -> Vec<Label> {
        let owners: Vec<(Label, Option<Arc<Guard>>)> = self.finder.owners_of(file);
        owners.into_iter().map(|(owner, _)| owner).collect()
    }
}
