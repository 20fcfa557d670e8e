//! Against real Bazel 6, 7 and 8, real linkers and other real tools, which `.ci/run` installs.

mod bazel;
mod broken_links;
mod check;
mod daily;
mod edits;
mod evaluation;
mod formats;
mod inputs;
mod linkers;
mod names;
mod programs;
mod remote;
mod repairs;
mod rules;
mod seams;
#[path = "../support/mod.rs"]
mod support;
