//! The linkers, as two families and a table of differences.

use std::fmt;
use std::process::Command;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    /// From the value of `-fuse-ld` or `--ld-path`.
    pub fn from_name(name: &str) -> Self {
        let name = name.rsplit('/').next().unwrap_or(name);
        let known = [
            ("gold", Self::Gold),
            ("ld64", Self::Apple),
            ("lld", Self::Lld),
            ("mold", Self::Mold),
            ("wild", Self::Lld),
        ];
        known
            .into_iter()
            .find(|(word, _)| name.contains(word))
            .map_or(Self::Bfd, |(_, linker)| linker)
    }

    /// An archive serves only the references that were seen before it.
    pub fn is_one_pass(self) -> bool {
        matches!(self, Self::Bfd | Self::Gold)
    }

    /// After a duplicate it gives up before it looks for undefined symbols.
    pub fn stops_at_duplicates(self) -> bool {
        matches!(self, Self::Lld | Self::Mold)
    }

    /// Whether it reports what a shared library on the line leaves undefined.
    pub fn checks_shared_libraries(self) -> bool {
        static OLD_MOLD: LazyLock<bool> = LazyLock::new(|| {
            Command::new("ld.mold")
                .arg("--version")
                .output()
                .is_ok_and(|output| output.stdout.starts_with(b"mold 1."))
        });
        match self {
            Self::Bfd | Self::Gold | Self::Lld => true,
            Self::Mold => !*OLD_MOLD,
            Self::Apple | Self::Msvc => false,
        }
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
