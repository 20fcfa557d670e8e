//! A near definition differs in parameters, qualifiers, scope or spelling.

use crate::diagnose::facts::{Facts, Near, Question};
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::source::Entity;
use crate::symbol::Difference;

fn wording(difference: &Difference) -> Option<&'static str> {
    match difference {
        Difference::Parameters => Some("with other parameters"),
        Difference::Qualifiers => Some("with other qualifiers"),
        Difference::Scope => Some("in another scope"),
        Difference::Spelling => Some("under another spelling"),
        _ => None,
    }
}

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let mut misses = facts
        .near(question)
        .iter()
        .filter(|near| wording(&near.difference).is_some() && !facts.is_sibling(question, near));
    let near = misses.next()?;
    let name = question.symbol.name.words().join("::");
    let headline = format!(
        "{} defines {name} {}",
        near.owner(),
        wording(&near.difference)?
    );
    let mut proposal = Proposal::new(
        Cause::SignatureMismatch,
        vec![question.name_topic()],
        headline,
    );
    proposal.cite(&near.assumptions);
    proposal.claim(Claim::NoObjectDefines);
    proposal.comparison = Some((question.symbol.short(), near.found.short()));
    proposal.providers.extend(near.provider.clone());
    let declared = facts.declaration(question).map(Entity::location);
    proposal.note(
        NoteKind::Declared,
        declared.as_ref().map(|place| format!("at {place}")),
    );
    proposal.note(NoteKind::Defined, format!("at {}", near.location));
    if let Some(rival) = misses.find(|other| is_rival(near, other)) {
        proposal.note(
            NoteKind::AlsoNear,
            format!("{} at {}", rival.found.short(), rival.location),
        );
        proposal.cite_resemblance();
    }
    if !near.is_in_link {
        proposal.note(
            NoteKind::Note,
            format!(
                "{} is not in this link, so a dep on it is needed too",
                near.owner()
            ),
        );
    }
    // Only the declaration shows that this is no overload in its own right.
    let declaration = match declared {
        Some(place) => format!("the declaration at {place}"),
        None => {
            proposal.cite_resemblance();
            "the declaration".to_owned()
        }
    };
    if near
        .provider
        .as_ref()
        .is_none_or(|provider| facts.is_prebuilt(provider))
    {
        let why = format!(
            "{} is prebuilt, so {declaration} seems to be from another release",
            near.location
        );
        proposal.note(NoteKind::Why, why);
        let used = facts.declaration(question).map(|declared| &declared.file);
        // Whole, since the library's name for it may be another.
        let mut files = facts
            .outlines(question.symbol)
            .into_iter()
            .map(|outline| &outline.file);
        let other = files.find(|file| {
            let has_it = |entity: &Entity| entity.fits_exactly(&near.found);
            !file.is_compiled()
                && Some(*file) != used
                && facts.outline(file).entities.iter().any(has_it)
        });
        proposal.advise(match other {
            Some(other) => {
                format!("compile against {other}, which may be the library's own header")
            }
            None => "compile against the headers that came with the library".to_owned(),
        });
        proposal.advise("link the release of the library that the headers are from");
        return Some(proposal);
    }
    proposal.advise(format!(
        "make the definition at {} agree with {declaration}",
        near.location
    ));
    Some(proposal)
}

fn is_rival(near: &Near, other: &Near) -> bool {
    other.difference == near.difference
        && other.found.name != near.found.name
        && other.is_in_link == near.is_in_link
        && other.provider.as_ref().map(|provider| provider.is_built())
            == near.provider.as_ref().map(|provider| provider.is_built())
}
