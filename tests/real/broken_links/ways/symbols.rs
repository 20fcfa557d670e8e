//! Symbols that are missing, doubled or of the wrong kind.

use super::Way;
use crate::broken_links::build::Build;
use crate::broken_links::program::{Form, Output, Program};

pub const WAYS: &[Way] = &[
    ("undefined-function", undefined_function),
    ("undefined-variable", undefined_variable),
    ("undefined-in-shared", undefined_in_shared),
    ("dep-left-out", dep_left_out),
    ("duplicate", duplicate),
    ("hidden-definition", hidden_definition),
    ("hidden-reference", hidden_reference),
    ("tls-mismatch", tls_mismatch),
    ("no-main", no_main),
];

fn undefined_function(program: &mut Program) {
    program.any_target().call("nowhere");
}

fn undefined_variable(program: &mut Program) {
    program.any_target().evaluate("extern int level;", "level");
}

fn undefined_in_shared(program: &mut Program) {
    program.output = Output::Shared;
    program.app().call("nowhere");
    program.one_linkopt_of(&["-Wl,-z,defs", "-Wl,--no-undefined"]);
}

fn dep_left_out(program: &mut Program) {
    let user = program.targets.len() - 2;
    program.targets[user].deps.clear();
    program.then = Some(drop_last_input);
}

fn drop_last_input(build: &mut Build) {
    build.inputs.pop();
}

fn duplicate(program: &mut Program) {
    let definitions = ["int twice = 1;", "int twice(void) { return 1; }"];
    let definition = program.random.choice(definitions).unwrap();
    program.app().declare(definition);
    program.any_library().declare(definition);
}

fn hidden_definition(program: &mut Program) {
    let library = program.any_library();
    library.form = Form::Shared;
    library.declare("#pragma GCC visibility push(hidden)");
}

fn hidden_reference(program: &mut Program) {
    program.last().form = Form::Shared;
    program.last().declare("int level = 1;");
    let declaration = "extern int level __attribute__((visibility(\"hidden\")));";
    program.app().evaluate(declaration, "level");
}

fn tls_mismatch(program: &mut Program) {
    let mut kinds = ["__thread int", "int"];
    program.random.shuffle(&mut kinds);
    let [used, defined] = kinds;
    program
        .app()
        .evaluate(&format!("extern {used} depth;"), "depth");
    program
        .any_library()
        .declare(&format!("{defined} depth = 1;"));
}

fn no_main(program: &mut Program) {
    program.app().sources[0].function = "start".to_owned();
}
