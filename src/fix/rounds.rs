//! Build, explain, edit and build again. An edit stays only if the next build shows that it helped.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};

use super::{Changes, FixPicker};
use crate::bazel::{Bazel, Targets, Workspace};
use crate::diagnose::{Blamed, Diagnosis, Finding, Fix, FixKey, diagnose};
use crate::failure::log::{BuildResult, Log, Phase};
use crate::failure::{Failure, Reader, Undefined};
use crate::label::Label;

/// Every round removes a finding or rules out a fix, so this is reached only by a build that keeps changing.
const MAX_BUILDS: usize = 100;

#[derive(Default)]
pub struct Round {
    pub failures: Vec<Failure>,
    /// An error from loading, analysis or compiling, which an edit may have caused.
    pub refusal: Option<String>,
}

impl Round {
    fn duplicates(&self) -> usize {
        self.failures
            .iter()
            .map(|failure| failure.duplicates.len())
            .sum()
    }
}

/// Something that runs Bazel and shows link failures.
pub trait Attempt {
    /// The arguments of the build, which a compile of candidates must share to land in the same configuration.
    fn arguments(&self) -> Vec<String>;
    fn run(&mut self, bazel: &Bazel, workspace: &Workspace) -> Result<()>;
    fn read(&mut self, targets: &Targets<'_>, bazel: &Bazel) -> Result<Round>;
    /// Takes out findings that are not to be fixed.
    fn filter(&mut self, _diagnosis: &mut Diagnosis) {}
}

/// A plain `bazel build`.
pub struct Build {
    arguments: Vec<String>,
    log: Option<Log>,
}

impl Build {
    pub fn new(arguments: &[String]) -> Self {
        Self {
            arguments: arguments.to_vec(),
            log: None,
        }
    }
}

impl Attempt for Build {
    fn arguments(&self) -> Vec<String> {
        self.arguments.clone()
    }

    fn run(&mut self, bazel: &Bazel, workspace: &Workspace) -> Result<()> {
        const BUILD_FAILED: i32 = 1;
        let mut arguments = vec!["--keep_going".to_owned()];
        arguments.extend_from_slice(&self.arguments);
        let run = bazel.build(workspace, &arguments)?;
        ensure!(
            matches!(run.exit_code, Some(0 | BUILD_FAILED)),
            "Bazel did not run the build to its end"
        );
        let mut log = Log::read(&*run.log)?;
        log.time = Some(SystemTime::now());
        log.result = if run.exit_code == Some(0) {
            BuildResult::Succeeded
        } else {
            BuildResult::Failed
        };
        self.log = Some(log);
        Ok(())
    }

    fn read(&mut self, targets: &Targets<'_>, bazel: &Bazel) -> Result<Round> {
        let log = match self.log.take() {
            Some(log) if log.result != BuildResult::Succeeded => log,
            _ => return Ok(Round::default()),
        };
        // A program that now links may fail when a later action runs it. That is no fault of the edit.
        let refusal = match &log.other_error {
            Some(error) if error.phase != Some(Phase::Execution) => Some(error.text.clone()),
            _ => None,
        };
        let failures = Reader::new(targets, Some(bazel), &self.arguments).log(log);
        Ok(Round { failures, refusal })
    }
}

pub enum Event<'a> {
    Made(&'a Fix),
    TakenBack(&'a Fix, &'a str),
    CannotMake(&'a Fix, &'a anyhow::Error),
    Compiling(&'a [Label]),
}

pub struct Repair<'a> {
    pub bazel: &'a Bazel,
    pub selection: FixPicker<'a>,
    pub is_interrupted: &'a AtomicBool,
    pub observe: &'a dyn Fn(Event<'_>),
}

pub struct Repaired {
    pub changes: Changes,
    pub fixes: usize,
    /// Or why the work stopped early. The edits that were proved by then stay.
    pub remaining: Result<Diagnosis>,
}

#[derive(Default)]
struct Progress {
    changes: Changes,
    proved: Vec<Fix>,
    /// Made, and waiting for the next build's verdict.
    pending: Vec<(Fix, Finding)>,
    ruled_out: HashSet<FixKey>,
    compiled: BTreeSet<Label>,
    /// Candidates that did not compile.
    untrusted: BTreeSet<Label>,
    /// Bazel refused a batch, so edits go one at a time to find which.
    is_careful: bool,
    refusal: Option<String>,
    duplicates: usize,
}

impl Progress {
    /// What is worse in this round than in the last one that was kept.
    fn harm_in(&self, round: &Round) -> Option<String> {
        if let (Some(error), None) = (&round.refusal, &self.refusal) {
            return Some(format!("Bazel rejects it: {error}"));
        }
        if round.duplicates() > self.duplicates {
            return Some("it brings in duplicate symbols".to_owned());
        }
        None
    }

    fn rewrite(&mut self, workspace: &Workspace) -> Result<()> {
        self.changes.reset();
        for fix in &self.proved {
            self.changes.apply(fix, workspace)?;
        }
        self.changes.write()
    }
}

impl Repair<'_> {
    pub fn run(&self, workspace: &Workspace, attempt: &mut dyn Attempt) -> Repaired {
        let mut progress = Progress::default();
        let mut remaining = self.rounds(workspace, attempt, &mut progress);
        if self.is_interrupted.load(Ordering::Relaxed) {
            remaining = Err(anyhow::anyhow!("interrupted"));
        }
        if remaining.is_err() {
            for (fix, _) in &progress.pending {
                (self.observe)(Event::TakenBack(fix, "no build has proved it"));
            }
            remaining = progress.rewrite(workspace).and(remaining);
        }
        Repaired {
            changes: progress.changes,
            fixes: progress.proved.len(),
            remaining,
        }
    }

    fn rounds(
        &self,
        workspace: &Workspace,
        attempt: &mut dyn Attempt,
        progress: &mut Progress,
    ) -> Result<Diagnosis> {
        for _ in 0..MAX_BUILDS {
            ensure!(!self.is_interrupted.load(Ordering::Relaxed), "interrupted");
            attempt.run(self.bazel, workspace)?;
            let workspace = &workspace.refreshed();
            let targets = Targets::new(workspace);
            let round = attempt.read(&targets, self.bazel)?;
            if !self.judge(&round, progress) {
                progress.rewrite(workspace)?;
                continue;
            }
            let diagnosis = self.confirmed_diagnosis(&round, &targets, attempt, progress)?;
            self.make_edits(&diagnosis, workspace, progress);
            if progress.pending.is_empty() {
                return Ok(diagnosis);
            }
            progress.changes.write()?;
        }
        bail!("the build still changes after {MAX_BUILDS} rounds")
    }

    /// Compiles the providers that are known only from source, so that no edit rests on a guess.
    fn confirmed_diagnosis(
        &self,
        round: &Round,
        targets: &Targets<'_>,
        attempt: &mut dyn Attempt,
        progress: &mut Progress,
    ) -> Result<Diagnosis> {
        let workspace = targets.workspace;
        let mut diagnosis = diagnose(&round.failures, targets);
        attempt.filter(&mut diagnosis);
        let mut candidates = diagnosis.unconfirmed_providers();
        candidates.retain(|label| !progress.compiled.contains(label));
        if candidates.is_empty() {
            return Ok(diagnosis);
        }
        progress.compiled.extend(candidates.iter().cloned());

        (self.observe)(Event::Compiling(&candidates));
        let run = self
            .bazel
            .compile(workspace, &candidates, &attempt.arguments())?;
        let workspace = workspace.refreshed();
        let mut diagnosis = diagnose(&round.failures, &Targets::new(&workspace));
        attempt.filter(&mut diagnosis);
        if run.exit_code != Some(0) {
            for label in diagnosis.unconfirmed_providers() {
                if candidates.contains(&label) {
                    progress.untrusted.insert(label);
                }
            }
        }
        Ok(diagnosis)
    }

    /// Keeps the pending edits that helped. Returns whether all did, so that the round describes the files as they stay.
    fn judge(&self, round: &Round, progress: &mut Progress) -> bool {
        let pending = std::mem::take(&mut progress.pending);
        let harm = progress.harm_in(round);
        if harm.is_some() && pending.len() > 1 {
            for (fix, _) in &pending {
                (self.observe)(Event::TakenBack(
                    fix,
                    "one of these edits does harm, so each is tried alone",
                ));
            }
            progress.is_careful = true;
            return false;
        }
        let mut all_helped = true;
        for (fix, finding) in pending {
            let reason = match &harm {
                Some(harm) => harm,
                None if persists(&finding, round) => "it does not help",
                None => {
                    progress.proved.push(fix);
                    continue;
                }
            };
            (self.observe)(Event::TakenBack(&fix, reason));
            progress.ruled_out.insert(fix.key());
            all_helped = false;
        }
        if all_helped {
            progress.refusal = round.refusal.clone();
            progress.duplicates = round.duplicates();
        }
        all_helped
    }

    fn make_edits(&self, diagnosis: &Diagnosis, workspace: &Workspace, progress: &mut Progress) {
        for finding in diagnosis.findings() {
            if let Some(best) = finding.providers.first()
                && progress.untrusted.contains(&best.target)
            {
                continue;
            }
            if progress.is_careful && !progress.pending.is_empty() {
                return;
            }
            while let Some(fix) = self
                .selection
                .pick(finding, |fix| !progress.ruled_out.contains(&fix.key()))
            {
                match progress.changes.apply(fix, workspace) {
                    Ok(true) => {
                        (self.observe)(Event::Made(fix));
                        progress.pending.push((fix.clone(), finding.clone()));
                    }
                    Ok(false) => {}
                    Err(error) => {
                        (self.observe)(Event::CannotMake(fix, &error));
                        progress.ruled_out.insert(fix.key());
                        continue;
                    }
                }
                break;
            }
        }
    }
}

/// Whether the same links still lack all of a finding's symbols, for the same objects.
fn persists(finding: &Finding, round: &Round) -> bool {
    let mut undefined = Vec::new();
    for failure in &round.failures {
        if failure
            .target
            .as_ref()
            .is_none_or(|target| finding.links.contains(target))
        {
            undefined.extend(&failure.undefined);
        }
    }
    finding
        .symbols
        .iter()
        .all(|blamed| undefined.iter().any(|now| is_same_reference(blamed, now)))
}

fn is_same_reference(before: &Blamed, now: &Undefined) -> bool {
    if !now.symbol.is_same(&before.symbol) {
        return false;
    }
    before.uses.is_empty()
        || now.uses.iter().any(|used| {
            before
                .uses
                .iter()
                .any(|earlier| earlier.place == used.place)
        })
}
