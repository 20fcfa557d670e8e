//! Sources that seem to define a symbol, and libraries that nobody can edit.

use crate::checkout::{APP, Checkout, LIBRARY};

/// `//:app` has the header, and lacks a symbol that `//:lib` may define.
fn wanting(symbol: &str, header: &str, source: &str) -> Checkout {
    let app = APP.replace("])", "], deps = [':api'])");
    let build = format!("{app}{LIBRARY}cc_library(name = 'api', hdrs = ['api.h'])");
    Checkout::new(&[
        ("BUILD", &build),
        ("api.h", header),
        ("main.cc", "#include \"api.h\""),
        ("lib.cc", &format!("#include \"api.h\"\n{source}")),
    ])
    .failing("app/main.o", symbol)
}

const SAFE: &str = "add-dep safe //:app //:lib";

#[test]
fn only_a_macro_that_is_given_a_part_of_the_name_vouches_for_it() {
    let header =
        "#define CATEGORY(n) static int category_##n\nclass Widget { void Run(); void Stop(); };";
    for (call, symbol, fix) in [
        ("DEFINE_STEPS(Widget)", "Widget::Stop()", SAFE),
        (
            "UNREAD_ALL(net)",
            "Widget::Stop()",
            "add-dep choice //:app //:lib",
        ),
        ("CATEGORY(net);", "Widget::Stop()", "advice manual"),
        (
            "#define EACH(m) m(Stop)\nEACH(X)",
            "Widget::Stop()",
            "add-dep choice //:app //:lib",
        ),
    ] {
        let source = format!("{call}\nvoid Widget::Run() {{}}");
        assert_eq!(wanting(symbol, header, &source).first_fix(), fix, "{call}");
    }
    let undeclared = wanting(
        "Widget::Skip()",
        header,
        "UNREAD_ALL(net)\nvoid Widget::Run() {}",
    );
    assert_ne!(undeclared.causes(), ["missing-dep"]);
}

#[test]
fn a_declaration_may_change_the_symbol_that_a_body_makes() {
    for (symbol, header, safety) in [
        ("Run()", "extern \"C\" { void Run(); }", "choice"),
        (
            "Run()",
            "extern \"C\" { void Run(int); }\nvoid Run();",
            "safe",
        ),
        ("Box::Run()", "struct Box { inline void Run(); };", "choice"),
        (
            "Box::Run()",
            "struct Box { inline void Run(int); void Run(); };",
            "safe",
        ),
        (
            "kit::Run()",
            "namespace kit { inline namespace v1 { void Run(); } }",
            "choice",
        ),
        (
            "kit::Run()",
            "namespace kit { inline namespace v1 {} void Run(); }",
            "safe",
        ),
    ] {
        let checkout = wanting(symbol, header, &format!("void {symbol} {{}}"));
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //:lib"),
            "{header}"
        );
    }
}

#[test]
fn a_body_with_another_head_is_not_the_declared_function() {
    for (symbol, header, source, is_made) in [
        (
            "int Clamp<int>(int)",
            "template <class T> T Clamp(T);",
            "int Clamp(int a) { return a; }",
            false,
        ),
        (
            "int Clamp<int>(int)",
            "template <class T> T Clamp(T);",
            "template <>\nint Clamp(int a) { return a; }",
            true,
        ),
        (
            "int Clamp<int>(int)",
            "#define SPECIAL template <>\ntemplate <class T> T Clamp(T);",
            "SPECIAL int Clamp(int a) { return a; }",
            true,
        ),
        (
            "Clamp(int)",
            "int Clamp(int);",
            "template <> int Clamp(int a) { return a; }",
            false,
        ),
        (
            "int Clamp<int>(int)",
            "template <class T> T Clamp(T);",
            "UNREAD_HEAD\nint Clamp(int a) { return a; }",
            true,
        ),
        (
            "int Clamp<int>(int)",
            "template <class T> T Clamp(T);",
            "template <> KIT_DONT_INLINE int Clamp(int a) { return a; }",
            true,
        ),
        (
            "Clamp(int)",
            "int Clamp(int);",
            "template <class T> T Clamp(T a) { return a; }\ntemplate int Clamp<int>(int);",
            false,
        ),
        (
            "Box<int>::Box<int>()",
            "template <class T> struct Box; template <> struct Box<int> { Box(); };",
            "Box<int>::Box() {}",
            true,
        ),
        (
            "kit_open",
            "extern \"C\" int kit_open(int n);",
            "int kit_open(size_t n) { return 0; }",
            false,
        ),
        (
            "kit_open",
            "extern \"C\" int kit_open(unsigned long n);",
            "int kit_open(size_t n) { return 0; }",
            true,
        ),
    ] {
        assert_eq!(
            wanting(symbol, header, source).first_fix() == SAFE,
            is_made,
            "{source}"
        );
    }
}

#[test]
fn only_an_optimised_build_is_said_to_define_ndebug() {
    let checkout = Checkout::new(&[
        (
            "BUILD",
            &format!(
                "{}{}",
                APP.replace("])", "], deps = [':lib'])"),
                LIBRARY.replace("])", "], copts = ['-DNDEBUG'])")
            ),
        ),
        ("lib.cc", "#ifndef NDEBUG\nint Lib() { return 0; }\n#endif"),
    ]);
    checkout.explain("").says("-c opt defines NDEBUG");
    checkout
        .folder
        .replace("build.log", "k8-opt", "k8-fastbuild");
    checkout.explain("").says("stop defining NDEBUG for //:lib");
}

#[test]
fn nothing_is_called_undefined_where_a_macro_may_hide_it() {
    let header = "#define CATCH_ALL } catch (...) {}\nvoid Run();";
    let checkout = wanting(
        "Run()",
        header,
        "void Try() { try { Go(); CATCH_ALL }\nvoid Run() {}",
    );
    assert_eq!(checkout.causes(), ["unknown"]);
    for (body, cause) in [
        ("INNER\n#define INNER void Run() {}", "unknown"),
        ("if (Run()) {}", "never-defined"),
    ] {
        let header = format!("#define MAKE {body}\nvoid Run();");
        assert_eq!(wanting("Run()", &header, "MAKE").causes(), [cause]);
    }
    let operator = wanting(
        "bool operator==<int>(Box, int)",
        "struct Box; template <class T> bool operator==(Box, T);",
        "template <> bool operator==<int>(Box, int) { return true; }",
    );
    assert_eq!(operator.causes(), ["unknown"]);
    checkout.explain("").says("lib.cc may hold a definition");
    assert_eq!(
        wanting("Run()", header, "void Try() { Run(); }").causes(),
        ["never-defined"]
    );
}

#[test]
fn a_semicolon_after_a_members_body_leaves_it_a_body() {
    let header = "struct Box { virtual int Size() { return 1; }; virtual void Run(); };";
    assert_eq!(
        wanting("vtable for Box", header, "void Box::Run() {}").first_fix(),
        SAFE
    );
}

#[test]
fn a_templates_arguments_count_through_aliases_values_and_results() {
    let header = "typedef uint8_t Pixel; using Key = std::string;
template <class T> struct Box { void Run(); };
template <int N> void Fft(); template <class T> T Get(int);";
    let source = "template <class T> void Box<T>::Run() {}
template struct Box<Pixel>; template struct Box<Key>;
template <> void Fft<64>() {}
template <class T> T Get(int) { return {}; }
template long Get(int);
template float Get(const Point&);
template <> void Shift<1>() {}
template <> void Pad<sizeof(int)+1>() {}
template <> void Fft<010>() {}
template <class V> typename V::Scalar Norm(const V&) { return {}; }
template float Norm(const Box<float>&);";
    for (symbol, is_made) in [
        ("Box<unsigned char>::Run()", true),
        ("Box<float>::Run()", false),
        ("int Get<int>(int)", false),
        ("void Fft<64>()", true),
        ("void Fft<128>()", false),
        ("void Fft<8>()", true),
        (
            "Box<float>::Scalar Norm<Box<float> >(Box<float> const&)",
            true,
        ),
        ("long Get<long>(int)", true),
        ("int Get<int>(Point const&)", false),
        ("void Shift<(short)1>()", true),
        ("void Pad<5>()", true),
        ("void Shift<(short)-1>()", false),
        ("double Get<double>(int)", false),
    ] {
        let causes = wanting(symbol, header, source).causes();
        assert_eq!(causes == ["missing-dep"], is_made, "{symbol}: {causes:?}");
    }
}

#[test]
fn an_enum_is_a_type_whatever_its_base() {
    let header = "enum class Mode : decltype(0) { x }; void Take(long);";
    assert_ne!(
        wanting("Take(long)", header, "void Take(Mode) {}").causes(),
        ["missing-dep"]
    );
}

#[test]
fn a_macro_may_make_the_name_of_a_second_definition() {
    let body = "int NAMED(filter)(int) { return 1; }";
    let header = "#define NAMED(n) dsp_##n\nint Lib();";
    let checkout = wanting(
        "Lib()",
        header,
        &format!("int Lib() {{ return 0; }}\n{body}"),
    );
    checkout
        .folder
        .write("other.cc", format!("#include \"api.h\"\n{body}"));
    checkout
        .folder
        .replace("BUILD", "hdrs =", "srcs = ['other.cc'], hdrs =");
    assert!(checkout.reason().contains("dsp_filter"));
}

#[test]
fn nobody_is_told_to_define_a_name_in_an_imported_library() {
    let checkout = wanting("Open()", "int Open();", "");
    let import = "cc_import(name = 'api', shared_library = 'libapi.so'";
    checkout
        .folder
        .replace("BUILD", "cc_library(name = 'api'", import);
    checkout.explain("").says("get a build that has Open()");
}

#[test]
fn a_macro_may_define_what_its_file_names_only_in_a_call() {
    let header = "#define PREFIX(name) zng_##name\nint zng_deflate();";
    let source = "int PREFIX(deflate)() { return 0; }\nint Run() { return zng_deflate(); }";
    assert_eq!(
        wanting("zng_deflate()", header, source).first_fix(),
        "add-dep safe //:app //:lib"
    );
}

#[test]
fn a_body_outside_the_inline_namespace_of_its_own_header_is_no_other_release() {
    let build = format!("{}{LIBRARY}", APP.replace("])", "], deps = [':lib'])"));
    let header = "namespace kit { inline namespace v2 { int Open(); } }";
    let folder = Checkout::new(&[("BUILD", &build), ("api.h", header)]).folder;
    let objects = [
        ("app", "main.cc", "int main() { return kit::Open(); }"),
        (
            "lib",
            "lib.cc",
            "namespace kit { int Open() { return 0; } }",
        ),
    ]
    .map(|(target, file, code)| {
        folder.compile("c++", target, file, &format!("#include \"api.h\"\n{code}"))
    });
    let params = folder.params(&objects.join(" "));
    let run = folder.run(&format!("linkdoc explain {params}"));
    run.exits(1).says("defines kit::v2::Open in another scope");
}
