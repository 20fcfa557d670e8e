//! A target uses a library that only another of its deps brings in.

use super::edges::Planner;
use super::observed::{add_holder, blamed};
use crate::bazel::Place;
use crate::diagnose::proposal::{Offer, Proposal};
use crate::diagnose::{Blamed, Cause, NoteKind};
use crate::failure::{Holder, Use};
use crate::label::Label;

pub fn propose(
    planner: &Planner<'_>,
    user: &Label,
    holder: &Holder,
    uses: &[(String, Place)],
    is_contested: bool,
) -> Proposal {
    let provider = &holder.target;
    let headline = format!("{user} uses {provider}, but depends on it only through others");
    let mut proposal = Proposal::new(
        Cause::IndirectDep,
        vec![user.into(), provider.into()],
        headline,
    );
    for (name, place) in uses {
        proposal.symbols.push(Blamed {
            uses: vec![Use::somewhere_in(place.clone())],
            ..blamed(name, holder)
        });
    }
    add_holder(&mut proposal, holder);
    let mut remedy = planner.direct_edge(user, &proposal.providers, &proposal.symbols);
    if remedy.offer == Offer::OneOfSeveral {
        proposal.note(
            NoteKind::Caution,
            format!(
                "{provider} comes only under a condition, so the edge may belong in a select()"
            ),
        );
    }
    if is_contested {
        proposal.note(NoteKind::Caution, format!("another target defines some of what {provider} does, and the edge may change which comes first"));
        remedy.offer = Offer::OneOfSeveral;
    }
    proposal.remedies.push(remedy);
    proposal
}
