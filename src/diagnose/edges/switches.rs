//! Conditions that keep an edge or a file out of a build, and the flags that turn them.

use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Switch};
use crate::diagnose::Fix;
use crate::diagnose::case::Case;
use crate::label::Label;

fn switch(case: &Case<'_>, owner: &Label, guard: &Guard) -> Option<Switch> {
    case.targets
        .switch(owner, guard.branch.as_ref()?, &case.failure.flags)
}

/// `inside if_static() at se/BUILD:8, only when //xla:shared is off`.
pub fn describe_guard(case: &Case<'_>, owner: &Label, guard: &Guard) -> String {
    let site = case.site(owner, "name");
    let place = site
        .map(|site| {
            format!(
                " at {}:{}",
                site.path.display(),
                guard.line.unwrap_or_else(|| site.line())
            )
        })
        .unwrap_or_default();
    let condition = switch(case, owner, guard).map(|switch| {
        format!(
            ", only when {} is {}",
            switch.condition,
            if switch.turn_on { "on" } else { "off" }
        )
    });
    format!(
        "inside {}(){place}{}",
        guard.wrapper.as_deref().unwrap_or("select"),
        condition.unwrap_or_default()
    )
}

impl Case<'_> {
    /// The config and the bare flags that turn all of these guards.
    pub fn turn_on<'g>(
        &self,
        guards: impl Iterator<Item = (&'g Label, &'g Guard)>,
        effect: &str,
    ) -> Option<Fix> {
        let mut switches: Vec<_> = guards
            .filter_map(|(owner, guard)| switch(self, owner, guard))
            .collect();
        if switches.iter().any(|switch| !switch.seems_taken) {
            switches.retain(|switch| !switch.seems_taken);
        }
        let distinct = |flags: Vec<String>| {
            Vec::from_iter(flags.into_iter().collect::<std::collections::BTreeSet<_>>())
        };
        let bare = distinct(
            switches
                .iter()
                .flat_map(|switch| switch.flags.clone())
                .collect(),
        );
        let flags = distinct(
            switches
                .iter()
                .flat_map(|switch| {
                    switch
                        .config
                        .as_ref()
                        .map_or(switch.flags.clone(), |config| {
                            vec![format!("--config={config}")]
                        })
                })
                .collect(),
        );
        let meaning = if flags == bare {
            String::new()
        } else {
            format!(", by setting {}", bare.join(" "))
        };
        (!flags.is_empty()).then(|| Fix::flags(flags, &format!("{effect}{meaning}")))
    }
}

pub fn switch_fixes(case: &Case<'_>, path: &[Edge]) -> Option<Fix> {
    let guarded = || {
        path.iter()
            .filter_map(|edge| Some((edge, &**edge.guard.as_ref()?)))
    };
    let (first, _) = guarded().next()?;
    case.turn_on(
        guarded().map(|(edge, guard)| (&edge.from, guard)),
        &format!("turns on {} -> {}", first.from, first.to),
    )
}
