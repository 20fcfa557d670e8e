//! Which sections survive COMDAT folding and `--gc-sections`.
//!
//! A linker marks forward from the roots, through every relocation. Only a few sections are in question here,
//! so the search runs backward from each toward a root, and reads relocations only along the way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use super::resolve::Slot;
use super::users::{ResolvedLink, Users, paired_with};
use crate::binary::SectionId;
use crate::link::InputProblem;
use crate::link::unit::UnitId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    Section(UnitId, u32),
    /// A unit's references to a symbol.
    Imports(UnitId, Slot),
}

impl Node {
    fn unit(self) -> UnitId {
        let (Self::Section(unit, _) | Self::Imports(unit, _)) = self;
        unit
    }
}

impl Users {
    fn importing(&self, slot: Slot, unit: UnitId) -> impl Iterator<Item = Node> {
        paired_with(&self.imports, slot).map(move |user| Node::Section(unit, user))
    }
}

enum Relocations {
    Unread,
    /// All of such a unit counts as live.
    Unreadable,
    Read(Users),
}

pub struct Liveness<'a> {
    link: ResolvedLink<'a>,
    /// For each unit.
    relocations: Vec<Relocations>,
    units_read: usize,
    /// The units that mention slot `n` are `mentions[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    mentions: Vec<u32>,
    verdicts: HashMap<Node, bool>,
    /// How often the search has had to wait for a unit.
    misses: usize,
    /// Units that could no longer be read.
    pub problems: Vec<InputProblem>,
}

impl<'a> Liveness<'a> {
    pub fn new(link: ResolvedLink<'a>, known: impl Iterator<Item = (UnitId, Users)>) -> Self {
        let mut starts = vec![0; link.resolution.states.len() + 1];
        for unit in link.objects() {
            for entry in &link.units[unit].entries {
                starts[entry.slot as usize] += 1;
            }
        }
        let mut total = 0;
        for count in &mut starts {
            total += *count;
            *count = total;
        }
        let mut mentions = vec![0; total as usize];
        for unit in link.objects() {
            for entry in &link.units[unit].entries {
                let start = &mut starts[entry.slot as usize];
                *start -= 1;
                mentions[*start as usize] = unit as u32;
            }
        }
        let mut liveness = Self {
            link,
            relocations: link.units.iter().map(|_| Relocations::Unread).collect(),
            units_read: 0,
            starts,
            mentions,
            verdicts: HashMap::default(),
            misses: 0,
            problems: Vec::new(),
        };
        for (unit, users) in known {
            liveness.record(unit, Relocations::Read(users));
        }
        liveness
    }

    fn record(&mut self, unit: UnitId, relocations: Relocations) {
        self.relocations[unit] = relocations;
        self.units_read += 1;
    }

    fn is_unread(&self, unit: UnitId) -> bool {
        matches!(self.relocations[unit], Relocations::Unread)
    }

    pub fn is_live(&mut self, unit: UnitId, section: SectionId) -> bool {
        let start = Node::Section(unit, section as u32);
        let mut came_from = HashMap::from_iter([(start, start)]);
        // The starting unit comes first, since part of it may be known to be live. Then comes the unit nearest to
        // the command line, since the chain that pulled it in leads to a root.
        let mut frontier = BinaryHeap::from([Reverse((0, start))]);
        while let Some(Reverse((_, node))) = frontier.pop() {
            if self.verdicts.get(&node) == Some(&false) {
                continue;
            }
            if self.is_unread(node.unit()) {
                self.read_ahead_of(node.unit());
            }
            let Some(users) = self.predecessors(node) else {
                let mut step = node;
                while step != start {
                    self.verdicts.insert(step, true);
                    step = came_from[&step];
                }
                self.verdicts.insert(start, true);
                return true;
            };
            for user in users {
                came_from.entry(user).or_insert_with(|| {
                    let cost = 2 * self.link.resolution.depth[user.unit()].unwrap_or(0)
                        + u32::from(self.is_unread(user.unit()));
                    frontier.push(Reverse((
                        if user.unit() == unit { 0 } else { 1 + cost },
                        user,
                    )));
                    node
                });
            }
        }
        self.verdicts
            .extend(came_from.into_keys().map(|node| (node, false)));
        false
    }

    /// Reads a unit. A search that has gone on for long also gets the units that were taken before it, in parallel.
    fn read_ahead_of(&mut self, unit: UnitId) {
        const PATIENCE: usize = 128;
        let order = &self.link.resolution.order;
        self.misses += 1;
        let ahead = if self.misses > PATIENCE {
            self.units_read / 4
        } else {
            0
        };
        let earlier = order
            .iter()
            .rev()
            .skip_while(|taken| **taken != unit)
            .skip(1)
            .filter(|taken| self.is_unread(**taken) && self.link.units[**taken].dynamic.is_none());
        let batch: Vec<_> = [unit]
            .into_iter()
            .chain(earlier.take(ahead).copied())
            .collect();
        let link = self.link;
        let read: Vec<_> = batch
            .into_par_iter()
            .map(|unit| (unit, read_relocations(link, unit)))
            .collect();
        for (unit, relocations) in read {
            let relocations = relocations.unwrap_or_else(|error| {
                self.problems.push(link.units[unit].problem(&error));
                Relocations::Unreadable
            });
            self.record(unit, relocations);
        }
    }

    /// What would keep a node alive, or `None` if it is alive.
    fn predecessors(&self, node: Node) -> Option<Vec<Node>> {
        if self.verdicts.get(&node) == Some(&true) {
            return None;
        }
        let Relocations::Read(users) = &self.relocations[node.unit()] else {
            return None;
        };
        match node {
            Node::Imports(unit, slot) => Some(users.importing(slot, unit).collect()),
            Node::Section(_, section) if users.roots.binary_search(&section).is_ok() => None,
            Node::Section(unit, section) => {
                let local = paired_with(&users.local, section);
                let mut found = Vec::from_iter(local.map(|user| Node::Section(unit, user)));
                for slot in paired_with(&users.definitions, section) {
                    self.add_importers(slot, &mut found);
                }
                Some(found)
            }
        }
    }

    /// A unit that has been read shows its sections at once. Any other waits until the search needs it.
    fn add_importers(&self, slot: Slot, found: &mut Vec<Node>) {
        let [start, end] = [slot, slot + 1].map(|own| self.starts[own as usize] as usize);
        for unit in self.mentions[start..end].iter().map(|unit| *unit as UnitId) {
            match &self.relocations[unit] {
                Relocations::Read(users) => found.extend(users.importing(slot, unit)),
                _ => found.push(Node::Imports(unit, slot)),
            }
        }
    }
}

fn read_relocations(link: ResolvedLink<'_>, unit: UnitId) -> Result<Relocations> {
    if !link.units[unit].has_relocations() {
        return Ok(Relocations::Unreadable);
    }
    let layout = link.units[unit].layout()?;
    let discarded = link.discarded(unit, &layout);
    Ok(Relocations::Read(link.users(unit, &layout, &discarded)))
}
