//! The build failed, and not in a link.

use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Stage;

pub fn propose(facts: &Facts<'_>) -> Option<Proposal> {
    let Stage::Elsewhere(error) = &facts.failure.stage else {
        return None;
    };
    let headline = match error.as_ref().and_then(|error| error.phase) {
        Some(phase) => format!("the build failed in {phase}, and not in a link"),
        None => "the log does not end well, and shows no failed link".to_owned(),
    };
    let mut proposal = Proposal::new(Cause::NotALinkFailure, Vec::new(), headline);
    proposal.note(
        NoteKind::FirstError,
        error.as_ref().map(|error| error.text.clone()),
    );
    Some(proposal)
}
