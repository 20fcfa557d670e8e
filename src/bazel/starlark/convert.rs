//! From a Starlark value to an attribute's, and back.

use anyhow::{Result, ensure};
use starlark::values::dict::DictRef;
use starlark::values::list::ListRef;
use starlark::values::tuple::{AllocTuple, TupleRef};
use starlark::values::{Heap, Value};

use super::label_value::LabelValue;
use super::limits::charge;
use super::opaque::{MARK, Opaque, Select};
use super::{Item, Values};

/// A list can hold itself.
const MAX_DEPTH: usize = 16;

pub fn to_values(value: Value<'_>) -> Result<Values> {
    let mut values = Values {
        is_scalar: text_of(value).is_some(),
        ..Values::default()
    };
    append(value, &mut values, 0)?;
    Ok(values)
}

pub fn joined(left: &Values, right: &Values) -> Result<Values> {
    charge((left.items.len() + right.items.len()) * size_of::<Item>())?;
    let mut both = Values::default();
    both.extend(left);
    both.extend(right);
    Ok(both)
}

pub fn text_of(value: Value<'_>) -> Option<std::borrow::Cow<'_, str>> {
    if let Some(text) = value.unpack_str() {
        Some(text.into())
    } else if let Some(flag) = value.unpack_bool() {
        Some(if flag { "1" } else { "0" }.into())
    } else if value.unpack_i32().is_some() || LabelValue::from_value(value).is_some() {
        Some(value.to_str().into())
    } else {
        None
    }
}

fn append(value: Value<'_>, values: &mut Values, depth: usize) -> Result<()> {
    ensure!(
        depth < MAX_DEPTH,
        "a value nests too deep to be an attribute"
    );
    charge(size_of::<Item>())?;
    if let Some(text) = text_of(value) {
        push(&text, values)?;
    } else if let Some(items) = sequence(value) {
        for item in items {
            values.has_inner_list |=
                sequence(*item).is_some() || Select::from_value(*item).is_some();
            append(*item, values, depth + 1)?;
        }
    } else if let Some(entries) = DictRef::from_value(value) {
        for (key, entry) in entries.iter() {
            match (text_of(key), text_of(entry)) {
                (Some(key), Some(entry)) => push(&format!("{key}={entry}"), values)?,
                _ => {
                    values.extend(&Values::unknown());
                    append(entry, values, depth + 1)?;
                }
            }
        }
    } else if let Some(more) = lazy_list(value) {
        charge(more.items.len() * size_of::<Item>())?;
        values.extend(more);
    } else if !value.is_none() {
        values.extend(&Values::unknown());
    }
    Ok(())
}

fn push(text: &str, values: &mut Values) -> Result<()> {
    charge(text.len())?;
    if text.contains(MARK) {
        values.extend(&Values::unknown());
    } else {
        values.push(text);
    }
    Ok(())
}

fn sequence<'v>(value: Value<'v>) -> Option<&'v [Value<'v>]> {
    match ListRef::from_value(value) {
        Some(list) => Some(list.content()),
        None => Some(TupleRef::from_value(value)?.content()),
    }
}

fn lazy_list(value: Value<'_>) -> Option<&Values> {
    match Select::from_value(value) {
        Some(select) => Some(&select.0),
        None => Some(&Opaque::from_value(value)?.held),
    }
}

/// As `existing_rule` gives it.
pub fn from_values<'v>(values: &Values, heap: Heap<'v>) -> Result<Value<'v>> {
    if let Some(text) = values.single()
        && values.is_scalar
    {
        return Ok(heap.alloc(text));
    }
    if values.is_plain() {
        return Ok(heap.alloc(AllocTuple(values.texts())));
    }
    let copy = joined(values, &Values::default())?;
    Ok(if values.is_open {
        heap.alloc(Opaque::holding(copy))
    } else {
        heap.alloc(Select(copy))
    })
}
