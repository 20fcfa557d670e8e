//! The programs that link a target, and what else is in them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::rc::Rc;
use std::sync::Arc;

use super::Facts;
use super::include_path::OPTION_LISTS;
use crate::bazel::{Kind, Target};
use crate::label::{Label, SourcePath};

/// Many users are in the same programs, so this is kept for each set of programs.
#[derive(Default)]
pub struct Companies(RefCell<BTreeMap<BTreeSet<Label>, Rc<Company>>>);

pub struct Company {
    /// Those programs, and all that they link.
    pub targets: BTreeSet<Label>,
    /// The ones among them that hold a prebuilt library.
    pub prebuilt: Vec<Label>,
    /// The shared objects among them.
    pub shared_binaries: Vec<Label>,
    /// The ones that have been compiled, or are prebuilt.
    built: OnceCell<BTreeSet<Label>>,
    headers: OnceCell<HeadersByName>,
    searched_folders: OnceCell<Searchers>,
}

pub struct ListedHeader {
    pub owner: Arc<Target>,
    pub file: SourcePath,
}

/// Who looks for headers in a folder.
pub enum Searcher {
    All,
    /// By the target's options.
    Compiles(Label),
    /// By its `includes`, which its dependents get too.
    Viewers(Label),
}

type Searchers = BTreeMap<SourcePath, Vec<Searcher>>;
type HeadersByName = BTreeMap<OsString, Vec<ListedHeader>>;

impl Facts<'_> {
    pub(super) fn company(&self, user: &Label) -> Rc<Company> {
        let mut known = self.companies.0.borrow_mut();
        let company = known
            .entry(self.sound_programs_with(user))
            .or_insert_with_key(|programs| {
                let targets = self
                    .targets
                    .closure_of_all(programs.clone(), |edge| self.targets.may_link(edge));
                let mut prebuilt = Vec::from_iter(targets.iter().cloned());
                prebuilt.retain(|label| !self.finder.prebuilt_files(label).is_empty());
                let shared_binaries = targets.iter().filter(|label| self.is_shared_binary(label));
                Rc::new(Company {
                    shared_binaries: shared_binaries.cloned().collect(),
                    targets,
                    prebuilt,
                    built: OnceCell::new(),
                    headers: OnceCell::new(),
                    searched_folders: OnceCell::new(),
                })
            });
        company.clone()
    }

    pub(super) fn built_in<'c>(&self, company: &'c Company) -> &'c BTreeSet<Label> {
        company.built.get_or_init(|| {
            let all = company.targets.iter();
            all.filter(|label| self.finder.has_objects(label))
                .cloned()
                .collect()
        })
    }

    /// By their file names.
    pub(super) fn headers_in<'c>(&self, company: &'c Company) -> &'c HeadersByName {
        company.headers.get_or_init(|| {
            let mut headers = HeadersByName::new();
            let labels = company.targets.iter();
            for owner in labels.filter_map(|label| self.targets.get(label)) {
                for file in self.targets.headers_of(&owner) {
                    let name = file.path.file_name().unwrap_or_default().to_owned();
                    let owner = owner.clone();
                    headers
                        .entry(name)
                        .or_default()
                        .push(ListedHeader { owner, file });
                }
            }
            headers
        })
    }

    /// Those in which any of their compiles may look for a header, by `includes` or by an option.
    pub(super) fn searched_folders_in<'c>(&self, company: &'c Company) -> &'c Searchers {
        company.searched_folders.get_or_init(|| {
            let by_option = |options: Vec<&str>| {
                let folders = self.folders_in_options(options.into_iter()).into_iter();
                folders.map(|folder| folder.path)
            };
            let for_all = by_option(self.options_of_all_compiles());
            let mut folders =
                Searchers::from_iter(for_all.map(|folder| (folder, vec![Searcher::All])));
            let labels = company.targets.iter();
            for target in labels.filter_map(|label| self.targets.get(label)) {
                let lists = OPTION_LISTS.iter().map(|name| target.attribute(name));
                let own = by_option(lists.flat_map(|list| list.texts()).collect());
                for folder in own {
                    folders
                        .entry(folder)
                        .or_default()
                        .push(Searcher::Compiles(target.label.clone()));
                }
                for folder in target.include_folders() {
                    folders
                        .entry(folder)
                        .or_default()
                        .push(Searcher::Viewers(target.label.clone()));
                }
            }
            folders
        })
    }

    /// The programs that link a target, without those that are seen to fail. A test's fakes matter even then.
    pub(super) fn sound_programs_with(&self, label: &Label) -> BTreeSet<Label> {
        let mut programs = self.targets.programs_with(label);
        programs.retain(|program| {
            !self.finder.index.has_failed(program) || self.targets.kind(program) == Some(Kind::Test)
        });
        programs
    }

    /// Those that link the user, build as far as is known, and do not link `library` yet.
    pub fn programs_without(&self, user: &Label, library: Option<&Label>) -> BTreeSet<Label> {
        let mut programs = self.targets.programs_with(user);
        programs.retain(|program| !self.finder.index.has_failed(program));
        if let Some(library) = library
            && !programs.is_empty()
        {
            let had_it = self.targets.dependents(library);
            programs.retain(|program| !had_it.contains(program));
        }
        programs
    }

    pub fn program_without(&self, user: &Label, library: Option<&Label>) -> Option<Label> {
        self.programs_without(user, library).pop_first()
    }
}
