//! The symbols that cross between targets.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::bazel::Targets;
use crate::binary::{Binding, ObjectFile, Selection, Summary};
use crate::label::Label;
use crate::link::Key;

pub struct Crossing {
    pub user: Label,
    pub provider: Label,
    /// Raw names, sorted.
    pub symbols: Vec<String>,
}

/// For each pair of targets that own some of these files, what one takes from the other.
pub fn crossings(files: &[ObjectFile], targets: &Targets<'_>) -> Vec<Crossing> {
    let owned: Vec<_> = files
        .iter()
        .filter_map(|file| Some((file, targets.label_of(&targets.workspace.place(file))?)))
        .collect();
    let summary = |file: &ObjectFile| file.summary(Selection::default()).unwrap_or_default();
    let keys = |summary: Summary| {
        summary
            .symbols()
            .filter(|symbol| symbol.is_global_definition())
            .map(|symbol| (Key::of(symbol.name), symbol.binding))
            .collect::<Vec<_>>()
    };
    let defined: Vec<_> = owned
        .par_iter()
        .map(|(file, _)| keys(summary(file)))
        .collect();
    let mut definers = HashMap::<Key, (Binding, &Label)>::default();
    for ((_, label), keys) in owned.iter().zip(defined) {
        for (key, binding) in keys {
            let known = definers.entry(key).or_insert((binding, label));
            *known = if binding < known.0 {
                (binding, label)
            } else {
                *known
            };
        }
    }
    let taken = |(file, user): &(&ObjectFile, Label)| {
        let summary = summary(file);
        let references = summary
            .symbols()
            .filter(|symbol| symbol.is_strong_reference());
        let resolved = references
            .filter_map(|symbol| Some((definers.get(&Key::of(symbol.name))?.1, symbol.name)))
            .filter(|(provider, _)| *provider != user);
        resolved
            .map(|(provider, name)| {
                (
                    (user.clone(), provider.clone()),
                    String::from_utf8_lossy(name).into_owned(),
                )
            })
            .collect::<Vec<_>>()
    };
    let mut edges = BTreeMap::<_, std::collections::BTreeSet<_>>::new();
    for (ends, name) in owned.par_iter().flat_map_iter(taken).collect::<Vec<_>>() {
        edges.entry(ends).or_default().insert(name);
    }
    edges
        .into_iter()
        .map(|((user, provider), symbols)| Crossing {
            user,
            provider,
            symbols: symbols.into_iter().collect(),
        })
        .collect()
}
