//! Declared, with no definition anywhere.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::failure::Certainty;
use crate::source::Shape;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let candidates = &question.candidates;
    let declared = case
        .declaration(question)
        .filter(|_| candidates.providers.is_empty() && candidates.contradicted.is_empty())?;
    // A definition in a repository that is not at hand cannot be ruled out.
    let is_unseen = |edge: &crate::bazel::Edge| {
        case.workspace()
            .repositories
            .root(&edge.to.package.repository)
            .is_none()
    };
    let owners = case.finder.owners_of(&declared.file);
    let unseen = owners
        .iter()
        .flat_map(|(owner, _)| case.targets.edges(owner))
        .find(is_unseen);
    let is_alike = |entity: &&crate::source::Entity| {
        entity.is_definition
            && entity.name.leaf.word == declared.name.leaf.word
            && entity
                .name
                .scope
                .last()
                .is_some_and(|class| declared.context.enclosing.last() == Some(&class.word))
            && !entity.is_in(&question.symbol.name.owner())
    };
    let alike = case.entities(question.symbol).find(is_alike).map(|entity| {
        format!(
            "{} at {}, which reads as another scope's",
            entity.signature(),
            entity.location()
        )
    });
    let name = question.symbol.short();
    let advice = match declared.shape {
        Shape::Variable { is_constant: true } => {
            format!(
                "its address is taken, so it needs a definition: define {name} in one source file, without its value, or make it `static constexpr` and build with --cxxopt=-std=c++17"
            )
        }
        Shape::Variable { .. } if declared.context.is_in_class => {
            format!("define {name} in one source file, or declare it `static inline`")
        }
        _ => format!(
            "define {name} in a source file{}",
            owners
                .first()
                .map(|(owner, _)| format!(" of {owner}"))
                .unwrap_or_default()
        ),
    };
    let finding = Finding::new(
        Cause::NeverDefined,
        Certainty::Likely,
        format!("{name} is declared, but never defined"),
    )
    .note("declared", format!("at {}", declared.location()))
    .note("similar", alike)
    .note("searched", super::unknown::searched(case))
    .note(
        "caution",
        unseen.map(|edge| {
            format!(
                "{} is not at hand, and was not searched",
                edge.to.package.repository
            )
        }),
    )
    .advice(advice);
    Some(finding)
}
