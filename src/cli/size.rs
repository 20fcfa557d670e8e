//! `linkdoc size`

use std::ffi::OsString;

use anyhow::{Result, ensure};
use clap::Args;

use super::Exit;
use super::options::{Common, PlainFormat, open};
use super::terminal::{emit, print, warn, with_progress};
use crate::bazel::Targets;
use crate::failure::{Reader, Weight};
use crate::report;
use crate::words::count;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc size //app:server
  linkdoc size --top 30 bazel-out/k8-dbg/bin/app/server-2.params")]
pub struct SizeArguments {
    /// A .params file, a label, or a log that names the link
    input: OsString,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: PlainFormat,
    /// How many targets and repositories to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,
}

pub fn run(arguments: &SizeArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(std::slice::from_ref(&arguments.input), common)?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let failures = with_progress("reading the link", || {
        Reader::new(&targets, bazel.as_ref(), &[]).read_all(inputs)
    })?;
    let mut weights = Vec::new();
    for failure in &failures {
        let Some(link) = &failure.link else { continue };
        let name = match &failure.target {
            Some(target) => target.to_string(),
            None => link.line.output.display().to_string(),
        };
        if let Some(first) = link.replay.problems.first() {
            let inputs = count(link.replay.problems.len(), "input");
            warn(&[format!(
                "{name}: {inputs} could not be read or counted, such as {}",
                first.name
            )]);
        }
        weights.push((
            name,
            with_progress("weighing", || Weight::of(link, &targets)),
        ));
    }
    warn(&workspace.gaps.warnings());
    ensure!(
        !weights.is_empty(),
        "there is no link line here to weigh; run this where the link's params file and objects are"
    );
    match arguments.format {
        PlainFormat::Text => {
            let mut tables = Vec::new();
            for (name, weight) in &weights {
                tables.push(report::size::text(name, weight, arguments.top));
            }
            print(&tables.join("\n"))?;
        }
        PlainFormat::Json => emit(report::size::json(&weights))?,
    }
    Ok(Exit::Clean)
}
