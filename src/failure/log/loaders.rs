//! The complaints of the dynamic loaders of glibc, musl and macOS.

use super::symbols::Above;
use super::{LogParser, pattern};
use crate::bazel::Place;
use crate::failure::{BadInput, Use};
use crate::link::{InputProblem, InputRole, Trouble};

impl LogParser {
    pub(super) fn read_loader(&mut self, line: &str) -> bool {
        if let Some(name) = missing_library(line) {
            let problem = InputProblem {
                name: name.to_owned(),
                path: None,
                role: InputRole::Code,
                trouble: Trouble::NotFound,
            };
            // Python repeats the error as it wraps it, and the last is the one that stood.
            self.current(true).message.bad_inputs = vec![BadInput {
                said: Some(line.trim().to_owned()),
                ..BadInput::new(problem)
            }];
            return true;
        }
        if line.contains("' not found (required by ") && !line.contains("weak version") {
            self.current(true).message.add_unknown_line(line);
            return true;
        }
        let Some(found) = missing_symbol(line) else {
            return false;
        };
        let name = match found.name("version") {
            Some(version) => format!("{}@{}", &found["name"], version.as_str()),
            None => found["name"].to_owned(),
        };
        let message = &mut self.current(true).message;
        let symbol = message.symbol(&name);
        if let Some(file) = found.name("file") {
            message.add_use(symbol, Use::somewhere_in(Place::parse(file.as_str())));
        }
        self.above = Above::Dyld(symbol);
        true
    }
}

fn missing_library(line: &str) -> Option<&str> {
    if let Some((_, name)) = line.split_once("Library not loaded: ") {
        return name.split_whitespace().next();
    }
    let (before, _) = line.split_once(": cannot open shared object file")?;
    if !line.contains("error while loading") && !line.contains("Error: ") {
        return None;
    }
    before.rsplit(' ').next()
}

fn missing_symbol(line: &str) -> Option<regex::Captures<'_>> {
    let is_linker =
        line.contains("error: undefined") || line.contains("mold:") || line.contains("warning: ");
    let shape = if line.contains(": undefined symbol: ") && !is_linker {
        pattern!(
            r"(?<file>[^\s:'\x22(]+): undefined symbol: (?<name>[^\s,'\x22)]+)(?:, version (?<version>\S+))?"
        )
    } else if line.contains("not defined in file") {
        pattern!(
            r"(?<file>[^\s:]+): symbol (?<name>[^\s,]+),? version (?<version>\S+) not defined in file"
        )
    } else if line.contains("Error relocating") {
        pattern!(r"Error relocating (?<file>\S+): (?<name>\S+): symbol not found")
    } else if line.contains("ymbol not found") {
        pattern!(concat!(
            r"(?:dlopen\((?<file>[^,]+),.*)?",
            r"(?:Symbol not found: |symbol not found in flat namespace .)_(?<name>[0-9A-Za-z_$.]+)"
        ))
    } else {
        return None;
    };
    shape.captures(line)
}
