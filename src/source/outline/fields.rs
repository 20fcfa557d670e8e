//! The named children of a node. The parser looks a field's name up in a long list, so that is done once.

use std::sync::LazyLock;

use tree_sitter::{Language, Node};

#[derive(Clone, Copy)]
pub(super) enum Field {
    Body,
    Declarator,
    DefaultValue,
    Name,
    Parameters,
    Type,
    Value,
}

/// In the order of `Field`.
const NAMES: [&str; 7] = [
    "body",
    "declarator",
    "default_value",
    "name",
    "parameters",
    "type",
    "value",
];

impl Field {
    pub(super) fn of(self, node: Node<'_>) -> Option<Node<'_>> {
        static IDS: LazyLock<[Option<u16>; 7]> = LazyLock::new(|| {
            let language = Language::from(tree_sitter_cpp::LANGUAGE);
            NAMES.map(|name| Some(language.field_id_for_name(name)?.get()))
        });
        node.child_by_field_id(IDS[self as usize]?)
    }
}
