//! A link of which only the inputs' names are known.

use std::path::Path;

use super::resolve::{Definition, Resolution, resolve};
use crate::binary::{Dynamic, Format, NameTable, ObjectFile, Role};
use crate::link::Linker;
use crate::link::inputs::Step;
use crate::link::unit::{Key, Unit, UnitId, UnitSymbol};

/// A [`NameTable`]'s names, as keys.
pub struct KeyTable {
    pub strong: Vec<Key>,
    pub weak: Vec<Key>,
    /// Sorted.
    pub hidden: Vec<Key>,
    pub needed: Vec<Key>,
    pub interposable: Vec<Key>,
}

impl KeyTable {
    pub fn of(table: &NameTable) -> Self {
        let keys =
            |names: &[String]| Vec::from_iter(names.iter().map(|name| Key::of(name.as_bytes())));
        let mut hidden = keys(&table.hidden);
        hidden.sort_unstable();
        Self {
            strong: keys(&table.strong),
            weak: keys(&table.weak),
            hidden,
            needed: keys(&table.needed),
            interposable: keys(&table.interposable),
        }
    }

    pub fn defined(&self) -> impl Iterator<Item = Key> {
        self.strong.iter().chain(&self.weak).copied()
    }

    /// What a shared object that is made of it offers.
    pub fn exported(&self) -> impl Iterator<Item = Key> {
        self.defined()
            .filter(|key| self.hidden.binary_search(key).is_err())
    }
}

/// Inputs are numbered in the order in which they are added.
#[derive(Default)]
pub struct Sketch {
    units: Vec<Unit>,
    steps: Vec<Step>,
}

pub struct SketchOutcome(Resolution);

fn entry(key: Key, role: Role, weak: bool) -> UnitSymbol {
    UnitSymbol {
        key,
        slot: 0,
        role,
        weak,
        hidden: false,
    }
}

impl Sketch {
    fn add(&mut self, table: &KeyTable, is_shared: bool) -> UnitId {
        let mut entries = Vec::from_iter(
            table
                .needed
                .iter()
                .map(|key| entry(*key, Role::Undefined, false)),
        );
        if is_shared {
            entries.extend(table.exported().map(|key| entry(key, Role::Defined, true)));
        } else {
            entries.extend(
                table
                    .strong
                    .iter()
                    .map(|key| entry(*key, Role::Defined, false)),
            );
            entries.extend(
                table
                    .weak
                    .iter()
                    .map(|key| entry(*key, Role::Defined, true)),
            );
        }
        self.units.push(Unit {
            bytes: None,
            file: ObjectFile::whole(Path::new("")),
            entries,
            dynamic: is_shared.then(Dynamic::default),
            format: Format::Elf,
        });
        self.units.len() - 1
    }

    pub fn add_object(&mut self, table: &KeyTable) {
        let unit = self.add(table, false);
        self.steps.push(Step::Load(unit));
    }

    pub fn add_shared(&mut self, table: &KeyTable) {
        let unit = self.add(table, true);
        self.steps.push(Step::Shared {
            unit,
            as_needed: false,
        });
    }

    pub fn add_member(&mut self, table: &KeyTable, starts_archive: bool) {
        let unit = self.add(table, false);
        match self.steps.last_mut() {
            Some(Step::Archive(members)) if !starts_archive => members.push(unit),
            _ => self.steps.push(Step::Archive(vec![unit])),
        }
    }

    pub fn link(
        mut self,
        linker: Linker,
        wanted: &[Key],
        is_given: impl Fn(Key) -> bool,
    ) -> SketchOutcome {
        for unit in &mut self.units {
            unit.entries
                .retain(|entry| entry.role != Role::Undefined || !is_given(entry.key));
        }
        SketchOutcome(resolve(&mut self.units, &self.steps, linker, wanted, &[]))
    }
}

impl SketchOutcome {
    pub fn defines(&self, key: Key) -> bool {
        self.0.state(key).is_defined()
    }

    /// The input that any reference to a name would get.
    pub fn winner(&self, key: Key) -> Option<usize> {
        match self.0.state(key).definition {
            Definition::Strong(input) | Definition::Shared(input) => Some(input as usize),
            _ => None,
        }
    }

    pub fn is_wanted(&self, key: Key) -> bool {
        let state = self.0.state(key);
        state.wanted_by_object || state.wanted_by_library
    }

    pub fn takes(&self, input: usize) -> bool {
        self.0.depth[input].is_some()
    }

    /// A name, its first strong definition and a later one.
    pub fn clashes(&self) -> &[(Key, usize, usize)] {
        &self.0.clashes
    }
}
