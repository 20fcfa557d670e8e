//! The output tree, Starlark, the Bazel client, build events and the target graph.

mod bazelrc;
mod client;
mod discovery;
mod downloads;
pub mod edit;
pub mod events;
mod invocation;
mod options;
mod outcomes;
mod output_base;
mod outputs;
mod place;
mod release;
mod repositories;
mod server;
pub mod signals;
pub mod starlark;
mod submodules;
mod targets;
mod traces;
mod walk;
mod workspace;

pub use bazelrc::Verb;
pub use client::{Bazel, BuildCommand, Echo, RUN_BY_LINKDOC};
pub use downloads::Downloads;
pub use invocation::Invocation;
pub use options::takes_next_word;
pub use outcomes::{Outcomes, TargetEnd};
pub use output_base::{DetectedToolchain, OutputBase};
pub use outputs::{ASPECT_FOLDER, OutputTree, modified, newest};
pub use place::{Configuration, MAPPED, OutputPath, PARAMS_PATTERN, Place, split_at_objects};
pub use release::Release;
#[cfg(any(test, fuzzing))]
pub use repositories::Alone;
pub use repositories::has_marker;
pub use starlark::Kind;
pub use targets::{
    Axis, Edge, Existence, PackageTargets, PathTree, Requirement, Setup, Target, Targets,
    normalised, quotes,
};
pub use walk::is_system_folder;
pub use workspace::Workspace;
