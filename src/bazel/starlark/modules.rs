//! The `.bzl` files, each of which runs once.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use starlark::environment::{FrozenModule, Module};
use starlark::values::Value;

use super::globals::PRELUDE;
use super::opaque::Opaque;
use super::rules::RuleValue;
use super::run::{Load, Program, run_library};
use super::{BuildFile, RuleClass, Surroundings};
use crate::label::Label;

/// Files that load each other in a longer chain are taken as opaque.
const MAX_LOAD_DEPTH: usize = 200;

/// The functions of `local_config_` repositories that are a plain `select()` on every machine.
const ON_FLAGS: [&str; 6] = [
    "if_cuda",
    "if_cuda_clang",
    "if_cuda_clang_opt",
    "if_cuda_exec",
    "if_rocm",
    "if_sycl",
];

pub struct Library {
    pub values: FrozenModule,
    pub loads: Vec<Label>,
    /// An opaque value chose a branch, or was compiled into one.
    pub has_guessed: bool,
    pub guessed_names: BTreeSet<String>,
}

/// No thread waits for another while it holds one of these, so files that load each other cannot block.
#[derive(Default)]
struct LibrarySlot {
    loads: OnceLock<Vec<Load>>,
    program: Mutex<Option<Program>>,
    library: OnceLock<Option<Library>>,
}

#[derive(Default)]
pub struct Modules(Mutex<HashMap<Label, Arc<LibrarySlot>>>);

impl std::fmt::Debug for Modules {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Modules")
    }
}

impl Modules {
    fn slot(&self, file: &Label) -> Arc<LibrarySlot> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.entry(file.clone()).or_default().clone()
    }

    pub fn has_guessed(&self, file: &Label) -> bool {
        matches!(self.slot(file).library.get(), Some(Some(library)) if library.has_guessed)
    }

    pub fn is_guessed(&self, file: &Label, name: &str) -> bool {
        matches!(self.slot(file).library.get(), Some(Some(library)) if library.guessed_names.contains(name))
    }

    /// What a file that has run loads.
    pub fn loads_of(&self, file: &Label) -> Vec<Label> {
        match self.slot(file).library.get() {
            Some(Some(library)) => library.loads.clone(),
            _ => Vec::new(),
        }
    }
}

/// Runs the file that a `load` names, and those that it loads. `loading` are the files that wait for it.
pub fn prepare(surroundings: &dyn Surroundings, load: &Load, loading: &mut Vec<Label>) {
    let Some(file) = &load.file else { return };
    let module = surroundings.module_name(&file.package.repository);
    if loading.contains(file)
        || loading.len() > MAX_LOAD_DEPTH
        || load
            .symbols
            .iter()
            .all(|(_, name)| RuleClass::well_known(&module, name).is_some())
    {
        return;
    }
    let slot = surroundings.modules().slot(file);
    if slot.library.get().is_some() {
        return;
    }
    let Some(root) = surroundings.root(&file.package.repository) else {
        return;
    };
    let path = root.join(file.as_source().path);
    let loads = slot.loads.get_or_init(|| {
        let program = read(surroundings, file, &path);
        let loads = program.iter().flat_map(Program::loads).cloned().collect();
        *slot.program.lock().unwrap_or_else(PoisonError::into_inner) = program;
        loads
    });
    loading.push(file.clone());
    for inner in loads {
        prepare(surroundings, inner, loading);
    }
    loading.pop();
    slot.library.get_or_init(|| {
        let program = slot
            .program
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()?;
        run_library(surroundings, file, &path, program)
    });
}

pub fn read(surroundings: &dyn Surroundings, file: &Label, path: &Path) -> Option<Program> {
    // A repository rule or a configure script may be yet to write it.
    if !path.exists() {
        return None;
    }
    tracing::debug!("reading {}", path.display());
    match BuildFile::read(path) {
        Ok(read) => Some(Program::parse(surroundings, file, &read.text)),
        Err(error) => {
            surroundings.gaps().record_unread(path, error);
            None
        }
    }
}

/// The value of one loaded name, after `prepare`.
pub fn symbol<'v>(
    surroundings: &dyn Surroundings,
    file: Option<&Label>,
    name: &str,
    into: &Module<'v>,
) -> Value<'v> {
    let heap = into.heap();
    let Some(file) = file else {
        return heap.alloc(Opaque::named(name));
    };
    let module = surroundings.module_name(&file.package.repository);
    // That file has a macro with the rule's name, which takes the `.proto` files themselves.
    let is_old_macro = name == "cc_proto_library" && &*file.name == "protobuf.bzl";
    if let Some(class) = RuleClass::well_known(&module, name).filter(|_| !is_old_macro) {
        return heap.alloc(RuleValue::new(class));
    }
    // A repository rule wrote it for this machine, and an edit has to suit the others too.
    if module.contains("local_config_") && name.starts_with("if_") && !ON_FLAGS.contains(&name) {
        return heap.alloc(Opaque::named(name));
    }
    let slot = surroundings.modules().slot(file);
    let values = match slot.library.get() {
        Some(Some(library)) => &library.values,
        _ if module.ends_with("skylib") => &*PRELUDE,
        _ => return heap.alloc(Opaque::named(name)),
    };
    match values.get_option(name) {
        Ok(Some(value)) => heap.access_owned_frozen_value(&value),
        _ => heap.alloc(Opaque::named(name)),
    }
}
