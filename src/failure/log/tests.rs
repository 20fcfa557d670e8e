use super::Log;

/// Each symbol as `name <- object (holder)`, then whatever else the log complains of.
fn digest(text: impl AsRef<[u8]>) -> Vec<String> {
    let log = Log::read(text.as_ref()).unwrap();
    let mut found = Vec::new();
    for link in &log.links {
        for symbol in &link.symbols {
            let uses = symbol.uses.iter().map(|used| {
                let place = used
                    .place
                    .as_ref()
                    .map(ToString::to_string)
                    .or(used.source.as_ref().map(|path| path.display().to_string()));
                format!(
                    " <- {}{}",
                    place.unwrap_or_default(),
                    used.holder
                        .as_ref()
                        .map(|holder| format!(" ({holder})"))
                        .unwrap_or_default()
                )
            });
            found.push(symbol.spelled.clone() + &uses.collect::<String>());
        }
        found.extend(link.duplicates.iter().map(|(name, places)| {
            format!(
                "twice {name}: {}",
                places
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        }));
        found.extend(
            link.missing_inputs
                .iter()
                .map(|name| format!("missing {name}")),
        );
        found.extend(link.killed.iter().map(|_| "killed".to_owned()));
    }
    found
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
fn damage_changes_nothing() {
    let prefixed = |prefix: &str| {
        LLD.lines()
            .map(|line| format!("{prefix}{line}\n"))
            .collect::<String>()
    };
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
        prefixed("2024-04-01T10:00:00.0000000Z "),
        prefixed("(10:00:00) Step #4: > "),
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
