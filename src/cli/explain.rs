//! `linkdoc explain`

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::Args;

use super::Exit;
use super::options::{Common, ReportFormat, open};
use super::terminal::{emit, print, tell, warn, with_progress};
use crate::bazel::{Echo, Targets, Workspace};
use crate::diagnose::{Diagnosis, diagnose, diagnose_with};
use crate::failure::Reader;
use crate::fix::Explorer;
use crate::report;
use crate::source::Sources;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc explain bazel-out/k8-opt/bin/app/server-2.params
  bazel build //... 2>&1 | linkdoc explain -
  linkdoc explain --build //app:server -- --config=cuda
  linkdoc explain bazel-bin/python/extension.so")]
pub struct ExplainArguments {
    /// A .params file, a build log, - for standard input, a build event JSON file, a label, or a shared object
    /// [default: this workspace's latest failures]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: ReportFormat,
    /// Show every finding and every symbol in full
    #[arg(long)]
    all: bool,
    /// Fetch, generate and compile what may define a symbol, to be sure of it, and run again a link that nothing explains
    #[arg(long, conflicts_with = "no_bazel")]
    build: bool,
    /// The failed build's flags, for --build and for judging select() conditions
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: &ExplainArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(&arguments.inputs, common)?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let sources = Sources::new(&workspace);
    let mut failures = with_progress("reading the link", || {
        Reader::new(&targets, bazel.as_ref(), &arguments.flags)
            .reading_ahead(&sources)
            .read_all(inputs)
    })?;
    if arguments.build {
        let reader = Reader::new(&targets, bazel.as_ref(), &arguments.flags);
        for failure in &mut failures {
            with_progress("linking again", || {
                reader.link_again_if_unexplained(failure)
            });
        }
    }
    let mut diagnosis = with_progress("looking for definitions", || {
        diagnose_with(&failures, &targets, &sources)
    });

    let mut explorer = Explorer::default();
    while arguments.build
        && let Some(failure) = failures.first()
        && let Some(expedition) = explorer.next(&diagnosis)
    {
        let mode = failure
            .configuration
            .as_ref()
            .and_then(|configuration| configuration.mode_flag());
        let bazel = bazel.as_ref().context("--build needs Bazel")?;
        let flags = [mode.as_slice(), &failure.flags].concat();
        tell(&format!("{}\n", report::printable(&expedition.describe())));
        if !expedition.run(bazel, &workspace, &flags, Echo::All)? {
            warn(&["not every candidate compiled"]);
        }
        diagnosis = diagnose(&failures, &Targets::new(&workspace.refreshed()));
    }
    show(&diagnosis, arguments, &workspace)?;
    let outcome = Exit::of(diagnosis.findings().next().is_some());
    // The process ends here, and freeing a large link's model would only delay that.
    std::mem::forget((diagnosis, failures, targets, sources));
    Ok(outcome)
}

fn show(diagnosis: &Diagnosis, arguments: &ExplainArguments, workspace: &Workspace) -> Result<()> {
    let findings: Vec<_> = diagnosis.findings().collect();
    let warnings: Vec<_> = diagnosis
        .all_warnings()
        .iter()
        .map(ToString::to_string)
        .collect();
    match arguments.format {
        ReportFormat::Text => print(&report::text::diagnosis(diagnosis, arguments.all)),
        ReportFormat::Json => emit(report::json::explanation(diagnosis)),
        ReportFormat::Sarif => emit(report::sarif::render(
            &findings,
            &[],
            &report::CodeHost::of(workspace),
        )),
        ReportFormat::Github => emit(report::github::render(
            &findings,
            &[],
            &warnings,
            &report::CodeHost::of(workspace),
        )),
        ReportFormat::Markdown => emit(report::markdown::render(&findings, &[], &warnings)),
    }
}
