//! A change to one attribute of one call in a BUILD file.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use crate::bazel::starlark::BuildFile;
use crate::label::{Label, Package};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Label(Label),
    Text(String),
}

impl Value {
    pub fn written_in(&self, package: &Package) -> String {
        match self {
            Self::Label(label) => label.written_in(package),
            Self::Text(text) => text.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Add(Value),
    /// From wherever it stands in the attribute, a `select()` included.
    Remove(Label),
    SetTrue,
}

/// Why `linkdoc fix` cannot make an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoCall,
    Fetched,
    Loop,
    Macro(String),
}

#[derive(Clone, Debug)]
pub struct Edit {
    /// The call that a person edits, which may be a macro's.
    pub target: Label,
    pub attribute: &'static str,
    pub change: Change,
    pub site: Option<Site>,
    pub obstacle: Option<Obstacle>,
}

/// A stretch of a BUILD file.
#[derive(Clone, Debug)]
pub struct Site {
    pub file: Rc<BuildFile>,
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
