//! Reduces a source file to what a C++ parser reads well: macros expanded or dropped, and function bodies emptied.

use super::macros::Macro;
use super::tokens::{Class, Origin, Token, join};

/// Stands for whatever namespaces a macro opens when its definition is not at hand.
pub const UNKNOWN_NAMESPACE: &str = "linkdoc_unknown_namespace";
/// Stands for an inline namespace that a macro opens, since its name often depends on options.
pub const RELEASE_NAMESPACE: &str = "linkdoc_release_namespace";
const MAX_EXPANSIONS: usize = 20_000;
const MAX_EXPANDED_TOKENS: usize = 2_000_000;
const MAX_MACRO_NESTING: usize = 12;
const ATTRIBUTE_KEYWORDS: [&str; 8] = [
    "__attribute__",
    "__declspec",
    "alignas",
    "_Pragma",
    "__pragma",
    "asm",
    "__asm__",
    "__asm",
];
const DROPPED_KEYWORDS: [&str; 11] = [
    "__global__",
    "__device__",
    "__host__",
    "__restrict",
    "__restrict__",
    "__extension__",
    "__cdecl",
    "__stdcall",
    "constinit",
    "_Nullable",
    "_Nonnull",
];
/// Words in the names of macros that only decorate a declaration.
const DECORATIONS: [&str; 26] = [
    "API",
    "EXPORT",
    "EXPORTED",
    "EXPORTS",
    "IMPORT",
    "DLL",
    "PUBLIC",
    "ATTRIBUTE",
    "ATTR",
    "NOINLINE",
    "INIT",
    "UNUSED",
    "DEPRECATED",
    "NODISCARD",
    "MUST",
    "NORETURN",
    "WEAK",
    "VISIBILITY",
    "HIDDEN",
    "GUARDED",
    "ACQUIRED",
    "CALL",
    "COLD",
    "HOT",
    "NULLABLE",
    "LIFETIME",
];

pub fn looks_like_macro(word: &str) -> bool {
    word.len() > 2
        && word.contains(|c: char| c.is_ascii_uppercase())
        && !word.contains(|c: char| c.is_ascii_lowercase())
}

/// A statement that the parser does not see.
#[derive(Debug)]
pub struct Aside {
    pub kind: AsideKind,
    /// Where it would have stood in the skeleton.
    pub offset: usize,
    pub origin: Origin,
}

#[derive(Debug)]
pub enum AsideKind {
    MacroCall {
        arguments: Vec<String>,
    },
    /// What follows `template` in an explicit instantiation.
    Instantiation(String),
}

#[derive(Default)]
pub struct Skeleton {
    pub text: String,
    /// Each token's offset in `text`.
    origins: Vec<(usize, Origin)>,
    pub asides: Vec<Aside>,
}

impl Skeleton {
    pub fn origin(&self, offset: usize) -> Origin {
        self.origins
            .partition_point(|(start, _)| *start <= offset)
            .checked_sub(1)
            .map(|index| self.origins[index].1)
            .unwrap_or_default()
    }
}

struct Reducer<'a, 'm> {
    /// Reversed, each with the depth of the expansion that made it.
    input: Vec<(Token<'a>, usize)>,
    find_macro: &'m dyn Fn(&str) -> Option<Macro>,
    /// The tokens since the last `;`, `{` or `}`.
    statement: Vec<Token<'a>>,
    skeleton: Skeleton,
    expansions: usize,
    expanded_tokens: usize,
    unknown_namespaces: usize,
}

pub fn reduce(tokens: Vec<Token<'_>>, find_macro: &dyn Fn(&str) -> Option<Macro>) -> Skeleton {
    let input = tokens.into_iter().rev().map(|token| (token, 0)).collect();
    let mut reducer = Reducer {
        input,
        find_macro,
        statement: Vec::new(),
        skeleton: Skeleton::default(),
        expansions: 0,
        expanded_tokens: 0,
        unknown_namespaces: 0,
    };
    while let Some((token, depth)) = reducer.input.pop() {
        reducer.read(token, depth);
    }
    reducer.skeleton
}

impl<'a> Reducer<'a, '_> {
    fn peek(&self, ahead: usize) -> Option<&Token<'a>> {
        self.input.iter().rev().nth(ahead).map(|(token, _)| token)
    }

    fn is_next(&self, text: &str) -> bool {
        self.peek(0).is_some_and(|token| token.is(text))
    }

    fn follows(&self, texts: &[&str]) -> bool {
        self.statement
            .last()
            .is_some_and(|last| texts.contains(&&*last.text))
    }

    fn write(&mut self, text: &str, at: &Token<'_>) {
        self.skeleton.text.push_str(
            if at.is_spaced || at.class != Class::Punctuation || at.text != text {
                " "
            } else {
                ""
            },
        );
        self.skeleton
            .origins
            .push((self.skeleton.text.len(), at.origin));
        self.skeleton.text.push_str(text);
        if text.ends_with([';', '{', '}'])
            || (text == ":" && self.follows(&["public", "protected", "private"]))
        {
            self.statement.clear();
            self.skeleton.text.push('\n');
        }
    }

    /// Takes input through the bracket that closes one already taken. Returns the pieces between commas, and that bracket.
    fn take_group(
        &mut self,
        open: &str,
        close: &str,
        keeps: bool,
    ) -> (Vec<Vec<Token<'a>>>, Option<Token<'a>>) {
        let (mut pieces, mut depth) = (vec![Vec::new()], 1);
        while let Some((token, _)) = self.input.pop() {
            depth = depth + usize::from(token.is(open)) - usize::from(token.is(close));
            match pieces.last_mut() {
                _ if depth == 0 => return (pieces, Some(token)),
                Some(piece) if keeps && !(depth == 1 && token.is(",")) => piece.push(token),
                _ => pieces.extend(keeps.then(Vec::new)),
            }
        }
        (pieces, None)
    }

    fn take_arguments(&mut self) -> Option<Vec<Vec<Token<'a>>>> {
        self.input.pop_if(|(token, _)| token.is("("))?;
        Some(self.take_group("(", ")", true).0)
    }

    fn read(&mut self, token: Token<'a>, depth: usize) {
        match &*token.text {
            "{" if !self.opens_scope() => {
                let (_, close) = self.take_group("{", "}", false);
                self.write("{", &token);
                return self.write("}", close.as_ref().unwrap_or(&token));
            }
            "[" if self.is_next("[") => return drop(self.take_group("[", "]", false)),
            "=" if self.is_next("default") || self.is_next("delete") => {
                let is_default = self.is_next("default");
                self.input.pop();
                return if is_default {
                    self.write("{}", &token)
                };
            }
            "template"
                if !self.is_next("<")
                    && (self.statement.is_empty() || self.follows(&["extern"])) =>
            {
                return self.read_instantiation(&token);
            }
            "namespace"
                if depth > 0
                    && self.follows(&["inline"])
                    && self.peek(0).is_some_and(|name| name.class == Class::Word) =>
            {
                self.input
                    .last_mut()
                    .into_iter()
                    .for_each(|(name, _)| name.text = RELEASE_NAMESPACE.into());
            }
            word if ATTRIBUTE_KEYWORDS.contains(&word) => return drop(self.take_arguments()),
            word if DROPPED_KEYWORDS.contains(&word) => return,
            word if token.class == Class::Word
                && looks_like_macro(word)
                && self.read_macro(&token, depth) =>
            {
                return;
            }
            _ => {}
        }
        let is_string = token.class == Class::Literal
            && token.text.contains('"')
            && !token.text.starts_with("\"C");
        self.write(if is_string { "\"\"" } else { &token.text }, &token);
        if !self.skeleton.text.ends_with('\n') {
            self.statement.push(token);
        }
    }

    fn opens_scope(&self) -> bool {
        let has = |words: &[&str]| {
            self.statement
                .iter()
                .any(|token| words.contains(&&*token.text))
        };
        let is_class = has(&["class", "struct", "union"])
            && !has(&["enum"])
            && !self.follows(&[")", "=", "const", "noexcept", "override"]);
        has(&["namespace"]) || self.follows(&["\"C\"", "\"C++\""]) || is_class
    }

    fn read_instantiation(&mut self, keyword: &Token<'a>) {
        let is_extern = !self.statement.is_empty();
        let tokens: Vec<_> = std::iter::from_fn(|| {
            self.input
                .pop()
                .map(|(token, _)| token)
                .filter(|token| !token.is(";"))
        })
        .collect();
        if is_extern {
            self.write("int linkdoc_extern_template;", keyword);
        } else {
            self.set_aside(AsideKind::Instantiation(join(&tokens)), keyword);
        }
    }

    fn set_aside(&mut self, kind: AsideKind, at: &Token<'_>) {
        self.skeleton.asides.push(Aside {
            kind,
            offset: self.skeleton.text.len(),
            origin: at.origin,
        });
    }

    /// Returns false if the word is better read as a plain name.
    fn read_macro(&mut self, word: &Token<'a>, depth: usize) -> bool {
        let may_expand = depth < MAX_MACRO_NESTING
            && self.expansions < MAX_EXPANSIONS
            && self.expanded_tokens < MAX_EXPANDED_TOKENS;
        let known = may_expand
            .then(|| (self.find_macro)(&word.text))
            .flatten()
            .filter(|known| known.parameters.is_none() || self.is_next("("));
        let Some(known) = known else {
            return self.read_unknown_macro(word);
        };
        let arguments = if known.parameters.is_some() {
            self.take_arguments().unwrap_or_default()
        } else {
            Vec::new()
        };
        if self.statement.is_empty() && depth == 0 && known.parameters.is_some() {
            self.set_aside(
                AsideKind::MacroCall {
                    arguments: arguments.iter().map(|argument| join(argument)).collect(),
                },
                word,
            );
        }
        let expansion = known.expand(word, &arguments);
        (self.expansions, self.expanded_tokens) =
            (self.expansions + 1, self.expanded_tokens + expansion.len());
        self.input
            .last_mut()
            .into_iter()
            .for_each(|(next, _)| next.is_spaced = true);
        self.input
            .extend(expansion.into_iter().rev().map(|token| (token, depth + 1)));
        true
    }

    fn read_unknown_macro(&mut self, word: &Token<'a>) -> bool {
        let has = |wanted: &[&str]| word.text.split('_').any(|part| wanted.contains(&part));
        let stands_alone = self.statement.is_empty()
            && self
                .peek(0)
                .is_none_or(|next| next.origin.line > word.origin.line);
        let is_qualified = self.follows(&[":", "~"]) || self.is_next(":");
        if self.statement.is_empty()
            && has(&["NAMESPACE", "NS"])
            && has(&["BEGIN", "OPEN", "START", "END", "CLOSE"])
        {
            self.take_arguments();
            if !has(&["END", "CLOSE"]) {
                self.unknown_namespaces += 1;
                self.write(&format!("namespace {UNKNOWN_NAMESPACE} {{"), word);
            } else if self.unknown_namespaces > 0 {
                self.unknown_namespaces -= 1;
                self.write("}", word);
            }
        } else if self.statement.is_empty() && self.is_next("(") && word.text.contains(['_', 'T']) {
            let arguments = self.take_arguments().unwrap_or_default();
            if has(&DECORATIONS) && self.peek(0).is_some_and(|next| next.class == Class::Word) {
                // `API(int) f()` wraps the return type.
                self.input.extend(
                    arguments
                        .concat()
                        .into_iter()
                        .rev()
                        .filter(|token| token.class != Class::Literal)
                        .map(|token| (token, MAX_MACRO_NESTING)),
                );
            } else {
                self.set_aside(
                    AsideKind::MacroCall {
                        arguments: arguments.iter().map(|argument| join(argument)).collect(),
                    },
                    word,
                );
            }
        } else if self.follows(&[")", "const", "override", "noexcept"])
            && self.statement.iter().any(|token| token.is(")"))
            && self.parentheses_are_closed()
        {
            self.take_arguments();
        } else if has(&["INLINE"]) && !has(&["NOT", "NO", "NEVER", "NAMESPACE"]) {
            self.write("inline", word);
        } else if !is_qualified
            && word.text.contains('_')
            && has(&DECORATIONS)
            && !self.is_next(";")
            && !self.is_next("=")
        {
            self.take_arguments();
        } else {
            // Two words in a row are a type and a name, so a macro in front of them is neither.
            let precedes_declaration = [0, 1].into_iter().all(|ahead| {
                self.peek(ahead).is_some_and(|next| {
                    next.class == Class::Word && !next.is("const") && !next.is("operator")
                })
            });
            let names_class = self.follows(&["class", "struct"])
                && self
                    .peek(0)
                    .is_some_and(|next| next.class == Class::Word && !next.is("final"))
                && self
                    .peek(1)
                    .is_some_and(|after| after.is("{") || after.is(":"));
            return !is_qualified && (stands_alone || precedes_declaration || names_class);
        }
        true
    }

    fn parentheses_are_closed(&self) -> bool {
        let count = |text| self.statement.iter().filter(|token| token.is(text)).count();
        count("(") == count(")")
    }
}
