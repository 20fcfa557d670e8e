//! `linkdoc bazel`: Bazel as typed, and an explanation if it fails.
//!
//! It adds no flag and takes no stream, so all evidence is what the build leaves on disk.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use clap::Args;

use super::Exit;
use super::options::Common;
use super::terminal::{tell, with_progress};
use crate::bazel::{BuildCommand, RUN_BY_LINKDOC, Targets, signals};
use crate::diagnose::{Cause, diagnose};
use crate::failure::{Input, Reader};
use crate::report::command;
use crate::report::text::{self, BOLD, Outlook};

const NAME: &str = "bazel";
const BUILD_FAILED: i32 = 1;
const TESTS_FAILED: i32 = 3;
const LOADER_FAILED: i32 = 127;
/// A file's time comes from a coarser clock.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
const OTHER_COMMANDS: &str = "\
    analyze-profile aquery canonicalize-flags clean config cquery dump fetch help info license mobile-install mod \
    print_action query shutdown sync vendor version";

#[derive(Args)]
#[command(
    disable_help_flag = true,
    after_help = "\
Examples:
  linkdoc bazel test //...
  linkdoc --bazel bazelisk bazel run //app -- --port=80

linkdoc's own options go before the word `bazel`. The exit code is Bazel's."
)]
pub struct WrapperArguments {
    /// Bazel's arguments, which are passed on as they are
    #[arg(
        value_name = "ARGS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<OsString>,
}

#[derive(Args)]
pub struct AftermathArguments {
    /// When the build started, in milliseconds since 1970
    #[arg(long)]
    started: u64,
    #[arg(long)]
    exit_code: i32,
    #[arg(last = true)]
    words: Vec<OsString>,
}

/// Takes Bazel's arguments off the command line, so that none is read as linkdoc's.
pub fn split_off(line: &mut Vec<OsString>) -> Vec<OsString> {
    let mut position = 1;
    while let Some(word) = line.get(position).and_then(|word| word.to_str()) {
        match word {
            NAME => return line.split_off(position + 1),
            "--bazel" | "--color" | "--workspace" => position += 2,
            _ if word.starts_with('-') => position += 1,
            _ => break,
        }
    }
    Vec::new()
}

/// The position of the command, if that builds. Startup options stand before it.
fn build_command(words: &[OsString]) -> Option<(usize, BuildCommand)> {
    for (position, word) in words.iter().enumerate() {
        let word = word.to_string_lossy();
        if OTHER_COMMANDS.split_whitespace().any(|name| name == word) {
            return None;
        }
        if let Some(command) = BuildCommand::named(&word) {
            return Some((position, command));
        }
    }
    None
}

/// `own` are linkdoc's options, as they were typed.
pub fn run(own: &[OsString], words: &[OsString], common: &Common) -> Result<ExitCode> {
    let bazel = common
        .bazel()?
        .context("this runs Bazel, so it cannot be used with --no-bazel")?;
    let mut command = bazel.as_typed(words);
    // Another linkdoc has started this one, through tools/bazel, and reads the failure itself.
    let is_nested = std::env::var_os(RUN_BY_LINKDOC).is_some();
    let Some((_, verb)) = build_command(words).filter(|_| !is_nested) else {
        return Err(command.exec()).with_context(|| bazel.cannot_run());
    };
    let started = SystemTime::now() - CLOCK_SLACK;
    signals::relay_all()?;
    let (mut child, forwarding) =
        signals::Forwarding::spawn(&mut command).with_context(|| bazel.cannot_run())?;
    let status = child.wait()?;
    let Some(code) = status.code() else {
        signals::end_by(status.signal().unwrap_or(libc::SIGTERM));
    };
    if matches!(code, BUILD_FAILED | TESTS_FAILED)
        || (verb == BuildCommand::Run && code == LOADER_FAILED)
    {
        // Whatever becomes of the explanation, the result is Bazel's.
        if let Err(error) = explain_apart(own, words, started, code) {
            tracing::debug!("no explanation: {error:#}");
        }
    }
    drop(forwarding);
    Ok(ExitCode::from(code as u8))
}

/// In a process of its own, so that even a crash is not the build's.
fn explain_apart(
    own: &[OsString],
    words: &[OsString],
    started: SystemTime,
    code: i32,
) -> Result<()> {
    let milliseconds = started.duration_since(SystemTime::UNIX_EPOCH)?.as_millis();
    let mut command = Command::new(std::env::current_exe()?);
    command.args(own).arg("aftermath");
    command
        .args([
            format!("--started={milliseconds}"),
            format!("--exit-code={code}"),
            "--".into(),
        ])
        .args(words);
    signals::defer(true)?;
    let (mut child, _forwarding) =
        signals::Forwarding::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()))?;
    child.wait()?;
    Ok(())
}

/// Says nothing unless it has an explanation.
pub fn aftermath(arguments: &AftermathArguments, common: &Common) -> Exit {
    match explanation(arguments, common) {
        Ok(text) => tell(&text),
        Err(error) => tracing::debug!("no explanation: {error:#}"),
    }
    Exit::Clean
}

fn explanation(arguments: &AftermathArguments, common: &Common) -> Result<String> {
    let workspace = common.workspace(&[])?.after_latest_build();
    let started = SystemTime::UNIX_EPOCH + Duration::from_millis(arguments.started);
    let outputs = workspace.outputs.as_ref().context("there are no outputs")?;
    anyhow::ensure!(
        outputs.last_build_start() >= Some(started),
        "no action has run since the command started"
    );
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let reader = Reader::new(&targets, bazel.as_ref(), &[]);
    let failures = match arguments.exit_code {
        LOADER_FAILED => reader.program_just_run()?,
        _ => reader.read(Input::Latest)?,
    };
    let diagnosis = with_progress("explaining the failure", || diagnose(&failures, &targets));
    let mut findings: Vec<_> = diagnosis.findings().collect();
    findings.retain(|finding| match finding.cause {
        Cause::NotALinkFailure => false,
        Cause::MissingHeader => arguments.exit_code == BUILD_FAILED,
        Cause::Unknown => !finding.symbols.is_empty(),
        _ => true,
    });
    if findings.is_empty() {
        return Ok(String::new());
    }
    let (position, _) = build_command(&arguments.words).context("it is no build")?;
    // `fix` tells startup options by the word before them.
    let start = if position > 0 { &[NAME][..] } else { &[] };
    let typed: Vec<_> = arguments
        .words
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let tail = format!(
        " -- {}",
        command(
            start
                .iter()
                .copied()
                .chain(typed.iter().map(|word| &**word))
        )
    );
    let outlook = Outlook::of(&findings).sentence_with("linkdoc fix", &tail);
    Ok(format!(
        "\n{}{BOLD}linkdoc:{BOLD:#}{outlook}\n",
        text::findings(&findings, false)
    ))
}
