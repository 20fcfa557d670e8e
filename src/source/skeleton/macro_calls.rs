//! Macros in a source: expanded where the definition is at hand, else judged by name and place.

use super::{AsideKind, Reducer, UNKNOWN_NAMESPACE, is_in_capitals, looks_like_macro};
use crate::source::guards::Constancy;
use crate::source::macros::Macro;
use crate::source::tokens::{Class, Token, join};

/// Lists of cases in a header can make much of a tiny file.
const BASE_BUDGET: usize = 500_000;
const BUDGET_PER_TOKEN: usize = 64;
const MAX_BUDGET: usize = 4_000_000;
/// Once the budget is spent, each call in the file still gets this much, so that `BEGIN_NAMESPACE` keeps its meaning.
const MIN_CALL_BUDGET: usize = 200;
const MAX_MACRO_NESTING: usize = 12;
/// The depth of tokens that are left as they are on purpose, and not for a limit.
const NEVER_EXPANDED: usize = usize::MAX;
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

const TEST_WORDS: [&str; 7] = [
    "TEST",
    "TESTS",
    "BENCHMARK",
    "FUZZ",
    "SCENARIO",
    "MATCHER",
    "MOCK",
];

/// What the expansions in a file of so many tokens may cost, in tokens.
pub(super) fn budget(tokens: usize) -> usize {
    MAX_BUDGET.min(BASE_BUDGET + BUDGET_PER_TOKEN * tokens)
}

fn name_has(name: &Token<'_>, words: &[&str]) -> bool {
    name.text.split('_').any(|part| words.contains(&part))
}

fn macro_call(word: &Token<'_>, arguments: &[Vec<Token<'_>>], constancy: Constancy) -> AsideKind {
    // These name a case after their arguments, and define nothing by those names.
    let named = if name_has(word, &TEST_WORDS) {
        &[]
    } else {
        arguments
    };
    let arguments = named.iter().map(|argument| join(argument)).collect();
    AsideKind::MacroCall {
        arguments,
        constancy,
    }
}

/// A call whose expansion is being read.
pub(super) struct OpenCall {
    name: String,
    macros_in_arguments: Vec<String>,
}

impl OpenCall {
    fn new(word: &Token<'_>, arguments: &[Vec<Token<'_>>]) -> Self {
        let tokens = arguments.iter().flatten();
        let macros = tokens.filter(|token| looks_like_macro(&token.text));
        Self {
            name: word.text.to_string(),
            macros_in_arguments: macros.map(|token| token.text.to_string()).collect(),
        }
    }
}

impl<'a> Reducer<'a, '_> {
    fn is_at_namespace_name(&self) -> bool {
        let opens_namespace = self.statement.starts_with("namespace");
        self.follows(&["namespace"]) || (opens_namespace && self.follows(&[":"]))
    }

    /// A macro with a short name, such as `T` or `DB`, seldom lasts beyond its header. One that names a namespace does.
    pub(super) fn is_short_namespace(&self, word: &str) -> bool {
        self.is_at_namespace_name()
            && is_in_capitals(word)
            && (self.find_macro)(word)
                .is_some_and(|known| known.default_word().is_some() || !known.constancy.varies())
    }

    /// Returns false if the word is better read as a plain name.
    pub(super) fn read_macro(&mut self, word: &Token<'a>, depth: usize) -> bool {
        if self.is_at_namespace_name() && self.read_namespace_name(word) {
            return true;
        }
        if depth != NEVER_EXPANDED
            && !self.is_in_own_body(word, depth)
            && let Some(known) = self.called_macro(word)
        {
            if depth == 0 {
                self.tokens_left = self.tokens_left.max(MIN_CALL_BUDGET);
            }
            if depth < MAX_MACRO_NESTING && self.tokens_left > 0 {
                self.expand(&known, word, depth);
                return true;
            }
            self.skeleton.is_cut_short = true;
        }
        self.read_unknown_macro(word)
    }

    /// The build may define it, so it stays a macro unless a header settles it. Returns whether it does stay.
    fn read_namespace_name(&mut self, word: &Token<'a>) -> bool {
        let mut name = word.clone();
        if let Some(known) = self.called_macro(word) {
            let Some(default) = known.default_word() else {
                return false;
            };
            let other = (self.find_macro)(default).filter(|_| looks_like_macro(default));
            let default = other.as_ref().and_then(Macro::word).unwrap_or(default);
            name.text = format!("{}${default}", word.text).into();
        }
        self.keep(name);
        true
    }

    /// A macro that has parameters is called only by a name with `(` after it.
    fn called_macro(&self, word: &Token<'_>) -> Option<Macro> {
        let known = (self.find_macro)(&word.text)?;
        if known.parameters.is_some() && !self.is_next("(") {
            return None;
        }
        Some(known)
    }

    /// A compiler does not expand a macro within its own body, but does within its arguments.
    fn is_in_own_body(&self, word: &Token<'_>, depth: usize) -> bool {
        let mut inner = Vec::new();
        for call in self.open_calls.iter().take(depth).rev() {
            inner.push(&call.name);
            if word.is(&call.name) {
                let mut given = call.macros_in_arguments.iter();
                return !given.any(|name| inner.contains(&name));
            }
        }
        false
    }

    fn expand(&mut self, known: &Macro, word: &Token<'a>, depth: usize) {
        let (mut arguments, mut ends_at) = (Vec::new(), depth);
        if depth == 0 {
            self.open_aside = None;
        }
        if known.parameters.is_some() {
            (arguments, ends_at) = self.take_list();
            if self.statement.is_empty() && depth == 0 {
                self.open_aside = Some(self.skeleton.asides.len());
                self.set_aside(macro_call(word, &arguments, Constancy::ALWAYS), word);
            }
        }
        if let Some(index) = self.open_aside
            && let AsideKind::MacroCall { constancy, .. } = &mut self.skeleton.asides[index].kind
        {
            constancy.limit_to(&known.constancy);
        }
        let Some(expansion) = known.expand(word, &arguments, &mut self.tokens_left) else {
            self.tokens_left = 0;
            self.skeleton.is_cut_short = true;
            return;
        };
        self.open_calls.truncate(depth);
        let call = OpenCall::new(word, &arguments);
        // An alias or a paste gives only the name. The arguments that follow are no part of its body.
        for outer in self.open_calls.iter_mut().skip(ends_at) {
            outer
                .macros_in_arguments
                .extend_from_slice(&call.macros_in_arguments);
        }
        self.open_calls.push(call);
        if let Some((next, _)) = self.input.last_mut() {
            next.is_spaced = true;
        }
        self.input
            .extend(expansion.into_iter().rev().map(|token| (token, depth + 1)));
    }

    fn read_unknown_macro(&mut self, word: &Token<'a>) -> bool {
        let starts_statement = self.statement.is_empty();
        if starts_statement
            && name_has(word, &["NAMESPACE", "NS"])
            && name_has(word, &["BEGIN", "OPEN", "START", "END", "CLOSE"])
        {
            self.read_namespace_macro(word);
        } else if starts_statement
            && name_has(word, &["DECLS"])
            && name_has(word, &["BEGIN", "END"])
        {
            self.read_linkage_macro(word);
        } else if starts_statement && self.is_next("(") && word.text.contains(['_', 'T']) {
            self.read_leading_call(word);
        } else if self.follows_parameters() {
            self.take_arguments();
        } else if name_has(word, &["INLINE"])
            && !name_has(word, &["DONT", "NOT", "NO", "NEVER", "NAMESPACE"])
        {
            self.write("inline", word);
        } else if self.follows(&[":", "~"]) || self.is_next(":") {
            // It is part of a qualified name.
            return false;
        } else if self.is_decoration(word) {
            self.take_arguments();
        } else {
            return self.stands_alone(word)
                || self.precedes_declaration()
                || self.precedes_class_name();
        }
        true
    }

    fn read_namespace_macro(&mut self, word: &Token<'_>) {
        self.take_arguments();
        if !name_has(word, &["END", "CLOSE"]) {
            self.unknown_namespaces += 1;
            self.write(&format!("namespace {UNKNOWN_NAMESPACE} {{"), word);
        } else if self.unknown_namespaces > 0 {
            self.unknown_namespaces -= 1;
            self.write("}", word);
        }
    }

    /// The C library's `__BEGIN_DECLS`, or GLib's `G_BEGIN_DECLS`.
    fn read_linkage_macro(&mut self, word: &Token<'_>) {
        if name_has(word, &["BEGIN"]) {
            self.unknown_c_blocks += 1;
            self.write("extern \"C\" {", word);
        } else if self.unknown_c_blocks > 0 {
            self.unknown_c_blocks -= 1;
            self.write("}", word);
        }
    }

    /// A call at the start of a statement is either all of it or, as in `API(int) f()`, wraps the
    /// return type.
    fn read_leading_call(&mut self, word: &Token<'_>) {
        let arguments = self.take_arguments();
        let wraps_type = name_has(word, &DECORATIONS) && self.peek_word(0).is_some();
        if !wraps_type {
            self.set_aside(macro_call(word, &arguments, Constancy::Varies), word);
            return;
        }
        for token in arguments.into_iter().flatten().rev() {
            if token.class != Class::Literal {
                self.input.push((token, NEVER_EXPANDED));
            }
        }
    }

    fn follows_parameters(&self) -> bool {
        self.follows(&[")", "const", "override", "noexcept"]) && self.statement.has_whole_list()
    }

    fn is_decoration(&self, word: &Token<'_>) -> bool {
        word.text.contains('_')
            && name_has(word, &DECORATIONS)
            && !self.is_next(";")
            && !self.is_next("=")
            && !self.is_at_function_name()
    }

    /// Whether the word that was just taken is all that a function could be called, as in `int HAL_INIT(void) {`.
    fn is_at_function_name(&self) -> bool {
        let mut ahead = self.ahead();
        self.is_next("(")
            && self.statement.lacks_name()
            && ahead.any(|token| token.is(")"))
            && ahead
                .next()
                .is_some_and(|next| next.is("{") || next.is(";"))
    }

    fn stands_alone(&self, word: &Token<'_>) -> bool {
        self.statement.is_empty()
            && self
                .peek(0)
                .is_none_or(|next| next.origin.line > word.origin.line)
    }

    /// Two words in a row are a type and a name, so a macro in front of them is neither.
    fn precedes_declaration(&self) -> bool {
        let (Some(first), Some(second)) = (self.peek_word(0), self.peek_word(1)) else {
            return false;
        };
        !matches!(first, "const" | "operator") && !matches!(second, "const" | "operator")
    }

    fn precedes_class_name(&self) -> bool {
        let (Some(name), Some(after)) = (self.peek_word(0), self.peek(1)) else {
            return false;
        };
        self.follows(&["class", "struct"]) && name != "final" && (after.is("{") || after.is(":"))
    }
}
