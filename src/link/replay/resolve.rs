//! Which units the link takes, and which of them defines each symbol.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::binary::Role;
use crate::link::Linker;
use crate::link::inputs::Step;
use crate::link::unit::{Key, Unit, UnitId, UnitSymbol};

pub type Slot = u32;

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
        self.slot(key)
            .map(|slot| self.states[slot as usize])
            .unwrap_or_default()
    }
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
    let mut slots = HashMap::with_capacity_and_hasher(
        units.iter().map(|unit| unit.entries.len()).sum::<usize>() / 3,
        Default::default(),
    );
    let mut intern = |key| {
        let next = slots.len() as Slot;
        *slots.entry(key).or_insert(next)
    };
    for entry in units.iter_mut().flat_map(|unit| &mut unit.entries) {
        entry.slot = intern(entry.key);
    }
    let [wanted, given] = [wanted, given].map(|keys| {
        keys.iter()
            .map(|key| intern(*key) as usize)
            .collect::<Vec<_>>()
    });
    let mut states = vec![SymbolState::default(); slots.len()];
    wanted
        .into_iter()
        .for_each(|slot| states[slot].wanted_by_object = true);
    given
        .into_iter()
        .for_each(|slot| states[slot].definition = Definition::Given);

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
        resolver.run_in_one_pass(steps)
    } else {
        resolver.run_in_any_order(steps)
    }
    resolver.result
}

impl Resolver<'_> {
    fn run_in_one_pass(&mut self, steps: &[Step]) {
        let mut groups = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Load(unit) => self.load(*unit, 0),
                Step::StartGroup => groups.push(index),
                Step::EndGroup => {
                    let group = &steps[groups.pop().unwrap_or(index)..index];
                    while group.iter().filter(|step| self.search(step)).count() > 0 {}
                }
                _ => drop(self.search(step)),
            }
        }
    }

    /// Takes from a library what is missing now. Returns whether it took anything.
    fn search(&mut self, step: &Step) -> bool {
        let taken = self.result.order.len();
        match step {
            Step::Shared { unit, .. } if self.result.depth[*unit].is_some() => {}
            Step::Shared { unit, as_needed }
                if !as_needed
                    || !self.linker.ignores_unneeded_libraries()
                    || self.is_needed(*unit) =>
            {
                self.load_shared(*unit)
            }
            Step::Archive(members) => loop {
                let before = self.result.order.len();
                for &member in members {
                    if self.result.depth[member].is_none()
                        && let Some(entry) = self.supplies(member, SymbolState::is_missing)
                    {
                        self.load(member, self.wanted_at[entry.slot as usize] + 1);
                    }
                }
                if self.result.order.len() == before {
                    break;
                }
            },
            _ => {}
        }
        self.result.order.len() > taken
    }

    fn supplies(
        &self,
        unit: UnitId,
        is_wanted: impl Fn(&SymbolState) -> bool,
    ) -> Option<UnitSymbol> {
        self.units[unit]
            .entries
            .iter()
            .find(|entry| {
                entry.role != Role::Undefined && is_wanted(&self.result.states[entry.slot as usize])
            })
            .copied()
    }

    /// GNU ld's test for `--as-needed`. A library that another one already names is left to the loader.
    fn is_needed(&self, unit: UnitId) -> bool {
        let soname = self.units[unit]
            .dynamic
            .as_ref()
            .and_then(|dynamic| dynamic.soname.as_ref());
        let mut libraries = self
            .result
            .order
            .iter()
            .filter_map(|other| self.units[*other].dynamic.as_ref());
        let is_named =
            soname.is_some_and(|soname| libraries.any(|library| library.needed.contains(soname)));
        self.supplies(unit, |state| {
            state.is_missing() && (state.wanted_by_object || !is_named)
        })
        .is_some()
    }

    fn run_in_any_order(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Load(unit) => self.load(*unit, 0),
                Step::Shared { unit, .. } if self.result.depth[*unit].is_none() => {
                    self.load_shared(*unit)
                }
                Step::Archive(members) => members.iter().for_each(|member| self.offer(*member)),
                _ => {}
            }
            // mold chooses among all inputs at once, so an object later on the line wins over a member.
            if self.linker != Linker::Mold {
                self.take_pending();
            }
        }
        self.take_pending();
    }

    fn offer(&mut self, member: UnitId) {
        if self.result.depth[member].is_some() {
            return;
        }
        for entry in self.units[member]
            .entries
            .iter()
            .filter(|entry| entry.role != Role::Undefined)
        {
            let state = &mut self.result.states[entry.slot as usize];
            if !state.is_defined() && !matches!(state.definition, Definition::Lazy(_)) {
                state.definition = Definition::Lazy(member as u32);
                self.pending
                    .extend(state.is_missing().then_some(entry.slot));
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

    fn want(&mut self, entry: &UnitSymbol, depth: u32, by_library: bool) {
        let state = &mut self.result.states[entry.slot as usize];
        if !state.wanted_by_object && !state.wanted_by_library {
            self.wanted_at[entry.slot as usize] = depth;
        }
        *(if by_library {
            &mut state.wanted_by_library
        } else {
            &mut state.wanted_by_object
        }) = true;
        self.pending
            .extend(matches!(state.definition, Definition::Lazy(_)).then_some(entry.slot));
    }

    fn load(&mut self, unit: UnitId, depth: u32) {
        self.result.depth[unit] = Some(depth);
        self.result.order.push(unit);
        for entry in &self.units[unit].entries {
            let state = &mut self.result.states[entry.slot as usize];
            state.hidden |= entry.hidden;
            let is_strong = entry.role == Role::Defined && !entry.weak;
            match (entry.role, state.definition) {
                (Role::Undefined, _) if entry.weak => {}
                (Role::Undefined, _) => self.want(entry, depth, false),
                (_, Definition::Strong(first)) if is_strong => {
                    self.result.clashes.push((entry.key, first as usize, unit))
                }
                (_, Definition::Strong(_) | Definition::Given) => {}
                _ if is_strong => state.definition = Definition::Strong(unit as u32),
                (_, Definition::Tentative(_)) => {}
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
            match (entry.role, state.definition) {
                (Role::Undefined, _) if entry.weak => {}
                (Role::Undefined, _) => self.want(entry, 0, true),
                (_, Definition::None) => state.definition = Definition::Shared(unit as u32),
                (_, Definition::Lazy(_)) if self.linker != Linker::Mold => {
                    state.definition = Definition::Shared(unit as u32)
                }
                _ => {}
            }
        }
    }
}
