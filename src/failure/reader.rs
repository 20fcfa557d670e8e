//! Finds the failures that an input stands for.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

use super::latest::ActionError;
use super::log::{Log, LoggedLink, Message};
use super::reconcile::{Agreement, agreement};
use super::{Ending, Failure, Input, Link};
use crate::bazel::{Bazel, Invocation, OutputTree, Place, Targets, Workspace, modified, newest};
use crate::binary::read_file;
use crate::evidence::{Assumption, Warning};
use crate::label::{Label, Package, Repository};
use crate::link::OwnDriver;
use crate::source::Sources;

/// Makes failures out of inputs.
pub struct Reader<'a> {
    pub(super) targets: &'a Targets<'a>,
    pub(super) bazel: Option<&'a Bazel>,
    pub(super) sources: Option<&'a Sources<'a>>,
    /// The failed build's flags, where they are known.
    pub(super) flags: Vec<String>,
    pub(super) last_build: OnceCell<Option<Invocation>>,
    pub(super) latest_log: OnceCell<Option<Log>>,
    pub(super) action_errors: OnceCell<Option<Vec<ActionError>>>,
    pub(super) drivers: RefCell<HashMap<PathBuf, Arc<OwnDriver>>>,
}

impl<'a> Reader<'a> {
    pub fn new(targets: &'a Targets<'a>, bazel: Option<&'a Bazel>, flags: &[String]) -> Self {
        Self {
            targets,
            bazel,
            sources: None,
            flags: flags.to_vec(),
            last_build: OnceCell::new(),
            latest_log: OnceCell::new(),
            action_errors: OnceCell::new(),
            drivers: RefCell::default(),
        }
    }

    /// While a link is replayed, an idle core then reads what its diagnosis starts from: the link's deps, and these.
    pub fn reading_ahead(self, sources: &'a Sources<'a>) -> Self {
        Self {
            sources: Some(sources),
            ..self
        }
    }

    pub fn read_all(&self, inputs: Vec<Input>) -> Result<Vec<Failure>> {
        let mut failures = Vec::new();
        for input in inputs {
            failures.extend(self.read(input)?);
        }
        Ok(failures)
    }

    pub(super) fn workspace(&self) -> &'a Workspace {
        self.targets.workspace
    }

    pub fn read(&self, input: Input) -> Result<Vec<Failure>> {
        let _phase = tracing::debug_span!("evidence").entered();
        let failures = self.failures_of(input)?;
        ensure!(
            !failures
                .iter()
                .any(|failure| self.is_hidden_by_cache(failure)),
            "no failure of this link is on record, and its files may be only in the build's cache; \
             build again with --remote_download_outputs=all"
        );
        Ok(failures)
    }

    fn failures_of(&self, input: Input) -> Result<Vec<Failure>> {
        match input {
            Input::Latest => self.latest(),
            Input::Log(log) => Ok(self.log(log)),
            Input::Label(text) => self.label(&text).context(text),
            Input::SharedObject(path) => Ok(vec![
                self.shared_object(&path)
                    .with_context(|| path.display().to_string())?,
            ]),
            Input::Params(given) => {
                let path = if given.exists() {
                    std::path::absolute(&given)?
                } else {
                    self.workspace().locate(&self.unmapped(&given, None))
                };
                ensure!(path.exists(), "{}: there is no such file", given.display());
                Ok(vec![
                    self.params(&path)
                        .with_context(|| given.display().to_string())?,
                ])
            }
        }
    }

    /// Empty only for a log that ends in success.
    pub fn log(&self, mut log: Log) -> Vec<Failure> {
        log.read_test_logs(self.workspace());
        if log.is_success() {
            return Vec::new();
        }
        if !log.has_failures() {
            return vec![Failure {
                warnings: log.warnings(),
                ..Failure::elsewhere(log.other_error)
            }];
        }
        if self.flags.is_empty() && !log.flags.is_empty() {
            return Reader::new(self.targets, self.bazel, &log.flags).log(log);
        }
        let warnings = log.warnings();
        let mut failures: Vec<_> = log
            .links
            .into_iter()
            .map(|link| self.logged(link, log.time))
            .collect();
        failures.extend(self.compiles(log.compiles, log.time));
        // With --keep_going, links fail in any order.
        failures.sort_by_key(|failure| failure.target.clone());
        failures[0].warnings.extend(warnings);
        let named = log.failed_targets.iter();
        let labels =
            named.filter_map(|text| self.targets.workspace.label(text, &Package::default()));
        failures[0].failed_beside = labels.collect();
        failures
    }

    /// A params file, with the linker's own words if the latest build left them.
    pub(super) fn params(&self, path: &Path) -> Result<Failure> {
        let line = self.params_line(path, None)?;
        let mut failure = match self.latest_link_of(path) {
            Some(logged) => {
                let logged = self.with_overflow(logged.clone());
                let link = self.replay(line, logged.message.linker);
                let time = self.latest_log().and_then(|log| log.time);
                Failure {
                    time,
                    ..self.with_message(Some(link), logged)
                }
            }
            None => self.with_action_error(self.replay(line, None), path),
        };
        self.set_params(&mut failure, path);
        Ok(failure)
    }

    pub(super) fn set_params(&self, failure: &mut Failure, path: &Path) {
        let real = path.canonicalize().unwrap_or(path.to_owned());
        failure.params = Some(self.workspace().action_path(&real));
        failure.time = failure.time.max(modified(path));
        // Where there is no log, only the latest build's errors are on disk.
        let is_latest = self.latest_link_of(path).is_some() || self.was_claimed(failure);
        if is_latest {
            self.tie_to_latest_build(failure);
        }
    }

    fn with_overflow(&self, mut logged: LoggedLink) -> LoggedLink {
        if let Some(path) = &logged.overflow {
            match read_file(path).and_then(|text| Message::of_link(&text)) {
                Ok(message) => logged.message = message,
                Err(error) => self.workspace().gaps.record_unread(path, error),
            }
        }
        self.unmap_link(&mut logged);
        logged
    }

    pub(super) fn logged(&self, logged: LoggedLink, time: Option<SystemTime>) -> Failure {
        if logged.message.checked.is_some() {
            return Failure {
                time,
                ..self.logged_check(self.with_overflow(logged))
            };
        }
        if logged.is_load {
            return Failure {
                time,
                ..self.logged_load(logged)
            };
        }
        let mut logged = self.with_overflow(logged);
        let mut warnings = Vec::from_iter(self.adopt_consumers_log(&mut logged));
        let named = logged.params.clone();
        let from_params = self.params_for(&logged).and_then(|path| {
            let link = self.link_from_params(&path, &logged, &mut warnings)?;
            Some((link, path))
        });
        let mut failure = match from_params {
            Some((link, path)) => {
                let is_tied = named.is_some() || logged.message.has_complaints();
                let mut failure = Failure {
                    time,
                    ..self.with_message(Some(link), logged)
                };
                if self.latest_link_of(&path).is_some() {
                    failure.time = time.max(self.latest_log().and_then(|log| log.time));
                }
                self.set_params(&mut failure, &path);
                if !is_tied {
                    failure.assumptions.add(Assumption::SameLink);
                }
                failure
            }
            None => {
                let link = self.link_without_params(&logged, &mut warnings);
                Failure {
                    time,
                    params: named,
                    ..self.with_message(link, logged)
                }
            }
        };
        if failure.configuration.is_none() {
            let output = failure
                .params
                .as_deref()
                .and_then(crate::bazel::OutputPath::parse);
            failure.configuration = output.map(|output| output.configuration);
        }
        failure.warnings.extend(warnings);
        failure
    }

    /// The file that the log names, or else the newest that is named after the output.
    fn params_for(&self, logged: &LoggedLink) -> Option<PathBuf> {
        let workspace = self.workspace();
        if let Some(named) = &logged.params {
            return Some(workspace.locate(named)).filter(|path| path.is_file());
        }
        if !logged.command.is_empty() {
            return None;
        }
        let (outputs, output) = workspace.outputs.as_ref().zip(logged.output.as_ref())?;
        let configurations = outputs.configurations(&workspace.gaps);
        newest(configurations.iter().filter_map(|configuration| {
            OutputTree::params_of(&outputs.bin(configuration).join(output))
        }))
    }

    /// `None` if the file is of another link than the one in the log.
    fn link_from_params(
        &self,
        path: &Path,
        logged: &LoggedLink,
        warnings: &mut Vec<Warning>,
    ) -> Option<Link> {
        let line = match self.params_line(path, logged.driver.as_deref()) {
            Ok(line) => line,
            Err(error) => {
                warnings.push(Warning::UnusableLine(format!("{error:#}")));
                return None;
            }
        };
        let link = self.replay(line, logged.message.linker);
        let agreement = agreement(&link, &logged.message, self.workspace());
        tracing::debug!(?agreement, "the log and {}", path.display());
        let is_its_own = match agreement {
            Agreement::Exact | Agreement::Plausible => true,
            // A replay may fall short of the linker, but Bazel wrote this log and this file together.
            Agreement::OtherSymbols => self.is_latest(path, logged),
            Agreement::OtherObjects { shares_symbols } => {
                logged.params.is_some() && (shares_symbols || self.is_latest(path, logged))
            }
        };
        if !is_its_own {
            warnings.push(Warning::OtherLink(self.workspace().action_path(path)));
            return None;
        }
        Some(link)
    }

    /// From a build event, or from Bazel where the link's objects are here.
    fn link_without_params(
        &self,
        logged: &LoggedLink,
        warnings: &mut Vec<Warning>,
    ) -> Option<Link> {
        let workspace = self.workspace();
        let line = if logged.command.is_empty() {
            let target = workspace.label(logged.target.as_deref()?, &Package::default())?;
            let object = logged.message.places().find(|place| place.is_output());
            let is_here = match object {
                Some(object) => workspace.locate(&object.path).exists(),
                // A message such as that of a missing `main` names no object of the build's.
                None => self
                    .first_failed_link()
                    .is_some_and(|first| self.logged_target(&first).as_ref() == Some(&target)),
            };
            if !is_here {
                return None;
            }
            // It only adds to the log, so where Bazel declines, the log alone is used.
            let asked = self.aquery(&target, object.and_then(Place::configuration).as_ref());
            asked
                .inspect_err(|error| tracing::debug!("no link line from Bazel: {error:#}"))
                .ok()?
        } else {
            let words = logged
                .command
                .iter()
                .map(|word| word.as_str().into())
                .collect();
            self.command_line(words)
                .inspect_err(|error| warnings.push(Warning::UnusableLine(format!("{error:#}"))))
                .ok()?
        };
        let link = self.replay(line, logged.message.linker);
        match agreement(&link, &logged.message, workspace) {
            Agreement::OtherSymbols
            | Agreement::OtherObjects {
                shares_symbols: false,
            } => None,
            _ => Some(link),
        }
    }

    fn label(&self, text: &str) -> Result<Vec<Failure>> {
        let workspace = self.workspace();
        let label = workspace
            .label(text, &self.current_package())
            .context("it is not a label")?;
        let outputs = workspace
            .outputs
            .as_ref()
            .context("there is no bazel-out here; build it first, or give a log")?;
        if let Some(log) = self.latest_log() {
            let mut links = log.links.clone();
            links.retain(|link| self.logged_target(link).as_ref() == Some(&label));
            if !links.is_empty() {
                let mut failures = Vec::new();
                for link in links {
                    let mut failure = self.logged(link, log.time);
                    self.tie_to_latest_build(&mut failure);
                    failures.push(failure);
                }
                return Ok(failures);
            }
        }
        let compiles = self.compiles_under(&label);
        if !compiles.is_empty() {
            return Ok(compiles);
        }
        let mut failure = None;
        if let Some(params) = self.newest_params(outputs, &label) {
            failure = Some(self.params(&params)?);
        }
        // A toolchain that writes no params file leaves an earlier one's in place.
        if failure
            .as_ref()
            .is_none_or(|failure| failure.ending != Ending::Failed)
            && let Some(newer) = self.action_error_of(&label)
        {
            return Ok(vec![newer]);
        }
        if let Some(failure) = failure {
            return Ok(vec![failure]);
        }
        let line = self
            .aquery(&label, None)
            .context("bazel-out has no params file for it, and Bazel did not give its link line")?;
        Ok(vec![self.without_message(self.replay(line, None), None)])
    }

    pub(super) fn current_package(&self) -> Package {
        if let (Ok(here), Some(root)) = (std::env::current_dir(), &self.workspace().root)
            && let Ok(inside) = here.strip_prefix(root)
        {
            return Package::new(&Repository::default(), &inside.to_string_lossy());
        }
        Package::default()
    }

    fn newest_params(&self, outputs: &OutputTree, label: &Label) -> Option<PathBuf> {
        let workspace = self.workspace();
        let name = &label.name;
        let files = [
            name.to_string(),
            format!("{name}.exe"),
            format!("lib{name}.so"),
            format!("lib{name}.dylib"),
        ];
        let mut found = Vec::new();
        for configuration in outputs.configurations(&workspace.gaps) {
            let directory = workspace.output_directory(&configuration, &label.package)?;
            found.extend(
                files
                    .iter()
                    .filter_map(|file| OutputTree::params_of(&directory.join(file))),
            );
        }
        newest(found)
    }
}
