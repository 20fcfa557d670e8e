//! Flags that the driver or the linker refuses, or that take something away.

use super::Way;
use crate::broken_links::program::{Form, Output, Program};

pub const WAYS: &[Way] = &[
    ("unknown-driver-option", unknown_driver_option),
    ("unknown-linker-option", unknown_linker_option),
    ("static-with-shared", static_with_shared),
    ("start-lib-with-bfd", start_lib_with_bfd),
    ("nostdlib", nostdlib),
    ("nolibc", nolibc),
    ("nodefaultlibs", nodefaultlibs),
    ("require-defined", require_defined),
    ("defsym-of-nothing", defsym_of_nothing),
    ("library-not-found", library_not_found),
    ("libm-left-out", libm_left_out),
];

fn unknown_driver_option(program: &mut Program) {
    program.one_linkopt_of(&["-fno-such-option", "--no-such-option", "-fuse-ld=absent"]);
}

fn unknown_linker_option(program: &mut Program) {
    program.one_linkopt_of(&[
        "-Wl,--no-such-option",
        "-Xlinker --no-such-option",
        "-Wl,--hash-style=odd",
        "-Wl,--icf=all",
        "-Wl,-z,no-such-keyword",
    ]);
}

fn static_with_shared(program: &mut Program) {
    program.output = Output::Fixed;
    program.any_library().form = Form::Shared;
    program.linkopt("-static");
}

fn start_lib_with_bfd(program: &mut Program) {
    program.use_linker("bfd");
    program.any_library().form = Form::StartLib;
}

fn call_libc(program: &mut Program, flag: &str) {
    let declaration = program.c_linkage("int rand(void);");
    program.any_target().evaluate(&declaration, "rand()");
    program.linkopt(flag);
}

fn nostdlib(program: &mut Program) {
    call_libc(program, "-nostdlib");
}

fn nolibc(program: &mut Program) {
    call_libc(program, "-nolibc");
}

fn nodefaultlibs(program: &mut Program) {
    call_libc(program, "-nodefaultlibs");
}

fn require_defined(program: &mut Program) {
    program.prefer_linker("bfd");
    program.linkopt("-Wl,--require-defined=nowhere");
}

fn defsym_of_nothing(program: &mut Program) {
    if program.random.bool() {
        program.app().evaluate("extern int alias;", "alias");
    }
    program.one_linkopt_of(&["-Wl,--defsym=alias=nowhere", "-Wl,--defsym,alias=nowhere"]);
}

fn library_not_found(program: &mut Program) {
    program.one_linkopt_of(&["-lnosuchdb", "-l:libnosuchdb.so.1", "-Wl,-lnosuchdb"]);
}

fn libm_left_out(program: &mut Program) {
    let declaration = program.c_linkage("double cbrt(double);");
    program.app().declare("volatile double volume;");
    program.app().evaluate(&declaration, "(int)cbrt(volume)");
}
