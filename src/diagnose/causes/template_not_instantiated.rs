//! The template's body is out of its user's sight, and nobody instantiates it for these arguments.

use std::collections::BTreeSet;

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, listing};
use crate::failure::Certainty;
use crate::providers::Provider;
use crate::symbol::{Difference, Name, Symbol, shorten};

/// The name up to its last template arguments: `Matrix<float>` for `Matrix<float>::Trace()`.
fn instance(name: &Name) -> String {
    let parts: Vec<_> = name.parts().collect();
    let end = parts
        .iter()
        .rposition(|part| part.arguments.is_some())
        .map_or(0, |last| last + 1);
    let spell = |part: &&crate::symbol::Part| {
        part.arguments
            .as_ref()
            .map_or(part.word.clone(), |arguments| {
                format!("{}<{}>", part.word, arguments.join(", "))
            })
    };
    shorten(
        &parts[..end]
            .iter()
            .map(spell)
            .collect::<Vec<_>>()
            .join("::"),
    )
}

fn line_to_add(symbol: &Symbol) -> String {
    if symbol.name.leaf.arguments.is_some() && !symbol.name.is_class_data() {
        format!("template {};", symbol.short())
    } else {
        format!("template class {};", instance(&symbol.name))
    }
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let symbol = Some(question.symbol).filter(|symbol| symbol.name.is_template())?;
    let body = case.entities(symbol).find(|entity| {
        entity.is_definition && entity.context.is_template && entity.fits_exactly(symbol)
    });
    let near = case.near(question);
    let others: Vec<_> = near
        .iter()
        .filter(|near| near.difference == Difference::TemplateArguments)
        .collect();
    let has_same_arguments = near.iter().any(|near| {
        matches!(
            near.difference,
            Difference::Parameters | Difference::Qualifiers
        )
    });
    if body.is_none() && (others.is_empty() || has_same_arguments) {
        return None;
    }
    let from_body = || {
        body.and_then(|body| {
            Some(Provider::written(
                case.finder.owners_of(&body.file).into_iter().next()?.0,
                body,
            ))
        })
    };
    let built = others
        .iter()
        .filter_map(|near| near.provider.clone())
        .find(|provider| from_body().is_none_or(|own| own.target == provider.target));
    let existing: BTreeSet<_> = others
        .iter()
        .map(|near| instance(&near.found.name))
        .collect();
    let file = body.map_or("the file with its body".into(), |body| {
        body.file.to_string()
    });
    let is_header = body.is_some_and(|body| !body.file.is_compiled());
    let finding =
        Finding::new(
            Cause::TemplateNotInstantiated,
            if built.is_some() { Certainty::Proven } else { Certainty::Likely },
            format!("{} is never instantiated", instance(&symbol.name)),
        )
        .providers(built.or_else(from_body))
        .note("body", body.map(|body| format!("at {}, where {} does not see it", body.location(), question.subject())))
        .note("instantiated", (!existing.is_empty()).then(|| listing(&existing, 6)))
        .advice(is_header.then(|| {
            format!("include {file} where the template is used, with no `extern template` for these arguments")
        }))
        .advice(format!(
            "add `{}` to {}",
            line_to_add(symbol),
            if is_header { "a source file that includes it" } else { &file }
        ))
        .advice((!is_header).then(|| "move the body into the header".to_owned()));
    Some(finding)
}
