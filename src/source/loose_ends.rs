//! What a file leaves to other files, or settles for them, as far as text shows.

use std::collections::BTreeSet;

use super::parameter::is_built_in;
use super::tokens::{Class, Token, tokenize};
use super::{Entity, Shape, Sources};
use crate::label::SourcePath;

/// The C library's variables that programs declare for themselves.
const RUNTIME_VARIABLES: &str = "__environ __progname environ optarg opterr optind optopt program_invocation_name timezone tzname";
/// Of a file's headers, this many are parsed.
const MAX_HEADERS: usize = 32;

impl Sources<'_> {
    /// A name that a file uses and that no file which `is_near` accepts defines, though the file declares it or another has a body for it.
    ///
    /// `referenced` are the last words of the names that its object leaves undefined, where there is one.
    pub fn hook_in(
        &self,
        file: &SourcePath,
        is_near: &dyn Fn(&SourcePath) -> bool,
        referenced: Option<&BTreeSet<String>>,
    ) -> Option<String> {
        let (text, outline) = (self.text(file)?, self.outline(file));
        let is_supplied = |word: &str| {
            self.bodies().files_defining(word).any(is_near)
                || self.included_by(file).into_iter().any(|header| {
                    self.mentions(header, word, ..) == Some(true) && self.defines_word(header, word)
                })
        };
        let (mut wanted, mut externs) = (BTreeSet::new(), BTreeSet::new());
        for entity in &outline.entities {
            let word = entity.name.leaf.word.as_str();
            if entity.is_definition || entity.context.is_in_class {
                continue;
            }
            if entity.function().is_some() {
                wanted.insert(word);
            } else if matches!(entity.shape, Shape::Variable { .. }) {
                externs.insert(word);
            }
        }
        let tokens: Vec<_> = tokenize(&text).collect();
        let variables: BTreeSet<_> = tokens
            .array_windows()
            .filter_map(declared_variable)
            .collect();
        for [before, word, after] in tokens.array_windows() {
            // Which function a member call means takes types to tell.
            let is_free_call =
                word.class == Class::Word && after.is("(") && !before.is(".") && !before.is(">");
            if is_free_call
                && !variables.contains(&*word.text)
                && self.bodies().files_defining(&word.text).next().is_some()
            {
                wanted.insert(&word.text);
            }
        }
        externs.retain(|word| RUNTIME_VARIABLES.split(' ').all(|own| own != *word));
        wanted.retain(|word| {
            !is_built_in(word) && referenced.is_none_or(|names| names.contains(*word))
        });
        let has_variable = |word: &str| {
            let mut naming = self.files_naming(&[word]).concat().into_iter();
            referenced.is_some_and(|names| !names.contains(word))
                || naming.any(|other| is_near(other) && self.defines_word(other, word))
        };
        let function = wanted.into_iter().find(|word| !is_supplied(word));
        let hook = function.or_else(|| externs.into_iter().find(|word| !has_variable(word)));
        let mut used = used_words(&tokens);
        used.retain(|word| {
            referenced
                .is_none_or(|names| names.contains(*word) || names.contains(&format!("~{word}")))
        });
        hook.map(str::to_owned)
            .or_else(|| self.hook_in_headers(file, &used, is_near))
    }

    /// One of `used` that a header declares, and that only files which are not near define.
    ///
    /// The file may take a function's address, make an object, or read a variable.
    fn hook_in_headers(
        &self,
        file: &SourcePath,
        used: &BTreeSet<&str>,
        is_near: &dyn Fn(&SourcePath) -> bool,
    ) -> Option<String> {
        let headers = self
            .included_by(file)
            .into_iter()
            .filter(|header| *header != file);
        for header in headers.take(MAX_HEADERS) {
            let outline = self.outline(header);
            for entity in outline
                .entities
                .iter()
                .filter(|entity| is_shared_declaration(entity))
            {
                let word = entity.name.leaf.word.trim_start_matches('~');
                if !used.contains(word) {
                    continue;
                }
                let definers = if entity.function().is_some() {
                    Vec::from_iter(self.bodies().files_defining(word))
                } else {
                    let mut naming = self.files_naming(&[word]).concat();
                    naming.retain(|other| self.defines_word(other, word));
                    naming
                };
                let is_own = |other: &&SourcePath| is_near(other) || self.includes(file, other);
                if !definers.is_empty() && !definers.iter().any(is_own) {
                    return Some(word.to_owned());
                }
            }
        }
        None
    }

    fn defines_word(&self, file: &SourcePath, word: &str) -> bool {
        let outline = self.outline(file);
        let mut entities = outline.entities.iter();
        entities.any(|entity| entity.is_definition && entity.name.leaf.word == word)
    }

    /// A function of these files that another file declares as weak.
    pub fn weakly_referenced(&self, files: &[SourcePath]) -> Option<String> {
        let mut words = Vec::from_iter(files.iter().flat_map(|file| self.bodies().words(file)));
        words.sort_unstable();
        words.dedup();
        for (word, others) in words.iter().zip(self.files_naming(&words)) {
            let mut texts = others
                .into_iter()
                .filter(|other| !files.contains(other))
                .filter_map(|other| self.text(other));
            if texts.any(|text| declares_weak(&text, word)) {
                return Some((*word).to_owned());
            }
        }
        None
    }
}

/// Of a variable, a free function, a constructor or a destructor. Which other member a name means takes types to tell.
fn is_shared_declaration(entity: &Entity) -> bool {
    let (context, word) = (
        &entity.context,
        entity.name.leaf.word.trim_start_matches('~'),
    );
    let is_shared = match entity.shape {
        Shape::Function(_) => {
            !context.is_in_class || context.enclosing.last().is_some_and(|class| class == word)
        }
        Shape::Variable { is_constant } => !is_constant,
        _ => false,
    };
    is_shared && !entity.is_definition && !context.is_template
}

/// Less members, locals of a built-in type, and classes that are only pointed to.
fn used_words<'t>(tokens: &'t [Token<'_>]) -> BTreeSet<&'t str> {
    let (mut used, mut locals) = (BTreeSet::new(), BTreeSet::new());
    for [first, before, word, after] in tokens.array_windows() {
        let is_member = before.is(".") || (first.is("-") && before.is(">"));
        let is_pointed_to = (after.is("*") || after.is("&"))
            && word.text.starts_with(char::is_uppercase)
            && ["(", ",", ";", "{", "}", "const"].contains(&&*before.text);
        if is_built_in(&before.text) && !first.is("extern") {
            locals.insert(&*word.text);
        } else if !is_member && !is_pointed_to {
            used.insert(&*word.text);
        }
    }
    &used - &locals
}

/// The name of a parameter or a variable, which may be called as a function is.
fn declared_variable<'t>([first, second, name, after]: &'t [Token<'_>; 4]) -> Option<&'t str> {
    let ends_type =
        |token: &Token<'_>| token.class == Class::Word && !token.is("return") && !token.is("else");
    let follows_type = ends_type(second)
        || (second.is(">") && !first.is("-"))
        || ((second.is("&") || second.is("*"))
            && (ends_type(first) || first.is(">") || first.is("&")));
    let is_declared =
        follows_type && name.class == Class::Word && [",", ")", "=", ";"].contains(&&*after.text);
    is_declared.then_some(&name.text)
}

fn declares_weak(text: &str, name: &str) -> bool {
    let (mut has_name, mut is_weak) = (false, false);
    for token in tokenize(text) {
        let word = &*token.text;
        if token.class == Class::Directive {
            if word.split_whitespace().eq(["pragma", "weak", name]) {
                return true;
            }
        } else if word == ";" && has_name && is_weak {
            return true;
        } else if matches!(word, ";" | "{" | "}") {
            (has_name, is_weak) = (false, false);
        }
        has_name |= word == name;
        is_weak |= matches!(
            word,
            "weak" | "__weak__" | "__weak" | "weak_import" | "WEAK"
        ) || word.ends_with("_WEAK");
    }
    false
}
