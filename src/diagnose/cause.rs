//! The causes, by the names that reports and baselines rely on.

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
    LinkerKilled,
    NotALinkFailure,
    Unknown,
}

impl Cause {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }

    /// Its section of the manual, without the heading.
    pub fn manual(self) -> &'static str {
        let section = MANUAL
            .split("\n## ")
            .find_map(|section| section.strip_prefix(&self.name())?.strip_prefix('\n'));
        section.unwrap_or_default().trim()
    }
}
