//! Why an edit is a choice: what could not be established about it.

use std::fmt;
use std::path::PathBuf;

use crate::label::{Label, Repository, SourcePath};
use crate::providers::SourceLine;

/// A program that takes a symbol from another target than the one that an edit would bring in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seam {
    pub program: Label,
    pub rival: Label,
    pub name: String,
}

/// A library that would come after one that it uses with no edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reordering {
    pub program: Label,
    pub library: Label,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Function,
    Variable,
}

/// Why Bazel would refuse a target, whoever depends on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Fails,
    EmptyGlob,
    EmptySubmodule(PathBuf),
    UndeclaredDep(Repository),
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails => write!(out, "its package calls fail()"),
            Self::EmptyGlob => write!(out, "a glob() of its package matches nothing"),
            Self::EmptySubmodule(folder) => write!(
                out,
                "it needs the submodule {}, which is not checked out",
                folder.display()
            ),
            Self::UndeclaredDep(repository) => {
                write!(out, "it needs {repository}, which is not declared")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reservation {
    Seam(Seam),
    /// Its tags say that others are to supply its symbols.
    DeclaredSeam(Label),
    Initialiser {
        library: Label,
        program: Label,
    },
    /// Code that the program would take whole refers to something that does not come with it.
    Hook {
        name: String,
        program: Label,
    },
    WeakReference {
        name: String,
        program: Label,
    },
    ShadowedHeader {
        name: PathBuf,
        program: Label,
    },
    SecondCopy {
        library: Label,
        program: Label,
    },
    /// Another edit of the same run brings in a second definition.
    RivalEdit(Label),
    Define {
        name: String,
        program: Label,
    },
    LinkOption {
        option: String,
        program: Label,
    },
    /// A system library has the symbol too.
    HostDefines {
        name: String,
        program: Label,
    },
    /// Another edit of the same run changes which programs this one reaches.
    Chained(Label),
    UnknownRule(Label),
    NoAttribute {
        target: Label,
        attribute: &'static str,
    },
    Undeclared(Repository),
    /// The edit is on the program, for want of the target that makes the reference.
    UnknownUser,
    /// The user was found by the name of a library outside the build.
    MereNamesake {
        file: PathBuf,
        user: Label,
    },
    MayBeHidden {
        target: Label,
        from: Label,
    },
    TestOnly {
        target: Label,
        from: Label,
    },
    Cycle {
        target: Label,
        from: Label,
    },
    Incompatible(Label),
    NoMatchingArm(Label),
    TwoMatchingArms(Label),
    NoDefaultArm(Label),
    InWorktree(Label),
    DevDependency(Label),
    OwnRoot(Label),
    CopyOfModule {
        target: Label,
        module: Repository,
    },
    Flawed(Label, Flaw),
    DoesNotBuild {
        target: Label,
        program: Label,
    },
    Reorders(Reordering),
    OtherProject(SourcePath),
    Sideline(SourcePath),
    BesidePrebuilt(Label),
    OtherPlugin(Label),
    MayBeLookedUp(Label),
    Generator(Label),
    NoSuchFile(SourcePath),
    MayBeUndefined(SourcePath),
    ParsedAlone {
        target: Label,
        file: SourcePath,
    },
    OutsidePrefix {
        target: Label,
        file: SourcePath,
    },
    /// The program that failed has this target, which defines something that the edit brings in.
    Clash {
        rival: Label,
        name: String,
    },
    FewerPlatforms {
        target: Label,
        from: Label,
    },
    /// A module's BUILD file would name a repository as only the workspace does.
    OutOfModule {
        module: Repository,
        other: Repository,
    },
    WorkspaceIsOff(Repository),
    RivalElsewhere(Label),
    OptionElsewhere(String),
    /// This target picks the provider, or something else in its place.
    BypassedChoice(Label),
    /// The file's definition is under an `#if` that this build fails.
    DefinitionIsOff(SourcePath),
    ByMacroCall(SourcePath),
    ErrorLine(SourcePath),
    ConflictMarkers(SourcePath),
    IgnoredByGit(SourcePath),
    SecondDefinition {
        name: String,
        other: SourcePath,
    },
    UnofferedInclude {
        file: SourcePath,
        spelling: String,
    },
    UserIsConditional,
    SeveralConditions,
    OtherPlatform(String),
    OnePlatform(SourcePath),
    SourceIsOff(Label),
    UnknownNamespace(Label),
    MayBeLocal(Label),
    NarrowLong(Label),
    BodyInHeader(Label),
    NotCompiled {
        target: Label,
        file: SourcePath,
    },
    UnknownInstances(Label),
    /// The provider sees this declaration, and the symbol's name does not fit it.
    AlteredByHeader(SourceLine),
    OtherRelease {
        wanted: String,
        found: String,
    },
    /// The code needs it only under an `#if` on this macro, which only some builds define.
    UnderMacro(String),
    OtherHeader(SourcePath),
    SystemHeader(String),
    TextualUnderPrefix(Label),
    MayMeanOther {
        name: String,
        other: String,
    },
    OtherKind {
        name: String,
        declared: NameKind,
        target: Label,
    },
    OtherLanguage(SourcePath),
    UnknownCompiler,
    TestDouble(String),
    /// A new dep would bring both providers, and the order of the link would choose.
    TwoDefinitions([Label; 2]),
    /// It gives the provider as well, and does without something that the new dep brings.
    OtherEntrance(Label),
    Excluded(SourcePath),
    MayBeCompiled(SourcePath),
    SpokenFor(SourcePath),
    DeclaredModule(Repository),
    OtherCopy(Label),
    EmptySubmodule(PathBuf),
    OptionsBySystem(Label),
    StrayMain(Label),
    NoCases(Label),
    SecondMain(SourcePath),
    /// The facts that it rests on disagree.
    Conflict,
}

impl fmt::Display for Reservation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seam(Seam {
                program,
                rival,
                name,
            }) => write!(
                out,
                "this is a link seam: {program} gets {name} from {rival}, and the edit could change that"
            ),
            Self::DeclaredSeam(target) => write!(
                out,
                "this is a link seam: {target} is tagged linkdoc-allow-undefined"
            ),
            Self::Initialiser { library, program } => write!(
                out,
                "{program} would gain code of {library} that may run at start-up"
            ),
            Self::Hook { name, program } => write!(
                out,
                "{program} may gain code that needs {name}, and may have nothing that defines it"
            ),
            Self::WeakReference { name, program } => write!(
                out,
                "{program} would gain {name}, to which other code has a weak reference"
            ),
            Self::ShadowedHeader { name, program } => write!(
                out,
                "in {program}, an #include of {} could then mean another file",
                name.display()
            ),
            Self::SecondCopy { library, program } => write!(
                out,
                "{program} would have a second copy of {library}, in a shared library"
            ),
            Self::RivalEdit(rival) => write!(
                out,
                "another edit brings in {rival}, which defines some of the same symbols"
            ),
            Self::Define { name, program } => write!(
                out,
                "code of {program} would be compiled with {name}, which other code tests"
            ),
            Self::LinkOption { option, program } => {
                write!(out, "{program} would be linked with {option}")
            }
            Self::HostDefines { name, program } => write!(
                out,
                "this may be a link seam: {program} may get {name} from a system library"
            ),
            Self::Chained(user) => write!(
                out,
                "another edit brings {user} into more programs; make that one first"
            ),
            Self::UnknownRule(target) => write!(out, "the rule behind {target} is not known"),
            Self::NoAttribute { target, attribute } => {
                write!(
                    out,
                    "the rule behind {target} is not seen to take {attribute}"
                )
            }
            Self::Undeclared(repository) => write!(
                out,
                "the workspace is not seen to declare {repository}, which may be left from an earlier build"
            ),
            Self::UnknownUser => write!(
                out,
                "the edge belongs to the target that makes the reference, which is not known"
            ),
            Self::MereNamesake { file, user } => write!(
                out,
                "{} may be another project's library: no source of {user} names the symbol",
                file.display()
            ),
            Self::MayBeHidden { target, from } => {
                write!(out, "{target} is not known to be visible to {from}")
            }
            Self::TestOnly { target, from } => {
                write!(out, "{target} is testonly, and {from} is not")
            }
            Self::Cycle { target, from } => {
                write!(out, "{target} may depend on {from}, which would be a cycle")
            }
            Self::Incompatible(target) => write!(
                out,
                "{target} may be incompatible with this platform, and Bazel would then skip its dependents"
            ),
            Self::NoDefaultArm(target) => write!(
                out,
                "{target} has a select() with no default, so Bazel may refuse builds that do without it today"
            ),
            Self::InWorktree(target) => write!(
                out,
                "{target} is in a worktree of Git's, which other checkouts lack"
            ),
            Self::TwoMatchingArms(target) => write!(
                out,
                "{target} has a select() with two arms for this build, so Bazel may refuse it"
            ),
            Self::NoMatchingArm(target) => write!(
                out,
                "{target} has a select() with no arm that this build is seen to take, so Bazel may refuse it"
            ),
            Self::CopyOfModule { target, module } => write!(
                out,
                "{target} is in a copy of {module}, and the workspace declares that module itself"
            ),
            Self::OwnRoot(target) => write!(
                out,
                "{target} is in a nested workspace, and names a package or a repository as only that one has it"
            ),
            Self::DoesNotBuild { target, program } => write!(
                out,
                "{target} fails in this build, and {program} would then need it"
            ),
            Self::Flawed(target, flaw) => write!(out, "Bazel may refuse {target}: {flaw}"),
            Self::Reorders(Reordering {
                program,
                library,
                name,
            }) => write!(
                out,
                "in {program}, {library} would move behind the library that gives it {name} with no edge"
            ),
            Self::OtherProject(file) => write!(
                out,
                "{file} lies in another repository, or in a package that is left out"
            ),
            Self::Sideline(file) => write!(
                out,
                "{file} seems to be an example, a tool's harness or an old copy"
            ),
            Self::MayBeLookedUp(plugin) => write!(
                out,
                "a program may have looked the name up in {plugin}, which is then meant to have its own"
            ),
            Self::OtherPlugin(plugin) => write!(
                out,
                "that may be the entry point of {plugin}, and this one may be meant to have its own"
            ),
            Self::Clash { rival, name } => write!(
                out,
                "the link has {name} from {rival} already, and a second one may clash with that"
            ),
            Self::MayBeUndefined(file) => write!(
                out,
                "only a macro that could not be read may define it in {file}"
            ),
            Self::ParsedAlone { target, file } => write!(
                out,
                "{target} has the feature parse_headers, so {file} must compile alone; if it does not, it belongs in textual_hdrs"
            ),
            Self::OutsidePrefix { target, file } => write!(
                out,
                "{file} is not seen to lie under the strip_include_prefix of {target}, which would gain it"
            ),
            Self::NoSuchFile(file) => write!(
                out,
                "{file} is listed, but it is not there, and no rule is seen to make it"
            ),
            Self::Generator(rule) => write!(
                out,
                "every build of the target would have to run {rule}, which has deps of its own or is only for some builds"
            ),
            Self::BesidePrebuilt(target) => write!(
                out,
                "{target} has a finished library for that header, which may be an older build of this file"
            ),
            Self::DevDependency(target) => write!(
                out,
                "{target} needs a dev_dependency of its module, which Bazel gives only to the root module"
            ),
            Self::FewerPlatforms { target, from } => write!(
                out,
                "{target} is only for some platforms, and Bazel may skip {from} on the others"
            ),
            Self::OutOfModule { module, other } if other.is_main() => write!(
                out,
                "the module {module} has no name for the workspace that depends on it"
            ),
            Self::OutOfModule { module, other } => write!(
                out,
                "the MODULE.bazel of {module} has another name for {other}, or none that its users get"
            ),
            Self::WorkspaceIsOff(repository) => write!(
                out,
                "only WORKSPACE declares {repository}, and the release in .bazelversion does not read that by default"
            ),
            Self::RivalElsewhere(rival) => write!(
                out,
                "other builds may get it from {rival}, so it may belong in a select()"
            ),
            Self::OptionElsewhere(option) => write!(
                out,
                "other builds may get it from {option}, so it may belong in a select()"
            ),
            Self::BypassedChoice(chooser) => write!(
                out,
                "{chooser} gives other builds something else in its place, so that may be the dep to take"
            ),
            Self::DefinitionIsOff(file) => write!(
                out,
                "{file} defines it only under an #if that this build fails"
            ),
            Self::ConflictMarkers(file) => write!(out, "{file} has a merge's conflict markers"),
            Self::IgnoredByGit(file) => {
                write!(
                    out,
                    "a .gitignore covers {file}, so other checkouts may lack it"
                )
            }
            Self::ByMacroCall(file) => write!(
                out,
                "{file} gets it by calling a header's macro, which each program may be meant to call itself"
            ),
            Self::ErrorLine(file) => {
                write!(out, "{file} has an #error, which some builds may come to")
            }
            Self::SecondDefinition { name, other } => {
                write!(out, "{other} defines {name} too, and the two may clash")
            }
            Self::UnofferedInclude { file, spelling } => write!(
                out,
                "{file} includes {spelling}, which the target is not seen to have"
            ),
            Self::UserIsConditional => write!(
                out,
                "only some builds have the source that needs it, so it may belong under the same condition"
            ),
            Self::SeveralConditions => write!(out, "a source under another condition needs it too"),
            Self::OtherPlatform(name) => write!(out, "{name} seems to be for another platform"),
            Self::OnePlatform(file) => write!(
                out,
                "{file} seems to be for one platform, so it may belong in a select()"
            ),
            Self::SourceIsOff(target) => write!(
                out,
                "{target} has the file only under a condition that is not known to be on"
            ),
            Self::UnknownNamespace(target) => write!(
                out,
                "a macro whose value is not known names the namespace of the definition in {target}"
            ),
            Self::MayBeLocal(target) => write!(
                out,
                "a macro makes the definition in {target}, and may keep it local to its file"
            ),
            Self::NarrowLong(target) => write!(
                out,
                "{target} has it for a 32-bit integer, which is a long only with some embedded toolchains"
            ),
            Self::BodyInHeader(target) => write!(
                out,
                "{target} gets the body from a header, and may compile it as inline or local"
            ),
            Self::NotCompiled { target, file } => {
                write!(
                    out,
                    "{target} is not seen to compile {file} as it is written"
                )
            }
            Self::UnknownInstances(target) => write!(
                out,
                "a macro in {target} instantiates it, for arguments that are not known"
            ),
            Self::OtherRelease { wanted, found } => write!(
                out,
                "the code was compiled against the release {wanted}, and these sources are of {found}"
            ),
            Self::UnderMacro(name) => write!(
                out,
                "the code needs it only under an #if on {name}, so some builds may do without it"
            ),
            Self::OtherHeader(file) => write!(out, "the #include may mean {file} instead"),
            Self::TextualUnderPrefix(target) => write!(
                out,
                "{target} has it in textual_hdrs, which only late releases of the C++ rules give a prefix"
            ),
            Self::SystemHeader(spelling) => write!(
                out,
                "{spelling} is a system header's name, and some builds may be meant to have their toolchain's"
            ),
            Self::MayMeanOther { name, other } => {
                write!(out, "the code may mean the {name} of {other} instead")
            }
            Self::OtherKind {
                name,
                declared,
                target,
            } => {
                let (own, other) = match declared {
                    NameKind::Function => ("function", "variable"),
                    NameKind::Variable => ("variable", "function"),
                };
                write!(
                    out,
                    "the code declares {name} as a {own}, and in {target} it is a {other}"
                )
            }
            Self::OtherLanguage(file) => write!(
                out,
                "the target has no other source in the language of {file}"
            ),
            Self::UnknownCompiler => write!(
                out,
                "several targets compile the file, and the message names none"
            ),
            Self::TestDouble(name) => write!(out, "{name} seems to be a test double"),
            Self::TwoDefinitions([first, second]) => {
                write!(
                    out,
                    "the edge would bring both {first} and {second}, and either may be used"
                )
            }
            Self::OtherEntrance(other) => {
                write!(
                    out,
                    "{other} may do as well, without all that this dep brings"
                )
            }
            Self::AlteredByHeader(place) => write!(
                out,
                "the declaration at {place} is inline, extern \"C\" or in an inline namespace, so the provider may not make this very symbol"
            ),
            Self::Excluded(file) => write!(out, "a glob excludes {file} on purpose"),
            Self::MayBeCompiled(file) => write!(
                out,
                "{file} may be compiled already, in a way that linkdoc does not see"
            ),
            Self::SpokenFor(file) => write!(
                out,
                "the BUILD file has another use for {file}, or leaves it out on purpose"
            ),
            Self::DeclaredModule(module) => write!(
                out,
                "the workspace declares {module}, and this would link the host's library instead"
            ),
            Self::OtherCopy(target) => write!(
                out,
                "{target} may have another copy of that library, and this would link the host's"
            ),
            Self::EmptySubmodule(folder) => write!(
                out,
                "the submodule {} is not checked out, and this would link the host's library instead",
                folder.display()
            ),
            Self::OptionsBySystem(target) => write!(
                out,
                "{target} chooses its linkopts by the system, so this may belong in that select()"
            ),
            Self::StrayMain(target) => write!(
                out,
                "{target} is not known to be the main of the test's own framework"
            ),
            Self::NoCases(test) => write!(
                out,
                "{test} is not seen to have a test case, so with a main it may pass without testing anything"
            ),
            Self::SecondMain(file) => write!(
                out,
                "{file} has a main too, which may clash with a program's own or run in its place"
            ),
            Self::Conflict => write!(out, "the log and the files on disk disagree"),
        }
    }
}
