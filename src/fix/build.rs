//! The user's own Bazel command, as a round's attempt.

use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::{Attempt, Round};
use crate::bazel::{Bazel, Echo, Outcomes, Targets, Verb, Workspace};
use crate::failure::Reader;
use crate::failure::log::{BuildResult, Log};

const BUILD_FAILED: i32 = 1;
const TESTS_FAILED: i32 = 3;
const NO_TESTS: i32 = 4;

pub struct Build {
    /// Any that were typed before the command.
    pub startup_options: Vec<String>,
    verb: Verb,
    arguments: Vec<String>,
    log: Option<Log>,
    outcomes: Outcomes,
    /// In the latest run all was built, and still the tests did not pass. It completes a sentence.
    pub test_trouble: Option<&'static str>,
}

impl Build {
    /// People paste what they ran: arguments alone, `test //x`, or `bazel run //x -- --port=1`.
    pub fn new(words: &[String]) -> Self {
        let has_program = words
            .first()
            .is_some_and(|word| matches!(word.as_str(), "bazel" | "bazelisk"))
            && words.len() > 1;
        let words = &words[usize::from(has_program)..];
        let start = if has_program {
            words
                .iter()
                .take_while(|word| word.starts_with("--"))
                .count()
        } else {
            0
        };
        let (verb, arguments) = match &words[start..] {
            [command, rest @ ..] if !rest.is_empty() && command == "test" => (Verb::Test, rest),
            [command, rest @ ..] if !rest.is_empty() && command == "build" => (Verb::Build, rest),
            [command, rest @ ..] if !rest.is_empty() && command == "run" => {
                // What follows the target is the program's.
                let target = rest
                    .iter()
                    .position(|word| word.starts_with(['/', ':', '@']));
                let end = rest
                    .iter()
                    .position(|word| word == "--")
                    .or(target.map(|target| target + 1));
                (Verb::Build, &rest[..end.unwrap_or(rest.len())])
            }
            all => (Verb::Build, all),
        };
        Self {
            startup_options: words[..start].to_vec(),
            verb,
            arguments: arguments.to_vec(),
            log: None,
            outcomes: Outcomes::default(),
            test_trouble: None,
        }
    }
}

impl Attempt for Build {
    fn arguments(&self, workspace: &Workspace) -> Vec<String> {
        let from_rc = if self.verb == Verb::Test {
            workspace.bazelrc.test_flags()
        } else {
            Vec::new()
        };
        [from_rc, self.arguments.clone()].concat()
    }

    fn run(&mut self, bazel: &Bazel, workspace: &Workspace, echo: Echo) -> Result<()> {
        let mut arguments = vec!["--keep_going".to_owned()];
        // A tool's link is no target of the command. The first build may have too many actions to list.
        if echo == Echo::Nothing {
            arguments.push("--build_event_publish_all_actions".into());
        }
        arguments.extend_from_slice(&self.arguments);
        self.outcomes = Outcomes::default();
        let run = bazel.build_with_events(workspace, self.verb, &arguments, echo, |event| {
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
        log.result = if run.exit_code == Some(BUILD_FAILED) {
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
            round.first_error = log.other_error.as_ref().map(|error| error.text.clone());
            round.failures =
                Reader::new(targets, Some(bazel), &self.arguments(targets.workspace)).log(log);
        }
        Ok(round)
    }
}
