//! Links that Go's and Rust's rules run, and other actions that run a linker.

use crate::checkout::{APP, Checkout, LIBRARY};

const COMPLAINT: &str =
    "/usr/bin/ld: /tmp/a.o: in function `f':\na.c:(.text+0x5): undefined reference to `Lib()'\n";

#[test]
fn the_failed_target_is_read_from_their_headings() {
    for heading in [
        "GoLink app_/app failed: (Exit 1): builder failed: error executing GoLink command (from target //:app) builder",
        "Compiling Rust bin app (1 files) failed: (Exit 1): wrapper failed: error executing Rustc command (from target //:app) wrapper\nerror: linking with `cc` failed: exit status: 1",
    ] {
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}"))])
            .with_log(&format!("ERROR: /w/BUILD:2:10: {heading}\n{COMPLAINT}"));
        assert_eq!(
            checkout.first_fix(),
            "add-dep choice //:app //:lib",
            "{heading}"
        );
    }
}

#[test]
fn a_compile_that_fails_is_no_link() {
    let failed = |what: &str| {
        format!(
            "ERROR: /w/BUILD:2:10: Compiling {what} failed: (Exit 1): x failed: error executing command (from target //:app) x\nerror: no such name\n"
        )
    };
    let probe = format!("INFO: From Executing genrule //:configure:\n{COMPLAINT}");
    for log in [failed("Rust bin app (1 files)"), probe + &failed("main.cc")] {
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}"))]).with_log(&log);
        assert_eq!(checkout.causes(), ["not-a-link-failure"], "{log}");
    }
}

#[test]
fn a_failed_compile_does_not_hide_a_tests_failed_load() {
    let log = "ERROR: /w/BUILD:2:10: Compiling x.cc failed: (Exit 1): x failed: error executing command (from target //:x) x
INFO: From Testing //:t:\n./libp.so: undefined symbol: _Z3Libv\n";
    let checkout = Checkout::new(&[("BUILD", LIBRARY)]).with_log(log);
    assert_eq!(checkout.causes(), ["missing-dep"]);
}
