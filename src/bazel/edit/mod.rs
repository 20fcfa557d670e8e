//! Edits one attribute of one target, and proves the edit by evaluating the new text.

mod add;
mod attribute;
mod change;
mod effect;
mod order;
mod sequence;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;

use anyhow::{Context, anyhow};

use self::attribute::AttributeEditor;
pub use self::change::{Change, Proviso, Value};
use self::effect::Intent;
use super::starlark::{Call, Declaration, Evaluation, Purpose, Surroundings, evaluate};
use crate::label::Label;

#[derive(Debug)]
pub enum EditError {
    /// No way of writing it gives the target that value and leaves all else as it is.
    NoEffect,
    Text(anyhow::Error),
}

impl From<anyhow::Error> for EditError {
    fn from(error: anyhow::Error) -> Self {
        Self::Text(error)
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEffect => write!(
                out,
                "evaluating the edited file does not give that change alone"
            ),
            Self::Text(error) => write!(out, "{error:#}"),
        }
    }
}

impl std::error::Error for EditError {}

/// The text of a BUILD file with the change made to `target`. A change that is already there changes nothing.
pub fn apply(
    surroundings: &dyn Surroundings,
    text: &str,
    target: &Label,
    attribute: &str,
    change: &Change,
) -> Result<String, EditError> {
    let intent = Intent {
        surroundings,
        target,
        attribute,
        change,
    };
    let before = run(&intent, text);
    if let Some(reason) = &before.gap {
        return Err(anyhow!("it cannot be read in full: {reason}").into());
    }
    let (declaration, call) = find(&before, target)?;
    if intent.is_met_by(declaration) {
        return Ok(text.to_owned());
    }
    if call.in_loop {
        return Err(anyhow!("a loop makes {}", target.name).into());
    }
    if let Some(item) = intent.clash_in(declaration) {
        return Err(anyhow!("{item} is already there under a condition").into());
    }
    for edited in candidates(&intent, text, call)? {
        if intent.is_all_that_differs(&before, &run(&intent, &edited), declaration.call) {
            return Ok(edited);
        }
    }
    Err(EditError::NoEffect)
}

/// Whether `apply` would succeed, tried on the file without its other targets. `calls` are the file's.
pub fn rehearse(
    surroundings: &dyn Surroundings,
    text: &str,
    calls: &[Call],
    own: &Call,
    target: &Label,
    attribute: &str,
    change: &Change,
) -> Result<(), EditError> {
    let mut others: Vec<_> = calls
        .iter()
        .filter(|call| {
            call.is_statement && !call.in_loop && call.name.is_some() && call.span != own.span
        })
        .collect();
    others.sort_by_key(|call| call.span.start);
    let (mut short, mut next) = (String::new(), 0);
    for call in others {
        short += &text[next..call.span.start];
        short += "None";
        next = call.span.end;
    }
    short += &text[next..];
    // A dep that moves out of a condition is removed first.
    if let Change::Add(Value::Label(label)) = change
        && let Ok(without) = apply(
            surroundings,
            &short,
            target,
            attribute,
            &Change::Remove(label.clone()),
        )
    {
        short = without;
    }
    apply(surroundings, &short, target, attribute, change).map(drop)
}

fn run(intent: &Intent<'_>, text: &str) -> Evaluation {
    evaluate(
        intent.surroundings,
        &intent.target.package.target("BUILD"),
        text,
        Purpose::Package,
    )
}

fn find<'e>(
    evaluation: &'e Evaluation,
    target: &Label,
) -> anyhow::Result<(&'e Declaration, &'e Call)> {
    let declaration = evaluation
        .declarations
        .iter()
        .find(|declaration| declaration.text("name") == Some(&target.name));
    let found = declaration
        .and_then(|declaration| Some((declaration, &evaluation.calls[declaration.call?])));
    found.with_context(|| format!("it has no call that makes {}", target.name))
}

/// The ways to write the change, the most natural first.
fn candidates(intent: &Intent<'_>, text: &str, call: &Call) -> anyhow::Result<Vec<String>> {
    let tree = tree::parse(text)?;
    anyhow::ensure!(
        !tree.root_node().has_error(),
        "it has syntax that linkdoc cannot edit"
    );
    let editor = AttributeEditor::new(intent, text, &tree, call)?;
    let ways = match intent.change {
        Change::SetTrue => vec![editor.set_true()?],
        Change::Add(new) => vec![editor.add(new)?],
        Change::AddUnder(label, proviso) => editor.add_under(label, proviso)?,
        Change::Remove(_) => return Ok(vec![without(intent, text, call)?]),
    };
    Ok(ways
        .into_iter()
        .map(|splices| sequence::splice(text, splices))
        .collect())
}

/// It may stand in several branches.
fn without(intent: &Intent<'_>, text: &str, call: &Call) -> anyhow::Result<String> {
    let (mut text, mut call) = (text.to_owned(), call.clone());
    loop {
        let tree = tree::parse(&text)?;
        let Some(splices) = AttributeEditor::new(intent, &text, &tree, &call)?.remove_once() else {
            return Ok(text);
        };
        let shorter = sequence::splice(&text, splices);
        call.span.end -= text.len() - shorter.len();
        text = shorter;
    }
}
