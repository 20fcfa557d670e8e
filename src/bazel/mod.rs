//! The output tree, BUILD syntax, the Bazel client and the target graph.

mod bazelrc;
mod client;
mod outputs;
mod repositories;
pub mod starlark;
mod targets;
mod walk;
mod workspace;

pub use client::Bazel;
pub use outputs::{OutputPath, OutputTree, Place, modified};
pub use targets::{Edge, Existence, Kind, Switch, Target, Targets};
pub use workspace::Workspace;
