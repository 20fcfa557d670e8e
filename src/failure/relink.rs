//! Runs a link again, for the linker's own words.

use std::io::Write;

use anyhow::{Context, Result, bail};
use bstr::BString;

use super::assemble::forget_complaints;
use super::log::{LoggedLink, Message};
use super::{Ending, Failure, Reader, Stage};
use crate::evidence::Warning;
use crate::link::{Driver, LinkLine};

impl Reader<'_> {
    /// Where nothing explains a failure, and nothing shows a success, asks the real linker.
    pub fn link_again_if_unexplained(&self, failure: &mut Failure) {
        if failure.stage != Stage::Link
            || failure.ending == Ending::Succeeded
            || failure.has_complaints()
        {
            return;
        }
        let Some(line) = failure.line() else { return };
        match self.run_link(line) {
            Ok(None) => {
                forget_complaints(failure);
                failure.ending = if failure.ending == Ending::Failed {
                    Ending::FailedOnce
                } else {
                    Ending::Succeeded
                };
            }
            Ok(Some(message)) => {
                let link = self.replay(line.clone(), message.linker);
                let again = self.with_message(
                    Some(link),
                    LoggedLink {
                        message,
                        ..LoggedLink::default()
                    },
                );
                *failure = Failure {
                    target: failure.target.take(),
                    params: failure.params.take(),
                    time: failure.time,
                    ..again
                };
            }
            Err(error) => failure
                .warnings
                .push(Warning::NotLinkedAgain(format!("{error:#}"))),
        }
    }

    /// The linker's message, or `None` if it succeeds. It writes only into a temporary folder.
    fn run_link(&self, line: &LinkLine) -> Result<Option<Message>> {
        let _phase = tracing::debug_span!("linking again").entered();
        let Driver::Own(driver) = &line.driver else {
            bail!("linkdoc runs only a driver that it has seen this workspace's own Bazel run");
        };
        let (execroot, outputs) = (tempfile::tempdir()?, tempfile::tempdir()?);
        self.workspace().plant_execroot(execroot.path())?;
        let mut params = tempfile::NamedTempFile::new()?;
        params.write_all(&params_text(&line.writing_into(outputs.path())))?;
        let mut command = driver.command(execroot.path());
        command.arg(format!("@{}", params.path().display()));
        let run = command
            .output()
            .with_context(|| format!("cannot run {}", driver.program.display()))?;
        if run.status.success() {
            return Ok(None);
        }
        let mut message = Message::of_link(&[run.stdout, run.stderr].concat())?;
        if !message.has_complaints() && message.unknown_lines.is_empty() {
            message.unknown_lines.push(format!(
                "the driver printed nothing, and ended with {}",
                run.status
            ));
        }
        Ok(Some(message))
    }
}

/// One argument a line, quoted as gcc and clang read it.
fn params_text(arguments: &[BString]) -> Vec<u8> {
    let mut text = Vec::new();
    for argument in arguments {
        if argument.is_empty() {
            text.extend(b"''");
        }
        for &byte in argument.iter() {
            if byte.is_ascii_whitespace() || b"\"'\\".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}
