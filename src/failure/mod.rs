//! A params file, a log, an event file or a shared object, made into one model of a failed link.

mod assemble;
mod events;
mod input;
mod load;
pub mod log;
mod reader;
mod weight;

use std::path::PathBuf;

pub use input::Input;
pub use reader::Reader;
pub use weight::{Share, Weight};

use crate::bazel::{Place, Workspace};
use crate::label::Label;
use crate::link::{InputProblem, LinkLine, Reference, Replay};
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Read from source text or a log.
    #[default]
    Likely,
    /// Seen in a symbol table, or told by Bazel.
    Proven,
}

/// One place that refers to a symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Use {
    pub place: Option<Place>,
    /// The function or variable that holds the reference, raw or demangled.
    pub holder: Option<String>,
    /// The holder is known not to be a template or an inline function.
    pub holder_is_plain: bool,
    pub source: Option<PathBuf>,
    pub line: Option<usize>,
}

impl Use {
    pub fn of(workspace: &Workspace, reference: Reference) -> Self {
        let (source, line) = reference.line.map_or(
            (reference.source.map(PathBuf::from), None),
            |(file, line)| (Some(file), Some(line)),
        );
        Self {
            place: Some(workspace.place(&reference.file)),
            holder_is_plain: reference.holder.is_some() && !reference.holder_is_inline,
            holder: reference.holder,
            source,
            line,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Undefined {
    pub symbol: Symbol,
    pub version: Option<String>,
    pub uses: Vec<Use>,
    /// The linker or loader itself reported it.
    pub is_logged: bool,
    pub certainty: Certainty,
}

#[derive(Clone, Debug)]
pub struct Duplicate {
    pub symbol: Symbol,
    pub places: Vec<Place>,
    pub certainty: Certainty,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Link,
    /// The link went through, and the loader fails.
    Load,
    /// No link: one target's objects against its own deps.
    Check,
    /// The build stopped before any link.
    Earlier { phase: &'static str, error: String },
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
    pub params: Option<PathBuf>,
    pub configuration: Option<String>,
    /// The build's own flags, where they are known.
    pub flags: Vec<String>,
    /// `None` with only a log.
    pub link: Option<Link>,
    pub undefined: Vec<Undefined>,
    pub duplicates: Vec<Duplicate>,
    /// Each with whether the linker or loader itself complained of it.
    pub bad_inputs: Vec<(InputProblem, bool)>,
    /// The line that says that the linker was killed.
    pub killed: Option<String>,
    /// A log says that it failed, with the first error that fits no known shape, or an empty text.
    pub reported: Option<String>,
    pub warnings: Vec<String>,
}

impl Failure {
    /// Mach-O puts an underscore before every name, and its linkers print it.
    pub fn spell(&self, symbol: &Symbol) -> String {
        let is_apple = self
            .link
            .as_ref()
            .is_some_and(|link| link.replay.linker == crate::link::Linker::Apple);
        if is_apple && symbol.is_raw() {
            format!("_{}", symbol.spelled)
        } else {
            symbol.spelled.clone()
        }
    }
}
