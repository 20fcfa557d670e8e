//! Linker scripts and version scripts, good and bad.

use super::Way;
use crate::broken_links::build::{BIN, Build};
use crate::broken_links::program::{Form, Output, Program};

pub const WAYS: &[Way] = &[
    ("script-missing", script_missing),
    ("script-syntax-error", script_syntax_error),
    ("script-includes", script_includes),
    ("script-includes-nothing", script_includes_nothing),
    ("script-search-dir", script_search_dir),
    ("script-assert-fails", script_assert_fails),
    ("stale-version-script", stale_version_script),
];

fn script_missing(program: &mut Program) {
    program.one_linkopt_of(&[
        "-Wl,-T,gone.lds",
        "-T gone.lds",
        "-Wl,--version-script=gone.lds",
        "-Wl,--dynamic-list=gone.lds",
        "gone.lds",
    ]);
}

fn script_syntax_error(program: &mut Program) {
    program.file("bad.lds", "{ global: main local ( ;");
    program.one_linkopt_of(&["-Wl,-T,bad.lds", "-Wl,--version-script=bad.lds", "bad.lds"]);
}

fn script_includes(program: &mut Program) {
    program.prefer_linker("lld");
    program.app().evaluate("extern int alias;", "alias");
    program.app().declare("int level = 1;");
    program.file("outer.lds", "INCLUDE inner.lds");
    program.file("inner.lds", "alias = level;");
    program.linkopt("outer.lds");
}

fn script_includes_nothing(program: &mut Program) {
    program.file("outer.lds", "INCLUDE gone.lds");
    program.linkopt("outer.lds");
}

fn script_search_dir(program: &mut Program) {
    program.prefer_linker("bfd");
    program.last().form = Form::Archive;
    let name = program.last().name.clone();
    let folders = format!("SEARCH_DIR(\"{BIN}\") SEARCH_DIR(\"{BIN}/tool\")");
    program.file("find.lds", &format!("{folders}\nINPUT(-l{name})"));
    program.then = Some(name_the_script_instead);
}

fn name_the_script_instead(build: &mut Build) {
    build.inputs.last_mut().unwrap().words = vec!["find.lds".to_owned()];
}

fn script_assert_fails(program: &mut Program) {
    program.file("limit.lds", "ASSERT(1 > 2, \"the image is too large\");");
    program.linkopt("limit.lds");
}

fn stale_version_script(program: &mut Program) {
    program.output = Output::Shared;
    program.file("exports.lds", "V1 { global: main; removed; local: *; };");
    program.linkopt("-Wl,--version-script=exports.lds");
    if program.random.u8(..4) != 0 {
        program.linkopt("-Wl,--no-undefined-version");
    }
}
