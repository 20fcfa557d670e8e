//! A link's line, from a params file, a build event or Bazel, with the driver that ran it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use super::{Link, Reader};
use crate::bazel::{Configuration, OutputPath};
use crate::label::{Label, SourcePath};
use crate::link::{Driver, LinkLine, Linker, OwnDriver, read_arguments, replay};
use crate::source::Sources;

impl Reader<'_> {
    /// `named` is the driver that a log gives.
    pub(super) fn params_line(&self, path: &Path, named: Option<&Path>) -> Result<LinkLine> {
        tracing::debug!("reading {}", path.display());
        let workspace = self.workspace();
        let real = workspace.action_path(&path.canonicalize()?);
        let own = OutputPath::parse(&real).map(|output| output.configuration);
        let word = [b"@", path.as_os_str().as_encoded_bytes()].concat();
        let mut line = self.line_of(vec![word.into()], own.as_ref())?;
        line.driver = self.driver_of(path, &line, named);
        Ok(line)
    }

    /// A whole command, tool first. Its driver is only named, since the command may come from anywhere.
    pub(super) fn command_line(&self, mut words: Vec<BString>) -> Result<LinkLine> {
        anyhow::ensure!(!words.is_empty(), "it is empty");
        let tool = words.remove(0).to_path_lossy().into_owned();
        // Bazel 6 names the params file after the arguments that it already stands for.
        if words.len() > 1 {
            words.pop_if(|last| last.starts_with(b"@") && last.ends_with(b"-2.params"));
        }
        Ok(LinkLine {
            driver: Driver::Named(tool),
            ..self.line_of(words, None)?
        })
    }

    fn line_of(&self, words: Vec<BString>, own: Option<&Configuration>) -> Result<LinkLine> {
        let workspace = self.workspace();
        let (outputs, gaps) = (workspace.outputs.as_ref(), &workspace.gaps);
        let mut arguments = read_arguments(words, &|path| {
            let real = outputs.and_then(|outputs| outputs.unmapped(path, own, gaps));
            workspace.locate(real.as_deref().unwrap_or(path))
        })?;
        self.unmap_arguments(&mut arguments, own);
        LinkLine::parse(arguments, &|path| workspace.locate(path))
    }

    pub(super) fn aquery(
        &self,
        target: &Label,
        configuration: Option<&Configuration>,
    ) -> Result<LinkLine> {
        let bazel = self.bazel.context("--no-bazel is set")?;
        for command in bazel.link_lines(self.workspace(), target, &self.flags)? {
            // Before Bazel 8, making an archive is a `CppLink` too.
            let Ok(mut line) = self.command_line(command) else {
                continue;
            };
            let own = OutputPath::parse(&line.output).map(|output| output.configuration);
            if configuration.is_some() && own.as_ref() != configuration {
                continue;
            }
            if let Some(program) = line.driver.path()
                && self.workspace().has_own_outputs()
            {
                line.driver = self.own_driver(program);
            }
            return Ok(line);
        }
        anyhow::bail!("it has no link action")
    }

    /// A driver may be run only if this workspace's own Bazel is seen to have run it for this params file.
    fn driver_of(&self, params: &Path, line: &LinkLine, named: Option<&Path>) -> Driver {
        let workspace = self.workspace();
        let mut detected = None;
        if let Some(toolchain) = workspace.detected_toolchain()
            && named.map_or(
                toolchain
                    .link_flags
                    .iter()
                    .all(|flag| line.has_argument(flag)),
                |named| named == toolchain.driver,
            )
        {
            detected = Some(toolchain.driver.as_path());
        }
        if self.is_own_file(params) {
            let first = self.first_failed_link().filter(|link| {
                params
                    .canonicalize()
                    .is_ok_and(|real| self.names_params(link, &real))
            });
            let logged = self
                .latest_link_of(params)
                .or(first.as_ref())
                .and_then(|link| link.driver.as_deref());
            if let Some(program) = logged.or(detected) {
                return self.own_driver(program);
            }
        }
        named
            .or(detected)
            .map_or(Driver::Unknown, |program| Driver::Named(program.to_owned()))
    }

    /// Whether a file lies in the output tree that this user's Bazel made for this workspace.
    pub(super) fn is_own_file(&self, path: &Path) -> bool {
        let workspace = self.workspace();
        let (Some(outputs), Ok(real)) = (&workspace.outputs, path.canonicalize()) else {
            return false;
        };
        outputs.holds(&real) && workspace.has_own_outputs()
    }

    fn own_driver(&self, program: &Path) -> Driver {
        let workspace = self.workspace();
        let Some(outputs) = &workspace.outputs else {
            return Driver::Named(program.to_owned());
        };
        let mut drivers = self.drivers.borrow_mut();
        let driver = drivers.entry(PathBuf::from(program)).or_insert_with(|| {
            Arc::new(OwnDriver::new(
                program.to_owned(),
                workspace.locate(program),
                outputs.execroot().to_owned(),
            ))
        });
        Driver::Own(driver.clone())
    }

    pub(super) fn replay(&self, mut line: LinkLine, reported_linker: Option<Linker>) -> Link {
        line.reported_linker = reported_linker.filter(|linker| linker.is_elf());
        let workspace = self.workspace();
        let (targets, output) = (self.targets, self.named_like_target(&line.output));
        let is_over = AtomicBool::new(false);
        let read_ahead = |sources: &Sources<'_>| {
            if let Some(label) = output.as_ref().and_then(|own| targets.file_label(own)) {
                targets.preload_deps(&label);
            }
            sources.read_until(&is_over);
        };
        let replay = std::thread::scope(|scope| {
            let replay = replay(&line, &|path| workspace.locate(path), || {
                if let Some(sources) = self.sources {
                    scope.spawn(|| read_ahead(sources));
                }
            });
            is_over.store(true, Relaxed);
            replay
        });
        Link { line, replay }
    }

    /// A program's path in `bazel-out`, as the path that its target's label has in the checkout.
    pub(super) fn named_like_target(&self, program: &Path) -> Option<SourcePath> {
        let output = OutputPath::parse(program)?;
        let repositories = &self.workspace().repositories;
        Some(SourcePath {
            repository: repositories.of_directory(&output.repository),
            path: output.path.trim_end_matches(".exe").into(),
        })
    }
}
