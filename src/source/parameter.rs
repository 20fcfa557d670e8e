//! A parameter's type, reduced to what can be compared without a compiler.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::symbol::{group_length, split_list};

const BUILT_IN: [&str; 14] = [
    "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned",
    "wchar_t", "char16_t", "char32_t", "__int128",
];
const QUALIFIERS: [&str; 8] = [
    "const", "volatile", "struct", "class", "enum", "union", "typename", "register",
];

/// With `std::` in front, none of these is an alias of another.
const STANDARD_CLASSES: [&str; 17] = [
    "array",
    "complex",
    "deque",
    "function",
    "list",
    "map",
    "optional",
    "pair",
    "set",
    "shared_ptr",
    "string",
    "string_view",
    "tuple",
    "unique_ptr",
    "unordered_map",
    "unordered_set",
    "vector",
];

/// What one of the standard's integer aliases is on some platform, as `built_in_base` spells it.
fn standard_integers(alias: &str) -> Option<&'static [&'static str]> {
    Some(match alias {
        "int8_t" => &["char", "char signed"],
        "uint8_t" => &["char unsigned"],
        "int16_t" => &["short"],
        "uint16_t" => &["short unsigned"],
        "int32_t" => &["", "long"],
        "uint32_t" => &["unsigned", "long unsigned"],
        "int64_t" => &["long", "long long"],
        "uint64_t" => &["long unsigned", "long long unsigned"],
        "ssize_t" | "ptrdiff_t" | "intptr_t" => &["", "long", "long long"],
        "size_t" | "uintptr_t" => &["unsigned", "long unsigned", "long long unsigned"],
        _ => return None,
    })
}

/// What such an alias is on a 64-bit system of the kind that this runs on, as a demangler spells it.
fn host_integer(alias: &str) -> Option<&'static str> {
    let has_long_long = cfg!(target_os = "macos");
    Some(match alias {
        "int8_t" => "signed char",
        "uint8_t" => "unsigned char",
        "int16_t" => "short",
        "uint16_t" => "unsigned short",
        "int32_t" => "int",
        "uint32_t" => "unsigned int",
        "int64_t" if has_long_long => "long long",
        "uint64_t" if has_long_long => "unsigned long long",
        "int64_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" => "long",
        "uint64_t" | "size_t" | "uintptr_t" => "unsigned long",
        _ => return None,
    })
}

/// The text with `unsigned int` for each `std::uint32_t` or `unsigned`, and so on.
pub fn with_plain_integers(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)unsigned(?: (?:char|short|int|long|__int128))?\b|[\w:]+")
            .expect("a valid pattern")
    });
    let plain = |found: &Captures<'_>| match &found[0] {
        "unsigned" => "unsigned int".to_owned(),
        word => {
            let alias = word.trim_start_matches("::").trim_start_matches("std::");
            host_integer(alias).unwrap_or(word).to_owned()
        }
    };
    WORD.replace_all(text, plain).into_owned()
}

pub fn is_built_in(word: &str) -> bool {
    BUILT_IN.contains(&word)
}

/// A signature as it is copied from a header, less the names and defaults in its last list.
pub fn without_parameter_names(signature: &str) -> String {
    const MAX_GROUPS: usize = 8;
    let Some(close) = signature.rfind(')') else {
        return signature.to_owned();
    };
    let is_list = |open: &usize| group_length(&signature[*open..]) == Some(close + 1 - open);
    let opens = signature[..close].match_indices('(').map(|(open, _)| open);
    let mut opens = opens.take(MAX_GROUPS);
    // `(anonymous namespace)::kName` has no list.
    let Some(open) = opens
        .find(is_list)
        .filter(|_| !signature[close..].contains("::"))
    else {
        return signature.to_owned();
    };
    let parameters = split_list(&signature[open + 1..close]).into_iter();
    let types = Vec::from_iter(parameters.map(unnamed_parameter)).join(", ");
    [&signature[..=open], &types, &signature[close..]].concat()
}

/// `const Text&` of `const Text& name = {}`.
fn unnamed_parameter(text: &str) -> &str {
    let text = text.split('=').next().unwrap_or(text).trim_end();
    let start = text.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let is_keyword =
        |word: &str| is_built_in(word) || QUALIFIERS.contains(&word) || word.starts_with("__");
    let has_type = start
        .split_whitespace()
        .any(|word| !QUALIFIERS.contains(&word));
    if has_type && start.ends_with([' ', '*', '&']) && !is_keyword(&text[start.len()..]) {
        start.trim_end()
    } else {
        text
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub text: String,
    /// The last word of a class or alias, or a built-in type's words in order.
    base: String,
    is_built_in: bool,
    pointers: usize,
    is_reference: bool,
    /// The thing that is pointed or referred to is const.
    is_const: bool,
    /// A function type or an array, whose spellings differ too much to compare.
    is_opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// They differ in a name, which may be an alias.
    Possible,
    Different,
}

impl Parameter {
    /// From a type with no parameter name in it, in a source's or a demangler's spelling.
    pub fn parse(text: &str) -> Self {
        let unwrapped = without_pointer_note(text);
        let text = unwrapped.as_deref().unwrap_or(text);
        let outer = without_template_arguments(text);
        let pointee = outer.split(['*', '&', '[']).next().unwrap_or(&outer);
        let mut words: Vec<_> = pointee
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let is_const = pointee.len() < outer.len() && words.contains(&"const");
        words.retain(|word| !QUALIFIERS.contains(word));
        let is_built_in = !words.is_empty() && words.iter().all(|word| BUILT_IN.contains(word));
        let base = if is_built_in {
            built_in_base(words)
        } else {
            words.pop().unwrap_or_default().to_owned()
        };
        Self {
            text: text.to_owned(),
            base,
            is_built_in,
            pointers: outer.matches('*').count(),
            is_reference: outer.contains('&'),
            is_const,
            is_opaque: outer.contains(['(', '[']),
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    /// Whether the language or its library defines it.
    pub fn is_standard(&self) -> bool {
        self.is_built_in
            || standard_integers(&self.base).is_some()
            || self.standard_class().is_some()
    }

    /// Whether it is an alias such as `size_t`.
    pub fn is_standard_integer(&self) -> bool {
        standard_integers(&self.base).is_some()
    }

    /// Whether it takes any number of arguments, and so has no default for one that is left out.
    pub fn is_variadic(&self) -> bool {
        matches!(&*self.base, "tuple" | "variant") && self.text.contains("std::")
    }

    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    fn standard_class(&self) -> Option<&str> {
        let name = self.base.trim_start_matches("basic_");
        let is_standard = without_template_arguments(&self.text)
            .split([' ', ':'])
            .any(|word| word == "std");
        (is_standard && STANDARD_CLASSES.contains(&name)).then_some(name)
    }

    /// Whether their spellings leave open that they are one type.
    pub fn may_be(&self, other: &Self) -> bool {
        self.likeness(other).min(other.likeness(self)) != Likeness::Different
    }

    /// Whether two written types are one by their spellings alone.
    pub fn is_surely(&self, other: &Self) -> bool {
        let is_simple = |own: &Self| {
            !own.text.contains(['<', ':'])
                && !own.text.contains("&&")
                && !own.text.contains("volatile")
                && own.pointers < 2
        };
        self.text.replace(' ', "") == other.text.replace(' ', "")
            || (is_simple(self) && is_simple(other) && self.likeness(other) == Likeness::Same)
    }

    /// Whether the language and its library define both types, and as different ones.
    pub fn is_known_to_differ(&self, wanted: &Self) -> bool {
        let wanted_class = wanted.standard_class();
        if self.is_opaque || wanted.is_opaque || !(wanted.is_built_in || wanted_class.is_some()) {
            return false;
        }
        match standard_integers(&self.base) {
            Some(integers) => !integers.contains(&wanted.base.as_str()),
            None => self
                .standard_class()
                .is_some_and(|own| Some(own) != wanted_class),
        }
    }

    /// Whether it is `wanted` only where `int32_t` is a `long`, as it is with newlib.
    pub fn needs_narrow_long(&self, wanted: &Self) -> bool {
        matches!(&*self.base, "int32_t" | "uint32_t") && wanted.base.starts_with("long")
    }

    /// Whether it may be the other without any alias of the project's: as an array, a function's pointer or a system's number.
    pub fn may_be_respelling(&self, other: &Self) -> bool {
        if self.is_opaque || other.is_opaque {
            return (self.is_opaque && other.is_opaque) || self.base == other.base;
        }
        let own = [other.base.as_str()];
        let other_integers = standard_integers(&other.base);
        let integers = other_integers.unwrap_or(&own);
        self.pointers == other.pointers
            && match standard_integers(&self.base) {
                Some(meant) => meant.iter().any(|integer| integers.contains(integer)),
                None => {
                    (self.base.ends_with("_t") || self.base.starts_with("u_"))
                        && (other.is_built_in || other_integers.is_some())
                }
            }
    }

    /// `self` is from source, where an alias can hide a type's pointers but never take them away.
    pub fn likeness(&self, wanted: &Self) -> Likeness {
        if self.is_opaque || wanted.is_opaque {
            return Likeness::Possible;
        }
        let is_same_base =
            self.base == wanted.base || wanted.base.strip_prefix("basic_") == Some(&self.base);
        if is_same_base && self.is_built_in == wanted.is_built_in {
            let same_shape = self.pointers == wanted.pointers
                && self.is_reference == wanted.is_reference
                && self.is_const == wanted.is_const;
            return if same_shape {
                Likeness::Same
            } else {
                Likeness::Different
            };
        }
        if self.is_built_in
            || self.pointers > wanted.pointers
            || (self.is_reference && !wanted.is_reference)
        {
            Likeness::Different
        } else {
            Likeness::Possible
        }
    }
}

/// `char* *` of `absl::Nonnull<char*>*`, which is an alias of the pointer itself.
fn without_pointer_note(text: &str) -> Option<String> {
    let (before, _) = text.split_once('<')?;
    let is_note = ["absl::Nonnull", "absl::Nullable", "gsl::owner"]
        .contains(&before.trim_start_matches("const ").trim_start_matches("::"));
    let group = &text[before.len()..];
    let (group, after) = group.split_at(group_length(group).filter(|_| is_note)?);
    let qualifier = if before.starts_with("const ") {
        " const"
    } else {
        ""
    };
    Some([&group[1..group.len() - 1], qualifier, after].concat())
}

fn without_template_arguments(text: &str) -> String {
    match (text.find('<'), text.rfind('>')) {
        (Some(open), Some(close)) if open < close => {
            format!("{} {}", &text[..open], &text[close + 1..])
        }
        _ => text.to_owned(),
    }
}

/// One spelling for `long int`, `signed long` and `long`. Only for `char` does `signed` matter.
fn built_in_base(mut words: Vec<&str>) -> String {
    let is_char = words.contains(&"char");
    words.retain(|word| *word != "int" && (is_char || *word != "signed"));
    words.sort_unstable();
    words.join(" ")
}
