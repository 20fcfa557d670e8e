//! What one file declares and defines.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::{Entity, Shape};
use crate::label::SourcePath;
use crate::symbol::Symbol;

/// One file's entities, with those of the fragments that it includes.
#[derive(Debug)]
pub struct Outline {
    pub file: SourcePath,
    pub entities: Vec<Entity>,
    /// A limit was hit, so it may define more.
    pub is_partial: bool,
    /// The positions of the entities.
    by_word: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Outline {
    pub(super) fn new(file: &SourcePath, entities: Vec<Entity>, is_partial: bool) -> Self {
        Self {
            file: file.clone(),
            entities,
            is_partial,
            by_word: OnceLock::new(),
        }
    }

    /// Those that other files can call.
    pub fn functions(&self) -> impl Iterator<Item = &Entity> {
        self.entities.iter().filter(|entity| {
            entity.is_emitted()
                && entity.function().is_some()
                && entity.name.leaf.word != "main"
                && !entity.is_switched_off()
        })
    }

    /// Whether a macro's call is given the address of a function template with a body here, as in `FOR_ALL_TYPES((&Solve<T>))`.
    pub fn instantiates_by_macro(&self, call: &Entity, symbol: &Symbol) -> bool {
        let Shape::MacroCall { arguments, .. } = &call.shape else {
            return false;
        };
        let takes_address = |argument: &String| {
            let (word, text) = (
                &symbol.name.leaf.word,
                argument.replace("template ", "").replace(' ', ""),
            );
            text.contains('&')
                && ['&', ':']
                    .iter()
                    .any(|sign| text.contains(&format!("{sign}{word}<")))
        };
        symbol.name.leaf.arguments.is_some()
            && arguments.iter().any(takes_address)
            && self
                .entities
                .iter()
                .any(|body| body.context.is_template && body.defines(symbol))
    }

    /// Only the entities that one of the words names. A macro's call goes by its arguments, and a destructor by its class.
    pub fn narrowed(&self, words: &[&str]) -> Self {
        let by_word = self.by_word.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for (position, entity) in self.entities.iter().enumerate() {
                let words = match &entity.shape {
                    Shape::MacroCall { arguments, .. } => arguments.clone(),
                    _ => vec![entity.name.key_word().to_owned()],
                };
                for word in words {
                    all.entry(word).or_default().push(position);
                }
            }
            all
        });
        let positions =
            BTreeSet::from_iter(words.iter().filter_map(|word| by_word.get(*word)).flatten());
        let entities = positions
            .into_iter()
            .map(|position| self.entities[*position].clone());
        Self::new(&self.file, entities.collect(), self.is_partial)
    }

    pub fn has_macro_calls(&self) -> bool {
        self.entities
            .iter()
            .any(|entity| matches!(entity.shape, Shape::MacroCall { .. }))
    }
}
