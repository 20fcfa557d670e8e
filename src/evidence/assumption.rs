//! The things that a fact can take for granted. Certainty is computed from these and nothing else.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use crate::label::{Label, Repository};
use crate::words::quoted;

/// Ordered by how much each matters to a reader, since text shows only the first few.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Assumption {
    /// The log reports it, and the link's files on disk do not.
    ChangedFiles,
    /// The link's output is on disk, as if it had succeeded.
    StaleOutput(PathBuf),
    /// The link left no output, which is taken to show that it failed.
    NoOutput,
    /// Nothing ties the params file to the failure in question.
    SameLink,
    /// An option, or a script, whose effect is not modelled.
    Flag(String),
    /// Nothing says which linker ran.
    Linker,
    UnreadFile(PathBuf),
    /// Not every file with this word was parsed.
    CappedSearch(String),
    /// A folder or a repository that was not searched.
    Unsearched(PathBuf),
    Unfetched(Repository),
    /// A target with a source that is yet to be generated.
    Ungenerated(Label),
    /// Read without a compiler, in a file of this target if one is known.
    SourceText(Option<Label>),
    /// The object is in another configuration than the link.
    OtherConfiguration(Label),
    /// The target's rule, or a value that its macro uses, could not be read.
    RuleKind(Label),
    /// A scope was taken for a class, a namespace or a release by its spelling.
    NamingConvention(String),
    /// A definition that only resembles the wanted one is taken to be meant.
    Resemblance,
    /// A file that is named without its folder was matched to a target.
    FileName(PathBuf),
    /// Several targets compile this file, and the message names none.
    OneCompiler(PathBuf),
    /// The link's own files are not at hand.
    LogOnly,
    /// What the log's words mean was judged by keywords.
    LogWording,
    /// Optimisation at link time can remove a reference.
    LinkTimeOptimisation,
    /// The link's system libraries are not on this machine.
    SystemLibraries,
    /// The files were made on another machine, and this one is taken to be like it.
    SameMachine,
    /// The driver was not asked what it adds to the line.
    Driver,
    /// The program that loads a shared object is taken not to define the name.
    Host,
}

impl Assumption {
    /// Whether it papers over two facts that disagree.
    pub fn is_conflict(&self) -> bool {
        matches!(
            self,
            Self::ChangedFiles | Self::StaleOutput(_) | Self::SameLink
        )
    }

    /// The name that JSON gives it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::ChangedFiles => "changed-files",
            Self::StaleOutput(_) => "stale-output",
            Self::NoOutput => "no-output",
            Self::SameLink => "same-link",
            Self::Flag(_) => "unknown-flag",
            Self::Linker => "assumed-linker",
            Self::UnreadFile(_) => "unread-file",
            Self::CappedSearch(_) => "capped-search",
            Self::Unsearched(_) => "unsearched-folder",
            Self::Unfetched(_) => "unfetched-repository",
            Self::Ungenerated(_) => "ungenerated-source",
            Self::SourceText(_) => "source-text",
            Self::OtherConfiguration(_) => "other-configuration",
            Self::RuleKind(_) => "guessed-rule-kind",
            Self::NamingConvention(_) => "naming-convention",
            Self::Resemblance => "resemblance",
            Self::FileName(_) => "file-name",
            Self::OneCompiler(_) => "compiling-target",
            Self::LogOnly => "log-only",
            Self::LogWording => "log-wording",
            Self::LinkTimeOptimisation => "link-time-optimisation",
            Self::SystemLibraries => "absent-system-libraries",
            Self::SameMachine => "same-machine",
            Self::Driver => "unknown-driver",
            Self::Host => "host-program",
        }
    }

    /// The command that would settle it, where one can. `failed` is the target in question, and
    /// `can_build` says whether `explain --build` would find the failure again.
    pub fn settled_by(&self, failed: Option<&Label>, can_build: bool) -> Option<String> {
        let failed = failed.map_or("TARGET".to_owned(), |label| quoted(&label.to_string()));
        let command = match self {
            Self::SourceText(Some(_)) | Self::OtherConfiguration(_) | Self::NoOutput
                if can_build =>
            {
                format!("linkdoc explain --build {failed}")
            }
            Self::SourceText(Some(target))
            | Self::OtherConfiguration(target)
            | Self::Ungenerated(target) => {
                format!("bazel build {}", quoted(&target.to_string()))
            }
            Self::NoOutput
            | Self::ChangedFiles
            | Self::StaleOutput(_)
            | Self::SameLink
            | Self::Flag(_)
            | Self::Linker
            | Self::LogOnly
            | Self::LinkTimeOptimisation
            | Self::SystemLibraries
            | Self::SameMachine
            | Self::FileName(_)
            | Self::OneCompiler(_)
            | Self::Driver => format!("bazel build {failed} 2>&1 | linkdoc explain -"),
            Self::Unfetched(repository) => {
                format!("bazel fetch {}", quoted(&format!("{repository}//...")))
            }
            Self::RuleKind(target) => {
                format!("bazel query --output=build {}", quoted(&target.to_string()))
            }
            Self::UnreadFile(_)
            | Self::CappedSearch(_)
            | Self::Unsearched(_)
            | Self::SourceText(None)
            | Self::NamingConvention(_)
            | Self::Resemblance
            | Self::LogWording
            | Self::Host => return None,
        };
        Some(command)
    }
}

/// Completes "linkdoc assumes that ...".
impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChangedFiles => {
                write!(
                    out,
                    "the log is right, though the files on disk do not show it"
                )
            }
            Self::StaleOutput(path) => {
                write!(out, "{} is left from an earlier link", path.display())
            }
            Self::NoOutput => write!(
                out,
                "the link ran and failed, since its output is not on disk"
            ),
            Self::SameLink => write!(out, "the params file is that of the link that failed"),
            Self::Flag(flag) => write!(out, "{flag}, which is not modelled, changes nothing"),
            Self::Linker => write!(out, "the linker is the one that the line suggests"),
            Self::UnreadFile(path) => {
                write!(
                    out,
                    "nothing in {}, which is unread, matters",
                    path.display()
                )
            }
            Self::CappedSearch(word) => {
                write!(
                    out,
                    "nothing matters past the limit of the search for {word}"
                )
            }
            Self::Unsearched(path) => {
                write!(
                    out,
                    "nothing in {}, which was not searched, matters",
                    path.display()
                )
            }
            Self::Unfetched(repository) => {
                write!(
                    out,
                    "{repository}, which is not fetched, does not define it"
                )
            }
            Self::Ungenerated(target) => {
                write!(out, "the generated sources of {target} do not define it")
            }
            Self::SourceText(Some(target)) => {
                write!(out, "the source of {target} compiles to what it reads as")
            }
            Self::SourceText(None) => write!(out, "the sources compile to what they read as"),
            Self::OtherConfiguration(target) => {
                write!(
                    out,
                    "{target} defines it in this configuration as in another"
                )
            }
            Self::RuleKind(target) => {
                write!(
                    out,
                    "the rule or macro behind {target} makes what its call suggests"
                )
            }
            Self::NamingConvention(word) => write!(out, "{word} is what its spelling suggests"),
            Self::Resemblance => write!(out, "the similar definition is the one that was meant"),
            Self::FileName(name) => {
                write!(
                    out,
                    "{} is the file of that name in this checkout",
                    name.display()
                )
            }
            Self::OneCompiler(file) => write!(
                out,
                "of the targets that compile {}, this one failed",
                file.display()
            ),
            Self::LogOnly => write!(out, "the log is of these sources; its link is not on disk"),
            Self::LogWording => write!(out, "the log's words mean what they usually do"),
            Self::LinkTimeOptimisation => {
                write!(out, "optimisation at link time keeps the reference")
            }
            Self::SystemLibraries => {
                write!(
                    out,
                    "the C and C++ runtimes, which are not here, do not define it"
                )
            }
            Self::SameMachine => write!(out, "the link ran on a machine with this one's files"),
            Self::Driver => write!(out, "the compiler driver adds only the usual libraries"),
            Self::Host => write!(out, "the program that loads it does not define it"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Likely,
    Proven,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assumptions(BTreeSet<Assumption>);

impl Assumptions {
    pub fn add(&mut self, assumption: Assumption) {
        self.0.insert(assumption);
    }

    pub fn add_all(&mut self, others: &Self) {
        self.0.extend(others.iter().cloned());
    }

    pub fn iter(&self) -> impl Iterator<Item = &Assumption> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The only source of a `Certainty`.
    pub fn certainty(&self) -> Certainty {
        if self.is_empty() {
            Certainty::Proven
        } else {
            Certainty::Likely
        }
    }
}

impl From<Assumption> for Assumptions {
    fn from(assumption: Assumption) -> Self {
        Self(BTreeSet::from([assumption]))
    }
}

impl FromIterator<Assumption> for Assumptions {
    fn from_iter<I: IntoIterator<Item = Assumption>>(assumptions: I) -> Self {
        Self(assumptions.into_iter().collect())
    }
}
