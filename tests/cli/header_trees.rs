//! Sources, generated files and headers under a prefix lie in different folders.

use crate::checkout::{APP, Checkout, missing_header};

const BIN: &str = "bazel-out/k8-fastbuild/bin";
const PUBLIC: &str = "package(default_visibility = ['//visibility:public'])\n";

/// `//:app` depends on `//kit`. The compiler read `kit/NAME` as `logged`, and did not find `wanted` there.
fn in_kit(rules: &str, name: &str, logged: &str, wanted: &str) -> Checkout {
    let log = missing_header("main.cc", 1, wanted).replace(
        "\nmain.cc:1:10",
        &format!("\nIn file included from main.cc:1:\n{logged}:1:10"),
    );
    Checkout::new(&[
        ("BUILD", &APP.replace("])", "], deps = ['//kit'])")),
        ("kit/BUILD", &format!("{PUBLIC}{rules}")),
        (&format!("kit/{name}"), &format!("#include \"{wanted}\"\n")),
        ("kit/near.h", ""),
    ])
    .with_log(&log)
}

#[test]
fn only_its_own_hdrs_lie_beside_a_header_under_a_prefix() {
    let logged = format!("{BIN}/kit/_virtual_includes/kit/k/kit.h");
    let kit = "cc_library(name = 'kit', hdrs = ['kit.h'], include_prefix = 'k')\n";
    let unlisted = in_kit(kit, "kit.h", &logged, "near.h");
    assert_eq!(unlisted.first_fix(), "add-source safe //kit:kit");
    let rules = format!("{kit}cc_library(name = 'near', hdrs = ['near.h'])");
    let anothers = in_kit(&rules, "kit.h", &logged, "near.h");
    assert_eq!(anothers.first_fix(), "advice manual");
    anothers
        .explain("")
        .says("_virtual_includes of //kit:kit")
        .says("list kit/near.h in the hdrs of //kit:kit");
}

#[test]
fn a_header_that_is_read_by_its_path_lies_among_the_sources() {
    let rules = "cc_library(name = 'kit', srcs = ['own.h', 'made.h'], include_prefix = 'k')
genrule(name = 'it', outs = ['made.h'], cmd = 'touch $@')";
    in_kit(rules, "own.h", "kit/own.h", "made.h")
        .explain("")
        .says("kit/made.h is generated");
}

#[test]
fn no_source_lies_beside_a_generated_includer() {
    for (includes, first) in [
        ("", "advice manual"),
        ("'.'", "add-dep safe //kit:kit //kit:near"),
    ] {
        let rules = format!(
            "cc_library(name = 'kit', hdrs = ['made.h'])
cc_library(name = 'near', hdrs = ['near.h'], includes = [{includes}])
genrule(name = 'it', outs = ['made.h'], cmd = 'touch $@')"
        );
        let checkout = in_kit(&rules, "made.in", &format!("{BIN}/kit/made.h"), "near.h");
        assert_eq!(checkout.first_fix(), first);
    }
}

#[test]
fn protocs_header_is_not_beside_its_proto() {
    let rules = "cc_library(name = 'kit', hdrs = ['kit.h'])
proto_library(name = 'proto', srcs = ['m.proto'])
cc_proto_library(name = 'messages', deps = [':proto'])";
    for (wanted, first) in [
        ("m.pb.h", "advice manual"),
        ("kit/m.pb.h", "add-dep safe //kit:kit //kit:messages"),
    ] {
        let checkout = in_kit(rules, "kit.h", "kit/kit.h", wanted);
        checkout.folder.write("kit/m.proto", "message M {}");
        assert_eq!(checkout.first_fix(), first);
        checkout.explain("").says("kit/m.pb.h");
    }
}

#[test]
fn only_a_variable_in_a_folder_may_search_the_outputs() {
    for (option, is_astray) in [
        ("-DMODE=$(COMPILATION_MODE)", true),
        ("-Ibazel-bin/kit", true),
        ("-I$(MADE)", false),
    ] {
        let rules = "cc_library(name = 'kit', hdrs = ['kit.h'])
genrule(name = 'it', outs = ['made.h'], cmd = 'touch $@')";
        let checkout = in_kit(rules, "kit.h", "kit/kit.h", "made.h");
        let copts = format!("copts = ['{option}'], deps");
        checkout.folder.replace("BUILD", "deps", &copts);
        let output = checkout.explain("").stdout;
        assert_eq!(output.contains("lies in bazel-out"), is_astray, "{output}");
    }
}

#[test]
fn a_textual_header_may_get_no_prefix() {
    let with_deps = |deps: &str| {
        let build = format!(
            "cc_binary(name = 'app', srcs = ['main.cc'], deps = [{deps}])
cc_library(name = 'table', textual_hdrs = ['t.inc'], include_prefix = 'acme')"
        );
        let source = "#include \"acme/t.inc\"";
        Checkout::new(&[("BUILD", &build), ("t.inc", ""), ("main.cc", source)])
            .with_log(&missing_header("main.cc", 1, "acme/t.inc"))
    };
    assert!(with_deps("").reason().contains("textual_hdrs"));
    with_deps("':table'")
        .explain("")
        .says("do not get its prefix");
}

#[test]
fn a_fragment_under_a_prefix_goes_in_hdrs() {
    let rules = "cc_library(name = 'kit', hdrs = ['kit.h'], include_prefix = 'k')";
    let checkout = in_kit(rules, "kit.h", "kit/kit.h", "k/t.def");
    checkout.folder.write("kit/t.def", "");
    checkout.explain("").says("add t.def to the hdrs");
}

#[test]
fn a_grammar_stands_for_the_file_that_is_made_of_it() {
    let rules = "cc_library(name = 'kit', hdrs = ['made.h'])
cc_library(name = 'near', hdrs = ['near.h'])
genrule(name = 'it', srcs = ['made.y'], outs = ['made.h'], cmd = 'bison')";
    let checkout = in_kit(rules, "made.y", "kit/made.y", "near.h");
    assert_eq!(checkout.first_fix(), "advice manual");
}
