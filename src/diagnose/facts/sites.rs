//! Where a target is written, and whether it can be edited there.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Facts;
use crate::bazel::edit::{Draft, EditError, Effect};
use crate::bazel::{PackageTargets, Target, quotes};
use crate::diagnose::{Change, Edit, Finding, Obstacle, Site};
use crate::label::{Label, SourcePath};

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

    /// One that lists a file among its code, in a package whose macros could not all be followed.
    pub fn unread_call_naming(&self, file: &SourcePath) -> Option<Label> {
        let label = self.targets.file_label(file)?;
        let package = self
            .targets
            .package(&label.package)
            .filter(|package| !package.is_complete)?;
        let spellings = ['"', '\'', ':'].map(|start| format!("{start}{}", label.name));
        let mut calls = package.calls.iter().filter(|call| {
            let is_code = |name: &str| {
                ["hdr", "header", "src"]
                    .iter()
                    .any(|word| name.contains(word))
            };
            let lists = call.arguments.iter().filter(|(name, _)| is_code(name));
            lists
                .map(|(_, span)| &package.file.text[span.clone()])
                .any(|list| spellings.iter().any(|spelling| quotes(list, spelling)))
        });
        calls.find_map(|call| {
            let name = call.name.as_ref()?;
            let is_read = package
                .targets
                .get(name)
                .is_some_and(|target| !target.is_unread());
            (!is_read).then(|| label.package.target(name))
        })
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
                && self.label_of(place).as_ref() == Some(label)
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
        let target = self.rule(label);
        let obstacle = match target
            .as_ref()
            .and_then(|target| Some((target, target.call.as_ref()?)))
        {
            None => Some(Obstacle::NoCall),
            Some((_, call)) if call.in_loop => Some(Obstacle::Loop),
            Some((target, _)) if !self.workspace().owns(&target.file.path) => {
                Some(Obstacle::Fetched)
            }
            Some(_) => None,
        };
        Edit {
            target: target
                .as_ref()
                .map_or(label.clone(), |target| target.call_label()),
            subject: target.map_or(label.clone(), |target| target.label.clone()),
            attribute,
            // Without a checkout, the target's own name is the best guess at the call's.
            has_command: obstacle == Some(Obstacle::NoCall)
                && !matches!(change, Change::AddUnder(..)),
            change,
            site: self.site(label, attribute),
            obstacle,
            effect: Effect::default(),
            new_text: None,
        }
    }

    /// Tries a fix's edits on the text, each after those before it, and records what comes of them.
    pub fn rehearse(&self, edits: &mut [Edit]) {
        let packages: BTreeSet<_> = edits
            .iter()
            .map(|edit| edit.subject.package.clone())
            .collect();
        for package in &packages {
            let Some(loaded) = self.targets.package(package) else {
                continue;
            };
            let mut draft = Draft::new(self.workspace(), package, &loaded.file.text, &loaded.calls);
            let mut own: Vec<_> = edits
                .iter_mut()
                .filter(|edit| edit.subject.package == *package)
                .collect();
            for edit in &mut own {
                if matches!(edit.obstacle, None | Some(Obstacle::Fetched))
                    && let Some(target) = self.targets.get(&edit.subject)
                {
                    self.try_edit(&mut draft, &target, &loaded, edit);
                }
            }
            if loaded.reads_rules
                && own.iter().all(|edit| edit.obstacle.is_none())
                && !draft.is_sound(&draft.evaluate_original())
            {
                for edit in &mut own {
                    (edit.obstacle, edit.has_command) = (Some(Obstacle::ReadByMacro), false);
                }
            }
            if own.iter().all(|edit| edit.obstacle.is_none())
                && own.iter().any(|edit| !edit.has_command)
                && let Some(last) = own.last_mut()
            {
                last.new_text = Some(draft.text().into());
            }
        }
    }

    fn try_edit(
        &self,
        draft: &mut Draft<'_>,
        target: &Target,
        package: &PackageTargets,
        edit: &mut Edit,
    ) {
        let (Some(position), Some(call)) = (target.declaration.call, &target.call) else {
            return;
        };
        match draft.apply(position, &target.label, edit.attribute, &edit.change) {
            Ok(effect) => {
                // buildozer edits the first call that has the name.
                let is_named = call.is_whole_statement
                    && call.name.is_some()
                    && package
                        .calls
                        .iter()
                        .filter(|other| other.name == call.name)
                        .count()
                        == 1;
                edit.has_command = edit.obstacle.is_none() && effect.is_plain && is_named;
                edit.effect = effect;
                edit.site = self.site(&target.label, edit.argument());
            }
            Err(error) => {
                tracing::debug!(
                    "cannot edit the {} of {}: {error}",
                    edit.attribute,
                    target.label
                );
                edit.obstacle = Some(match error {
                    EditError::NoEffect if let Change::Remove(dep) = &edit.change => {
                        let ends = [':', '/'].map(|sign| format!("{sign}{}", dep.name));
                        if target.is_from_macro()
                            && !ends.iter().any(|end| quotes(&target.file.text, end))
                        {
                            Obstacle::AddedBy(call.function.clone())
                        } else {
                            Obstacle::Expression
                        }
                    }
                    EditError::NoEffect
                        if target.is_from_macro()
                            && !matches!(edit.change, Change::AddUnder(..)) =>
                    {
                        Obstacle::Macro(call.function.clone())
                    }
                    EditError::SideEffects if target.is_from_macro() => {
                        Obstacle::SideEffects(call.function.clone())
                    }
                    _ => Obstacle::Expression,
                });
            }
        }
        // A source belongs with the others. Any other value may be for this target alone.
        let is_stuck = matches!(edit.obstacle, Some(Obstacle::Macro(_)));
        if (is_stuck || edit.attribute == "srcs")
            && matches!(edit.change, Change::Add(_))
            && let Some(list) = self.targets.list_behind(target, edit.attribute)
        {
            (edit.obstacle, edit.has_command) = (Some(Obstacle::List(list.holder)), false);
            edit.site = Some(Site {
                path: self.workspace().shown(&list.file.path),
                file: list.file,
                span: list.span,
            });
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
