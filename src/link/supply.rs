//! What a link gets from its toolchain and its options, beside the build's own objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::inputs::{self, InputRole, Inputs, Step};
use super::toolchain::{is_implicit_library, toolchain_rank};
use super::{Driver, Key, LinkLine, Linker, OwnDriver, Toolchain};
use crate::binary::{Machine, Role};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Supply {
    /// Why nothing can be said of what the toolchain supplies.
    pub doubt: Option<String>,
    pub defined: BTreeSet<Key>,
    /// What `-u`, a start file or a library in the options asks of the targets.
    pub wanted: BTreeSet<Key>,
    /// `defined` is all that this link gets, and not what it adds to a plain one.
    pub is_whole: bool,
    /// Libraries and scripts that the line names, and that are not to be had.
    pub unread: Vec<String>,
    pub linker: Linker,
    pub needs_main: bool,
    pub allows_duplicates: bool,
    pub allows_undefined: bool,
    /// The link may drop a reference, or leave it to the loader.
    pub may_excuse_references: bool,
    pub wrapped: Vec<String>,
    /// From `-L`.
    pub library_dirs: Vec<PathBuf>,
    /// The toolchain's.
    pub search: Vec<PathBuf>,
}

impl Supply {
    /// Runs the driver, which is the first word. This is for an action, which has the toolchain as its input.
    pub fn of_command(words: &[BString]) -> Self {
        let Some((driver, arguments)) = words.split_first() else {
            return Self::unknown("no C++ toolchain is resolved for it".into());
        };
        let locate = &Path::to_owned;
        let driver = PathBuf::from(driver.to_string());
        let mut line = LinkLine::parse_options(arguments, locate);
        line.driver = Driver::Own(Arc::new(OwnDriver::in_action(driver.clone())));
        let machine = machine_of(&Toolchain::of(&line, Machine::Unknown, locate));
        let toolchain = Toolchain::of(&line, machine, locate);
        if !(toolchain.is_asked || (toolchain.linker == Linker::Apple && toolchain.is_here)) {
            let words = toolchain
                .complaint
                .map_or(String::new(), |words| format!(": {words}"));
            return Self::unknown(format!(
                "{} does not tell what it links{words}",
                driver.display()
            ));
        }
        line.linker = toolchain.linker;
        let inputs = inputs::load(&line, &toolchain, machine, locate, || {});
        let names = line.defined.iter().chain(&inputs.defined);
        let mut defined: BTreeSet<_> = names.map(|name| Key::of(name.as_bytes())).collect();
        for entry in inputs.units.iter().flat_map(|unit| &unit.entries) {
            if entry.role != Role::Undefined {
                defined.insert(entry.key);
            }
        }
        let mut wanted: BTreeSet<_> = line
            .kept
            .iter()
            .chain(&inputs.kept)
            .chain(&line.entry)
            .map(|name| Key::of(name.as_bytes()))
            .collect();
        let objects = inputs.units.iter().filter(|unit| unit.dynamic.is_none());
        wanted.extend(
            objects
                .flat_map(|unit| &unit.entries)
                .filter(|entry| !entry.weak && !defined.contains(&entry.key))
                .map(|entry| entry.key),
        );
        Self {
            doubt: None,
            wanted,
            defined,
            is_whole: true,
            unread: unread(&inputs, &toolchain),
            linker: toolchain.linker,
            needs_main: needs_main(&line, &inputs),
            allows_duplicates: line.allows_duplicates,
            allows_undefined: line.allows_undefined == Some(true),
            may_excuse_references: line.collects_garbage || line.shared,
            wrapped: line.wrapped,
            library_dirs: line.library_dirs,
            search: toolchain.search.libraries,
        }
    }

    fn unknown(doubt: String) -> Self {
        Self {
            doubt: Some(doubt),
            ..Self::default()
        }
    }

    /// Leaves out what a plain link has too, unless the options take some of that away, as another sysroot does.
    pub fn beyond(mut self, plain: &Self) -> Self {
        if self.defined.is_superset(&plain.defined) {
            self.defined.retain(|key| !plain.defined.contains(key));
            self.is_whole = false;
        }
        self.unread.retain(|name| !plain.unread.contains(name));
        self.search.clear();
        self
    }
}

/// By the start files, since a cross-compiler's is not this machine's.
fn machine_of(toolchain: &Toolchain) -> Machine {
    let line = LinkLine {
        items: toolchain.before.clone(),
        ..LinkLine::default()
    };
    inputs::first_object(&line, &Path::to_owned).map_or(Machine::Unknown, |(machine, _)| machine)
}

fn unread(inputs: &Inputs, toolchain: &Toolchain) -> Vec<String> {
    let mut names = Vec::new();
    for problem in inputs
        .problems
        .iter()
        .filter(|problem| problem.role != InputRole::List)
    {
        let library = problem.name.strip_prefix("-l");
        let is_standard =
            library.is_some_and(|name| is_implicit_library(name) || toolchain_rank(name).is_some());
        if !(is_standard && toolchain.builds_own_libraries) {
            names.push(problem.name.clone());
        }
    }
    names
}

fn needs_main(line: &LinkLine, inputs: &Inputs) -> bool {
    // With another entry point, the code that calls `main` may be dropped.
    if line.shared || line.entry.is_some() {
        return false;
    }
    let main = Key::of(&line.bind(b"main"));
    let calls_main = |unit: usize| {
        let mut entries = inputs.units[unit].entries.iter();
        entries.any(|entry| entry.key == main && entry.role == Role::Undefined && !entry.weak)
    };
    let has_other_entry = inputs.kept.iter().any(|name| name != "_start");
    line.linker == Linker::Apple
        || (!has_other_entry
            && inputs
                .steps
                .iter()
                .any(|step| matches!(step, Step::Load(unit) if calls_main(*unit))))
}
