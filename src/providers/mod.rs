//! The symbol-provider graph: who defines and who uses what.

mod built;
mod candidates;
mod graph;
mod header_query;
mod header_ways;
mod headers;
mod index;
mod key_function;
mod listed;
mod lookup;
mod near;
mod owners;
mod presence;
mod proto_headers;
mod provider;
mod rivals;
mod scan;
mod specialisations;
mod written;

pub use candidates::{Candidates, Finder, Written};
pub use graph::{Crossing, crossings};
pub use header_query::{FileTree, HeaderQuery, IncludePath, IncluderPlace, SearchedFolder};
pub use headers::{HeaderFinder, HeaderOffer, HeaderSearch};
pub use index::Index;
pub use key_function::KeyFunction;
pub use lookup::{Match, lookup};
pub use owners::SOURCE_LISTS;
pub use presence::Presence;
pub use provider::{Provider, Rejected, Rejection, SourceLine};
pub use rivals::Rival;
pub use scan::Sighting;
