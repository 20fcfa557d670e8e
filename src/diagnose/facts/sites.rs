//! Where a target is written, and whether it can be edited there.

use super::Facts;
use crate::bazel::Target;
use crate::bazel::starlark::{Call, macro_passes_on};
use crate::diagnose::{Change, Edit, Finding, Obstacle, Site};
use crate::label::Label;

impl Facts<'_> {
    pub fn site(&self, label: &Label, attribute: &str) -> Option<Site> {
        let target = self.targets.get(label)?;
        let call = target.call()?;
        let argument = call.arguments.get(attribute).or(call.arguments.get("name"));
        Some(Site {
            file: target.file.clone(),
            path: self.workspace().shown(&target.file.path),
            span: argument.map_or(call.span.clone(), |argument| argument.span.clone()),
        })
    }

    pub fn edit(&self, label: &Label, attribute: &'static str, change: Change) -> Edit {
        let obstacle = match self.targets.get(label) {
            Some(target) => self.obstacle(&target, attribute),
            None => Some(Obstacle::NoCall),
        };
        Edit {
            target: self.targets.call_label(label),
            attribute,
            change,
            site: self.site(label, attribute),
            obstacle,
        }
    }

    fn obstacle(&self, target: &Target, attribute: &str) -> Option<Obstacle> {
        let Some(call) = target.call() else {
            return Some(Obstacle::NoCall);
        };
        if call.in_loop {
            Some(Obstacle::Loop)
        } else if call.text("name").is_none() {
            Some(Obstacle::NoCall)
        } else if target.is_from_macro()
            && self.macro_passes_on(target, call, attribute) == Some(false)
        {
            Some(Obstacle::Macro(call.function.clone()))
        } else if !self.workspace().owns(&target.file.path) {
            Some(Obstacle::Fetched)
        } else {
            None
        }
    }

    /// `None` where the macro's definition is not at hand.
    fn macro_passes_on(&self, target: &Target, call: &Call, attribute: &str) -> Option<bool> {
        let file = self
            .workspace()
            .label(call.loaded_from.as_ref()?, &target.label.package)?
            .as_source();
        macro_passes_on(
            &self.finder.index.sources.text(&file)?,
            &call.function,
            attribute,
        )
    }

    /// Adds where in the build a finished finding is.
    pub fn locate(&self, finding: &mut Finding) {
        let Some(user) = &finding.user else { return };
        if finding.site.is_none() {
            finding.site = self.site(user, "name");
        }
        if let Some(failed) = &self.failure.target
            && let Some(path) = self.targets.link_path(failed, user)
            && !path.is_empty()
        {
            finding.path = path.into_iter().map(|edge| edge.from).collect();
            finding.path.push(user.clone());
        }
    }
}
