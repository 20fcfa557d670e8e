//! The operators that the evaluator would settle without asking a `select()` or an opaque value.

use std::collections::HashMap;
use std::sync::LazyLock;

use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::Value;
use starlark::values::dict::DictRef;
use starlark::values::tuple::TupleRef;

use super::limits::guess;
use super::opaque::{MARK, Opaque, Select};

/// Each operator, with the function that is called in its place.
pub static OPERATORS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let all = [
        ("|", "_linkdoc_union"),
        ("==", "_linkdoc_equals"),
        ("!=", "_linkdoc_differs"),
        ("in", "_linkdoc_is_in"),
        ("not in", "_linkdoc_is_not_in"),
    ];
    HashMap::from(all.map(|(operator, function)| (operator.into(), function.into())))
});

#[starlark_module]
pub fn add(builder: &mut GlobalsBuilder) {
    /// The evaluator asks only the left side what it means, and a dictionary knows of no `select()`.
    fn _linkdoc_union<'v>(
        left: Value<'v>,
        right: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        if Select::from_value(right).is_some() && DictRef::from_value(left).is_some() {
            return right.bit_or(left, eval.heap());
        }
        if Opaque::from_value(right).is_some() {
            return right.bit_or(left, eval.heap());
        }
        left.bit_or(right, eval.heap())
    }

    fn _linkdoc_equals<'v>(left: Value<'v>, right: Value<'v>) -> starlark::Result<bool> {
        equals(left, right)
    }

    fn _linkdoc_differs<'v>(left: Value<'v>, right: Value<'v>) -> starlark::Result<bool> {
        Ok(!equals(left, right)?)
    }

    fn _linkdoc_is_in<'v>(item: Value<'v>, all: Value<'v>) -> starlark::Result<bool> {
        is_in(item, all)
    }

    fn _linkdoc_is_not_in<'v>(item: Value<'v>, all: Value<'v>) -> starlark::Result<bool> {
        Ok(!is_in(item, all)?)
    }
}

/// It is opaque, or a string or a tuple that was made from an opaque value.
fn is_unknown(value: Value<'_>) -> bool {
    match TupleRef::from_value(value) {
        Some(tuple) => tuple.iter().any(is_unknown_scalar),
        None => is_unknown_scalar(value),
    }
}

fn is_unknown_scalar(value: Value<'_>) -> bool {
    Opaque::from_value(value).is_some()
        || value.unpack_str().is_some_and(|text| text.contains(MARK))
}

/// A test for `None` only asks whether an argument was given, so it is no guess.
fn equals<'v>(left: Value<'v>, right: Value<'v>) -> starlark::Result<bool> {
    if left.is_none() || right.is_none() {
        return Ok(left.is_none() && right.is_none());
    }
    if is_unknown(left) || is_unknown(right) {
        guess();
    }
    left.equals(right)
}

fn is_in<'v>(item: Value<'v>, all: Value<'v>) -> starlark::Result<bool> {
    let is_found = all.is_in(item)?;
    if !is_found && (is_unknown(item) || is_unknown(all)) {
        guess();
    }
    Ok(is_found)
}
