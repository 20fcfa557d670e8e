//! Headers whose spelling more than one file or target could answer to.

use crate::checkout::{APP, Checkout, missing_header};

fn including(spelling: &str, files: &[(&str, &str)]) -> Checkout {
    let source = format!("#include \"{spelling}\"");
    Checkout::new(&[&[("BUILD", APP), ("main.cc", &source)], files].concat())
        .with_log(&missing_header("main.cc", 1, spelling))
}

#[test]
fn a_renamed_proto_goes_by_its_new_name_alone() {
    for (attribute, right, wrong) in [
        ("import_prefix = 'acme'", "acme/p/a.pb.h", "acme/a.pb.h"),
        ("import_prefix = 'acme'", "acme/p/a.pb.h", "p/a.pb.h"),
        ("strip_import_prefix = '/p'", "a.pb.h", "p/a.pb.h"),
        ("strip_import_prefix = ''", "a.pb.h", "p/a.pb.h"),
    ] {
        let build = format!(
            "proto_library(name = 'a', srcs = ['a.proto'], {attribute})\ncc_proto_library(name = 'cc', deps = [':a'], visibility = ['//visibility:public'])"
        );
        let files = [("p/BUILD", &*build), ("p/a.proto", "")];
        assert_eq!(
            including(right, &files).first_fix(),
            "add-dep safe //:app //p:cc"
        );
        including(wrong, &files)
            .explain("")
            .says(&format!("//p:cc offers {right}"));
    }
}

#[test]
fn a_macros_own_target_comes_before_its_by_product() {
    let checkout = including(
        "lib.h",
        &[
            (
                "BUILD",
                &format!("load(':defs.bzl', 'pair')\npair(name = 'lib', hdrs = ['lib.h'])\n{APP}"),
            ),
            (
                "defs.bzl",
                "def pair(name, hdrs):\n    native.cc_library(name = name, hdrs = hdrs)\n    native.cc_library(name = name + '_outside', hdrs = hdrs, deps = [name])",
            ),
            ("lib.h", ""),
        ],
    );
    assert_eq!(checkout.first_fix(), "add-dep safe //:app //:lib");
}

#[test]
fn a_vendored_config_header_is_a_choice_beside_the_projects_own_template() {
    let checkout = including(
        "config.h",
        &[
            ("cmake/config.h.in", ""),
            (
                "third_party/re/BUILD",
                "cc_library(name = 're', hdrs = ['config.h'], includes = ['.'], visibility = ['//visibility:public'])",
            ),
            ("third_party/re/config.h", ""),
        ],
    );
    assert!(checkout.reason().contains("may mean cmake/config.h.in"));
}

#[test]
fn a_services_header_is_found_by_the_rules_behind_a_macro() {
    let macro_start =
        "def service(name):\n    native.proto_library(name = 'p', srcs = ['a.proto'])\n";
    for text in [
        format!(
            "load('@grpc//bazel:cc_grpc_library.bzl', 'cc_grpc_library')\n{macro_start}    cc_grpc_library(name = name, srcs = [':p'])"
        ),
        format!(
            "generate = rule(implementation = len, attrs = {{'srcs': attr.label_list(), 'plugin': attr.label()}})\n{macro_start}    generate(name = 'code', srcs = [':p'], plugin = '@grpc//:grpc_cpp_plugin')\n    native.cc_library(name = name, hdrs = [':code'])"
        ),
    ] {
        let build = format!("load(':defs.bzl', 'service')\nservice(name = 'rpc')\n{APP}");
        let checkout = including(
            "a.grpc.pb.h",
            &[("BUILD", &build), ("defs.bzl", &text), ("a.proto", "")],
        );
        assert!(checkout.first_fix().ends_with("//:app //:rpc"), "{text}");
    }
}

#[test]
fn of_a_macros_twins_its_short_alias_picks_one() {
    let build = format!("load(':defs.bzl', 'both')\nboth(name = 'lib')\n{APP}");
    for usual in ["_cc_impl", "_cc_headers"] {
        let text = format!("def both(name):
    native.alias(name = name + '_cc', actual = name + '{usual}')
    native.cc_library(name = name + '_cc_impl', hdrs = ['lib.h'], srcs = ['lib.cc'])
    native.cc_library(name = name + '_cc_headers', hdrs = ['lib.h'], deps = select({{':bare': [], '//conditions:default': [name + '_cc_impl']}}))");
        let checkout = including(
            "lib.h",
            &[("BUILD", &build), ("defs.bzl", &text), ("lib.h", "")],
        );
        assert!(
            checkout.first_fix().ends_with("//:app //:lib_cc"),
            "{usual}"
        );
    }
}

#[test]
fn a_protos_header_comes_from_the_target_that_people_name_for_its_messages() {
    let rules = "upb_library = rule(implementation = len, attrs = {'deps': attr.label_list()}, provides = [CcInfo])
own_library = rule(implementation = len, attrs = {'deps': attr.label_list()}, provides = [CcInfo])
def wrapped(name, deps):
    native.cc_proto_library(name = '_' + name, deps = deps)
    native.cc_library(name = name, srcs = ['lib.cc'], deps = ['_' + name])";
    for rule in ["own_library", "wrapped"] {
        let build = format!(
            "load(':defs.bzl', 'upb_library', '{rule}')\nproto_library(name = 'p', srcs = ['a.proto'])\nupb_library(name = 'a', deps = [':p'])\n{rule}(name = 'cc', deps = [':p'])\n{APP}"
        );
        let checkout = including(
            "a.pb.h",
            &[("BUILD", &build), ("defs.bzl", rules), ("a.proto", "")],
        );
        assert!(checkout.first_fix().ends_with("//:app //:cc"), "{rule}");
    }
}

#[test]
fn a_header_that_an_unread_call_names_is_added_to_no_other_target() {
    for list in ["hdrs", "public_hdrs"] {
        let build =
            format!("load(':defs.bzl', 'maybe')\nmaybe(name = 'lib', {list} = ['lib.h'])\n{APP}");
        let text = "load('@far//:on.bzl', 'ON')\ndef maybe(name, **rest):\n    if name in ON:\n        native.cc_library(name = name, **rest)";
        let checkout = including(
            "lib.h",
            &[("BUILD", &build), ("defs.bzl", text), ("lib.h", "")],
        );
        checkout.explain("").says("//:lib names lib.h");
        assert_eq!(checkout.fixed(1), build);
    }
}

#[test]
fn a_macros_inner_library_is_not_reached_through_its_program() {
    let build = format!("load(':defs.bzl', 'tool')\ntool(name = 'lib')\n{APP}");
    let text = "def tool(name):
    native.cc_library(name = '_' + name, hdrs = ['lib.h'], srcs = ['lib.cc'])
    native.cc_binary(name = name, deps = ['_' + name])";
    let files = [("BUILD", &*build), ("defs.bzl", text), ("lib.h", "")];
    assert!(
        including("lib.h", &files)
            .first_fix()
            .ends_with("//:app //:_lib")
    );
}

#[test]
fn a_macros_two_builds_of_one_source_are_a_choice() {
    let build = format!("load(':defs.bzl', 'both')\nboth(name = 'lib')\n{APP}");
    let text = "def both(name):
    for suffix in ['', '_lite']:
        native.cc_library(name = name + suffix, hdrs = ['lib.h'], srcs = ['lib.cc'])";
    let files = [("BUILD", &*build), ("defs.bzl", text), ("lib.h", "")];
    assert_eq!(including("lib.h", &files).fixed(1), build);
}

#[test]
fn a_plain_rule_beside_an_unread_call_is_not_called_unread() {
    let build = format!(
        "load('@far//:lint.bzl', 'lint')\nfilegroup(name = 'all', srcs = ['lib.h'])\nlint()\n{APP}"
    );
    including("lib.h", &[("BUILD", &build), ("lib.h", "")])
        .explain("")
        .says("lib.h is in no target's hdrs or srcs");
}

#[test]
fn a_repository_is_not_blamed_for_sharing_a_word_with_the_workspace() {
    for (name, is_blamed) in [("other", true), ("kit", false)] {
        let module =
            format!("module(name = '{name}')\nbazel_dep(name = 'kit_tools', version = '1')");
        let run = including("kit/made.h", &[("MODULE.bazel", &module)]).explain("");
        assert_eq!(run.stdout.contains("seems to be from"), is_blamed, "{name}");
    }
}

#[test]
fn a_header_that_an_unfetched_repository_may_have_is_no_slip() {
    for (dep, is_slip) in [("tools", true), ("kit_api", false)] {
        let module = format!("module(name = 'kit')\nbazel_dep(name = '{dep}', version = '1')");
        let files = [("MODULE.bazel", &*module), ("kit/route.h", "")];
        let run = including("kit/router.h", &files).explain("");
        assert_eq!(run.stdout.contains("kit/route.h"), is_slip, "{dep}");
    }
}

#[test]
fn a_header_of_objective_c_is_a_choice_where_the_system_is_not_known() {
    let build = format!("objc_library(name = 'lib', hdrs = ['lib.h'])\n{APP}");
    let checkout = including("lib.h", &[("BUILD", &build), ("lib.h", "")]);
    assert!(checkout.reason().starts_with("//:lib may be incompatible"));
}

#[test]
fn a_validation_header_comes_from_its_plugins_macro() {
    let build = format!(
        "load('@pgv//:pgv.bzl', 'pgv_cc_proto_library')\nproto_library(name = 'p', srcs = ['a.proto'])\npgv_cc_proto_library(name = 'cc', deps = [':p'])\n{APP}"
    );
    let checkout = including("a.pb.validate.h", &[("BUILD", &build), ("a.proto", "")]);
    assert_eq!(checkout.first_fix(), "add-dep choice //:app //:cc");
}

#[test]
fn a_header_may_be_in_a_submodule_that_is_not_checked_out() {
    let build = format!("{APP}cc_library(name = 'json', includes = ['tp/json/include'])");
    including(
        "json.hpp",
        &[("BUILD", &build), (".gitmodules", "path = tp/json")],
    )
    .explain("")
    .says("git submodule update --init");
}

#[test]
fn a_cpp_header_in_a_c_source_is_not_blamed_on_the_toolchain() {
    Checkout::new(&[
        ("BUILD", "cc_binary(name = 'app', srcs = ['main.c'])"),
        ("main.c", "#include <string>"),
    ])
    .with_log(&missing_header("main.c", 1, "string"))
    .explain("")
    .says("main.c is compiled as C");
}

#[test]
fn a_nearer_header_of_that_name_is_offered_beside_the_edge() {
    let checkout = including(
        "log.h",
        &[
            (
                "BUILD",
                "cc_binary(name = 'app', srcs = ['main.cc'], deps = ['//base'])",
            ),
            ("base/BUILD", "cc_library(name = 'base', hdrs = ['log.h'])"),
            ("base/log.h", ""),
            (
                "tp/BUILD",
                "cc_library(name = 'tp', hdrs = ['log.h'], includes = ['.'], visibility = ['//visibility:public'])",
            ),
            ("tp/log.h", ""),
        ],
    );
    let run = checkout.explain("").says("if it means base/log.h");
    assert_eq!(run.findings()[0]["certainty"], "likely");
}

#[test]
fn a_slip_is_not_blamed_on_a_submodule() {
    let build = format!("{APP}cc_library(name = 'json', includes = ['tp/json/include'])");
    let files = [
        ("BUILD", &*build),
        (".gitmodules", "path = tp/json"),
        ("router.h", ""),
    ];
    including("routter.h", &files)
        .explain("")
        .says("correct the #include to router.h");
}

#[test]
fn a_namesake_in_angle_brackets_counts_only_within_its_library() {
    let build = format!("{APP}cc_library(name = 'kit', hdrs = ['kit/settings.h'])");
    for (spelling, is_offered) in [("kit/core/settings.h", true), ("sdk/settings.h", false)] {
        let source = format!("#include <{spelling}>");
        let files = [
            ("BUILD", &*build),
            ("kit/settings.h", ""),
            ("main.cc", &source),
        ];
        let run = including(spelling, &files).explain("");
        assert_eq!(
            run.stdout.contains("offers kit/settings.h"),
            is_offered,
            "{spelling}"
        );
    }
}

#[test]
fn a_generated_header_is_offered_however_its_output_is_named() {
    for output in ["':made.h'", "'//:made.h'", "paths.basename('x/made.h')"] {
        let build = format!(
            "load('@bazel_skylib//lib:paths.bzl', 'paths')\ngenrule(name = 'make', outs = [{output}])\ncc_library(name = 'lib', hdrs = ['made.h'])\n{APP}"
        );
        let checkout = including("made.h", &[("BUILD", &build)]);
        assert_eq!(
            checkout.first_fix(),
            "add-dep safe //:app //:lib",
            "{output}"
        );
    }
}

#[test]
fn a_header_that_is_listed_and_not_there_gets_no_edge_nor_does_its_namesake() {
    let build =
        format!("cc_library(name = 'cfg', hdrs = ['inc/config.h'], includes = ['inc'])\n{APP}");
    let reason = including("config.h", &[("BUILD", &build)]).reason();
    assert!(reason.starts_with("inc/config.h is listed"), "{reason}");
    let other = "cc_library(name = 'tp', hdrs = ['config.h'], includes = ['.'], visibility = ['//visibility:public'])";
    let files = [("BUILD", &*build), ("tp/BUILD", other), ("tp/config.h", "")];
    assert_eq!(including("config.h", &files).fixed(1), build);
}

#[test]
fn a_generated_header_is_not_listed_where_its_tool_would_close_a_cycle() {
    let build = format!("{APP}genrule(name = 'make', outs = ['made.h'], tools = [':app'])");
    assert!(
        including("made.h", &[("BUILD", &build)])
            .reason()
            .contains("cycle")
    );
}

#[test]
fn another_repositorys_header_is_a_choice_beside_the_workspaces_private_one() {
    let checkout = including(
        "util/log.h",
        &[
            ("BUILD", "cc_binary(name = 'app', srcs = ['src/main.cc'])"),
            ("src/main.cc", "#include \"util/log.h\""),
            ("util/BUILD", "cc_library(name = 'util', srcs = ['log.h'])"),
            ("util/log.h", ""),
            ("MODULE.bazel", "bazel_dep(name = 'kit', version = '1')"),
            ("vendor/VENDOR.bazel", ""),
            (
                "vendor/kit+/BUILD",
                "cc_library(name = 'kit', hdrs = ['util/log.h'], visibility = ['//visibility:public'])",
            ),
            ("vendor/kit+/util/log.h", ""),
        ],
    ).with_log(&missing_header("src/main.cc", 1, "util/log.h"));
    assert!(checkout.reason().contains("may mean util/log.h"));
}

#[test]
fn a_header_of_a_generator_for_some_platforms_is_not_listed_for_all() {
    let build = format!(
        "{APP}genrule(name = 'make', outs = ['made.h'], target_compatible_with = ['@platforms//os:linux'])"
    );
    assert!(
        including("made.h", &[("BUILD", &build)])
            .reason()
            .contains("have to run //:make")
    );
}

#[test]
fn a_targets_own_conditional_header_is_not_called_private() {
    let build = "config_setting(name = 'gpu', define_values = {'gpu': '1'})
cc_binary(name = 'app', srcs = ['main.cc'] + select({':gpu': ['gpu.h'], '//conditions:default': []}))";
    let checkout = including("gpu.h", &[("BUILD", build), ("gpu.h", "")]);
    assert_eq!(checkout.advised_flags(""), ["--define=gpu=1"]);
}

#[test]
fn each_library_of_one_proto_offers_its_own_name() {
    let build = format!(
        "{APP}proto_library(name = 'plain', srcs = ['a.proto'])
proto_library(name = 'lite', srcs = ['a.proto'], import_prefix = 'lite')
cc_proto_library(name = 'plain_cc', deps = [':plain'])
cc_proto_library(name = 'lite_cc', deps = [':lite'])"
    );
    for (spelling, dep) in [("a.pb.h", "plain_cc"), ("lite/a.pb.h", "lite_cc")] {
        let checkout = including(spelling, &[("BUILD", &build), ("a.proto", "")]);
        assert_eq!(
            checkout.first_fix(),
            format!("add-dep safe //:app //:{dep}")
        );
    }
    let with_plain = build.replace("\"main.cc\"]", "\"main.cc\"], deps = [':plain_cc']");
    let twice = including("lite/a.pb.h", &[("BUILD", &with_plain), ("a.proto", "")]);
    assert!(twice.reason().contains("the messages of a.proto"));
    let beside = build.replace(APP, "cc_library(name = 'app', srcs = ['main.cc'])\ncc_binary(name = 'tool', deps = [':app', ':plain_cc'])\n");
    let twice = including("lite/a.pb.h", &[("BUILD", &beside), ("a.proto", "")]);
    assert!(twice.reason().contains("the messages of a.proto"));
    let unwrapped = build.replace("deps = [':lite']", "");
    including("lite/a.pb.h", &[("BUILD", &unwrapped), ("a.proto", "")])
        .explain("")
        .says("add a cc_proto_library for //:lite");
}

#[test]
fn a_services_mocks_come_from_the_library_that_asks_for_them() {
    let build = format!(
        "load('@grpc//bazel:cc_grpc_library.bzl', 'cc_grpc_library')
{APP}proto_library(name = 'p', srcs = ['a.proto'])
cc_grpc_library(name = 'bare', srcs = [':p'])
cc_grpc_library(name = 'rpc', srcs = [':p'], generate_mocks = True)"
    );
    let checkout = including("a_mock.grpc.pb.h", &[("BUILD", &build), ("a.proto", "")]);
    assert!(checkout.first_fix().ends_with("//:app //:rpc"));
}

#[test]
fn who_does_not_deny_what_an_unread_macro_may_list() {
    let build = "load('@far//:defs.bzl', 'make')\nmake()";
    for (build, said) in [
        ("", "is in no target."),
        (build, "in no target that could be read."),
    ] {
        let checkout = Checkout::new(&[("BUILD", build), ("lib.h", "")]);
        checkout.folder.run("linkdoc who lib.h").exits(1).says(said);
    }
}

#[test]
fn a_leftover_of_protoc_is_not_to_be_included_as_it_is_already() {
    let build = "proto_library(name = 'p', srcs = ['a.proto'])\ncc_proto_library(name = 'cc', deps = [':p'], visibility = ['//visibility:public'])";
    Checkout::new(&[
        ("BUILD", &APP.replace("main.cc", "src/main.cc")),
        ("src/main.cc", "#include \"p/a.pb.h\""),
        ("p/BUILD", build),
        ("p/a.proto", ""),
        ("p/a.pb.h", ""),
    ])
    .with_log(&missing_header("src/main.cc", 1, "p/a.pb.h"))
    .explain("")
    .says("list that in a target");
}

#[test]
fn an_unread_macro_for_cpp_may_make_a_protos_messages() {
    let build = format!(
        "load('@far//:defs.bzl', 'cc_service')
{APP}proto_library(name = 'p', srcs = ['a.proto'])\ncc_service(name = 'rpc', srcs = ['a.proto'])"
    );
    including("a.pb.h", &[("BUILD", &build), ("a.proto", "")])
        .explain("")
        .says("cc_service could not be read");
}

#[test]
fn a_long_way_to_an_include_folder_does_not_hide_a_short_one() {
    let build = "package(default_visibility = ['//visibility:public'])
config_setting(name = 'sim', define_values = {'sim': '1'})
cc_library(name = 'lib', hdrs = ['inc/a.h'], deps = select({':sim': [':c1'], '//conditions:default': [':c16']}))
[cc_library(name = 'c%d' % n, deps = [':c%d' % (n + 1)]) for n in range(1, 17)]
cc_library(name = 'c17', includes = ['inc'])";
    assert_eq!(
        including("a.h", &[("lib/BUILD", build), ("lib/inc/a.h", "")]).first_fix(),
        "add-dep safe //:app //lib:lib"
    );
}

#[test]
fn a_cc_proto_library_may_name_its_proto_through_an_alias() {
    let build = format!(
        "{APP}proto_library(name = 'p', srcs = ['a.proto'])
alias(name = 'short', actual = ':p')\ncc_proto_library(name = 'cc', deps = [':short'])"
    );
    assert_eq!(
        including("a.pb.h", &[("BUILD", &build), ("a.proto", "")]).first_fix(),
        "add-dep safe //:app //:cc"
    );
    let chosen = build.replace(
        "actual = ':p'",
        "actual = select({':new': ':p', '//conditions:default': ':old'})",
    );
    assert_eq!(
        including("a.pb.h", &[("BUILD", &chosen), ("a.proto", "")]).first_fix(),
        "advice manual"
    );
}

#[test]
fn protobufs_old_macro_is_not_the_rule_of_its_name() {
    let build = format!(
        "load('@com_google_protobuf//:protobuf.bzl', 'cc_proto_library')\n{APP}cc_proto_library(name = 'cc', srcs = ['a.proto'])"
    );
    including("a.pb.h", &[("BUILD", &build), ("a.proto", "")])
        .explain("")
        .says("that it makes for //:cc");
}
