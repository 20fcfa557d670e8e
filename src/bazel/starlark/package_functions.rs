//! The functions that ask about, or add to, the package that is being loaded. Macros reach them through `native`.

use starlark::environment::GlobalsBuilder;
use starlark::eval::{Arguments, Evaluator};
use starlark::starlark_module;
use starlark::values::Value;
use starlark::values::dict::AllocDict;
use starlark::values::none::NoneType;

use super::convert::{from_values, to_values};
use super::glob::{Search, Wanted};
use super::glob_matches;
use super::label_value::resolve;
use super::limits::has_guessed;
use super::opaque::Opaque;
use super::record::{Recorder, attributes};
use super::{Declaration, Purpose, Values};
use crate::file_kind::FileKind;

/// Macros read these from `existing_rule` without asking whether they were set.
const FLAGS: [&str; 3] = ["alwayslink", "linkshared", "linkstatic"];
const LABEL_ATTRIBUTES: [&str; 7] = [
    "actual",
    "data",
    "deps",
    "hdrs",
    "implementation_deps",
    "srcs",
    "textual_hdrs",
];
const LISTS: [&str; 13] = [
    "copts",
    "defines",
    "includes",
    "linkopts",
    "textual_hdrs",
    "data",
    "deps",
    "features",
    "hdrs",
    "srcs",
    "tags",
    "target_compatible_with",
    "visibility",
];

#[starlark_module]
pub fn add(builder: &mut GlobalsBuilder) {
    fn glob<'v>(
        include: Option<Value<'v>>,
        exclude: Option<Value<'v>>,
        exclude_directories: Option<Value<'v>>,
        allow_empty: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let wanted = if exclude_directories.is_none_or(Value::to_bool) {
            Wanted::Files
        } else {
            Wanted::FilesAndFolders
        };
        search(include, exclude, wanted, allow_empty, eval)
    }

    fn subpackages<'v>(
        include: Option<Value<'v>>,
        exclude: Option<Value<'v>>,
        allow_empty: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        search(include, exclude, Wanted::Packages, allow_empty, eval)
    }

    fn package<'v>(
        args: &Arguments<'v, '_>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneType> {
        Recorder::of(eval)?.evaluation.borrow_mut().defaults = Some(attributes(args)?);
        Ok(NoneType)
    }

    fn exports_files<'v>(
        srcs: Value<'v>,
        visibility: Option<Value<'v>>,
        licenses: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<NoneType> {
        let _ = licenses;
        let mut evaluation = Recorder::of(eval)?.evaluation.borrow_mut();
        evaluation.exported_files.extend(&to_values(srcs)?);
        let given = visibility.filter(|given| !given.is_none());
        let public = || Ok(Values::scalar("//visibility:public"));
        evaluation
            .export_visibilities
            .push(given.map_or_else(public, to_values)?);
        Ok(NoneType)
    }

    fn licenses<'v>(args: &Arguments<'v, '_>) -> anyhow::Result<NoneType> {
        let _ = args;
        Ok(NoneType)
    }

    fn package_name(eval: &mut Evaluator) -> anyhow::Result<String> {
        Ok(Recorder::of(eval)?.file.package.path.to_string())
    }

    fn repository_name(eval: &mut Evaluator) -> anyhow::Result<String> {
        Ok(format!(
            "@{}",
            Recorder::of(eval)?.file.package.repository.name()
        ))
    }

    fn repo_name(eval: &mut Evaluator) -> anyhow::Result<String> {
        Ok(Recorder::of(eval)?
            .file
            .package
            .repository
            .name()
            .to_owned())
    }

    fn package_relative_label<'v>(
        input: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        resolve(input, &Recorder::of(eval)?.file.package, eval)
    }

    fn package_default_visibility<'v>(
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Vec<String>> {
        let recorder = Recorder::of(eval)?;
        let mut entries = vec![":__pkg__".to_owned()];
        let (evaluation, repository) = (
            recorder.evaluation.borrow(),
            &recorder.file.package.repository,
        );
        if let Some(visibility) =
            evaluation.default_of("default_visibility", repository, recorder.surroundings)
        {
            entries.extend(visibility.texts().map(str::to_owned));
        }
        Ok(entries)
    }

    fn existing_rule<'v>(
        name: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let recorder = Recorder::of(eval)?;
        let Some(&position) = recorder.names.borrow().get(&name.to_str()) else {
            return Ok(Value::new_none());
        };
        recorder.evaluation.borrow_mut().reads_rules = true;
        describe(&recorder.evaluation.borrow().declarations[position], eval)
    }

    fn existing_rules<'v>(eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        let recorder = Recorder::of(eval)?;
        let mut positions: Vec<_> = recorder.names.borrow().values().copied().collect();
        positions.sort_unstable();
        recorder.evaluation.borrow_mut().reads_rules = true;
        let evaluation = recorder.evaluation.borrow();
        let mut rules = Vec::new();
        for declaration in positions
            .into_iter()
            .map(|position| &evaluation.declarations[position])
        {
            if let Some(name) = declaration.text("name")
                && declaration.rule.kind != super::Kind::PackageGroup
            {
                // A WORKSPACE asks hundreds of times, and only for the names.
                let rule = if recorder.purpose == Purpose::Package {
                    describe(declaration, eval)?
                } else {
                    eval.heap().alloc(Opaque::unknown())
                };
                rules.push((name, rule));
            }
        }
        Ok(eval.heap().alloc(AllocDict(rules)))
    }
}

fn search<'v>(
    include: Option<Value<'v>>,
    exclude: Option<Value<'v>>,
    wanted: Wanted,
    allow_empty: Option<Value<'v>>,
    evaluator: &Evaluator<'v, '_, '_>,
) -> anyhow::Result<Value<'v>> {
    let recorder = Recorder::of(evaluator)?;
    let include = to_values(include.unwrap_or_default())?;
    let exclude = to_values(exclude.unwrap_or_default())?;
    let search = Search {
        surroundings: recorder.surroundings,
        folders: &recorder.folders,
        package: &recorder.file.package,
        include: &Vec::from_iter(include.texts()),
        exclude: &Vec::from_iter(exclude.texts()),
        wanted,
    };
    let heap = evaluator.heap();
    let Some((paths, excluded)) = search.run() else {
        return Ok(heap.alloc(Opaque::unknown()));
    };
    let mut evaluation = recorder.evaluation.borrow_mut();
    let is_idle = |pattern: &str| {
        !paths
            .iter()
            .chain(&excluded)
            .any(|path| glob_matches(pattern, path))
    };
    if include.is_plain() && !has_guessed() && (paths.is_empty() || include.texts().any(is_idle)) {
        evaluation.empty_globs.push(allow_empty.map(Value::to_bool));
    }
    evaluation.excluded_files.extend(excluded);
    let sources = paths
        .iter()
        .filter(|path| FileKind::of(path) == FileKind::Compiled);
    evaluation.globbed_sources.extend(sources.cloned());
    if include.is_plain() && exclude.is_plain() {
        return Ok(heap.alloc(paths));
    }
    let mut held = Values::default();
    for path in paths {
        held.push(&path);
    }
    Ok(heap.alloc(Opaque::holding(held)))
}

/// As `:a.cc` and `//lib:lib`, however they were written. Another repository's canonical name is not known.
fn respell_labels(values: &mut Values, recorder: &Recorder<'_>) {
    let package = &recorder.file.package;
    for item in &mut values.items {
        match recorder.surroundings.label(&item.text, package) {
            Some(label) if label.package == *package => {
                item.text = format!(":{}", label.name).into()
            }
            Some(label) if label.package.repository.is_main() => {
                item.text = label.to_string().into()
            }
            _ => {}
        }
    }
}

fn describe<'v>(
    declaration: &Declaration,
    evaluator: &Evaluator<'v, '_, '_>,
) -> anyhow::Result<Value<'v>> {
    let heap = evaluator.heap();
    let mut entries = vec![("kind", heap.alloc(&*declaration.rule.name))];
    let evaluation = Recorder::of(evaluator)?.evaluation.borrow();
    let call = declaration.call.filter(|_| !declaration.stack.is_empty());
    let generator = call.map(|position| &evaluation.calls[position]);
    let function = generator.map_or("", |call| {
        call.macro_name.as_ref().unwrap_or(&call.function)
    });
    let name = generator.and_then(|call| call.name.as_deref().or(declaration.text("name")));
    entries.push(("generator_function", heap.alloc(function)));
    entries.push(("generator_name", heap.alloc(name.unwrap_or(""))));
    for name in LISTS {
        entries.push((name, from_values(&Values::default(), heap)?));
    }
    for (name, values) in &declaration.attributes {
        let mut values = values.clone();
        let rule = &declaration.rule;
        let is_known = rule.known_attributes.is_some() && LABEL_ATTRIBUTES.contains(&name.as_str());
        if is_known || rule.label_attributes.contains_key(name) {
            respell_labels(&mut values, Recorder::of(evaluator)?);
        }
        if name == "tags" {
            values.items.sort_by(|a, b| a.text.cmp(&b.text));
        }
        entries.push((name, from_values(&values, heap)?));
    }
    for name in FLAGS {
        entries.push((name, Value::new_bool(declaration.text(name) == Some("1"))));
    }
    let is_testonly = declaration
        .text("testonly")
        .map_or(declaration.rule.is_test, |flag| flag == "1");
    entries.push(("testonly", Value::new_bool(is_testonly)));
    Ok(heap.alloc(AllocDict(entries)))
}
