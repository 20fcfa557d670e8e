//! Compiles that stopped over a header, as one failure for each target.

use std::collections::BTreeMap;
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
        let first_label = first
            .as_ref()
            .and_then(|text| workspace.label(text, &Package::default()));
        let mut time = workspace
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.last_build_start());
        for path in workspace.action_errors().unwrap_or_default() {
            // One that cannot be read is recorded when the links are looked for.
            for mut compile in Log::open(&path).map_or_else(|_| Vec::new(), |log| log.compiles) {
                let owners = self.compilers_of(&compile);
                if first_label
                    .as_ref()
                    .is_some_and(|label| owners.contains(label))
                {
                    compile.target.clone_from(&first);
                }
                // Any other is of a rule that runs a compiler by itself.
                if !owners.is_empty() {
                    time = time.max(modified(&path));
                    compiles.push(compile);
                }
            }
        }
        self.compiles(compiles, time)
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
