//! What a fact takes for granted, and what could not be looked at. Every layer above adds to these.

mod assumption;
mod gap;
mod warning;

pub use assumption::{Assumption, Assumptions, Certainty};
pub use gap::{Gap, Gaps, Limit};
pub use warning::Warning;
