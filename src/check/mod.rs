//! The CI gate: its rule, its baseline and its settings.
//!
//! The rule runs only inside the aspect's actions. `linkdoc check` applies that aspect and explains what it reports.

mod baseline;
mod gate;
mod repository;
mod rule;
mod settings;
mod summary;

pub use baseline::Baseline;
pub use gate::{Gate, Verdict};
pub use repository::write_tools;
pub use rule::Report;
pub use settings::Settings;
pub use summary::NameSummary;
