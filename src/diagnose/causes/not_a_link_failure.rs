//! The build failed before any link.

use crate::diagnose::{Cause, Finding};
use crate::failure::{Certainty, Failure, Stage};

pub fn explain(failure: &Failure) -> Option<Finding> {
    let Stage::Earlier { phase, error } = &failure.stage else {
        return None;
    };
    let headline = if phase.is_empty() {
        "the build failed, but not in a link".into()
    } else {
        format!("the build failed in {phase}, before any link")
    };
    Some(
        Finding::new(Cause::NotALinkFailure, Certainty::Likely, headline)
            .note("first error", (!error.is_empty()).then(|| error.clone())),
    )
}
