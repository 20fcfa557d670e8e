//! `linkdoc check`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::options::{Common, ReportFormat};
use super::terminal::{emit, print, tell, with_progress};
use super::{Exit, fix};
use crate::bazel::{Targets, Workspace};
use crate::check::{Baseline, Gate, Settings};
use crate::diagnose::{Diagnosis, diagnose};
use crate::fix::Attempt;
use crate::report::{self, printable};
use crate::words::count;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc check //...
  linkdoc check --write-baseline //...
  linkdoc check --baseline linkdoc-baseline.toml --format github //... -- -c opt")]
pub struct CheckArguments {
    /// Bazel target patterns; write -//old/... as --exclude [default: //...]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Leave out the targets that match this pattern
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: ReportFormat,
    /// Show every finding and every symbol in full
    #[arg(long)]
    all: bool,
    /// Fail only on findings that are not in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the current findings [default FILE: that of --baseline, or linkdoc-baseline.toml]
    #[arg(long, value_name = "FILE", num_args = 0..=1, conflicts_with = "fix")]
    write_baseline: Option<Option<String>>,
    /// Make the safe edits, and check again
    #[arg(long)]
    fix: bool,
    /// With --fix, also make edits that change policy, such as wider visibility
    #[arg(long = "unsafe", requires = "fix")]
    allows_unsafe: bool,
    /// Flags for `bazel build`
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: &CheckArguments, common: &Common) -> Result<Exit> {
    let workspace = common.workspace(&[])?;
    let root = workspace
        .root
        .as_ref()
        .context("this is not a Bazel workspace; run it in one, or name one with --workspace")?;
    let bazel = common
        .bazel()?
        .context("check runs Bazel, so it cannot be used with --no-bazel")?;
    let settings = Some(root.join(Settings::FILE_NAME))
        .filter(|path| path.exists())
        .map(|path| Settings::read(&path))
        .transpose()?;

    // In `--write-baseline //...` the word is a pattern and not a file.
    let is_pattern = |word: &&String| {
        word.starts_with("//")
            || word.starts_with('@')
            || word.contains(':')
            || word.ends_with("...")
    };
    let after_flag = arguments.write_baseline.as_ref().and_then(Option::as_ref);
    let mut patterns: Vec<_> = after_flag
        .filter(is_pattern)
        .into_iter()
        .chain(&arguments.patterns)
        .cloned()
        .collect();
    patterns.extend(patterns.is_empty().then(|| "//...".to_owned()));
    patterns.extend(
        arguments
            .exclude
            .iter()
            .map(|pattern| format!("-{pattern}")),
    );
    let to_write = arguments.write_baseline.as_ref().map(|_| {
        after_flag
            .filter(|word| !is_pattern(word))
            .map(PathBuf::from)
            .or(arguments.baseline.clone())
            .unwrap_or_else(|| root.join(Baseline::FILE_NAME))
    });
    // Reading it first also keeps a file that is no baseline from being overwritten.
    let to_read = to_write
        .as_ref()
        .map_or(arguments.baseline.as_ref(), |path| {
            Some(path).filter(|path| path.metadata().is_ok_and(|metadata| metadata.len() > 0))
        });
    let baseline = to_read.map(|path| Baseline::read(path)).transpose()?;

    let mut gate = Gate::new(
        patterns,
        arguments.flags.clone(),
        settings.unwrap_or_default(),
        baseline.unwrap_or_default(),
    );
    let diagnosis = if arguments.fix {
        let repaired = fix::repair(&workspace, &bazel, arguments.allows_unsafe, &mut gate)?;
        tell(&fix::shown_patch(&repaired.changes.patch(None)));
        repaired.remaining?
    } else {
        let mut diagnosis = once(&mut gate, &bazel, &workspace)?;
        if let Some(path) = &to_write {
            gate.baseline
                .renew(diagnosis.findings(), |target| gate.verdict.covers(target));
            gate.baseline.write(path)?;
            tell(&format!(
                "Wrote {} to {}.\n",
                count(gate.baseline.len(), "finding"),
                printable(&workspace.shown(path).to_string_lossy())
            ));
        }
        gate.filter(&mut diagnosis);
        diagnosis
    };

    let (findings, verdict): (Vec<_>, _) = (diagnosis.findings().collect(), &gate.verdict);
    let warnings: Vec<_> = diagnosis
        .warnings
        .iter()
        .map(ToString::to_string)
        .chain(report::check::outdated(verdict))
        .collect();
    let problems = report::check::problems(verdict);
    match arguments.format {
        ReportFormat::Text => print(&report::check::text(
            &findings,
            verdict,
            &warnings,
            arguments.all,
        )),
        ReportFormat::Json => emit(report::check::json(&findings, verdict, &warnings)),
        ReportFormat::Sarif => emit(report::sarif::render(&findings, &problems)),
        ReportFormat::Github => emit(report::github::render(&findings, &problems, &warnings)),
        ReportFormat::Markdown => emit(report::markdown::render(&findings, &problems, &warnings)),
    }?;
    Ok(if problems.is_empty() {
        Exit::of(!findings.is_empty())
    } else {
        Exit::Trouble
    })
}

fn once(gate: &mut Gate, bazel: &crate::bazel::Bazel, workspace: &Workspace) -> Result<Diagnosis> {
    gate.run(bazel, workspace)?;
    let workspace = workspace.refreshed();
    let targets = Targets::new(&workspace);
    let round = gate.read(&targets, bazel)?;
    Ok(with_progress("looking for definitions", || {
        diagnose(&round.failures, &targets, Some(bazel))
    }))
}
