//! The output tree, BUILD syntax, the Bazel client, build events and the target graph.

mod bazelrc;
mod client;
pub mod events;
mod output_base;
mod outputs;
mod place;
mod repositories;
mod server;
pub mod starlark;
mod targets;
mod walk;
mod workspace;

pub use client::Bazel;
pub use output_base::{DetectedToolchain, OutputBase};
pub use outputs::{OutputTree, modified, newest};
pub use place::{Configuration, OutputPath, PARAMS_PATTERN, Place, split_at_objects};
pub use targets::{Edge, Existence, Kind, Switch, Target, Targets};
pub use workspace::Workspace;
