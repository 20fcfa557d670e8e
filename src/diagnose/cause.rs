//! The causes, by the names that reports and baselines rely on.

use crate::failure::Observation;

const MANUAL: &str = include_str!("../../docs/causes.md");

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum, serde::Serialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    MissingDep,
    LinkOrder,
    DependencyCycle,
    DepNotLinked,
    MissingHeader,
    MissingSource,
    MissingMain,
    MissingSystemLibrary,
    MissingRuntime,
    MissingInput,
    CLinkage,
    SignatureMismatch,
    AbiMismatch,
    KeyFunction,
    RttiMismatch,
    TemplateNotInstantiated,
    InternalLinkage,
    NotExported,
    NeedsAlwayslink,
    CompiledOut,
    NeverDefined,
    DuplicateSymbol,
    NotPic,
    ArchiveIndex,
    BadLinkopt,
    LinkerKilled,
    ShadowedSymbol,
    DroppedInitializer,
    IndirectDep,
    UnusedDep,
    NotALinkFailure,
    Unknown,
}

impl Cause {
    pub fn name(self) -> String {
        match clap::ValueEnum::to_possible_value(&self) {
            Some(value) => value.get_name().to_owned(),
            None => unreachable!("no cause is skipped"),
        }
    }

    pub fn of(observation: &Observation) -> Self {
        match observation {
            Observation::Shadowed { .. } => Self::ShadowedSymbol,
            Observation::Dropped { .. } => Self::DroppedInitializer,
            Observation::Indirect { .. } => Self::IndirectDep,
            Observation::Unused { .. } => Self::UnusedDep,
        }
    }

    /// Whether it means that one target needs an edge to another.
    pub fn is_edge(self) -> bool {
        matches!(
            self,
            Self::MissingDep | Self::LinkOrder | Self::DependencyCycle | Self::DepNotLinked
        )
    }

    /// Its section of the manual, without the heading. A test sees to it that each has one.
    pub fn manual(self) -> &'static str {
        let heading = format!("{}\n", self.name());
        let section = MANUAL
            .split("\n## ")
            .find_map(|section| section.strip_prefix(&heading));
        section.map_or("", str::trim)
    }
}
