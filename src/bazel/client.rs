//! Runs Bazel. A question goes only to a server that is already up, and never disturbs it.

use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};

use super::bazelrc::Bazelrc;
use super::{Workspace, modified};
use crate::binary::read_text;
use crate::label::Label;

/// With `--keep_going`, the exit code of an answer that lacks some parts.
const PARTIAL_ANSWER: i32 = 3;
const LOCK_IS_HELD: i32 = 9;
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
const SAVED_LOG: &str = "linkdoc-last-build.log";

#[derive(Clone, Debug)]
pub struct Bazel {
    /// The program, then any startup options.
    command: Vec<String>,
}

pub struct BuildRun {
    /// `None` after a signal.
    pub exit_code: Option<i32>,
    pub log: Vec<u8>,
}

impl Bazel {
    pub fn new(command: &str) -> Result<Self> {
        let words = if Path::new(command).is_file() {
            Some(vec![command.to_owned()])
        } else {
            shlex::split(command)
        };
        let mut command = words
            .filter(|words| !words.is_empty())
            .context("--bazel needs a command")?;
        if command[0].contains('/') {
            command[0] = std::path::absolute(&command[0])?
                .to_string_lossy()
                .into_owned();
        }
        Ok(Self { command })
    }

    fn start(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .current_dir(directory)
            .stdin(Stdio::null());
        command
    }

    /// Runs `bazel build`, and copies its output to standard error.
    pub fn build(&self, workspace: &Workspace, arguments: &[String]) -> Result<BuildRun> {
        let root = workspace
            .root
            .as_deref()
            .context("there is no workspace to build in")?;
        // A relative label means what it would to Bazel itself.
        let here = std::env::current_dir()
            .ok()
            .filter(|here| here.starts_with(root));
        let mut command = self.start(here.as_deref().unwrap_or(root));
        command.arg("build");
        if std::io::stderr().is_terminal() {
            command.args(["--curses=yes", "--color=yes"]);
        }
        let mut child = command
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| self.cannot_run())?;
        let mut output = BufReader::new(child.stderr.take().context("Bazel has no output")?);
        let mut log = Vec::new();
        while let Ok(count @ 1..) = output.read_until(b'\n', &mut log) {
            // Progress is a courtesy. The build goes on if nobody reads it.
            let _ = std::io::stderr().write_all(&log[log.len() - count..]);
        }
        Ok(BuildRun {
            exit_code: child.wait()?.code(),
            log,
        })
    }

    /// The character between the parts of a canonical repository name: `~` up to Bazel 7, and `+` from 8.
    pub fn name_separator(&self, workspace: &Workspace) -> Result<char> {
        let root = workspace.root.as_deref().context("there is no workspace")?;
        // A server that is up has the release that the next command will get, unless .bazelversion has changed.
        let is_current = |base: &&Path| {
            startup_options(root, base).is_ok()
                && modified(&root.join(".bazelversion")) < modified(&base.join("server/cmdline"))
        };
        let release = match workspace
            .output_base()
            .filter(is_current)
            .and_then(|base| read_text(&base.join("install/build-label.txt")).ok())
        {
            Some(label) => label,
            None => String::from_utf8_lossy(
                &self
                    .start(root)
                    .args(["info", "release"])
                    .output()
                    .with_context(|| self.cannot_run())?
                    .stdout,
            )
            .into_owned(),
        };
        let major = release
            .trim_start_matches("release ")
            .split('.')
            .next()
            .and_then(|major| major.parse::<u32>().ok());
        let opts_in = Bazelrc::read(root)
            .effective(&[])
            .get("incompatible_use_plus_in_repo_names")
            .is_some_and(|value| value == "true");
        Ok(if major.is_some_and(|major| major < 8) && !opts_in {
            '~'
        } else {
            '+'
        })
    }

    fn cannot_run(&self) -> String {
        format!("cannot run `{}`; name Bazel with --bazel", self.command[0])
    }

    /// Compiles these targets' own sources and nothing else.
    pub fn compile(
        &self,
        workspace: &Workspace,
        targets: &[Label],
        flags: &[String],
    ) -> Result<BuildRun> {
        keep_last_build_log(workspace);
        let is_saved = !Self::last_build_logs(workspace).is_empty();
        // The links are left alone, unless they are how the outputs will be found.
        let links = if workspace.outputs.is_some() {
            "--experimental_convenience_symlinks=ignore"
        } else {
            "--experimental_convenience_symlinks=normal"
        };
        let own = [
            "--output_groups=compilation_outputs",
            "--keep_going",
            "--show_result=0",
            links,
        ]
        .map(str::to_owned);
        let run = self.build(
            workspace,
            &[
                &own,
                flags,
                &targets.iter().map(Label::to_string).collect::<Vec<_>>(),
            ]
            .concat(),
        );
        // The saved log is still the latest that tells of a link.
        if let Some(base) = workspace.output_base().filter(|_| is_saved)
            && let Ok(saved) = std::fs::File::options()
                .append(true)
                .open(base.join(SAVED_LOG))
        {
            let _ = std::fs::remove_file(base.join("command.log"));
            saved.set_modified(std::time::SystemTime::now())?;
        }
        run
    }

    pub(super) fn ask(&self, workspace: &Workspace, arguments: &[&str]) -> Result<String> {
        let (root, base) = workspace
            .root
            .as_deref()
            .zip(workspace.output_base())
            .context("the workspace has no output base")?;
        ensure!(
            workspace.original().is_none(),
            "the output base belongs to another workspace"
        );
        let startup = startup_options(root, base)?;
        keep_last_build_log(workspace);
        let output = self
            .start(root)
            .args(startup)
            .args(arguments)
            .arg("--nofetch")
            .output()
            .with_context(|| self.cannot_run())?;
        match output.status.code() {
            Some(0 | PARTIAL_ANSWER) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Some(LOCK_IS_HELD) => bail!("its server is busy"),
            _ if output.stderr.contains_str("install") && output.stderr.contains_str("FATAL") => {
                bail!(
                    "`{}` is not the Bazel that runs the server; name that one with --bazel",
                    self.command[0]
                )
            }
            _ => bail!(
                "{}",
                ByteSlice::lines(output.stderr.as_slice())
                    .find(|line| line.contains_str("ERROR"))
                    .unwrap_or(b"it failed")
                    .as_bstr()
            ),
        }
    }

    /// The line of a target's link, tool first. Fails rather than discard the analysis cache.
    pub fn link_line(
        &self,
        workspace: &Workspace,
        target: &Label,
        flags: &[String],
    ) -> Result<Vec<Vec<BString>>> {
        let expression = format!("mnemonic('CppLink|ObjcLink', '{target}')");
        let mut arguments = vec![
            "aquery",
            &expression,
            "--output=jsonproto",
            "--noinclude_artifacts",
            "--noallow_analysis_cache_discard",
        ];
        arguments.extend(flags.iter().map(String::as_str));
        let dump: serde_json::Value = serde_json::from_str(&self.ask(workspace, &arguments)?)?;
        let actions = dump["actions"].as_array().into_iter().flatten();
        Ok(actions
            .filter_map(|action| {
                Some(
                    action["arguments"]
                        .as_array()?
                        .iter()
                        .filter_map(|word| word.as_str().map(BString::from))
                        .collect(),
                )
            })
            .collect())
    }

    /// The files that may hold the output of the workspace's latest build, newest first.
    pub fn last_build_logs(workspace: &Workspace) -> Vec<PathBuf> {
        let Some((outputs, base)) = workspace.outputs.as_ref().zip(workspace.output_base()) else {
            return Vec::new();
        };
        // Each build makes this folder anew.
        let last_build = modified(&outputs.root.join("_tmp/actions"));
        [base.join("command.log"), base.join(SAVED_LOG)]
            .into_iter()
            .filter(|log| is_build_log(log) && modified(log) >= last_build)
            .collect()
    }
}

fn is_build_log(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| {
        text.contains("Build did NOT complete") || text.contains("Build completed")
    })
}

/// Any command overwrites `command.log`, and a later `linkdoc explain` has to see the same failure.
fn keep_last_build_log(workspace: &Workspace) {
    if let Some(log) = Bazel::last_build_logs(workspace)
        .first()
        .filter(|log| log.ends_with("command.log"))
    {
        // Without the copy, the failure is still found from its params file.
        let _ = std::fs::copy(log, log.with_file_name(SAVED_LOG));
    }
}

/// The options that reach the running server as it is.
fn startup_options(root: &Path, base: &Path) -> Result<Vec<String>> {
    let pid = read_text(&base.join("server/server.pid.txt"))
        .ok()
        .and_then(|text| text.trim().parse::<libc::pid_t>().ok())
        .filter(|pid| *pid > 0);
    // SAFETY: signal 0 sends nothing. It only tests that the process exists.
    ensure!(
        pid.is_some_and(|pid| unsafe { libc::kill(pid, 0) } == 0),
        "its server is not running; any Bazel command starts it"
    );
    let cmdline = base.join("server/cmdline");
    let is_newer = |path: &PathBuf| modified(path) > modified(&cmdline);
    ensure!(
        !Bazelrc::read(root).startup_files.iter().any(is_newer),
        "the startup options may have changed, which would restart its server"
    );

    let text = read_text(&cmdline)?;
    let arguments: Vec<_> = text.split('\0').collect();
    let sources: Vec<_> = arguments
        .iter()
        .find_map(|argument| argument.strip_prefix("--option_sources="))
        .unwrap_or_default()
        .split(':')
        .collect();
    // An option with no source file was typed, or added by a wrapper.
    let typed = sources
        .chunks(2)
        .filter(|pair| pair.get(1).is_some_and(|source| source.is_empty()))
        .map(|pair| pair[0].replace("_U", "_"));
    // With the server's install base, another release of Bazel refuses to run instead of replacing the server.
    let pinned = ["output_user_root", "output_base", "install_base"].map(str::to_owned);
    let mut options = vec!["--noblock_for_lock".to_owned()];
    for name in pinned
        .into_iter()
        .chain(typed)
        .filter(|name| !FREE_OPTIONS.contains(&name.as_str()))
    {
        let is_it = |argument: &&&str| {
            argument.strip_prefix("--").is_some_and(|option| {
                [option, option.trim_start_matches("no")]
                    .iter()
                    .any(|option| option.split('=').next() == Some(&name))
            })
        };
        let given: Vec<_> = arguments
            .iter()
            .filter(is_it)
            .map(|argument| (*argument).to_owned())
            .filter(|argument| !options.contains(argument))
            .collect();
        ensure!(
            arguments.iter().any(|argument| is_it(&argument)),
            "its server was started with --{name}, which linkdoc cannot repeat"
        );
        options.extend(given);
    }
    Ok(options)
}
