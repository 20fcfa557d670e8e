//! The linkage that a function's body takes from an earlier declaration, and need not repeat.

use foldhash::{HashMap, HashSet};

use super::macros::Visible;
use super::parameter::{Likeness, Parameter};
use super::tokens::is_word_byte;
use super::{Entity, Linkage, Sources};
use crate::label::SourcePath;

/// The declarations so far in one file that are `static`, `inline` or `extern "C"`.
#[derive(Default)]
pub(super) struct Prototypes {
    /// Their positions among the file's entities.
    by_word: HashMap<String, Vec<usize>>,
}

impl Prototypes {
    /// Takes in the entity that is to follow `earlier`.
    pub(super) fn read(&mut self, entity: &mut Entity, earlier: &[Entity], is_c: bool) {
        /// A macro may declare one name thousands of times.
        const MAX_OVERLOADS: usize = 256;
        if !is_plain_function(entity) {
            return;
        }
        let word = &entity.name.leaf.word;
        if !entity.is_definition
            && (entity.linkage != Linkage::External || entity.context.is_extern_c)
        {
            let positions = self.by_word.entry(word.clone()).or_default();
            if positions.len() < MAX_OVERLOADS {
                positions.push(earlier.len());
            }
        }
        let positions = self.by_word.get(word).into_iter().flatten();
        for prototype in positions.filter_map(|position| earlier.get(*position)) {
            if !declares(prototype, entity, is_c) {
                continue;
            }
            match prototype.linkage {
                Linkage::Static => entity.linkage = Linkage::Static,
                // In C, one declaration without `inline` makes the symbol.
                Linkage::Inline if !is_c && entity.is_emitted() => entity.linkage = Linkage::Inline,
                _ => {}
            }
            entity.context.is_extern_c |= entity.is_definition && prototype.context.is_extern_c;
        }
    }
}

impl Entity {
    /// Whether two functions surely take the same types.
    pub fn has_parameters_of(&self, other: &Self) -> bool {
        self.agrees_in_parameters(other, Parameter::is_surely)
    }

    /// The same by each type's last word, with no alias looked up.
    pub fn spells_parameters_like(&self, other: &Self) -> bool {
        self.agrees_in_parameters(other, |own, theirs| own.likeness(theirs) == Likeness::Same)
    }
}

impl Sources<'_> {
    /// Makes those of a compiled file's functions static that one of its headers declares so.
    pub(super) fn inherit_static_from_headers(
        &self,
        file: &SourcePath,
        visible: &[Visible<'_>],
        entities: &mut [Entity],
    ) {
        let is_exported = |entity: &Entity| {
            entity.is_emitted() && is_plain_function(entity) && entity.name.scope.is_empty()
        };
        let exported = entities.iter().filter(|entity| is_exported(entity));
        let own = HashSet::from_iter(exported.map(|entity| &entity.name.leaf.word));
        let mut listed = visible
            .iter()
            .skip(1)
            .flat_map(|header| &header.directives.static_functions);
        if own.is_empty() || !listed.any(|word| own.contains(word)) {
            return;
        }
        let Some(tree) = self.tree(&file.repository) else {
            return;
        };
        let mut headers = tree.closure(self.workspace, file);
        headers.retain(|(header, directives)| {
            !header.is_compiled()
                && directives
                    .static_functions
                    .iter()
                    .any(|word| own.contains(word))
                && self.always_includes(file, header)
        });
        for (header, _) in headers {
            let outline = self.outline(header);
            let all = outline.entities.iter();
            for prototype in all.filter(|own| own.linkage == Linkage::Static && !own.is_definition)
            {
                for function in entities.iter_mut() {
                    if is_exported(function) && declares(prototype, function, is_c(file)) {
                        function.linkage = Linkage::Static;
                    }
                }
            }
        }
    }
}

pub(super) fn is_c(file: &SourcePath) -> bool {
    matches!(file.extension(), "c" | "m")
}

/// The words that a text seems to declare as `static` functions with no body. For filtering: some are members, or in comments.
pub(super) fn static_function_words(text: &str) -> Vec<String> {
    const MAX_HEAD_BYTES: usize = 1000;
    let (bytes, mut words) = (text.as_bytes(), Vec::new());
    for start in memchr::memmem::find_iter(bytes, "static") {
        let rest = &bytes[start + "static".len()..];
        let rest = &rest[..rest.len().min(MAX_HEAD_BYTES)];
        if !rest.first().is_some_and(u8::is_ascii_whitespace) {
            continue;
        }
        let Some(end) = memchr::memchr2(b';', b'{', rest).filter(|end| rest[*end] == b';') else {
            continue;
        };
        // An attribute may have the first parentheses.
        for open in memchr::memchr_iter(b'(', &rest[..end]) {
            let mut before = rest[..open]
                .trim_ascii_end()
                .rsplit(|byte| !is_word_byte(*byte));
            if let Some(word @ [_, ..]) = before.next() {
                words.push(String::from_utf8_lossy(word).into_owned());
            }
        }
    }
    words
}

/// Each specialisation of a template has a linkage of its own.
fn is_plain_function(entity: &Entity) -> bool {
    entity.function().is_some()
        && !entity.context.is_template
        && !entity.context.is_specialised
        && !entity.name.is_template()
}

/// Whether the prototype is surely the function's, in every build that has the function.
fn declares(prototype: &Entity, function: &Entity, is_c: bool) -> bool {
    let mut conditions = prototype.conditions.iter();
    prototype.name.leaf.word == function.name.leaf.word
        && is_plain_function(prototype)
        && conditions.all(|test| function.conditions.contains(test))
        // C has no overloads, and its `f()` says nothing of the parameters.
        && (is_c
            || (prototype.written_scope() == function.written_scope()
                && prototype.has_parameters_of(function)))
}
