//! The Bazel server that is up, from the files that it keeps in the output base.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::bazelrc::Bazelrc;
use super::invocation::{Invocation, SERVER_LOG};
use super::repositories::MARKERS;
use super::{OutputBase, Release, modified};
use crate::binary::read_text;
use crate::evidence::Gaps;

/// Startup options that may differ from the server's without a restart.
const FREE_OPTIONS: [&str; 7] = [
    "max_idle_secs",
    "block_for_lock",
    "client_debug",
    "connect_timeout_secs",
    "local_startup_timeout_secs",
    "preemptible",
    "quiet",
];
/// With the server's install base, another release of Bazel refuses to run instead of replacing the server.
const PINNED_OPTIONS: [&str; 3] = ["output_user_root", "output_base", "install_base"];
/// With another value of one, Bazel sets up its C++ toolchain again.
const TOOLCHAIN_VARIABLES: [&str; 2] = ["CC", "BAZEL_LINKOPTS"];
const COMMAND_LINE: &str = "server/cmdline";

fn is_running(base: &OutputBase) -> bool {
    // The file goes when the server stops.
    let Ok(text) = read_text(&base.path.join("server/server.pid.txt")) else {
        return false;
    };
    match text.trim().parse::<libc::pid_t>() {
        // SAFETY: signal 0 sends nothing. It only tests that the process exists.
        Ok(pid @ 1..) => unsafe { libc::kill(pid, 0) == 0 },
        _ => false,
    }
}

/// The release that the next command will get, if a server is up and .bazelversion has not changed since.
pub fn release(root: &Path, base: &OutputBase) -> Option<Release> {
    let is_current =
        modified(&root.join(".bazelversion")) < modified(&base.path.join(COMMAND_LINE));
    if !is_current || !is_running(base) {
        return None;
    }
    Release::behind(base)
}

/// What a question has to repeat, so that the server and its analysis cache stay as they are.
pub struct Repetition {
    pub startup_options: Vec<String>,
    pub flags: Vec<String>,
}

/// Fails unless the latest command is on record, and all that it read is as it was. `typed` are the startup options in `--bazel`.
pub fn repetition(
    root: &Path,
    base: &OutputBase,
    typed: &[String],
    gaps: &Gaps,
) -> Result<Repetition> {
    ensure!(
        is_running(base),
        "its server is not running; any Bazel command starts it"
    );
    let last = Invocation::last_analysis(base).context("its server has built nothing yet")?;
    let rc = Bazelrc::read(root, &last.rc_files, gaps);
    let were_read: Vec<_> = last
        .rc_files
        .iter()
        .flat_map(|path| path.canonicalize())
        .collect();
    let asked = modified(&base.path.join(SERVER_LOG));
    for path in &rc.files {
        ensure!(
            were_read.contains(path),
            "its latest command did not read {}",
            path.display()
        );
    }
    for path in rc
        .files
        .iter()
        .cloned()
        .chain(MARKERS.map(|name| root.join(name)))
        .chain([root.join(".bazelversion")])
    {
        ensure!(
            modified(&path) <= asked,
            "{} has changed since its latest command",
            path.display()
        );
    }
    for name in TOOLCHAIN_VARIABLES {
        ensure!(
            last.variable(name) == std::env::var(name).ok().as_deref(),
            "its latest command had another {name}"
        );
    }
    let mut startup_options = startup_options(base, &rc, typed)?;
    startup_options.extend(
        rc.named_files
            .iter()
            .map(|path| format!("--bazelrc={}", path.display())),
    );
    for path in typed
        .iter()
        .filter_map(|option| option.strip_prefix("--bazelrc="))
    {
        let is_known = root
            .join(path)
            .canonicalize()
            .is_ok_and(|path| were_read.contains(&path));
        ensure!(is_known, "its latest command did not read {path}");
    }
    Ok(Repetition {
        startup_options,
        flags: last.flags,
    })
}

/// The options that reach the running server as it is.
fn startup_options(base: &OutputBase, rc: &Bazelrc, typed: &[String]) -> Result<Vec<String>> {
    let command_line = base.path.join(COMMAND_LINE);
    let started = modified(&command_line);
    ensure!(
        rc.startup_files
            .iter()
            .all(|path| modified(path) <= started),
        "the startup options may have changed, which would restart its server"
    );
    let text = read_text(&command_line)?;
    let arguments: Vec<_> = text.split('\0').collect();
    for option in typed {
        let name = option
            .trim_start_matches("--")
            .split('=')
            .next()
            .unwrap_or(option);
        let is_free = name == "bazelrc" || FREE_OPTIONS.contains(&name);
        ensure!(
            is_free || arguments.contains(&option.as_str()),
            "its server was not started with {option}"
        );
    }
    let mut names = PINNED_OPTIONS.map(str::to_owned).to_vec();
    names.extend(typed_options(&arguments));
    let mut options = vec!["--noblock_for_lock".to_owned()];
    for name in names
        .iter()
        .filter(|name| !FREE_OPTIONS.contains(&name.as_str()))
    {
        let given: Vec<_> = arguments
            .iter()
            .filter(|argument| sets(argument, name))
            .collect();
        ensure!(
            !given.is_empty(),
            "its server was started with --{name}, which linkdoc cannot repeat"
        );
        let new: Vec<_> = given
            .iter()
            .map(ToString::to_string)
            .filter(|argument| !options.contains(argument))
            .collect();
        options.extend(new);
    }
    Ok(options)
}

/// An option with no source file was typed, or added by a wrapper.
fn typed_options(arguments: &[&str]) -> Vec<String> {
    let Some(sources) = arguments
        .iter()
        .find_map(|argument| argument.strip_prefix("--option_sources="))
    else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for pair in sources.split(':').collect::<Vec<_>>().chunks(2) {
        if let [name, ""] = pair {
            names.push(name.replace("_U", "_"));
        }
    }
    names
}

fn sets(argument: &str, name: &str) -> bool {
    let Some(option) = argument
        .strip_prefix("--")
        .and_then(|option| option.split('=').next())
    else {
        return false;
    };
    option == name || option.strip_prefix("no") == Some(name)
}
