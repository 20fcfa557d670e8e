//! Each edge has been judged against the graph as it is. Together they may form a cycle, reach more programs, or clash.

use std::collections::{BTreeMap, BTreeSet};

use crate::bazel::Targets;
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Fix, LinkReport};
use crate::label::Label;

/// For a dep, the users that are to gain it.
type NewEdges = BTreeMap<Label, BTreeSet<Label>>;
/// For a dep, itself and all that it depends on.
type Reachable = BTreeMap<Label, BTreeSet<Label>>;

pub fn judge_together(targets: &Targets<'_>, links: &mut [LinkReport]) {
    let findings = links.iter_mut().flat_map(|link| &mut link.findings);
    let mut fixes: Vec<_> = findings
        .filter_map(|finding| finding.fixes.iter_mut().find(|fix| fix.is_automatic()))
        .collect();
    if fixes.len() < 2 {
        return;
    }
    let (mut users, mut reach) = (NewEdges::new(), Reachable::new());
    for edit in fixes.iter().flat_map(|fix| &fix.edits) {
        if let Some(dep) = edit.new_dep() {
            users
                .entry(dep.clone())
                .or_default()
                .insert(edit.subject.clone());
            reach
                .entry(dep.clone())
                .or_insert_with(|| targets.closure(dep, |_| true));
        }
    }
    let next = successors(&users, &reach);
    for fix in &mut fixes {
        let Some((user, dep)) = first_edge(fix) else {
            continue;
        };
        if leads_to(&dep, &user, &next, &reach) {
            fix.reserve(Reservation::Cycle {
                target: dep,
                from: user,
            });
        } else if fix.rivals.is_empty() {
            continue;
        } else if reach.values().any(|brought| brought.contains(&user)) {
            fix.reserve(Reservation::Chained(user));
        } else if let Some(rival) = rival_arriving(targets, fix, &user, &dep, &users, &reach) {
            fix.reserve(Reservation::RivalEdit(rival));
        }
    }
}

fn first_edge(fix: &Fix) -> Option<(Label, Label)> {
    let mut edits = fix.edits.iter();
    edits.find_map(|edit| Some((edit.subject.clone(), edit.new_dep()?.clone())))
}

/// For each new dep, those that the edits add to something that it reaches.
fn successors<'a>(
    users: &'a NewEdges,
    reach: &'a Reachable,
) -> BTreeMap<&'a Label, Vec<&'a Label>> {
    let mut deps_by_user = BTreeMap::<_, Vec<_>>::new();
    for (dep, own) in users {
        for user in own {
            deps_by_user.entry(user).or_default().push(dep);
        }
    }
    let mut next = BTreeMap::new();
    for (dep, reached) in reach {
        let added = reached.iter().flat_map(|label| deps_by_user.get(label));
        next.insert(dep, added.flatten().copied().collect());
    }
    next
}

fn leads_to(
    dep: &Label,
    user: &Label,
    next: &BTreeMap<&Label, Vec<&Label>>,
    reach: &Reachable,
) -> bool {
    let (mut seen, mut pending) = (BTreeSet::from([dep]), vec![dep]);
    while let Some(inner) = pending.pop() {
        if reach[inner].contains(user) {
            return true;
        }
        pending.extend(next[inner].iter().filter(|other| seen.insert(**other)));
    }
    false
}

/// One that another edit brings into a program of the user.
fn rival_arriving(
    targets: &Targets<'_>,
    fix: &Fix,
    user: &Label,
    dep: &Label,
    users: &NewEdges,
    reach: &Reachable,
) -> Option<Label> {
    let programs = targets.programs_with(user);
    for rival in fix.rivals.difference(&reach[dep]) {
        let bringing = reach.iter().filter(|(_, brought)| brought.contains(rival));
        let mut others = bringing.flat_map(|(other, _)| &users[other]);
        if others.any(|other| !targets.programs_with(other).is_disjoint(&programs)) {
            return Some(rival.clone());
        }
    }
    None
}
