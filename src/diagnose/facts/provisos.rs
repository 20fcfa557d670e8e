//! The condition in a BUILD file under which a user's code is compiled. A new edge goes under the same.

use std::collections::BTreeSet;

use super::{Facts, Question};
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::bazel::{Setup, Target};
use crate::failure::{Undefined, Use};
use crate::label::{Label, SourcePath};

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
        let each = distinct(uses).map(|used| self.proviso_of(used, &target));
        let each: Option<Vec<_>> = each.collect();
        each?.into_iter().reduce(Proviso::or)
    }

    fn proviso_of(&self, used: &Use, user: &Target) -> Option<Proviso> {
        let mut items = self.items_behind(used, user, self.setup());
        // Each configuration may have its own file of one name.
        let possible: BTreeSet<_> = items
            .iter()
            .filter(|item| !self.is_off(&user.label, item.guard.as_ref()))
            .map(|item| item.text.clone())
            .collect();
        // With none, the build had a flag that is not known.
        items.retain(|item| possible.is_empty() || possible.contains(&item.text));
        proviso_of_file(&items)
    }

    /// The items of `srcs` that may be the file that a reference is in.
    pub(super) fn items_behind(&self, used: &Use, user: &Target, setup: &Setup<'_>) -> Vec<Item> {
        let targets = self.targets;
        let items_of = |file: &SourcePath| {
            let label = targets.file_label(file);
            label.map_or_else(Vec::new, |file| targets.holdings(user, &["srcs"], &file))
        };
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
        let may_be_on = |item: &Item| {
            let guard = item.guard.as_ref();
            guard.is_none_or(|guard| !setup.surely_fails(&self.requirement(&user.label, guard)))
        };
        narrow(&mut files, |file| self.is_on_record(used, user, file));
        narrow(&mut files, |file| items_of(file).iter().any(may_be_on));
        narrow(&mut files, |file| self.names_all_missed_by(used, file));
        files.iter().flat_map(items_of).collect()
    }

    /// Whether the log or the compiler's own record gives it as the source.
    fn is_on_record(&self, used: &Use, user: &Target, file: &SourcePath) -> bool {
        let mut places = used.place.iter();
        let recorded = places.find_map(|place| self.finder.inputs_of_object(place, &user.label));
        // A bare name is every namesake's.
        let logged = used.source.as_ref().filter(|path| path.iter().count() > 1);
        logged.is_some_and(|path| path.ends_with(&file.path))
            || recorded.is_some_and(|inputs| inputs.first() == Some(file))
    }

    /// Whether a file or its headers use, and it does not define, what the object of a reference leaves undefined.
    fn names_all_missed_by(&self, used: &Use, file: &SourcePath) -> bool {
        let (sources, outline) = (self.finder.index.sources, self.outline(file));
        let undefined = self.failure.undefined.iter();
        let missed = undefined.filter(|all| all.uses.iter().any(|own| own.place == used.place));
        missed
            .take(MAX_TELLING_NAMES)
            .all(|Undefined { symbol, .. }| {
                let names_it = |file| sources.uses_word(file, symbol.name.key_word());
                let mut entities = outline.entities.iter();
                (names_it(file) || sources.included_by(file).into_iter().any(names_it))
                    && !entities.any(|entity| entity.is_emitted() && entity.defines(symbol))
            })
    }
}

/// Of several files, keeps those that pass a test, unless none does.
fn narrow(files: &mut Vec<SourcePath>, passes: impl Fn(&SourcePath) -> bool) {
    if files.len() > 1 && files.iter().any(&passes) {
        files.retain(passes);
    }
}

/// `items` are those by which a target lists one file.
pub(super) fn proviso_of_file(items: &[Item]) -> Option<Proviso> {
    let guards: Option<Vec<_>> = items.iter().map(|item| item.guard.as_deref()).collect();
    Some(Proviso::of(&guards.filter(|guards| !guards.is_empty())?))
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
