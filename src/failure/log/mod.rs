//! Build logs, however they were damaged on the way. A log is streamed, so its size does not matter.

mod bazel;
mod lines;
mod linkers;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;

use super::Use;
use crate::bazel::Place;

const MAX_LINKS: usize = 5_000;
const MAX_SYMBOLS: usize = 100_000;
const MAX_USES: usize = 200;

#[derive(Debug, Default)]
pub struct LoggedSymbol {
    pub spelled: String,
    pub version: Option<String>,
    pub uses: Vec<Use>,
}

/// What a log says about one link, or one attempt to load.
#[derive(Debug, Default)]
pub struct LoggedLink {
    pub target: Option<String>,
    /// The BUILD file and line that Bazel gives for the target.
    pub declared_at: Option<(PathBuf, usize)>,
    /// Below `bin/`.
    pub output: Option<PathBuf>,
    pub params: Option<PathBuf>,
    pub driver: Option<PathBuf>,
    /// The whole command, tool first, from a build event.
    pub command: Vec<String>,
    pub symbols: Vec<LoggedSymbol>,
    positions: HashMap<String, usize>,
    pub duplicates: Vec<(String, Vec<Place>)>,
    pub missing_inputs: Vec<String>,
    pub killed: Option<String>,
    pub is_load: bool,
    /// Where Bazel left output that was too long to print.
    pub overflow: Option<PathBuf>,
    pub is_cut_short: bool,
    pub other_error: Option<String>,
}

impl LoggedLink {
    fn symbol(&mut self, spelled: &str) -> Option<usize> {
        let is_msvc = spelled.starts_with('?');
        let (spelled, version) = spelled
            .split_once('@')
            .filter(|_| !is_msvc)
            .map_or((spelled, None), |(name, version)| {
                (name, Some(version.trim_start_matches('@').to_owned()))
            });
        if let Some(position) = self.positions.get(spelled) {
            return Some(*position);
        }
        self.is_cut_short |= self.symbols.len() == MAX_SYMBOLS;
        (self.symbols.len() < MAX_SYMBOLS && !spelled.is_empty()).then(|| {
            self.positions
                .insert(spelled.to_owned(), self.symbols.len());
            self.symbols.push(LoggedSymbol {
                spelled: spelled.to_owned(),
                version,
                uses: Vec::new(),
            });
            self.symbols.len() - 1
        })
    }

    fn add_use(&mut self, symbol: Option<usize>, used: Use) {
        if let Some(uses) = symbol
            .and_then(|symbol| self.symbols.get_mut(symbol))
            .map(|symbol| &mut symbol.uses)
            .filter(|uses| uses.len() < MAX_USES && !uses.contains(&used))
        {
            uses.push(used);
        }
    }

    pub fn has_complaints(&self) -> bool {
        !self.symbols.is_empty()
            || !self.duplicates.is_empty()
            || !self.missing_inputs.is_empty()
            || self.killed.is_some()
    }

    /// Takes the linker's complaints from a separate text.
    pub fn absorb(&mut self, log: Log) {
        if let Some(other) = log.links.into_iter().next() {
            (self.symbols, self.positions, self.duplicates) =
                (other.symbols, other.positions, other.duplicates);
            (self.missing_inputs, self.killed, self.is_cut_short) =
                (other.missing_inputs, other.killed, other.is_cut_short);
        }
    }
}

#[derive(Debug, Default)]
pub struct Log {
    pub links: Vec<LoggedLink>,
    /// The first error that is not a link's, and the phase that it stopped.
    pub other_error: Option<(&'static str, String)>,
    /// Bazel's closing line, if there is one.
    pub succeeded: Option<bool>,
    pub flags: Vec<String>,
    pub is_empty: bool,
    /// Linker lines still belong to the last link.
    pub is_in_link: bool,
}

impl Log {
    pub fn read(input: impl Read) -> Result<Self> {
        let mut log = Self::default();
        let mut linker = linkers::State::default();
        let bytes = lines::for_each(input, &mut |line| {
            if bazel::read(&mut log, line) {
                linker = linkers::State::default();
            } else {
                linker.read(&mut log, line);
            }
        })?;
        log.is_empty = bytes == 0;
        // Bazel repeats an action's error at the end of the build, and CI logs repeat whole builds.
        let mut seen = foldhash::HashSet::default();
        log.links.retain(|link| {
            link.output.is_none() || seen.insert((link.output.clone(), link.params.clone()))
        });
        Ok(log)
    }

    fn start_link(&mut self, link: LoggedLink) {
        self.links.truncate(MAX_LINKS - 1);
        self.links.push(link);
        self.is_in_link = true;
    }

    /// The link that the current line belongs to. A paste may lack Bazel's own line.
    fn current(&mut self, is_load: bool) -> &mut LoggedLink {
        if !self.is_in_link || self.links.last().is_none_or(|link| link.is_load != is_load) {
            self.start_link(LoggedLink {
                is_load,
                ..LoggedLink::default()
            });
        }
        let last = self.links.len() - 1;
        &mut self.links[last]
    }
}

/// A pattern that is compiled when a line first gets far enough to need it.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$text).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;
