//! What the shared libraries on the line leave undefined.

use std::cell::LazyCell;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::Found;
use super::resolve::Definition;
use super::users::{ResolvedLink, definer};
use crate::binary::{Role, Selection};
use crate::link::inputs::Step;
use crate::link::loader::Closure;
use crate::link::unit::{Key, UnitId};
use crate::link::{Linker, Locate, Reference, Toolchain};

/// Adds each reference that the linker would report, under the symbol's name and version.
pub fn add_unresolved(
    link: ResolvedLink<'_>,
    toolchain: &Toolchain,
    locate: Locate<'_>,
    found: &mut Found,
) {
    let line = link.line;
    if line.allows_undefined_in_libraries.unwrap_or(line.shared)
        || !toolchain.checks_shared_libraries()
    {
        return;
    }
    let sonames: HashSet<_> = link.units.iter().filter_map(|unit| unit.soname()).collect();
    let indirect = LazyCell::new(|| indirect_libraries(link, toolchain, locate));
    for &id in &link.resolution.order {
        if !is_judged(link, id, &sonames) {
            continue;
        }
        let unit = &link.units[id];
        let summary = match unit.file.summary(Selection::default()) {
            Ok(summary) => summary,
            Err(error) => {
                found.problems.push(unit.problem(&error));
                continue;
            }
        };
        for symbol in summary
            .symbols()
            .filter(|symbol| symbol.is_strong_reference())
        {
            let key = Key::versioned(symbol.name, symbol.version);
            let is_in_output =
                definer(link.resolution.state(Key::of(symbol.name)).definition).is_some();
            if link.resolution.state(key).is_defined() || is_in_output {
                let state = link.resolution.state(Key::of(symbol.name));
                if is_in_output && state.hidden {
                    found
                        .unmodelled
                        .get_or_insert("a shared library's reference to a hidden symbol".into());
                }
                continue;
            }
            if line.linker == Linker::Bfd && indirect.defines(key) {
                if let Some(name) = &indirect.undeclared {
                    found
                        .unmodelled
                        .get_or_insert(format!("whether the sandbox had {name}"));
                }
                continue;
            }
            let at = if symbol.version.is_empty() { "" } else { "@" };
            let name = format!("{}{at}{}", symbol.name.as_bstr(), symbol.version.as_bstr());
            found.add(name, Reference::somewhere_in(&unit.file));
        }
    }
}

/// Whether a unit is a library that lacks something, and that the linker holds to account.
fn is_judged(link: ResolvedLink<'_>, id: UnitId, sonames: &HashSet<String>) -> bool {
    let unit = &link.units[id];
    let Some(dynamic) = &unit.dynamic else {
        return false;
    };
    // Only GNU ld opens the libraries that this one needs. The others assume that those define the rest.
    if link.line.linker != Linker::Bfd && !dynamic.needed.iter().all(|name| sonames.contains(name))
    {
        return false;
    }
    let mut references = unit
        .entries
        .iter()
        .filter(|entry| entry.role == Role::Undefined && !entry.weak);
    references.any(|entry| {
        let state = link.resolution.state(entry.key);
        !state.is_defined() || state.hidden
    }) && !is_dropped(link, id)
}

fn is_dropped(link: ResolvedLink<'_>, id: UnitId) -> bool {
    if !link.line.linker.ignores_unneeded_libraries() {
        return false;
    }
    let mut steps = link.inputs.steps.iter();
    let is_forced =
        steps.any(|step| matches!(step, Step::Shared { unit, as_needed: false } if *unit == id));
    !is_forced
        && !link.resolution.states.iter().any(|state| {
            state.definition == Definition::Shared(id as u32)
                && (state.wanted_by_object || state.wanted_by_library)
        })
}

/// The libraries that those on the line need, as GNU ld finds them.
pub fn indirect_libraries(
    link: ResolvedLink<'_>,
    toolchain: &Toolchain,
    locate: Locate<'_>,
) -> Closure {
    let origin = locate(&link.line.output).with_file_name("");
    let mut directories = Vec::new();
    for directory in &link.line.runtime_dirs {
        directories.push(match directory.strip_prefix("$ORIGIN") {
            Ok(rest) => origin.join(rest),
            Err(_) => locate(directory),
        });
    }
    directories.extend(toolchain.search.libraries.iter().cloned());
    let mut on_line = Vec::new();
    for unit in link.units {
        on_line.extend(
            unit.soname()
                .map(|soname| (soname, unit.file.path.to_path_buf())),
        );
    }
    let mut taken = Vec::new();
    for unit in link.resolution.order.iter().map(|unit| &link.units[*unit]) {
        taken.extend(
            unit.dynamic
                .clone()
                .map(|dynamic| (unit.file.path.to_path_buf(), dynamic)),
        );
    }
    Closure::of(taken, &on_line, &directories)
}
