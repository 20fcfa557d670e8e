//! An edge must not take the place of a test's fake, however either function is written.

use crate::checkout::{Checkout, LIB};

const PROGRAMS: &str = "
cc_library(name = 'user', srcs = ['user.cc'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':user'])
cc_library(name = 'fake', srcs = glob(['fake.*']), testonly = True)
cc_test(name = 'test', srcs = ['main.cc'], deps = [':user', ':fake'])
";
const LIBRARY: &str = "cc_library(name = 'lib', srcs = ['lib.cc'] + glob(['clock.c*']))";

/// `//:user` lacks `//:lib`, which has the `clock` file too.
fn checkout(files: &[(&str, &str)]) -> Checkout {
    let build = format!("{LIBRARY}{PROGRAMS}");
    let usual = [
        ("BUILD", build.as_str()),
        ("main.cc", "int main() {}"),
        ("user.cc", "int Lib();\nint Use() { return Lib(); }"),
    ];
    Checkout::new(&[&usual, files].concat()).failing("user/user.o", "Lib()")
}

fn is_seam(files: &[(&str, &str)]) -> bool {
    let fixes = checkout(files).fixes("");
    let edge = fixes.iter().find(|fix| fix["target"] == "//:user").unwrap();
    let reason = edge["reason"].as_str().unwrap_or_default();
    assert_eq!(reason.contains("link seam"), edge["safety"] != "safe");
    reason.contains("link seam")
}

#[test]
fn a_function_may_get_c_linkage_from_a_header() {
    let in_c = "int now(void) { return 1; }";
    for (header, in_cpp) in [
        ("extern \"C\" int now();", "int now() { return 0; }"),
        ("#include <clock_api.h>", "int now() { return 0; }"),
        (
            "namespace kit { extern \"C\" int now(); }",
            "namespace kit { int now() { return 0; } }",
        ),
    ] {
        let in_cpp = format!("#include \"now.h\"\n{in_cpp}");
        for (c_file, cpp_file) in [("clock.c", "fake.cc"), ("fake.c", "clock.cc")] {
            let files = [("now.h", header), (c_file, in_c), (cpp_file, &in_cpp)];
            assert!(is_seam(&files), "{files:?}");
        }
    }
    for other in [
        "namespace kit { int now() { return 0; } }",
        "#include <clock_api.h>\nint now(int zone) { return zone; }",
        "#include <string>\nint now() { return 0; }",
    ] {
        assert!(
            !is_seam(&[("clock.c", in_c), ("fake.cc", other)]),
            "{other}"
        );
    }
}

#[test]
fn a_scope_or_a_type_may_be_spelled_in_two_ways() {
    let header = "namespace kit { struct Zone {}; using Place = Zone; typedef Zone* Handle; using Done = std::function<void()>; struct Clock; typedef void (*Hook)(int); }";
    let shares = |real: &str, fake: &str| {
        let [real, fake] = [real, fake].map(|text| format!("#include \"now.h\"\n{text}"));
        is_seam(&[("now.h", header), ("clock.cc", &real), ("fake.cc", &fake)])
    };
    for (one, other) in [
        (
            "using namespace kit;\nint Clock::Now() {}",
            "namespace kit { int Clock::Now() {} }",
        ),
        ("int Now(int64_t n) {}", "int Now(long n) {}"),
        ("int Now(time_t n) {}", "int Now(long n) {}"),
        (
            "int Now(std::vector<kit::Zone> all) {}",
            "int Now(std::vector<kit::Place> all) {}",
        ),
        ("int Now(u_char n) {}", "int Now(unsigned char n) {}"),
        (
            "int Now(kit::Done f = [] { return; }) {}",
            "int Now(kit::Done f) {}",
        ),
        ("int kit::Clock::\n    Now() {}", "int kit::Clock::Now() {}"),
        (
            "#define TRY(x) \\\n  do { x; } while (0)\nint Now() {}",
            "int Now() {}",
        ),
        ("  #if defined(A)\nint Now() {}\n  #endif", "int Now() {}"),
        (
            "KIT_API NO_SANITIZE(\"thread\") int Now() {}",
            "int Now() {}",
        ),
        ("int __io_putchar(int c) {}", "int __io_putchar(int c) {}"),
        ("int Now(kit::Handle z) {}", "int Now(kit::Zone* z) {}"),
        ("int Now(off_t n) {}", "int Now(int64_t n) {}"),
        ("int Now(uint8_t key[16]) {}", "int Now(uint8_t* key) {}"),
        ("kit::Clock::Clock() = default;", "kit::Clock::Clock() {}"),
        ("auto all = \"/api/*\";\nint Now() {} /**/", "int Now() {}"),
        (
            "int Now(kit::Zone* absl_nonnull z) {}",
            "int Now(kit::Zone* z) {}",
        ),
        (
            "int Now(kit::Done f) {}",
            "int Now(std::function<void()> f) {}",
        ),
        (
            "template <> int Now<int>() {}",
            "template <> int Now<int>() {}",
        ),
        (
            "__attribute__((visibility(\"default\"))) int Now() {}",
            "int Now() {}",
        ),
        ("[[deprecated(\"old\")]] int Now() {}", "int Now() {}"),
        ("int Now(kit::Zone z) {}", "int Now(kit::Place z) {}"),
        ("int Net::Now() {}", "namespace Net { int Now() {} }"),
        (
            "int Net::Now() {}",
            "KIT_BEGIN\nnamespace Net { int Now() {} }",
        ),
        (
            "kit::Clock::Clock() : zone(Zone{}) {}",
            "kit::Clock::Clock() {}",
        ),
        ("int CLOCK_INIT(void) {}", "int CLOCK_INIT(void) {}"),
        (
            "auto all = R\"(\"/api/*)\";\nint Now() {} /**/",
            "int Now() {}",
        ),
        ("int Now(absl::Nullable<char*> z) {}", "int Now(char* z) {}"),
        (
            "kit_operator_t Now(int A) {}",
            "kit_operator_t Now(int b) {}",
        ),
        ("std::function<Zone()> Now() {}", "kit::Done Now() {}"),
        ("int Now(_In_ int zone __unused) {}", "int Now(int zone) {}"),
        ("int (Now)(int zone) {}", "int Now(int zone) {}"),
        ("#define API(f) f\nint API(Now)(void) {}", "int Now() {}"),
        ("int Now(kit::Hook f) {}", "int Now(void (*)(int)) {}"),
        (
            "using Own = kit::Zone;\nint kit::Now(Own z) {}",
            "namespace kit { int Now(Zone z) {} }",
        ),
        ("int Now(kit::Zone z = {}) {}", "int Now(kit::Zone z) {}"),
        (
            "int Now(kit::Zone z = kit::Zone{ 0, {1} }) {}",
            "int Now(kit::Zone z) {}",
        ),
        (
            "auto all = R\"sh(\"$(pwd)/out\" tmp/* )sh\";\nint Now() {} /**/",
            "int Now() {}",
        ),
        (
            "int Now(const absl::Nonnull<std::shared_ptr<int>>& z) {}",
            "int Now(const std::shared_ptr<int>& z) {}",
        ),
        ("std::array<int, 1 << 4> Now() {}", "kit::Done Now() {}"),
        (
            "auto all = KIT_ERROR\"(\";\nint Now() {}\nauto end = \")\";",
            "int Now() {}",
        ),
        (
            "auto all = R\"--()\"/*)--\";\nint Now() {} /**/",
            "int Now() {}",
        ),
        (
            "int Now(absl::Nonnull<const char*>* z) {}",
            "int Now(const char** z) {}",
        ),
        ("int Now(char* words[]) {}", "int Now(char** words) {}"),
        ("int Now(void (*f)()) {}", "int Now(void (*done)()) {}"),
    ] {
        assert!(shares(one, other) && shares(other, one), "{one}");
    }
    for (one, other) in [
        ("int Now(int64_t n) {}", "int Now(int n) {}"),
        ("int Net::Now() {}", "namespace Disk { int Now() {} }"),
        (
            "int Now(std::vector<kit::Zone> all) {}",
            "int Now(std::vector<int> all) {}",
        ),
        ("int Now(kit::Done f) {}", "int Now(kit::Zone z) {}"),
        (
            "template <> int Now<int>() {}",
            "template <> int Now<char>() {}",
        ),
        ("int Now(kit::Zone z) {}", "int Now(absl::Time t) {}"),
        ("int Now() {}", "namespace kit { int Now() {} }"),
    ] {
        assert!(!shares(one, other) && !shares(other, one), "{one}");
    }
}

#[test]
fn a_function_may_stand_in_a_fragment() {
    for (includer, plain) in [("clock.cc", "fake.cc"), ("fake.cc", "clock.cc")] {
        assert!(is_seam(&[
            (includer, "#include \"outer.inc\""),
            (
                "outer.inc",
                "#include \"outer.inc\"\n#  include \"now.inc\""
            ),
            ("now.inc", "int Now() { return 1; }"),
            (plain, "int Now() { return 0; }"),
        ]));
    }
}

#[test]
fn a_fake_may_include_the_real_source() {
    assert!(is_seam(&[
        ("clock.cc", "int Now() { return TIME; }"),
        ("fake.cc", "#define TIME 0\n#include \"clock.cc\""),
    ]));
}

#[test]
fn a_fragment_that_both_include_is_no_seam() {
    assert!(!is_seam(&[
        ("clock.cc", "#define NAME Now\n#include \"now.inc\""),
        ("fake.cc", "#define NAME Then\n#include \"now.inc\""),
        ("now.inc", "int NAME() { return 1; }"),
    ]));
}

#[test]
fn a_library_may_compile_a_copy_of_the_file() {
    let build = format!(
        "genrule(name = 'copy', srcs = ['lib.cc'], outs = ['made.cc'], cmd = 'cp $< $@')
cc_library(name = 'lib', srcs = ['made.cc']){PROGRAMS}"
    );
    let source = format!("{LIB}int Now() {{ return 1; }}");
    let with_fake = |fake| is_seam(&[("BUILD", &build), ("lib.cc", &source), ("fake.cc", fake)]);
    assert!(with_fake("int Now() { return 0; }"));
    assert!(!with_fake("int Then() { return 0; }"));
}

#[test]
fn a_c_function_may_have_no_prototype() {
    let old_style = "int now(zone, done)\n  int zone;\n  void (*done)();\n{ return zone; }";
    let with_clock = |clock| is_seam(&[("clock.c", clock), ("fake.c", old_style)]);
    assert!(with_clock("int now(int zone, void (*done)()) {}"));
    assert!(!with_clock("int zone(void) {}"));
}

#[test]
fn a_test_may_have_its_fake_or_the_user_by_any_attribute() {
    let rule = "pass_on = rule(implementation = print, attrs = {'libs': attr.label_list()})";
    for test in [
        "pass_on(name = 'x', libs = [':fake'])\ncc_test(name = 'test', deps = [':user', ':x'])",
        "pass_on(name = 'x', libs = [':user'])\ncc_test(name = 'test', deps = [':x', ':fake'])",
        "cc_test(name = 'test', deps = [':user'], link_extra_lib = ':fake')",
        "cc_test(name = 'test', deps = [':user'], additional_linker_inputs = [':fake'])",
    ] {
        let (others, _) = PROGRAMS.split_once("cc_test").unwrap();
        let build = format!("load(':rule.bzl', 'pass_on')\n{LIBRARY}{others}{test}");
        let files = [("BUILD", &*build), ("rule.bzl", rule), ("fake.cc", LIB)];
        assert!(is_seam(&files), "{test}");
    }
}
