//! The symbols that cross between targets.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::bazel::Targets;
use crate::binary::{Binding, ObjectFile, Selection, Summary};
use crate::evidence::Gaps;
use crate::label::Label;
use crate::link::Key;

pub struct Crossing {
    pub user: Label,
    pub provider: Label,
    /// Raw names, sorted.
    pub symbols: Vec<String>,
}

type Definers<'a> = HashMap<Key, (Binding, &'a Label)>;

/// For each pair of targets that own some of these files, what one takes from the other.
pub fn crossings(files: &[ObjectFile], targets: &Targets<'_>) -> Vec<Crossing> {
    let gaps = &targets.workspace.gaps;
    let owned: Vec<_> = files
        .iter()
        .filter_map(|file| Some((file, targets.label_of(&targets.workspace.place(file))?)))
        .collect();
    let defined: Vec<_> = owned
        .par_iter()
        .map(|(file, _)| definitions(file, gaps))
        .collect();
    let mut definers = Definers::default();
    for ((_, label), keys) in owned.iter().zip(defined) {
        for (key, binding) in keys {
            let known = definers.entry(key).or_insert((binding, label));
            if binding < known.0 {
                *known = (binding, label);
            }
        }
    }
    let taken: Vec<_> = owned
        .par_iter()
        .map(|(file, _)| references(file, &definers, gaps))
        .collect();
    let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
    for ((_, user), references) in owned.iter().zip(taken) {
        for (provider, name) in references
            .into_iter()
            .filter(|(provider, _)| *provider != user)
        {
            edges.entry((user, provider)).or_default().insert(name);
        }
    }
    let mut crossings = Vec::new();
    for ((user, provider), symbols) in edges {
        crossings.push(Crossing {
            user: user.clone(),
            provider: provider.clone(),
            symbols: symbols.into_iter().collect(),
        });
    }
    crossings
}

fn summary(file: &ObjectFile, gaps: &Gaps) -> Option<Summary> {
    file.summary(Selection::default())
        .inspect_err(|error| gaps.record_unread(&file.path, error))
        .ok()
}

fn definitions(file: &ObjectFile, gaps: &Gaps) -> Vec<(Key, Binding)> {
    let summary = summary(file, gaps);
    let symbols = summary
        .iter()
        .flat_map(Summary::symbols)
        .filter(|symbol| symbol.is_global_definition());
    symbols
        .map(|symbol| (Key::of(symbol.name), symbol.binding))
        .collect()
}

fn references<'a>(
    file: &ObjectFile,
    definers: &Definers<'a>,
    gaps: &Gaps,
) -> Vec<(&'a Label, String)> {
    let mut found = Vec::new();
    for symbol in summary(file, gaps).iter().flat_map(Summary::symbols) {
        if symbol.is_strong_reference()
            && let Some((_, provider)) = definers.get(&Key::of(symbol.name))
        {
            found.push((*provider, symbol.name.to_str_lossy().into_owned()));
        }
    }
    found
}
