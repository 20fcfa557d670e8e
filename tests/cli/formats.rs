use crate::support::{BIN, Folder};
use crate::{CUDA_BUILD, PARAMS, xla};

#[test]
fn ci_formats_point_at_the_build_line() {
    let xla = xla();
    let explain = |format| {
        xla.run(&format!("linkdoc explain --format {format} {PARAMS}"))
            .exits(1)
    };
    let place =
        &explain("sarif").json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&CUDA_BUILD.into(), &7.into())
    );
    assert!(explain("github").stdout.starts_with(&format!(
        "::error file={CUDA_BUILD},line=7,col=12,title=linkdoc%3A link-order::"
    )));
    explain("markdown").says(&format!("at: {CUDA_BUILD}:7"));
}

#[test]
fn a_name_stays_text_in_every_format() {
    let folder = Folder::new();
    let name = "\x1b[2J\u{9b}\n::error::x```\n[a](b)%0A{0}<b>";
    let placeholder = "p".repeat(name.len());
    let object = folder.compile(
        "cc",
        "app",
        "main.c",
        &format!("int {placeholder}(void);\nint main(void) {{ return {placeholder}(); }}"),
    );
    let bytes = std::fs::read(folder.root.join(&object)).unwrap();
    folder.write(
        &object,
        bstr::ByteSlice::replace(&*bytes, placeholder, name),
    );
    let params = folder.params(&object);
    let explain = |format| {
        let run = folder
            .run(&format!(
                "linkdoc explain --color never --format {format} {params}"
            ))
            .exits(1);
        assert!(
            !run.stdout.contains(['\x1b', '\u{9b}']),
            "{format}: {:?}",
            run.stdout
        );
        run
    };
    assert_eq!(explain("json").undefined(), [name]);
    assert_eq!(explain("github").says("%250A").stdout.lines().count(), 1);
    assert_eq!(
        explain("markdown")
            .stdout
            .lines()
            .filter(|line| line.starts_with("```"))
            .collect::<Vec<_>>(),
        ["````text", "````"]
    );
    assert!(
        explain("sarif").json()["runs"][0]["results"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[a\](b)%0A{{0}}")
    );
    explain("text").says(r"\u{1b}[2J");
}

#[test]
fn a_printed_command_gives_the_shell_its_words() {
    let folder = Folder::new();
    folder
        .write("WORKSPACE", "")
        .write(
            "BUILD",
            "cc_library(name = \"it's$(x)\", srcs = ['p.c'])\ncc_binary(name = 'app')",
        )
        .write("p.c", "int give(void) { return 0; }");
    let finding = &folder
        .feed(
            "linkdoc explain --format json -",
            format!("{BIN}/_objs/app/m.o: error: undefined reference to 'give'"),
        )
        .exits(1)
        .findings()[0];
    let script =
        finding["fixes"][0]["command"]
            .as_str()
            .unwrap()
            .replacen("buildozer", "printf '%s\\n'", 1);
    assert_eq!(
        folder.feed("sh", script).exits(0).stdout,
        "add deps //:it's$(x)\n//:app\n"
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let xla = xla();
    let output = xla
        .command(&format!("linkdoc explain {PARAMS}"))
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}
