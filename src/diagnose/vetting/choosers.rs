//! Whether other builds are meant to get something else in a new dep's place, such as the system's copy.

use std::collections::BTreeSet;

use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Kind, Target};
use crate::diagnose::facts::{Facts, is_named_after};
use crate::diagnose::reservation::Reservation;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::providers::{Provider, Rival};
use crate::symbol::Symbol;

const MAX_STEPS: usize = 3;

/// What a target has only in the builds that lack one of its edges.
#[derive(Default)]
struct OtherArms {
    libraries: Vec<String>,
    deps: Vec<Label>,
}

/// Against a dep that stands in a provider's place, for what else it brings.
pub fn of_entrance(
    facts: &Facts<'_>,
    user: &Label,
    dep: &Label,
    provider: &Provider,
    all: &[Provider],
) -> Option<Reservation> {
    if *dep == provider.target {
        return None;
    }
    if let Some(both) = facts.two_definitions(dep, all) {
        return Some(Reservation::TwoDefinitions(
            both.map(|own| own.target.clone()),
        ));
    }
    if facts.is_for_tests(dep) && !facts.is_for_tests(user) && !facts.is_facade(dep, all) {
        return Some(Reservation::TestDouble(dep.to_string()));
    }
    let entrances = facts.entrances(user, &provider.target, all);
    let own = entrances.iter().find(|own| own.label == *dep)?;
    if let Some(double) = own.double.as_ref().filter(|_| !facts.is_for_tests(user)) {
        return Some(Reservation::TestDouble(double.to_string()));
    }
    if let Some(foreign) = &own.foreign {
        return Some(Reservation::OtherPlatform(foreign.to_string()));
    }
    // A library that always has the provider, and more of its own, may merely use it.
    let targets = facts.targets;
    if (own.has_extras() || targets.get(dep).is_some_and(|target| target.has("hdrs")))
        && entrances.iter().any(|other| other.label == provider.target)
        && targets
            .path(dep, &provider.target, Edge::always_links)
            .is_some()
        && facts.is_facade(dep, all)
    {
        return Some(Reservation::OtherEntrance(provider.target.clone()));
    }
    let rival = entrances.iter().find(|other| other.rivals(own))?;
    Some(Reservation::OtherEntrance(rival.label.clone()))
}

/// A target that passes the dep on in some builds, and something in its place in others.
pub fn bypassed_choice(facts: &Facts<'_>, user: &Label, dep: &Label) -> Option<Reservation> {
    // Each with whether all on the way to it only pass the dep on.
    let mut level = vec![(dep.clone(), true)];
    for step in 0..MAX_STEPS {
        for (inner, was_bare) in std::mem::take(&mut level) {
            for edge in forwarding_edges_to(facts, &inner) {
                let is_bare = was_bare && only_passes_on(facts, &edge);
                let is_close = step == 0 || (step == 1 && edge.from.package == inner.package);
                let is_choice = (is_bare && has_alternative(facts, &edge))
                    || (is_close && is_named_after_alternative(facts, &edge, dep));
                if is_choice && edge.from != *user {
                    return Some(Reservation::BypassedChoice(edge.from));
                }
                if is_bare || step == 0 {
                    level.push((edge.from, is_bare));
                }
            }
        }
    }
    None
}

/// One that has the dep in some builds, and a definition of its own for the others.
pub fn bypassed_stub(
    facts: &Facts<'_>,
    definers: &BTreeSet<Rival>,
    dep: &Label,
) -> Option<Reservation> {
    let targets = facts.targets;
    let chooser = definers.iter().find(|rival| {
        targets.path(&rival.target, dep, Edge::can_link).is_some()
            && targets
                .path(&rival.target, dep, Edge::always_links)
                .is_none()
    })?;
    Some(Reservation::BypassedChoice(chooser.target.clone()))
}

/// Those of aliases, and of libraries that compile nothing.
fn forwarding_edges_to(facts: &Facts<'_>, label: &Label) -> Vec<Edge> {
    let targets = facts.targets;
    let mut users = Vec::from_iter(
        targets
            .direct_dependents(label)
            .iter()
            .filter_map(|user| targets.get(user)),
    );
    if !facts.is_in_checkout_repository(&label.package.repository) {
        users.extend(targets.in_package(&label.package));
    }
    users.retain(|user| {
        matches!(user.kind, Kind::Alias | Kind::Library | Kind::Unknown) && !may_compile(user)
    });
    let edges = users.iter().flat_map(|user| targets.edges(&user.label));
    edges
        .filter(|edge| edge.to == *label && matches!(edge.attribute, "actual" | "deps"))
        .collect()
}

fn may_compile(target: &Target) -> bool {
    let sources = target.attribute("srcs");
    let is_finished = |kind: FileKind| {
        matches!(kind, FileKind::Header | FileKind::Fragment) || kind.is_linkable()
    };
    sources.is_open || !sources.texts().map(FileKind::of).all(is_finished)
}

/// A library with headers or further deps may merely use it.
fn only_passes_on(facts: &Facts<'_>, edge: &Edge) -> bool {
    let targets = facts.targets;
    let layers = |edge: &Edge| {
        edge.guard
            .as_deref()
            .map(|guard| Proviso::of(&[guard]).ways)
    };
    let mut others = targets
        .edges(&edge.from)
        .into_iter()
        .filter(|other| other.can_link() && other.to != edge.to);
    targets
        .get(&edge.from)
        .is_some_and(|target| target.attribute("hdrs").items.is_empty())
        && others.all(|other| layers(&other) != layers(edge))
}

fn other_arms(facts: &Facts<'_>, edge: &Edge) -> OtherArms {
    let targets = facts.targets;
    let Some((guard, chooser)) = edge.guard.as_deref().zip(targets.get(&edge.from)) else {
        return OtherArms::default();
    };
    let own = Proviso::of(&[guard]).ways;
    let is_other = |guard: Option<&Guard>| {
        guard.is_some_and(|other| targets.are_exclusive(&edge.from.package, &own, other))
    };
    let mut libraries = chooser.named_libraries();
    libraries.retain(|library| is_other(library.item.guard.as_deref()));
    let mut edges = targets.edges(&edge.from);
    edges.retain(|other| {
        other.can_link() && other.to != edge.to && is_other(other.guard.as_deref())
    });
    OtherArms {
        libraries: libraries
            .iter()
            .map(|library| library.name.to_owned())
            .collect(),
        deps: edges.into_iter().map(|other| other.to).collect(),
    }
}

fn has_alternative(facts: &Facts<'_>, edge: &Edge) -> bool {
    let (targets, arms) = (facts.targets, other_arms(facts, edge));
    let has_code = |target: &Target| {
        target.kind == Kind::Import || !target.named_libraries().is_empty() || may_compile(target)
    };
    let brings_code = |label: &Label| {
        let mut all = targets.closure(label, Edge::can_link).into_iter();
        all.any(|label| targets.get(&label).is_none_or(|target| has_code(&target)))
    };
    (edge.guard.is_some() && targets.kind(&edge.from) == Some(Kind::Alias))
        || !arms.libraries.is_empty()
        || arms.deps.iter().any(brings_code)
}

/// As `//third_party:zlib` is, where its other arm has `-lz` or `@system//:zlib`.
fn is_named_after_alternative(facts: &Facts<'_>, edge: &Edge, dep: &Label) -> bool {
    let OtherArms {
        mut libraries,
        deps,
    } = other_arms(facts, edge);
    for other in deps {
        if [&edge.from, dep]
            .iter()
            .all(|own| own.package.repository != other.package.repository)
        {
            libraries.push(other.name.to_string());
        }
        if let Some(target) = facts.targets.get(&other) {
            libraries.extend(
                target
                    .named_libraries()
                    .iter()
                    .map(|library| library.name.to_owned()),
            );
        }
    }
    libraries.iter().any(|library| {
        is_named_after(&edge.from.name, library) || is_named_after(&dep.name, library)
    })
}

/// A library that the user links in only some builds, itself or through a dep, and that has the symbols or the dep's name.
pub fn option_elsewhere(
    facts: &Facts<'_>,
    user: &Target,
    dep: &Label,
    symbols: &[&Symbol],
) -> Option<Reservation> {
    let targets = facts.targets;
    let conditional = targets
        .edges(&user.label)
        .into_iter()
        .filter(|edge| edge.guard.is_some());
    let deps = Vec::from_iter(conditional.filter_map(|edge| targets.get(&edge.to)));
    let mut libraries = user.named_libraries();
    libraries.retain(|library| library.item.guard.is_some());
    libraries.extend(deps.iter().flat_map(|target| target.named_libraries()));
    let is_it = |name: &str| {
        let plain = symbols.iter().filter(|symbol| symbol.is_plain_c());
        let mut exporting = plain.flat_map(|symbol| facts.system_libraries(symbol));
        is_named_after(&dep.name, name) || exporting.any(|library| library.name() == name)
    };
    let library = libraries.iter().find(|library| is_it(library.name))?;
    Some(Reservation::OptionElsewhere(library.item.text.to_string()))
}
