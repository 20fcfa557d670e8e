//! What an edit does to one attribute.

use crate::bazel::starlark::{Condition, Guard};
use crate::label::{Label, Package};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Label(Label),
    Text(String),
}

impl Value {
    pub fn written_in(&self, package: &Package) -> String {
        match self {
            Self::Label(label) => label.written_in(package),
            Self::Text(text) => text.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Add(Value),
    AddUnder(Label, Proviso),
    /// From wherever it stands in the attribute, a `select()` included.
    Remove(Label),
    SetTrue,
}

/// When a value is to be in an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Proviso {
    /// It is there if all the conditions of any one of these hold.
    pub ways: Vec<Vec<Condition>>,
    /// One of those is a group's in another package.
    pub is_borrowed: bool,
    /// A function that the BUILD file uses to say so, such as `if_cuda`.
    pub wrapper: Option<String>,
    /// How many arguments it gives that function by position, and those that it names.
    pub(super) positions: usize,
    pub(super) keywords: Vec<String>,
}

impl Proviso {
    /// Holds whenever one of these does.
    pub fn of(guards: &[&Guard]) -> Self {
        let mut ways = Vec::new();
        for guard in guards {
            let way = conditions(guard);
            if !ways.contains(&way) {
                ways.push(way);
            }
        }
        let written = guards
            .iter()
            .find_map(|guard| guard.written.as_ref().filter(|_| guard.wrapper().is_some()));
        Self {
            ways,
            is_borrowed: guards
                .iter()
                .flat_map(|guard| guard.layers())
                .any(|layer| layer.is_borrowed),
            wrapper: written.map(|call| call.function.clone()),
            positions: written.map_or(0, |call| call.positions),
            keywords: written.map_or_else(Vec::new, |call| call.keywords.clone()),
        }
    }

    /// Holds whenever either does.
    pub fn or(mut self, other: Self) -> Self {
        self.is_borrowed |= other.is_borrowed;
        for way in other.ways {
            if !self.ways.contains(&way) {
                self.ways.push(way);
            }
        }
        self
    }

    /// Whether it is just one arm of a `select()`, or of several nested ones.
    pub fn is_one_arm(&self) -> bool {
        let is_arm = |condition: &Condition| matches!(condition, Condition::Branch(_));
        matches!(&self.ways[..], [way] if way.iter().all(is_arm))
    }

    /// Whether it asks no more and no less than a guard does.
    pub fn is_just(&self, guard: &Guard) -> bool {
        self.ways == [conditions(guard)]
    }
}

pub(super) fn conditions(guard: &Guard) -> Vec<Condition> {
    guard
        .layers()
        .map(|layer| layer.condition.clone())
        .collect()
}
