//! A declaration or definition in source, and whether it is the one behind a symbol.

use super::parameter::{Likeness, Parameter};
use super::skeleton::{RELEASE_NAMESPACE, UNKNOWN_NAMESPACE};
use crate::label::SourcePath;
use crate::symbol::{Name, Special, Symbol, is_mangled, is_version_namespace};

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub is_const: bool,
    pub is_virtual: bool,
    pub is_pure: bool,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Function(Function),
    Variable {
        is_constant: bool,
    },
    Class,
    /// `template class Matrix<double>;`
    Instantiation,
    MacroCall {
        arguments: Vec<String>,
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
        let enclosing: Vec<_> = self
            .context
            .enclosing
            .iter()
            .map(String::as_str)
            .filter(|word| *word != Name::UNNAMED_NAMESPACE)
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
        let is_written = |word: &str| {
            enclosing.contains(&word)
                || qualifier.contains(&word)
                || self.context.usings.iter().flatten().any(|own| own == word)
        };
        let words: &[&str] = &words
            .iter()
            .copied()
            .filter(|word| {
                is_written(word) || !self.context.inline_namespaces.iter().any(|own| own == word)
            })
            .collect::<Vec<_>>();
        // The qualifier is looked up from the enclosing namespace outward, and must end up inside that namespace.
        let stays_inside =
            (0..=words.len()).any(|length| spans(&enclosing, &words[..length], false));
        let routes = || {
            std::iter::once(Vec::new()).chain(
                self.context
                    .usings
                    .iter()
                    .map(|using| using.iter().map(String::as_str).collect()),
            )
        };
        stays_inside
            && (0..=enclosing.len()).any(|depth| {
                routes().any(|route| {
                    spans(
                        &[&enclosing[..depth], &route, &qualifier].concat(),
                        words,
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

    pub fn fit(&self, symbol: &Symbol) -> Option<Fit> {
        let name = &symbol.name;
        let is_c =
            !is_mangled(&symbol.spelled) && name.parameters.is_none() && name.scope.is_empty();
        // A conversion's type is part of its name, and may be an alias like any other.
        let converts_to = |word: &str| {
            word.strip_prefix("operator ")
                .filter(|to| !to.starts_with("new") && !to.starts_with("delete"))
                .map(Parameter::parse)
        };
        let is_same_conversion = || {
            converts_to(&self.name.leaf.word)
                .zip(converts_to(&name.leaf.word))
                .is_some_and(|(own, wanted)| own.likeness(&wanted) != Likeness::Different)
        };
        if (self.name.leaf.word != name.leaf.word && !is_same_conversion()) || name.is_class_data()
        {
            return None;
        }
        let is_free = !self.context.is_in_class && self.name.scope.is_empty();
        match &self.shape {
            Shape::Class | Shape::MacroCall { .. } | Shape::Instantiation => None,
            _ if is_c && self.has_c_linkage() && is_free => Some(Fit::Exact { doubts: 0 }),
            Shape::Function(_) if is_c => (is_free && self.is_in(&[])).then_some(Fit::OtherLinkage),
            _ if !self.is_in(&name.owner()) => (self.has_c_linkage()
                && is_free
                && name.parameters.is_some()
                && name
                    .owner()
                    .iter()
                    .all(|word| !word.starts_with(char::is_uppercase)))
            .then_some(Fit::OtherLinkage),
            Shape::Variable { .. } | Shape::Plain if name.parameters.is_none() => {
                Some(Fit::Exact { doubts: 0 })
            }
            Shape::Variable { .. } => None,
            _ if self.has_c_linkage() => Some(Fit::OtherLinkage),
            Shape::Function(function) => Some(function.fit(name)),
            _ => (name.special != Some(Special::Thunk)).then_some(Fit::OtherSignature),
        }
    }

    pub fn fits_exactly(&self, symbol: &Symbol) -> bool {
        matches!(self.fit(symbol), Some(Fit::Exact { .. }))
    }

    /// Whether this explicit instantiation makes the symbol, or the class that it belongs to.
    pub fn instantiates(&self, name: &Name) -> bool {
        let words = name.words();
        let makes = |(index, part): (usize, &crate::symbol::Part)| {
            let arguments = self
                .name
                .parts()
                .filter_map(|own| own.arguments.as_ref())
                .flatten();
            let wanted = name
                .parts()
                .take(index + 1)
                .filter_map(|part| part.arguments.as_ref())
                .flatten();
            let parameters = self
                .name
                .parameters
                .iter()
                .flatten()
                .zip(name.parameters.iter().flatten());
            part.word == self.name.leaf.word
                && self.is_in(&words[..index])
                && arguments
                    .zip(wanted)
                    .chain(parameters)
                    .all(|(written, wanted)| {
                        Parameter::parse(written).likeness(&Parameter::parse(wanted))
                            != Likeness::Different
                    })
        };
        matches!(self.shape, Shape::Instantiation) && name.parts().enumerate().any(makes)
    }

    /// `geo::Scale(long, const char*)`, from the source's own words.
    pub fn signature(&self) -> String {
        let enclosing = self
            .context
            .enclosing
            .iter()
            .map(String::as_str)
            .filter(|word| ![UNKNOWN_NAMESPACE, RELEASE_NAMESPACE].contains(word));
        let name = enclosing
            .chain(self.name.words())
            .collect::<Vec<_>>()
            .join("::");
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

    pub fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl Function {
    fn fit(&self, name: &Name) -> Fit {
        let Some(wanted) = &name.parameters else {
            return Fit::OtherSignature;
        };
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

/// Whether a written scope accounts for all of a symbol's scope. A qualifier may leave inline namespaces out.
fn spans(written: &[&str], words: &[&str], skips_inline: bool) -> bool {
    const MAX_SCOPE_DEPTH: usize = 24;
    let is_release = words
        .first()
        .is_some_and(|word| is_version_namespace(word) && !word.starts_with(char::is_uppercase));
    let skipping = |count: usize, written: &[&str]| {
        words
            .get(count..)
            .is_some_and(|words| spans(written, words, skips_inline))
    };
    match written.split_first() {
        _ if written.len() > MAX_SCOPE_DEPTH || words.len() > MAX_SCOPE_DEPTH => false,
        None => words.is_empty() || (skips_inline && is_release && skipping(1, written)),
        Some((&UNKNOWN_NAMESPACE, rest)) => (0..=3).any(|count| {
            !words
                .iter()
                .take(count)
                .any(|word| word.starts_with(char::is_uppercase))
                && skipping(count, rest)
        }),
        Some((&RELEASE_NAMESPACE, rest)) => {
            skipping(0, rest)
                || (words.first().is_some_and(|word| is_release_like(word)) && skipping(1, rest))
        }
        Some((first, rest)) => {
            (words.first() == Some(first) && skipping(1, rest))
                || (skips_inline && is_release && skipping(1, written))
        }
    }
}

/// Wider than `is_version_namespace`, for a place where an inline namespace is known to stand.
fn is_release_like(word: &str) -> bool {
    !word.starts_with(char::is_uppercase)
        && (word.contains(|c: char| c.is_ascii_digit())
            || word.starts_with("__")
            || ["head", "stable", "abi", "debug", "release", "current"]
                .iter()
                .any(|mark| word.contains(mark)))
}
