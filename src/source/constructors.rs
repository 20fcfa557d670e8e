//! Functions that an attribute has run before `main`, or after it.

use std::sync::LazyLock;

use regex::Regex;

use super::Sources;
use super::tokens::{Class, directives, join, split_directive, tokenize};
use crate::label::SourcePath;

/// Of both attributes' names.
const COMMON_PART: &str = "structor";

impl Sources<'_> {
    /// Whether a file has the attribute, or uses a macro of its headers that does.
    pub fn may_mark_constructor(&self, file: &SourcePath) -> bool {
        let Some(text) = self.text(file) else {
            return true;
        };
        let is_used = |name: String| self.mentions(file, &name, ..) == Some(true);
        let headers = self.included_by(file).into_iter();
        let mut texts = headers.filter_map(|header| self.text(header));
        has_attribute(&text)
            || !marking_macros(&text).is_empty()
            || texts.any(|header| marking_macros(&header).into_iter().any(is_used))
    }
}

fn marking_macros(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    if text.contains(COMMON_PART) {
        for (kind, rest) in directives(text).map(split_directive) {
            if kind == "define" && has_attribute(rest) {
                names.extend(tokenize(rest).next().map(|name| name.text.into_owned()));
            }
        }
    }
    names
}

/// Outside comments and directives.
fn has_attribute(text: &str) -> bool {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        // In an attribute's list, or alone in a macro's call.
        let start = r"(?:(?i-u:attribute|\[\[)[^;{}]*?[(,:\[]|\()";
        let word = r"\s*(?:__)?(?:con|de)structor(?:__)?\s*[(),\]#A-Z_\\]";
        Regex::new(&[start, word].concat()).expect("a valid pattern")
    });
    let code = tokenize(text).filter(|token| token.class != Class::Directive);
    text.contains(COMMON_PART) && ATTRIBUTE.is_match(&join(&Vec::from_iter(code)))
}
