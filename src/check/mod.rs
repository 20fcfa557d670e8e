//! The CI gate: its rule, its optional rules, its baseline and its settings.
//!
//! The aspect's actions describe each target. The rule runs over those files, in a further action or in `linkdoc check` itself.

mod baseline;
mod code;
mod gate;
mod graph;
mod program;
mod repository;
mod roots;
mod rule;
mod rules;
mod settings;
mod summary;
mod supplies;

pub use baseline::Baseline;
pub use gate::{Gate, Verdict};
pub use graph::LinkGraph;
pub use repository::write_tools;
pub use rule::Report;
pub use rules::OptionalRule;
pub use settings::Settings;
pub use summary::summarize;
