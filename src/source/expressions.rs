//! `#if` expressions, as text.

use crate::symbol::group_length;

/// The names in these `#if` expressions.
pub fn macros_in(conditions: &[String]) -> impl Iterator<Item = &str> {
    let words = conditions
        .iter()
        .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| {
        word.starts_with(|letter: char| !letter.is_ascii_digit()) && *word != "defined"
    })
}

/// One expression for nested `#if`s.
pub fn joined_tests(tests: &[String]) -> String {
    let bracketed = |test: &String| {
        if tests.len() > 1 && alternatives_in(test).len() > 1 {
            format!("({test})")
        } else {
            test.clone()
        }
    };
    Vec::from_iter(tests.iter().map(bracketed)).join(" && ")
}

/// The parts of `a || b`. Any other `#if` expression is its own only part.
pub fn alternatives_in(test: &str) -> Vec<&str> {
    operands(test, b'|')
}

/// Whether an `#if` expression can be true. `is_false` judges the terms with no `&&`, `||` or `!` in them.
pub fn may_hold(test: &str, is_false: &dyn Fn(&str) -> bool) -> bool {
    const MAX_OPERATORS: usize = 256;
    if test.matches(['|', '&']).count() > MAX_OPERATORS {
        return true;
    }
    match (&alternatives_in(test)[..], &operands(test, b'&')[..]) {
        ([_], [term]) => {
            ["!", "||", "&&"].iter().any(|sign| term.contains(sign)) || !is_false(term)
        }
        ([_], terms) => terms.iter().all(|term| may_hold(term, is_false)),
        (ways, _) => ways.iter().any(|way| may_hold(way, is_false)),
    }
}

/// Splits at each doubled `sign` outside parentheses, but for those around the whole.
fn operands(test: &str, sign: u8) -> Vec<&str> {
    const MAX_PAIRS: usize = 4;
    let mut test = test.trim();
    for _ in 0..MAX_PAIRS {
        if test.starts_with('(') && group_length(test) == Some(test.len()) {
            test = test[1..test.len() - 1].trim();
        }
    }
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, pair) in test.as_bytes().windows(2).enumerate() {
        depth += i32::from(pair[0] == b'(') - i32::from(pair[0] == b')');
        if depth == 0 && position >= start && pair == [sign, sign] {
            parts.push(&test[start..position]);
            start = position + 2;
        }
    }
    parts.push(&test[start..]);
    parts
}

pub fn negated(test: &str) -> String {
    match test.strip_prefix('!') {
        Some(plain) if !plain.contains(['&', '|', '=', '<', '>']) => plain.to_owned(),
        _ => format!("!({test})"),
    }
}
