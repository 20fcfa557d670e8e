//! A BUILD file with edits made to some of its calls.
//!
//! An edit is tried on the file without its other targets, so that its cost does not grow with theirs.
//! `is_sound` then checks the whole file once.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow};

use super::effect::{Intent, differences};
use super::ways::ways_to_write;
use super::{Change, EditError, Value};
use crate::bazel::starlark::{
    Call, Declaration, Evaluation, Purpose, Surroundings, Values, evaluate,
};
use crate::label::{Label, Package};

/// What one edit came to.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub has_changed: bool,
    /// The call's argument that took it, unless that has no name.
    pub argument: Option<String>,
    /// The call's other targets that changed with it.
    pub siblings: Vec<Label>,
    /// Labels that a macro made from the new one, for targets that link nothing.
    pub derived: Vec<Label>,
    /// buildozer would make the same change of it.
    pub is_plain: bool,
}

#[derive(Clone, Default)]
pub struct RewrittenCall {
    text: String,
    requests: Vec<(Label, &'static str, Change)>,
    /// The one that took the latest change of each attribute.
    arguments: BTreeMap<&'static str, String>,
}

pub struct Draft<'a> {
    surroundings: &'a dyn Surroundings,
    package: &'a Package,
    original: &'a str,
    calls: &'a [Call],
    /// By position among the calls.
    rewritten: BTreeMap<usize, RewrittenCall>,
}

impl<'a> Draft<'a> {
    /// `calls` are what evaluating `original` gave.
    pub fn new(
        surroundings: &'a dyn Surroundings,
        package: &'a Package,
        original: &'a str,
        calls: &'a [Call],
    ) -> Self {
        Self {
            surroundings,
            package,
            original,
            calls,
            rewritten: BTreeMap::new(),
        }
    }

    /// Changes a target, which the call at `position` makes. A change that is already there changes nothing.
    pub fn apply(
        &mut self,
        position: usize,
        target: &Label,
        attribute: &'static str,
        change: &Change,
    ) -> Result<Effect, EditError> {
        let own = &self.calls[position];
        let mut others = self
            .rewritten
            .keys()
            .filter(|other| **other != position)
            .map(|other| &self.calls[*other]);
        if own.in_loop {
            return Err(anyhow!("a loop makes {}", target.name).into());
        }
        if !own.is_statement && others.any(|other| overlap(other, own)) {
            return Err(anyhow!("its call is inside another that is edited").into());
        }
        let (head, tail) = self.context(own);
        let text = format!("{head}{}{tail}", self.text_of(position));
        let intent = Intent {
            surroundings: self.surroundings,
            target,
            attribute,
            change,
        };
        let before = self.run(&text);
        if let Some(reason) = &before.gap {
            return Err(anyhow!("it cannot be read in full: {reason}").into());
        }
        let (declaration, call) = find(&before, target)?;
        if intent.is_met_by(declaration) {
            let earlier = self.rewritten.get(&position);
            let same = earlier.and_then(|call| call.arguments.get(attribute));
            return Ok(Effect {
                is_plain: true,
                argument: same.cloned(),
                ..Effect::default()
            });
        }
        if let Some(item) = intent.clash_in(declaration) {
            return Err(anyhow!("{item} is already there under a condition").into());
        }
        let mut best: Option<(Effect, String)> = None;
        let mut refusal = EditError::NoEffect;
        for way in ways_to_write(&intent, &text, call, !declaration.stack.is_empty())? {
            let after = self.run(&way.text);
            if after.errors.len() > before.errors.len()
                || !find(&after, target).is_ok_and(|(new, _)| intent.is_met_by(new))
                || inner_lists(&after) > inner_lists(&before)
            {
                continue;
            }
            if sums_with_none(&after) > sums_with_none(&before) {
                refusal = anyhow!("it is a select() that starts with an arm of None").into();
                continue;
            }
            refusal = EditError::SideEffects;
            let Some(effect) = intent.effect(&before, &after, declaration.call) else {
                continue;
            };
            if best
                .as_ref()
                .is_none_or(|(known, _)| effect.siblings.len() < known.siblings.len())
            {
                let is_alone = effect.siblings.is_empty();
                best = Some((
                    Effect {
                        argument: way.argument,
                        is_plain: way.is_plain,
                        ..effect
                    },
                    way.text,
                ));
                if is_alone {
                    break;
                }
            }
        }
        let (effect, text) = best.ok_or(refusal)?;
        let new = text
            .strip_prefix(&head)
            .and_then(|text| text.strip_suffix(&tail))
            .context("another call makes it")?;
        let call = self.rewritten.entry(position).or_default();
        call.text = new.to_owned();
        call.requests
            .push((target.clone(), attribute, change.clone()));
        call.arguments
            .extend(effect.argument.clone().map(|name| (attribute, name)));
        Ok(effect)
    }

    /// With `restore`, this takes edits back.
    pub fn state_of(&self, position: usize) -> Option<RewrittenCall> {
        self.rewritten.get(&position).cloned()
    }

    pub fn restore(&mut self, position: usize, state: Option<RewrittenCall>) {
        match state {
            Some(call) => self.rewritten.insert(position, call),
            None => self.rewritten.remove(&position),
        };
    }

    fn text_of(&self, position: usize) -> &str {
        match self.rewritten.get(&position) {
            Some(call) => &call.text,
            None => &self.original[self.calls[position].span.clone()],
        }
    }

    /// The text before and after a call, without the other statements that only declare targets.
    fn context(&self, own: &Call) -> (String, String) {
        let (mut head, mut tail, mut next) = (String::new(), String::new(), 0);
        let is_left_out = |call: &&Call| {
            call.declares
                && call.is_whole_statement
                && !overlap(call, own)
                && !self.shares_line(call)
        };
        let (earlier, later): (Vec<_>, Vec<_>) = self
            .calls
            .iter()
            .filter(is_left_out)
            .partition(|call| call.span.start < own.span.start);
        for call in earlier {
            push_statements(&mut head, &self.original[next..call.span.start]);
            next = call.span.end;
        }
        head += &self.original[next..own.span.start];
        tail += &self.original[own.span.end
            ..later
                .first()
                .map_or(self.original.len(), |call| call.span.start)];
        for (index, call) in later.iter().enumerate() {
            let end = later
                .get(index + 1)
                .map_or(self.original.len(), |call| call.span.start);
            push_statements(&mut tail, &self.original[call.span.end..end]);
        }
        (head, tail)
    }

    fn shares_line(&self, call: &Call) -> bool {
        self.original[..call.span.start]
            .trim_end_matches(' ')
            .ends_with(';')
            || self.original[call.span.end..]
                .trim_start_matches(' ')
                .starts_with(';')
    }

    fn run(&self, text: &str) -> Evaluation {
        evaluate(
            self.surroundings,
            &self.package.target("BUILD"),
            text,
            Purpose::Package,
        )
    }

    pub fn text(&self) -> String {
        let mut positions: Vec<_> = self.rewritten.keys().copied().collect();
        positions.sort_by_key(|position| self.calls[*position].span.start);
        let (mut text, mut next) = (String::new(), 0);
        for position in positions {
            let span = &self.calls[position].span;
            text += &self.original[next..span.start];
            text += self.text_of(position);
            next = span.end;
        }
        text + &self.original[next..]
    }

    pub fn evaluate_original(&self) -> Evaluation {
        self.run(self.original)
    }

    /// Whether, in the whole file, the edits explain all that differs from `before`.
    pub fn is_sound(&self, before: &Evaluation) -> bool {
        let after = self.run(&self.text());
        let Some(differences) = differences(before, &after) else {
            return false;
        };
        let mut files = Vec::new();
        for (_, attribute, change) in self.rewritten.values().flat_map(|call| &call.requests) {
            if let Change::Add(Value::Text(file)) = change
                && *attribute != "linkopts"
            {
                files.push(file.as_str());
            }
        }
        differences.iter().all(|difference| {
            let call = difference
                .old
                .call
                .and_then(|position| self.rewritten.get(&position));
            let requests = call.iter().flat_map(|call| &call.requests);
            let intents: Vec<_> = requests
                .map(|(target, attribute, change)| Intent {
                    surroundings: self.surroundings,
                    target,
                    attribute,
                    change,
                })
                .collect();
            difference.is_explained_by(&intents) || difference.only_echoes(&files)
        })
    }
}

fn all_values(evaluation: &Evaluation) -> impl Iterator<Item = &Values> {
    let declarations = evaluation.declarations.iter();
    declarations.flat_map(|declaration| declaration.attributes.values())
}

fn sums_with_none(evaluation: &Evaluation) -> usize {
    let all = all_values(evaluation);
    all.map(|values| usize::from(values.sums_with_none)).sum()
}

/// A macro makes one of a list that it is given where it takes a single label.
fn inner_lists(evaluation: &Evaluation) -> usize {
    let all = all_values(evaluation);
    all.filter(|values| values.has_inner_list).count()
}

fn overlap(left: &Call, right: &Call) -> bool {
    left.span.start < right.span.end && right.span.start < left.span.end
}

fn push_statements(text: &mut String, between_calls: &str) {
    if !between_calls.trim_start().is_empty() {
        text.push_str(between_calls);
    }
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
    found.with_context(|| format!("it has no call that makes {} by itself", target.name))
}
