//! An object that registers itself with another target is on a program's link line, and is not taken.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Ruling, Scene};
use crate::binary::Startup;
use crate::check::graph::{NodeId, NodeRole};
use crate::check::program::{Offered, ProgramLink};
use crate::check::supplies::{Supplies, key_of};
use crate::failure::Observation;
use crate::link::is_replaceable;

pub fn judge(scene: &Scene<'_>, id: NodeId) -> Result<Ruling> {
    let program = ProgramLink::of(scene.graph, id);
    let mut may_have_one = false;
    for &node in &program.linked {
        let mut pieces = scene.graph.code(node)?.pieces.iter();
        may_have_one |= pieces.any(|piece| {
            !piece.is_forced
                && piece
                    .startup
                    .as_ref()
                    .is_none_or(|startup| !startup.touched.is_empty())
        });
    }
    if !may_have_one {
        return Ok(Ruling::Found(Vec::new()));
    }
    let supplies = program.supplies();
    let trial = program.trial(&supplies)?;
    let mut by_node = BTreeMap::<NodeId, (_, BTreeSet<String>)>::new();
    for input in trial.inputs.iter().filter(|input| !input.is_taken) {
        let Some(startup) = &input.piece.startup else {
            return Ok(Ruling::Unchecked(format!(
                "the initialisers of {} cannot be read",
                input.piece.place
            )));
        };
        let touched = touched_elsewhere(scene, &program, &supplies, input, startup)?;
        if !touched.is_empty() {
            by_node
                .entry(input.node)
                .or_insert((input.piece, BTreeSet::new()))
                .1
                .extend(touched);
        }
    }
    if let Some(doubt) = supplies.doubt().filter(|_| !by_node.is_empty()) {
        return Ok(Ruling::Unchecked(doubt));
    }
    let observation = |(node, (piece, touched))| Observation::Dropped {
        holder: scene.holder(id, node, piece),
        touched: Vec::from_iter::<BTreeSet<_>>(touched),
    };
    Ok(Ruling::Found(
        by_node.into_iter().map(observation).collect(),
    ))
}

fn touched_elsewhere(
    scene: &Scene<'_>,
    program: &ProgramLink<'_>,
    supplies: &Supplies<'_>,
    input: &Offered<'_>,
    startup: &Startup,
) -> Result<Vec<String>> {
    let mut are_used = !startup.variables.is_empty();
    for variable in &startup.variables {
        let needers = scene.needers(key_of(variable))?;
        are_used &= needers.iter().any(|node| {
            program.linked.contains(node)
                || scene.graph.nodes[*node].about.role == NodeRole::Library
        });
    }
    let own = scene.graph.code(input.node)?;
    let mut touched = Vec::new();
    for name in startup
        .touched
        .iter()
        .filter(|name| !are_used && !supplies.defines(name) && !is_replaceable(name))
    {
        let key = key_of(name);
        // An inline variable is in each object that uses it, this one too.
        let is_inline = input.piece.keys.weak.contains(&key);
        for &node in program
            .linked
            .iter()
            .filter(|node| **node != input.node && (is_inline || !own.defines(key)))
        {
            if scene.graph.code(node)?.defines(key) {
                touched.push(name.clone());
                break;
            }
        }
    }
    Ok(touched)
}
