//! What spreads along a new edge besides code: link options, macros and failures.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::{Exposure, Facts, Newcomers};
use crate::label::{Label, SourcePath};

impl Facts<'_> {
    /// A link option that is more than one of the C library's parts, and a program that would newly get it.
    pub fn new_link_option(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, Label)> {
        const HARMLESS: [&str; 6] = ["-latomic", "-ldl", "-lm", "-lpthread", "-lrt", "-pthread"];
        let mut had = BTreeSet::from(HARMLESS.map(str::to_owned));
        for label in &newcomers.had {
            had.extend(self.link_options(label));
        }
        for library in &newcomers.new {
            let mut options = self.link_options(library).into_iter();
            if let Some(option) = options.find(|option| !had.contains(option))
                && let Some(program) = self.program_without(user, Some(library))
            {
                return Some((option, program));
            }
        }
        None
    }

    fn link_options(&self, label: &Label) -> Vec<String> {
        // A shared object's options are for its own link.
        let target = self.targets.get(label);
        let Some(target) = target.filter(|_| !self.is_shared_binary(label)) else {
            return Vec::new();
        };
        let items = target.attribute("linkopts").items.iter();
        items
            .filter(|item| !self.is_off(label, item.guard.as_ref()))
            .map(|item| item.text.to_string())
            .collect()
    }

    /// A macro in `defines` that other code tests, and a program with a compile that would newly get it.
    pub fn new_define(&self, exposure: &Exposure) -> Option<(String, Label)> {
        let had = self.definers_of_macros(&exposure.had);
        let mut definers = self.definers_of_macros(exposure.new.iter().map(|new| &new.label));
        definers.retain(|definition, _| !had.contains_key(definition));
        let names = Vec::from_iter(definers.keys().map(|definition| macro_name(definition)));
        let naming = self.finder.index.sources.files_naming(&names);
        for ((name, definer), files) in names.iter().zip(definers.values()).zip(naming) {
            let gaining = LazyCell::new(|| self.new_viewers(&exposure.user, definer));
            // The standard library tests the first two kinds.
            let is_always_tested = *name == "NDEBUG"
                || name.starts_with('_')
                || had.keys().any(|other| macro_name(other) == *name);
            let program = if is_always_tested {
                self.program_with_any(&*gaining)
            } else {
                let mut readers = self.readers_of(&files);
                // Whoever gets the definer's own files has the macro.
                readers.remove(definer);
                readers
                    .iter()
                    .find_map(|(owner, is_shared)| match is_shared {
                        true => {
                            self.program_with_any(gaining.intersection(&self.viewers_of(owner)))
                        }
                        false => self.program_with_any(gaining.get(owner)),
                    })
            };
            if let Some(program) = program {
                return Some(((*name).to_owned(), program));
            }
        }
        None
    }

    /// The owners of some files, each with whether other targets' compiles may include one of its own.
    fn readers_of(&self, files: &[&SourcePath]) -> BTreeMap<Label, bool> {
        let mut readers = BTreeMap::new();
        for file in files {
            let is_shared = !file.is_compiled() || self.is_included(file);
            for owner in self.owners_of(file) {
                *readers.entry(owner).or_default() |= is_shared;
            }
        }
        readers
    }

    /// For each entry in the `defines` of some targets, one of those that has it.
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
                    let definition = item.text.strip_suffix("=1").unwrap_or(&item.text);
                    definers.insert(definition.to_owned(), target.label.clone());
                }
            }
        }
        definers
    }

    /// A target behind the edge that the log shows to fail, and a program that builds without it today.
    pub fn failing_newcomer(&self, user: &Label, dep: &Label) -> Option<(Label, Label)> {
        self.finder.index.unbuildable().find_map(|target| {
            self.targets
                .path(dep, target, |edge| !self.is_edge_off(edge))?;
            Some((target.clone(), self.program_without(user, Some(target))?))
        })
    }
}

fn macro_name(definition: &str) -> &str {
    definition
        .split_once('=')
        .map_or(definition, |(name, _)| name)
}
