//! What a reader should know beside the findings. Two equal values are one warning.

use std::fmt;
use std::path::PathBuf;

use super::Gap;
use crate::label::Label;
use crate::words::{count, listing};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warning {
    /// With the reason, where there is one.
    Gap(Gap, Option<String>),
    /// `bazel-out` belongs to this other workspace.
    ForeignOutputs(PathBuf),
    /// With the reason.
    OmittedLinks {
        read: usize,
        omitted: usize,
    },
    OmittedComplaints,
    OverlongLines(usize),
    /// The link of this output failed in another way earlier in the log.
    EarlierFailure(PathBuf),
    /// The log is another workspace's, which has this checkout under this name.
    ConsumersLog(String),
    /// The log does not show which target refers to this symbol.
    UnknownUser(String),
    /// Bazel's first error that is no link's.
    OtherFailure(String),
    /// A line of the linker's that fits no known shape, beside some that do.
    OtherComplaint(String),
    /// The linker stopped at its limit, and no replay adds the rest.
    ErrorLimit,
    /// The log has this symbol, and the files on disk do not.
    NotReproduced(String),
    OtherLink(PathBuf),
    /// With the reason.
    UnusableLine(String),
    /// The replay found something, and the link's output shows that it was wrong.
    ReplayOverruled(PathBuf),
    /// With the reason.
    NotLinkedAgain(String),
    HostSupplies {
        host: &'static str,
        names: Vec<String>,
    },
    AbsentSystemLibraries {
        unchecked: usize,
    },
    Shadowed {
        winner: Label,
        loser: Label,
        names: Vec<String>,
    },
    /// With something of another target's that it would use.
    DroppedInitializer {
        library: Label,
        name: String,
    },
    /// Inputs that the linker had, and that a cache has not left on disk.
    AbsentOutputs(Vec<String>),
    /// An input that the linker had, and what is wrong with it now.
    InputGone {
        name: String,
        trouble: String,
    },
}

impl Warning {
    /// Whether the input holds failures that no finding tells of.
    pub fn hides_failures(&self) -> bool {
        matches!(
            self,
            Self::OmittedLinks { .. }
                | Self::OmittedComplaints
                | Self::OtherFailure(_)
                | Self::OtherComplaint(_)
        )
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gap(gap, Some(reason)) => write!(out, "{gap}: {reason}"),
            Self::Gap(gap, None) => write!(out, "{gap}"),
            Self::ForeignOutputs(original) => write!(
                out,
                "bazel-out holds the outputs of {}, not of this workspace; \
                 build here first, or they may not match these sources",
                original.display()
            ),
            Self::OmittedLinks { read, omitted } => {
                write!(
                    out,
                    "only the log's first {read} failed links were read, and it has {omitted} more"
                )
            }
            Self::OmittedComplaints => write!(
                out,
                "the linker's message is past the limit, and its end was not read"
            ),
            Self::OverlongLines(lines) => write!(
                out,
                "{} of over 1 MiB had to be read in pieces",
                count(*lines, "line")
            ),
            Self::EarlierFailure(output) => write!(
                out,
                "the link of {} fails more than once in the log, and only its last failure is explained",
                output.display()
            ),
            Self::ConsumersLog(name) => write!(
                out,
                "the log seems to be from a workspace that has this checkout as external/{name}; \
                 that workspace's own targets are shown under @@consumer+"
            ),
            Self::UnknownUser(symbol) => write!(
                out,
                "the log does not show which target refers to {symbol}; it may have been wrapped or cut"
            ),
            Self::OtherFailure(error) => {
                write!(out, "the build also failed outside any link: {error}")
            }
            Self::OtherComplaint(line) => write!(out, "the linker also said: {line}"),
            Self::ErrorLimit => write!(
                out,
                "the linker stopped at its error limit, so there may be more; \
                 --linkopt=-Wl,--error-limit=0 lifts it"
            ),
            Self::NotReproduced(symbol) => {
                write!(
                    out,
                    "the log reports {symbol} as undefined, and a replay of the files on disk does not"
                )
            }
            Self::OtherLink(params) => {
                write!(
                    out,
                    "{} does not fit the linker's message, so it was not used",
                    params.display()
                )
            }
            Self::UnusableLine(reason) => write!(out, "the link line cannot be used: {reason}"),
            Self::ReplayOverruled(output) => write!(
                out,
                "a replay of the link finds a fault, but {} is newer than every input, so the real linker found none",
                output.display()
            ),
            Self::NotLinkedAgain(reason) => write!(out, "the link was not run again: {reason}"),
            Self::HostSupplies { host, names } => {
                write!(
                    out,
                    "{host} is taken to supply {} of its symbols: {}",
                    names.len(),
                    listing(names, 2)
                )
            }
            Self::AbsentSystemLibraries { unchecked } => write!(
                out,
                "this link's system libraries are not on this machine, so {} that they may define went unchecked",
                count(*unchecked, "symbol")
            ),
            Self::Shadowed {
                winner,
                loser,
                names,
            } => write!(
                out,
                "shadowed-symbol: the link takes {} from {winner}, and only order puts that before {loser}",
                listing(names, 2)
            ),
            Self::DroppedInitializer { library, name } => write!(
                out,
                "dropped-initializer: the link leaves out an object of {library} that would use {name} at start-up; alwayslink = True keeps it"
            ),
            Self::AbsentOutputs(names) => write!(
                out,
                "not on disk: {}; build again with --remote_download_outputs=all to bring them back",
                listing(names, 2)
            ),
            Self::InputGone { name, trouble } => {
                write!(out, "the linker had {name}, but here it {trouble}")
            }
        }
    }
}
