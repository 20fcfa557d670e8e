//! Whether a type as a source writes it is the one in a symbol, by the classes and aliases in its scope.

use std::sync::Arc;

use super::parameter::{Likeness, Parameter, without_parameter_names};
use super::skeleton::looks_like_macro;
use super::tokens::is_word_byte;
use super::{Entity, Fit, Outline, Shape, Sources};
use crate::label::SourcePath;
use crate::symbol::{Name, Scopes, Symbol, canonical, split_list};

const MAX_ALIASES: usize = 8;

/// A place where types are written: an entity, and the file that is compiled with it.
#[derive(Clone, Copy)]
pub(super) struct Viewpoint<'a> {
    pub entity: &'a Entity,
    pub file: &'a SourcePath,
}

impl Sources<'_> {
    /// As `Entity::fit`, but a parameter's type is looked up, and compared in full.
    pub fn fit(&self, entity: &Entity, file: &SourcePath, symbol: &Symbol) -> Option<Fit> {
        match self.outer_fit(entity, file, symbol)? {
            Fit::Exact { .. } if self.differs_within_types(entity, file, &symbol.name) => {
                Some(Fit::OtherSignature)
            }
            fit => Some(fit),
        }
    }

    /// As `Entity::fit`, but a parameter's type that may be an alias is looked up.
    pub fn outer_fit(&self, entity: &Entity, file: &SourcePath, symbol: &Symbol) -> Option<Fit> {
        let (fit, from) = (entity.fit(symbol)?, Viewpoint { entity, file });
        if self.is_other_specialisation(from, &symbol.name)
            || self.has_other_result(entity, file, symbol)
        {
            return None;
        }
        if !matches!(fit, Fit::Exact { doubts: 1.. }) {
            return Some(fit);
        }
        let Some(parameters) = paired_parameters(entity, &symbol.name) else {
            return Some(fit);
        };
        let mut doubts = 0;
        for (written, wanted) in parameters {
            let parsed = Parameter::parse(wanted);
            if written.likeness(&parsed) == Likeness::Same {
                continue;
            }
            if written.is_known_to_differ(&parsed) {
                return Some(Fit::OtherSignature);
            }
            match self.likeness(from, &written.text, wanted, MAX_ALIASES) {
                Likeness::Same => {}
                Likeness::Possible => doubts += 1,
                // A member may inherit an alias, which outranks any namesake outside its class.
                Likeness::Different
                    if Scopes::of(&symbol.name).class_of(&symbol.name).is_some()
                        && !written.text.contains("::") =>
                {
                    doubts += 1
                }
                Likeness::Different => return Some(Fit::OtherSignature),
            }
        }
        Some(Fit::Exact { doubts })
    }

    /// Whether a parameter has the wanted type's last word, with another scope or other arguments.
    pub fn differs_within_types(&self, entity: &Entity, file: &SourcePath, name: &Name) -> bool {
        let mut parameters = paired_parameters(entity, name).into_iter().flatten();
        parameters.any(|(written, wanted)| {
            written.text.contains([':', '<'])
                && written.likeness(&Parameter::parse(wanted)) == Likeness::Same
                && self.is_other_type(
                    Viewpoint { entity, file },
                    &written.text,
                    wanted,
                    MAX_ALIASES,
                )
        })
    }

    /// Whether it is the symbol, or would be with another linkage.
    pub fn fits_but_for_linkage(
        &self,
        entity: &Entity,
        file: &SourcePath,
        symbol: &Symbol,
    ) -> bool {
        self.fit(entity, file, symbol)
            .is_some_and(|fit| fit != Fit::OtherSignature)
    }

    /// Whether two written functions take the same types. Two names of which nothing is known are taken to differ.
    pub(super) fn share_parameters(&self, a: Viewpoint<'_>, b: Viewpoint<'_>) -> bool {
        let stands_for = |from, own: &Parameter, other: &Parameter| match own.likeness(other) {
            Likeness::Same => true,
            Likeness::Possible => {
                own.may_be_respelling(other)
                    || self.likeness(from, &own.text, &other.text, MAX_ALIASES) == Likeness::Same
                    || self.is_alias_of(from, &own.text, &other.text) == Some(true)
            }
            Likeness::Different => false,
        };
        a.entity.agrees_in_parameters(b.entity, |own, other| {
            (stands_for(a, own, other) || stands_for(b, other, own))
                && !self.have_other_arguments((a, &own.text), (b, &other.text), MAX_ALIASES)
        })
    }

    /// Whether two spellings of one template have, in some place, two arguments that are surely different types.
    fn have_other_arguments(
        &self,
        a: (Viewpoint<'_>, &str),
        b: (Viewpoint<'_>, &str),
        depth: usize,
    ) -> bool {
        let is_no_alias = |(from, text): (Viewpoint<'_>, &str)| {
            let declared =
                core_of(text).and_then(|core| self.declaration_of(from, &Name::parse(&core)));
            Parameter::parse(text).is_built_in()
                || declared.is_some_and(|(outline, position)| {
                    matches!(outline.entities[position].shape, Shape::Class)
                })
        };
        let differ = |(own, other): (&String, &String)| {
            let (a, b) = ((a.0, own.as_str()), (b.0, other.as_str()));
            if Parameter::parse(own).likeness(&Parameter::parse(other)) == Likeness::Same {
                self.have_other_arguments(a, b, depth - 1)
            } else {
                is_no_alias(a) && is_no_alias(b)
            }
        };
        depth > 0
            && argument_lists(a.1, b.1)
                .is_some_and(|[own, other]| own.iter().zip(&other).any(differ))
    }

    /// By the words of its declaration. `None` if it is not seen to be an alias.
    fn is_alias_of(&self, from: Viewpoint<'_>, written: &str, other: &str) -> Option<bool> {
        let (outline, position) = self.declaration_of(from, &Name::parse(&core_of(written)?))?;
        let Shape::Alias { target } = &outline.entities[position].shape else {
            return None;
        };
        Some(match core_of(target) {
            Some(meant) => {
                // Either may leave out a namespace.
                let [meant, other] =
                    [meant, core_of(other)?].map(|text| format!("::{}", text.replace(' ', "")));
                meant.ends_with(&other) || other.ends_with(&meant)
            }
            // What `typedef Pot* Handle` points to is not kept.
            None => other.contains('*') && !written.contains('*'),
        })
    }

    /// Whether it is written as `Parse<int>` or `Traits<int>::Name`, and the symbol has other arguments.
    fn is_other_specialisation(&self, from: Viewpoint<'_>, name: &Name) -> bool {
        let parts = from.entity.name.parts().rev().zip(name.parts().rev());
        let mut arguments = parts
            .filter(|(own, wanted)| own.word == wanted.word)
            .flat_map(|(own, wanted)| {
                own.arguments
                    .iter()
                    .flatten()
                    .zip(wanted.arguments.iter().flatten())
            });
        !from.entity.context.is_template
            && arguments.any(|(own, wanted)| self.is_other_type(from, own, wanted, MAX_ALIASES))
    }

    /// A value counts only as a literal. A namesake may be looked up in the wrong scope, so that does not.
    fn is_other_type(&self, from: Viewpoint<'_>, own: &str, wanted: &str, depth: usize) -> bool {
        if let Some(value) = number(wanted) {
            return number(own).is_some_and(|own| own != value);
        }
        let (written, parsed) = (Parameter::parse(own), Parameter::parse(wanted));
        if written.is_opaque() || parsed.is_opaque() {
            let Some((own, wanted)) = function_type(own).zip(function_type(wanted)) else {
                return false;
            };
            let mut pairs = own.iter().zip(&wanted);
            return own.len() != wanted.len()
                || (depth > 0
                    && pairs
                        .any(|(own, wanted)| self.is_other_type(from, own, wanted, depth - 1)));
        }
        let is_other_by_lookup =
            || self.likeness(from, own, wanted, MAX_ALIASES) == Likeness::Different;
        match written.likeness(&parsed) {
            Likeness::Different => return true,
            Likeness::Possible if self.is_alias(from, own) => return is_other_by_lookup(),
            Likeness::Possible => {
                return (written.is_standard() && !parsed.is_built_in())
                    || self.argument_likeness(from, own, wanted, MAX_ALIASES)
                        == Likeness::Different;
            }
            Likeness::Same if have_other_qualifiers(own, wanted) && is_other_by_lookup() => {
                return true;
            }
            Likeness::Same => {}
        }
        // An alias may have its template's name, and other parameters.
        let Some([own, wanted]) = argument_lists(own, wanted).filter(|_| !self.is_alias(from, own))
        else {
            return false;
        };
        if written.is_variadic() && own.len() != wanted.len() {
            return true;
        }
        let mut arguments = own.iter().zip(&wanted);
        depth > 0 && arguments.any(|(own, wanted)| self.is_other_type(from, own, wanted, depth - 1))
    }

    fn is_alias(&self, from: Viewpoint<'_>, written: &str) -> bool {
        self.is_alias_of(from, written, written).is_some()
    }

    /// How many of an explicit instantiation's arguments may or may not be the symbol's.
    /// `None` if it makes neither the symbol nor the class that that belongs to.
    pub fn instantiation_doubts(
        &self,
        entity: &Entity,
        file: &SourcePath,
        name: &Name,
    ) -> Option<usize> {
        let (mut doubts, pairs) = (0, entity.instantiated_arguments(name)?);
        // With no parameters to compare, a deduced argument has to stand in the instantiation's.
        if let (Shape::Instantiation { result }, Some(own), true) =
            (&entity.shape, &entity.name.parameters, pairs.is_empty())
        {
            let types = format!("{result},{}", own.join(","));
            let mut wanted = name.leaf.arguments.iter().flatten();
            if name.parameters.is_none() && !wanted.all(|argument| has_type(&types, argument)) {
                return None;
            }
        }
        for (written, wanted) in pairs {
            match self.argument_likeness(Viewpoint { entity, file }, written, wanted, MAX_ALIASES) {
                Likeness::Same => {}
                Likeness::Possible => doubts += 1,
                Likeness::Different => return None,
            }
        }
        Some(doubts)
    }

    /// Whether an instantiation or a specialisation leaves an argument to be deduced from its result, and has another result than the symbol.
    pub fn has_other_result(&self, entity: &Entity, file: &SourcePath, symbol: &Symbol) -> bool {
        let result = match &entity.shape {
            Shape::Instantiation { result } => Some(result),
            Shape::Function(function) => function.result.as_ref(),
            _ => None,
        };
        let (Some(result), None) = (result, &entity.name.leaf.arguments) else {
            return false;
        };
        let (name, wanted) = (&symbol.name, &canonical(result_type(&symbol.demangled)));
        let parameters = name.parameters.as_deref().unwrap_or_default().join(",");
        // Where a parameter may settle the argument, only the plainest results are compared.
        let is_plain = Parameter::parse(result).is_standard();
        let is_deduced = |argument: &String| {
            has_type(wanted, argument)
                && !wanted.contains(&format!("{argument}::"))
                && (is_plain || !has_type(&parameters, argument))
        };
        let is_computed = wanted.contains(">::") || wanted.contains("decltype");
        let mut arguments = name.leaf.arguments.iter().flatten();
        // A result stands before the member's name, and so outside its class.
        let mut entity = entity.clone();
        entity.name.scope.clear();
        let from = Viewpoint {
            entity: &entity,
            file,
        };
        !is_computed
            && !result.is_empty()
            && arguments.any(is_deduced)
            && self.is_other_type(from, result, wanted, MAX_ALIASES)
    }

    /// A template's argument may be a value.
    fn argument_likeness(
        &self,
        from: Viewpoint<'_>,
        written: &str,
        wanted: &str,
        depth: usize,
    ) -> Likeness {
        match (number(written), number(wanted)) {
            (Some(written), Some(wanted)) if written == wanted => Likeness::Same,
            (Some(_), Some(_)) => Likeness::Different,
            (None, None) => {
                let (own, other) = (Parameter::parse(written), Parameter::parse(wanted));
                if own.likeness(&other) == Likeness::Different || own.is_known_to_differ(&other) {
                    return Likeness::Different;
                }
                self.likeness(from, written, wanted, depth)
            }
            _ => Likeness::Possible,
        }
    }

    /// Of what the two point or refer to.
    fn likeness(&self, from: Viewpoint<'_>, written: &str, wanted: &str, depth: usize) -> Likeness {
        let (Some(written), Some(wanted)) = (core_of(written), core_of(wanted)) else {
            return Likeness::Possible;
        };
        let (own, other) = (Parameter::parse(&written), Parameter::parse(&wanted));
        let by_spelling = own.likeness(&other);
        if own.is_built_in() || depth == 0 {
            return by_spelling;
        }
        let (name, wanted_name) = (Name::parse(&written), Name::parse(&wanted));
        let mut likeness = by_spelling;
        if let Some((outline, position)) = self.declaration_of(from, &name) {
            let entity = &outline.entities[position];
            match &entity.shape {
                Shape::Alias { .. } if entity.context.is_template => return Likeness::Possible,
                Shape::Alias { target } => {
                    return self.likeness(Viewpoint { entity, ..from }, target, &wanted, depth - 1);
                }
                _ if entity.is_named(&wanted_name.words()) => likeness = Likeness::Same,
                _ => return Likeness::Different,
            }
        } else if own.is_known_to_differ(&other) {
            return Likeness::Different;
        }
        if likeness == Likeness::Same {
            let arguments = name.leaf.arguments.iter().flatten();
            for (own, theirs) in arguments.zip(wanted_name.leaf.arguments.iter().flatten()) {
                likeness = likeness.max(self.argument_likeness(from, own, theirs, depth - 1));
            }
        }
        likeness
    }

    /// The class or alias that a name means, if the included files have just one, under no condition.
    fn declaration_of(&self, from: Viewpoint<'_>, name: &Name) -> Option<(Arc<Outline>, usize)> {
        let tree = self.tree(&from.file.repository)?;
        let word = &name.leaf.word;
        let files = tree.declaring_type(self.workspace, from.file, word)?;
        let outlines = Vec::from_iter(files.into_iter().map(|file| self.any_outline(file)));
        let mut scope: Vec<_> = from
            .entity
            .context
            .enclosing
            .iter()
            .map(String::as_str)
            .collect();
        scope.extend(from.entity.name.scope.iter().map(|part| part.word.as_str()));
        for depth in (0..=scope.len()).rev() {
            let words = [&scope[..depth], &name.words()].concat();
            let mut found = Vec::new();
            for outline in &outlines {
                for (position, entity) in outline.entities.iter().enumerate() {
                    if matches!(entity.shape, Shape::Class | Shape::Alias { .. })
                        && entity.is_named(&words)
                    {
                        found.push((outline.clone(), position));
                    }
                }
            }
            match &found[..] {
                [] => {}
                [(outline, position)] if outline.entities[*position].conditions.is_empty() => {
                    return found.pop();
                }
                _ => return None,
            }
        }
        None
    }
}

/// Each as it is written and as the name has it. `None` if a template or a damaged log hides the types.
fn paired_parameters<'a>(
    entity: &'a Entity,
    name: &'a Name,
) -> Option<impl Iterator<Item = (&'a Parameter, &'a String)>> {
    let (own, wanted) = (&entity.function()?.parameters, name.parameters.as_ref()?);
    (!entity.context.is_template && !name.has_lost_parameters()).then(|| own.iter().zip(wanted))
}

/// The result and the parameters of a plain one, such as a `std::function` has.
fn function_type(text: &str) -> Option<Vec<String>> {
    let is_plain = text.matches('(').count() == 1 && !text.contains("...") && !text.contains("->");
    let unnamed = without_parameter_names(text);
    let (result, list) = unnamed
        .trim()
        .strip_suffix(')')?
        .split_once('(')
        .filter(|_| is_plain)?;
    let parameters = split_list(list).into_iter().filter(|own| *own != "void");
    let types = Vec::from_iter(
        [result.trim()]
            .into_iter()
            .chain(parameters)
            .map(str::to_owned),
    );
    let is_computed = |own: &String| own == "decltype" || looks_like_macro(own);
    (!types.iter().any(is_computed)).then_some(types)
}

/// As `v1::Request` and `v2::Request` have.
fn have_other_qualifiers(own: &str, wanted: &str) -> bool {
    let [own, wanted] = [own, wanted].map(|text| Name::parse(&core_of(text).unwrap_or_default()));
    own.owner()
        .iter()
        .any(|word| !wanted.owner().contains(word))
}

/// Of two types, if they are one template's.
fn argument_lists(own: &str, other: &str) -> Option<[Vec<String>; 2]> {
    let [own, other] =
        [own, other].map(|text| Name::parse(&core_of(text).unwrap_or_default()).leaf);
    (own.word == other.word).then_some([own.arguments?, other.arguments?])
}

/// A type without its qualifiers, pointers and references. `None` for a function type or an array.
fn core_of(text: &str) -> Option<String> {
    const DROPPED: [&str; 8] = [
        "const", "volatile", "restrict", "struct", "class", "enum", "union", "typename",
    ];
    let (head, tail) = match (text.find('<'), text.rfind('>')) {
        (Some(open), Some(close)) if open < close => {
            ((&text[..open], &text[open..=close]), &text[close + 1..])
        }
        _ => ((text, ""), ""),
    };
    if [head.0, tail]
        .iter()
        .any(|part| part.contains(['(', '[']) || part.contains("::*"))
    {
        return None;
    }
    let plain = |part: &str| {
        let words = part
            .split([' ', '*', '&'])
            .filter(|word| !word.is_empty() && !DROPPED.contains(word));
        words.collect::<Vec<_>>().join(" ")
    };
    Some([plain(head.0), head.1.to_owned(), plain(tail)].concat())
}

/// `const Box<int>&` of `const Box<int>& ns::Get<int>(char)`. It is empty for anything but a function with a result.
pub(super) fn result_type(head: &str) -> &str {
    let (mut depth, mut end) = (0, 0);
    for (position, letter) in head.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' => depth -= 1,
            '(' if depth == 0 => return head[..end].trim(),
            // An operator's sign is neither a bracket nor a pointer.
            'o' if depth == 0 && starts_operator(head, position) => return head[..end].trim(),
            ' ' | '*' | '&' if depth == 0 && !head[position + 1..].starts_with('(') => {
                end = position + 1
            }
            _ => {}
        }
    }
    ""
}

fn starts_operator(text: &str, position: usize) -> bool {
    let (before, rest) = text.split_at(position);
    rest.strip_prefix("operator").is_some_and(|after| {
        let neighbours = [before.bytes().last(), after.bytes().next()];
        !neighbours.into_iter().flatten().any(is_word_byte)
    })
}

/// `int` is in `Box<int>`, and not in `Point`.
pub(super) fn has_type(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let neighbours = [
            text[..start].bytes().last(),
            text[start + name.len()..].bytes().next(),
        ];
        !neighbours.into_iter().flatten().any(is_word_byte)
    })
}

/// A demangler writes `(short)2` or `2ul`.
fn number(text: &str) -> Option<i128> {
    let is_signed = ["(short)", "(signed char)", "(char)"]
        .iter()
        .any(|cast| text.trim().starts_with(cast));
    match text.rsplit(')').next()?.trim() {
        "true" => Some(1),
        "false" => Some(0),
        // The end of a sum, as in `sizeof(int)+1`.
        digits if digits.starts_with('+') => None,
        // A cast may wrap a negative number round.
        digits if digits.starts_with('-') && text.contains(')') && !is_signed => None,
        digits => {
            let digits = digits.trim_end_matches(['u', 'U', 'l', 'L']);
            i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()
        }
    }
}
