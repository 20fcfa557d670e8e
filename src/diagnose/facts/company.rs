//! The programs that link a target, and what else is in them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::Facts;
use crate::bazel::Kind;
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
    headers: OnceCell<BTreeMap<PathBuf, Vec<(Label, SourcePath)>>>,
    option_folders: OnceCell<BTreeMap<SourcePath, Vec<Label>>>,
}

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
                    option_folders: OnceCell::new(),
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

    /// By the names that `includes` and the prefix attributes give them.
    pub(super) fn headers_in<'c>(
        &self,
        company: &'c Company,
    ) -> &'c BTreeMap<PathBuf, Vec<(Label, SourcePath)>> {
        company.headers.get_or_init(|| {
            let mut headers = BTreeMap::<_, Vec<_>>::new();
            let labels = company.targets.iter();
            for target in labels.filter_map(|label| self.targets.get(label)) {
                for (name, file) in self.targets.renamed_headers(&target) {
                    headers
                        .entry(name)
                        .or_default()
                        .push((target.label.clone(), file));
                }
            }
            headers
        })
    }

    /// Those that their `copts` search, each with the targets that do.
    pub(super) fn option_folders_in<'c>(
        &self,
        company: &'c Company,
    ) -> &'c BTreeMap<SourcePath, Vec<Label>> {
        company.option_folders.get_or_init(|| {
            let mut folders = BTreeMap::<_, Vec<_>>::new();
            let labels = company.targets.iter();
            for target in labels.filter_map(|label| self.targets.get(label)) {
                let options = target.attribute("copts").texts();
                for folder in self.folders_in_options(options, &["-I", "-isystem"]) {
                    folders
                        .entry(folder.path)
                        .or_default()
                        .push(target.label.clone());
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
