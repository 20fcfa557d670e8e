//! Whether a source that a target is to gain would define what is wanted, and no variable a second time.

use super::Facts;
use crate::bazel::Edge;
use crate::label::{Label, SourcePath};
use crate::source::{Entity, Shape, directives, identifiers_in};
use crate::symbol::Symbol;

impl Facts<'_> {
    /// Whether all of a file's definitions of a symbol are for other platforms, or for none.
    pub fn is_switched_off_in(&self, file: &SourcePath, symbol: &Symbol) -> bool {
        let outline = self.outline(file);
        let definitions = outline
            .entities
            .iter()
            .filter(|entity| entity.is_definition && entity.fits_in_either_language(symbol));
        let mut definitions = definitions.peekable();
        definitions.peek().is_some()
            && definitions.all(|entity| self.is_false_here(&entity.conditions))
    }

    /// Such a macro is often for each program to call once, as one that makes its entry point is.
    pub fn has_only_by_macro(&self, file: &SourcePath, symbol: &Symbol) -> bool {
        self.finder.index.has_only_by_macro(file, symbol)
    }

    pub fn has_error_line(&self, file: &SourcePath) -> bool {
        let text = self.finder.index.sources.text(file);
        text.is_some_and(|text| directives(&text).any(|line| line.starts_with("error")))
    }

    /// A variable, or the macro that compiles a single-header library, that a source in the link has as well.
    pub fn second_definition(
        &self,
        file: &SourcePath,
        owner: &Label,
    ) -> Option<(String, SourcePath)> {
        let (sources, outline) = (self.finder.index.sources, self.outline(file));
        let variables = Vec::from_iter(
            outline
                .entities
                .iter()
                .filter(|entity| is_shared_variable(entity)),
        );
        let text = sources.text(file)?;
        let mut switches = Vec::from_iter(identifiers_in(&text));
        switches.retain(|word| {
            (word.ends_with("_IMPLEMENTATION") || word.ends_with("_IMPL"))
                && sources.has_macro(file, word)
                && !text.contains(&format!("{word}("))
        });
        switches.sort();
        let mut words = Vec::from_iter(
            variables
                .iter()
                .map(|entity| entity.name.leaf.word.as_str()),
        );
        words.extend(switches.iter().map(String::as_str));
        if words.is_empty() {
            return None;
        }
        let starts = self.failure.target.iter().chain([owner]).cloned();
        let linked = self
            .targets
            .closure_of_all(starts.collect(), Edge::can_link);
        for (position, others) in sources.files_naming(&words).into_iter().enumerate() {
            let has_it = |other: &SourcePath| match variables.get(position) {
                Some(own) => self.outline(other).entities.iter().any(|entity| {
                    is_shared_variable(entity) && entity.signature() == own.signature()
                }),
                None => sources.has_macro(other, words[position]),
            };
            let is_linked = |other: &SourcePath| {
                self.owners_of(other)
                    .iter()
                    .any(|owner| linked.contains(owner))
            };
            let mut others = others
                .into_iter()
                .filter(|other| *other != file && other.is_compiled());
            if let Some(other) = others.find(|other| is_linked(other) && has_it(other)) {
                return Some((words[position].to_owned(), other.clone()));
            }
        }
        None
    }
}

/// A constant of C++ stays in its file.
fn is_shared_variable(entity: &Entity) -> bool {
    let is_private =
        |is_constant| is_constant && entity.name.scope.is_empty() && entity.file.extension() != "c";
    entity.is_emitted()
        && matches!(entity.shape, Shape::Variable { is_constant } if !is_private(is_constant))
}
