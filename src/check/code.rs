//! One target's summary, with keys in place of names so that a large graph fits in memory.

use foldhash::HashSet;

use crate::binary::{Derivation, NameTable, Startup};
use crate::link::{Key, KeyTable};

/// An object, an archive's member or a shared library.
pub struct Piece {
    pub place: String,
    pub origin: Derivation,
    pub is_forced: bool,
    pub is_twinned: bool,
    pub is_shared: bool,
    /// It is not in the same archive as the piece before it.
    pub starts_archive: bool,
    pub keys: KeyTable,
    pub startup: Option<Startup>,
}

#[derive(Default)]
pub struct Code {
    pub pieces: Vec<Piece>,
    defined: HashSet<Key>,
    /// Those that only the target's own shared object would have, and not export.
    withheld: HashSet<Key>,
}

impl Code {
    pub fn of(tables: &[NameTable]) -> Self {
        let mut code = Self::default();
        let mut last_archive = None;
        for table in tables {
            // Bazel puts a target's loose objects into one.
            let archive = Some(table.member.as_ref().map(|_| &table.path));
            code.pieces.push(Piece {
                place: table.place(),
                origin: table.origin,
                is_forced: table.is_forced,
                is_twinned: table.is_twinned,
                is_shared: table.is_shared,
                starts_archive: archive != last_archive,
                keys: KeyTable::of(table),
                startup: table.startup.clone(),
            });
            last_archive = archive;
        }
        for (piece, table) in code.pieces.iter().zip(tables) {
            code.defined.extend(piece.keys.defined());
            // A prebuilt archive does not show what its shared twin exports.
            if piece.is_twinned && table.member.is_none() {
                code.withheld.extend(&piece.keys.hidden);
            }
        }
        for key in code.pieces.iter().flat_map(|piece| piece.keys.exported()) {
            code.withheld.remove(&key);
        }
        code
    }

    pub fn defines(&self, key: Key) -> bool {
        self.defined.contains(&key)
    }

    pub fn withheld(&self) -> &HashSet<Key> {
        &self.withheld
    }

    pub fn definer(&self, key: Key) -> Option<&Piece> {
        if !self.defines(key) {
            return None;
        }
        self.pieces
            .iter()
            .find(|piece| piece.keys.defined().any(|own| own == key))
    }
}
