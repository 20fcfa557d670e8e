//! An attribute's value, as far as it is known.

use std::sync::Arc;

use foldhash::HashSet;

use super::opaque::MARK;
use crate::label::Label;

/// One arm of a `select()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    /// The conditions of all its arms.
    pub conditions: Arc<[String]>,
    pub position: usize,
}

impl Branch {
    pub const DEFAULT: &str = "//conditions:default";

    pub fn condition(&self) -> &str {
        &self.conditions[self.position]
    }

    pub fn is_default(&self) -> bool {
        self.condition().ends_with(Self::DEFAULT)
    }

    /// The conditions of all arms, without the default.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let all = self.conditions.iter().map(String::as_str);
        all.filter(|key| !key.ends_with(Self::DEFAULT))
    }

    /// Those of the other arms.
    pub fn others(&self) -> impl Iterator<Item = &str> {
        self.keys().filter(|other| *other != self.condition())
    }
}

/// Where a call has an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentPlace {
    Position(usize),
    Keyword(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Branch(Branch),
    /// A `label_flag` has this value.
    Flag {
        flag: Label,
        value: Label,
        is_default: bool,
    },
    /// A function that could not be read, such as `if_cuda`, may or may not pass this argument on.
    Function {
        name: Arc<str>,
        argument: ArgumentPlace,
        /// A hash of the call's other inputs. They decide what it means.
        inputs: u64,
    },
}

impl Condition {
    /// Whether they are two arms of one choice, as one package writes them.
    pub fn is_other_arm(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Branch(own), Self::Branch(other)) => {
                own.others().any(|key| key == other.condition())
                    || other.others().any(|key| key == own.condition())
            }
            (
                Self::Function { name, inputs, .. },
                Self::Function {
                    name: same,
                    inputs: given,
                    ..
                },
            ) => (name, inputs) == (same, given) && self != other,
            _ => false,
        }
    }

    /// Whether it is an arm of a `select()` with a key from a file that is not on disk.
    pub fn has_unread_key(&self) -> bool {
        matches!(self, Self::Branch(branch) if branch.conditions.iter().any(|key| key.contains(MARK)))
    }
}

/// The call in a BUILD file that a condition came from.
#[derive(Clone, Debug)]
pub struct WrittenCall {
    pub function: String,
    /// How many arguments it has before the named ones.
    pub positions: usize,
    pub keywords: Vec<String>,
    pub line: usize,
}

/// Why an item may be absent from a build.
#[derive(Clone, Debug)]
pub struct Guard {
    pub condition: Condition,
    /// `None` where a macro adds the condition.
    pub written: Option<Arc<WrittenCall>>,
    /// It is a group's in another package, whose keys may be hidden from this one.
    pub is_borrowed: bool,
    /// A further guard around this one.
    pub outer: Option<Arc<Guard>>,
}

impl Guard {
    pub fn branch(&self) -> Option<&Branch> {
        match &self.condition {
            Condition::Branch(branch) => Some(branch),
            _ => None,
        }
    }

    /// A function such as `if_static` that the item is passed to.
    pub fn wrapper(&self) -> Option<&str> {
        match (&self.written, &self.condition) {
            (Some(call), _) if matches!(&*call.function, "select" | "selects.with_or") => None,
            (Some(call), _) => Some(&call.function),
            (None, Condition::Function { name, .. }) => Some(name),
            (None, _) => None,
        }
    }

    pub fn line(&self) -> Option<usize> {
        Some(self.written.as_ref()?.line)
    }

    /// Itself and those around it. All have to hold.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |guard| guard.outer.as_deref())
    }

    /// The same as another package would write it. `absolute` rewrites a `select()`'s key.
    pub fn moved(&self, absolute: &dyn Fn(&String) -> String) -> Arc<Self> {
        let mut condition = self.condition.clone();
        if let Condition::Branch(branch) = &mut condition {
            branch.conditions = branch.conditions.iter().map(absolute).collect();
        }
        Arc::new(Self {
            condition,
            written: None,
            is_borrowed: true,
            outer: self.outer.as_ref().map(|outer| outer.moved(absolute)),
        })
    }

    /// The condition for having what each of two holds.
    pub fn both(inner: Option<&Arc<Self>>, outer: Option<&Arc<Self>>) -> Option<Arc<Self>> {
        match (inner, outer) {
            (Some(inner), Some(outer)) => Some(inner.inside(outer)),
            _ => inner.or(outer).cloned(),
        }
    }

    /// Whether every build meets one of these, since they take all arms of a `select()` with a default.
    pub fn cover_all_builds(guards: &[&Self]) -> bool {
        let conditions = |guard: &&Self| guard.layers().map(|own| own.condition.clone()).collect();
        cover(&Vec::from_iter(guards.iter().map(conditions)), 0)
    }

    pub fn inside(&self, outermost: &Arc<Self>) -> Arc<Self> {
        // More layers than this tell a reader nothing, and a loop could add millions.
        const MAX_LAYERS: usize = 8;
        let layers: Vec<_> = self.layers().take(MAX_LAYERS).collect();
        let mut guard = outermost.clone();
        for layer in layers.into_iter().rev() {
            guard = Arc::new(Self {
                outer: Some(guard),
                ..layer.clone()
            });
        }
        guard
    }
}

/// Each way is the conditions that have yet to hold.
fn cover(ways: &[Vec<Condition>], depth: usize) -> bool {
    // Each `select()` multiplies the work by its arms.
    const MAX_SELECTS: usize = 3;
    if ways.iter().any(Vec::is_empty) {
        return true;
    }
    let Some(Condition::Branch(branch)) = ways.first().map(|way| &way[0]) else {
        return false;
    };
    let covers_arm = |position| {
        let arm = Condition::Branch(Branch {
            position,
            ..branch.clone()
        });
        let mut rest = ways.to_vec();
        rest.retain(|way| !way.iter().any(|own| own.is_other_arm(&arm)));
        for way in &mut rest {
            way.retain(|own| *own != arm);
        }
        cover(&rest, depth + 1)
    };
    let has_default = branch.keys().count() < branch.conditions.len();
    has_default && depth < MAX_SELECTS && (0..branch.conditions.len()).all(covers_arm)
}

#[derive(Clone, Debug)]
pub struct Item {
    /// A boolean is `1` or `0`, and a dictionary's entry is `key=value`.
    pub text: Arc<str>,
    pub guard: Option<Arc<Guard>>,
}

/// For one value. A loop could join millions.
const MAX_DEMANDS: usize = 16;

/// A scalar is a list of one.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub items: Vec<Item>,
    /// Part of it is opaque, so there may be more.
    pub is_open: bool,
    /// How many such parts it was made of, which shows an edit that drops one.
    pub opaque_parts: u16,
    pub is_scalar: bool,
    /// The conditions of each `select()` in it that has no default, and is under no condition itself.
    pub demands: Vec<Arc<[String]>>,
    /// It has a `select()` whose first arm, which gives it its type, is `None`.
    pub has_none_type: bool,
    /// How often something was added to such a `select()`. Bazel refuses a list there.
    pub sums_with_none: u8,
    /// A list stands among its items, where Bazel wants a text.
    pub has_inner_list: bool,
}

impl Values {
    pub fn unknown() -> Self {
        Self {
            is_open: true,
            opaque_parts: 1,
            ..Self::default()
        }
    }

    pub fn scalar(text: &str) -> Self {
        let mut values = Self {
            is_scalar: true,
            ..Self::default()
        };
        values.push(text);
        values
    }

    pub fn push(&mut self, text: &str) {
        self.items.push(Item {
            text: text.into(),
            guard: None,
        });
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|item| &*item.text)
    }

    /// No part of it is opaque or under a condition.
    pub fn is_plain(&self) -> bool {
        !self.is_open && self.items.iter().all(|item| item.guard.is_none())
    }

    pub fn single(&self) -> Option<&str> {
        match &self.items[..] {
            [only] if self.is_plain() => Some(&only.text),
            _ => None,
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.items.extend_from_slice(&other.items);
        self.is_open |= other.is_open;
        self.opaque_parts = self.opaque_parts.saturating_add(other.opaque_parts);
        self.has_none_type |= other.has_none_type;
        self.has_inner_list |= other.has_inner_list;
        self.sums_with_none = self.sums_with_none.saturating_add(other.sums_with_none);
        for conditions in &other.demands {
            if self.demands.len() < MAX_DEMANDS && !self.demands.contains(conditions) {
                self.demands.push(conditions.clone());
            }
        }
    }

    pub fn guarded(mut self, condition: Condition, written: Option<Arc<WrittenCall>>) -> Self {
        let guard = Arc::new(Guard {
            condition,
            written,
            is_borrowed: false,
            outer: None,
        });
        self.demands.clear();
        for item in &mut self.items {
            item.guard = Some(match &item.guard {
                Some(inner) => inner.inside(&guard),
                None => guard.clone(),
            });
        }
        self
    }

    /// Joins a `select()`'s arms. What is in all of them is not conditional.
    pub fn select(arms: Vec<(String, Self)>, written: Option<&Arc<WrittenCall>>) -> Self {
        let (conditions, arms): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        let conditions: Arc<[String]> = conditions.into();
        let mut values = Self::default();
        if !conditions
            .iter()
            .any(|text| text.ends_with(Branch::DEFAULT))
        {
            values.demands.push(conditions.clone());
        }
        if let Some((first, others)) = arms.split_first() {
            values.items = first.items.clone();
            values.items.retain(|item| item.guard.is_none());
            for arm in others {
                let plain = arm.plain_texts();
                values.items.retain(|item| plain.contains(&item.text));
            }
        }
        let common = values.plain_texts();
        for (position, mut arm) in arms.into_iter().enumerate() {
            arm.items.retain(|item| !common.contains(&item.text));
            let branch = Branch {
                conditions: conditions.clone(),
                position,
            };
            values.extend(&arm.guarded(Condition::Branch(branch), written.cloned()));
        }
        values
    }

    fn plain_texts(&self) -> HashSet<Arc<str>> {
        let plain = self.items.iter().filter(|item| item.guard.is_none());
        plain.map(|item| item.text.clone()).collect()
    }
}
