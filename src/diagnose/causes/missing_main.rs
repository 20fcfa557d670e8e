//! Nothing defines `main`.

use super::edges::{add_dep, describe_guard, turn_on};
use crate::bazel::starlark::Guard;
use crate::bazel::{Kind, Target};
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Remark;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::source::joined_tests;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if question.symbol.spelled != "main"
        || matches!(question.undefined.remark, Some(Remark::Unexported { .. }))
    {
        return None;
    }
    let headline = format!("nothing in {} defines main", question.subject());
    let mut proposal = Proposal::new(Cause::MissingMain, question.topics([]), headline);
    proposal.claim(Claim::NotOnLine);
    let Some((label, target)) = question
        .user
        .as_ref()
        .and_then(|label| Some((label, facts.rule(label)?)))
    else {
        let why = "either a condition emptied its srcs, or it lacks its test framework's main; the BUILD file would tell which";
        proposal.note(NoteKind::Why, why.to_owned());
        proposal.advise(
            "if its srcs are under a condition, turn that on or set target_compatible_with; \
             otherwise depend on a main, such as @googletest//:gtest_main",
        );
        return Some(proposal);
    };
    let mut items = facts.targets.labels(&target, "srcs");
    items.retain(|(file, _)| file.as_source().is_compiled());
    if let Some(guard) = items.first().and_then(|(_, item)| item.guard.as_deref())
        && items
            .iter()
            .all(|(_, item)| !facts.is_on(label, item.guard.as_ref()))
        && facts.inputs_of_target(label).is_empty()
    {
        blame_empty_sources(facts, label, &target, guard, &mut proposal);
        return Some(proposal);
    }
    let sources: Vec<_> = items.iter().map(|(file, _)| file.as_source()).collect();
    if !blame_hidden_main(facts, &sources, &mut proposal) {
        proposal.providers = facts.mains(question, &target, &sources);
        if !blame_conditional_dep(facts, label, &mut proposal) {
            offer_mains(facts, label, &target, &mut proposal);
        }
    }
    Some(proposal)
}

fn blame_empty_sources(
    facts: &Facts<'_>,
    label: &Label,
    target: &Target,
    guard: &Guard,
    proposal: &mut Proposal,
) {
    proposal.headline =
        format!("a condition left {label} with no sources, so nothing defines main");
    proposal.claim(Claim::Rule(label.clone()));
    proposal.site = facts.site(label, "srcs");
    proposal.note(
        NoteKind::Condition,
        format!("its srcs are {}", describe_guard(facts, label, guard)),
    );
    if target.kind == Kind::Test {
        proposal.note(
            NoteKind::Caution,
            "adding a main would give a green test with no cases".to_owned(),
        );
    }
    proposal
        .remedies
        .extend(turn_on(facts, &[(label, guard)], "gives it its sources"));
    if let (None, Some(wrapper)) = (guard.branch(), guard.wrapper()) {
        proposal.advise(format!(
            "build in a set-up where {wrapper}() passes its list on"
        ));
    }
    proposal.advise(format!(
        "set target_compatible_with on {}, so that Bazel skips it where the condition is off",
        target.call_label()
    ));
}

/// Returns whether one of the sources has a `main` that came to nothing.
fn blame_hidden_main(facts: &Facts<'_>, sources: &[SourcePath], proposal: &mut Proposal) -> bool {
    for outline in sources.iter().map(|file| facts.outline(file)) {
        let Some(main) = outline
            .entities
            .iter()
            .find(|entity| entity.is_definition && entity.name.leaf.word == "main")
        else {
            continue;
        };
        let place = main.location();
        proposal.cite_source(main);
        if !main.conditions.is_empty() {
            proposal.note(
                NoteKind::Why,
                format!(
                    "the main at {place} is under #if {}",
                    joined_tests(&main.conditions)
                ),
            );
        } else if !main.is_emitted() || !main.is_named(&["main"]) {
            proposal.note(
                NoteKind::Why,
                format!("the main at {place} is not a plain global function"),
            );
        } else {
            proposal.note(
                NoteKind::Note,
                format!("{place} reads as a plain main, but the link did not get one from it"),
            );
            proposal
                .advise("build again if it is new; otherwise look for a macro that renames main");
            if facts.failure.linker == Some(Linker::Lld) {
                proposal.advise("if gcc compiles it with -flto, which lld cannot read, add -ffat-lto-objects or take another linker");
            }
            return true;
        }
        proposal.advise("define main at global scope, outside any namespace or condition");
        return true;
    }
    false
}

/// Returns whether the target depends on one of the mains under a condition.
fn blame_conditional_dep(facts: &Facts<'_>, label: &Label, proposal: &mut Proposal) -> bool {
    for edge in facts.targets.edges(label) {
        if let Some(guard) = edge.guard.as_deref()
            && proposal.providers.iter().any(|main| main.target == edge.to)
        {
            proposal.note(
                NoteKind::Condition,
                format!("{} is {}", edge.to, describe_guard(facts, label, guard)),
            );
            proposal
                .remedies
                .extend(turn_on(facts, &[(label, guard)], "links it"));
            proposal.advise(format!("move {} out of the condition", edge.to));
            return true;
        }
    }
    false
}

fn offer_mains(facts: &Facts<'_>, label: &Label, target: &Target, proposal: &mut Proposal) {
    if target.kind != Kind::Test {
        proposal.advise(
            "add the file that defines main to srcs; for a shared library, set linkshared = True",
        );
    } else if proposal.providers.is_empty() {
        proposal.advise("depend on the test framework's main, such as @googletest//:gtest_main");
    }
    for main in &proposal.providers {
        proposal
            .remedies
            .push(add_dep(facts, label, &main.target).among(proposal.providers.len()));
    }
}
