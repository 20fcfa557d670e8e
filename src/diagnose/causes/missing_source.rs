//! The defining file is in no target's `srcs`.

use crate::bazel::Kind;
use crate::diagnose::case::{Case, Question};
use crate::diagnose::edges::describe_guard;
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety, Value};
use crate::failure::Certainty;
use crate::label::{Label, SourcePath};
use crate::providers::Provider;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    // A compiled definition that went wrong explains more than a stray copy does.
    let uncompiled = Some(&question.candidates.uncompiled)
        .filter(|_| question.candidates.contradicted.is_empty())?;
    let header = case
        .declaration(question)
        .map(|declared| &declared.file)
        .filter(|file| !file.is_compiled());
    let written = uncompiled.iter().min_by_key(|written| {
        (
            written.owner.is_none(),
            header.is_none_or(|header| {
                header.path.with_extension("") != written.compiled.path.with_extension("")
            }),
        )
    })?;
    let file = written.compiled;
    if let Some((owner, guard)) = written.owner.as_ref().zip(written.guard.as_deref()) {
        let finding = Finding::new(
            Cause::MissingSource,
            Certainty::Likely,
            format!("{file} is in the srcs of {owner} only under a condition that is off"),
        );
        let finding = finding
            .providers([Provider::written(owner.clone(), written.entity)])
            .note(
                "condition",
                format!("the file is {}", describe_guard(case, owner, guard)),
            );
        return Some(
            finding
                .fixes(case.turn_on([(owner, guard)].into_iter(), &format!("compiles {file}")))
                .advice(format!("list {file} in srcs without the condition")),
        );
    }
    let owners = likely_owners(case, question, file, header);
    let label = case.targets.file_label(file);
    let is_clear = owners.len() == 1 && uncompiled.iter().all(|other| other.compiled == file);
    let add = |owner: &Label| {
        let edit = case.edit(
            owner,
            "srcs",
            Change::Add(Value::Text(label.as_ref()?.name.to_string())),
        );
        Some(Fix::editing(
            FixKind::AddSource,
            if is_clear {
                Safety::Safe
            } else {
                Safety::Choice
            },
            format!("add {file} to the srcs of {}", edit.target),
            vec![edit],
        ))
    };
    let is_unsure = label
        .as_ref()
        .is_some_and(|label| !case.targets.lists_all_sources(&label.package));
    let others = uncompiled
        .iter()
        .map(|other| other.compiled)
        .filter(|other| *other != file)
        .collect::<std::collections::BTreeSet<_>>();
    let finding = Finding::new(
        Cause::MissingSource,
        Certainty::Likely,
        format!("{file} is in no target's srcs"),
    )
    .note("defined", format!("at {}", written.entity.location()))
    .note(
        "also",
        (!others.is_empty()).then(|| {
            format!(
                "{} would define it too",
                crate::diagnose::listing(others, 3)
            )
        }),
    )
    .note(
        "caution",
        is_unsure.then(|| {
            "a macro or a loaded list in its package may compile it, which syntax does not show"
                .to_owned()
        }),
    )
    .fixes(owners.iter().filter_map(add))
    .advice(owners.is_empty().then(|| {
        format!(
            "put {file} in a cc_library, and add that to the deps of {}",
            question.subject()
        )
    }));
    Some(finding)
}

/// The targets of the file's package that have its header, else those that are linked, else its libraries.
fn likely_owners(
    case: &Case<'_>,
    question: &Question<'_>,
    file: &SourcePath,
    header: Option<&SourcePath>,
) -> Vec<Label> {
    let Some(package) = case.targets.package_of(file) else {
        return Vec::new();
    };
    let siblings = ["h", "hpp", "hh"].map(|extension| SourcePath {
        path: file.path.with_extension(extension),
        ..file.clone()
    });
    let headers: Vec<_> = header
        .into_iter()
        .chain(&siblings)
        .chain([file])
        .filter_map(|header| case.targets.file_label(header))
        .collect();
    let mut targets = case.targets.in_package(&package);
    targets.retain(|target| matches!(target.kind, Kind::Library | Kind::Binary | Kind::Test));
    let score = |target: &crate::bazel::Target| {
        let has_header = headers.iter().any(|header| {
            case.targets
                .holding(target, &["hdrs", "srcs"], header)
                .is_some()
        });
        (
            has_header,
            case.is_linked(question, &target.label),
            target.kind == Kind::Library,
        )
    };
    let best = targets
        .iter()
        .map(|target| score(target))
        .max()
        .filter(|(has_header, is_linked, _)| *has_header || *is_linked);
    targets
        .iter()
        .filter(|target| Some(score(target)) == best)
        .map(|target| target.label.clone())
        .collect()
}
