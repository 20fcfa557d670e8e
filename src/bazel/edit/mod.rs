//! Edits the attributes of a package's targets, and proves each edit by evaluating the new text.

mod add;
mod attribute;
mod change;
mod draft;
mod effect;
mod order;
mod sequence;
#[cfg(test)]
mod tests;
mod tree;
mod ways;

use std::fmt;

pub use self::change::{Change, Proviso, Value};
pub use self::draft::{Draft, Effect};

#[derive(Debug)]
pub enum EditError {
    /// No way of writing it gives the target that value.
    NoEffect,
    /// Each way that does changes something else too.
    SideEffects,
    Text(anyhow::Error),
}

impl From<anyhow::Error> for EditError {
    fn from(error: anyhow::Error) -> Self {
        Self::Text(error)
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEffect => write!(out, "evaluating the edited file does not give that change"),
            Self::SideEffects => write!(out, "evaluating the edited file gives other changes too"),
            Self::Text(error) => write!(out, "{error:#}"),
        }
    }
}

impl std::error::Error for EditError {}
