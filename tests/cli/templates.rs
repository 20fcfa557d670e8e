//! Demanglers differ over templates, and a name is the same in each one's wording.

use crate::checkout::{APP, Checkout, LIBRARY};
use crate::support::{Folder, Run};

/// Explains a link of one source, from the message of the compiler's own linker.
fn explain(source: &str, header: &str) -> Run {
    let folder = Folder::new();
    folder.write_all(&[
        ("MODULE.bazel", ""),
        (
            "BUILD",
            "cc_binary(name = 'app', srcs = ['main.cc', 'body.cc', 'box.h'])",
        ),
        ("box.h", header),
        (
            "body.cc",
            "#include \"box.h\"\ntemplate <class T> Box::Box(T, int) {}",
        ),
    ]);
    let main = format!("#include \"box.h\"\n{source}");
    let object = folder.compile("c++", "app", "main.cc", &main);
    let params = folder.params(&format!("{object} -lstdc++"));
    let said = folder.run(&format!("c++ @{params}")).exits(1).stderr;
    let log = format!(
        "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing command (from target //:app) /usr/bin/gcc @{params}\n{said}"
    );
    folder.feed("linkdoc explain --format json -", log).exits(1)
}

#[test]
fn a_constructor_template_keeps_its_first_parameter() {
    let header = "struct Box { template <class T> Box(T, int); };";
    let run = explain("int main() { Box box(1.0, 2); }", header);
    assert_eq!(run.undefined().len(), 1);
    run.says("add `template Box::Box(double, int);` to body.cc");
}

#[test]
fn a_constructor_of_a_class_template_keeps_the_classs_arguments() {
    let header = "namespace kit { template <class T> struct Bag { template <class U> Bag(U) {} }; }
extern template kit::Bag<int>::Bag(double);";
    explain("int main() { kit::Bag<int> bag(1.0); }", header)
        .says("`template kit::Bag<int>::Bag(double);`");
}

#[test]
fn a_pack_is_spelled_as_the_linker_has_it() {
    let header = "template <class... T> int Sum(const T&...);";
    explain("int main() { return Sum(1.0, 2) + Sum(1, 2); }", header)
        .says("(double const&, int const&)")
        .says("(int const&, int const&)");
}

#[test]
fn a_computed_return_type_leaves_a_name_the_same() {
    for result in [
        "decltype(T() + 1)",
        "typename std::enable_if<std::is_integral<T>::value, int>::type",
    ] {
        let header = format!("#include <type_traits>\ntemplate <class T> {result} Next(T);");
        let run = explain("int main() { return Next(1); }", &header);
        assert_eq!(run.undefined().len(), 1, "{result}");
        assert!(!run.stdout.contains("changed-files"), "{}", run.stdout);
        run.says(" Next<int>(int)");
    }
}

#[test]
fn a_standard_template_for_a_users_type_is_not_the_runtimes_to_define() {
    let header = "#include <vector>\nstruct Box {};\nextern template class std::vector<Box>;";
    let run = explain(
        "int main() { std::vector<Box> all; all.reserve(2); }",
        header,
    );
    assert!(
        run.findings()
            .iter()
            .all(|finding| finding["cause"] != "abi-mismatch")
    );
}

#[test]
fn a_name_that_lacks_its_type_gets_no_line_to_paste() {
    for (body, symbol, instance) in [
        (
            "template <class T> Box::operator T() const {}",
            "Box::operator int<int>() const",
            "Box::operator int<int>",
        ),
        (
            "template <class T> T kPi = T(3);",
            "kPi<double>",
            "kPi<double>",
        ),
    ] {
        let checkout = Checkout::new(&[("BUILD", &format!("{LIBRARY}{APP}")), ("lib.cc", body)]);
        let advice = format!("add an explicit instantiation of {instance} to lib.cc");
        checkout
            .failing("app/main.o", symbol)
            .explain("")
            .says(&advice);
    }
}
