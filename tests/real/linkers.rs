//! The replay against the verdicts of GNU ld, gold, lld and mold.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex::Regex;

use crate::support::output_base::OutputBase;
use crate::support::{BIN, Folder};

const LINKERS: [&str; 4] = ["bfd", "gold", "lld", "mold"];
const SYMBOLS: usize = 14;

/// The mangled names that the real linker reports.
pub fn reported_undefined(folder: &Folder, driver: &str, params: &str) -> Vec<String> {
    let is_lld = folder
        .read(params)
        .rsplit_once("-fuse-ld=")
        .is_some_and(|(_, rest)| rest.starts_with("lld"));
    let run = folder.run(&format!(
        "{driver} @{params} -Wl,--no-demangle {} -o /dev/null",
        if is_lld { "-Wl,--error-limit=0" } else { "" }
    ));
    let complaint = Regex::new(
        r"undefined (?:references? to (?:symbol )?|(?:hidden )?symbol: |reference: )[`']?([\w$.]+)",
    )
    .unwrap();
    complaint
        .captures_iter(&run.stderr)
        .map(|found| found[1].to_owned())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// A workspace whose `bazel-out` is in its own output base, where linkdoc may ask the driver
/// which release of a linker runs.
fn own_output_base(top: &Folder) -> OutputBase {
    let base = OutputBase::new(&top.root, "_main");
    base.workspace.write("MODULE.bazel", "");
    base.base.write(
        "external/local_config_cc/BUILD",
        "cc_toolchain_config(name = 'local', tool_paths = {'gcc': '/usr/bin/gcc'})",
    );
    base
}

fn compare(base: &OutputBase, arguments: &str, linkers: &[&str]) -> Vec<String> {
    let folder = &base.workspace;
    base.plant();
    let mut first = None;
    for linker in linkers {
        let params = folder.params(&format!("-fuse-ld={linker} {arguments}"));
        let truth = reported_undefined(folder, "gcc", &params);
        let run = folder.run(&format!("linkdoc explain --format json {params}"));
        assert_eq!(run.undefined(), truth, "{linker}: {arguments}");
        first.get_or_insert(truth);
    }
    first.unwrap()
}

/// x86-64 assembly, one section a function. `f<n>` has at most one definition. `inline<n>` has the same body wherever it is.
fn assembly(random: &mut Rng, defines: &[String], is_shared: bool) -> String {
    let mut text = String::from(".section .note.GNU-stack,\"\",@progbits\n");
    let mut inlines = BTreeSet::new();
    for name in defines {
        let binding = if name != "main" && random.u8(..6) == 0 {
            "weak"
        } else {
            "globl"
        };
        text += &format!(
            ".section .text.{name},\"ax\",@progbits\n.{binding} {name}\n.type {name},@function\n{name}:\n"
        );
        for _ in 0..random.usize(..3) + usize::from(name == "main") {
            let number = random.usize(..SYMBOLS);
            text += &match random.u8(..8) {
                0 if !is_shared => {
                    inlines.insert(number % 3);
                    format!("call inline{}@PLT\n", number % 3)
                }
                1 => format!(".weak optional{number}\nmov optional{number}@GOTPCREL(%rip),%rax\n"),
                _ => format!("call f{number}@PLT\n"),
            };
        }
        text += &format!("ret\n.size {name},.-{name}\n");
        if random.u8(..10) == 0 {
            text += &format!(".section .init_array,\"aw\"\n.quad {name}\n");
        }
    }
    let inline = |number| {
        format!(
            ".section .text.inline{number},\"axG\",@progbits,inline{number},comdat\n.weak inline{number}\ninline{number}: jmp f{number}@PLT\n"
        )
    };
    text + &inlines.into_iter().map(inline).collect::<String>()
}

/// Builds some inputs, and returns a link line with them and the linkers that accept it.
fn random_line(folder: &Folder, random: &mut Rng) -> (String, &'static [&'static str]) {
    let mut names: Vec<_> = (0..SYMBOLS)
        .filter(|_| random.u8(..6) != 0)
        .map(|number| format!("f{number}"))
        .collect();
    random.shuffle(&mut names);
    let mut objects = 0;
    let mut object = |random: &mut Rng, defines: &[String], is_shared| {
        objects += 1;
        folder
            .feed(
                &format!("as -o {objects}.o"),
                assembly(random, defines, is_shared),
            )
            .exits(0);
        format!("{objects}.o")
    };
    let main = object(random, &["main".to_owned()], false);
    let (uses_start_lib, uses_shared) = (random.u8(..3) == 0, random.u8(..3) == 0);
    let mut inputs = Vec::new();
    while !names.is_empty() {
        let is_shared = uses_shared && random.u8(..3) == 0;
        let defines = names.split_off(names.len().saturating_sub(random.usize(1..4)));
        let members: Vec<_> = defines
            .chunks(random.usize(1..3))
            .map(|defines| object(random, defines, is_shared))
            .collect();
        let (members, library) = (members.join(" "), format!("lib{}", inputs.len()));
        let archive = |flags| {
            folder
                .run(&format!(
                    "sh -c 'rm -f {library}.a; ar {flags} {library}.a {members}'"
                ))
                .exits(0);
            format!("{library}.a")
        };
        inputs.push(match random.u8(..8) {
            _ if is_shared => {
                folder
                    .run(&format!(
                        "ld -shared -soname {library}.so -o {library}.so {members}"
                    ))
                    .exits(0);
                format!("./{library}.so")
            }
            0 => members,
            1 => format!(
                "-Wl,--whole-archive {} -Wl,--no-whole-archive",
                archive("rcs")
            ),
            2 => archive("rcsT"),
            _ if uses_start_lib => format!("-Wl,--start-lib {members} -Wl,--end-lib"),
            _ => archive("rcs"),
        });
    }
    if !uses_start_lib && inputs.len() > 2 && random.bool() {
        inputs.insert(random.usize(2..inputs.len()), "-Wl,--end-group".into());
        inputs.insert(random.usize(..2), "-Wl,--start-group".into());
    }
    let kept = format!("-Wl,-u,f{}", random.usize(..SYMBOLS));
    let options = [
        ("-Wl,--gc-sections", 2),
        ("-Wl,--no-as-needed", 2),
        ("-rdynamic", 8),
        ("-shared -Wl,-z,defs", 8),
        (&kept, 5),
    ];
    let options: Vec<_> = options
        .iter()
        .filter(|(_, odds)| random.u8(..*odds) == 0)
        .map(|(option, _)| *option)
        .collect();
    (
        [options, vec![&main, &inputs.join(" ")]].concat().join(" "),
        &LINKERS[usize::from(uses_start_lib)..],
    )
}

/// `LINKDOC_SEEDS=first..end` tries others.
#[test]
fn random_links() {
    let seeds = std::env::var("LINKDOC_SEEDS").unwrap_or("0..30".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let attempt = |seed| {
        let top = Folder::new();
        let base = own_output_base(&top);
        let (line, linkers) = random_line(&base.workspace, &mut Rng::with_seed(seed));
        compare(&base, &line, linkers).is_empty()
    };
    let outcomes: Vec<_> = (first.parse().unwrap()..end.parse().unwrap())
        .map(|seed| (seed, std::panic::catch_unwind(|| attempt(seed)).ok()))
        .collect();
    assert_eq!(
        outcomes
            .iter()
            .filter(|(_, outcome)| outcome.is_none())
            .map(|(seed, _)| *seed)
            .collect::<Vec<u64>>(),
        [0; 0]
    );
    assert!(
        [true, false]
            .iter()
            .all(|links| outcomes.iter().any(|(_, outcome)| *outcome == Some(*links)))
    );
}

#[test]
fn kinds_of_symbol_and_options() {
    let top = Folder::new();
    let base = own_output_base(&top);
    let folder = &base.workspace;
    let object = |name: &str, source: &str| {
        folder.compile(
            "gcc -fPIC -fcommon -ffunction-sections -fdata-sections",
            name,
            name,
            source,
        )
    };
    let library = object(
        "lib.c",
        "__thread int tls; int common; static int one(void) { return 1; } static void *pick(void) { return one; } int chosen(void) __attribute__((ifunc(\"pick\")));",
    );
    let versioned = object(
        "old.c",
        "int old_body(void) { return 0; } __asm__(\".symver old_body,old@V1\"); int new(void) { return 0; }",
    );
    folder
        .write("v.map", "V1 { global: old; new; local: *; };")
        .write("libscript.so", format!("GROUP({BIN}/lib.a)"));
    folder
        .run(&format!("ar rcs {BIN}/lib.a {library}"))
        .exits(0);
    folder
        .run(&format!(
            "gcc -shared -Wl,--version-script=v.map {versioned} -o libv.so"
        ))
        .exits(0);
    for (file, source, options, expected) in [
        (
            "a.c",
            "extern __thread int tls, lost; extern int common; int chosen(); int main() { return tls + lost + common + chosen(); }",
            "-L. -lscript",
            &["lost"][..],
        ),
        (
            "b.c",
            "int old(), new(); int main() { return old() + new(); }",
            "-L. -lv",
            &["old"],
        ),
        (
            "c.c",
            "int f(), __real_f(); int main() { return f() + __real_f(); }",
            "-Wl,--wrap=f",
            &["__wrap_f", "f"],
        ),
        (
            "d.c",
            "int alias(); int real() { return 0; } int main() { return alias(); }",
            "-Wl,--defsym,alias=real",
            &[],
        ),
        (
            "e.c",
            "extern char _end[], __start_here[], __start_gone[]; int x __attribute__((section(\"here\"))); int main() { return *_end + *__start_here + *__start_gone; }",
            "",
            &["__start_gone"],
        ),
        (
            "f.c",
            "int lost(); int f() { return lost(); }",
            "-shared",
            &[],
        ),
        (
            "g.c",
            "#include <stdlib.h>\n#include <math.h>\nint main(int n) { atexit(abort); return sin(n); }",
            "",
            &["sin"],
        ),
        (
            "h.c",
            "#include <stdio.h>\n#include <math.h>\nint main(int n) { return printf(\"%f\", sin(n)); }",
            "-static -lm",
            &[],
        ),
        ("i.c", "int helper;", "", &["main"]),
        (
            "j.cc",
            "struct E { virtual ~E(); }; void g(); void dead() { try { g(); } catch (E&) {} } int main() {}",
            "-Wl,--gc-sections -lstdc++",
            &[],
        ),
    ] {
        assert_eq!(
            compare(
                &base,
                format!("{} {options}", object(file, source)).trim(),
                &LINKERS
            ),
            expected,
            "{file}"
        );
    }
}
