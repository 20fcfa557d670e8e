//! A program uses a name that two of its libraries define, and order alone picks one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Ruling, Scene};
use crate::check::graph::NodeId;
use crate::check::program::{Offered, ProgramLink, Trial};
use crate::check::rule::name_in;
use crate::failure::{Holder, Observation};
use crate::label::Label;
use crate::link::{Key, is_replaceable};

pub fn judge(scene: &Scene<'_>, id: NodeId) -> Result<Ruling> {
    let program = ProgramLink::of(scene.graph, id);
    let contested = program.contested()?;
    let plugins: BTreeSet<_> = program
        .linked
        .iter()
        .flat_map(|node| &scene.graph.nodes[*node].loads)
        .copied()
        .collect();
    if contested.is_empty() && plugins.is_empty() {
        return Ok(Ruling::Found(Vec::new()));
    }
    let supplies = program.supplies();
    let trial = program.trial(&supplies)?;
    let mut found = Vec::new();
    for plugin in plugins {
        found.extend(doubled_libraries(scene, id, &trial, plugin)?);
    }
    for shadowed in rival_definitions(scene, id, &trial, &contested)? {
        if !found
            .iter()
            .any(|known| holder_labels(known) == holder_labels(&shadowed))
        {
            found.push(shadowed);
        }
    }
    Ok(match supplies.doubt() {
        Some(doubt) if !found.is_empty() => Ruling::Unchecked(doubt),
        _ => Ruling::Found(found),
    })
}

fn holder_labels(observation: &Observation) -> BTreeSet<&Label> {
    match observation {
        Observation::Shadowed { holders, .. } => {
            holders.iter().map(|holder| &holder.target).collect()
        }
        _ => BTreeSet::new(),
    }
}

/// One for each winner with the same losers, so that a whole second copy of a library is one.
fn rival_definitions(
    scene: &Scene<'_>,
    id: NodeId,
    trial: &Trial<'_>,
    contested: &BTreeSet<Key>,
) -> Result<Vec<Observation>> {
    // The program's own definition wins in any order.
    let is_library = |input: &Offered<'_>| input.node != id || input.piece.is_shared;
    let mut definers = BTreeMap::<Key, Vec<&Offered<'_>>>::new();
    for input in trial.inputs.iter().filter(|input| is_library(input)) {
        let keys = input
            .piece
            .keys
            .strong
            .iter()
            .filter(|key| contested.contains(key));
        for key in keys.filter(|key| !input.is_shared || !input.piece.keys.hidden.contains(key)) {
            definers.entry(*key).or_default().push(input);
        }
    }
    let mut groups = BTreeMap::<Vec<Label>, (Vec<Holder>, Vec<String>)>::new();
    for (key, mut inputs) in definers {
        // The loader binds even a shared object's use of its own name to the first definition.
        let is_interposed = |winner: &Offered<'_>| {
            inputs.iter().any(|input| {
                input.is_shared
                    && input.node != winner.node
                    && input.piece.keys.interposable.contains(&key)
            })
        };
        let Some(winner) = trial
            .supplier(key)
            .or(trial.winner(key).filter(is_interposed))
            .filter(|_| !trial.duplicates.contains_key(&key))
        else {
            continue;
        };
        let is_winner = |input: &&Offered<'_>| input.piece.place == winner.piece.place;
        // A prebuilt library's archive and its shared object are two forms of one thing.
        inputs.retain(|input| {
            is_winner(input) || input.node != winner.node || !input.piece.is_twinned
        });
        if inputs.len() < 2 || !inputs.iter().any(is_winner) {
            continue;
        }
        inputs.sort_by_key(|input| !is_winner(input));
        let mut holders: Vec<_> = inputs
            .iter()
            .map(|input| scene.holder(id, input.node, input.piece))
            .collect();
        let mut seen = BTreeSet::new();
        holders.retain(|holder| seen.insert(holder.target.clone()));
        let name = name_in(scene.graph, winner.node, key)?;
        if holders.len() > 1 && !is_replaceable(&name) {
            let labels = holders.iter().map(|holder| holder.target.clone()).collect();
            groups
                .entry(labels)
                .or_insert((holders, Vec::new()))
                .1
                .push(name);
        }
    }
    let observation = |(holders, mut names): (_, Vec<_>)| {
        names.sort();
        Observation::Shadowed {
            names,
            holders,
            doubled: None,
        }
    };
    Ok(groups.into_values().map(observation).collect())
}

/// The libraries of which both the program and a shared object that it loads take an object. That need export none of it.
fn doubled_libraries(
    scene: &Scene<'_>,
    id: NodeId,
    trial: &Trial<'_>,
    plugin: NodeId,
) -> Result<Vec<Observation>> {
    let inner = ProgramLink::of(scene.graph, plugin);
    let inner = inner.trial(&inner.supplies())?;
    let inside: BTreeSet<_> = inner.taken().map(|input| &input.piece.place).collect();
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    // A test has each library as a shared object of its own.
    let is_used = |input: &&Offered<'_>| {
        let mut keys = input.piece.keys.strong.iter();
        input.is_shared
            && keys.any(|key| {
                trial
                    .supplier(*key)
                    .is_some_and(|own| own.node == input.node)
            })
    };
    for input in trial
        .taken()
        .chain(trial.inputs.iter().filter(is_used))
        .filter(|input| inside.contains(&input.piece.place))
    {
        by_node.entry(input.node).or_default().push(input.piece);
    }
    let label = &scene.labels[plugin];
    let shared = trial
        .inputs
        .iter()
        .filter(|input| input.piece.is_shared)
        .map(|input| scene.holder(id, input.node, input.piece));
    let Some(container) = shared.into_iter().find(|holder| holder.target == *label) else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for (node, pieces) in by_node {
        let places: BTreeSet<_> = pieces.iter().map(|piece| &piece.place).collect();
        let tables = scene
            .graph
            .tables(node)?
            .into_iter()
            .filter(|table| places.contains(&table.place()));
        let mut names: Vec<_> = tables
            .flat_map(|table| table.strong)
            .filter(|name| !is_replaceable(name))
            .collect();
        names.sort_by_cached_key(|name| {
            (
                trial.supplier(Key::of(name.as_bytes())).is_none(),
                name.clone(),
            )
        });
        if !names.is_empty() && !scene.graph.nodes[node].about.is_repeatable {
            let holders = vec![scene.holder(id, node, pieces[0]), container.clone()];
            found.push(Observation::Shadowed {
                names,
                holders,
                doubled: Some(scene.labels[node].clone()),
            });
        }
    }
    Ok(found)
}
