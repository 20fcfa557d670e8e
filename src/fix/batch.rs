//! Makes several fixes in the texts of their files, and checks each file once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

use crate::bazel::Workspace;
use crate::bazel::edit::Draft;
use crate::bazel::starlark::{Evaluation, Purpose, evaluate};
use crate::diagnose::Edit;
use crate::label::Package;

/// One BUILD file, as it is before the batch.
pub struct Sheet {
    name: PathBuf,
    package: Package,
    text: String,
    /// Bazel reads BUILD files as Latin-1, so any bytes are valid. Read the same way, they all survive an edit.
    is_latin1: bool,
    evaluation: Evaluation,
    /// For each target, the position of the call that makes it.
    calls: HashMap<String, usize>,
}

impl Sheet {
    pub fn new(workspace: &Workspace, name: PathBuf, package: &Package, bytes: &[u8]) -> Self {
        let (text, is_latin1) = match std::str::from_utf8(bytes) {
            Ok(text) => (text.to_owned(), false),
            Err(_) => (encoding_rs::mem::decode_latin1(bytes).into_owned(), true),
        };
        let evaluation = evaluate(workspace, &package.target("BUILD"), &text, Purpose::Package);
        let declarations = evaluation.declarations.iter();
        let calls = declarations
            .filter_map(|target| Some((target.text("name")?.to_owned(), target.call?)))
            .collect();
        Self {
            name,
            package: package.clone(),
            text,
            is_latin1,
            evaluation,
            calls,
        }
    }

    fn call_of(&self, edit: &Edit) -> Result<usize> {
        if let Some(reason) = &self.evaluation.gap {
            anyhow::bail!("it cannot be read in full: {reason}");
        }
        ensure!(
            edit.subject.package == self.package,
            "it is the BUILD file of two packages"
        );
        self.calls
            .get(&*edit.subject.name)
            .copied()
            .with_context(|| format!("it has no call that makes {}", edit.subject))
    }

    fn is_sound(&self, draft: &Draft<'_>) -> bool {
        draft.is_sound(&self.evaluation)
            && (!self.is_latin1 || encoding_rs::mem::is_str_latin1(&draft.text()))
    }

    fn encode(&self, text: String) -> Vec<u8> {
        if self.is_latin1 {
            encoding_rs::mem::encode_latin1_lossy(&text).into_owned()
        } else {
            text.into_bytes()
        }
    }
}

/// A fix's edits, each with the path of its file.
pub type Placed<'a> = Vec<(PathBuf, &'a Edit)>;

pub struct Batch {
    /// For each fix, whether it changed any text.
    pub results: Vec<Result<bool>>,
    pub contents: BTreeMap<PathBuf, Vec<u8>>,
}

/// Each fix is made whole or not at all.
pub fn make_all(
    workspace: &Workspace,
    sheets: &BTreeMap<PathBuf, Sheet>,
    fixes: &[Placed<'_>],
) -> Batch {
    let mut drafts = Drafts::new(workspace, sheets, Checking::AtTheEnd);
    let mut results: Vec<_> = fixes.iter().map(|fix| drafts.make(fix)).collect();
    if !drafts
        .all
        .iter()
        .all(|(path, draft)| sheets[*path].is_sound(draft))
    {
        drafts = Drafts::new(workspace, sheets, Checking::EachFix);
        results = fixes.iter().map(|fix| drafts.make(fix)).collect();
    }
    let contents = drafts
        .all
        .into_iter()
        .map(|(path, draft)| (path.clone(), sheets[path].encode(draft.text())));
    Batch {
        results,
        contents: contents.collect(),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Checking {
    AtTheEnd,
    EachFix,
}

struct Drafts<'a> {
    sheets: &'a BTreeMap<PathBuf, Sheet>,
    all: BTreeMap<&'a PathBuf, Draft<'a>>,
    checking: Checking,
}

impl<'a> Drafts<'a> {
    fn new(
        workspace: &'a Workspace,
        sheets: &'a BTreeMap<PathBuf, Sheet>,
        checking: Checking,
    ) -> Self {
        let all = sheets.iter().map(|(path, sheet)| {
            (
                path,
                Draft::new(
                    workspace,
                    &sheet.package,
                    &sheet.text,
                    &sheet.evaluation.calls,
                ),
            )
        });
        Self {
            sheets,
            all: all.collect(),
            checking,
        }
    }

    fn make(&mut self, fix: &Placed<'_>) -> Result<bool> {
        let mut saved = Vec::new();
        for (path, edit) in fix {
            let sheet = &self.sheets[path];
            let call = sheet
                .call_of(edit)
                .with_context(|| format!("cannot edit {}", sheet.name.display()))?;
            saved.push((call, self.all[path].state_of(call)));
        }
        let mut has_changed = Ok(false);
        for ((path, edit), (call, _)) in fix.iter().zip(&saved) {
            has_changed = has_changed.and_then(|earlier| {
                let name = self.sheets[path].name.display();
                Ok(self
                    .make_edit(path, *call, edit)
                    .with_context(|| format!("cannot edit {name}"))?
                    || earlier)
            });
        }
        if has_changed.is_err() {
            for ((path, _), (call, state)) in fix.iter().zip(saved) {
                if let Some(draft) = self.all.get_mut(path) {
                    draft.restore(call, state);
                }
            }
        }
        has_changed
    }

    fn make_edit(&mut self, path: &PathBuf, call: usize, edit: &Edit) -> Result<bool> {
        let draft = self.all.get_mut(path).context("it is not open")?;
        let effect = draft.apply(call, &edit.subject, edit.attribute, &edit.change)?;
        ensure!(
            self.checking == Checking::AtTheEnd || self.sheets[path].is_sound(draft),
            "the edit would change other targets too, or does not fit its encoding"
        );
        Ok(effect.has_changed)
    }
}
