//! linkdoc explains Bazel link failures. It is a command-line tool, and this library has no other interface.
//!
//! Each module knows only those before it in this order: `words`, `file_kind`, `label`, `evidence`,
//! `symbol`, `binary`, `link`, `bazel`, `source`, `failure`, `providers`, `diagnose`, `fix`, `check`,
//! `report`, `cli`. docs/design.md says what each is for.

mod bazel;
mod binary;
mod check;
mod cli;
mod diagnose;
mod evidence;
mod failure;
mod file_kind;
mod fix;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod label;
mod link;
mod providers;
mod report;
mod source;
mod symbol;
mod words;

pub use cli::main;
