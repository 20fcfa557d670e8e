//! Applies the aspect to some targets, and makes failures of its reports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::baseline::Entry;
use super::{Baseline, Report, Settings, repository};
use crate::bazel::events::{AbortReason, BuildEvent};
use crate::bazel::{
    Bazel, BuildCommand, Echo, Existence, Outcomes, OutputPath, Place, TargetEnd, Targets,
    Workspace,
};
use crate::binary::ObjectFile;
use crate::diagnose::Diagnosis;
use crate::failure::log::Log;
use crate::failure::{Failure, Stage, Undefined, Use};
use crate::fix::{Attempt, Round};
use crate::label::{Label, Package};
use crate::link::{Toolchain, references_in};
use crate::symbol::Symbol;
use crate::words::listing;

const MAX_USES_PER_OBJECT: usize = 4;

/// All that a run finds besides its findings.
#[derive(Debug, Default)]
pub struct Verdict {
    pub checked: BTreeSet<Label>,
    /// Targets and patterns, each with the reason.
    pub unchecked: BTreeMap<String, String>,
    /// Findings that the baseline knows.
    pub known: usize,
    /// Baseline entries that no longer apply.
    pub outdated: Vec<Entry>,
    /// Baseline targets that no longer exist.
    gone: BTreeSet<String>,
}

impl Verdict {
    /// Whether this run can speak for a baseline's entries about a target.
    pub fn covers(&self, target: &str) -> bool {
        self.gone.contains(target)
            || Label::parse_absolute(target).is_some_and(|label| self.checked.contains(&label))
    }
}

pub struct Gate {
    pub patterns: Vec<String>,
    pub flags: Vec<String>,
    pub settings: Settings,
    pub baseline: Baseline,
    pub verdict: Verdict,
    reports: BTreeSet<PathBuf>,
    first_error: Option<String>,
    toolchain: Toolchain,
    /// The flag that brings the aspect in.
    injection: Option<String>,
    /// The targets that the patterns match.
    matched: BTreeSet<Label>,
    /// The programs among them that depend on something that was edited, and how they last fared.
    watched: BTreeSet<Label>,
    programs: Outcomes,
}

impl Gate {
    pub fn new(
        patterns: Vec<String>,
        flags: Vec<String>,
        settings: Settings,
        baseline: Baseline,
    ) -> Self {
        Self {
            patterns,
            flags,
            settings,
            baseline,
            verdict: Verdict::default(),
            reports: BTreeSet::new(),
            first_error: None,
            injection: None,
            matched: BTreeSet::new(),
            watched: BTreeSet::new(),
            programs: Outcomes::default(),
            toolchain: Toolchain::from_environment(),
        }
    }

    fn read_event(&mut self, event: &BuildEvent, workspace: &Workspace) {
        let folder = format!("{}/", repository::OUTPUT_FOLDER);
        for file in event.named_set_of_files.iter().flat_map(|set| &set.files) {
            if file.name.ends_with(".report") && file.name.contains(&folder) {
                let local = file.local_path().filter(|path| path.exists());
                self.reports
                    .insert(local.unwrap_or_else(|| workspace.locate(&file.action_path())));
            }
        }
        if let Some(target) = &event.id.target_completed
            && event.completed.is_some()
        {
            self.matched
                .extend(workspace.label(&target.label, &Package::default()));
        }
        if let Some(reason) = why_unchecked(event)
            && let Some(name) = subject(event, workspace)
        {
            self.verdict
                .unchecked
                .entry(name)
                .or_insert_with(|| reason.to_owned());
        }
    }

    fn build_programs(
        &self,
        programs: &BTreeSet<Label>,
        bazel: &Bazel,
        workspace: &Workspace,
    ) -> Result<Outcomes> {
        let mut outcomes = Outcomes::default();
        if !programs.is_empty() {
            let mut arguments = [self.arguments(workspace), vec!["--keep_going".into()]].concat();
            arguments.extend(programs.iter().map(Label::to_string));
            bazel.build_with_events(
                workspace,
                BuildCommand::Build,
                &arguments,
                Echo::Nothing,
                |event| outcomes.read(event, workspace),
            )?;
        }
        for program in programs {
            outcomes
                .ends
                .entry(program.clone())
                .or_insert(TargetEnd::Refused);
        }
        Ok(outcomes)
    }

    fn failure(&self, target: Label, report: Report, workspace: &Workspace) -> Failure {
        let objects: BTreeSet<_> = report.unresolved.values().flatten().collect();
        let mut details = BTreeMap::new();
        for &object in &objects {
            let path = workspace.locate(object);
            match references_in(&ObjectFile::whole(&path), |name| report.lacks(name)) {
                Ok(references) => {
                    details.insert(object, references);
                }
                Err(error) if path.exists() => workspace.gaps.record_unread(&path, error),
                // With remote execution the object need not be here.
                Err(_) => {}
            }
        }
        let mut undefined = Vec::new();
        for (name, objects) in &report.unresolved {
            let mut uses = Vec::new();
            for object in objects {
                let Some(references) = details.get(object).and_then(|all| all.get(name)) else {
                    uses.push(Use::somewhere_in(Place::parse(&object.to_string_lossy())));
                    continue;
                };
                for reference in references.iter().take(MAX_USES_PER_OBJECT) {
                    uses.push(Use::of(workspace, reference.clone()));
                }
            }
            undefined.push(Undefined::new(Symbol::new(name), uses));
        }
        let configuration = objects
            .first()
            .and_then(|object| OutputPath::parse(object))
            .map(|output| output.configuration);
        Failure {
            stage: Stage::Check,
            target: Some(target),
            configuration,
            flags: self.flags.clone(),
            undefined,
            ..Failure::default()
        }
    }
}

fn why_unchecked(event: &BuildEvent) -> Option<&'static str> {
    let aspect = event
        .id
        .target_completed
        .as_ref()
        .and_then(|id| id.aspect.as_deref());
    if let Some(completed) = &event.completed
        && !completed.success
        && aspect.is_none_or(|aspect| aspect.contains("linkdoc_check"))
    {
        return Some("it, or one of its deps, did not compile");
    }
    match event.aborted.as_ref()?.reason {
        // Bazel skips a target that is incompatible with the platform, and so does the gate.
        AbortReason::Skipped => None,
        AbortReason::Other => Some("Bazel could not load or analyse it"),
    }
}

/// The target or the pattern that an event is about.
fn subject(event: &BuildEvent, workspace: &Workspace) -> Option<String> {
    let id = &event.id;
    if let Some(target) = id
        .target_completed
        .as_ref()
        .or(id.target_configured.as_ref())
    {
        let label = workspace.label(&target.label, &Package::default());
        return Some(label.map_or(target.label.clone(), |label| label.to_string()));
    }
    let patterns = id.pattern_skipped.as_ref().or(id.pattern.as_ref())?;
    patterns.pattern.first().cloned()
}

impl Attempt for Gate {
    fn arguments(&self, _: &Workspace) -> Vec<String> {
        // Without the same repositories, Bazel would analyse everything again.
        self.injection.iter().chain(&self.flags).cloned().collect()
    }

    fn run(&mut self, bazel: &Bazel, workspace: &Workspace, echo: Echo) -> Result<()> {
        ensure!(
            self.toolchain.is_here,
            "this machine has no C library to check against; install the compiler's development files"
        );
        let name = repository::name(bazel.name_separator(workspace)?);
        self.injection = Some(format!(
            "--override_repository={name}={}",
            repository::prepare(&self.toolchain)?.display()
        ));
        self.programs = self.build_programs(&self.watched, bazel, workspace)?;
        let own = [
            format!("--aspects=@@{name}//:defs.bzl%linkdoc"),
            "--output_groups=linkdoc_report,-linkdoc".to_owned(),
            "--keep_going".into(),
            "--show_result=0".into(),
            "--".into(),
        ];
        let arguments = [&self.arguments(workspace)[..], &own, &self.patterns].concat();
        (self.verdict, self.reports) = Default::default();
        // The build may make the first outputs, so the workspace is looked at once it has run.
        let refreshed = std::cell::LazyCell::new(|| workspace.refreshed());
        let run =
            bazel.build_with_events(workspace, BuildCommand::Build, &arguments, echo, |event| {
                self.read_event(event, &refreshed)
            })?;
        self.first_error = None;
        if run.exit_code != Some(0) {
            self.first_error = Log::read(&*run.log)?.other_error.map(|error| error.text);
        }
        if run.exit_code != Some(0) && self.verdict.unchecked.is_empty() {
            bail!(
                "Bazel could not run the check: {}",
                self.first_error.as_deref().unwrap_or("it stopped early")
            );
        }
        ensure!(
            !self.reports.is_empty() || !self.verdict.unchecked.is_empty(),
            "{} matches no C or C++ target that can be built here",
            listing(&self.patterns, 3)
        );
        Ok(())
    }

    fn read(&mut self, targets: &Targets<'_>, _: &Bazel) -> Result<Round> {
        let workspace = targets.workspace;
        let mut failures = Vec::new();
        for path in &self.reports {
            let mut report = Report::read(path)
                .with_context(|| format!("cannot read the report {}", path.display()))?;
            let target = workspace
                .label(&report.target, &Package::default())
                .context("a report names no target")?;
            report.read_the_rest(&self.toolchain, &|path: &Path| workspace.locate(path));
            report
                .unresolved
                .retain(|name, _| !self.settings.allows(&target, &Symbol::new(name)));
            if !report.unresolved.is_empty() && !report.unread.is_empty() {
                self.verdict.unchecked.insert(
                    target.to_string(),
                    format!(
                        "its linkopts name {}, which is not on this machine",
                        listing(&report.unread, 3)
                    ),
                );
                continue;
            }
            self.verdict.checked.insert(target.clone());
            if !report.unresolved.is_empty() {
                failures.push(self.failure(target, report, workspace));
            }
        }
        failures.sort_by_key(|failure| failure.target.clone());
        self.verdict.gone.clear();
        for entry in self.baseline.unapplied(&BTreeSet::new()) {
            if let Some(label) = Label::parse_absolute(&entry.target)
                && !self.verdict.checked.contains(&label)
                && targets.existence(&label) == Existence::Absent
            {
                self.verdict.gone.insert(entry.target.clone());
            }
        }
        let mut outcomes = std::mem::take(&mut self.programs);
        outcomes.linked.extend(self.verdict.checked.iter().cloned());
        for label in &self.verdict.checked {
            outcomes.record(label.clone(), TargetEnd::Built);
        }
        Ok(Round {
            failures,
            outcomes,
            first_error: self.first_error.clone(),
        })
    }

    fn watch(
        &mut self,
        edited: &[Label],
        targets: &Targets<'_>,
        bazel: &Bazel,
    ) -> Result<Outcomes> {
        let mut programs: BTreeSet<_> = edited
            .iter()
            .flat_map(|label| targets.programs_with(label))
            .collect();
        programs.retain(|program| {
            self.matched.contains(program) && self.watched.insert(program.clone())
        });
        self.build_programs(&programs, bazel, targets.workspace)
    }

    fn filter(&mut self, diagnosis: &mut Diagnosis) {
        let (before, mut applied) = (diagnosis.findings().count(), BTreeSet::new());
        for link in &mut diagnosis.links {
            for finding in &mut link.findings {
                self.baseline.subtract(finding, &mut applied);
            }
            link.findings.retain(|finding| !finding.symbols.is_empty());
        }
        self.verdict.known = before - diagnosis.findings().count();
        self.verdict.outdated = self
            .baseline
            .unapplied(&applied)
            .filter(|entry| self.verdict.covers(&entry.target))
            .cloned()
            .collect();
    }
}
