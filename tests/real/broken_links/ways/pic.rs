//! Code with absolute addresses, in an output that must be free to move.

use super::Way;
use crate::broken_links::program::{Form, Output, Program};

pub const WAYS: &[Way] = &[
    ("not-pic-in-shared", not_pic_in_shared),
    ("not-pic-in-pie", not_pic_in_pie),
    ("not-pic-at-fixed-address", not_pic_at_fixed_address),
];

fn take_an_address(program: &mut Program, output: Output) {
    program.output = output;
    let target = program.any_target();
    if target.form == Form::Shared {
        target.form = Form::Archive;
    }
    target.is_pic = false;
    target.declare("int slot;");
    target.evaluate("int *where(void) { return &slot; }", "*where()");
}

fn not_pic_in_shared(program: &mut Program) {
    take_an_address(program, Output::Shared);
}

fn not_pic_in_pie(program: &mut Program) {
    take_an_address(program, Output::Pie);
}

fn not_pic_at_fixed_address(program: &mut Program) {
    take_an_address(program, Output::Fixed);
}
