//! Lines in which a linker says more of a symbol than that it is undefined.

use super::places::object_in;
use super::symbols::Above;
use super::{LogParser, pattern};
use crate::bazel::Place;
use crate::failure::{Remark, Use};

const MAX_UNFOUND: usize = 200;

impl LogParser {
    pub(super) fn read_remark(&mut self, line: &str) -> bool {
        let readers = [
            Self::read_backward,
            Self::read_hidden,
            Self::read_indirect,
            Self::read_unfound,
        ];
        readers.iter().any(|reader| reader(self, line).is_some())
    }

    fn add_remarked(&mut self, name: &str, user: Option<Place>, remark: Remark) {
        self.above = Above::Nothing;
        let message = self.message();
        let symbol = message.symbol(name);
        message.remark(symbol, remark);
        if let Some(user) = user {
            message.add_use(symbol, Use::somewhere_in(user));
        }
    }

    /// lld's `--warn-backrefs`.
    fn read_backward(&mut self, line: &str) -> Option<()> {
        let (_, rest) = line.split_once("error: backward reference detected: ")?;
        let (rest, definer) = rest.rsplit_once(" refers to ")?;
        let (name, user) = rest.split_once(" in ")?;
        self.add_remarked(name, object_in(user), Remark::Backward(object_in(definer)?));
        Some(())
    }

    fn read_hidden(&mut self, line: &str) -> Option<()> {
        if !line.contains(" symbol ") || line.contains("warning: ") {
            return None;
        }
        if line.contains("is not defined locally") || line.contains("isn't defined") {
            let found =
                pattern!(r"(?:hidden|protected|internal) symbol [`']([^']+)'").captures(line)?;
            self.message().symbol(&found[1]);
            return Some(());
        }
        let (before, library) = line.split_once(" is referenced by DSO")?;
        let found = pattern!(r" symbol [`']([^']+)' in (.+)").captures(before)?;
        let definer = object_in(found[2].trim_matches('\''))?;
        let user = object_in(library.trim().trim_matches('\''));
        self.add_remarked(&found[1], user, Remark::Hidden(definer));
        Some(())
    }

    /// GNU ld names the library on the line after the symbol.
    fn read_indirect(&mut self, line: &str) -> Option<()> {
        let library = if line.contains("DSO missing from command line") {
            object_in(line)?
        } else {
            let (_, rest) = line.split_once("' is defined in DSO ")?;
            object_in(rest)?
        };
        let message = &mut self.open_link()?.message;
        message.remark(
            message.symbols.len().checked_sub(1),
            Remark::Indirect(library),
        );
        Some(())
    }

    /// It is only a warning, and comes ahead of the symbols that it costs.
    fn read_unfound(&mut self, line: &str) -> Option<()> {
        if !line.contains(", needed by ") {
            return None;
        }
        let found = pattern!(r"warning: (\S+), needed by (.+), not found").captures(line)?;
        if self.unfound.len() == MAX_UNFOUND {
            self.unfound.remove(0);
        }
        self.unfound
            .push((found[1].to_owned(), Place::parse(&found[2])));
        Some(())
    }

    /// For a symbol that this library leaves undefined.
    pub(super) fn unfound_needs(&self, library: &Place) -> Option<Remark> {
        let own = self.unfound.iter().filter(|(_, needer)| needer == library);
        let sonames: std::collections::BTreeSet<_> = own.map(|(name, _)| name.clone()).collect();
        (!sonames.is_empty()).then(|| Remark::Unfound(sonames.into_iter().collect()))
    }
}
