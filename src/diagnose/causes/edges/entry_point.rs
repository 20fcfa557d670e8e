//! The label under which a target should depend on a provider: its own, an alias, or a facade over several.

use crate::bazel::starlark::Condition;
use crate::bazel::{Edge, Kind, Targets};
use crate::diagnose::facts::names_double;
use crate::label::Label;
use crate::providers::Provider;

struct Entrance {
    label: Label,
    /// Edges between it and the provider.
    steps: usize,
    is_preferred: bool,
}

/// `None` if nothing that leads to the provider is visible. `all` are the symbol's providers.
pub fn entry_point(
    targets: &Targets<'_>,
    from: &Label,
    provider: &Label,
    all: &[Provider],
) -> Option<Label> {
    let call = targets.call_label(provider);
    // A macro keeps messages whose target starts with `_` for the library that has the call's name.
    let is_inner = provider.name.starts_with('_')
        && targets.kind(provider) == Some(Kind::CcProto)
        && targets.kind(&call) == Some(Kind::Library);
    let inner_path = is_inner
        .then(|| {
            targets.path(&call, provider, |edge| {
                edge.always_links() && edge.passes_headers()
            })
        })
        .flatten();
    if all.len() == 1
        && inner_path.is_none()
        && targets.is_visible(provider, &from.package) == Some(true)
        && targets
            .forwarders(provider, false)
            .iter()
            .all(|(label, _)| targets.kind(label) != Some(Kind::Alias))
    {
        return Some(provider.clone());
    }
    let mut entrances = vec![Entrance {
        label: provider.clone(),
        steps: 0,
        is_preferred: false,
    }];
    entrances.extend(inner_path.map(|path| Entrance {
        label: call.clone(),
        steps: path.len(),
        is_preferred: true,
    }));
    for (label, path) in targets.forwarders(provider, true) {
        let is_facade = is_facade(targets, &label, all);
        let is_usual_alias = path.iter().all(|edge| edge.attribute == "actual")
            && (label == call
                || targets.is_short_form(&label, provider)
                || (is_used(targets, &label) && !is_used(targets, provider)));
        // A facade over one provider counts only if it always passes that one on.
        let is_sure = path.iter().all(|edge| edge.guard.is_none());
        // A macro gives its own name to the alias that stands for its targets on each machine.
        let is_macros_own = is_usual_alias && label == call && path.iter().all(is_by_machine);
        if is_facade || is_sure || is_macros_own {
            entrances.push(Entrance {
                label,
                steps: path.len(),
                is_preferred: is_facade || is_usual_alias,
            });
        }
    }
    entrances.retain(|Entrance { label, .. }| {
        targets.is_visible(label, &from.package) != Some(false)
            && !targets.breaks_testonly(from, label)
            && (label == provider
                || (targets.path(label, from, |_| true).is_none()
                    && targets.path(from, label, Edge::always_links).is_none()))
    });
    // A library of fakes may pass the real one on, and is no way to it for production code.
    let is_for_tests = targets.is_testonly(from) || names_double(&from.to_string());
    let best = entrances.into_iter().min_by_key(
        |Entrance {
             label,
             steps,
             is_preferred,
         }| {
            let may_be_hidden = *steps > 0 && targets.is_visible(label, &from.package).is_none();
            (
                !is_preferred,
                may_be_hidden,
                !is_preferred && *steps > 0 && !is_for_tests && names_double(&label.name),
                *steps,
                !is_used(targets, label),
                label.clone(),
            )
        },
    )?;
    Some(best.label)
}

/// Whether a target leads to several of a symbol's providers.
pub fn is_facade(targets: &Targets<'_>, label: &Label, all: &[Provider]) -> bool {
    all.iter()
        .filter(|twin| targets.path(label, &twin.target, Edge::can_link).is_some())
        .count()
        > 1
}

/// No `select()` decides it, though a function that was not run may.
fn is_by_machine(edge: &Edge) -> bool {
    let mut layers = edge.guard.iter().flat_map(|guard| guard.layers());
    layers.all(|layer| matches!(layer.condition, Condition::Function { .. }))
}

fn is_used(targets: &Targets<'_>, label: &Label) -> bool {
    !targets.packages_naming(label).is_empty()
}
