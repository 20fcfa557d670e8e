//! What the workspace's latest build left on disk: its log, or failing that, each failed action's standard error.

use std::cell::Cell;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::log::{BuildError, Log, LoggedLink, Message};
use super::reconcile::{Agreement, agreement};
use super::{Ending, Failure, Link, Reader, Stage};
use crate::bazel::{Downloads, Invocation, OutputTree, Place, Verb, modified};
use crate::binary::read_file;
use crate::evidence::{Assumption, Assumptions};
use crate::label::{Label, Package};
use crate::link::Trouble;

/// A linker's message with no line of Bazel's, so nothing says which link it is of.
pub(super) struct ActionError {
    message: Message,
    time: Option<SystemTime>,
    /// A link has been found for it.
    is_claimed: Cell<bool>,
}

impl Reader<'_> {
    pub(super) fn latest_log(&self) -> Option<&Log> {
        let workspace = self.workspace();
        let log = self.latest_log.get_or_init(|| {
            let path = workspace.last_build_log()?;
            tracing::debug!("reading {}", path.display());
            Log::open(&path)
                .inspect_err(|error| workspace.gaps.record_unread(&path, error))
                .ok()
        });
        log.as_ref()
    }

    /// The failure of this params file's link in the latest build's log.
    pub(super) fn latest_link_of(&self, params: &Path) -> Option<&LoggedLink> {
        let log = self.latest_log()?;
        if modified(params) > log.time {
            return None;
        }
        let real = params.canonicalize().ok()?;
        log.links.iter().find(|link| self.names_params(link, &real))
    }

    /// `params` is a real path.
    pub(super) fn names_params(&self, link: &LoggedLink, params: &Path) -> bool {
        let named = link.params.as_ref();
        named.is_some_and(|named| self.workspace().locate(&self.unmapped(named, None)) == params)
    }

    /// Whether a logged link is the one that the latest build's own log has for this params file.
    pub(super) fn is_latest(&self, params: &Path, logged: &LoggedLink) -> bool {
        let Some(own) = self.latest_link_of(params) else {
            return false;
        };
        let names = own.message.symbols.iter().map(|symbol| &symbol.spelled);
        names.eq(logged.message.symbols.iter().map(|symbol| &symbol.spelled))
    }

    /// `None` where the tree has no folder for them.
    fn action_errors(&self) -> Option<&[ActionError]> {
        self.action_errors
            .get_or_init(|| self.read_action_errors())
            .as_deref()
    }

    fn read_action_errors(&self) -> Option<Vec<ActionError>> {
        let workspace = self.workspace();
        let mut errors = Vec::new();
        for path in workspace.action_errors()? {
            match read_file(&path).and_then(|text| Message::of_action(&text)) {
                Ok(Some(mut message)) => {
                    self.unmap_message(&mut message, None);
                    tracing::debug!("a linker wrote {}", path.display());
                    errors.push(ActionError {
                        message,
                        time: modified(&path),
                        is_claimed: Cell::new(false),
                    });
                }
                Ok(None) => {}
                Err(error) => workspace.gaps.record_unread(&path, error),
            }
        }
        Some(errors)
    }

    /// Those that the log, if there is one, does not already give to a link.
    fn unclaimed_errors(&self) -> Vec<&ActionError> {
        if self.latest_log().is_some() {
            return Vec::new();
        }
        self.action_errors()
            .into_iter()
            .flatten()
            .filter(|error| !error.is_claimed.get())
            .collect()
    }

    /// Whether a failure has its message from one of them.
    pub(super) fn was_claimed(&self, failure: &Failure) -> bool {
        let mut errors = self.action_errors.get().into_iter().flatten().flatten();
        errors.any(|error| error.is_claimed.get() && error.time == failure.time)
    }

    /// A link with the message that the latest build left for it, or with none.
    pub(super) fn with_action_error(&self, link: Link, params: &Path) -> Failure {
        let workspace = self.workspace();
        let errors = self.unclaimed_errors();
        if errors.is_empty() || workspace.locate(&link.line.output).exists() {
            return self.without_message(link, Some(params));
        }
        let mut with_their_linker = None;
        if let Some(linker) = errors[0].message.linker
            && linker != link.replay.linker()
            && link.replay.toolchain.linker_is_assumed
        {
            with_their_linker = Some(self.replay(link.line.clone(), Some(linker)));
        }
        let compared = with_their_linker.as_ref().unwrap_or(&link);
        let Some(error) = self.error_for(compared, params, &errors) else {
            return self.without_message(link, Some(params));
        };
        error.is_claimed.set(true);
        let logged = LoggedLink {
            message: error.message.clone(),
            ..LoggedLink::default()
        };
        Failure {
            time: error.time,
            ..self.with_message(Some(with_their_linker.unwrap_or(link)), logged)
        }
    }

    fn error_for<'e>(
        &self,
        link: &Link,
        params: &Path,
        errors: &[&'e ActionError],
    ) -> Option<&'e ActionError> {
        let workspace = self.workspace();
        let mut plausible = Vec::new();
        for error in errors
            .iter()
            .filter(|error| error.message.checked.is_none())
        {
            // A copied tree keeps no times.
            if workspace.has_own_outputs() && error.time < modified(params) {
                continue;
            }
            match agreement(link, &error.message, workspace) {
                Agreement::Exact => return Some(error),
                Agreement::Plausible => plausible.push(*error),
                _ => {}
            }
        }
        // A message that would fit many links goes only to one of those that were last to fail.
        let error = plausible.first()?;
        let failed = workspace
            .outputs
            .as_ref()?
            .params_without_output(&workspace.gaps);
        let real = params.canonicalize().ok()?;
        let recent = self.action_errors()?.len();
        if failed.iter().take(recent).any(|path| *path == real) {
            Some(error)
        } else {
            None
        }
    }

    /// The latest build's failure of a target, from a message that names the target's own object.
    pub(super) fn action_error_of(&self, target: &Label) -> Option<Failure> {
        let errors = self.unclaimed_errors();
        let is_only_failure = errors.len() == 1
            && self
                .first_failed_link()
                .is_some_and(|link| self.logged_target(&link).as_ref() == Some(target));
        let error = errors.into_iter().find(|error| {
            let checked = error.message.checked.as_ref();
            let mut named = error
                .message
                .places()
                .map(|place| self.targets.label_of(place))
                .chain(
                    [checked.and_then(|text| self.workspace().label(text, &Package::default()))],
                );
            is_only_failure || named.any(|label| label.as_ref() == Some(target))
        })?;
        let logged = LoggedLink {
            target: Some(target.to_string()),
            message: error.message.clone(),
            ..LoggedLink::default()
        };
        let mut failure = self.logged(logged, error.time);
        self.tie_to_latest_build(&mut failure);
        Some(failure)
    }

    pub(super) fn latest(&self) -> Result<Vec<Failure>> {
        let workspace = self.workspace();
        let outputs = workspace.outputs.as_ref().context(
            "there is no bazel-out here; run this in a workspace after a failed build, \
             or give a log or a params file",
        )?;
        let mut failures = match self.latest_log() {
            Some(log) => self.log(log.clone()),
            None => match self.log_of_repeat() {
                Some(log) => self.log(log),
                None => self.without_log(outputs)?,
            },
        };
        for failure in &mut failures {
            self.tie_to_latest_build(failure);
        }
        Ok(failures)
    }

    /// `bazel run @linkdoc` removes what the failed build printed. Unless that left a params file, only building again brings it back.
    fn log_of_repeat(&self) -> Option<Log> {
        let build = self.last_build().filter(|build| build.failure.is_some())?;
        let params = self.first_failed_link().and_then(|link| link.params);
        let workspace = self.workspace();
        if !workspace.has_lost_traces()
            || params.is_some_and(|path| workspace.locate(&self.unmapped(&path, None)).exists())
        {
            return None;
        }
        let log = self
            .bazel?
            .repeat(workspace, build)
            .and_then(|text| Log::read(&*text));
        log.inspect_err(|error| tracing::debug!("the build was not repeated: {error:#}"))
            .ok()
    }

    fn without_log(&self, outputs: &OutputTree) -> Result<Vec<Failure>> {
        const NO_TRACE: &str = "no failed link has left a trace, and no log shows how the latest build ended; \
             run `bazel build ... 2>&1 | linkdoc explain -`";
        let reason = self.last_build().and_then(|build| build.failure.as_deref());
        // Any params file that is left may be of a much earlier build.
        ensure!(
            self.first_failed_link().is_some() || !self.workspace().has_lost_traces(),
            NO_TRACE
        );
        let mut failures = self.with_params_files(outputs);
        let mut first = self.first_failed_link().filter(|link| {
            let target = self.logged_target(link);
            failures.iter().all(|failure| failure.target != target)
        });
        let errors = self.unclaimed_errors();
        for error in &errors {
            // Among several messages, nothing says which is that link's.
            let heading = first.take_if(|_| errors.len() == 1 && error.message.checked.is_none());
            let is_placed = heading.is_some() || error.message.checked.is_some();
            let logged = LoggedLink {
                message: error.message.clone(),
                ..heading.unwrap_or_default()
            };
            let mut failure = self.logged(logged, error.time);
            if !is_placed {
                failure.assumptions.add(Assumption::LogOnly);
            }
            failures.push(failure);
        }
        failures.extend(self.latest_compiles());
        if failures.is_empty()
            || self
                .last_build()
                .is_some_and(|build| build.verb() == Verb::Test)
        {
            let mut tests = Log::default();
            tests.test_logs = outputs.failed_test_logs(&self.workspace().gaps);
            tests.read_test_logs(self.workspace());
            failures.extend(
                tests
                    .links
                    .into_iter()
                    .map(|link| self.logged(link, outputs.last_build_start())),
            );
        }
        if failures.is_empty() {
            // Outside a sandbox, the reason names neither the target nor the command.
            let reason = reason
                .filter(|reason| first.is_some() || !reason.contains("CppLink"))
                .context(NO_TRACE)?;
            failures.push(match first {
                Some(link) => self.logged(link, None),
                None => Failure::elsewhere(Some(BuildError::of(
                    reason.lines().next().unwrap_or(reason),
                ))),
            });
        }
        Ok(failures)
    }

    fn with_params_files(&self, outputs: &OutputTree) -> Vec<Failure> {
        let error_count = self.action_errors().map(<[_]>::len);
        let (mut failures, mut deferred) = (Vec::new(), Vec::new());
        let mut take = |link, params: &Path| {
            let mut failure = self.with_action_error(link, params);
            self.set_params(&mut failure, params);
            // One that no message fits is of an earlier build.
            let is_earlier = error_count.is_some() && failure.ending != Ending::Failed;
            if !is_earlier && !self.is_hidden_by_cache(&failure) {
                failures.push(failure);
            }
        };
        let all = outputs.params_without_output(&self.workspace().gaps);
        for (position, params) in all.iter().enumerate() {
            let errors = self.unclaimed_errors();
            let has_enough =
                |count| errors.is_empty() || (position >= count && errors.len() <= deferred.len());
            if error_count.is_some_and(has_enough) {
                break;
            }
            let link = match self.params_line(params, None) {
                Ok(line) => self.replay(line, None),
                // Other actions have params files too.
                Err(error) => {
                    tracing::debug!("skipped {}: {error:#}", params.display());
                    continue;
                }
            };
            // A link that a message merely could be of must not take it from one that it fits exactly.
            let fits = |error: &&ActionError| {
                agreement(&link, &error.message, self.workspace()) == Agreement::Exact
            };
            if errors.is_empty() || errors.iter().any(fits) {
                take(link, params);
            } else {
                deferred.push((link, params));
            }
        }
        for (link, params) in deferred {
            take(link, params);
        }
        failures.sort_by_key(|failure| failure.target.clone());
        failures
    }

    /// The user's latest build, if it was made in this workspace's own output base.
    pub(super) fn last_build(&self) -> Option<&Invocation> {
        let workspace = self.workspace();
        let build = self.last_build.get_or_init(|| {
            let base = workspace
                .output_base()
                .filter(|_| workspace.has_own_outputs());
            Invocation::last_build(base?)
        });
        build.as_ref()
    }

    /// The server's own log names one failed action, without what that printed.
    pub(super) fn first_failed_link(&self) -> Option<LoggedLink> {
        LoggedLink::in_reason(self.last_build()?.failure.as_deref()?)
    }

    pub(super) fn tie_to_latest_build(&self, failure: &mut Failure) {
        let Some(build) = self.last_build() else {
            return;
        };
        failure.invocation = Some(build.clone());
        if failure.stage == Stage::Check {
            // The aspect has read the objects, wherever they are.
            failure.assumptions = Assumptions::default();
        }
        if failure.flags.is_empty() {
            failure.flags.clone_from(&build.flags);
        }
    }

    /// Whether all that speaks against a link is that files are not on disk, which a cache may just have kept.
    pub(super) fn is_hidden_by_cache(&self, failure: &Failure) -> bool {
        let lacks_files = failure.ending == Ending::NoOutput && !failure.has_complaints()
            || failure.bad_inputs.iter().any(|input| {
                input.problem.trouble == Trouble::Absent
                    && Place::parse(&input.problem.name).is_output()
            });
        if failure.ending == Ending::Failed || !lacks_files {
            return false;
        }
        let latest = self.last_build().map_or(&[][..], |build| &build.flags);
        Downloads::of(self.workspace(), &[latest, &self.flags].concat()) != Downloads::All
    }
}
