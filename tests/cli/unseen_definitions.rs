//! Definitions that are there, though no source spells them out in full.

use crate::checkout::{APP, Checkout, LIBRARY};

const WITH_API: &str = "cc_binary(name = 'app', srcs = ['main.cc'], deps = [':api'])\n";

#[test]
fn follows_a_header_under_a_prefix_for_its_macros() {
    for (module, attribute, spelling) in [
        ("", ", include_prefix = 'kit/core'", "kit/core/all.h"),
        ("module(name = 'kit')", "", "kit/base/all.h"),
    ] {
        let checkout = Checkout::new(&[
            ("MODULE.bazel", module),
            ("BUILD", &format!("{LIBRARY}{APP}")),
            ("base/BUILD", &format!("cc_library(name = 'all', hdrs = ['all.h']{attribute})")),
            ("base/all.h", "#define MAKE_ALL(...) template __VA_ARGS__<double>;"),
            ("lib.cc", &format!("#include \"{spelling}\"\nnamespace kit {{ template <class T> int Box<T>::Size() {{ return 0; }} }}\nMAKE_ALL(class ::kit::Box)")),
        ]).failing("app/main.o", "kit::Box<double>::Size()");
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //:lib",
            "{spelling}"
        );
    }
}

#[test]
fn a_headers_using_directive_gives_a_member_its_namespace() {
    let class = "namespace kit { struct Box { ~Box(); int Size(); Box& operator=(const Box&); }; }";
    let bodies = "#include \"lib.h\"\nint Box::Size() { return 0; }\nBox::~Box() {}\nBox& Box::operator=(const Box&) { return *this; }";
    for using in ["using namespace kit;", "using kit::Box;"] {
        for member in ["Size()", "~Box()", "operator=(kit::Box const&)"] {
            let checkout = Checkout::new(&[
                ("BUILD", &format!("{LIBRARY}{APP}")),
                ("lib.h", &format!("{class}\n{using}")),
                ("lib.cc", bodies),
            ])
            .failing("app/main.o", &format!("kit::Box::{member}"));
            assert_eq!(
                checkout.first_fix(),
                "add-dep safe //:app //:lib",
                "{using} {member}"
            );
        }
    }
}

#[test]
fn a_headers_plain_body_belongs_to_the_one_library_that_compiles_it() {
    let build =
        format!("cc_library(name = 'api', hdrs = ['api.h', 'api-inl.h'])\n{LIBRARY}{WITH_API}");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        (
            "api.h",
            "int Lib();\n#ifdef HEADER_ONLY\n#include \"api-inl.h\"\n#endif",
        ),
        ("api-inl.h", "int Lib() { return 0; }"),
        ("lib.cc", "#include \"api-inl.h\""),
        (
            "main.cc",
            "#include \"api.h\"\nint main() { return Lib(); }",
        ),
    ]);
    assert!(
        checkout
            .reason()
            .starts_with("//:lib gets the body from a header")
    );
}

#[test]
fn a_body_that_lacks_its_class_or_namespace_is_found_from_a_log_alone() {
    for (header, symbol) in [
        ("struct Store { int Flush(int); };", "Store::Flush(int)"),
        ("namespace db { int Flush(int); }", "db::Flush(int)"),
    ] {
        let checkout = Checkout::new(&[
            (
                "BUILD",
                &format!(
                    "cc_library(name = 'api', srcs = ['api.cc'], hdrs = ['api.h'])\n{WITH_API}"
                ),
            ),
            ("api.h", header),
            ("api.cc", "#include \"api.h\"\nint Flush(int) { return 0; }"),
            ("main.cc", "#include \"api.h\""),
        ])
        .failing("app/main.o", symbol);
        assert_eq!(checkout.causes(), ["signature-mismatch"]);
        checkout
            .explain("")
            .says("make the definition at api.cc:2 agree");
    }
}

#[test]
fn an_inline_body_that_c_code_sees_is_not_said_to_be_out_of_sight() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.c', 'clamp.h'])",
        ),
        ("clamp.h", "inline int clamp_it(int x) { return x; }"),
        (
            "main.c",
            "#include \"clamp.h\"\nint main() { return clamp_it(1); }",
        ),
    ]);
    checkout
        .failing("app/main.o", "clamp_it")
        .explain("")
        .says("make it `static inline` at clamp.h:1");
}

#[test]
fn a_body_that_a_macro_makes_inline_is_not_blamed_for_that() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.c', 'clamp.h'])",
        ),
        (
            "clamp.h",
            "#ifndef INLINE_FUN\n#define INLINE_FUN inline\n#endif\n\nINLINE_FUN int clamp_it(int x) { return x; }",
        ),
        (
            "main.c",
            "#include \"clamp.h\"\nint main() { return clamp_it(1); }",
        ),
    ]);
    assert_ne!(
        checkout.failing("app/main.o", "clamp_it").causes(),
        ["internal-linkage"]
    );
}

#[test]
fn a_macro_that_a_header_fixes_is_changed_there() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!("cc_library(name = 'api', srcs = ['lib.cc', 'config.h'])\n{WITH_API}"),
        ),
        ("config.h", "#define USE_LIB 0"),
        (
            "lib.cc",
            "#include \"config.h\"\n#if USE_LIB\nint Lib() { return 0; }\n#endif",
        ),
    ]);
    checkout
        .explain("")
        .says("change the #define of USE_LIB in config.h");
    assert!(checkout.advised_flags("").is_empty());
}

#[test]
fn nothing_is_called_undefined_while_a_submodule_is_empty() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!("{APP}cc_library(name = 'kit', srcs = glob(['third_party/kit/*.c']))"),
        ),
        ("lib.cc", ""),
        (
            ".gitmodules",
            "[submodule \"kit\"]\n\tpath = third_party/kit\n[submodule \"theme\"]\n\tpath = docs/theme\n",
        ),
    ]);
    assert_eq!(checkout.causes(), ["unknown"]);
    checkout.explain("").says("git submodule update --init");
    checkout.folder.write("third_party/kit/README", "");
    assert_eq!(checkout.causes(), ["never-defined"]);
}

#[test]
fn two_implementations_of_a_headers_overloads_are_a_choice_however_they_spell_types() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!(
                "cc_library(name = 'api', hdrs = ['api.h'])\ncc_library(name = 'two', srcs = ['two.cc'])\n{LIBRARY}{WITH_API}"
            ),
        ),
        ("api.h", "int Put(uint32_t);\nint Put(uint64_t);"),
        (
            "lib.cc",
            "#include \"api.h\"\nint Put(uint32_t) {}\nint Put(uint64_t) {}",
        ),
        (
            "two.cc",
            "#include \"api.h\"\nint Put(unsigned) {}\nint Put(unsigned long) {}",
        ),
        ("main.cc", "#include \"api.h\""),
    ]);
    assert!(
        checkout
            .failing("app/main.o", "Put(unsigned int)")
            .first_fix()
            .starts_with("add-dep choice")
    );
}

#[test]
fn of_a_macros_definitions_the_one_with_the_most_instantiations_counts() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        ("all.h", "#ifndef PHASE\n#define \\\n  MAKE_ALL(T) template T<double>; \\\ntemplate T<long>;\n#elif PHASE\n#define MAKE_ALL(T) template T<Pick::type>;\n#else\n#define MAKE_ALL(T)\n#endif"),
        ("lib.cc", "#include \"all.h\"\ntemplate <class T> int Box<T>::Size() { return 0; }\nMAKE_ALL(class Box)"),
    ]).failing("app/main.o", "Box<double>::Size()");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
    assert_eq!(
        checkout
            .failing("app/main.o", "Box<float>::Size()")
            .causes(),
        ["template-not-instantiated"]
    );
}

#[test]
fn a_template_that_a_macro_is_given_is_not_called_uninstantiated() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        (
            "lib.cc",
            "template <class T> T Twice(T x) { return x; }\nFOR_ALL_TYPES((&Twice<T>));",
        ),
    ])
    .failing("app/main.o", "double Twice<double>(double)");
    assert!(
        checkout
            .reason()
            .starts_with("a macro in //:lib instantiates it")
    );
}

#[test]
fn a_member_of_the_class_that_its_file_sees_is_no_other_classes() {
    for (header, symbol) in [
        (
            "namespace game { using namespace kit; }\nstruct Box { int Size(); };",
            "kit::Box::Size()",
        ),
        ("struct Box { int Size(); };", "v1::Box::Size()"),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", &format!("{LIBRARY}{APP}")),
            ("lib.h", header),
            (
                "lib.cc",
                "#include \"lib.h\"\nint Box::Size() { return 0; }",
            ),
        ]);
        assert_ne!(
            checkout.failing("app/main.o", symbol).causes(),
            ["missing-dep"]
        );
    }
}

#[test]
fn protoc_makes_no_class_of_a_nested_message_nor_what_a_header_declares() {
    let mut checkout = Checkout::new(&[
        (
            "BUILD",
            &format!(
                "{APP}proto_library(name = 'p', srcs = ['a.proto'])\ncc_proto_library(name = 'cc', deps = [':p'])"
            ),
        ),
        (
            "a.proto",
            "package kit; // {\noption (a) = 'https://{';\nmessage Reply {\n  message Device {}\n}\nmessage Ask {}",
        ),
        ("own.h", "namespace kit { int Ask_Count(); }"),
    ]);
    for (symbol, is_generated) in [
        ("kit::Ask::Clear()", true),
        ("kit::Reply_Device::Clear()", true),
        ("kit::Device::Clear()", false),
        ("kit::Ask_Count()", false),
    ] {
        checkout = checkout.failing("app/main.o", symbol);
        assert_eq!(
            checkout.causes() == ["missing-dep"],
            is_generated,
            "{symbol}"
        );
    }
}

#[test]
fn another_platforms_header_fixes_no_macro() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!("cc_library(name = 'api', srcs = ['lib.cc'])\n{WITH_API}"),
        ),
        ("win.h", "#define USE_LIB 0"),
        (
            "lib.cc",
            "#ifdef _WIN32\n#include \"win.h\"\n#endif\n#if USE_LIB\nint Lib() { return 0; }\n#endif",
        ),
    ]);
    assert_eq!(checkout.advised_flags(""), ["--copt=-DUSE_LIB"]);
}

#[test]
fn an_edge_to_another_release_is_a_choice() {
    let mut checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        (
            "kit.h",
            "#define KIT_RELEASE v12\n#define KIT_BEGIN namespace kit { inline namespace KIT_RELEASE {\n#define KIT_END } }",
        ),
        (
            "lib.cc",
            "#include \"kit.h\"\nKIT_BEGIN\nint Lib() { return 0; }\nKIT_END",
        ),
    ]);
    for (release, safety) in [("v12", "safe"), ("v10", "choice")] {
        checkout = checkout.failing("app/main.o", &format!("kit::{release}::Lib()"));
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //:lib")
        );
    }
}

#[test]
fn a_provider_that_bazel_would_refuse_here_is_a_choice() {
    for (rule, further, safety) in [
        ("cc_library", "", "safe"),
        (
            "cc_library",
            "deps = ['//kit/base', '@rules_cc//:x'],",
            "safe",
        ),
        ("cc_library", "deps = ['//base'],", "choice"),
        ("cc_library", "deps = ['//:core'],", "choice"),
        ("cc_library", "hdrs = ['//base:base.h'],", "choice"),
        (
            "cc_library",
            "copts = select({'//:fast': ['-O3'], '//conditions:default': []}),",
            "choice",
        ),
        ("objc_library", "", "choice"),
    ] {
        let build = format!(
            "{rule}(name = 'lib', srcs = ['lib.cc'], {further} visibility = ['//visibility:public'])"
        );
        let checkout = Checkout::new(&[
            ("BUILD", APP),
            ("lib.cc", ""),
            ("kit/MODULE.bazel", ""),
            ("kit/BUILD", "cc_library(name = 'core')"),
            ("kit/base/BUILD", "cc_library(name = 'base')"),
            ("kit/src/BUILD", &build),
            ("kit/src/lib.cc", "int Lib() { return 0; }"),
        ])
        .failing("app/main.o", "Lib()");
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //kit/src:lib")
        );
    }
}

#[test]
fn a_headers_using_directive_serves_templates_and_vtables_too() {
    for (class, bodies, symbol) in [
        (
            "template <class T> struct Box { int Size(); };",
            "template <class T> int Box<T>::Size() { return 0; }\ntemplate struct kit::Box<int>;",
            "kit::Box<int>::Size()",
        ),
        (
            "struct Box { virtual int Size(); };",
            "int Box::Size() { return 0; }",
            "vtable for kit::Box",
        ),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", &format!("{LIBRARY}{APP}")),
            (
                "lib.h",
                &format!("namespace kit {{ {class} }}\nusing namespace kit;"),
            ),
            ("lib.cc", &format!("#include \"lib.h\"\n{bodies}")),
        ])
        .failing("app/main.o", symbol);
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //:lib",
            "{symbol}"
        );
    }
}

#[test]
fn a_generic_template_is_not_the_user_of_what_its_argument_brings() {
    let template = "template <class T> int Run(T& box) { return box.Size(); }";
    for (include, first) in [
        ("", "add-dep choice //:app //:lib"),
        ("#include \"lib.h\"", "add-dep safe //:api //:lib"),
    ] {
        let checkout = Checkout::new(&[
            ("BUILD", &format!("cc_library(name = 'api', hdrs = ['run.h'])\n{LIBRARY}{WITH_API}")),
            ("run.h", &format!("{include}\n{template}")),
            ("lib.h", "struct Box { int Size(); };"),
            ("lib.cc", "#include \"lib.h\"\nint Box::Size() { return 0; }"),
        ])
        .with_log("ERROR: /w/BUILD:3:10: Linking app failed: (Exit 1): gcc failed: error executing command (from target //:app) gcc
./run.h:2: error: undefined reference to 'Box::Size()'\n");
        assert_eq!(checkout.first_fix(), first);
    }
}

#[test]
fn an_instantiation_for_a_standard_type_is_none_for_another() {
    for (written, wanted, is_made) in [
        ("std::int64_t", "int", false),
        ("std::vector<int>", "double", false),
        ("std::int64_t", "long", true),
    ] {
        let source = format!(
            "template <class T> int Box<T>::Size() {{ return 0; }}\ntemplate struct Box<{written}>;"
        );
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", &source)])
            .failing("app/main.o", &format!("Box<{wanted}>::Size()"));
        assert_eq!(checkout.causes() == ["missing-dep"], is_made, "{written}");
    }
}

#[test]
fn each_of_a_files_many_functions_is_found() {
    let numbers = 0..150;
    let source = String::from_iter(
        numbers
            .clone()
            .map(|n| format!("Box{n}::~Box{n}() {{}}\nint F{n}() {{ return 0; }}\n")),
    );
    let line = |name: String| {
        format!(
            "bazel-out/k8-opt/bin/_objs/app/main.o:x.cc:function f: error: undefined reference to '{name}'\n"
        )
    };
    let log = String::from_iter(
        numbers.map(|n| line(format!("F{n}()")) + &line(format!("Box{n}::~Box{n}()"))),
    );
    let checkout =
        Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", &source)]).with_log(&log);
    assert_eq!(checkout.causes(), ["missing-dep"]);
}

#[test]
fn a_real_name_takes_the_option_that_wraps_it() {
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        (
            "main.cc",
            "extern \"C\" void* __real_malloc(unsigned long);",
        ),
    ])
    .failing("app/main.o", "__real_malloc");
    assert_eq!(checkout.causes(), ["bad-linkopt"]);
    checkout.explain("").says("-Wl,--wrap=malloc");
}

#[test]
fn a_library_that_gold_cannot_read_may_define_anything() {
    let checkout =
        Checkout::new(&[("BUILD", APP), ("main.cc", "int Pre();")]).failing("app/main.o", "Pre()");
    assert_eq!(checkout.causes(), ["never-defined"]);
    let log = checkout.folder.read("build.log")
        + "/usr/bin/ld.gold: error: libpre.a:1:9: syntax error, unexpected STRING\n";
    assert_eq!(
        checkout.with_log(&log).causes(),
        ["missing-input", "unknown"]
    );
}

#[test]
fn the_object_of_link_time_optimisation_is_no_target() {
    let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}"))]);
    let log = checkout
        .folder
        .read("build.log")
        .replace("_objs/app/main.o", "app.lto.o");
    assert_eq!(
        checkout.with_log(&log).first_fix(),
        "add-dep choice //:app //:lib"
    );
}

#[test]
fn a_real_name_has_to_be_a_c_one() {
    let checkout =
        Checkout::new(&[("BUILD", APP)]).failing("app/main.o", "__real_malloc(unsigned long)");
    assert_eq!(checkout.causes(), ["c-linkage"]);
}

#[test]
fn a_linked_system_library_may_have_it_as_a_c_name() {
    for (linkopts, cause) in [("'-lz'", "c-linkage"), ("", "never-defined")] {
        let build = format!("cc_binary(name = 'app', srcs = ['main.cc'], linkopts = [{linkopts}])");
        let checkout =
            Checkout::new(&[("BUILD", &build), ("main.cc", "const char* zlibVersion();")])
                .failing("app/main.o", "zlibVersion()");
        assert_eq!(checkout.causes(), [cause]);
    }
}

#[test]
fn a_function_with_cpp_parameters_is_no_c_librarys() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], linkopts = ['-lz'])";
    let checkout = Checkout::new(&[("BUILD", build), ("main.cc", "void compress(Page&);")])
        .failing("app/main.o", "compress(Page&)");
    assert_eq!(checkout.causes(), ["never-defined"]);
}

#[test]
fn an_unread_call_may_compile_a_source_through_several_groups() {
    let build = format!("{APP}filegroup(name = 'srcs', srcs = glob(['l*.cc']))");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("all/BUILD", "filegroup(name = 'srcs', srcs = ['//:srcs'])"),
        (
            "top/BUILD",
            "load('@unread//:defs.bzl', 'own')\nown(name = 'top', srcs = ['//all:srcs'])",
        ),
    ]);
    assert_eq!(checkout.causes(), ["missing-dep"]);
    assert_eq!(checkout.fixed(1), build);
}

#[test]
fn a_projects_own_function_is_no_c_librarys() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], linkopts = ['-lz'])";
    for (file, text, cause) in [
        (
            "main.cc",
            "struct Image {};\nint compress(Image*);",
            "never-defined",
        ),
        ("zip/image.h", "int compress(Image*);", "never-defined"),
        ("zlib/zlib.h", "int compress(Image*);", "c-linkage"),
    ] {
        let source = format!("#include \"{file}\"");
        let checkout = Checkout::new(&[("BUILD", build), ("main.cc", &source), (file, text)])
            .failing("app/main.o", "compress(Image*)");
        assert_eq!(checkout.causes(), [cause], "{file}");
    }
    let build = "cc_library(name = 'packer', hdrs = ['packer.h'], linkopts = ['-lz'])
cc_binary(name = 'app', srcs = ['main.cc'], deps = [':packer'])";
    let files = [
        ("BUILD", build),
        ("main.cc", "#include \"packer.h\""),
        ("packer.h", "int crc32(int);"),
    ];
    let checkout = Checkout::new(&files).failing("app/main.o", "crc32(int)");
    assert_eq!(checkout.causes(), ["c-linkage"]);
}

#[test]
fn a_real_name_that_is_wrapped_lacks_its_function() {
    let build = "cc_binary(name = 'app', srcs = ['main.cc'], linkopts = ['-Wl,--wrap,go'])";
    let checkout = Checkout::new(&[("BUILD", build)]).failing("app/main.o", "__real_go");
    assert_eq!(checkout.causes(), ["missing-dep"]);
    checkout.explain("").says("linkdoc who go");
    let in_shared = "cc_binary(name = 'libs.so', linkshared = 1, linkopts = ['-Wl,--wrap=go'])
cc_binary(name = 'app', srcs = ['main.cc', ':libs.so'])";
    let checkout = Checkout::new(&[("BUILD", in_shared)]).failing("app/main.o", "__real_go");
    assert_eq!(checkout.causes(), ["bad-linkopt"]);
}

fn with_header(header: &str, source: &str, symbol: &str) -> Checkout {
    Checkout::new(&[
        (
            "BUILD",
            &format!("cc_library(name = 'api', hdrs = ['api.h'])\n{LIBRARY}{WITH_API}"),
        ),
        ("api.h", header),
        ("lib.cc", &format!("#include \"api.h\"\n{source}")),
        ("main.cc", "#include \"api.h\""),
    ])
    .failing("app/main.o", symbol)
}

#[test]
fn a_name_that_only_a_headers_macro_holds_is_found_in_its_caller() {
    for (definition, call, symbol) in [
        (
            "ENTRY() int Start(int count)",
            "ENTRY() { return count; }",
            "Start(int)",
        ),
        (
            "STORAGE namespace log { int sink = 1; }",
            "STORAGE",
            "log::sink",
        ),
        (
            "MAKE(T) Table* Table::Get() { return 0; }",
            "MAKE(int)",
            "Table::Get()",
        ),
        (
            "NAME(T) template <> int Id<T>() { return 1; }",
            "NAME(int)",
            "int Id<int>()",
        ),
        (
            "EQUAL(T) bool operator==(T, T) { return true; }",
            "EQUAL(Table)",
            "operator==(Table, Table)",
        ),
    ] {
        let header = format!("struct Table {{ static Table* Get(); }};\n#define {definition}");
        let fix = with_header(&header, call, symbol).first_fix();
        let safety = if call.contains("Table") {
            "safe"
        } else {
            "choice"
        };
        assert_eq!(
            fix,
            format!("add-dep {safety} //:app //:lib"),
            "{definition}"
        );
        let uncalled = with_header(&header, "", symbol).first_fix();
        assert_eq!(uncalled, "advice manual", "{definition}");
    }
}

#[test]
fn a_specialisation_defines_only_its_own_instance() {
    let header = "template <class T> struct Box { static int size; };
template <class T> int Id();\ntemplate <class T> T Get(Box<int>);";
    for (source, own, other) in [
        (
            "template <> int Id<Box<int>>() { return 0; }",
            "int Id<Box<int> >()",
            "int Id<Box<char> >()",
        ),
        (
            "template <> int Get(Box<int>) { return 0; }",
            "int Get<int>(Box<int>)",
            "Box<int> Get<Box<int> >(Box<int>)",
        ),
        (
            "template <> int Box<int>::size = 1;\ntemplate <> int Box<char>::size;",
            "Box<int>::size",
            "Box<char>::size",
        ),
    ] {
        let fix = |symbol| with_header(header, source, symbol).first_fix();
        assert_eq!(fix(own), "add-dep safe //:app //:lib", "{own}");
        assert_eq!(fix(other), "advice manual", "{other}");
    }
}

#[test]
fn a_macros_call_for_another_type_is_neither_a_provider_nor_a_near_miss() {
    let header = "namespace v1 { struct Key {}; } namespace v2 { struct Key {}; struct Id {}; }
template <class T> struct Tag {};\n#define NAME(T) int Name(T) { return 0; }";
    for (call, symbol) in [
        ("NAME(v2::Id)", "Name(v2::Key)"),
        ("NAME(v1::Key)", "Name(v2::Key)"),
        ("NAME(Tag<v2::Id>)", "Name(Tag<v2::Key>)"),
    ] {
        assert_eq!(
            with_header(header, call, symbol).causes(),
            ["unknown"],
            "{call}"
        );
    }
}

#[test]
fn a_macro_that_an_if_chooses_neither_defines_a_name_nor_rules_it_out() {
    let header = "extern int sink;\n#ifdef _WIN32\n#define STORAGE int sink;\n#else\n#define STORAGE\n#endif";
    assert_eq!(with_header(header, "STORAGE", "sink").causes(), ["unknown"]);
}

#[test]
fn a_specialisation_is_told_by_a_standard_result_or_a_tuples_length() {
    let header = "struct Box {};\nnamespace v1 { struct Key {}; }\ntemplate <class T> T Get();\ntemplate <class T> int Id();";
    let get = |result: &str| format!("{result} Get<{result} >()");
    let text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    for (source, own, other) in [
        ("int64_t Get()", get("long"), get(text)),
        ("int64_t Get()", get("long"), get("Box")),
        ("v1::Key Get()", get("v1::Key"), get("v2::Key")),
        (
            "int Id<std::optional<Box>>()",
            "int Id<std::optional<Box> >()".into(),
            "int Id<Box>()".into(),
        ),
        ("std::string Get()", get(text), get("long")),
        (
            "std::optional<char> Get()",
            get("std::optional<char>"),
            get("std::optional<int>"),
        ),
        (
            "int Id<std::tuple<int>>()",
            "int Id<std::tuple<int> >()".into(),
            "int Id<std::tuple<int, int> >()".into(),
        ),
    ] {
        let source = format!("template <> {source} {{ return {{}}; }}");
        let fix = |symbol| with_header(header, &source, symbol).first_fix();
        assert_eq!(fix(&own), "add-dep safe //:app //:lib", "{own}");
        assert_eq!(fix(&other), "advice manual", "{other}");
    }
}

#[test]
fn what_only_looks_like_another_definition_is_the_one() {
    let header = "namespace kit { template <class K, class V> struct Map {}; }
template <class V> using Map = kit::Map<long, V>;\nusing Size = long;\nstruct Box { using Size = int; };";
    for (source, symbol) in [
        (
            "template <> Size Box::Get() { return 0; }",
            "long Box::Get<long>()",
        ),
        (
            "template <> Box* __restrict Get() { return 0; }",
            "Box* restrict Get<Box* restrict>()",
        ),
        (
            "template <> int Id<Map<int>>() { return 0; }",
            "int Id<kit::Map<long, int> >()",
        ),
        (
            "template <> int operator*(int, Box) { return 0; }",
            "int operator*<int>(int, Box)",
        ),
        (
            "#if 0\nThis doesn't work yet.\n#endif\nint Lib() { return 0; }",
            "Lib()",
        ),
        (
            "#if 0\nSee (1, TODO\n#else\nint Lib() { return 0; }\n#endif",
            "Lib()",
        ),
    ] {
        let fix = with_header(header, source, symbol).first_fix();
        assert_eq!(fix, "add-dep safe //:app //:lib", "{source}");
    }
}

#[test]
fn a_condition_that_no_define_settles_gets_its_own_advice() {
    for (test, advice) in [
        ("__cplusplus >= 202002L", "with the -std"),
        (
            "__cplusplus >= 201103L && defined(WITH_TLS)",
            "through its defines",
        ),
        ("!__has_include(<vector>)", "the compiler sets that"),
        (
            "__cplusplus >= 202002L && defined(__cpp_concepts)",
            "the compiler sets that",
        ),
        (
            "defined __has_include && defined(WITH_TLS)",
            "through its defines",
        ),
        ("0", "no macro makes that condition true"),
        (
            "__has_include(<X11/away.h>)",
            "which depends on __has_include\"",
        ),
    ] {
        let source = format!("#if {test}\nint Lib() {{ return 0; }}\nA note.\n#endif");
        let build = format!("{LIBRARY}{}", WITH_API.replace("api", "lib"));
        Checkout::new(&[("BUILD", &build), ("lib.cc", &source)])
            .explain("")
            .says(advice);
    }
}

#[test]
fn an_overload_for_another_class_is_not_the_wanted_function() {
    let header = "struct Shape {};\nint Size(const Shape&);";
    let private = "enum class State {};\nstatic int Size(const State&) { return 0; }";
    assert_eq!(
        with_header(header, private, "Size(Shape const&)").causes(),
        ["never-defined"]
    );
    let public = "#include \"state.h\"\nint Size(const State&) { return 0; }";
    let checkout = with_header(header, public, "Size(Shape const&)");
    for (declaration, cause) in [
        ("", "signature-mismatch"),
        ("int Size(const State&);", "never-defined"),
    ] {
        checkout
            .folder
            .write("state.h", format!("struct State {{}};\n{declaration}"));
        assert_eq!(checkout.causes(), [cause]);
    }
}

#[test]
fn a_parameters_arguments_may_be_spelled_in_many_ways() {
    let text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    for (written, wanted) in [
        (
            "std::function<void(const std::string&)>",
            format!("std::function<void ({text} const&)>"),
        ),
        (
            "std::function<std::string()>",
            format!("std::function<{text} ()>"),
        ),
        (
            "std::optional<std::string[]>",
            format!("std::optional<{text} []>"),
        ),
        (
            "boost::tuple<int>",
            "boost::tuples::tuple<int, boost::tuples::null_type>".into(),
        ),
    ] {
        let source = format!("int Size({written} value) {{ return 0; }}");
        let fix = with_header("", &source, &format!("Size({wanted})")).first_fix();
        assert_eq!(fix, "add-dep safe //:app //:lib", "{written}");
    }
    let head = "int Size(std::variant<int,\n#ifdef HALF\nshort,\n#endif\nfloat> value)";
    let (header, source) = (format!("{head};"), format!("{head} {{ return 0; }}"));
    assert_eq!(
        with_header(&header, &source, "Size(std::variant<int, float>)").first_fix(),
        "add-dep safe //:app //:lib"
    );
}

#[test]
fn a_source_that_names_the_class_elsewhere_still_has_the_member_by_a_macro() {
    let header = "struct App { static App* Create(); };\n#define MAKE_APP(own) App* App::Create() { return new own; }";
    let source = "struct Viewer : App {};\nMAKE_APP(Viewer)";
    assert!(
        with_header(header, source, "App::Create()")
            .reason()
            .contains("a header's macro")
    );
}

#[test]
fn an_overload_is_told_by_its_parameters_scope_and_arguments() {
    let header = "namespace v1 { struct Key {}; } namespace v2 { struct Key {}; }
struct Box {};\nstruct Bag {};\nusing Case = Box;";
    for (written, own, other) in [
        (
            "std::function<void(int count)>",
            "std::function<void (int)>",
            "std::function<void (int, int)>",
        ),
        (
            "std::function<Box(const Case&)>",
            "std::function<Box (Box const&)>",
            "std::function<Box (Bag const&)>",
        ),
        (
            "std::function<int(void)>",
            "std::function<int ()>",
            "std::function<bool ()>",
        ),
        ("const v1::Key&", "v1::Key const&", "v2::Key const&"),
        (
            "std::optional<Box>",
            "std::optional<Box>",
            "std::optional<Bag>",
        ),
        (
            "std::optional<Case>",
            "std::optional<Box>",
            "std::optional<Bag>",
        ),
        (
            "std::pair<int, v1::Key>",
            "std::pair<int, v1::Key>",
            "std::pair<int, v2::Key>",
        ),
        (
            "std::optional<int64_t>",
            "std::optional<long>",
            "std::optional<float>",
        ),
    ] {
        let source = format!("int Size({written} value) {{ return 0; }}");
        let fix = |wanted| with_header(header, &source, &format!("Size({wanted})")).first_fix();
        assert_eq!(fix(own), "add-dep safe //:app //:lib", "{written}");
        assert_eq!(fix(other), "advice manual", "{written}");
    }
}

#[test]
fn who_lists_only_the_instantiation_with_the_asked_arguments() {
    let source = "template <class T> T Max(T a, T b) { return a; }\ntemplate int Max(int, int);";
    let folder = with_header("", source, "Lib()").folder;
    for (argument, is_listed) in [("int", true), ("double", false)] {
        let run = folder.run(&format!("linkdoc who 'Max<{argument}>'"));
        assert_eq!(
            run.stdout.contains(&format!("Max<{argument}>")),
            is_listed,
            "{}",
            run.stdout
        );
    }
}
