//! An attribute's value, as far as it is known.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};

/// The arm of a `select()` that an item is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub condition: String,
    /// The `select()`'s other conditions.
    pub others: Vec<String>,
}

impl Branch {
    pub const DEFAULT: &str = "//conditions:default";
}

/// Why an item may be absent from a build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guard {
    /// A function such as `if_static` that the item is passed to.
    pub wrapper: Option<String>,
    pub branch: Option<Branch>,
    /// `None` where a macro adds the item.
    pub line: Option<usize>,
}

#[derive(Debug)]
pub struct Glob {
    include: GlobSet,
    exclude: GlobSet,
}

impl Glob {
    pub fn new(include: &Values, exclude: &Values) -> Self {
        let set = |patterns: &Values| {
            GlobSet::new(patterns.texts().filter_map(|pattern| {
                GlobBuilder::new(pattern)
                    .literal_separator(true)
                    .build()
                    .ok()
            }))
            .unwrap_or_default()
        };
        Self {
            include: set(include),
            exclude: set(exclude),
        }
    }

    pub fn matches(&self, path: &str) -> bool {
        self.include.is_match(path) && !self.exclude.is_match(path)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Item {
    /// Empty for a glob. A boolean is `1` or `0`, and a dictionary's entry is `key=value`.
    pub text: String,
    pub glob: Option<Arc<Glob>>,
    pub guard: Option<Arc<Guard>>,
}

/// A scalar is a list of one.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub items: Vec<Item>,
    /// Part of it comes from a function or a loaded name, so there may be more, or less.
    pub is_open: bool,
}

impl Values {
    pub fn unknown() -> Self {
        Self {
            items: Vec::new(),
            is_open: true,
        }
    }

    pub fn of(texts: impl IntoIterator<Item = String>) -> Self {
        Self {
            items: texts
                .into_iter()
                .map(|text| Item {
                    text,
                    ..Item::default()
                })
                .collect(),
            is_open: false,
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items
            .iter()
            .filter(|item| item.glob.is_none())
            .map(|item| item.text.as_str())
    }

    pub fn single(&self) -> Option<&str> {
        match &self.items[..] {
            [
                Item {
                    text,
                    glob: None,
                    guard: None,
                },
            ] if !self.is_open => Some(text),
            _ => None,
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.items.extend(other.items);
        self.is_open |= other.is_open;
    }

    /// Puts the items that have no guard yet under this one.
    pub fn guarded(mut self, guard: Guard) -> Self {
        let guard = Arc::new(guard);
        for item in &mut self.items {
            item.guard.get_or_insert_with(|| guard.clone());
        }
        self
    }

    /// Joins a `select()`'s arms. What is in all of them is not conditional.
    pub fn select(arms: Vec<(String, Self)>, line: Option<usize>) -> Self {
        let conditions: Vec<_> = arms
            .iter()
            .map(|(condition, _)| condition.clone())
            .collect();
        let in_all = |item: &Item| {
            item.glob.is_none()
                && item.guard.is_none()
                && arms
                    .iter()
                    .all(|(_, arm)| arm.texts().any(|text| text == item.text))
        };
        let common: Vec<_> = arms
            .iter()
            .take(1)
            .flat_map(|(_, arm)| &arm.items)
            .filter(|item| in_all(item))
            .map(|item| item.text.clone())
            .collect();
        let mut values = Self::of(common.clone());
        for (condition, mut arm) in arms {
            arm.items.retain(|item| !common.contains(&item.text));
            let others = conditions
                .iter()
                .filter(|other| **other != condition)
                .cloned()
                .collect();
            values.extend(arm.guarded(Guard {
                wrapper: None,
                branch: Some(Branch { condition, others }),
                line,
            }));
        }
        values
    }
}
