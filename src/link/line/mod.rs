//! A link's command line as data.

mod arguments;
mod msvc;
mod unix;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};

pub use arguments::read_arguments;

use super::{Linker, Locate};

/// The switches that apply to an input by its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    pub whole_archive: bool,
    pub as_needed: bool,
    pub static_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineItem {
    File(PathBuf, Mode),
    /// The text after `-l`, or an MSVC library's file name after a colon.
    Library(String, Mode),
    Framework(String),
    StartGroup,
    EndGroup,
    StartLib,
    EndLib,
}

#[derive(Clone, Debug, Default)]
pub struct LinkLine {
    /// The compiler driver. A params file does not name it.
    pub driver: Option<PathBuf>,
    pub linker: Linker,
    pub output: PathBuf,
    pub items: Vec<LineItem>,
    pub library_dirs: Vec<PathBuf>,
    pub framework_dirs: Vec<PathBuf>,
    /// Where GNU ld looks for the libraries that other libraries need.
    pub runtime_dirs: Vec<PathBuf>,
    pub sysroot: Option<PathBuf>,
    /// Options for the driver itself, such as `-static` and `-fsanitize=address`.
    pub driver_flags: Vec<String>,
    /// The mode after the last item, which the driver's own libraries get.
    pub final_mode: Mode,
    pub shared: bool,
    pub collects_garbage: bool,
    pub strips_debug_info: bool,
    pub allows_duplicates: bool,
    /// `None` leaves it to the kind of output.
    pub allows_undefined: Option<bool>,
    pub allows_undefined_in_libraries: Option<bool>,
    pub exports_all: bool,
    pub exported_patterns: Vec<String>,
    pub dynamic_lists: Vec<PathBuf>,
    pub version_scripts: Vec<PathBuf>,
    /// Archives whose symbols are not exported, or `ALL`.
    pub excluded_libraries: Vec<String>,
    pub entry: Option<String>,
    /// Names that are pulled in and kept, but need not exist.
    pub kept: Vec<String>,
    pub defined: Vec<String>,
    pub wrapped: Vec<String>,
}

impl LinkLine {
    /// Parses arguments whose `@file`s are already expanded, and refuses those of any action but a link.
    pub fn parse(
        arguments: &[BString],
        driver: Option<PathBuf>,
        locate: Locate<'_>,
    ) -> Result<Self> {
        ensure!(!arguments.is_empty(), "it is empty");
        let has = |flag: &str| {
            arguments.iter().any(|argument| {
                argument == flag || argument.starts_with(format!("{flag}=").as_bytes())
            })
        };
        let is_msvc = arguments.iter().any(|argument| msvc::is_output(argument));
        let line = if is_msvc {
            msvc::parse(arguments, driver)
        } else {
            unix::parse(arguments, driver, locate)
        };
        let makes_archive = line
            .output
            .extension()
            .is_some_and(|extension| ["a", "lo", "lib"].iter().any(|known| extension == *known));
        match () {
            () if makes_archive
                || [&b"rcs"[..], b"rcD", b"crs"]
                    .iter()
                    .any(|mode| arguments[0].starts_with(mode)) =>
            {
                bail!("it makes an archive, which is not a link")
            }
            () if has("-c") || has("/c") => bail!("it compiles a source file, which is not a link"),
            () if has("--crate-name") => {
                bail!("it runs rustc, which is not a link line that linkdoc reads")
            }
            () if line.output.as_os_str().is_empty() => {
                bail!("it is not a link: it has no `-o OUTPUT`")
            }
            () => Ok(line),
        }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.driver_flags.iter().any(|given| given == flag)
    }

    pub fn is_static(&self) -> bool {
        self.has_flag("-static") || self.has_flag("-static-pie")
    }

    pub fn driver_name(&self) -> Cow<'_, str> {
        self.driver
            .as_deref()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
    }

    /// The name that a reference binds to under `--wrap`.
    pub fn bind<'a>(&self, name: &'a [u8]) -> Cow<'a, [u8]> {
        let is_wrapped = |name: &[u8]| {
            self.wrapped
                .iter()
                .any(|wrapped| wrapped.as_bytes() == name)
        };
        match name.strip_prefix(b"__real_") {
            Some(real) if is_wrapped(real) => real.into(),
            _ if is_wrapped(name) => [b"__wrap_", name].concat().into(),
            _ => name.into(),
        }
    }
}

fn path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}
