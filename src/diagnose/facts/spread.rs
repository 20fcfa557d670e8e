//! What spreads along a new edge besides code: link options, macros and header names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Facts, Newcomers, is_standard_name};
use crate::label::Label;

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

    /// A name under which a newcomer offers a header, and a program in which it means another file today.
    pub fn shadowed_header(&self, user: &Label, newcomers: &Newcomers) -> Option<(PathBuf, Label)> {
        for library in self.newcomer_targets(newcomers) {
            let renamed = self.targets.renamed_headers(&library);
            if renamed.is_empty() {
                continue;
            }
            let programs = self.programs_without(user, Some(&library.label));
            let Some(first) = programs.first() else {
                continue;
            };
            let company = self.company(user);
            for (name, file) in renamed {
                if is_standard_name(&name.to_string_lossy(), true) {
                    return Some((name, first.clone()));
                }
                let namesakes = self.headers_in(&company).get(&name).into_iter().flatten();
                for (owner, _) in namesakes.filter(|(_, other)| *other != file) {
                    let dependents = self.targets.dependents(owner);
                    if let Some(program) = dependents.intersection(&programs).next() {
                        return Some((name, program.clone()));
                    }
                }
            }
        }
        None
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
            // The standard library tests these. A dep's sources do not get the macro, but its headers do.
            let is_tested = *name == "NDEBUG"
                || name.starts_with('_')
                || files.iter().any(|file| {
                    self.owners_of(file).iter().any(|owner| {
                        !newcomers.all.contains(owner)
                            || (newcomers.had.contains(owner) && !file.is_compiled())
                    })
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
