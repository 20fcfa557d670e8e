//! Build, explain, edit and build again. An edit stays only if the next build shows that it helped.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::{Changes, FixPicker};
use crate::bazel::{Bazel, Targets, Workspace};
use crate::diagnose::{Diagnosis, Finding, Fix, FixKey, diagnose};
use crate::failure::log::{BuildResult, Log, Phase};
use crate::failure::{Failure, Reader};
use crate::label::Label;

/// Every round removes a finding or rules out a fix, so this is reached only by a build that keeps changing.
const MAX_BUILDS: usize = 100;

pub struct Round {
    pub failures: Vec<Failure>,
    /// An error from loading, analysis or compiling, which an edit may have caused.
    pub refusal: Option<String>,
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
        let run = bazel.build(
            workspace,
            &[&["--keep_going".to_owned()], &self.arguments[..]].concat(),
        )?;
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
        let Some(log) = self
            .log
            .take()
            .filter(|log| log.result != BuildResult::Succeeded)
        else {
            return Ok(Round {
                failures: Vec::new(),
                refusal: None,
            });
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
            progress.pending.iter().for_each(|(fix, _)| {
                (self.observe)(Event::TakenBack(fix, "no build has proved it"))
            });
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
            let mut diagnosis = diagnose(&round.failures, &targets, Some(self.bazel));
            attempt.filter(&mut diagnosis);
            let candidates: Vec<_> = diagnosis
                .unconfirmed_providers()
                .into_iter()
                .filter(|label| progress.compiled.insert(label.clone()))
                .collect();
            if !candidates.is_empty() {
                (self.observe)(Event::Compiling(&candidates));
                let run = self
                    .bazel
                    .compile(workspace, &candidates, &attempt.arguments())?;
                diagnosis = diagnose(
                    &round.failures,
                    &Targets::new(&workspace.refreshed()),
                    Some(self.bazel),
                );
                attempt.filter(&mut diagnosis);
                progress.untrusted.extend(
                    diagnosis
                        .unconfirmed_providers()
                        .into_iter()
                        .filter(|label| run.exit_code != Some(0) && candidates.contains(label)),
                );
            }
            self.make_edits(&diagnosis, workspace, progress);
            if progress.pending.is_empty() {
                return Ok(diagnosis);
            }
            progress.changes.write()?;
        }
        None.with_context(|| format!("the build still changes after {MAX_BUILDS} rounds"))
    }

    /// Keeps the pending edits that helped. Returns whether all did, so that the round describes the files as they stay.
    fn judge(&self, round: &Round, progress: &mut Progress) -> bool {
        let pending = std::mem::take(&mut progress.pending);
        let duplicates = round
            .failures
            .iter()
            .map(|failure| failure.duplicates.len())
            .sum();
        let refusal = round
            .refusal
            .as_ref()
            .filter(|_| progress.refusal.is_none())
            .map(|error| format!("Bazel rejects it: {error}"));
        let harm = refusal.or_else(|| {
            (duplicates > progress.duplicates).then(|| "it brings in duplicate symbols".to_owned())
        });
        if harm.is_some() && pending.len() > 1 {
            pending.iter().for_each(|(fix, _)| {
                (self.observe)(Event::TakenBack(
                    fix,
                    "one of these edits does harm, so each is tried alone",
                ))
            });
            progress.is_careful = true;
            return false;
        }
        let mut all_helped = true;
        for (fix, finding) in pending {
            match harm
                .as_deref()
                .or_else(|| persists(&finding, round).then_some("it does not help"))
            {
                Some(reason) => {
                    (self.observe)(Event::TakenBack(&fix, reason));
                    progress.ruled_out.insert(fix.key());
                    all_helped = false;
                }
                None => progress.proved.push(fix),
            }
        }
        if all_helped {
            (progress.refusal, progress.duplicates) = (round.refusal.clone(), duplicates);
        }
        all_helped
    }

    fn make_edits(&self, diagnosis: &Diagnosis, workspace: &Workspace, progress: &mut Progress) {
        for finding in diagnosis.findings().filter(|finding| {
            finding
                .providers
                .first()
                .is_none_or(|best| !progress.untrusted.contains(&best.target))
        }) {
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
    let failures = || {
        round.failures.iter().filter(|failure| {
            failure
                .target
                .as_ref()
                .is_none_or(|target| finding.links.contains(target))
        })
    };
    finding.symbols.iter().all(|blamed| {
        let mut same = failures()
            .flat_map(|failure| &failure.undefined)
            .filter(|undefined| undefined.symbol.is_same(&blamed.symbol));
        same.any(|undefined| {
            blamed.uses.is_empty()
                || undefined
                    .uses
                    .iter()
                    .any(|used| blamed.uses.iter().any(|before| before.place == used.place))
        })
    })
}
