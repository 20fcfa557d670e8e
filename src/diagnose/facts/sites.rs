//! Where a target is written, and whether it can be edited there.

use std::sync::Arc;

use super::Facts;
use crate::bazel::Target;
use crate::bazel::edit::{self, EditError};
use crate::diagnose::{Change, Edit, Finding, Obstacle, Site};
use crate::label::Label;

impl Facts<'_> {
    /// The target, or the call of an unread macro that the failure shows to make it.
    pub fn rule(&self, label: &Label) -> Option<Arc<Target>> {
        if let Some(target) = self.targets.get(label) {
            return Some(target);
        }
        let mut calls = self.targets.in_package(&label.package);
        calls.retain(|call| call.is_unread());
        calls.retain(|call| self.is_placed_at(label, call) || self.has_object_of(label, call));
        let [only] = &calls[..] else { return None };
        Some(only.clone())
    }

    fn is_placed_at(&self, label: &Label, target: &Target) -> bool {
        self.failure.target.as_ref() == Some(label)
            && target
                .call
                .as_ref()
                .is_some_and(|call| Some(call.line) == self.failure.declared_line)
    }

    fn has_object_of(&self, label: &Label, call: &Target) -> bool {
        let uses = self
            .failure
            .undefined
            .iter()
            .flat_map(|undefined| &undefined.uses);
        let mut places = uses.filter_map(|used| used.place.as_ref());
        places.any(|place| {
            place
                .stem()
                .is_some_and(|stem| !self.targets.sources_with_stem(call, stem).is_empty())
                && self.targets.label_of(place).as_ref() == Some(label)
        })
    }

    pub fn site(&self, label: &Label, attribute: &str) -> Option<Site> {
        let target = self.rule(label)?;
        let call = target.call.as_ref()?;
        let span = call
            .arguments
            .get(attribute)
            .or(call.arguments.get("name"))
            .unwrap_or(&call.span);
        Some(Site {
            file: target.file.clone(),
            path: self.workspace().shown(&target.file.path),
            span: span.clone(),
        })
    }

    /// `None` for a rule that takes no C or C++ deps.
    pub fn deps_attribute(&self, label: &Label) -> Option<&'static str> {
        self.rule(label)
            .map_or(Some("deps"), |target| self.targets.deps_attribute(&target))
    }

    pub fn edit(&self, label: &Label, attribute: &'static str, change: Change) -> Edit {
        let mut edit = Edit {
            target: label.clone(),
            subject: label.clone(),
            attribute,
            has_command: !matches!(change, Change::AddUnder(..)),
            change,
            site: self.site(label, attribute),
            obstacle: Some(Obstacle::NoCall),
        };
        let Some(target) = self.rule(label) else {
            return edit;
        };
        (edit.target, edit.subject) = (target.call_label(), target.label.clone());
        edit.obstacle = self.obstacle(&target, &edit);
        // A source belongs with the others. Any other value may be for this target alone.
        let is_stuck = matches!(edit.obstacle, Some(Obstacle::Macro(_)));
        if (is_stuck || attribute == "srcs")
            && matches!(edit.change, Change::Add(_))
            && let Some(list) = self.targets.list_behind(&target, attribute)
        {
            edit.obstacle = Some(Obstacle::List(list.holder));
            edit.site = Some(Site {
                path: self.workspace().shown(&list.file.path),
                file: list.file,
                span: list.span,
            });
        }
        edit.has_command &=
            edit.obstacle.is_none() && target.call.as_ref().is_some_and(|call| call.name.is_some());
        edit
    }

    fn obstacle(&self, target: &Target, edit: &Edit) -> Option<Obstacle> {
        let (Some(call), Some(package)) =
            (&target.call, self.targets.package(&target.label.package))
        else {
            return Some(Obstacle::NoCall);
        };
        if call.in_loop {
            return Some(Obstacle::Loop);
        }
        if target.is_from_macro() || call.has_splat || matches!(edit.change, Change::AddUnder(..)) {
            let rehearsal = edit::rehearse(
                self.workspace(),
                &target.file.text,
                &package.calls,
                call,
                &target.label,
                edit.attribute,
                &edit.change,
            );
            match rehearsal.inspect_err(|refusal| {
                tracing::debug!(
                    "cannot edit the {} of {}: {refusal}",
                    edit.attribute,
                    target.label
                )
            }) {
                Ok(()) => {}
                Err(EditError::NoEffect) if target.is_from_macro() => {
                    return Some(Obstacle::Macro(call.function.clone()));
                }
                Err(_) => return Some(Obstacle::Expression),
            }
        }
        if self.workspace().owns(&target.file.path) {
            None
        } else {
            Some(Obstacle::Fetched)
        }
    }

    /// Adds where in the build a finished finding is.
    pub fn locate(&self, finding: &mut Finding) {
        let Some(user) = &finding.user else { return };
        if finding.site.is_none() {
            finding.site = self.site(user, "name");
        }
        if let Some(failed) = &self.failure.target
            && let Some(path) = self.link_path(failed, user)
            && !path.is_empty()
        {
            finding.path = path.into_iter().map(|edge| edge.from).collect();
            finding.path.push(user.clone());
        }
    }
}
