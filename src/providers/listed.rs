//! Definitions in the gate's summaries, which stand in for objects.

use std::path::Path;

use rayon::prelude::*;

use super::scan::{Matcher, Sighting, Sightings};
use crate::bazel::{Place, Workspace};
use crate::binary::{Binding, Derivation, NameTable, ObjectFile};
use crate::failure::Summaries;
use crate::label::Label;
use crate::symbol::Symbol;

fn tables(workspace: &Workspace, summary: &Path) -> Vec<NameTable> {
    let mut tables = NameTable::read_all(summary)
        .inspect_err(|error| workspace.gaps.record_unread(summary, error))
        .unwrap_or_default();
    tables.retain(|table| table.origin != Derivation::Borrowed);
    tables
}

pub fn definitions(
    workspace: &Workspace,
    summaries: &Summaries,
    matcher: &Matcher<'_>,
) -> Sightings {
    let of_target = |(label, files): (&Label, &Vec<_>)| {
        let mut found = Vec::new();
        for table in files
            .iter()
            .flat_map(|file: &std::path::PathBuf| tables(workspace, file))
        {
            add_sightings(workspace, label, &table, matcher, &mut found);
        }
        found
    };
    summaries
        .files
        .par_iter()
        .flat_map_iter(of_target)
        .collect()
}

fn add_sightings(
    workspace: &Workspace,
    label: &Label,
    table: &NameTable,
    matcher: &Matcher<'_>,
    found: &mut Sightings,
) {
    for (names, binding) in [
        (&table.strong, Binding::Strong),
        (&table.weak, Binding::Weak),
    ] {
        for name in names {
            let Some(number) = matcher.number_of(name) else {
                continue;
            };
            let sighting = Sighting {
                file: ObjectFile::named(&workspace.locate(&table.path), table.member.as_deref()),
                symbol: Symbol::new(name),
                binding,
                is_hidden: table.hidden.contains(name),
                is_shared: table.is_shared,
                version: String::new(),
                needs_version: false,
                listed_by: Some(label.clone()),
            };
            found.push((number, sighting));
        }
    }
}

/// Whether a target has an object of this name. `None` if the gate's build did not reach the target.
pub fn has_object(
    workspace: &Workspace,
    summaries: &Summaries,
    label: &Label,
    stem: &str,
) -> Option<bool> {
    let mut tables = summaries
        .files
        .get(label)?
        .iter()
        .flat_map(|file| tables(workspace, file));
    Some(tables.any(|table| Place::parse(&table.place()).stem() == Some(stem)))
}
