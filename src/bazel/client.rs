//! Runs Bazel. A question goes only to a server that is already up, and never disturbs it.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use serde::Deserialize;

use super::events::{self, BuildEvent};
use super::invocation::OWN_BUILD;
use super::options::settings;
use super::traces::Traces;
use super::{Downloads, Invocation, Release, Verb, Workspace, server, signals};
use crate::label::Label;

/// Set for each Bazel that linkdoc starts, so that a `tools/bazel` which starts linkdoc ends there.
pub const RUN_BY_LINKDOC: &str = "LINKDOC_RUNS_BAZEL";
/// With `--keep_going`, the exit code of an answer that lacks some parts.
const PARTIAL_ANSWER: i32 = 3;
const LOCK_IS_HELD: i32 = 9;
/// An rc file's `build` lines apply to a question too, and it must not overwrite or send a build's events.
const QUIET_OPTIONS: [&str; 4] = [
    "--bes_backend=",
    "--build_event_binary_file=",
    "--build_event_json_file=",
    "--build_event_text_file=",
];

#[derive(Clone, Debug)]
pub struct Bazel {
    /// The program, then any startup options.
    command: Vec<String>,
}

/// What of Bazel's output the user sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    All,
    Nothing,
}

/// The commands that build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildCommand {
    Build,
    Test,
    Coverage,
    Run,
}

impl BuildCommand {
    pub fn named(word: &str) -> Option<Self> {
        let all = [Self::Build, Self::Test, Self::Coverage, Self::Run];
        all.into_iter().find(|command| command.name() == word)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Test => "test",
            Self::Coverage => "coverage",
            Self::Run => "run",
        }
    }

    /// The last of the rc sections that it reads and linkdoc knows.
    pub fn verb(self) -> Verb {
        match self {
            Self::Build | Self::Run => Verb::Build,
            Self::Test | Self::Coverage => Verb::Test,
        }
    }
}

pub struct BuildRun {
    /// `None` after a signal.
    pub exit_code: Option<i32>,
    pub log: Vec<u8>,
}

/// What `aquery --output=jsonproto` prints.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ActionGraph {
    actions: Vec<PlannedAction>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlannedAction {
    arguments: Vec<String>,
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

    pub fn with_startup_options(mut self, options: &[String]) -> Self {
        self.command.extend_from_slice(options);
        self
    }

    /// With this process's own directory and streams.
    pub fn as_typed(&self, words: &[OsString]) -> Command {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .args(words)
            .env(RUN_BY_LINKDOC, "1");
        command
    }

    fn start(&self, directory: &Path) -> Command {
        let mut command = self.as_typed(&[]);
        command.current_dir(directory).stdin(Stdio::null());
        command
    }

    pub fn cannot_run(&self) -> String {
        format!("cannot run `{}`; name Bazel with --bazel", self.command[0])
    }

    /// Runs the command, and then hands over each of its events.
    pub fn build_with_events(
        &self,
        workspace: &Workspace,
        what: BuildCommand,
        arguments: &[String],
        echo: Echo,
        mut each: impl FnMut(&BuildEvent),
    ) -> Result<BuildRun> {
        const OPTION: &str = "--build_event_json_file";
        let scratch = tempfile::NamedTempFile::new()?;
        let mut arguments = arguments.to_vec();
        // The user's own file serves as well, and is still written.
        let options =
            workspace
                .bazelrc
                .options(what.verb(), std::env::consts::OS, &settings(&arguments));
        let given = options.last(&OPTION[2..]).filter(|path| !path.is_empty());
        let path = match given {
            Some(given) => self.directory(workspace)?.join(given),
            None => {
                // After any `--config`, which may name a file too.
                let end = arguments
                    .iter()
                    .position(|word| word == "--")
                    .unwrap_or(arguments.len());
                arguments.insert(end, format!("{OPTION}={}", scratch.path().display()));
                scratch.path().to_owned()
            }
        };
        let run = self.build(workspace, what, &arguments, echo)?;
        // Bazel writes none if it cannot start, which its exit code tells.
        if path.exists() {
            events::read(std::fs::File::open(path)?, |event| {
                if let Some(info) = &event.workspace_info {
                    workspace
                        .reported_execroot
                        .get_or_init(|| info.local_exec_root.clone());
                }
                each(&event);
            })?;
        }
        Ok(run)
    }

    /// Where a relative label means what it would to Bazel itself.
    fn directory(&self, workspace: &Workspace) -> Result<PathBuf> {
        let root = workspace.require_root()?;
        Ok(match std::env::current_dir() {
            Ok(here) if here.starts_with(root) => here,
            _ => root.to_owned(),
        })
    }

    fn build(
        &self,
        workspace: &Workspace,
        what: BuildCommand,
        arguments: &[String],
        echo: Echo,
    ) -> Result<BuildRun> {
        let _phase = tracing::debug_span!("bazel build", ?arguments).entered();
        let mut command = self.start(&self.directory(workspace)?);
        command.arg(what.name());
        if echo == Echo::All && std::io::stderr().is_terminal() {
            command.args(["--curses=yes", "--color=yes"]);
        }
        // The errors are what linkdoc reads.
        let is_shown = |word: &&String| {
            !word.starts_with("--ui_event_filters=") || !word.to_lowercase().contains("-error")
        };
        command
            .args(arguments.iter().filter(is_shown))
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let (mut child, _forwarding) =
            signals::Forwarding::spawn(&mut command).with_context(|| self.cannot_run())?;
        let mut output = BufReader::new(child.stderr.take().context("Bazel has no output")?);
        let mut log = Vec::new();
        while let count @ 1.. = output.read_until(b'\n', &mut log)? {
            // Progress is a courtesy. The build goes on if nobody reads it.
            if echo == Echo::All {
                let _ = std::io::stderr().write_all(&log[log.len() - count..]);
            }
        }
        let exit_code = child.wait()?.code();
        ensure!(!signals::was_caught(), "interrupted");
        Ok(BuildRun { exit_code, log })
    }

    /// The release that the next command will get.
    pub fn release(&self, workspace: &Workspace) -> Result<Release> {
        let root = workspace.require_root()?;
        // With startup options of its own, the command may reach another server.
        if self.command.len() == 1
            && let Some(release) = workspace
                .output_base()
                .and_then(|base| server::release(root, base))
        {
            return Ok(release);
        }
        let output = self.start(root).args(["info", "release"]).output();
        let output = output.with_context(|| self.cannot_run())?;
        Ok(Release::named(&output.stdout.to_str_lossy()))
    }

    /// Compiles these targets' own sources and nothing else.
    pub fn compile(
        &self,
        workspace: &Workspace,
        targets: &[Label],
        flags: &[String],
        echo: Echo,
    ) -> Result<BuildRun> {
        let traces = Traces::keep(workspace)?;
        // The links are left alone, unless they are how the outputs will be found.
        let links = if workspace.outputs.is_some() {
            "ignore"
        } else {
            "normal"
        };
        let mut arguments = vec![
            "--output_groups=compilation_outputs,-linkdoc".to_owned(),
            format!("--build_metadata={OWN_BUILD}"),
            "--keep_going".to_owned(),
            "--show_result=0".to_owned(),
            format!("--experimental_convenience_symlinks={links}"),
        ];
        arguments.extend_from_slice(flags);
        if Downloads::of(workspace, flags) == Downloads::Minimal {
            arguments.push("--remote_download_outputs=toplevel".to_owned());
        }
        arguments.extend(targets.iter().map(Label::to_string));
        let run = self.build(workspace, BuildCommand::Build, &arguments, echo);
        if let Some(base) = workspace.output_base() {
            traces.restore(base)?;
        }
        run
    }

    /// Builds again what a command built, on the same server. Returns the output.
    pub fn repeat(&self, workspace: &Workspace, earlier: &Invocation) -> Result<Vec<u8>> {
        let base = workspace
            .output_base()
            .context("the workspace has no output base")?;
        let repeated = server::repetition(
            workspace.require_root()?,
            base,
            &self.command[1..],
            &workspace.gaps,
        )?;
        let mut command = self.start(&earlier.directory);
        command.args(repeated.startup_options).arg("build");
        if earlier.verb() == Verb::Test {
            command.args(workspace.bazelrc.test_flags());
        }
        command.args(&earlier.flags).args(&earlier.request);
        Ok(command.output().with_context(|| self.cannot_run())?.stderr)
    }

    /// Asks with the flags of the server's latest command, since others would cost it its caches.
    fn ask(&self, workspace: &Workspace, arguments: &[&str], flags: &[String]) -> Result<String> {
        let _phase = tracing::debug_span!("asking Bazel", ?arguments).entered();
        let root = workspace.require_root()?;
        let base = workspace
            .output_base()
            .context("the workspace has no output base")?;
        ensure!(
            workspace.original().is_none(),
            "the output base belongs to another workspace"
        );
        let repeated = server::repetition(root, base, &self.command[1..], &workspace.gaps)?;
        let had = settings(&repeated.flags);
        ensure!(
            settings(flags).iter().all(|setting| had.contains(setting)),
            "its latest command had other flags"
        );
        let mut command = self.start(root);
        command
            .args(repeated.startup_options)
            .args(arguments)
            .args(repeated.flags)
            .args(QUIET_OPTIONS)
            .arg(Release::behind(base).map_or("--nofetch", Release::offline_option));
        workspace.keep_last_build_log();
        let output = command.output().with_context(|| self.cannot_run())?;
        let complaints = output.stderr.to_str_lossy();
        match output.status.code() {
            Some(0 | PARTIAL_ANSWER) => Ok(output.stdout.to_str_lossy().into_owned()),
            Some(LOCK_IS_HELD) => bail!("its server is busy"),
            _ if complaints.contains("install") && complaints.contains("FATAL") => {
                bail!(
                    "`{}` is not the Bazel that runs the server; name that one with --bazel",
                    self.command[0]
                )
            }
            _ => bail!(
                "{}",
                complaints
                    .lines()
                    .find(|line| line.contains("ERROR"))
                    .unwrap_or("it failed")
            ),
        }
    }

    /// The lines of a target's links, tool first. Fails rather than discard the analysis cache.
    pub fn link_lines(
        &self,
        workspace: &Workspace,
        target: &Label,
        flags: &[String],
    ) -> Result<Vec<Vec<BString>>> {
        let expression = format!("mnemonic('CppLink|ObjcLink', '{target}')");
        let arguments = [
            "aquery",
            &expression,
            "--output=jsonproto",
            "--noinclude_artifacts",
            "--noallow_analysis_cache_discard",
        ];
        let graph: ActionGraph = serde_json::from_str(&self.ask(workspace, &arguments, flags)?)?;
        let mut lines = Vec::new();
        for action in graph.actions {
            lines.push(action.arguments.into_iter().map(BString::from).collect());
        }
        Ok(lines)
    }
}
