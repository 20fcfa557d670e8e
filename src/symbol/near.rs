//! Near misses: how a definition differs from the name that was wanted.

use std::sync::LazyLock;

use regex::Regex;

use super::name::{Name, Part};
use super::spelling::{canonical, shorten};
use super::{ScopeKind, Scopes, Symbol, is_mangled};

/// Why two builds of the same declaration gave two names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AbiGap {
    /// `_GLIBCXX_USE_CXX11_ABI`.
    StringAbi {
        wanted_is_new: bool,
    },
    StandardLibrary {
        wanted_is_libcxx: bool,
    },
    /// A type such as `absl::string_view` that becomes an alias of the standard one under a later `-std`.
    LanguageStandard {
        wanted_is_newer: bool,
    },
    /// `_GLIBCXX_DEBUG`.
    DebugContainers {
        wanted_is_debug: bool,
    },
    /// An inline namespace or ABI tag that names a release.
    Release {
        wanted: Option<String>,
        found: Option<String>,
    },
}

/// The closest kinds come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Linkage,
    Abi(AbiGap),
    TemplateArguments,
    Qualifiers,
    Parameters,
    Scope,
    Spelling,
}

/// `None` if the two are the same name, or unrelated.
pub fn difference(wanted: &Symbol, found: &Symbol, scopes: &Scopes) -> Option<Difference> {
    let (a, b) = (&wanted.name, &found.name);
    if a == b || a.special != b.special {
        return None;
    }
    if is_c_name(wanted) != is_c_name(found)
        && a.leaf.word == b.leaf.word
        && a.leaf.abi_tags == b.leaf.abi_tags
    {
        let cpp = if is_c_name(wanted) { b } else { a };
        if cpp.parameters.is_some()
            && !cpp.is_template()
            && cpp.qualifiers.is_empty()
            && scopes.class_of(cpp).is_none()
        {
            return Some(Difference::Linkage);
        }
    }
    if let Some(gap) = abi_gap(a, b, scopes) {
        return Some(Difference::Abi(gap));
    }
    if a.words() == b.words() {
        return difference_of_namesakes(a, b);
    }
    if a.leaf == b.leaf && is_related_scope(a, b, scopes) && same_unqualified_signature(a, b) {
        return Some(Difference::Scope);
    }
    let same_signature = a.parameters == b.parameters && a.qualifiers == b.qualifiers;
    let is_plain = !a.is_operator()
        && !a.is_class_data()
        && a.leaf.word.starts_with('~') == b.leaf.word.starts_with('~');
    if is_plain
        && same_signature
        && a.scope == b.scope
        && is_misspelling(&a.leaf.word, &b.leaf.word)
    {
        return Some(Difference::Spelling);
    }
    None
}

fn is_c_name(symbol: &Symbol) -> bool {
    symbol.is_raw() && !is_mangled(&symbol.spelled)
}

fn difference_of_namesakes(a: &Name, b: &Name) -> Option<Difference> {
    if a.parts()
        .zip(b.parts())
        .any(|(a, b)| a.arguments != b.arguments)
    {
        let same_arity = a.parameters.as_ref().map(Vec::len) == b.parameters.as_ref().map(Vec::len);
        return if a.is_template() && b.is_template() && same_arity {
            Some(Difference::TemplateArguments)
        } else {
            None
        };
    }
    if a.parameters == b.parameters {
        Some(Difference::Qualifiers)
    } else {
        Some(Difference::Parameters)
    }
}

/// Whether one slip of the hand turns one word into the other. Digits tell siblings apart (`Load32`, `Load64`).
pub fn is_misspelling(a: &str, b: &str) -> bool {
    if a.eq_ignore_ascii_case(b) {
        return a != b;
    }
    a.len().abs_diff(b.len()) <= 1
        && a.len().min(b.len()) >= 5
        && a.get(..1) == b.get(..1)
        && strsim::osa_distance(a, b) == 1
        && a.chars()
            .filter(char::is_ascii_digit)
            .eq(b.chars().filter(char::is_ascii_digit))
}

/// A namespace was left out, added or mistyped, or `Class::` was forgotten. Two different classes are unrelated.
fn is_related_scope(a: &Name, b: &Name, scopes: &Scopes) -> bool {
    let (a, b) = (a.owner(), b.owner());
    let (short, long) = if a.len() <= b.len() {
        (&a, &b)
    } else {
        (&b, &a)
    };
    if short.len() == long.len() {
        let changed: Vec<_> = a.iter().zip(&b).filter(|(a, b)| a != b).collect();
        return matches!(changed[..], [(a, b)] if is_misspelling(a, b));
    }
    let mut rest = long.iter();
    let is_subsequence = short.iter().all(|word| rest.any(|other| other == word));
    let ends_in_class = short
        .last()
        .is_some_and(|word| scopes.kind(word) == ScopeKind::Class);
    is_subsequence && (short.last() == long.last() || !ends_in_class)
}

fn same_unqualified_signature(a: &Name, b: &Name) -> bool {
    a.qualifiers == b.qualifiers && unqualified_parameters(a) == unqualified_parameters(b)
}

fn unqualified_parameters(name: &Name) -> Option<String> {
    static SCOPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9A-Za-z_]+::").expect("a valid pattern"));
    Some(
        SCOPE
            .replace_all(&name.parameters.as_ref()?.join(","), "")
            .into_owned(),
    )
}

fn flatten(name: &Name) -> String {
    let mut text = name
        .parts()
        .map(flatten_part)
        .collect::<Vec<_>>()
        .join("::");
    if let Some(parameters) = &name.parameters {
        text += &format!("({})", parameters.join(","));
    }
    text + &name.qualifiers
}

fn flatten_part(part: &Part) -> String {
    let mut text = part.word.clone();
    for tag in &part.abi_tags {
        text += &format!("[abi:{tag}]");
    }
    if let Some(arguments) = &part.arguments {
        text += &format!("<{}>", arguments.join(","));
    }
    text
}

/// Splits a flattened name into everything else and its release markers.
fn without_releases(text: &str, scopes: &Scopes) -> (String, Vec<String>) {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[abi:([0-9A-Za-z_]+)\]|([0-9A-Za-z_]+)::").expect("a valid pattern")
    });
    let text = canonical(&shorten(&text.replace("std::__debug::", "std::")));
    let mut releases = Vec::new();
    let plain = MARKER.replace_all(&text, |found: &regex::Captures<'_>| {
        let namespace = found
            .get(2)
            .filter(|word| scopes.kind(word.as_str()) == ScopeKind::Release);
        match found.get(1).or(namespace) {
            Some(release) => {
                releases.push(release.as_str().to_owned());
                String::new()
            }
            None => found[0].to_owned(),
        }
    });
    (plain.into_owned(), releases)
}

fn abi_gap(wanted: &Name, found: &Name, scopes: &Scopes) -> Option<AbiGap> {
    if wanted.leaf.word != found.leaf.word && !wanted.is_operator() {
        return None;
    }
    let (a, b) = (flatten(wanted), flatten(found));
    let (plain_a, releases_a) = without_releases(&a, scopes);
    let (plain_b, releases_b) = without_releases(&b, scopes);
    if plain_a != plain_b {
        return language_gap(&plain_a, &plain_b);
    }
    if let Some(wanted_is_libcxx) =
        only_first_has(&a, &b, &["std::__1::", "std::__ndk1::", "std::__Cr::"])
    {
        return Some(AbiGap::StandardLibrary { wanted_is_libcxx });
    }
    if let Some(wanted_is_new) = only_first_has(&a, &b, &["std::__cxx11::", "[abi:cxx11]"]) {
        return Some(AbiGap::StringAbi { wanted_is_new });
    }
    if let Some(wanted_is_debug) = only_first_has(&a, &b, &["std::__debug::"]) {
        return Some(AbiGap::DebugContainers { wanted_is_debug });
    }
    let (wanted, found) = (
        own_release(&releases_a, &releases_b),
        own_release(&releases_b, &releases_a),
    );
    if wanted == found {
        None
    } else {
        Some(AbiGap::Release { wanted, found })
    }
}

/// One name has a library's copy of a standard type where the other has the type itself.
fn language_gap(wanted: &str, found: &str) -> Option<AbiGap> {
    const LIBRARIES: &str = "absl|nonstd|std::experimental|fundamentals";
    const TYPES: &str = "string_view|optional|variant|any|nullopt_t|in_place_t|monostate";
    static BACKPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?:{LIBRARIES})::({TYPES})")).expect("a valid pattern")
    });
    let [a, b] =
        [wanted, found].map(|text| canonical(&shorten(&BACKPORT.replace_all(text, "std::$1"))));
    let wanted_is_newer = !BACKPORT.is_match(wanted);
    if a == b && wanted_is_newer == BACKPORT.is_match(found) {
        Some(AbiGap::LanguageStandard { wanted_is_newer })
    } else {
        None
    }
}

/// If just one of two texts has any of the marks, whether that is the first.
fn only_first_has(first: &str, second: &str, marks: &[&str]) -> Option<bool> {
    let [in_first, in_second] =
        [first, second].map(|text| marks.iter().any(|mark| text.contains(mark)));
    if in_first == in_second {
        None
    } else {
        Some(in_first)
    }
}

/// The first release marker that only `ours` has.
fn own_release(ours: &[String], theirs: &[String]) -> Option<String> {
    ours.iter()
        .find(|release| !theirs.contains(release))
        .cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_difference() {
        let abi = |gap| Some(Difference::Abi(gap));
        for (wanted, found, expected) in [
            ("_Z3sumii", "sum", Some(Difference::Linkage)),
            ("sum", "_Z3sumii", Some(Difference::Linkage)),
            ("File::close()", "close", None),
            (
                "_Z4NameB5cxx11v",
                "_Z4Namev",
                abi(AbiGap::StringAbi {
                    wanted_is_new: true,
                }),
            ),
            (
                "_Z1fRKSs",
                "_Z1fRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
                abi(AbiGap::StringAbi {
                    wanted_is_new: false,
                }),
            ),
            (
                "f(std::__1::vector<int, std::__1::allocator<int> >)",
                "_Z1fSt6vectorIiSaIiEE",
                abi(AbiGap::StandardLibrary {
                    wanted_is_libcxx: true,
                }),
            ),
            (
                "f(absl::lts_20230802::string_view)",
                "f(std::basic_string_view<char, std::char_traits<char> >)",
                abi(AbiGap::LanguageStandard {
                    wanted_is_newer: false,
                }),
            ),
            (
                "f(boost::optional<int>)",
                "f(std::optional<int>)",
                Some(Difference::Parameters),
            ),
            (
                "fmt::v9::f(fmt::v9::A)",
                "fmt::v10::f(fmt::v10::A)",
                abi(AbiGap::Release {
                    wanted: Some("v9".into()),
                    found: Some("v10".into()),
                }),
            ),
            ("Sha1::Sum()", "Sha256::Sum()", None),
            ("net::ipv6::Parse()", "net::ipv4::Parse()", None),
            (
                "M<float>::Trace() const",
                "M<double>::Trace() const",
                Some(Difference::TemplateArguments),
            ),
            ("A::f(int)", "A::f(int) const", Some(Difference::Qualifiers)),
            ("A::f(int)", "A::f(long)", Some(Difference::Parameters)),
            ("geo::Area(int)", "Area(int)", Some(Difference::Scope)),
            ("geo::Shape::Area()", "geo::Area()", Some(Difference::Scope)),
            ("base::Clock::Now()", "ui::Clock::Now()", None),
            ("Disk::Size()", "Queue::Size()", None),
            ("Initialise()", "Initialize()", Some(Difference::Spelling)),
            ("Load32()", "Load33()", None),
            ("SetValue()", "GetValue()", None),
        ] {
            assert_eq!(
                difference(
                    &Symbol::new(wanted),
                    &Symbol::new(found),
                    &Scopes::default()
                ),
                expected,
                "{wanted} against {found}"
            );
        }
    }
}
