//! Inputs that are harmed after they are made.

use std::path::PathBuf;

use super::Way;
use crate::broken_links::build::Build;
use crate::broken_links::program::{Form, Program};

pub const WAYS: &[Way] = &[
    ("cut-short", cut_short),
    ("zeroed", zeroed),
    ("empty", empty),
    ("deleted", deleted),
    ("text-file", text_file),
    ("archive-without-index", archive_without_index),
    ("thin-member-gone", thin_member_gone),
    ("other-machine", other_machine),
];

fn any_input(build: &mut Build) -> PathBuf {
    let input = build.program.random.choice(&build.inputs).unwrap();
    build.site.execroot.root.join(&input.file)
}

fn cut_short(program: &mut Program) {
    program.then = Some(cut);
}

fn cut(build: &mut Build) {
    let path = any_input(build);
    let bytes = std::fs::read(&path).unwrap();
    let length = build.program.random.usize(1..bytes.len());
    std::fs::write(path, &bytes[..length]).unwrap();
}

fn zeroed(program: &mut Program) {
    program.then = Some(zero);
}

/// All of it or only its end, as a crash leaves a file.
fn zero(build: &mut Build) {
    let path = any_input(build);
    let mut bytes = std::fs::read(&path).unwrap();
    let start = build.program.random.choice([0, bytes.len() / 2]).unwrap();
    bytes[start..].fill(0);
    std::fs::write(path, bytes).unwrap();
}

fn empty(program: &mut Program) {
    program.then = Some(write_nothing);
}

fn write_nothing(build: &mut Build) {
    std::fs::write(any_input(build), "").unwrap();
}

fn deleted(program: &mut Program) {
    program.then = Some(delete);
}

fn delete(build: &mut Build) {
    std::fs::remove_file(any_input(build)).unwrap();
}

fn text_file(program: &mut Program) {
    program.then = Some(write_text);
}

fn write_text(build: &mut Build) {
    let texts = ["<html>Not Found</html>\n", "oid sha256:4d7a\nsize 1234\n"];
    let text = build.program.random.choice(texts).unwrap();
    std::fs::write(any_input(build), text).unwrap();
}

fn archive_without_index(program: &mut Program) {
    program.last().form = Form::Archive;
    program.then = Some(remove_index);
}

fn remove_index(build: &mut Build) {
    let input = build.inputs.last().unwrap();
    build.run(&format!("rm {}", input.file));
    build.run(&format!(
        "ar rcSD {} {}",
        input.file,
        input.objects.join(" ")
    ));
}

fn thin_member_gone(program: &mut Program) {
    program.last().form = Form::ThinArchive;
    program.then = Some(delete_member);
}

fn delete_member(build: &mut Build) {
    let objects = &build.inputs.last().unwrap().objects;
    let member = build.program.random.choice(objects).unwrap();
    std::fs::remove_file(build.site.execroot.root.join(member)).unwrap();
}

fn other_machine(program: &mut Program) {
    let forms = [Form::Objects, Form::Archive];
    program.last().form = program.random.choice(forms).unwrap();
    program.then = Some(cross_compile);
}

fn cross_compile(build: &mut Build) {
    let machines = ["riscv64-linux-gnu", "aarch64-linux-gnu", "i686-linux-gnu"];
    let machine = build.program.random.choice(machines).unwrap();
    let source = build.source_path(&build.program.targets.last().unwrap().name);
    let input = build.inputs.last().unwrap();
    let object = &input.objects[0];
    build.run(&format!(
        "clang --target={machine} -fPIC -c {source} -o {object}"
    ));
    if input.file != *object {
        build.run(&format!("ar rcsD {} {object}", input.file));
    }
}
