//! What the latest build left of its errors. Any later command removes it, so linkdoc's own put it back.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::release::COMMAND_LOG;
use super::{Invocation, OutputBase, Workspace, modified};
use crate::binary::{read_file, read_text};

const SAVED_LOG: &str = "linkdoc-last-build.log";

impl Workspace {
    /// Whether `bazel run @linkdoc` came last, so that the traces on disk are its own and not those of the build in question.
    pub fn has_lost_traces(&self) -> bool {
        self.output_base()
            .is_some_and(Invocation::has_just_run_linkdoc)
    }

    /// The file with the output of the latest build, unless a later command overwrote it.
    pub fn last_build_log(&self) -> Option<PathBuf> {
        let (base, started) = (
            self.output_base()?,
            self.outputs.as_ref()?.last_build_start(),
        );
        let mut logs = [COMMAND_LOG, SAVED_LOG]
            .map(|name| base.path.join(name))
            .into_iter();
        let log = logs.find(|log| modified(log) >= started && is_build_log(log))?;
        (!self.has_lost_traces()).then_some(log)
    }

    /// What the latest build's actions wrote to standard error. `None` where nothing shows that.
    pub fn action_errors(&self) -> Option<Vec<PathBuf>> {
        let paths = self.outputs.as_ref()?.action_errors(&self.gaps)?;
        (!self.has_lost_traces()).then_some(paths)
    }

    /// Any command overwrites the log, and a later `linkdoc explain` has to see the same failure.
    pub(super) fn keep_last_build_log(&self) {
        // Without the copy, the failure is still found from its params file.
        if let Some(log) = self.last_build_log()
            && log.ends_with(COMMAND_LOG)
            && let Err(error) = std::fs::copy(&log, log.with_file_name(SAVED_LOG))
        {
            tracing::debug!("cannot keep {}: {error}", log.display());
        }
    }
}

/// Most commands are no builds.
fn is_build_log(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| {
        // `cquery`, `aquery` and `--nobuild` close like a build, having run nothing.
        text.contains("Build did NOT complete")
            || (text.contains("Build completed") && !text.contains(" 0 processes."))
    })
}

struct KeptError {
    path: PathBuf,
    text: Vec<u8>,
    time: SystemTime,
}

/// The traces, held over a build of linkdoc's own.
pub struct Traces {
    has_log: bool,
    errors: Vec<KeptError>,
}

impl Traces {
    pub fn keep(workspace: &Workspace) -> Result<Self> {
        workspace.keep_last_build_log();
        let mut errors = Vec::new();
        for path in workspace.action_errors().unwrap_or_default() {
            let text = read_file(&path)?;
            if !text.is_empty() {
                let time = path.metadata()?.modified()?;
                errors.push(KeptError { path, text, time });
            }
        }
        Ok(Self {
            has_log: workspace.last_build_log().is_some(),
            errors,
        })
    }

    pub fn restore(self, base: &OutputBase) -> Result<()> {
        for error in self.errors {
            std::fs::write(&error.path, error.text)?;
            set_time(&error.path, error.time)?;
        }
        let (own_log, saved) = (base.path.join(COMMAND_LOG), base.path.join(SAVED_LOG));
        // It tells of a build that succeeded, which is not what the user last saw.
        if own_log.exists() {
            std::fs::remove_file(own_log)?;
        }
        if self.has_log && saved.exists() {
            set_time(&saved, SystemTime::now())?;
        }
        Ok(())
    }
}

fn set_time(path: &Path, time: SystemTime) -> Result<()> {
    Ok(File::options()
        .append(true)
        .open(path)?
        .set_modified(time)?)
}
