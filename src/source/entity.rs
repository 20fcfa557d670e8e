//! A declaration or definition in source, and whether it is the one behind a symbol.

use super::guards::Constancy;
use super::parameter::{Likeness, Parameter};
use super::skeleton::{RELEASE_NAMESPACE, UNKNOWN_NAMESPACE, looks_like_macro, namespace_macro};
use super::types::has_type;
use crate::label::SourcePath;
use crate::symbol::{Name, ScopeKind, Special, Symbol, group_length, is_mangled, split_list};

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub is_const: bool,
    pub is_virtual: bool,
    pub is_pure: bool,
    /// An explicit specialisation's, from which an argument may be deduced.
    pub result: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Function(Function),
    Variable {
        is_constant: bool,
    },
    Class,
    /// From `using` or `typedef`.
    Alias {
        target: String,
    },
    /// `template class Matrix<double>;`
    Instantiation {
        /// A function's, from which an argument may be deduced.
        result: String,
    },
    MacroCall {
        arguments: Vec<String>,
        /// Of its expansion, whose entities have the call's line.
        constancy: Constancy,
    },
    /// From assembly or Rust: a name and nothing more.
    Plain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Static,
    UnnamedNamespace,
    Inline,
}

/// Where in a file something stands, as far as that affects its name.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub enclosing: Vec<String>,
    /// The namespaces that `using` makes searchable.
    pub usings: Vec<Vec<String>>,
    /// Those of the included headers, which a qualified name may leave out.
    pub inline_namespaces: std::sync::Arc<[String]>,
    pub is_in_class: bool,
    pub is_extern_c: bool,
    pub is_template: bool,
    /// It follows `template <>`.
    pub is_specialised: bool,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub context: Context,
    /// As it is written, without parameters.
    pub name: Name,
    pub shape: Shape,
    pub is_definition: bool,
    pub linkage: Linkage,
    pub file: SourcePath,
    pub line: usize,
    pub last_line: usize,
    /// The `#if` expressions around it.
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is the symbol's, as far as syntax can tell. `doubts` counts parameter types that may be aliases.
    Exact {
        doubts: usize,
    },
    OtherLinkage,
    OtherSignature,
}

impl Entity {
    /// Whether this is in the scope `words`, given outermost first.
    pub fn is_in(&self, words: &[&str]) -> bool {
        let context = &self.context;
        // A name outside any unnamed namespace may have been meant for an entity inside one.
        let keeps_unnamed = words.contains(&Name::UNNAMED_NAMESPACE);
        let enclosing: Vec<_> = context
            .enclosing
            .iter()
            .map(String::as_str)
            .filter(|word| keeps_unnamed || *word != Name::UNNAMED_NAMESPACE)
            .collect();
        let qualifier: Vec<_> = self
            .name
            .scope
            .iter()
            .map(|part| part.word.as_str())
            .collect();
        if qualifier.is_empty() {
            return spans(&enclosing, words, false);
        }
        let mut words = words.to_vec();
        words.retain(|word| {
            !context.inline_namespaces.iter().any(|own| own == word)
                || enclosing.contains(word)
                || qualifier.contains(word)
                || context.usings.iter().flatten().any(|own| own == word)
        });
        // The qualifier is looked up from the enclosing namespace outward, and must end up inside that namespace.
        if !(0..=words.len()).any(|length| spans(&enclosing, &words[..length], false)) {
            return false;
        }
        let mut routes = vec![Vec::new()];
        routes.extend(
            context
                .usings
                .iter()
                .map(|using| using.iter().map(String::as_str).collect()),
        );
        (0..=enclosing.len()).any(|depth| {
            routes.iter().any(|route| {
                spans(
                    &[&enclosing[..depth], route, &qualifier].concat(),
                    &words,
                    true,
                )
            })
        })
    }

    pub fn is_named(&self, words: &[&str]) -> bool {
        words
            .split_last()
            .is_some_and(|(leaf, scope)| self.name.leaf.word == *leaf && self.is_in(scope))
    }

    pub fn function(&self) -> Option<&Function> {
        if let Shape::Function(function) = &self.shape {
            Some(function)
        } else {
            None
        }
    }

    pub fn has_c_linkage(&self) -> bool {
        self.context.is_extern_c
            || matches!(self.file.extension(), "c" | "m")
            || matches!(self.shape, Shape::Plain)
            || self.name.leaf.word == "main"
    }

    /// A C function fits any C++ one of its name as `OtherLinkage`. Whether that one is a class's member is the caller's to know.
    pub fn fit(&self, symbol: &Symbol) -> Option<Fit> {
        let name = &symbol.name;
        let is_c =
            !is_mangled(&symbol.spelled) && name.parameters.is_none() && name.scope.is_empty();
        if name.is_class_data() || !is_same_word(&self.name.leaf.word, &name.leaf.word) {
            return None;
        }
        let is_free = !self.context.is_in_class && self.name.scope.is_empty();
        let is_c_function = self.has_c_linkage() && is_free;
        match &self.shape {
            Shape::Class
            | Shape::Alias { .. }
            | Shape::MacroCall { .. }
            | Shape::Instantiation { .. } => None,
            _ if is_c && is_c_function => Some(Fit::Exact { doubts: 0 }),
            Shape::Function(_) if is_c && is_free && self.is_in(&[]) => Some(Fit::OtherLinkage),
            Shape::Function(_) if is_c => None,
            _ if !self.is_in(&name.owner()) => {
                if is_c_function && name.parameters.is_some() {
                    Some(Fit::OtherLinkage)
                } else {
                    None
                }
            }
            Shape::Variable { .. } | Shape::Plain if name.parameters.is_none() => {
                Some(Fit::Exact { doubts: 0 })
            }
            Shape::Variable { .. } => None,
            _ if self.has_c_linkage() => Some(Fit::OtherLinkage),
            Shape::Function(function) => Some(function.fit(name)),
            _ if name.special == Some(Special::Thunk) => None,
            _ => Some(Fit::OtherSignature),
        }
    }

    /// Whether it has the name's last word and parameters, in whatever scope.
    pub fn has_shape_of(&self, name: &Name) -> bool {
        self.name.leaf.word == name.leaf.word
            && match &self.shape {
                Shape::Function(function) => matches!(function.fit(name), Fit::Exact { .. }),
                Shape::Variable { .. } => name.parameters.is_none(),
                _ => false,
            }
    }

    /// Whether it is a definition, and the symbol's.
    pub fn defines(&self, symbol: &Symbol) -> bool {
        self.is_definition && self.fits_exactly(symbol)
    }

    /// Whether compiling it gives a symbol that other files can use.
    pub fn is_emitted(&self) -> bool {
        self.is_definition && self.linkage == Linkage::External && !self.context.is_template
    }

    /// Whether it is a plain function and the name a template's, or the reverse.
    pub fn differs_in_being_instance(&self, name: &Name) -> bool {
        let is_instance = match self.shape {
            Shape::Function(_) => self.context.is_specialised || self.name.leaf.arguments.is_some(),
            Shape::Instantiation { .. } if self.name.leaf.word == name.leaf.word => true,
            _ => return false,
        };
        // A conversion's arguments read as part of its type, and MSVC repeats a class's on its constructor.
        if converted_type(&name.leaf.word).is_some()
            || name.owner().last() == Some(&name.key_word())
        {
            false
        } else if is_instance {
            !name.is_template()
        } else {
            name.leaf.arguments.is_some()
        }
    }

    pub fn fits_exactly(&self, symbol: &Symbol) -> bool {
        matches!(self.fit(symbol), Some(Fit::Exact { .. }))
    }

    /// The same, or it would if it were read as C, as a header without `extern "C"` may be.
    pub fn fits_in_either_language(&self, symbol: &Symbol) -> bool {
        match self.fit(symbol) {
            Some(Fit::OtherLinkage) => symbol.name.parameters.is_none(),
            fit => matches!(fit, Some(Fit::Exact { .. })),
        }
    }

    /// The arguments of an explicit instantiation, each beside the symbol's.
    /// `None` if it is of neither the symbol nor the class that that belongs to.
    pub(super) fn instantiated_arguments<'a>(
        &'a self,
        name: &'a Name,
    ) -> Option<Vec<(&'a str, &'a str)>> {
        if !matches!(self.shape, Shape::Instantiation { .. }) {
            return None;
        }
        let words = name.words();
        let conversion = converted_type(&self.name.leaf.word)
            .zip(deduced_conversion(&name.leaf.word))
            .filter(|_| self.name.is_const() == name.is_const());
        let is_it = |position: usize| {
            words[position] == self.name.leaf.word
                || (conversion.is_some() && position == name.scope.len())
        };
        let last = (0..words.len()).find(|last| is_it(*last) && self.is_in(&words[..*last]))?;
        // A class's instantiation leaves out its member templates.
        if name
            .parts()
            .skip(last + 1)
            .any(|member| member.arguments.is_some())
        {
            return None;
        }
        // A pack of another length. One list alone may be short for its defaults.
        let has_macro = |text: &String| text.split(['(', ' ']).any(looks_like_macro);
        let differ = |own: &Option<Vec<_>>, wanted: &Option<Vec<_>>| {
            own.as_ref()
                .zip(wanted.as_ref())
                .is_some_and(|(own, wanted)| {
                    own.len() != wanted.len() && !own.iter().any(has_macro)
                })
        };
        if differ(&self.name.parameters, &name.parameters)
            && differ(&self.name.leaf.arguments, &name.leaf.arguments)
        {
            return None;
        }
        let written = self.name.parts().flat_map(|own| &own.arguments).flatten();
        let wanted = name
            .parts()
            .take(last + 1)
            .flat_map(|part| &part.arguments)
            .flatten();
        let parameters = self
            .name
            .parameters
            .iter()
            .flatten()
            .zip(name.parameters.iter().flatten());
        let pairs = written.zip(wanted).chain(parameters);
        let pairs = pairs.map(|(own, wanted)| (own.as_str(), wanted.as_str()));
        Some(pairs.chain(conversion).collect())
    }

    /// Whether it has the name's types only where `int32_t` is a `long`.
    pub fn needs_narrow_long(&self, name: &Name) -> bool {
        let mut pairs = self.instantiated_arguments(name).unwrap_or_default();
        let own = self.function().into_iter().flat_map(|own| &own.parameters);
        pairs.extend(
            own.map(|own| own.text.as_str())
                .zip(name.parameters.iter().flatten().map(String::as_str)),
        );
        pairs.iter().any(|(own, wanted)| {
            own.contains("int32_t")
                && Parameter::parse(own).needs_narrow_long(&Parameter::parse(wanted))
        })
    }

    /// The macros that name its namespaces, each with the value that it has unless the build gives it another.
    pub fn namespace_macros(&self) -> Vec<(&str, Option<&str>)> {
        let qualifier = self.name.scope.iter().map(|part| &part.word);
        self.context
            .enclosing
            .iter()
            .chain(qualifier)
            .filter_map(|word| namespace_macro(word))
            .collect()
    }

    /// Whether it is under a condition that no macro can make true, such as `#if FAST && 0`.
    pub fn is_switched_off(&self) -> bool {
        self.conditions.iter().any(|test| {
            let mut depth = 0;
            let mut outermost = test.clone();
            outermost.retain(|letter| {
                depth += i32::from(letter == '(') - i32::from(letter == ')');
                depth == 0
            });
            !outermost.contains(['|', '?'])
                && outermost
                    .split("&&")
                    .any(|term| matches!(term.trim(), "0" | "false"))
        })
    }

    /// The same entity, where that macro has this value.
    pub fn with_namespace(&self, name: &str, value: &str) -> Self {
        let is_it = |word: &str| namespace_macro(word).is_some_and(|(own, _)| own == name);
        let mut entity = self.clone();
        entity.context.enclosing.clear();
        for word in &self.context.enclosing {
            let words = if is_it(word) { value } else { word };
            entity
                .context
                .enclosing
                .extend(words.split("::").map(str::to_owned));
        }
        for part in entity
            .name
            .scope
            .iter_mut()
            .filter(|part| is_it(&part.word))
        {
            value.clone_into(&mut part.word);
        }
        entity
    }

    /// The scopes that it stands in or is qualified with, outermost first.
    pub(super) fn written_scope(&self) -> Vec<&str> {
        let enclosing = self
            .context
            .enclosing
            .iter()
            .map(String::as_str)
            .filter(|word| ![UNKNOWN_NAMESPACE, RELEASE_NAMESPACE].contains(word))
            .map(|word| {
                namespace_macro(word)
                    .and_then(|(_, default)| default)
                    .unwrap_or(word)
            });
        let qualifier = self.name.scope.iter().map(|part| part.word.as_str());
        enclosing.chain(qualifier).collect()
    }

    /// `geo::Scale(long, const char*)`, from the source's own words.
    pub fn signature(&self) -> String {
        let mut words = self.written_scope();
        words.push(&self.name.leaf.word);
        let name = words.join("::");
        let Some(function) = self.function() else {
            return name;
        };
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|parameter| parameter.text.as_str())
            .collect();
        format!(
            "{name}({}){}",
            parameters.join(", "),
            if function.is_const { " const" } else { "" }
        )
    }

    /// The name that a linker would print for it, as far as its own words show.
    pub fn written_symbol(&self) -> String {
        if self.has_c_linkage() {
            self.name.leaf.word.clone()
        } else {
            self.signature()
        }
    }

    /// Whether both are functions, and no parameter's spelling rules out that its type is the other's.
    pub(super) fn may_share_parameters(&self, other: &Self) -> bool {
        self.agrees_in_parameters(other, Parameter::may_be)
    }

    pub(super) fn agrees_in_parameters(
        &self,
        other: &Self,
        agree: impl Fn(&Parameter, &Parameter) -> bool,
    ) -> bool {
        let (Some(own), Some(other)) = (self.function(), other.function()) else {
            return false;
        };
        let mut pairs = own.parameters.iter().zip(&other.parameters);
        own.is_const == other.is_const
            && own.parameters.len() == other.parameters.len()
            && pairs.all(|(own, other)| agree(own, other))
    }

    pub fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl Function {
    fn fit(&self, name: &Name) -> Fit {
        let Some(wanted) = &name.parameters else {
            return Fit::OtherSignature;
        };
        if name.has_lost_parameters() && self.is_const == name.is_const() {
            return Fit::Exact { doubts: 1 };
        }
        let is_pack = self
            .parameters
            .iter()
            .any(|parameter| parameter.text.contains("...") && parameter.text != "...");
        let likenesses: Vec<_> = self
            .parameters
            .iter()
            .zip(wanted)
            .map(|(written, wanted)| written.likeness(&Parameter::parse(wanted)))
            .collect();
        if self.is_const != name.is_const()
            || (!is_pack
                && (wanted.len() != self.parameters.len()
                    || likenesses.contains(&Likeness::Different)))
        {
            return Fit::OtherSignature;
        }
        Fit::Exact {
            doubts: likenesses
                .iter()
                .filter(|likeness| **likeness != Likeness::Same)
                .count(),
        }
    }
}

/// Whether a name in a source's words has other parameters than a symbol's.
pub fn is_other_overload(written: &Name, wanted: &Name) -> bool {
    let (Some(own), Some(other)) = (&written.parameters, &wanted.parameters) else {
        return false;
    };
    let is_same = |(own, other): (&String, &String)| {
        may_be_same_type(own, other)
            && !Parameter::parse(own).is_known_to_differ(&Parameter::parse(other))
    };
    !wanted.has_lost_parameters()
        && (own.len() != other.len()
            || written.is_const() != wanted.is_const()
            || !own.iter().zip(other).all(is_same))
}

fn may_be_same_type(written: &str, wanted: &str) -> bool {
    Parameter::parse(written).likeness(&Parameter::parse(wanted)) != Likeness::Different
}

/// A conversion's type is part of its name, and may be an alias like any other.
fn is_same_word(written: &str, wanted: &str) -> bool {
    match (converted_type(written), converted_type(wanted)) {
        (Some(written), Some(wanted)) => may_be_same_type(written, wanted),
        _ => written == wanted,
    }
}

fn converted_type(word: &str) -> Option<&str> {
    word.strip_prefix("operator ")
        .filter(|to| !to.starts_with("new") && !to.starts_with("delete"))
}

/// `int*` of `operator int*<int>`, as a demangler writes an instance of a conversion template.
fn deduced_conversion(word: &str) -> Option<&str> {
    let text = converted_type(word)?;
    let mut open = text.find('<')?;
    loop {
        let end = open + group_length(&text[open..])?;
        if end == text.len() {
            break;
        }
        open = end + text[end..].find('<')?;
    }
    let (target, arguments) = (&text[..open], split_list(&text[open + 1..text.len() - 1]));
    // The list of `operator Box<int>` is the type's own.
    has_type(target, arguments.first()?).then_some(target)
}

/// Whether a written scope accounts for all of a symbol's scope. A qualifier may leave inline namespaces out.
///
/// Those that the file's headers declare are gone by now, so for the rest only the spelling is left to go by.
fn spans(written: &[&str], words: &[&str], skips_inline: bool) -> bool {
    const MAX_SCOPE_DEPTH: usize = 24;
    const MAX_NAMESPACES_IN_MACRO: usize = 3;
    if written.len() > MAX_SCOPE_DEPTH || words.len() > MAX_SCOPE_DEPTH {
        return false;
    }
    let first_word = words.first().copied();
    if skips_inline
        && first_word.is_some_and(|word| {
            word == Name::UNNAMED_NAMESPACE || ScopeKind::by_spelling(word) == ScopeKind::Release
        })
        && spans(written, &words[1..], true)
    {
        return true;
    }
    match written.split_first() {
        None => words.is_empty(),
        Some((&UNKNOWN_NAMESPACE, rest)) => {
            let namespaces = words
                .iter()
                .take_while(|word| ScopeKind::by_spelling(word) != ScopeKind::Class);
            let most = namespaces.take(MAX_NAMESPACES_IN_MACRO).count();
            (0..=most).any(|count| spans(rest, &words[count..], skips_inline))
        }
        Some((&RELEASE_NAMESPACE, rest)) => {
            spans(rest, words, skips_inline)
                || (first_word.is_some_and(ScopeKind::could_be_release)
                    && spans(rest, &words[1..], skips_inline))
        }
        Some((first, rest)) if namespace_macro(first).is_some() => {
            (1..=words.len().min(MAX_NAMESPACES_IN_MACRO)).any(|count| {
                let is_namespace = |word: &&str| ScopeKind::by_spelling(word) != ScopeKind::Class;
                (count == 1 || words[..count].iter().all(is_namespace))
                    && spans(rest, &words[count..], skips_inline)
            })
        }
        Some((first, rest)) => first_word == Some(first) && spans(rest, &words[1..], skips_inline),
    }
}
