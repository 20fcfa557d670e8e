//! A file's tokens without those inside its functions, which are most of them.

use std::collections::BTreeSet;

use super::skeleton::looks_like_macro;
use super::tokens::{Class, Token, Tokenizer, included_path};
use crate::file_kind::FileKind;

/// The ends of the macros' names that are followed by a body.
const TESTS: [&str; 3] = ["TEST", "TEST_F", "TEST_P"];

/// A body stays if it has a directive, stands in a macro's arguments, or may be a scope that a macro opens.
pub fn without_bodies(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut tokenizer = Tokenizer::new(text);
    let (mut depth, mut is_function, mut follows_head) = (0_usize, false, false);
    let mut last_word = None;
    std::iter::from_fn(move || {
        let token = tokenizer.next()?;
        match &*token.text {
            "(" => {
                if depth == 0 {
                    is_function = last_word.as_deref().is_some_and(names_function);
                }
                depth += 1;
            }
            ")" => depth = depth.saturating_sub(1),
            "{" if follows_head => tokenizer.skip_block(),
            _ => {}
        }
        follows_head = match &*token.text {
            ")" => depth == 0 && is_function,
            "const" | "noexcept" | "override" => follows_head,
            _ => false,
        };
        last_word = (token.class == Class::Word).then(|| token.text.clone());
        Some(token)
    })
}

/// Whether one of the words stands outside the text's functions, or may come there from a macro, an instantiation or a fragment.
pub fn may_name(text: &str, words: &BTreeSet<&str>, is_macro: &dyn Fn(&str) -> bool) -> bool {
    let is_fragment =
        |written: &str| FileKind::of(written) != FileKind::Header && written.contains('.');
    let is_sign = |token: &Token<'_>| match token.class {
        Class::Word => {
            let word = &*token.text;
            words.contains(word)
                || (looks_like_macro(word) && !TESTS.contains(&word) && is_macro(word))
        }
        Class::Punctuation => false,
        _ => match included_path(&token.text) {
            Some(written) => is_fragment(written),
            None => words.iter().any(|word| token.text.contains(word)),
        },
    };
    let mut follows_template = false;
    for token in without_bodies(text) {
        if (follows_template && !token.is("<")) || is_sign(&token) {
            return true;
        }
        follows_template = token.is("template");
    }
    false
}

fn names_function(word: &str) -> bool {
    let is_plain = word.contains(|letter: char| letter.is_ascii_lowercase())
        && !word.starts_with('_')
        && word != "alignas"
        && !looks_like_macro(word);
    is_plain || TESTS.iter().any(|end| word.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tokens::tokenize;

    fn placed<'a>(tokens: impl Iterator<Item = Token<'a>>) -> Vec<(String, usize)> {
        Vec::from_iter(tokens.map(|token| (token.text.into_owned(), token.origin.line)))
    }

    proptest::proptest! {
        #[test]
        fn a_body_ends_where_its_tokens_do(
            pieces in proptest::collection::vec(proptest::sample::select(vec![
                "{ }", "\n", "\"}\"", "'}'", "'\"'", "'\\''", "1'000 ", "u8'{' ", "// }\n", "/* {\n */",
                "R\"x(}\n\")x\"", "a / b ", "if (a) { b; }", "\"\\\"}\"",
            ]), 0..12)
        ) {
            let text = format!("int f() const {{ {} }} int g;", pieces.join(" "));
            let mut all = placed(tokenize(&text));
            all.drain(6..all.len() - 4);
            assert_eq!(placed(without_bodies(&text)), all);
        }
    }

    #[test]
    fn a_word_counts_wherever_it_may_be_declared() {
        for (text, counts) in [
            ("void Run() { Table::Find(); }", false),
            ("#include \"Table.h\"\n#include <vector>\n// Table", false),
            ("void Run() {}\nint Table::Find() {}", true),
            ("#define BODY int Table::Find() {}\nBODY", true),
            ("#include \"members.inc\"", true),
            ("TEST(Suite, Case) { Table::Find(); }", false),
            ("DEFINE_MEMBERS\nvoid Run() { Table::Find(); }", true),
            (
                "UNKNOWN_CALL(Other)\ntemplate <class T> void Run() { Table::Find(); }",
                false,
            ),
            ("template struct Alias<int>;", true),
        ] {
            let is_macro = |word: &str| word == "DEFINE_MEMBERS";
            assert_eq!(
                may_name(text, &["Table"].into(), &is_macro),
                counts,
                "{text}"
            );
        }
    }

    #[test]
    fn what_may_hold_a_declaration_stays() {
        for text in [
            "NS(a) { int f; }",
            "struct __attribute__((packed)) { int f; }",
            "ADD([](int a) { f; })",
            "void g() {\n#include \"f.inc\"\n}",
            "void g() { f;",
        ] {
            assert_eq!(placed(without_bodies(text)), placed(tokenize(text)));
        }
    }
}
