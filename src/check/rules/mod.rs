//! The optional rules, one file each, over the graph of the gate's summaries.

mod dropped_initializer;
mod indirect_dep;
mod scene;
mod shadowed_symbol;
mod texts;
mod unused_dep;
mod written_deps;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::scene::Scene;
use super::graph::{NodeId, NodeRole};
use crate::diagnose::Cause;
use crate::failure::Observation;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum OptionalRule {
    ShadowedSymbol,
    DroppedInitializer,
    IndirectDep,
    UnusedDep,
}

impl OptionalRule {
    pub fn cause(self) -> Cause {
        match self {
            Self::ShadowedSymbol => Cause::ShadowedSymbol,
            Self::DroppedInitializer => Cause::DroppedInitializer,
            Self::IndirectDep => Cause::IndirectDep,
            Self::UnusedDep => Cause::UnusedDep,
        }
    }

    pub fn of(cause: Cause) -> Option<Self> {
        let mut all = clap::ValueEnum::value_variants().iter().copied();
        all.find(|rule: &Self| rule.cause() == cause)
    }
}

/// What a rule says of one target.
pub enum Ruling {
    Found(Vec<Observation>),
    /// With the reason.
    Unchecked(String),
}

pub fn apply(
    rules: &BTreeSet<OptionalRule>,
    scene: &Scene<'_>,
) -> Result<Vec<(NodeId, OptionalRule, Ruling)>> {
    let mut rulings = Vec::new();
    for &rule in rules {
        let _phase = tracing::debug_span!("optional rule", ?rule).entered();
        let mut usage = None;
        for &id in &scene.graph.roots {
            let is_program = matches!(
                scene.graph.nodes[id].about.role,
                NodeRole::Program | NodeRole::Plugin
            );
            let ruling = match rule {
                OptionalRule::ShadowedSymbol if is_program => shadowed_symbol::judge(scene, id)?,
                OptionalRule::DroppedInitializer if is_program => {
                    dropped_initializer::judge(scene, id)?
                }
                OptionalRule::IndirectDep => indirect_dep::judge(scene, id)?,
                OptionalRule::UnusedDep => usage
                    .get_or_insert_with(|| unused_dep::Usage::new(scene))
                    .judge(id)?,
                _ => continue,
            };
            rulings.push((id, rule, ruling));
        }
    }
    Ok(rulings)
}
