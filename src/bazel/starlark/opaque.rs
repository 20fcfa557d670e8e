//! Two values that stand for a list that is not yet known: a `select()`, and whatever could not be loaded.

use std::cmp::Ordering;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use allocative::Allocative;
use starlark::collections::StarlarkHasher;
use starlark::eval::{Arguments, Evaluator};
use starlark::starlark_simple_value;
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkPagablePanic, StarlarkValue, Value,
    starlark_value,
};

use super::ArgumentPlace;
use super::arguments::Argument;
use super::convert::{joined, to_values};
use super::limits::guess;
use super::record::Recorder;
use super::{Condition, Item, RuleClass, Values};

/// What an opaque value prints as, so that a string that was made from one is known to be no real name.
pub const MARK: char = '\u{e000}';

#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
#[allocative(skip)]
pub struct Select(pub Values);
starlark_simple_value!(Select);

impl fmt::Display for Select {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "select({MARK})")
    }
}

#[starlark_value(type = "select")]
impl<'v> StarlarkValue<'v> for Select {
    fn add(&self, right: Value<'v>, heap: Heap<'v>) -> Option<starlark::Result<Value<'v>>> {
        Some(sum(&self.0, right, Side::Right).map(|values| heap.alloc(Self(values))))
    }

    fn radd(&self, left: Value<'v>, heap: Heap<'v>) -> Option<starlark::Result<Value<'v>>> {
        Some(sum(&self.0, left, Side::Left).map(|values| heap.alloc(Self(values))))
    }

    fn bit_or(&self, right: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        Ok(heap.alloc(Self(sum(&self.0, right, Side::Right)?)))
    }
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

fn sum(own: &Values, other: Value<'_>, side: Side) -> starlark::Result<Values> {
    // The pieces of a string are no list of strings.
    if other.unpack_str().is_some() {
        return Ok(Values {
            demands: own.demands.clone(),
            ..Values::unknown()
        });
    }
    let other = to_values(other)?;
    let mut both = match side {
        Side::Left => joined(&other, own)?,
        Side::Right => joined(own, &other)?,
    };
    both.sums_with_none = both
        .sums_with_none
        .saturating_add(both.has_none_type.into());
    Ok(both)
}

/// It bears any use. It is true, equals nothing, and can be unpacked into two.
#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
#[allocative(skip)]
pub struct Opaque {
    /// As the code that reached it spells it. Empty for one that was computed.
    pub name: Arc<str>,
    /// What it may hold, if it is a list.
    pub held: Values,
}
starlark_simple_value!(Opaque);

impl Opaque {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            held: Values::unknown(),
        }
    }

    pub fn holding(held: Values) -> Self {
        Self {
            name: "".into(),
            held: Values {
                is_open: true,
                opaque_parts: held.opaque_parts.max(1),
                is_scalar: false,
                ..held
            },
        }
    }

    pub fn unknown() -> Self {
        Self::holding(Values::default())
    }

    fn element(items: Vec<Item>, opaque_parts: u16) -> Self {
        Self {
            name: "".into(),
            held: Values {
                items,
                opaque_parts,
                ..Values::unknown()
            },
        }
    }

    /// One for each item, and at least one that stands for the rest.
    fn rounds(&self) -> usize {
        (self.held.items.len() + 1).max(2)
    }
}

impl fmt::Display for Opaque {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{MARK}{}", self.name)
    }
}

fn unknown(heap: Heap<'_>) -> starlark::Result<Value<'_>> {
    Ok(heap.alloc(Opaque::unknown()))
}

#[starlark_value(type = "opaque")]
impl<'v> StarlarkValue<'v> for Opaque {
    fn invoke(
        &self,
        _: Value<'v>,
        arguments: &Arguments<'v, '_>,
        evaluator: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let recorder = Recorder::of(evaluator)?;
        let named = arguments.names_map()?;
        let has_name = named.keys().any(|key| key.as_str() == "name");
        if recorder.takes_any_call()
            || (has_name && !self.name.is_empty() && !self.name.ends_with(".format"))
        {
            recorder.declare(
                &Arc::new(RuleClass::unread(&self.name)),
                arguments,
                evaluator,
            )?;
            return Ok(evaluator.heap().alloc(Self::named(&self.name)));
        }
        recorder.note_unread_call(named.keys().map(|key| key.as_str()), evaluator);
        let written = recorder.written_call(evaluator);
        let mut held = self.held.clone();
        let positions = arguments.positions(evaluator.heap())?;
        let keywords = named.iter().map(|(key, value)| (Some(key), *value));
        let all = positions.map(|value| (None, value)).chain(keywords);
        let mut given = Vec::new();
        for (keyword, value) in all {
            given.push(Argument::new(keyword.map(|key| key.as_str()), value)?);
        }
        for (position, argument) in given.iter().enumerate() {
            if argument.is_passed_on {
                let condition = Condition::Function {
                    name: self.name.clone(),
                    argument: argument
                        .keyword
                        .map_or(ArgumentPlace::Position(position), |key| {
                            ArgumentPlace::Keyword(key.into())
                        }),
                    inputs: argument.inputs_among(&given),
                };
                let values = argument.values.clone();
                held = joined(&held, &values.guarded(condition, written.clone()))?;
            }
        }
        Ok(evaluator.heap().alloc(Self::holding(held)))
    }

    fn get_attr(&self, attribute: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        if self.name.is_empty() {
            return Some(heap.alloc(Self::unknown()));
        }
        Some(heap.alloc(Self::named(&format!("{}.{attribute}", self.name))))
    }

    fn add(&self, right: Value<'v>, heap: Heap<'v>) -> Option<starlark::Result<Value<'v>>> {
        Some(sum(&self.held, right, Side::Right).map(|held| heap.alloc(Self::holding(held))))
    }

    fn radd(&self, left: Value<'v>, heap: Heap<'v>) -> Option<starlark::Result<Value<'v>>> {
        // Much code wants a string here, and the mark keeps it from passing for a real one.
        if let Some(text) = left.unpack_str() {
            return Some(Ok(heap.alloc(format!("{text}{MARK}"))));
        }
        Some(sum(&self.held, left, Side::Left).map(|held| heap.alloc(Self::holding(held))))
    }

    fn iterate_collect(&self, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
        let mut rounds = Vec::new();
        for item in &self.held.items {
            rounds.push(heap.alloc(Self::element(vec![item.clone()], 0)));
        }
        // A list that is made of the rounds has as many opaque parts as this one.
        rounds.push(heap.alloc(Self::element(Vec::new(), self.held.opaque_parts)));
        rounds.resize(self.rounds(), heap.alloc(Self::element(Vec::new(), 0)));
        Ok(rounds)
    }

    fn length(&self) -> starlark::Result<i32> {
        Ok(self.rounds() as i32)
    }

    fn to_bool(&self) -> bool {
        guess();
        true
    }

    fn equals(&self, _: Value<'v>) -> starlark::Result<bool> {
        guess();
        Ok(false)
    }

    fn compare(&self, _: Value<'v>) -> starlark::Result<Ordering> {
        guess();
        Ok(Ordering::Greater)
    }

    fn is_in(&self, _: Value<'v>) -> starlark::Result<bool> {
        guess();
        Ok(false)
    }

    fn write_hash(&self, hasher: &mut StarlarkHasher) -> starlark::Result<()> {
        self.name.hash(hasher);
        Ok(())
    }

    fn set_at(&self, _: Value<'v>, _: Value<'v>) -> starlark::Result<()> {
        Ok(())
    }

    fn at(&self, _: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        unknown(heap)
    }

    fn slice(
        &self,
        _: Option<Value<'v>>,
        _: Option<Value<'v>>,
        _: Option<Value<'v>>,
        heap: Heap<'v>,
    ) -> starlark::Result<Value<'v>> {
        unknown(heap)
    }

    fn percent(&self, _: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        unknown(heap)
    }

    fn sub(&self, _: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        unknown(heap)
    }

    fn bit_or(&self, _: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        unknown(heap)
    }

    fn mul(&self, _: Value<'v>, heap: Heap<'v>) -> Option<starlark::Result<Value<'v>>> {
        Some(unknown(heap))
    }
}
