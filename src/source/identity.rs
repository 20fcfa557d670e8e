//! Which symbol a written function makes, where its own words do not say.

use std::path::Path;

use foldhash::HashMap;

use super::skeleton::looks_like_macro;
use super::tokens::{Class, included_path, tokenize};
use super::types::Viewpoint;
use super::{Entity, Outline, Shape, Sources, include_lines};
use crate::file_kind::FileKind;
use crate::label::SourcePath;

impl Sources<'_> {
    /// Whether `file` sees a declaration that gives the function C linkage.
    pub fn is_declared_as_c(&self, function: &Entity, file: &SourcePath) -> bool {
        self.is_declared_for_java(function, file)
            || self.sees_any(function, file, |declared| {
                self.declares_as_c(declared, function, file)
            })
    }

    /// By `jni.h`, or by the header that `javac` generates for a class.
    fn is_declared_for_java(&self, function: &Entity, file: &SourcePath) -> bool {
        let word = &function.name.leaf.word;
        let is_generated_for = |method: &str| {
            let lines = include_lines(&self.text(file).unwrap_or_default());
            lines.iter().any(|line| {
                let name = Path::new(&line.spelling);
                let mut headers = self.included_by(file).into_iter();
                // JNI writes a name's own `_` as `_1`, and the header's name does not.
                let class = name.file_stem().unwrap_or_default().to_string_lossy();
                method.replace("_1", "_").starts_with(&format!("{class}_"))
                    && class.contains(char::is_uppercase)
                    && headers.all(|header| header.path.file_name() != name.file_name())
            })
        };
        (matches!(&**word, "JNI_OnLoad" | "JNI_OnUnload")
            || word.strip_prefix("Java_").is_some_and(is_generated_for))
            && function.is_in(&[])
    }

    /// Whether a function has no declaration of its own, and has either the scope or the parameters of another's.
    pub fn may_be_slip_of(&self, function: &Entity, declared: &Entity) -> bool {
        let file = &function.file;
        let [own, other] = [function, declared].map(|entity| Viewpoint { entity, file });
        (share_scope(function, declared) || self.share_parameters(own, other))
            && !self.is_declared(function)
    }

    /// Whether a function's body is for a declaration of its name, by their parameters.
    pub fn implements(&self, function: &Entity, declared: &Entity) -> bool {
        let file = &function.file;
        let [own, other] = [function, declared].map(|entity| Viewpoint { entity, file });
        function.function().is_none() || self.share_parameters(own, other)
    }

    /// Whether a member's body, which leaves out a namespace that a header is `using`, can only be for a class in `owner`.
    pub fn is_member_by_using(&self, function: &Entity, file: &SourcePath, owner: &[&str]) -> bool {
        let written = function.written_scope();
        let is_for = |declared: &Entity| {
            declares_member(declared, function) && self.implements(function, declared)
        };
        let has_using = |header: &SourcePath| {
            let directive = |line: &str| {
                let rest = line.split_once("using ").map_or("", |(_, rest)| rest);
                rest.starts_with("namespace ")
                    || owner
                        .last()
                        .is_some_and(|class| rest.contains(&format!("::{class};")))
            };
            self.text(header)
                .is_some_and(|text| text.lines().any(directive))
        };
        function
            .name
            .scope
            .last()
            .is_some_and(|class| owner.last() == Some(&class.word.as_str()))
            && written.iter().all(|word| owner.contains(word))
            && self.sees_any(function, file, |declared| {
                is_for(declared) && declared.is_in(owner)
            })
            && !self.sees_any(function, file, |declared| {
                declares_member(declared, function) && !declared.is_in(owner)
            })
            && self.included_by(file).into_iter().any(has_using)
    }

    /// Whether `owner` has a namespace such as `v1`, which might be inline, and the file sees the member declared only outside it.
    pub fn is_of_other_version(
        &self,
        function: &Entity,
        file: &SourcePath,
        owner: &[&str],
    ) -> bool {
        let is_version = |word: &str| {
            word.strip_prefix('v')
                .is_some_and(|number| number.parse::<u32>().is_ok())
        };
        let sees = |is_inside| {
            self.sees_any(function, file, |declared| {
                declares_member(declared, function) && declared.is_in(owner) == is_inside
            })
        };
        owner
            .iter()
            .any(|word| is_version(word) && !function.written_scope().contains(word))
            && sees(false)
            && !sees(true)
    }

    fn is_declared(&self, function: &Entity) -> bool {
        self.sees_any(function, &function.file, |declared| {
            !declared.is_definition
                && declared.name.leaf.word == function.name.leaf.word
                && share_scope(function, declared)
                && function.may_share_parameters(declared)
        })
    }

    /// Among the entities of the files that `file` includes, and that name the function.
    fn sees_any(
        &self,
        function: &Entity,
        file: &SourcePath,
        is_it: impl Fn(&Entity) -> bool,
    ) -> bool {
        let mut naming = self.included_by(file);
        naming.retain(|header| self.mentions(header, function.name.key_word(), ..) == Some(true));
        let mut outlines = naming.into_iter().map(|header| self.outline(header));
        outlines.any(|outline| outline.entities.iter().any(&is_it))
    }

    /// The same for one declaration, if `file` sees it.
    pub fn declares_as_c(&self, declared: &Entity, function: &Entity, file: &SourcePath) -> bool {
        let [own, other] = [function, declared].map(|entity| Viewpoint { entity, file });
        // A function's type may have an alias, which makes its declaration look like a variable's.
        let is_by_alias = matches!(declared.shape, Shape::Variable { .. });
        // In a namespace, a C wrapper often stands beside the C++ function that it is named after.
        let may_be_global_one = || {
            function.is_in(&[])
                && (is_by_alias
                    || function.agrees_in_parameters(declared, |own, other| {
                        own.may_be(other)
                            && !own.is_known_to_differ(other)
                            && !other.is_known_to_differ(own)
                    })
                    || self.has_macros_in_head(declared)
                    || self.has_macros_in_head(function))
        };
        (!declared.is_definition || is_by_alias)
            && !declared.context.is_in_class
            && declared.name.leaf.word == function.name.leaf.word
            && share_scope(function, declared)
            && (self.share_parameters(own, other) || may_be_global_one())
            && (declared.context.is_extern_c || self.includes_as_c(file, &declared.file))
    }

    /// Whether a macro stands on a function's line, or on the one before.
    pub fn follows_macro(&self, function: &Entity) -> bool {
        let text = self.text(&function.file).unwrap_or_default();
        let near = tokenize(&text).skip_while(|token| token.origin.line + 1 < function.line);
        near.take_while(|token| token.origin.line <= function.line)
            .any(|token| token.class == Class::Word && looks_like_macro(&token.text))
    }

    /// Parameters that macros make, or that an `#if` chooses, may have been misread.
    fn has_macros_in_head(&self, function: &Entity) -> bool {
        self.text(&function.file).is_none_or(|text| {
            let from_name = tokenize(&text).skip_while(|token| token.origin.line < function.line);
            let mut head = from_name.take_while(|token| !token.is(";") && !token.is("{"));
            head.any(|token| {
                token.class == Class::Directive
                    || (token.class == Class::Word && looks_like_macro(&token.text))
            })
        })
    }

    /// Whether the first way to a header leads through `extern "C" { #include ... }`. Its guard shuts out the others.
    fn includes_as_c(&self, file: &SourcePath, header: &SourcePath) -> bool {
        let Some(tree) = self.tree(&file.repository) else {
            return false;
        };
        let mut way = vec![file];
        while let Some(includer) = way.last().copied().filter(|last| *last != header) {
            let text = self.text(includer).unwrap_or_default();
            let first = includes_by_linkage(&text)
                .into_iter()
                .find_map(|(written, is_c)| {
                    let inner = tree.resolve(self.workspace, includer, &written)?;
                    (!way.contains(&inner) && self.includes(inner, header)).then_some((inner, is_c))
                });
            match first {
                Some((inner, false)) => way.push(inner),
                _ => return first.is_some(),
            }
        }
        false
    }

    /// The name of a function that both files may define as one symbol.
    pub fn shared_function(&self, own: &Outline, other: &Outline) -> Option<String> {
        let mut by_word = HashMap::<_, Vec<_>>::default();
        for entity in other.functions() {
            let (word, file) = (&entity.name.leaf.word, &other.file);
            by_word
                .entry(word)
                .or_default()
                .push(Viewpoint { entity, file });
        }
        for entity in own.functions() {
            let (word, file) = (&entity.name.leaf.word, &own.file);
            let mut namesakes = by_word.get(word).into_iter().flatten();
            if namesakes.any(|rival| self.may_be_one(Viewpoint { entity, file }, *rival)) {
                return Some(entity.written_symbol());
            }
        }
        None
    }

    fn may_be_one(&self, a: Viewpoint<'_>, b: Viewpoint<'_>) -> bool {
        // A fragment that two files include is made for that, and macros give each its own part or names.
        if a.entity.file == b.entity.file && ![a.file, b.file].contains(&&a.entity.file) {
            return false;
        }
        match (a.entity.has_c_linkage(), b.entity.has_c_linkage()) {
            (true, true) => true,
            (true, false) => self.may_be_c_function(b, a),
            (false, true) => self.may_be_c_function(a, b),
            (false, false) => {
                let [own, other] = [a, b].map(|side| side.entity.name.leaf.arguments.as_ref());
                own.zip(other).is_none_or(|(own, other)| own == other)
                    && share_scope(a.entity, b.entity)
                    && self.share_parameters(a, b)
            }
        }
    }

    /// The header that gives a global function C linkage may be the system's, or another repository's.
    fn may_be_c_function(&self, own: Viewpoint<'_>, in_c: Viewpoint<'_>) -> bool {
        self.is_declared_as_c(own.entity, own.file)
            || (own.entity.is_in(&[])
                && self.share_parameters(own, in_c)
                && self.includes_unseen_header(own.file))
    }

    fn includes_unseen_header(&self, file: &SourcePath) -> bool {
        self.tree(&file.repository).is_none_or(|tree| {
            let mut closure = tree.closure(self.workspace, file).into_iter();
            closure.any(|(includer, directives)| {
                directives.includes.iter().any(|include| {
                    FileKind::of(&include.path) == FileKind::Header
                        && tree
                            .resolve(self.workspace, includer, &include.path)
                            .is_none()
                })
            })
        })
    }
}

/// By the last words of their names.
fn declares_member(declared: &Entity, function: &Entity) -> bool {
    let class = function.name.scope.last().map(|class| &class.word);
    declared.context.is_in_class
        && declared.name.leaf.word == function.name.leaf.word
        && declared.context.enclosing.last() == class
}

/// Either may leave out a namespace that it is `using`.
fn share_scope(a: &Entity, b: &Entity) -> bool {
    a.is_in(&b.written_scope()) || b.is_in(&a.written_scope())
}

/// The spelling of each `#include`, and whether it stands in an `extern "C"` block.
fn includes_by_linkage(text: &str) -> Vec<(String, bool)> {
    let (mut found, mut blocks, mut follows_c) = (Vec::new(), Vec::new(), false);
    for token in tokenize(text) {
        if token.class == Class::Directive {
            let is_c = blocks.last() == Some(&true);
            found.extend(included_path(&token.text).map(|path| (path.to_owned(), is_c)));
        } else if token.is("{") {
            blocks.push(follows_c);
        } else if token.is("}") {
            blocks.pop();
        }
        follows_c = token.is("\"C\"");
    }
    found
}
