use super::*;
use crate::symbol::Symbol;

fn entities(text: &str) -> Vec<Entity> {
    focused(text, &[])
}

fn focused(text: &str, focus: &[&str]) -> Vec<Entity> {
    let workspace = Workspace::default();
    Sources::new(&workspace)
        .parse(&source("a.cc"), text, focus)
        .entities
}

/// Reading only the statements that name it must give the same answer.
fn defines(text: &str, symbol: &str) -> bool {
    let symbol = Symbol::new(symbol);
    let has_it = |entities: Vec<Entity>| entities.iter().any(|entity| entity.defines(&symbol));
    let is_defined = has_it(entities(text));
    if !symbol.name.is_operator() {
        let among_others = format!(
            "struct P {{ int p; P() : p{{1}} {{}} }} q;\nint Before() {{ return 0; }}\n{text}\nint after;"
        );
        assert_eq!(
            has_it(focused(&among_others, &[symbol.name.key_word()])),
            is_defined,
            "{text}"
        );
    }
    is_defined
}

#[test]
fn finds_each_kind_of_definition() {
    for (text, symbol) in [
        (
            "namespace a::b { int F(int x) { return x; } }",
            "a::b::F(int)",
        ),
        (
            "using namespace a; int C::F() const { return 0; }",
            "a::C::F() const",
        ),
        ("using a::C; C::C(long n) : n_{n} {}", "a::C::C(long)"),
        (
            "namespace a { inline namespace abi { struct C; } }\nint a::C::F() { return 0; }",
            "a::abi::C::F()",
        ),
        (
            "namespace a { Hook<F> hook(Default); }",
            "a::hook[abi:cxx11]",
        ),
        (
            "C::operator std::string() const { return {}; }",
            "C::operator std::__cxx11::basic_string<char>() const",
        ),
        ("namespace z = a::b; void z::F() {}", "a::b::F()"),
        ("namespace a { C::~C() = default; }", "a::C::~C()"),
        (
            "namespace a { bool operator==(const C& x, const C& y) { return true; } }",
            "a::operator==(a::C const&, a::C const&)",
        ),
        (
            "C& C::operator=(C&& other) noexcept = default;",
            "C::operator=(C&&)",
        ),
        (
            "C::operator bool() const { return true; }",
            "C::operator bool() const",
        ),
        ("int C::operator()(int) { return 0; }", "C::operator()(int)"),
        ("const int a::C::kMax;", "a::C::kMax"),
        (
            "thread_local int a::depth = 0;",
            "TLS init function for a::depth",
        ),
        ("void (*handler)(int) = nullptr;", "handler"),
        ("int (*hook)() = nullptr;", "hook"),
        ("C::C() try : n(1) { F(); } catch (...) { G(); }", "C::C()"),
        (
            "int F(int n) try { return n; } catch (E& e) {} catch (...) {}",
            "F(int)",
        ),
        ("Log& (*hook)() = nullptr;", "hook"),
        ("extern \"C\" { int crc(void) { return 0; } }", "crc"),
        (
            "void F(absl::string_view s, Factory f) {}",
            "F(std::basic_string_view<char, std::char_traits<char> >, std::function<int ()>)",
        ),
        (
            "int Log(const char* format, ...) { return 0; }",
            "Log(char const*, ...)",
        ),
        (
            "namespace absl { ABSL_NAMESPACE_BEGIN\nvoid F() {}\nABSL_NAMESPACE_END }",
            "absl::lts_20240116::F()",
        ),
        (
            "#define OPEN namespace a { inline namespace v2 {\n#define SHUT } }\nOPEN\nvoid F() {}\nSHUT",
            "a::v2::F()",
        ),
        (
            "SDK_EXPORT Status C::F(int n) ABSL_LOCKS_EXCLUDED(mu_) { return {}; }",
            "C::F(int)",
        ),
        (
            "#define GETTER(n) int C::get_##n() const { return 0; }\nGETTER(size)",
            "C::get_size() const",
        ),
        (
            "#if A\nvoid F(int) {\n#else\nvoid F(long) {\n#endif\n}\nvoid G() {}",
            "G()",
        ),
        (
            "const char* s = R\"x(\n} namespace q { )x\"; REGISTER_OP(a)\nvoid G() {}",
            "G()",
        ),
        (
            "template <> int M<float>::F() { return 0; }",
            "M<float>::F()",
        ),
    ] {
        assert!(
            defines(text, symbol),
            "{symbol} in {text}: {:#?}",
            entities(text)
        );
    }
}

#[test]
fn passes_over_declarations_calls_and_namesakes() {
    for (text, symbol) in [
        ("int F(int);", "F(int)"),
        ("extern int count;", "count"),
        ("void G() { F(1); }", "F(int)"),
        ("// int F(int) { }", "F(int)"),
        (
            "namespace ui { long Clock::Now() const { return 0; } }",
            "base::Clock::Now() const",
        ),
        (
            "namespace ui { long Clock::Now() const { return 0; } }",
            "Clock::Now() const",
        ),
        ("long Clock::Now() { return 0; }", "Clock::Now() const"),
        ("int F(int, int) { return 0; }", "F(int)"),
        ("int F(long) { return 0; }", "F(int)"),
        ("int sum(int) { return 0; }", "sum"),
        (
            "namespace a { inline namespace v2 { void F() {} } }",
            "a::v1::F()",
        ),
        ("struct C { static int count; };", "C::count"),
    ] {
        assert!(!defines(text, symbol), "{symbol} in {text}");
    }
}

#[test]
fn records_lines_linkage_and_conditions() {
    let found = entities(
        "#ifndef G\n#define G\n#ifdef FAST\nstatic int A() {\n}\n#else\nnamespace { int B; }\n#endif\ninline void C() {}\n#endif",
    );
    let facts: Vec<_> = found
        .iter()
        .map(|entity| {
            (
                entity.line,
                entity.last_line,
                entity.linkage,
                entity.conditions.join(";"),
            )
        })
        .collect();
    assert_eq!(
        facts,
        [
            (4, 5, Linkage::Static, "defined(FAST)".into()),
            (7, 7, Linkage::UnnamedNamespace, "!(defined(FAST))".into()),
            (9, 9, Linkage::Inline, String::new())
        ]
    );
}

#[test]
fn an_instantiation_covers_its_own_arguments() {
    let found = entities("namespace a { template class M<double>; extern template class M<int>; }");
    let workspace = Workspace::default();
    let sources = Sources::new(&workspace);
    let covers = |name| {
        found.iter().any(|entity| {
            sources
                .instantiation_doubts(entity, &entity.file, &Name::parse(name))
                .is_some()
        })
    };
    assert_eq!(
        ["a::M<double>::F()", "a::M<float>::F()", "a::M<int>::F()"].map(covers),
        [true, false, false]
    );
}

#[test]
fn maps_generated_names_to_their_proto() {
    let proto = Proto::read(
        SourcePath {
            repository: Repository::default(),
            path: "api/user.proto".into(),
        },
        "package acme.v1;\nmessage User {}\n",
    );
    let names = [
        "acme::v1::User::Clear()",
        "acme::v1::_User_default_instance_",
        "descriptor_table_api_2fuser_2eproto",
        "acme::v1::Users::Clear()",
        "other::User::Clear()",
    ];
    assert_eq!(
        names.map(|name| proto.generates(&Name::parse(name))),
        [true, true, true, false, false]
    );
}

/// Every `.inc` file that the text includes exists and declares one variable.
fn is_cut_short(text: &str) -> bool {
    fn read_fragment(_: &SourcePath, written: &str) -> Option<(SourcePath, String)> {
        let name = written.strip_suffix(".inc")?;
        Some((source(written), format!("int {name};")))
    }
    let mut resolved = conditions::resolve(&source("a.cc"), text, Extent::Heads, &read_fragment);
    let macros = macros::Directives::read(text).macros;
    let tokens = std::mem::take(&mut resolved.tokens);
    let skeleton = skeleton::reduce(tokens, &|name| macros.get(name).cloned(), &[]);
    outline::entities(&skeleton, &resolved, Vec::new()).is_cut_short
}

#[test]
fn is_cut_short_only_when_a_limit_leaves_something_out() {
    fn fragments(count: usize) -> String {
        (0..count)
            .map(|number| format!("#include \"f{number}.inc\"\n"))
            .collect()
    }
    fn macro_chain(length: usize) -> String {
        let steps: String = (0..length)
            .map(|number| format!("#define STEP{number} STEP{}\n", number + 1))
            .collect();
        steps + "int STEP0;"
    }
    fn calls(count: usize, body: &str) -> String {
        format!("#define CALL {body}\n{}", "CALL\n".repeat(count))
    }
    fn namespaces(depth: usize, inside: &str) -> String {
        "namespace n {".repeat(depth) + inside + &"}".repeat(depth)
    }
    let long_body = format!("{{ {} }}", "x ".repeat(9_998));
    for (limit, whole, cut) in [
        (
            "fragments",
            fragments(63) + "#include \"a.h\"\n#include \"f0.inc\"\n",
            fragments(64),
        ),
        ("macro nesting", macro_chain(12), macro_chain(13)),
        ("tokens", calls(38, &long_body), calls(42, &long_body)),
        (
            "tokens in a larger file",
            "int x;".repeat(500) + "\n" + &calls(42, &long_body),
            calls(42, &long_body),
        ),
        ("scopes", namespaces(64, ""), namespaces(64, "int x;")),
    ] {
        assert!(!is_cut_short(&whole), "at the limit on {limit}");
        assert!(is_cut_short(&cut), "past the limit on {limit}");
    }
    assert!(!is_cut_short("#define SELF SELF\nint SELF;"));
    assert!(!is_cut_short("#define BOOL int\nSDK_API(BOOL) f();"));
}

#[test]
fn a_namespace_macro_still_counts_once_the_budget_is_spent() {
    let steps: String = (0..7)
        .map(|step| {
            format!(
                "#define STEP{step} {}\n",
                format!("STEP{} ", step + 1).repeat(9)
            )
        })
        .collect();
    let text = format!(
        "{steps}#define STEP7\n#define OPEN namespace kit {{\nSTEP0;\nOPEN int F() {{ return 0; }} }}"
    );
    assert!(is_cut_short(&text));
    assert!(defines(&text, "kit::F()"));
}

#[test]
fn a_macro_that_multiplies_itself_gives_a_bounded_skeleton() {
    let pastes: String = (0..11)
        .map(|step| {
            format!(
                "#define STEP{step}(x) STEP{}({})\n",
                step + 1,
                ["x"; 9].join("##")
            )
        })
        .collect();
    let repeats = format!(
        "#define MANY(x) {}\nMANY({})",
        "x ".repeat(3_000),
        "y ".repeat(3_000)
    );
    let find = include_bytes!("../../fuzz/samples/sources-macro-calls-itself");
    for text in [
        pastes + "STEP0(y)",
        repeats,
        String::from_utf8_lossy(find).into_owned(),
    ] {
        let macros = macros::Directives::read(&text).macros;
        let mut tokens: Vec<_> = tokens::tokenize(&text).collect();
        tokens.retain(|token| token.class != tokens::Class::Directive);
        let skeleton = skeleton::reduce(tokens, &|name| macros.get(name).cloned(), &[]);
        assert!(
            skeleton.is_cut_short && skeleton.text.len() < 5 << 20,
            "{text}"
        );
    }
}

#[test]
fn a_macro_is_expanded_in_its_arguments_but_not_in_its_own_body() {
    let widened = "#define OPEN(fd) OPEN(fd, long flags)\nint OPEN(int fd) { return 0; }";
    assert!(defines(widened, "OPEN(int, long)"));
    let nested = "#define POINTER(to) to*\nint F(POINTER(POINTER(char)) text) { return 0; }";
    assert!(defines(nested, "F(char**)"));
    let through_others = "#define STAR(to) to*\n#define POINTER(to) STAR(to)\n#define TEXT POINTER(char)\n\
        int F(POINTER(TEXT) lines) { return 0; }";
    assert!(defines(through_others, "F(char**)"));
    for circle in [
        "#define PING PING PING PING\nPING x;",
        "#define PING PONG PONG\n#define PONG PING PING\nPING x;",
        "#define PING(x) PONG(x) PONG(x)\n#define PONG(x) PING(x) PING(x)\nPING(BOOL) x;",
    ] {
        assert!(!is_cut_short(circle), "{circle}");
    }
}

#[test]
fn a_macro_that_an_alias_or_a_paste_names_is_expanded_in_its_arguments() {
    let aliased = "#define SAME(...) __VA_ARGS__\n#define KEEP SAME\n";
    let pasted = "#define WHEN(on) WHEN_##on\n#define WHEN_1(...) __VA_ARGS__\n";
    for (macros, call) in [(aliased, "KEEP"), (pasted, "WHEN(1)")] {
        let text = format!("{macros}{call}({call}(static) int F(int) {{ return 0; }})");
        let found = entities(&text);
        let function = found.iter().find(|one| one.name.key_word() == "F");
        assert_eq!(function.unwrap().linkage, Linkage::Static, "{text}");
    }
    let scoped = "#define WITHIN(name, ...) namespace name { __VA_ARGS__ }\n#define INSIDE WITHIN\n\
        INSIDE(a, INSIDE(b, int F(int) { return 0; }))";
    assert!(defines(scoped, "a::b::F(int)"));
    assert!(!is_cut_short(
        "#define SAME(x) x\n#define PING SAME(PING PING)\nPING x;"
    ));
}

#[test]
fn a_focus_loses_no_entity_of_its_word() {
    let text = "P::P() : a(O{1}), b{2} {} P::~P() {} void P::Run(O o = {}) {}
const Color kRed{1}, kBlue{2}; int a[] = {1}, b[] = {3}; enum Mode : int { A } mode;
Q::Q() : c{1} {} auto made = [] { return 1; }(), other = 2; struct S { int x; } s; int Last() {}
int (*hook)(int); int (max)(int a); int (*table[2])(); void (*Handle(int))(int); int (count);
class F final {}; int tuned __read_mostly; Box<int> box; typedef P Alias; bool operator&(P a, P b) {}";
    let whole = entities(text);
    for word in whole.iter().map(|entity| entity.name.key_word()) {
        let named = |all: &[Entity]| {
            let own = all.iter().filter(|entity| entity.name.key_word() == word);
            Vec::from_iter(
                own.map(|entity| (entity.signature(), entity.is_definition, entity.linkage)),
            )
        };
        assert_eq!(named(&focused(text, &[word])), named(&whole), "{word}");
    }
}

#[test]
fn a_focus_leaves_out_what_only_uses_its_word() {
    let text =
        "Box Make(); void Take(const Box& box, Box other); list<Box> all; int Box::Size() {}";
    let kept = focused(text, &["Box"]);
    assert_eq!(
        Vec::from_iter(kept.iter().map(|entity| entity.name.key_word())),
        ["Size"]
    );
}

#[test]
fn a_base_with_a_leading_scope_hides_no_member() {
    let text = "class A : public ::b::B { public: ::b::C c; int Size(); };";
    for focus in [&[][..], &["Size"]] {
        let all = focused(text, focus);
        assert!(all.iter().any(|entity| entity.is_named(&["A", "Size"])));
    }
}

fn source(path: &str) -> SourcePath {
    SourcePath {
        repository: Repository::default(),
        path: path.into(),
    }
}
