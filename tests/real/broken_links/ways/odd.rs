//! Links that are sound, at least for some linkers, but easy to misread.

use super::Way;
use crate::broken_links::build::Build;
use crate::broken_links::program::{Form, Output, Program, Source};

pub const WAYS: &[Way] = &[
    ("sound", sound),
    ("copy-dt-needed", copy_dt_needed),
    ("just-symbols", just_symbols),
    ("format-binary", format_binary),
    ("options-with-values", options_with_values),
    ("nested-thin-archive", nested_thin_archive),
    ("pthread", pthread),
    ("wrap", wrap),
    ("dead-reference", dead_reference),
    ("weak-reference", weak_reference),
    ("second-copy-never-loaded", second_copy_never_loaded),
    ("duplicates-allowed", duplicates_allowed),
    ("undefined-allowed", undefined_allowed),
];

fn sound(_program: &mut Program) {}

fn copy_dt_needed(program: &mut Program) {
    program.prefer_linker("bfd");
    program.set_libraries(Form::Shared);
    let function = program.last().function();
    program.app().call(&function);
    program
        .flags
        .push("-Wl,--copy-dt-needed-entries".to_owned());
    program.then = Some(hide_behind_its_user);
}

/// The last library leaves the line, and stays only in its user's `DT_NEEDED`.
fn hide_behind_its_user(build: &mut Build) {
    let file = build.inputs.pop().unwrap().file;
    // GNU ld does not look for a relative one from the working directory.
    let needed = build.site.execroot.root.join(file).display().to_string();
    let user = build.inputs.last().unwrap();
    let members = user.objects.join(" ");
    build.run(&format!("gcc -shared -o {} {members} {needed}", user.file));
}

fn just_symbols(program: &mut Program) {
    program.prefer_linker("bfd");
    program.output = Output::Fixed;
    program.app().evaluate("extern int rom_table;", "rom_table");
    program.file("rom.c", "int rom_table = 1;");
    program.one_linkopt_of(&["-Wl,--just-symbols=bazel-out/rom", "-Wl,-R,bazel-out/rom"]);
    program.then = Some(link_rom);
}

fn link_rom(build: &mut Build) {
    build.run("gcc -nostdlib -static -Wl,-e,0 rom.c -o bazel-out/rom");
}

fn format_binary(program: &mut Program) {
    let start = "_binary_logo_txt_start";
    program
        .app()
        .evaluate(&format!("extern char {start}[];"), &format!("{start}[0]"));
    program.file("logo.txt", "not an object");
    // gold has no name for the format that it starts with, other than `elf`.
    let back = if program.linker == "gold" {
        "elf"
    } else {
        "default"
    };
    program.linkopt(&format!("-Wl,--format=binary logo.txt -Wl,--format={back}"));
}

fn options_with_values(program: &mut Program) {
    for _ in 0..3 {
        program.one_linkopt_of(&[
            "-Wl,-Map,bazel-out/app.map",
            "-Xlinker -Map -Xlinker bazel-out/app.map",
            "-Wl,-soname,libother.so",
            "-Wl,-rpath,$ORIGIN/lib",
            "-Wl,-rpath-link,lib",
            "-Wl,--exclude-libs,libnone.a",
            "-Wl,-z,max-page-size=4096",
            "-Wl,--hash-style,gnu",
            "-Wl,-y,main",
            "-Wl,-m,elf_x86_64",
            "-Wl,--dynamic-linker,/lib/ld-other.so",
            "-u nowhere",
            "-z now",
            "-L lib",
            "-isystem include",
        ]);
    }
}

fn nested_thin_archive(program: &mut Program) {
    let forms = [Form::Archive, Form::ThinArchive];
    program.last().form = program.random.choice(forms).unwrap();
    program.then = Some(wrap_in_thin_archive);
}

fn wrap_in_thin_archive(build: &mut Build) {
    let outer = build.output_path("libouter.a");
    let inner = &build.inputs.last().unwrap().file;
    build.run(&format!("ar rcsDT {outer} {inner}"));
    build.inputs.last_mut().unwrap().words = vec![outer];
}

fn pthread(program: &mut Program) {
    let declaration = program.c_linkage("int pthread_detach(unsigned long);");
    program
        .any_target()
        .evaluate(&declaration, "pthread_detach(0)");
    program.one_linkopt_of(&["-pthread", "-lpthread"]);
}

fn wrap(program: &mut Program) {
    let wrapper = program.c_linkage("int __wrap_probe(void) { return 0; }");
    let declaration = program.c_linkage("int probe(void);");
    program.app().declare(&wrapper);
    program.app().evaluate(&declaration, "probe()");
    program.one_linkopt_of(&["-Wl,--wrap=probe", "-Wl,--wrap,probe", "-Wl,-wrap,probe"]);
}

fn dead_reference(program: &mut Program) {
    let code = "int nowhere(void);\nint unused(void) { return nowhere(); }";
    program.any_target().declare(code);
    program.linkopt("-Wl,--gc-sections");
}

fn weak_reference(program: &mut Program) {
    let declaration = "__attribute__((weak)) int hook(void);";
    program
        .any_target()
        .evaluate(declaration, "(hook ? hook() : 0)");
}

fn second_copy_never_loaded(program: &mut Program) {
    program.app().declare("int spare(void) { return 0; }");
    let library = program.any_library();
    library.form = Form::Archive;
    library.sources.push(Source::new("spare", "spare"));
}

fn duplicates_allowed(program: &mut Program) {
    program.app().declare("int twice = 1;");
    program.any_library().declare("int twice = 2;");
    program.one_linkopt_of(&["-Wl,--allow-multiple-definition", "-Wl,-z,muldefs"]);
}

fn undefined_allowed(program: &mut Program) {
    program.app().call("nowhere");
    if program.random.u8(..3) == 0 {
        program.output = Output::Shared;
        return;
    }
    program.one_linkopt_of(&[
        "-Wl,--unresolved-symbols=ignore-all",
        "-Wl,--warn-unresolved-symbols",
        "-Wl,--noinhibit-exec",
    ]);
}
