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
    let (mut found, mut open) = (Vec::new(), Vec::<Option<String>>::new());
    let mut may_be_guard = None;
    for token in tokenize(text).filter(|token| token.class == Class::Directive) {
        let (name, rest) = split_directive(&token.text);
        let tested = may_be_guard.take();
        if name.starts_with("if") {
            may_be_guard =
                (name == "ifndef" && open.is_empty()).then(|| split_directive(rest).0.to_owned());
            open.push(Some(rest.to_owned()));
        } else if name == "endif" {
            open.pop();
        } else if let Some(innermost) = open.last_mut().filter(|_| name.starts_with("el")) {
            innermost
                .get_or_insert_default()
                .push_str(&format!(" {rest}"));
        } else if name == "define" && tested.is_some_and(|guard| guard == split_directive(rest).0) {
            open[0] = None;
        } else if let Some(spelling) = included_path(&token.text) {
            found.push(IncludeLine {
                spelling: spelling.to_owned(),
                is_angled: rest.starts_with('<'),
                line: token.origin.line,
                conditions: open.iter().flatten().cloned().collect(),
            });
        }
    }
    found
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
    }
}
