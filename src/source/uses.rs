//! The `#if`s around the places where files use a name.

use foldhash::{HashMap, HashSet};

use super::conditions::{Extent, resolve};
use super::expressions::{joined_tests, negated, one_always_holds};
use super::tokens::{directives, split_directive};
use super::{Entity, Outline, Shape, Sources};
use crate::label::SourcePath;
use crate::symbol::Symbol;

/// The `#if` expressions around one place, outermost first.
type Around = Vec<String>;
type Places = HashSet<Around>;

impl Sources<'_> {
    /// The tests that the uses of these words are under. None if every build has a use of one of them.
    ///
    /// `is_sure` tells the files that every build has.
    pub fn conditions_of_uses(
        &self,
        files: &[SourcePath],
        words: &[&str],
        is_sure: impl Fn(&SourcePath) -> bool,
    ) -> Vec<String> {
        let mut texts = Vec::from_iter(
            files
                .iter()
                .filter_map(|file| Some((file, self.text(file)?))),
        );
        texts.retain(|(_, text)| words.iter().any(|word| text.contains(word)));
        let mut all = texts.iter().flat_map(|(_, text)| directives(text));
        if !all.any(|directive| directive.starts_with("if")) {
            return Vec::new();
        }
        let mut uses: HashMap<_, _> = words
            .iter()
            .map(|word| (*word, Places::default()))
            .collect();
        let mut further = uses.clone();
        for (file, text) in &texts {
            self.add_uses(
                file,
                text,
                if is_sure(file) {
                    &mut uses
                } else {
                    &mut further
                },
            );
        }
        // A word with no use in sight says nothing: a destructor is called wherever its object is.
        if uses.values().any(is_in_every_build) {
            return Vec::new();
        }
        let places = uses.into_values().chain(further.into_values());
        let mut tests = Vec::from_iter(places.flatten().flatten());
        tests.sort();
        tests.dedup();
        tests
    }

    /// The tests under which a header leaves a symbol to another file, if other builds get a stub in its place.
    pub fn conditions_beside_stub(&self, header: &Outline, symbol: &Symbol) -> Option<Vec<String>> {
        let (name, entities) = (&symbol.name, header.entities.iter());
        let is_it = |entity: &&Entity| match entity.shape {
            Shape::Class => name.is_class_data() && entity.is_named(&name.words()),
            _ => entity.fits_in_either_language(symbol),
        };
        let (mut bodies, declarations): (Vec<_>, Vec<_>) = entities
            .filter(is_it)
            .partition(|entity| entity.is_definition);
        let tests = |entities: &[&Entity]| {
            let each = entities
                .iter()
                .map(|entity| joined_tests(&entity.conditions));
            each.map(|test| (!test.is_empty()).then_some(test))
                .collect::<Option<Vec<_>>>()
        };
        if name.is_class_data() {
            return tests(&bodies).filter(|tests| tests.len() > 1);
        }
        // An overload's types may pass for the symbol's.
        bodies.retain(|body| {
            declarations.is_empty()
                || declarations
                    .iter()
                    .any(|declared| self.implements(body, declared))
        });
        if !bodies.is_empty() {
            return Some(tests(&bodies)?.iter().map(|test| negated(test)).collect());
        }
        // The compiler writes a constructor or a destructor that a class leaves out.
        let is_implicit = name.owner().last() == Some(&name.key_word()) && !name.is_operator();
        let tests =
            tests(&declarations).filter(|tests| !tests.is_empty() && !one_always_holds(tests))?;
        (is_implicit || self.has_macro(&header.file, &name.leaf.word)).then_some(tests)
    }

    /// Whether the file itself has a `#define` of this name.
    pub fn has_macro(&self, file: &SourcePath, name: &str) -> bool {
        let defines_it = |directive: &str| {
            let (kind, rest) = split_directive(directive);
            kind == "define" && split_directive(rest).0 == name
        };
        self.text(file)
            .is_some_and(|text| directives(&text).any(defines_it))
    }

    /// Whether a file has a word more often than it declares it.
    pub fn uses_word(&self, file: &SourcePath, word: &str) -> bool {
        let mentions = self.lines_with(file, word).map_or(0, |lines| lines.len());
        let is_declaration =
            |entity: &&Entity| !entity.is_definition && entity.name.leaf.word == word;
        mentions > 0
            && mentions
                > self
                    .outline(file)
                    .entities
                    .iter()
                    .filter(is_declaration)
                    .count()
    }

    fn add_uses(&self, file: &SourcePath, text: &str, uses: &mut HashMap<&str, Places>) {
        let resolved = resolve(file, text, Extent::All, &|_, _| None);
        let mut places = Vec::new();
        for (position, token) in resolved.tokens.iter().enumerate() {
            // A class that is only pointed to is not constructed.
            let next = resolved.tokens.get(position + 1);
            let is_pointed_to = token.text.starts_with(char::is_uppercase)
                && next.is_some_and(|next| next.is("*") || next.is("&"));
            if uses.contains_key(&*token.text) {
                let around = resolved.conditions.around(token.origin.condition);
                if !is_pointed_to || !around.is_empty() {
                    places.push(((&*token.text, token.origin.line), around));
                }
            }
        }
        let outline = self.outline(file);
        let declarations = outline
            .entities
            .iter()
            .filter(|entity| !entity.is_definition);
        let declared: HashSet<_> = declarations
            .map(|entity| (entity.name.leaf.word.as_str(), entity.line))
            .collect();
        // A declaration is no use, but one may share its line.
        let mut seen = HashSet::default();
        places.retain(|(place, around)| {
            !around.is_empty() || !declared.contains(place) || !seen.insert(*place)
        });
        for ((word, _), around) in places {
            if let Some(known) = uses.get_mut(word) {
                known.insert(around);
            }
        }
    }
}

fn is_in_every_build(places: &Places) -> bool {
    let tests = Vec::from_iter(places.iter().map(|around| joined_tests(around)));
    places.iter().any(Vec::is_empty) || one_always_holds(&tests)
}
