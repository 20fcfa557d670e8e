//! Two `main`s. Neither can be made static, so a dep has to go.

use crate::bazel::Edge;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Change, FixKind};
use crate::label::Label;
use crate::words::listing;

/// `proposal` has the targets that define it.
pub fn advise(facts: &Facts<'_>, proposal: &mut Proposal) {
    let failed = facts.failure.target.as_ref();
    let mut libraries: Vec<_> = proposal
        .providers
        .iter()
        .map(|provider| provider.target.clone())
        .collect();
    libraries.retain(|library| {
        Some(library) != failed
            && facts
                .targets
                .kind(library)
                .is_none_or(|kind| kind.is_linkable())
    });
    let mut edges = Vec::new();
    for library in &libraries {
        let own = failed.map(|failed| edges_to_drop(facts, failed, library));
        edges.push((library, own.unwrap_or_default()));
    }
    // A project writes a `main` of its own for a reason, so a framework's goes first.
    edges.sort_by_key(|(library, own)| {
        (
            facts.is_in_checkout_repository(&library.package.repository),
            own.first().is_none_or(|edge| Some(&edge.from) != failed),
        )
    });
    for (library, own) in edges {
        proposal.remedies.push(if own.is_empty() {
            Remedy::advice(format!("drop the dep on {library}"))
        } else {
            drop_edges(facts, &own, library)
        });
    }
    let has_more = |library: &&Label| {
        let target = facts.targets.get(library);
        facts.is_in_checkout_repository(&library.package.repository)
            && (target.is_some_and(|target| !target.attribute("hdrs").items.is_empty())
                || facts.has_more_than_main(library))
    };
    for library in libraries.iter().filter(has_more) {
        proposal.advise(format!(
            "if the program needs the rest of {library}, move that main into a cc_binary of its own"
        ));
    }
    if proposal.remedies.is_empty() {
        proposal.advise(
            "keep one main in the program's srcs, and give the other a cc_binary of its own",
        );
    }
}

/// One on each way to the library. None if there are too many to name.
fn edges_to_drop(facts: &Facts<'_>, failed: &Label, library: &Label) -> Vec<Edge> {
    const MAX_EDGES: usize = 8;
    let (mut edges, mut path) = (Vec::new(), facts.link_path(failed, library));
    while let Some(way) = path {
        let Some(edge) = edge_to_drop(facts, way).filter(|_| edges.len() < MAX_EDGES) else {
            return Vec::new();
        };
        edges.push(edge);
        let is_kept = |edge: &Edge| {
            edges
                .iter()
                .all(|own| (&own.from, &own.to) != (&edge.from, &edge.to))
        };
        path = facts.targets.path(failed, library, |edge| {
            facts.may_link_here(edge) && is_kept(edge)
        });
    }
    edges
}

/// The last one that a person wrote, which is the one to an alias where there is one.
fn edge_to_drop(facts: &Facts<'_>, path: Vec<Edge>) -> Option<Edge> {
    path.into_iter().rev().find(|edge| {
        edge.attribute != "actual" && facts.is_in_checkout_repository(&edge.from.package.repository)
    })
}

/// Which `main` runs decides what a test does, so this is never made unasked.
fn drop_edges(facts: &Facts<'_>, edges: &[Edge], library: &Label) -> Remedy {
    let (mut edits, mut steps) = (Vec::new(), Vec::new());
    for edge in edges {
        let edit = facts.edit(&edge.from, edge.attribute, Change::Remove(edge.to.clone()));
        steps.push(format!(
            "{} from the {} of {}",
            edge.to, edge.attribute, edit.target
        ));
        edits.push(edit);
    }
    let mut text = format!("remove {}", listing(&steps, steps.len()));
    if edges.iter().all(|edge| edge.to != *library) {
        text += &format!(", and with it {library}");
    }
    Remedy::editing(FixKind::RemoveDep, text, edits).as_suggestion()
}
