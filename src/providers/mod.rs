//! The symbol-provider graph: who defines and who uses what.

mod built;
mod candidates;
mod graph;
mod index;
mod lookup;
mod presence;
mod scan;
mod system;
mod written;

pub use candidates::{Candidates, Finder, Provider, Rejected};
pub use graph::{Crossing, crossings};
pub use index::Index;
pub use lookup::{Match, lookup};
pub use presence::Presence;
pub use scan::Sighting;
pub use system::{SystemLibrary, libraries as system_libraries};
pub use written::{has_macro_calls, key_function};
