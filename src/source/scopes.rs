//! The kinds of scope that files declare.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::{Entity, Outline, Shape, Sources};
use crate::label::SourcePath;
use crate::symbol::{ScopeKind, Scopes, Symbol};

/// What these files, and then the symbol's own name, say of the scopes around it.
pub fn scopes_of(symbol: &Symbol, outlines: &[&Outline]) -> Scopes {
    let mut scopes = Scopes::default();
    for outline in outlines {
        for entity in &outline.entities {
            declare_all(entity, &mut scopes);
        }
        // Every entity of a file has the same list.
        for word in outline
            .entities
            .iter()
            .take(1)
            .flat_map(|entity| &*entity.context.inline_namespaces)
        {
            scopes.declare(word, ScopeKind::Release);
        }
    }
    let owner = symbol.name.owner();
    if let Some(word) = owner.last() {
        let mut entities = outlines.iter().flat_map(|outline| &outline.entities);
        if entities.any(|entity| matches!(entity.shape, Shape::Class) && entity.is_named(&owner)) {
            scopes.settle(word, ScopeKind::Class);
        }
    }
    scopes.learn_from(&symbol.name);
    scopes
}

impl Sources<'_> {
    /// Whether a file opens a namespace in plain words, names none of these, and has no macro that may open one.
    pub fn keeps_to_other_namespaces(&self, file: &SourcePath, scope: &[&str]) -> bool {
        static OPENING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)^namespace [a-z][a-z0-9_:]* \{").expect("a valid pattern")
        });
        static MACRO: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)NAMESPACE|namespace [A-Z]|^[A-Z][A-Z0-9_]+(?:\([^\n(){};]*\))?[ \t\r]*(?:$|/)")
                .expect("a valid pattern")
        });
        let text = self
            .tree(&file.repository)
            .and_then(|tree| tree.content(file)?.read(self.workspace));
        text.is_some_and(|text| {
            OPENING.is_match(&text)
                && !scope.iter().any(|word| text.contains_str(word))
                && !MACRO.is_match(&text)
        })
    }
}

fn declare_all(entity: &Entity, scopes: &mut Scopes) {
    if matches!(entity.shape, Shape::Class) {
        scopes.declare(&entity.name.leaf.word, ScopeKind::Class);
    }
    if !entity.context.is_in_class {
        for word in &entity.context.enclosing {
            scopes.declare(word, ScopeKind::Namespace);
        }
    }
}
