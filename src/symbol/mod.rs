//! Names: demangling, their structure, and how two of them differ.

mod brackets;
mod demangle;
mod name;
mod near;
mod spelling;

pub use demangle::{demangle, identifiers, is_mangled};
pub use name::{Name, Part, Special};
pub use near::{AbiGap, Difference, difference, is_misspelling, is_version_namespace};
pub use spelling::{canonical, shorten, shorten_with};

/// A symbol as a linker or a log spells it, with what can be read from that spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub spelled: String,
    pub demangled: String,
    pub name: Name,
}

impl Symbol {
    pub fn new(spelled: &str) -> Self {
        let demangled = demangle(spelled).into_owned();
        Self {
            spelled: spelled.to_owned(),
            name: Name::parse(&demangled),
            demangled,
        }
    }

    /// Whether `spelled` is what a symbol table holds, and not a demangler's text.
    pub fn is_raw(&self) -> bool {
        is_mangled(&self.spelled) || !self.spelled.contains([':', '(', ' ', '<', '['])
    }

    /// Whether both stand for one entity. A demangled name covers every variant of a constructor.
    pub fn is_same(&self, other: &Self) -> bool {
        if self.is_raw() && other.is_raw() {
            self.spelled == other.spelled
        } else {
            self.name == other.name
        }
    }

    /// The name for people, with the standard library's long forms shortened.
    pub fn short(&self) -> String {
        shorten(&self.demangled)
    }
}
