use std::os::unix::fs::PermissionsExt;

use crate::support::{BIN, Folder};
use crate::{CUDA_BUILD, PARAMS, xla};

const BEFORE: &str = "    deps = [\"//xla/stream_executor\"],\n";
const AFTER: &str = "    deps = [\n        \"//xla/stream_executor\",\n        \"//xla/stream_executor:executor_cache\",\n    ],\n";

#[test]
fn edits_once_and_keeps_the_mode_and_the_encoding() {
    let xla = xla();
    let path = xla.root.join(CUDA_BUILD);
    let saved =
        |text: String| [&b"# caf\xe9\r\n"[..], text.replace('\n', "\r\n").as_bytes()].concat();
    let expected = saved(xla.read(CUDA_BUILD).replace(BEFORE, AFTER));
    xla.write(CUDA_BUILD, saved(xla.read(CUDA_BUILD)))
        .run(&format!("chmod 750 {CUDA_BUILD}"))
        .exits(0);
    for verdict in ["Made 1 edit", "Made 0 edits"] {
        xla.run(&format!("linkdoc fix {PARAMS}"))
            .exits(0)
            .says(verdict);
        assert_eq!(
            (
                std::fs::read(&path).unwrap(),
                path.metadata().unwrap().permissions().mode() & 0o777
            ),
            (expected.clone(), 0o750)
        );
    }
}

#[test]
fn a_patch_applies_and_nothing_else_is_written() {
    let xla = xla();
    let before = xla.read(CUDA_BUILD).trim_end().to_owned();
    xla.write(CUDA_BUILD, &before);
    let patch = xla
        .run(&format!("linkdoc fix --diff {PARAMS}"))
        .exits(1)
        .stdout;
    let commands = xla
        .run(&format!("linkdoc fix --format buildozer {PARAMS}"))
        .exits(1)
        .stdout;
    assert_eq!(
        commands,
        "add deps //xla/stream_executor:executor_cache|//xla/stream_executor/cuda:cuda_platform\n"
    );
    assert_eq!(xla.read(CUDA_BUILD), before);
    xla.feed("git apply", patch).exits(0);
    assert_eq!(xla.read(CUDA_BUILD), before.replace(BEFORE, AFTER));
}

#[test]
fn a_failed_write_leaves_the_file_whole() {
    let xla = xla();
    let before = xla.read(CUDA_BUILD);
    xla.run(&format!(
        "sh -c 'trap \"\" XFSZ; ulimit -f 0; exec \"$0\" fix {PARAMS}' {}",
        crate::support::LINKDOC
    ))
    .exits(2)
    .says("cannot write");
    assert_eq!(
        (
            xla.read(CUDA_BUILD),
            xla.run("ls -A xla/stream_executor/cuda").stdout
        ),
        (before, "BUILD\ncuda_platform.cc\n".into())
    );
}

#[test]
fn a_repository_outside_the_workspace_gets_a_patch() {
    let (workspace, outside) = (Folder::new(), Folder::new());
    let rules = "cc_library(name = \"crc\", srcs = [\"crc.c\"])\ncc_library(name = \"zip\", srcs = [\"zip.c\"])\n";
    outside
        .write("WORKSPACE", "")
        .write("BUILD", rules)
        .write("crc.c", "int zip_crc(void) { return 0; }");
    workspace.write(
        "WORKSPACE",
        format!(
            "local_repository(name = \"zip\", path = \"{}\")",
            outside.root.display()
        ),
    );
    let log = format!(
        "{BIN}/external/zip/_objs/zip/zip.o:zip.c:function zip: error: undefined reference to 'zip_crc'"
    );
    workspace
        .feed("linkdoc fix -", log)
        .exits(1)
        .says("@zip is outside this workspace")
        .says("+cc_library(name = \"zip\", srcs = [\"zip.c\"], deps = [\":crc\"])");
    assert_eq!(outside.read("BUILD"), rules);
}
