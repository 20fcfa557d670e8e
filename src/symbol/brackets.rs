//! Bracket matching in C++ text, where `<` and `>` are brackets only some of the time.

/// The length of the bracketed group that `text` starts with.
pub fn group_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut open = Vec::new();
    for (at, &byte) in bytes.iter().enumerate() {
        // Inside parentheses an angle may be a comparison, and cannot hide the closing one.
        let angles_count =
            matches!(open.last(), None | Some(b'>')) && !bytes[..at].ends_with(b"operator");
        match byte {
            b'(' => open.push(b')'),
            b'[' => open.push(b']'),
            b'{' => open.push(b'}'),
            b'<' if angles_count => open.push(b'>'),
            b'>' if !angles_count || bytes[..at].ends_with(b"-") => {}
            _ if open.last() == Some(&byte) => {
                open.pop();
            }
            _ => {}
        }
        if open.is_empty() {
            // Nothing is open after the first byte only if that was no bracket.
            return if at == 0 { None } else { Some(at + 1) };
        }
    }
    None
}

/// Splits a list of parameters or template arguments at its outermost commas.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while let Some(offset) = text[at..].find(['(', '<', '[', '{', ',']) {
        at += offset;
        if text[at..].starts_with(',') {
            items.push(text[start..at].trim());
            at += 1;
            start = at;
        } else {
            at += group_length(&text[at..]).unwrap_or(text.len() - at);
        }
    }
    items.push(text[start..].trim());
    items.retain(|item| !item.is_empty());
    items
}
