//! A driver's additions, from the commands that `-###` makes it print and not run.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use bstr::BString;
use foldhash::HashMap;
use wait_timeout::ChildExt;

use super::{Toolchain, model};
use crate::binary::{Machine, read_text};
use crate::link::line::{LinkLine, Mode, parse_linker_arguments};
use crate::link::{Linker, Locate};

/// Stands for the line's own inputs, which may be too many for a command line.
const PLACEHOLDER: &str = "--linkdoc-inputs";
const PATIENCE: Duration = Duration::from_secs(5);

/// A driver that this workspace's own Bazel has run, so that linkdoc may run it too.
#[derive(Debug)]
pub struct OwnDriver {
    /// As Bazel names it.
    pub program: PathBuf,
    /// Where it lies on disk.
    executable: PathBuf,
    /// Where Bazel runs it.
    directory: PathBuf,
    /// Many links differ only in their inputs.
    answers: Mutex<HashMap<Vec<BString>, Result<DriverAnswer, Unanswered>>>,
}

#[derive(Clone, Debug)]
pub enum Unanswered {
    /// With its own words.
    Refused(String),
    /// It is no gcc or clang, or it cannot be run here.
    NoLinkLine,
}

#[derive(Clone, Debug)]
struct DriverAnswer {
    before: Vec<BString>,
    after: Vec<BString>,
    linker: Option<Linker>,
    mold_release: Option<u32>,
}

impl OwnDriver {
    pub fn new(program: PathBuf, executable: PathBuf, directory: PathBuf) -> Self {
        Self {
            program,
            executable,
            directory,
            answers: Mutex::default(),
        }
    }

    /// The driver, ready to run in `directory`, with messages in English.
    pub fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .current_dir(directory)
            .stdin(Stdio::null())
            .env("LC_ALL", "C");
        // Bazel keeps these from its actions.
        for name in [
            "LIBRARY_PATH",
            "COMPILER_PATH",
            "GCC_EXEC_PREFIX",
            "LD_LIBRARY_PATH",
        ] {
            command.env_remove(name);
        }
        command
    }

    fn answer(&self, line: &LinkLine) -> Result<DriverAnswer, Unanswered> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers.entry(line.driver_arguments.clone());
        known.or_insert_with(|| self.ask(line)).clone()
    }

    fn ask(&self, line: &LinkLine) -> Result<DriverAnswer, Unanswered> {
        let mut command = self.command(&self.directory);
        command.arg("-###");
        command.args(
            line.driver_arguments
                .iter()
                .map(|word| OsStr::from_bytes(word)),
        );
        command.args([&format!("-Wl,{PLACEHOLDER}"), "-o", "/dev/null"]);
        tracing::debug!("asking the driver: {command:?}");
        let Ok(printed) = output_of(command) else {
            return Err(Unanswered::NoLinkLine);
        };
        if let Some(complaint) = printed.lines().find(|line| is_complaint(line)) {
            return Err(Unanswered::Refused(complaint.trim().to_owned()));
        }
        let is_link = |line: &&str| line.starts_with(' ') && line.contains(PLACEHOLDER);
        let Some(link) = printed.lines().rfind(is_link).and_then(shlex::split) else {
            return Err(Unanswered::NoLinkLine);
        };
        // With `-wrapper`, another program stands in front.
        let start = link
            .iter()
            .position(|word| word.ends_with("collect2"))
            .unwrap_or(0);
        let Some((program, words)) = link[start..].split_first() else {
            return Err(Unanswered::NoLinkLine);
        };
        tracing::debug!("the driver would run: {program} {}", words.join(" "));
        let Some(at) = words.iter().position(|word| word == PLACEHOLDER) else {
            return Err(Unanswered::NoLinkLine);
        };
        let linker = if program.ends_with("collect2") {
            self.behind_collect2(&printed, line)
        } else {
            Some(self.directory.join(program))
        };
        let (linker, mold_release) = linker.map_or((None, None), |path| identify(&path));
        Ok(DriverAnswer {
            before: words[..at]
                .iter()
                .map(|word| word.as_str().into())
                .collect(),
            after: words[at + 1..]
                .iter()
                .map(|word| word.as_str().into())
                .collect(),
            linker,
            mold_release,
        })
    }

    /// gcc prints only its helper, which looks in gcc's own folders and then on `PATH`.
    fn behind_collect2(&self, printed: &str, line: &LinkLine) -> Option<PathBuf> {
        let program = match &line.requested_linker {
            Some(name) => format!("ld.{name}"),
            None => "ld".to_owned(),
        };
        let own = printed
            .lines()
            .find_map(|line| line.strip_prefix("COMPILER_PATH="));
        let mut directories: Vec<_> = own.iter().flat_map(std::env::split_paths).collect();
        directories.extend(
            std::env::var_os("PATH")
                .iter()
                .flat_map(std::env::split_paths),
        );
        let mut paths = directories
            .iter()
            .map(|folder| self.directory.join(folder).join(&program));
        paths.find(|path| path.is_file())
    }
}

/// Both streams. A wrapper that does real work before it answers is given up on.
fn output_of(mut command: Command) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    command
        .stdout(file.as_file().try_clone()?)
        .stderr(file.as_file().try_clone()?);
    let mut child = command
        .spawn()
        .inspect_err(|error| tracing::debug!("it cannot be run: {error}"))?;
    if child.wait_timeout(PATIENCE)?.is_none() {
        tracing::debug!("it gave no answer in {PATIENCE:?}");
        child.kill()?;
        child.wait()?;
        bail!("it gave no answer");
    }
    read_text(file.path())
}

fn is_complaint(line: &str) -> bool {
    !line.starts_with(' ') && line.contains(" error: ") && line.contains('-')
}

/// Which linker a program is, and for mold, its major release.
fn identify(program: &Path) -> (Option<Linker>, Option<u32>) {
    let real = program.canonicalize().unwrap_or(program.to_owned());
    let by_name = Linker::from_name(&real.to_string_lossy());
    if by_name.is_some_and(|linker| linker != Linker::Mold) {
        return (by_name, None);
    }
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null());
    let Ok(version) = output_of(command) else {
        return (by_name, None);
    };
    let release = version
        .strip_prefix("mold ")
        .and_then(|rest| rest.split('.').next()?.parse().ok());
    (Linker::from_version(&version).or(by_name), release)
}

pub fn toolchain(
    driver: &OwnDriver,
    line: &LinkLine,
    machine: Machine,
    locate: Locate<'_>,
) -> Result<Toolchain, Unanswered> {
    let answer = driver.answer(line)?;
    let before = parse_linker_arguments(&answer.before, Mode::default(), locate);
    let after = parse_linker_arguments(&answer.after, line.final_mode, locate);
    let requested = line.requested_linker.as_deref().and_then(Linker::from_name);
    let linker = line.reported_linker.or(answer.linker).or(requested);
    let sysroot = before.sysroot.as_ref().or(line.sysroot.as_ref());
    let mut toolchain = Toolchain {
        linker: linker.unwrap_or(line.linker),
        linker_is_assumed: linker.is_none(),
        mold_release: answer.mold_release,
        is_asked: true,
        is_here: true,
        sysroot: sysroot.map_or_else(|| "/".into(), |sysroot| locate(sysroot)),
        as_needed: before.final_mode.as_needed == Some(true),
        makes_pie: before.pie == Some(true),
        ..Toolchain::default()
    };
    let named = before.library_dirs.iter().chain(&after.library_dirs);
    let mut directories: Vec<_> = named.map(|directory| locate(directory)).collect();
    directories.extend(model::linker_directories(
        toolchain.linker,
        &toolchain.sysroot,
        machine,
    ));
    toolchain.search.libraries = model::existing_once(&directories);
    (toolchain.before, toolchain.after) = (before.items, after.items);
    Ok(toolchain)
}
