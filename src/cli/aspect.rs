//! `linkdoc aspect`: the actions of the .bzl files in bazel/. They are not an interface, and change together with those.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::BString;
use clap::{Args, Parser, Subcommand};

use super::Exit;
use super::terminal::tell;
use crate::bazel::Release;
use crate::binary::{Derivation, NameTable, read_json, read_text};
use crate::check::{Baseline, LinkGraph, Report, Settings, summarize, write_tools};
use crate::failure::FaultKind;
use crate::label::Label;
use crate::link::Supply;
use crate::report::{command, printable};
use crate::symbol::Symbol;
use crate::words::listing;

#[derive(Subcommand)]
pub enum Action {
    Tools {
        #[arg(long)]
        release: String,
        directory: PathBuf,
    },
    Summarize(Request),
    Supply(Request),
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
struct SummaryOptions {
    #[arg(long)]
    output: PathBuf,
    #[arg(long)]
    compiled: Vec<PathBuf>,
    #[arg(long)]
    made: Vec<PathBuf>,
    #[arg(long)]
    prebuilt: Vec<PathBuf>,
    #[arg(long)]
    borrowed: Vec<PathBuf>,
    #[arg(long)]
    forced: Vec<PathBuf>,
    #[arg(long)]
    twinned: Vec<PathBuf>,
}

#[derive(Parser)]
struct SupplyOptions {
    #[arg(long)]
    output: PathBuf,
    #[arg(long)]
    plain: Option<PathBuf>,
    #[arg(long)]
    word: Vec<String>,
    /// Bazel splits these as a shell would.
    #[arg(long)]
    linkopt: Vec<String>,
}

#[derive(Parser)]
struct CheckOptions {
    #[arg(long)]
    output: PathBuf,
    #[arg(long)]
    node: PathBuf,
}

#[derive(Parser)]
struct EnforceOptions {
    #[arg(long)]
    output: PathBuf,
    #[arg(long)]
    report: PathBuf,
    #[arg(long)]
    settings: Option<PathBuf>,
    #[arg(long)]
    baseline: Option<PathBuf>,
}

impl Request {
    fn options<T: Parser>(&self) -> Result<T> {
        let text = read_text(&self.request)?;
        Ok(T::try_parse_from(
            ["linkdoc"].into_iter().chain(text.lines()),
        )?)
    }
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    std::fs::write(path, serde_json::to_vec(value)?)
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn run(action: &Action) -> Result<Exit> {
    match action {
        Action::Tools { release, directory } => write_tools(Release::named(release), directory)?,
        Action::Summarize(request) => {
            let options: SummaryOptions = request.options()?;
            write_json(&options.output, &tables(&options)?)?;
        }
        Action::Supply(request) => {
            let options: SupplyOptions = request.options()?;
            write_json(&options.output, &supply(&options)?)?;
        }
        Action::Check(request) => {
            let options: CheckOptions = request.options()?;
            let graph = LinkGraph::read(&[options.node], false, &Path::to_owned)?;
            write_json(&options.output, &Report::of(&graph, graph.roots[0])?)?;
        }
        Action::Enforce(request) => return enforce(&request.options()?),
    }
    Ok(Exit::Clean)
}

fn tables(options: &SummaryOptions) -> Result<Vec<NameTable>> {
    let mut tables = Vec::new();
    for (paths, origin) in [
        (&options.compiled, Derivation::Compiled),
        (&options.made, Derivation::Made),
        (&options.prebuilt, Derivation::Prebuilt),
        (&options.borrowed, Derivation::Borrowed),
    ] {
        for path in paths {
            let (is_forced, is_twinned) = (
                options.forced.contains(path),
                options.twinned.contains(path),
            );
            tables.extend(summarize(path, origin)?.into_iter().map(|table| NameTable {
                is_forced,
                is_twinned,
                ..table
            }));
        }
    }
    Ok(tables)
}

fn supply(options: &SupplyOptions) -> Result<Supply> {
    let mut words = options.word.clone();
    for linkopt in &options.linkopt {
        words.extend(
            shlex::split(linkopt)
                .with_context(|| format!("the linkopt `{linkopt}` has an open quote"))?,
        );
    }
    let supply = Supply::of_command(&Vec::from_iter(words.into_iter().map(BString::from)));
    Ok(match &options.plain {
        Some(path) => supply.beyond(&read_json(path)?),
        None => supply,
    })
}

fn say(line: &str) {
    tell(&(printable(line) + "\n"));
}

fn enforce(options: &EnforceOptions) -> Result<Exit> {
    let mut report: Report = read_json(&options.report)?;
    let label = Label::parse_absolute(&report.target).context("the report names no target")?;
    let settings = options
        .settings
        .as_deref()
        .map(Settings::read)
        .transpose()?
        .unwrap_or_default();
    let baseline = options
        .baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?
        .unwrap_or_default();
    report.faults.retain(|fault| {
        !settings.allows(&label, &Symbol::new(&fault.name)) && !baseline.lists(&label, fault)
    });
    let target = label.to_string();
    if let Some(doubt) = report.doubt("no action of the aspect's can read") {
        say(&format!("warning: {target} was not checked: {doubt}"));
        report
            .faults
            .retain(|fault| fault.kind == FaultKind::Duplicate);
    }
    if report.faults.is_empty() {
        std::fs::write(&options.output, "")?;
        return Ok(Exit::Clean);
    }
    for sentence in sentences(&report) {
        say(&format!("{target} {sentence}."));
    }
    for fault in &report.faults {
        say(&fault.line(&report.target));
    }
    say(&format!(
        "`{}` says more, and names any missing edge.",
        command(["linkdoc", "check", &target])
    ));
    Ok(Exit::Findings)
}

/// Each follows the target's label.
fn sentences(report: &Report) -> Vec<String> {
    let [mut undefined, mut unexported, mut duplicates] = [const { Vec::new() }; 3];
    for fault in &report.faults {
        let names = match fault.kind {
            FaultKind::Undefined => &mut undefined,
            FaultKind::Unexported { .. } => &mut unexported,
            FaultKind::Duplicate => &mut duplicates,
        };
        names.push(Symbol::new(&fault.name).short());
    }
    let mut sentences = Vec::new();
    if !undefined.is_empty() {
        sentences.push(format!(
            "uses {}, which nothing that it depends on defines",
            listing(undefined, 5)
        ));
    }
    if !unexported.is_empty() {
        sentences.push(format!(
            "needs {}, which a shared object keeps to itself",
            listing(unexported, 5)
        ));
    }
    if !duplicates.is_empty() {
        sentences.push(format!("would link {} twice", listing(duplicates, 5)));
    }
    sentences
}
