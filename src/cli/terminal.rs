//! Standard output and standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{printable, text};

const SPINNER_DELAY: Duration = Duration::from_secs(1);
const SPINNER_TICK: Duration = Duration::from_millis(100);

fn write_out(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // A reader that closes the pipe has what it wanted.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Text whose colours are dropped where they are not wanted.
pub fn print(text: &str) -> Result<()> {
    write_out(anstream::stdout().lock(), text.as_bytes())
}

/// Bytes for a program, exactly as they are.
pub fn emit(bytes: impl AsRef<[u8]>) -> Result<()> {
    write_out(std::io::stdout().lock(), bytes.as_ref())
}

/// To standard error, where a failure to write has nowhere to be reported.
pub fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// For a command whose own output has no place for them.
pub fn warn(warnings: &[impl ToString]) {
    tell(&text::warnings(warnings, false));
}

pub fn complain(error: &anyhow::Error) {
    let style = AnsiColor::Red.on_default().bold();
    let message = printable(&format!("{error:#}"));
    tell(&format!("{style}error{style:#}: {message}\n"));
}

/// Shows a spinner on a terminal once `work` has taken a second.
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || spin_until(&finished, doing));
        // Dropping the sender stops the spinner, even if `work` panics.
        let _running = running;
        work()
    })
}

fn spin_until(finished: &Receiver<()>, doing: &'static str) {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_message(doing)
        .with_style(style);
    let mut wait = SPINNER_DELAY;
    while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        spinner.tick();
        wait = SPINNER_TICK;
    }
    spinner.finish_and_clear();
}
