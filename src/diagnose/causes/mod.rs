//! One file a cause.

mod abi_mismatch;
mod c_linkage;
mod compiled_out;
mod dep_not_linked;
mod dependency_cycle;
pub mod duplicate_symbol;
mod internal_linkage;
mod key_function;
mod link_order;
pub mod linker_killed;
mod missing_dep;
pub mod missing_input;
mod missing_main;
mod missing_runtime;
mod missing_source;
mod missing_system_library;
mod needs_alwayslink;
mod never_defined;
pub mod not_a_link_failure;
mod not_exported;
mod rtti_mismatch;
mod signature_mismatch;
mod template_not_instantiated;
pub mod unknown;

use super::Finding;
use super::case::{Case, Question};

type Explain = fn(&Case<'_>, &Question<'_>) -> Option<Finding>;

/// The first that fits wins, so the order runs from the strongest evidence to the weakest.
const ORDER: [Explain; 21] = [
    missing_main::explain,
    missing_runtime::explain,
    not_exported::explain,
    needs_alwayslink::explain,
    // What the link's own files show beats a provider that is known only from its source.
    abi_mismatch::explain_in_link,
    missing_system_library::explain_toolchain,
    internal_linkage::explain_inline_copy,
    dep_not_linked::explain,
    dependency_cycle::explain,
    link_order::explain,
    missing_dep::explain,
    missing_source::explain,
    rtti_mismatch::explain,
    compiled_out::explain,
    c_linkage::explain,
    abi_mismatch::explain,
    missing_system_library::explain_undeclared,
    internal_linkage::explain,
    template_not_instantiated::explain,
    key_function::explain,
    signature_mismatch::explain,
];
/// These fit where nothing else does.
const LAST_RESORTS: [Explain; 4] = [
    missing_system_library::explain,
    abi_mismatch::explain_newer_runtime,
    missing_dep::explain_by_association,
    never_defined::explain,
];

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Finding {
    ORDER
        .iter()
        .chain(&LAST_RESORTS)
        .find_map(|explain| explain(case, question))
        .unwrap_or_else(|| unknown::explain(case, question))
}
