//! Names: demangling, their structure, and how two of them differ.

mod brackets;
mod demangle;
mod name;
mod near;
mod nesting;
mod scope;
mod spelling;

pub use brackets::{group_length, split_list};
pub use demangle::{demangle, identifiers, is_mangled, leading_words};
pub use name::{Name, Part, Special};
pub use near::{AbiGap, Difference, difference, is_misspelling};
pub use scope::{ScopeKind, Scopes};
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
        let mut demangled = demangle(spelled).into_owned();
        let name = Name::parse(&demangled);
        // Advice quotes the text, and lld's `operator<<int>` does not compile.
        if name.leaf.word == "operator<" && name.leaf.arguments.is_some() {
            demangled = demangled.replacen("operator<<", "operator< <", 1);
        }
        Self {
            spelled: spelled.to_owned(),
            name,
            demangled,
        }
    }

    /// Whether `spelled` is what a symbol table holds, and not a demangler's text.
    pub fn is_raw(&self) -> bool {
        is_mangled(&self.spelled) || !self.spelled.contains([':', '(', ' ', '<', '['])
    }

    /// Whether it is a name with no mangling and no parameters, as C's are.
    pub fn is_plain_c(&self) -> bool {
        self.demangled == self.spelled && self.name.parameters.is_none()
    }

    /// Whether both stand for one entity. A demangled name covers every variant of a constructor.
    pub fn is_same(&self, other: &Self) -> bool {
        if self.is_raw() && other.is_raw() {
            self.spelled == other.spelled
        } else {
            self.name == other.name
        }
    }

    /// Whether a C or C++ runtime could define it: any C name, and what is in `std` or reserved.
    pub fn may_be_runtimes(&self) -> bool {
        if self.is_raw() && !is_mangled(&self.spelled) {
            return true;
        }
        match self.name.scope.first() {
            Some(outermost) => outermost.word == "std" || outermost.word.starts_with("__"),
            // `operator new`, or the type information of `int`.
            None => self.name.is_operator() || self.name.is_class_data(),
        }
    }

    /// The name for people, with the standard library's long forms shortened.
    pub fn short(&self) -> String {
        shorten(&self.demangled)
    }
}
