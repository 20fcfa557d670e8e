//! Two `main`s. Neither can be made static, so a dep has to go.

use crate::bazel::Edge;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Change, FixKind};
use crate::label::Label;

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
        let path = failed.and_then(|failed| facts.link_path(failed, library));
        edges.push((library, path.and_then(|path| edge_to_drop(facts, path))));
    }
    // A project writes a `main` of its own for a reason, so a framework's goes first.
    edges.sort_by_key(|(library, edge)| {
        (
            facts.is_in_checkout_repository(&library.package.repository),
            edge.as_ref().is_none_or(|edge| Some(&edge.from) != failed),
        )
    });
    for (library, edge) in edges {
        proposal.remedies.push(match edge {
            Some(edge) => drop_edge(facts, &edge, library),
            None => Remedy::advice(format!("drop the dep on {library}")),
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

/// The last one that a person wrote, which is the one to an alias where there is one.
fn edge_to_drop(facts: &Facts<'_>, path: Vec<Edge>) -> Option<Edge> {
    path.into_iter().rev().find(|edge| {
        edge.attribute != "actual" && facts.is_in_checkout_repository(&edge.from.package.repository)
    })
}

/// Which `main` runs decides what a test does, so this is never made unasked.
fn drop_edge(facts: &Facts<'_>, edge: &Edge, library: &Label) -> Remedy {
    let edit = facts.edit(&edge.from, edge.attribute, Change::Remove(edge.to.clone()));
    let mut text = format!(
        "remove {} from the {} of {}",
        edge.to, edge.attribute, edit.target
    );
    if edge.to != *library {
        text += &format!(", and with it {library}");
    }
    Remedy::editing(FixKind::RemoveDep, text, vec![edit]).as_suggestion()
}
