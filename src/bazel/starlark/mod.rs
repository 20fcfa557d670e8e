//! Runs BUILD, `.bzl` and repository files as Bazel's loading phase would, and records the rules that they call.
//!
//! No rule's implementation runs. What cannot be loaded is an opaque value, and whatever that touches says so.

mod arguments;
mod calls;
mod convert;
mod depset;
mod glob;
mod globals;
mod guesses;
mod known;
mod label_value;
mod limits;
mod modules;
mod opaque;
mod operators;
mod package_functions;
mod record;
mod rules;
mod run;
mod statements;
mod values;

use std::path::{Path, PathBuf};

pub use calls::{BuildFile, Call, list_literals};
pub use glob::matches as glob_matches;
pub use known::{Kind, RuleClass};
#[cfg(not(fuzzing))]
pub use limits::current_file;
pub use limits::in_parallel;
pub use modules::Modules;
pub use record::{Attributes, Basis, Declaration, Evaluation, Purpose};
pub use run::evaluate;
pub use values::{ArgumentPlace, Branch, Condition, Guard, Item, Values};

use crate::evidence::Gaps;
use crate::label::{Label, Package, Repository};

/// What evaluation has to know of the workspace.
pub trait Surroundings: Sync {
    /// Reads a label as a file in `base` writes it.
    fn label(&self, text: &str, base: &Package) -> Option<Label>;
    /// `None` for a repository that is not on disk.
    fn root(&self, repository: &Repository) -> Option<PathBuf>;
    /// The name that a repository goes by in public, where the workspace gives it another.
    fn module_name(&self, repository: &Repository) -> String;
    fn is_ignored(&self, repository: &Repository, folder: &Path) -> bool;
    /// An argument of `repo()` in REPO.bazel.
    fn repository_default(&self, _repository: &Repository, _name: &str) -> Option<&Values> {
        None
    }
    /// Whether a BUILD file of the workspace can write a label of this repository.
    fn has_name_for(&self, _repository: &Repository) -> bool {
        true
    }
    fn modules(&self) -> &Modules;
    fn gaps(&self) -> &Gaps;
    /// Is told of each call as it is made, since a WORKSPACE file loads from what it has just declared.
    fn learn(&self, _declaration: &Declaration) {}
}
