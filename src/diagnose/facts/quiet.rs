//! What is wrong with a link that succeeds: names that order alone decides, and initialisers that are left out.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Facts;
use crate::bazel::Workspace;
use crate::binary::{Binding, Role, Selection, Startup, Summary};
use crate::evidence::Warning;
use crate::label::Label;
use crate::link::{LinkInput, is_replaceable};
use crate::symbol::Symbol;

struct ReadInput<'a> {
    input: &'a LinkInput,
    summary: Summary,
}

impl<'a> ReadInput<'a> {
    fn new(input: &'a LinkInput, workspace: &Workspace) -> Option<Self> {
        let summary = input
            .file
            .summary(Selection::default())
            .inspect_err(|error| workspace.gaps.record_unread(&input.file.path, error));
        Some(Self {
            input,
            summary: summary.ok()?,
        })
    }
}

impl Facts<'_> {
    pub fn quiet_faults(&self) -> Vec<Warning> {
        let Some(replay) = self
            .failure
            .replay()
            .filter(|replay| replay.problems.is_empty())
        else {
            return Vec::new();
        };
        let workspace = self.workspace();
        // The toolchain's and the system's libraries are no target's.
        let own: Vec<&LinkInput> = replay
            .inputs
            .iter()
            .filter(|input| workspace.action_path(&input.file.path).is_relative())
            .collect();
        let inputs: Vec<_> = own
            .into_par_iter()
            .filter_map(|input| ReadInput::new(input, workspace))
            .collect();
        let mut definers = HashMap::<&[u8], Vec<(&LinkInput, bool)>>::default();
        let (mut used, mut named) = (HashSet::default(), HashSet::default());
        for ReadInput { input, summary } in &inputs {
            for symbol in summary.symbols() {
                if symbol.is_global_definition() {
                    definers.entry(symbol.name).or_default().push((
                        input,
                        symbol.binding == Binding::Strong && symbol.role == Role::Defined,
                    ));
                } else if symbol.is_strong_reference() {
                    named.insert(symbol.name);
                    used.extend(input.is_taken.then_some(symbol.name));
                }
            }
        }
        let mut warnings = self.shadowed(&definers, &used);
        warnings.extend(self.dropped(&inputs, &definers, &named));
        warnings
    }

    fn owner_of_link_input(&self, input: &LinkInput) -> Option<Label> {
        self.label_of(&self.place(&input.file))
    }

    fn shadowed(
        &self,
        definers: &HashMap<&[u8], Vec<(&LinkInput, bool)>>,
        used: &HashSet<&[u8]>,
    ) -> Vec<Warning> {
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, all) in definers
            .iter()
            .filter(|(name, all)| all.len() > 1 && used.contains(*name))
        {
            let name = name.to_str_lossy();
            let mut strong: Vec<_> = all
                .iter()
                .filter(|(_, is_strong)| *is_strong)
                .map(|(input, _)| *input)
                .collect();
            strong.sort_by_key(|input| (!input.is_taken, input.is_shared));
            if strong.len() < 2 || !strong[0].is_taken || is_replaceable(&name) {
                continue;
            }
            let mut owners = strong.iter().map(|input| self.owner_of_link_input(input));
            let Some(winner) = owners
                .next()
                .flatten()
                .filter(|winner| Some(winner) != self.failure.target.as_ref())
            else {
                continue;
            };
            if let Some(loser) = owners.flatten().find(|owner| *owner != winner) {
                groups
                    .entry((winner, loser))
                    .or_default()
                    .insert(Symbol::new(&name).short());
            }
        }
        let warning = |((winner, loser), names)| Warning::Shadowed {
            winner,
            loser,
            names: Vec::from_iter::<BTreeSet<_>>(names),
        };
        groups.into_iter().map(warning).collect()
    }

    fn dropped(
        &self,
        inputs: &[ReadInput<'_>],
        definers: &HashMap<&[u8], Vec<(&LinkInput, bool)>>,
        named: &HashSet<&[u8]>,
    ) -> Vec<Warning> {
        let gaps = &self.workspace().gaps;
        let read = |own: &ReadInput<'_>| {
            let file = &own.input.file;
            let startup = file.open().and_then(|blob| Startup::read(&blob));
            startup
                .inspect_err(|error| gaps.record_unread(&file.path, error))
                .ok()
                .flatten()
        };
        let left: Vec<_> = inputs
            .iter()
            .filter(|own| {
                !own.input.is_taken && !own.input.is_shared && !own.summary.format.is_intermediate()
            })
            .collect();
        let startups: Vec<_> = left.par_iter().map(|own| read(own)).collect();
        let mut found = BTreeMap::new();
        for (own, startup) in left.iter().zip(startups) {
            let Some(startup) = startup.filter(|startup| !startup.touched.is_empty()) else {
                continue;
            };
            let are_used = !startup.variables.is_empty()
                && startup
                    .variables
                    .iter()
                    .all(|name| named.contains(name.as_bytes()));
            let Some(library) = self.owner_of_link_input(own.input).filter(|_| !are_used) else {
                continue;
            };
            let is_anothers = |name: &&String| {
                let mut inputs = definers.get(name.as_bytes()).into_iter().flatten();
                !is_replaceable(name)
                    && inputs.any(|(input, _)| {
                        self.owner_of_link_input(input)
                            .is_some_and(|owner| owner != library)
                    })
            };
            if let Some(name) = startup.touched.iter().find(is_anothers) {
                found.entry(library).or_insert(Symbol::new(name).short());
            }
        }
        found
            .into_iter()
            .map(|(library, name)| Warning::DroppedInitializer { library, name })
            .collect()
    }
}
