//! What a linker refuses although every symbol resolves.

use std::path::PathBuf;

use rayon::prelude::*;

use super::liveness::Liveness;
use super::objects::collects_garbage;
use super::resolve::Definition;
use super::users::{ResolvedLink, definer};
use crate::binary::{Addressing, FixedRelocation, Format, ObjectFile, fixed_relocations};
use crate::link::unit::{Key, UnitId};
use crate::link::{InputProblem, LineItem, Linker, Toolchain};

#[derive(Clone, Debug)]
pub enum Refusal {
    /// An object has a relocation that this kind of output cannot.
    FixedCode {
        file: ObjectFile,
        relocation: &'static str,
        symbol: Option<String>,
    },
    /// GNU ld has no `--start-lib`.
    StartLib,
    /// A static link names this shared object.
    SharedInStatic(String),
    /// Under `--no-undefined-version`, a version script exports a name that nothing defines.
    UnknownExport { script: PathBuf, name: String },
    /// The driver's own words, when it was asked.
    Driver(String),
}

/// Those that the line and its scripts show.
pub fn of_options(link: ResolvedLink<'_>, toolchain: &Toolchain) -> Vec<Refusal> {
    let line = link.line;
    let mut refusals = Vec::from_iter(toolchain.complaint.clone().map(Refusal::Driver));
    // Bazel writes --start-lib only for a linker that has it, which outweighs a guess at GNU ld.
    if line.linker == Linker::Bfd
        && !toolchain.linker_is_assumed
        && line.items.contains(&LineItem::StartLib)
    {
        refusals.push(Refusal::StartLib);
    }
    if line.linker == Linker::Mold {
        return refusals;
    }
    refusals.extend(
        link.inputs
            .shared_in_static
            .iter()
            .cloned()
            .map(Refusal::SharedInStatic),
    );
    if line.checks_version_scripts && link.inputs.problems.is_empty() {
        for (path, script) in &link.inputs.version_scripts {
            for name in &script.raw_names {
                if link.resolution.state(Key::of(name.as_bytes())).definition == Definition::None {
                    let (script, name) = (path.clone(), name.clone());
                    refusals.push(Refusal::UnknownExport { script, name });
                }
            }
        }
    }
    refusals
}

/// The first impossible relocation of each object. It reads every relocation, so it is the last thing tried.
pub fn of_relocations(
    link: ResolvedLink<'_>,
    toolchain: &Toolchain,
    problems: &mut Vec<InputProblem>,
) -> Vec<Refusal> {
    let line = link.line;
    if !(line.shared || toolchain.makes_pie) || line.is_relocatable {
        return Vec::new();
    }
    let objects: Vec<_> = link
        .objects()
        .filter(|unit| link.units[*unit].format == Format::Elf)
        .collect();
    let results: Vec<_> = objects
        .par_iter()
        .map(|&unit| (unit, suspects(link, unit)))
        .collect();
    let mut liveness = None;
    let mut refusals = Vec::new();
    for (unit, result) in results {
        let suspects = result.unwrap_or_else(|error| {
            problems.push(link.units[unit].problem(&error));
            Vec::new()
        });
        for relocation in suspects {
            if collects_garbage(link) {
                let liveness =
                    liveness.get_or_insert_with(|| Liveness::new(link, std::iter::empty()));
                if !liveness.is_live(unit, relocation.section) {
                    continue;
                }
            }
            refusals.push(Refusal::FixedCode {
                file: link.units[unit].file.clone(),
                relocation: relocation.name,
                symbol: relocation.symbol,
            });
            break;
        }
    }
    refusals
}

fn suspects(link: ResolvedLink<'_>, unit: UnitId) -> anyhow::Result<Vec<FixedRelocation>> {
    let file = &link.units[unit].file;
    let mut relocations = fixed_relocations(&file.open()?)?;
    relocations.retain(|relocation| is_impossible(link, relocation));
    if !relocations.is_empty() {
        let discarded = link.discarded(unit, &file.layout()?);
        relocations.retain(|relocation| !discarded[relocation.section]);
    }
    Ok(relocations)
}

fn is_impossible(link: ResolvedLink<'_>, relocation: &FixedRelocation) -> bool {
    let line = link.line;
    let name = relocation.symbol.as_deref().unwrap_or("");
    let state = link.resolution.state(Key::of(name.as_bytes()));
    match relocation.addressing {
        // A name from an option or a script may be a plain number, and so is an absent weak one.
        Addressing::Narrow => {
            let is_global = link.resolution.slot(Key::of(name.as_bytes())).is_some();
            state.definition != Definition::Given
                && (!is_global || state.is_defined() || line.shared)
        }
        Addressing::ProgramThreadLocal => line.shared,
        Addressing::Relative if !line.shared || state.hidden => false,
        Addressing::Relative => match definer(state.definition) {
            Some(unit) => {
                !line.binds_locally
                    && line.dynamic_lists.is_empty()
                    && link.exports(unit, name, true)
            }
            None => state.definition != Definition::Given && !crate::link::is_linker_defined(name),
        },
    }
}
