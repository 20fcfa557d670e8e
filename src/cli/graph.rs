//! `linkdoc graph`

use std::ffi::OsString;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{Common, open};
use super::terminal::{emit, warn, with_progress};
use crate::bazel::Targets;
use crate::diagnose::diagnose;
use crate::failure::Reader;
use crate::report::graph::Picture;

#[derive(Clone, Copy, ValueEnum)]
enum GraphFormat {
    Dot,
    Mermaid,
    Json,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc graph | dot -Tsvg > failure.svg
  linkdoc graph --all --format json //app:server")]
pub struct GraphArguments {
    /// Any input that `explain` takes [default: this workspace's latest failures]
    input: Option<OsString>,
    /// The output format
    #[arg(long, value_enum, default_value = "dot")]
    format: GraphFormat,
    /// Draw every target in the link, not only those around the failure
    #[arg(long)]
    all: bool,
}

pub fn run(arguments: &GraphArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(arguments.input.as_slice(), common)?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let failures = with_progress("reading the link", || {
        Reader::new(&targets, bazel.as_ref(), &[]).read_all(inputs)
    })?;
    let diagnosis = with_progress("looking for definitions", || diagnose(&failures, &targets));
    let graph = with_progress("following references", || {
        Picture::of(&failures, &diagnosis, &targets, arguments.all)
    });
    warn(&workspace.gaps.warnings());
    emit(match arguments.format {
        GraphFormat::Dot => graph.dot(),
        GraphFormat::Mermaid => graph.mermaid(),
        GraphFormat::Json => graph.json(),
    })?;
    Ok(Exit::of(diagnosis.findings().next().is_some()))
}
