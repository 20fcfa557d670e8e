//! The linkers, as two families and a table of differences.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linker {
    #[default]
    Bfd,
    Gold,
    Lld,
    Mold,
    Apple,
    Msvc,
}

impl Linker {
    /// From the value of `-fuse-ld`, or from a program's path. A plain `ld` says nothing.
    pub fn from_name(name: &str) -> Option<Self> {
        let file = name.rsplit('/').next().unwrap_or(name);
        for word in file.split(['.', '-']) {
            match word {
                "bfd" => return Some(Self::Bfd),
                "gold" => return Some(Self::Gold),
                "ld64" => return Some(Self::Apple),
                "lld" | "wild" => return Some(Self::Lld),
                "mold" => return Some(Self::Mold),
                _ => {}
            }
        }
        None
    }

    /// From what `--version` prints. The others all say that they are compatible with GNU ld.
    pub fn from_version(text: &str) -> Option<Self> {
        let known = [
            ("mold", Self::Mold),
            ("LLD", Self::Lld),
            ("Wild", Self::Lld),
            ("GNU gold", Self::Gold),
            ("GNU ld", Self::Bfd),
        ];
        let (_, linker) = known.into_iter().find(|(word, _)| text.contains(word))?;
        Some(linker)
    }

    /// An archive serves only the references that were seen before it.
    pub fn is_one_pass(self) -> bool {
        matches!(self, Self::Bfd | Self::Gold)
    }

    pub fn is_elf(self) -> bool {
        !matches!(self, Self::Apple | Self::Msvc)
    }

    /// After a duplicate it gives up before it looks for undefined symbols.
    pub fn stops_at_duplicates(self) -> bool {
        matches!(self, Self::Lld | Self::Mold)
    }

    /// Whether a library that `--as-needed` drops takes no further part in the link.
    pub fn ignores_unneeded_libraries(self) -> bool {
        matches!(self, Self::Bfd | Self::Mold)
    }

    /// Whether garbage collection keeps an exception table although its function is gone.
    pub fn keeps_exception_table(self, in_group: bool) -> bool {
        self == Self::Gold || (self == Self::Lld && !in_group)
    }

    pub fn keeps_personality_routines(self) -> bool {
        self != Self::Bfd
    }

    /// Whether one live section keeps the rest of its COMDAT group.
    pub fn keeps_whole_groups(self) -> bool {
        matches!(self, Self::Bfd | Self::Lld)
    }

    /// Whether garbage collection keeps a section that only `__start_NAME` leads to.
    pub fn keeps_enumerable_section(self, is_enumerated: bool) -> bool {
        self == Self::Mold || (is_enumerated && self != Self::Lld)
    }
}

impl fmt::Display for Linker {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Bfd => "GNU ld",
            Self::Gold => "gold",
            Self::Lld => "lld",
            Self::Mold => "mold",
            Self::Apple => "Apple's linker",
            Self::Msvc => "link.exe",
        })
    }
}
