//! The things that can be wrong with a link, each with what it takes for granted.

use std::path::PathBuf;

use crate::bazel::{Place, Workspace};
use crate::evidence::Assumptions;
use crate::label::Label;
use crate::link::{InputProblem, Reference};
use crate::symbol::Symbol;

/// One place that refers to a symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
        let (source, line) = match reference.line {
            Some((file, line)) => (Some(file), Some(line)),
            None => (reference.source.map(PathBuf::from), None),
        };
        Self {
            place: Some(workspace.place(&reference.file)),
            holder_is_plain: reference.holder.is_some() && !reference.holder_is_inline,
            holder: reference.holder,
            source,
            line,
        }
    }

    pub fn somewhere_in(place: Place) -> Self {
        Self {
            place: Some(place),
            ..Self::default()
        }
    }
}

/// What is known of how a symbol is out of reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// This input defines it, ahead of its user, which the linker was asked to refuse.
    Backward(Place),
    /// This input defines it for the program alone, and a shared object refers to it.
    Hidden(Place),
    /// This object defines it, and went into the shared object of this target, which does not export it.
    Unexported {
        object: Place,
        library: Label,
        is_hidden: bool,
    },
    /// This library defines it, and is in the link only because another needs it.
    Indirect(Place),
    /// The shared object that refers to it needs these libraries, which the linker did not find.
    Unfound(Vec<String>),
    /// No code refers to it: a program asked a library for it by name.
    LookedUp,
}

impl Remark {
    /// The input that has the definition, though the linker refused it. No replay finds such a fault.
    pub fn definer(&self) -> Option<&Place> {
        match self {
            Self::Backward(place) | Self::Hidden(place) => Some(place),
            _ => None,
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
    /// The replay found it too, so `symbol` is exact.
    pub is_replayed: bool,
    /// One of the link's inputs defines it, out of the user's reach.
    pub is_on_line: bool,
    /// The replay saw it with hidden visibility, so no shared library can supply it.
    pub is_hidden: bool,
    pub remark: Option<Remark>,
    pub assumptions: Assumptions,
}

impl Undefined {
    pub fn new(symbol: Symbol, uses: Vec<Use>) -> Self {
        Self {
            symbol,
            version: None,
            uses,
            is_logged: false,
            is_replayed: false,
            is_on_line: false,
            is_hidden: false,
            remark: None,
            assumptions: Assumptions::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Duplicate {
    pub symbol: Symbol,
    pub places: Vec<Place>,
    pub assumptions: Assumptions,
}

#[derive(Clone, Debug)]
pub struct BadInput {
    pub problem: InputProblem,
    /// The linker's or loader's own line about it.
    pub said: Option<String>,
    /// The linker's whole message is at hand and has no word of it, so it had the file.
    pub is_denied: bool,
    pub assumptions: Assumptions,
}

impl BadInput {
    pub fn new(problem: InputProblem) -> Self {
        Self {
            problem,
            said: None,
            is_denied: false,
            assumptions: Assumptions::default(),
        }
    }
}

/// An object with a relocation that a shared object or a PIE cannot have.
#[derive(Clone, Debug, Default)]
pub struct FixedCode {
    pub place: Option<Place>,
    /// The source file, where a message names it.
    pub source: Option<PathBuf>,
    pub relocation: Option<String>,
    pub symbol: Option<String>,
    pub said: Option<String>,
    pub assumptions: Assumptions,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OptionFault {
    /// The driver or the linker does not take it. `None` if the message does not repeat it.
    Refused(Option<String>),
    /// A static link names this shared object.
    SharedInStatic(String),
    /// A version script exports a name that nothing defines.
    UnknownExport {
        script: Option<PathBuf>,
        name: String,
    },
    /// A script cannot be parsed.
    BadScript(PathBuf),
}

#[derive(Clone, Debug)]
pub struct BadOption {
    pub fault: OptionFault,
    pub said: Option<String>,
    pub assumptions: Assumptions,
}
