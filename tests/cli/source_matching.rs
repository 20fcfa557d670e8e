//! Which text in an uncompiled source is a symbol's definition.

use crate::checkout::{APP, Checkout, LIBRARY};
use crate::support::list;

/// Each source becomes a library named after it.
fn libraries(files: &[(&str, &str)]) -> Checkout {
    let mut build = APP.to_owned();
    for (file, _) in files {
        let (name, extension) = file.split_once('.').unwrap();
        let attribute = if extension == "h" { "hdrs" } else { "srcs" };
        build += &format!("cc_library(name = '{name}', {attribute} = ['{file}'])\n");
    }
    Checkout::new(&[files, &[("BUILD", &build)]].concat())
}

fn providers(checkout: Checkout, symbol: &str) -> Vec<String> {
    let findings = checkout
        .failing("app/main.o", symbol)
        .explain("")
        .findings();
    let edges = findings
        .iter()
        .filter(|finding| finding["cause"] == "missing-dep");
    let all = edges.flat_map(|finding| list(&finding["providers"]));
    all.map(|provider| provider["target"].as_str().unwrap().to_owned())
        .collect()
}

fn who(checkout: &Checkout, query: &str) -> Vec<String> {
    let answer = checkout
        .folder
        .run(&format!("linkdoc who --format json '{query}'"))
        .json();
    let matches = list(&answer["matches"]).iter();
    matches
        .map(|found| found["source"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn an_instantiation_makes_only_the_members_that_have_a_body() {
    let files = [
        (
            "api.h",
            "template <class T> struct Tray { int Slots(); int Weight(); };",
        ),
        (
            "tray.cc",
            "#include \"api.h\"\ntemplate <class T> int Tray<T>::Slots() { return 2; }\ntemplate struct Tray<int>;",
        ),
        ("blind.cc", "#include \"api.h\"\ntemplate struct Tray<int>;"),
    ];
    assert_eq!(
        providers(libraries(&files), "Tray<int>::Slots()"),
        ["//:tray"]
    );
    assert!(providers(libraries(&files), "Tray<int>::Weight()").is_empty());
}

#[test]
fn an_instantiations_arguments_count_through_aliases() {
    let source = |argument: &str| {
        format!(
            "#include \"api.h\"\ntemplate <class T> int Tray<T>::Slots() {{ return 2; }}\ntemplate struct Tray<{argument}>;"
        )
    };
    let files = [
        (
            "api.h",
            "namespace oval { template <bool> struct Size {}; using Big = Size<true>; typedef Size<false> Small; }\n\
             namespace square { template <bool> struct Size {}; using Big = Size<true>; }\n\
             using Real = double;\ntemplate <class T> struct Tray { int Slots(); };",
        ),
        ("a.cc", &source("oval::Big")),
        ("b.cc", &source("oval::Small")),
        ("c.cc", &source("square::Big")),
        ("d.cc", &source("Real")),
    ];
    for (argument, provider) in [
        ("oval::Size<false> ", "//:b"),
        ("square::Size<true> ", "//:c"),
        ("double", "//:d"),
    ] {
        assert_eq!(
            providers(libraries(&files), &format!("Tray<{argument}>::Slots()")),
            [provider]
        );
    }
}

#[test]
fn a_free_operator_is_found_in_a_namespace_that_a_macro_opens() {
    let source = |operand: &str| {
        format!(
            "#include \"api.h\"\nnamespace kit {{\nKIT_BEGIN\nint operator + (int n, {operand}) {{ return n; }}\n}}\n}}"
        )
    };
    let files = [
        (
            "api.h",
            "#define KIT_BEGIN inline namespace rel7 {\nnamespace kit {\nKIT_BEGIN\nstruct Money {}; struct Date {}; struct Span {};\n}\n}",
        ),
        ("money.cc", &source("Money")),
        (
            "date.cc",
            &(source("Date") + "\nint Pay(kit::Money, kit::Span);"),
        ),
    ];
    assert_eq!(
        providers(
            libraries(&files),
            "kit::rel7::operator+(int, kit::rel7::Money)"
        ),
        ["//:money"]
    );
    assert!(
        providers(
            libraries(&files),
            "kit::rel7::operator+(int, kit::rel7::Span)"
        )
        .is_empty()
    );
    assert_eq!(
        who(&libraries(&files), "kit::operator+(int, Money)"),
        ["money.cc"]
    );
}

#[test]
fn the_build_may_name_a_namespace() {
    let open = "namespace FLAGS_NAMESPACE {\nint Parse() { return 0; }\n}";
    let with_default =
        format!("#ifndef FLAGS_NAMESPACE\n#define FLAGS_NAMESPACE plain\n#endif\n{open}");
    let fixed = format!("#ifndef FLAGS_NAMESPACE_H\n#define FLAGS_NAMESPACE plain\n#endif\n{open}");
    let short = open.replace("FLAGS_NAMESPACE", "NS");
    let short_with_default = with_default.replace("FLAGS_NAMESPACE", "NS");
    let nested = short_with_default.replace("namespace NS", "namespace kit::NS");
    for (source, attribute, namespace, is_provider) in [
        (
            fixed.as_str(),
            "defines = ['FLAGS_NAMESPACE=flags']",
            "plain",
            true,
        ),
        (
            &fixed,
            "defines = ['FLAGS_NAMESPACE=flags']",
            "flags",
            false,
        ),
        (&short, "", "NS", true),
        (&short, "", "flags", false),
        (&short_with_default, "", "plain", true),
        (&short_with_default, "defines = ['NS=flags']", "flags", true),
        (
            &short_with_default,
            "defines = ['NS=flags']",
            "plain",
            false,
        ),
        (&nested, "", "kit::plain", true),
        (&nested, "copts = ['-D', 'NS=avx2']", "kit::avx2", true),
        (
            "#ifdef DEBUG\n#define DB 1\n#endif\nnamespace DB { int Parse(); }\nint DB::Parse() { return 0; }",
            "",
            "DB",
            true,
        ),
        (open, "defines = ['FLAGS_NAMESPACE=flags']", "flags", true),
        (open, "copts = ['-DFLAGS_NAMESPACE=google']", "flags", false),
        (open, "", "flags", true),
        (&with_default, "", "plain", true),
        (&with_default, "", "flags", false),
        (
            &with_default,
            "local_defines = ['FLAGS_NAMESPACE=my::flags']",
            "my::flags",
            true,
        ),
    ] {
        let build = format!("{APP}cc_library(name = 'a', srcs = ['a.cc'], {attribute})");
        let checkout = Checkout::new(&[("BUILD", &build), ("a.cc", source)]);
        let found = providers(checkout, &format!("{namespace}::Parse()"));
        assert_eq!(
            found == ["//:a"],
            is_provider,
            "{source} {attribute} {namespace}"
        );
    }
}

#[test]
fn a_namespace_with_no_known_value_gives_no_safe_edge() {
    let with = |name: &str| {
        libraries(&[(
            "a.cc",
            &format!("namespace {name} {{\nint Init() {{ return 0; }}\n}}"),
        )])
    };
    assert!(providers(with("GL_ABI"), "shop::Init()").is_empty());
    let unknown = with("VENDOR_NAMESPACE").failing("app/main.o", "shop::Init()");
    assert_eq!(unknown.first_fix(), "add-dep choice //:app //:a");
}

#[test]
fn an_indented_definition_or_an_inherited_alias_is_not_passed_over() {
    for (source, symbol) in [
        (
            "namespace w {\n  const std::function<void()>& Win::Tick() const { return f; }\n}",
            "w::Win::Tick() const",
        ),
        (
            "namespace w {\n  int width = 1, height = 2;\n}",
            "w::height",
        ),
        (
            "struct Key {};\nstruct Base { using Key = long; };\nstruct Map : Base { int Get(Key); };\nint Map::Get(Key) { return 0; }",
            "Map::Get(long)",
        ),
        (
            "struct Handle {};\nnamespace w {\ntypedef void* Handle;\nint Close(Handle) { return 0; }\n}",
            "w::Close(void*)",
        ),
    ] {
        assert_eq!(
            providers(libraries(&[("a.cc", source)]), symbol),
            ["//:a"],
            "{symbol}"
        );
    }
}

#[test]
fn a_member_in_an_unnamed_namespace_can_be_never_defined() {
    let checkout = Checkout::new(&[
        ("BUILD", APP),
        (
            "main.cc",
            "namespace {\nstruct Rack { static constexpr int kShelves = 3; };\n}",
        ),
    ]);
    let checkout = checkout.failing("app/main.o", "(anonymous namespace)::Rack::kShelves");
    assert_eq!(checkout.causes(), ["never-defined"]);
}

#[test]
fn who_lists_definitions_and_header_code_and_no_test_case() {
    let checkout = libraries(&[
        (
            "api.h",
            "namespace num {\ntemplate <class T> T Twice(T x) { return x + x; }\ninline int One() { return 1; }\n}",
        ),
        ("a.cc", "namespace num {\nint Compare(int) { return 0; }\n}"),
        (
            "b.cc",
            "namespace num {\nint Compare(long, long) { return 0; }\n}",
        ),
        ("c.cc", "namespace num {\nTEST(Order, Compare) {}\n}"),
    ]);
    assert_eq!(who(&checkout, "num::Compare"), ["a.cc", "b.cc"]);
    assert_eq!(who(&checkout, "Compare(long, long)"), ["b.cc"]);
    for query in ["num::Twice", "_ZN3num5TwiceIiEET_S1_", "num::One()"] {
        assert_eq!(who(&checkout, query), ["api.h"], "{query}");
    }
}

#[test]
fn a_macro_that_expands_to_a_local_definition_provides_nothing() {
    for body in [
        "static int name(int) { return 0; }",
        "LOCAL int name(int) { return 0; }",
        "namespace { int name(int) { return 0; } }",
    ] {
        let text = format!(
            "#pragma once\n#ifndef Make_h // guard\n#define Make_h 1\n#define LOCAL static\n#define MAKE(name) {body}\n#endif\n"
        );
        let checkout = libraries(&[
            ("make.h", &text),
            ("made.cc", "#include \"make.h\"\nMAKE(parse)\n"),
        ]);
        assert!(who(&checkout, "parse(int)").is_empty(), "{body}");
        assert!(providers(checkout, "parse(int)").is_empty(), "{body}");
    }
}

#[test]
fn the_standard_librarys_types_stand_for_no_others() {
    for (written, wanted, is_it) in [
        ("int64_t", "long", true),
        ("std::size_t", "unsigned long", true),
        ("const uint8_t*", "unsigned char const*", true),
        ("int64_t", "float", false),
        ("int64_t", "void*", false),
        ("uint32_t", "int", false),
        ("size_t", "std::vector<int>", false),
        (
            "const std::string&",
            "std::__cxx11::basic_string<char> const&",
            true,
        ),
        ("std::string", "bool", false),
        ("std::vector<int>::size_type", "unsigned long", true),
        ("vector", "float", true),
    ] {
        let text = format!("int F({written} x) {{ return 0; }}");
        let found = providers(libraries(&[("a.cc", &text)]), &format!("F({wanted})"));
        assert_eq!(found == ["//:a"], is_it, "{written} as {wanted}");
    }
    let checkout = libraries(&[(
        "a.cc",
        "int64_t Product(const int64_t* all, size_t count) { return 0; }",
    )]);
    for query in [
        "?Product@@YA_JPEB_J_K@Z",
        "Product(const Index*, size_type)",
    ] {
        assert_eq!(who(&checkout, query), ["a.cc"], "{query}");
    }
}

#[test]
fn a_specialisation_is_of_its_own_arguments() {
    let files = [
        (
            "a.cc",
            "template <> int Parse<int>(const char*) { return 0; }\ntemplate <> int Traits<int>::Size() { return 4; }",
        ),
        (
            "b.cc",
            "template <> int64_t Parse<int64_t>(const char*) { return 0; }\ntemplate <> int Traits<bool>::Size() { return 1; }",
        ),
    ];
    for (symbol, expected) in [
        ("int Parse<int>(char const*)", &["//:a"][..]),
        ("long Parse<long>(char const*)", &["//:b"]),
        ("double Parse<double>(char const*)", &[]),
        ("Traits<bool>::Size()", &["//:b"]),
    ] {
        assert_eq!(providers(libraries(&files), symbol), expected, "{symbol}");
    }
}

const MAKE_STATIC: &str = "#define MAKE(name) static int name(int) { return 0; }\n";
const CALL_MAKE: &str = "#include \"make.h\"\nMAKE(parse)\n";

#[test]
fn an_include_guard_is_known_whatever_stands_around_it() {
    for (before, after) in [
        (
            "#include <stddef.h>\n#ifndef M_H\n#define M_H",
            "#endif\n#include <stdint.h>",
        ),
        (
            "#ifdef _MSC_VER\n#pragma once\n#endif\n#ifndef M_H\n#define M_H",
            "#endif\n#pragma pack(pop)",
        ),
        (
            "#ifndef M_H\n#pragma once\n#define M_H M_H",
            "#else\n#error twice\n#endif",
        ),
        (
            "# if ! defined ( m ) /* guard */\n# define m (1)",
            "#endif\n#ifdef M_IMPLEMENTATION\n#endif",
        ),
    ] {
        let header = format!("{before}\n{MAKE_STATIC}{after}\n");
        let checkout = libraries(&[("make.h", &header), ("made.cc", CALL_MAKE)]);
        assert!(providers(checkout, "parse(int)").is_empty(), "{header}");
    }
}

#[test]
fn a_definition_that_is_local_only_in_some_builds_gives_a_choice() {
    let switch = format!("#ifndef SHARED\n#define SHARED\n{MAKE_STATIC}#endif\n");
    let under_if =
        "#ifdef ONE\n#include \"make.h\"\n#else\n#include <kit/make.h>\n#endif\nMAKE(parse)\n";
    let defined_first = format!("#define SHARED\n{CALL_MAKE}");
    let in_else = format!("#ifndef M_H\n#define M_H\n#else\n{MAKE_STATIC}#endif\n");
    for (header, source, attribute) in [
        (switch.as_str(), CALL_MAKE, "local_defines = ['SHARED']"),
        (&switch, CALL_MAKE, "copts = ['-DSHARED=0']"),
        (&switch, &defined_first, ""),
        (&in_else, CALL_MAKE, ""),
        (MAKE_STATIC, under_if, ""),
    ] {
        let build =
            format!("{APP}cc_library(name = 'made', srcs = ['made.cc', 'make.h'], {attribute})");
        let checkout = Checkout::new(&[("BUILD", &build), ("make.h", header), ("made.cc", source)]);
        let checkout = checkout.failing("app/main.o", "parse(int)");
        assert_eq!(
            checkout.first_fix(),
            "add-dep choice //:app //:made",
            "{header}{source}{attribute}"
        );
    }
}

#[test]
fn a_macro_may_define_its_argument_where_its_expansion_is_in_doubt() {
    for macros in [
        "",
        "#if !defined(A_H) && defined(ONE)\n#define A_H\n#define API static\n#define MAKE_IT(name) API int name(int) { return 0; }\n#endif",
        "#define MAKE_IT(name) KIT_INLINE int name(int) { return 0; }",
        "#define MAKE_IT(name) int name(int) __attribute__((alias(\"own\"))); static int name(long) { return 0; }",
        "#ifndef UNIT_TEST\n#define API static\n#endif\n#define MAKE_IT(name) API int name(int) { return 0; }",
        "#define MAKE_IT(name) int name(int) __attribute__((alias(\"own\")));",
        "#define JOIN(a, b) a##b\n#define WRAP(a, b) JOIN(a, b)\n#define NONE\n\
         #define MAKE_IT(name) int WRAP(NONE, name)(int) { return 0; }",
        "#ifdef ONE_FILE\n#define API static\n#else\n#define API __attribute__((used))\n#endif\n\
         #define MAKE_IT(name) API int name(int) { return 0; }",
        "#ifndef API\n#define API static\n#endif\n#define MAKE_IT(name) API int name(int) { return 0; }",
    ] {
        let text = format!("{macros}\nMAKE_IT(parse)\nint other;\n");
        let checkout = libraries(&[("made.cc", &text)]);
        assert_eq!(providers(checkout, "parse(int)"), ["//:made"], "{macros}");
    }
}

#[test]
fn linkage_comes_from_earlier_declarations_and_from_the_whole_type() {
    for (source, symbol, is_external) in [
        (
            "static int Brew(int);\nint Brew(int n) { return n; }",
            "Brew(int)",
            false,
        ),
        (
            "static int Brew(long);\nint Brew(int n) { return n; }",
            "Brew(int)",
            true,
        ),
        (
            "template <class T> static int Brew(int);\nint Brew(int n) { return n; }",
            "Brew(int)",
            true,
        ),
        ("Pot tea(*kettle);", "tea", true),
        (
            "extern \"C\" int brew() __attribute__((weak, alias(\"idle\")));",
            "brew",
            false,
        ),
        ("const char* kTea = \"green\";", "kTea", true),
        ("const char* kTea[] = {\"green\"};", "kTea", true),
        ("const char* const kTea = \"green\";", "kTea", false),
        (
            "KIT_EXTERN Text* const kTea;\nText* const kTea = nullptr;",
            "kTea",
            true,
        ),
        ("constexpr const char* kTea = \"green\";", "kTea", false),
    ] {
        let found = providers(libraries(&[("tea.cc", source)]), symbol);
        assert_eq!(!found.is_empty(), is_external, "{source}");
    }
}

#[test]
fn a_c_name_may_come_from_a_namespace_or_a_fragment() {
    let in_namespace = |declaration: &str| {
        let header = format!("namespace pot {{ {declaration}; }}");
        let source = "#include \"pot.h\"\nnamespace pot { int brew(int n) { return n; } }";
        providers(libraries(&[("pot.h", &header), ("tea.cc", source)]), "brew")
    };
    assert_eq!(in_namespace("extern \"C\" int brew(int)"), ["//:tea"]);
    assert_eq!(in_namespace("extern \"C\" int brew(double)"), [""; 0]);
    assert_eq!(in_namespace("extern \"C\" int brew(pot_handle)"), [""; 0]);
    assert_eq!(in_namespace("int brew(int)"), [""; 0]);

    let checkout = libraries(&[("tea.c", "#include \"brew.inc\"\n")]);
    checkout
        .folder
        .write("brew.inc", "int brew(void) { return 0; }\n");
    assert_eq!(providers(checkout, "brew"), ["//:tea"]);
}

#[test]
fn a_c_name_may_come_from_a_header_that_is_included_as_c() {
    let with = |start: &str, parameter: &str| {
        let source = format!("{start}\nint brew({parameter} n) {{ return 0; }}");
        let files = [("pot.h", "int brew(int);"), ("tea.cc", &source)];
        providers(libraries(&files), "brew")
    };
    let wrapped = "#ifdef __cplusplus\nextern \"C\" {\n#endif\n#include \"pot.h\"\n}";
    assert_eq!(with(wrapped, "int"), ["//:tea"]);
    assert_eq!(with(wrapped, "const char*"), [""; 0]);
    assert_eq!(
        with(&format!("#include \"pot.h\"\n{wrapped}"), "int"),
        [""; 0]
    );
    assert_eq!(
        with("__BEGIN_DECLS\nint brew(int);\n__END_DECLS", "int"),
        ["//:tea"]
    );
    let by_build = "extern \"C\" int brew(\n#ifdef WIDE\nlong,\n#endif\nint);";
    assert_eq!(with(by_build, "int"), ["//:tea"]);
    let by_alias = "extern \"C\" { typedef int Step(int); Step brew; }";
    assert_eq!(with(by_alias, "int"), ["//:tea"]);
    assert_eq!(with("extern \"C\" {}\n#include \"pot.h\"", "int"), [""; 0]);
}

#[test]
fn a_c_name_may_come_from_a_header_with_a_prefix() {
    let build =
        "cc_library(name = 'tea', srcs = ['tea.cc'], hdrs = ['pot.h'], include_prefix = 'kit')
cc_binary(name = 'app', srcs = ['main.cc'])";
    let checkout = Checkout::new(&[
        ("BUILD", build),
        ("pot.h", "extern \"C\" int brew(int);"),
        (
            "tea.cc",
            "#include <kit/pot.h>\nint brew(int n) { return n; }",
        ),
    ]);
    assert_eq!(providers(checkout, "brew"), ["//:tea"]);
}

#[test]
fn a_namespace_in_capitals_may_be_opened_or_written_before_the_name() {
    let build = format!("{LIBRARY}cc_library(name = 'sim', srcs = ['sim.cc'])\n{APP}");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("lib.cc", "namespace Net {\nint Open() { return 1; }\n}"),
        ("sim.cc", "int Net::Open() { return 0; }"),
    ]);
    let fixes = checkout.failing("app/main.o", "Net::Open()").fixes("");
    let deps = Vec::from_iter(fixes.iter().filter_map(|fix| fix["dep"].as_str()));
    assert_eq!(deps, ["//:lib", "//:sim"]);
}

#[test]
fn c_makes_a_symbol_of_some_inline_functions() {
    let build = format!("{}{APP}", LIBRARY.replace("lib.cc", "sum.c"));
    for (start, is_made) in [
        ("#include \"sum.h\"\ninline", true),
        ("extern inline", true),
        ("inline", false),
    ] {
        let source = format!("{start} int sum(int n) {{ return n; }}");
        let files = [
            ("BUILD", &*build),
            ("sum.h", "int sum(int);"),
            ("sum.c", &source),
        ];
        let checkout = Checkout::new(&files).failing("app/main.o", "sum");
        assert_eq!(checkout.causes() == ["missing-dep"], is_made, "{start}");
    }
}

#[test]
fn a_c_file_makes_a_headers_inline_function_by_declaring_it_extern() {
    let checkout = libraries(&[("sum.c", "#include \"sum.h\"\nextern inline int sum(int);")]);
    checkout
        .folder
        .write("sum.h", "inline int sum(int n) { return n; }");
    assert_eq!(
        checkout.failing("app/main.o", "sum").causes(),
        ["missing-dep"]
    );
}

#[test]
fn a_classs_instantiation_makes_no_member_template() {
    let source = "template <class T> struct Grid { template <class U> int Cast() { return 0; } int Size() { return 0; } };\ntemplate struct Grid<float>;";
    let cause = |name| {
        libraries(&[("grid.cc", source)])
            .failing("app/main.o", name)
            .causes()
    };
    assert_eq!(cause("Grid<float>::Size()"), ["missing-dep"]);
    assert_ne!(cause("int Grid<float>::Cast<int>()"), ["missing-dep"]);
}

#[test]
fn two_implementations_of_one_header_are_a_choice_however_they_are_written() {
    let include = "#include \"gfx.h\"\n";
    for other in [
        "int Open(int32_t, char**) {}",
        "int Open(int, char* words[]) {}",
        "#include \"ops.inc\"",
    ] {
        let checkout = libraries(&[
            ("gfx.h", "int Open(int, char**);"),
            ("gl.cc", &format!("{include}int Open(int, char**) {{}}")),
            ("vk.cc", &format!("{include}{other}")),
        ]);
        checkout.folder.write("main.cc", include);
        if other.contains("ops") {
            checkout.folder.write("ops.inc", "int Open(int, char**) {}");
        }
        let fixes = checkout
            .failing("app/main.o", "Open(int, char**)")
            .fixes("");
        let choices = fixes.iter().filter(|fix| fix["safety"] == "choice");
        assert_eq!(choices.count(), 2, "{other}");
    }
}

#[test]
fn an_instantiation_is_known_by_its_parameters_whatever_follows_them() {
    let body = "template <class... T> auto Log(T...) noexcept -> int {}
template <class T> auto Box<T>::Get() const -> T {}\n";
    let log = "int Log<int, int>(int, int)";
    for (line, symbol, is_made) in [
        ("auto Log<int, int>(int, int) noexcept -> int", log, true),
        ("int Log<int>(int)", log, false),
        ("int Log<int, int>(BOTH(int))", log, true),
        (
            "auto Box<int>::Get() const -> int",
            "Box<int>::Get() const",
            true,
        ),
    ] {
        let checkout = libraries(&[("log.cc", &format!("{body}template {line};"))]);
        assert_eq!(!providers(checkout, symbol).is_empty(), is_made, "{line}");
    }
}

#[test]
fn among_many_namesakes_a_definition_is_found_however_its_namespace_is_opened() {
    let noise = "namespace other {\nint Open(int) {}\nint Door::Shut() {}\n}";
    let names = Vec::from_iter((0..20).map(|number| format!("n{number}.cc")));
    let helper = "#include \"api.h\"\nnamespace helper {\n}\n";
    for (source, symbol) in [
        ("namespace kit {\nint Open(int) {}\n}", "kit::Open(int)"),
        ("LIB_OPEN\nint Open(int) {}\n}", "kit::Open(int)"),
        ("  LIB_OPEN;\nint Open(int) {}\n}", "kit::Open(int)"),
        (
            "using namespace kit;\nint Door::Shut() {}",
            "kit::Door::Shut()",
        ),
        ("using namespace kit;\nMAKE_SHUT(Door)", "kit::Door::Shut()"),
    ] {
        let header = "namespace kit { int Open(int); }\n#define LIB_OPEN namespace kit {\n#define MAKE_SHUT(T) int T::Shut() {}";
        let source = format!("{helper}{source}");
        let mut files = Vec::from_iter(names.iter().map(|name| (name.as_str(), noise)));
        files.extend([("api.h", header), ("real.cc", &source)]);
        assert_eq!(
            providers(libraries(&files), symbol),
            ["//:real"],
            "{source}"
        );
    }
}

#[test]
fn an_overload_that_the_header_declares_too_is_no_second_implementation() {
    let include = "#include \"dump.h\"\n";
    let checkout = libraries(&[
        ("dump.h", "void Dump(std::ostream*);\nvoid Dump(FILE*);"),
        (
            "stream.cc",
            &format!("{include}void Dump(std::ostream*) {{}}"),
        ),
        ("file.cc", &format!("{include}void Dump(FILE*) {{}}")),
    ]);
    checkout.folder.write("main.cc", include);
    let fix = checkout
        .failing("app/main.o", "Dump(std::ostream*)")
        .first_fix();
    assert_eq!(fix, "add-dep safe //:app //:stream");
    let checkout = libraries(&[
        ("dump.h", "struct Pen {};\nvoid Dump(Pen);"),
        ("pen.cc", &format!("{include}void Dump(Pen) {{}}")),
        ("time.cc", &format!("{include}void Dump(timespec) {{}}")),
    ]);
    checkout.folder.write("main.cc", include);
    let fix = checkout.failing("app/main.o", "Dump(Pen)").first_fix();
    assert_eq!(fix, "add-dep safe //:app //:pen");
}

#[test]
fn two_implementations_that_both_use_an_outside_alias_are_a_choice() {
    let include = "#include \"cut.h\"\n";
    let checkout = libraries(&[
        ("cut.h", "void Cut(size_t);"),
        ("one.cc", &format!("{include}void Cut(size_t) {{}}")),
        (
            "two.cc",
            &format!("{include}void Cut(std::string::size_type) {{}}"),
        ),
    ]);
    checkout.folder.write("main.cc", include);
    let fix = checkout
        .failing("app/main.o", "Cut(unsigned long)")
        .first_fix();
    assert!(fix.starts_with("add-dep choice"), "{fix}");
}

#[test]
fn a_member_of_a_class_in_an_unnamed_namespace_is_no_provider() {
    for (class, is_provider) in [("namespace { CLASS }", false), ("CLASS", true)] {
        let class = class.replace("CLASS", "struct Parser { int Run(); };");
        let source = format!("namespace n {{ {class}\nint Parser::Run() {{ return 1; }} }}");
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", &source)])
            .failing("app/main.o", "n::Parser::Run()");
        assert_eq!(
            checkout.causes() == ["missing-dep"],
            is_provider,
            "{source}"
        );
    }
}

#[test]
fn an_int32_is_a_long_only_with_some_toolchains() {
    for (source, symbol) in [
        ("void Put(intN_t) {}", "Put(long)"),
        (
            "template <class T> struct M { T get() { return {}; } };\ntemplate struct M<intN_t>;",
            "M<long>::get()",
        ),
    ] {
        let with = |bits| {
            Checkout::new(&[
                ("BUILD", &format!("{LIBRARY}{APP}")),
                ("lib.cc", &source.replace('N', bits)),
            ])
            .failing("app/main.o", symbol)
        };
        assert!(with("32").reason().contains("32-bit integer"), "{source}");
        assert_eq!(with("64").first_fix(), "add-dep safe //:app //:lib");
    }
}

#[test]
fn a_function_under_if_0_clashes_with_none() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        (
            "lib.cc",
            "int Lib() { return 0; }\n#if 0\nvoid Old() {}\n#endif\n",
        ),
        (
            "main.cc",
            "int Lib();\nvoid Old() {}\nint main() { return Lib(); }",
        ),
    ]);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_string_by_value_is_no_reference_to_one() {
    let symbol = "Put(std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > const&)";
    for (parameter, is_it) in [
        ("const std::string&", true),
        ("std::string", false),
        ("std::string&", false),
        ("const std::string*", false),
    ] {
        let source = format!("void Put({parameter} text) {{}}");
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", &source)])
            .failing("app/main.o", symbol);
        assert_eq!(checkout.causes() == ["missing-dep"], is_it, "{parameter}");
    }
}

#[test]
fn an_int64_comes_before_an_int32_for_a_long() {
    let source = "void Put(int32_t) {}\nvoid Put(int64_t) {}";
    let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", source)])
        .failing("app/main.o", "Put(long)");
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn another_overload_of_the_missing_name_may_clash() {
    let checkout = Checkout::new(&[
        ("BUILD", &format!("{LIBRARY}{APP}")),
        (
            "lib.cc",
            "int Lib() { return 0; }\nint Lib(const char*) { return 1; }",
        ),
        (
            "main.cc",
            "int Lib();\nint Lib(const char*) { return 2; }\nint main() { return Lib(); }",
        ),
    ]);
    assert!(
        checkout
            .reason()
            .contains("has Lib(const char*) from //:app already")
    );
}
