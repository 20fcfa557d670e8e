//! A rule as a value: calling it declares a target.

use std::fmt;
use std::sync::{Arc, OnceLock};

use allocative::Allocative;
use starlark::collections::SmallMap;
use starlark::eval::{Arguments, Evaluator};
use starlark::starlark_simple_value;
use starlark::values::dict::DictRef;
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkPagablePanic, StarlarkValue, Value,
    starlark_value,
};

use super::convert::to_values;
use super::limits::has_guessed;
use super::opaque::MARK;
use super::record::Recorder;
use super::{Kind, RuleClass};
use crate::label::Label;

#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
#[allocative(skip)]
pub struct RuleValue {
    class: Arc<RuleClass>,
    /// A rule that a `.bzl` file defines takes the name of the first variable that holds it.
    exported: OnceLock<Arc<RuleClass>>,
    /// The keys of its `attrs`, if it is a project's own and has no others than those of every rule.
    pub attribute_names: Option<Vec<String>>,
}
starlark_simple_value!(RuleValue);

impl RuleValue {
    pub fn new(class: RuleClass) -> Self {
        Self {
            class: Arc::new(class),
            exported: OnceLock::new(),
            attribute_names: None,
        }
    }

    pub fn class(&self) -> &Arc<RuleClass> {
        self.exported.get().unwrap_or(&self.class)
    }

    /// From the arguments of a `rule()` in `file`.
    pub fn define<'v>(
        arguments: &SmallMap<&str, Value<'v>>,
        file: &Label,
        heap: Heap<'v>,
    ) -> starlark::Result<Self> {
        let is_test = is_true(arguments, "test");
        let mut class = RuleClass {
            is_test,
            own_attributes: Some(Vec::new()),
            ..RuleClass::new("", kind(arguments)?, None)
        };
        if let Some(outputs) = arguments
            .get("outputs")
            .copied()
            .and_then(DictRef::from_value)
        {
            class.implicit_outputs = outputs.values().map(Value::to_str).collect();
        }
        let parent = arguments.get("parent").filter(|parent| !parent.is_none());
        if let Some(parent) = parent {
            let known = Self::from_value(*parent).map(|parent| parent.class().deps_attribute);
            class.deps_attribute = known.unwrap_or(Some("deps"));
        }
        let Some(given) = arguments.get("attrs") else {
            return Ok(Self {
                attribute_names: parent.is_none().then(Vec::new),
                ..Self::new(class)
            });
        };
        let Some(attributes) = DictRef::from_value(*given) else {
            class.deps_attribute = Some("deps");
            return Ok(Self::new(class));
        };
        if attributes.get_str("deps").is_some() {
            class.deps_attribute = Some("deps");
        }
        for (name, schema) in attributes.iter() {
            let is = |field| -> starlark::Result<bool> {
                Ok(schema.get_attr(field, heap)?.and_then(Value::unpack_bool) == Some(true))
            };
            // An initializer may put a value of its own where a call gives none.
            if !is("refuses_cc")? && !is_true(arguments, "initializer") {
                class
                    .own_attributes
                    .get_or_insert_default()
                    .push(name.to_str());
            }
            let endings = to_values(schema.get_attr("endings", heap)?.unwrap_or_default())?;
            if endings.is_plain() && !endings.items.is_empty() {
                class.file_endings.insert(name.to_str(), endings);
            }
            if is("is_output")? {
                class.output_attributes.push(name.to_str());
            } else if is("is_label")?
                && let Some(default) = schema.get_attr("default", heap)?
            {
                let mut labels = to_values(default)?;
                let count = labels.items.len();
                // They are read in the caller's package, where only these mean the same.
                labels.items.retain(|item| {
                    item.text.starts_with('@')
                        || (item.text.starts_with("//") && file.package.repository.is_main())
                });
                labels.is_open |= labels.items.len() < count;
                class.label_attributes.insert(name.to_str(), labels);
            }
        }
        let names = Vec::from_iter(attributes.keys().map(Value::to_str));
        let is_whole = parent.is_none() && !has_guessed() && !names.concat().contains(MARK);
        Ok(Self {
            attribute_names: is_whole.then_some(names),
            ..Self::new(class)
        })
    }
}

fn is_true(arguments: &SmallMap<&str, Value<'_>>, name: &str) -> bool {
    arguments.get(name).is_some_and(|value| value.to_bool())
}

/// By what the rule says of itself. It cannot compile C++ without the `cpp` fragment.
fn kind(arguments: &SmallMap<&str, Value<'_>>) -> anyhow::Result<Kind> {
    let mut may_compile = arguments.contains_key("parent");
    if let Some(fragments) = arguments.get("fragments") {
        let fragments = to_values(*fragments)?;
        may_compile |= fragments.is_open || fragments.texts().any(|name| name == "cpp");
    }
    let gives_library = arguments
        .get("provides")
        .is_some_and(|providers| providers.to_str().contains("CcInfo"));
    Ok(if !may_compile && !gives_library {
        Kind::Custom
    } else if is_true(arguments, "test") {
        Kind::Test
    } else if is_true(arguments, "executable") {
        Kind::Binary
    } else if gives_library {
        Kind::Library
    } else {
        Kind::Unknown
    })
}

impl fmt::Display for RuleValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "<rule {}>", self.class().name)
    }
}

#[starlark_value(type = "rule")]
impl<'v> StarlarkValue<'v> for RuleValue {
    fn invoke(
        &self,
        _: Value<'v>,
        arguments: &Arguments<'v, '_>,
        evaluator: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        Recorder::of(evaluator)?.declare(self.class(), arguments, evaluator)?;
        Ok(Value::new_none())
    }

    fn export_as(&self, name: &str, _: &mut Evaluator<'v, '_, '_>) -> starlark::Result<()> {
        if self.class.name.is_empty() {
            self.exported.get_or_init(|| {
                Arc::new(RuleClass {
                    name: name.into(),
                    ..RuleClass::clone(&self.class)
                })
            });
        }
        Ok(())
    }

    fn write_hash(
        &self,
        hasher: &mut starlark::collections::StarlarkHasher,
    ) -> starlark::Result<()> {
        std::hash::Hash::hash(&Arc::as_ptr(&self.class), hasher);
        Ok(())
    }
}
