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

#[derive(Default)]
pub struct LibraryCopies {
    /// Whether a system library repeats the code of a target, or of the link at large.
    verdicts: RefCell<HashMap<(PathBuf, Option<Label>), bool>>,
    exports: RefCell<HashMap<PathBuf, Vec<Key>>>,
}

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
        self.repeats(library, None)
            || question
                .user
                .as_ref()
                .is_some_and(|user| self.repeats(library, Some(user)))
    }

    /// Whether a library has the names of a few objects of one target, or of a few from all over the line.
    fn repeats(&self, library: &SystemLibrary, target: Option<&Label>) -> bool {
        const ENOUGH: usize = 3;
        let mut known = self.library_copies.verdicts.borrow_mut();
        *known
            .entry((library.path.clone(), target.cloned()))
            .or_insert_with(|| {
                // An archive or a script has no one table.
                let is_shared = FileKind::of(&library.path) == FileKind::SharedLibrary
                    && crate::binary::has_known_format(&library.path)
                        .is_ok_and(|is_known| is_known);
                if !is_shared {
                    return false;
                }
                let own: HashSet<_> = self
                    .sample(target)
                    .into_iter()
                    .flat_map(|file| self.strong_names(file))
                    .collect();
                if own.len() < ENOUGH {
                    return false;
                }
                let mut exports = self.library_copies.exports.borrow_mut();
                let exported = exports
                    .entry(library.path.clone())
                    .or_insert_with(|| self.strong_names(&ObjectFile::whole(&library.path)));
                exported.iter().filter(|name| own.contains(name)).count() >= ENOUGH
            })
    }

    fn sample(&self, target: Option<&Label>) -> Vec<&ObjectFile> {
        const SIZE: usize = 16;
        let mut inputs = Vec::new();
        if let Some(target) = target {
            inputs = self.inputs_of_target(target);
        } else if let (Some(replay), Some(outputs)) =
            (self.failure.replay(), &self.workspace().outputs)
        {
            inputs.extend(
                replay
                    .inputs
                    .iter()
                    .filter(|input| input.file.path.starts_with(&outputs.root)),
            );
        }
        inputs.retain(|input| input.is_taken);
        let step = inputs.len() / SIZE + 1;
        inputs
            .into_iter()
            .step_by(step)
            .map(|input| &input.file)
            .collect()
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
