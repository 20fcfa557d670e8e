//! A link line, its ordered inputs, a replay of symbol resolution, and what that leaves unresolved. Knows no Bazel.

mod builtin;
mod elsewhere;
mod inputs;
mod line;
mod linker;
mod loader;
mod reference;
mod replay;
mod runtime;
mod script;
mod search;
mod supply;
mod toolchain;
mod unit;

use std::path::{Path, PathBuf};

pub use builtin::{is_linker_defined, is_replaceable};
pub use elsewhere::library_elsewhere;
pub use inputs::{InputProblem, InputRole, Trouble};
pub use line::{LineItem, LinkLine, read_arguments};
pub use linker::Linker;
pub use loader::{LoadCheck, check_libraries, check_load};
pub use reference::{Reference, references_in};
pub use replay::{KeyTable, LinkInput, Refusal, Replay, Sketch, SketchOutcome, Unresolved, replay};
pub use runtime::Runtime;
pub use script::{VersionScript, script_inputs};
pub use search::{SearchPath, SystemLibrary};
pub use supply::Supply;
pub use toolchain::{Driver, OwnDriver, Toolchain, toolchain_rank};
pub use unit::Key;

/// Finds on this disk a path that a link line names.
pub type Locate<'a> = &'a (dyn Fn(&Path) -> PathBuf + Sync);
