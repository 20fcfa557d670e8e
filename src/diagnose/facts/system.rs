//! The libraries on the link's search path.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Facts, Question};
use crate::binary::{Binding, ObjectFile, Selection};
use crate::evidence::Gaps;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::link::{Key, SystemLibrary};
use crate::source::Shape;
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

    /// A library that the user links, and that has a global C++ function's name as a C one.
    pub fn linked_c_library(&self, question: &Question<'_>) -> Option<&'a SystemLibrary> {
        let name = &question.symbol.name;
        let is_cpp_type = |parameter: &String| parameter.contains(['&', '<', ':']);
        let parameters = name.parameters.as_ref()?;
        if parameters.iter().any(is_cpp_type) || !name.scope.is_empty() {
            return None;
        }
        let libraries = self.finder.index.system_as_c(question.symbol).iter();
        // Any function called `open` or `index` has a namesake in the C library.
        libraries
            .filter(|library| !library.is_toolchain())
            .find(|library| {
                self.failure
                    .line()
                    .is_some_and(|line| line.has_argument(&library.flag))
                    || self.option_in_place(question, &library.flag).is_some()
            })
            .filter(|library| self.may_declare_for(question, library))
    }

    /// A project's own function may have the name. Its header is then neither named after the library nor listed with it, or its types are the project's.
    fn may_declare_for(&self, question: &Question<'_>, library: &SystemLibrary) -> bool {
        let Some(declared) = self.declaration(question) else {
            return true;
        };
        if declared.file.is_compiled() {
            let outline = self.outline(&declared.file);
            let mut parameters = question.symbol.name.parameters.iter().flatten();
            return !parameters.any(|parameter| {
                let mut words = parameter.split([' ', '*']);
                words.any(|word| {
                    outline.entities.iter().any(|own| {
                        matches!(own.shape, Shape::Class)
                            && own.is_definition
                            && own.name.leaf.word == word
                    })
                })
            });
        }
        let stem = library
            .name()
            .trim_end_matches(|end: char| !end.is_alphabetic())
            .to_lowercase();
        let is_named_after_it = |step: &OsStr| {
            let step = step.to_string_lossy().to_lowercase();
            let mut words = step.split(|letter: char| !letter.is_alphabetic());
            words.any(|word| word.trim_start_matches("lib").trim_end_matches("lib") == stem)
        };
        let mut owners = self.owners_of(&declared.file).into_iter();
        let is_its_header = declared.file.path.iter().any(is_named_after_it)
            || owners.any(|owner| !self.host_options(&owner, library.name()).is_empty());
        is_its_header && !self.is_declared_beside_code(question)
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
        let repeats = |target| self.repeats(question.symbol, library, target);
        repeats(None) || (question.user.is_some() && repeats(question.user.as_ref()))
    }

    /// Whether a library has the names of a few objects of one target, or of a few from all over the line.
    fn repeats(&self, symbol: &Symbol, library: &SystemLibrary, target: Option<&Label>) -> bool {
        const ENOUGH: usize = 3;
        let gaps = &self.workspace().gaps;
        let mut known = self.library_copies.verdicts.borrow_mut();
        *known
            .entry((library.path.clone(), target.cloned()))
            .or_insert_with(|| {
                if !has_one_table(library) {
                    return false;
                }
                let sample = self.sample(target).into_par_iter();
                let own = Vec::from_par_iter(sample.flat_map_iter(|file| strong_names(file, gaps)));
                let own = HashSet::from_iter(own);
                if own.len() < ENOUGH {
                    return false;
                }
                // The symbol's other libraries are asked about next.
                let mut exports = self.library_copies.exports.borrow_mut();
                let others = self
                    .system_libraries(symbol)
                    .iter()
                    .filter(|other| !other.is_toolchain());
                let mut unread = Vec::from_iter(
                    others
                        .filter(|other| other.path != library.path)
                        .chain([library]),
                );
                unread.retain(|other| !exports.contains_key(&other.path) && has_one_table(other));
                let read = |other: &SystemLibrary| {
                    (
                        other.path.clone(),
                        strong_names(&ObjectFile::whole(&other.path), gaps),
                    )
                };
                exports.extend(Vec::from_par_iter(unread.into_par_iter().map(read)));
                let exported = exports.get(&library.path).into_iter().flatten();
                exported
                    .filter(|name| own.contains(name))
                    .take(ENOUGH)
                    .count()
                    == ENOUGH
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
                    .filter(|input| outputs.holds(&input.file.path)),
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
}

/// An archive or a script has none.
fn has_one_table(library: &SystemLibrary) -> bool {
    FileKind::of(&library.path) == FileKind::SharedLibrary
        && crate::binary::has_known_format(&library.path).is_ok_and(|is_known| is_known)
}

fn strong_names(file: &ObjectFile, gaps: &Gaps) -> Vec<Key> {
    match file.summary(Selection::default()) {
        Ok(table) => {
            let strong = table.symbols().filter(|symbol| {
                symbol.is_global_definition() && symbol.binding == Binding::Strong
            });
            strong.map(|symbol| Key::of(symbol.name)).collect()
        }
        Err(error) => {
            gaps.record_unread(&file.path, error);
            Vec::new()
        }
    }
}
