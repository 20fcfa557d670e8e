//! Applies the aspect to some targets, and makes failures of what the rule finds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::baseline::Entry;
use super::repository::AspectCopy;
use super::roots::{CheckedRoots, NODE_GROUP};
use super::rules::{self, Ruling, Scene};
use super::{Baseline, LinkGraph, OptionalRule, Report, Settings, repository};
use crate::bazel::{Bazel, BuildCommand, Echo, Existence, Outcomes, TargetEnd, Targets, Workspace};
use crate::diagnose::Diagnosis;
use crate::failure::log::Log;
use crate::failure::{Failure, FaultKind, Summaries};
use crate::fix::{Attempt, Round};
use crate::label::{Label, Package};
use crate::symbol::Symbol;
use crate::words::listing;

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
    /// Targets of which an optional rule could say nothing.
    undecided: BTreeSet<(String, OptionalRule)>,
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
    roots: CheckedRoots,
    first_error: Option<String>,
    /// The flag that brings the aspect in.
    injection: Option<String>,
    /// The programs among the roots that depend on something that was edited, and how they last fared.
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
            roots: CheckedRoots::default(),
            first_error: None,
            injection: None,
            watched: BTreeSet::new(),
            programs: Outcomes::default(),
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

    /// Records the target as checked or not, and returns what is held against it.
    fn judge(&mut self, mut report: Report, workspace: &Workspace) -> Result<Option<Failure>> {
        let target = label_of(&report.target, workspace)?;
        report
            .faults
            .retain(|fault| !self.settings.allows(&target, &Symbol::new(&fault.name)));
        report.read_the_rest(&|path| workspace.locate(path));
        if let Some(doubt) = report.doubt("is not on this machine") {
            self.verdict.unchecked.insert(target.to_string(), doubt);
            report
                .faults
                .retain(|fault| fault.kind == FaultKind::Duplicate);
        } else {
            self.verdict.checked.insert(target.clone());
        }
        if report.faults.is_empty() {
            return Ok(None);
        }
        let mut failure = Failure::of_check(target, &report.faults, workspace);
        failure.flags.clone_from(&self.flags);
        Ok(Some(failure))
    }

    /// Applies the optional rules.
    fn observe(&mut self, graph: &LinkGraph, targets: &Targets<'_>) -> Result<Vec<Failure>> {
        let labels: Result<Vec<_>> = graph
            .nodes
            .iter()
            .map(|node| label_of(&node.about.label, targets.workspace))
            .collect();
        let failed = self
            .verdict
            .unchecked
            .keys()
            .filter_map(|text| Label::parse_absolute(text))
            .collect();
        let scene = Scene::new(graph, targets, labels?, failed);
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (id, rule, ruling) in rules::apply(&self.settings.also, &scene)? {
            let target = &scene.labels[id];
            match ruling {
                Ruling::Found(mut found) => {
                    found.retain_mut(|observation| self.settings.trim(target, observation));
                    by_target.entry(target).or_default().extend(found);
                }
                // Nothing that the rule could find would count.
                Ruling::Unchecked(_) if self.settings.allows_all(target) => {}
                Ruling::Unchecked(reason) => {
                    self.verdict.undecided.insert((target.to_string(), rule));
                    self.verdict
                        .unchecked
                        .entry(target.to_string())
                        .or_insert(format!("for {}, {reason}", rule.cause().name()));
                }
            }
        }
        by_target.retain(|_, observations| !observations.is_empty());
        let failure = |(target, observations): (&Label, _)| Failure {
            observations,
            flags: self.flags.clone(),
            ..Failure::of_check(target.clone(), &[], targets.workspace)
        };
        Ok(by_target.into_iter().map(failure).collect())
    }

    /// Whether this run can speak for what a baseline says of a target under an optional rule.
    pub fn has_applied(&self, target: &str, rule: OptionalRule) -> bool {
        self.verdict.gone.contains(target)
            || (self.settings.also.contains(&rule)
                && !self.verdict.undecided.contains(&(target.to_owned(), rule)))
    }

    pub fn renew_baseline(&mut self, diagnosis: &Diagnosis) {
        let mut baseline = std::mem::take(&mut self.baseline);
        baseline.renew(
            diagnosis,
            |target| self.verdict.covers(target),
            |target, rule| self.has_applied(target, rule),
        );
        self.baseline = baseline;
    }

    fn failures(&mut self, targets: &Targets<'_>) -> Result<Vec<Failure>> {
        let workspace = targets.workspace;
        let _phase = tracing::debug_span!("rule").entered();
        let nodes: Vec<PathBuf> = self.roots.nodes.iter().cloned().collect();
        let graph = LinkGraph::read(&nodes, !self.settings.also.is_empty(), &|path: &Path| {
            workspace.locate(path)
        })?;
        let reports: Result<Vec<_>> = graph
            .roots
            .par_iter()
            .map(|id| Report::of(&graph, *id))
            .collect();
        let mut failures = Vec::new();
        for report in reports? {
            failures.extend(self.judge(report, workspace)?);
        }
        if !self.settings.also.is_empty() {
            failures.extend(self.observe(&graph, targets)?);
        }
        if !failures.is_empty() {
            let summaries = Arc::new(summaries_of(&graph, workspace)?);
            for failure in &mut failures {
                failure.summaries = Some(summaries.clone());
            }
        }
        failures.sort_by_key(|failure| failure.target.clone());
        Ok(failures)
    }
}

fn label_of(text: &str, workspace: &Workspace) -> Result<Label> {
    workspace
        .label(text, &Package::default())
        .with_context(|| format!("the aspect wrote `{text}` for a label"))
}

fn summaries_of(graph: &LinkGraph, workspace: &Workspace) -> Result<Summaries> {
    let mut summaries = Summaries::default();
    for node in &graph.nodes {
        let files = summaries
            .files
            .entry(label_of(&node.about.label, workspace)?)
            .or_default();
        files.extend(node.summary.clone());
    }
    if let Some(root) = graph.roots.first() {
        let folders = graph.plain(*root).search.iter();
        summaries
            .search
            .libraries
            .extend(folders.map(|folder| workspace.locate(folder)));
    }
    Ok(summaries)
}

impl Attempt for Gate {
    fn arguments(&self, _: &Workspace) -> Vec<String> {
        // Without the same repositories, Bazel would analyse everything again.
        self.injection.iter().chain(&self.flags).cloned().collect()
    }

    fn run(&mut self, bazel: &Bazel, workspace: &Workspace, echo: Echo) -> Result<()> {
        let release = bazel.release(workspace)?;
        let name = repository::name(release.name_separator(&workspace.options));
        let folder = repository::prepare(release)?;
        self.injection = Some(format!("--override_repository={name}={}", folder.display()));
        self.programs = self.build_programs(&self.watched, bazel, workspace)?;
        let files = if self.settings.also.is_empty() {
            "_linkdoc_files"
        } else {
            "_linkdoc_all"
        };
        let own = [
            format!("--aspects=@@{name}//:defs.bzl%linkdoc"),
            format!("--output_groups={NODE_GROUP},{files},-linkdoc"),
            format!(
                r"{}=.*/{}/.*\.(node|summary|supply)",
                release.download_option(),
                AspectCopy::Check.folder()
            ),
            "--keep_going".into(),
            "--show_result=0".into(),
            "--".into(),
        ];
        let arguments = [&self.arguments(workspace)[..], &own, &self.patterns].concat();
        (self.verdict, self.roots) = Default::default();
        // The build may fetch a repository that a label names, so the workspace is looked at once it has run.
        let refreshed = std::cell::LazyCell::new(|| workspace.refreshed());
        let run =
            bazel.build_with_events(workspace, BuildCommand::Build, &arguments, echo, |event| {
                self.roots.read(event, &refreshed)
            })?;
        if run.exit_code != Some(0) {
            self.roots.note_unvisited();
        }
        self.verdict.unchecked = std::mem::take(&mut self.roots.unchecked);
        self.first_error = None;
        if run.exit_code != Some(0) {
            self.first_error = Log::read(&*run.log)?.first_error();
        }
        if run.exit_code != Some(0) && self.verdict.unchecked.is_empty() {
            bail!(
                "Bazel could not run the check: {}",
                self.first_error.as_deref().unwrap_or("it stopped early")
            );
        }
        ensure!(
            !self.roots.nodes.is_empty() || !self.verdict.unchecked.is_empty(),
            "{} matches no C or C++ target that can be built here",
            listing(&self.patterns, 3)
        );
        Ok(())
    }

    fn read(&mut self, targets: &Targets<'_>, _: &Bazel) -> Result<Round> {
        let failures = self.failures(targets)?;
        self.verdict.gone.clear();
        for entry in self.baseline.entries() {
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
            self.roots.matched.contains(program) && self.watched.insert(program.clone())
        });
        self.build_programs(&programs, bazel, targets.workspace)
    }

    fn filter(&mut self, diagnosis: &mut Diagnosis) {
        let before = diagnosis.findings().count();
        let mut outdated = self.baseline.subtract(diagnosis);
        for entry in &mut outdated {
            entry
                .also
                .retain(|rule, _| self.has_applied(&entry.target, *rule));
        }
        outdated
            .retain(|entry| self.verdict.covers(&entry.target) && entry.names().next().is_some());
        self.verdict.known = before - diagnosis.findings().count();
        self.verdict.outdated = outdated;
    }
}
