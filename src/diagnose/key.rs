//! What makes two findings, or two fixes, the same. No wording is part of it.

use std::fmt;

use super::{Cause, Change, Edit, FixKind};
use crate::bazel::Place;
use crate::failure::OptionFault;
use crate::label::{Label, SourcePath};
use crate::link::Runtime;
use crate::symbol::AbiGap;

/// One of the things that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Target(Label),
    /// A target through whose header others make a reference.
    HeaderOf(Label),
    /// A file that no target owns.
    Object(Place),
    Source(SourcePath),
    /// A symbol, a class or a template's instance, by its qualified name.
    Name(String),
    /// A library or a file, as the line names it.
    Input(String),
    Macro(String),
    Runtime(Runtime),
    Abi(AbiGap),
    Option(OptionFault),
    Toolchain,
}

impl From<&Label> for Topic {
    fn from(label: &Label) -> Self {
        Self::Target(label.clone())
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(label) => write!(out, "{label}"),
            Self::HeaderOf(label) => write!(out, "header={label}"),
            Self::Object(place) => write!(out, "object={place}"),
            Self::Source(file) => write!(out, "source={file}"),
            Self::Name(name) => write!(out, "name={name}"),
            Self::Input(name) => write!(out, "input={name}"),
            Self::Toolchain => write!(out, "toolchain"),
            Self::Macro(name) => write!(out, "macro={name}"),
            Self::Runtime(runtime) => write!(out, "runtime={}", runtime.flag().unwrap_or("rust")),
            Self::Abi(AbiGap::StringAbi { .. }) => write!(out, "abi=string"),
            Self::Abi(AbiGap::StandardLibrary { .. }) => write!(out, "abi=stdlib"),
            Self::Abi(AbiGap::LanguageStandard { .. }) => write!(out, "abi=std"),
            Self::Abi(AbiGap::DebugContainers { .. }) => write!(out, "abi=debug"),
            Self::Abi(AbiGap::Release { .. }) => write!(out, "abi=release"),
            Self::Option(OptionFault::Refused(option)) => {
                write!(out, "option={}", option.as_deref().unwrap_or("?"))
            }
            Self::Option(OptionFault::SharedInStatic(name)) => write!(out, "shared={name}"),
            Self::Option(OptionFault::UnknownExport { name, .. }) => write!(out, "export={name}"),
            Self::Option(OptionFault::BadScript(path)) => write!(out, "script={}", path.display()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingKey {
    cause: Cause,
    topics: Vec<Topic>,
}

impl FindingKey {
    pub(super) fn new(cause: Cause, topics: Vec<Topic>) -> Self {
        // Whether a provider happens to be on the line differs from link to link. The missing edge does not.
        let cause = if cause == Cause::LinkOrder {
            Cause::MissingDep
        } else {
            cause
        };
        Self { cause, topics }
    }
}

/// Stays the same when lines move and when messages are reworded.
impl fmt::Display for FindingKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.cause.name())?;
        self.topics
            .iter()
            .try_for_each(|topic| write!(out, " {topic}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FixKey {
    kind: FixKind,
    edits: Vec<(Label, &'static str, Change)>,
    flags: Vec<String>,
}

impl FixKey {
    pub(super) fn new(kind: FixKind, edits: &[Edit], flags: &[String]) -> Self {
        let edits = edits
            .iter()
            .map(|edit| (edit.target.clone(), edit.attribute, edit.change.clone()));
        Self {
            kind,
            edits: edits.collect(),
            flags: flags.to_vec(),
        }
    }
}
