//! A linker's own words about one link.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::bazel::Place;
use crate::failure::{BadInput, BadOption, Fault, FixedCode, Remark, Use};
use crate::link::Linker;

const MAX_SYMBOLS: usize = 100_000;
/// Of the uses of one symbol, and of each rarer kind of complaint.
const MAX_ENTRIES: usize = 200;
const MAX_UNKNOWN_LINES: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct LoggedSymbol {
    pub spelled: String,
    pub version: Option<String>,
    pub uses: Vec<Use>,
    pub remark: Option<Remark>,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub symbols: Vec<LoggedSymbol>,
    pub(super) positions: HashMap<String, usize>,
    pub duplicates: Vec<(String, Vec<Place>)>,
    pub bad_inputs: Vec<BadInput>,
    pub fixed_code: Vec<FixedCode>,
    pub bad_options: Vec<BadOption>,
    /// The target, if these are the words of linkdoc's aspect and not a linker's.
    pub checked: Option<String>,
    pub faults: Vec<Fault>,
    pub killed: Option<String>,
    /// Those that fit no known shape.
    pub unknown_lines: Vec<String>,
    /// By the shape of its lines.
    pub linker: Option<Linker>,
    /// By the linker's own name, as in `arm-none-eabi-ld`.
    pub is_cross_linked: bool,
    /// The linker itself stopped at its limit on errors.
    pub hit_error_limit: bool,
    /// It is past one of linkdoc's limits.
    pub is_overfull: bool,
    /// Whoever pasted it marked a cut.
    pub(super) has_cut: bool,
    /// The driver's closing line, or Bazel's next, was seen.
    pub(super) has_ending: bool,
}

impl Message {
    /// The symbol's position, unless there is no room for it.
    pub(super) fn symbol(&mut self, spelled: &str) -> Option<usize> {
        let (spelled, version) = match spelled.split_once('@') {
            // An `@` is part of one of MSVC's names.
            Some((name, version)) if !spelled.starts_with('?') => {
                (name, Some(version.trim_start_matches('@').to_owned()))
            }
            _ => (spelled, None),
        };
        if let Some(position) = self.positions.get(spelled) {
            return Some(*position);
        }
        if spelled.is_empty() || !self.has_room(self.symbols.len(), MAX_SYMBOLS) {
            return None;
        }
        self.positions
            .insert(spelled.to_owned(), self.symbols.len());
        self.symbols.push(LoggedSymbol {
            spelled: spelled.to_owned(),
            version,
            ..LoggedSymbol::default()
        });
        Some(self.symbols.len() - 1)
    }

    pub(super) fn remark(&mut self, symbol: Option<usize>, remark: Remark) {
        if let Some(symbol) = symbol.and_then(|symbol| self.symbols.get_mut(symbol)) {
            symbol.remark = Some(remark);
        }
    }

    fn has_room(&mut self, used: usize, most: usize) -> bool {
        self.is_overfull |= used >= most;
        used < most
    }

    pub(super) fn add_use(&mut self, symbol: Option<usize>, used: Use) {
        let Some(uses) = symbol
            .and_then(|symbol| self.symbols.get(symbol))
            .map(|symbol| &symbol.uses)
        else {
            return;
        };
        // Past the limit only a new object is news, since that may be another target's.
        let is_news = if uses.len() < MAX_ENTRIES {
            !uses.contains(&used)
        } else {
            uses.iter().all(|known| known.place != used.place)
        };
        if is_news
            && self.has_room(uses.len(), MAX_ENTRIES * 10)
            && let Some(symbol) = symbol
        {
            self.symbols[symbol].uses.push(used);
        }
    }

    pub(super) fn add_duplicate(&mut self, name: &str, places: Vec<Place>) {
        if self.has_room(self.duplicates.len(), MAX_SYMBOLS) {
            self.duplicates.push((name.to_owned(), places));
        }
    }

    pub(super) fn add_fault(&mut self, fault: Fault) {
        if self.has_room(self.faults.len(), MAX_SYMBOLS) {
            self.faults.push(fault);
        }
    }

    pub(super) fn add_duplicate_place(&mut self, place: Place) {
        if let Some((_, places)) = self.duplicates.last_mut() {
            self.is_overfull |= places.len() >= MAX_ENTRIES;
            if places.len() < MAX_ENTRIES {
                places.push(place);
            }
        }
    }

    pub(super) fn add_bad_input(&mut self, input: BadInput) {
        let is_new = self
            .bad_inputs
            .iter()
            .all(|known| known.problem.name != input.problem.name);
        if is_new && self.has_room(self.bad_inputs.len(), MAX_ENTRIES) {
            self.bad_inputs.push(input);
        }
    }

    /// One complaint an object is enough. lld names the object only on a later line.
    pub(super) fn add_fixed_code(&mut self, code: FixedCode) {
        let is_new = code.place.is_none()
            || self
                .fixed_code
                .iter()
                .all(|known| known.place != code.place);
        if is_new && self.has_room(self.fixed_code.len(), MAX_ENTRIES) {
            self.fixed_code.push(code);
        }
    }

    pub(super) fn add_bad_option(&mut self, option: BadOption) {
        let is_new = self
            .bad_options
            .iter()
            .all(|known| known.fault != option.fault);
        if is_new && self.has_room(self.bad_options.len(), MAX_ENTRIES) {
            self.bad_options.push(option);
        }
    }

    pub(super) fn add_unknown_line(&mut self, line: &str) {
        let line = line.trim().to_owned();
        // An error is worth more than the warnings that came before it.
        if self.unknown_lines.len() == MAX_UNKNOWN_LINES
            && is_error(&line)
            && let Some(position) = self.unknown_lines.iter().position(|known| !is_error(known))
        {
            self.unknown_lines.remove(position);
        }
        if self.unknown_lines.len() < MAX_UNKNOWN_LINES && !self.unknown_lines.contains(&line) {
            self.unknown_lines.push(line);
        }
    }

    /// The first line that is not understood and calls itself an error.
    pub fn unknown_error(&self) -> Option<&String> {
        self.unknown_lines.iter().find(|line| is_error(line))
    }

    /// Whether any of it is understood.
    pub fn has_complaints(&self) -> bool {
        !self.symbols.is_empty()
            || !self.duplicates.is_empty()
            || !self.bad_inputs.is_empty()
            || !self.fixed_code.is_empty()
            || !self.bad_options.is_empty()
            || !self.faults.is_empty()
            || self.killed.is_some()
    }

    /// Whether both name the same symbols.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.symbols.len() == other.symbols.len()
            && self.duplicates.len() == other.duplicates.len()
            && self
                .positions
                .keys()
                .all(|name| other.positions.contains_key(name))
    }

    /// Whether it holds all that the linker had against the link.
    pub fn is_complete(&self) -> bool {
        self.has_ending && !self.hit_error_limit && !self.is_overfull && !self.has_cut
    }

    /// The objects and libraries that it says are in the link.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let users = self
            .symbols
            .iter()
            .flat_map(|symbol| &symbol.uses)
            .flat_map(|used| &used.place);
        let definers = self.duplicates.iter().flat_map(|(_, places)| places);
        users
            .chain(definers)
            .chain(self.fixed_code.iter().flat_map(|code| &code.place))
    }

    /// Passes each path of an object or a source through `moved`.
    pub fn move_paths(&mut self, moved: impl Fn(&mut PathBuf)) {
        for symbol in &mut self.symbols {
            for used in &mut symbol.uses {
                used.place
                    .iter_mut()
                    .for_each(|place| moved(&mut place.path));
                used.source.iter_mut().for_each(&moved);
            }
            if let Some(Remark::Backward(place) | Remark::Hidden(place) | Remark::Indirect(place)) =
                &mut symbol.remark
            {
                moved(&mut place.path);
            }
        }
        let definers = self.duplicates.iter_mut().flat_map(|(_, places)| places);
        for place in definers.chain(self.fixed_code.iter_mut().flat_map(|code| &mut code.place)) {
            moved(&mut place.path);
        }
    }
}

pub(super) fn is_error(line: &str) -> bool {
    ["error: ", "error LNK", "fatal: ", "internal error"]
        .iter()
        .any(|word| line.contains(word))
}
