//! The two sides were built differently, so one declaration gave two names.

use crate::diagnose::facts::{Facts, Near, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::{Remark, Stage};
use crate::label::Label;
use crate::providers::Written;
use crate::symbol::{AbiGap, Difference, Name, shorten_with};
use crate::words::listing;

/// Prefixes of names that only the C runtime defines, and of those that only the C++ one does.
const C_RUNTIME_NAMES: [&str; 2] = ["__isoc", "__libc_"];
const CPP_RUNTIME_NAMES: [&str; 5] = ["__cxa_", "__glibcxx_", "_ZSt", "_ZNSt", "_ZNKSt"];

pub fn propose_in_link(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if matches!(
        question.undefined.remark,
        Some(Remark::Indirect(_) | Remark::Unfound(_))
    ) {
        return None;
    }
    if let Some(version) = &question.undefined.version {
        return propose_version(facts, question, version);
    }
    // A provider that is plainly missing is the usual case, and needs no search for near names.
    if question.best()?.is_built() || !could_differ(facts, question) {
        return None;
    }
    facts
        .near(question)
        .iter()
        .filter(|near| near.is_in_link)
        .find_map(|near| proposal(facts, question, near))
}

fn could_differ(facts: &Facts<'_>, question: &Question<'_>) -> bool {
    let symbol = question.symbol;
    ["std::", "[abi:", "absl::"]
        .iter()
        .any(|mark| symbol.demangled.contains(mark))
        || facts.is_in_release(symbol)
}

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    facts
        .near(question)
        .iter()
        .find_map(|near| proposal(facts, question, near))
}

/// The header reads a macro that only one side is compiled with.
pub fn propose_private_macro(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let compiled = question
        .candidates
        .contradicted
        .iter()
        .filter(|written| written.entity.conditions.is_empty());
    let mut providers = compiled.filter_map(Written::provider).collect::<Vec<_>>();
    // With only a log, a definition in a target that is already a dep.
    providers.extend(question.best().cloned().filter(|best| {
        let standing = question
            .user
            .as_ref()
            .map(|user| facts.standing(user, &best.target));
        !best.is_built()
            && best.conditions.is_empty()
            && matches!(standing, Some(Standing::Certain(_)))
    }));
    let (provider, private) = providers.into_iter().find_map(|provider| {
        let private = facts.private_macro(question, &provider.target, provider.file()?)?;
        Some((provider, private))
    })?;
    let (definition, holder, attribute) = (&private.definition, &private.holder, private.attribute);
    let topics = question.topics([(&provider.target).into(), Topic::Macro(definition.clone())]);
    let headline = format!(
        "{} and {} disagree on {definition}",
        question.subject(),
        provider.target
    );
    let mut proposal = Proposal::new(Cause::AbiMismatch, topics, headline);
    proposal.claim(Claim::NoObjectDefines);
    proposal.note(
        NoteKind::Why,
        format!(
            "{} reads it, and the {attribute} of {holder} reach no other target",
            private.header
        ),
    );
    proposal.site = facts.site(holder, attribute);
    proposal.advise(format!(
        "move {definition} from the {attribute} of {holder} to the defines of {}, which reach its dependents",
        provider.target
    ));
    proposal.providers.push(provider);
    Some(proposal)
}

/// How a gap is put into words.
struct Wording {
    subject: &'static str,
    /// What to look for among the targets' options.
    option: &'static str,
    /// What the user was built with, and what the provider was.
    sides: [String; 2],
    advice: &'static str,
}

impl Wording {
    fn of(gap: &AbiGap) -> Self {
        match gap {
            AbiGap::StringAbi { wanted_is_new } => Self {
                subject: "libstdc++'s string ABI",
                option: "_GLIBCXX_USE_CXX11_ABI",
                sides: sides(
                    *wanted_is_new,
                    "_GLIBCXX_USE_CXX11_ABI=1",
                    "_GLIBCXX_USE_CXX11_ABI=0",
                ),
                advice: "build both with one value: take it out of the single target, or match a prebuilt library \
                         with `build --cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0` (or =1) in .bazelrc",
            },
            AbiGap::StandardLibrary { wanted_is_libcxx } => Self {
                subject: "the C++ standard library",
                option: "-stdlib",
                sides: sides(*wanted_is_libcxx, "libc++", "libstdc++"),
                advice: "use one for all: `build --cxxopt=-stdlib=libc++ --linkopt=-stdlib=libc++` \
                         in .bazelrc, or -stdlib nowhere",
            },
            AbiGap::LanguageStandard { wanted_is_newer } => Self {
                subject: "the language standard",
                option: "-std=",
                sides: sides(
                    *wanted_is_newer,
                    "-std=c++17 or later",
                    "-std=c++14 or earlier",
                ),
                advice: "take -std= out of copts, and set it once: \
                         `build --cxxopt=-std=c++17 --host_cxxopt=-std=c++17` in .bazelrc",
            },
            AbiGap::DebugContainers { wanted_is_debug } => Self {
                subject: "libstdc++'s debug mode",
                option: "_GLIBCXX_DEBUG",
                sides: sides(*wanted_is_debug, "_GLIBCXX_DEBUG", "no _GLIBCXX_DEBUG"),
                advice: "set it for every target or for none: \
                         `build --cxxopt=-D_GLIBCXX_DEBUG` in .bazelrc",
            },
            AbiGap::Release { wanted, found } => Self {
                subject: "the release of a library",
                option: "-isystem",
                sides: [wanted, found].map(|release| match release {
                    Some(release) => format!("the headers of {release}"),
                    None => "headers with no release name".to_owned(),
                }),
                advice: "use one release: remove the second repository (`bazel mod graph` shows who brings it), \
                         or the include path that finds an installed copy first",
            },
        }
    }
}

fn sides(user_has_first: bool, first: &str, second: &str) -> [String; 2] {
    if user_has_first {
        [first.into(), second.into()]
    } else {
        [second.into(), first.into()]
    }
}

fn proposal(facts: &Facts<'_>, question: &Question<'_>, near: &Near) -> Option<Proposal> {
    let Difference::Abi(gap) = &near.difference else {
        return None;
    };
    let Wording {
        subject,
        option,
        sides: [user_side, provider_side],
        advice,
    } = Wording::of(gap);
    let topics = question.topics([near.owner_topic(), Topic::Abi(gap.clone())]);
    let headline = format!(
        "{} and {} disagree on {subject}",
        question.subject(),
        near.owner()
    );
    let mut proposal = Proposal::new(Cause::AbiMismatch, topics, headline);
    proposal.cite(&near.assumptions);
    proposal.claim(Claim::NoObjectDefines);
    proposal.comparison = Some((
        shorten_with(&question.symbol.demangled, true),
        shorten_with(&near.found.demangled, true),
    ));
    proposal.providers.extend(near.provider.clone());
    // No option of this build has reached a prebuilt file.
    let compiled = near
        .provider
        .as_ref()
        .filter(|provider| !facts.is_prebuilt(provider));
    let provider = compiled.map(|provider| &provider.target);
    let user = question
        .user
        .as_ref()
        .filter(|_| !facts.user_is_prebuilt(question));
    let user_source = source(facts, user, option);
    let provider_source = source(facts, provider, option);
    let mut verb = "with";
    if user_source.is_empty()
        && provider_source.is_empty()
        && let Some(other) = other_reading(gap, question, near)
    {
        proposal.cite_resemblance();
        proposal.note(
            NoteKind::Caution,
            format!("{other} would give the same two names"),
        );
        verb = "as if with";
    }
    proposal.note(
        NoteKind::Built,
        format!("{} {verb} {user_side}{user_source}", question.subject()),
    );
    proposal.note(
        NoteKind::Built,
        format!("{} {verb} {provider_side}{provider_source}", near.owner()),
    );
    proposal.advise(advice);
    Some(proposal)
}

/// A slip in the source that the names cannot tell from this gap.
fn other_reading(gap: &AbiGap, question: &Question<'_>, near: &Near) -> Option<&'static str> {
    let names = [&question.symbol.demangled, &near.found.demangled];
    match gap {
        AbiGap::StringAbi { .. } if names.iter().all(|name| !name.contains("std::__cxx11::")) => {
            Some("a definition with another return type than its declaration")
        }
        AbiGap::LanguageStandard { .. } => {
            Some("a definition that spells the type otherwise than its declaration")
        }
        _ => None,
    }
}

fn source(facts: &Facts<'_>, target: Option<&Label>, option: &str) -> String {
    match target.and_then(|target| facts.targets.where_set(target, option)) {
        Some(source) => format!(" ({source})"),
        None => String::new(),
    }
}

/// The name exists, but not in the version that a prebuilt file asks for.
fn propose_version(facts: &Facts<'_>, question: &Question<'_>, wanted: &str) -> Option<Proposal> {
    let mut offered: Vec<_> = facts.sightings_near(question.symbol).iter().collect();
    offered.retain(|other| other.is_shared && other.symbol.is_same(question.symbol));
    // The library that has this very version is only missing from the line.
    if offered.iter().any(|other| other.version == wanted) && facts.failure.stage != Stage::Load {
        return None;
    }
    offered.retain(|other| other.version != wanted);
    let is_runtime = ["GLIBC", "CXXABI", "GCC_"]
        .iter()
        .any(|prefix| wanted.starts_with(prefix));
    let is_elsewhere = facts.failure.stage != Stage::Load
        && offered.is_empty()
        && !facts.system_libraries(question.symbol).is_empty();
    let (age, library) = match offered.first() {
        _ if is_elsewhere => return None,
        _ if wanted.starts_with("GLIBC_") => ("a newer", "glibc".to_owned()),
        _ if is_runtime => ("a newer", "libstdc++".to_owned()),
        Some(other) => ("another", facts.place(&other.file).to_string()),
        None => return None,
    };
    let headline = format!(
        "{} was built against {age} {library} than this link has",
        question.subject()
    );
    let mut proposal = Proposal::new(
        Cause::AbiMismatch,
        question.topics([Topic::Input(library.clone())]),
        headline,
    );
    proposal
        .providers
        .extend(offered.iter().find_map(|other| facts.provider_of(other)));
    let mut why = format!("it asks for version {wanted}");
    if !offered.is_empty() {
        let versions = offered.iter().map(|other| {
            if other.version.is_empty() {
                "no version"
            } else {
                &other.version
            }
        });
        why += &format!(", and {library} here has {}", listing(versions, 3));
    }
    proposal.note(NoteKind::Why, why);
    proposal.advise(format!(
        "rebuild it with this toolchain, or link against a {library} that has {wanted}"
    ));
    Some(proposal)
}

/// The standard library holds no container, and no template for a type of the user's.
fn is_instantiated_by_user(name: &Name) -> bool {
    const CONTAINERS: &str = "\
        _Hashtable _Rb_tree _Vector_base deque function list map optional set shared_ptr unique_ptr \
        unordered_map unordered_set vector";
    let is_own = |argument: &String| {
        argument.starts_with(char::is_uppercase)
            || (argument.contains("::")
                && !argument.starts_with("std::")
                && !argument.starts_with(['_', '(']))
    };
    name.parts().any(|part| {
        let mut arguments = part.arguments.iter().flatten();
        CONTAINERS.split_whitespace().any(|word| word == part.word) || arguments.any(is_own)
    })
}

/// A name that only a runtime could define, which this link's runtime does not.
pub fn propose_other_runtime(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (symbol, subject) = (question.symbol, question.subject());
    let is_standard = symbol.name.words().first() == Some(&"std");
    let is_c = C_RUNTIME_NAMES
        .iter()
        .any(|prefix| symbol.spelled.starts_with(prefix));
    let is_cpp = is_standard
        || CPP_RUNTIME_NAMES
            .iter()
            .any(|prefix| symbol.spelled.starts_with(prefix));
    if facts.failure.link.is_none() || !(is_c || is_cpp) || facts.declaration(question).is_some() {
        return None;
    }
    let (has_libcxx, has_libstdcxx) = (facts.links_file("libc++"), facts.links_file("libstdc++"));
    let wants_libcxx = symbol.demangled.contains("std::__1::");
    let mut proposal;
    if is_standard && wants_libcxx != has_libcxx && (has_libcxx || has_libstdcxx) {
        let [wanted, linked] = sides(wants_libcxx, "libc++", "libstdc++");
        let topics = question.topics([Topic::Abi(AbiGap::StandardLibrary {
            wanted_is_libcxx: wants_libcxx,
        })]);
        proposal = Proposal::new(
            Cause::AbiMismatch,
            topics,
            format!("{subject} was built against {wanted}, and the link has {linked}"),
        );
        proposal.advise("give one -stdlib to both --cxxopt and --linkopt in .bazelrc, and to prebuilt libraries");
    } else {
        let library = if is_c { "glibc" } else { "libstdc++" };
        if !(if is_c {
            facts.links_file("libc.")
        } else {
            has_libstdcxx && !is_instantiated_by_user(&symbol.name)
        }) {
            return None;
        }
        let headline = format!("{subject} was built against a newer {library} than this link has");
        proposal = Proposal::new(
            Cause::AbiMismatch,
            question.topics([Topic::Input(library.into())]),
            headline,
        );
        proposal.note(
            NoteKind::Why,
            format!("the name is reserved for {library}, and the one in this link lacks it"),
        );
        proposal.advise("rebuild it with this toolchain, or move to a toolchain at least as new as the one that built it");
    }
    proposal.cite_spelling(symbol.name.words()[0]);
    proposal.claim(Claim::NoObjectDefines);
    Some(proposal)
}
