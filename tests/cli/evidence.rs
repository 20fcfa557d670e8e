//! No claim goes beyond what was seen.

use crate::support::{Folder, list};
use crate::{CACHE_ARCHIVE, PARAMS, xla};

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
