//! How many lists an Itanium name leaves open, found without demangling it.

/// The most digits that are read as the length of one identifier.
const MAX_LENGTH_DIGITS: usize = 4;

/// About 0 for a whole name. This follows the grammar only as far as telling words from codes.
pub fn unclosed_lists(name: &[u8]) -> usize {
    let mut open = Vec::new();
    let mut rest = name.strip_prefix(b"_Z").unwrap_or(name);
    while let [code, after @ ..] = rest {
        rest = match code {
            b'I' | b'J' | b'N' | b'X' | b'F' | b'Z' => {
                open.push(*code);
                after
            }
            // A literal's type comes first, so a number here is a length.
            b'L' => {
                open.push(*code);
                after_word(after)
            }
            b'E' => {
                open.pop();
                after
            }
            b'S' | b'T' | b'A' => after_index(after),
            b'C' | b'D' if after.first().is_some_and(u8::is_ascii_digit) => &after[1..],
            b'0'..=b'9' if open.last() == Some(&b'L') => after_value(rest),
            b'0'..=b'9' => after_word(rest),
            _ => after,
        };
    }
    open.len()
}

/// Passes a length and that many bytes, if they come first.
fn after_word(text: &[u8]) -> &[u8] {
    match split_length(text) {
        Some((length, word)) => word.get(length..).unwrap_or_default(),
        None => text,
    }
}

/// Passes the number that ends a literal, or else a word of its type.
fn after_value(text: &[u8]) -> &[u8] {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &text[digits..] {
        end @ [b'E', ..] => end,
        _ => after_word(text),
    }
}

/// Passes the `1E_` of `S1E_`, if it comes first.
fn after_index(text: &[u8]) -> &[u8] {
    let is_digit = |byte: &&u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    let digits = text.iter().take_while(is_digit).count();
    text[digits..].strip_prefix(b"_").unwrap_or(text)
}

/// The number that `text` starts with, and what follows it.
pub fn split_length(text: &[u8]) -> Option<(usize, &[u8])> {
    let mut length = 0;
    let mut digits = 0;
    while digits < MAX_LENGTH_DIGITS
        && let Some(digit @ b'0'..=b'9') = text.get(digits)
    {
        length = length * 10 + usize::from(digit - b'0');
        digits += 1;
    }
    if digits == 0 {
        return None;
    }
    Some((length, &text[digits..]))
}
