//! A params file, a log, an event file or a shared object, made into one model of a failed link.

mod assemble;
mod compiles;
mod complaint;
mod consumer;
mod events;
mod gate;
mod input;
mod latest;
mod lines;
mod load;
pub mod log;
mod mapping;
mod observation;
mod reader;
mod reconcile;
mod relink;
mod shared;
mod weight;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

pub use complaint::{
    BadInput, BadOption, Duplicate, FixedCode, OptionFault, Remark, Undefined, Use,
};
pub use consumer::consumer_repository;
pub use gate::{Fault, FaultKind, Summaries};
pub use input::Input;
pub use observation::{Holder, Observation};
pub use reader::Reader;
pub use weight::{Share, Weight};

use self::log::{BuildError, Inclusion};
use crate::bazel::{Configuration, Invocation};
use crate::evidence::{Assumption, Assumptions, Warning};
use crate::label::Label;
use crate::link::{LinkLine, Linker, Replay};
use crate::symbol::Symbol;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Link,
    /// The link went through, and the loader fails.
    Load,
    /// No link: one target's objects against its own deps.
    Check,
    /// A compile stopped over a header.
    Compile,
    /// The build failed, and its log shows no failed link.
    Elsewhere(Option<BuildError>),
}

/// What is known of how the real link ended, apart from any replay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Bazel or the linker says that it failed.
    Failed,
    /// It failed then, and running it again has succeeded.
    FailedOnce,
    /// It left no output, and the replay cannot speak for it.
    NoOutput,
    /// Its output is newer than all that went into it, or running it again has succeeded.
    Succeeded,
    #[default]
    Unseen,
}

#[derive(Debug)]
pub struct Link {
    pub line: LinkLine,
    pub replay: Replay,
}

#[derive(Debug, Default)]
pub struct Failure {
    pub stage: Stage,
    pub target: Option<Label>,
    /// For a failure at load time, the program that was run, if that is a target.
    pub program: Option<Label>,
    /// The line of its BUILD file at which Bazel placed the target.
    pub declared_line: Option<usize>,
    pub params: Option<PathBuf>,
    pub configuration: Option<Configuration>,
    /// The build's own flags, where they are known.
    pub flags: Vec<String>,
    /// The command that failed, if it is the latest in this workspace's own output base.
    pub invocation: Option<Invocation>,
    /// `None` with only a log.
    pub link: Option<Link>,
    /// What the build that the gate just ran knows of its targets.
    pub summaries: Option<Arc<Summaries>>,
    /// From its own message, or else as the replay took it.
    pub linker: Option<Linker>,
    /// The linker's name in the log says that it links for another system than it runs on.
    pub is_cross_linked: bool,
    pub ending: Ending,
    /// When it happened, where a file's time shows that.
    pub time: Option<SystemTime>,
    pub observations: Vec<Observation>,
    pub inclusions: Vec<Inclusion>,
    pub undefined: Vec<Undefined>,
    pub duplicates: Vec<Duplicate>,
    pub bad_inputs: Vec<BadInput>,
    pub fixed_code: Vec<FixedCode>,
    pub bad_options: Vec<BadOption>,
    /// The line that says that the linker was killed.
    pub killed: Option<String>,
    /// The linker's lines, if none of them is understood.
    pub unknown_lines: Vec<String>,
    /// The targets of which another action failed in the same build, on the first failure of a log.
    pub failed_beside: Vec<Label>,
    /// What everything said about it takes for granted.
    pub assumptions: Assumptions,
    pub warnings: Vec<Warning>,
}

impl Failure {
    /// For a build that failed, and shows no failed link.
    fn elsewhere(error: Option<BuildError>) -> Self {
        Self {
            stage: Stage::Elsewhere(error),
            ending: Ending::Failed,
            assumptions: Assumption::LogWording.into(),
            ..Self::default()
        }
    }

    /// Mach-O puts an underscore before every name, and its linkers print it.
    pub fn spell(&self, symbol: &Symbol) -> String {
        if self
            .replay()
            .is_some_and(|replay| replay.linker() == Linker::Apple)
            && symbol.is_raw()
        {
            return format!("_{}", symbol.spelled);
        }
        symbol.spelled.clone()
    }

    pub fn replay(&self) -> Option<&Replay> {
        Some(&self.link.as_ref()?.replay)
    }

    pub fn line(&self) -> Option<&LinkLine> {
        Some(&self.link.as_ref()?.line)
    }

    /// Whether anything at all is held against the link.
    pub fn has_complaints(&self) -> bool {
        !self.undefined.is_empty()
            || !self.inclusions.is_empty()
            || !self.duplicates.is_empty()
            || !self.bad_inputs.is_empty()
            || !self.fixed_code.is_empty()
            || !self.bad_options.is_empty()
            || !self.unknown_lines.is_empty()
            || self.killed.is_some()
    }
}
