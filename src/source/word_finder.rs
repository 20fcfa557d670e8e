//! Finds whole words in a text, in time that depends on neither their number nor their length.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use bstr::ByteSlice;
use foldhash::HashMap;

use super::tokens::is_word_byte;

const OPERATOR: &str = "operator";
/// Past this many bytes of words, an automaton takes longer to build than it saves.
const MAX_AUTOMATON_BYTES: usize = 8000;
/// Enough for the word `operator`, a sign, and the space between them.
const OPERATOR_BYTES: usize = 32;

/// The word by which a text that starts with an operator's name is found, however that is spaced.
pub fn operator_word(text: &str) -> String {
    let rest = text.strip_prefix(OPERATOR).unwrap_or(text).trim_start();
    let sign = ["new", "delete", "(", "["]
        .into_iter()
        .find(|sign| rest.starts_with(sign));
    // Template arguments may follow the sign, so its first character stands for it.
    let is_sign = rest.starts_with(|letter| "+-*/%^&|~!=<>,".contains(letter));
    format!(
        "{OPERATOR} {}",
        sign.unwrap_or(&rest[..usize::from(is_sign)])
    )
}

pub fn is_operator_word(word: &str) -> bool {
    word.strip_prefix(OPERATOR)
        .is_some_and(|rest| rest.starts_with(' '))
}

pub struct WordFinder<'a> {
    positions: HashMap<&'a [u8], usize>,
    /// For the words that no table can find, such as file names, or for all if they are few.
    automaton: Option<AhoCorasick>,
    /// Every identifier of a text is looked up.
    has_table: bool,
}

impl<'a> WordFinder<'a> {
    pub fn new(words: &[&'a String]) -> Result<Self, aho_corasick::BuildError> {
        let mut patterns: Vec<_> = words
            .iter()
            .map(|word| {
                if is_operator_word(word) {
                    OPERATOR
                } else {
                    word
                }
            })
            .collect();
        let has_table = patterns.iter().map(|word| word.len()).sum::<usize>() > MAX_AUTOMATON_BYTES;
        if has_table {
            patterns.retain(|word| !word.bytes().all(is_word_byte));
        }
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(if has_table {
                AhoCorasickKind::ContiguousNFA
            } else {
                AhoCorasickKind::DFA
            }));
        Ok(Self {
            positions: words
                .iter()
                .enumerate()
                .map(|(position, word)| (word.as_bytes(), position))
                .collect(),
            automaton: if patterns.is_empty() {
                None
            } else {
                Some(builder.build(patterns)?)
            },
            has_table,
        })
    }

    /// Hands over each word's position in the list, and its place in the text.
    pub fn for_each(&self, text: &[u8], mut each: impl FnMut(usize, Range<usize>)) {
        let mut offer = |place: Range<usize>| {
            let mut position = self.positions.get(&text[place.clone()]);
            if &text[place.clone()] == OPERATOR.as_bytes() {
                let name =
                    text[place.start..text.len().min(place.start + OPERATOR_BYTES)].to_str_lossy();
                position = self
                    .positions
                    .get(operator_word(&name).as_bytes())
                    .or(position);
            }
            if let Some(position) = position {
                each(*position, place);
            }
        };
        for found in self
            .automaton
            .iter()
            .flat_map(|automaton| automaton.find_iter(text))
        {
            let neighbours = [text[..found.start()].last(), text.get(found.end())];
            if !neighbours
                .into_iter()
                .flatten()
                .any(|byte| is_word_byte(*byte))
            {
                offer(found.range());
            }
        }
        if self.has_table {
            let mut start = 0;
            for word in text.split(|byte| !is_word_byte(*byte)) {
                if !word.is_empty() {
                    offer(start..start + word.len());
                }
                start += word.len() + 1;
            }
        }
    }
}
