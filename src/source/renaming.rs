//! Whether a macro can change the name that a header gives a function or a variable.

use super::Sources;
use super::tokens::{Class, split_directive, tokenize};
use crate::label::SourcePath;
use crate::symbol::Symbol;

impl Sources<'_> {
    /// The header, or one that it includes, in which the macro decides on one of the words of the symbol's name.
    pub fn header_renaming(
        &self,
        header: &SourcePath,
        name: &str,
        symbol: &Symbol,
    ) -> Option<&SourcePath> {
        let mut words: Vec<_> = words_of(&symbol.demangled).map(str::to_owned).collect();
        // The declaration may spell a type through an alias or a macro.
        let outline = self.outline(header);
        for entity in outline
            .entities
            .iter()
            .filter(|entity| entity.fits_exactly(symbol))
        {
            words.extend(words_of(&entity.signature()).map(str::to_owned));
        }
        words.retain(|word| {
            !["const", "std"].contains(&word.as_str()) && !super::parameter::is_built_in(word)
        });
        let mut headers = self.included_by(header).into_iter();
        headers.find(|file| {
            self.text(file)
                .is_some_and(|text| decides_on(&text, name, &words, symbol.name.key_word()))
        })
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty())
}

/// Whether one of `words` is defined, declared or opened under a condition on the macro, or by its value.
fn decides_on(text: &str, name: &str, words: &[String], own: &str) -> bool {
    if !text.contains(name) {
        return false;
    }
    let has_word = |text: &str| words_of(text).any(|word| words.iter().any(|own| own == word));
    // For each open `#if`, whether it tests the macro.
    let mut open = Vec::new();
    let (mut previous, mut is_in_typedef) = (String::new(), false);
    for token in tokenize(text) {
        if token.class != Class::Directive {
            let names_scope = previous == "namespace" && token.is(name);
            let is_declared =
                ["namespace", "class", "struct", "enum", "using"].contains(&previous.as_str());
            let ends_typedef = is_in_typedef && token.is(";") && has_word(&previous);
            if names_scope
                || (open.contains(&true)
                    && (token.is(own) || ends_typedef || (is_declared && has_word(&token.text))))
            {
                return true;
            }
            is_in_typedef = token.is("typedef") || (is_in_typedef && !token.is(";"));
            previous = token.text.into_owned();
            continue;
        }
        let (directive, rest) = split_directive(&token.text);
        let tests_it = words_of(rest).any(|word| word == name);
        match directive {
            "if" | "ifdef" | "ifndef" => open.push(tests_it),
            "elif" => open
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|last| *last |= tests_it),
            "endif" => drop(open.pop()),
            "define" if (open.contains(&true) || tests_it) && has_word(split_directive(rest).0) => {
                return true;
            }
            _ => {}
        }
    }
    false
}
