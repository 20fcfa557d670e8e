//! Build logs, however they were damaged on the way. A log is streamed, so its size does not matter.

mod bazel;
mod cleaning;
mod compilers;
mod gate;
mod loaders;
mod message;
mod places;
mod refusals;
mod remarks;
mod stamps;
mod symbols;
#[cfg(test)]
mod tests;
mod wraps;

use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

pub(super) use self::bazel::target_in;
use self::cleaning::Interest;
use self::compilers::OpenCompile;
pub use self::compilers::{Inclusion, InclusionFault, LoggedCompile, LoggedLine};
pub use self::message::{LoggedSymbol, Message};
pub use self::refusals::option_fault;
use crate::bazel::{Place, Workspace, modified};
use crate::evidence::Warning;

const MAX_LINKS: usize = 5_000;

/// What a log says about one link, or one attempt to load.
#[derive(Clone, Debug, Default)]
pub struct LoggedLink {
    pub target: Option<String>,
    /// The BUILD file and line that Bazel gives for the target.
    pub declared_at: Option<(PathBuf, usize)>,
    /// Below `bin/`.
    pub output: Option<PathBuf>,
    pub params: Option<PathBuf>,
    pub driver: Option<PathBuf>,
    /// The whole command, tool first, from a build event.
    pub command: Vec<String>,
    pub is_load: bool,
    /// The program that a loader names.
    pub program: Option<PathBuf>,
    /// Bazel shows it as the output of an action that succeeded.
    pub is_in_good_action: bool,
    /// Where Bazel left output that was too long to print.
    pub overflow: Option<PathBuf>,
    pub message: Message,
}

impl LoggedLink {
    /// Whether Bazel's own line stands above the linker's.
    fn has_heading(&self) -> bool {
        self.output.is_some() || self.target.is_some()
    }

    /// Whether it is a failure in its own right, and no mere repeat of the heading of `earlier`.
    fn says_more_than(&self, earlier: &Self) -> bool {
        self.message.has_complaints()
            || self.overflow.is_some()
            || self.message.unknown_error().is_some()
            || !(earlier.message.has_complaints() || self.message.unknown_lines.is_empty())
                && earlier.message.unknown_lines.is_empty()
                && earlier.overflow.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    StartUp,
    Loading,
    Analysis,
    Compilation,
    Execution,
}

impl fmt::Display for Phase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::StartUp => "start-up",
            Self::Loading => "loading",
            Self::Analysis => "analysis",
            Self::Compilation => "compilation",
            Self::Execution => "execution",
        })
    }
}

/// An error that is no link's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    pub phase: Option<Phase>,
    pub text: String,
}

/// How a log ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildResult {
    /// With no closing line, or in the middle of a further build.
    #[default]
    Unfinished,
    Succeeded,
    /// One failed build counts, whatever follows it.
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub links: Vec<LoggedLink>,
    /// Only those that stopped over a header.
    pub compiles: Vec<LoggedCompile>,
    /// Those of any compile or `genrule` that failed.
    pub failed_targets: BTreeSet<String>,
    /// Of the tests that failed.
    pub test_logs: Vec<PathBuf>,
    /// The first one.
    pub other_error: Option<BuildError>,
    pub result: BuildResult,
    pub flags: Vec<String>,
    pub is_empty: bool,
    /// When its file was written. A stream has no time.
    pub time: Option<SystemTime>,
    omitted_links: usize,
    overlong_lines: usize,
    /// The outputs whose link failed more than once, and not in the same way.
    superseded: Vec<PathBuf>,
}

impl Log {
    pub fn read(input: impl Read) -> Result<Self> {
        let _phase = tracing::debug_span!("log").entered();
        let mut parser = LogParser::default();
        let totals =
            cleaning::for_each(input, Interest::NearKeywords, &mut |line| parser.read(line))?;
        parser.end_compile();
        let mut log = parser.log;
        log.is_empty = totals.bytes == 0;
        log.overlong_lines = totals.overlong_lines;
        log.links.truncate(MAX_LINKS);
        log.keep_latest_failures();
        // A configure script's probes fail in an action that succeeds.
        if log
            .other_error
            .as_ref()
            .is_some_and(|error| error.phase == Some(Phase::Compilation))
        {
            log.links
                .retain(|link| link.is_load || !link.is_in_good_action);
        }
        tracing::debug!(links = log.links.len(), result = ?log.result, "read");
        Ok(log)
    }

    /// Bazel repeats a link's heading at the end of a build, and a log may hold several builds.
    fn keep_latest_failures(&mut self) {
        let mut positions = foldhash::HashMap::default();
        for link in std::mem::take(&mut self.links) {
            let Some(output) = link.output.clone() else {
                self.links.push(link);
                continue;
            };
            let position = *positions
                .entry((output.clone(), link.params.clone()))
                .or_insert(self.links.len());
            match self.links.get_mut(position) {
                None => self.links.push(link),
                Some(earlier) if link.says_more_than(earlier) => {
                    if earlier.message.has_complaints() && !earlier.message.is_like(&link.message) {
                        self.superseded.push(output);
                    }
                    *earlier = link;
                }
                Some(_) => {}
            }
        }
    }

    pub fn open(path: &Path) -> Result<Self> {
        let log = Self::read(std::fs::File::open(path)?)?;
        Ok(Self {
            time: modified(path),
            ..log
        })
    }

    /// Whether it says that all went well, and nothing else.
    pub fn is_success(&self) -> bool {
        self.result == BuildResult::Succeeded && !self.has_failures() && self.other_error.is_none()
    }

    /// Of those that are no link's.
    pub fn first_error(&self) -> Option<String> {
        let mut inclusions = self.compiles.iter().flat_map(|compile| &compile.inclusions);
        let header = inclusions
            .next()
            .map(|first| format!("a compile cannot include {}", first.spelling));
        self.other_error
            .as_ref()
            .map(|error| error.text.clone())
            .or(header)
    }

    /// Whether it shows any that linkdoc explains.
    pub fn has_failures(&self) -> bool {
        !self.links.is_empty() || !self.compiles.is_empty()
    }

    /// Adds what the loader said in the failed tests' own logs, unless Bazel has printed those.
    pub fn read_test_logs(&mut self, workspace: &Workspace) {
        let paths = std::mem::take(&mut self.test_logs);
        let Some(base) = workspace
            .output_base()
            .filter(|_| self.links.iter().all(|link| !link.is_load))
        else {
            return;
        };
        for path in paths
            .iter()
            .filter(|path| path.starts_with(&base.path) && path.is_file())
        {
            match Self::open(path) {
                Ok(log) => self
                    .links
                    .extend(log.links.into_iter().filter(|link| link.is_load)),
                Err(error) => workspace.gaps.record_unread(path, error),
            }
        }
    }

    /// What it holds beyond its failed links.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.omitted_links > 0 {
            warnings.push(Warning::OmittedLinks {
                read: MAX_LINKS,
                omitted: self.omitted_links,
            });
        }
        warnings.extend(self.superseded.iter().cloned().map(Warning::EarlierFailure));
        if self.overlong_lines > 0 {
            warnings.push(Warning::OverlongLines(self.overlong_lines));
        }
        // Other errors are what Bazel says of a failed link, or the action that a loader failed in.
        if let Some(error) = &self.other_error
            && error.phase.is_some()
            && (self.links.iter().any(LoggedLink::has_heading) || !self.compiles.is_empty())
        {
            warnings.push(Warning::OtherFailure(error.text.clone()));
        }
        warnings
    }
}

impl Message {
    /// Reads all that one action wrote, with no line of Bazel's. `None` if no linker wrote it.
    pub fn of_action(text: &[u8]) -> Result<Option<Self>> {
        let link = Log::read(text)?
            .links
            .into_iter()
            .find(|link| !link.is_load);
        Ok(link.map(|link| Self {
            has_ending: true,
            ..link.message
        }))
    }

    /// The same, for an action that is known to be a link, so that any text is the linker's.
    pub fn of_link(text: &[u8]) -> Result<Self> {
        let mut parser = LogParser::default();
        parser.start_link(LoggedLink::default());
        cleaning::for_each(text, Interest::Everything, &mut |line| parser.read(line))?;
        let message = parser.log.links.swap_remove(0).message;
        Ok(Self {
            has_ending: true,
            ..message
        })
    }
}

#[derive(Default)]
struct LogParser {
    log: Log,
    compile: OpenCompile,
    /// A linker's lines still belong to the last link.
    is_in_link: bool,
    /// These lines are the command that `--verbose_failures` prints.
    is_in_command: bool,
    is_in_good_action: bool,
    /// One has spoken, perhaps in a line that opened no link.
    has_cross_linker: bool,
    /// rustc has failed, and has yet to say whether in its link.
    rust_action: Option<LoggedLink>,
    above: symbols::Above,
    /// Lines of a linker's that are not known to be errors, until its driver says that it failed.
    unclaimed: Vec<String>,
    /// GNU ld has not found the library with this soname, which that one needs.
    unfound: Vec<(String, Place)>,
}

impl LogParser {
    fn read(&mut self, line: &str) {
        if self.read_gate(line) || self.read_compile(line) || self.read_bazel(line) {
            self.above = symbols::Above::Nothing;
            return;
        }
        let is_known = self.read_remark(line)
            || self.read_loader(line)
            || self.read_symbols(line)
            || self.read_refusal(line);
        if is_known {
            self.learn_linker(line);
        } else if !self.read_continuation(line) {
            self.read_other(line);
        }
    }

    fn start_link(&mut self, link: LoggedLink) {
        self.end_link();
        // One more than the limit is kept, to take the lines of each that is left out.
        if self.log.links.len() >= MAX_LINKS {
            self.log.links.truncate(MAX_LINKS);
            self.log.omitted_links += 1;
        }
        self.log.links.push(link);
        self.is_in_link = true;
    }

    /// Bazel prints an action's output whole, so its next line shows that the linker's message is over.
    fn end_link(&mut self) {
        if let Some(link) = self.open_link()
            && link.has_heading()
        {
            link.message.has_ending = true;
        }
        self.is_in_link = false;
        self.is_in_command = false;
        self.unclaimed.clear();
    }

    fn open_link(&mut self) -> Option<&mut LoggedLink> {
        if self.is_in_link {
            self.log.links.last_mut()
        } else {
            None
        }
    }

    /// The link that the current line belongs to. A paste may lack Bazel's own line.
    fn current(&mut self, is_load: bool) -> &mut LoggedLink {
        if self.open_link().is_none_or(|link| link.is_load != is_load) {
            self.start_link(LoggedLink {
                is_load,
                is_in_good_action: self.is_in_good_action,
                ..LoggedLink::default()
            });
        }
        let last = self.log.links.len() - 1;
        &mut self.log.links[last]
    }

    fn message(&mut self) -> &mut Message {
        &mut self.current(false).message
    }
}

/// A pattern that is compiled when a line first gets far enough to need it.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$text).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;
