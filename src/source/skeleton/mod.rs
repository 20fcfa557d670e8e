//! Reduces a source file to what a C++ parser reads well: macros expanded or dropped, and function
//! bodies emptied.

mod macro_calls;
mod statement;

use self::macro_calls::OpenCall;
use self::statement::OpenStatement;
use super::guards::Constancy;
use super::macros::Macro;
use super::tokens::{Class, Origin, Token, join};

/// Stands for whatever namespaces a macro opens when its definition is not at hand.
pub const UNKNOWN_NAMESPACE: &str = "linkdoc_unknown_namespace";
/// Stands for an inline namespace that a macro opens, since its name often depends on options.
pub const RELEASE_NAMESPACE: &str = "linkdoc_release_namespace";
/// The one attribute that is kept, since it decides whether a body makes a symbol.
pub const GNU_INLINE: &str = "__attribute__((gnu_inline))";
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
const DROPPED_KEYWORDS: [&str; 22] = [
    "__global__",
    "__device__",
    "__host__",
    "__restrict",
    "__restrict__",
    "__extension__",
    "__cdecl",
    "__stdcall",
    "constinit",
    "__unused",
    "_In_",
    "_In_opt_",
    "_Inout_",
    "_Out_",
    "_Out_opt_",
    "_Nullable",
    "_Nonnull",
    "_Null_unspecified",
    "__nullable",
    "absl_nonnull",
    "absl_nullable",
    "absl_nullability_unknown",
];

pub fn looks_like_macro(word: &str) -> bool {
    // Most words are ruled out by their first letters.
    if word
        .bytes()
        .take("DEFINE".len())
        .any(|byte| byte.is_ascii_lowercase())
    {
        return false;
    }
    // gflags ends its macros' names with a type, as in `DEFINE_bool`.
    let word = match word.rsplit_once('_') {
        Some((start, _)) if start.ends_with("DEFINE") || start.ends_with("DECLARE") => start,
        _ => word,
    };
    word.len() > 2 && is_in_capitals(word)
}

fn is_in_capitals(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_uppercase())
        && !word.contains(|c: char| c.is_ascii_lowercase())
}

/// For a scope's word that is a macro, its name and any default. The skeleton writes those as `NAME$default`.
pub fn namespace_macro(word: &str) -> Option<(&str, Option<&str>)> {
    if let Some((name, default)) = word.split_once('$') {
        return Some((name, Some(default)));
    }
    let is_macro = looks_like_macro(word)
        && word
            .split('_')
            .any(|part| ["NAMESPACE", "NS", "NAME", "PREFIX", "ABI"].contains(&part));
    (is_macro && word.contains('_') || word == "NAMESPACE").then_some((word, None))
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
        constancy: Constancy,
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
    /// A limit on expansion left a known macro unexpanded.
    pub is_cut_short: bool,
}

impl Skeleton {
    pub fn origin(&self, offset: usize) -> Origin {
        let after = self.origins.partition_point(|(start, _)| *start <= offset);
        match self.origins[..after].last() {
            Some((_, origin)) => *origin,
            None => Origin::default(),
        }
    }
}

struct Reducer<'a, 'm> {
    /// Reversed, each with the depth of the expansion that made it.
    input: Vec<(Token<'a>, usize)>,
    find_macro: &'m dyn Fn(&str) -> Option<Macro>,
    statement: OpenStatement<'a>,
    skeleton: Skeleton,
    /// Outermost first. A token at depth `n` comes from the first `n`.
    open_calls: Vec<OpenCall>,
    /// Among the asides, the place of the outermost of those.
    open_aside: Option<usize>,
    /// What is left of the file's budget for expansions.
    tokens_left: usize,
    unknown_namespaces: usize,
    unknown_c_blocks: usize,
    /// Only the statements that may declare one of these words are kept, with those of types, unless there is no word.
    focus: &'m [&'m str],
    /// The lengths of the skeleton's text and origins before the current statement.
    statement_start: (usize, usize),
    /// The braces before may have stood in the middle of a statement, whose start is written.
    may_go_on: bool,
}

pub fn reduce(
    tokens: Vec<Token<'_>>,
    find_macro: &dyn Fn(&str) -> Option<Macro>,
    focus: &[&str],
) -> Skeleton {
    let tokens_left = macro_calls::budget(tokens.len());
    let input = tokens.into_iter().rev().map(|token| (token, 0)).collect();
    let mut reducer = Reducer {
        input,
        find_macro,
        statement: OpenStatement::default(),
        skeleton: Skeleton::default(),
        open_calls: Vec::new(),
        open_aside: None,
        tokens_left,
        unknown_namespaces: 0,
        unknown_c_blocks: 0,
        focus,
        statement_start: (0, 0),
        may_go_on: false,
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

    /// The next tokens, as many as a function's head may have.
    fn ahead(&self) -> impl Iterator<Item = &Token<'a>> {
        const MAX_TOKENS: usize = 200;
        self.input
            .iter()
            .rev()
            .take(MAX_TOKENS)
            .map(|(token, _)| token)
    }

    fn peek_word(&self, ahead: usize) -> Option<&str> {
        match self.peek(ahead) {
            Some(token) if token.class == Class::Word => Some(&token.text),
            _ => None,
        }
    }

    fn is_next(&self, text: &str) -> bool {
        self.peek(0).is_some_and(|token| token.is(text))
    }

    fn follows(&self, texts: &[&str]) -> bool {
        self.statement.ends_with_any(texts)
    }

    fn follows_brace(&self) -> bool {
        self.skeleton.text[..self.statement_start.0].ends_with("}\n")
    }

    fn write(&mut self, text: &str, at: &Token<'_>) {
        // The first colon of `class A : public ::B` ends no label.
        let ends_statement = text.ends_with([';', '{', '}'])
            || (text == ":"
                && self.follows(&["public", "protected", "private"])
                && !self.statement.has_any(&["class", "struct"]));
        let skeleton = &mut self.skeleton;
        if at.is_spaced || at.class != Class::Punctuation || at.text != text {
            skeleton.text.push(' ');
        }
        skeleton.origins.push((skeleton.text.len(), at.origin));
        skeleton.text.push_str(text);
        if ends_statement {
            self.statement.clear();
            skeleton.text.push('\n');
            self.statement_start = (skeleton.text.len(), skeleton.origins.len());
            self.may_go_on = false;
        }
    }

    /// Whether the braces that were just skipped surely end their statement, unlike those of `a(O{1})` or `enum E {} e`.
    fn ends_with_braces(&self) -> bool {
        let statement = &self.statement;
        let is_body = (statement.has_whole_list() && !statement.has_any(&["enum"]))
            || (statement.is_empty() && !self.may_go_on);
        let may_start = |next: &Token<'_>| {
            next.class == Class::Word || matches!(&*next.text, "}" | "~" | ":" | "[")
        };
        self.is_next(";") || (is_body && self.peek(0).is_none_or(may_start))
    }

    /// Takes back the statement that is about to end, if it is out of focus.
    fn drop_unwanted(&mut self) -> bool {
        let is_wanted = self.focus.is_empty()
            || self.may_go_on
            || self.statement.may_declare(self.focus)
            || self.statement.may_name_scope_or_type();
        if is_wanted {
            return false;
        }
        let (text, origins) = self.statement_start;
        self.skeleton.text.truncate(text);
        self.skeleton.origins.truncate(origins);
        for aside in self
            .skeleton
            .asides
            .iter_mut()
            .rev()
            .take_while(|aside| aside.offset > text)
        {
            aside.offset = text;
        }
        self.statement.clear();
        true
    }

    /// Drops input through the bracket that closes one already taken, and returns that bracket.
    fn skip_group(&mut self, open: &str, close: &str) -> Option<Token<'a>> {
        let mut depth = 1;
        while let Some((token, _)) = self.input.pop() {
            if token.is(open) {
                depth += 1;
            } else if token.is(close) {
                depth -= 1;
            }
            if depth == 0 {
                return Some(token);
            }
        }
        None
    }

    /// Takes a list in parentheses, if one is next, and returns the pieces between its commas.
    fn take_arguments(&mut self) -> Vec<Vec<Token<'a>>> {
        self.take_list().0
    }

    /// The same, with the depth of the expansion in which the list ends.
    fn take_list(&mut self) -> (Vec<Vec<Token<'a>>>, usize) {
        let mut arguments = Vec::new();
        let mut ends_at = 0;
        if !self.is_next("(") {
            return (arguments, ends_at);
        }
        self.input.pop();
        let mut argument = Vec::new();
        let mut depth = 1;
        while let Some((token, made_at)) = self.input.pop() {
            ends_at = made_at;
            match &*token.text {
                ")" if depth == 1 => break,
                "," if depth == 1 => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            argument.push(token);
        }
        arguments.push(argument);
        (arguments, ends_at)
    }

    fn read(&mut self, token: Token<'a>, depth: usize) {
        match &*token.text {
            "{" if !self.opens_scope() => {
                let close = self.skip_group("{", "}");
                let is_over = self.ends_with_braces();
                if !(is_over && self.drop_unwanted()) {
                    self.write("{", &token);
                    self.write("}", close.as_ref().unwrap_or(&token));
                    self.may_go_on = !is_over;
                }
            }
            // One that follows a brace may close a class.
            ";" if !self.statement.is_empty() && !self.follows_brace() && self.drop_unwanted() => {}
            "[" if self.is_next("[") => {
                self.skip_group("[", "]");
            }
            "=" if self.is_next("default") => {
                self.input.pop();
                self.write("{}", &token);
            }
            "=" if self.is_next("delete") => {
                self.input.pop();
            }
            // Without a qualifier, the parser takes `int (*hook)() = nullptr` for an assignment.
            "(" if self.is_at_function_pointer() => {
                self.write("volatile", &token);
                self.keep(token);
            }
            ")" => {
                self.keep(token);
                self.skip_old_style_types();
            }
            "template" if self.starts_instantiation() => self.read_instantiation(&token),
            "namespace" if depth > 0 && self.follows(&["inline"]) => {
                if let Some((name, _)) = self.input.last_mut()
                    && name.class == Class::Word
                {
                    name.text = RELEASE_NAMESPACE.into();
                }
                self.keep(token);
            }
            // A function's whole body may be a `try` block.
            "try" if self.statement.has_whole_list() => {}
            "catch" if self.statement.is_empty() && self.is_next("(") => {
                self.take_arguments();
                if self.is_next("{") {
                    self.input.pop();
                    self.skip_group("{", "}");
                }
            }
            "PyMODINIT_FUNC" if self.statement.is_empty() => {
                self.write("extern \"C\" void*", &token)
            }
            word if ATTRIBUTE_KEYWORDS.contains(&word) => {
                let arguments = self.take_arguments();
                let mut words = arguments.iter().flatten();
                // The parser takes it only among the specifiers.
                if words.any(|word| word.is("gnu_inline") || word.is("__gnu_inline__"))
                    && !self.statement.has_any(&["(", "*"])
                {
                    self.write(GNU_INLINE, &token);
                }
            }
            word if DROPPED_KEYWORDS.contains(&word) => {}
            word if token.class == Class::Word
                && (looks_like_macro(word) || self.is_short_namespace(word)) =>
            {
                if !self.read_macro(&token, depth) {
                    self.keep(token);
                }
            }
            _ => self.keep(token),
        }
    }

    /// Whether the `(` that was just taken opens the `(*hook)(` of a declaration.
    fn is_at_function_pointer(&self) -> bool {
        let is = |ahead, text| self.peek(ahead).is_some_and(|token| token.is(text));
        is(0, "*") && is(2, ")") && is(3, "(") && self.statement.is_bare_type()
    }

    /// The `int a, b;` of `int add(a, b) int a, b; {`, as C was written before prototypes.
    fn skip_old_style_types(&mut self) {
        if self.peek_word(0).is_none() {
            return;
        }
        let Some(names) = self.statement.bare_parameters() else {
            return;
        };
        let ahead = self.ahead();
        let types = Vec::from_iter(
            ahead
                .map(|token| &*token.text)
                .take_while(|text| *text != "{"),
        );
        let has_name = |declaration: &[&str]| declaration.iter().any(|word| names.contains(word));
        if let Some((&";", declarations)) = types.split_last()
            && self.peek(types.len()).is_some_and(|next| next.is("{"))
            && declarations.split(|text| *text == ";").all(has_name)
        {
            self.input.truncate(self.input.len() - types.len());
        }
    }

    fn keep(&mut self, token: Token<'a>) {
        // The only strings whose content matters are the `"C"` and `"C++"` after `extern`.
        let is_string = token.class == Class::Literal
            && token.text.contains('"')
            && !token.text.starts_with("\"C");
        self.write(if is_string { "\"\"" } else { &token.text }, &token);
        if !self.skeleton.text.ends_with('\n') {
            self.statement.push(token);
        }
    }

    fn opens_scope(&self) -> bool {
        let is_class = self.statement.has_any(&["class", "struct", "union"])
            && !self.statement.has_any(&["enum"])
            && !self.follows(&[")", "=", "const", "noexcept", "override"]);
        self.statement.has_any(&["namespace"]) || self.follows(&["\"C\"", "\"C++\""]) || is_class
    }

    fn starts_instantiation(&self) -> bool {
        !self.is_next("<") && (self.statement.is_empty() || self.follows(&["extern"]))
    }

    fn read_instantiation(&mut self, keyword: &Token<'a>) {
        let is_extern = !self.statement.is_empty();
        let mut tokens = Vec::new();
        while let Some((token, _)) = self.input.pop()
            && !token.is(";")
        {
            tokens.push(token);
        }
        if is_extern {
            // The `extern` is already written, and needs something harmless to declare.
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
}
