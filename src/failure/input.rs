//! Tells the kinds of input apart.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::events;
use super::log::{BuildResult, Log};
use crate::bazel::events::{is_event_file, is_text_event_file};
use crate::bazel::modified;
use crate::binary;

const HEAD_BYTES: u64 = 4096;

#[derive(Debug)]
pub enum Input {
    Latest,
    /// It may be a path from the workspace's root that does not exist from here.
    Params(PathBuf),
    SharedObject(PathBuf),
    Label(String),
    Log(Log),
}

impl Input {
    /// A log is read to its end here.
    pub fn open(argument: &OsStr) -> Result<Self> {
        let (text, path) = (argument.to_string_lossy(), Path::new(argument));
        if text == "-" {
            return Self::sniff(std::io::stdin().lock(), None).context("standard input");
        }
        if text.ends_with(".params") {
            // Bazel prints the path with an `@` in front.
            return Ok(match text.strip_prefix('@') {
                Some(plain) if !path.exists() => Self::Params(plain.into()),
                _ => Self::Params(path.to_owned()),
            });
        }
        if (text.starts_with("//") || text.starts_with(['@', ':'])) && !path.is_file() {
            return Ok(Self::Label(text.into_owned()));
        }
        Self::file(path).with_context(|| text.into_owned())
    }

    fn file(path: &Path) -> Result<Self> {
        ensure!(path.exists(), "there is no such file");
        ensure!(
            !path.is_dir(),
            "it is a directory; give a params file, a log or a label"
        );
        // A pipe from `<(...)` has a name, and cannot be opened twice.
        Self::sniff(File::open(path)?, Some(path).filter(|path| path.is_file()))
    }

    fn sniff(mut input: impl Read, path: Option<&Path>) -> Result<Self> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        ensure!(
            !head.starts_with(b"!<"),
            "it is an archive; give the params file of the link that uses it"
        );
        ensure!(
            !is_text_event_file(&head),
            "it holds build events as text; write them with --build_event_json_file"
        );
        let has_events = is_event_file(&head);
        let mut log = match path {
            Some(path) if binary::is_object(&head) => {
                return Ok(Self::SharedObject(path.to_owned()));
            }
            Some(path) if head.lines().take(4).any(|line| line == b"-o") => {
                return Ok(Self::Params(path.to_owned()));
            }
            _ if has_events => events::read(head.chain(input))?,
            _ => Log::read(head.chain(input))?,
        };
        ensure!(
            !log.is_empty,
            "it is empty (Bazel writes to standard error, so capture it with 2>&1)"
        );
        ensure!(
            log.has_failures()
                || log.other_error.is_some()
                || log.result != BuildResult::Unfinished,
            "it holds no error of Bazel's or a linker's, and no missing header, and does not end like a good build"
        );
        log.time = path.and_then(modified);
        Ok(Self::Log(log))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Params(path) | Self::SharedObject(path) => Some(path),
            _ => None,
        }
    }
}
