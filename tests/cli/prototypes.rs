//! Bodies whose symbol is not the one that their own heads suggest, and names with several spellings.

use crate::checkout::{APP, Checkout, LIBRARY};

const SAFE_EDGE: &str = "add-dep safe //:app //:lib";

/// `file` includes `lib.h`, and is all that `//:lib` compiles.
fn has_safe_edge(file: &str, header: &str, source: &str, symbol: &str) -> bool {
    let build = format!("cc_library(name = 'lib', srcs = ['{file}', 'lib.h'])\n{APP}");
    let checkout = Checkout::new(&[
        ("BUILD", &build),
        ("lib.h", header),
        (file, &format!("#include \"lib.h\"\n{source}\n")),
    ])
    .failing("app/main.o", symbol);
    checkout.fixes("").iter().any(|fix| fix["safety"] == "safe")
}

#[test]
fn a_cpp_body_has_the_linkage_of_its_keywords_and_prototypes() {
    for (header, start, is_exported) in [
        ("", "", true),
        ("", "__inline", false),
        ("", "__inline__", false),
        ("", "consteval", false),
        ("", "inline int F(int);", false),
        ("", "static int F(const signed int n);", false),
        ("", "extern \"C\" int F(int);", false),
        ("", "extern \"C\" { int F(int); }", false),
        ("static int F(int);", "", false),
        ("", "inline int F(long);", true),
        ("", "extern \"C\" int F(char*);", true),
        ("", "namespace c { extern \"C\" int F(int); }", true),
        ("", "template <class T> inline int F(int);", true),
        ("static int F(long);", "", true),
        ("struct S { static int F(int); };", "", true),
        ("// static int F(int);", "", true),
    ] {
        let source = format!("{start} int F(int n) {{ return n; }}");
        let is_safe = has_safe_edge("lib.cc", header, &source, "F(int)");
        assert_eq!(is_safe, is_exported, "{header} {source}");
    }
    let source = "extern \"C\" int F(int);\nint F(int n) { return n; }";
    assert!(has_safe_edge("lib.cc", "", source, "F"));
}

#[test]
fn a_c_body_has_the_linkage_of_its_keywords_and_prototypes() {
    for (header, start, is_exported) in [
        ("", "", true),
        ("", "static int F();", false),
        ("static int F(int);", "", false),
        ("#ifndef H\n#define H\nstatic int\nF();\n#endif", "", false),
        ("#ifdef SMALL\nstatic int F(int);\n#endif", "", true),
        ("", "__inline__", false),
        ("", "inline int F(int);", true),
        ("int F(int);", "__inline", true),
        ("", "extern __inline__", true),
        ("", "__inline__ __attribute__((gnu_inline))", true),
        ("", "__attribute__((__gnu_inline__)) inline", true),
        ("", "extern inline __attribute__((gnu_inline))", false),
    ] {
        let source = format!("{start} int F(int n) {{ return n; }}");
        let is_safe = has_safe_edge("lib.c", header, &source, "F");
        assert_eq!(is_safe, is_exported, "{header} {source}");
    }
}

#[test]
fn a_less_than_template_is_found_in_each_linkers_spelling() {
    let source = "struct S { template <class T> bool operator<(T) const; };\n\
                  template <class T> bool S::operator<(T) const { return true; }\n\
                  template bool S::operator<(int) const;";
    for name in ["operator<<int>", "operator< <int>"] {
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", source)])
            .failing("app/main.o", &format!("bool S::{name}(int) const"));
        assert_eq!(checkout.first_fix(), SAFE_EDGE, "{name}");
        let body = source.rsplit_once('\n').unwrap().0;
        checkout.folder.write("lib.cc", body);
        checkout
            .folder
            .run("linkdoc explain build.log")
            .exits(1)
            .says("template bool S::operator< <int>(int) const;");
    }
}

#[test]
fn a_conversion_template_is_instantiated_for_its_written_type() {
    let header =
        "template <class T> struct Box {};\nstruct S { template <class T> operator T(); };";
    for (written, wanted, is_made) in [
        ("int", "int<int>", true),
        ("const char*", "char const*<char const*>", true),
        ("Box<int>", "Box<int><Box<int> >", true),
        ("long", "int<int>", false),
        ("int*", "int<int>", false),
        ("Box<char>", "Box<int><Box<int> >", false),
    ] {
        let source = format!(
            "template <class T> S::operator T() {{ return T(); }}\ntemplate S::operator {written}();"
        );
        let is_safe = has_safe_edge(
            "lib.cc",
            header,
            &source,
            &format!("S::operator {wanted}()"),
        );
        assert_eq!(is_safe, is_made, "{written} {wanted}");
    }
}

#[test]
fn who_takes_an_integer_alias_for_the_type_that_it_stands_for() {
    let types = ["int", "int32_t", "int64_t", "unsigned", "size_t", "uint8_t"];
    let checkout = Checkout::new(&[]);
    let mut build = String::new();
    for name in types {
        build += &format!("cc_library(name = '{name}_lib', srcs = ['{name}.cc'])\n");
        let source = format!("void Put({name} value) {{}}\n");
        checkout.folder.write(format!("{name}.cc"), source);
    }
    checkout.folder.write("BUILD", build);
    for (asked, answers) in [
        ("int32_t", &["int", "int32_t"][..]),
        ("std::uint32_t", &["unsigned"]),
        ("int64_t", &["int64_t"]),
        ("size_t", &["size_t"]),
        ("uint8_t", &["uint8_t"]),
    ] {
        let run = checkout
            .folder
            .run(&format!("linkdoc who 'Put({asked})'"))
            .exits(0);
        let mut named = types.to_vec();
        named.retain(|name| run.stdout.contains(&format!("//:{name}_lib")));
        assert_eq!(named, answers, "{asked}");
    }
}

#[test]
fn the_advice_points_at_the_prototype_that_has_the_static() {
    let build = format!(
        "{}cc_binary(name = 'app', srcs = ['main.cc'], deps = [':lib'])",
        crate::checkout::LIBRARY
    );
    let source = "#include \"own.h\"\nint Lib() { return 0; }";
    Checkout::new(&[
        ("BUILD", &build),
        ("own.h", "static int Lib();"),
        ("lib.cc", source),
    ])
    .explain("")
    .says("own.h:1");
}

#[test]
fn a_namesake_that_gives_no_symbol_is_named_beside_the_declaration() {
    let build = format!("{}{}", crate::checkout::APP, crate::checkout::LIBRARY);
    Checkout::new(&[
        ("BUILD", &build),
        ("lib.cc", "inline int Lib() { return 0; }"),
    ])
    .explain("")
    .says("lib.cc:1, which does not give other files this symbol");
}
