//! Runs a file, statement by statement.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use starlark::environment::Module;
use starlark::eval::Evaluator;
use starlark::syntax::AstModule;
use starlark::values::Value;
use starlark_syntax::syntax::ast::StmtP;
use starlark_syntax::syntax::top_level_stmts::top_level_stmts;

use super::calls::calls_in;
use super::globals::{GLOBALS, parameters};
use super::guesses::GuessedNames;
use super::limits::{self, Meter, on_deep_stack};
use super::modules::{self, Library};
use super::opaque::Opaque;
use super::operators::OPERATORS;
use super::record::Recorder;
use super::statements::{FilePoint, Statement, assigned_names, free_names, length, split};
use super::{Attributes, Basis, Declaration, Evaluation, Purpose, RuleClass, Surroundings, Values};
use crate::label::{Label, Package};

/// How many of a statement's functions may fail before it is given up.
const MAX_RETRIES: usize = 4;

#[derive(Clone)]
pub struct Load {
    written: String,
    pub file: Option<Label>,
    /// Each name here, with its name there.
    pub symbols: Vec<(String, String)>,
}

enum TopLevel {
    Load(Load),
    Run(Statement, Box<AstModule>),
}

/// A parsed file.
pub struct Program {
    steps: Vec<TopLevel>,
    syntax_error: Option<String>,
}

impl Program {
    pub fn parse(surroundings: &dyn Surroundings, file: &Label, text: &str) -> Self {
        let (statements, mut syntax_error) = split(file, text);
        let mut steps = Vec::new();
        for statement in statements {
            let tree = match statement.parse() {
                Ok(tree) => tree,
                Err(error) => {
                    syntax_error.get_or_insert(error);
                    continue;
                }
            };
            let mut loads = Vec::new();
            for inner in top_level_stmts(tree.statement()) {
                if let StmtP::Load(load) = &inner.node {
                    let symbols = load
                        .args
                        .iter()
                        .map(|symbol| (symbol.local.ident.clone(), symbol.their.node.clone()));
                    let written = load.module.node.clone();
                    loads.push(TopLevel::Load(Load {
                        file: surroundings.label(&written, &file.package),
                        written,
                        symbols: symbols.collect(),
                    }));
                }
            }
            if loads.is_empty() {
                steps.push(TopLevel::Run(statement, Box::new(tree)));
            }
            steps.append(&mut loads);
        }
        Self {
            steps,
            syntax_error,
        }
    }

    pub fn loads(&self) -> impl Iterator<Item = &Load> {
        self.steps.iter().filter_map(|step| match step {
            TopLevel::Load(load) => Some(load),
            TopLevel::Run(..) => None,
        })
    }
}

/// Runs the text of a BUILD or repository file.
pub fn evaluate(
    surroundings: &dyn Surroundings,
    file: &Label,
    text: &str,
    purpose: Purpose,
) -> Evaluation {
    on_deep_stack(|| {
        let _meter = Meter::start(file.as_source().to_string());
        let recorder = Recorder::new(surroundings, file, purpose);
        let mut program = Program::parse(surroundings, file, text);
        if purpose == Purpose::Package {
            program.steps.splice(..0, prelude_loads(surroundings, file));
        }
        Module::with_temp_heap(|module| run(&recorder, &module, program));
        let names = recorder.names.into_inner();
        let mut evaluation = recorder.evaluation.into_inner();
        if purpose == Purpose::Package {
            let all = std::mem::take(&mut evaluation.declarations)
                .into_iter()
                .enumerate();
            for (position, declaration) in all {
                if declaration
                    .text("name")
                    .is_some_and(|name| names[name] == position)
                {
                    evaluation.declarations.push(declaration);
                }
            }
        }
        evaluation
    })
}

/// What a repository's `prelude_bazel` loads for each of its BUILD files.
fn prelude_loads(surroundings: &dyn Surroundings, file: &Label) -> Vec<TopLevel> {
    let prelude =
        Package::new(&file.package.repository, "tools/build_rules").target("prelude_bazel");
    let Some(path) = surroundings
        .root(&file.package.repository)
        .map(|root| root.join(prelude.as_source().path))
    else {
        return Vec::new();
    };
    let program = modules::read(surroundings, &prelude, &path);
    program
        .iter()
        .flat_map(Program::loads)
        .cloned()
        .map(TopLevel::Load)
        .collect()
}

/// Runs a `.bzl` file whose loads have been prepared.
pub fn run_library(
    surroundings: &dyn Surroundings,
    file: &Label,
    path: &Path,
    program: Program,
) -> Option<Library> {
    let _meter = Meter::start(file.as_source().to_string());
    let recorder = Recorder::new(surroundings, file, Purpose::Library);
    // Freezing compiles each function again, with the file's constants in place.
    let (names, has_guessed, frozen) = Module::with_temp_heap(|module| {
        let names = run(&recorder, &module, program);
        (names, limits::take_guess(), module.freeze())
    });
    let evaluation = recorder.evaluation.into_inner();
    if let Some(reason) = evaluation.gap {
        surroundings.gaps().record_unread(path, reason);
    }
    match frozen {
        Ok(values) => Some(Library {
            values,
            loads: evaluation.loads,
            has_guessed: has_guessed || limits::has_guessed(),
            guessed_names: names.finish(limits::has_guessed()),
        }),
        Err(error) => {
            surroundings
                .gaps()
                .record_unread(path, starlark::Error::from(error).without_diagnostic());
            None
        }
    }
}

fn run<'v>(recorder: &Recorder<'_>, module: &Module<'v>, program: Program) -> GuessedNames {
    let mut evaluator = Evaluator::new(module);
    evaluator.extra = Some(recorder);
    let mut runner = Runner {
        recorder,
        module,
        evaluator,
        defined_here: BTreeSet::new(),
        known: BTreeSet::new(),
        has_guessed_variable: false,
        names: GuessedNames::default(),
    };
    if recorder.purpose == Purpose::Library {
        for step in &program.steps {
            if let TopLevel::Run(_, tree) = step {
                runner.defined_here.extend(assigned_names(tree));
            }
        }
    }
    let limit = runner.run_all(program.steps).err();
    let mut evaluation = recorder.evaluation.borrow_mut();
    evaluation.gap = limit.or(program.syntax_error);
    evaluation.may_hold_more |= evaluation.gap.is_some() || !evaluation.errors.is_empty();
    runner.names
}

struct Runner<'v, 'a, 'e> {
    recorder: &'a Recorder<'e>,
    module: &'a Module<'v>,
    evaluator: Evaluator<'v, 'a, 'e>,
    /// A function may use a name that its file defines further down, and that may hide a global.
    defined_here: BTreeSet<String>,
    /// The names that have a value. The module does not tell of those that start with `_`.
    known: BTreeSet<String>,
    has_guessed_variable: bool,
    names: GuessedNames,
}

impl<'v> Runner<'v, '_, '_> {
    /// Fails with the limit that stopped it.
    fn run_all(&mut self, steps: Vec<TopLevel>) -> Result<(), String> {
        limits::apply(&mut self.evaluator).map_err(|error| error.to_string())?;
        for step in steps {
            match step {
                TopLevel::Load(load) => self.load(load),
                TopLevel::Run(statement, tree) => self.run_statement(&statement, *tree)?,
            }
        }
        Ok(())
    }

    fn load(&mut self, mut load: Load) {
        let Recorder {
            surroundings,
            file,
            purpose,
            ..
        } = self.recorder;
        if *purpose == Purpose::Repository {
            // The statements before it may have declared its repository.
            load.file = surroundings.label(&load.written, &file.package);
        }
        if *purpose != Purpose::Library {
            modules::prepare(*surroundings, &load, &mut Vec::new());
        }
        for (here, there) in &load.symbols {
            self.known.insert(here.clone());
            let value = modules::symbol(*surroundings, load.file.as_ref(), there, self.module);
            self.module.set(here, value);
            if Opaque::from_value(value).is_some() {
                self.names.opaque.insert(here.clone());
            } else if let Some(file) = &load.file
                && surroundings.modules().is_guessed(file, there)
            {
                self.names.guessed.insert(here.clone());
            }
        }
        self.recorder
            .evaluation
            .borrow_mut()
            .loads
            .extend(load.file);
    }

    fn make_opaque(&self, name: &str) {
        self.module
            .set(name, self.module.heap().alloc(Opaque::named(name)));
    }

    fn run_statement(&mut self, statement: &Statement, tree: AstModule) -> Result<(), String> {
        let read: BTreeSet<_> = free_names(&tree).into_iter().map(str::to_owned).collect();
        for name in &read {
            if !self.known.contains(name)
                && (self.defined_here.contains(name) || global(name).is_none())
            {
                self.make_opaque(name);
                self.known.insert(name.to_owned());
            }
        }
        let is_library = self.recorder.purpose == Purpose::Library;
        // A library's guesses are told apart by statement. Any other file takes on those of the names that it reads.
        let had_guessed = is_library && limits::take_guess();
        if !is_library && !read.is_disjoint(&self.names.guessed) {
            limits::guess();
        }
        let assigned = assigned_names(&tree);
        let (first_call, first_declaration) = {
            let mut evaluation = self.recorder.evaluation.borrow_mut();
            let firsts = (evaluation.calls.len(), evaluation.declarations.len());
            if !is_library {
                for mut call in calls_in(statement, &tree) {
                    call.parameters =
                        self.module
                            .get(&call.function)
                            .map_or_else(Vec::new, |function| {
                                parameters(function)
                                    .into_iter()
                                    .map(|(name, _)| name)
                                    .collect()
                            });
                    evaluation.calls.push(call);
                }
            }
            firsts
        };
        let has_run = match self.attempt(tree)? {
            None => true,
            Some(error) => {
                let description = statement.describe(&error);
                tracing::debug!("in {}, {description}", self.recorder.file.as_source());
                let mut evaluation = self.recorder.evaluation.borrow_mut();
                evaluation.errors.push(description);
                evaluation.has_failed |=
                    matches!(error.kind(), starlark::ErrorKind::Fail(_)) && !limits::has_guessed();
                for declaration in &mut evaluation.declarations[first_declaration..] {
                    declaration.basis = declaration.basis.max(Basis::Assumed);
                }
                drop(evaluation);
                self.retry(statement, error)?
            }
        };
        if !has_run {
            for name in &assigned {
                self.make_opaque(name);
            }
            self.declare_by_name(first_call);
        }
        if is_library {
            // One that assigns nothing changes what it reads, as `SRCS.extend(...)` does.
            let changed = if assigned.is_empty() {
                &read & &self.defined_here
            } else {
                assigned.clone()
            };
            self.names
                .add_statement(changed, read, limits::has_guessed());
        }
        if had_guessed {
            limits::guess();
        }
        self.recorder.evaluation.borrow_mut().may_hold_more |= limits::has_guessed();
        // A variable carries a guess into all that follows, and a call only into its own targets.
        if !is_library && assigned.is_empty() && !self.has_guessed_variable {
            limits::take_guess();
        }
        self.has_guessed_variable = limits::has_guessed();
        self.known.extend(assigned);
        Ok(())
    }

    /// The statement's error, if it has one.
    fn attempt(&mut self, mut tree: AstModule) -> Result<Option<starlark::Error>, String> {
        tree.replace_binary_operators(&OPERATORS);
        self.recorder.symbolic_macros.borrow_mut().clear();
        let Err(error) = self.evaluator.eval_module(tree, &GLOBALS) else {
            return Ok(None);
        };
        match limits::exceeded(&self.evaluator, &error) {
            Some(limit) => Err(limit),
            None => Ok(Some(error)),
        }
    }

    /// Runs a statement again, with each function that fails in it taken as one that could not be read. Returns whether that worked.
    fn retry(&mut self, statement: &Statement, mut error: starlark::Error) -> Result<bool, String> {
        // Collecting garbage would move the values that are set aside.
        self.evaluator.disable_gc();
        let mut set_aside = Vec::new();
        let mut has_run = false;
        while !has_run
            && set_aside.len() < MAX_RETRIES
            && let Some(name) = self.failed_function(&error)
            && let Some(value) = self.module.get(&name).or(global(&name))
            && let Ok(tree) = statement.parse()
        {
            self.make_opaque(&name);
            set_aside.push((name, value));
            match self.attempt(tree)? {
                Some(next) => error = next,
                None => has_run = true,
            }
        }
        for (name, value) in set_aside.into_iter().rev() {
            self.module.set(&name, value);
        }
        Ok(has_run)
    }

    /// The variable behind the statement's own call that an error came out of.
    fn failed_function(&self, error: &starlark::Error) -> Option<String> {
        let outermost = error
            .call_stack()
            .frames
            .first()
            .and_then(|frame| frame.location.as_ref());
        let place = outermost.or(error.span())?;
        let call = self
            .recorder
            .call_at(FilePoint::of(place)?.offset, length(place))?;
        let evaluation = self.recorder.evaluation.borrow();
        Some(
            evaluation.calls[call]
                .function
                .split('.')
                .next()?
                .to_owned(),
        )
    }

    /// Of a call whose arguments cannot be worked out, only the name is known.
    fn declare_by_name(&self, first_call: usize) {
        let calls = self.recorder.evaluation.borrow().calls[first_call..].to_vec();
        for (position, call) in calls.into_iter().enumerate() {
            let (Some(name), true) = (call.name, call.is_statement) else {
                continue;
            };
            let mut attributes: Attributes = call
                .arguments
                .into_keys()
                .map(|name| (name, Values::unknown()))
                .collect();
            attributes.insert("name".into(), Values::scalar(&name));
            self.recorder.add(Declaration {
                rule: Arc::new(RuleClass::unread(&call.function)),
                attributes,
                positional: Values::default(),
                basis: Basis::Arguments,
                call: Some(first_call + position),
                stack: Vec::new(),
                symbolic_macro: None,
            });
        }
    }
}

fn global<'v>(name: &str) -> Option<Value<'v>> {
    let (_, value) = GLOBALS.iter().find(|(own, _)| *own == name)?;
    Some(value.to_value())
}
