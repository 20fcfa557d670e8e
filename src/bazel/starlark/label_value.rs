//! What `Label()` gives.

use std::fmt;
use std::hash::Hash;

use allocative::Allocative;
use anyhow::Context;
use starlark::collections::StarlarkHasher;
use starlark::environment::{Methods, MethodsBuilder};
use starlark::eval::Evaluator;
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkPagablePanic, StarlarkValue, Value,
    starlark_value,
};
use starlark::{starlark_module, starlark_simple_value};

use super::opaque::{MARK, Opaque};
use super::record::Recorder;
use crate::label::{Label, Package};

#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
#[allocative(skip)]
pub struct LabelValue(pub Label);
starlark_simple_value!(LabelValue);

/// In the canonical form, which means the same in every file.
impl fmt::Display for LabelValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Label { package, name } = &self.0;
        write!(
            out,
            "@@{}//{}:{name}",
            package.repository.name(),
            package.path
        )
    }
}

/// The label that `written` means in `base`. One that is made from an opaque value is opaque.
pub fn resolve<'v>(
    written: Value<'v>,
    base: &Package,
    evaluator: &Evaluator<'v, '_, '_>,
) -> anyhow::Result<Value<'v>> {
    let Some(text) = written.unpack_str() else {
        return Ok(written);
    };
    if text.contains(MARK) {
        return Ok(evaluator.heap().alloc(Opaque::unknown()));
    }
    let label = Recorder::of(evaluator)?
        .surroundings
        .label(text, base)
        .with_context(|| format!("{text} is not a label"))?;
    Ok(evaluator.heap().alloc(LabelValue(label)))
}

starlark::methods_static!(METHODS = methods);

#[starlark_module]
fn methods(builder: &mut MethodsBuilder) {
    fn relative<'v>(
        this: &LabelValue,
        name: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        resolve(name, &this.0.package, eval)
    }

    fn same_package_label(this: &LabelValue, target_name: &str) -> anyhow::Result<LabelValue> {
        Ok(LabelValue(this.0.package.target(target_name)))
    }
}

#[starlark_value(type = "Label")]
impl<'v> StarlarkValue<'v> for LabelValue {
    fn get_methods() -> Option<&'static Methods> {
        Some(METHODS.methods())
    }

    fn get_attr(&self, attribute: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        let repository = &self.0.package.repository;
        Some(match attribute {
            "name" => heap.alloc(&*self.0.name),
            "package" => heap.alloc(&*self.0.package.path),
            "repo_name" | "workspace_name" => heap.alloc(repository.name()),
            "workspace_root" if repository.is_main() => heap.alloc(""),
            "workspace_root" => heap.alloc(format!("external/{}", repository.name())),
            _ => return None,
        })
    }

    fn equals(&self, other: Value<'v>) -> starlark::Result<bool> {
        Ok(Self::from_value(other).is_some_and(|other| other.0 == self.0))
    }

    fn compare(&self, other: Value<'v>) -> starlark::Result<std::cmp::Ordering> {
        Ok(self.0.cmp(
            &Self::from_value(other)
                .context("a label compares only with a label")?
                .0,
        ))
    }

    fn write_hash(&self, hasher: &mut StarlarkHasher) -> starlark::Result<()> {
        self.0.hash(hasher);
        Ok(())
    }
}
