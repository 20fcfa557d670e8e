//! An edit that brings in a `main` can make a test pass without running.

use crate::checkout::{APP, Checkout, LIB, LIBRARY};

const MAIN: &str = "int main() { return 0; }\n";

fn without_main(checkout: Checkout) -> Checkout {
    let log = checkout.folder.read("build.log") + "undefined reference to `main'\n";
    checkout.with_log(&log)
}

#[test]
fn a_definition_beside_a_main_is_not_brought_in_unasked() {
    for library in [LIBRARY, ""] {
        let with = |main: &str| {
            let build = format!("{library}{APP}");
            Checkout::new(&[("lib.cc", &format!("{LIB}{main}")), ("BUILD", &build)])
        };
        for main in [
            MAIN.to_owned(),
            format!("#ifndef UNIT_TEST\n{MAIN}#endif\n"),
            format!("#ifdef AS_LIBRARY\n#else\n{MAIN}#endif\n"),
        ] {
            assert!(with(&main).reason().contains("has a main too"), "{main}");
        }
        let self_test = with(&format!(
            "#if !defined(NDEBUG) && defined(SELF_TEST)\n{MAIN}#endif\n"
        ));
        assert!(self_test.first_fix().contains(" safe "));
    }
}

#[test]
fn a_main_in_another_file_of_the_library_counts() {
    let build = format!("cc_library(name = 'lib', srcs = ['lib.cc', 'tool.cc'])\n{APP}");
    let checkout = Checkout::new(&[("tool.cc", MAIN), ("BUILD", &build)]);
    assert!(checkout.reason().contains("tool.cc has a main too"));
}

#[test]
fn only_a_binary_that_lacks_a_main_gets_one_and_only_as_a_source() {
    let source = format!("{LIB}{MAIN}");
    let test = APP.replace("cc_binary", "cc_test");
    for (build, is_edited) in [
        (APP.to_owned(), true),
        (format!("{LIBRARY}{APP}"), false),
        (format!("{LIBRARY}{test}"), false),
        (test, false),
    ] {
        let checkout = without_main(Checkout::new(&[("lib.cc", &source), ("BUILD", &build)]));
        checkout.folder.run("linkdoc fix build.log");
        assert_eq!(checkout.folder.read("BUILD") != build, is_edited, "{build}");
    }
}

#[test]
fn a_library_gets_no_main_for_a_binarys_sake() {
    let build = "cc_library(name = 'lib', srcs = ['user.cc'], hdrs = ['lib.h'])\ncc_binary(name = 'app', deps = [':lib'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("lib.cc", &format!("{LIB}{MAIN}")),
        ("lib.h", "int Lib();"),
        ("user.cc", "#include \"lib.h\""),
    ]);
    let checkout = without_main(checkout.failing("lib/user.o", "Lib()"));
    checkout.explain("").says("lib.cc has a main too");
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_test_with_no_cases_gets_no_main() {
    let build = "cc_library(name = 'cases', srcs = ['cases.cc'], alwayslink = True)
cc_test(name = 'app', srcs = ['main.cc'], deps = [':cases', '@googletest//:gtest'])";
    let with = |own: &str, linked: &str| {
        let own = format!("#include <gtest/gtest.h>\n{own}");
        Checkout::new(&[("BUILD", build), ("main.cc", &own), ("cases.cc", linked)])
            .failing("app/main.o", "main")
    };
    let helper = "// For each TEST.\nvoid Check(int n) { EXPECT_EQ(n, 1); }";
    for own in [helper, "#if WITH_GPU\nTEST(A, B) {}\n#endif"] {
        let reason = with(own, "").reason();
        assert!(reason.contains("not seen to have a test case"), "{own}");
    }
    let off = with("", "TEST(A, B) {}");
    let srcs = "select({':gpu': ['cases.cc'], '//conditions:default': []})";
    let setting = "config_setting(name = 'gpu', define_values = {'gpu': '1'})";
    off.folder.write(
        "BUILD",
        format!("{setting}\n{}", build.replace("['cases.cc']", srcs)),
    );
    assert!(off.reason().contains("not seen to have a test case"));
    for (own, linked) in [("MY_TEST_F(A, B) {}", ""), (helper, "TEST(A, B) {}")] {
        assert_eq!(
            with(own, linked).first_fix(),
            "add-dep safe //:app @googletest//:gtest_main"
        );
    }
}
