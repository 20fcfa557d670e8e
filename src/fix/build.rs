//! The user's own Bazel command, as a round's attempt.

use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::{Attempt, Round};
use crate::bazel::{
    Bazel, BuildCommand, Echo, Outcomes, Targets, Verb, Workspace, takes_next_word,
};
use crate::failure::Reader;
use crate::failure::log::{BuildResult, Log};

const BUILD_FAILED: i32 = 1;
const TESTS_FAILED: i32 = 3;
const NO_TESTS: i32 = 4;

pub struct Build {
    /// Any that were typed before the command.
    pub startup_options: Vec<String>,
    command: BuildCommand,
    arguments: Vec<String>,
    log: Option<Log>,
    outcomes: Outcomes,
    /// In the latest run all was built, and still the tests did not pass. It completes a sentence.
    pub test_trouble: Option<&'static str>,
}

impl Build {
    /// People paste what they ran: arguments alone, `test //x`, or `bazel run //x -- --port=1`.
    pub fn new(words: &[String]) -> Self {
        let has_program = words.len() > 1 && matches!(words[0].as_str(), "bazel" | "bazelisk");
        let words = &words[usize::from(has_program)..];
        let start = words
            .iter()
            .position(|word| BuildCommand::named(word).is_some())
            .filter(|start| (has_program || *start == 0) && start + 1 < words.len());
        let (startup_options, command, rest) = match start {
            Some(start) => (
                &words[..start],
                BuildCommand::named(&words[start]),
                &words[start + 1..],
            ),
            None => (&words[..0], None, words),
        };
        let command = command.unwrap_or(BuildCommand::Build);
        let end = if command == BuildCommand::Run {
            end_of_target(rest)
        } else {
            rest.len()
        };
        Self {
            startup_options: startup_options.to_vec(),
            command,
            arguments: rest[..end].to_vec(),
            log: None,
            outcomes: Outcomes::default(),
            test_trouble: None,
        }
    }
}

/// What follows the target of `bazel run` is the program's, if a `--` or no option starts it.
fn end_of_target(words: &[String]) -> usize {
    let mut has_target = false;
    for (position, word) in words.iter().enumerate() {
        let is_value = position > 0 && takes_next_word(&words[position - 1]);
        if word == "--" || (has_target && !word.starts_with('-') && !is_value) {
            return position;
        }
        has_target |= word.starts_with(['/', ':', '@']) && !is_value;
    }
    words.len()
}

impl Attempt for Build {
    fn arguments(&self, workspace: &Workspace) -> Vec<String> {
        let mut implied = Vec::new();
        if self.command.verb() == Verb::Test {
            implied = workspace.bazelrc.test_flags();
        }
        if self.command == BuildCommand::Coverage {
            implied.push("--collect_code_coverage".into());
        }
        [implied, self.arguments.clone()].concat()
    }

    fn run(&mut self, bazel: &Bazel, workspace: &Workspace, echo: Echo) -> Result<()> {
        let mut arguments = vec!["--keep_going".to_owned()];
        // A tool's link is no target of the command. The first build may have too many actions to list.
        if echo == Echo::Nothing {
            arguments.push("--build_event_publish_all_actions".into());
        }
        // With a script to write, Bazel builds the program and does not start it.
        let script = tempfile::NamedTempFile::new()?;
        if self.command == BuildCommand::Run {
            arguments.push(format!("--script_path={}", script.path().display()));
        }
        arguments.extend_from_slice(&self.arguments);
        self.outcomes = Outcomes::default();
        let run = bazel.build_with_events(workspace, self.command, &arguments, echo, |event| {
            self.outcomes.read(event, workspace)
        })?;
        let mut log = Log::read(&*run.log)?;
        let complaint = log
            .other_error
            .as_ref()
            .map_or(String::new(), |error| format!(": {}", error.text));
        ensure!(
            matches!(
                run.exit_code,
                Some(0 | BUILD_FAILED | TESTS_FAILED | NO_TESTS)
            ),
            "Bazel did not run the build to its end{complaint}"
        );
        self.test_trouble = match run.exit_code {
            Some(TESTS_FAILED) => Some("a test fails"),
            Some(NO_TESTS) => Some("it has no test"),
            _ => None,
        };
        log.time = Some(SystemTime::now());
        if run.exit_code == Some(TESTS_FAILED) {
            // What a test prints of a link or a compile of its own is no failure of the build.
            log.links.retain(|link| link.is_load);
            log.compiles.clear();
            log.read_test_logs(&workspace.refreshed());
        }
        let fails_to_load = run.exit_code == Some(TESTS_FAILED) && log.has_failures();
        log.result = if run.exit_code == Some(BUILD_FAILED) || fails_to_load {
            BuildResult::Failed
        } else {
            BuildResult::Succeeded
        };
        self.log = Some(log);
        Ok(())
    }

    fn read(&mut self, targets: &Targets<'_>, bazel: &Bazel) -> Result<Round> {
        let mut round = Round {
            outcomes: std::mem::take(&mut self.outcomes),
            ..Round::default()
        };
        if let Some(log) = self.log.take()
            && log.result != BuildResult::Succeeded
        {
            round.first_error = log.first_error();
            round.failures =
                Reader::new(targets, Some(bazel), &self.arguments(targets.workspace)).log(log);
        }
        Ok(round)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_command_as_people_paste_it() {
        use BuildCommand::{Coverage, Run, Test};
        for (typed, startup, command, arguments) in [
            ("-c opt //x", "", BuildCommand::Build, "-c opt //x"),
            ("test", "", BuildCommand::Build, "test"),
            ("coverage //x", "", Coverage, "//x"),
            (
                "bazel --output_base /o test //x",
                "--output_base /o",
                Test,
                "//x",
            ),
            (
                "run --platforms //p //x -c opt -- --port=1",
                "",
                Run,
                "--platforms //p //x -c opt",
            ),
            ("bazel run //x input.txt", "", Run, "//x"),
            ("run app -- //x", "", Run, "app"),
        ] {
            let build = Build::new(&Vec::from_iter(typed.split(' ').map(str::to_owned)));
            let read = (
                build.startup_options.join(" "),
                build.command,
                build.arguments.join(" "),
            );
            assert_eq!(read, (startup.into(), command, arguments.into()), "{typed}");
        }
    }
}
