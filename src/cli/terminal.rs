//! Standard output and standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::printable;

/// A reader that closes the pipe has what it wanted.
fn finish(written: std::io::Result<()>) -> Result<()> {
    written
        .or_else(|error| {
            if error.kind() == ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(error)
            }
        })
        .context("cannot write the output")
}

/// Text whose colours are dropped where they are not wanted.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    finish(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Bytes for a program, exactly as they are.
pub fn emit(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    finish(out.write_all(bytes.as_ref()).and_then(|()| out.flush()))
}

/// To standard error, where a failure to write has nowhere to be reported.
pub fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn complain(error: &anyhow::Error) {
    let style = AnsiColor::Red.on_default().bold();
    tell(&format!(
        "{style}error{style:#}: {}\n",
        printable(&format!("{error:#}"))
    ));
}

/// Shows a spinner on a terminal once `work` has taken a second.
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner().with_message(doing).with_style(
                ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner()),
            );
            let mut wait = Duration::from_secs(1);
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                spinner.tick();
                wait = Duration::from_millis(100);
            }
            spinner.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
