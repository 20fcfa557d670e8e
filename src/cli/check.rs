//! `linkdoc check`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::options::{Common, ReportFormat};
use super::terminal::{emit, print, tell, with_progress};
use super::{Exit, fix};
use crate::bazel::{Bazel, Echo, Targets, Workspace};
use crate::check::{Baseline, Gate, OptionalRule, Settings};
use crate::diagnose::{Diagnosis, diagnose};
use crate::fix::Attempt;
use crate::report::text::Outlook;
use crate::report::{self, CodeHost, printable};
use crate::words::count;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc check //...
  linkdoc check --also shadowed-symbol,unused-dep //...
  linkdoc check --write-baseline //...
  linkdoc check --baseline linkdoc-baseline.toml --format github //... -- -c opt")]
pub struct CheckArguments {
    /// Bazel target patterns; write -//old/... as --exclude [default: //...]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Leave out the targets that match this pattern
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Apply these rules too
    #[arg(long, value_enum, value_name = "RULE,...", value_delimiter = ',')]
    also: Vec<OptionalRule>,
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

impl CheckArguments {
    fn all_patterns(&self) -> Vec<String> {
        let mut patterns = self.patterns.clone();
        if let Some(Some(word)) = &self.write_baseline
            && is_pattern(word)
        {
            patterns.insert(0, word.clone());
        }
        if patterns.is_empty() {
            patterns.push("//...".to_owned());
        }
        for pattern in &self.exclude {
            patterns.push(format!("-{pattern}"));
        }
        patterns
    }

    fn baseline_to_write(&self, root: &Path) -> Option<PathBuf> {
        match (self.write_baseline.as_ref()?, &self.baseline) {
            (Some(word), _) if !is_pattern(word) => Some(word.into()),
            (_, Some(path)) => Some(path.clone()),
            (_, None) => Some(root.join(Baseline::FILE_NAME)),
        }
    }
}

/// In `--write-baseline //...` the word is a pattern and not a file.
fn is_pattern(word: &str) -> bool {
    word.starts_with("//") || word.starts_with('@') || word.contains(':') || word.ends_with("...")
}

pub fn run(arguments: &CheckArguments, common: &Common) -> Result<Exit> {
    let workspace = common.workspace(&[])?;
    let root = workspace.require_root()?;
    let bazel = common
        .bazel()?
        .context("check runs Bazel, so it cannot be used with --no-bazel")?;
    let settings_file = root.join(Settings::FILE_NAME);
    let mut settings = if settings_file.exists() {
        Settings::read(&settings_file)?
    } else {
        Settings::default()
    };
    settings.also.extend(&arguments.also);
    let to_write = arguments.baseline_to_write(root);
    let baseline = match (&to_write, &arguments.baseline) {
        // Reading it first also keeps a file that is no baseline from being overwritten.
        (Some(path), _) if path.metadata().is_ok_and(|metadata| metadata.len() > 0) => {
            Baseline::read(path)?
        }
        (None, Some(path)) => Baseline::read(path)?,
        _ => Baseline::default(),
    };

    let mut gate = Gate::new(
        arguments.all_patterns(),
        arguments.flags.clone(),
        settings,
        baseline,
    );
    let diagnosis = if arguments.fix {
        let repaired = fix::repair(&workspace, &bazel, arguments.allows_unsafe, &mut gate)?;
        tell(&fix::shown_patch(&repaired.changes.patch(None)));
        repaired.remaining?
    } else {
        let mut diagnosis = once(&mut gate, &bazel, &workspace)?;
        if let Some(path) = &to_write {
            gate.renew_baseline(&diagnosis);
            gate.baseline.write(path)?;
            tell(&format!(
                "Wrote {} to {}.\n",
                count(diagnosis.findings().count(), "finding"),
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
    let mut outlook = Outlook::of(&findings);
    if arguments.fix {
        outlook = outlook.after_edits(arguments.allows_unsafe);
    }
    match arguments.format {
        ReportFormat::Text => print(&report::check::text(
            &findings,
            verdict,
            &warnings,
            outlook,
            arguments.all,
        )),
        ReportFormat::Json => emit(report::check::json(&findings, verdict, &warnings)),
        ReportFormat::Sarif => emit(report::sarif::render(
            &findings,
            &problems,
            &CodeHost::of(&workspace),
        )),
        ReportFormat::Github => emit(report::github::render(
            &findings,
            &problems,
            &warnings,
            &CodeHost::of(&workspace),
        )),
        ReportFormat::Markdown => emit(report::markdown::render(&findings, &problems, &warnings)),
    }?;
    Ok(if problems.is_empty() {
        Exit::of(!findings.is_empty())
    } else {
        Exit::Trouble
    })
}

fn once(gate: &mut Gate, bazel: &Bazel, workspace: &Workspace) -> Result<Diagnosis> {
    gate.run(bazel, workspace, Echo::All)?;
    let workspace = workspace.refreshed();
    let targets = Targets::new(&workspace);
    let round = gate.read(&targets, bazel)?;
    Ok(with_progress("looking for definitions", || {
        diagnose(&round.failures, &targets)
    }))
}
