//! Finds whole words in a text, in time that depends on neither their number nor their length.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use bstr::ByteSlice;
use foldhash::HashMap;

use super::tokens::is_word_byte;

const OPERATOR: &str = "operator";
/// Past this many words an automaton goes byte by byte, and looking each identifier up is faster.
const MAX_AUTOMATON_WORDS: usize = 64;
/// Past this many bytes of words, one takes longer to build than it saves.
const MAX_AUTOMATON_BYTES: usize = 8000;
/// Enough for the word `operator`, a sign, and the space between them.
const OPERATOR_BYTES: usize = 32;

const BLOCK: usize = u64::BITS as usize;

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
    /// Set where every identifier of a text is looked up. Most are ruled out by their [`outline`].
    outlines: Option<Vec<bool>>,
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
        let has_table = patterns.len() > MAX_AUTOMATON_WORDS
            || patterns.iter().map(|word| word.len()).sum::<usize>() > MAX_AUTOMATON_BYTES;
        let mut outlines = None;
        if has_table {
            let known = outlines.insert(vec![false; 1 << u16::BITS]);
            for word in &patterns {
                known[outline(word.as_bytes())] = true;
            }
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
            outlines,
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
        if let Some(outlines) = &self.outlines {
            for_each_identifier(text, |place| {
                if outlines[outline(&text[place.clone()])] {
                    offer(place);
                }
            });
        }
    }
}

/// Sixteen bits, of a word's length and its first and last bytes.
fn outline(word: &[u8]) -> usize {
    let [first, last] =
        [word.first(), word.last()].map(|byte| usize::from(byte.unwrap_or(&0) & 0x3f));
    (word.len() & 0xf) << 12 | first << 6 | last
}

/// A bit for each byte of a block that is part of a word. It is written so that the compiler tests many at once.
fn word_bits(block: &[u8]) -> u64 {
    /// Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(is_word_byte(*byte));
    }
    let (groups, _) = flags.as_chunks();
    let bytes =
        std::array::from_fn(|at| (u64::from_le_bytes(groups[at]).wrapping_mul(GATHER) >> 56) as u8);
    u64::from_le_bytes(bytes)
}

/// It marks the edges of words in a block at a time, since a branch for each byte costs more than all the rest.
fn for_each_identifier(text: &[u8], mut each: impl FnMut(Range<usize>)) {
    let mut start = None;
    for (number, block) in text.chunks(BLOCK).enumerate() {
        let in_word = word_bits(block);
        let mut edges = in_word ^ (in_word << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let at = number * BLOCK + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match start.take() {
                Some(start) => each(start..at),
                None => start = Some(at),
            }
        }
    }
    if let Some(start) = start {
        each(start..text.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn blocks_give_the_words_that_splitting_does(text in "[a-c_ (é]{0,200}") {
            let (text, mut found) = (text.as_bytes(), Vec::new());
            for_each_identifier(text, |place| found.push(&text[place]));
            let pieces = text.split(|byte| !is_word_byte(*byte));
            assert_eq!(found, Vec::from_iter(pieces.filter(|word| !word.is_empty())));
        }
    }
}
