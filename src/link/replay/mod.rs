//! Replays a link far enough to know what the linker would report.

mod duplicates;
mod libraries;
mod liveness;
mod objects;
mod refusals;
mod resolve;
mod sketch;
mod users;

use std::collections::BTreeMap;

use bstr::ByteSlice;

pub use self::duplicates::Clash;
pub use self::refusals::Refusal;
use self::resolve::{Resolution, resolve};
pub use self::sketch::{KeyTable, Sketch, SketchOutcome};
use self::users::{ResolvedLink, Roots};
use super::builtin::is_always_defined;
use super::inputs::{self, InputProblem, Inputs};
use super::unit::{Key, Unit};
use super::{LinkLine, Linker, Locate, Reference, Runtime, SearchPath, Toolchain, VersionScript};
use crate::binary::{Format, Machine, ObjectFile, Role};
use crate::evidence::{Assumption, Assumptions};

/// Enough to tell header code from a file's own, without holding every call of a popular function.
const MAX_REFERENCES_PER_OBJECT: usize = 4;

#[derive(Debug)]
pub struct Unresolved {
    pub name: String,
    pub version: Option<String>,
    pub references: Vec<Reference>,
    /// An input defines it, out of the user's reach.
    pub is_on_line: bool,
    /// A reference has hidden visibility, so no shared library can meet it.
    pub is_hidden: bool,
}

/// An object or shared library that the line offers.
#[derive(Clone, Debug)]
pub struct LinkInput {
    pub file: ObjectFile,
    pub is_shared: bool,
    pub is_taken: bool,
    /// It defines one of the undefined names, out of the user's reach.
    pub has_undefined_name: bool,
}

#[derive(Debug, Default)]
pub struct Replay {
    pub toolchain: Toolchain,
    pub undefined: Vec<Unresolved>,
    pub duplicates: Vec<Clash>,
    pub refusals: Vec<Refusal>,
    pub problems: Vec<InputProblem>,
    pub inputs: Vec<LinkInput>,
    pub search: SearchPath,
    /// The sonames that the shared libraries on the line name.
    pub needed: Vec<String>,
    /// Each with its name on the line.
    pub version_scripts: Vec<(std::path::PathBuf, VersionScript)>,
    pub lacks_system_libraries: bool,
    /// What all of it takes for granted about the line. The toolchain has its own.
    pub assumptions: Assumptions,
}

impl Replay {
    pub fn linker(&self) -> Linker {
        self.toolchain.linker
    }
}

/// The undefined names so far, each as `name` or `name@version`.
#[derive(Default)]
struct Found {
    names: BTreeMap<String, Vec<Reference>>,
    /// Inputs that were sound at first, and could not be read again.
    problems: Vec<InputProblem>,
    /// Something that a linker may refuse, and that the replay lets pass.
    unmodelled: Option<String>,
}

impl Found {
    fn add(&mut self, name: String, reference: Reference) {
        let references = self.names.entry(name).or_default();
        let from_this_file = references
            .iter()
            .rev()
            .take_while(|earlier| earlier.file == reference.file);
        if from_this_file.count() < MAX_REFERENCES_PER_OBJECT {
            references.push(reference);
        }
    }
}

/// From `after_reading` on, it leaves most cores idle.
pub fn replay(line: &LinkLine, locate: Locate<'_>, after_reading: impl FnOnce()) -> Replay {
    let _phase = tracing::debug_span!("replay", output = %line.output.display()).entered();
    let host = (Machine::from_triple(std::env::consts::ARCH), Format::Elf);
    let (machine, format) = inputs::first_object(line, locate).unwrap_or(host);
    let mut line = line.clone();
    if format == Format::MachO {
        line.linker = Linker::Apple;
    }
    if line.linker == Linker::Apple {
        line.allows_undefined = line.apple_allows_undefined.or(line.allows_undefined);
    }
    if !line.linker.is_elf() {
        line.reported_linker = None;
    }
    let toolchain = Toolchain::of(&line, machine, locate);
    line.linker = toolchain.linker;
    tracing::debug!(
        linker = %line.linker,
        linker_is_assumed = toolchain.linker_is_assumed,
        driver_was_asked = toolchain.is_asked,
        "search path: {:?}",
        toolchain.search.libraries
    );

    let mut inputs = inputs::load(&line, &toolchain, machine, locate, after_reading);
    if line.linker == Linker::Lld {
        // lld has no plug-in for gcc, and sees no symbol in such an object.
        for unit in &mut inputs.units {
            if unit.format == Format::GccIntermediate {
                unit.entries.clear();
            }
        }
    }
    let required = required_names(&line, &inputs);
    let wanted = wanted_keys(&line, &inputs, &required);
    let given: Vec<_> = line
        .defined
        .iter()
        .chain(&inputs.defined)
        .map(|name| key(&line, name))
        .collect();
    let resolution = resolve(
        &mut inputs.units,
        &inputs.steps,
        line.linker,
        &wanted,
        &given,
    );
    tracing::debug!(
        offered = inputs.units.len(),
        taken = resolution.order.len(),
        "resolved"
    );
    let link = ResolvedLink {
        line: &line,
        inputs: &inputs,
        units: &inputs.units,
        resolution: &resolution,
        roots: &Roots::new(&line, &wanted),
    };

    let mut found = Found::default();
    let mut duplicates = Vec::new();
    if !line.allows_duplicates {
        duplicates = duplicates::find(link, &mut found.problems);
    }
    if duplicates.is_empty() || !line.linker.stops_at_duplicates() {
        find_undefined(link, &toolchain, &required, locate, &mut found);
    }
    let mut refusals = refusals::of_options(link, &toolchain);
    if found.names.is_empty()
        && duplicates.is_empty()
        && refusals.is_empty()
        && inputs.problems.is_empty()
    {
        refusals = refusals::of_relocations(link, &toolchain, &mut found.problems);
    }
    let mut assumptions = assumptions(link, &toolchain);
    // It can only add a fault, so it takes nothing from those that were found.
    if found.names.is_empty() && duplicates.is_empty() {
        let unmodelled = found
            .unmodelled
            .take()
            .or_else(|| refuses_backward_references(&line));
        unmodelled
            .into_iter()
            .for_each(|what| assumptions.add(Assumption::Flag(what)));
    }

    for problem in found.problems {
        if inputs
            .problems
            .iter()
            .all(|known| known.path != problem.path)
        {
            inputs.problems.push(problem);
        }
    }
    let libraries = inputs.units.iter().filter_map(|unit| unit.dynamic.as_ref());
    let needed = libraries
        .flat_map(|dynamic| dynamic.needed.clone())
        .collect();
    let (undefined, offered) = conclude(found.names, inputs.units, &resolution, line.linker);
    Replay {
        toolchain,
        undefined,
        duplicates,
        refusals,
        problems: inputs.problems,
        inputs: offered,
        search: inputs.search,
        needed,
        version_scripts: inputs.version_scripts,
        lacks_system_libraries: inputs.lacks_system_libraries,
        assumptions,
    }
}

fn refuses_backward_references(line: &LinkLine) -> Option<String> {
    let has = |option| line.arguments.iter().any(|word| word.contains_str(option));
    (has("-warn-backrefs") && has("--fatal-warnings")).then(|| "--warn-backrefs".to_owned())
}

/// An option on an Apple line spells a name with the format's underscore.
fn key(line: &LinkLine, name: &str) -> Key {
    match name.strip_prefix('_') {
        Some(plain) if line.linker == Linker::Apple => Key::of(plain.as_bytes()),
        _ => Key::of(name.as_bytes()),
    }
}

/// The names that must exist although no object on this machine may refer to them.
fn required_names(line: &LinkLine, inputs: &Inputs) -> Vec<String> {
    let mut names = line.required.clone();
    // Start files refer to `main` where they exist, and the linker itself does on other systems.
    let lacks_start_files =
        inputs.lacks_system_libraries && line.linker.is_elf() && !line.has_flag("-nostartfiles");
    if !line.shared && line.entry.is_none() && (line.linker == Linker::Apple || lacks_start_files) {
        names.push("main".into());
    }
    names
}

fn wanted_keys(line: &LinkLine, inputs: &Inputs, required: &[String]) -> Vec<Key> {
    let names = line
        .kept
        .iter()
        .chain(&inputs.kept)
        .chain(&line.entry)
        .chain(required);
    let mut wanted: Vec<_> = names.map(|name| key(line, name)).collect();
    if !line.shared && line.entry.is_none() {
        wanted.push(Key::of(if line.linker == Linker::Msvc {
            b"main"
        } else {
            b"_start"
        }));
    }
    wanted
}

fn find_undefined(
    link: ResolvedLink<'_>,
    toolchain: &Toolchain,
    required: &[String],
    locate: Locate<'_>,
    found: &mut Found,
) {
    let line = link.line;
    objects::add_unresolved(link, found);
    libraries::add_unresolved(link, toolchain, locate, found);
    for name in required {
        if !link.resolution.state(key(line, name)).is_defined() {
            found.names.entry(name.clone()).or_default();
        }
    }
    found.names.retain(|name, _| !is_always_defined(name));
    objects::remove_section_bounds(link, found);
    // A driver that was asked has named its runtimes, and they were read like any library.
    if !toolchain.is_asked {
        found
            .names
            .retain(|name, _| !Runtime::of(name).is_some_and(|runtime| runtime.is_linked_by(line)));
    }
    if line.uses_indirect_libraries && line.linker == Linker::Bfd && !found.names.is_empty() {
        let indirect = libraries::indirect_libraries(link, toolchain, locate);
        found
            .names
            .retain(|name, _| !indirect.defines(Key::of(name.as_bytes())));
    }
}

/// Some linkers take an archive's member for the sake of a real definition of a common symbol.
fn may_replace_common(link: ResolvedLink<'_>) -> bool {
    let mut common = foldhash::HashSet::default();
    for unit in link.objects() {
        let entries = link.units[unit].entries.iter();
        common.extend(
            entries
                .filter(|entry| entry.role == Role::Common)
                .map(|entry| entry.slot),
        );
    }
    if common.is_empty() {
        return false;
    }
    let left = link
        .units
        .iter()
        .zip(&link.resolution.depth)
        .filter(|(unit, depth)| depth.is_none() && unit.dynamic.is_none());
    left.flat_map(|(unit, _)| &unit.entries)
        .any(|entry| entry.role == Role::Defined && common.contains(&entry.slot))
}

fn assumptions(link: ResolvedLink<'_>, toolchain: &Toolchain) -> Assumptions {
    let line = link.line;
    let mut assumptions = Assumptions::default();
    for option in line.unknown_options.iter().chain(&link.inputs.unmodelled) {
        assumptions.add(Assumption::Flag(option.clone()));
    }
    if !toolchain.is_asked {
        for option in &line.unknown_driver_options {
            assumptions.add(Assumption::Flag(option.clone()));
        }
    }
    if link
        .objects()
        .any(|unit| !link.units[unit].has_relocations())
    {
        assumptions.add(Assumption::LinkTimeOptimisation);
    }
    if may_replace_common(link) {
        assumptions.add(Assumption::Flag(
            "a common symbol that an archive defines too".into(),
        ));
    }
    if line.linker == Linker::Apple && line.collects_garbage {
        assumptions.add(Assumption::Flag("-dead_strip".into()));
    }
    if link.inputs.lacks_system_libraries {
        assumptions.add(Assumption::SystemLibraries);
    }
    assumptions
}

/// Matches the undefined names with the inputs that define them out of reach.
fn conclude(
    names: BTreeMap<String, Vec<Reference>>,
    units: Vec<Unit>,
    resolution: &Resolution,
    linker: Linker,
) -> (Vec<Unresolved>, Vec<LinkInput>) {
    let mut is_undefined = vec![false; resolution.states.len()];
    for name in names.keys() {
        for slot in slots_of(name, resolution) {
            is_undefined[slot] = true;
        }
    }
    let mut is_on_line = vec![false; resolution.states.len()];
    let mut inputs = Vec::with_capacity(units.len());
    for (unit, depth) in units.into_iter().zip(&resolution.depth) {
        let mut has_undefined_name = false;
        for entry in &unit.entries {
            if entry.role != Role::Undefined && is_undefined[entry.slot as usize] {
                has_undefined_name = true;
                is_on_line[entry.slot as usize] = true;
            }
        }
        inputs.push(LinkInput {
            is_shared: unit.dynamic.is_some(),
            has_undefined_name,
            file: unit.file,
            is_taken: depth.is_some(),
        });
    }
    let mut undefined = Vec::new();
    for (full_name, references) in names {
        let (name, version) = match full_name.split_once('@') {
            Some((name, version)) if linker != Linker::Msvc => (name, Some(version.to_owned())),
            _ => (full_name.as_str(), None),
        };
        undefined.push(Unresolved {
            name: name.to_owned(),
            version,
            references,
            is_on_line: slots_of(&full_name, resolution).any(|slot| is_on_line[slot]),
            is_hidden: slots_of(&full_name, resolution).any(|slot| resolution.states[slot].hidden),
        });
    }
    (undefined, inputs)
}

/// With its version and without.
fn slots_of(name: &str, resolution: &Resolution) -> impl Iterator<Item = usize> {
    let plain = name.split('@').next().unwrap_or(name);
    let slots = [name, plain].map(|name| resolution.slot(Key::of(name.as_bytes())));
    slots.into_iter().flatten().map(|slot| slot as usize)
}
