//! What spreads along a new edge besides code: link options, macros and failures.

use std::collections::{BTreeMap, BTreeSet};

use super::exposure::Audience;
use super::{Exposure, Facts, Newcomers};
use crate::label::{Label, SourcePath};
use crate::source::Reach;

impl Facts<'_> {
    /// A link option that is more than one of the C library's parts, and a program that would newly get it.
    pub fn new_link_option(&self, user: &Label, newcomers: &Newcomers) -> Option<(String, Label)> {
        const HARMLESS: [&str; 6] = ["-latomic", "-ldl", "-lm", "-lpthread", "-lrt", "-pthread"];
        let mut had = BTreeSet::from(HARMLESS.map(str::to_owned));
        for label in newcomers.had.iter() {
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
        let had = self.definers_of_macros(exposure.had.iter());
        let mut definers = self.definers_of_macros(exposure.new.iter().map(|new| &new.label));
        definers.retain(|definition, _| !had.contains_key(definition));
        if definers.is_empty() {
            return None;
        }
        let user = &exposure.user;
        self.program_without(user, None)?;
        let names = Vec::from_iter(definers.keys().map(|definition| macro_name(definition)));
        let sources = self.finder.index.sources;
        let [own, fetched] =
            [Reach::Workspace, Reach::External].map(|reach| sources.files_naming_in(reach, &names));
        for (position, (name, definer)) in names.iter().zip(definers.values()).enumerate() {
            let audience = self.audience(user, Some(definer));
            // The standard library tests the first two kinds.
            let is_always_tested = *name == "NDEBUG"
                || name.starts_with('_')
                || had.keys().any(|other| macro_name(other) == *name);
            let program = if is_always_tested {
                self.program_with_any(&audience.targets)
            } else {
                let mut files = own[position].iter().chain(&fetched[position]);
                files
                    .find_map(|file| self.program_reading(&audience, file))
                    .or_else(|| self.program_testing_elsewhere(&audience, name))
            };
            if let Some(program) = program {
                return Some(((*name).to_owned(), program));
            }
        }
        None
    }

    /// One that builds today, and has a compile of the audience that may read a file.
    fn program_reading(&self, audience: &Audience, file: &SourcePath) -> Option<Label> {
        let mut owners = self.owners_of(file);
        owners.retain(|owner| audience.sees.contains(owner));
        owners.iter().find_map(|owner| {
            if file.is_compiled() && !self.is_included(file) {
                self.program_with_any(audience.targets.get(owner))
            } else {
                self.program_seeing(audience, owner)
            }
        })
    }

    /// The same for a macro in a file that no target is found by: a header with another ending, or what a generator or a foreign build is given.
    fn program_testing_elsewhere(&self, audience: &Audience, name: &str) -> Option<Label> {
        let sources = self.finder.index.sources;
        let has_it = |file: &SourcePath| sources.text(file).is_some_and(|text| text.contains(name));
        let labels = audience.sees.iter();
        labels
            .filter_map(|label| self.targets.get(label))
            .find_map(|target| {
                let mut files = self.targets.headers_of(&target);
                files.retain(|file| !file.kind().is_code());
                files.extend(self.targets.raw_materials(&target));
                files
                    .iter()
                    .any(has_it)
                    .then(|| self.program_seeing(audience, &target.label))?
            })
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
