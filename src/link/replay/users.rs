//! One unit's relocations, turned around: for each section, what would keep it alive.

use bstr::ByteSlice;
use foldhash::HashSet;
use globset::{Glob, GlobMatcher};

use super::resolve::{Definition, Resolution, Slot};
use crate::binary::{Keep, Layout};
use crate::link::inputs::Inputs;
use crate::link::unit::{Key, Unit, UnitId};
use crate::link::{LinkLine, Linker};

/// What the options keep alive.
pub struct Roots {
    named: HashSet<Key>,
    patterns: Vec<GlobMatcher>,
}

impl Roots {
    pub fn new(line: &LinkLine, named: &[Key]) -> Self {
        // A pattern that is not one exports nothing.
        let globs = line
            .exported_patterns
            .iter()
            .flat_map(|pattern| Glob::new(pattern));
        Self {
            named: named.iter().copied().collect(),
            patterns: globs.map(|glob| glob.compile_matcher()).collect(),
        }
    }
}

/// Each list is sorted.
#[derive(Default)]
pub struct Users {
    pub roots: Vec<u32>,
    /// A section, and one in the same unit that keeps it alive.
    pub local: Vec<(u32, u32)>,
    /// A section, and a symbol that the link takes from it.
    pub definitions: Vec<(u32, Slot)>,
    /// A symbol, and a section that refers to it.
    pub imports: Vec<(Slot, u32)>,
}

pub fn paired_with(pairs: &[(u32, u32)], first: u32) -> impl Iterator<Item = u32> {
    pairs[pairs.partition_point(|pair| pair.0 < first)..]
        .iter()
        .take_while(move |pair| pair.0 == first)
        .map(|pair| pair.1)
}

/// The link as resolved, which decides what each unit's symbols stand for.
#[derive(Clone, Copy)]
pub struct ResolvedLink<'a> {
    pub line: &'a LinkLine,
    pub inputs: &'a Inputs,
    pub units: &'a [Unit],
    pub resolution: &'a Resolution,
    pub roots: &'a Roots,
}

impl ResolvedLink<'_> {
    /// The units that were taken and are not shared libraries, in order.
    pub fn objects(&self) -> impl Iterator<Item = UnitId> {
        let taken = self.resolution.order.iter().copied();
        taken.filter(|unit| self.units[*unit].dynamic.is_none())
    }

    /// Whether the output offers a name of default visibility to others.
    pub fn exports(&self, unit: UnitId, name: &str, known_to_library: bool) -> bool {
        let file = &self.units[unit].file;
        let is_offered = self.line.shared
            || self.line.exports_all
            || known_to_library
            || self
                .roots
                .patterns
                .iter()
                .any(|pattern| pattern.is_match(name))
            || self
                .inputs
                .dynamic_lists
                .iter()
                .any(|list| list.exports(name) == Some(true));
        let mut excluded = self.line.excluded_libraries.iter();
        is_offered
            && !(file.member.is_some()
                && excluded.any(|library| library == "ALL" || file.path.ends_with(library)))
            && self
                .inputs
                .version_scripts
                .iter()
                .all(|(_, script)| script.exports(name) != Some(false))
    }

    /// For each section, whether it is in a COMDAT group of which the link took another unit's copy.
    pub fn discarded(&self, unit: UnitId, layout: &Layout) -> Vec<bool> {
        let mut is_kept = vec![None; layout.groups.len()];
        for symbol in layout.symbols.iter().filter(|symbol| symbol.global) {
            if let Some(section) = symbol.section
                && let Some(group) = layout.sections[section].group
            {
                let state = self.resolution.state(key_of_definition(&symbol.name));
                is_kept[group] = is_kept[group].max(Some(definer(state.definition) == Some(unit)));
            }
        }
        let groups = layout.sections.iter().map(|section| section.group);
        groups
            .map(|group| group.is_some_and(|group| is_kept[group] == Some(false)))
            .collect()
    }

    pub fn users(&self, unit: UnitId, layout: &Layout, discarded: &[bool]) -> Users {
        let mut users = Users::default();
        let slots = self.add_definitions(unit, layout, &mut users);
        for (id, section) in (0..).zip(&layout.sections) {
            if discarded[id as usize] {
                continue;
            }
            if self.is_root(&section.keep, section.group.is_some()) {
                users.roots.push(id);
            }
            for used in &section.uses {
                match (slots[used.symbol], layout.symbols[used.symbol].section) {
                    (Some(slot), _) => users.imports.push((slot, id)),
                    (None, Some(target)) => users.local.push((target as u32, id)),
                    (None, None) => {}
                }
            }
        }
        if self.line.linker.keeps_whole_groups() {
            for group in &layout.groups {
                let ring = group.iter().zip(group.iter().cycle().skip(1));
                users
                    .local
                    .extend(ring.map(|(a, b)| (*a as u32, *b as u32)));
            }
        }
        users.roots.sort_unstable();
        for pairs in [&mut users.local, &mut users.definitions, &mut users.imports] {
            pairs.sort_unstable();
            pairs.dedup();
            pairs.shrink_to_fit();
        }
        users
    }

    /// Returns the slot of each of the unit's symbols that is global.
    fn add_definitions(
        &self,
        unit: UnitId,
        layout: &Layout,
        users: &mut Users,
    ) -> Vec<Option<Slot>> {
        let mut slots = vec![None; layout.symbols.len()];
        for (symbol, slot) in layout.symbols.iter().zip(&mut slots) {
            if !symbol.global {
                continue;
            }
            let key = match symbol.section {
                Some(_) => key_of_definition(&symbol.name),
                None => Key::of(&self.line.bind(&symbol.name)),
            };
            *slot = self.resolution.slot(key);
            let (Some(section), Some(slot)) = (symbol.section, *slot) else {
                continue;
            };
            let state = self.resolution.states[slot as usize];
            if definer(state.definition) != Some(unit) {
                continue;
            }
            users.definitions.push((section as u32, slot));
            if self.roots.named.contains(&key)
                || (!state.hidden
                    && self.exports(unit, &symbol.name.to_str_lossy(), state.known_to_library))
            {
                users.roots.push(section as u32);
            }
        }
        slots
    }

    fn is_root(&self, keep: &Keep, in_group: bool) -> bool {
        let linker = self.line.linker;
        match keep {
            Keep::Always => true,
            Keep::ExceptionTable => linker.keeps_exception_table(in_group),
            Keep::Unwind => linker.keeps_personality_routines(),
            Keep::Enumerable(name) => {
                let start = Key::of(&[b"__start_", name.as_slice()].concat());
                let is_enumerated = self.resolution.slot(start).is_some();
                linker.keeps_enumerable_section(is_enumerated)
                    || (is_enumerated
                        && linker == Linker::Lld
                        && self.line.keeps_enumerated_sections)
            }
            Keep::IfUsed | Keep::NotLoaded => false,
        }
    }
}

/// The object whose definition the link takes.
pub fn definer(definition: Definition) -> Option<UnitId> {
    match definition {
        Definition::Strong(unit) | Definition::Tentative(unit) => Some(unit as UnitId),
        _ => None,
    }
}

fn key_of_definition(name: &[u8]) -> Key {
    let mut signs = memchr::memchr_iter(b'@', name);
    let end = signs.find(|at| name[*at..].starts_with(b"@@"));
    Key::of(&name[..end.unwrap_or(name.len())])
}
