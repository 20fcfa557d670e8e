//! Which sections survive COMDAT folding and `--gc-sections`.
//!
//! A linker marks forward from the roots, through every relocation. Only a few sections are in question here,
//! so the search runs backward from each toward a root, and reads relocations only along the way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use globset::{Glob, GlobSet};
use rayon::prelude::*;

use super::resolve::{Definition, Resolution, Slot};
use crate::binary::{Keep, Layout, SectionId, read_text};
use crate::link::unit::{Key, Unit, UnitId};
use crate::link::{LinkLine, Locate, VersionScript};

/// What the options keep alive.
pub struct Roots<'a> {
    line: &'a LinkLine,
    named: HashSet<Key>,
    patterns: GlobSet,
    dynamic_lists: Vec<VersionScript>,
    version_scripts: Vec<VersionScript>,
}

impl<'a> Roots<'a> {
    pub fn new(line: &'a LinkLine, named: &[Key], locate: Locate<'_>) -> Self {
        let read = |paths: &[std::path::PathBuf]| {
            paths
                .iter()
                .filter_map(|path| read_text(&locate(path)).ok())
                .map(|text| VersionScript::parse(&text))
                .collect()
        };
        Self {
            line,
            named: named.iter().copied().collect(),
            patterns: GlobSet::new(
                line.exported_patterns
                    .iter()
                    .filter_map(|pattern| Glob::new(pattern).ok()),
            )
            .unwrap_or_default(),
            dynamic_lists: read(&line.dynamic_lists),
            version_scripts: read(&line.version_scripts),
        }
    }

    fn exports(&self, unit: &Unit, name: &str, known_to_library: bool) -> bool {
        let is_listed = || {
            self.patterns.is_match(name)
                || self
                    .dynamic_lists
                    .iter()
                    .any(|list| list.exports(name) == Some(true))
        };
        let is_excluded = |library: &String| {
            unit.file.member.is_some() && (library == "ALL" || unit.file.path.ends_with(library))
        };
        (self.line.shared || self.line.exports_all || known_to_library || is_listed())
            && !self.line.excluded_libraries.iter().any(is_excluded)
            && !self
                .version_scripts
                .iter()
                .any(|script| script.exports(name) == Some(false))
    }
}

/// One unit's relocations, turned around. Each list is sorted.
#[derive(Default)]
pub struct Users {
    roots: Vec<u32>,
    /// A section, and one in the same unit that keeps it alive.
    local: Vec<(u32, u32)>,
    /// A section, and a symbol that the link takes from it.
    definitions: Vec<(u32, Slot)>,
    /// A symbol, and a section that refers to it.
    imports: Vec<(Slot, u32)>,
}

fn paired_with(pairs: &[(u32, u32)], first: u32) -> impl Iterator<Item = u32> {
    pairs[pairs.partition_point(|pair| pair.0 < first)..]
        .iter()
        .take_while(move |pair| pair.0 == first)
        .map(|pair| pair.1)
}

/// The link as resolved, which decides what each unit's symbols stand for.
#[derive(Clone, Copy)]
pub struct ResolvedLink<'a> {
    pub units: &'a [Unit],
    pub resolution: &'a Resolution,
    pub roots: &'a Roots<'a>,
}

impl ResolvedLink<'_> {
    fn prevails(&self, unit: UnitId, name: &[u8]) -> bool {
        matches!(self.resolution.state(key_of_definition(name)).definition, Definition::Strong(owner) | Definition::Tentative(owner) if owner as usize == unit)
    }

    /// For each section, whether it is in a COMDAT group of which the link took another unit's copy.
    pub fn discarded(&self, unit: UnitId, layout: &Layout) -> Vec<bool> {
        let mut is_kept = vec![None; layout.groups.len()];
        for symbol in layout.symbols.iter().filter(|symbol| symbol.global) {
            if let Some(group) = symbol
                .section
                .and_then(|section| layout.sections[section].group)
            {
                is_kept[group] = is_kept[group].max(Some(self.prevails(unit, &symbol.name)));
            }
        }
        layout
            .sections
            .iter()
            .map(|section| {
                section
                    .group
                    .is_some_and(|group| is_kept[group] == Some(false))
            })
            .collect()
    }

    pub fn users(&self, unit: UnitId, layout: &Layout, discarded: &[bool]) -> Users {
        let line = self.roots.line;
        let mut users = Users::default();
        let mut slots = vec![None; layout.symbols.len()];
        for (symbol, slot) in layout
            .symbols
            .iter()
            .zip(&mut slots)
            .filter(|(symbol, _)| symbol.global)
        {
            let key = if symbol.section.is_some() {
                key_of_definition(&symbol.name)
            } else {
                Key::of(&line.bind(&symbol.name))
            };
            *slot = self.resolution.slot(key);
            let (Some(section), Some(slot)) = (symbol.section, *slot) else {
                continue;
            };
            let state = self.resolution.states[slot as usize];
            if matches!(state.definition, Definition::Strong(owner) | Definition::Tentative(owner) if owner as usize == unit)
            {
                users.definitions.push((section as u32, slot));
                if self.roots.named.contains(&key)
                    || (!state.hidden
                        && self.roots.exports(
                            &self.units[unit],
                            &symbol.name.to_str_lossy(),
                            state.known_to_library,
                        ))
                {
                    users.roots.push(section as u32);
                }
            }
        }
        for (id, section) in (0..)
            .zip(&layout.sections)
            .filter(|(id, _)| !discarded[*id as usize])
        {
            let is_root = match &section.keep {
                Keep::Always => true,
                Keep::ExceptionTable => line.linker.keeps_exception_table(section.group.is_some()),
                Keep::Unwind => line.linker.keeps_personality_routines(),
                Keep::Enumerable(name) => line.linker.keeps_enumerable_section(
                    self.resolution
                        .slot(Key::of(&[b"__start_", name.as_slice()].concat()))
                        .is_some(),
                ),
                Keep::IfUsed | Keep::NotLoaded => false,
            };
            users.roots.extend(is_root.then_some(id));
            for used in &section.uses {
                match (slots[used.symbol], layout.symbols[used.symbol].section) {
                    (Some(slot), _) => users.imports.push((slot, id)),
                    (None, Some(target)) => users.local.push((target as u32, id)),
                    (None, None) => {}
                }
            }
        }
        for group in layout
            .groups
            .iter()
            .filter(|_| line.linker.keeps_whole_groups())
        {
            users.local.extend(
                group
                    .iter()
                    .zip(group.iter().cycle().skip(1))
                    .map(|(a, b)| (*a as u32, *b as u32)),
            );
        }
        users.roots.sort_unstable();
        for pairs in [&mut users.local, &mut users.definitions, &mut users.imports] {
            pairs.sort_unstable();
            pairs.dedup();
            pairs.shrink_to_fit();
        }
        users
    }
}

fn key_of_definition(name: &[u8]) -> Key {
    Key::of(name.split_once_str("@@").map_or(name, |(name, _)| name))
}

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

pub struct Liveness<'a> {
    link: ResolvedLink<'a>,
    /// `None` for a unit whose relocations cannot be read. All of it counts as live.
    users: HashMap<UnitId, Option<Users>>,
    /// The units that mention slot `n` are `mentions[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    mentions: Vec<u32>,
    verdicts: HashMap<Node, bool>,
    /// How often the search has had to wait for a unit.
    misses: usize,
}

impl<'a> Liveness<'a> {
    pub fn new(link: ResolvedLink<'a>, known: impl Iterator<Item = (UnitId, Users)>) -> Self {
        let objects = || {
            link.resolution
                .order
                .iter()
                .filter(|unit| link.units[**unit].dynamic.is_none())
        };
        let entries = || {
            objects().flat_map(|&unit| {
                link.units[unit]
                    .entries
                    .iter()
                    .map(move |entry| (entry.slot as usize, unit as u32))
            })
        };
        let mut starts = vec![0; link.resolution.states.len() + 1];
        entries().for_each(|(slot, _)| starts[slot] += 1);
        let mut total = 0;
        for count in &mut starts {
            total += *count;
            *count = total;
        }
        let mut mentions = vec![0; total as usize];
        for (slot, unit) in entries() {
            starts[slot] -= 1;
            mentions[starts[slot] as usize] = unit;
        }
        Self {
            link,
            users: known.map(|(unit, users)| (unit, Some(users))).collect(),
            starts,
            mentions,
            verdicts: HashMap::default(),
            misses: 0,
        }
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
            if !self.users.contains_key(&node.unit()) {
                self.read_ahead_of(node.unit());
            }
            let Some(users) = self.predecessors(node) else {
                let path = std::iter::successors(Some(node), |node| {
                    (*node != start).then(|| came_from[node])
                });
                self.verdicts.extend(path.map(|node| (node, true)));
                return true;
            };
            for user in users {
                came_from.entry(user).or_insert_with(|| {
                    let cost = 2 * self.link.resolution.depth[user.unit()].unwrap_or(0)
                        + u32::from(!self.users.contains_key(&user.unit()));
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
            self.users.len() / 4
        } else {
            0
        };
        let earlier = order
            .iter()
            .rev()
            .skip_while(|taken| **taken != unit)
            .skip(1)
            .filter(|taken| {
                !self.users.contains_key(taken) && self.link.units[**taken].dynamic.is_none()
            });
        let batch: Vec<_> = [unit]
            .into_iter()
            .chain(earlier.take(ahead).copied())
            .collect();
        let link = self.link;
        let read = |unit: UnitId| {
            let layout = link.units[unit]
                .file
                .open()
                .and_then(|blob| Layout::read(&blob))
                .ok()
                .filter(|_| link.units[unit].has_relocations())?;
            Some(link.users(unit, &layout, &link.discarded(unit, &layout)))
        };
        let read: Vec<_> = batch
            .into_par_iter()
            .map(|unit| (unit, read(unit)))
            .collect();
        self.users.extend(read);
    }

    /// What would keep a node alive, or `None` if it is alive.
    fn predecessors(&self, node: Node) -> Option<Vec<Node>> {
        let users = self.users[&node.unit()]
            .as_ref()
            .filter(|_| self.verdicts.get(&node) != Some(&true))?;
        match node {
            Node::Imports(unit, slot) => Some(
                paired_with(&users.imports, slot)
                    .map(|user| Node::Section(unit, user))
                    .collect(),
            ),
            Node::Section(_, section) if users.roots.binary_search(&section).is_ok() => None,
            Node::Section(unit, section) => {
                let importers = paired_with(&users.definitions, section).flat_map(|slot| {
                    let range = self.starts[slot as usize] as usize
                        ..self.starts[slot as usize + 1] as usize;
                    self.mentions[range]
                        .iter()
                        .map(move |&unit| Node::Imports(unit as usize, slot))
                });
                Some(
                    paired_with(&users.local, section)
                        .map(|user| Node::Section(unit, user))
                        .chain(importers)
                        .collect(),
                )
            }
        }
    }
}
