//! No claim goes beyond what was seen.

use crate::support::{Folder, list};
use crate::{CACHE_ARCHIVE, CUDA_BUILD, PARAMS, xla};

#[test]
fn a_finding_is_likely_exactly_when_it_assumes_something() {
    let xla = xla();
    let json = format!("linkdoc explain --format json {PARAMS}");
    let proven = xla.run(&json).exits(1).findings().remove(0);
    assert_eq!(proven["certainty"], "proven");
    assert!(list(&proven["assumptions"]).is_empty());

    xla.replace(PARAMS, "-fuse-ld=bfd", "-fuse-ld=bfd\n-Wl,--fold-twice");
    let likely = xla.run(&json).exits(1).findings().remove(0);
    assert_eq!(likely["certainty"], "likely");
    assert_eq!(likely["assumptions"][0]["kind"], "unknown-flag");
    xla.run(&format!("linkdoc explain {PARAMS}"))
        .says("(likely)")
        .says("assumes: --fold-twice");
}

#[test]
fn a_link_error_that_is_not_known_is_a_failure_in_the_linkers_words() {
    let log = "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing command\n\
               ld.lld: error: the moon is in the wrong phase\n\
               collect2: error: ld returned 1 exit status\n";
    Folder::new()
        .feed("linkdoc explain -", log)
        .exits(1)
        .says("the moon is in the wrong phase");
}

#[test]
fn a_damaged_input_is_a_failure_for_a_linker_that_would_otherwise_resolve() {
    let xla = xla();
    xla.replace(PARAMS, "-fuse-ld=bfd", "-fuse-ld=lld");
    let archive = std::fs::read(xla.root.join(CACHE_ARCHIVE)).unwrap();
    xla.write(CACHE_ARCHIVE, &archive[..archive.len() / 2]);
    xla.run(&format!("linkdoc explain {PARAMS}"))
        .exits(1)
        .says("libexecutor_cache.a");
}

#[test]
fn debug_traces_on_standard_error_and_leaves_the_answer_alone() {
    let xla = xla();
    let plain = xla.run(&format!("linkdoc explain {PARAMS}")).exits(1);
    let traced = xla
        .run(&format!("linkdoc explain --debug {PARAMS}"))
        .exits(1);
    assert_eq!(plain.stdout, traced.stdout);
    assert!(traced.stderr.contains("LinkOrder"), "{}", traced.stderr);
}

#[test]
fn a_build_file_that_cannot_be_read_shows_no_absence_of_an_edge() {
    let xla = xla();
    xla.write(CUDA_BUILD, "cc_library(name = (\n");
    let run = xla
        .run(&format!("linkdoc explain --format json {PARAMS}"))
        .exits(1);
    assert_eq!(run.findings()[0]["certainty"], "likely");
}

#[test]
fn a_line_is_not_cleared_by_what_the_linker_reads_otherwise() {
    let folder = Folder::new();
    let needy = folder.compile(
        "cc",
        "app",
        "needy.c",
        "int f(); int main() { return f(); }",
    );
    let plain = folder.compile("cc", "app", "plain.c", "int main() { return 0; }");
    let common = folder.compile(
        "cc -fcommon",
        "app",
        "common.c",
        "int x; int g() { return x; }",
    );
    let rival = folder.compile("cc", "rival", "rival.c", "int x = 1; int g() { return x; }");
    folder.run(&format!("ar rcs librival.a {rival}")).exits(0);
    folder
        .run("cc -shared -xc /dev/null -o libonly.so")
        .exits(0);
    for (line, words) in [
        (
            format!("{needy} -Wl,-undefined,dynamic_lookup"),
            "undefined: f",
        ),
        (
            format!("{plain} -Wl,--defsym=a=nothing+4"),
            "left no output",
        ),
        (format!("{plain} {common} librival.a"), "left no output"),
        (
            format!("{plain} -L. -Wl,-Bstatic -lonly -Wl,-Bdynamic"),
            "there is only",
        ),
    ] {
        let params = folder.params(&format!("-fuse-ld=bfd {line}"));
        folder.run(&format!("cc @{params}")).exits(1);
        folder
            .run(&format!("linkdoc explain --all {params}"))
            .exits(1)
            .says(words);
    }
}
