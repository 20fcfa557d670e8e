//! The virtual function whose file gets a class's vtable: the first that is compiled, and neither inline, pure nor deleted.

use std::sync::Arc;

use super::Finder;
use crate::source::{Entity, Linkage, Outline, Shape};
use crate::symbol::{Name, split_list};

/// A broken header may make a class its own base.
const MAX_BASES: usize = 16;

pub struct KeyFunction<'a> {
    pub declared: &'a Entity,
    /// Where that is under an `#if`, those that take its place in other builds.
    pub successors: Vec<&'a Entity>,
    /// The virtual functions before it that are under an `#if`, and have no body.
    pub passed_over: Vec<&'a Entity>,
}

/// What a class's bases make virtual, as far as they are at hand.
#[derive(Default)]
struct InheritedVirtuals {
    functions: Vec<Entity>,
    has_destructor: bool,
}

impl<'a> Finder<'a> {
    pub fn key_function(
        &self,
        outlines: &[&'a Outline],
        class: &[&str],
    ) -> Option<KeyFunction<'a>> {
        outlines
            .iter()
            .find_map(|outline| self.key_function_in(outline, outlines, class))
    }

    fn key_function_in(
        &self,
        outline: &'a Outline,
        outlines: &[&Outline],
        class: &[&str],
    ) -> Option<KeyFunction<'a>> {
        let head = outline
            .entities
            .iter()
            .find(|entity| matches!(entity.shape, Shape::Class) && entity.is_named(class));
        let (mut inherited, mut passed_over) = (None, Vec::new());
        let mut possible = Vec::new();
        for member in &outline.entities {
            let Some(function) = member.function() else {
                continue;
            };
            if !member.context.is_in_class
                || member.is_definition
                || member.linkage == Linkage::Inline
                || function.is_pure
                || !member.is_in(class)
                || member.is_switched_off()
            {
                continue;
            }
            if !function.is_virtual {
                let Some(head) = head.filter(|head| may_override(member, head)) else {
                    continue;
                };
                let inherited = inherited.get_or_insert_with(|| self.inherited_virtuals(head));
                if !self.overrides(member, inherited) {
                    continue;
                }
            }
            if self.is_deleted(member) || self.is_inline_below(member, outline, class) {
                continue;
            }
            let is_for_class = |test| head.is_some_and(|head| head.conditions.contains(test));
            if member.conditions.iter().all(is_for_class) {
                possible.push(member);
                break;
            }
            // A body shows that some build has the function.
            if self.has_body(member, outlines, class) {
                possible.push(member);
            } else if possible.is_empty() {
                passed_over.push(member);
            }
        }
        let mut possible = possible.into_iter();
        // The vtable is missing, so one with no body may be compiled after all.
        Some(KeyFunction {
            declared: possible.next().or_else(|| passed_over.pop())?,
            successors: possible.collect(),
            passed_over,
        })
    }

    pub fn has_body(&self, member: &Entity, outlines: &[&Outline], class: &[&str]) -> bool {
        let arity = |entity: &Entity| Some(entity.function()?.parameters.len());
        let mut all = outlines.iter().flat_map(|outline| &outline.entities);
        all.any(|body| {
            body.is_definition
                && body.name.leaf == member.name.leaf
                && body.is_in(class)
                && arity(body) == arity(member)
                && !self.is_for_overload(body, member, outlines, class)
        })
    }

    /// Whether a body of a member's name is for another member. One whose types fit none is only spelled another way.
    pub(super) fn is_for_overload(
        &self,
        body: &Entity,
        member: &Entity,
        outlines: &[&Outline],
        class: &[&str],
    ) -> bool {
        /// A visitor has hundreds, and each body would be held against each.
        const MAX_OVERLOADS: usize = 8;
        let sources = self.index.sources;
        let all = outlines.iter().flat_map(|outline| &outline.entities);
        let overloads = all.filter(|other| {
            other.context.is_in_class
                && other.name.leaf == member.name.leaf
                && other.file == member.file
                && !std::ptr::eq(*other, member)
                && other.is_in(class)
        });
        let overloads = Vec::from_iter(overloads.take(MAX_OVERLOADS));
        if overloads.len() == MAX_OVERLOADS {
            return !body.spells_parameters_like(member);
        }
        overloads
            .iter()
            .any(|other| sources.implements(body, other))
            && !sources.implements(body, member)
    }

    fn is_inline_below(&self, member: &Entity, outline: &Outline, class: &[&str]) -> bool {
        outline.entities.iter().any(|other| {
            other.linkage == Linkage::Inline
                && other.name.leaf == member.name.leaf
                && other.file == member.file
                && !other.context.is_in_class
                && other.is_in(class)
                && !self.is_for_overload(other, member, &[outline], class)
        })
    }

    /// An outline has a deleted function as a plain declaration.
    fn is_deleted(&self, member: &Entity) -> bool {
        let mut code = self.code_of(member, member.line..=member.last_line);
        code.retain(|letter| !letter.is_whitespace());
        let call = format!("{}(", member.name.leaf.word.replace(' ', ""));
        let own = Vec::from_iter(code.split(';').filter(|text| text.contains(&call)));
        !own.is_empty() && own.iter().all(|text| text.ends_with("=delete"))
    }

    /// Some lines of an entity's file, joined and without their `//` comments and directives.
    pub(super) fn code_of(
        &self,
        entity: &Entity,
        lines: std::ops::RangeInclusive<usize>,
    ) -> String {
        let text = self.index.sources.text(&entity.file).unwrap_or_default();
        let wanted = text.lines().take(*lines.end());
        let mut code = String::new();
        for line in wanted.skip(lines.start().saturating_sub(1)) {
            if !line.trim_start().starts_with('#') {
                code.extend([line.split("//").next().unwrap_or(line), " "]);
            }
        }
        code
    }

    fn overrides(&self, member: &Entity, inherited: &InheritedVirtuals) -> bool {
        if is_destructor(member) {
            return inherited.has_destructor;
        }
        inherited
            .functions
            .iter()
            .any(|base| base.name.leaf == member.name.leaf && member.has_parameters_of(base))
    }

    fn inherited_virtuals(&self, head: &Entity) -> InheritedVirtuals {
        let mut inherited = InheritedVirtuals::default();
        let (mut unread, mut bases_read) = (vec![head.clone()], 0);
        while let Some(derived) = unread.pop() {
            for name in self.base_names(&derived) {
                bases_read += 1;
                if bases_read > MAX_BASES {
                    return inherited;
                }
                inherited.has_destructor |= is_standard_polymorphic(&name);
                // A template may have a specialisation with other members.
                let base = self
                    .base_class(&derived, &name)
                    .filter(|_| !name.is_template());
                let Some((outline, base)) = base else {
                    continue;
                };
                let words = class_words(&base);
                for member in &outline.entities {
                    if member.function().is_some_and(|own| own.is_virtual)
                        && member.conditions == base.conditions
                        && member.is_in(&words)
                    {
                        inherited.has_destructor |= is_destructor(member);
                        inherited.functions.push(member.clone());
                    }
                }
                unread.push(base);
            }
        }
        inherited
    }

    fn base_names(&self, class: &Entity) -> Vec<Name> {
        const MAX_HEAD_LINES: usize = 16;
        let code = self.code_of(class, class.line..=class.line + MAX_HEAD_LINES);
        let Some(rest) = after_class_name(&code, &class.name.leaf.word) else {
            return Vec::new();
        };
        let Some((list, _)) = rest.strip_prefix(':').and_then(|rest| rest.split_once('{')) else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for base in split_list(list) {
            let mut words = Vec::from_iter(base.split_whitespace());
            words.retain(|word| !["public", "protected", "private", "virtual"].contains(word));
            names.push(Name::parse(words.join(" ").trim_start_matches("::")));
        }
        names
    }

    /// Looked up from the derived class's scope outward, in the files that it sees.
    fn base_class(&self, derived: &Entity, name: &Name) -> Option<(Arc<Outline>, Entity)> {
        let sources = self.index.sources;
        let mut outlines = Vec::new();
        for file in sources.included_by(&derived.file) {
            let text = sources.text(file).unwrap_or_default();
            if after_class_name(&text, &name.leaf.word).is_some() {
                outlines.push(sources.outline(file));
            }
        }
        let context = &derived.context;
        let depths = (0..=context.enclosing.len()).rev();
        let outward = depths.map(|depth| &context.enclosing[..depth]);
        for scope in outward.chain(context.usings.iter().map(Vec::as_slice)) {
            let words = Vec::from_iter(scope.iter().map(String::as_str).chain(name.words()));
            let is_it = |class: &&Entity| {
                matches!(class.shape, Shape::Class)
                    && class.name.leaf.arguments.is_none()
                    && class.is_named(&words)
            };
            for outline in &outlines {
                if let Some(base) = outline.entities.iter().find(is_it) {
                    return Some((outline.clone(), base.clone()));
                }
            }
        }
        None
    }
}

/// Neither a constructor nor a member template can.
fn may_override(member: &Entity, class: &Entity) -> bool {
    member.name.leaf.word != class.name.leaf.word && !member.context.is_template
}

fn is_destructor(member: &Entity) -> bool {
    member.name.leaf.word.starts_with('~')
}

/// The standard's exceptions and streams have virtual destructors.
fn is_standard_polymorphic(class: &Name) -> bool {
    let ends_with = |end: &&str| class.leaf.word.ends_with(end);
    class.owner() == ["std"]
        && ["exception", "_error", "stream", "streambuf"]
            .iter()
            .any(ends_with)
}

fn class_words(class: &Entity) -> Vec<&str> {
    let enclosing = class.context.enclosing.iter().map(String::as_str);
    enclosing.chain(class.name.words()).collect()
}

/// The text from the `:` or `{` that follows the name in a class's head.
fn after_class_name<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    for (start, _) in text.match_indices(word) {
        let rest = text[start + word.len()..].trim_start();
        let rest = rest.strip_prefix("final").unwrap_or(rest).trim_start();
        if !rest.starts_with([':', '{']) || rest.starts_with("::") {
            continue;
        }
        let before = &text[..start];
        let head = before.rsplit([';', '{', '}']).next().unwrap_or(before);
        // After a lone `:`, the word is a base's.
        let is_own = |(at, _)| !head[at..].replace("::", "").contains(':');
        let keywords = ["class ", "struct "].into_iter();
        let last_keyword = keywords.flat_map(|word| head.match_indices(word)).max();
        if before.ends_with([' ', '\n', ':']) && last_keyword.is_some_and(is_own) {
            return Some(rest);
        }
    }
    None
}
