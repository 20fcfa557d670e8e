//! A target's own code uses a library that it reaches only through another's deps.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{Ruling, Scene};
use crate::bazel::Place;
use crate::binary::{Derivation, NameTable};
use crate::check::graph::NodeId;
use crate::check::supplies::{Supplies, key_of};
use crate::failure::Observation;
use crate::label::Label;
use crate::link::{Key, is_replaceable};
use crate::symbol::Symbol;

/// What an object shows of the code that makes a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Maker {
    Plain,
    /// A header's inline code may have been moved into it.
    Optimised,
    /// A header's, or a class's in the source itself.
    Inline,
}

impl Maker {
    fn of(table: &NameTable, name: &String) -> Self {
        let configuration = table
            .path
            .iter()
            .nth(1)
            .unwrap_or_default()
            .to_string_lossy();
        if table.needed_inline.contains(name) {
            Self::Inline
        } else if configuration.contains("-opt") {
            Self::Optimised
        } else {
            Self::Plain
        }
    }
}

pub fn judge(scene: &Scene<'_>, id: NodeId) -> Result<Ruling> {
    let (graph, node) = (scene.graph, &scene.graph.nodes[id]);
    let mut near = node.deps.clone();
    near.extend(
        node.dynamic_deps
            .iter()
            .flat_map(|shared| [&[*shared], &graph.nodes[*shared].deps[..]].concat()),
    );
    let mut near = scene.forwarded(near, |dep| graph.nodes[dep].summary.is_none());
    near.push(id);
    let supplies = Supplies::of(graph, id, near.iter().copied());
    let mut by_provider = BTreeMap::<NodeId, BTreeMap<String, Place>>::new();
    for table in graph
        .tables(id)?
        .iter()
        .filter(|table| table.origin == Derivation::Compiled)
    {
        for name in &table.needed {
            if supplies.defines(name)
                || is_replaceable(name)
                || !definers(scene, near.iter().copied(), key_of(name), 1)?.is_empty()
            {
                continue;
            }
            // With several, the build may mean each program to choose.
            let [provider] = definers(scene, graph.closure(id), key_of(name), 2)?[..] else {
                continue;
            };
            let maker = Maker::of(table, name);
            if is_own_use(scene, id, &near, provider, &Symbol::new(name), maker) {
                by_provider
                    .entry(provider)
                    .or_default()
                    .entry(name.clone())
                    .or_insert(Place::parse(&table.place()));
            } else if maker != Maker::Inline
                && let Some(reason) = scene.texts.why_unread(&node.about.sources)
            {
                return Ok(Ruling::Unchecked(reason));
            }
        }
    }
    let mut found = Vec::new();
    for (provider, uses) in by_provider {
        let first = uses.keys().next().map(|name| key_of(name));
        if let Some(piece) = first.and_then(|key| graph.code(provider).ok()?.definer(key))
            && piece.origin != Derivation::Borrowed
        {
            found.push(Observation::Indirect {
                holder: scene.holder(id, provider, piece),
                uses: uses.into_iter().collect(),
                is_contested: graph.suspects()?.is_contested(provider),
            });
        }
    }
    Ok(Ruling::Found(found))
}

fn definers(
    scene: &Scene<'_>,
    nodes: impl Iterator<Item = NodeId>,
    key: Key,
    most: usize,
) -> Result<Vec<NodeId>> {
    let mut found = Vec::new();
    for node in nodes {
        if scene.graph.code(node)?.defines(key) {
            found.push(node);
        }
        if found.len() == most {
            break;
        }
    }
    Ok(found)
}

/// An optimiser moves a header's inline code into its caller, and a macro expands there. So the source has to name it too.
fn is_own_use(
    scene: &Scene<'_>,
    id: NodeId,
    near: &[NodeId],
    provider: NodeId,
    symbol: &Symbol,
    maker: Maker,
) -> bool {
    let about = |node: NodeId| &scene.graph.nodes[node].about;
    let (own, word) = (about(id), symbol.name.key_word());
    let headers = &about(provider).headers;
    let is_providers = |spelling: &PathBuf| headers.iter().any(|header| header.ends_with(spelling));
    let includes_provider = own
        .files()
        .filter_map(|file| scene.texts.of(file))
        .any(|text| text.includes.iter().any(is_providers));
    let is_named_nearby = || {
        near.iter()
            .any(|dep| *dep != id && scene.texts.mention(&about(*dep).headers, word))
    };
    let may_be_a_headers = match maker {
        Maker::Plain => false,
        Maker::Optimised => !includes_provider && is_named_nearby(),
        Maker::Inline => !includes_provider || is_named_nearby(),
    };
    // Other classes have members of that name too.
    let knows_class = |class: &str| includes_provider || scene.texts.mention(own.files(), class);
    let class = symbol
        .name
        .scope
        .last()
        .map(|part| part.word.as_str())
        .filter(|word| word.starts_with(char::is_uppercase));
    if may_be_a_headers || !scene.texts.mention(own.files(), word) || !class.is_none_or(knows_class)
    {
        return false;
    }
    // A dep that offers the declaration stands for whatever implements it.
    let is_declared_by_provider = scene.texts.mention(headers, word);
    let is_offered_nearby = near.iter().any(|dep| {
        let mut offered = about(*dep).headers.iter();
        offered.any(|header| {
            (headers.contains(header) || !is_declared_by_provider)
                && scene.texts.mention([header], word)
        })
    });
    let (targets, user, label) = (
        scene.targets,
        &scene.labels[id].package,
        &scene.labels[provider],
    );
    let is_hidden = |label: &Label| targets.is_visible(label, user) == Some(false);
    let has_way_in = || {
        !is_hidden(label)
            || targets
                .forwarders(label, true)
                .iter()
                .any(|(other, _)| !is_hidden(other))
    };
    !is_offered_nearby && has_way_in()
}
