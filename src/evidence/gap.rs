//! Files that could not be read and limits that were hit. Each is recorded where it happens and named once.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Assumption, Warning};

/// A limit on a search for definitions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// More source files hold a word than are parsed for it.
    FilesWithWord { word: String, parsed: usize },
    /// More symbols resemble a name than are compared with it.
    NearNames { word: String, compared: usize },
    /// Macros, nesting or includes go past what is followed in one source file.
    SourceStructure(PathBuf),
    /// A file has a macro or a head that may make a definition, and that is not followed.
    BlindSpot(PathBuf),
    /// More symbols are unexplained than the costly searches take up.
    Symbols { searched: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Unread(PathBuf),
    /// A folder such as `/usr`, which a repository points at.
    SystemFolder(PathBuf),
    Limit(Limit),
}

impl Gap {
    /// What a search for a name with these words has to assume because of it.
    pub fn assumption(&self, words: &[&str]) -> Option<Assumption> {
        match self {
            Self::Unread(path) => Some(Assumption::UnreadFile(path.clone())),
            Self::SystemFolder(path) => Some(Assumption::Unsearched(path.clone())),
            Self::Limit(Limit::FilesWithWord { word, .. } | Limit::NearNames { word, .. })
                if words.contains(&word.as_str()) =>
            {
                Some(Assumption::CappedSearch(word.clone()))
            }
            // These touch only some symbols, and the search records which.
            Self::Limit(_) => None,
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unread(path) => write!(out, "{} could not be read", path.display()),
            Self::SystemFolder(path) => {
                write!(
                    out,
                    "{} is a system folder, so it was not searched",
                    path.display()
                )
            }
            Self::Limit(Limit::FilesWithWord { word, parsed }) => {
                write!(
                    out,
                    "of the files that name {word}, only the likeliest {parsed} were parsed"
                )
            }
            Self::Limit(Limit::NearNames { word, compared }) => {
                write!(
                    out,
                    "of the names like {word}, only the nearest {compared} were compared"
                )
            }
            Self::Limit(Limit::SourceStructure(path)) => write!(
                out,
                "{} was read only in part: its macros, nesting or includes are past the limits",
                path.display()
            ),
            Self::Limit(Limit::BlindSpot(path)) => write!(
                out,
                "{} may hold a definition in a form that linkdoc cannot read",
                path.display()
            ),
            Self::Limit(Limit::Symbols { searched }) => {
                write!(
                    out,
                    "only the first {searched} symbols were searched for in full"
                )
            }
        }
    }
}

/// The gaps of one run, each with the first reason that was given for it. Shared between threads.
#[derive(Debug, Default)]
pub struct Gaps {
    /// Real folders, each with the name under which its files are shown.
    prefixes: Vec<(PathBuf, PathBuf)>,
    recorded: Mutex<BTreeMap<Gap, Option<String>>>,
}

impl Gaps {
    pub fn new(prefixes: Vec<(PathBuf, PathBuf)>) -> Self {
        Self {
            prefixes,
            recorded: Mutex::default(),
        }
    }

    /// The path under which a file's gap is recorded.
    pub fn shown(&self, path: &Path) -> PathBuf {
        for (real, name) in &self.prefixes {
            if let Ok(inside) = path.strip_prefix(real) {
                return name.join(inside);
            }
        }
        path.to_owned()
    }

    fn insert(&self, gap: Gap, reason: Option<String>) {
        tracing::debug!(reason, "skipped: {gap}");
        let mut gaps = self.recorded.lock().unwrap_or_else(PoisonError::into_inner);
        gaps.entry(gap).or_insert(reason);
    }

    pub fn record(&self, gap: Gap) {
        self.insert(gap, None);
    }

    pub fn record_unread(&self, path: &Path, reason: impl fmt::Display) {
        self.insert(Gap::Unread(self.shown(path)), Some(format!("{reason:#}")));
    }

    pub fn is_unread(&self, path: &Path) -> bool {
        let gaps = self.recorded.lock().unwrap_or_else(PoisonError::into_inner);
        !gaps.is_empty() && gaps.contains_key(&Gap::Unread(self.shown(path)))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let gaps = self.recorded.lock().unwrap_or_else(PoisonError::into_inner);
        // Limits come first, since a long list of unread files is cut short.
        gaps.iter()
            .rev()
            .map(|(gap, reason)| Warning::Gap(gap.clone(), reason.clone()))
            .collect()
    }

    /// What a search for a name with these words has to assume. A few say as much as all.
    pub fn assumptions(&self, words: &[&str]) -> Vec<Assumption> {
        const MOST: usize = 8;
        let gaps = self.recorded.lock().unwrap_or_else(PoisonError::into_inner);
        let assumptions = gaps.keys().rev().filter_map(|gap| gap.assumption(words));
        assumptions.take(MOST).collect()
    }
}
