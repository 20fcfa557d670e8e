//! The class was compiled with `-fno-rtti`, and its user was not.

use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::providers::{Provider, Written};
use crate::symbol::Special;

const FLAG: &str = "-fno-rtti";

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let name = &question.symbol.name;
    if !matches!(
        name.special,
        Some(Special::Typeinfo | Special::TypeinfoName)
    ) {
        return None;
    }
    // The vtable and the type information are emitted together, unless the flag is set.
    let mut sightings = facts.sightings_near(question.symbol).iter();
    let vtable = sightings.find(|near| {
        near.symbol.name.special == Some(Special::Vtable)
            && near.symbol.name.parts().eq(name.parts())
    });
    let provider = vtable
        .and_then(|vtable| facts.provider_of(vtable))
        .or_else(|| built_with_flag(facts, question));
    let (topic, owner) = match &provider {
        Some(provider) => (Topic::from(&provider.target), provider.target.to_string()),
        None => {
            let place = facts.place(&vtable?.file);
            (Topic::Object(place.clone()), place.to_string())
        }
    };
    let subject = question.subject();
    let headline = format!("{subject} needs type information that {owner} was built without");
    let mut proposal = Proposal::new(Cause::RttiMismatch, question.topics([topic]), headline);
    proposal.claim(Claim::NoObjectDefines);
    let class = name.words().join("::");
    proposal.note(
        NoteKind::Why,
        format!("{owner} has the vtable of {class} but no typeinfo, which is what {FLAG} does"),
    );
    proposal.note(
        NoteKind::SetBy,
        provider
            .as_ref()
            .and_then(|provider| facts.targets.where_set(&provider.target, FLAG)),
    );
    proposal.advise(
        if provider.as_ref().is_none_or(|own| facts.is_prebuilt(own)) {
            format!("get a build of {owner} that was made without {FLAG}")
        } else {
            format!("remove {FLAG} from the copts of {owner}")
        },
    );
    proposal.providers.extend(provider);
    proposal.advise(format!(
        "add {FLAG} to the copts of {subject}, if it uses neither dynamic_cast nor typeid"
    ));
    Some(proposal)
}

fn built_with_flag(facts: &Facts<'_>, question: &Question<'_>) -> Option<Provider> {
    let contradicted = question
        .candidates
        .contradicted
        .iter()
        .filter_map(Written::provider);
    contradicted
        .chain(question.best().cloned())
        .find(|provider| facts.targets.where_set(&provider.target, FLAG).is_some())
}
