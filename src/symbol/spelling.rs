//! Two spellings of demangled text: one to compare, one to read.

use super::brackets::{group_length, split_list};

/// Abbreviations that some demanglers print and others spell out.
const ABBREVIATIONS: [(&str, &str); 5] = [
    (
        "std::string",
        "std::basic_string<char,std::char_traits<char>,std::allocator<char>>",
    ),
    (
        "std::ostream",
        "std::basic_ostream<char,std::char_traits<char>>",
    ),
    (
        "std::istream",
        "std::basic_istream<char,std::char_traits<char>>",
    ),
    (
        "std::iostream",
        "std::basic_iostream<char,std::char_traits<char>>",
    ),
    ("std::nullptr_t", "decltype(nullptr)"),
];
const MSVC_NOISE: [&str; 6] = ["class", "struct", "union", "enum", "__ptr64", "__cdecl"];
const LITERAL_CASTS: [&str; 5] = [
    "(unsigned long long)",
    "(unsigned long)",
    "(unsigned int)",
    "(long long)",
    "(long)",
];

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | ':' | '$')
}

/// A type in the one spelling that all demanglers' texts reduce to.
pub fn canonical(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(first) = rest.chars().next() {
        if let Some(number) = strip_literal_cast(rest) {
            rest = number;
            continue;
        }
        let length = if is_word(first) {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let (mut token, after) = rest.split_at(length);
        rest = after.trim_start();
        if MSVC_NOISE.contains(&token) {
            continue;
        }
        if first.is_ascii_digit() {
            token = token.trim_end_matches(['u', 'l']);
        }
        if is_word(first) && result.ends_with(is_word) {
            result.push(' ');
        }
        result.push_str(spelled_out(token));
    }
    result
}

/// Some demanglers write `(long)4` where others write `4l`.
fn strip_literal_cast(text: &str) -> Option<&str> {
    for cast in LITERAL_CASTS {
        if let Some(number) = text.strip_prefix(cast)
            && number.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        {
            return Some(number);
        }
    }
    None
}

fn spelled_out(token: &str) -> &str {
    for (short, long) in ABBREVIATIONS {
        if token == short {
            return long;
        }
    }
    token
}

/// Template arguments that nobody writes out.
const DEFAULT_ARGUMENTS: [&str; 6] = [
    "std::allocator<",
    "std::char_traits<",
    "std::default_delete<",
    "std::less<",
    "std::hash<",
    "std::equal_to<",
];
const TYPEDEFS: [(&str, &str); 7] = [
    ("std::basic_string<char>", "std::string"),
    ("std::basic_string<wchar_t>", "std::wstring"),
    ("std::basic_string_view<char>", "std::string_view"),
    ("std::basic_ostream<char>", "std::ostream"),
    ("std::basic_istream<char>", "std::istream"),
    ("std::basic_ostringstream<char>", "std::ostringstream"),
    ("std::basic_stringstream<char>", "std::stringstream"),
];
const STANDARD_NAMESPACES: [&str; 4] = [
    "std::__cxx11::",
    "std::__1::",
    "std::__ndk1::",
    "std::__Cr::",
];
const MAX_NESTING: usize = 32;

/// The text as a person would write it: `std::vector<std::string>`. An inline namespace of the
/// standard library stays in front (`std::__cxx11::string`) only if `keep_abi` is set.
pub fn shorten_with(text: &str, keep_abi: bool) -> String {
    let mut text = drop_defaults(text, 0);
    for namespace in STANDARD_NAMESPACES {
        for (long, short) in TYPEDEFS {
            text = text.replace(
                &long.replace("std::", namespace),
                &short.replace("std::", namespace),
            );
        }
        if !keep_abi {
            text = text.replace(namespace, "std::");
        }
    }
    for (long, short) in TYPEDEFS {
        text = text.replace(long, short);
    }
    text
}

pub fn shorten(text: &str) -> String {
    shorten_with(text, false)
}

fn drop_defaults(text: &str, depth: usize) -> String {
    if depth >= MAX_NESTING {
        return text.to_owned();
    }
    let mut result = String::new();
    let mut rest = text;
    while let Some(open) = rest.find('<') {
        result.push_str(&rest[..open]);
        rest = &rest[open..];
        let is_operator = result.ends_with("operator") || result.ends_with("operator<");
        if is_operator {
            result.push('<');
            rest = &rest[1..];
            continue;
        }
        let Some(length) = group_length(rest) else {
            break;
        };
        let mut arguments = split_list(&rest[1..length - 1]);
        if ends_in_standard_name(&result) {
            // The first argument never has a default.
            while let [_, .., last] = arguments[..]
                && is_default(last)
            {
                arguments.pop();
            }
        }
        let arguments: Vec<_> = arguments
            .iter()
            .map(|argument| drop_defaults(argument, depth + 1))
            .collect();
        result.push_str(&format!("<{}>", arguments.join(", ")));
        rest = &rest[length..];
    }
    result + rest
}

fn ends_in_standard_name(text: &str) -> bool {
    let last_word = text.rsplit(|c| !is_word(c)).next();
    last_word.is_some_and(|word| word.starts_with("std::"))
}

fn is_default(argument: &str) -> bool {
    let Some(plain) = strip_standard_namespace(argument) else {
        return false;
    };
    DEFAULT_ARGUMENTS
        .iter()
        .any(|default| plain.starts_with(&default["std::".len()..]))
}

fn strip_standard_namespace(name: &str) -> Option<&str> {
    for namespace in STANDARD_NAMESPACES {
        if let Some(plain) = name.strip_prefix(namespace) {
            return Some(plain);
        }
    }
    name.strip_prefix("std::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demanglers_agree_after_reduction() {
        assert_eq!(
            canonical("std::string const&"),
            canonical(
                "std::basic_string<char, std::char_traits<char>, std::allocator<char> > const &"
            )
        );
        assert_eq!(canonical("A<(unsigned long)4>"), canonical("A<4ul>"));
        assert_ne!(canonical("unsigned long"), canonical("unsigned long long"));
    }

    #[test]
    fn shortens_the_standard_library() {
        let string =
            "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
        let text = format!("operator<<(std::vector<{string}, std::allocator<{string} > > const&)");
        assert_eq!(
            shorten(&text),
            "operator<<(std::vector<std::string> const&)"
        );
        assert_eq!(shorten_with(string, true), "std::__cxx11::string");
    }
}
