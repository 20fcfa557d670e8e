//! The names that every file starts with. Any other that a file does not define is opaque.

use std::sync::LazyLock;

use anyhow::Context;
use starlark::collections::SmallMap;
use starlark::environment::{FrozenModule, Globals, GlobalsBuilder, LibraryExtension, Module};
use starlark::eval::{Arguments, Evaluator};
use starlark::starlark_module;
use starlark::syntax::{AstModule, Dialect};
use starlark::values::Value;
use starlark::values::dict::DictRef;
use starlark::values::list::UnpackList;
use starlark::values::none::{NoneOr, NoneType};

use super::convert::{text_of, to_values};
use super::depset::Depset;
use super::label_value::{LabelValue, resolve};
use super::opaque::{Opaque, Select};
use super::record::Recorder;
use super::rules::RuleValue;
use super::statements::FilePoint;
use super::{Kind, RuleClass, Values, operators, package_functions};
use crate::label::Label;

/// Those of prelude.bzl that Bazel itself has. The others stand in for skylib's.
const FROM_PRELUDE: [&str; 4] = ["attr", "macro", "module_extension", "provider"];
const UNKNOWN_NATIVES: [&str; 5] = [
    "bazel_version",
    "module_name",
    "module_version",
    "register_execution_platforms",
    "register_toolchains",
];

pub static PRELUDE: LazyLock<FrozenModule> =
    LazyLock::new(|| run_prelude().expect("a test runs the prelude"));

pub static GLOBALS: LazyLock<Globals> = LazyLock::new(|| {
    let mut builder = builtins();
    builder.frozen_heap().add_reference(PRELUDE.frozen_heap());
    for name in FROM_PRELUDE {
        let value = PRELUDE.get(name).expect("the prelude defines it");
        builder.set(
            name,
            value
                .value()
                .unpack_frozen()
                .expect("the prelude is frozen"),
        );
    }
    builder.build()
});

fn builtins() -> GlobalsBuilder {
    GlobalsBuilder::extended_by(&[
        LibraryExtension::StructType,
        LibraryExtension::Json,
        LibraryExtension::SetType,
    ])
    .with(general)
    .with(operators::add)
    .with(native)
    .with_namespace("native", native)
}

fn native(builder: &mut GlobalsBuilder) {
    package_functions::add(builder);
    for class in RuleClass::native() {
        builder.set(&class.name.clone(), RuleValue::new(class));
    }
    for name in UNKNOWN_NATIVES {
        builder.set(name, Opaque::named(name));
    }
}

fn run_prelude() -> starlark::Result<FrozenModule> {
    let mut builder = builtins().with(for_prelude);
    let group = RuleClass::new("config_setting_group", Kind::ConfigGroup, None);
    builder.set("config_setting_group", RuleValue::new(group));
    let tree = AstModule::parse(
        "prelude",
        include_str!("prelude.bzl").to_owned(),
        &Dialect::Standard,
    )?;
    Module::with_temp_heap(|module| {
        Evaluator::new(&module).eval_module(tree, &builder.build())?;
        Ok(module.freeze()?)
    })
}

/// The file whose code is making the call.
fn calling_file(evaluator: &Evaluator<'_, '_, '_>) -> anyhow::Result<Label> {
    match evaluator
        .call_stack_top_location()
        .as_ref()
        .and_then(FilePoint::of)
    {
        Some(origin) => Ok(origin.file),
        None => Ok(Recorder::of(evaluator)?.file.clone()),
    }
}

#[starlark_module]
fn general(builder: &mut GlobalsBuilder) {
    fn select<'v>(
        x: Value<'v>,
        no_match_error: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let _ = no_match_error;
        let Some(entries) = DictRef::from_value(x) else {
            return Ok(eval.heap().alloc(Opaque::unknown()));
        };
        let mut arms = Vec::new();
        for (condition, arm) in entries.iter() {
            let condition = text_of(condition).map_or_else(|| condition.to_str(), String::from);
            arms.push((condition, to_values(arm)?));
        }
        let written = Recorder::of(eval)?.written_call(eval);
        let mut values = Values::select(arms, written.as_ref());
        values.has_none_type = entries.values().next().is_some_and(Value::is_none);
        Ok(eval.heap().alloc(Select(values)))
    }

    #[allow(non_snake_case, reason = "Bazel's name for it")]
    fn Label<'v>(input: Value<'v>, eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        resolve(input, &calling_file(eval)?.package, eval)
    }

    fn rule<'v>(
        implementation: Option<Value<'v>>,
        #[starlark(kwargs)] arguments: SmallMap<&'v str, Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<RuleValue> {
        let _ = implementation;
        RuleValue::define(&arguments, &Recorder::of(eval)?.file, eval.heap())
    }

    fn depset<'v>(
        direct: Option<Value<'v>>,
        order: Option<&str>,
        transitive: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Depset<'v>> {
        Depset::new(direct, order, transitive, eval.heap())
    }

    fn repository_rule<'v>(args: &Arguments<'v, '_>) -> anyhow::Result<RuleValue> {
        let _ = args;
        Ok(RuleValue::new(RuleClass::new("", Kind::Other, None)))
    }

    fn print<'v>(args: &Arguments<'v, '_>) -> anyhow::Result<NoneType> {
        let _ = args;
        Ok(NoneType)
    }
}

#[starlark_module]
fn for_prelude(builder: &mut GlobalsBuilder) {
    fn loading_file(eval: &mut Evaluator) -> anyhow::Result<LabelValue> {
        Ok(LabelValue(Recorder::of(eval)?.file.clone()))
    }

    fn enter_macro(file: &LabelValue, eval: &mut Evaluator) -> anyhow::Result<NoneType> {
        Recorder::of(eval)?
            .symbolic_macros
            .borrow_mut()
            .push(file.0.clone());
        Ok(NoneType)
    }

    fn leave_macro(eval: &mut Evaluator) -> anyhow::Result<NoneType> {
        Recorder::of(eval)?
            .symbolic_macros
            .borrow_mut()
            .pop()
            .context("no macro is running")?;
        Ok(NoneType)
    }

    /// The file of the symbolic macro that is running.
    fn running_macro<'v>(eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        let file = Recorder::of(eval)?.symbolic_macros.borrow().last().cloned();
        Ok(file.map_or(Value::new_none(), |file| {
            eval.heap().alloc(LabelValue(file))
        }))
    }

    /// Those of a function's parameters that have no default.
    fn required_parameters<'v>(function: Value<'v>) -> anyhow::Result<Vec<String>> {
        let all = parameters(function).into_iter();
        Ok(all
            .filter(|(_, has_default)| !has_default)
            .map(|(name, _)| name)
            .collect())
    }

    /// `None` for a well-known rule, and for one that may have more.
    fn attribute_names<'v>(rule: Value<'v>) -> anyhow::Result<NoneOr<Vec<String>>> {
        let names = RuleValue::from_value(rule).and_then(|rule| rule.attribute_names.clone());
        Ok(NoneOr::from_option(names))
    }

    fn output_attributes<'v>(rule: Value<'v>) -> anyhow::Result<Vec<String>> {
        let rule = RuleValue::from_value(rule);
        Ok(rule.map_or_else(Vec::new, |rule| rule.class().output_attributes.clone()))
    }

    fn takes(
        names: UnpackList<String>,
        texts: UnpackList<String>,
        eval: &mut Evaluator,
    ) -> anyhow::Result<NoneType> {
        Recorder::of(eval)?.note_parameters(names.items, texts.items, eval);
        Ok(NoneType)
    }
}

/// Those that can be given by name, each with whether it has a default.
pub fn parameters(function: Value<'_>) -> Vec<(String, bool)> {
    let Some(parameters) = function.parameters_spec() else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for parameter in parameters
        .parameters_str()
        .split(", ")
        .filter(|text| !text.is_empty() && !text.contains(['*', '/']))
    {
        let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
        found.push((name.trim().to_owned(), !default.is_empty()));
    }
    found
}
