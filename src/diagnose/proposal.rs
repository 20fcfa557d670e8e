//! What a cause offers: a finding that is yet to be vetted. It has claims and grounds, and no certainty or safety.

use super::finding::Note;
use super::key::{FixKey, Topic};
use super::reservation::Reservation;
use super::{Blamed, Cause, Edit, FixKind, NoteKind, Site, WantedHeader};
use crate::bazel::Edge;
use crate::evidence::{Assumption, Assumptions};
use crate::label::Label;
use crate::providers::Provider;
use crate::source::Entity;
use crate::words::quoted;

/// Something that a proposal's words state, so that vetting can hold it against the facts.
#[derive(Clone, Debug)]
pub enum Claim {
    /// The BUILD files have no path that always links `to` into `from`.
    NoPath { from: Label, to: Label },
    /// One of these targets' BUILD files has been edited since the failure.
    EditedSince(Vec<Label>),
    /// The BUILD files have these edges.
    Path(Vec<Edge>),
    /// A target is of the kind, and has the attributes, that its BUILD file shows.
    Rule(Label),
    /// None of a target's code is in the link.
    NotLinked(Label),
    /// None of the link's inputs defines the symbol.
    NotOnLine,
    /// No object anywhere has a definition that the user could take.
    NoObjectDefines,
    /// No target of the build was meant to supply the symbol.
    NoRival,
    /// Nothing anywhere defines the symbol, or may yet.
    NothingDefines,
    /// The link is not given this option.
    FlagAbsent(String),
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub cause: Cause,
    pub topics: Vec<Topic>,
    pub headline: String,
    pub claims: Vec<Claim>,
    /// Best first. The first one's own assumptions count too.
    pub providers: Vec<Provider>,
    pub comparison: Option<(String, String)>,
    pub notes: Vec<Note>,
    /// Best first.
    pub remedies: Vec<Remedy>,
    pub site: Option<Site>,
    /// For a proposal about a link as a whole. One about a symbol gets these from its question.
    pub user: Option<Label>,
    pub symbols: Vec<Blamed>,
    pub headers: Vec<WantedHeader>,
    /// Why only some builds compile the `#include`, where the edge has no condition to say so.
    pub switch: Option<Reservation>,
    /// A sign that the code means something else than its edits would give it.
    pub doubt: Option<Reservation>,
    /// What the facts that it cites take for granted.
    grounds: Assumptions,
}

impl Proposal {
    /// Proposals of one cause with the same topics become one finding.
    pub fn new(cause: Cause, topics: Vec<Topic>, headline: String) -> Self {
        Self {
            cause,
            topics,
            headline,
            claims: Vec::new(),
            providers: Vec::new(),
            comparison: None,
            notes: Vec::new(),
            remedies: Vec::new(),
            site: None,
            user: None,
            symbols: Vec::new(),
            headers: Vec::new(),
            switch: None,
            doubt: None,
            grounds: Assumptions::default(),
        }
    }

    pub fn claim(&mut self, claim: Claim) {
        self.claims.push(claim);
    }

    /// Cites a fact, by what that takes for granted.
    pub fn cite(&mut self, fact: &Assumptions) {
        self.grounds.add_all(fact);
    }

    /// Cites a declaration or a definition that was only read.
    pub fn cite_source(&mut self, _: &Entity) {
        self.grounds.add(Assumption::SourceText(None));
    }

    /// Cites a target's sources, which were read and not compiled.
    pub fn cite_source_of(&mut self, target: &Label) {
        self.grounds
            .add(Assumption::SourceText(Some(target.clone())));
    }

    /// Cites the spelling of a name, as a sign of what it is.
    pub fn cite_spelling(&mut self, word: &str) {
        self.grounds
            .add(Assumption::NamingConvention(word.to_owned()));
    }

    /// Cites a definition that is only like the wanted one.
    pub fn cite_resemblance(&mut self) {
        self.grounds.add(Assumption::Resemblance);
    }

    /// Cites a log that the files on disk contradict.
    pub fn cite_conflict(&mut self) {
        self.grounds.add(Assumption::ChangedFiles);
    }

    pub(super) fn grounds(&self) -> &Assumptions {
        &self.grounds
    }

    /// Adds nothing for `None`.
    pub fn note(&mut self, kind: NoteKind, text: impl Into<Option<String>>) {
        self.notes
            .extend(text.into().map(|text| Note { kind, text }));
    }

    pub fn advise(&mut self, text: impl Into<String>) {
        self.remedies.push(Remedy::advice(text));
    }
}

/// How a remedy stands to the others for its finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    /// Nothing else in its place would do as well.
    Sole,
    OneOfSeveral,
    /// It shows what a person might do, and takes judgement that an edit cannot carry.
    Suggestion,
}

#[derive(Clone, Debug)]
pub struct Remedy {
    pub kind: FixKind,
    pub offer: Offer,
    pub text: String,
    pub edits: Vec<Edit>,
    /// What to know before making it.
    pub caveat: Option<String>,
    /// Options for `bazel build`.
    pub flags: Vec<String>,
}

impl Remedy {
    pub fn editing(kind: FixKind, text: String, edits: Vec<Edit>) -> Self {
        Self {
            kind,
            offer: Offer::Sole,
            text,
            edits,
            caveat: None,
            flags: Vec::new(),
        }
    }

    pub fn advice(text: impl Into<String>) -> Self {
        Self::editing(FixKind::Advice, text.into(), Vec::new())
    }

    pub fn rebuild() -> Self {
        Self::editing(FixKind::Rebuild, "build again".into(), Vec::new())
    }

    pub fn flags(flags: Vec<String>, effect: &str) -> Self {
        let words: Vec<_> = flags.iter().map(|flag| quoted(flag)).collect();
        Self {
            flags,
            ..Self::editing(
                FixKind::Flag,
                format!("{} {effect}", words.join(" ")),
                Vec::new(),
            )
        }
    }

    /// As one of `count` equally good ones.
    pub fn among(self, count: usize) -> Self {
        if count > 1 {
            Self {
                offer: Offer::OneOfSeveral,
                ..self
            }
        } else {
            self
        }
    }

    pub fn as_suggestion(&self) -> Self {
        Self {
            offer: Offer::Suggestion,
            ..self.clone()
        }
    }

    pub fn key(&self) -> FixKey {
        FixKey::new(self.kind, &self.edits, &self.flags)
    }
}
