//! The condition in a BUILD file under which a user's code is compiled. A new edge goes under the same.

use std::collections::BTreeSet;

use super::{Facts, Question};
use crate::bazel::Target;
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::failure::Use;
use crate::label::{Label, SourcePath};
use crate::symbol::Symbol;

/// A few of an object's references tell its source as well as all.
const MAX_TELLING_NAMES: usize = 16;

impl Facts<'_> {
    /// The condition that all of a user's code that needs a provider is under.
    pub fn proviso(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Label,
    ) -> Option<Proviso> {
        let uses = question
            .coverage
            .get(&(user.clone(), provider.clone()))
            .map_or(&question.uses, |covered| &covered.uses);
        self.proviso_of_uses(user, uses.iter().copied())
    }

    pub fn proviso_of_uses<'u>(
        &self,
        user: &Label,
        uses: impl Iterator<Item = &'u Use>,
    ) -> Option<Proviso> {
        let target = self.rule(user)?;
        let mut found = None;
        for used in distinct(uses) {
            let proviso = self.proviso_of(used, &target)?;
            if found.get_or_insert(proviso.clone()) != &proviso {
                return None;
            }
        }
        found
    }

    fn proviso_of(&self, used: &Use, user: &Target) -> Option<Proviso> {
        let mut items = self.items_behind(used, user);
        // Each platform may have its own file of one name.
        let possible: BTreeSet<_> = items
            .iter()
            .filter(|item| !self.is_surely_off(&user.label, item.guard.as_ref()))
            .map(|item| item.text.clone())
            .collect();
        items.retain(|item| possible.contains(&item.text));
        self.proviso_of_file(user, &items)
            .filter(|_| possible.len() == 1)
    }

    /// `items` are those by which a target lists one file.
    pub(super) fn proviso_of_file(&self, target: &Target, items: &[Item]) -> Option<Proviso> {
        let first = items.first()?;
        let guards: Option<Vec<_>> = items.iter().map(|item| item.guard.as_deref()).collect();
        match guards {
            Some(guards) => Some(Proviso::of(&guards)),
            None => self.targets.wrapper_of(target, first).map(Proviso::within),
        }
    }

    /// The items of `srcs` that may be the file that a reference is in.
    pub(super) fn items_behind(&self, used: &Use, user: &Target) -> Vec<Item> {
        let targets = self.targets;
        let mut files = Vec::new();
        if let Some(stem) = used.place.as_ref().and_then(|place| place.stem()) {
            files = targets.sources_with_stem(user, stem);
        }
        if files.is_empty() {
            files.extend(
                self.source_of(used, &user.label)
                    .filter(|file| file.is_compiled()),
            );
        }
        files.dedup();
        if files.len() > 1 {
            files = self.likeliest_sources(used, files);
        }
        let labels = files.iter().filter_map(|file| targets.file_label(file));
        labels
            .flat_map(|file| targets.holdings(user, &["srcs"], &file))
            .collect()
    }

    /// Of files with one stem, those that use the most of what the object leaves undefined.
    fn likeliest_sources(&self, used: &Use, mut files: Vec<SourcePath>) -> Vec<SourcePath> {
        let undefined = self.failure.undefined.iter();
        let own = undefined.filter(|all| all.uses.iter().any(|own| own.place == used.place));
        let symbols = Vec::from_iter(own.take(MAX_TELLING_NAMES).map(|own| &own.symbol));
        let count = |file: &SourcePath| {
            let needed = symbols.iter().filter(|symbol| self.needs(file, symbol));
            needed.count()
        };
        let most = files.iter().map(count).max();
        files.retain(|file| Some(count(file)) == most);
        files
    }

    fn needs(&self, file: &SourcePath, symbol: &Symbol) -> bool {
        let sources = self.finder.index.sources;
        let is_defined = || {
            let outline = self.outline(file);
            outline.entities.iter().any(|entity| entity.defines(symbol))
        };
        sources.mentions(file, symbol.name.key_word(), ..) == Some(true) && !is_defined()
    }
}

/// One for each object.
pub(super) fn distinct<'u>(uses: impl Iterator<Item = &'u Use>) -> impl Iterator<Item = &'u Use> {
    let mut seen = foldhash::HashSet::default();
    uses.filter(move |used| {
        seen.insert((
            used.place.as_ref(),
            used.source.as_ref().filter(|_| used.place.is_none()),
        ))
    })
}
