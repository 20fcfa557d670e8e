//! The libraries on the link's search path.

use std::cell::RefCell;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{Facts, Question};
use crate::binary::{Binding, ObjectFile, Selection};
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::link::{Key, SystemLibrary};
use crate::symbol::Symbol;

/// For a system library and a user, whether the library repeats code that is in the link.
#[derive(Default)]
pub struct LibraryCopies(RefCell<HashMap<(PathBuf, Option<Label>), bool>>);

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

    /// An installed build of the project has the symbol too, along with a second copy of everything else.
    pub fn is_copy_of_link(&self, question: &Question<'_>, library: &SystemLibrary) -> bool {
        const ENOUGH: usize = 3;
        // An archive or a script has no one table.
        let is_shared = FileKind::of(&library.path) == FileKind::SharedLibrary
            && crate::binary::has_known_format(&library.path).is_ok_and(|is_known| is_known);
        if !is_shared {
            return false;
        }
        let mut known = self.library_copies.0.borrow_mut();
        *known
            .entry((library.path.clone(), question.user.clone()))
            .or_insert_with(|| {
                let mut own = HashSet::default();
                for file in self.sample_of_link(question) {
                    own.extend(self.strong_names(file));
                }
                if own.len() < ENOUGH {
                    return false;
                }
                let exported = self.strong_names(&ObjectFile::whole(&library.path));
                exported.iter().filter(|name| own.contains(name)).count() >= ENOUGH
            })
    }

    /// A few of the user's objects, and a few from all over the line.
    fn sample_of_link(&self, question: &Question<'_>) -> Vec<&ObjectFile> {
        const OF_USER: usize = 3;
        const OF_LINK: usize = 16;
        let mut sample = Vec::new();
        if let Some(user) = &question.user {
            let taken = self
                .inputs_of_target(user)
                .into_iter()
                .filter(|input| input.is_taken);
            sample.extend(taken.take(OF_USER).map(|input| &input.file));
        }
        if let (Some(replay), Some(outputs)) = (self.failure.replay(), &self.workspace().outputs) {
            let built: Vec<_> = replay
                .inputs
                .iter()
                .filter(|input| input.is_taken && input.file.path.starts_with(&outputs.root))
                .collect();
            let step = built.len() / OF_LINK + 1;
            sample.extend(built.into_iter().step_by(step).map(|input| &input.file));
        }
        sample
    }

    fn strong_names(&self, file: &ObjectFile) -> Vec<Key> {
        match file.summary(Selection::default()) {
            Ok(table) => {
                let strong = table.symbols().filter(|symbol| {
                    symbol.is_global_definition() && symbol.binding == Binding::Strong
                });
                strong.map(|symbol| Key::of(symbol.name)).collect()
            }
            Err(error) => {
                self.workspace().gaps.record_unread(&file.path, error);
                Vec::new()
            }
        }
    }
}
