//! Nothing defines `main`.

use std::collections::BTreeSet;

use crate::bazel::{Kind, Target};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::edges::{add_dep, describe_guard};
use crate::diagnose::{Cause, Finding, Safety};
use crate::failure::Certainty;
use crate::label::{Label, Repository};
use crate::providers::Provider;

/// What a test's source includes, and the name of that framework's target with a `main`.
const FRAMEWORKS: [(&str, &str); 5] = [
    ("gtest", "gtest_main"),
    ("gmock", "gtest_main"),
    ("catch2", "catch2_main"),
    ("benchmark", "benchmark_main"),
    ("doctest", "main"),
];

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    if question.symbol.spelled != "main" {
        return None;
    }
    let finding = Finding::new(
        Cause::MissingMain,
        Certainty::Proven,
        format!("nothing in {} defines main", question.subject()),
    );
    let Some((label, target)) = question
        .user
        .as_ref()
        .and_then(|label| Some((label, case.targets.get(label)?)))
    else {
        let why = "either a condition emptied its srcs, or it lacks its test framework's main; the BUILD file would tell which";
        return Some(finding.note("why", why.to_owned()).advice("if its srcs are under a condition, turn that on or set target_compatible_with; otherwise depend on a main, such as @googletest//:gtest_main".to_owned()));
    };
    let srcs = &case.targets.attribute(&target, "srcs").items;
    let is_compiled =
        |text: &str| text.is_empty() || label.package.target(text).as_source().is_compiled();
    let sources: Vec<_> = srcs.iter().filter(|item| is_compiled(&item.text)).collect();
    let is_empty =
        sources.iter().all(|item| item.guard.is_some()) && case.inputs_of_target(label).is_empty();
    if let Some(guard) = sources
        .first()
        .and_then(|item| item.guard.as_deref())
        .filter(|_| is_empty)
    {
        let finding = Finding {
            headline: format!("a condition left {label} with no sources, so nothing defines main"),
            site: case.site(label, "srcs"),
            ..finding
        };
        let finding = finding
            .note("condition", format!("its srcs are {}", describe_guard(case, label, guard)))
            .note(
                "caution",
                (target.kind == Kind::Test).then(|| "adding a main would give a green test with no cases".to_owned()),
            )
            .fixes(case.turn_on([(label, guard)].into_iter(), "gives it its sources"))
            .advice(guard.branch.is_none().then(|| {
                format!("build in a set-up where {}() passes its list on", guard.wrapper.as_deref().unwrap_or_default())
            }))
            .advice(format!(
                "set target_compatible_with on {}, so that Bazel skips it where the condition is off",
                target.call_label()
            ));
        return Some(finding);
    }
    let own: Vec<_> = sources
        .iter()
        .map(|item| {
            case.finder
                .index
                .sources
                .outline(&label.package.target(&item.text).as_source())
        })
        .collect();
    if let Some(hidden) = own
        .iter()
        .flat_map(|outline| &outline.entities)
        .find(|entity| entity.is_definition && entity.name.leaf.word == "main")
    {
        let why = if hidden.conditions.is_empty() {
            "is not a plain global function".into()
        } else {
            format!("is under #if {}", hidden.conditions.join(" && "))
        };
        return Some(
            finding
                .note("why", format!("the main at {} {why}", hidden.location()))
                .advice(
                    "define main at global scope, outside any namespace or condition".to_owned(),
                ),
        );
    }
    let deps = case.targets.edges(label);
    let mains = mains(
        case,
        question,
        &target,
        &own.iter()
            .filter_map(|outline| case.finder.index.sources.text(&outline.file))
            .collect::<String>(),
    );
    if let Some((edge, guard)) = deps
        .iter()
        .filter(|edge| mains.iter().any(|main| main.target == edge.to))
        .find_map(|edge| Some((edge, edge.guard.as_deref()?)))
    {
        let finding = finding
            .note(
                "condition",
                format!("{} is {}", edge.to, describe_guard(case, label, guard)),
            )
            .providers(mains);
        return Some(
            finding
                .fixes(case.turn_on([(label, guard)].into_iter(), "links it"))
                .advice(format!("move {} out of the condition", edge.to)),
        );
    }
    // With no sources, a framework's main would pass without running anything.
    let safety = if target.kind != Kind::Test || srcs.is_empty() {
        Safety::Manual
    } else if mains.len() == 1 {
        Safety::Safe
    } else {
        Safety::Choice
    };
    let fixes: Vec<_> = mains
        .iter()
        .map(|main| add_dep(case, label, &main.target, safety))
        .collect();
    let advice = if target.kind == Kind::Test {
        "depend on the test framework's main, such as @googletest//:gtest_main"
    } else {
        "add the file that defines main to srcs; for a shared library, set linkshared = True"
    };
    let needs_advice = fixes.is_empty() || target.kind != Kind::Test;
    Some(
        finding
            .providers(mains)
            .advice(needs_advice.then(|| advice.to_owned()))
            .fixes(fixes),
    )
}

/// Libraries with a `main`, those of the frameworks that the target uses if there are any.
fn mains(case: &Case<'_>, question: &Question<'_>, target: &Target, text: &str) -> Vec<Provider> {
    let targets = case.targets;
    let deps: Vec<_> = targets
        .edges(&target.label)
        .into_iter()
        .map(|edge| edge.to)
        .collect();
    let is_usable = |label: &Label| {
        targets.kind(label).is_none_or(Kind::is_linkable)
            && targets.is_visible(label, &target.label.package) != Some(false)
            && !targets.breaks_testonly(&target.label, label)
    };
    let defines_main = |library: &Target| {
        let files = targets
            .labels(library, "srcs")
            .into_iter()
            .map(|(file, _)| file.as_source())
            .filter(|file| file.is_compiled());
        files.into_iter().any(|file| {
            case.finder
                .index
                .sources
                .outline(&file)
                .entities
                .iter()
                .any(|entity| entity.is_definition && entity.is_named(&["main"]))
        })
    };
    let mut packages: BTreeSet<_> = deps.iter().map(|dep| dep.package.clone()).collect();
    packages.extend(targets.packages_mentioning(&Repository::default(), "main"));
    let written = packages
        .iter()
        .flat_map(|package| targets.in_package(package))
        .filter(|library| {
            library.kind == Kind::Library
                && library.label.name.contains("main")
                && defines_main(library)
        });
    let mut mains: Vec<_> = question
        .candidates
        .providers
        .iter()
        .filter(|provider| targets.kind(&provider.target) == Some(Kind::Library))
        .cloned()
        .collect();
    let mut add = |label: Label| {
        mains.extend(
            mains
                .iter()
                .all(|main| main.target != label)
                .then(|| Provider::new(label, Certainty::Likely)),
        )
    };
    written.for_each(|library| add(library.label.clone()));
    // A framework's repository may not be at hand, but its main target has a well-known name.
    let used = || {
        FRAMEWORKS.iter().filter(|(word, _)| {
            text.contains(&format!("{word}/")) || deps.iter().any(|dep| dep.name.contains(word))
        })
    };
    for (word, name) in used() {
        let unfetched = deps.iter().filter(|dep| {
            dep.name.contains(word)
                && case
                    .workspace()
                    .repositories
                    .root(&dep.package.repository)
                    .is_none()
        });
        unfetched.for_each(|dep| add(dep.package.target(name)));
    }
    mains.retain(|main| is_usable(&main.target));
    // The main that goes with a framework depends on it, or lives beside it.
    let closeness = |main: &Provider| {
        let is_named = used().any(|(_, name)| *name == &*main.target.name);
        let uses_a_dep = deps.iter().any(|dep| {
            targets
                .edges(&main.target)
                .iter()
                .any(|edge| edge.to == *dep)
        });
        (
            is_named,
            uses_a_dep,
            deps.iter().any(|dep| dep.package == main.target.package),
        )
    };
    let best = mains.iter().map(closeness).max();
    mains.retain(|main| Some(closeness(main)) == best);
    mains
}
