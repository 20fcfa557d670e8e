//! What a file declares while it runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use starlark::eval::{Arguments, Evaluator};
use starlark::values::ProvidesStaticType;

use super::convert::to_values;
use super::glob::Folders;
use super::limits::{charge, has_guessed};
use super::statements::{FilePoint, length};
use super::values::WrittenCall;
use super::{Call, RuleClass, Surroundings, Values};
use crate::label::{Label, Repository};

pub type Attributes = BTreeMap<String, Values>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A BUILD file.
    Package,
    /// MODULE.bazel, WORKSPACE or REPO.bazel, in which any call may say something.
    Repository,
    /// A `.bzl` file.
    Library,
}

/// How far a declaration can be trusted, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Evaluated,
    /// An opaque value chose a branch on the way to it, or the macro failed after making it.
    Assumed,
    /// These are the arguments of something that could not be read.
    Arguments,
}

/// One call of a rule.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub rule: Arc<RuleClass>,
    pub attributes: Attributes,
    pub positional: Values,
    pub basis: Basis,
    /// The position among the file's calls of the one that led here.
    pub call: Option<usize>,
    /// The calls in `.bzl` files between that and the rule, the outermost first.
    pub stack: Vec<FilePoint>,
    /// The file that defines the symbolic macro that it is in.
    pub symbolic_macro: Option<Label>,
}

impl Declaration {
    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute)?.single()
    }
}

#[derive(Debug, Default)]
pub struct Evaluation {
    pub calls: Vec<Call>,
    pub declarations: Vec<Declaration>,
    /// The arguments of `package()`.
    pub defaults: Option<Attributes>,
    pub exported_files: Values,
    /// One for each `exports_files()`.
    pub export_visibilities: Vec<Values>,
    /// The files that a `glob()` matched and then excluded.
    pub excluded_files: Vec<String>,
    /// The compiled files that a `glob()` gave.
    pub globbed_sources: Vec<String>,
    /// It came to a `fail()`, by no guess.
    pub has_failed: bool,
    /// For each `glob()` with a pattern that matched nothing, its `allow_empty`.
    pub empty_globs: Vec<Option<bool>>,
    /// The `.bzl` files that it loads itself.
    pub loads: Vec<Label>,
    /// Something that could not be read or run may have declared more.
    pub may_hold_more: bool,
    /// A macro asked for the targets before it, so that an edit of those may change its own.
    pub reads_rules: bool,
    /// Something that could not be read may have called `package()`.
    pub may_set_defaults: bool,
    /// What went wrong, at the cost of one statement each.
    pub errors: Vec<String>,
    /// Why part of the file was not run at all: a syntax error or a limit.
    pub gap: Option<String>,
}

impl Evaluation {
    /// An argument of `package()`, or else of the repository's `repo()`.
    pub fn default_of<'a>(
        &'a self,
        name: &str,
        repository: &Repository,
        surroundings: &'a dyn Surroundings,
    ) -> Option<&'a Values> {
        let own = self.defaults.as_ref().and_then(|own| own.get(name));
        own.or(surroundings.repository_default(repository, name))
    }
}

#[derive(ProvidesStaticType)]
pub struct Recorder<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub file: Label,
    pub purpose: Purpose,
    pub evaluation: RefCell<Evaluation>,
    /// The position of the declaration of each name.
    pub names: RefCell<HashMap<String, usize>>,
    /// The defining files of the symbolic macros that are running, the innermost last.
    pub symbolic_macros: RefCell<Vec<Label>>,
    pub folders: Folders,
}

impl<'a> Recorder<'a> {
    pub fn new(surroundings: &'a dyn Surroundings, file: &Label, purpose: Purpose) -> Self {
        Self {
            surroundings,
            file: file.clone(),
            purpose,
            evaluation: RefCell::default(),
            names: RefCell::default(),
            symbolic_macros: RefCell::default(),
            folders: Folders::default(),
        }
    }

    pub fn of<'r>(evaluator: &Evaluator<'_, 'r, 'a>) -> Result<&'r Self> {
        evaluator
            .extra
            .and_then(|extra| extra.downcast_ref())
            .context("no file is being evaluated")
    }

    pub fn takes_any_call(&self) -> bool {
        self.purpose == Purpose::Repository
    }

    pub fn declare<'v>(
        &self,
        rule: &Arc<RuleClass>,
        arguments: &Arguments<'v, '_>,
        evaluator: &Evaluator<'v, '_, '_>,
    ) -> starlark::Result<()> {
        if self.purpose == Purpose::Library {
            return Ok(());
        }
        let mut positional = Values::default();
        for value in arguments.positions(evaluator.heap())? {
            positional.extend(&to_values(value)?);
        }
        let (call, stack) = self.call_stack(evaluator);
        let modules = self.surroundings.modules();
        let basis = if rule.is_unread {
            Basis::Arguments
        } else if has_guessed() || stack.iter().any(|frame| modules.has_guessed(&frame.file)) {
            Basis::Assumed
        } else {
            Basis::Evaluated
        };
        charge(size_of::<Declaration>() + stack.len() * size_of::<FilePoint>())?;
        self.add(Declaration {
            rule: rule.clone(),
            attributes: attributes(arguments)?,
            positional,
            basis,
            call,
            stack,
            symbolic_macro: self.symbolic_macros.borrow().last().cloned(),
        });
        Ok(())
    }

    pub fn add(&self, declaration: Declaration) {
        self.surroundings.learn(&declaration);
        let mut evaluation = self.evaluation.borrow_mut();
        if let Some(position) = declaration.call {
            evaluation.calls[position].declares = true;
        }
        let name = declaration.text("name");
        evaluation.may_hold_more |= name.is_none() || declaration.basis != Basis::Evaluated;
        if let Some(name) = name {
            let position = evaluation.declarations.len();
            let mut names = self.names.borrow_mut();
            let known = names.entry(name.to_owned()).or_insert(position);
            // An unread function that is handed a target's name need not be what declares it.
            if *known != position
                && evaluation.declarations[*known].basis == Basis::Arguments
                && declaration.basis != Basis::Arguments
            {
                *known = position;
            }
        }
        evaluation.declarations.push(declaration);
    }

    /// A function that could not be read and is given no name may still be a macro.
    pub fn note_unread_call<'k>(
        &self,
        mut keywords: impl Iterator<Item = &'k str>,
        evaluator: &Evaluator<'_, '_, '_>,
    ) {
        let (call, stack) = self.call_stack(evaluator);
        let mut evaluation = self.evaluation.borrow_mut();
        let stands_alone =
            stack.is_empty() && call.is_some_and(|call| evaluation.calls[call].is_statement);
        // `package()` has to come before any rule.
        evaluation.may_set_defaults |= stands_alone && evaluation.declarations.is_empty();
        evaluation.may_hold_more |=
            stands_alone || keywords.any(|keyword| matches!(keyword, "srcs" | "hdrs" | "deps"));
    }

    /// Notes the attributes of a symbolic macro that the BUILD file itself calls.
    pub fn note_parameters(
        &self,
        names: Vec<String>,
        texts: Vec<String>,
        evaluator: &Evaluator<'_, '_, '_>,
    ) {
        if let (Some(call), stack) = self.call_stack(evaluator)
            && stack.is_empty()
        {
            let call = &mut self.evaluation.borrow_mut().calls[call];
            (call.parameters, call.text_parameters) = (names, texts);
        }
    }

    /// The expression in the BUILD file that is being worked out, unless that is a whole macro's call.
    pub fn written_call(&self, evaluator: &Evaluator<'_, '_, '_>) -> Option<Arc<WrittenCall>> {
        let (call, _) = self.call_stack(evaluator);
        let call = &self.evaluation.borrow().calls[call?];
        if call.is_statement {
            return None;
        }
        Some(Arc::new(WrittenCall {
            function: call.function.clone(),
            positions: call.positions,
            keywords: call.arguments.keys().cloned().collect(),
            line: call.line,
        }))
    }

    fn call_stack(&self, evaluator: &Evaluator<'_, '_, '_>) -> (Option<usize>, Vec<FilePoint>) {
        let (mut call, mut stack) = (None, Vec::new());
        let mut function = String::new();
        for frame in evaluator.call_stack().into_frames() {
            let Some((place, origin)) = frame
                .location
                .and_then(|place| FilePoint::of(&place).map(|origin| (place, origin)))
            else {
                continue;
            };
            if origin.file != self.file {
                stack.push(origin);
            } else if call.is_none() {
                call = self.call_at(origin.offset, length(&place));
                function = frame.name;
            }
        }
        // A symbolic macro's frame is the prelude's.
        if let Some(position) =
            call.filter(|_| !stack.is_empty() && self.symbolic_macros.borrow().is_empty())
        {
            self.evaluation.borrow_mut().calls[position].macro_name = Some(function);
        }
        (call, stack)
    }

    /// The running statement's calls are the last.
    pub fn call_at(&self, start: usize, length: usize) -> Option<usize> {
        self.evaluation
            .borrow()
            .calls
            .iter()
            .rposition(|call| call.span == (start..start + length))
    }
}

/// An argument that is `None` counts as not given.
pub fn attributes(arguments: &Arguments<'_, '_>) -> starlark::Result<Attributes> {
    let mut attributes = Attributes::new();
    for (name, value) in arguments.names_map()? {
        if !value.is_none() {
            attributes.insert(name.as_str().to_owned(), to_values(value)?);
        }
    }
    Ok(attributes)
}
