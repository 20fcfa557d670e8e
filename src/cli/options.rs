//! The options that every command has.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ColorChoice, ValueEnum};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::bazel::{Bazel, Workspace};
use crate::failure::Input;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The workspace [default: the one around the input, or the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// How to run Bazel, with any startup options
    #[arg(long, global = true, value_name = "COMMAND", default_value = "bazel")]
    bazel: String,
    /// Never run Bazel
    #[arg(long, global = true)]
    no_bazel: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Trace on standard error what is read, skipped and decided, with timings
    #[arg(long, global = true)]
    debug: bool,
}

/// The formats that findings come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum PlainFormat {
    Text,
    Json,
}

impl Common {
    pub fn set_up_colour(&self) {
        match self.color {
            ColorChoice::Auto => {}
            ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
    }

    pub fn set_up_tracing(&self) {
        if self.debug {
            tracing_subscriber::fmt()
                .with_max_level(tracing::Level::DEBUG)
                .with_span_events(FmtSpan::CLOSE)
                .with_target(false)
                .with_writer(std::io::stderr)
                .init();
        }
    }

    pub fn bazel(&self) -> Result<Option<Bazel>> {
        if self.no_bazel {
            return Ok(None);
        }
        Ok(Some(Bazel::new(&self.bazel)?))
    }

    pub fn workspace(&self, inputs: &[Input]) -> Result<Workspace> {
        Workspace::find(
            self.workspace.as_deref(),
            inputs.iter().find_map(Input::path),
        )
    }
}

/// A piped build makes its outputs while its log is read, so the workspace is looked at only after that.
pub fn open(arguments: &[OsString], common: &Common) -> Result<(Vec<Input>, Workspace)> {
    let mut inputs = Vec::new();
    for argument in arguments {
        inputs.push(Input::open(argument)?);
    }
    if inputs.is_empty() {
        inputs.push(Input::Latest);
    }
    let workspace = common.workspace(&inputs)?;
    Ok((inputs, workspace))
}
