//! Which units the link takes, and which of them defines each symbol.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::binary::Role;
use crate::link::Linker;
use crate::link::inputs::Step;
use crate::link::unit::{Key, Unit, UnitId, UnitSymbol};

pub type Slot = u32;

/// A guess that sizes the table of symbols: each is defined once and referred to twice.
const MENTIONS_PER_SYMBOL: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    None,
    /// In an archive member that has not been taken.
    Lazy(u32),
    Shared(u32),
    /// Weak or common.
    Tentative(u32),
    Strong(u32),
    /// By an option or a script.
    Given,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SymbolState {
    pub definition: Definition,
    pub wanted_by_object: bool,
    pub wanted_by_library: bool,
    /// A hidden reference cannot bind to a shared library.
    pub hidden: bool,
    /// A shared library mentions it, so the output must export it.
    pub known_to_library: bool,
}

impl SymbolState {
    pub fn is_defined(&self) -> bool {
        match self.definition {
            Definition::None | Definition::Lazy(_) => false,
            Definition::Shared(_) => !self.hidden,
            _ => true,
        }
    }

    fn is_missing(&self) -> bool {
        (self.wanted_by_object || self.wanted_by_library) && !self.is_defined()
    }
}

pub struct Resolution {
    slots: HashMap<Key, Slot>,
    pub states: Vec<SymbolState>,
    /// For each unit that was taken, the number of references between the command line and it.
    pub depth: Vec<Option<u32>>,
    /// The units that were taken, in order.
    pub order: Vec<UnitId>,
    /// A symbol, its first strong definition and a later one.
    pub clashes: Vec<(Key, UnitId, UnitId)>,
}

impl Resolution {
    pub fn slot(&self, key: Key) -> Option<Slot> {
        self.slots.get(&key).copied()
    }

    pub fn state(&self, key: Key) -> SymbolState {
        match self.slot(key) {
            Some(slot) => self.states[slot as usize],
            None => SymbolState::default(),
        }
    }
}

#[derive(Clone, Copy)]
enum WantedBy {
    Object,
    Library,
}

struct Resolver<'a> {
    units: &'a [Unit],
    linker: Linker,
    result: Resolution,
    /// The depth of the first unit that wanted each symbol.
    wanted_at: Vec<u32>,
    /// Members that an order-free linker has yet to take, with the symbol that each is for.
    pending: VecDeque<Slot>,
}

/// `wanted` names are referred to from the start, and `given` ones are defined from the start.
pub fn resolve(
    units: &mut [Unit],
    steps: &[Step],
    linker: Linker,
    wanted: &[Key],
    given: &[Key],
) -> Resolution {
    let mentions: usize = units.iter().map(|unit| unit.entries.len()).sum();
    let mut slots =
        HashMap::with_capacity_and_hasher(mentions / MENTIONS_PER_SYMBOL, Default::default());
    for unit in units.iter_mut() {
        for entry in &mut unit.entries {
            entry.slot = intern(&mut slots, entry.key);
        }
    }
    for key in wanted.iter().chain(given) {
        intern(&mut slots, *key);
    }
    let mut states = vec![SymbolState::default(); slots.len()];
    for key in wanted {
        states[slots[key] as usize].wanted_by_object = true;
    }
    for key in given {
        states[slots[key] as usize].definition = Definition::Given;
    }

    let wanted_at = vec![0; states.len()];
    let result = Resolution {
        slots,
        states,
        depth: vec![None; units.len()],
        order: Vec::new(),
        clashes: Vec::new(),
    };
    let mut resolver = Resolver {
        units,
        linker,
        result,
        wanted_at,
        pending: VecDeque::new(),
    };
    if linker.is_one_pass() {
        resolver.run_in_one_pass(steps);
    } else {
        resolver.run_in_any_order(steps);
    }
    resolver.result
}

fn intern(slots: &mut HashMap<Key, Slot>, key: Key) -> Slot {
    let next = slots.len() as Slot;
    *slots.entry(key).or_insert(next)
}

impl Resolver<'_> {
    fn is_taken(&self, unit: UnitId) -> bool {
        self.result.depth[unit].is_some()
    }

    fn run_in_one_pass(&mut self, steps: &[Step]) {
        let mut group_starts = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Load(unit) => self.load(*unit, 0),
                Step::StartGroup => group_starts.push(index),
                Step::EndGroup => {
                    if let Some(start) = group_starts.pop() {
                        self.search_group(&steps[start..index]);
                    }
                }
                _ => self.search(step),
            }
        }
    }

    /// Goes round the group until a round takes nothing.
    fn search_group(&mut self, group: &[Step]) {
        loop {
            let taken = self.result.order.len();
            for step in group {
                self.search(step);
            }
            if self.result.order.len() == taken {
                return;
            }
        }
    }

    /// Takes from a library what is missing now.
    fn search(&mut self, step: &Step) {
        match step {
            Step::Shared { unit, as_needed } if !self.is_taken(*unit) => {
                let may_skip = *as_needed && self.linker.ignores_unneeded_libraries();
                if !may_skip || self.is_needed(*unit) {
                    self.load_shared(*unit);
                }
            }
            Step::Archive(members) => self.search_archive(members),
            _ => {}
        }
    }

    /// A member can need an earlier one, so this too goes round until a round takes nothing.
    fn search_archive(&mut self, members: &[UnitId]) {
        loop {
            let taken = self.result.order.len();
            for &member in members {
                if !self.is_taken(member)
                    && let Some(entry) = self.supplies(member, SymbolState::is_missing)
                {
                    self.load(member, self.wanted_at[entry.slot as usize] + 1);
                }
            }
            if self.result.order.len() == taken {
                return;
            }
        }
    }

    fn supplies(
        &self,
        unit: UnitId,
        is_wanted: impl Fn(&SymbolState) -> bool,
    ) -> Option<UnitSymbol> {
        for entry in &self.units[unit].entries {
            if entry.role != Role::Undefined && is_wanted(&self.result.states[entry.slot as usize])
            {
                return Some(*entry);
            }
        }
        None
    }

    /// GNU ld's test for `--as-needed`. A library that another one already names is left to the
    /// loader.
    fn is_needed(&self, unit: UnitId) -> bool {
        let is_named = self.is_named_by_library(unit);
        self.supplies(unit, |state| {
            state.is_missing() && (state.wanted_by_object || !is_named)
        })
        .is_some()
    }

    fn is_named_by_library(&self, unit: UnitId) -> bool {
        let Some(dynamic) = &self.units[unit].dynamic else {
            return false;
        };
        let Some(soname) = &dynamic.soname else {
            return false;
        };
        let taken = self.result.order.iter();
        taken
            .filter_map(|other| self.units[*other].dynamic.as_ref())
            .any(|library| library.needed.contains(soname))
    }

    fn run_in_any_order(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Load(unit) => self.load(*unit, 0),
                Step::Shared { unit, .. } if !self.is_taken(*unit) => self.load_shared(*unit),
                Step::Archive(members) => {
                    for member in members {
                        self.offer(*member);
                    }
                }
                _ => {}
            }
            // mold chooses among all inputs at once, so an object later on the line wins over a
            // member.
            if self.linker != Linker::Mold {
                self.take_pending();
            }
        }
        self.take_pending();
    }

    fn offer(&mut self, member: UnitId) {
        if self.is_taken(member) {
            return;
        }
        for entry in &self.units[member].entries {
            if entry.role == Role::Undefined {
                continue;
            }
            let state = &mut self.result.states[entry.slot as usize];
            if state.is_defined() || matches!(state.definition, Definition::Lazy(_)) {
                continue;
            }
            state.definition = Definition::Lazy(member as u32);
            if state.is_missing() {
                self.pending.push_back(entry.slot);
            }
        }
    }

    fn take_pending(&mut self) {
        while let Some(slot) = self.pending.pop_front() {
            if let Definition::Lazy(member) = self.result.states[slot as usize].definition {
                self.load(member as usize, self.wanted_at[slot as usize] + 1);
            }
        }
    }

    fn want(&mut self, entry: &UnitSymbol, depth: u32, by: WantedBy) {
        let state = &mut self.result.states[entry.slot as usize];
        if !state.wanted_by_object && !state.wanted_by_library {
            self.wanted_at[entry.slot as usize] = depth;
        }
        match by {
            WantedBy::Object => state.wanted_by_object = true,
            WantedBy::Library => state.wanted_by_library = true,
        }
        if let Definition::Lazy(_) = state.definition {
            self.pending.push_back(entry.slot);
        }
    }

    fn load(&mut self, unit: UnitId, depth: u32) {
        self.result.depth[unit] = Some(depth);
        self.result.order.push(unit);
        for entry in &self.units[unit].entries {
            let state = &mut self.result.states[entry.slot as usize];
            state.hidden |= entry.hidden;
            if entry.role == Role::Undefined {
                if !entry.weak {
                    self.want(entry, depth, WantedBy::Object);
                }
                continue;
            }
            let is_strong = entry.role == Role::Defined && !entry.weak;
            match state.definition {
                Definition::Strong(first) if is_strong => {
                    self.result.clashes.push((entry.key, first as usize, unit));
                }
                Definition::Strong(_) | Definition::Given => {}
                _ if is_strong => state.definition = Definition::Strong(unit as u32),
                Definition::Tentative(_) => {}
                _ => state.definition = Definition::Tentative(unit as u32),
            }
        }
    }

    fn load_shared(&mut self, unit: UnitId) {
        self.result.depth[unit] = Some(0);
        self.result.order.push(unit);
        for entry in &self.units[unit].entries {
            let state = &mut self.result.states[entry.slot as usize];
            state.known_to_library = true;
            if entry.role == Role::Undefined {
                if !entry.weak {
                    self.want(entry, 0, WantedBy::Library);
                }
                continue;
            }
            let wins = match state.definition {
                Definition::None => true,
                Definition::Lazy(_) => self.linker != Linker::Mold,
                _ => false,
            };
            if wins {
                state.definition = Definition::Shared(unit as u32);
            }
        }
    }
}
