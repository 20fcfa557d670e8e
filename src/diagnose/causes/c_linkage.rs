//! `extern "C"` on one side only.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::symbol::Difference;

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let near = case
        .near(question)
        .first()
        .filter(|near| near.difference == Difference::Linkage)?;
    let wants_cpp = question.symbol.name.parameters.is_some();
    let declared = case
        .declaration(question)
        .map(|declared| declared.location());
    let (subject, owner) = (question.subject(), near.owner());
    let (headline, advice) = if wants_cpp {
        let place = declared.as_ref().map_or("its declaration".into(), |place| {
            format!("the declaration at {place}")
        });
        (
            format!("{subject} calls C code in {owner} through a C++ declaration"),
            format!(
                "put {place} in extern \"C\" {{ }}; in a header that C also reads, guard that with #ifdef __cplusplus"
            ),
        )
    } else {
        (
            format!("{subject} calls a C name, and {owner} defines it as C++"),
            format!(
                "declare it extern \"C\" before the definition at {}, best by including the header that does so",
                near.location
            ),
        )
    };
    let language = |is_cpp| if is_cpp { "C++" } else { "C" };
    let finding = Finding::new(Cause::CLinkage, near.certainty, headline)
        .compare(
            format!("{} ({})", question.symbol.short(), language(wants_cpp)),
            format!("{} ({})", near.found.short(), language(!wants_cpp)),
        )
        .providers(near.provider.clone())
        .note("declared", declared.map(|place| format!("at {place}")))
        .note("defined", format!("at {}", near.location))
        .advice(advice);
    Some(finding)
}
