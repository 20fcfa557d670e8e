//! The dep is declared, in a way that puts nothing on the link line.

use crate::bazel::{Edge, Kind};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety, Value, edges};

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let user = case.dependent(question)?;
    question
        .ranking
        .providers
        .iter()
        .filter(|_| question.best().is_some_and(|best| !best.is_in_link))
        .find_map(|provider| {
            let targets = case.targets;
            let path = targets.path(user, &provider.target, |edge| {
                edge.guard.is_none()
                    && (edge.can_link() || (edge.from == *user && edge.to == provider.target))
            })?;
            let (edge, why, fix) = path
                .iter()
                .find_map(|edge| dead_end(case, edge).map(|(why, fix)| (edge, why, fix)))?;
            // A program that merely shares the library is not what was meant to supply it.
            let is_meant = edge.to == provider.target
                || targets.get(&edge.to).is_some_and(|target| {
                    target.kind == Kind::SharedLibrary || targets.is_set(&target, "linkshared")
                });
            let headline = format!(
                "{} lists {} in {}, which links none of its code",
                edge.from, edge.to, edge.attribute
            );
            let others = question
                .ranking
                .providers
                .iter()
                .filter(|other| other.target != provider.target);
            is_meant.then(|| {
                Finding::new(Cause::DepNotLinked, provider.certainty, headline)
                    .providers([provider].into_iter().chain(others).cloned())
                    .note("why", why.to_owned())
                    .fixes([fix])
            })
        })
}

fn dead_end(case: &Case<'_>, edge: &Edge) -> Option<(&'static str, Fix)> {
    let target = case.targets.get(&edge.to)?;
    let is_dep = matches!(edge.attribute, "deps" | "implementation_deps");
    let is_shared = target.kind == Kind::Binary && case.targets.is_set(&target, "linkshared");
    let move_to = |attribute, keeps: bool| {
        let mut edits = vec![case.edit(
            &edge.from,
            attribute,
            Change::Add(Value::Label(edge.to.clone())),
        )];
        edits.extend(
            (!keeps)
                .then(|| case.edit(&edge.from, edge.attribute, Change::Remove(edge.to.clone()))),
        );
        Fix::editing(
            FixKind::MoveDep,
            Safety::Policy,
            format!("list {} in the {attribute} of {}", edge.to, edits[0].target),
            edits,
        )
    };
    match target.kind {
        Kind::Binary
            if is_shared && edge.attribute != "srcs" && edge.attribute != "shared_library" =>
        {
            Some((
                "a shared cc_binary is linked only from srcs, or through a cc_import",
                move_to("srcs", !is_dep),
            ))
        }
        Kind::SharedLibrary if is_dep || edge.attribute == "data" => Some((
            "a cc_shared_library is linked only from dynamic_deps",
            move_to("dynamic_deps", !is_dep),
        )),
        Kind::Binary | Kind::Test if !is_shared && !target.is_guess => Some((
            "a program's code is not passed on to its dependents",
            Fix::advice(format!(
                "move the defining file out of {} into a cc_library, and depend on that",
                edge.to
            )),
        )),
        kind if kind.is_linkable() && !edge.can_link() => Some((
            "that attribute passes on files, not code to link",
            edges::add_dep(case, &edge.from, &edge.to, Safety::Safe),
        )),
        _ => None,
    }
}
