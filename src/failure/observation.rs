//! What the gate's optional rules find in a build that links.

use crate::bazel::Place;
use crate::label::Label;

/// One target's definition of something, in a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub target: Label,
    pub object: Place,
    /// From the checked target to this one.
    pub path: Vec<Label>,
}

#[derive(Clone, Debug)]
pub enum Observation {
    Shadowed {
        names: Vec<String>,
        /// The winner first.
        holders: Vec<Holder>,
        /// The library that the program has both by itself and inside the other holder's shared object.
        doubled: Option<Label>,
    },
    Dropped {
        holder: Holder,
        /// What its initialisers call or share.
        touched: Vec<String>,
    },
    Indirect {
        holder: Holder,
        /// Each name, with an object that refers to it.
        uses: Vec<(String, Place)>,
        /// Another target defines some of what the holder does, so a new order could change a link.
        is_contested: bool,
    },
    Unused {
        dep: Label,
        attribute: &'static str,
        /// A dependent that was not checked, and whose sources show no need.
        unseen: Option<Label>,
    },
}

impl Observation {
    /// The target that it is about, beside the checked one.
    pub fn subject(&self) -> &Label {
        match self {
            Self::Shadowed { holders, .. } => &holders[0].target,
            Self::Dropped { holder, .. } | Self::Indirect { holder, .. } => &holder.target,
            Self::Unused { dep, .. } => dep,
        }
    }
}
