//! The command line, with no tool beyond a C++ compiler.

mod advice;
mod bad_input;
mod checkout;
mod choosers;
mod conditions;
mod damaged_logs;
mod edits;
mod entrances;
mod evidence;
mod explain;
mod exposure;
mod fakes;
mod fix;
mod formats;
mod generated;
mod guarded_sources;
mod header_trees;
mod headers;
mod host_libraries;
mod key_functions;
mod layout;
mod libraries;
mod logs;
mod look_alikes;
mod macro_arguments;
mod macro_switches;
mod macros;
mod mains;
mod manual;
mod namesakes;
mod new_sources;
mod other_languages;
mod other_systems;
mod plugins;
mod portability;
mod prototypes;
mod provisos;
mod queries;
mod refusals;
mod repositories;
mod safety;
mod searches;
mod setups;
mod source_matching;
mod spellings;
#[path = "../support/mod.rs"]
mod support;
mod templates;
mod unseen_definitions;
mod wrapper;

use support::{Folder, project};

const PARAMS: &str = "bazel-out/k8-opt/bin/xla/tools/show_literal-2.params";
const CACHE_ARCHIVE: &str = "bazel-out/k8-opt/bin/xla/stream_executor/libexecutor_cache.a";
const CUDA_BUILD: &str = "xla/stream_executor/cuda/BUILD";
const EDGE: &str =
    "//xla/stream_executor/cuda:cuda_platform -> //xla/stream_executor:executor_cache";

/// A scratch copy of the miniature of XLA, with the outputs of its failed build.
fn xla() -> Folder {
    let folder = Folder::new();
    Folder::at(project("fixtures/xla"))
        .run(&format!("cp -Rp . '{}'", folder.root.display()))
        .exits(0);
    folder
}
