//! Replays a link far enough to know what the linker would report.

mod libraries;
mod liveness;
mod resolve;

use std::collections::BTreeMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use foldhash::HashSet;
use rayon::prelude::*;

use self::liveness::{Liveness, ResolvedLink, Roots, Users};
use self::resolve::resolve;
use super::builtin::{enumerated_section, is_always_defined};
use super::inputs::{self, InputProblem};
use super::reference::{Site, sites};
use super::unit::{Key, UnitId};
use super::{LinkLine, Linker, Locate, Reference, Runtime};
use crate::binary::{Format, Keep, Layout, Machine, ObjectFile, Role, Selection};

/// Enough to tell header code from a file's own, without holding every call of a popular function.
const MAX_REFERENCES_PER_OBJECT: usize = 4;

#[derive(Debug)]
pub struct Unresolved {
    pub name: String,
    pub version: Option<String>,
    pub references: Vec<Reference>,
}

#[derive(Debug)]
pub struct Duplicate {
    pub name: String,
    pub files: Vec<ObjectFile>,
}

/// An object or shared library that the line offers.
#[derive(Clone, Debug)]
pub struct Input {
    pub file: ObjectFile,
    pub is_shared: bool,
    pub is_taken: bool,
    /// It defines one of the undefined names, out of the user's reach.
    pub has_undefined_name: bool,
}

#[derive(Debug, Default)]
pub struct Replay {
    pub linker: Linker,
    pub undefined: Vec<Unresolved>,
    pub duplicates: Vec<Duplicate>,
    pub problems: Vec<InputProblem>,
    pub inputs: Vec<Input>,
    pub library_dirs: Vec<PathBuf>,
    pub framework_dirs: Vec<PathBuf>,
    /// The sonames that the shared libraries on the line name.
    pub needed: Vec<String>,
    pub lacks_system_libraries: bool,
    /// Why the real linker may report fewer symbols.
    pub approximation: Option<&'static str>,
}

pub fn replay(line: &LinkLine, locate: Locate<'_>) -> Replay {
    let (machine, format) = inputs::first_object(line, locate)
        .unwrap_or((Machine::from_triple(std::env::consts::ARCH), Format::Elf));
    let line = &LinkLine {
        linker: if format == Format::MachO {
            Linker::Apple
        } else {
            line.linker
        },
        ..line.clone()
    };
    let mut inputs = inputs::load(line, machine, locate);

    let key = |name: &String| {
        Key::of(
            name.strip_prefix('_')
                .filter(|_| line.linker == Linker::Apple)
                .unwrap_or(name)
                .as_bytes(),
        )
    };
    // Start files refer to `main` where they exist, and the linker itself does on other systems.
    let needs_main = !line.shared
        && line.entry.is_none()
        && (line.linker == Linker::Apple
            || (inputs.lacks_system_libraries
                && line.linker != Linker::Msvc
                && !line.has_flag("-nostartfiles")));
    let mut wanted: Vec<_> = line
        .kept
        .iter()
        .chain(&inputs.kept)
        .chain(&line.entry)
        .map(key)
        .collect();
    wanted.extend((!line.shared && line.entry.is_none()).then(|| {
        Key::of(if needs_main || line.linker == Linker::Msvc {
            b"main"
        } else {
            b"_start"
        })
    }));
    let given: Vec<_> = line
        .defined
        .iter()
        .chain(&inputs.defined)
        .map(key)
        .collect();
    let resolution = resolve(
        &mut inputs.units,
        &inputs.steps,
        line.linker,
        &wanted,
        &given,
    );
    let link = ResolvedLink {
        units: &inputs.units,
        resolution: &resolution,
        roots: &Roots::new(line, &wanted, locate),
    };

    let duplicates = if line.allows_duplicates {
        Vec::new()
    } else {
        duplicates(link)
    };
    let mut found = BTreeMap::<String, Vec<Reference>>::new();
    if duplicates.is_empty() || !line.linker.stops_at_duplicates() {
        for (name, reference) in unresolved_in_objects(line, link)
            .into_iter()
            .chain(libraries::unresolved(line, &inputs, &resolution, locate))
        {
            let references = found.entry(name).or_default();
            if references
                .iter()
                .rev()
                .take_while(|earlier| earlier.file == reference.file)
                .count()
                < MAX_REFERENCES_PER_OBJECT
            {
                references.push(reference);
            }
        }
        if needs_main && !resolution.state(Key::of(b"main")).is_defined() {
            found.entry("main".into()).or_default();
        }
        remove_supplied(&mut found, line, link);
    }
    let approximation = match () {
        () if resolution
            .order
            .iter()
            .any(|unit| !inputs.units[*unit].has_relocations()) =>
        {
            Some("link-time optimisation can remove references")
        }
        () if line.linker == Linker::Apple && line.collects_garbage => {
            Some("-dead_strip can remove references")
        }
        () => None,
    };
    let mut is_undefined = vec![false; resolution.states.len()];
    let slots = found
        .keys()
        .flat_map(|name| [name.as_str(), name.split('@').next().unwrap_or(name)])
        .filter_map(|name| resolution.slot(Key::of(name.as_bytes())));
    slots.for_each(|slot| is_undefined[slot as usize] = true);
    let undefined = found.into_iter().map(|(name, references)| {
        match name.split_once('@').filter(|_| line.linker != Linker::Msvc) {
            Some((name, version)) => Unresolved {
                name: name.to_owned(),
                version: Some(version.to_owned()),
                references,
            },
            None => Unresolved {
                name,
                version: None,
                references,
            },
        }
    });
    let needed = inputs
        .units
        .iter()
        .filter_map(|unit| unit.dynamic.as_ref())
        .flat_map(|dynamic| dynamic.needed.clone())
        .collect();
    let offered = inputs
        .units
        .into_iter()
        .zip(&resolution.depth)
        .map(|(unit, depth)| Input {
            is_shared: unit.dynamic.is_some(),
            has_undefined_name: unit
                .entries
                .iter()
                .any(|entry| entry.role != Role::Undefined && is_undefined[entry.slot as usize]),
            file: unit.file,
            is_taken: depth.is_some(),
        });
    Replay {
        linker: line.linker,
        undefined: undefined.collect(),
        duplicates,
        problems: inputs.problems,
        inputs: offered.collect(),
        library_dirs: inputs.library_dirs,
        framework_dirs: inputs.toolchain.framework_dirs,
        lacks_system_libraries: inputs.lacks_system_libraries,
        needed,
        approximation,
    }
}

/// Symbol tables say what is missing, but a linker reports only what a surviving relocation refers to.
fn unresolved_in_objects(line: &LinkLine, link: ResolvedLink<'_>) -> Vec<(String, Reference)> {
    let allows_undefined = line
        .allows_undefined
        .unwrap_or(line.shared && line.linker != Linker::Apple);
    let harmless: HashSet<_> = ["_GLOBAL_OFFSET_TABLE_", "__dso_handle", "__tls_get_addr"]
        .map(|name| Key::of(name.as_bytes()))
        .into_iter()
        .collect();
    let missing_in = |unit: UnitId| -> HashSet<Key> {
        let entries = link.units[unit].entries.iter().filter(|entry| {
            entry.role == Role::Undefined && !(entry.weak && line.linker == Linker::Mold)
        });
        let is_missing = |slot: u32| {
            let state = link.resolution.states[slot as usize];
            state.wanted_by_object && !state.is_defined() && (state.hidden || !allows_undefined)
        };
        entries
            .filter(|entry| is_missing(entry.slot) && !harmless.contains(&entry.key))
            .map(|entry| entry.key)
            .collect()
    };
    let collects_garbage = line.collects_garbage && line.linker != Linker::Apple;
    let examine = |&unit: &UnitId| {
        let missing = Some(missing_in(unit))
            .filter(|missing| link.units[unit].dynamic.is_none() && !missing.is_empty())?;
        Some((unit, examine(line, link, unit, &missing, collects_garbage)))
    };
    let mut examined: Vec<_> = link
        .resolution
        .order
        .par_iter()
        .filter_map(examine)
        .collect();
    let known: Vec<_> = examined
        .iter_mut()
        .filter_map(|(unit, (_, users))| Some((*unit, users.take()?)))
        .collect();
    let mut liveness = (!known.is_empty()).then(|| Liveness::new(link, known.into_iter()));
    let mut found = Vec::new();
    for (unit, (sites, _)) in examined {
        let mut live_names = HashSet::default();
        for site in sites {
            // Once a symbol is known to be live in an object, no search is spent on its other uses.
            if !live_names.contains(&site.name)
                && liveness
                    .as_mut()
                    .is_none_or(|liveness| liveness.is_live(unit, site.section))
            {
                live_names.extend(collects_garbage.then(|| site.name.clone()));
                found.push((
                    line.bind(site.name.as_bytes()).to_str_lossy().into_owned(),
                    site.reference,
                ));
            }
        }
    }
    found
}

fn examine(
    line: &LinkLine,
    link: ResolvedLink<'_>,
    id: UnitId,
    missing: &HashSet<Key>,
    collects_garbage: bool,
) -> (Vec<Site>, Option<Users>) {
    let unit = &link.units[id];
    let is_missing = |name: &[u8]| missing.contains(&Key::of(&line.bind(name)));
    let layout = unit
        .file
        .open()
        .and_then(|blob| Layout::read(&blob))
        .ok()
        .filter(|_| unit.has_relocations());
    let mut sites = layout
        .as_ref()
        .map(|layout| sites(&unit.file, layout, is_missing))
        .unwrap_or_default();
    if let Some(layout) = layout.filter(|_| unit.format == Format::Elf) {
        let discarded = link.discarded(id, &layout);
        sites.retain(|site| !discarded[site.section]);
        return (
            sites,
            collects_garbage.then(|| link.users(id, &layout, &discarded)),
        );
    }
    // Elsewhere the symbol table decides, and relocations only add detail.
    let placed: HashSet<_> = sites.iter().map(|site| site.name.clone()).collect();
    let summary = unit.file.summary(Selection::default()).unwrap_or_default();
    let names = summary
        .symbols()
        .filter(|symbol| symbol.role == Role::Undefined && is_missing(symbol.name))
        .map(|symbol| symbol.name.to_str_lossy().into_owned());
    sites.extend(
        names
            .filter(|name| !placed.contains(name))
            .map(|name| Site {
                name,
                section: 0,
                reference: Reference::somewhere_in(&unit.file),
            }),
    );
    (sites, None)
}

/// Takes out what the linker defines, and what a runtime that the driver adds does.
fn remove_supplied(
    found: &mut BTreeMap<String, Vec<Reference>>,
    line: &LinkLine,
    link: ResolvedLink<'_>,
) {
    found.retain(|name, _| {
        !is_always_defined(name)
            && !Runtime::of(name).is_some_and(|runtime| runtime.is_linked_by(&line.driver_flags))
    });
    let has_section = |file: &ObjectFile, name: &str| {
        let layout = file.open().and_then(|blob| Layout::read(&blob));
        layout.is_ok_and(|layout| {
            layout
                .sections
                .iter()
                .any(|section| matches!(&section.keep, Keep::Enumerable(own) if own == name))
        })
    };
    let objects: Vec<_> = link
        .resolution
        .order
        .iter()
        .map(|unit| &link.units[*unit])
        .filter(|unit| unit.dynamic.is_none())
        .collect();
    found.retain(|name, references| {
        enumerated_section(name).is_none_or(|section| {
            !references
                .iter()
                .any(|reference| has_section(&reference.file, section))
                && !objects
                    .par_iter()
                    .any(|unit| has_section(&unit.file, section))
        })
    });
}

/// Two strong definitions are an error unless they are copies of one COMDAT group.
fn duplicates(link: ResolvedLink<'_>) -> Vec<Duplicate> {
    let mut by_unit = BTreeMap::<UnitId, foldhash::HashMap<Key, UnitId>>::new();
    for &(key, first, later) in &link.resolution.clashes {
        by_unit.entry(later).or_default().insert(key, first);
    }
    let confirm = |(later, clashes): (UnitId, foldhash::HashMap<Key, UnitId>)| {
        let file = &link.units[later].file;
        let layout = file
            .open()
            .and_then(|blob| Layout::read(&blob))
            .unwrap_or_default();
        let is_folded = |section: Option<usize>| {
            section.is_none_or(|section| layout.sections[section].group.is_some())
        };
        let folded: HashSet<_> = layout
            .symbols
            .iter()
            .filter(|symbol| symbol.global && is_folded(symbol.section))
            .map(|symbol| symbol.name.as_slice())
            .collect();
        let summary = file.summary(Selection::default()).unwrap_or_default();
        let clashing = summary
            .symbols()
            .filter(|symbol| !folded.contains(symbol.name))
            .filter_map(|symbol| {
                Some((
                    symbol.name.to_str_lossy().into_owned(),
                    *clashes.get(&Key::of(symbol.name))?,
                    later,
                ))
            });
        clashing.collect::<Vec<_>>()
    };
    let mut files = BTreeMap::<String, Vec<ObjectFile>>::new();
    for (name, first, later) in by_unit
        .into_par_iter()
        .flat_map_iter(confirm)
        .collect::<Vec<_>>()
    {
        files
            .entry(name)
            .or_insert_with(|| vec![link.units[first].file.clone()])
            .push(link.units[later].file.clone());
    }
    files
        .into_iter()
        .map(|(name, files)| Duplicate { name, files })
        .collect()
}
