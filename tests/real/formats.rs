//! For each object format, the real linker fails and linkdoc names the edge.

use crate::bazel::{EDGE, MISSING_EDGE};
use crate::support::{BIN, Folder, list};

/// Compiles the three sources of `MISSING_EDGE`, and archives the user's. Returns the main object and that archive.
fn build(compiler: &str, archiver: &str, archive: &str) -> (Folder, String, String) {
    let folder = Folder::new();
    folder
        .write("WORKSPACE", "")
        .write("BUILD", MISSING_EDGE[0].1);
    let [_, user, main] = [("base", 1), ("user", 2), ("app", 3)].map(|(target, index)| {
        folder.compile(
            compiler,
            target,
            MISSING_EDGE[index].0,
            MISSING_EDGE[index].1,
        )
    });
    folder
        .run(&format!("{archiver} rcs {BIN}/{archive} {user}"))
        .exits(0);
    (folder, main, format!("{BIN}/{archive}"))
}

/// From the params file, from the linker's own words, and from those words with no outputs.
#[track_caller]
fn assert_edge(folder: &Folder, linker: &str, params: &str, undefined: &str, certainty: &str) {
    let failed = folder.run(&format!("{linker} @{params}"));
    assert_ne!(failed.code, 0);
    let run = folder
        .run(&format!("linkdoc explain --format json {params}"))
        .exits(1);
    assert_eq!(
        (
            run.edges(),
            run.undefined(),
            &run.findings()[0]["certainty"]
        ),
        (
            vec![EDGE.to_owned()],
            vec![undefined.to_owned()],
            &certainty.into()
        ),
        "{}",
        run.stdout
    );
    // After link-time optimisation the linker names its own temporary object.
    for _ in (0..2).filter(|_| certainty == "proven") {
        assert_eq!(
            folder
                .feed("linkdoc explain --format json -", &failed.stderr)
                .exits(1)
                .edges(),
            [EDGE],
            "{}",
            failed.stderr
        );
        folder.run("rm -rf bazel-out").exits(0);
    }
}

#[test]
fn link_time_optimisation() {
    for (compiler, archiver, nm, linker) in [
        ("clang -flto", "llvm-ar-14", "llvm-nm-14", "lld"),
        ("clang -flto=thin", "llvm-ar-14", "llvm-nm-14", "lld"),
        ("gcc -flto", "gcc-ar", "gcc-nm", "bfd"),
    ] {
        let (folder, main, archive) = build(compiler, archiver, "libuser.a");
        assert_edge(
            &folder,
            compiler,
            &folder.params(&format!("-fuse-ld={linker} {main} {archive}")),
            "_Z4Basev",
            "likely",
        );

        let source = "namespace n { int data = 1, gone(); extern int far; inline int twice() { return 2; } static int own() { return far; } int f() { return gone() + twice() + own(); } }";
        folder.run("rm WORKSPACE BUILD").exits(0);
        let object = folder.compile(compiler, "kinds", "kinds.cc", source);
        for (flag, filter) in [
            ("", "--defined-only --extern-only"),
            ("--uses", "--undefined-only"),
        ] {
            let json = folder
                .run(&format!("linkdoc who --format json {flag} n"))
                .exits(0)
                .json();
            let mut names: Vec<_> = list(&json["matches"])
                .iter()
                .filter(|found| found["certainty"] == "proven")
                .map(|found| found["name"].as_str().unwrap())
                .collect();
            names.sort_unstable();
            let listed = folder
                .run(&format!(
                    "env LC_ALL=C {nm} {filter} --format=just-symbols {object}"
                ))
                .exits(0)
                .stdout;
            assert_eq!(names, listed.lines().collect::<Vec<_>>(), "{compiler}");
        }
    }
}

#[test]
fn other_elf_machines() {
    for target in [
        "aarch64-linux-gnu",
        "i686-linux-gnu",
        "armv7-linux-gnueabihf",
    ] {
        let (folder, main, archive) = build(
            &format!("clang --target={target} -fno-exceptions -fno-unwind-tables"),
            "llvm-ar-14",
            "libuser.a",
        );
        let params = folder.params(&format!(
            "-fuse-ld=lld -nostdlib -static -Wl,-e,main,--gc-sections {main} {archive}"
        ));
        assert_edge(
            &folder,
            &format!("clang --target={target}"),
            &params,
            "_Z4Basev",
            "proven",
        );
    }
}

#[test]
fn an_input_for_another_machine_is_named() {
    let (folder, main, archive) = build("gcc", "ar", "libuser.a");
    let foreign = folder.compile(
        "clang --target=aarch64-linux-gnu",
        "base",
        "base.cc",
        MISSING_EDGE[1].1,
    );
    let params = folder.params(&format!("{main} {archive} {foreign}"));
    folder.run(&format!("gcc @{params}")).exits(1);
    folder
        .run(&format!("linkdoc explain {params}"))
        .exits(1)
        .says("base.o is built for AArch64, and this link is for x86-64");
}

#[test]
fn mach_o() {
    let (folder, main, archive) = build(
        "clang --target=arm64-apple-macos11",
        "llvm-ar-14",
        "libuser.a",
    );
    let stub = |name: &str, symbols: &str| {
        format!(
            "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '/{name}'\nexports:\n  - targets: [ arm64-macos ]\n    symbols: [ {symbols} ]\n...\n"
        )
    };
    folder
        .write(
            "sdk/usr/lib/libSystem.tbd",
            stub("System", "_puts,\n dyld_stub_binder"),
        )
        .write(
            "sdk/System/Library/Frameworks/Keys.framework/Keys.tbd",
            stub("Keys", "_KeyOpen"),
        );
    let extra = folder.compile(
        "clang --target=arm64-apple-macos11",
        "app",
        "extra.c",
        "int puts(const char *), KeyOpen(void);\nint extra(void) { return puts(\"\") + KeyOpen(); }",
    );
    folder.write("objects.txt", format!("{main}\n{extra}\n"));
    let line = format!(
        "-arch arm64 -platform_version macos 11.0 11.0 -syslibroot sdk -lSystem -filelist objects.txt -force_load {archive}"
    );
    folder
        .run(&format!("linkdoc explain {}", folder.params(&line)))
        .exits(1)
        .says("uses -framework Keys but does not link it");
    assert_edge(
        &folder,
        "ld64.lld-14",
        &folder.params(&format!("{line} -framework Keys")),
        "__Z4Basev",
        "proven",
    );
}

#[test]
fn coff() {
    let compiler = "clang --target=x86_64-pc-windows-msvc";
    let (folder, main, archive) = build(compiler, "llvm-ar-14", "user.lo.lib");
    let extra = folder.compile(
        compiler,
        "app",
        "extra.c",
        "__declspec(dllimport) int Beep(void);\nint extra(void) { return Beep(); }",
    );
    folder
        .write("sound.def", "LIBRARY sound.dll\nEXPORTS\nBeep\n")
        .run("lld-link /def:sound.def /machine:x64 /out:sound.lib")
        .exits(0);
    let params = format!("{BIN}/app.exe-2.params");
    folder.write(&params, format!("/nologo\r\n/OUT:{BIN}/app.exe\r\n/ENTRY:main\r\n/SUBSYSTEM:CONSOLE\r\n/NODEFAULTLIB\r\n/LIBPATH:.\r\n{main}\r\n{extra}\r\n/WHOLEARCHIVE:{archive}\r\nsound.lib\r\n"));
    assert_edge(&folder, "lld-link", &params, "?Base@@YAHXZ", "proven");
}

#[test]
fn rust_libraries_in_a_cpp_link() {
    for (mangling, kind, file) in [
        ("", "staticlib", "libbase.a"),
        ("", "rlib", "libbase-123.rlib"),
        ("-Csymbol-mangling-version=v0", "rlib", "libbase-123.rlib"),
    ] {
        let folder = Folder::new();
        folder.write("WORKSPACE", "").write(
            "BUILD",
            MISSING_EDGE[0]
                .1
                .replacen("cc_library", "rust_static_library", 1)
                .replace("base.cc", "base.rs"),
        );
        folder.write("base.rs", "#[no_mangle]\npub extern \"C\" fn base_sum() -> i32 { inner::add(1) }\npub mod inner { #[inline(never)] pub fn add(n: i32) -> i32 { n } }");
        let user = folder.compile(
            "g++",
            "user",
            "user.cc",
            "extern \"C\" int base_sum();\nint User() { return base_sum(); }",
        );
        let main = folder.compile("g++", "app", "main.cc", MISSING_EDGE[3].1);
        folder
            .run(&format!(
                "rustc --crate-type={kind} {mangling} base.rs -o {BIN}/{file}"
            ))
            .exits(0);
        // A static library exports only its C names.
        if kind == "rlib" {
            folder
                .run("linkdoc who base::inner::add")
                .exits(0)
                .says("//:base");
        }
        assert_edge(
            &folder,
            "g++",
            &folder.params(&format!("-fuse-ld=lld {main} {user}")),
            "base_sum",
            // The rule's kind is read off its name, and the driver is not asked about a C name.
            "likely",
        );
    }
}
