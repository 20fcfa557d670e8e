//! What the shared libraries on the line leave undefined.

use std::path::PathBuf;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::resolve::{Definition, Resolution};
use crate::binary::{Role, Selection};
use crate::link::inputs::{Inputs, Step};
use crate::link::loader::Closure;
use crate::link::unit::{Key, UnitId};
use crate::link::{LinkLine, Linker, Locate, Reference};

/// Each reference that the linker would report, under the symbol's name and version.
pub fn unresolved(
    line: &LinkLine,
    inputs: &Inputs,
    resolution: &Resolution,
    locate: Locate<'_>,
) -> Vec<(String, Reference)> {
    if line.allows_undefined_in_libraries.unwrap_or(line.shared) {
        return Vec::new();
    }
    let sonames: HashSet<_> = inputs
        .units
        .iter()
        .filter_map(|unit| unit.soname())
        .collect();
    let mut found = Vec::new();
    for &id in &resolution.order {
        let unit = &inputs.units[id];
        let Some(dynamic) = &unit.dynamic else {
            continue;
        };
        let lacks = |key| !resolution.state(key).is_defined();
        // Only GNU ld opens the libraries that this one needs. The others assume that those define the rest.
        let is_judged =
            line.linker == Linker::Bfd || dynamic.needed.iter().all(|name| sonames.contains(name));
        let is_short = unit
            .entries
            .iter()
            .any(|entry| entry.role == Role::Undefined && !entry.weak && lacks(entry.key));
        if !is_judged
            || !is_short
            || is_dropped(line, inputs, resolution, id)
            || !line.linker.checks_shared_libraries()
        {
            continue;
        }
        let Ok(summary) = unit.file.summary(Selection::default()) else {
            continue;
        };
        let indirect =
            std::cell::LazyCell::new(|| indirect_libraries(line, inputs, resolution, locate));
        for symbol in summary
            .symbols()
            .filter(|symbol| symbol.is_strong_reference())
        {
            let key = Key::versioned(symbol.name, symbol.version);
            let is_in_output = matches!(
                resolution.state(Key::of(symbol.name)).definition,
                Definition::Strong(_) | Definition::Tentative(_)
            );
            if lacks(key) && !is_in_output && !(line.linker == Linker::Bfd && indirect.defines(key))
            {
                let version = if symbol.version.is_empty() {
                    String::new()
                } else {
                    format!("@{}", symbol.version.as_bstr())
                };
                found.push((
                    format!("{}{version}", symbol.name.as_bstr()),
                    Reference::somewhere_in(&unit.file),
                ));
            }
        }
    }
    found
}

fn is_dropped(line: &LinkLine, inputs: &Inputs, resolution: &Resolution, id: UnitId) -> bool {
    let is_forced = || {
        inputs
            .steps
            .iter()
            .any(|step| matches!(step, Step::Shared { unit, as_needed: false } if *unit == id))
    };
    let is_used = || {
        resolution.states.iter().any(|state| {
            state.definition == Definition::Shared(id as u32)
                && (state.wanted_by_object || state.wanted_by_library)
        })
    };
    line.linker.ignores_unneeded_libraries() && !is_forced() && !is_used()
}

fn indirect_libraries(
    line: &LinkLine,
    inputs: &Inputs,
    resolution: &Resolution,
    locate: Locate<'_>,
) -> Closure {
    let origin = locate(&line.output).with_file_name("");
    let expand = |directory: &PathBuf| {
        directory
            .strip_prefix("$ORIGIN")
            .map_or_else(|_| locate(directory), |rest| origin.join(rest))
    };
    let directories: Vec<_> = line
        .runtime_dirs
        .iter()
        .map(expand)
        .chain(inputs.toolchain.library_dirs.iter().cloned())
        .collect();
    let on_line: Vec<_> = inputs
        .units
        .iter()
        .filter_map(|unit| Some((unit.soname()?, unit.file.path.to_path_buf())))
        .collect();
    let taken = resolution
        .order
        .iter()
        .map(|unit| &inputs.units[*unit])
        .filter_map(|unit| Some((unit.file.path.to_path_buf(), unit.dynamic.clone()?)));
    Closure::of(taken.collect(), &on_line, &directories)
}
