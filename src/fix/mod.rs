//! Fixes made into edits of BUILD text, and the loop that proves them by building.

mod changes;
mod rounds;
mod selection;

pub use changes::{Changes, replace_file};
pub use rounds::{Attempt, Build, Event, Repair, Repaired, Round};
pub use selection::FixPicker;
