//! `#if` expressions, as text.

use crate::symbol::group_length;

/// The names in these `#if` expressions.
pub fn macros_in(conditions: &[String]) -> impl Iterator<Item = &str> {
    conditions.iter().flat_map(|text| macros_of(text))
}

pub fn macros_of(test: &str) -> impl Iterator<Item = &str> {
    const HAS_INCLUDE: &str = "__has_include";
    // What `__has_include` is given is a file's name.
    let pieces = test.split_inclusive(')').map(|piece| {
        let end = piece
            .rfind(HAS_INCLUDE)
            .filter(|start| piece[*start..].contains(['<', '"']))
            .map(|start| start + HAS_INCLUDE.len());
        &piece[..end.unwrap_or(piece.len())]
    });
    let words = pieces
        .flat_map(|piece| piece.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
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

/// The value of an `#if` expression, where that follows from `judge`, which is given each term with no `&&`, `||` or `!` on top.
pub fn truth<'t>(test: &'t str, judge: &mut dyn FnMut(&'t str) -> Option<bool>) -> Option<bool> {
    const MAX_OPERATORS: usize = 256;
    if test.matches(['|', '&', '!']).count() > MAX_OPERATORS {
        return None;
    }
    let (ways, parts) = (alternatives_in(test), operands(test, b'&'));
    // One true alternative decides, and so does one false part.
    for (operands, deciding) in [(&ways, true), (&parts, false)] {
        if operands.len() > 1 {
            let each = Vec::from_iter(operands.iter().map(|operand| truth(operand, judge)));
            if each.contains(&Some(deciding)) {
                return Some(deciding);
            }
            return (!each.contains(&None)).then_some(!deciding);
        }
    }
    let term = parts[0].trim();
    match (term, term.strip_prefix('!')) {
        ("0" | "false", _) => Some(false),
        ("1" | "true", _) => Some(true),
        // `!A == B` is no negation of `A == B`.
        (_, Some(inner))
            if !inner.contains(['=', '<', '>']) || group_length(inner) == Some(inner.len()) =>
        {
            truth(inner, judge).map(|value| !value)
        }
        _ if macros_of(term).any(|word| ["and", "not", "or"].contains(&word)) => None,
        _ => judge(term),
    }
}

/// The value of a term if its macros are not defined, and so count as 0. `None` where that takes arithmetic.
pub fn truth_if_undefined(term: &str) -> Option<bool> {
    (!term.contains(['<', '?']) && !term.contains("==") && !term.contains("!=")).then_some(false)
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
        truth(test, &mut |term| {
            terms.push(term);
            None
        });
    }
    terms.sort_unstable();
    terms.dedup();
    // A term's position is that of its bit.
    let holds_with = |values: usize| {
        let mut judge = |term| Some(values >> terms.binary_search(&term).ok()? & 1 == 1);
        tests
            .iter()
            .any(|test| truth(test, &mut judge) == Some(true))
    };
    terms.len() <= MAX_TERMS && (0..1 << terms.len()).all(holds_with)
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
