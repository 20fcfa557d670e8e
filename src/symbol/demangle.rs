//! Mangled names to text, in the wording of `c++filt`.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, DemangleWrite, ParseOptions};

use super::Name;
use super::nesting::{split_length, unclosed_lists};

/// Longer names stay mangled.
const MAX_MANGLED_BYTES: usize = 16 * 1024;
/// Substitutions let a short name expand exponentially.
const MAX_DEMANGLED_BYTES: usize = 256 * 1024;
/// The MSVC demangler recurses without a limit of its own. The compiler hashes longer names.
const MAX_MSVC_BYTES: usize = 4096;
const MAX_DEPTH: u32 = 256;
/// Where cpp_demangle fails, each open template list may double its work, unless the depth stops it first.
const MAX_UNCLOSED_LISTS: usize = 8;
const MAX_DEPTH_IF_CUT_OFF: u32 = 64;
const RUST_HASH_DIGITS: usize = 16;

pub fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z")
        || name.starts_with('?')
        || (name.starts_with("_R") && rust(name).is_some())
}

/// The readable form of a C++ or Rust name. Any other text comes back unchanged.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.len() > MAX_MANGLED_BYTES {
        return name.into();
    }
    rust(name)
        .or_else(|| itanium(name))
        .or_else(|| msvc(name))
        .map_or(name.into(), Cow::Owned)
}

fn rust(name: &str) -> Option<String> {
    if !name.starts_with("_R") && !is_legacy_rust(name) {
        return None;
    }
    let demangled = rustc_demangle::try_demangle(name).ok()?;
    Some(format!("{demangled:#}"))
}

/// Legacy Rust names are valid C++ names too. Only the closing hash tells them apart.
fn is_legacy_rust(name: &str) -> bool {
    if !name.starts_with("_ZN") {
        return false;
    }
    let Some((_, hash)) = name.rsplit_once("17h") else {
        return false;
    };
    hash.as_bytes().get(RUST_HASH_DIGITS) == Some(&b'E')
}

fn msvc(name: &str) -> Option<String> {
    // A string literal has no name to show, and the crate overflows on its escapes.
    let is_string = || name.contains("@_0") || name.contains("@_1");
    if !name.starts_with('?') || name.len() > MAX_MSVC_BYTES || is_string() {
        return None;
    }
    msvc_demangler::demangle(name, msvc_demangler::DemangleFlags::llvm()).ok()
}

struct Bounded(String);

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES {
            Err(std::fmt::Error)
        } else {
            Ok(())
        }
    }
}

/// cpp_demangle refuses a name with such a byte too, but may first try every other reading of it.
fn is_never_mangled(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'$' | b'.')
}

fn itanium(name: &str) -> Option<String> {
    if !name.starts_with("_Z") || name.bytes().any(is_never_mangled) {
        return None;
    }
    let depth = if unclosed_lists(name.as_bytes()) > MAX_UNCLOSED_LISTS {
        MAX_DEPTH_IF_CUT_OFF
    } else {
        MAX_DEPTH
    };
    let parsing = ParseOptions::default().recursion_limit(depth);
    let text = read_itanium(name, &parsing)?;
    let padded = with_return_type(name, &text, &parsing);
    let whole = padded.and_then(|padded| read_itanium(&padded, &parsing));
    Some(whole.unwrap_or(text))
}

/// cpp_demangle takes the first parameter of a constructor template for a return type, so it is given one.
fn with_return_type(name: &str, text: &str, parsing: &ParseOptions) -> Option<String> {
    let has_code = ["C1I", "C2I"].iter().any(|code| name.contains(code));
    if !has_code || !name.starts_with("_ZN") || !Name::parse(text).is_constructor_template() {
        return None;
    }
    // Read as a type, the name ends where the parameters start.
    let as_type = format!("_ZTI{}", &name[2..]);
    let (_, parameters) =
        cpp_demangle::Symbol::with_tail_and_options(as_type.as_bytes(), parsing).ok()?;
    let (start, parameters) = name.split_at_checked(name.len() - parameters.len())?;
    Some(format!("{start}v{parameters}"))
}

fn read_itanium(name: &str, parsing: &ParseOptions) -> Option<String> {
    let parsed = cpp_demangle::Symbol::new_with_options(name, parsing).ok()?;
    let printing = DemangleOptions::new().recursion_limit(MAX_DEPTH);
    let mut text = Bounded(String::new());
    parsed.structured_demangle(&mut text, &printing).ok()?;
    Some(linker_wording(&text.0).unwrap_or(text.0))
}

/// cpp_demangle writes `{vtable(X)}` where linkers write `vtable for X`.
fn linker_wording(text: &str) -> Option<String> {
    let (kind, subject) = text
        .strip_prefix('{')?
        .strip_suffix(")}")?
        .split_once('(')?;
    match kind {
        "vtable" => Some(format!("vtable for {subject}")),
        "vtt" => Some(format!("VTT for {subject}")),
        "virtual override thunk" => {
            let (offsets, function) = subject.rsplit_once(")}, ")?;
            let kind = if offsets.contains(")}, ") {
                "covariant return"
            } else if offsets.contains("virtual offset") {
                "virtual"
            } else {
                "non-virtual"
            };
            Some(format!("{kind} thunk to {function}"))
        }
        _ => None,
    }
}

/// The identifiers in a raw name, found without demangling it. For filtering: some may be spurious.
pub fn identifiers(raw: &[u8]) -> Vec<&[u8]> {
    if raw.starts_with(b"?") {
        let words = raw.split(|byte| b"?@$".contains(byte));
        return words.map(without_msvc_structor_code).collect();
    }
    let is_rust = raw.starts_with(b"_R");
    let mut found = vec![raw];
    if !is_rust && !raw.starts_with(b"_Z") {
        return found;
    }
    // Every run of digits is tried as a length: `Li5E` and `C1` hold digits that are none.
    for start in 1..raw.len() {
        let Some((length, rest)) = split_length(&raw[start..]) else {
            continue;
        };
        if length > 0 {
            found.extend(rest.get(..length));
        }
        // Rust's v0 scheme puts `_` between a length and a name that starts with one.
        if is_rust && let Some(rest) = rest.strip_prefix(b"_") {
            found.extend(rest.get(..length));
        }
    }
    found
}

/// The words that a nested C++ name starts with, still mangled: `2ns3Box` of `_ZN2ns3BoxC1Ev`. Empty for any other name.
pub fn leading_words(raw: &[u8]) -> &[u8] {
    let Some(nested) = raw.strip_prefix(b"_ZN") else {
        return b"";
    };
    let qualifiers = nested.iter().take_while(|byte| b"KORV".contains(byte));
    let words = &nested[qualifiers.count()..];
    let mut rest = words;
    while let Some((length @ 1.., after)) = split_length(rest)
        && let Some(next) = after.get(length..)
    {
        let is_rust_hash = length == RUST_HASH_DIGITS + 1 && after[0] == b'h';
        if is_rust_hash || after.starts_with(b"_GLOBAL__N") {
            return b"";
        }
        rest = next;
    }
    &words[..words.len() - rest.len()]
}

/// MSVC puts `0` before a class's name for a constructor, and `1` for a destructor.
fn without_msvc_structor_code(word: &[u8]) -> &[u8] {
    match word {
        [b'0' | b'1', class @ ..] => class,
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_scheme() {
        for (raw, text) in [
            ("_ZN2se5CacheD1Ev", "se::Cache::~Cache()"),
            ("_ZN3BoxC1IdEET_i", "Box::Box<double>(double, int)"),
            (
                "_ZN3BoxC2IcEEPKT_S3_",
                "Box::Box<char>(char const*, char const*)",
            ),
            ("_ZTV6Widget", "vtable for Widget"),
            ("_ZTT6Widget", "VTT for Widget"),
            ("_ZThn8_N1A1fEv", "non-virtual thunk to A::f()"),
            ("_ZTv0_n24_N1AD1Ev", "virtual thunk to A::~A()"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvCs1234_5codec6encode", "codec::encode"),
            ("?Norm@geo@@YAHH@Z", "int __cdecl geo::Norm(int)"),
            ("compress", "compress"),
            ("_Zbroken", "_Zbroken"),
        ] {
            assert_eq!(demangle(raw), text);
        }
    }

    #[test]
    fn a_deep_name_is_read_if_whole_and_left_alone_if_cut_off() {
        for (level, text) in [
            ("St6vectorI", "std::vector<"),
            ("St4pairI4Edge", "std::pair<Edge, "),
            ("St4pairIN1a1BE", "std::pair<a::B, "),
            ("St5tupleILi1E", "std::tuple<1, "),
            ("SaI", "std::allocator<"),
            ("S_I", "Box<"),
        ] {
            let whole = format!("_Z1f3BoxIiE{}i{}", level.repeat(40), "E".repeat(40));
            assert!(demangle(&whole).contains(&text.repeat(40)), "{level}");
            for length in (10 * level.len()..whole.len()).step_by(7) {
                assert_eq!(demangle(&whole[..length]), &whole[..length]);
            }
        }
    }

    #[test]
    fn a_deep_name_is_read_whatever_letters_its_words_have() {
        let deep = format!("{}i{}", "St6vectorI".repeat(20), "E".repeat(20));
        for word in ["IIIIIIIIIIIIIINNLL", "SSL_INFO", "TestSt1", "Edge"] {
            let name = format!("_Z1f{}{deep}", format!("{}{word}", word.len()).repeat(15));
            assert!(
                demangle(&name).starts_with(&format!("f({word}, ")),
                "{word}"
            );
        }
    }

    #[test]
    fn a_name_that_breaks_off_in_literals_is_left_alone() {
        for level in ["1aIL", "StL1aI", "N1AIL", "1aIN1bEL"] {
            let name = format!("_Z1f{}i", level.repeat(30));
            assert_eq!(demangle(&name), name);
        }
    }

    #[test]
    fn the_leading_words_end_at_anything_else() {
        for (raw, words) in [
            ("_ZNK2ns3Box4SizeEv", "2ns3Box4Size"),
            ("_ZN2ns3BoxIiE4SizeEv", "2ns3Box"),
            ("_ZN2ns4NameB5cxx11Ev", "2ns4Name"),
            ("_ZN2ns9Cut", "2ns"),
            ("_ZNSt6vectorIiE5clearEv", ""),
            ("_ZN4core3fmt5write17h0123456789abcdefE", ""),
            ("_Z4Sizev", ""),
        ] {
            assert_eq!(leading_words(raw.as_bytes()), words.as_bytes(), "{raw}");
        }
    }

    #[test]
    fn finds_identifiers_behind_other_digits() {
        let words = identifiers(b"_ZN4absl12lts_202308026StatusC1Ev");
        assert!(words.contains(&&b"Status"[..]) && words.contains(&&b"absl"[..]));
    }
}
