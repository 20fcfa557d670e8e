//! The `#include` lines and the words of the files that the nodes list. Each file is read once.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;

use crate::bazel::{Workspace, normalised};
use crate::source::{directives, identifiers_in, included_path};

/// A header that is only tested for, that a macro holds for an `#include`, or whose line starts with a comment.
static OTHER_SPELLINGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:__has_include(?:_next)?\s*\(|#[ \t]*define[ \t]+\w+|\*/[ \t]*#[ \t]*include)[ \t]*["<]([^">\n]+)"#).expect("a valid pattern")
});

fn plain_spelling(spelling: &str) -> PathBuf {
    normalised(Path::new(spelling))
        .iter()
        .skip_while(|step| *step == "..")
        .collect()
}

pub struct FileText {
    text: String,
    /// From every branch of each `#if`, and without a leading `../`.
    pub includes: Vec<PathBuf>,
    /// A macro names one of its headers.
    pub has_computed_include: bool,
    words: OnceCell<HashSet<String>>,
}

impl FileText {
    fn new(text: String) -> Self {
        let (mut includes, mut has_computed_include) = (Vec::new(), false);
        for directive in directives(&text)
            .filter(|directive| directive.starts_with("include") || directive.starts_with("import"))
        {
            match included_path(&directive.replace("include_next", "include")) {
                Some(path) => includes.push(plain_spelling(path)),
                None => has_computed_include = true,
            }
        }
        includes.extend(
            OTHER_SPELLINGS
                .captures_iter(&text)
                .map(|found| plain_spelling(&found[1])),
        );
        Self {
            text,
            includes,
            has_computed_include,
            words: OnceCell::new(),
        }
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.text.contains(word)
            && self
                .words
                .get_or_init(|| identifiers_in(&self.text))
                .contains(word)
    }
}

pub struct Texts<'a> {
    workspace: &'a Workspace,
    known: RefCell<HashMap<PathBuf, Option<Rc<FileText>>>>,
}

impl<'a> Texts<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            known: RefCell::default(),
        }
    }

    /// `path` is as an action names it. `None` for a generated file that is only remote, and for one that cannot be read.
    pub fn of(&self, path: &Path) -> Option<Rc<FileText>> {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(path) {
            let real = self.workspace.locate(path);
            let text = real
                .is_file()
                .then(|| self.workspace.read_text(&real))
                .flatten();
            known.insert(
                path.to_owned(),
                text.map(|text| Rc::new(FileText::new(text))),
            );
        }
        known[path].clone()
    }

    /// Why one of these files cannot be searched. A renamed header is a link to another of them.
    pub fn why_unread<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Option<String> {
        let is_renamed = |path: &Path| path.iter().any(|step| step == "_virtual_includes");
        let path = paths
            .into_iter()
            .find(|path| !is_renamed(path) && self.of(path).is_none())?;
        Some(format!("{} is not on this machine", path.display()))
    }

    /// Whether one of the files that can be read has an identifier.
    pub fn mention<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>, word: &str) -> bool {
        paths
            .into_iter()
            .filter_map(|path| self.of(path))
            .any(|text| text.has_word(word))
    }
}
