//! Whether a scope is a class, a namespace or a release. A mangled name does not say, so this is the one place that decides.

use foldhash::HashMap;

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Class,
    Namespace,
    /// A namespace that only tells one release of a library from another, and that its users do not write.
    Release,
}

impl ScopeKind {
    /// The last resort, for a scope whose declaration is not at hand.
    pub fn by_spelling(word: &str) -> Self {
        if is_named_like_release(word) {
            Self::Release
        } else if word.starts_with(char::is_uppercase) {
            Self::Class
        } else {
            Self::Namespace
        }
    }

    /// A wider test, for a place where an inline namespace is known to stand.
    pub fn could_be_release(word: &str) -> bool {
        const MARKS: [&str; 6] = ["head", "stable", "abi", "debug", "release", "current"];
        Self::by_spelling(word) != Self::Class
            && (word.contains(|letter: char| letter.is_ascii_digit())
                || word.starts_with("__")
                || MARKS.iter().any(|mark| word.contains(mark)))
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `v10`, `lts_20240116`, `json_abi_v3_11_2`, `Imf_3_1`, `icu_72` and `__cxx11`, but not `ipv4`, `sha1` or `x86_64`.
fn is_named_like_release(word: &str) -> bool {
    if !word.ends_with(|letter: char| letter.is_ascii_digit()) {
        return false;
    }
    let pieces: Vec<_> = word.split('_').collect();
    let numbers = pieces
        .iter()
        .rev()
        .take_while(|piece| is_number(piece))
        .count();
    let stem = pieces
        .len()
        .checked_sub(numbers + 1)
        .map_or("", |last| pieces[last]);
    let is_date = numbers == 1 && pieces[pieces.len() - 1].len() >= 6;
    stem.strip_prefix('v').is_some_and(is_number)
        || word.starts_with("__")
        || word.starts_with("lts_")
        || stem == "icu"
        || numbers >= 2
        || is_date
}

/// What is known of the scopes around one symbol, by their own names.
#[derive(Clone, Debug, Default)]
pub struct Scopes {
    /// `None` for a word that is declared as two kinds of thing.
    known: HashMap<String, Option<ScopeKind>>,
}

impl Scopes {
    /// What a name shows by itself.
    pub fn of(name: &Name) -> Self {
        let mut scopes = Self::default();
        scopes.learn_from(name);
        scopes
    }

    /// Only a class has template arguments, qualified members, constructors, a vtable or a thunk.
    pub fn learn_from(&mut self, name: &Name) {
        for part in name.scope.iter().filter(|part| part.arguments.is_some()) {
            self.settle(&part.word, ScopeKind::Class);
        }
        if name.is_class_data() {
            self.settle(&name.leaf.word, ScopeKind::Class);
        } else if let Some(owner) = name.scope.last() {
            let is_structor =
                name.parameters.is_some() && name.leaf.word.trim_start_matches('~') == owner.word;
            if is_structor
                || !name.qualifiers.is_empty()
                || name.special == Some(super::Special::Thunk)
            {
                self.settle(&owner.word, ScopeKind::Class);
            }
        }
    }

    /// From a declaration of a scope with this name, which may be a namesake.
    pub fn declare(&mut self, word: &str, kind: ScopeKind) {
        let Some(known) = self.known.get_mut(word) else {
            return self.settle(word, kind);
        };
        *known = match (*known, kind) {
            (Some(earlier), _) if earlier == kind => Some(kind),
            // An inline namespace may be opened again without the keyword.
            (Some(ScopeKind::Namespace), ScopeKind::Release)
            | (Some(ScopeKind::Release), ScopeKind::Namespace) => Some(ScopeKind::Release),
            _ => None,
        };
    }

    /// From evidence about this very scope, which outranks any namesake.
    pub fn settle(&mut self, word: &str, kind: ScopeKind) {
        self.known.insert(word.to_owned(), Some(kind));
    }

    fn declared(&self, word: &str) -> Option<ScopeKind> {
        *self.known.get(word)?
    }

    pub fn kind(&self, word: &str) -> ScopeKind {
        self.declared(word)
            .unwrap_or_else(|| ScopeKind::by_spelling(word))
    }

    /// Whether `kind` would go by the spelling alone.
    pub fn is_guess(&self, word: &str) -> bool {
        self.declared(word).is_none()
    }

    /// The class that a name is a member of.
    pub fn class_of<'n>(&self, name: &'n Name) -> Option<&'n str> {
        let owner = *name.owner().last()?;
        if self.kind(owner) == ScopeKind::Class {
            Some(owner)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digit_alone_makes_no_release() {
        for word in [
            "v10",
            "_v2",
            "lts_20240116",
            "json_abi_v3_11_2",
            "Imf_3_1",
            "icu_72",
            "__cxx11",
            "dnn4_v20211220",
        ] {
            assert_eq!(ScopeKind::by_spelling(word), ScopeKind::Release, "{word}");
        }
        for word in [
            "ipv4", "sha1", "base64", "x86_64", "utf_8", "http2", "sse4_2", "re2",
        ] {
            assert_eq!(ScopeKind::by_spelling(word), ScopeKind::Namespace, "{word}");
        }
    }

    #[test]
    fn a_declaration_outranks_the_spelling() {
        let mut scopes = Scopes::of(&Name::parse("io::file::file()"));
        scopes.declare("v2", ScopeKind::Namespace);
        scopes.declare("YAML", ScopeKind::Namespace);
        scopes.declare("head", ScopeKind::Release);
        scopes.declare("head", ScopeKind::Namespace);
        assert_eq!(
            ["file", "v2", "YAML", "head"].map(|word| scopes.kind(word)),
            [
                ScopeKind::Class,
                ScopeKind::Namespace,
                ScopeKind::Namespace,
                ScopeKind::Release
            ]
        );
        assert!(scopes.is_guess("io") && !scopes.is_guess("file"));
    }
}
