//! A file's own `#include` lines.

use foldhash::HashSet;

use super::conditions::branch_test;
use super::expressions::{joined_tests, negated};
use super::guards::guard_macro;
use super::tokens::{included_path, non_code, split_directive};

#[derive(Clone, Debug)]
pub struct IncludeLine {
    pub spelling: String,
    /// It has `<>`, so the compiler looks neither beside the file nor at the repository's root.
    pub is_angled: bool,
    pub line: usize,
    /// The expression of each `#if` around it, but for an include guard, and one that includes the header in every branch.
    pub conditions: Vec<String>,
}

/// An `#if` whose `#endif` is yet to come.
struct Branches {
    /// That of the current branch, and those of the branches before it.
    test: String,
    failed: Vec<String>,
    /// For each branch, the position of its first line.
    starts: Vec<usize>,
    has_else: bool,
}

impl Branches {
    fn condition(&self) -> String {
        /// Each line of a long chain would repeat all of it.
        const MAX_FAILED: usize = 16;
        let mut tests = Vec::from_iter(self.failed.iter().take(MAX_FAILED).cloned());
        tests.extend((!self.test.is_empty()).then(|| self.test.clone()));
        joined_tests(&tests)
    }

    /// Takes this `#if` off the lines whose header all its branches include. `depth` counts those around it.
    fn close(mut self, lines: &mut [IncludeLine], depth: usize) {
        if !self.has_else {
            return;
        }
        self.starts.push(lines.len());
        let is_own = |line: &IncludeLine| line.conditions.len() == depth + 1;
        let branches = self.starts.windows(2).map(|ends| {
            let own = lines[ends[0]..ends[1]].iter().filter(|line| is_own(line));
            own.map(|line| line.spelling.clone())
                .collect::<HashSet<_>>()
        });
        let common = branches.reduce(|all, own| &all & &own).unwrap_or_default();
        for line in &mut lines[self.starts[0]..] {
            if is_own(line) && common.contains(&line.spelling) {
                line.conditions.pop();
            }
        }
    }
}

pub fn include_lines(text: &str) -> Vec<IncludeLine> {
    let directives = Vec::from_iter(numbered_directives(text));
    let (mut found, mut open) = (Vec::new(), Vec::<Branches>::new());
    for &(line, directive) in &directives {
        let (name, rest) = split_directive(directive);
        if name.starts_with("if") {
            open.push(Branches {
                test: branch_test(name, rest),
                failed: Vec::new(),
                starts: vec![found.len()],
                has_else: false,
            });
        } else if name == "endif" {
            if let Some(closed) = open.pop() {
                closed.close(&mut found, open.len());
            }
        } else if let Some(innermost) = open.last_mut().filter(|_| name.starts_with("el")) {
            let before = std::mem::replace(&mut innermost.test, branch_test(name, rest));
            innermost.failed.push(negated(&before));
            innermost.starts.push(found.len());
            innermost.has_else |= name == "else";
        } else if let Some(spelling) = included_path(directive) {
            found.push(IncludeLine {
                spelling: spelling.to_owned(),
                is_angled: rest.starts_with('<'),
                line,
                conditions: open.iter().map(Branches::condition).collect(),
            });
        }
    }
    if is_all_guarded(&directives) {
        for line in found.iter_mut().filter(|line| !line.conditions.is_empty()) {
            line.conditions.remove(0);
        }
    }
    found
}

/// Each with its line.
fn numbered_directives(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut line, mut counted) = (1, 0);
    non_code(text).filter_map(move |place| {
        let directive = text[place.clone()].strip_prefix('#')?.trim();
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..place.start]).count();
        counted = place.start;
        Some((line, directive))
    })
}

/// Whether an include guard encloses all else but pragmas.
fn is_all_guarded(directives: &[(usize, &str)]) -> bool {
    let texts = directives.iter().map(|(_, text)| *text);
    let own: Vec<_> = texts.filter(|text| !text.starts_with("pragma")).collect();
    let [opening, definition, inner @ .., last] = &own[..] else {
        return false;
    };
    let mut depth = 0;
    for (name, _) in inner.iter().map(|text| split_directive(text)) {
        if depth == 0 && (name == "endif" || name.starts_with("el")) {
            return false;
        }
        depth += i32::from(name.starts_with("if")) - i32::from(name == "endif");
    }
    last.starts_with("endif") && guard_macro(opening, definition).is_some()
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
        assert_eq!(include_lines(default)[0].conditions, ["!defined(X)"]);
    }
}
