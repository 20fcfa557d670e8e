//! A log has a demangler's text, which must lead back to the symbol whichever demangler wrote it.

use crate::support::{BIN, Folder, list};

const SOURCE: &str = r#"
#include <functional>
#include <map>
#include <memory>
#include <ostream>
#include <string>
namespace n {
struct Base { virtual ~Base(); virtual int Id() const; };
struct Other { virtual void Run(); };
struct Both : Other, virtual Base { Both(int); ~Both(); int Id() const override; operator bool() const; int operator()(char) &&; bool operator<(const Both&) const; static int count; };
Base::~Base() {} int Base::Id() const { return 0; } void Other::Run() {}
Both::Both(int) {} Both::~Both() {} int Both::Id() const { return 0; } Both::operator bool() const { return true; }
int Both::operator()(char) && { return 0; } bool Both::operator<(const Both&) const { return true; } int Both::count;
std::ostream& operator<<(std::ostream& out, const Both&) { return out; }
std::string Tagged(const std::map<std::string, int>*, ...) { throw 0; }
void Callbacks(void (*)(int, long), int (Both::*)() const, const std::function<std::unique_ptr<Base>()>&, int (&)[3], decltype(nullptr)) {}
template <class T, unsigned long N, bool B> struct Grid { void Fill(T); };
template <class T, unsigned long N, bool B> void Grid<T, N, B>::Fill(T) {}
template struct Grid<unsigned char, 4, true>;
template <class... T> int Many(T...) { return 0; }
template int Many<int, const char*>(int, const char*);
}
"#;

#[test]
fn both_demanglers_lead_back_to_the_definition() {
    let folder = Folder::new();
    let object = folder.compile("g++", "names", "names.cc", SOURCE);
    folder.run("rm names.cc").exits(0);
    let mangled = folder
        .run(&format!(
            "nm --defined-only --extern-only --format=just-symbols {object}"
        ))
        .exits(0)
        .stdout;
    assert!(mangled.lines().count() > 30);
    for demangler in ["c++filt", "llvm-cxxfilt-14"] {
        let names = folder.feed(demangler, &mangled).exits(0).stdout;
        let log: String = names
            .lines()
            .map(|name| format!("{BIN}/_objs/app/main.o: error: undefined reference to '{name}'\n"))
            .collect();
        let findings = folder
            .feed("linkdoc explain --format json -", log)
            .exits(1)
            .findings();
        let lost: Vec<_> = findings
            .iter()
            .filter(|finding| finding["cause"] != "missing-dep")
            .flat_map(|finding| list(&finding["symbols"]))
            .map(|symbol| &symbol["name"])
            .collect();
        assert!(lost.is_empty(), "{demangler}: {lost:#?}");
    }
}
