//! The search for definitions whose names are like the wanted ones.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::scan::{Sighting, Sightings, scan, word_filter};
use crate::bazel::Workspace;
use crate::binary::{Binding, Role, Selection};
use crate::evidence::{Gap, Limit};
use crate::symbol::{Scopes, Symbol, identifiers, is_misspelling};

const MAX_FILTER_WORDS: usize = 2000;
const MAX_PER_SYMBOL: usize = 200;
/// A name with this few words is compared even if it lacks the class, which may be what was forgotten.
const MAX_WORDS_WITHOUT_CLASS: usize = 4;

/// The number of each wanted symbol, with the word of its class if it has one.
type ByWord<'a> = HashMap<&'a str, Vec<(usize, Option<String>)>>;

/// Definitions, local ones too, with a wanted symbol's last word or a slip of it.
pub fn sightings(
    workspace: &Workspace,
    files: &[PathBuf],
    wanted: &[(usize, &Symbol)],
) -> Sightings {
    let mut by_word = ByWord::default();
    let mut pieces = Vec::new();
    for (number, symbol) in wanted {
        let word = symbol.name.key_word();
        let name = &symbol.name;
        let class = Scopes::of(name)
            .class_of(name)
            .filter(|_| !name.is_class_data())
            .map(str::to_owned);
        by_word.entry(word).or_default().push((*number, class));
        pieces.extend([word.to_lowercase(), word.to_uppercase()]);
        // One slip leaves one half of a word as it was.
        if word.len() >= 6 && word.is_ascii() {
            let (first, second) = word.split_at(word.len() / 2);
            pieces.extend([first.to_owned(), second.to_owned()]);
        } else {
            pieces.push(word.to_owned());
        }
    }
    let filter = word_filter(pieces.iter().map(String::as_str), MAX_FILTER_WORDS);
    scan(
        workspace,
        files,
        Selection {
            locals: true,
            words: filter.as_ref(),
        },
        |found| {
            if found.role == Role::Undefined
                || filter
                    .as_ref()
                    .is_some_and(|filter| !filter.is_match(found.name))
            {
                return BTreeSet::new();
            }
            resembled(found.name, &by_word)
        },
    )
}

fn resembled(name: &[u8], by_word: &ByWord<'_>) -> BTreeSet<usize> {
    let held: Vec<_> = identifiers(name)
        .into_iter()
        .flat_map(|word| word.to_str())
        .collect();
    let mut numbers = BTreeSet::new();
    for (word, wanted) in by_word {
        if !held
            .iter()
            .any(|own| own == word || is_misspelling(word, own))
        {
            continue;
        }
        for (number, class) in wanted {
            if held.len() <= MAX_WORDS_WITHOUT_CLASS
                || class
                    .as_ref()
                    .is_none_or(|class| held.contains(&class.as_str()))
            {
                numbers.insert(*number);
            }
        }
    }
    numbers
}

/// Puts the closest first, and keeps as many as are worth comparing.
pub fn keep_closest(workspace: &Workspace, wanted: &Symbol, sightings: &mut Vec<Sighting>) {
    let words = wanted.name.words();
    sightings.sort_by_cached_key(|sighting| {
        let own = sighting.symbol.name.words();
        (
            own != words,
            own.last() != words.last(),
            sighting.binding != Binding::Strong,
        )
    });
    // A name that only has the word among its parameters could not have been a near miss.
    if sightings
        .get(MAX_PER_SYMBOL)
        .is_some_and(|dropped| dropped.symbol.name.leaf.word == wanted.name.leaf.word)
    {
        let word = wanted.name.key_word().to_owned();
        workspace.gaps.record(Gap::Limit(Limit::NearNames {
            word,
            compared: MAX_PER_SYMBOL,
        }));
    }
    sightings.truncate(MAX_PER_SYMBOL);
}
