//! A target that could supply a symbol, or that only seems to.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::bazel::Place;
use crate::bazel::starlark::Guard;
use crate::evidence::{Assumption, Assumptions};
use crate::label::{Label, SourcePath};
use crate::source::Entity;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: SourcePath,
    pub line: Option<usize>,
}

impl SourceLine {
    pub fn of(entity: &Entity) -> Self {
        Self {
            file: entity.file.clone(),
            line: Some(entity.line),
        }
    }

    pub fn somewhere_in(file: SourcePath) -> Self {
        Self { file, line: None }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}", self.file),
            None => self.file.fmt(out),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Provider {
    pub target: Label,
    pub object: Option<Place>,
    pub source: Option<SourceLine>,
    /// One of the link's inputs defines it.
    pub is_in_link: bool,
    pub is_weak: bool,
    pub is_hidden: bool,
    /// Parameter types that match only if they are aliases.
    pub doubts: usize,
    /// The `#if` expressions around a definition that was not seen compiled.
    pub conditions: Vec<String>,
    /// The condition in `srcs` that a definition which was not seen compiled is under.
    pub guard: Option<Arc<Guard>>,
    /// Another of its files has the definition too.
    pub has_twins: bool,
    /// A macro names its namespace, and nothing shows that that is the wanted one.
    pub has_unknown_namespace: bool,
    /// A macro call makes the definition, and in some builds keeps it to its file.
    pub may_be_local: bool,
    /// It is written for an `int32_t`, and a `long` is wanted.
    pub needs_narrow_long: bool,
    /// Set by how it was found, and by nothing else.
    pub(super) assumptions: Assumptions,
}

impl Provider {
    /// One that a symbol table vouches for.
    pub fn built(target: Label, object: Place) -> Self {
        Self {
            object: Some(object),
            assumptions: Assumptions::default(),
            ..Self::unbuilt(target, None)
        }
    }

    /// One that only text vouches for.
    pub fn unbuilt(target: Label, source: Option<SourceLine>) -> Self {
        Self {
            assumptions: Assumption::SourceText(Some(target.clone())).into(),
            target,
            object: None,
            source,
            is_in_link: false,
            is_weak: false,
            is_hidden: false,
            doubts: 0,
            conditions: Vec::new(),
            guard: None,
            has_twins: false,
            has_unknown_namespace: false,
            may_be_local: false,
            needs_narrow_long: false,
        }
    }

    /// One that is in question as a whole.
    pub fn named(target: Label) -> Self {
        Self {
            assumptions: Assumptions::default(),
            ..Self::unbuilt(target, None)
        }
    }

    /// One whose BUILD file lists a header.
    pub fn offering(target: Label, file: SourcePath, is_certain: bool) -> Self {
        Self {
            assumptions: Assumptions::from_iter(
                (!is_certain).then(|| Assumption::RuleKind(target.clone())),
            ),
            ..Self::unbuilt(target, Some(SourceLine::somewhere_in(file)))
        }
    }

    pub fn written(target: Label, entity: &Entity) -> Self {
        Self::unbuilt(target, Some(SourceLine::of(entity)))
    }

    /// The same definition, as a target that only passes this one on offers it.
    pub fn through(&self, facade: &Label) -> Self {
        Self {
            target: facade.clone(),
            ..self.clone()
        }
    }

    pub fn assumptions(&self) -> &Assumptions {
        &self.assumptions
    }

    pub fn is_built(&self) -> bool {
        self.object.is_some()
    }

    pub fn file(&self) -> Option<&SourcePath> {
        Some(&self.source.as_ref()?.file)
    }

    /// The object, or for a target that was not built, the source.
    pub fn location(&self) -> Option<String> {
        match &self.object {
            Some(object) => Some(object.to_string()),
            None => Some(self.source.as_ref()?.to_string()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    pub target: Label,
    pub reason: Rejection,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// It is for tests only, and this user is not.
    TestOnly {
        user: Label,
    },
    /// It lies in a folder with a workspace file of its own, and a target outside has the definition too.
    NestedCopy(PathBuf),
    TargetGone(Place),
    /// The object's target no longer has the file, or any file of this stem.
    SourceGone {
        object: Place,
        source: String,
    },
    DefinitionGone(Place),
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TestOnly { user } => write!(out, "it is testonly, and {user} is not"),
            Self::NestedCopy(folder) => write!(
                out,
                "it is taken for a copy, since {} is a workspace of its own",
                folder.display()
            ),
            Self::TargetGone(object) => {
                write!(out, "{object} is stale: its target no longer exists")
            }
            Self::SourceGone { object, source } => write!(
                out,
                "{object} is stale: its target no longer compiles {source}"
            ),
            Self::DefinitionGone(object) => {
                write!(out, "{object} is stale: its source no longer defines this")
            }
        }
    }
}
