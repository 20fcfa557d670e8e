//! A link's command line as data.

mod arguments;
mod driver;
mod linker;
mod msvc;
mod options;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};

pub use arguments::read_arguments;
pub(super) use linker::parse_linker_arguments;

use super::{Driver, Linker, Locate};
use crate::file_kind::FileKind;

/// The switches that apply to an input by its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    pub whole_archive: bool,
    /// `None` leaves it to the driver.
    pub as_needed: Option<bool>,
    pub static_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineItem {
    File(PathBuf, Mode),
    /// A word after an unknown option: an input, or only that option's value.
    PossibleFile(PathBuf, Mode),
    /// The text after `-l`, or an MSVC library's file name after a colon.
    Library(String, Mode),
    Framework(String),
    /// From `-T`.
    Script(PathBuf, Mode),
    /// A file that `--format=binary` embeds.
    Data(PathBuf),
    /// From `--just-symbols`.
    SymbolsOf(PathBuf),
    StartGroup,
    EndGroup,
    StartLib,
    EndLib,
}

#[derive(Clone, Debug, Default)]
pub struct LinkLine {
    /// Every word, with params files expanded.
    pub arguments: Arc<[BString]>,
    pub driver: Driver,
    /// As the line alone suggests it, until the replay has settled it.
    pub linker: Linker,
    /// The value of `-fuse-ld` or `--ld-path`.
    pub requested_linker: Option<String>,
    /// The one whose message is at hand.
    pub reported_linker: Option<Linker>,
    pub output: PathBuf,
    pub items: Vec<LineItem>,
    pub library_dirs: Vec<PathBuf>,
    pub framework_dirs: Vec<PathBuf>,
    /// From `-B`: where the driver looks first for the linker, start files and libraries.
    pub prefixes: Vec<PathBuf>,
    /// Where GNU ld looks for the libraries that other libraries need.
    pub runtime_dirs: Vec<PathBuf>,
    pub sysroot: Option<PathBuf>,
    /// Options for the driver itself, with their values.
    pub driver_arguments: Vec<BString>,
    /// Options of the driver's that are not modelled. Asking it settles these.
    pub unknown_driver_options: Vec<String>,
    /// Options of the linker's that are not modelled.
    pub unknown_options: Vec<String>,
    /// The mode after the last item, which the driver's own libraries get.
    pub final_mode: Mode,
    pub shared: bool,
    pub is_relocatable: bool,
    /// `None` leaves it to the driver.
    pub pie: Option<bool>,
    /// A shared object's references bind to its own definitions, as with `-Bsymbolic`.
    pub binds_locally: bool,
    pub collects_garbage: bool,
    /// lld's `-z nostart-stop-gc`.
    pub keeps_enumerated_sections: bool,
    /// `--copy-dt-needed-entries`.
    pub uses_indirect_libraries: bool,
    /// `--no-undefined-version`.
    pub checks_version_scripts: bool,
    pub allows_duplicates: bool,
    /// `None` leaves it to the kind of output.
    pub allows_undefined: Option<bool>,
    /// `-undefined dynamic_lookup` and the like, which the ELF linkers take for the name of a symbol.
    pub apple_allows_undefined: Option<bool>,
    pub allows_undefined_in_libraries: Option<bool>,
    pub exports_all: bool,
    pub exported_patterns: Vec<String>,
    pub dynamic_lists: Vec<PathBuf>,
    pub version_scripts: Vec<PathBuf>,
    /// Other files that an option makes the linker read, and that decide no symbol.
    pub lists: Vec<PathBuf>,
    /// Archives whose symbols are not exported, or `ALL`.
    pub excluded_libraries: Vec<String>,
    pub entry: Option<String>,
    /// Names that are pulled in and kept, but need not exist.
    pub kept: Vec<String>,
    /// Names that have to exist although no object refers to them.
    pub required: Vec<String>,
    /// Names that an option defines, or excuses.
    pub defined: Vec<String>,
    pub wrapped: Vec<String>,
}

impl LinkLine {
    /// Reads a params file.
    pub fn read(path: &Path, locate: Locate<'_>) -> Result<Self> {
        let word = [b"@", path.as_os_str().as_encoded_bytes()].concat();
        Self::parse(read_arguments(vec![word.into()], locate)?, locate)
    }

    /// Parses arguments whose `@file`s are already expanded, and refuses those of any action but a link.
    pub fn parse(arguments: Vec<BString>, locate: Locate<'_>) -> Result<Self> {
        ensure!(!arguments.is_empty(), "it is empty");
        let mut line = Self::parse_options(&arguments, locate);
        line.arguments = arguments.into();
        let is_archiver = ["rcs", "rcD", "crs"]
            .iter()
            .any(|mode| line.arguments[0].starts_with_str(mode));
        if is_archiver || FileKind::of(&line.output) == FileKind::Archive {
            bail!("it makes an archive, which is not a link");
        }
        if line.has_argument("-c") || line.has_argument("/c") {
            bail!("it compiles a source file, which is not a link");
        }
        if line
            .arguments
            .iter()
            .any(|word| word.starts_with(b"--crate-name"))
        {
            bail!("it runs rustc, which is not a link line that linkdoc reads");
        }
        ensure!(
            !line.output.as_os_str().is_empty(),
            "it is not a link: it has no `-o OUTPUT`"
        );
        Ok(line)
    }

    /// Parses any part of a link line, such as a target's `linkopts`.
    pub fn parse_options(arguments: &[BString], locate: Locate<'_>) -> Self {
        if arguments.iter().any(|argument| msvc::is_output(argument)) {
            msvc::parse(arguments)
        } else {
            driver::parse(arguments, locate)
        }
    }

    /// Whether this very word stands anywhere on the line.
    pub fn has_argument(&self, word: &str) -> bool {
        self.arguments.iter().any(|given| given == word)
    }

    /// Whether the driver is given this option.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.driver_arguments.iter().any(|given| given == flag)
    }

    pub fn is_static(&self) -> bool {
        self.has_flag("-static") || self.has_flag("-static-pie")
    }

    pub fn uses_default_libraries(&self) -> bool {
        !self.has_flag("-nostdlib") && !self.has_flag("-nodefaultlibs") && !self.is_relocatable
    }

    pub(super) fn has_sanitizer(&self) -> bool {
        self.driver_arguments
            .iter()
            .any(|flag| flag.starts_with(b"-fsanitize="))
    }

    /// The name that a reference binds to under `--wrap`.
    pub fn bind<'a>(&self, name: &'a [u8]) -> Cow<'a, [u8]> {
        match name.strip_prefix(b"__real_") {
            Some(real) if self.wraps(real) => real.into(),
            _ if self.wraps(name) => [b"__wrap_", name].concat().into(),
            _ => name.into(),
        }
    }

    pub fn wraps(&self, name: &[u8]) -> bool {
        self.wrapped
            .iter()
            .any(|wrapped| wrapped.as_bytes() == name)
    }

    /// The same words, with everything that the link writes sent into `folder`.
    pub fn writing_into(&self, folder: &Path) -> Vec<BString> {
        driver::redirect_outputs(&self.arguments, folder)
    }
}

fn path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

#[cfg(test)]
mod tests;
