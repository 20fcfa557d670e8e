//! What the compiler driver makes of a line: the linker, the search path, start files and runtime libraries.
//!
//! A driver that this workspace's own Bazel ran is asked. Any other is only modelled, since its path may come from a log.

mod asked;
mod hermetic;
mod libraries;
mod model;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use asked::OwnDriver;
pub use libraries::toolchain_rank;
pub(super) use libraries::{cpp_runtime_rank, is_implicit_library};

use super::line::{LineItem, LinkLine};
use super::{Linker, Locate, SearchPath};
use crate::binary::Machine;

#[derive(Clone, Debug, Default)]
pub enum Driver {
    /// A params file does not name it.
    #[default]
    Unknown,
    /// By a log, or by a `bazel-out` from elsewhere. It is never run.
    Named(PathBuf),
    Own(Arc<OwnDriver>),
}

impl Driver {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Unknown => None,
            Self::Named(path) => Some(path),
            Self::Own(driver) => Some(&driver.program),
        }
    }

    fn file_name(&self) -> Cow<'_, str> {
        let name = self.path().and_then(Path::file_name);
        name.unwrap_or_default().to_string_lossy()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Toolchain {
    pub linker: Linker,
    pub linker_is_assumed: bool,
    /// mold's behaviour changed with its major release. `None` where that is not known.
    pub mold_release: Option<u32>,
    /// The driver itself gave all of this.
    pub is_asked: bool,
    /// The driver's own complaint about the line.
    pub complaint: Option<String>,
    pub search: SearchPath,
    pub sysroot: PathBuf,
    /// Whether this machine has the C library that the link was made against, or one like it.
    pub is_here: bool,
    /// It is zig, whose C and C++ libraries are on no search path.
    pub(super) builds_own_libraries: bool,
    /// The inputs that go before the line's own, and those that go after.
    pub(super) before: Vec<LineItem>,
    pub(super) after: Vec<LineItem>,
    /// Whether `--as-needed` is on until the line says otherwise.
    pub(super) as_needed: bool,
    pub(super) makes_pie: bool,
}

impl Toolchain {
    /// The toolchain of a plain link on this machine.
    pub fn host(driver: Option<PathBuf>) -> Self {
        let line = LinkLine {
            driver: driver.map_or(Driver::Unknown, Driver::Named),
            ..LinkLine::default()
        };
        let machine = Machine::from_triple(std::env::consts::ARCH);
        Self::of(&line, machine, &Path::to_owned)
    }

    /// The one that Bazel detects: that of `$CC`, or the system's.
    pub fn from_environment() -> Self {
        Self::host(std::env::var_os("CC").map(PathBuf::from))
    }

    pub(super) fn of(line: &LinkLine, machine: Machine, locate: Locate<'_>) -> Self {
        let mut complaint = None;
        if let Driver::Own(driver) = &line.driver
            && line.linker.is_elf()
        {
            match asked::toolchain(driver, line, machine, locate) {
                Ok(toolchain) => return toolchain,
                Err(asked::Unanswered::Refused(words)) => complaint = Some(words),
                Err(asked::Unanswered::NoLinkLine) => {}
            }
        }
        Self {
            complaint,
            ..model::toolchain(line, machine, locate)
        }
    }

    /// Whether the linker reports what a shared library on the line leaves undefined.
    pub(super) fn checks_shared_libraries(&self) -> bool {
        self.linker.is_elf() && (self.linker != Linker::Mold || self.mold_release != Some(1))
    }

    /// Whether a whole archive that is given twice is loaded only once.
    pub(super) fn loads_archives_once(&self) -> bool {
        self.linker == Linker::Mold && self.mold_release.is_none_or(|release| release == 1)
    }
}
