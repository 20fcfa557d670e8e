//! Params files to arguments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use super::{msvc, path};
use crate::binary::read_file;
use crate::link::Locate;

const MAX_NESTING: usize = 32;
const MAX_ARGUMENTS: usize = 5_000_000;
const MAX_FILES: usize = 10_000;

/// Replaces each `@file` and `-Wl,@file` with the arguments in that file.
pub fn read_arguments(arguments: Vec<BString>, locate: Locate<'_>) -> Result<Vec<BString>> {
    let mut expander = Expander {
        locate,
        open: Vec::new(),
        files: 0,
        arguments: Vec::new(),
    };
    expander.expand(arguments, false)?;
    Ok(expander.arguments)
}

struct Expander<'a> {
    locate: Locate<'a>,
    open: Vec<PathBuf>,
    files: usize,
    arguments: Vec<BString>,
}

impl Expander<'_> {
    fn expand(&mut self, arguments: Vec<BString>, for_linker: bool) -> Result<()> {
        for argument in arguments {
            if let Some(file) = argument.strip_prefix(b"-Wl,@")
                && !is_install_name(file)
            {
                self.include(&path(file), true)?;
            } else if let Some(file) = argument.strip_prefix(b"@")
                && !is_install_name(file)
            {
                // The file's own arguments each get an `-Xlinker`.
                let follows_xlinker = self.arguments.pop_if(|last| *last == "-Xlinker").is_some();
                self.include(&path(file), for_linker || follows_xlinker)?;
            } else {
                if for_linker {
                    self.arguments.push("-Xlinker".into());
                }
                self.arguments.push(argument);
            }
        }
        ensure!(
            self.arguments.len() <= MAX_ARGUMENTS,
            "it has more than {MAX_ARGUMENTS} arguments"
        );
        Ok(())
    }

    fn include(&mut self, name: &Path, for_linker: bool) -> Result<()> {
        let file = (self.locate)(name);
        self.files += 1;
        ensure!(
            !self.open.contains(&file),
            "{} includes itself",
            name.display()
        );
        ensure!(
            self.open.len() < MAX_NESTING && self.files <= MAX_FILES,
            "its params files nest more than {MAX_NESTING} deep or number more than {MAX_FILES}"
        );
        let bytes = match read_file(&file) {
            Err(error) if self.open.is_empty() => return Err(error),
            result => {
                result.with_context(|| format!("cannot read the nested {}", name.display()))?
            }
        };
        self.open.push(file);
        // Without a byte order mark the bytes stay as they are, since a path need not be UTF-8.
        let words = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => split(encoding.decode(&bytes).0.as_bytes()),
            None => split(&bytes),
        };
        ensure!(
            !words.iter().any(|word| word.contains(&0)),
            "it is not a text file"
        );
        self.expand(words, for_linker)?;
        self.open.pop();
        Ok(())
    }
}

/// On macOS, `@rpath/libz.dylib` names no params file.
fn is_install_name(name: &[u8]) -> bool {
    ["loader_path", "rpath", "executable_path"]
        .iter()
        .any(|base| name.starts_with_str(base))
}

/// Splits as gcc does, which covers both of Bazel's quoting styles. A Windows toolchain's file is raw lines.
pub fn split(bytes: &[u8]) -> Vec<BString> {
    if bytes
        .lines()
        .any(|line| msvc::is_output(line.trim_with(|c| c == '"' || c == ' ')))
    {
        return bytes
            .lines()
            .map(|line| line.trim().replace("\"", ""))
            .filter(|line| !line.is_empty())
            .map(BString::from)
            .collect();
    }
    if memchr::memchr3(b'\\', b'"', b'\'', bytes).is_none() {
        let words = bytes.split(u8::is_ascii_whitespace);
        return Vec::from_iter(words.filter(|word| !word.is_empty()).map(BString::from));
    }
    let (mut words, mut word) = (Vec::new(), Vec::new());
    let (mut is_in_word, mut quote) = (false, None);
    let mut bytes = bytes.iter().copied();
    while let Some(byte) = bytes.next() {
        let is_gap = byte.is_ascii_whitespace() && quote.is_none();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if !is_gap => word.push(byte),
            _ if is_in_word => {
                words.push(BString::from(&word[..]));
                word.clear();
            }
            _ => {}
        }
        is_in_word = !is_gap;
    }
    if is_in_word {
        words.push(word.into());
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoes_each_quoting_style() {
        assert_eq!(
            split(b"-o\r\na\\ b\\'c\n''\n\"d e\"\n"),
            ["-o", "a b'c", "", "d e"]
        );
        assert_eq!(
            split(b"/OUT:a.exe\r\nC:\\Program Files\\x.lib\r\n"),
            ["/OUT:a.exe", "C:\\Program Files\\x.lib"]
        );
    }
}
