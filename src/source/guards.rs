//! Include guards: the conditions that hold in every build, unless something else defines their macro.

use std::borrow::Cow;
use std::sync::Arc;

use super::tokens::{split_directive, tokenize};

/// Whether all builds see the same definition of a macro, or the same expansion of a call.
#[derive(Clone, Debug)]
pub enum Constancy {
    /// A switch can have a guard's shape, so it lasts only while none of these guards is defined beforehand.
    Unless(Vec<Arc<str>>),
    Varies,
}

impl Constancy {
    pub const ALWAYS: Self = Self::Unless(Vec::new());

    /// Makes it no more constant than `other`.
    pub fn limit_to(&mut self, other: &Self) {
        let (Self::Unless(own), Self::Unless(others)) = (&mut *self, other) else {
            *self = Self::Varies;
            return;
        };
        for guard in others {
            if !own.contains(guard) {
                own.push(guard.clone());
            }
        }
    }

    pub fn varies(&self) -> bool {
        matches!(self, Self::Varies)
    }

    pub fn holds(&self, is_defined: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Unless(guards) => !guards.iter().any(|guard| is_defined(guard)),
            Self::Varies => false,
        }
    }
}

/// The macro that the directive `inner` defines, if its absence is all that the directive `opening` tests.
pub fn guard_macro<'a>(opening: &str, inner: &'a str) -> Option<&'a str> {
    let ("define", definition) = split_directive(inner) else {
        return None;
    };
    let (name, _) = split_directive(definition);
    let words = words_of(opening, name)?;
    (words == ["ifndef", name] || words == ["if", "!", "defined", name]).then_some(name)
}

/// Whether a macro's absence is among the things that the directive `opening` tests.
pub fn tests_absence(opening: &str, name: &str) -> bool {
    words_of(opening, name).is_some_and(|words| {
        words == ["ifndef", name] || words.windows(3).any(|test| test == ["!", "defined", name])
    })
}

/// `None` if it lacks `name`. Every `#define` of every header comes here, and few get further.
fn words_of<'a>(directive: &'a str, name: &str) -> Option<Vec<Cow<'a, str>>> {
    if !directive.contains(name) {
        return None;
    }
    let tokens = tokenize(directive).filter(|token| !token.is("(") && !token.is(")"));
    Some(tokens.map(|token| token.text).collect())
}
