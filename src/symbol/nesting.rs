//! How many lists an Itanium name leaves open, found without demangling it.

/// The most digits that are read as the length of one identifier.
const MAX_LENGTH_DIGITS: usize = 4;

/// About 0 for a whole name. This follows the grammar only as far as telling words from codes.
pub fn unclosed_lists(name: &[u8]) -> usize {
    let mut open = Vec::new();
    let mut rest = match name {
        [b'_', b'Z', b'T', b'h' | b'v' | b'c', offsets @ ..] => skip(offsets, |byte| byte != b'N'),
        [b'_', b'Z', b'T', b'I' | b'S' | b'V' | b'T', rest @ ..] | [b'_', b'Z', rest @ ..] => rest,
        _ => name,
    };
    while let [code, after @ ..] = rest {
        rest = match (code, after) {
            // The value of a built-in type, which for a `double` is in hexadecimal.
            (b'L', [b'a'..=b'z', ..]) => {
                open.push(*code);
                skip(after, |byte| !byte.is_ascii_uppercase())
            }
            // The address of a function or a member, with one `E` for both letters.
            (b'L', [b'_', b'Z', ..] | [b'Z', ..]) => after,
            // A literal's type comes first, so a number here is a length.
            (b'L', _) => {
                open.push(*code);
                after_word(after)
            }
            (b'I' | b'J' | b'N' | b'X' | b'F' | b'Z', _)
            | (b'U', [b'l', ..])
            | (b'D', [b't' | b'T', ..]) => {
                open.push(*code);
                after
            }
            // A lambda's number follows its parameters.
            (b'E', _) => match open.pop() {
                Some(b'U') => after_digits(after),
                _ => after,
            },
            (b'S' | b'T' | b'A', _) => after_index(after),
            (b'C' | b'D', [b'0'..=b'9', after @ ..]) => after,
            (b'D', [b'v' | b'F' | b'B' | b'U', size @ ..]) | (b'U', [b't', size @ ..]) => {
                after_digits(size)
            }
            (b'0'..=b'9', _) if open.last() == Some(&b'L') => match after_digits(rest) {
                end @ [b'E', ..] => end,
                _ => after_word(rest),
            },
            (b'0'..=b'9', _) => after_word(rest),
            _ => after,
        };
    }
    open.len()
}

fn skip(text: &[u8], is_passed: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|byte| is_passed(**byte)).count()..]
}

fn after_digits(text: &[u8]) -> &[u8] {
    skip(text, |byte| byte.is_ascii_digit())
}

/// Passes a length and that many bytes, if they come first.
fn after_word(text: &[u8]) -> &[u8] {
    match split_length(text) {
        Some((length, word)) => word.get(length..).unwrap_or_default(),
        None => text,
    }
}

/// Passes the `1E_` of `S1E_`, if it comes first.
fn after_index(text: &[u8]) -> &[u8] {
    let end = skip(text, |byte| {
        byte.is_ascii_digit() || byte.is_ascii_uppercase()
    });
    end.strip_prefix(b"_").unwrap_or(text)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_is_no_length_hides_no_list() {
        for inner in [
            "Dv16_f",
            "DF16_",
            "A32_c",
            "Ld4000000000000000E",
            "Lm4294967296E",
            "LN1a4KindE16E",
            "XadL_ZN3Rec1aEEE",
            "L_Z1gvE",
            "Z1gvEUlvE12_",
            "N1aUt12_E",
            "DTfp_E",
            "S1E_",
        ] {
            for start in ["_Z1f", "_ZThn1008_N1C1fE", "_ZTI"] {
                let cut_off = format!("{start}{}", format!("3BoxI{inner}").repeat(20));
                assert_eq!(unclosed_lists(cut_off.as_bytes()), 20, "{cut_off}");
                let whole = cut_off + &"E".repeat(20);
                assert_eq!(unclosed_lists(whole.as_bytes()), 0, "{whole}");
            }
        }
    }
}
