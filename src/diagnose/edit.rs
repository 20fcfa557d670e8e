//! A change to one attribute of one call in a BUILD file.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::bazel::edit::{Change, Effect, Proviso, Value};
use crate::bazel::starlark::BuildFile;
use crate::label::Label;

/// Why `linkdoc fix` cannot make an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoCall,
    Fetched,
    Loop,
    /// It does not pass the value on.
    Macro(String),
    /// The value is that macro's own, and not its caller's.
    AddedBy(String),
    /// It passes the value on, and changes more than that.
    SideEffects(String),
    /// Another call's macro makes its targets from this one's.
    ReadByMacro,
    /// The values are in a list that a `.bzl` file holds under this name. The site is that list.
    List(String),
    /// No way of writing it has just that effect.
    Expression,
}

#[derive(Clone, Debug)]
pub struct Edit {
    /// The call that a person edits, which may be a macro's.
    pub target: Label,
    /// The target that is to change.
    pub subject: Label,
    pub attribute: &'static str,
    pub change: Change,
    pub site: Option<Site>,
    pub obstacle: Option<Obstacle>,
    /// A buildozer command can say the same.
    pub has_command: bool,
    /// From trying it on the text.
    pub effect: Effect,
    /// For an edit that has no command, the file's text after it and after the fix's earlier edits.
    pub new_text: Option<Arc<str>>,
}

impl Edit {
    /// The call's argument that takes it.
    pub fn argument(&self) -> &str {
        self.effect.argument.as_deref().unwrap_or(self.attribute)
    }

    pub fn proviso(&self) -> Option<&Proviso> {
        match &self.change {
            Change::AddUnder(_, proviso) => Some(proviso),
            _ => None,
        }
    }

    pub fn new_dep(&self) -> Option<&Label> {
        match &self.change {
            Change::Add(Value::Label(label)) | Change::AddUnder(label, _)
                if self.attribute != "visibility" =>
            {
                Some(label)
            }
            _ => None,
        }
    }
}

/// A stretch of a BUILD file.
#[derive(Clone, Debug)]
pub struct Site {
    pub file: Arc<BuildFile>,
    /// From the workspace's root, where it lies inside.
    pub path: PathBuf,
    pub span: Range<usize>,
}

impl Site {
    pub fn line(&self) -> usize {
        1 + self.file.text[..self.span.start].matches('\n').count()
    }

    pub fn column(&self) -> usize {
        let before = self.file.text[..self.span.start].chars().rev();
        1 + before.take_while(|letter| *letter != '\n').count()
    }
}
