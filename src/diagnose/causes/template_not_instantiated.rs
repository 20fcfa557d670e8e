//! The template's body is out of its user's sight, and nobody instantiates it for these arguments.

use std::collections::BTreeSet;

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::Provider;
use crate::source::Entity;
use crate::symbol::{Difference, Name, Symbol, group_length, shorten};
use crate::words::listing;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let symbol = question.symbol;
    // The arguments of `operator int<int>` read as part of its type.
    let may_be_conversion = symbol
        .name
        .leaf
        .word
        .strip_prefix("operator ")
        .is_some_and(|to| {
            let parts = to.strip_suffix('>').and_then(|to| to.split_once('<'));
            to.contains("><") || parts.is_some_and(|(own, argument)| own == argument)
        });
    if !symbol.name.is_template() && !may_be_conversion {
        return None;
    }
    let bodies = facts
        .entities(symbol)
        .filter(|entity| entity.context.is_template && entity.defines(symbol));
    let bodies = Vec::from_iter(bodies);
    let body = bodies
        .iter()
        .copied()
        .find(|body| !facts.is_outranked(body, symbol));
    // No instantiation gives a body to a specialisation or an overload that has none.
    if body.is_none() && !bodies.is_empty() {
        return None;
    }
    if let Some((line, body)) = facts.linked_instantiation(question).zip(body) {
        if line.file == body.file && line.line < body.line {
            return Some(instantiated_too_early(facts, question, line, body));
        }
        if line.file == body.file || facts.surely_includes(&line.file, &body.file) {
            return None;
        }
    }
    let near = facts.near(question);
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
    let wanted = instance(&symbol.name);
    // A use beside the body makes a copy, which only an object would show.
    let is_unseen = others.is_empty() && facts.failure.link.is_none();
    let how = if is_unseen { " explicitly" } else { "" };
    let headline = format!("{wanted} is never instantiated{how}");
    let mut proposal = Proposal::new(
        Cause::TemplateNotInstantiated,
        vec![Topic::Name(wanted)],
        headline,
    );
    proposal.claim(Claim::NoObjectDefines);
    let written = body.and_then(|body| {
        Some(Provider::written(
            facts.owners_of(&body.file).into_iter().next()?,
            body,
        ))
    });
    let mut built = others.iter().filter_map(|near| near.provider.clone());
    let built = built.find(|provider| {
        written
            .as_ref()
            .is_none_or(|written| written.target == provider.target)
    });
    if let (None, Some(body)) = (&built, body) {
        proposal.cite_source(body);
    }
    proposal.providers.extend(built.or(written));
    proposal.note(
        NoteKind::Body,
        body.map(|body| {
            format!(
                "at {}, where {} does not see it",
                body.location(),
                question.subject()
            )
        }),
    );
    let existing: BTreeSet<_> = others
        .iter()
        .map(|near| instance(&near.found.name))
        .collect();
    if !existing.is_empty() {
        proposal.note(NoteKind::Instantiated, listing(&existing, 6));
    }
    advise(symbol, body, &mut proposal);
    Some(proposal)
}

/// Clang makes only the members whose bodies it has read by then.
fn instantiated_too_early(
    facts: &Facts<'_>,
    question: &Question<'_>,
    line: &Entity,
    body: &Entity,
) -> Proposal {
    let wanted = instance(&question.symbol.name);
    let headline = format!(
        "{wanted} is instantiated before the body of {}",
        question.symbol.short()
    );
    let mut proposal = Proposal::new(
        Cause::TemplateNotInstantiated,
        vec![Topic::Name(wanted)],
        headline,
    );
    proposal.claim(Claim::NoObjectDefines);
    proposal.cite_source(body);
    let owner = facts.owners_of(&body.file).into_iter().next();
    proposal
        .providers
        .extend(owner.map(|owner| Provider::written(owner, body)));
    proposal.note(NoteKind::Body, format!("at {}", body.location()));
    proposal.advise(format!(
        "move the instantiation at {} below the template's bodies",
        line.location()
    ));
    proposal
}

fn advise(symbol: &Symbol, body: Option<&Entity>, proposal: &mut Proposal) {
    let line = instantiation(symbol);
    match body.map(|body| &body.file) {
        Some(header) if !header.is_compiled() => {
            proposal.advise(format!("include {header} where the template is used, with no `extern template` for these arguments"));
            proposal.advise(format!("add {line} to a source file that includes it"));
        }
        file => {
            let file = file.map_or("the file with its body".into(), ToString::to_string);
            proposal.advise(format!("add {line} to {file}"));
            proposal.advise("move the body into the header");
        }
    }
}

/// The line that instantiates it, where its name tells that.
fn instantiation(symbol: &Symbol) -> String {
    let (name, mut text) = (&symbol.name, symbol.short());
    if name.is_template() && (name.leaf.arguments.is_none() || name.is_class_data()) {
        return format!("`template class {};`", instance(name));
    }
    // These names lack a type that the line needs.
    if text.starts_with("decltype") || name.parameters.is_none() || !name.is_template() {
        return format!("an explicit instantiation of {}", instance(name));
    }
    // A constructor has no return type, and its arguments cannot be written out.
    let (head, own) = (text.split('<').next(), format!("::{}<", name.leaf.word));
    let before_parameters = |(start, own): (usize, &str)| {
        let open = start + own.len() - 1;
        let end = open + group_length(&text[open..])?;
        text[end..].starts_with('(').then_some(open..end)
    };
    if name.is_constructor_template()
        && text.starts_with(name.words()[0])
        && head.is_some_and(|head| !head.contains(' '))
        && let Some(arguments) = text.match_indices(&own).find_map(before_parameters)
    {
        text.replace_range(arguments, "");
    }
    format!("`template {text};`")
}

/// The name up to its last template arguments: `Matrix<float>` for `Matrix<float>::Trace()`.
fn instance(name: &Name) -> String {
    let parts: Vec<_> = name.parts().collect();
    let end = parts
        .iter()
        .rposition(|part| part.arguments.is_some())
        .map_or(parts.len(), |last| last + 1);
    let mut words = Vec::new();
    for part in &parts[..end] {
        words.push(match &part.arguments {
            Some(arguments) => format!("{}<{}>", part.word, arguments.join(", ")),
            None => part.word.clone(),
        });
    }
    shorten(&words.join("::"))
}
