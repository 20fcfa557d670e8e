//! What the causes of the gate's optional rules share.

use super::edges::Planner;
use super::{dropped_initializer, indirect_dep, shadowed_symbol, unused_dep};
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Blamed, NoteKind};
use crate::failure::{Holder, Observation};
use crate::label::Label;
use crate::providers::Provider;
use crate::symbol::Symbol;
use crate::words::arrows;

pub fn propose(planner: &Planner<'_>, target: &Label, observation: &Observation) -> Proposal {
    let facts = planner.facts;
    let mut proposal = match observation {
        Observation::Shadowed {
            names,
            holders,
            doubled,
        } => shadowed_symbol::propose(target, names, holders, doubled.as_ref()),
        Observation::Dropped { holder, touched } => {
            dropped_initializer::propose(facts, target, holder, touched)
        }
        Observation::Indirect {
            holder,
            uses,
            is_contested,
        } => indirect_dep::propose(planner, target, holder, uses, *is_contested),
        Observation::Unused {
            dep,
            attribute,
            unseen,
        } => unused_dep::propose(facts, target, dep, attribute, unseen.as_ref()),
    };
    proposal.user = Some(target.clone());
    proposal
}

pub(super) fn add_holder(proposal: &mut Proposal, holder: &Holder) {
    proposal.providers.push(Provider::built(
        holder.target.clone(),
        holder.object.clone(),
    ));
    proposal.note(NoteKind::Path, arrows(&holder.path));
}

pub(super) fn blamed(name: &str, holder: &Holder) -> Blamed {
    Blamed {
        symbol: Symbol::new(name),
        name: name.to_owned(),
        uses: Vec::new(),
        defined_in: Some(holder.object.to_string()),
    }
}
