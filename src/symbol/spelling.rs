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
        let literal = LITERAL_CASTS
            .iter()
            .find_map(|cast| rest.strip_prefix(cast));
        if let Some(number) =
            literal.filter(|after| after.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
        {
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
        result.push_str(
            ABBREVIATIONS
                .iter()
                .find(|(short, _)| *short == token)
                .map_or(token, |(_, long)| long),
        );
    }
    result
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
    TYPEDEFS
        .iter()
        .fold(text, |text, (long, short)| text.replace(long, short))
}

pub fn shorten(text: &str) -> String {
    shorten_with(text, false)
}

fn drop_defaults(text: &str, depth: usize) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(open) = rest.find('<').filter(|_| depth < MAX_NESTING) {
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
        let is_standard = result
            .rsplit(|c| !is_word(c))
            .next()
            .is_some_and(|template| template.starts_with("std::"));
        while is_standard
            && arguments.len() > 1
            && arguments.last().is_some_and(|last| is_default(last))
        {
            arguments.pop();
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

fn is_default(argument: &str) -> bool {
    let plain = STANDARD_NAMESPACES
        .iter()
        .find_map(|namespace| argument.strip_prefix(namespace))
        .or(argument.strip_prefix("std::"));
    plain.is_some_and(|plain| {
        DEFAULT_ARGUMENTS
            .iter()
            .any(|default| plain.starts_with(&default["std::".len()..]))
    })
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
