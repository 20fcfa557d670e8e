//! A change to one attribute of one call in a BUILD file.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::bazel::edit::Change;
use crate::bazel::starlark::BuildFile;
use crate::label::Label;

/// Why `linkdoc fix` cannot make an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoCall,
    Fetched,
    Loop,
    Macro(String),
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
