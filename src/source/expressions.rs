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

/// Whether one of these `#if` expressions is true, whatever their terms are.
pub fn one_always_holds(tests: &[String]) -> bool {
    const MAX_TERMS: usize = 8;
    const MAX_BYTES: usize = 4000;
    if tests.iter().map(String::len).sum::<usize>() > MAX_BYTES {
        return false;
    }
    let mut terms = Vec::new();
    for test in tests {
        evaluate(test, 0, &mut terms);
    }
    terms.len() <= MAX_TERMS
        && (0..1 << terms.len())
            .all(|values| tests.iter().any(|test| evaluate(test, values, &mut terms)))
}

/// A term's position among `terms`, which gains the new ones, is that of its bit in `values`.
fn evaluate<'t>(test: &'t str, values: usize, terms: &mut Vec<&'t str>) -> bool {
    const MAX_OPERATORS: usize = 64;
    let is_small = test.matches(['|', '&', '!']).count() <= MAX_OPERATORS;
    let (ways, parts) = (alternatives_in(test), operands(test, b'&'));
    let mut count_true = |parts: &[&'t str]| {
        let each = parts.iter();
        each.filter(|part| evaluate(part, values, terms)).count()
    };
    if is_small && ways.len() > 1 {
        return count_true(&ways) > 0;
    }
    if is_small && parts.len() > 1 {
        return count_true(&parts) == parts.len();
    }
    let term = parts[0].trim();
    // `!A == B` is no negation of `A == B`.
    if let Some(inner) = term.strip_prefix('!').filter(|_| is_small)
        && (!inner.contains(['=', '<', '>']) || group_length(inner) == Some(inner.len()))
    {
        return count_true(&[inner]) == 0;
    }
    let term = if is_small { term } else { test };
    let position = terms.iter().position(|known| *known == term);
    let position = position.unwrap_or_else(|| {
        terms.push(term);
        terms.len() - 1
    });
    position < usize::BITS as usize && values >> position & 1 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_that_leave_nothing_out_always_hold() {
        for (tests, is_always) in [
            ("defined(A); !(defined(A))", true),
            ("A; !(A) && B; !(A) && !(B)", true),
            ("A || B; !(A || B)", true),
            ("V > 2; !(V > 2)", true),
            ("A && B; A && !(B)", false),
            ("A; !(A) && B", false),
            ("V == 2; !V == 2", false),
            ("A", false),
        ] {
            let each = Vec::from_iter(tests.split("; ").map(str::to_owned));
            assert_eq!(one_always_holds(&each), is_always, "{tests}");
        }
    }
}
