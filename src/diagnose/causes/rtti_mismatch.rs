//! The class was compiled with `-fno-rtti`, and its user was not.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding};
use crate::failure::Certainty;
use crate::providers::Provider;
use crate::symbol::Special;

const FLAG: &str = "-fno-rtti";

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let name = Some(&question.symbol.name).filter(|name| {
        matches!(
            name.special,
            Some(Special::Typeinfo | Special::TypeinfoName)
        )
    })?;
    // The vtable and the type information are emitted together, unless the flag is set.
    let vtable = case.finder.index.near(question.symbol).iter().find(|near| {
        near.symbol.name.special == Some(Special::Vtable)
            && near.symbol.name.parts().eq(name.parts())
    });
    let from_source = || {
        let contradicted = question
            .candidates
            .contradicted
            .iter()
            .filter_map(|written| Some(Provider::written(written.owner.clone()?, written.entity)));
        contradicted
            .chain(question.best().cloned())
            .find(|provider| case.targets.where_set(&provider.target, FLAG).is_some())
    };
    let provider = vtable
        .and_then(|vtable| case.finder.provider_of(vtable)?.ok())
        .or_else(from_source);
    let owner = provider
        .as_ref()
        .map(|provider| provider.target.to_string())
        .or_else(|| Some(case.workspace().place(&vtable?.file).to_string()))?;
    let class = name.words().join("::");
    let finding = Finding::new(
        Cause::RttiMismatch,
        if vtable.is_some() {
            Certainty::Proven
        } else {
            Certainty::Likely
        },
        format!(
            "{} needs type information that {owner} was built without",
            question.subject()
        ),
    )
    .note(
        "why",
        format!("{owner} has the vtable of {class} but no typeinfo, which is what {FLAG} does"),
    )
    .note(
        "set by",
        provider
            .as_ref()
            .and_then(|provider| case.targets.where_set(&provider.target, FLAG)),
    )
    .providers(provider)
    .advice(format!("remove {FLAG} from the copts of {owner}"))
    .advice(format!(
        "add {FLAG} to the copts of {}, if it uses neither dynamic_cast nor typeid",
        question.subject()
    ));
    Some(finding)
}
