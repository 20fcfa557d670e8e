//! Names with two strong definitions.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::users::ResolvedLink;
use crate::binary::{ObjectFile, Selection};
use crate::link::InputProblem;
use crate::link::unit::{Key, Unit, UnitId};

#[derive(Debug)]
pub struct Clash {
    pub name: String,
    pub files: Vec<ObjectFile>,
}

pub fn find(link: ResolvedLink<'_>, problems: &mut Vec<InputProblem>) -> Vec<Clash> {
    let mut by_unit = BTreeMap::<UnitId, HashMap<Key, UnitId>>::new();
    for &(key, first, later) in &link.resolution.clashes {
        by_unit.entry(later).or_default().insert(key, first);
    }
    let confirmed: Vec<_> = by_unit
        .par_iter()
        .map(|(later, suspects)| (*later, confirm(&link.units[*later], suspects)))
        .collect();
    let mut files = BTreeMap::<String, Vec<ObjectFile>>::new();
    for (later, result) in confirmed {
        match result {
            Ok(names) => {
                for (name, first) in names {
                    let known = files
                        .entry(name)
                        .or_insert_with(|| vec![link.units[first].file.clone()]);
                    known.push(link.units[later].file.clone());
                }
            }
            Err(error) => problems.push(link.units[later].problem(&error)),
        }
    }
    files
        .into_iter()
        .map(|(name, files)| Clash { name, files })
        .collect()
}

/// Two strong definitions are an error unless they are copies of one COMDAT group.
fn confirm(unit: &Unit, suspects: &HashMap<Key, UnitId>) -> Result<Vec<(String, UnitId)>> {
    let mut folded = HashSet::default();
    if unit.has_relocations() {
        folded.extend(unit.file.layout()?.folded_names().map(Key::of));
    }
    let mut names = Vec::new();
    for symbol in unit.file.summary(Selection::default())?.symbols() {
        let key = Key::of(symbol.name);
        if let Some(first) = suspects.get(&key)
            && !folded.contains(&key)
        {
            names.push((symbol.name.to_str_lossy().into_owned(), *first));
        }
    }
    Ok(names)
}
