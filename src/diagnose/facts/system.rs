//! The libraries on the link's search path.

use std::cell::RefCell;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{Facts, Question};
use crate::binary::{Binding, ObjectFile, Selection};
use crate::file_kind::FileKind;
use crate::link::{Key, SystemLibrary};
use crate::symbol::Symbol;

/// The strong definitions of the system libraries that have been looked into.
#[derive(Default)]
pub struct ExportedNames(RefCell<HashMap<PathBuf, HashSet<Key>>>);

impl<'a> Facts<'a> {
    /// Those that export the symbol, best first.
    pub fn system_libraries(&self, symbol: &Symbol) -> &'a [SystemLibrary] {
        self.finder.index.system(symbol)
    }

    /// Whether one of the link's inputs has a file name that starts like this.
    pub fn links_file(&self, start: &str) -> bool {
        let mut inputs = self
            .failure
            .replay()
            .into_iter()
            .flat_map(|replay| &replay.inputs);
        inputs.any(|input| {
            input
                .file
                .path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
        })
    }

    /// An installed build of the user's own project has the symbol too, along with a second copy of everything else.
    pub fn is_copy_of_user(&self, question: &Question<'_>, library: &SystemLibrary) -> bool {
        const ENOUGH: usize = 3;
        let Some(user) = &question.user else {
            return false;
        };
        let mut known = self.exported_names.0.borrow_mut();
        let exported = known.entry(library.path.clone()).or_insert_with(|| {
            // An archive or a script has no one table.
            let is_shared = FileKind::of(&library.path) == FileKind::SharedLibrary
                && crate::binary::has_known_format(&library.path).is_ok_and(|is_known| is_known);
            if is_shared {
                self.strong_names(&ObjectFile::whole(&library.path))
            } else {
                HashSet::default()
            }
        });
        let inputs = self
            .inputs_of_target(user)
            .into_iter()
            .filter(|input| input.is_taken)
            .take(ENOUGH);
        inputs
            .flat_map(|input| self.strong_names(&input.file))
            .filter(|name| exported.contains(name))
            .count()
            >= ENOUGH
    }

    fn strong_names(&self, file: &ObjectFile) -> HashSet<Key> {
        match file.summary(Selection::default()) {
            Ok(table) => {
                let strong = table.symbols().filter(|symbol| {
                    symbol.is_global_definition() && symbol.binding == Binding::Strong
                });
                strong.map(|symbol| Key::of(symbol.name)).collect()
            }
            Err(error) => {
                self.workspace().gaps.record_unread(&file.path, error);
                HashSet::default()
            }
        }
    }
}
