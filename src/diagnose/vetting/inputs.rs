//! While an input is unread, it may define a symbol, so that nothing else can be held against that symbol.

use super::accept;
use crate::diagnose::facts::{Facts, Question};
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Blamed, Cause, Finding, NoteKind};
use crate::evidence::{Assumption, Warning};
use crate::failure::BadInput;
use crate::link::{InputRole, Linker};
use crate::words::listing;

fn unread_inputs<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a BadInput> {
    facts
        .failure
        .bad_inputs
        .iter()
        .filter(|input| input.problem.role != InputRole::List)
}

fn lacks_system_libraries(facts: &Facts<'_>) -> bool {
    facts
        .failure
        .replay()
        .is_some_and(|replay| replay.lacks_system_libraries)
}

/// Whether a finding about a symbol cannot stand, because only the replay misses it and that lacked a file.
pub fn hangs_on_unread_input(
    facts: &Facts<'_>,
    question: &Question<'_>,
    finding: &Finding,
) -> bool {
    if question.undefined.is_logged {
        // gold goes on without a library that it cannot find, and then misses all that it defines.
        return matches!(finding.cause, Cause::NeverDefined | Cause::Unknown)
            && unread_inputs(facts).any(|input| !input.is_denied);
    }
    if unread_inputs(facts).next().is_some() {
        let mut owners =
            unread_inputs(facts).filter_map(|input| facts.owner_of_input(&input.problem));
        return !finding.cause.is_edge()
            || owners.any(|owner| {
                finding
                    .providers
                    .iter()
                    .any(|provider| provider.target == owner)
            });
    }
    if !lacks_system_libraries(facts)
        || matches!(finding.cause, Cause::MissingMain | Cause::MissingSource)
    {
        return false;
    }
    let has_provider = finding.providers.first().is_some_and(|best| {
        !best.is_weak && (best.is_built() || best.target.package.repository.is_main())
    });
    !has_provider && facts.declaration(question).is_none()
}

/// `unaccounted` are the symbols that the unread files may define.
pub fn accept_inputs(
    facts: &Facts<'_>,
    mut proposals: Vec<Proposal>,
    mut unaccounted: Vec<Blamed>,
    warnings: &mut Vec<Warning>,
) -> Vec<Finding> {
    if lacks_system_libraries(facts) {
        warnings.push(Warning::AbsentSystemLibraries {
            unchecked: unaccounted.len(),
        });
        unaccounted.clear();
    }
    add_warnings(facts, warnings);
    if let Some(first) = proposals.first_mut()
        && !unaccounted.is_empty()
    {
        // A linker stops at a library that it cannot find, and reports no symbol.
        let stops = unread_inputs(facts).all(|input| input.problem.trouble.is_not_found())
            && facts.failure.linker != Some(Linker::Gold);
        if stops {
            first.note(
                NoteKind::MayDefine,
                listing(unaccounted.iter().map(|blamed| blamed.symbol.short()), 3),
            );
        } else {
            let unread = unread_inputs(facts)
                .take(1)
                .map(|input| Assumption::UnreadFile(input.problem.name.clone().into()));
            first.cite(&unread.collect());
            first.symbols = unaccounted;
        }
    }
    proposals
        .into_iter()
        .map(|proposal| accept(facts, proposal))
        .collect()
}

/// An input that the linker had is no cause of the failure, whatever has become of it.
fn add_warnings(facts: &Facts<'_>, warnings: &mut Vec<Warning>) {
    let mut absent = Vec::new();
    for input in facts
        .failure
        .bad_inputs
        .iter()
        .filter(|input| input.is_denied)
    {
        let name = input.problem.name.clone();
        if facts.is_absent_output(&input.problem) {
            absent.push(name);
        } else {
            warnings.push(Warning::InputGone {
                name,
                trouble: input.problem.trouble.to_string(),
            });
        }
    }
    if !absent.is_empty() {
        warnings.push(Warning::AbsentOutputs(absent));
    }
}
