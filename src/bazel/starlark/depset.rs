//! A `depset`, which macros use only to gather values without repeats.

use std::fmt;

use allocative::Allocative;
use starlark::collections::SmallSet;
use starlark::environment::{Methods, MethodsBuilder};
use starlark::values::{
    Coerce, Freeze, Heap, NoSerialize, ProvidesStaticType, StarlarkPagablePanic, StarlarkValue,
    Trace, Value, ValueLike, starlark_value,
};
use starlark::{starlark_complex_value, starlark_module};

#[derive(
    Debug, Trace, Freeze, Coerce, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative,
)]
#[repr(C)]
pub struct DepsetGen<V> {
    members: Vec<V>,
}
starlark_complex_value!(pub Depset);

impl<'v> Depset<'v> {
    pub fn new(
        direct: Option<Value<'v>>,
        order: Option<&str>,
        transitive: Option<Value<'v>>,
        heap: Heap<'v>,
    ) -> starlark::Result<Self> {
        let (mut own, mut inherited) = (members_of(direct, heap)?, Vec::new());
        for inner in members_of(transitive, heap)? {
            match Self::from_value(inner) {
                Some(set) => inherited.extend(&set.members),
                None => inherited.push(inner),
            }
        }
        if matches!(order, Some("preorder" | "topological")) {
            std::mem::swap(&mut own, &mut inherited);
        }
        let mut members = SmallSet::new();
        for member in inherited.into_iter().chain(own) {
            members.insert_hashed(member.get_hashed()?);
        }
        super::limits::charge(members.len() * size_of::<Value<'_>>())?;
        Ok(Self {
            members: members.into_iter().collect(),
        })
    }
}

fn members_of<'v>(list: Option<Value<'v>>, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
    match list {
        Some(list) if !list.is_none() => Ok(list.iterate(heap)?.collect()),
        _ => Ok(Vec::new()),
    }
}

impl<V> fmt::Display for DepsetGen<V> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("depset")
    }
}

starlark::methods_static!(METHODS = methods);

#[starlark_module]
fn methods(builder: &mut MethodsBuilder) {
    fn to_list<'v>(this: &Depset<'v>) -> anyhow::Result<Vec<Value<'v>>> {
        Ok(this.members.clone())
    }
}

#[starlark_value(type = "depset")]
impl<'v, V: ValueLike<'v>> StarlarkValue<'v> for DepsetGen<V>
where
    Self: ProvidesStaticType<'v>,
{
    fn get_methods() -> Option<&'static Methods> {
        Some(METHODS.methods())
    }

    fn to_bool(&self) -> bool {
        !self.members.is_empty()
    }
}
