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
            } else if matches!(entity.shape, Shape::Variable { .. }) && !is_runtimes(entity) {
                externs.insert(word);
            }
        }
        let tokens: Vec<_> = tokenize(&text).collect();
        wanted.extend(
            free_calls(&tokens).filter(|word| self.bodies().files_defining(word).next().is_some()),
        );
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
        let used = BTreeSet::from_iter(tokens.iter().map(|token| &*token.text));
        hook.map(str::to_owned)
            .or_else(|| self.hook_in_headers(file, &used, is_near, referenced))
    }

    /// The last words of the free functions that a file seems to call.
    pub fn free_calls(&self, file: &SourcePath) -> Vec<String> {
        let text = self.text(file).unwrap_or_default();
        let tokens: Vec<_> = tokenize(&text).collect();
        let is_free = |word: &&str| !self.bodies().files_defining_in(None, word).is_empty();
        free_calls(&tokens)
            .filter(is_free)
            .map(str::to_owned)
            .collect()
    }

    /// One of `used` that a header declares, and that only files which are not near define.
    ///
    /// Such a header is rare, and telling what a word means takes types, so any mention counts.
    fn hook_in_headers(
        &self,
        file: &SourcePath,
        used: &BTreeSet<&str>,
        is_near: &dyn Fn(&SourcePath) -> bool,
        referenced: Option<&BTreeSet<String>>,
    ) -> Option<String> {
        let is_used = |entity: &&Entity| {
            let word = &entity.name.leaf.word;
            let class = entity.context.enclosing.last().map_or("", String::as_str);
            let is_virtual = entity
                .function()
                .is_some_and(|function| function.is_virtual);
            (is_virtual && used.contains(class))
                || (used.contains(word.trim_start_matches('~'))
                    && referenced.is_none_or(|names| names.contains(word)))
        };
        let is_own = |other: &&SourcePath| is_near(other) || self.includes(file, other);
        let headers = self
            .included_by(file)
            .into_iter()
            .filter(|header| *header != file);
        for header in headers.take(MAX_HEADERS) {
            let outline = self.outline(header);
            let declared = outline
                .entities
                .iter()
                .filter(|entity| !entity.is_definition && !entity.context.is_template);
            for entity in declared.filter(is_used) {
                let definers = self.definers_of(entity);
                if !definers.is_empty() && !definers.iter().any(is_own) {
                    return Some(entity.name.leaf.word.trim_start_matches('~').to_owned());
                }
            }
        }
        let mut flags = used.iter().filter(|word| word.starts_with("FLAGS_"));
        let flag = flags.find(|flag| {
            let definers = self.definers_of_flag(&flag["FLAGS_".len()..]);
            !definers.is_empty() && !definers.iter().any(is_own)
        });
        flag.map(|flag| (*flag).to_owned())
    }

    /// A flag's definition has a default and a help text, which its declaration lacks.
    fn definers_of_flag(&self, name: &str) -> Vec<&SourcePath> {
        let defines = |entity: &Entity| matches!(&entity.shape, Shape::MacroCall { arguments, .. } if arguments.len() > 2 && arguments.iter().any(|text| text == name));
        let mut naming = self.files_naming(&[name]).concat();
        naming.retain(|file| file.is_compiled() && self.outline(file).entities.iter().any(defines));
        naming
    }

    /// The files that seem to define what a header declares.
    fn definers_of(&self, declared: &Entity) -> Vec<&SourcePath> {
        let (context, word) = (
            &declared.context,
            declared.name.leaf.word.trim_start_matches('~'),
        );
        match declared.shape {
            Shape::Function(ref function) if !function.is_pure => {
                // The quick pass sees no class before a destructor's name.
                let has_class = context.is_in_class && word == declared.name.leaf.word;
                let scope = context.enclosing.last().map(String::as_str);
                let mut files = self.bodies().files_defining_in(scope, word);
                if !has_class {
                    files.extend(self.bodies().files_defining_in(None, word));
                }
                files
            }
            Shape::Variable { is_constant: false } => {
                let mut naming = self.files_naming(&[word]).concat();
                naming.retain(|other| {
                    let outline = self.outline(other);
                    let mut entities = outline.entities.iter();
                    entities.any(|entity| entity.is_emitted() && entity.name.leaf.word == word)
                });
                naming
            }
            _ => Vec::new(),
        }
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

/// Which function a member call means takes types to tell.
fn free_calls<'t>(tokens: &'t [Token<'_>]) -> impl Iterator<Item = &'t str> {
    let variables = BTreeSet::from_iter(tokens.array_windows().filter_map(declared_variable));
    tokens
        .array_windows()
        .filter_map(move |[scope, _, before, word, after]| {
            let is_call =
                word.class == Class::Word && after.is("(") && !before.is(".") && !before.is(">");
            let is_standard = scope.is("std") && before.is(":");
            (is_call && !is_standard && !variables.contains(&*word.text)).then_some(&*word.text)
        })
}

fn is_runtimes(variable: &Entity) -> bool {
    let mut names = RUNTIME_VARIABLES.split(' ');
    variable.context.enclosing.is_empty() && names.any(|name| name == variable.name.leaf.word)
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
