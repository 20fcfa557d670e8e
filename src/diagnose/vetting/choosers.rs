//! Whether other builds are meant to get something else in a new dep's place, such as the system's copy.

use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Item;
use crate::bazel::{Edge, Kind, Target};
use crate::diagnose::facts::Facts;
use crate::diagnose::reservation::Reservation;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::symbol::Symbol;

/// A target that only passes the dep on, and only in some builds.
pub fn bypassed_choice(facts: &Facts<'_>, user: &Target, dep: &Label) -> Option<Reservation> {
    let targets = facts.targets;
    // A library with headers or further deps merely uses it.
    let only_passes_on = |edge: &Edge| {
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
    };
    let mut paths = targets.forwarders(dep, true);
    paths.retain(|(_, path)| path.iter().all(only_passes_on));
    let mut edges = paths.iter().filter_map(|(_, path)| path.first());
    let edge = edges.find(|edge| edge.from != user.label && has_alternative(facts, edge))?;
    Some(Reservation::BypassedChoice(edge.from.clone()))
}

fn has_alternative(facts: &Facts<'_>, edge: &Edge) -> bool {
    let targets = facts.targets;
    let Some((guard, chooser)) = edge.guard.as_deref().zip(targets.get(&edge.from)) else {
        return false;
    };
    let own = Proviso::of(&[guard]).ways;
    let is_other_arm = |other| targets.are_exclusive(&edge.from.package, &own, other);
    let brings_code = |label: &Label| {
        let mut all = targets.closure(label, Edge::can_link).into_iter();
        all.any(|label| targets.get(&label).is_none_or(|target| has_code(&target)))
    };
    let edges = targets.edges(&edge.from);
    let mut others = edges
        .iter()
        .filter(|other| other.can_link() && other.to != edge.to);
    chooser.kind == Kind::Alias
        || library_options(&chooser).any(|item| item.guard.as_deref().is_some_and(is_other_arm))
        || others
            .any(|other| other.guard.as_deref().is_some_and(is_other_arm) && brings_code(&other.to))
}

fn has_code(target: &Target) -> bool {
    let is_header = |text| matches!(FileKind::of(text), FileKind::Header | FileKind::Fragment);
    target.kind == Kind::Import
        || library_options(target).next().is_some()
        || !target.attribute("srcs").texts().all(is_header)
}

fn library_options(target: &Target) -> impl Iterator<Item = &Item> {
    let options = target.attribute("linkopts").items.iter();
    options.filter(|item| {
        item.text
            .split(' ')
            .any(|word| word.starts_with("-l") || word == "-framework")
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
    let own = library_options(user).filter(|item| item.guard.is_some());
    let mut flags = Vec::from_iter(own.map(|item| item.text.clone()));
    for edge in targets.edges(&user.label) {
        if let Some(target) = edge.guard.as_ref().and_then(|_| targets.get(&edge.to)) {
            flags.extend(library_options(&target).map(|item| item.text.clone()));
        }
    }
    let is_it = |flag: &str| {
        let mut plain = symbols.iter().filter(|symbol| symbol.is_plain_c());
        flag.strip_prefix("-l") == Some(dep.name.trim_start_matches("lib"))
            || plain.any(|symbol| {
                facts
                    .system_libraries(symbol)
                    .iter()
                    .any(|library| library.flag == flag)
            })
    };
    let flag = flags.into_iter().find(|flag| is_it(flag))?;
    Some(Reservation::OptionElsewhere(flag.to_string()))
}
