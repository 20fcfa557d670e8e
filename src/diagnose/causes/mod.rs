//! One file a cause. Each words what the facts suggest, and reads no file, runs no program and judges no certainty.

mod abi_mismatch;
mod archive_index;
mod bad_linkopt;
mod c_linkage;
mod compiled_out;
mod dep_not_linked;
mod dependency_cycle;
mod dropped_initializer;
mod duplicate_main;
mod duplicate_symbol;
mod edges;
mod indirect_dep;
mod internal_linkage;
mod key_function;
mod link_order;
mod linker_killed;
mod missing_dep;
mod missing_header;
mod missing_input;
mod missing_main;
mod missing_runtime;
mod missing_source;
mod missing_system_library;
mod needs_alwayslink;
mod never_defined;
mod not_a_link_failure;
mod not_exported;
mod not_pic;
mod observed;
mod out_of_reach;
mod rtti_mismatch;
mod shadowed_symbol;
mod signature_mismatch;
mod template_not_instantiated;
pub mod unknown;
mod unoffered_header;
mod unused_dep;

pub use self::edges::{Planner, around_seam};
pub use self::missing_header::propose as about_header;
pub use self::missing_input::propose as about_inputs;
pub use self::observed::propose as about_observation;
pub use self::out_of_reach::ways_round;
use super::facts::{Facts, Question};
use super::proposal::Proposal;

enum Proposer {
    Plain(fn(&Facts<'_>, &Question<'_>) -> Option<Proposal>),
    /// One that has an edge planned.
    Edge(fn(&Planner<'_>, &Question<'_>) -> Option<Proposal>),
}

/// The first that survives vetting wins, so the order runs from the strongest evidence to the weakest.
const ORDER: [Proposer; 39] = [
    Proposer::Plain(missing_main::propose),
    Proposer::Plain(missing_runtime::propose),
    Proposer::Plain(bad_linkopt::propose_unwrapped),
    Proposer::Plain(missing_system_library::propose_indirect),
    Proposer::Plain(archive_index::propose),
    Proposer::Plain(link_order::propose_shadowing),
    Proposer::Plain(not_exported::propose),
    Proposer::Plain(needs_alwayslink::propose),
    Proposer::Plain(needs_alwayslink::propose_entry_point),
    Proposer::Plain(needs_alwayslink::propose_own_library),
    Proposer::Plain(link_order::propose_in_toolchain),
    // What the link's own files show beats a provider that is known only from its source.
    Proposer::Plain(abi_mismatch::propose_in_link),
    Proposer::Plain(missing_system_library::propose_elsewhere),
    Proposer::Plain(missing_system_library::propose_toolchain),
    Proposer::Plain(internal_linkage::propose_inline_copy),
    Proposer::Plain(c_linkage::propose_entry_point),
    Proposer::Plain(dep_not_linked::propose),
    Proposer::Plain(dependency_cycle::propose),
    Proposer::Edge(link_order::propose),
    Proposer::Plain(link_order::propose_reordering),
    Proposer::Edge(missing_dep::propose),
    Proposer::Plain(missing_source::propose),
    Proposer::Plain(missing_source::propose_own),
    Proposer::Plain(rtti_mismatch::propose),
    Proposer::Plain(abi_mismatch::propose_private_macro),
    Proposer::Plain(compiled_out::propose),
    Proposer::Plain(c_linkage::propose),
    Proposer::Plain(abi_mismatch::propose),
    Proposer::Plain(missing_input::propose_unfound),
    Proposer::Plain(missing_system_library::propose_undeclared),
    Proposer::Plain(internal_linkage::propose),
    Proposer::Plain(template_not_instantiated::propose),
    Proposer::Plain(key_function::propose),
    Proposer::Plain(signature_mismatch::propose),
    // These fit where nothing else does.
    Proposer::Plain(missing_system_library::propose),
    Proposer::Plain(abi_mismatch::propose_other_runtime),
    Proposer::Edge(missing_dep::propose_as_last_resort),
    Proposer::Plain(c_linkage::propose_system),
    Proposer::Plain(never_defined::propose),
];

/// Each is worked out only when the ones before it have fallen, since the later ones need the costly searches.
pub fn about_symbol(
    planner: &Planner<'_>,
    question: &Question<'_>,
) -> impl Iterator<Item = Proposal> {
    ORDER.into_iter().filter_map(|proposer| match proposer {
        Proposer::Plain(propose) => propose(planner.facts, question),
        Proposer::Edge(propose) => propose(planner, question),
    })
}

/// For all that is wrong with a link, but for its undefined symbols and its unread inputs.
pub fn about_link(facts: &Facts<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::from_iter(not_a_link_failure::propose(facts));
    proposals.extend(linker_killed::propose(facts));
    proposals.extend(bad_linkopt::propose(facts));
    proposals.extend(not_pic::propose(facts));
    proposals.extend(duplicate_symbol::propose(facts));
    proposals
}
