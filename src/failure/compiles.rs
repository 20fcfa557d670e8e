//! Compiles that stopped over a header, as one failure for each target.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use super::log::{Inclusion, Log, LoggedCompile};
use super::{Ending, Failure, Reader, Stage};
use crate::bazel::{Edge, OutputPath, modified};
use crate::evidence::Assumption;
use crate::label::{Label, Package};

impl Inclusion {
    /// The file that the compiler was given.
    pub fn compiled(&self) -> Option<&std::path::Path> {
        let outermost = self.chain.last().map(|(path, _)| path);
        Some(self.source.as_ref().or(outermost)?)
    }
}

impl Reader<'_> {
    pub(super) fn compiles(
        &self,
        compiles: Vec<LoggedCompile>,
        time: Option<SystemTime>,
    ) -> Vec<Failure> {
        let mut by_target = BTreeMap::new();
        for compile in compiles {
            let named = compile
                .target
                .as_ref()
                .and_then(|text| self.workspace().label(text, &Package::default()));
            let owners = named.map_or_else(|| self.compilers_of(&compile), |target| vec![target]);
            let failure = by_target
                .entry(owners.first().cloned())
                .or_insert_with_key(|target| Failure {
                    stage: Stage::Compile,
                    target: target.clone(),
                    declared_line: compile.declared_at.as_ref().map(|(_, line)| *line),
                    flags: self.flags.clone(),
                    ending: Ending::Failed,
                    time,
                    ..Failure::default()
                });
            for inclusion in compile.inclusions {
                if owners.len() > 1
                    && let Some(source) = inclusion.compiled()
                {
                    failure
                        .assumptions
                        .add(Assumption::OneCompiler(source.to_owned()));
                }
                let mut outputs = inclusion
                    .chain
                    .iter()
                    .filter_map(|(path, _)| OutputPath::parse(path));
                failure.configuration = failure
                    .configuration
                    .take()
                    .or(outputs.next().map(|output| output.configuration));
                if !failure.inclusions.contains(&inclusion) {
                    failure.inclusions.push(inclusion);
                }
            }
        }
        by_target.into_values().collect()
    }

    /// For a message with no label: the targets that compile its file, the likeliest first.
    fn compilers_of(&self, compile: &LoggedCompile) -> Vec<Label> {
        let workspace = self.workspace();
        let path = compile.inclusions.first().and_then(Inclusion::compiled);
        let Some(file) = path.and_then(|path| {
            workspace
                .generated_at(path)
                .or_else(|| workspace.source_at(path))
        }) else {
            return Vec::new();
        };
        let mut owners = Vec::from_iter(
            self.targets
                .owners(&file, &["srcs", "hdrs"])
                .into_iter()
                .map(|(owner, _)| owner),
        );
        let line = compile.declared_at.as_ref().map(|(_, line)| *line);
        if owners
            .iter()
            .any(|owner| line.is_some() && owner.call.as_ref().map(|call| call.line) == line)
        {
            owners.retain(|owner| owner.call.as_ref().map(|call| call.line) == line);
        }
        // One whose compile went well has an object to show for it.
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
        if owners.len() > 1
            && owners
                .iter()
                .any(|owner| !self.targets.was_compiled(owner, &stem))
        {
            owners.retain(|owner| !self.targets.was_compiled(owner, &stem));
        }
        owners.sort_by_key(|owner| self.targets.edges(&owner.label).len());
        owners.iter().map(|owner| owner.label.clone()).collect()
    }

    /// With no log, from what each failed action printed, and from the server's reason.
    pub(super) fn latest_compiles(&self) -> Vec<Failure> {
        let workspace = self.workspace();
        let reason = self
            .last_build()
            .and_then(|build| build.failure.as_deref())
            .unwrap_or("");
        // Bazel itself refuses an undeclared header, so no action prints that.
        let mut compiles =
            Log::read(reason.as_bytes()).map_or_else(|_| Vec::new(), |log| log.compiles);
        let first = reason
            .contains("CppCompile")
            .then(|| super::log::target_in(reason))
            .flatten();
        let first = first.and_then(|text| workspace.label(&text, &Package::default()));
        let mut time = workspace
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.last_build_start());
        let mut printed = Vec::new();
        for path in workspace.action_errors().unwrap_or_default() {
            // One that cannot be read is recorded when the links are looked for.
            let own = Log::open(&path).map_or_else(|_| Vec::new(), |log| log.compiles);
            printed.extend(own.into_iter().map(|compile| (compile, modified(&path))));
        }
        let requested = printed.first().and_then(|_| self.requested());
        for (compile, written) in &printed {
            let mut owners = self.compilers_of(compile);
            let is_requested = |owner: &Label| {
                requested
                    .as_ref()
                    .is_none_or(|labels| labels.contains(owner))
            };
            // What a tool needs is not among them, but Bazel's reason then names a compile.
            if owners.iter().any(is_requested)
                || !(reason.is_empty() || reason.contains("CppCompile"))
            {
                owners.retain(is_requested);
            }
            // With none, it is of a rule that runs a compiler by itself.
            if owners.is_empty() {
                continue;
            }
            time = time.max(*written);
            let alike = printed
                .iter()
                .filter(|(other, _)| other.inclusions == compile.inclusions);
            if alike.count() < owners.len() {
                owners.retain(|owner| Some(owner) == first.as_ref());
            }
            if owners.is_empty() {
                compiles.push(compile.clone());
            }
            compiles.extend(owners.iter().map(|owner| LoggedCompile {
                target: Some(owner.to_string()),
                ..compile.clone()
            }));
        }
        self.compiles(compiles, time)
    }

    /// What the latest build was asked for, and all that that needs. `None` for a pattern over a tree, which is dear to load.
    fn requested(&self) -> Option<BTreeSet<Label>> {
        let (patterns, base) = self
            .last_build()?
            .patterns(self.workspace().require_root().ok()?)?;
        let mut labels = BTreeSet::new();
        for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('-')) {
            let label = self
                .workspace()
                .label(pattern, &base)
                .filter(|_| !pattern.contains("..."))?;
            if matches!(&*label.name, "all" | "*" | "all-targets") {
                labels.extend(
                    self.targets
                        .in_package(&label.package)
                        .iter()
                        .map(|target| target.label.clone()),
                );
            } else {
                labels.insert(self.targets.get(&label)?.label.clone());
            }
        }
        Some(
            self.targets
                .closure_of_all(labels.into_iter().collect(), |_| true),
        )
    }

    /// The latest build's, of a target or of anything that it needs.
    pub(super) fn compiles_under(&self, label: &Label) -> Vec<Failure> {
        let mut failures = match self.latest_log() {
            Some(log) => self.compiles(log.compiles.clone(), log.time),
            None => self.latest_compiles(),
        };
        failures.retain(|failure| {
            let target = failure.target.as_ref();
            target.is_some_and(|target| self.targets.path(label, target, Edge::can_link).is_some())
        });
        for failure in &mut failures {
            self.tie_to_latest_build(failure);
        }
        failures
    }
}
