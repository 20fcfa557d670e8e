//! The two sides were built differently, so one declaration gave two names.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::near::Near;
use crate::diagnose::{Cause, Finding, listing};
use crate::failure::Certainty;
use crate::label::Label;
use crate::symbol::{AbiGap, Difference, shorten_with};

const STRING_ABI: &str = "_GLIBCXX_USE_CXX11_ABI";
/// Prefixes of names that only the C and C++ runtimes define.
const RUNTIME_NAMES: [&str; 7] = [
    "__isoc",
    "__libc_",
    "__cxa_",
    "__glibcxx_",
    "_ZSt",
    "_ZNSt",
    "_ZNKSt",
];

pub fn explain_in_link(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    if question.undefined.version.is_some() {
        return symbol_version(case, question);
    }
    let has_built_provider = question
        .best()
        .is_some_and(|best| best.certainty == Certainty::Proven);
    // A provider that is plainly missing is the usual case, and needs no search for near names.
    let could_differ = ["std::", "[abi:", "absl::", "boost::"]
        .iter()
        .any(|mark| question.symbol.demangled.contains(mark))
        || question
            .symbol
            .name
            .scope
            .iter()
            .any(|part| crate::symbol::is_version_namespace(&part.word));
    (!has_built_provider && could_differ && question.best().is_some()).then(|| {
        case.near(question)
            .iter()
            .filter(|near| near.is_in_link)
            .find_map(|near| finding(case, question, near))
    })?
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    case.near(question)
        .iter()
        .find_map(|near| finding(case, question, near))
}

fn finding(case: &Case<'_>, question: &Question<'_>, near: &Near) -> Option<Finding> {
    let Difference::Abi(gap) = &near.difference else {
        return None;
    };
    let sides = |is_user: bool, this: &str, that: &str| {
        if is_user {
            [this.to_owned(), that.to_owned()]
        } else {
            [that.to_owned(), this.to_owned()]
        }
    };
    let (topic, option, [user_side, provider_side], advice) = match gap {
        AbiGap::StringAbi { wanted_is_new } => {
            let advice = format!("build both with one value: take it out of the single target, or match a prebuilt library with `build --cxxopt=-D{STRING_ABI}=0` (or =1) in .bazelrc");
            ("libstdc++'s string ABI", STRING_ABI, sides(*wanted_is_new, &format!("{STRING_ABI}=1"), &format!("{STRING_ABI}=0")), advice)
        }
        AbiGap::StandardLibrary { wanted_is_libcxx } => {
            ("the C++ standard library", "-stdlib", sides(*wanted_is_libcxx, "libc++", "libstdc++"), "use one for all: `build --cxxopt=-stdlib=libc++ --linkopt=-stdlib=libc++` in .bazelrc, or -stdlib nowhere".to_owned())
        }
        AbiGap::LanguageStandard { wanted_is_newer } => {
            ("the language standard", "-std=", sides(*wanted_is_newer, "-std=c++17 or later", "-std=c++14 or earlier"), "take -std= out of copts, and set it once: `build --cxxopt=-std=c++17 --host_cxxopt=-std=c++17` in .bazelrc".to_owned())
        }
        AbiGap::DebugContainers { wanted_is_debug } => {
            ("libstdc++'s debug mode", "_GLIBCXX_DEBUG", sides(*wanted_is_debug, "_GLIBCXX_DEBUG", "no _GLIBCXX_DEBUG"), "set it for every target or for none: `build --cxxopt=-D_GLIBCXX_DEBUG` in .bazelrc".to_owned())
        }
        AbiGap::Release { wanted, found } => {
            let name = |release: &str| if release.is_empty() { "headers with no release name".into() } else { format!("the headers of {release}") };
            ("the release of a library", "-isystem", [name(wanted), name(found)], "use one release: remove the second repository (`bazel mod graph` shows who brings it), or the include path that finds an installed copy first".to_owned())
        }
    };
    let side = |name: String, label: Option<&Label>, how: String| {
        let source = label
            .and_then(|label| case.targets.where_set(label, option))
            .map(|source| format!(" ({source})"));
        format!("{name} with {how}{}", source.unwrap_or_default())
    };
    let finding = Finding::new(
        Cause::AbiMismatch,
        near.certainty,
        format!(
            "{} and {} disagree on {topic}",
            question.subject(),
            near.owner()
        ),
    )
    .compare(
        shorten_with(&question.symbol.demangled, true),
        shorten_with(&near.found.demangled, true),
    )
    .providers(near.provider.clone())
    .note(
        "built",
        side(question.subject(), question.user.as_ref(), user_side),
    )
    .note(
        "built",
        side(
            near.owner(),
            near.provider.as_ref().map(|provider| &provider.target),
            provider_side,
        ),
    )
    .advice(advice);
    Some(finding)
}

/// The name exists, but not in the version that a prebuilt file asks for.
fn symbol_version(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let wanted = question.undefined.version.as_ref()?;
    let index = case.finder.index;
    let offered: Vec<_> = index
        .near(question.symbol)
        .iter()
        .filter(|other| {
            other.is_shared && other.symbol.is_same(question.symbol) && other.version != *wanted
        })
        .collect();
    let is_runtime = ["GLIBC", "CXXABI", "GCC_"]
        .iter()
        .any(|prefix| wanted.starts_with(prefix));
    let is_elsewhere = || {
        !index.system(question.symbol).is_empty()
            && offered.is_empty()
            && case.failure.stage != crate::failure::Stage::Load
    };
    if (offered.is_empty() && !is_runtime) || is_elsewhere() {
        return None;
    }
    let library = match () {
        () if wanted.starts_with("GLIBC_") => "glibc".into(),
        () if is_runtime => "libstdc++".into(),
        () => case.workspace().place(&offered.first()?.file).to_string(),
    };
    let has = listing(
        offered.iter().map(|other| {
            if other.version.is_empty() {
                "no version"
            } else {
                &other.version
            }
        }),
        3,
    );
    let finding = Finding::new(
        Cause::AbiMismatch,
        Certainty::Proven,
        format!(
            "{} was built against {} {library} than this link has",
            question.subject(),
            if is_runtime { "a newer" } else { "another" }
        ),
    )
    .providers(
        offered
            .iter()
            .filter_map(|other| case.finder.provider_of(other)?.ok())
            .take(1),
    )
    .note(
        "why",
        format!(
            "it asks for version {wanted}{}",
            if has.is_empty() {
                String::new()
            } else {
                format!(", and {library} here has {has}")
            }
        ),
    )
    .advice(format!(
        "rebuild it with this toolchain, or link against a {library} that has {wanted}"
    ));
    Some(finding)
}

/// A name that only a runtime could define, which this link's runtime does not.
pub fn explain_newer_runtime(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let (symbol, link) = (question.symbol, case.failure.link.as_ref()?);
    let has = |library: &str| {
        link.replay.inputs.iter().any(|input| {
            input
                .file
                .path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(library))
        })
    };
    let is_standard = symbol.name.words().first() == Some(&"std");
    if !(is_standard
        || RUNTIME_NAMES
            .iter()
            .any(|prefix| symbol.spelled.starts_with(prefix)))
        || case.declaration(question).is_some()
    {
        return None;
    }
    let subject = question.subject();
    let wants_libcxx = symbol.demangled.contains("std::__1::");
    if is_standard && wants_libcxx != has("libc++") && (has("libc++") || has("libstdc++")) {
        let (wanted, linked) = if wants_libcxx {
            ("libc++", "libstdc++")
        } else {
            ("libstdc++", "libc++")
        };
        let finding = Finding::new(
            Cause::AbiMismatch,
            Certainty::Likely,
            format!("{subject} was built against {wanted}, and the link has {linked}"),
        );
        return Some(finding.advice(
            "give one -stdlib to both --cxxopt and --linkopt in .bazelrc, and to prebuilt libraries".to_owned(),
        ));
    }
    let library = if symbol.spelled.starts_with("__isoc") || symbol.spelled.starts_with("__libc_") {
        "glibc"
    } else {
        "libstdc++"
    };
    let finding = Finding::new(
        Cause::AbiMismatch,
        Certainty::Likely,
        format!("{subject} was built against a newer {library} than this link has"),
    );
    (library == "glibc" || has("libstdc++")).then(|| {
        finding
            .note("why", format!("the name is reserved for {library}, and the one on this link's path lacks it"))
            .advice(
                "rebuild it with this toolchain, or move to a toolchain at least as new as the one that built it"
                    .to_owned(),
            )
    })
}
