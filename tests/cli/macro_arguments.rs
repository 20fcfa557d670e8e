//! What Bazel makes of a value that an edit hands to a macro.

use crate::checkout::{APP, Checkout, LIB, missing_header};

const PUBLIC: &str = "visibility = ['//visibility:public']";

/// `//defs:defs.bzl` defines `make`, which the root package and `//lib` both load.
fn with_macro(definition: &str, root: &str, lib: &str) -> Checkout {
    let load = "load('//defs:defs.bzl', 'make')";
    Checkout::new(&[
        ("defs/BUILD", ""),
        ("defs/defs.bzl", definition),
        ("BUILD", &format!("{load}\n{root}\n")),
        ("lib.cc", ""),
        ("lib/BUILD", &format!("{load}\n{lib}\n")),
        ("lib/lib.cc", LIB),
    ])
}

fn legacy(parameters: &str, body: &str) -> String {
    format!("def make(name, {parameters}):\n    {body}\n")
}

fn symbolic(attribute: &str, schema: &str, body: &str) -> String {
    format!(
        "def _make(name, visibility, {attribute}):\n    {body}\n\
         make = macro(implementation = _make, attrs = {{'{attribute}': attr.{schema}}})\n"
    )
}

fn binary(deps: &str) -> String {
    format!("native.cc_binary(name = name, srcs = ['main.cc'], deps = {deps})")
}

fn library(visibility: &str) -> String {
    format!("native.cc_library(name = name, srcs = ['lib.cc'], visibility = {visibility})")
}

fn as_user(definition: &str, visibility: &str) -> Checkout {
    let lib = format!("cc_library(name = 'lib', srcs = ['lib.cc'], {visibility})");
    with_macro(definition, "make(name = 'app')", &lib)
}

/// The BUILD file of `//lib` after the edits that `--unsafe` allows.
fn widened(checkout: &Checkout) -> String {
    checkout.folder.run("linkdoc fix --unsafe build.log");
    checkout.folder.read("lib/BUILD")
}

#[test]
fn a_list_goes_only_where_a_list_is_taken() {
    let both = legacy(
        "one = None, many = []",
        &binary("many + ([one] if one else [])"),
    );
    assert!(
        as_user(&both, PUBLIC)
            .fixed(0)
            .contains("many = [\"//lib\"]")
    );
    for definition in [
        legacy("one = None", &binary("[one] if one else []")),
        symbolic(
            "one",
            "label(configurable = False)",
            &binary("[one] if one else []"),
        ),
        symbolic("one", "label(configurable = False)", &binary("one or []")),
        symbolic("_own", "label_list()", &binary("_own")),
    ] {
        let fix = as_user(&definition, PUBLIC).first_fix();
        assert_eq!(fix, "add-dep manual //:app //lib:lib", "{definition}");
    }
}

#[test]
fn a_label_in_a_symbolic_macros_text_is_the_macros_own() {
    for (schema, visibility, safety) in [
        ("label_list()", "visibility = ['//:__pkg__']", "safe"),
        ("string_list()", "visibility = ['//:__pkg__']", "choice"),
        ("string_list()", PUBLIC, "safe"),
    ] {
        assert_eq!(
            as_user(&symbolic("deps", schema, &binary("deps")), visibility).first_fix(),
            format!("add-dep {safety} //:app //lib:lib"),
            "{schema}"
        );
    }
}

#[test]
fn a_wider_visibility_narrows_no_other() {
    let default = "package(default_visibility = ['//other:__pkg__'])";
    let group = "native.filegroup(name = 'files', visibility = seen)";
    let setting = "native.config_setting(name = 'on', values = {'cpu': 'k8'}, visibility = seen)";
    for (package, own, sibling, is_edited) in [
        (default, "seen or ['//visibility:private']", group, false),
        ("", "seen or ['//visibility:private']", group, true),
        ("", "seen", setting, false),
        ("", "seen", "native.exports_files(['lib.cc'], seen)", false),
        ("", "seen", "native.exports_files(['lib.cc'])", true),
    ] {
        let definition = legacy("seen = None", &format!("{}\n    {sibling}", library(own)));
        let checkout = with_macro(&definition, APP, &format!("{package}\nmake(name = 'lib')"));
        assert_eq!(
            widened(&checkout).contains("seen"),
            is_edited,
            "{definition}"
        );
    }
}

#[test]
fn a_visibility_is_widened_under_the_macros_name_for_it() {
    let call = "make(name = 'lib', seen = ['//visibility:private'])";
    let checkout = with_macro(&legacy("seen", &library("seen")), APP, call);
    let report = checkout.folder.run("linkdoc explain build.log");
    report.says("'remove seen //visibility:private'");

    let definition = symbolic("note", "string()", &library("visibility"));
    let checkout = with_macro(&definition, APP, "make(name = 'lib', note = None)");
    assert!(widened(&checkout).contains("visibility = [\"//:__pkg__\"]"));
}

#[test]
fn a_default_label_is_read_where_it_is_written() {
    let schema = "label_list(default = [':__subpackages__'], configurable = False)";
    let definition = symbolic("seen", schema, &library("seen"));
    let checkout = with_macro(&definition, &format!("{APP}make(name = 'own')"), "");
    checkout
        .folder
        .write_all(&[("lib.cc", LIB), ("lib/lib.cc", "")]);
    assert!(!checkout.first_fix().contains("safe"));

    let lib = "cc_library(name = 'lib', srcs = ['lib.cc'])";
    let checkout = with_macro("make = None", APP, lib);
    let defaults = "repo(default_visibility = [':__subpackages__'])";
    checkout.folder.write("REPO.bazel", defaults);
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
}

#[test]
fn a_label_that_a_macro_derives_may_be_for_tests_only() {
    let group = "native.filegroup(name = 'notes', srcs = [dep + ':lib_notes' for dep in deps])";
    let definition = legacy("deps = []", &format!("{}\n    {group}", binary("deps")));
    for (testonly, safety) in [("False", "safe"), ("True", "choice")] {
        let lib = format!(
            "cc_library(name = 'lib', srcs = ['lib.cc'], {PUBLIC})
filegroup(name = 'lib_notes', testonly = {testonly}, {PUBLIC})"
        );
        assert_eq!(
            with_macro(&definition, "make(name = 'app')", &lib).first_fix(),
            format!("add-dep {safety} //:app //lib:lib")
        );
    }
}

#[test]
fn an_inherited_attribute_is_handed_on_as_none() {
    let inner = symbolic("deps", "label_list()", &binary("deps"));
    let inner = inner.replace("make", "inner");
    for (source, body) in [
        ("native.cc_binary", binary("rest.pop('deps')")),
        ("inner", "inner(name = name, **rest)".to_owned()),
        ("inner", binary("rest['deps']")),
    ] {
        let definition = format!(
            "{inner}def _make(name, visibility, **rest):\n    {body}\n\
             make = macro(implementation = _make, inherit_attrs = {source})\n"
        );
        let fix = as_user(&definition, PUBLIC).first_fix();
        assert_eq!(fix, "add-dep safe //:app //lib:lib", "{definition}");
    }
}

#[test]
fn a_macro_inherits_no_more_than_another_has() {
    let inner = symbolic("note", "string()", &binary("[]")).replace("make", "inner");
    let definition = format!(
        "{inner}def _make(name, visibility, **rest):\n    {}\n\
         make = macro(implementation = _make, inherit_attrs = inner)\n",
        binary("rest.get('deps')")
    );
    let fix = as_user(&definition, PUBLIC).first_fix();
    assert_eq!(fix, "add-dep manual //:app //lib:lib");
}

#[test]
fn a_macro_gets_no_attribute_that_its_source_lacks() {
    let own = |attributes: &str| {
        format!("rule(implementation = lambda context: [], attrs = {attributes})")
    };
    let without =
        "macro(implementation = _make, inherit_attrs = native.cc_binary, attrs = {'deps': None})";
    for (source, safety) in [
        ("native.filegroup", "manual"),
        (without, "manual"),
        ("rule(implementation = lambda context: [])", "manual"),
        (&own("{'srcs': attr.label_list()}"), "manual"),
        (&own("{'deps': attr.label_list()}"), "safe"),
        (&own("dict(UNREAD, srcs = attr.label_list())"), "safe"),
        (&own("{'srcs': attr.label_list()} | UNREAD"), "safe"),
        (&own("UPDATED"), "safe"),
    ] {
        let definition = format!(
            "load('@absent//:defs.bzl', 'UNREAD')\nUPDATED = {{'srcs': attr.label_list()}}\nUPDATED.update(UNREAD)\n\
             def _make(name, visibility, **rest):\n    {}\nsource = {source}\n\
             make = macro(implementation = _make, inherit_attrs = source)\n",
            binary("rest.get('deps')")
        );
        let fix = as_user(&definition, PUBLIC).first_fix();
        assert_eq!(
            fix,
            format!("add-dep {safety} //:app //lib:lib"),
            "{source}"
        );
    }
}

#[test]
fn a_symbolic_macro_gets_a_configurable_list_as_a_select() {
    let body = format!("deps += ['//defs:more']\n    {}", binary("deps"));
    let adding = symbolic("deps", "label_list()", &body);
    let iterating = format!(
        "def _make(name, visibility, deps, **rest):\n    {}\n\
         make = macro(implementation = _make, inherit_attrs = native.cc_binary)\n",
        binary("[dep for dep in deps or []]")
    );
    for (definition, safety) in [(adding, "safe"), (iterating, "manual")] {
        let fix = as_user(&definition, PUBLIC).first_fix();
        assert_eq!(
            fix,
            format!("add-dep {safety} //:app //lib:lib"),
            "{definition}"
        );
    }
}

#[test]
fn existing_rules_spell_labels_as_bazel_does() {
    let body = "listed = [file for rule in native.existing_rules().values() for file in rule['srcs']]
    native.cc_library(name = name, srcs = [file for file in ['lib.cc'] if ':' + file not in listed], visibility = ['//visibility:public'])";
    let lib = "cc_library(name = 'lib', srcs = ['lib.cc'])\nmake(name = 'rest')";
    let fix = with_macro(&legacy("", body), APP, lib).first_fix();
    assert_eq!(fix, "widen-visibility unsafe //:app //lib:lib");
}

#[test]
fn a_projects_own_rule_gets_only_what_its_attributes_allow() {
    let rule = |attributes: &str| {
        format!(
            "Own = provider()\nmake = rule(implementation = lambda context: [], fragments = ['cpp'], executable = True, attrs = {{{attributes}}})"
        )
    };
    for (providers, safety) in [
        ("[CcInfo]", "safe"),
        ("[[Own], [CcInfo]]", "safe"),
        ("[CcInfo, Own]", "choice"),
        ("(Own,)", "choice"),
        ("[CcInfo, DefaultInfo], allow_files = ['.a']", "safe"),
        ("[], allow_rules = ['objc_library']", "choice"),
        ("[], default = [':runtime']", "manual"),
    ] {
        let fix = as_user(
            &rule(&format!("'deps': attr.label_list(providers = {providers})")),
            PUBLIC,
        )
        .first_fix();
        assert_eq!(
            fix,
            format!("add-dep {safety} //:app //lib:lib"),
            "{providers}"
        );
    }
    for (ending, safety) in [(".cpp", "safe"), (".c", "manual")] {
        let definition = rule(&format!(
            "'srcs': attr.label_list(allow_files = ['.cc', '{ending}'])"
        ));
        let checkout = with_macro(&definition, "make(name = 'app', srcs = ['main.cc'])", "");
        checkout
            .folder
            .write("lib/lib.cc", "")
            .write("more.cpp", LIB);
        assert_eq!(
            checkout.first_fix(),
            format!("add-source {safety} //:app"),
            "{ending}"
        );
    }
}

#[test]
fn a_rule_takes_deps_if_its_parent_does() {
    let definition = "make = rule(implementation = lambda context: [], parent = native.cc_binary)";
    assert_eq!(
        as_user(definition, PUBLIC).first_fix(),
        "add-dep choice //:app //lib:lib"
    );
}

#[test]
fn a_symbolic_macro_cannot_change_the_list_that_it_is_given() {
    let body = format!(
        "deps = deps or []\n    deps.append('//defs:more')\n    {}",
        binary("deps")
    );
    let definition = symbolic("deps", "label_list(configurable = False)", &body);
    assert_eq!(
        as_user(&definition, PUBLIC).first_fix(),
        "add-dep manual //:app //lib:lib"
    );
}

#[test]
fn a_facade_is_not_passed_by_for_its_name() {
    let lib = format!(
        "config_setting(name = 'sim', define_values = {{'sim': '1'}})
cc_library(name = 'tcp', srcs = ['lib.cc'], {PUBLIC})
cc_library(name = 'pipe', srcs = ['pipe.cc'], {PUBLIC})
cc_library(name = 'client_stub', hdrs = ['client.h'], deps = select({{':sim': [':pipe'], '//conditions:default': [':tcp']}}), {PUBLIC})"
    );
    let checkout = with_macro("make = None", APP, &lib);
    checkout
        .folder
        .write_all(&[("lib/pipe.cc", LIB), ("lib/client.h", "")]);
    let fix = checkout.first_fix();
    assert!(fix.ends_with("//:app //lib:client_stub"), "{fix}");
}

#[test]
fn a_new_argument_replaces_no_default() {
    let unread = |parameters: &str, deps: &str| {
        let definition = legacy(parameters, &binary(deps));
        format!("load('@far//:defs.bzl', 'RUNTIME', 'MORE')\n{definition}")
    };
    let own_rule = |schema: &str, more: &str| {
        format!(
            "own = rule(implementation = len, executable = True, fragments = ['cpp'], {more} attrs = {{'srcs': attr.label_list(), 'deps': attr.{schema}}})
def make(name, **more):\n    own(name = name, srcs = ['main.cc'], **more)"
        )
    };
    for (definition, safety) in [
        (unread("deps = RUNTIME", "deps"), "manual"),
        (unread("deps = [RUNTIME]", "deps"), "manual"),
        (unread("deps = None", "deps or RUNTIME()"), "manual"),
        (unread("deps = RUNTIME", "deps + MORE"), "manual"),
        (
            unread("deps = RUNTIME", "[own for own in deps + MORE]"),
            "manual",
        ),
        (unread("deps = []", "deps + RUNTIME"), "safe"),
        (
            unread("deps = []", "[own for own in deps + RUNTIME]"),
            "safe",
        ),
        (own_rule("label_list()", ""), "safe"),
        (own_rule("label_list(default = ['//rt'])", ""), "manual"),
        (own_rule("label_list()", "initializer = dict,"), "choice"),
    ] {
        let fix = as_user(&definition, PUBLIC).first_fix();
        assert_eq!(
            fix,
            format!("add-dep {safety} //:app //lib:lib"),
            "{definition}"
        );
    }
}

#[test]
fn an_edit_that_a_later_macro_would_copy_is_not_promised() {
    for (rule, safety, code) in [
        (
            "cc_binary(name = 'twin', deps = own.get('deps', []))",
            "manual",
            1,
        ),
        ("filegroup(name = 'all', srcs = own['srcs'])", "safe", 0),
    ] {
        let definition = format!(
            "def make():\n    for own in native.existing_rules().values():\n        native.{rule}"
        );
        let lib = format!("cc_library(name = 'lib', srcs = ['lib.cc'], {PUBLIC})");
        let checkout = with_macro(&definition, &format!("{APP}make()"), &lib);
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep {safety} //:app //lib:lib")
        );
        assert_eq!(checkout.fixed(code).contains("//lib"), code == 0);
    }
}

#[test]
fn an_inherited_list_of_outputs_is_handed_on_as_a_list() {
    let definition = "generate = rule(implementation = len, attrs = {'hdrs': attr.output_list()})
def _make(name, visibility, hdrs, **more):
    generate(name = name + '_code', hdrs = hdrs)
    native.cc_library(name = name, visibility = visibility, hdrs = [own for own in hdrs])
make = macro(implementation = _make, inherit_attrs = generate)";
    let lib = format!("make(name = 'lib', hdrs = ['made.h'], {PUBLIC})");
    let checkout = with_macro(definition, APP, &lib);
    checkout.folder.write("main.cc", "#include \"lib/made.h\"");
    let checkout = checkout.with_log(&missing_header("main.cc", 1, "lib/made.h"));
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //lib:lib");
}

#[test]
fn existing_rules_have_their_tags_sorted() {
    let definition = format!(
        "def make():
    for name, own in native.existing_rules().items():
        native.alias(name = own['tags'][0], actual = name, {PUBLIC})"
    );
    let lib = "cc_library(name = 'lib', srcs = ['lib.cc'], tags = ['zip', 'api'])\nmake()";
    assert_eq!(
        with_macro(&definition, APP, lib).first_fix(),
        "add-dep safe //:app //lib:api"
    );
}

#[test]
fn existing_rules_tell_which_macro_made_them() {
    let definition = format!("def make(name, function = None):
    if function == None:
        native.cc_library(name = name, srcs = ['lib.cc'])
        return
    rules = native.existing_rules().values()
    native.cc_library(name = name, {PUBLIC}, deps = [own['name'] for own in rules if own['generator_function'] == function])");
    for (function, fix) in [("make", "add-dep safe"), ("", "widen-visibility")] {
        let lib = format!(
            "load('//defs:defs.bzl', part = 'make')\npart(name = 'lib')\nmake(name = 'all', function = '{function}')"
        );
        let given = with_macro(&definition, APP, &lib).first_fix();
        assert!(given.starts_with(fix), "{function}: {given}");
    }
}
