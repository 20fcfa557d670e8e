//! Near misses: how a definition differs from the name that was wanted.

use std::sync::LazyLock;

use regex::Regex;

use super::name::{Name, Part};
use super::spelling::{canonical, shorten};
use super::{Symbol, is_mangled};

/// Why two builds of the same declaration gave two names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
        wanted: String,
        found: String,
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
pub fn difference(wanted: &Symbol, found: &Symbol) -> Option<Difference> {
    let (a, b) = (&wanted.name, &found.name);
    if a == b || a.special != b.special {
        return None;
    }
    let is_c = |symbol: &Symbol| symbol.is_raw() && !is_mangled(&symbol.spelled);
    if is_c(wanted) != is_c(found)
        && a.leaf.word == b.leaf.word
        && a.leaf.abi_tags == b.leaf.abi_tags
    {
        let cpp = if is_c(wanted) { b } else { a };
        if cpp.parameters.is_some()
            && !cpp.is_template()
            && cpp.qualifiers.is_empty()
            && cpp.scope.last().is_none_or(|part| !looks_like_class(part))
        {
            return Some(Difference::Linkage);
        }
    }
    if let Some(gap) = abi_gap(a, b) {
        return Some(Difference::Abi(gap));
    }
    let same_signature = a.parameters == b.parameters && a.qualifiers == b.qualifiers;
    if a.words() == b.words() {
        let arity = |name: &Name| name.parameters.as_ref().map(Vec::len);
        return match () {
            () if a
                .parts()
                .zip(b.parts())
                .any(|(a, b)| a.arguments != b.arguments) =>
            {
                (a.is_template() && b.is_template() && arity(a) == arity(b))
                    .then_some(Difference::TemplateArguments)
            }
            () if a.parameters == b.parameters => Some(Difference::Qualifiers),
            () => Some(Difference::Parameters),
        };
    }
    if a.leaf == b.leaf && is_related_scope(a, b) && same_unqualified_signature(a, b) {
        return Some(Difference::Scope);
    }
    let is_plain = !a.is_operator()
        && !a.is_class_data()
        && a.leaf.word.starts_with('~') == b.leaf.word.starts_with('~');
    (is_plain && same_signature && a.scope == b.scope && is_misspelling(&a.leaf.word, &b.leaf.word))
        .then_some(Difference::Spelling)
}

/// Whether one slip of the hand turns one word into the other. Digits tell siblings apart (`Load32`, `Load64`).
pub fn is_misspelling(a: &str, b: &str) -> bool {
    let digits = |word: &str| {
        word.chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
    };
    let one_slip = || {
        a.len().abs_diff(b.len()) <= 1
            && a.len().min(b.len()) >= 5
            && a.get(..1) == b.get(..1)
            && strsim::osa_distance(a, b) == 1
    };
    a != b && (a.eq_ignore_ascii_case(b) || (one_slip() && digits(a) == digits(b)))
}

/// A mangled name does not say which scopes are classes, so convention has to.
fn looks_like_class(part: &Part) -> bool {
    part.arguments.is_some() || part.word.starts_with(char::is_uppercase)
}

/// A namespace was left out, added or mistyped, or `Class::` was forgotten. Two different classes are unrelated.
fn is_related_scope(a: &Name, b: &Name) -> bool {
    let (a, b) = (a.owner(), b.owner());
    let (short, long) = if a.len() <= b.len() {
        (&a, &b)
    } else {
        (&b, &a)
    };
    let is_class =
        |word: Option<&&str>| word.is_some_and(|word| word.starts_with(char::is_uppercase));
    if short.len() == long.len() {
        let mut changed = a.iter().zip(&b).filter(|(a, b)| a != b);
        return changed.next().is_some_and(|(a, b)| is_misspelling(a, b))
            && changed.next().is_none();
    }
    let mut rest = long.iter();
    let is_subsequence = short.iter().all(|word| rest.any(|other| other == word));
    is_subsequence && (short.last() == long.last() || !is_class(short.last()))
}

fn same_unqualified_signature(a: &Name, b: &Name) -> bool {
    static SCOPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9A-Za-z_]+::").expect("a valid pattern"));
    let types = |name: &Name| {
        name.parameters
            .as_ref()
            .map(|list| SCOPE.replace_all(&list.join(","), "").into_owned())
    };
    a.qualifiers == b.qualifiers && types(a) == types(b)
}

/// Whether a namespace is named like those that libraries use to tell releases apart: `lts_20240116`, `v10`, `icu_72`.
pub fn is_version_namespace(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == 'b');
    word.contains(|c: char| c.is_ascii_digit())
        && (stem.len() < word.len() || word.starts_with("lts_"))
}

fn flatten(name: &Name) -> String {
    let part = |part: &Part| {
        let tags: String = part
            .abi_tags
            .iter()
            .map(|tag| format!("[abi:{tag}]"))
            .collect();
        let arguments = part
            .arguments
            .as_ref()
            .map(|list| format!("<{}>", list.join(",")))
            .unwrap_or_default();
        format!("{}{tags}{arguments}", part.word)
    };
    let parameters = name
        .parameters
        .as_ref()
        .map(|list| format!("({})", list.join(",")))
        .unwrap_or_default();
    format!(
        "{}{parameters}{}",
        name.parts().map(part).collect::<Vec<_>>().join("::"),
        name.qualifiers
    )
}

/// Splits a flattened name into its release markers and everything else.
fn without_releases(text: &str) -> (String, Vec<String>) {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[abi:([0-9A-Za-z_]+)\]|([0-9A-Za-z_]+)::").expect("a valid pattern")
    });
    let mut releases = Vec::new();
    let plain = MARKER.replace_all(text, |found: &regex::Captures<'_>| {
        let namespace = found.get(2).filter(|word| {
            is_version_namespace(word.as_str()) && !word.as_str().starts_with(char::is_uppercase)
        });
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

fn abi_gap(wanted: &Name, found: &Name) -> Option<AbiGap> {
    static BACKPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:absl|boost|nonstd|std::experimental|fundamentals)::(string_view|optional|variant|any|nullopt_t|in_place_t|monostate)").expect("a valid pattern")
    });
    if wanted.leaf.word != found.leaf.word && !wanted.is_operator() {
        return None;
    }
    let (a, b) = (flatten(wanted), flatten(found));
    let reduce = |text: &str| {
        without_releases(&canonical(&shorten(
            &text.replace("std::__debug::", "std::"),
        )))
    };
    let ((plain_a, releases_a), (plain_b, releases_b)) = (reduce(&a), reduce(&b));
    if plain_a != plain_b {
        let standard = |text: &str| canonical(&shorten(&BACKPORT.replace_all(text, "std::$1")));
        let is_backport = BACKPORT.is_match(&plain_a) != BACKPORT.is_match(&plain_b)
            && standard(&plain_a) == standard(&plain_b);
        return is_backport.then(|| AbiGap::LanguageStandard {
            wanted_is_newer: !BACKPORT.is_match(&plain_a),
        });
    }
    let only_one_has = |marks: &[&str]| {
        let has = |text: &str| marks.iter().any(|mark| text.contains(mark));
        (has(&a) != has(&b)).then(|| has(&a))
    };
    if let Some(wanted_is_libcxx) = only_one_has(&["std::__1::", "std::__ndk1::", "std::__Cr::"]) {
        return Some(AbiGap::StandardLibrary { wanted_is_libcxx });
    }
    if let Some(wanted_is_new) = only_one_has(&["std::__cxx11::", "[abi:cxx11]"]) {
        return Some(AbiGap::StringAbi { wanted_is_new });
    }
    if let Some(wanted_is_debug) = only_one_has(&["std::__debug::"]) {
        return Some(AbiGap::DebugContainers { wanted_is_debug });
    }
    let own = |ours: &[String], theirs: &[String]| {
        ours.iter()
            .find(|release| !theirs.contains(release))
            .cloned()
            .unwrap_or_default()
    };
    let (wanted, found) = (own(&releases_a, &releases_b), own(&releases_b, &releases_a));
    (wanted != found).then_some(AbiGap::Release { wanted, found })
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
                "fmt::v9::f(fmt::v9::A)",
                "fmt::v10::f(fmt::v10::A)",
                abi(AbiGap::Release {
                    wanted: "v9".into(),
                    found: "v10".into(),
                }),
            ),
            ("Sha1::Sum()", "Sha256::Sum()", None),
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
                difference(&Symbol::new(wanted), &Symbol::new(found)),
                expected,
                "{wanted} against {found}"
            );
        }
    }
}
