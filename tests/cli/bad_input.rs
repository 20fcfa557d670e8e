use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{BIN, Folder};
use crate::{CACHE_ARCHIVE, CUDA_BUILD, EDGE, PARAMS, xla};

#[test]
fn a_useless_input_gets_one_line_and_exit_2() {
    let xla = xla();
    xla.write("empty.params", "")
        .write("loop.params", "-o\nx\n@loop.params\n")
        .write("compile.params", "-c\na.cc\n-o\na.o\n")
        .write("notes.txt", "hello\n")
        .write("empty.log", "");
    xla.run("mkfifo pipe.params").exits(0);
    for (input, cause) in [
        ("nothing.params", "no such file"),
        ("empty.params", "it is empty"),
        ("loop.params", "includes itself"),
        ("compile.params", "compiles a source file"),
        ("pipe.params", "not a regular file"),
        (&format!("{CACHE_ARCHIVE}-2.params"), "makes an archive"),
        (CACHE_ARCHIVE, "it is an archive"),
        ("notes.txt", "holds no error"),
        ("empty.log", "it is empty"),
        ("xla", "it is a directory"),
        ("//xla:nothing", "no params file"),
    ] {
        let run = xla
            .run(&format!("linkdoc explain {input}"))
            .exits(2)
            .says(cause);
        assert_eq!(
            (run.stdout.as_str(), run.stderr.lines().count()),
            ("", 1),
            "{input}"
        );
    }
}

#[test]
fn a_params_file_reads_the_same_however_it_was_saved() {
    let xla = xla();
    let clean = xla.read(PARAMS);
    let (first, rest) = clean.split_at(clean.find("-Wl,-whole-archive").unwrap());
    xla.write("rest.txt", rest);
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(clean.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let quoted = clean.lines().map(|line| format!("\"{line}\"\n")).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace('\n', " \n\n"),
        format!("{first}@rest.txt"),
        clean.replace("-Wl,-whole", "-Xlinker\n--whole"),
        quoted,
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            xla.write(PARAMS, bytes)
                .run(&format!("linkdoc explain --format json {PARAMS}"))
                .exits(1)
                .edges(),
            [EDGE]
        );
    }
}

#[test]
fn odd_files_in_the_trees_change_nothing() {
    let xla = xla();
    for folder in [BIN, "xla"] {
        xla.run(&format!("sh -c 'cd {folder} && mkfifo pipe.o pipe.cc && ln -s . loop && ln -s self.a self.a && ln -s gone dangling.cc && ln -s pipe.cc piped.cc'")).exits(0);
        xla.write(
            std::path::Path::new(folder).join(OsStr::from_bytes(b"caf\xe9/\xff.o")),
            "junk",
        );
    }
    assert_eq!(
        xla.run(&format!("linkdoc explain --format json {PARAMS}"))
            .exits(1)
            .edges(),
        [EDGE]
    );
    xla.run("linkdoc who ExecutorCache").exits(0);
}

#[test]
fn damaged_files_never_crash_it() {
    let xla = xla();
    let mut random = fastrand::Rng::with_seed(7);
    let objects = [
        CACHE_ARCHIVE,
        "bazel-out/k8-opt/bin/xla/stream_executor/cuda/libcuda_platform_cuda_only.lo",
    ];
    for path in
        objects
            .into_iter()
            .chain([PARAMS, CUDA_BUILD, "xla/stream_executor/executor_cache.cc"])
    {
        let sound = std::fs::read(xla.root.join(path)).unwrap();
        for round in 0..25 {
            let mut bytes = sound[..if round % 5 == 0 {
                random.usize(1..sound.len())
            } else {
                sound.len()
            }]
                .to_vec();
            for _ in 0..round {
                let at = random.usize(..bytes.len());
                bytes[at] = random
                    .choice([0, 0xff, 0x7f, b'(', b'"', bytes[at] ^ 1])
                    .unwrap();
            }
            let run = xla
                .write(path, bytes)
                .run(&format!("linkdoc explain {PARAMS}"));
            assert!(
                (0..=2).contains(&run.code) && !run.stderr.contains("panicked"),
                "{path}, round {round}: {run:?}"
            );
        }
        xla.write(path, sound);
    }
}

#[test]
fn a_very_deep_name_is_shown_as_it_is() {
    let folder = Folder::new();
    let name = format!("_Z1f{}i", "P".repeat(5000));
    let object = folder.compile(
        "cc",
        "app",
        "main.c",
        &format!("int {name}(void);\nint main(void) {{ return {name}(); }}"),
    );
    assert_eq!(
        folder
            .run(&format!(
                "linkdoc explain --format json {}",
                folder.params(&object)
            ))
            .exits(1)
            .undefined(),
        [name]
    );
}

#[test]
fn a_build_file_that_asks_for_all_memory_in_one_step_is_named() {
    for value in ["[':a', ':b'] * 444444444", "666666663 * 'some text'"] {
        let folder = Folder::new();
        folder
            .write("MODULE.bazel", "")
            .write("BUILD", format!("r(name = 't', deps = {value})"));
        let run = folder.run("linkdoc targets").exits(2);
        assert!(
            run.stderr
                .contains("evaluating BUILD asks for over 512 MiB")
        );
    }
}
