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
const ACTION_PATIENCE: Duration = Duration::from_secs(30 * 60);

/// A driver that this workspace's own Bazel has run, so that linkdoc may run it too.
#[derive(Debug)]
pub struct OwnDriver {
    /// As Bazel names it.
    pub program: PathBuf,
    /// Where it lies on disk.
    executable: PathBuf,
    /// Where Bazel runs it.
    directory: PathBuf,
    /// Bazel has set the environment, and there is no hurry.
    is_in_action: bool,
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
    builds_own_libraries: bool,
}

impl OwnDriver {
    pub fn new(program: PathBuf, executable: PathBuf, directory: PathBuf) -> Self {
        Self {
            program,
            executable,
            directory,
            is_in_action: false,
            answers: Mutex::default(),
        }
    }

    pub(in crate::link) fn in_action(program: PathBuf) -> Self {
        Self {
            is_in_action: true,
            ..Self::new(program.clone(), program, ".".into())
        }
    }

    /// The driver, ready to run in `directory`, with messages in English.
    pub fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .current_dir(directory)
            .stdin(Stdio::null())
            .env("LC_ALL", "C");
        if self.is_in_action {
            return command;
        }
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
        let ask = || match self.ask(line) {
            Err(unanswered) if self.is_in_action => self.watch_zig(line).ok_or(unanswered),
            answer => answer,
        };
        known.or_insert_with(ask).clone()
    }

    fn command_for(&self, line: &LinkLine) -> Command {
        let mut command = self.command(&self.directory);
        command.args(
            line.driver_arguments
                .iter()
                .map(|word| OsStr::from_bytes(word)),
        );
        command
    }

    fn patience(&self) -> Duration {
        if self.is_in_action {
            ACTION_PATIENCE
        } else {
            PATIENCE
        }
    }

    /// zig builds its C and C++ libraries when a link first needs them, so only a real link shows them.
    fn watch_zig(&self, line: &LinkLine) -> Option<DriverAnswer> {
        const PROBE: &str = "linkdoc_probe";
        let folder = tempfile::tempdir().ok()?;
        let source = folder.path().join(format!("{PROBE}.c"));
        std::fs::write(&source, "int main(void) { return 0; }").ok()?;
        let mut command = self.command_for(line);
        command
            .env("ZIG_VERBOSE_LINK", "1")
            .arg(&source)
            .arg("-o")
            .arg(folder.path().join("program"));
        let printed = output_of(command, self.patience()).ok()?;
        let link = printed
            .lines()
            .rfind(|line| line.starts_with("ld.lld ") && line.contains(PROBE))?;
        let words = link.split(' ').skip(1).filter(|word| !word.contains(PROBE));
        Some(DriverAnswer {
            before: words.map(BString::from).collect(),
            after: Vec::new(),
            linker: Some(Linker::Lld),
            mold_release: None,
            builds_own_libraries: true,
        })
    }

    fn ask(&self, line: &LinkLine) -> Result<DriverAnswer, Unanswered> {
        let mut command = self.command_for(line);
        command.args(["-###", &format!("-Wl,{PLACEHOLDER}"), "-o", "/dev/null"]);
        tracing::debug!("asking the driver: {command:?}");
        let Ok(printed) = output_of(command, self.patience()) else {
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
            builds_own_libraries: false,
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
fn output_of(mut command: Command, patience: Duration) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    command
        .stdout(file.as_file().try_clone()?)
        .stderr(file.as_file().try_clone()?);
    let mut child = command
        .spawn()
        .inspect_err(|error| tracing::debug!("it cannot be run: {error}"))?;
    if child.wait_timeout(patience)?.is_none() {
        tracing::debug!("it gave no answer in {patience:?}");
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
    let Ok(version) = output_of(command, PATIENCE) else {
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
        builds_own_libraries: answer.builds_own_libraries,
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
