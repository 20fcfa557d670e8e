//! The provider is in the link, but ahead of its user.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, Fix, edges};

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let linker = case
        .failure
        .link
        .as_ref()
        .map(|link| link.replay.linker)
        .filter(|linker| linker.is_one_pass())?;
    let object = question
        .best()
        .filter(|best| {
            best.is_in_link
                && !(best.is_hidden
                    && best
                        .object
                        .as_ref()
                        .is_some_and(|object| object.is_shared()))
        })?
        .object
        .as_ref()?;
    let file = object.path.file_name()?.to_string_lossy();
    let habit = if object.is_shared() {
        "with --as-needed drops a library that nothing before it uses"
    } else {
        "reads each archive once"
    };
    let workaround = Fix::flags(
        vec!["--linkopt=-fuse-ld=lld".into()],
        "works round it, since lld and mold do not depend on order; the edge is still missing",
    );
    let finding = edges::finding(
        case,
        question,
        Cause::LinkOrder,
        &question.ranking.providers,
        question.ranking.equals,
    );
    Some(
        finding
            .note(
                "why",
                format!("{file} is on the link line, but ahead of its user, and {linker} {habit}"),
            )
            .fixes([workaround]),
    )
}
