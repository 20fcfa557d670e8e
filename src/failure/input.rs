//! Tells the kinds of input apart.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::events;
use super::log::Log;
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
        match () {
            () if text == "-" => {
                Self::sniff(std::io::stdin().lock(), None).context("standard input")
            }
            // Bazel prints the path with an `@` in front.
            () if text.ends_with(".params") => Ok(Self::Params(
                text.strip_prefix('@')
                    .filter(|_| !path.exists())
                    .map_or(path, Path::new)
                    .to_owned(),
            )),
            () if (text.starts_with("//") || text.starts_with(['@', ':'])) && !path.is_file() => {
                Ok(Self::Label(text.into_owned()))
            }
            () => Self::file(path).with_context(|| text.into_owned()),
        }
    }

    fn file(path: &Path) -> Result<Self> {
        ensure!(path.exists(), "there is no such file");
        ensure!(
            !path.is_dir(),
            "it is a directory; give a params file, a log or a label"
        );
        Self::sniff(File::open(path)?, Some(path).filter(|path| path.is_file()))
    }

    fn sniff(mut input: impl Read, path: Option<&Path>) -> Result<Self> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        ensure!(
            !head.starts_with(b"!<"),
            "it is an archive; give the params file of the link that uses it"
        );
        let log = match path {
            Some(path) if binary::is_object(&head) => {
                return Ok(Self::SharedObject(path.to_owned()));
            }
            Some(path) if head.lines().take(4).any(|line| line == b"-o") => {
                return Ok(Self::Params(path.to_owned()));
            }
            _ if events::is_event_file(&head) => events::read(head.chain(input))?,
            _ => Log::read(head.chain(input))?,
        };
        ensure!(
            !log.is_empty,
            "it is empty (Bazel writes to standard error, so capture it with 2>&1)"
        );
        ensure!(
            !log.links.is_empty() || log.other_error.is_some() || log.succeeded.is_some(),
            "it holds no error of Bazel's or a linker's, and does not end like a good build"
        );
        Ok(Self::Log(log))
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::Params(path) | Self::SharedObject(path) = self {
            Some(path)
        } else {
            None
        }
    }
}
