//! The rule. A target's strong undefined symbols must be defined by itself, its deps, its linkopts or the toolchain.
//! A program must also get a `main`, no name twice, and none that a shared object keeps to itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::graph::{LinkGraph, NodeId, NodeRole};
use super::program::{Offered, ProgramLink, Trial};
use super::summarize;
use super::supplies::{Needs, Supplies, key_of};
use crate::binary::Derivation;
use crate::failure::{Fault, FaultKind};
use crate::link::{Key, Linker, Locate, SearchPath, Supply};
use crate::symbol::Symbol;
use crate::words::listing;

/// What the rule holds against one target. It sees only that target's deps, so it names no provider.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub target: String,
    pub faults: Vec<Fault>,
    /// Libraries in the linkopts that no action could read, and that may define what is undefined.
    unread: Vec<String>,
    /// Why nothing that is undefined can be held against it.
    doubt: Option<String>,
    /// Its references are those of an archive, whose members a link may never take.
    is_archive: bool,
    library_dirs: Vec<PathBuf>,
}

impl Report {
    pub fn of(graph: &LinkGraph, id: NodeId) -> Result<Self> {
        let about = &graph.nodes[id].about;
        let mut report = Self {
            target: about.label.clone(),
            ..Self::default()
        };
        if !about.is_judged {
            return Ok(report);
        }
        let tables = graph.tables(id)?;
        report.is_archive = about.role == NodeRole::Library
            && tables
                .iter()
                .all(|table| table.origin != Derivation::Compiled);
        let judged = if report.is_archive {
            Derivation::Made
        } else {
            Derivation::Compiled
        };
        let mut needs = Needs::new();
        for table in tables
            .iter()
            .filter(|table| table.origin == judged && !table.is_shared)
        {
            for name in &table.needed {
                needs.entry(name.clone()).or_default().insert(table.place());
            }
        }
        if about.role == NodeRole::Library {
            report.judge_library(graph, id, needs)?;
        } else {
            report.judge_program(graph, id, needs)?;
        }
        report.faults.sort();
        Ok(report)
    }

    fn judge_library(&mut self, graph: &LinkGraph, id: NodeId, mut needs: Needs) -> Result<()> {
        // Nearly every name is found close by, so the whole closure is seldom walked.
        let plain = Supplies(vec![graph.plain(id)]);
        needs.retain(|name, _| !plain.defines(name));
        let needs = beyond_deps(graph, id, needs)?;
        if needs.is_empty() {
            return Ok(());
        }
        let supplies = Supplies::of(graph, id, graph.closure(id));
        for (name, places) in beyond_deps(graph, id, supplies.lacking(needs))? {
            // Whether the other half of a --wrap is there shows only in a program.
            let is_wrapper = name
                .strip_prefix("__wrap_")
                .is_some_and(|wrapped| supplies.wraps(wrapped));
            if !is_wrapper && !name.starts_with("__real_") {
                self.add(name, FaultKind::Undefined, places);
            }
        }
        self.note_gaps(graph.plain(id), &supplies);
        Ok(())
    }

    fn judge_program(&mut self, graph: &LinkGraph, id: NodeId, mut needs: Needs) -> Result<()> {
        let program = ProgramLink::of(graph, id);
        let supplies = program.supplies();
        if graph.nodes[id].about.role == NodeRole::Program && supplies.needs_main() {
            needs.entry("main".into()).or_default();
        }
        // Under --wrap, or with fewer of the toolchain's libraries, a dep needs more than its own check has shown.
        let is_altered = supplies.0.iter().any(|supply| !supply.wrapped.is_empty())
            || graph.nodes[id]
                .supply
                .as_ref()
                .is_some_and(|own| own.is_whole);
        if is_altered || program.needs_trial()? {
            let trial = program.trial(&supplies)?;
            // Which members are taken depends on the linker, and on names that the trial does not rename.
            if supplies.0.iter().all(|supply| {
                !supply.allows_duplicates && supply.doubt.is_none() && supply.wrapped.is_empty()
            }) {
                for (key, (node, places)) in &trial.duplicates {
                    let places = places.iter().map(|place| (*place).to_owned());
                    self.add(name_in(graph, *node, *key)?, FaultKind::Duplicate, places);
                }
            }
            add_needs_of_deps(graph, &program, &trial, &supplies, is_altered, &mut needs)?;
        }
        if graph.nodes[id].about.role == NodeRole::Program
            && supplies.0.iter().any(|supply| supply.allows_undefined)
        {
            needs.clear();
        }
        for (name, places) in supplies.lacking(needs) {
            let key = key_of(&name);
            if !program.defines(key)? {
                self.add(name, program.why_undefined(key)?, places);
            }
        }
        self.note_gaps(graph.plain(id), &supplies);
        Ok(())
    }

    fn add(&mut self, name: String, kind: FaultKind, places: impl IntoIterator<Item = String>) {
        self.faults.push(Fault {
            name,
            kind,
            places: places.into_iter().collect(),
        });
    }

    fn note_gaps(&mut self, plain: &Supply, supplies: &Supplies<'_>) {
        self.doubt = supplies.0.iter().find_map(|supply| supply.doubt.clone());
        if !plain.unread.is_empty() {
            self.doubt.get_or_insert(format!(
                "every link has {}, which no action can read",
                listing(&plain.unread, 3)
            ));
        }
        for supply in &supplies.0 {
            self.unread.extend_from_slice(&supply.unread);
            self.library_dirs.extend_from_slice(&supply.library_dirs);
        }
        self.unread.sort();
        self.unread.dedup();
    }

    pub fn undefined(&self) -> impl Iterator<Item = &Fault> {
        self.faults
            .iter()
            .filter(|fault| fault.kind != FaultKind::Duplicate)
    }

    /// Why the undefined names are no finding, and the target is unchecked. `absence` says what is wrong with an unread library.
    pub fn doubt(&self, absence: &str) -> Option<String> {
        let names = listing(
            self.undefined()
                .map(|fault| Symbol::new(&fault.name).short()),
            3,
        );
        self.undefined().next()?;
        match &self.doubt {
            Some(doubt) => Some(format!("the toolchain may supply {names}: {doubt}")),
            None if !self.unread.is_empty() => Some(format!(
                "its linkopts name {}, which {absence}",
                listing(&self.unread, 3)
            )),
            None if self.is_archive => Some(format!(
                "its archive uses {names}, which nothing that it depends on defines, and only a link shows whether that part is taken"
            )),
            None => None,
        }
    }

    /// Outside the sandbox, a library that an action could not see may be on disk, or in another target's `-L` folder.
    pub fn read_the_rest(&mut self, locate: Locate<'_>) {
        if self.undefined().next().is_none() {
            return;
        }
        let mut search = SearchPath::default();
        search
            .libraries
            .extend(self.library_dirs.iter().map(|directory| locate(directory)));
        for name in std::mem::take(&mut self.unread) {
            let path = match name.strip_prefix("-l") {
                Some(library) => search.library(library, Linker::default(), false),
                None => Some(locate(Path::new(&name))),
            };
            let Some(Ok(tables)) = path.map(|path| summarize(&path, Derivation::Prebuilt)) else {
                self.unread.push(name);
                continue;
            };
            let defined: BTreeSet<_> = tables
                .iter()
                .flat_map(|table| table.strong.iter().chain(&table.weak))
                .collect();
            self.faults.retain(|fault| {
                fault.kind == FaultKind::Duplicate || !defined.contains(&fault.name)
            });
        }
    }
}

/// Those that are not already findings of the deps themselves.
fn add_needs_of_deps(
    graph: &LinkGraph,
    program: &ProgramLink<'_>,
    trial: &Trial<'_>,
    supplies: &Supplies<'_>,
    is_altered: bool,
    needs: &mut Needs,
) -> Result<()> {
    let is_strict = graph.nodes[program.linked[0]].about.role == NodeRole::Program
        && supplies
            .0
            .iter()
            .all(|supply| !supply.may_excuse_references);
    let wrapped: Vec<_> = supplies
        .0
        .iter()
        .flat_map(|supply| &supply.wrapped)
        .map(|name| key_of(name))
        .collect();
    let enclosed = program.enclosed()?;
    for &Offered { node, piece, .. } in trial
        .taken()
        .filter(|input| input.node != program.linked[0])
    {
        let is_programs = is_strict && (is_altered || !graph.judges(node, piece));
        for &key in piece
            .keys
            .needed
            .iter()
            .filter(|key| is_programs || enclosed.contains(key))
        {
            if wrapped.contains(&key)
                || !(trial.defines(key) || supplies.has(key) || program.defines(key)?)
            {
                needs
                    .entry(name_in(graph, node, key)?)
                    .or_default()
                    .insert(piece.place.clone());
            }
        }
    }
    Ok(())
}

/// What neither a library nor its transitive deps define.
fn beyond_deps(graph: &LinkGraph, id: NodeId, needs: Needs) -> Result<Needs> {
    let mut left: Vec<_> = needs
        .into_iter()
        .map(|need| (key_of(&need.0), need))
        .collect();
    for dep in graph.closure(id) {
        if left.is_empty() {
            break;
        }
        let (code, supply) = (graph.code(dep)?, &graph.nodes[dep].supply);
        left.retain(|(key, _)| {
            !code.defines(*key)
                && supply
                    .as_ref()
                    .is_none_or(|supply| !supply.defined.contains(key))
        });
    }
    Ok(left.into_iter().map(|(_, need)| need).collect())
}

pub(super) fn name_in(graph: &LinkGraph, id: NodeId, key: Key) -> Result<String> {
    let tables = graph.tables(id)?.into_iter();
    let mut names = tables.flat_map(|table| table.strong.into_iter().chain(table.needed));
    names
        .find(|name| key_of(name) == key)
        .context("a summary changed while it was read")
}
