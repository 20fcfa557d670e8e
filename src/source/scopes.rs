//! The kinds of scope that parsed files declare.

use super::{Entity, Outline, Shape};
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
