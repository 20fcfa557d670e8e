//! `linkdoc aspect`: the actions of bazel/defs.bzl. They are not an interface, and change together with that file.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};

use super::Exit;
use super::terminal::tell;
use crate::binary::read_text;
use crate::check::{Baseline, NameSummary, Report, Settings, write_tools};
use crate::label::Label;
use crate::link::Toolchain;
use crate::report::{command, printable};
use crate::symbol::Symbol;
use crate::words::listing;

#[derive(Subcommand)]
pub enum Action {
    Tools { directory: PathBuf },
    Summarize(Request),
    Check(Request),
    Enforce(Request),
}

#[derive(Args)]
pub struct Request {
    /// A file of options, one a line
    #[arg(long)]
    request: PathBuf,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct AspectOptions {
    #[arg(long)]
    output: PathBuf,
    #[arg(long)]
    object: Vec<PathBuf>,
    #[arg(long)]
    library: Vec<PathBuf>,
    #[arg(long, default_value = "")]
    target: String,
    #[arg(long)]
    own: Option<PathBuf>,
    #[arg(long)]
    summary: Vec<PathBuf>,
    #[arg(long)]
    linkopt: Vec<String>,
    #[arg(long)]
    report: Option<PathBuf>,
    #[arg(long)]
    settings: Option<PathBuf>,
    #[arg(long)]
    baseline: Option<PathBuf>,
}

impl Request {
    fn options(&self) -> Result<AspectOptions> {
        Ok(AspectOptions::try_parse_from(
            read_text(&self.request)?.lines(),
        )?)
    }
}

pub fn run(action: &Action) -> Result<Exit> {
    match action {
        Action::Tools { directory } => write_tools(&Toolchain::from_environment(), directory)?,
        Action::Summarize(request) => {
            let options = request.options()?;
            NameSummary::of(&options.object, &options.library)?.write(&options.output)?;
        }
        Action::Check(request) => {
            let options = request.options()?;
            let report = Report::make(
                options.target,
                options.own.as_deref(),
                &options.summary,
                &options.linkopt,
            )?;
            std::fs::write(&options.output, serde_json::to_vec(&report)?)?;
        }
        Action::Enforce(request) => return enforce(&request.options()?),
    }
    Ok(Exit::Clean)
}

fn enforce(options: &AspectOptions) -> Result<Exit> {
    let report = Report::read(options.report.as_deref().context("no report was named")?)?;
    let target = Label::parse_absolute(&report.target).context("the report names no target")?;
    let settings = match &options.settings {
        Some(path) => Settings::read(path)?,
        None => Settings::default(),
    };
    let baseline = match &options.baseline {
        Some(path) => Baseline::read(path)?,
        None => Baseline::default(),
    };
    let symbols: Vec<_> = report
        .unresolved
        .keys()
        .map(|name| Symbol::new(name))
        .filter(|symbol| !settings.allows(&target, symbol) && !baseline.lists(&target, symbol))
        .collect();
    if symbols.is_empty() {
        std::fs::write(&options.output, "")?;
        return Ok(Exit::Clean);
    }
    let target = target.to_string();
    let unread = if report.unread.is_empty() {
        String::new()
    } else {
        format!(
            ", unless {} does, which this action cannot read",
            listing(&report.unread, 3)
        )
    };
    tell(
        &(printable(&format!(
            "{target} uses {}, which nothing that it depends on defines{unread}.",
            listing(symbols.iter().map(Symbol::short), 5)
        )) + "\n"),
    );
    tell(&format!(
        "`{}` names the missing edge.\n",
        command(["linkdoc", "check", &target])
    ));
    Ok(Exit::Findings)
}
