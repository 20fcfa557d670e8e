//! Build, explain, edit and build again. An edit stays only if the next build shows that it helped.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::verdict::Standard;
use super::{Changes, Expedition, Explorer, FixPicker, Round};
use crate::bazel::{Bazel, Echo, Outcomes, Targets, Workspace, signals};
use crate::diagnose::{Diagnosis, Finding, Fix, FixKey, diagnose};
use crate::label::Label;

/// Every round removes a finding or rules out a fix, so this is reached only by a build that keeps changing.
const MAX_BUILDS: usize = 100;

/// Something that runs Bazel and shows link failures.
pub trait Attempt {
    /// The arguments of the build, which a compile of candidates must share to land in the same configuration.
    fn arguments(&self, workspace: &Workspace) -> Vec<String>;
    fn run(&mut self, bazel: &Bazel, workspace: &Workspace, echo: Echo) -> Result<()>;
    fn read(&mut self, targets: &Targets<'_>, bazel: &Bazel) -> Result<Round>;
    /// Takes out findings that are not to be fixed.
    fn filter(&mut self, _diagnosis: &mut Diagnosis) {}
    /// Comes before these targets are edited. Returns how the programs fare that later runs will build as well.
    fn watch(
        &mut self,
        _edited: &[Label],
        _targets: &Targets<'_>,
        _bazel: &Bazel,
    ) -> Result<Outcomes> {
        Ok(Outcomes::default())
    }
}

pub enum Event<'a> {
    Made(&'a Fix),
    TakenBack(&'a Fix, &'a str),
    CannotMake(&'a Fix, &'a anyhow::Error),
    Exploring(&'a Expedition),
    BuildingAgain,
}

pub struct Repair<'a> {
    pub bazel: &'a Bazel,
    pub selection: FixPicker<'a>,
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
    explorer: Explorer,
    /// Candidates that did not compile.
    untrusted: BTreeSet<Label>,
    /// After a batch has done harm, edits go in smaller ones to find which.
    batch_limit: Option<usize>,
    standard: Standard,
}

impl Progress {
    fn rewrite(&mut self, workspace: &Workspace) -> Result<()> {
        self.changes.reset();
        for result in self.changes.apply(&Vec::from_iter(&self.proved), workspace) {
            result?;
        }
        self.changes.write(workspace)
    }
}

impl Repair<'_> {
    pub fn run(&self, workspace: &Workspace, attempt: &mut dyn Attempt) -> Repaired {
        let mut progress = Progress::default();
        let mut remaining = self.rounds(workspace, attempt, &mut progress);
        if signals::was_caught() {
            remaining = Err(anyhow::anyhow!("interrupted"));
        }
        if remaining.is_err() {
            let rewritten = progress.rewrite(workspace);
            for (fix, _) in progress.pending.iter().filter(|_| rewritten.is_ok()) {
                (self.observe)(Event::TakenBack(fix, "no build has proved it"));
            }
            remaining = rewritten
                .context("the edits that no build has proved could not be taken back")
                .and(remaining);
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
        for number in 0..MAX_BUILDS {
            ensure!(!signals::was_caught(), "interrupted");
            if number > 0 {
                (self.observe)(Event::BuildingAgain);
            }
            attempt.run(
                self.bazel,
                workspace,
                if number == 0 {
                    Echo::All
                } else {
                    Echo::Nothing
                },
            )?;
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
            let edits = progress.pending.iter().flat_map(|(fix, _)| &fix.edits);
            let edited: Vec<_> = edits
                .flat_map(|edit| edit.effect.siblings.iter().chain([&edit.subject]))
                .cloned()
                .collect();
            progress
                .standard
                .outcomes
                .ends
                .extend(attempt.watch(&edited, &targets, self.bazel)?.ends);
            progress.changes.write(workspace)?;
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
        while let Some(expedition) = progress.explorer.next(&diagnosis) {
            (self.observe)(Event::Exploring(&expedition));
            let arguments = attempt.arguments(workspace);
            let all_compiled = expedition.run(self.bazel, workspace, &arguments, Echo::Nothing)?;
            diagnosis = diagnose(&round.failures, &Targets::new(&workspace.refreshed()));
            attempt.filter(&mut diagnosis);
            if !all_compiled {
                let unconfirmed = diagnosis.unconfirmed_providers().into_iter();
                progress
                    .untrusted
                    .extend(unconfirmed.filter(|label| expedition.targets.contains(label)));
            }
        }
        Ok(diagnosis)
    }

    /// Keeps the pending edits that helped. Returns whether all did, so that the round describes the files as they stay.
    fn judge(&self, round: &Round, progress: &mut Progress) -> bool {
        let pending = std::mem::take(&mut progress.pending);
        let harm = round.harm(
            &progress.standard,
            pending.iter().map(|(_, finding)| finding),
        );
        if harm.is_some() && pending.len() > 1 {
            for (fix, _) in &pending {
                (self.observe)(Event::TakenBack(
                    fix,
                    "one of these edits does harm, so they are tried in smaller groups",
                ));
            }
            progress.batch_limit = Some(pending.len() / 2);
            return false;
        }
        if !pending.is_empty() {
            progress.batch_limit = progress.batch_limit.map(|limit| limit * 2);
        }
        let mut all_helped = true;
        for (fix, finding) in pending {
            let reason = match &harm {
                Some(harm) => harm,
                None if round.still_has(&finding) => "it does not help",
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
            progress.standard = round.as_standard();
        }
        all_helped
    }

    fn make_edits(&self, diagnosis: &Diagnosis, workspace: &Workspace, progress: &mut Progress) {
        let mut open: Vec<_> = diagnosis.findings().collect();
        open.retain(|finding| {
            finding
                .providers
                .first()
                .is_none_or(|best| !progress.untrusted.contains(&best.target))
        });
        while !open.is_empty() && progress.pending.is_empty() {
            let mut picked = Vec::new();
            while picked.len() < progress.batch_limit.unwrap_or(usize::MAX) && !open.is_empty() {
                let finding = open.remove(0);
                picked.extend(
                    self.selection
                        .pick(finding, |fix| !progress.ruled_out.contains(&fix.key()))
                        .map(|fix| (fix, finding)),
                );
            }
            let fixes: Vec<_> = picked.iter().map(|(fix, _)| *fix).collect();
            for ((fix, finding), result) in picked
                .into_iter()
                .zip(progress.changes.apply(&fixes, workspace))
            {
                match result {
                    Ok(true) => {
                        (self.observe)(Event::Made(fix));
                        progress.pending.push((fix.clone(), finding.clone()));
                    }
                    Ok(false) => {}
                    Err(error) => {
                        (self.observe)(Event::CannotMake(fix, &error));
                        progress.ruled_out.insert(fix.key());
                        open.push(finding);
                    }
                }
            }
        }
    }
}
