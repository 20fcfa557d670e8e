//! Bazel's own lines. No pattern is anchored, so a timestamp or another prefix does no harm.

use std::path::PathBuf;

use super::gate::failed_check;
use super::{BuildError, BuildResult, LogParser, LoggedLine, LoggedLink, Phase, pattern};
use crate::bazel::PARAMS_PATTERN;

/// rustc links in the action that compiles.
pub(super) const RUSTC_HEADING: &str = "Compiling Rust ";
/// Words that show which phase an error comes from, the most telling first.
const PHASES: [(Phase, &[&str]); 5] = [
    (
        Phase::Compilation,
        &["Compiling ", "compilation of rule", "executing CppCompile"],
    ),
    (Phase::Execution, &["Executing genrule", "failed: (Exit"]),
    (
        Phase::Loading,
        &[
            "repository mapping",
            "error loading package",
            "Error loading",
            "WORKSPACE:",
            "MODULE.bazel:",
            "fetch of repository",
            "Skipping '",
            "syntax error",
            "contains errors",
        ],
    ),
    (
        Phase::Analysis,
        &[
            "Analysis",
            "no such target",
            "no such package",
            "not visible",
            "Visibility error",
            "testonly target",
            "cycle in dependency",
            " rule //",
        ],
    ),
    (Phase::StartUp, &["Unrecognized option", "Config value"]),
];
/// Bazel or its client dying, with no `ERROR:` in front.
const CRASHES: [&str; 4] = [
    "FATAL: ",
    "Server terminated abruptly",
    "Bazel caught ",
    "Build interrupted",
];
/// Other tools, which a genrule may run, say "Build completed" too.
const CLOSINGS: [&str; 4] = [
    "Build did NOT complete",
    "INFO: Build completed successfully",
    "Build completed successfully, ",
    "Build completed, ",
];
/// What only the start of a build prints.
const OPENINGS: [&str; 5] = [
    "INFO: Invocation ID",
    "Computing main repo mapping",
    "Loading: ",
    "Analyzing: ",
    "INFO: Analyzed ",
];
/// What Bazel prints once an action's output is over.
const AFTER_OUTPUT: [&str; 4] = [
    " failed to build",
    "INFO: ",
    "WARNING: ",
    "Use --verbose_failures",
];

impl BuildError {
    pub fn of(text: &str) -> Self {
        let phase = PHASES
            .iter()
            .find(|(_, words)| words.iter().any(|word| text.contains(word)));
        Self {
            phase: phase.map(|(phase, _)| *phase),
            text: text.to_owned(),
        }
    }
}

impl LoggedLink {
    /// From the reason that Bazel gives for a failed action, if that is a link.
    pub fn in_reason(reason: &str) -> Option<Self> {
        let (params, driver) = params_in(reason).unzip();
        // Bazel 6 does not name the kind of action.
        let is_link = reason.contains("executing CppLink ")
            || (reason.contains("executing command") && reason.contains("-2.params"));
        is_link.then(|| Self {
            target: target_in(reason),
            params,
            driver: driver.flatten(),
            ..Self::default()
        })
    }
}

/// The params file in a command, and the driver that it is given to.
fn params_in(line: &str) -> Option<(PathBuf, Option<PathBuf>)> {
    if !line.contains(".params") {
        return None;
    }
    let found =
        pattern!(format!(r"(?:([^\s'(]+) '?)?(-Wl,)?@({PARAMS_PATTERN})")).captures(line)?;
    // In old logs the params file is only the linker's, and other options stand before it.
    let driver = found
        .get(1)
        .filter(|tool| found.get(2).is_none() && !tool.as_str().starts_with('-'));
    Some((
        found[3].replace('\\', "/").into(),
        driver.map(|tool| tool.as_str().into()),
    ))
}

pub(super) fn declared_at(line: &str) -> Option<LoggedLine> {
    let found = pattern!(r"(\S*BUILD(?:\.bazel)?):([0-9]+):[0-9]+: ").captures(line)?;
    Some((found[1].into(), found[2].parse().ok()?))
}

pub fn target_in(line: &str) -> Option<String> {
    let found = pattern!(r"\(from (?:\S+ rule )?target ([^)]+)\)").captures(line)?;
    Some(found[1].to_owned())
}

fn link_in(line: &str) -> Option<LoggedLink> {
    failed_link(line)
        .or_else(|| failed_action(line, ": GoLink "))
        .or_else(|| failed_check(line))
}

pub(super) fn is_link_heading(line: &str) -> bool {
    link_in(line).is_some() || LoggedLink::in_reason(line).is_some()
}

impl LogParser {
    /// Returns whether the line is one of Bazel's.
    pub(super) fn read_bazel(&mut self, line: &str) -> bool {
        if line.contains("INFO: ") || line.contains("ERROR: ") {
            self.is_in_good_action = line.contains("INFO: From ");
        }
        if let Some(link) = link_in(line) {
            self.start_link(link);
            self.read_command(line);
        } else if CLOSINGS.iter().any(|words| line.contains(words)) {
            self.end_link();
            self.read_closing(line);
        } else if let Some(error) = error_in(line) {
            self.end_link();
            self.add_error(error);
            self.rust_action = failed_action(line, RUSTC_HEADING);
        } else if line.contains("error: linking with `")
            && let Some(link) = self.rust_action.take()
        {
            self.log
                .other_error
                .take_if(|error| error.text.contains(RUSTC_HEADING));
            self.start_link(link);
        } else if self.is_in_link {
            return self.read_below_heading(line);
        } else if self.log.result == BuildResult::Succeeded
            && OPENINGS.iter().any(|words| line.contains(words))
        {
            self.log.result = BuildResult::Unfinished;
        } else {
            return false;
        }
        true
    }

    fn read_closing(&mut self, line: &str) {
        if !line.contains("Build completed") || line.contains("FAILED") {
            // Only tests have failed, so any compiler's words are a test's.
            if line.contains("Build completed") && self.log.result != BuildResult::Failed {
                self.log.compiles.clear();
            }
            self.log.result = BuildResult::Failed;
            if line.contains("Build completed") {
                self.add_error(line.trim());
            }
        } else if self.log.other_error.as_ref().is_some_and(ends_a_build) {
            self.log.result = BuildResult::Failed;
        } else if self.log.result != BuildResult::Failed {
            self.log.result = BuildResult::Succeeded;
            // Bazel got over this, and so did any action that printed a linker's error and succeeded.
            self.log.other_error = None;
            self.log.compiles.clear();
            self.log.links.retain(|link| {
                let has_failed = link.is_load
                    || link.message.has_complaints()
                    || link.message.unknown_error().is_some();
                link.has_heading() || (has_failed && !link.is_in_good_action)
            });
        }
    }

    pub(super) fn add_error(&mut self, text: &str) {
        let new = BuildError::of(text);
        let phase = new.phase;
        let error = self.log.other_error.get_or_insert(new);
        // The first error tells most, but a later one may be the first to show the phase.
        error.phase = error.phase.or(phase);
        if self.log.result == BuildResult::Succeeded {
            self.log.result = BuildResult::Failed;
        }
    }

    /// Bazel's lines between a failed link's heading and the linker's message, and the first after that.
    fn read_below_heading(&mut self, line: &str) -> bool {
        if line.contains("exceeds maximum size") {
            let found = pattern!(r"stderr \((.+?)\) ").captures(line);
            self.current(false).overflow = found.map(|found| found[1].into());
            return true;
        }
        if line.contains("(cd ") && line.ends_with('\\') {
            self.is_in_command = true;
        }
        if self.read_command(line) || self.is_in_command {
            self.is_in_command &= line.ends_with('\\');
            return true;
        }
        if AFTER_OUTPUT.iter().any(|words| line.contains(words)) {
            // In a log whose streams were mixed, more of the linker's lines may still follow.
            if let Some(link) = self.open_link() {
                link.message.has_ending |= link.has_heading() && link.message.has_complaints();
            }
            return !line.contains("ndefined") && !line.contains("not found");
        }
        [
            "Use --sandbox_debug",
            "# Configuration: ",
            "# Execution platform: ",
            "# Runner: ",
        ]
        .iter()
        .any(|words| line.contains(words))
            || pattern!(r"\[[0-9,]+ / [0-9,]+\] ").is_match(line)
    }

    fn read_command(&mut self, line: &str) -> bool {
        let Some((params, driver)) = params_in(line) else {
            return false;
        };
        let link = self.current(false);
        if link.params.is_none() {
            (link.params, link.driver) = (Some(params), driver);
        }
        true
    }
}

/// So that a good closing line after it belongs to another command.
fn ends_a_build(error: &BuildError) -> bool {
    error.phase.is_some() || CRASHES.iter().any(|words| error.text.starts_with(words))
}

fn error_in(line: &str) -> Option<&str> {
    // A test runner may put the same word in front of a loader's complaint.
    if line.contains("ndefined") || line.contains("Symbol not found") {
        return None;
    }
    if let Some((_, error)) = line.split_once("ERROR: ") {
        return Some(error);
    }
    CRASHES
        .iter()
        .find_map(|words| line.find(words))
        .map(|start| &line[start..])
}

/// Of another language's rules, whose headings name no output of a link.
fn failed_action(line: &str, heading: &str) -> Option<LoggedLink> {
    let (_, rest) = line.split_once(heading)?;
    Some(LoggedLink {
        target: Some(target_in(line).filter(|_| rest.contains(" failed"))?),
        declared_at: declared_at(line),
        ..LoggedLink::default()
    })
}

fn failed_link(line: &str) -> Option<LoggedLink> {
    const ACTION: &str = r"Linking (?:of rule '([^']+)'|(.+?))(?: \[for [a-z]+\])? failed";
    if !line.contains("Linking ") || !line.contains(" failed") {
        return None;
    }
    let found = pattern!(ACTION).captures(line)?;
    let mut link = LoggedLink {
        target: found
            .get(1)
            .map(|label| label.as_str().to_owned())
            .or(target_in(line)),
        output: found.get(2).map(|output| output.as_str().into()),
        declared_at: declared_at(line),
        ..LoggedLink::default()
    };
    if line.contains("failed: (Killed)") || line.contains("failed: (Exit 137)") {
        link.message.killed = Some("the link action was killed".to_owned());
    }
    Some(link)
}
