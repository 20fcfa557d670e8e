//! Libraries that come ahead of their users.

use super::Way;
use crate::broken_links::build::Build;
use crate::broken_links::program::{Form, Program};

pub const WAYS: &[Way] = &[
    ("archives-reversed", archives_reversed),
    ("inputs-shuffled", inputs_shuffled),
    ("fatal-backrefs", fatal_backrefs),
    ("reversed-in-a-group", reversed_in_a_group),
];

fn archives_reversed(program: &mut Program) {
    program.set_libraries(Form::Archive);
    program.then = Some(reverse_libraries);
}

fn reverse_libraries(build: &mut Build) {
    build.inputs[1..].reverse();
}

fn inputs_shuffled(program: &mut Program) {
    program.flags.push("-Wl,--as-needed".to_owned());
    program.then = Some(shuffle_inputs);
}

fn shuffle_inputs(build: &mut Build) {
    build.program.random.shuffle(&mut build.inputs);
}

fn fatal_backrefs(program: &mut Program) {
    archives_reversed(program);
    program.prefer_linker("lld");
    program.linkopt("-Wl,--warn-backrefs -Wl,--fatal-warnings");
}

fn reversed_in_a_group(program: &mut Program) {
    archives_reversed(program);
    program.flags.push("-Wl,--start-group".to_owned());
    program.linkopt("-Wl,--end-group");
}
