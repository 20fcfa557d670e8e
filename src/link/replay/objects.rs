//! What the objects in the link leave undefined.
//!
//! Symbol tables say what is missing, but a linker reports only what a surviving relocation refers to.

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashSet;
use rayon::prelude::*;

use super::Found;
use super::liveness::Liveness;
use super::users::{ResolvedLink, Users};
use crate::binary::{Format, Role, SectionId, Selection};
use crate::link::builtin::enumerated_section;
use crate::link::reference::{CallSite, sites};
use crate::link::unit::{Key, UnitId};
use crate::link::{Linker, Reference};

/// Nearly every object refers to these, and the linker supplies them.
const HARMLESS: [&str; 3] = ["_GLOBAL_OFFSET_TABLE_", "__dso_handle", "__tls_get_addr"];

struct Examined {
    sites: Vec<CallSite>,
    /// Set where garbage is collected.
    users: Option<Users>,
}

pub fn collects_garbage(link: ResolvedLink<'_>) -> bool {
    link.line.collects_garbage && link.line.linker != Linker::Apple
}

pub fn add_unresolved(link: ResolvedLink<'_>, found: &mut Found) {
    let harmless = HARMLESS.map(|name| Key::of(name.as_bytes()));
    let results: Vec<_> = link
        .resolution
        .order
        .par_iter()
        .filter_map(|&unit| {
            let missing = missing_in(link, unit, &harmless);
            if missing.is_empty() {
                return None;
            }
            Some((unit, examine(link, unit, &missing)))
        })
        .collect();
    let (mut suspects, mut known) = (Vec::new(), Vec::new());
    for (unit, result) in results {
        match result {
            Ok(Examined { sites, users }) => {
                suspects.push((unit, sites));
                known.extend(users.map(|users| (unit, users)));
            }
            Err(error) => found.problems.push(link.units[unit].problem(&error)),
        }
    }
    let mut liveness = if known.is_empty() {
        None
    } else {
        Some(Liveness::new(link, known.into_iter()))
    };
    for (unit, sites) in suspects {
        let mut live_names = HashSet::default();
        for site in sites {
            if let Some(liveness) = &mut liveness {
                // Once a symbol is known to be live in an object, no search is spent on its other uses.
                if live_names.contains(&site.name) || !liveness.is_live(unit, site.section) {
                    continue;
                }
                live_names.insert(site.name.clone());
            }
            let name = link.line.bind(site.name.as_bytes());
            found.add(name.to_str_lossy().into_owned(), site.reference);
        }
    }
    if let Some(liveness) = liveness {
        found.problems.extend(liveness.problems);
    }
}

fn missing_in(link: ResolvedLink<'_>, unit: UnitId, harmless: &[Key]) -> HashSet<Key> {
    let line = link.line;
    let mut missing = HashSet::default();
    if link.units[unit].dynamic.is_some() {
        return missing;
    }
    let allows_undefined = line
        .allows_undefined
        .unwrap_or(line.shared && line.linker != Linker::Apple);
    for entry in &link.units[unit].entries {
        if entry.role != Role::Undefined || (entry.weak && line.linker == Linker::Mold) {
            continue;
        }
        let state = link.resolution.states[entry.slot as usize];
        if state.wanted_by_object
            && !state.is_defined()
            && (state.hidden || !allows_undefined)
            && !harmless.contains(&entry.key)
        {
            missing.insert(entry.key);
        }
    }
    missing
}

fn examine(link: ResolvedLink<'_>, id: UnitId, missing: &HashSet<Key>) -> Result<Examined> {
    let unit = &link.units[id];
    let is_missing = |name: &[u8]| missing.contains(&Key::of(&link.line.bind(name)));
    if unit.format == Format::Elf {
        let layout = unit.file.layout()?;
        let discarded = link.discarded(id, &layout);
        let mut sites = sites(&unit.file, &layout, is_missing);
        sites.retain(|site| !discarded[site.section]);
        let users = if collects_garbage(link) {
            Some(link.users(id, &layout, &discarded))
        } else {
            None
        };
        return Ok(Examined { sites, users });
    }
    // Elsewhere the symbol table decides, and relocations, where there are any, only add detail.
    let summary = unit.file.summary(Selection::default())?;
    let mut found = match unit.file.layout() {
        Ok(layout) if unit.has_relocations() => sites(&unit.file, &layout, is_missing),
        _ => Vec::new(),
    };
    let placed: HashSet<_> = found.iter().map(|site| site.name.clone()).collect();
    for symbol in summary.symbols() {
        let name = symbol.name.to_str_lossy().into_owned();
        if symbol.role == Role::Undefined && is_missing(symbol.name) && !placed.contains(&name) {
            let reference = Reference::somewhere_in(&unit.file);
            found.push(CallSite {
                name,
                section: 0,
                reference,
            });
        }
    }
    Ok(Examined {
        sites: found,
        users: None,
    })
}

/// Takes out each `__start_NAME` and `__stop_NAME` whose section is in the output.
pub fn remove_section_bounds(link: ResolvedLink<'_>, found: &mut Found) {
    let wanted: HashSet<_> = found
        .names
        .keys()
        .filter_map(|name| enumerated_section(name))
        .collect();
    if wanted.is_empty() {
        return;
    }
    let objects: Vec<_> = link
        .objects()
        .filter(|unit| link.units[*unit].has_relocations())
        .collect();
    let results: Vec<_> = objects
        .par_iter()
        .map(|&unit| (unit, sections_named(link, unit, &wanted)))
        .collect();
    // lld keeps no section for the sake of its bounds, and drops the bounds with the section.
    let mut liveness = None;
    if collects_garbage(link) && link.line.linker == Linker::Lld {
        liveness = Some(Liveness::new(link, std::iter::empty()));
    }
    let mut present = HashSet::default();
    for (unit, sections) in results {
        match sections {
            Ok(sections) => {
                for (section, name) in sections {
                    if liveness
                        .as_mut()
                        .is_none_or(|liveness| liveness.is_live(unit, section))
                    {
                        present.insert(name);
                    }
                }
            }
            Err(error) => found.problems.push(link.units[unit].problem(&error)),
        }
    }
    found.names.retain(|name, _| {
        enumerated_section(name).is_none_or(|section| !present.contains(section))
    });
}

fn sections_named(
    link: ResolvedLink<'_>,
    unit: UnitId,
    wanted: &HashSet<&str>,
) -> Result<Vec<(SectionId, String)>> {
    let mut found = Vec::new();
    for (id, section) in link.units[unit].file.layout()?.sections.iter().enumerate() {
        if let Some(name) = section.identifier.as_ref().map(ToString::to_string)
            && wanted.contains(name.as_str())
        {
            found.push((id, name));
        }
    }
    Ok(found)
}
