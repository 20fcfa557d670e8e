//! Whether a macro's call in a file may define a symbol that no outline shows.

use super::Facts;
use crate::label::SourcePath;
use crate::source::{Shape, identifiers_in, is_built_in};
use crate::symbol::Symbol;

const MIN_WORD_LENGTH: usize = 3;

/// The stronger first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MacroSign {
    /// A call is given a part of the name, or the compiler makes the symbol by itself.
    Telling,
    /// What a call expands to is not known.
    Unread,
}

impl Facts<'_> {
    pub fn macro_sign(&self, file: &SourcePath, symbol: &Symbol) -> Option<MacroSign> {
        let name = &symbol.name;
        if name.special.is_some() {
            return Some(MacroSign::Telling);
        }
        let mut parts = Vec::from_iter(name.scope.last().map(|class| class.word.clone()));
        for argument in name.parts().flat_map(|part| &part.arguments).flatten() {
            parts.extend(identifiers_in(argument));
        }
        let is_part = |word: &String| {
            let may_be_stem = word.len() >= MIN_WORD_LENGTH && !is_built_in(word);
            parts.contains(word) || (may_be_stem && name.leaf.word.contains(word))
        };
        let outline = self.finder.index.sources.any_outline(file);
        let signs = outline.entities.iter().filter_map(|entity| {
            let Shape::MacroCall {
                arguments,
                constancy,
            } = &entity.shape
            else {
                return None;
            };
            if arguments
                .iter()
                .any(|text| identifiers_in(text).iter().any(is_part))
            {
                return Some(MacroSign::Telling);
            }
            // It may be handed a macro with a name as short as `X`, which is not expanded.
            let is_short_macro = |text: &String| {
                text.len() < MIN_WORD_LENGTH && text.starts_with(char::is_uppercase)
            };
            (constancy.varies() || arguments.iter().any(is_short_macro))
                .then_some(MacroSign::Unread)
        });
        signs.min()
    }
}
