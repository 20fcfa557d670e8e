//! A finding and its fixes, as plain data. Only vetting makes them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::key::{FindingKey, FixKey};
use super::proposal::Offer;
use super::reservation::Reservation;
use super::{Cause, Edit, Obstacle, Site};
use crate::evidence::{Assumption, Assumptions, Certainty};
use crate::failure::Use;
use crate::label::Label;
use crate::providers::{Provider, Rejected, Rival};
use crate::symbol::Symbol;

#[derive(Clone, Debug)]
pub struct Blamed {
    pub symbol: Symbol,
    /// As the linker spells it.
    pub name: String,
    pub uses: Vec<Use>,
    pub defined_in: Option<String>,
}

/// One `#include`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedHeader {
    pub spelling: String,
    pub includer: Option<PathBuf>,
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    Also,
    AlsoNear,
    Body,
    Built,
    Caution,
    Choice,
    CompiledWith,
    Condition,
    Cycle,
    Declared,
    Defined,
    Files,
    FirstError,
    Header,
    Heaviest,
    Inputs,
    Instantiated,
    /// A line of the linker's own.
    Log,
    MayDefine,
    NamedBy,
    NotSearched,
    Note,
    Path,
    Searched,
    SetBy,
    Similar,
    Via,
    Visibility,
    Why,
}

impl NoteKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Also => "also",
            Self::AlsoNear => "also near",
            Self::Body => "body",
            Self::Built => "built",
            Self::Caution => "caution",
            Self::Choice => "choice",
            Self::CompiledWith => "compiled with",
            Self::Condition => "condition",
            Self::Cycle => "cycle",
            Self::Declared => "declared",
            Self::Defined => "defined",
            Self::Files => "files",
            Self::FirstError => "first error",
            Self::Header => "header",
            Self::Heaviest => "heaviest",
            Self::Inputs => "inputs",
            Self::Instantiated => "instantiated",
            Self::Log => "log",
            Self::MayDefine => "may define",
            Self::NamedBy => "named by",
            Self::NotSearched => "not searched",
            Self::Note => "note",
            Self::Path => "path",
            Self::Searched => "searched",
            Self::SetBy => "set by",
            Self::Similar => "similar",
            Self::Via => "via",
            Self::Visibility => "visibility",
            Self::Why => "why",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub cause: Cause,
    /// Findings with one key are one finding.
    pub key: FindingKey,
    pub assumptions: Assumptions,
    pub headline: String,
    pub user: Option<Label>,
    /// Further targets whose references the same fix cures.
    pub other_users: Vec<Label>,
    pub symbols: Vec<Blamed>,
    pub headers: Vec<WantedHeader>,
    /// Why only some builds compile the `#include`, where the edge has no condition to say so.
    pub(super) switch: Option<Reservation>,
    /// Its user may mean another header, or another definition.
    pub(super) doubt: Option<Reservation>,
    pub providers: Vec<Provider>,
    /// The best one may be left from an earlier build, so the search is still open.
    pub(super) has_stray_provider: bool,
    pub rejected: Vec<Rejected>,
    /// Every target that defines a symbol of which it has several, whether or not that could be the provider.
    pub(super) definers: BTreeSet<Rival>,
    /// The wanted name and the one that was found.
    pub comparison: Option<(String, String)>,
    pub notes: Vec<Note>,
    /// From the failed target to the user.
    pub path: Vec<Label>,
    /// Best first.
    pub fixes: Vec<Fix>,
    /// Where to point when no fix edits a BUILD file.
    pub site: Option<Site>,
    /// The failed targets that it explains.
    pub links: Vec<Label>,
    /// `linkdoc explain --build` would find this failure again.
    pub(super) can_build: bool,
}

impl Finding {
    pub fn certainty(&self) -> Certainty {
        self.assumptions.certainty()
    }

    /// The command that would settle one of its assumptions, where one can.
    pub fn settled_by(&self, assumption: &Assumption) -> Option<String> {
        assumption.settled_by(self.links.first(), self.can_build && !self.links.is_empty())
    }

    /// The BUILD text to show.
    pub fn main_site(&self) -> Option<&Site> {
        let first_edit = self.fixes.first().and_then(|fix| fix.edits.first());
        first_edit
            .and_then(|edit| edit.site.as_ref())
            .or(self.site.as_ref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Safe,
    /// It changes a policy, such as visibility, so it needs `--unsafe`.
    Policy,
    /// One of several equal answers, or one with a reservation.
    Choice,
    /// For a person to carry out.
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FixKind {
    AddDep,
    AddSource,
    AddLinkopt,
    MoveDep,
    RemoveDep,
    WidenVisibility,
    SetAttribute,
    Flag,
    /// The BUILD files are already right.
    Rebuild,
    Advice,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub kind: FixKind,
    pub safety: Safety,
    /// Why it is a choice, unless that is only for having equals.
    pub reservation: Option<Reservation>,
    pub(super) offer: Offer,
    /// The other targets that define something that it brings in.
    pub(super) rivals: BTreeSet<Label>,
    pub text: String,
    pub edits: Vec<Edit>,
    /// What to know before making it.
    pub caveat: Option<String>,
    /// Options for `bazel build`.
    pub flags: Vec<String>,
}

impl Fix {
    pub fn key(&self) -> FixKey {
        FixKey::new(self.kind, &self.edits, &self.flags)
    }

    /// Whether `linkdoc fix` would make it with no question, given `--unsafe`.
    pub fn is_automatic(&self) -> bool {
        matches!(self.safety, Safety::Safe | Safety::Policy) && self.obstacle().is_none()
    }

    pub(super) fn reserve(&mut self, reservation: Reservation) {
        if self.safety != Safety::Manual {
            self.safety = Safety::Choice;
            self.reservation.get_or_insert(reservation);
        }
    }

    /// The same, also for one that is yet to be granted its safety.
    pub(super) fn hold_back(&mut self, reservation: Reservation) {
        self.reservation.get_or_insert(reservation.clone());
        self.reserve(reservation);
    }

    /// Whether buildozer can make it.
    pub fn has_command(&self) -> bool {
        !self.edits.is_empty() && self.edits.iter().all(|edit| edit.has_command)
    }

    /// Why `linkdoc fix` cannot make it.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.edits.iter().find_map(|edit| edit.obstacle.as_ref())
    }
}
