//! `linkdoc explain`

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::Args;

use super::Outcome;
use super::options::{Common, Format, open, read_failures};
use super::terminal::{emit, print, tell, with_progress};
use crate::bazel::{OutputPath, Targets};
use crate::diagnose::{Diagnosis, diagnose, unconfirmed_providers};
use crate::report;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc explain bazel-out/k8-opt/bin/app/server-2.params
  bazel build //... 2>&1 | linkdoc explain -
  linkdoc explain --build //app:server -- --config=cuda
  linkdoc explain bazel-bin/python/extension.so")]
pub struct Arguments {
    /// A .params file, a build log, - for standard input, a build event JSON file, a label, or a shared object
    /// [default: this workspace's latest failures]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show every finding and every symbol in full
    #[arg(long)]
    all: bool,
    /// Compile the providers that were found in source, to be sure of them
    #[arg(long, conflicts_with = "no_bazel")]
    build: bool,
    /// The failed build's flags, for --build and for judging select() conditions
    #[arg(last = true, value_name = "BAZEL_FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<Outcome> {
    let (inputs, workspace) = open(&arguments.inputs, common)?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let failures = with_progress("reading the link", || {
        read_failures(inputs, &targets, bazel.as_ref(), &arguments.flags)
    })?;
    let mut diagnosis = with_progress("looking for definitions", || {
        diagnose(&failures, &targets, bazel.as_ref())
    });

    let candidates = unconfirmed_providers(&diagnosis);
    if arguments.build
        && let Some(failure) = failures.first().filter(|_| !candidates.is_empty())
    {
        let mode = failure
            .configuration
            .as_deref()
            .and_then(OutputPath::compilation_mode)
            .map(|mode| format!("--compilation_mode={mode}"));
        let run = bazel.as_ref().context("--build needs Bazel")?.compile(
            &workspace,
            &candidates,
            &[mode.as_slice(), &failure.flags].concat(),
        )?;
        if run.exit_code != Some(0) {
            tell(&report::text::warning("not every candidate compiled"));
        }
        diagnosis = diagnose(
            &failures,
            &Targets::new(&workspace.refreshed()),
            bazel.as_ref(),
        );
    }
    show(&diagnosis, arguments)?;
    let outcome = Outcome::of(diagnosis.findings().next().is_some());
    // The process ends here, and freeing a large link's model would only delay that.
    std::mem::forget((diagnosis, failures, targets));
    Ok(outcome)
}

fn show(diagnosis: &Diagnosis, arguments: &Arguments) -> Result<()> {
    let findings: Vec<_> = diagnosis.findings().collect();
    let warnings: Vec<_> = diagnosis
        .warnings
        .iter()
        .chain(diagnosis.links.iter().flat_map(|link| &link.warnings))
        .cloned()
        .collect();
    match arguments.format {
        Format::Text => print(&report::text::diagnosis(diagnosis, arguments.all)),
        Format::Json => emit(report::json::explanation(diagnosis)),
        Format::Sarif => emit(report::sarif::render(&findings, &[])),
        Format::Github => emit(report::github::render(&findings, &[], &warnings)),
        Format::Markdown => emit(report::markdown::render(&findings, &[], &warnings)),
    }
}
