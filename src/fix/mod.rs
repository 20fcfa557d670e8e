//! Fixes made into edits of BUILD text, and the loop that proves them by building.

mod batch;
mod build;
mod changes;
mod further;
mod rounds;
mod selection;
mod verdict;
mod writing;

pub use build::Build;
pub use changes::Changes;
pub use further::{Expedition, Explorer};
pub use rounds::{Attempt, Event, Repair, Repaired};
pub use selection::FixPicker;
pub use verdict::Round;
pub use writing::replace_file;
