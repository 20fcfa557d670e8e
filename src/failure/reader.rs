//! Finds the failures that an input stands for, and the link line of each.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use super::log::{Log, LoggedLink};
use super::{Failure, Input, Stage};
use crate::bazel::{Bazel, OutputPath, OutputTree, Targets, Workspace, modified};
use crate::binary;
use crate::label::{Label, Package, Repository};
use crate::link::{LinkLine, read_arguments};

/// Makes failures out of inputs.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub targets: &'a Targets<'a>,
    pub bazel: Option<&'a Bazel>,
    /// The failed build's flags, if the user gave them.
    pub flags: &'a [String],
}

impl<'a> Reader<'a> {
    pub(super) fn workspace(&self) -> &'a Workspace {
        self.targets.workspace
    }

    pub fn read(&self, input: Input) -> Result<Vec<Failure>> {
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
                    self.workspace().locate(&given)
                };
                ensure!(path.exists(), "{}: there is no such file", given.display());
                Ok(vec![
                    self.params(&path)
                        .with_context(|| given.display().to_string())?,
                ])
            }
        }
    }

    pub fn log(&self, log: Log) -> Vec<Failure> {
        if log.links.is_empty() {
            let (phase, error) = log.other_error.unwrap_or_default();
            return Vec::from_iter((log.succeeded != Some(true)).then(|| Failure {
                stage: Stage::Earlier { phase, error },
                ..Failure::default()
            }));
        }
        let flags = if self.flags.is_empty() {
            &log.flags
        } else {
            self.flags
        };
        let reader = Reader { flags, ..*self };
        let mut failures: Vec<_> = log
            .links
            .into_iter()
            .map(|link| reader.logged(link))
            .collect();
        // With --keep_going, links fail in any order.
        failures.sort_by_key(|failure| failure.target.clone());
        failures
    }

    /// Reads a link line: the whole command if `tool_is_first`, else its arguments.
    pub(super) fn parse_line(
        &self,
        mut words: Vec<BString>,
        tool_is_first: bool,
        driver: Option<PathBuf>,
    ) -> Result<LinkLine> {
        let workspace = self.workspace();
        let locate = |path: &Path| workspace.locate(path);
        let tool = (tool_is_first && !words.is_empty())
            .then(|| words.remove(0).to_path_lossy().into_owned());
        // Bazel 6 names the params file after the arguments that it already stands for.
        if words.len() > 1 {
            words.pop_if(|last| last.starts_with(b"@") && last.ends_with(b"-2.params"));
        }
        let driver = tool
            .or(driver)
            .or_else(|| self.workspace().detected_driver());
        LinkLine::parse(&read_arguments(words, &locate)?, driver, &locate)
    }

    pub(super) fn params_line(&self, path: &Path, driver: Option<PathBuf>) -> Result<LinkLine> {
        self.parse_line(
            vec![[b"@", path.as_os_str().as_encoded_bytes()].concat().into()],
            false,
            driver,
        )
    }

    fn params(&self, path: &Path) -> Result<Failure> {
        let line = self.params_line(path, None)?;
        let shown = path.canonicalize().map_or_else(
            |_| path.to_owned(),
            |real| {
                self.workspace()
                    .place(&binary::ObjectFile::whole(&real))
                    .path
            },
        );
        Ok(Failure {
            params: Some(shown),
            ..self.assemble(Some(line), LoggedLink::default(), false)
        })
    }

    fn logged(&self, mut logged: LoggedLink) -> Failure {
        if logged.is_load {
            return self.logged_load(logged);
        }
        if let Some(Ok(text)) = logged.overflow.as_deref().map(binary::read_file)
            && let Ok(log) = Log::read(&*text)
        {
            logged.absorb(log);
        }
        let workspace = self.workspace();
        let named = logged
            .params
            .as_deref()
            .map(|path| workspace.locate(path))
            .filter(|path| path.is_file());
        let params = named.or_else(|| {
            self.params_below_bin(
                logged
                    .output
                    .as_deref()
                    .filter(|_| logged.params.is_none() && logged.command.is_empty())?,
            )
        });
        let from_params = params
            .as_ref()
            .map(|path| self.params_line(path, logged.driver.clone()));
        let from_event = || {
            (!logged.command.is_empty()).then(|| {
                self.parse_line(
                    logged
                        .command
                        .iter()
                        .map(|word| word.as_str().into())
                        .collect(),
                    true,
                    None,
                )
            })
        };
        let from_aquery = || {
            let target = workspace.label(logged.target.as_deref()?, &Package::default())?;
            let object = logged
                .symbols
                .iter()
                .flat_map(|symbol| &symbol.uses)
                .find_map(|used| used.place.as_ref())?;
            let configuration = OutputPath::parse(&object.path)
                .filter(|_| workspace.locate(&object.path).exists())?
                .configuration;
            self.aquery(&target, Some(&configuration)).ok().map(Ok)
        };
        let (line, warning) = match from_params.or_else(from_event).or_else(from_aquery) {
            Some(Ok(line)) => (Some(line), None),
            Some(Err(error)) => (
                None,
                Some(format!("the link line cannot be used: {error:#}")),
            ),
            None => (None, None),
        };
        let params = logged
            .params
            .clone()
            .or_else(|| Some(workspace.place(&binary::ObjectFile::whole(&params?)).path));
        let mut failure = Failure {
            params,
            ..self.assemble(line, logged, true)
        };
        failure.configuration = failure
            .configuration
            .or_else(|| Some(OutputPath::parse(failure.params.as_deref()?)?.configuration));
        failure.warnings.extend(warning);
        failure
    }

    fn params_below_bin(&self, output: &Path) -> Option<PathBuf> {
        let outputs = self.workspace().outputs.as_ref()?;
        OutputTree::newest(outputs.configurations().iter().filter_map(|configuration| {
            OutputTree::params_of(&outputs.root.join(configuration).join("bin").join(output))
        }))
    }

    fn aquery(&self, target: &Label, configuration: Option<&str>) -> Result<LinkLine> {
        let bazel = self.bazel.context("--no-bazel is set")?;
        let mode = configuration
            .and_then(OutputPath::compilation_mode)
            .filter(|_| self.flags.is_empty())
            .map(|mode| format!("--compilation_mode={mode}"));
        let commands = bazel.link_line(
            self.workspace(),
            target,
            &[self.flags, mode.as_slice()].concat(),
        )?;
        let mut lines = commands
            .into_iter()
            .filter_map(|command| self.parse_line(command, true, None).ok());
        let is_wanted = |line: &LinkLine| {
            configuration.is_none()
                || OutputPath::parse(&line.output)
                    .is_some_and(|output| Some(&*output.configuration) == configuration)
        };
        lines.find(is_wanted).context("it has no link action")
    }

    fn label(&self, text: &str) -> Result<Vec<Failure>> {
        let workspace = self.workspace();
        let here = std::env::current_dir()
            .ok()
            .zip(workspace.root.as_ref())
            .and_then(|(here, root)| Some(here.strip_prefix(root).ok()?.to_str()?.to_owned()));
        let label = workspace
            .label(
                text,
                &Package::new(&Repository::default(), &here.unwrap_or_default()),
            )
            .context("it is not a label")?;
        let outputs = workspace
            .outputs
            .as_ref()
            .context("there is no bazel-out here; build it first, or give a log")?;
        if let Some(mut log) = self.last_log() {
            log.links.retain(|link| {
                link.target
                    .as_deref()
                    .and_then(|target| workspace.label(target, &Package::default()))
                    .as_ref()
                    == Some(&label)
            });
            if !log.links.is_empty() {
                return Ok(self.log(log));
            }
        }
        let names = [
            label.name.to_string(),
            format!("{}.exe", label.name),
            format!("lib{}.so", label.name),
            format!("lib{}.dylib", label.name),
        ];
        let directories: Vec<_> = outputs
            .configurations()
            .iter()
            .filter_map(|configuration| workspace.output_directory(configuration, &label.package))
            .collect();
        match OutputTree::newest(directories.iter().flat_map(|directory| {
            names
                .iter()
                .filter_map(|name| OutputTree::params_of(&directory.join(name)))
        })) {
            Some(params) => Ok(vec![self.params(&params)?]),
            None => {
                let line = self.aquery(&label, None).context(
                    "bazel-out has no params file for it, and Bazel did not give its link line",
                )?;
                Ok(vec![self.assemble(
                    Some(line),
                    LoggedLink::default(),
                    false,
                )])
            }
        }
    }

    fn last_log(&self) -> Option<Log> {
        Log::read(File::open(Bazel::last_build_logs(self.workspace()).first()?).ok()?).ok()
    }

    fn latest(&self) -> Result<Vec<Failure>> {
        let outputs = self.workspace().outputs.as_ref().context(
            "there is no bazel-out here; run this in a workspace after a failed build, or give a log or a params file",
        )?;
        if let Some(log) = self.last_log() {
            return Ok(self.log(log));
        }
        // A failed action leaves its standard error until the next build, so a build without any had no failure.
        let actions = outputs.root.join("_tmp/actions");
        let mut errors: Vec<_> = actions
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        errors.retain(|path| {
            binary::read_file(path)
                .ok()
                .and_then(|text| Log::read(&*text).ok())
                .is_some_and(|log| !log.links.is_empty())
        });
        if actions.is_dir() && errors.is_empty() {
            return Ok(Vec::new());
        }
        // A failed link leaves its params file and no output.
        let has_no_output = |params: &PathBuf| {
            params
                .to_str()
                .and_then(|path| path.rsplit_once('-'))
                .is_some_and(|(output, _)| !Path::new(output).exists())
        };
        let mut candidates: Vec<_> = outputs
            .files(&|name| name.as_encoded_bytes().ends_with(b".params"))
            .into_iter()
            .filter(has_no_output)
            .collect();
        candidates.sort_by_key(|path| std::cmp::Reverse(modified(path)));
        let failures = candidates.iter().filter_map(|path| self.params(path).ok());
        Ok(failures
            .take(if errors.is_empty() {
                usize::MAX
            } else {
                errors.len()
            })
            .collect())
    }
}
