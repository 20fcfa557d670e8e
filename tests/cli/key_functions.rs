//! Which declaration a symbol hangs on: a class's key function, a template's specialisation, an inline prototype.

use crate::checkout::Checkout;

const EDGE: &str = "add-dep safe //:app //:lib";

/// `//:app` wants the symbol. It has the header, and `//:lib` too if that is linked.
fn checkout(header: &str, source: &str, symbol: &str, is_linked: bool) -> Checkout {
    let dep = if is_linked { ", ':lib'" } else { "" };
    let build = format!(
        "cc_binary(name = 'app', srcs = ['main.cc'], deps = [':api'{dep}])\n\
         cc_library(name = 'api', hdrs = ['lib.h', 'base.h'])\n\
         cc_library(name = 'lib', srcs = ['lib.cc'], deps = [':api'])\n"
    );
    let base = "namespace kit {\nclass Root { public: virtual ~Root() {} virtual int A(int) { return 0; } };\nclass Base : public Root {};\n}\nstruct Plain { int A(int); };";
    Checkout::new(&[
        ("BUILD", &build),
        ("base.h", base),
        ("lib.h", &format!("#include \"base.h\"\n{header}\n")),
        ("lib.cc", &format!("#include \"lib.h\"\n{source}\n")),
        ("main.cc", "#include \"lib.h\"\nint main() {}\n"),
    ])
    .failing("app/main.o", symbol)
}

fn assert_says(checkout: &Checkout, cause: &str, words: &str) {
    let finding = &checkout.explain("").findings()[0];
    assert_eq!(finding["cause"], cause, "{finding:#}");
    assert!(finding.to_string().contains(words), "{words}: {finding:#}");
}

#[test]
fn what_is_no_key_function_leaves_the_edge_safe() {
    for header in [
        "struct S {\n#ifdef _WIN32\nvirtual void Win();\n#endif\nvirtual int F(); };",
        "struct S {\n#ifdef DEBUG\nvirtual void Dump();\n#endif\nvirtual int F(); };",
        "struct S {\n#if 0\nvirtual void Old();\n#endif\nvirtual int F(); };",
        "#ifdef WITH_S\nstruct S { virtual int F(); virtual int G(); };\n#endif",
        "struct S { virtual S& operator=(const S&) = delete; virtual int F(); };",
        "struct S { inline virtual int G(); virtual int F(); };",
        "struct S : Plain { ~S(); int A(int); virtual int F(); };",
        "struct S : kit::Base { int A(long); int A(int) const; virtual int F(); };",
        "struct S { virtual int F(); virtual int F(int); };",
        "struct S : kit::Base { int A(time_t); virtual int F(); };",
    ] {
        let checkout = checkout(header, "int S::F() { return 1; }", "vtable for S", false);
        assert_eq!(checkout.first_fix(), EDGE, "{header}");
    }
}

#[test]
fn names_the_key_function_that_has_no_body() {
    let source = "int S::F(long) { return 1; }\nint S::G(Y&) { return 1; }";
    for (header, key) in [
        (
            "struct S {\n#ifdef DEBUG\nvirtual void Dump();\n#endif\nvirtual int H(); };",
            "S::H()",
        ),
        (
            "struct S { virtual void Gone() = delete; virtual int H(); };",
            "S::H()",
        ),
        (
            "struct S : kit::Base { ~S(); virtual int F(long); };",
            "S::~S()",
        ),
        (
            "class S final\n    : public Plain,\n      public kit::Base {\nint A(int);\nvirtual int F(long); };",
            "S::A(int)",
        ),
        (
            "struct S : std::runtime_error { ~S(); virtual int F(long); };",
            "S::~S()",
        ),
        (
            "struct S { virtual int F(int); virtual int F(long); };",
            "S::F(int)",
        ),
        (
            "struct X; struct Y; struct S { virtual int G(X&); virtual int G(Y&); };",
            "S::G(X&)",
        ),
    ] {
        for is_linked in [false, true] {
            let checkout = checkout(header, source, "vtable for S", is_linked);
            assert_says(&checkout, "key-function", &format!("because {key} has"));
        }
    }
}

#[test]
fn a_linked_body_that_gave_no_vtable_shows_that_the_condition_holds() {
    let header = "struct S {\n#ifndef NDEBUG\nvirtual void Dump();\n#endif\nvirtual int F(); };";
    let checkout = checkout(header, "int S::F() { return 1; }", "vtable for S", true);
    assert_says(&checkout, "key-function", "because S::Dump() has");
}

#[test]
fn a_key_function_under_an_if_leaves_a_choice_between_its_library_and_the_nexts() {
    let header = "struct S {\n#ifdef SIGUSR1\nvirtual void Dump();\n#endif\nvirtual int F(); };";
    let checkout = checkout(header, "int S::F() { return 1; }", "vtable for S", false);
    let build = checkout.folder.read("BUILD")
        + "cc_library(name = 'dump', srcs = ['dump.cc'], deps = [':api'])";
    checkout
        .folder
        .write("BUILD", build)
        .write("dump.cc", "#include \"lib.h\"\nvoid S::Dump() {}");
    let fixes = checkout.fixes("");
    for dep in ["//:dump", "//:lib"] {
        assert!(
            fixes
                .iter()
                .any(|fix| fix["dep"] == dep && fix["safety"] == "choice"),
            "{fixes:#?}"
        );
    }
    let linked = checkout
        .folder
        .read("BUILD")
        .replacen("':api'", "':lib'", 1);
    checkout.folder.write("BUILD", linked);
    assert_eq!(checkout.fixes("")[0]["dep"], "//:dump");
}

#[test]
fn a_constrained_specialisation_is_not_taken_for_the_chosen_one() {
    let primary = "template <class T> struct M { int F(); };";
    for head in [
        "template <class T> requires std::integral<T>",
        "template <std::integral T>",
    ] {
        let header = format!("{primary}\n{head}\nstruct M<T> {{ int F() {{ return 2; }} }};");
        let checkout = checkout(
            &header,
            "template <class T> int M<T>::F() { return 1; }",
            "M<float>::F()",
            true,
        );
        assert_says(&checkout, "template-not-instantiated", "lib.cc:2");
    }
}

#[test]
fn a_prototypes_keyword_under_an_if_binds_no_body() {
    for keyword in ["static", "inline"] {
        let prototype = format!("#ifdef AMALGAM\n{keyword}\n#endif\nint F(int);");
        let body = "int F(int) { return 1; }";
        assert_eq!(
            checkout(&prototype, body, "F(int)", false).first_fix(),
            EDGE,
            "{keyword}"
        );
    }
}

#[test]
fn who_takes_an_array_of_an_integers_alias_for_its_pointer() {
    let folder = checkout(
        "",
        "int Key(const uint8_t key[16], size_t length) { return 1; }",
        "F()",
        false,
    )
    .folder;
    folder
        .run("linkdoc who 'Key(const uint8_t*, size_t)'")
        .exits(0)
        .says("lib.cc:2");
}

#[test]
fn no_instantiation_gives_a_specialisation_its_body() {
    let primary = "template <class T> struct M { int F(); };\ntemplate <class T> int G(T);";
    let bodies = "template <class T> int M<T>::F() { return 1; }\ntemplate <class T> int G(T) { return 1; }\ntemplate struct M<int>;";
    for (rival, own, other) in [
        (
            "template <> int M<int>::F();",
            "M<int>::F()",
            "M<long>::F()",
        ),
        (
            "template <> struct M<bool> { int F(); };",
            "M<bool>::F()",
            "M<long>::F()",
        ),
        (
            "template <class T> struct M<T*> { int F(); };",
            "M<int*>::F()",
            "M<long>::F()",
        ),
        (
            "template <> int G<int>(int);",
            "int G<int>(int)",
            "int G<long>(long)",
        ),
        (
            "template <class T> int G(T*);",
            "int G<int>(int*)",
            "int G<long>(long)",
        ),
    ] {
        let header = format!("{primary}\n{rival}");
        assert_says(
            &checkout(&header, bodies, own, true),
            "never-defined",
            "lib.h:4",
        );
        assert_says(
            &checkout(&header, bodies, other, true),
            "template-not-instantiated",
            "add `template",
        );
    }
}

#[test]
fn a_partial_specialisation_with_a_body_is_instantiated_like_any_template() {
    let header =
        "template <class T> struct M { int F(); };\ntemplate <class T> struct M<T*> { int F(); };";
    let body = "template <class T> int M<T*>::F() { return 1; }";
    assert_says(
        &checkout(header, body, "M<int*>::F()", true),
        "template-not-instantiated",
        "add `template",
    );
    let source = format!("{body}\ntemplate struct M<int*>;");
    assert_eq!(
        checkout(header, &source, "M<int*>::F()", false).first_fix(),
        EDGE
    );
}

#[test]
fn advice_fits_what_is_written() {
    for (header, source, symbol, cause, words) in [
        (
            "template <class T> struct M { int F(); };",
            "template struct M<int>;\ntemplate <class T> int M<T>::F() { return 1; }",
            "M<int>::F()",
            "template-not-instantiated",
            "move the instantiation at lib.cc:2",
        ),
        (
            "struct S { inline int F(); };",
            "int S::F() { return 1; }",
            "S::F()",
            "internal-linkage",
            "remove `inline` at lib.h:2",
        ),
        (
            "",
            "struct S { int F() { return 1; } };",
            "S::F()",
            "internal-linkage",
            "out of the class",
        ),
        (
            "template <class T> struct M { friend int Sum(const M& m); };",
            "",
            "Sum(M<int> const&)",
            "never-defined",
            "the friend at lib.h:2",
        ),
        (
            "namespace k { extern int level; }",
            "using namespace k;\nint level = 1;",
            "k::level",
            "never-defined",
            "lib.cc:3 is meant, write `k::`",
        ),
        (
            "namespace k { struct P {}; bool operator==(P, P); }",
            "bool operator==(k::P, k::P) { return true; }",
            "k::operator==(k::P, k::P)",
            "never-defined",
            "lib.cc:2 is meant, write `k::`",
        ),
    ] {
        assert_says(&checkout(header, source, symbol, true), cause, words);
    }
}

#[test]
fn an_inline_declaration_gets_no_safe_edge() {
    let checkout = checkout(
        "struct S { inline int F(); };",
        "int S::F() { return 1; }",
        "S::F()",
        false,
    );
    assert!(checkout.reason().contains("lib.h:2"));
}

#[test]
fn a_source_that_is_included_and_compiled_is_named() {
    let objects = "bazel-out/k8-fastbuild/bin/_objs";
    let checkout = checkout("int F();", "int F() { return 1; }", "F()", true).with_log(&format!(
        "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing command (from target //:app) gcc\n\
         ld.lld: error: duplicate symbol: F()\n\
         >>> defined at main.cc\n>>>            {objects}/app/main.o:(F())\n\
         >>> defined at lib.cc\n>>>            {objects}/lib/lib.o:(.text+0x0)\n"
    ));
    checkout.folder.write("main.cc", "#include \"lib.cc\"\n");
    assert_says(&checkout, "duplicate-symbol", "main.cc includes lib.cc");
}
