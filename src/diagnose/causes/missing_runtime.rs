//! Code was compiled to call a runtime that the link leaves out.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety, Value};
use crate::failure::Certainty;
use crate::link::Runtime;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    // A workspace may build its own OpenMP, and then the edge to it is what is missing.
    let own = Runtime::of(&question.symbol.spelled)
        .filter(|_| question.best().is_none_or(|best| best.is_weak))?;
    // What all sanitizers share is put down to the one that the other symbols show.
    let named = case
        .failure
        .undefined
        .iter()
        .filter_map(|other| Runtime::of(&other.symbol.spelled))
        .find(|other| other.name.ends_with("Sanitizer"));
    let runtime = named.filter(|_| own.name == "a sanitizer").unwrap_or(own);
    let finding = Finding::new(
        Cause::MissingRuntime,
        Certainty::Proven,
        format!(
            "code is compiled for {}, but its runtime is not linked",
            runtime.name
        ),
    );
    if runtime.flag.is_empty() {
        let finding = finding.note(
            "why",
            "rustc adds the allocator only when it makes the final output, and a rust_library is not one".to_owned(),
        );
        return Some(
            finding.advice(
                "depend on a rust_static_library, or give the Rust toolchain an allocator_library"
                    .to_owned(),
            ),
        );
    }
    let flag = runtime.flag;
    let has_own_copt = |user: &&crate::label::Label| {
        case.targets.get(user).is_some_and(|target| {
            case.targets
                .attribute(&target, "copts")
                .texts()
                .any(|copt| copt == flag)
        })
    };
    let on_target = question.user.as_ref().filter(has_own_copt).map(|user| {
        let edit = case.edit(user, "linkopts", Change::Add(Value::Text(flag.into())));
        Fix::editing(
            FixKind::AddLinkopt,
            Safety::Safe,
            format!("add {flag} to the linkopts of {}", edit.target),
            vec![edit],
        )
    });
    let source = question
        .user
        .as_ref()
        .and_then(|user| case.targets.where_set(user, flag));
    let finding = finding
        .note(
            "why",
            format!("{flag} has to be given to the link as well as to the compiler"),
        )
        .note("compiled with", source)
        .fixes(on_target)
        .fixes([Fix::flags(
            vec![format!("--linkopt={flag}")],
            "links it; put it in .bazelrc beside the --copt",
        )]);
    Some(finding)
}
