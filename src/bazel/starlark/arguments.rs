//! The arguments of a function that could not be read: those that it may pass on, and those that tell it when to.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::quality::FixedState;
use starlark::values::Value;

use super::Values;
use super::convert::to_values;
use super::opaque::Opaque;
use crate::file_kind::FileKind;

/// A splat can give millions.
const MAX_COMPARED: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    File,
    Label,
    Word,
}

impl Sort {
    fn of(text: &str) -> Self {
        if FileKind::of(text) != FileKind::Other {
            Self::File
        } else if text.contains("//") || text.starts_with([':', '@']) {
            Self::Label
        } else {
            Self::Word
        }
    }
}

pub struct Argument<'a> {
    pub keyword: Option<&'a str>,
    pub values: Values,
    pub is_passed_on: bool,
    /// Those of its items. `None` unless it is a list, or like one.
    sorts: Option<BTreeSet<Sort>>,
    hash: u64,
}

impl<'a> Argument<'a> {
    pub fn new(keyword: Option<&'a str>, value: Value<'_>) -> Result<Self> {
        let values = to_values(value)?;
        let is_list = match value.get_type() {
            "opaque" => !values.items.is_empty(),
            kind => matches!(kind, "list" | "tuple" | "select" | "NoneType"),
        };
        // A lone word is the function's input, as in `platform_deps("env")`, and no label that it passes on.
        let is_word = |text: &str| !text.contains("//") && !text.starts_with(':');
        let name = Opaque::from_value(value).map(|opaque| &opaque.name);
        let content = (
            keyword,
            value.get_type(),
            name,
            Vec::from_iter(values.texts()),
        );
        Ok(Self {
            keyword,
            is_passed_on: !value.unpack_str().is_some_and(is_word)
                && !matches!(value.get_type(), "bool" | "int"),
            sorts: is_list.then(|| values.texts().map(Sort::of).collect()),
            hash: FixedState::default().hash_one(content),
            values,
        })
    }

    /// A hash of what decides whether it is passed on. Another list of the same sort is only its alternative.
    pub fn inputs_among(&self, all: &[Self]) -> u64 {
        let is_input = |other: &&Self| match (&other.sorts, &self.sorts) {
            // Labels beside files may be settings, and so may a list of which nothing is known.
            (Some(others), Some(own)) => {
                !others.is_subset(own)
                    || others
                        .first()
                        .is_some_and(|first| Some(first) != own.first())
                    || (others.is_empty() && other.values.is_open)
            }
            _ => true,
        };
        let inputs = all.iter().take(MAX_COMPARED).filter(is_input);
        let hashes = BTreeSet::from_iter(inputs.map(|input| input.hash));
        FixedState::default().hash_one(hashes)
    }
}
