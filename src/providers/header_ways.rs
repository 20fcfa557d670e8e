//! The conditions under which a target gives a header the spelling that an `#include` has.

use std::sync::Arc;

use foldhash::HashMap;

use super::HeaderQuery;
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Target, Targets};
use crate::label::{Label, SourcePath};

/// One of them has to hold. `None` is a way that every build has.
pub(super) type Ways = Vec<Option<Arc<Guard>>>;

/// Each `select()` on a path multiplies them.
const MAX_WAYS: usize = 128;
/// Of edges between a header's owner and the target with its folder, where one of them has a condition.
const MAX_STEPS: usize = 16;

/// Those of a target's prefixes, and of its own or its deps' `includes`.
pub(super) fn ways_to_spell(
    targets: &Targets<'_>,
    target: &Target,
    file: &SourcePath,
    query: &HeaderQuery,
) -> Ways {
    let mut ways = query.prefix_guards(target, file);
    ways.extend(query.folder_guards(target, file));
    if ways.iter().any(Option::is_none) || !file.path.ends_with(&query.spelling) {
        return simplified(ways);
    }
    let is_near =
        |edge: &Edge| edge.passes_headers() && edge.to.package.repository == file.repository;
    let mut deps = targets.closure(&target.label, is_near);
    deps.remove(&target.label);
    for dep in deps.iter().filter_map(|dep| targets.get(dep)) {
        let folders = as_written_by(targets, target, &dep, query.folder_guards(&dep, file));
        if !folders.is_empty() {
            ways.extend(both(
                &folders,
                &ways_to_pass_on(targets, target, &dep.label),
            ));
        }
    }
    simplified(ways)
}

/// Those by which a target passes a dep's headers on.
pub(super) fn ways_to_pass_on(targets: &Targets<'_>, target: &Target, dep: &Label) -> Ways {
    let is_sure = |edge: &Edge| edge.passes_headers() && edge.guard.is_none();
    if targets.path(&target.label, dep, is_sure).is_some() {
        return vec![None];
    }
    let mut known = HashMap::from_iter([(dep.clone(), (0, vec![None]))]);
    ways_from(targets, target, &mut known, 0)
}

/// `known` has each target's ways, with the steps that had been taken when they were found.
fn ways_from(
    targets: &Targets<'_>,
    from: &Target,
    known: &mut HashMap<Label, (usize, Ways)>,
    steps: usize,
) -> Ways {
    if let Some((_, ways)) = known.get(&from.label).filter(|(taken, _)| *taken <= steps) {
        return ways.clone();
    }
    // A cycle ends here.
    known.insert(from.label.clone(), (steps, Vec::new()));
    let mut ways = Vec::new();
    for edge in targets.edges(&from.label) {
        if edge.passes_headers()
            && steps < MAX_STEPS
            && let Some(next) = targets.get(&edge.to)
        {
            let further = ways_from(targets, &next, known, steps + 1);
            ways.extend(both(
                &as_written_by(targets, from, &next, further),
                &[edge.guard],
            ));
        }
    }
    let ways = simplified(ways);
    known.insert(from.label.clone(), (steps, ways.clone()));
    ways
}

fn as_written_by(targets: &Targets<'_>, target: &Target, dep: &Target, ways: Ways) -> Ways {
    let moved = |guard| targets.guard_for(target, dep, guard);
    ways.into_iter().map(|way| way.map(moved)).collect()
}

/// The ways to have one of each list.
pub(super) fn both(inner: &[Option<Arc<Guard>>], outer: &[Option<Arc<Guard>>]) -> Ways {
    let mut ways = Vec::new();
    for own in inner {
        ways.extend(
            outer
                .iter()
                .map(|other| Guard::both(own.as_ref(), other.as_ref())),
        );
    }
    simplified(ways)
}

fn simplified(mut ways: Ways) -> Ways {
    let guards: Option<Vec<_>> = ways.iter().map(Option::as_deref).collect();
    if guards.is_none_or(|guards| Guard::cover_all_builds(&guards)) {
        return vec![None];
    }
    ways.truncate(MAX_WAYS);
    ways
}
