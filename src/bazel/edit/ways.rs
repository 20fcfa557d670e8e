//! The ways in which one change can be written into a call.

use anyhow::{Result, ensure};

use super::attribute::AttributeEditor;
use super::effect::Intent;
use super::sequence::{Splice, splice};
use super::{Change, Value, tree};
use crate::bazel::starlark::Call;

pub struct Way {
    /// Of the whole file.
    pub text: String,
    pub argument: Option<String>,
    /// buildozer would make the same change of it.
    pub is_plain: bool,
}

/// The most natural first. A macro may take the value under any name, or under none.
pub fn ways_to_write(
    intent: &Intent<'_>,
    text: &str,
    call: &Call,
    is_macro: bool,
) -> Result<Vec<Way>> {
    let tree = tree::parse(text)?;
    ensure!(
        !tree.root_node().has_error(),
        "it has syntax that linkdoc cannot edit"
    );
    let own = AttributeEditor::new(intent, text, &tree, call, intent.attribute)?;
    if !is_macro {
        return ways_in(&own);
    }
    let mut names = vec![intent.attribute];
    let public = call.parameters.iter().filter(|name| !name.starts_with('_'));
    for name in call.arguments.keys().chain(public) {
        if name != "name" && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let mut ways = Vec::new();
    for name in names {
        // Another argument may do where this one cannot be written.
        if let Ok(more) = ways_in(&AttributeEditor::new(intent, text, &tree, call, name)?) {
            ways.extend(more);
        }
    }
    if let Change::Add(new) = intent.change {
        ways.extend(own.add_to_unnamed(new).into_iter().map(|splices| Way {
            text: splice(text, splices),
            argument: None,
            is_plain: false,
        }));
    }
    Ok(ways)
}

fn ways_in(editor: &AttributeEditor<'_>) -> Result<Vec<Way>> {
    let adds_label = matches!(
        editor.intent.change,
        Change::Add(Value::Label(_)) | Change::AddUnder(..)
    );
    // As in `["//a"] if STATIC else []`. Bazel would refuse it twice, in the builds that take that branch.
    ensure!(
        !(adds_label && editor.has_written_mention()),
        "it is there already, in a part that this build leaves out"
    );
    let all: Vec<Vec<Splice>> = match editor.intent.change {
        Change::SetTrue => vec![editor.set_true()?],
        Change::Add(new) => vec![editor.add(new)?],
        Change::AddUnder(label, proviso) => editor.add_under(label, proviso)?,
        Change::Remove(_) => Vec::new(),
    };
    let mut texts: Vec<_> = all
        .into_iter()
        .map(|splices| splice(editor.text, splices))
        .collect();
    if let Change::Remove(_) = editor.intent.change {
        texts.push(without(editor)?);
    }
    let is_plain = editor.suits_buildozer();
    Ok(texts
        .into_iter()
        .map(|text| Way {
            text,
            argument: Some(editor.attribute.to_owned()),
            is_plain,
        })
        .collect())
}

/// The label may stand in several branches.
fn without(editor: &AttributeEditor<'_>) -> Result<String> {
    let (mut text, mut call) = (editor.text.to_owned(), editor.call.clone());
    loop {
        let tree = tree::parse(&text)?;
        let Some(splices) =
            AttributeEditor::new(editor.intent, &text, &tree, &call, editor.attribute)?
                .remove_once()
        else {
            return Ok(text);
        };
        let shorter = splice(&text, splices);
        call.span.end -= text.len() - shorter.len();
        text = shorter;
    }
}
