//! The label under which a target should depend on a provider: its own, an alias, or a facade over several.

use crate::bazel::{Edge, Kind, Targets};
use crate::label::{Label, Package};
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
    // Until Bazel is asked, a generated name is known only by its call's. After, the call's name may be an alias of it.
    let own = if targets.declared(provider).is_none() && targets.declared(&call).is_some() {
        &call
    } else {
        provider
    };
    if all.len() == 1
        && targets.is_visible(own, &from.package) == Some(true)
        && targets
            .forwarders(own, false)
            .iter()
            .all(|(label, _)| targets.kind(label) != Some(Kind::Alias))
    {
        return Some(own.clone());
    }
    let mut entrances = vec![Entrance {
        label: own.clone(),
        steps: 0,
        is_preferred: false,
    }];
    for (label, path) in targets.forwarders(own, true) {
        let is_facade = all
            .iter()
            .filter(|twin| targets.path(&label, &twin.target, Edge::can_link).is_some())
            .count()
            > 1;
        let is_usual_alias = path.iter().all(|edge| edge.attribute == "actual")
            && (label == call || (is_used(targets, &label) && !is_used(targets, own)));
        // A facade over one provider counts only if it always passes that one on.
        if is_facade || path.iter().all(|edge| edge.guard.is_none()) {
            entrances.push(Entrance {
                label,
                steps: path.len(),
                is_preferred: is_facade || is_usual_alias,
            });
        }
    }
    if let Some(label) = facade_by_name(targets, provider, all) {
        entrances.push(Entrance {
            label,
            steps: 1,
            is_preferred: true,
        });
    }
    entrances.retain(|Entrance { label, .. }| {
        targets.is_visible(label, &from.package) != Some(false)
            && !targets.breaks_testonly(from, label)
            && (label == own
                || (targets.path(label, from, |_| true).is_none()
                    && targets.path(from, label, Edge::always_links).is_none()))
    });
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
                *steps,
                !is_used(targets, label),
                label.clone(),
            )
        },
    )?;
    Some(best.label)
}

fn is_used(targets: &Targets<'_>, label: &Label) -> bool {
    !targets.packages_naming(label).is_empty()
}

/// `//platform:env` over `//platform/default:env` and `//platform/windows:env`, where a function writes the deps.
fn facade_by_name(targets: &Targets<'_>, provider: &Label, all: &[Provider]) -> Option<Label> {
    let (parent, _) = provider.package.path.rsplit_once('/')?;
    let facade = targets
        .declared(&Package::new(&provider.package.repository, parent).target(&provider.name))?;
    let twins = all.iter().filter(|twin| {
        twin.target.name == provider.name && facade.label.package.contains(&twin.target.package)
    });
    if twins.count() > 1 && targets.attribute(&facade, "deps").is_open {
        Some(facade.label.clone())
    } else {
        None
    }
}
