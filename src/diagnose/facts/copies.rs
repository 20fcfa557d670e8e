//! Libraries that a program would have twice, once inside a shared object.

use std::collections::BTreeSet;

use super::{Facts, Newcomers};
use crate::bazel::Kind;
use crate::label::Label;

/// Of those that link both the user and one shared object.
const MAX_PROGRAMS: usize = 16;

impl Facts<'_> {
    /// A newcomer that a `cc_shared_library` would gain, and a program that loads that and has the newcomer already.
    pub fn second_copy(&self, user: &Label, newcomers: &Newcomers) -> Option<(Label, Label)> {
        let mut shared = self.programs_without(user, None);
        shared.retain(|program| self.targets.kind(program) == Some(Kind::SharedLibrary));
        for container in &shared {
            let loaders = self.targets.programs_with(container);
            for library in self.newcomer_targets(newcomers) {
                let holders = self.targets.dependents(&library.label);
                if !holders.contains(container)
                    && !self.targets.sources(&library).is_empty()
                    && let Some(program) = loaders.intersection(&holders).next()
                {
                    return Some((library.label.clone(), program.clone()));
                }
            }
        }
        None
    }

    /// A library that an edge brings to a program, which has it so far only inside a shared object. With that program.
    pub fn copy_beside_shared(&self, user: &Label, dep: &Label) -> Option<(Label, Label)> {
        let failed = self.failure.target.as_ref();
        let own = self.shared_binaries.get_or_init(|| {
            let linked = failed
                .into_iter()
                .flat_map(|failed| self.linked_into(failed, &[]));
            linked
                .filter(|label| self.is_shared_binary(label))
                .collect()
        });
        let company = self.company(user);
        for holder in BTreeSet::from_iter(own.iter().chain(&company.shared_binaries)) {
            let loaders = self.targets.programs_with(holder);
            // Most are plugins, which no program links.
            if loaders.len() == 1 && !own.contains(holder) {
                continue;
            }
            let exported = self.exported_by(holder);
            let mut held = &self.linked_into(holder, &[]) & &self.linked_into(dep, &exported);
            held.retain(|label| {
                !exported.contains(label)
                    && !self.is_shared_binary(label)
                    && !self.sources_of([label]).is_empty()
            });
            if held.is_empty() {
                continue;
            }
            let with_user = self.targets.programs_with(user);
            let programs = failed.into_iter().chain(loaders.intersection(&with_user));
            for program in programs
                .filter(|program| *program != holder)
                .take(MAX_PROGRAMS)
            {
                let linked = self.linked_into(program, &exported);
                if linked.contains(holder)
                    && linked.contains(user)
                    && !exported.contains(user)
                    && let Some(library) = held.difference(&linked).next()
                {
                    return Some((library.clone(), program.clone()));
                }
            }
        }
        None
    }

    /// The libraries for which Bazel gives a `cc_shared_library` to its users. Any other inside it, they may not link.
    fn exported_by(&self, shared: &Label) -> Vec<Label> {
        let target = self
            .targets
            .get(shared)
            .filter(|target| target.kind == Kind::SharedLibrary);
        let Some(target) = target else {
            return Vec::new();
        };
        let mut exported = Vec::new();
        for list in ["deps", "roots", "exports_filter"] {
            for (label, _) in self.targets.labels(&target, list) {
                exported.extend(
                    self.targets
                        .closure(&label, |edge| edge.attribute == "actual"),
                );
            }
        }
        exported
    }

    /// The `linkshared` binary through which alone a target has a library.
    pub fn shared_holder(&self, user: &Label, library: &Label) -> Option<Label> {
        let linked = self.linked_into(user, &[]);
        let mut shared = linked
            .iter()
            .filter(|label| *label != user && self.is_shared_binary(label));
        let holder = shared.find(|holder| self.linked_into(holder, &[]).contains(library))?;
        (!linked.contains(library) && self.targets.kind(holder) == Some(Kind::Binary))
            .then(|| holder.clone())
    }

    /// What a target's own link takes. Another's shared object counts, and what is inside that or behind `exported` does not.
    fn linked_into(&self, label: &Label, exported: &[Label]) -> BTreeSet<Label> {
        self.targets.closure(label, |edge| {
            // A shared object may come as a rule's copy of it, or by a link option.
            (edge.can_link()
                || matches!(edge.attribute, "outs" | "src" | "additional_linker_inputs"))
                && !self.is_edge_off(edge)
                && !exported.contains(&edge.from)
                && (edge.from == *label || !self.is_shared_binary(&edge.from))
        })
    }
}
