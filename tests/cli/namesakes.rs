//! Two things with one name are not thereby the same.

use std::time::{Duration, SystemTime};

use crate::checkout::{APP, Checkout, LIB, LIBRARY, PUBLIC_LIBRARY};
use crate::support::output_base::set_modified;
use crate::support::{BIN, Folder};

const BUILD: &str = r#"
cc_library(name = "api", hdrs = ["api.h"])
cc_library(name = "lib", srcs = glob(["lib.*"]))
cc_binary(name = "app", srcs = glob(["main.*"]), deps = [":api", ":lib"])
"#;

/// Compiles both files, and writes the params file of their link.
fn program(header: &str, main: (&str, &str), library: (&str, &str)) -> (Folder, String) {
    let folder = Folder::new();
    folder
        .write("MODULE.bazel", "")
        .write("BUILD", BUILD)
        .write("api.h", header);
    let main = folder.compile(
        "cc -w -fno-builtin",
        "app",
        main.0,
        &format!("#include \"api.h\"\n{}", main.1),
    );
    let library = folder.compile("cc -w", "lib", library.0, library.1);
    let params = folder.params(&format!("{main} {library}"));
    (folder, params)
}

/// The cause, the certainty and the first fix's safety.
fn verdict((folder, params): &(Folder, String)) -> String {
    let run = folder.run(&format!(
        "linkdoc explain --no-bazel --format json {params}"
    ));
    let finding = &run.exits(1).findings()[0];
    let parts = [
        &finding["cause"],
        &finding["certainty"],
        &finding["fixes"][0]["safety"],
    ];
    parts.map(|part| part.as_str().unwrap()).join(" ")
}

#[test]
fn the_workspaces_own_function_does_not_get_the_maths_library() {
    let main = ("main.c", "int main() { return gamma(41); }");
    let defined = program(
        "int gamma(int);",
        main,
        ("lib.cc", "int gamma(int) { return 0; }"),
    );
    assert_eq!(verdict(&defined), "c-linkage likely manual");
    let forgotten = program("int gamma(int);", main, ("lib.cc", ""));
    assert_eq!(verdict(&forgotten), "missing-system-library likely manual");
}

#[test]
fn a_library_comes_before_a_smaller_one_that_is_named_after_it() {
    let system = Folder::new();
    system.write("sum.c", "int checksum(int n) { return n; }");
    system.write("pad.c", "char pad[99999] = {1};");
    system
        .run("cc -shared -fPIC sum.c pad.c -o libsum.so")
        .exits(0);
    system
        .run("cc -shared -fPIC sum.c -o libcompat-sum.so")
        .exits(0);
    let (folder, params) = program(
        "",
        ("main.c", "int main() { return checksum(41); }"),
        ("lib.c", ""),
    );
    folder.replace(
        &params,
        "lib.o\n",
        &format!("lib.o\n-L{}\n", system.root.display()),
    );
    let run = folder.run(&format!("linkdoc explain --no-bazel {params}"));
    run.exits(1).says("uses -lsum but");
}

#[test]
fn the_workspaces_own_function_does_not_get_an_installed_library() {
    let system = Folder::new();
    system.write("sum.c", "int checksum(int n) { return n; }");
    system.run("cc -shared -fPIC sum.c -o libsum.so").exits(0);
    let main = ("main.c", "int main() { return checksum(41); }");
    let both = program("int checksum(int);", main, ("lib.c", ""));
    let (folder, params) = &both;
    let search = format!("lib.o\n-L{}\n", system.root.display());
    folder.replace(params, "lib.o\n", &search);
    assert_eq!(verdict(&both), "missing-system-library likely safe");
    folder.replace(
        "BUILD",
        "name = \"api\",",
        "name = \"api\", srcs = [\"api.c\"],",
    );
    folder.write("api.c", "");
    assert_eq!(verdict(&both), "missing-system-library likely manual");
}

#[test]
fn a_namesake_of_what_another_targets_header_declares_proves_nothing() {
    let private = program(
        "int setup(void);",
        ("main.c", "int main() { return setup(); }"),
        (
            "lib.c",
            "static int setup(char *s) { return 0; } int go() { return setup(0); }",
        ),
    );
    assert_eq!(verdict(&private), "internal-linkage likely manual");
    let in_c = program(
        "namespace db { int flush(); }",
        ("main.cc", "int main() { return db::flush(); }"),
        ("lib.c", "int flush(void *p, int n) { return n; }"),
    );
    assert_eq!(verdict(&in_c), "c-linkage likely manual");
}

#[test]
fn a_lone_abi_tag_may_be_another_return_type() {
    let both = program(
        "struct [[gnu::abi_tag(\"cxx11\")]] Text {}; Text Version();",
        ("main.cc", "int main() { Version(); }"),
        ("lib.cc", "const char* Version() { return 0; }"),
    );
    assert_eq!(verdict(&both), "abi-mismatch likely manual");
}

#[test]
fn a_private_copy_in_a_prebuilt_library_does_not_hide_the_toolchains() {
    let (folder, params) = program(
        "",
        (
            "main.c",
            "double cbrt(double); int main() { return cbrt(8); }",
        ),
        ("lib.c", ""),
    );
    folder.write(
        "sdk.txt",
        "static int cbrt(int n) { return n; } int sdk() { return cbrt(1); }",
    );
    folder
        .run("cc -w -fno-builtin -xc -shared -fPIC sdk.txt -o libsdk.so")
        .exits(0);
    folder.replace(&params, "lib.o\n", "lib.o\nlibsdk.so\n");
    assert!(verdict(&(folder, params)).starts_with("missing-system-library"));
}

#[test]
fn an_object_older_than_its_source_proves_nothing() {
    let both = program(
        "int F();",
        ("main.cc", "int main() { return F(); }"),
        ("lib.cc", "int F() { return 0; }"),
    );
    let (folder, params) = &both;
    folder.replace(params, &format!("{BIN}/_objs/lib/lib.o\n"), "");
    folder.write(
        "BUILD",
        BUILD
            .replace(", \":lib\"", "")
            .replace("glob([\"lib.*\"])", "[\"lib.cc\"]"),
    );
    assert_eq!(verdict(&both), "missing-dep proven safe");
    let later = SystemTime::now() + Duration::from_secs(60);
    set_modified(&folder.root.join("lib.cc"), later);
    assert_eq!(verdict(&both), "missing-dep likely safe");
    folder.write("lib.cc", "static int F() { return 0; }");
    set_modified(&folder.root.join("lib.cc"), later);
    assert!(!verdict(&both).starts_with("missing-dep"));
}

#[test]
fn a_c_name_is_no_member_of_the_cpp_runtime() {
    let main = ("main.c", "int main() { return flush(); }");
    let both = program("int flush(void);", main, ("lib.c", ""));
    both.0.replace(&both.1, "lib.o\n", "lib.o\n-lstdc++\n");
    assert_eq!(verdict(&both), "never-defined likely manual");
}

#[test]
fn a_user_of_a_system_header_does_not_get_a_namesake_unasked() {
    let with_header = |header: &str| {
        let main = format!("#include {header}\nint main() {{ return cbrt(8); }}");
        Checkout::new(&[
            ("BUILD", &format!("{LIBRARY}{APP}")),
            ("main.cc", &main),
            ("lib.h", "extern \"C\" int cbrt(int);"),
            ("lib.cc", "extern \"C\" int cbrt(int n) { return n; }"),
        ])
        .failing("app/main.o", "cbrt")
    };
    assert!(
        with_header("<math.h>")
            .reason()
            .contains("may mean the cbrt of")
    );
    assert_eq!(
        with_header("\"lib.h\"").first_fix(),
        "add-dep safe //:app //:lib"
    );
}

#[test]
fn the_workspaces_own_function_does_not_get_another_repositorys() {
    let module = "bazel_dep(name = 'kit')\nlocal_path_override(module_name = 'kit', path = 'kit')";
    let with_sources = |srcs: &str| {
        let own = format!("cc_library(name = 'sum', hdrs = ['sum.h'], srcs = [{srcs}])\n{APP}");
        Checkout::new(&[
            ("MODULE.bazel", module),
            ("BUILD", &own),
            (
                "main.cc",
                "#include \"sum.h\"\nint main() { return checksum(); }",
            ),
            ("sum.h", "extern \"C\" int checksum();"),
            ("sum.cc", ""),
            ("kit/MODULE.bazel", "module(name = 'kit')"),
            (
                "kit/BUILD",
                "cc_library(name = 'kit', srcs = ['kit.c'], visibility = ['//visibility:public'])",
            ),
            ("kit/kit.c", "int checksum(void) { return 0; }"),
        ])
        .failing("app/main.o", "checksum")
    };
    assert!(
        with_sources("'sum.cc'")
            .reason()
            .contains("checksum of sum.h")
    );
    assert_eq!(
        with_sources("").first_fix(),
        "add-dep safe //:app @kit//:kit"
    );
}

#[test]
fn an_unlisted_source_of_the_users_header_makes_another_version_a_choice() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        (
            "main.cc",
            "#include \"v2/lib.h\"\nint main() { return Lib(); }",
        ),
        ("v2/lib.h", "int Lib();"),
        ("v2/lib.cc", &format!("#include \"v2/lib.h\"\n{LIB}")),
    ]);
    assert!(checkout.reason().contains("Lib() of v2/lib.cc"));
}

#[test]
fn a_shared_object_may_mean_the_library_that_the_linker_did_not_find() {
    let build = format!(
        "{LIBRARY}cc_import(name = 'kit', shared_library = 'libkit.so')\ncc_binary(name = 'app', deps = [':kit'])"
    );
    let log = "ld: warning: libtea.so.1, needed by libkit.so, not found (try using -rpath or -rpath-link)\n\
               ld: libkit.so: undefined reference to `Lib()'\n";
    let checkout = Checkout::new(&[("BUILD", &build)]).with_log(log);
    assert!(checkout.reason().contains("Lib() of libtea.so.1"));
}

#[test]
fn another_librarys_function_of_that_name_is_a_choice() {
    let build =
        format!("cc_library(name = 'api', hdrs = ['api.h'], srcs = ['api.cc'])\n{LIBRARY}{APP}");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        (
            "main.cc",
            "#include \"api.h\"\nint main() { return Lib(); }",
        ),
        ("api.h", "int Lib();"),
        ("api.cc", "#include \"api.h\"\nint Lib(long) { return 0; }"),
    ]);
    assert!(checkout.reason().contains("Lib() of api.h"));
    checkout
        .folder
        .write("lib.cc", format!("#include \"api.h\"\n{LIB}"));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn an_unlisted_source_beside_the_user_makes_a_distant_default_a_choice() {
    let default = format!("__attribute__((weak)) {LIB}");
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        ("boot/BUILD", PUBLIC_LIBRARY),
        ("boot/lib.cc", &default),
    ]);
    assert!(checkout.reason().contains("Lib() of lib.cc"));
}

#[test]
fn a_private_definition_near_the_user_makes_a_namesake_a_choice() {
    let variable = "const char* kVersion = \"1\";";
    for (symbol, provided, own) in [
        ("Lib()", LIB, format!("static {LIB}")),
        ("Lib()", LIB, format!("namespace {{ {LIB} }}")),
        (
            "kVersion",
            variable,
            format!("namespace app {{ {variable} }}"),
        ),
        ("kVersion", variable, variable.replace("* ", "* const ")),
    ] {
        for app in [
            "cc_binary(name = 'app', srcs = ['main.cc', 'own.cc'])",
            "cc_library(name = 'own', srcs = ['own.cc'])\ncc_binary(name = 'app', srcs = ['main.cc'], deps = [':own'])",
        ] {
            let build = format!("{LIBRARY}{app}");
            let checkout =
                Checkout::new(&[("BUILD", &build), ("lib.cc", provided), ("own.cc", &own)]);
            let reason = checkout.failing("app/main.o", symbol).reason();
            assert!(reason.contains("of own.cc"), "{own}");
        }
    }
}

#[test]
fn a_failed_definition_anywhere_in_the_link_makes_a_namesake_a_choice() {
    let build = format!(
        "{LIBRARY}cc_library(name = 'own', srcs = ['own.cc', 'own.h'])
alias(name = 'facade', actual = ':own')
cc_library(name = 'middle', deps = [':facade'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':middle'])"
    );
    for (file, own) in [
        ("own.cc", "namespace kit { static int level = 1; }"),
        ("own.cc", "using namespace kit;\nint level = 1;"),
        ("own.h", "namespace kit { const int level = 1; }"),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("main.cc", "namespace kit { extern int level; }"),
            ("lib.cc", "namespace kit { int level = 2; }"),
            (file, own),
        ]);
        let reason = checkout.failing("app/main.o", "kit::level").reason();
        assert!(reason.contains(&format!("of {file}")), "{own}");
    }
}

#[test]
fn a_shared_header_outweighs_only_a_distant_namesake() {
    for (attribute, spelling) in [("", "lib.h"), ("include_prefix = 'kit'", "kit/lib.h")] {
        let build = format!(
            "cc_library(name = 'api', hdrs = ['lib.h'], srcs = glob(['api.*']), {attribute})
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':api'])
cc_library(name = 'far', srcs = ['own.cc'])
cc_library(name = 'near', srcs = glob(['near.*']), deps = [':far'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':api', ':near'])"
        );
        let include = format!("#include \"{spelling}\"\n");
        let checkout = Checkout::new(&[
            ("BUILD", &build),
            ("lib.h", "int Lib();"),
            ("main.cc", &format!("{include}int main() {{ Lib(); }}")),
            ("lib.cc", &format!("{include}{LIB}")),
            ("own.cc", &format!("static {LIB}")),
        ]);
        assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
        let folder = &checkout.folder;
        for file in ["api.cc", "near.cc"] {
            folder.write(file, format!("static {LIB}"));
            assert!(checkout.reason().contains(&format!("Lib() of {file}")));
            folder.write(file, "");
        }
    }
}

#[test]
fn a_variable_is_no_function_of_its_name() {
    let declaring = |declaration| {
        Checkout::new(&[
            ("BUILD", &format!("{LIBRARY}{APP}")),
            ("main.cc", declaration),
            ("lib.cc", "const char* version = \"1\";"),
        ])
        .failing("app/main.o", "version")
    };
    let reason = declaring("extern \"C\" const char* version();").reason();
    assert!(reason.contains("in //:lib it is a variable"), "{reason}");
    let reverse = declaring("extern int version;");
    let function = "extern \"C\" int version() { return 1; }";
    reverse.folder.write("lib.cc", function);
    assert!(reverse.reason().contains("in //:lib it is a function"));
    let in_parentheses = "extern \"C\" int (version) (void);";
    reverse.folder.write("main.cc", in_parentheses);
    assert_eq!(reverse.first_fix(), "add-dep safe //:app //:lib");
    assert_eq!(
        declaring("extern const char* version;").first_fix(),
        "add-dep safe //:app //:lib"
    );
}

#[test]
fn a_name_without_a_header_may_be_a_generated_neighbours() {
    let build = format!(
        "{APP}genrule(name = 'stamp', outs = ['stamp.cc'], cmd = '')
cc_library(name = 'version', srcs = ['stamp.cc'])"
    );
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("main.cc", "extern int revision;"),
        ("kit/BUILD", PUBLIC_LIBRARY),
        ("kit/lib.cc", "int revision = 1;"),
    ]);
    let reason = checkout.failing("app/main.o", "revision").reason();
    assert!(reason.contains("revision of //:version"), "{reason}");
}

#[test]
fn a_call_in_a_header_may_mean_a_system_library_too() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        ("main.cc", "#include \"root.h\"\nint main() { Root(); }"),
        (
            "root.h",
            "#include <math.h>\ninline int Root() { return cbrt(8); }",
        ),
        ("lib.cc", "extern \"C\" int cbrt(int n) { return n; }"),
    ]);
    let reason = checkout.failing("app/main.o", "cbrt").reason();
    assert!(reason.contains("may mean the cbrt of"), "{reason}");
}

#[test]
fn a_wrapper_is_not_the_c_function_that_it_calls() {
    let wrapper = "extern \"C\" double cbrt(double);\nint cbrt(const char* text) { return cbrt(*text * 1.0); }\nint main() {}";
    let both = program("", ("main.cc", wrapper), ("lib.c", ""));
    assert!(verdict(&both).starts_with("missing-system-library"));
    let drifted =
        "int on_event(char*) { return 0; }\nint main() { return on_event((const char*)0); }";
    let header = "extern \"C\" int on_event(const char*);";
    let both = program(header, ("main.cc", drifted), ("lib.c", ""));
    assert!(verdict(&both).starts_with("c-linkage"));
}

#[test]
fn assembly_is_tied_to_a_header_by_a_dep() {
    let build = "cc_library(name = 'api', hdrs = ['api.h'])
cc_library(name = 'lib', srcs = ['sum.S'], deps = [':api'])
cc_library(name = 'far', srcs = ['own.c'])
cc_library(name = 'near', deps = [':far'])
cc_binary(name = 'app', srcs = ['main.c'], deps = [':api', ':near'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("api.h", "int sum(void);"),
        ("main.c", "#include \"api.h\"\nint main() { sum(); }"),
        ("own.c", "static int sum(void) { return 0; }"),
        ("sum.S", ".globl sum\nsum: ret\n"),
    ]);
    let fix = checkout.failing("app/main.o", "sum").first_fix();
    assert_eq!(fix, "add-dep safe //:app //:lib");
}

#[test]
fn a_header_beside_its_includer_is_not_a_deps_of_that_name() {
    let build = "cc_library(name = 'a', hdrs = ['a/util.h'], srcs = ['a/a.c'], includes = ['a'])
cc_library(name = 'b', srcs = ['b/b.c', 'b/util.h'], deps = [':a'])
cc_binary(name = 'app', srcs = ['main.c'], deps = [':a'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("main.c", "#include \"a/util.h\"\nint main() { sum(0); }"),
        ("a/util.h", "int sum(const char*);"),
        ("a/a.c", ""),
        ("b/util.h", "int sum(int*, int);"),
        ("b/b.c", "#include \"util.h\"\nint sum(int* all, int n) {}"),
    ]);
    let reason = checkout.failing("app/main.o", "sum").reason();
    assert!(reason.contains("sum of a/util.h"), "{reason}");
}

#[test]
fn a_linked_file_that_fails_to_implement_the_header_makes_another_a_choice() {
    let build = "cc_library(name = 'api', hdrs = ['api.h'])
cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':api'])
cc_library(name = 'board', srcs = ['board.cc'], deps = [':api'])
cc_library(name = 'near', deps = [':board'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':api', ':near'])";
    let with_board = |board: &str| {
        Checkout::new(&[
            ("BUILD", build),
            ("api.h", "namespace hal { int Init(); int Init(char); }"),
            ("main.cc", "#include \"api.h\"\nint main() { hal::Init(); }"),
            ("lib.cc", "#include \"api.h\"\nint hal::Init() {}"),
            ("board.cc", &format!("#include \"api.h\"\n{board}")),
        ])
        .failing("app/main.o", "hal::Init()")
    };
    for slip in [
        "int Init() {}",
        "namespace hal { int Init(int pin) {} }",
        "#if 0\nint hal::Init() {}\n#endif",
    ] {
        assert!(with_board(slip).reason().contains("of board.cc"), "{slip}");
    }
    for other in [
        "namespace hal { int Init(char pin) {} }",
        "static int Init(int pin) {}",
        "int Board::Init() {}",
        "namespace ui { int Init(const char* title) {} }",
        "namespace board { int Init() { return hal::Init(); } }",
    ] {
        assert_eq!(with_board(other).first_fix(), "add-dep safe //:app //:lib");
    }
}

#[test]
fn a_function_may_be_declared_by_an_alias_of_its_type() {
    let build = format!("cc_library(name = 'lib', srcs = ['lib.c'], hdrs = ['api.h'])\n{APP}");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("api.h", "typedef int step(int);\nextern step clear;"),
        ("main.cc", "#include \"api.h\"\nint main() { clear(1); }"),
        (
            "lib.c",
            "#include \"api.h\"\nint clear(int n) { return n; }",
        ),
    ]);
    let fix = checkout.failing("app/main.o", "clear").first_fix();
    assert_eq!(fix, "add-dep safe //:app //:lib");
}

#[test]
fn a_c_function_with_other_parameters_or_beside_an_inline_one_is_a_choice() {
    let build = "cc_library(name = 'lib', srcs = ['lib.c'])
cc_binary(name = 'app', srcs = ['main.c'], deps = [':api'])\ncc_library(name = 'api', hdrs = ['api.h'])";
    for (header, safety) in [
        ("int clamp(int, int);", "safe"),
        ("int clamp();", "safe"),
        ("int clamp(int);", "choice"),
        ("inline int clamp(int n, int top) { return n; }", "choice"),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", build),
            ("api.h", header),
            ("main.c", "#include \"api.h\"\nint main() { clamp(1); }"),
            ("lib.c", "int clamp(int n, int top) { return n; }"),
        ]);
        let fixes = checkout.failing("app/main.o", "clamp").fixes("");
        assert_eq!(fixes[0]["safety"], safety, "{header}");
    }
}
