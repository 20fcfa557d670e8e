//! Mangled names to text, in the wording of `c++filt`.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, DemangleWrite, ParseOptions};

/// Longer names stay mangled.
const MAX_MANGLED_BYTES: usize = 16 * 1024;
/// Substitutions let a short name expand exponentially.
const MAX_DEMANGLED_BYTES: usize = 256 * 1024;
/// The MSVC demangler recurses without a limit of its own. The compiler hashes names longer than this.
const MAX_MSVC_BYTES: usize = 4096;
const MAX_DEPTH: u32 = 256;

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
    // Legacy Rust names are valid C++ names too. Only the closing hash tells them apart.
    let has_hash = || {
        name.rsplit_once("17h")
            .is_some_and(|(_, end)| end.as_bytes().get(16) == Some(&b'E'))
    };
    if !(name.starts_with("_R") || (name.starts_with("_ZN") && has_hash())) {
        return None;
    }
    Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))
}

fn msvc(name: &str) -> Option<String> {
    if !name.starts_with('?') || name.len() > MAX_MSVC_BYTES {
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

fn itanium(name: &str) -> Option<String> {
    if !name.starts_with("_Z") {
        return None;
    }
    let parsed = cpp_demangle::Symbol::new_with_options(
        name,
        &ParseOptions::default().recursion_limit(MAX_DEPTH),
    )
    .ok()?;
    let mut text = Bounded(String::new());
    parsed
        .structured_demangle(
            &mut text,
            &DemangleOptions::new().recursion_limit(MAX_DEPTH),
        )
        .ok()?;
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
            let kind = match offsets {
                _ if offsets.contains(")}, ") => "covariant return",
                _ if offsets.contains("virtual offset") => "virtual",
                _ => "non-virtual",
            };
            Some(format!("{kind} thunk to {function}"))
        }
        _ => None,
    }
}

/// The identifiers in a raw name, found without demangling it. For filtering: some may be spurious.
pub fn identifiers(raw: &[u8]) -> Vec<&[u8]> {
    if raw.starts_with(b"?") {
        return raw
            .split(|byte| b"?@$".contains(byte))
            .map(|word| {
                word.strip_prefix(b"0")
                    .or(word.strip_prefix(b"1"))
                    .unwrap_or(word)
            })
            .collect();
    }
    if !raw.starts_with(b"_Z") && !raw.starts_with(b"_R") {
        return vec![raw];
    }
    let mut found = vec![raw];
    // Every run of digits is tried as a length: `Li5E` and `C1` hold digits that are none.
    for start in 1..raw.len() {
        let digits = raw[start..]
            .iter()
            .take(4)
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let length = raw[start..start + digits]
            .iter()
            .fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'));
        let word = start + digits;
        found.extend(raw.get(word..word + length).filter(|word| !word.is_empty()));
        // Rust's v0 scheme puts `_` between a length and a name that starts with one.
        if raw.starts_with(b"_R") && digits > 0 && raw.get(word) == Some(&b'_') {
            found.extend(raw.get(word + 1..word + 1 + length));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_scheme() {
        for (raw, text) in [
            ("_ZN2se5CacheD1Ev", "se::Cache::~Cache()"),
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
    fn finds_identifiers_behind_other_digits() {
        let words = identifiers(b"_ZN4absl12lts_202308026StatusC1Ev");
        assert!(words.contains(&&b"Status"[..]) && words.contains(&&b"absl"[..]));
    }
}
