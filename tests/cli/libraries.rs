//! Faults in archives and shared objects that no new edge would cure. The host's GNU ld writes each log.

use crate::support::{BIN, Folder, Run};

const HEADING: &str =
    "ERROR: /w/BUILD:1:1: Linking app failed: (Exit 1): gcc failed (from target //:app) gcc @";

fn workspace(build: &str, files: &[(&str, &str)], commands: &[&str]) -> Folder {
    let folder = Folder::new();
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", build)
        .write_all(files);
    for command in commands {
        folder.run(command).exits(0);
    }
    folder
}

fn explain(folder: &Folder, log: &str, cause: &str) -> Run {
    let run = folder.feed("linkdoc explain --format json -", log).exits(1);
    let causes = Vec::from_iter(
        run.findings()
            .into_iter()
            .map(|finding| finding["cause"].clone()),
    );
    assert_eq!(causes, [cause], "{log}\n{}", run.stdout);
    run
}

/// Of a link that has to fail.
fn link_log(folder: &Folder, inputs: &str) -> String {
    let params = folder.params(&format!("-fuse-ld=bfd {inputs}"));
    let link = folder.run(&format!("gcc @{params}")).exits(1);
    format!("{HEADING}{params}\n{}", link.stderr)
}

fn main_calling(folder: &Folder, name: &str) -> String {
    let source = format!("int {name}(void); int main(void) {{ return {name}(); }}");
    folder.compile("gcc", "app", "main.c", &source)
}

const IMPORT: &str = "cc_import(name = 'mix', static_library = 'libmix.a')\n";
const APP: &str = "cc_binary(name = 'app', srcs = ['main.c'], deps = [':mix'])\n";

#[test]
fn an_index_leaves_out_what_its_archiver_could_not_read() {
    let folder = workspace(
        &format!("{IMPORT}{APP}"),
        &[
            ("mix.in", "int mix(void) { return 0; }"),
            ("other.in", "int other;"),
        ],
        &[
            "gcc -flto -xc -c mix.in -o mix.o",
            "gcc -xc -c other.in -o other.o",
            "ar rcs libmix.a other.o mix.o",
            "rm mix.o other.o",
        ],
    );
    // The name in the index comes first in the file.
    let mut archive = std::fs::read(folder.root.join("libmix.a")).unwrap();
    let start = archive
        .windows(4)
        .position(|bytes| bytes == b"mix\0")
        .unwrap();
    archive[start] = b'n';
    folder.write("libmix.a", archive);
    let log = link_log(
        &folder,
        &format!("-flto {} libmix.a", main_calling(&folder, "mix")),
    );
    explain(&folder, &log, "archive-index").says("gcc-ranlib");
    folder
        .run(&format!("linkdoc explain {BIN}/app-2.params"))
        .exits(1)
        .says("[archive-index]");
}

#[test]
fn a_targets_own_archives_can_be_in_the_wrong_order() {
    let folder = workspace(
        &format!("cc_library(name = 'mix', srcs = ['libbase.a', 'libmix.a'])\n{APP}"),
        &[
            ("base.in", "int base(void) { return 0; }"),
            ("mix.in", "int base(void); int mix(void) { return base(); }"),
        ],
        &[
            "gcc -xc -c base.in mix.in",
            "ar rcs libbase.a base.o",
            "ar rcs libmix.a mix.o",
            "rm base.o mix.o",
        ],
    );
    let log = link_log(
        &folder,
        &format!("{} libbase.a libmix.a", main_calling(&folder, "mix")),
    );
    explain(&folder, &log, "link-order").says("list libbase.a after libmix.a");
    folder.run("rm -r bazel-out").exits(0);
    explain(&folder, &log, "link-order").says("list libbase.a after libmix.a");
}

#[test]
fn the_toolchain_can_put_its_runtime_too_early() {
    let rc = "build --repo_env=BAZEL_LINKOPTS=-l%:libstdc++.a";
    let folder = workspace(
        "cc_binary(name = 'app', srcs = ['main.cc'])",
        &[(".bazelrc", rc)],
        &[],
    );
    let main = folder.compile("c++", "app", "main.cc", "int main() { return *new int; }");
    let log = link_log(&folder, &format!("-l:libstdc++.a {main}"));
    explain(&folder, &log, "link-order").says("from BAZEL_LINKOPTS to BAZEL_LINKLIBS");
}

#[test]
fn an_archive_can_shadow_a_shared_object() {
    let folder = workspace(
        &format!(
            "{IMPORT}cc_import(name = 'fat', shared_library = 'libfat.so')\n{}",
            APP.replace("':mix'", "':mix', ':fat'")
        ),
        &[
            (
                "mix.in",
                "int inner(void); int mix(void) { return inner(); }",
            ),
            (
                "inner.in",
                "__attribute__((visibility(\"hidden\"))) int inner(void) { return 0; }",
            ),
        ],
        &[
            "gcc -xc -c mix.in",
            "ar rcs libmix.a mix.o",
            "rm mix.o",
            "gcc -fPIC -shared -xc mix.in inner.in -o libfat.so",
        ],
    );
    let log = link_log(
        &folder,
        &format!("{} libmix.a libfat.so", main_calling(&folder, "mix")),
    );
    explain(&folder, &log, "link-order").says("list //:fat before //:mix");
}

#[test]
fn a_static_import_hides_its_symbols_from_a_tests_libraries() {
    let folder = workspace(
        &format!(
            "{IMPORT}cc_library(name = 'use', srcs = ['use.c'], deps = [':mix'])\ncc_test(name = 'app', srcs = ['main.c'], deps = [':use'])"
        ),
        &[("mix.in", "int mix(void) { return 0; }")],
        &[
            "gcc -fvisibility=hidden -xc -c mix.in",
            "ar rcs libmix.a mix.o",
            "rm mix.o",
        ],
    );
    let object = folder.compile(
        "gcc -fPIC",
        "use",
        "use.c",
        "int mix(void); int use(void) { return mix(); }",
    );
    let library = format!("{BIN}/libuse.so");
    folder
        .run(&format!("gcc -shared {object} -o {library}"))
        .exits(0);
    for log in [
        link_log(
            &folder,
            &format!("{} {library} libmix.a", main_calling(&folder, "use")),
        ),
        format!(
            "{HEADING}\nld.lld: error: non-exported symbol 'mix' in 'libmix.a(mix.o)' is referenced by DSO '{library}'"
        ),
        format!("{BIN}/app: symbol lookup error: {library}: undefined symbol: mix"),
    ] {
        let run = explain(&folder, &log, "not-exported");
        let finding = &run.findings()[0];
        assert_eq!(finding["user"], "//:use", "{log}");
        assert_eq!(
            finding["fixes"][0]["description"], "set linkstatic = True on //:app",
            "{log}"
        );
        assert!(!run.stdout.contains("__attribute__"), "{}", run.stdout);
    }
}

#[test]
fn a_shared_objects_own_library_may_be_missing_or_misnamed() {
    let folder = workspace(
        &format!("cc_import(name = 'mix', shared_library = 'libmix.so')\n{APP}"),
        &[
            ("inner.in", "int inner(void) { return 0; }"),
            (
                "mix.in",
                "int inner(void); int mix(void) { return inner(); }",
            ),
        ],
        &[
            "gcc -fPIC -shared -xc inner.in -o libinner.so",
            "gcc -fPIC -shared -xc mix.in -L. -linner -Wl,-soname,libmix.so.2 -o libmix.so",
            "rm libinner.so",
        ],
    );
    let log = link_log(
        &folder,
        &format!("{} libmix.so", main_calling(&folder, "mix")),
    );
    explain(&folder, &log, "missing-input").says("//:mix needs libinner.so");
    let log = "app: error while loading shared libraries: libmix.so.2: cannot open shared object file: No such file or directory";
    explain(&folder, log, "missing-input").says("//:mix has that library as libmix.so");
}

#[test]
fn a_prebuilt_library_is_not_told_to_change() {
    let folder = workspace(
        "cc_library(name = 'mix', srcs = ['libmix.so'], hdrs = ['old/mix.h', 'new/mix.h'])\n\
         cc_binary(name = 'app', srcs = ['main.cc'], deps = [':mix'])",
        &[
            (".bazelrc", "build --cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0"),
            (
                "old/mix.h",
                "#include <string>\nint Mix(int);\nint Name(std::string);",
            ),
            ("new/mix.h", "int Mix(long);"),
            (
                "mix.in",
                "#include <string>\nint Mix(long) { return 0; }\nint Name(std::string) { return 0; }",
            ),
        ],
        &["c++ -fPIC -shared -xc++ mix.in -o libmix.so"],
    );
    let log_of = |call: &str| {
        let source = format!("#include \"old/mix.h\"\nint main() {{ return {call}; }}");
        let main = folder.compile("c++ -D_GLIBCXX_USE_CXX11_ABI=0", "app", "main.cc", &source);
        link_log(&folder, &format!("{main} libmix.so -lstdc++"))
    };
    let run =
        explain(&folder, &log_of("Mix(1)"), "signature-mismatch").says("compile against new/mix.h");
    assert!(
        !run.stdout.contains("make the definition"),
        "{}",
        run.stdout
    );
    let run = explain(&folder, &log_of("Name({})"), "abi-mismatch").says("ABI=0 (`build");
    assert!(!run.stdout.contains("ABI=1 (`build"), "{}", run.stdout);
}

#[test]
fn a_librarys_own_shared_object_may_leave_generated_code_out() {
    let folder = workspace(
        "cc_library(name = 'mix', srcs = [':made'])\ncc_test(name = 'app', srcs = ['main.c'], deps = [':mix'])",
        &[],
        &[],
    );
    let object = folder.compile(
        "gcc -fPIC",
        "mix/made",
        "mix.in.c",
        "int mix(void) { return 0; }",
    );
    let library = format!("{BIN}/libmix.so");
    folder.run("rm mix.in.c").exits(0);
    folder.write(
        format!("{library}-2.params"),
        format!("-shared\n-o\n{library}\n-Wl,--start-lib\n{object}\n-Wl,--end-lib\n"),
    );
    folder
        .run(&format!("gcc -shared -xc /dev/null -o {library}"))
        .exits(0);
    let log = link_log(
        &folder,
        &format!("{} {library}", main_calling(&folder, "mix")),
    );
    explain(&folder, &log, "needs-alwayslink").says("set linkstatic = True on //:app");
}

#[test]
fn a_hidden_reference_to_a_shared_library_is_no_fault_of_order() {
    let folder = workspace("cc_binary(name = 'app', srcs = ['main.c'])", &[], &[]);
    let source = "#pragma GCC visibility push(hidden)\n#include <math.h>\nint main(int n) { return cos(n); }";
    let main = folder.compile("gcc -w -fno-builtin", "app", "main.c", source);
    let log = link_log(&folder, &format!("{main} -lm"));
    explain(&folder, &log, "not-exported").says("declares cos as hidden");
    let own =
        "__attribute__((visibility(\"hidden\"))) int warn(int);\nint main() { return warn(1); }";
    let main = folder.compile("gcc -w", "app", "main.c", own);
    let run = folder.feed("linkdoc explain -", link_log(&folder, &main));
    let report = run.exits(1).stdout;
    assert!(
        !report.contains("as hidden") && !report.contains("ahead"),
        "{report}"
    );
}

#[test]
fn a_pointer_in_place_of_a_library_is_no_bad_option() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    let folder = workspace(&format!("{IMPORT}{APP}"), &[("libmix.a", pointer)], &[]);
    let main = main_calling(&folder, "mix");
    let log = link_log(&folder, &format!("{main} libmix.a"));
    explain(&folder, &log, "missing-input").says("git lfs pull");
}

#[test]
fn a_headers_inline_function_does_not_get_a_namesakes_library() {
    let files = [
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.c', 'sum.h'])",
        ),
        ("sum.h", "inline int crc32(const void* bytes) { return 1; }"),
        (
            "main.c",
            "#include \"sum.h\"\nint main() { return crc32(0); }",
        ),
    ];
    let checkout = crate::checkout::Checkout::new(&files).failing("app/main.o", "crc32");
    checkout.explain("").says("has a body for it");
    assert_eq!(checkout.fixed(1), files[0].1);
}
