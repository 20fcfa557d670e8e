//! A finding and its fixes, as plain data.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::Cause;
use crate::bazel::starlark::BuildFile;
use crate::failure::{Certainty, Use};
use crate::label::{Label, Package};
use crate::providers::{Provider, Rejected};
use crate::symbol::Symbol;

#[derive(Clone, Debug)]
pub struct Blamed {
    pub symbol: Symbol,
    /// As the linker spells it.
    pub name: String,
    pub uses: Vec<Use>,
    pub defined_in: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub label: &'static str,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub cause: Cause,
    pub certainty: Certainty,
    pub headline: String,
    pub user: Option<Label>,
    /// Further targets whose references the same fix cures.
    pub other_users: Vec<Label>,
    pub symbols: Vec<Blamed>,
    pub providers: Vec<Provider>,
    pub rejected: Vec<Rejected>,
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
    /// Findings of one cause and group are one finding.
    pub(super) group: String,
}

impl Finding {
    /// By default it stands alone, with others of the same headline.
    pub(super) fn new(cause: Cause, certainty: Certainty, headline: String) -> Self {
        Self {
            cause,
            certainty,
            group: headline.clone(),
            headline,
            user: None,
            other_users: Vec::new(),
            symbols: Vec::new(),
            providers: Vec::new(),
            rejected: Vec::new(),
            comparison: None,
            notes: Vec::new(),
            path: Vec::new(),
            fixes: Vec::new(),
            site: None,
            links: Vec::new(),
        }
    }

    pub(super) fn note(mut self, label: &'static str, text: impl Into<Option<String>>) -> Self {
        self.notes
            .extend(text.into().map(|text| Note { label, text }));
        self
    }

    pub(super) fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    pub(super) fn advice(self, text: impl Into<Option<String>>) -> Self {
        self.fixes(text.into().map(Fix::advice))
    }

    pub(super) fn providers(mut self, providers: impl IntoIterator<Item = Provider>) -> Self {
        self.providers.extend(providers);
        self
    }

    pub(super) fn compare(self, wanted: String, found: String) -> Self {
        Self {
            comparison: Some((wanted, found)),
            ..self
        }
    }

    pub(super) fn grouped_by(self, group: String) -> Self {
        Self { group, ..self }
    }

    /// The BUILD text to show.
    pub fn main_site(&self) -> Option<&Site> {
        self.fixes
            .first()
            .and_then(|fix| fix.edits.first())
            .and_then(|edit| edit.site.as_ref())
            .or(self.site.as_ref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Safe,
    /// It changes a policy, such as visibility, so it needs `--unsafe`.
    Policy,
    /// One of several equal answers.
    Choice,
    /// For a person to carry out.
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixKind {
    AddDep,
    AddSource,
    AddLinkopt,
    MoveDep,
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
    pub text: String,
    pub edits: Vec<Edit>,
    /// What to know before making it.
    pub caveat: Option<String>,
    /// Options for `bazel build`.
    pub flags: Vec<String>,
}

impl Fix {
    pub(super) fn editing(kind: FixKind, safety: Safety, text: String, edits: Vec<Edit>) -> Self {
        Self {
            kind,
            safety,
            text,
            edits,
            caveat: None,
            flags: Vec::new(),
        }
    }

    pub(super) fn advice(text: String) -> Self {
        Self::editing(FixKind::Advice, Safety::Manual, text, Vec::new())
    }

    pub(super) fn flags(flags: Vec<String>, effect: &str) -> Self {
        Self {
            kind: FixKind::Flag,
            safety: Safety::Manual,
            text: format!("{} {effect}", flags.join(" ")),
            edits: Vec::new(),
            caveat: None,
            flags,
        }
    }

    /// Why `linkdoc fix` cannot make it.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.edits.iter().find_map(|edit| edit.obstacle.as_ref())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Add(Value),
    /// From wherever it stands in the attribute, a `select()` included.
    Remove(Label),
    SetTrue,
}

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
        1 + self.file.text[..self.span.start]
            .chars()
            .rev()
            .take_while(|letter| *letter != '\n')
            .count()
    }
}
