use super::{BuildResult, Log, LoggedSymbol};
use crate::link::Linker;

const HEADING: &str = "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed\n";

/// `name <- object (holder)`.
fn describe(symbol: &LoggedSymbol) -> String {
    let mut text = symbol.spelled.clone();
    for used in &symbol.uses {
        match (&used.place, &used.source) {
            (Some(place), _) => text += &format!(" <- {place}"),
            (None, Some(source)) => text += &format!(" <- {}", source.display()),
            (None, None) => text += " <- ",
        }
        if let Some(holder) = &used.holder {
            text += &format!(" ({holder})");
        }
    }
    text
}

/// Each symbol, then whatever else the log complains of.
fn digest(text: impl AsRef<[u8]>) -> Vec<String> {
    let mut found = Vec::new();
    for link in Log::read(text.as_ref()).unwrap().links {
        let message = link.message;
        found.extend(message.symbols.iter().map(describe));
        for (name, places) in &message.duplicates {
            let places: Vec<_> = places.iter().map(ToString::to_string).collect();
            found.push(format!("twice {name}: {}", places.join(" ")));
        }
        for input in &message.bad_inputs {
            found.push(format!("missing {}", input.problem.name));
        }
        for code in &message.fixed_code {
            let (place, symbol) = (code.place.as_ref().unwrap(), code.symbol.as_ref().unwrap());
            found.push(format!(
                "{} in {place} for {symbol}",
                code.relocation.as_ref().unwrap()
            ));
        }
        found.extend(
            message
                .bad_options
                .iter()
                .map(|option| format!("{:?}", option.fault)),
        );
        found.extend(message.killed.iter().map(|_| "killed".to_owned()));
        if !message.has_complaints() {
            found.extend(message.unknown_lines);
        }
    }
    found
}

fn stamped(text: &str, stamp: &str) -> String {
    text.lines()
        .map(|line| format!("{stamp}{line}\n"))
        .collect()
}

fn wrapped(text: &str, width: usize) -> String {
    let pieces = text.lines().flat_map(|line| line.as_bytes().chunks(width));
    pieces
        .map(|piece| format!("{}\n", str::from_utf8(piece).unwrap()))
        .collect()
}

const LLD: &str = "ld.lld: error: undefined symbol: a::F(std::vector<int>)\n>>> referenced by u.cc\n>>>               bazel-out/c/bin/p/_objs/u/u.o:(U())\n";

#[test]
fn reads_each_tool() {
    for (text, expected) in [
        (
            "/usr/bin/ld: p/libu.lo(u.o): in function `U()':\nu.cc:(.text+0x5): undefined reference to `F(int)'",
            "F(int) <- p/libu.lo(u.o) (U())",
        ),
        (
            "/usr/bin/ld: p/libu.so: undefined reference to `f@V_2'",
            "f <- p/libu.so",
        ),
        (
            "/usr/bin/ld: p/u.o: undefined reference to symbol 'sin@@GLIBC_2.2.5'",
            "sin <- p/u.o",
        ),
        (
            "p/u.o:u.cc:function U():(.text+0x5): error: undefined reference to 'F(int)'",
            "F(int) <- p/u.o (U())",
        ),
        (
            "p/u.cc:7: error: undefined reference to 'F(int)'",
            "F(int) <- p/u.cc",
        ),
        (
            "ld.lld: error: undefined symbol: f\n>>> referenced by u.c\n>>>               u.o:(u) in archive p/libu.a",
            "f <- p/libu.a(u.o) (u)",
        ),
        (
            "ld.lld: error: p/libu.so: undefined reference to F(int) [--no-allow-shlib-undefined]",
            "F(int) <- p/libu.so",
        ),
        (
            "ld.lld: error: undefined reference: F(int)\n>>> referenced by p/libu.so (disallowed by --no-allow-shlib-undefined)",
            "F(int) <- p/libu.so",
        ),
        (
            "ld.lld: error: undefined symbol: f\n>>> referenced by p/u.o:(u)\n>>> did you mean: g\n>>> defined in: p/g.o",
            "f <- p/u.o (u)",
        ),
        (
            "mold: error: undefined symbol: p/u.o: a::F(int)",
            "a::F(int) <- p/u.o",
        ),
        (
            "Undefined symbols for architecture arm64:\n  \"_crc\", referenced from:\n      U() in libu.a[2](u.o)",
            "crc <- libu.a(u.o) (U())",
        ),
        (
            "ld: Undefined symbols:\n  a::F(int), referenced from:\n      _main in main.o",
            "a::F(int) <- main.o (main)",
        ),
        (
            "u.lib(u.obj) : error LNK2019: unresolved external symbol \"int __cdecl F(int)\" (?F@@YAHH@Z) referenced in function main",
            "?F@@YAHH@Z <- u.lib(u.obj) (main)",
        ),
        (
            "u.obj : error LNK2001: Nicht aufgel\u{f6}stes externes Symbol \"crc\".",
            "crc <- u.obj",
        ),
        (
            "ImportError: /x/ext.so: undefined symbol: _Z1Fv",
            "_Z1Fv <- /x/ext.so",
        ),
        (
            "./app: symbol lookup error: ./libu.so: undefined symbol: f, version V_2",
            "f <- ./libu.so",
        ),
        (
            "dyld[7]: Symbol not found: __Z1Fv\n  Referenced from: <AB-CD> /x/libu.dylib",
            "_Z1Fv <- /x/libu.dylib",
        ),
        (
            "ld.lld: error: duplicate symbol: V()\n>>> defined at v.cc\n>>>            a/v.o:(V())\n>>> defined at v.cc\n>>>            b/v.o:(.text+0x0)",
            "twice V(): a/v.o b/v.o",
        ),
        (
            "ld: b/v.o: in function `V()':\nv.cc:(.text+0x0): multiple definition of `V()'; a/v.o:v.cc:(.text+0x0): first defined here",
            "twice V(): a/v.o b/v.o",
        ),
        (
            "ld.gold: error: b/v.o: multiple definition of 'V()'\nld.gold: a/v.o: previous definition here",
            "twice V(): b/v.o a/v.o",
        ),
        (
            "mold: error: duplicate symbol: b/v.o: a/v.o: V()",
            "twice V(): a/v.o b/v.o",
        ),
        (
            "duplicate symbol _main in:\n    a/v.o\n    b/v.o\nld: 1 duplicate symbol for architecture x86_64",
            "twice main: a/v.o b/v.o",
        ),
        (
            "ld.lld: error: duplicate symbol: V()\n>>> defined at v.cc\n>>>  a/v.o:(V())\n>>> defined at errors.cc\n>>>  error/errors.o:(V())",
            "twice V(): a/v.o error/errors.o",
        ),
        (
            "ld.lld: error: duplicate symbol: V(int, error const&)\n>>> defined at a.cc\n>>>  a.o:(V(int, error const&))\n>>> defined at b.cc\n>>>  b.o:(.text+0x0)",
            "twice V(int, error const&): a.o b.o",
        ),
        (
            "ld.gold: error: b.o: multiple definition of 'V()'\nld.gold: a.o: previous definition here\n\
             c.o:c.cc:function f():(.text+0x5): warning: the use of `tmpnam' is dangerous",
            "twice V(): b.o a.o",
        ),
        (
            "mold: error: duplicate symbol: \nbazel-out/b.o: \nbazel-out/a.o: V()",
            "twice V(): bazel-out/a.o bazel-out/b.o",
        ),
        (
            "bazel-out/c/bin/app.exp\na.lib(a.obj) : error LNK2019: unresolved external symbol f referenced in function g",
            "f <- a.lib(a.obj) (g)",
        ),
        (
            "ld: a.o: in function `A()':\n| ld: b.o: in fu\n| nction `B()':\nb.cc:(.text+0x5): undefined reference to `f'",
            "f <- b.cc",
        ),
        (
            "ld: a.o: in function `A()':\n...\nb.cc:(.text+0x5): undefined reference to `f'",
            "f <- b.cc",
        ),
        (
            "ld: bazel-out/libn.a(libn_la-b.o): in function `A()':\nb.cc:(.text+0x5): undefined reference to `f'",
            "f <- bazel-out/libn.a(libn_la-b.o) (A())",
        ),
        (
            "ld: a.o: in function `A()':\na.cc:(.text+0x1): warning: g in x.o is old\na.cc:(.text+0x5): undefined reference to `f'",
            "f <- a.o (A())",
        ),
        (
            "Error loading shared library libx.so: No such file or directory (needed by app)",
            "missing libx.so",
        ),
        (
            "   Creating library bazel-out/c/bin/app.lib and object bazel-out/c/bin/app.exp\n\
             a.lib(a.obj) : error LNK2019: unresolved external symbol f referenced in function g",
            "f <- a.lib(a.obj) (g)",
        ),
        (
            "/usr/bin/ld: cannot find -ldb: No such file or directory",
            "missing -ldb",
        ),
        ("mold: fatal: library not found: db", "missing -ldb"),
        (
            "collect2: fatal error: ld terminated with signal 9 [Killed]",
            "killed",
        ),
    ] {
        assert_eq!(digest(text), [expected], "{text}");
    }
}

#[test]
fn a_complaint_keeps_its_last_object_when_another_follows() {
    let (a, b) = ("bazel-out/opt/bin/a.o", "bazel-out/opt/bin/b.o");
    let apple = |name: &str| format!("duplicate symbol {name} in:\n    {a}\n    {b}\n");
    let lld = |name: &str| {
        format!("ld.lld: error: undefined symbol: {name}\n>>> referenced by a.cc\n>>>  {a}:(U())\n")
    };
    let listed = |name: &str| format!("  \"_{name}\", referenced from:\n      U() in {a}\n");
    let end = "ld: 2 duplicate symbols for architecture x86_64\n";
    let twice = |name: &str| format!("twice {name}: {a} {b}");
    let used = |name: &str| format!("{name} <- {a} (U())");
    for (log, expected) in [
        (
            apple("_f") + &apple("_ld64_g") + end,
            ["f", "ld64_g"].map(twice),
        ),
        (apple("'_f'") + &apple("'_g'") + end, ["f", "g"].map(twice)),
        (
            apple("k::f(int)") + &apple("k::g()") + end,
            ["k::f(int)", "k::g()"].map(twice),
        ),
        (lld("f") + &lld("g"), ["f", "g"].map(used)),
        (listed("f") + &listed("g"), ["f", "g"].map(used)),
    ] {
        for prefix in ["", "2024-04-01T10:00:00.0000000Z ", "#12 34.56 ", "> "] {
            let text = stamped(&log, prefix);
            assert_eq!(digest(&text), expected, "{text}");
        }
    }
}

#[test]
fn stamps_and_wraps_change_nothing_in_either_order() {
    let bin = "bazel-out/k8-fastbuild/bin";
    let nested = "F(std::vector<std::vector<int, std::allocator<int> > > const&)";
    let (a, b) = (
        format!("{bin}/_objs/log.exporter/a.pic.o"),
        format!("{bin}/_objs/b/b.pic.o"),
    );
    let heading = format!(
        "ERROR: /home/someone/.cache/bazel/_bazel_someone/0123456789abcdef/external/kit+/BUILD:1:1: \
         Linking app failed: (Exit 1): gcc failed: error executing CppLink command \
         (from target //:app) /usr/bin/gcc @{bin}/app-2.params\n"
    );
    for (message, expected) in [
        (
            format!(
                "ld.lld: error: undefined symbol: F(int)\n>>> referenced by a.cc\n>>>               {a}:(U())"
            ),
            format!("F(int) <- {a} (U())"),
        ),
        (
            format!(
                "/usr/bin/ld.gold: error: {a}: multiple definition of 'V()'\n/usr/bin/ld.gold: {b}: previous definition here"
            ),
            format!("twice V(): {a} {b}"),
        ),
        (
            format!(
                "/usr/bin/ld: {b}: in function `V()':\nb.cc:(.text+0x0): multiple definition of `V()'; {a}:a.cc:(.text+0x0): first defined here"
            ),
            format!("twice V(): {a} {b}"),
        ),
        (
            format!("ld.lld: error: undefined symbol: {nested}\n>>> referenced by {a}"),
            format!("{nested} <- {a}"),
        ),
        (
            format!("mold: error: duplicate symbol: {b}: {a}: V()"),
            format!("twice V(): {a} {b}"),
        ),
        (
            format!(
                "   Creating library {bin}/app.lib and object {bin}/app.exp\na.lib(a.obj) : error LNK2019: \
                 unresolved external symbol \"int __cdecl F(int)\" (?F@@YAHH@Z) referenced in function main"
            ),
            "?F@@YAHH@Z <- a.lib(a.obj) (main)".to_owned(),
        ),
    ] {
        let log = format!("{heading}{message}\ncollect2: error: ld returned 1 exit status\n");
        for stamp in [
            "",
            "2024-04-01T10:00:00.0000000Z ",
            "#12 34.56 ",
            "> ",
            "10:00:00 web_1  | ",
            "2024-04-01T10:00:00.007+02:00 \t",
        ] {
            for width in 60..=130 {
                for text in [
                    wrapped(&stamped(&log, stamp), width),
                    stamped(&wrapped(&log, width), stamp),
                ] {
                    assert_eq!(digest(&text), [expected.as_str()], "{text}");
                }
            }
        }
    }
}

#[test]
fn damage_changes_nothing() {
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(LLD.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let damaged = [
        LLD.replace('\n', "\r\n"),
        LLD.replace("error: ", "\x1b[31merror: \x1b[0m"),
        LLD.replace(">>>", ""),
        LLD.replace("\n>>>", " >>>"),
        LLD.replace("vector", "vec\ntor"),
        LLD.replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('\n', "<br/>"),
        stamped(LLD, "2024-04-01T10:00:00.0000000Z "),
        stamped(LLD, "(10:00:00) Step #4: > "),
        stamped(LLD, "\x1b_bk;t=1700000000000\x07"),
        stamped(LLD, "_bk;t=1700000000000"),
    ];
    for bytes in damaged
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, [b"\xff\xfb junk\n", LLD.as_bytes()].concat()])
    {
        assert_eq!(
            digest(&bytes),
            ["a::F(std::vector<int>) <- bazel-out/c/bin/p/_objs/u/u.o (U())"],
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn whole_lines_of_one_length_are_not_joined() {
    for line in [
        "p/u.o:u.cc:function U(): error: undefined reference to 'fN'",
        "u.obj : error LNK2001: unresolved external symbol fN",
        "ld.lld: error: undefined symbol: fN",
        "p/libu.so: undefined reference to fN",
    ] {
        let text: String = (0..9)
            .map(|number| {
                line.replace("fN", &format!("f{number}\n"))
                    .replace("\n'", "'\n")
            })
            .collect();
        assert_eq!(digest(&text).len(), 9, "{text}");
    }
}

#[test]
fn two_long_lines_of_one_length_are_no_wrap() {
    let heading = |name| {
        format!(
            "ERROR: /w/BUILD:1:1: Linking {name} failed: (Exit 1): gcc ... (remaining 6 arguments skipped)\n"
        )
    };
    let links = ["foo", "bar"].map(|name| {
        format!(
            "{}{name}.o:a.cc:function f: error: undefined reference to 'g()'\n",
            heading(name)
        )
    });
    assert_eq!(
        digest(links.concat()),
        ["g() <- foo.o (f)", "g() <- bar.o (f)"]
    );
    let retried =
        "./app: symbol lookup error: ./libu.so: undefined symbol: _Z1gv\n====\n".repeat(2);
    assert_eq!(digest(retried), ["_Z1gv <- ./libu.so"]);
}

#[test]
fn reads_each_release_of_bazel() {
    for (line, target) in [
        (
            "Linking of rule '//p:app' failed (Exit 1) gcc failed: error executing command",
            Some("//p:app"),
        ),
        (
            "Linking p/app failed: (Exit 1): gcc failed: error executing command",
            None,
        ),
        (
            "Linking p/app [for tool] failed: (Exit 1): gcc failed: error executing command (from target //p:app)",
            Some("//p:app"),
        ),
        (
            "Linking p/app failed: (Exit 1): gcc failed: error executing CppLink command (from cc_binary rule target //p:app)",
            Some("//p:app"),
        ),
    ] {
        let log = Log::read(
            format!(
                "ERROR: /w/p/BUILD:3:10: {line} /usr/bin/gcc @bazel-out/c/bin/p/app-2.params\n"
            )
            .as_bytes(),
        )
        .unwrap();
        let link = &log.links[0];
        assert_eq!(
            (link.target.as_deref(), &link.declared_at),
            (target, &Some(("/w/p/BUILD".into(), 3))),
            "{line}"
        );
        assert_eq!(
            (&link.params, &link.driver),
            (
                &Some("bazel-out/c/bin/p/app-2.params".into()),
                &Some("/usr/bin/gcc".into())
            )
        );
    }
}

#[test]
fn reads_what_is_not_about_a_symbol() {
    let not_pic = "R_X86_64_32 in a.a(a.o) for v";
    let refused = r#"Refused(Some("--nope"))"#;
    let stale = r#"UnknownExport { script: None, name: "gone" }"#;
    let bad_script = r#"BadScript("v.lds")"#;
    for (text, expected) in [
        (
            "ld: a.a(a.o): relocation R_X86_64_32 against symbol `v' can not be used when making a PIE",
            not_pic,
        ),
        (
            "ld.gold: error: a.a(a.o): requires dynamic R_X86_64_32 reloc against 'v' which may overflow; recompile with -fPIC",
            not_pic,
        ),
        (
            "ld.lld: error: relocation R_X86_64_32 cannot be used against symbol 'v'; recompile with -fPIC\n\
             >>> defined in b.o\n>>> referenced by a.c\n>>>               a.o:(w) in archive a.a",
            not_pic,
        ),
        (
            "mold: error: a.a(a.o):(.text): R_X86_64_32 relocation at offset 0x5 against symbol `v' can not be used; recompile with -fPIC",
            not_pic,
        ),
        ("/usr/bin/ld.bfd: unrecognized option '--nope'", refused),
        ("/usr/bin/ld.gold: --nope: unknown option", refused),
        ("ld.lld: error: unknown argument '--nope'", refused),
        ("mold: fatal: unknown command line option: --nope", refused),
        (
            "gcc: error: unrecognized command-line option \u{2018}--nope\u{2019}",
            refused,
        ),
        ("clang: error: unsupported option '--nope'", refused),
        ("/usr/bin/ld: gone: undefined version: ", stale),
        (
            "ld.lld: error: version script assignment of 'global' to symbol 'gone' failed: symbol not defined",
            stale,
        ),
        (
            "/usr/bin/ld.bfd:v.lds:1: syntax error in VERSION script",
            bad_script,
        ),
        (
            "ld.lld: error: v.lds:1: ; expected, but got foo",
            bad_script,
        ),
        (
            "/usr/bin/ld: cannot open linker script file v.lds: No such file or directory",
            "missing v.lds",
        ),
        (
            "ld.lld: error: cannot find version script v.lds",
            "missing v.lds",
        ),
        (
            "mold: fatal: --version-script: file not found: v.lds",
            "missing v.lds",
        ),
        (
            "/usr/bin/ld: region `rom' overflowed by 4 bytes",
            "/usr/bin/ld: region `rom' overflowed by 4 bytes",
        ),
    ] {
        assert_eq!(digest(format!("{HEADING}{text}\n")), [expected], "{text}");
    }
}

#[test]
fn a_message_is_complete_only_with_its_end_and_no_cut() {
    let end = "collect2: error: ld returned 1 exit status\n";
    for (rest, is_complete) in [
        (end.to_owned(), true),
        ("Target //:app failed to build\n".to_owned(), true),
        (String::new(), false),
        (format!("...\n{end}"), false),
        (
            format!("ld.lld: error: too many errors emitted, stopping now\n{end}"),
            false,
        ),
    ] {
        let log = Log::read(format!("{HEADING}{LLD}{rest}").as_bytes()).unwrap();
        let message = &log.links[0].message;
        assert_eq!(
            (message.is_complete(), message.linker),
            (is_complete, Some(Linker::Lld)),
            "{rest}"
        );
    }
}

#[test]
fn only_a_log_that_ends_well_is_a_success() {
    let good = "INFO: Build completed successfully, 3 total actions\n";
    for harmless in [
        "ERROR: a download was tried again\n",
        "INFO: From Executing genrule //:probe:\n/usr/bin/ld: cannot find -lsocket\ncollect2: error: ld returned 1 exit status\n",
        "INFO: From Executing genrule //:probe:\nld.lld: error: something new\n",
        "/usr/bin/ld: warning: a.o: missing .note.GNU-stack section\n/usr/bin/ld: NOTE: it is deprecated\n",
    ] {
        let tail = "//common/error:status_test PASSED in 0.1s\nW dlerror: libcuda.so: cannot open shared object file\nW dlerror: Error loading shared library libcuda.so: No such file\nExecuted 1 out of 1 test: 1 test passes.\n";
        assert!(
            Log::read(format!("{harmless}{good}{tail}").as_bytes())
                .unwrap()
                .is_success(),
            "{harmless}"
        );
    }
    for ending in [
        "ERROR: Config value 'cuda' is not defined in any .rc file",
        "FATAL: bazel ran out of memory and crashed.",
        "Server terminated abruptly (error code: 14)",
        "INFO: Build completed, 1 test FAILED, 4 total actions",
        "ld.lld: error: something new",
        "app: libo.so: version `V1' not found (required by app)",
        "dyld[7]: Library not loaded: @rpath/libx.dylib",
        "Error loading shared library libx.so: Exec format error (needed by app)",
        "CANNOT LINK EXECUTABLE \"app\": library \"libx.so\" not found",
        "##[error]Process completed with exit code 1.",
        "tools/error: the check did not pass",
        "dlopen failed: cannot locate symbol g",
        "Analyzing: target //:app (3 packages loaded)",
    ] {
        let log = Log::read(format!("{good}{ending}\n").as_bytes()).unwrap();
        assert!(!log.is_success(), "{ending}");
    }
    let genrule = "ERROR: /w/BUILD:3:8: Executing genrule //:g failed: (Exit 1)";
    for failed in [
        format!("{genrule}\nBuild completed unsuccessfully in 0:01\n"),
        format!("{good}ld.lld: error: something new\n{good}"),
        "INFO: From Executing genrule //:web:\nBuild completed in 3.2s\n".to_owned(),
        format!("ERROR: --bad :: Unrecognized option: --bad\n{good}"),
        format!("{good}app: libo.so: version `V1' not found (required by app)\n{good}"),
        format!("Server terminated abruptly (error code: 14)\n{good}"),
    ] {
        assert!(
            !Log::read(failed.as_bytes()).unwrap().is_success(),
            "{failed}"
        );
    }
    let retried =
        Log::read(format!("ERROR: Build did NOT complete successfully\n{good}").as_bytes());
    assert_eq!(retried.unwrap().result, BuildResult::Failed);
}

#[test]
fn a_wrapped_complaint_of_a_loader_is_no_success() {
    let good = "INFO: Build completed successfully, 3 total actions\n";
    for complaint in [
        "error while loading shared libraries: libsocket.so: cannot open shared object file: No such file or directory",
        "symbol lookup error: libu.so: undefined symbol: _Z1gv",
        "libu.so: version `V1' not found (required by app)",
        "Error loading shared library libx.so: No such file or directory (needed by app)",
        "Error relocating /home/someone/.cache/bazel/bin/libu.so: _Z1gv: symbol not found",
        r#"dlopen failed: cannot locate symbol "_Z1gv" referenced by "/data/app/libu.so"..."#,
        "dlopen(/home/someone/libu.so, 0x0002): symbol not found in flat namespace '__Z1gv'",
    ] {
        let line = format!("/home/someone/.cache/bazel/bin/app: {complaint}");
        for width in 30..=line.len() {
            let text = format!("{good}{}", wrapped(&line, width));
            assert!(!Log::read(text.as_bytes()).unwrap().is_success(), "{text}");
        }
    }
}

#[test]
fn words_inside_a_symbol_say_nothing_about_the_line() {
    for text in [
        "ld.lld: error: undefined symbol: warning::Emit()\n>>> referenced by a.cc\n>>> a.o:(std::bad_alloc::bad_alloc())\n",
        "a.cc:(.text+0x5): undefined reference to `warning::Emit()'\n",
    ] {
        let message = super::Message::of_link(text.as_bytes()).unwrap();
        assert_eq!(message.symbols[0].spelled, "warning::Emit()");
        assert_eq!(message.killed, None);
    }
}

#[test]
fn reads_a_name_that_stands_between_other_words() {
    for (line, expected) in [
        (
            "wasm-ld: error: out/libnet.a(client.o): undefined symbol: db::Open(int)",
            "db::Open(int) <- out/libnet.a(client.o)",
        ),
        (
            "error: undefined symbol: db_open (referenced by top-level compiled C/C++ code)",
            "db_open",
        ),
        ("undefined symbol: db_open\t(./libnet.so)", "db_open"),
        (
            "wasm-ld-14: error: a.o: undefined symbol: db::Open(int)",
            "db::Open(int) <- a.o",
        ),
        (
            "AttributeError: libnet.so: undefined symbol: db_open. Did you mean: 'db_opn'?",
            "db_open <- libnet.so",
        ),
        (
            "ld-elf.so.1: libnet.so: Undefined symbol \"db_open\"",
            "db_open <- libnet.so",
        ),
        (
            "System.EntryPointNotFoundException: Unable to find an entry point named 'db_open' in shared library 'net'.",
            "db_open",
        ),
        (
            "System.DllNotFoundException: Unable to load shared library 'db': libdb.so: cannot open shared object file",
            "missing db",
        ),
        (
            "System.DllNotFoundException : libdb.so assembly:<unknown assembly>",
            "missing libdb.so",
        ),
        (
            "ld-elf.so.1: Shared object \"libdb.so\" not found, required by \"app\"",
            "missing libdb.so",
        ),
        (
            "Unhandled exception. System.DllNotFoundException: Unable to load shared library 'net'. See: libnet.so: undefined symbol: db_open",
            "db_open <- libnet.so",
        ),
        (
            "Exception in thread \"main\" java.lang.IllegalArgumentException: Cannot open library: libdb.so",
            "missing libdb.so",
        ),
    ] {
        assert_eq!(digest(line), [expected]);
    }
}

#[test]
fn a_load_that_a_program_survives_is_no_failure() {
    for line in [
        "note: no GPU support: System.DllNotFoundException: Unable to load shared library 'gpu'",
        "skipping plugin: Shared object \"libgpu.so\" not found, required by \"app\"",
    ] {
        assert!(digest(line).is_empty(), "{line}");
    }
}

#[test]
fn a_loaders_complaint_with_no_name_in_it_is_kept_whole() {
    for line in [
        "Unhandled exception. System.DllNotFoundException: Dll was not found.",
        "System.EntryPointNotFoundException: Entry point was not found.",
        "ld-elf.so.1: /lib/libc.so.7: version FBSD_1.7 required by /w/app not found",
        "ld-elf.so.1: Cannot open \"/w/libdb.so\"",
    ] {
        assert_eq!(digest(line), [line]);
    }
}

#[test]
fn an_empty_line_inside_a_phrase_breaks_nothing() {
    let whole = "ERROR: /w/net/BUILD:12:1: Linking of rule '//net:server' failed (Exit 1)\n\
        /usr/bin/ld: bazel-out/k8-opt/bin/net/libparse.a(parse.o): undefined reference to symbol 'nan@@GLIBC_2.2.5'\n\
        //usr/lib64/libm.so.6: error adding symbols: DSO missing from command line\n";
    let target = |text: &str| Log::read(text.as_bytes()).unwrap().links.remove(0).target;
    assert!(target(whole).is_some());
    for gap in [" \n\n'", "\n\n'", "\n'"] {
        let broken = whole.replace(" '", gap);
        assert_eq!(target(&broken), target(whole), "{gap:?}");
        assert_eq!(digest(&broken), digest(whole), "{gap:?}");
    }
}
