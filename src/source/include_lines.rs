//! A file's own `#include` lines.

use super::tokens::{Class, included_path, split_directive, tokenize};

#[derive(Clone, Debug)]
pub struct IncludeLine {
    pub spelling: String,
    /// It has `<>`, so the compiler looks neither beside the file nor at the repository's root.
    pub is_angled: bool,
    pub line: usize,
    /// The text of each `#if` around it, but for an include guard.
    pub conditions: Vec<String>,
}

pub fn include_lines(text: &str) -> Vec<IncludeLine> {
    let tokens: Vec<_> = tokenize(text)
        .filter(|token| token.class == Class::Directive)
        .collect();
    let directives: Vec<_> = tokens
        .iter()
        .map(|token| split_directive(&token.text))
        .collect();
    let (mut found, mut open) = (Vec::new(), Vec::<String>::new());
    for (token, (name, rest)) in tokens.iter().zip(&directives) {
        if name.starts_with("if") {
            open.push((*rest).to_owned());
        } else if *name == "endif" {
            open.pop();
        } else if let Some(innermost) = open.last_mut().filter(|_| name.starts_with("el")) {
            innermost.push_str(&format!(" {rest}"));
        } else if let Some(spelling) = included_path(&token.text) {
            found.push(IncludeLine {
                spelling: spelling.to_owned(),
                is_angled: rest.starts_with('<'),
                line: token.origin.line,
                conditions: open.clone(),
            });
        }
    }
    if has_guard(&directives) {
        for line in found.iter_mut().filter(|line| !line.conditions.is_empty()) {
            line.conditions.remove(0);
        }
    }
    found
}

/// Whether `#ifndef X`, `#define X` and their `#endif` enclose all else but pragmas.
fn has_guard(directives: &[(&str, &str)]) -> bool {
    let own: Vec<_> = directives
        .iter()
        .filter(|(name, _)| *name != "pragma")
        .collect();
    let [
        ("ifndef", tested),
        ("define", defined),
        inner @ ..,
        ("endif", _),
    ] = &own[..]
    else {
        return false;
    };
    let mut depth = 0;
    for (name, _) in inner {
        if depth == 0 && (*name == "endif" || name.starts_with("el")) {
            return false;
        }
        depth += i32::from(name.starts_with("if")) - i32::from(*name == "endif");
    }
    split_directive(tested).0 == split_directive(defined).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_include_guard_is_no_condition() {
        let text = "#ifndef A_H\n#define A_H\n#include <a.h>\n// #include \"no.h\"\n#ifdef X\n#else\n#include \"b.h\"\n#endif\n#endif";
        let lines = include_lines(text);
        let read: Vec<_> = lines
            .iter()
            .map(|found| {
                (
                    &*found.spelling,
                    found.is_angled,
                    found.line,
                    found.conditions.len(),
                )
            })
            .collect();
        assert_eq!(read, [("a.h", true, 3, 0), ("b.h", false, 7, 1)]);
        let default = "#ifndef X\n#define X 0\n#include <a.h>\n#endif\n#ifdef Y\n#endif";
        assert_eq!(include_lines(default)[0].conditions, ["X"]);
    }
}
