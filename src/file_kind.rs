//! What a file's name says that it holds.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// What a C or C++ rule compiles, assembly included.
    Compiled,
    Header,
    /// Text that another file includes in the middle of its own, such as `.inc`.
    Fragment,
    Rust,
    Proto,
    Object,
    Archive,
    /// Also an interface library or a text stub that stands for one.
    SharedLibrary,
    LinkerScript,
    Other,
}

/// Every extension of an object, an archive or a shared library, as a pattern.
pub const LINKABLE_PATTERN: &str = r"(?:o|obj|a|lo|lib|rlib|dylib|ifso|tbd|so(?:\.[0-9]+)*)";
/// Every extension of a source that a linker may name, as a pattern.
pub const SOURCE_PATTERN: &str =
    r"(?:c|cc|cpp|cxx|c\+\+|C|cu|m|mm|h|hh|hpp|hxx|inc|inl|tcc|S|s|rs)";

impl FileKind {
    pub fn of(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().as_os_str().as_encoded_bytes();
        let Some(dot) = memchr::memrchr2(b'.', b'/', name).filter(|at| name[*at] == b'.') else {
            return Self::Other;
        };
        match &name[dot + 1..] {
            b"c" | b"cc" | b"cpp" | b"cxx" | b"c++" | b"C" | b"cu" | b"m" | b"mm" | b"S" | b"s"
            | b"asm" => Self::Compiled,
            b"h" | b"hh" | b"hpp" | b"hxx" | b"h++" | b"cuh" => Self::Header,
            b"inc" | b"inl" | b"ipp" | b"tcc" | b"tpp" | b"def" => Self::Fragment,
            b"rs" => Self::Rust,
            b"proto" => Self::Proto,
            b"o" | b"obj" => Self::Object,
            b"a" | b"lo" | b"lib" | b"rlib" => Self::Archive,
            b"so" | b"dylib" | b"tbd" | b"ifso" => Self::SharedLibrary,
            b"ld" | b"lds" | b"ldscript" => Self::LinkerScript,
            _ if is_versioned_library(name) => Self::SharedLibrary,
            _ => Self::Other,
        }
    }

    /// Whether it has a symbol table.
    pub fn is_linkable(self) -> bool {
        matches!(self, Self::Object | Self::Archive | Self::SharedLibrary)
    }

    /// Whether it can declare or define a name in text.
    pub fn is_code(self) -> bool {
        matches!(
            self,
            Self::Compiled | Self::Header | Self::Fragment | Self::Rust
        )
    }

    /// Whether a compiler is given this very file, so that its definitions land in an object.
    pub fn is_translated(self) -> bool {
        matches!(self, Self::Compiled | Self::Rust)
    }
}

/// Whether Bazel takes it for a header, which it does by fewer extensions than people use.
pub fn is_bazels_header(name: &str) -> bool {
    const EXTENSIONS: &str = "h hh hpp hxx h++ H inc inl ipp tcc tlh tli";
    let extension = name.rsplit_once('.').map(|(_, end)| end);
    EXTENSIONS.split(' ').any(|known| extension == Some(known))
}

/// `libz.so.1.2`.
fn is_versioned_library(name: &[u8]) -> bool {
    let is_version = |byte: &&u8| byte.is_ascii_digit() || **byte == b'.';
    let length = name.len() - name.iter().rev().take_while(is_version).count();
    name[..length].ends_with(b".so") && name.get(length) == Some(&b'.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn goes_by_the_last_extension() {
        for (name, kind) in [
            ("a/b.pic.o", FileKind::Object),
            ("libz.so.1.2", FileKind::SharedLibrary),
            ("libapp.so.d", FileKind::Other),
            ("libapp.so-2.params", FileKind::Other),
            ("dir.a/BUILD", FileKind::Other),
            ("user.pb.cc", FileKind::Compiled),
        ] {
            assert_eq!(FileKind::of(name), kind, "{name}");
        }
    }
}
